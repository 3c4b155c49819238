"""The footer's line on a subscription's quota. An answer never waits for it."""

from actors.runner.engines.events import QuotaReported
from actors.runner.session.part import Part
from actors.runner.session.turn import Began, Ended
from messages.content import text
from messages.meters import AskQuota, Quota, Window, coarse
from messages.screen import Amend

SHORT_NAMES = {"5h": "5h", "7-day": "7d"}
SHOWS_RESET, WORTH_SAYING, ALARMING = 50, 70, 90  # percent


class UsageWindows(Part):
    _quota = Quota(engine="")
    _bare: Ended | None = None  # its final went out before the quota was known

    def on(self, news: object) -> None:
        session = self.session
        match news:
            case QuotaReported() if news.window:
                percent = 100 if news.status == "rejected" else news.percent
                if percent is not None:
                    self._learn({news.window: Window(percent=percent, resets_at=news.resets_at)})
                    session.post(self._quota.but(engine=session.options.engine, at=session.now))
            case Quota():
                self._learn(news.windows)
                ended, self._bare = self._bare, None
                if ended and (line := self._line(ended)):
                    place = ended.turn.prompt.place
                    session.post(Amend(key=ended.key, place=place, label="quota", line=text(line)))
            case Began(turn=turn) if turn.cause is None:
                options = turn.prompt.options
                if options.footer.show_subscription_usage:
                    session.post(AskQuota(engine=options.engine, quota_url=options.info.quota_url))
            case Ended(turn=turn, outcome="done" | "error") if turn.cause is None:
                line = self._line(news)
                turn.footnotes += filter(None, [line])
                self._bare = None if line else news

    def _learn(self, windows: dict[str, Window]) -> None:
        self._quota = self._quota.but(windows=self._quota.windows | windows)

    def _line(self, ended: Ended) -> str:
        now = self.session.now
        windows = self._quota.current(now)
        if ended.turn.prompt.options.footer.show_subscription_usage:
            shown = (_figure(name, windows[name], now) for name in SHORT_NAMES if name in windows)
            return (figures := " | ".join(shown)) and f"⚡ {figures}"
        if not (window := windows.get("5h")) or window.percent < WORTH_SAYING:
            return ""
        if window.percent >= 100:
            reset = f" — resets in {coarse(window.resets_at - now)}" if window.resets_at else ""
            return f"🛑 5h limit hit{reset}"
        return f"{'⚠️' if window.percent >= ALARMING else '⚡'} {_figure('5h', window, now)}"


def _figure(name: str, window: Window, now: float) -> str:
    resets_at = window.resets_at if window.percent >= SHOWS_RESET else None
    reset = f" (resets in {coarse(resets_at - now)})" if resets_at else ""
    return f"{SHORT_NAMES[name]}: {window.percent:.0f}%{reset}"


PART = UsageWindows
