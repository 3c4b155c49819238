"""Looks at the processes of silent runs, and at the room for new ones. Otherwise it retires."""

import time
from dataclasses import asdict

from actors.guards.redaction import redact
from actors.system import room
from actors.system.clock import earliest
from actors.system.logs import log
from actors.system.shell import Shell
from actors.watchdog import health
from actors.watchdog.door import Door
from actors.watchdog.sample import Sample, Sampler, clock_error, end_mcp_adapters
from actors.watchdog.verdict import Verdict, judge
from messages.base import Message
from messages.meters import reply
from messages.system import AskStatus, Status
from messages.watch import PULSE, AskHealth, AskRoom, Judged, RoomUnwanted, Silent

REVIEW_EVERY = 0.25  # seconds, while a prompt waits for room
FOLLOW_SECONDS = 1.5 * PULSE  # a run that is not reported again has spoken or ended


class Watchdog(Shell):
    linger = 5.0

    def started(self) -> None:
        self._samplers: dict[str, Sampler] = {}
        self._clock_error = clock_error(time.time())
        self._door = Door()
        self._review_at = 0.0

    def handle(self, message: Message) -> None:
        now = time.time()
        match message:
            case Silent():
                self._look_at(message, now)
            case AskRoom() | RoomUnwanted():
                self._door.hear(message, now)
                self._review_at = now
            case AskHealth():
                self.post(AskStatus(context=message))
            case Status(context=AskHealth() as asked):
                self.post(reply(asked.said, health.report(message, self.config, asked.cost, now)))
            case Status():
                self._review(message, now)

    def due(self) -> float | None:
        stale = (sampler.sampled_at + FOLLOW_SECONDS for sampler in self._samplers.values())
        return earliest([self._review_at if self._door.waiting else None, *stale])

    def tick(self) -> None:
        now, known = time.time(), self._samplers.items()
        self._samplers = {mark: s for mark, s in known if now < s.sampled_at + FOLLOW_SECONDS}
        if self._door.waiting and self._review_at <= now:
            self._review_at = now + REVIEW_EVERY
            self.post(AskStatus())

    def _review(self, status: Status, now: float) -> None:
        spools, busy = self.invocation.paths.spools, {run.runner for run in status.runs}
        engines, available = room.engines(spools), room.available_mb()
        for message in self._door.review(now, self.config.watchdog, available, engines, busy):
            self.post(message)

    def _look_at(self, silent: Silent, now: float) -> None:
        is_known = silent.mark in self._samplers
        sampler = self._samplers.setdefault(silent.mark, Sampler(silent.mark, self._clock_error))
        sample = sampler.take(now, silent.working_since)
        if not is_known:
            return  # the use of the CPU takes two samples, so runners report one pulse early
        secrets = self.config.secrets()
        verdict = judge(silent.but(stderr=redact(silent.stderr, secrets)), sample)
        self._act_on(verdict, silent, sample)
        self.post(Judged(runner=self.sender, since=silent.since, **vars(verdict)))

    def _act_on(self, verdict: Verdict, silent: Silent, sample: Sample) -> None:
        before, after = silent.warnings, verdict.warnings
        facts = {"runner": self.sender, "silent_seconds": silent.seconds, **asdict(sample)}
        if after.liveness_logged and not before.liveness_logged:
            log.warning("subprocess.liveness_stall", **facts)
        if after.count > before.count:
            log.warning("progress_edits.stall_detected", warnings=after.count, **facts)
        if after.recovery_began != before.recovery_began:
            log.warning("progress_edits.stuck_after_tool_result", **facts)
            if silent.settings.stuck_after_tool_result_recovery_enabled:
                end_mcp_adapters(silent.mark)
        if verdict.cancel:
            log.warning("progress_edits.stall_auto_cancel", reason=verdict.cancel, **facts)
