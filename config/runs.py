"""The tables that shape a run: what it shows, what it may cost and when it counts as stuck."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from config.table import Table

VariableName = Annotated[str, Field(pattern=r"^[A-Z_][A-Z0-9_]*$")]


class Progress(Table):
    verbosity: Literal["compact", "verbose"] = "compact"
    """`verbose` shows more of each step."""
    max_actions: int = Field(5, ge=0, le=50)
    """Rows of steps in a progress message. 0 hides them."""
    min_render_interval: float = Field(2.0, ge=0, le=30)
    """Seconds between repaints."""
    group_chat_rps: float = Field(20 / 60, gt=0, le=10)
    """Repaints per second in a group."""
    heartbeat_interval: float = Field(30, ge=5, le=120)
    """Seconds after which a quiet run is repainted with its elapsed time."""
    show_background_tasks: bool = True
    """Show the agent's background tasks."""
    background_tasks_max_rows: int = Field(5, ge=1, le=20)
    """The most background tasks that are listed."""
    consolidate_wake_turns: bool = True
    """Fold brief turns that background work causes into one message."""
    show_context_usage: bool = True
    """Show how full the model's context is."""


class Footer(Table):
    show_api_cost: bool = True
    """Show cost and tokens under each answer."""
    show_subscription_usage: bool = False
    """Show the subscription's quota under each answer."""


class Preamble(Table):
    enabled: bool = True
    """Tell the agent that it is being read on a phone."""
    text: str | None = None
    """Replaces the built-in text. Empty means none."""


class CostBudget(Table):
    enabled: bool = False
    """Watch the two limits."""
    max_cost_per_run: float | None = Field(None, ge=0)
    """In US dollars."""
    max_cost_per_day: float | None = Field(None, ge=0)
    """In US dollars."""
    warn_at_pct: int = Field(70, ge=0, le=100)
    """The share of a limit at which the chat is warned."""
    auto_cancel: bool = False
    """Stop and refuse runs at a limit, instead of only alerting."""
    warn_run_above_usd: float = Field(20, ge=0)
    """A run that costs more is an outlier, even with no budget. 0 is off."""
    notify_run_outlier: bool = True
    """Tell the chat about an outlier, and not only the log."""


class Watchdog(Table):
    tool_timeout: float = Field(600, ge=60, le=7200)
    """Seconds of silence in a local tool before a stall warning."""
    mcp_tool_timeout: float = Field(900, ge=60, le=7200)
    """The same for an MCP tool."""
    subagent_timeout: float = Field(900, ge=60, le=7200)
    """The same while subagents or child processes work."""
    stall_repeat_seconds: float = Field(180, ge=30, le=600)
    """Seconds between stall warnings."""
    bash_grace_seconds: float = Field(60, ge=5, le=300)
    """No warning comes this soon after a shell command starts."""
    liveness_timeout: float = Field(600, ge=60, le=3600)
    """Seconds without output after which an engine is logged as stalled."""
    stall_auto_kill: bool = False
    """Then end it, if it has no connections and uses no CPU."""
    reap_orphans: bool = True
    """End the processes that an engine leaves behind."""
    pre_result_silence_timeout: float = Field(3600, ge=0, le=86400)
    """Seconds of silence before a first result that end a run. 0 is off."""
    detect_stuck_after_tool_result: bool = False
    """Notice an engine that stays silent after a tool has returned."""
    stuck_after_tool_result_timeout: float = Field(300, ge=60, le=1800)
    """Seconds of that silence."""
    stuck_after_tool_result_recovery_enabled: bool = True
    """Try to free such an engine before ending its run."""
    stuck_after_tool_result_recovery_delay: float = Field(60, ge=10, le=600)
    """Seconds that it is given to recover."""
    prespawn_ram_warn_mb: int = Field(2000, ge=0, le=65536)
    """With less free memory, starting an engine gives a warning."""
    prespawn_ram_block_mb: int = Field(500, ge=0, le=65536)
    """With less free memory, a prompt waits. 0 is off."""
    prespawn_ram_per_run_reserve_mb: int = Field(750, ge=0, le=65536)
    """Added to that limit for each running engine."""
    max_concurrent_engine_runs: int = Field(0, ge=0, le=64)
    """Further prompts wait. 0 is unlimited."""
    claude_stream_idle_timeout_ms: int = Field(300_000, ge=30_000, le=1_800_000)
    """How long Claude Code waits on a silent model stream."""
    stream_idle_auto_retry: bool = False
    """Resume a run that ended on that timeout."""
    stream_idle_max_retries: int = Field(1, ge=1, le=3)
    """How often."""
    live_sessions: bool = True
    """Keep an engine's process open between turns."""
    live_session_max_s: float = Field(14400, ge=600, le=86400)
    """Seconds that one process may live. Its session stays resumable."""
    post_result_limbo_grace: float = Field(60, ge=0, le=600)
    """Idle seconds after which a session with no work left closes."""
    post_result_bg_max_hold: float = Field(1800, ge=0, le=7200)
    """Seconds that inactive background work keeps a session open."""
    bg_hold_rearm_on_progress: bool = True
    """Background activity restarts that time; otherwise only turns do."""
    bg_hold_declared_waits: bool = True
    """Stay open for the timeouts and wake-ups that the agent declares."""
    async_hook_max_hold: float = Field(630, ge=0, le=3600)
    """Seconds that a background hook keeps a session open."""
    rearm_plan_mode: bool = True
    """Return to plan mode once an approved plan has been carried out."""
    post_result_idle_enabled: bool = True
    """Without live sessions, end a process that lingers after its answer."""
    post_result_idle_timeout: float = Field(600, ge=30, le=3600)
    """Seconds that it may linger."""

    @model_validator(mode="after")
    def _warn_before_blocking(self) -> Self:
        if 0 < self.prespawn_ram_warn_mb <= self.prespawn_ram_block_mb:
            raise ValueError("prespawn_ram_warn_mb must be above prespawn_ram_block_mb")
        return self


class AutoContinue(Table):
    enabled: bool = True
    """Resume a run whose engine ended in mid-task."""
    max_retries: int = Field(1, ge=0, le=3)
    """How often for one prompt."""


class Loop(Table):
    enabled: bool = False
    """Let the agent schedule its own repeats."""
    max_iterations: int = Field(20, ge=1, le=10000)
    """The most repeats of one loop."""
    max_total_duration_hours: float = Field(4, ge=1, le=168)
    """The longest that one loop runs."""
    expiry_days: float = Field(7, ge=1, le=30)
    """Days after which a loop is dropped."""
    inline_threshold_seconds: float = Field(300, ge=0)
    """Shorter wake-ups stay with the engine."""


class Security(Table):
    env_extra_allow: tuple[VariableName, ...] = ()
    """More environment variables that engines may see."""
    env_extra_prefix_allow: tuple[VariableName, ...] = ()
    """The same, by prefix."""
    env_audit: bool = True
    """Log each variable that an engine has beyond the allowlist."""
