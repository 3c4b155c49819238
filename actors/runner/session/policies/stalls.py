"""Reports a turn's silence to the watchdog, and acts on its verdict."""

from dataclasses import dataclass

from actors.runner.engines.events import (
    Action,
    ActionEnded,
    Compacted,
    Compacting,
    Event,
    QuotaReported,
    Retrying,
    TurnEnded,
    Wrote,
)
from actors.runner.session.approvals import Asking
from actors.runner.session.inputs import Tick
from actors.runner.session.part import Part
from actors.runner.session.turn import Began, Ended, Notice, Turn
from messages.phrases import clipped, uncoloured
from messages.runs import Cancel
from messages.screen import Button, Remove, Show, Urgency
from messages.watch import MUTE_START, PULSE, STALL, Judged, OpenTool, Silent, Warnings


@dataclass
class Silence:
    since: float
    lines_read: int
    reported: float = 0  # its moments are in seconds of the silence, and on a pulse
    output_at: float = 0
    warnings: Warnings = Warnings()
    notice: Show | None = None


class Stalls(Part):
    warning_count = 0  # in the whole session
    _silence: Silence | None = None
    _latest: Event | None = None
    _working_since = 0.0
    _has_answered = False

    def due(self) -> float | None:
        turn, silence = self.session.turns.current, self._silence
        if not turn or not silence or self.session.approvals.open:
            return None
        return silence.since + max(silence.reported + PULSE, self._first_report(turn))

    def on(self, news: object) -> None:
        session, turn = self.session, self.session.turns.current
        match news:
            case Began():
                self._latest, self._working_since = None, 0
                self._break_silence()
            case Event():
                self._has_answered |= isinstance(news, TurnEnded)
                self._latest = news if _tells_state(news) else self._latest
                if turn and turn.has_started and session.lines_read:
                    self._working_since = self._working_since or session.now
                self._break_silence()
            case Asking():
                self._break_silence()
            case Ended() if not turn:
                self._break_silence()
            case Tick() if turn and self._silence and self.is_due:
                session.post(self._report(turn, self._silence, news.stderr))
            case Judged() if turn and self._silence and news.since == self._silence.since:
                self._obey(news, turn, self._silence)

    def _break_silence(self) -> None:
        if notice := self._silence and self._silence.notice:
            self.session.post(Remove(key=notice.key, place=notice.place))
        self._silence = Silence(self.session.now, self.session.lines_read)

    def _first_report(self, turn: Turn) -> float:
        """A pulse before anything could be wrong."""
        limits = turn.prompt.options.watchdog
        soonest = min(
            STALL if self._has_started(turn) else MUTE_START,
            limits.tool_timeout,
            limits.mcp_tool_timeout,
            limits.subagent_timeout,
            limits.liveness_timeout,
            limits.stuck_after_tool_result_timeout,
            limits.pre_result_silence_timeout or STALL,
        )
        return (soonest // PULSE - 1) * PULSE

    def _has_started(self, turn: Turn) -> bool:
        is_alive = self._has_answered or (turn.has_started and self.session.lines_read > 0)
        return is_alive or not turn.prompt.options.info.is_agent

    def _report(self, turn: Turn, silence: Silence, stderr: str) -> Silent:
        session, options = self.session, turn.prompt.options
        silence.reported = round(session.now - silence.since) // PULSE * PULSE
        if session.lines_read != silence.lines_read:
            silence.lines_read, silence.output_at = session.lines_read, silence.reported
        rows = [row for row in turn.rows.values() if row.action.kind != "note"]
        tools = [
            OpenTool(kind=row.action.kind, name=_name(row.action), age=session.now - row.began_at)
            for row in reversed(rows)
            if row.is_open
        ]
        last = next((row for row in rows[::-1] if row.is_open), rows[-1] if rows else None)
        tasks, has_started = session.tasks, self._has_started(turn)
        return Silent(
            mark=session.mark,
            engine=options.info.title,
            settings=options.watchdog,
            since=silence.since,
            seconds=silence.reported,
            seconds_without_output=silence.reported - silence.output_at,
            working_since=self._working_since,
            has_started=has_started,
            has_answered=self._has_answered or not options.info.is_agent,
            stderr="" if has_started else uncoloured(stderr),
            waits_for=_awaited(self._latest),
            tool=min(tools, key=lambda tool: tool.kind != "mcp", default=None),
            last_action=clipped(last.action.subject or last.action.tool, 200) if last else "",
            follows_tool_result=isinstance(self._latest, ActionEnded) and not tools,
            has_tasks=bool(tasks.running),
            expects_wake=bool(tasks.wakes_at) or any(t.kind == "monitor" for t in tasks.running),
            warnings=silence.warnings,
        )

    def _obey(self, judged: Judged, turn: Turn, silence: Silence) -> None:
        session, prompt = self.session, turn.prompt
        self.warning_count += judged.warnings.count - silence.warnings.count
        silence.warnings = judged.warnings
        if judged.cancel:
            session.tell(Notice(f"stuck:{turn.id}", prompt, f"🛑 {judged.cancel}"))
            session.tell(Cancel(runner=session.runner, turn_id=turn.id))
        elif judged.notice and not (silence.notice and silence.notice.body == judged.notice):
            silence.notice = Show(
                key=f"stall:{turn.id}:{silence.since}",
                place=prompt.place,
                body=judged.notice,
                buttons=((Button(label="Cancel", data=f"cancel:{turn.id}"),),),
                urgency=Urgency.NOTICE,
                reply_to=prompt.reply_to,
            )
            session.post(silence.notice)


def _name(action: Action) -> str:
    name = clipped(action.tool or action.kind, 80)
    return name if action.kind == "mcp" else name[:1].upper() + name[1:]


def _tells_state(event: Event) -> bool:
    """Figures that arrive in passing say nothing of what the engine does."""
    is_limited = isinstance(event, QuotaReported) and event.status == "rejected"
    return is_limited or isinstance(
        event, Wrote | Action | ActionEnded | Retrying | Compacting | Compacted
    )


def _awaited(latest: Event | None) -> str:
    match latest:
        case QuotaReported():
            return "the rate limit to reset"
        case Retrying():
            return "the API to answer"
        case Compacting():
            return "the compaction"
    return ""


PART = Stalls
