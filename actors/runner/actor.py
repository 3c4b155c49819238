"""One engine session. It is a fold over the spool and the journal, so it survives any crash."""

import errno
import math
import time

import structlog

from actors.runner import env_audit
from actors.runner.engines.dialect import Launch
from actors.runner.fingerprint import Fingerprint
from actors.runner.journal import Journal, Step
from actors.runner.process import Process
from actors.runner.session.inputs import Exited, Tick
from actors.runner.session.part import Logged
from actors.runner.session.policies.spare import Spare
from actors.runner.session.session import Session
from actors.runner.spool import BATCH, LONG_LINE, MAX_LINE, last_written
from actors.runner.views.presenter import Presenter, abandoned
from actors.system import room
from actors.system.clock import earliest, on_wall_clock
from actors.system.logs import is_on, log
from actors.system.shell import STORE_RETRY, Shell
from messages.background import Will
from messages.base import Message
from messages.runs import (
    Chosen,
    Prompt,
    Release,
    SessionOpened,
    SessionRef,
    TurnBegan,
    TurnFinished,
    Warm,
)
from messages.system import Claim, ConfigChanged, Revived, WindDown, WoundDown

IDLE_EXIT_SECONDS = 0.5  # how long a restart waits for an engine that has nothing to do
ATTEND_EVERY = 60.0  # the keeper ends an engine that nobody attends


class Runner(Shell):
    linger = 2.0  # long enough to recognise a repeat of a prompt

    _is_behind: bool  # the spool has output that we have not read
    _attend_at: float

    def started(self) -> None:
        self._journal = Journal(self.store)
        self._trace = log.info if is_on("TRACE_PIPELINE") else log.debug
        self._leave_by: float | None = None  # when to let a stop go on, whatever the engine does
        self._retry_at: float | None = None
        self._spools = self.invocation.paths.spools
        self._spent = [Process(folder) for folder in self._spools.glob(f"{self._prefix}*")]
        self._open_session()
        self.resources.callback(self._detach)
        self._spent = [p for p in self._spent if p.spool.folder != self._process.spool.folder]
        if not self._process.spool.is_readable:
            self._give_up("it was started by another version of the bridge")
        elif self.keeps_crashing:
            self._give_up("the bridge failed on it twice; its log has the details")
        elif not self._replay():
            self._give_up("its output is no longer there")
        if known := self._known:
            self.post(Claim(name=known.runner))

    def handle(self, message: Message) -> None:
        match message:
            case Revived():
                self._presenter.forget()
            case WindDown():
                self._leave_by = time.time() + (
                    math.inf if message.end_engines else IDLE_EXIT_SECONDS
                )
                self._step(message if message.end_engines else Release(runner=self.name))
                if message.end_engines and not self._session.launch:
                    self._begin_again(reap=self._reap)  # or the next start would find it stopped
            case ConfigChanged():  # each prompt carries its own settings
                self._presenter.hide(self.config.secrets())
            case Chosen():
                self._step(self._session.approvals.as_before_a_move(message, self.config))
            case _:
                if isinstance(message, Warm | Prompt):
                    self._check_spare(message)
                if isinstance(message, Prompt):
                    self._journal.owed[message.id] = message
                self._step(message)

    def due(self) -> float | None:
        attend = on_wall_clock(self._attend_at) if self._process.is_started else None
        unread = 0 if self._is_behind else None
        return earliest(
            [
                self._session.due(),
                self._presenter.due(),
                attend,
                unread,
                self._retry_at,
                self._leave_by,
            ]
        )

    def tick(self) -> None:
        now = time.time()
        self._retry_at = None
        if self._is_behind:
            self._hear()
        if (due := self._session.due()) is not None and due <= now:
            written_at = last_written(self._session.tasks.output_files)
            self._step(Tick(stderr=self._process.spool.stderr(), written_at=written_at))
        if time.monotonic() >= self._attend_at:
            self._attend_at = time.monotonic() + ATTEND_EVERY
            self._process.spool.ring()
            self._journal.flush()

    def settle(self) -> None:
        for message in self._presenter.refresh(time.time()):
            self.post(message)

    def committed(self) -> None:
        while self._spent:
            self._spent.pop().remove(reap=self._reap)
        if self._session.launch:
            self._drive(self._session.launch)
        is_ending = self._session.launch and not self._session.lifetime.is_open
        if self._leave_by is not None and (not is_ending or time.time() >= self._leave_by):
            self._leave_by = None
            self.post(WoundDown())

    def _drive(self, launch: Launch) -> None:
        process, writing = self._process, self._journal.writing
        try:
            if not process.is_started:
                process.start(launch, self._session.options)
                self._listen()
            if not self._journal.is_written:
                process.spool.write(writing.offset, writing.text.encode())
                self._journal.is_written = True
            process.reach(self._session.lifetime.stage)
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                self.alarm(f"Cannot write to {self._spools}: {error.strerror}. Free some space.")
                self._retry_at = time.time() + 5 * STORE_RETRY
            else:
                self._step(Exited(code=127, stderr=f"{error.strerror}: {error.filename}"))
                self._retry_at = 0

    def is_busy(self) -> bool:
        session = self._session
        return bool(session.launch or session.queue.waiting or session.due() is not None)

    @property
    def _known(self) -> SessionRef | None:
        """A session that has had no turn cannot be resumed, even if it has an id."""
        return self._session.ref if self._session.turns.count else self._journal.opening.known

    def _check_spare(self, message: Warm | Prompt) -> None:
        prints = self.store.table("fingerprint", Fingerprint)
        if self._session.part(Spare).is_unused:
            options = self._session.options if self._session.launch else message.options
            if prints["spare"] != Fingerprint.of(options):
                self._step(Release(runner=self.name))
        if isinstance(message, Warm) and message.is_spare:
            prints["spare"] = Fingerprint.of(message.options)

    @property
    def _prefix(self) -> str:
        return f"{self.name.partition(':')[2]}-"

    def _open_session(self, *, reap: bool = True) -> None:
        opening = self._journal.opening
        self._session = Session(self.name, opening.seed, opening.known)
        self._presenter = Presenter(self._session, self.config.secrets())
        self._process = Process(self._spools / self._session.mark)
        self._reap, self._attend_at, self._is_behind = reap, 0.0, False
        self._listen()

    def _listen(self) -> None:
        if (bell := self._process.spool.bell) is not None:
            self.watch(bell, self._hear)
            self._is_behind = True

    def _detach(self) -> None:
        for process in (self._process, *self._spent):
            process.spool.detach()

    def _replay(self) -> bool:
        """What came of each step was stored with it, so replaying emits nothing."""
        for step in self._journal.steps():
            if step.offset > self._process.spool.size:
                return False
            self._apply(step)
            self._session.take_effects()
            self._session.take_input()
        return True

    def _hear(self) -> None:
        spool = self._process.spool
        is_alive = spool.is_alive()  # first: once it has ended, the size is final
        size = spool.size
        self._is_behind = size > spool.offset + BATCH
        if not is_alive and (not self._is_behind or self._session.lifetime.is_abandoned):
            self._step(spool.ending(), min(size, spool.offset + BATCH))
        elif size > spool.offset:
            self._step(None, min(size, spool.offset + BATCH))

    def _step(self, message: Message | None, offset: int = 0) -> None:
        if isinstance(message, Prompt | Warm) and not self._session.launch:
            self._step(room.measure(self._spools))
        step = Step(at=time.time(), offset=max(offset, self._process.spool.offset), input=message)
        self._journal.note(step)
        session, stage = self._session, self._session.lifetime.stage
        self._apply(step)
        text, effects = session.take_input(), session.take_effects()
        if message or text or effects or session.lifetime.stage is not stage:
            self._journal.flush()
        if text:
            self._journal.write(text)
        for effect in self._presenter.present(effects):
            self._emit(effect)
        if isinstance(message, Exited):
            leftovers = session.leftovers()
            self._begin_again(reap=session.lifetime.reaps_orphans)
            for leftover in leftovers:
                self._step(leftover)

    def _apply(self, step: Step) -> None:
        session, spool = self._session, self._process.spool
        session.now, session.output_size = step.at, step.offset
        for line in spool.read(step.offset):
            self._read(line)
        if isinstance(step.input, Exited):
            for line in spool.last_line():
                self._read(line)
        if step.input:
            session.tell(step.input)

    def _read(self, line: bytes) -> None:
        self._trace("engine.line", line=line[:2000].decode(errors="replace"))
        if line is LONG_LINE:
            self._session.warn(f"Skipped a line of output of over {MAX_LINE >> 20} MB")
        else:
            self._session.read(line)

    def _emit(self, message: Message) -> None:
        match message:
            case Logged():
                getattr(log, message.level)(message.event, **message.fields)
                return
            case Will():
                self._journal.wills["last"] = message
                return
            case SessionOpened(session=ref):
                self.post(Claim(name=ref.runner))  # first, so that the chat can use that name
                structlog.contextvars.bind_contextvars(engine=ref.engine, session_id=ref.id)
                env_audit.report(self._process.spool.engine_pid, self._session.options)
            case TurnBegan():
                self._journal.owed[message.turn_id] = message.prompt
                structlog.contextvars.bind_contextvars(chat_id=message.place.chat_id)
            case TurnFinished():
                self._journal.owed.pop(message.turn_id, None)
                log.info("runner.completed", turn=message.turn_id, outcome=message.outcome)
        self.post(message)

    def _begin_again(self, *, reap: bool) -> None:
        if (bell := self._process.spool.bell) is not None:
            self.unwatch(bell)
        self._spent.append(self._process)
        self._journal.begin_again(self._known)
        self._open_session(reap=reap)

    def _give_up(self, reason: str) -> None:
        log.error("session.abandoned", reason=reason)
        for turn_id, prompt in list(self._journal.owed.items()):
            for message in abandoned(turn_id, prompt, reason):
                self._emit(message)
        for will in self._journal.wills.values():
            for message in will.mail:
                self.post(message)
        self._process.is_started = True  # whatever its spool says, end what bears its mark
        self._begin_again(reap=True)
