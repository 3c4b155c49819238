"""A subscription's quota: as its engine reports it, or else as its provider tells us."""

from collections.abc import Callable, MutableMapping

from actors.budget.books import Post
from messages.base import Frozen
from messages.content import Content, bold, lines, paragraphs, text
from messages.meters import AskUsage, FetchQuota, Quota, QuotaFetched, Window, bar, coarse
from messages.phrases import dotted, duration

FRESH_SECONDS = 60.0
FETCH_PATIENCE = 30.0
MAIN_WINDOWS = {"5h", "7-day"}
LABELS = {"5h": "5h window", "7-day": "Weekly", "7-day Sonnet": "Sonnet", "7-day Opus": "Opus"}


class Known(Frozen):
    quota: Quota
    complete_at: float = 0  # when all the main windows were last heard of together
    fetch: QuotaFetched | None = None  # the latest
    fetching_since: float = 0
    runners: frozenset[str] = frozenset()  # these wait for the fetch
    askers: tuple[AskUsage, ...] = ()


class Quotas:
    def __init__(
        self, known: MutableMapping[str, Known], post: Post, answer: Callable[[AskUsage], None]
    ) -> None:
        self._known, self._post, self._answer = known, post, answer

    def of(self, engine: str) -> Known:
        return self._known.get(engine) or Known(quota=Quota(engine=engine))

    def hear(self, quota: Quota) -> None:
        known = self.of(quota.engine)
        old = known.quota
        merged = quota.but(windows=old.windows | quota.windows, extra=quota.extra or old.extra)
        complete_at = quota.at if quota.windows.keys() >= MAIN_WINDOWS else known.complete_at
        self._known[quota.engine] = known.but(quota=merged, complete_at=complete_at)

    def fetched(self, fetch: QuotaFetched) -> None:
        engine = fetch.quota.engine
        if not fetch.error:
            self.hear(fetch.quota)
        self._serve(self.of(engine).but(fetch=fetch))

    def ask(self, engine: str, url: str, asker: AskUsage | str, now: float) -> None:
        """`asker` is a command, or the name of a runner."""
        known = self.of(engine)
        if isinstance(asker, str):
            known = known.but(runners=known.runners | {asker})
        else:
            known = known.but(askers=(*known.askers, asker))
        fetch = known.fetch
        # Whoever asks again after an error may have mended it.
        fetched_at = fetch.quota.at if fetch and (isinstance(asker, str) or not fetch.error) else 0
        if not url or now < max(known.complete_at, fetched_at) + FRESH_SECONDS:
            self._serve(known)
        elif now < known.fetching_since + FETCH_PATIENCE:
            self._known[engine] = known
        else:
            self._known[engine] = known.but(fetching_since=now)
            self._post(FetchQuota(id=engine, url=url))

    def _serve(self, known: Known) -> None:
        self._known[known.quota.engine] = known.but(
            fetching_since=0, runners=frozenset(), askers=()
        )
        for runner in known.runners:
            self._post(known.quota, runner)
        for asked in known.askers:
            self._answer(asked)


def quota_report(known: Known, title: str, now: float) -> Content:
    quota, fetch = known.quota, known.fetch
    order = [*LABELS, *quota.windows]
    windows = sorted(quota.current(now).items(), key=lambda each: order.index(each[0]))
    error = fetch.error if fetch and fetch.quota.at > known.complete_at else ""
    is_old = windows and now >= quota.at + FRESH_SECONDS
    return paragraphs(
        text("📊 ", bold(f"{title} usage")),
        lines(
            *(_window(name, window, now) for name, window in windows),
            quota.extra,
            f"As of {duration(now - quota.at)} ago." if is_old else None,
        ),
        error and f"⚠️ {error}",
    )


def debug_report(known: Known, now: float) -> Content:
    fetch = known.fetch or QuotaFetched(quota=known.quota)
    left = None if fetch.token_expires_at is None else fetch.token_expires_at - now
    expiry = "unknown" if left is None else f"in {coarse(left)}" if left > 0 else "expired"
    return lines(
        text("🔧 ", bold("debug")),
        f"cache age: {duration(now - known.quota.at) if known.quota.at else 'nothing cached'}",
        f"last error: {fetch.error or 'none'}",
        f"token expiry: {expiry}",
        f"schema mismatches: {', '.join(fetch.mismatches) or 'none'}",
    )


def _window(name: str, window: Window, now: float) -> str:
    figure = f"{LABELS.get(name, name)}: {bar(window.percent / 100)} {window.percent:.0f}%"
    return dotted(
        figure, f"resets in {coarse(window.resets_at - now)}" if window.resets_at else None
    )
