"""The message that shows a turn while it runs, and when it is worth painting again."""

from dataclasses import dataclass

from actors.runner.session.session import Session
from actors.runner.session.turn import Turn
from actors.runner.views import tasks
from actors.runner.views.footer import resume_line, status_line, tag_line
from actors.runner.views.rows import row_lines
from messages.content import Content, lines, markdown, paragraphs, plain, text
from messages.screen import Show

MAX_WORDS, MAX_ROWS_LENGTH = 1500, 1900  # characters; together they fit one message
QUIET_WAKE_SECONDS = 5.0  # a turn that the agent began is not shown unless it acts or lasts
FIRST_WORDS_DELAY = 0.15  # an answer that is complete by then needs no preview
TERMINAL_INTERVAL = 0.1


def progress(turn: Turn, session: Session, now: float) -> Show:
    head = status_line("working" if turn.has_started else "starting", turn, session, now)
    waits = "⏸ Waiting for your answer." if session.approvals.open else None
    options, batch = turn.prompt.options, session.tasks.batch
    shown = batch if batch and batch.running and options.progress.show_background_tasks else None
    background = tasks.block(shown, now) if shown else None
    body = paragraphs(turn.cause, rows(turn, now), background, waits, _words(turn))
    foot = paragraphs(tag_line(turn, session), resume_line(options, session))
    show = turn.prompt.progress(turn.id, head, body, foot)
    return show.but(buttons=(*tasks.stop_buttons(shown), *show.buttons)) if shown else show


def rows(turn: Turn, now: float) -> Content:
    options = turn.prompt.options
    most = options.progress.max_actions
    shown = [row_lines(row, options, now) for row in list(turn.rows.values())[-most:] if most]
    while sum(len(plain(row)) + 1 for row in shown) > MAX_ROWS_LENGTH:
        del shown[0]
    return lines(*shown)


def _words(turn: Turn) -> Content:
    words = "".join(turn.words).strip()
    if len(words) > MAX_WORDS:  # Markdown cut at its front could come out as anything
        return text(f"…{words[-MAX_WORDS:]}")
    return markdown(words) if turn.prompt.options.info.is_agent else text(words)


@dataclass
class Painter:
    turn: Turn
    painted_at: float
    version: object = None
    has_shown_words: bool = False
    has_shown_work: bool = False

    @classmethod
    def of(cls, turn: Turn) -> "Painter":
        """The chat's acknowledgement counts as the first painting."""
        return cls(turn, turn.prompt.received_at if turn.cause is None else turn.began_at)

    def due(self, session: Session) -> float:
        turn = self.turn
        settings = turn.prompt.options.progress
        if turn.cause is not None and self.version is None:
            return turn.began_at + (0 if turn.steps else QUIET_WAKE_SECONDS)
        if self._version(session) == self.version:
            return self.painted_at + (
                1 if turn.prompt.place.client else settings.heartbeat_interval
            )
        if session.approvals.open and turn.has_started and not self.has_shown_work:
            return 0  # or it would say `starting` above the request
        if not self.has_shown_words and turn.first_wrote_at is not None:
            return turn.first_wrote_at + FIRST_WORDS_DELAY
        pause = TERMINAL_INTERVAL if turn.prompt.place.client else settings.min_render_interval
        return self.painted_at + pause

    def is_due(self, session: Session, now: float) -> bool:
        """Also once the clock has been set back, or the message would freeze for that long."""
        return not self.painted_at <= now < self.due(session)

    def paint(self, session: Session, now: float) -> Show:
        self.painted_at, self.version = now, self._version(session)
        self.has_shown_words |= self.turn.first_wrote_at is not None
        self.has_shown_work |= self.turn.has_started
        return progress(self.turn, session, now)

    def _version(self, session: Session) -> object:
        return self.turn.version, self.turn.has_started, bool(session.approvals.open)
