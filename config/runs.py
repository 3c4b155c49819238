"""The tables that shape a run: what it shows, what it may cost and when it counts as stuck."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from config.table import Table

VariableName = Annotated[str, Field(pattern=r"^[A-Z_][A-Z0-9_]*$")]


class Progress(Table):
    verbosity: Literal["compact", "verbose"] = "compact"
    max_actions: int = Field(5, ge=0, le=50)
    min_render_interval: float = Field(2.0, ge=0, le=30)
    group_chat_rps: float = Field(20 / 60, gt=0, le=10)
    heartbeat_interval: float = Field(30, ge=5, le=120)
    show_background_tasks: bool = True
    background_tasks_max_rows: int = Field(5, ge=1, le=20)
    consolidate_wake_turns: bool = True
    show_context_usage: bool = True


class Footer(Table):
    show_api_cost: bool = True
    show_subscription_usage: bool = False


class Preamble(Table):
    enabled: bool = True
    text: str | None = None


class CostBudget(Table):
    enabled: bool = False
    max_cost_per_run: float | None = Field(None, ge=0)
    max_cost_per_day: float | None = Field(None, ge=0)
    warn_at_pct: int = Field(70, ge=0, le=100)
    auto_cancel: bool = False
    warn_run_above_usd: float = Field(20, ge=0)
    notify_run_outlier: bool = True


class Watchdog(Table):
    tool_timeout: float = Field(600, ge=60, le=7200)
    mcp_tool_timeout: float = Field(900, ge=60, le=7200)
    subagent_timeout: float = Field(900, ge=60, le=7200)
    stall_repeat_seconds: float = Field(180, ge=30, le=600)
    bash_grace_seconds: float = Field(60, ge=5, le=300)
    liveness_timeout: float = Field(600, ge=60, le=3600)
    stall_auto_kill: bool = False
    reap_orphans: bool = True
    pre_result_silence_timeout: float = Field(3600, ge=0, le=86400)
    detect_stuck_after_tool_result: bool = False
    stuck_after_tool_result_timeout: float = Field(300, ge=60, le=1800)
    stuck_after_tool_result_recovery_enabled: bool = True
    stuck_after_tool_result_recovery_delay: float = Field(60, ge=10, le=600)
    prespawn_ram_warn_mb: int = Field(2000, ge=0, le=65536)
    prespawn_ram_block_mb: int = Field(500, ge=0, le=65536)
    prespawn_ram_per_run_reserve_mb: int = Field(750, ge=0, le=65536)
    max_concurrent_engine_runs: int = Field(0, ge=0, le=64)
    claude_stream_idle_timeout_ms: int = Field(300_000, ge=30_000, le=1_800_000)
    stream_idle_auto_retry: bool = False
    stream_idle_max_retries: int = Field(1, ge=1, le=3)
    live_sessions: bool = True
    live_session_max_s: float = Field(14400, ge=600, le=86400)
    post_result_limbo_grace: float = Field(60, ge=0, le=600)
    post_result_bg_max_hold: float = Field(1800, ge=0, le=7200)
    bg_hold_rearm_on_progress: bool = True
    bg_hold_declared_waits: bool = True
    async_hook_max_hold: float = Field(630, ge=0, le=3600)
    rearm_plan_mode: bool = True
    post_result_idle_enabled: bool = True
    post_result_idle_timeout: float = Field(600, ge=30, le=3600)

    @model_validator(mode="after")
    def _warn_before_blocking(self) -> Self:
        if 0 < self.prespawn_ram_warn_mb <= self.prespawn_ram_block_mb:
            raise ValueError("prespawn_ram_warn_mb must be above prespawn_ram_block_mb")
        return self


class AutoContinue(Table):
    enabled: bool = True
    max_retries: int = Field(1, ge=0, le=3)


class Loop(Table):
    enabled: bool = False
    max_iterations: int = Field(20, ge=1, le=10000)
    max_total_duration_hours: float = Field(4, ge=1, le=168)
    expiry_days: float = Field(7, ge=1, le=30)
    inline_threshold_seconds: float = Field(300, ge=0)


class Security(Table):
    env_extra_allow: tuple[VariableName, ...] = ()
    env_extra_prefix_allow: tuple[VariableName, ...] = ()
    env_audit: bool = True
