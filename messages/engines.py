"""Between a chat and the jobs that run an engine's program outside any session."""

from typing import Literal

from messages.base import Frozen, Place, Signal, ToChat, Work


class EngineWork(Work):
    place: Place
    engine: str
    reply_to: int | None = None


class SignIn(EngineWork):
    expires_at: float


class CodeIssued(ToChat, Signal):
    """A signal, because a job's durable mail leaves only when its work is done."""

    work: SignIn
    address: str
    code: str


class SignInEnded(ToChat):
    work: SignIn
    error: str | None = None


class AskThreads(EngineWork):
    verb: Literal["list", "search", "view", "archive"]
    argument: str = ""  # the query, or the thread's id


class EngineThread(Frozen):
    id: str
    title: str | None = None


class ThreadsTold(ToChat):
    work: AskThreads
    threads: tuple[EngineThread, ...] = ()
    text: str = ""
    error: str | None = None


class CheckVersion(EngineWork):
    binary: str  # changes whenever the program is replaced


class VersionChecked(ToChat):
    engine: str
    binary: str
    problem: str | None = None
