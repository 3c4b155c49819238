"""Between a chat and the runners of its sessions."""

from pathlib import Path
from typing import Literal

from config.engines import Engine, EngineSettings, describe
from config.runs import AutoContinue, CostBudget, Footer, Loop, Progress, Security, Watchdog
from config.telegram import Files
from messages.base import SPARE, Frozen, Message, Place, Signal, ToChat, short_id
from messages.content import Content, Piece, code, joined, paragraphs, text
from messages.incoming import Said, Tapped
from messages.phrases import dotted
from messages.screen import Button, Keyboard, Show, Urgency

MAX_QUEUE = 100  # prompts that may wait in one chat

Outcome = Literal["done", "error", "cancelled", "interrupted"]


class SessionRef(Frozen):
    """An engine's session, which has no id until its first prompt."""

    engine: str
    folder: Path
    id: str | None = None
    origin: str = ""  # the id of the prompt that began it
    start: Literal["plain", "latest", "fork"] = "plain"  # the folder's latest, or a copy of `id`

    @property
    def runner(self) -> str:
        known = self.id and self.start == "plain"
        return f"runner:{short_id(self.engine, self.id if known else self.origin)}"


class Options(Frozen):
    """Everything that shapes a run, with the chat's overrides applied."""

    engine: str
    folder: Path
    project: str | None = None
    branch: str | None = None
    table: EngineSettings = EngineSettings()
    model: str | None = None
    reasoning: str | None = None
    mode: str = ""
    preamble: str = ""
    ask_questions: bool = True
    diff_preview: bool = True
    show_resume_line: bool = True
    originator_only: bool = False
    final_notify: bool = True
    trim: bool = False
    progress: Progress = Progress()
    footer: Footer = Footer()
    budget: CostBudget = CostBudget()
    watchdog: Watchdog = Watchdog()
    auto_continue: AutoContinue = AutoContinue()
    loop: Loop = Loop()
    security: Security = Security()
    files: Files = Files()

    @property
    def info(self) -> Engine:
        return describe(self.engine, self.table)

    @property
    def context(self) -> Content:
        """The line that names the project. A reply to it runs there too."""
        branch = f" @{self.branch}" if self.branch else ""
        return code(f"dir: {self.project}{branch}") if self.project else ()

    def tag(self, facts: str = "") -> Content:
        words = joined(" | ", [self.context, facts])
        return words and text("🏷 ", words)


class Image(Frozen):
    mime_type: str
    base64: str


class Prompt(Message):
    id: str
    place: Place
    session: SessionRef
    options: Options
    text: str
    images: tuple[Image, ...] = ()
    sender: int = 0
    reply_to: int | str | None = None
    received_at: float = 0
    steer: bool = False
    trigger: str | None = None  # such as `cron:nightly`, when nobody typed it
    unattended: bool = False
    notes: tuple[str, ...] = ()  # for the user, under the answer
    retries: int = 0  # how often the bridge has resumed it by itself
    is_captured: bool = False  # its answer is for the plugin that asked, and not for the chat

    @property
    def to(self) -> str:
        return self.session.runner

    @property
    def spare(self) -> str:
        return spare_name(self.options)

    @property
    def only_from(self) -> int | None:
        """Who alone may answer its requests and stop its tasks, if not everyone may."""
        return self.sender if self.options.originator_only and self.sender else None

    def waiting(self, state: str, reason: Piece = None) -> Show:
        """Its progress message before the turn begins."""
        body = paragraphs(reason, self.options.tag())
        return self.progress(self.id, dotted(state, self.options.engine), body)

    def progress(self, turn_id: str, head: str, body: Content, foot: Content = ()) -> Show:
        cancel: Keyboard = ((Button(label="cancel", data=f"cancel:{turn_id}"),),)
        return Show(
            key=progress_key(turn_id),
            place=self.place,
            head=head,
            body=body,
            foot=foot,
            buttons=cancel,
            urgency=Urgency.PROGRESS,
            silent=True,
            trim=True,
            reply_to=self.reply_to,
        )

    def dropped(self, words: str, *, head: str = "") -> Show:
        """Its progress message when it gets no turn of its own."""
        show = self.progress(self.id, head, text(words))
        return show.but(buttons=(), urgency=Urgency.ANSWER)


def spare_name(options: Options) -> str:
    return f"{SPARE}{short_id(options.engine, options.folder)}"


def progress_key(turn_id: str) -> str:
    return f"progress:{turn_id}"


class ToRunner(Message):
    runner: str

    @property
    def to(self) -> str:
        return self.runner


class Warm(ToRunner, Signal):
    """A prompt is on its way: start the engine meanwhile."""

    session: SessionRef
    options: Options
    is_spare: bool = False  # no prompt is on its way yet

    @property
    def spare(self) -> str:
        return spare_name(self.options)


class Cancel(ToRunner):
    """Stop a turn or drop a queued prompt. With no id, stop everything and close the session."""

    turn_id: str | None = None
    reason: str = ""


class Release(ToRunner):
    """Close the session, unless it is working."""


class Chosen(ToRunner):
    """A tap on one of a runner's own buttons, or text typed in answer to one of its requests."""

    subject: str  # the request or task that it is about
    choice: str = ""
    input: Said | Tapped

    @classmethod
    def button(cls, label: str, runner: str, subject: str, choice: str) -> Button:
        return Button(label=label, data=f"{runner}:{subject}:{choice}")

    @classmethod
    def of(cls, data: str, given: Said | Tapped) -> "Chosen | None":
        match data.split(":"):
            case ["runner", name, subject, choice] if name.isascii() and name.isalnum():
                return cls(runner=f"runner:{name}", subject=subject, choice=choice, input=given)
        return None


class NotAnAnswer(ToChat):
    """The request that this text was taken to answer is gone, so it is a prompt after all."""

    said: Said


class TextAwaited(ToChat):
    """While a question is open, text typed in its conversation answers it."""

    runner: str
    subject: str
    is_open: bool
    only_from: int | None = None


class Usage(Frozen):
    """One turn's share."""

    cost: float | None = None
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0  # the part of the input that was read from a cache
    model_calls: int | None = None

    def __add__(self, other: "Usage") -> "Usage":
        """A figure stays unknown only if neither gives it."""
        pairs = ((name, ours, getattr(other, name)) for name, ours in self)
        return Usage(**{name: b if a is None else a + (b or 0) for name, a, b in pairs})


class SessionOpened(ToChat):
    turn_id: str
    asked: SessionRef  # as the prompt named it
    session: SessionRef


class SessionClosed(ToChat):
    """Its process has ended. It can still be resumed."""

    runner: str


class TurnBegan(ToChat):
    """`turn_id` is its prompt's id, unless the agent began it by itself."""

    turn_id: str
    runner: str
    prompt: Prompt
    at: float


class TurnFinished(ToChat):
    """Every prompt gets exactly one, even if it was dropped or joined another's turn."""

    turn_id: str
    outcome: Outcome
    session: SessionRef
    began_at: float | None = None  # None if it had no turn of its own
    answer: str = ""
    key: str | None = None  # of its final message
    edited: tuple[str, ...] | None = None  # what its edits changed; None if more may be its doing
    commands_ran: tuple[tuple[float, float], ...] = ()  # from and to when it may have changed more


class ModelChoice(Frozen):
    id: str
    label: str = ""
    reasoning_levels: tuple[str, ...] = ()


class EngineCommand(Frozen):
    name: str
    description: str = ""


class Catalogue(Frozen):
    """What an engine says that it offers."""

    models: tuple[ModelChoice, ...] = ()
    commands: tuple[EngineCommand, ...] = ()


class CatalogueSeen(ToChat):
    session: SessionRef
    catalogue: Catalogue
