"""Whether a silent run is working, waiting or stuck, and how to say so."""

from dataclasses import dataclass

from actors.watchdog.sample import Sample
from messages.content import Content, block, code, lines, text
from messages.phrases import counted, dotted
from messages.watch import MUTE_START, PULSE, STALL, Silent, Warnings

EXPECTED_WAIT = 1800.0
MANY_CONNECTIONS = 20
FROZEN_REPEATS = 3
MAX_WARNINGS, MAX_BLIND_WARNINGS = 10, 3
HOW_TO_STOP = "/cancel to stop."
AFTER_TOOL_RESULT = "Auto-cancelled: stuck after tool_result."


@dataclass(frozen=True)
class Verdict:
    warnings: Warnings
    notice: Content = ()
    cancel: str = ""


def judge(silent: Silent, sample: Sample) -> Verdict:
    limits, warnings = silent.settings, silent.warnings
    if not sample.is_alive:
        return _stuck(warnings, "process_dead")
    if silent.waits_for:
        return _expected_wait(silent)
    if silent.seconds_without_output >= limits.liveness_timeout:
        warnings = warnings.but(liveness_logged=True)
        if limits.stall_auto_kill and sample.is_visible and _is_inert(sample):
            return _stuck(warnings, "liveness_stall")
    is_first_turn = not silent.has_answered
    if is_first_turn and 0 < limits.pre_result_silence_timeout <= silent.seconds_without_output:
        return _stuck(warnings, "pre_result_silence")
    if warnings.recovery_began is not None:
        waited = silent.seconds - warnings.recovery_began
        if waited >= limits.stuck_after_tool_result_recovery_delay:
            return Verdict(warnings, cancel=AFTER_TOOL_RESULT)
    elif _is_stuck_after_tool_result(silent, sample):
        warnings = warnings.but(recovery_began=silent.seconds)
    return _stall(silent, sample, warnings)


def threshold(silent: Silent, sample: Sample) -> float:
    limits, tool = silent.settings, silent.tool
    if tool and tool.kind == "mcp":
        return limits.mcp_tool_timeout
    if _waits_for_children(silent, sample):
        return limits.subagent_timeout
    return limits.tool_timeout if tool else STALL


def _stall(silent: Silent, sample: Sample, warnings: Warnings) -> Verdict:
    limits, allowed = silent.settings, threshold(silent, sample)
    if silent.seconds < allowed:
        is_mute = not silent.has_started and silent.seconds >= MUTE_START
        return Verdict(warnings, _mute_start(silent) if is_mute else ())
    is_frozen = _stillness(silent) >= allowed + FROZEN_REPEATS * limits.stall_repeat_seconds
    if _is_too_soon(silent) or (not is_frozen and _is_excused(silent, sample)):
        return Verdict(warnings)
    is_busy_tool = silent.tool is not None and silent.tool.kind != "mcp" and sample.is_busy
    count = max(warnings.count, 1) if is_busy_tool else warnings.count + 1
    warnings = warnings.but(count=count, latest=silent.seconds)
    if count >= MAX_BLIND_WARNINGS and not sample.is_visible and not silent.has_started:
        return _stuck(warnings, "no_pid_no_events")
    if count >= MAX_WARNINGS and not sample.is_busy:
        return _stuck(warnings, "max_warnings")
    notice = lines(
        f"⏳ {_headline(silent, sample, is_frozen)}{f' (warned {count}x)' * (count > 1)}",
        _figures(sample),
        silent.last_action and text("Last: ", code(silent.last_action)),
        block(silent.stderr),
        HOW_TO_STOP,
    )
    return Verdict(warnings, notice)


def _headline(silent: Silent, sample: Sample, is_frozen: bool) -> str:
    time, tool = _minutes(silent), silent.tool
    server = tool.name.partition(":")[0] if tool and tool.kind == "mcp" else None
    kind = "command" if tool and tool.kind == "shell" else "tool"
    running = f"{tool.name} {kind} still running ({time})" if tool and sample.is_busy else None
    if is_frozen and server is not None:
        return f"MCP tool may be hung: {server} ({time}, no new events)"
    if is_frozen:
        return running or f"No progress for {time} ({_cpu(sample)}, no new events)"
    if sample.is_stopped:
        return f"Engine process is stopped (state T, {time})"
    if sample.is_blocked:
        return f"Engine process is blocked on I/O (state D, {time})"
    if server is not None:
        return f"MCP tool running: {server} ({time})"
    if sample.children and _waits_for_children(silent, sample):
        children = f"{sample.children} {'child' if sample.children == 1 else 'children'}"
        state = "Waiting for child processes" if sample.is_busy else "Child processes idle"
        return f"{state} ({children}, {time})"
    if tool:
        return running or f"{tool.name} tool may be stuck ({time}, no CPU activity)"
    if sample.is_busy:
        return f"Still working ({time}, CPU active)"
    return f"No progress for {time} — session may be stuck."


def _waits_for_children(silent: Silent, sample: Sample) -> bool:
    """A tool whose processes do nothing is just an open tool."""
    has_children = sample.children > 0 and (sample.is_busy or not silent.tool)
    return not sample.is_stopped and (has_children or sample.connections > MANY_CONNECTIONS)


def _stillness(silent: Silent) -> float:
    """Engines write heartbeats while a command or an MCP tool runs, however stuck it is."""
    has_heartbeat = silent.tool is not None and silent.tool.kind in ("shell", "mcp")
    return silent.seconds if has_heartbeat else silent.seconds_without_output


def _is_excused(silent: Silent, sample: Sample) -> bool:
    tool = silent.tool
    is_new = tool and tool.kind == "shell" and tool.age < silent.settings.bash_grace_seconds
    is_at_work = sample.is_computing or _stillness(silent) < PULSE
    return not sample.is_stopped and bool(silent.expects_wake or is_new or is_at_work)


def _is_too_soon(silent: Silent) -> bool:
    latest = silent.warnings.latest
    return latest is not None and silent.seconds < latest + silent.settings.stall_repeat_seconds


def _is_inert(sample: Sample) -> bool:
    return not sample.connections and not sample.is_busy


def _is_stuck_after_tool_result(silent: Silent, sample: Sample) -> bool:
    limits = silent.settings
    return (
        limits.detect_stuck_after_tool_result
        and silent.follows_tool_result
        and silent.seconds >= limits.stuck_after_tool_result_timeout
        and sample.is_busy
        and not silent.has_tasks
    )


def _expected_wait(silent: Silent) -> Verdict:
    if silent.seconds < EXPECTED_WAIT or _is_too_soon(silent):
        return Verdict(silent.warnings)
    words = f"⏳ Still waiting for {silent.waits_for} ({_minutes(silent)})"
    return Verdict(silent.warnings.but(latest=silent.seconds), lines(words, HOW_TO_STOP))


def _mute_start(silent: Silent) -> Content:
    return lines(
        f"⏳ {silent.engine} has said nothing since it started ({_minutes(silent)}).",
        block(silent.stderr) or "It may be waiting for a sign-in: try it in a terminal.",
        HOW_TO_STOP,
    )


def _stuck(warnings: Warnings, reason: str) -> Verdict:
    return Verdict(warnings, cancel=f"Auto-cancelled: session appears stuck ({reason}).")


def _figures(sample: Sample) -> str | None:
    if not sample.is_visible:
        return None
    return dotted(
        "stopped" if sample.is_stopped else None,
        _cpu(sample),
        counted(sample.connections, "TCP connection"),
        f"{sample.rss_mb} MB RSS",
    )


def _cpu(sample: Sample) -> str:
    return "CPU active" if sample.is_busy else "CPU idle"


def _minutes(silent: Silent) -> str:
    return f"{silent.seconds // 60:.0f} min"
