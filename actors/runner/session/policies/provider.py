"""What the provider does to a turn: retries, usage limits, safeguards and changes of model."""

import math

from actors.runner.engines.events import (
    Action,
    CapReached,
    ModelSwitched,
    QuotaReported,
    Retrying,
    Safeguarded,
    TurnEnded,
    Wrote,
)
from actors.runner.session.part import Part
from actors.runner.session.turn import Ended, Turn
from actors.runner.session.wording import clock_time, minutes, short_model
from messages.background import LimitHit, QuotaWarned, WarnedBefore
from messages.content import text
from messages.phrases import counted, duration
from messages.screen import Amend

WARN_PERCENT = 70
UNAUTHORISED, TOO_MANY_REQUESTS = 401, 429
MAX_REJECTIONS = 3  # within two seconds; an expired token is renewed before that
CLOCK_SKEW = 20.0  # seconds that the provider's clock may be behind
RATE_LIMITED = "⏳ Rate limited"


class Provider(Part):
    _warned: frozenset[tuple[str, float | None]] = frozenset()
    _limit: QuotaReported | None = None  # until the model answers again
    _first_error: Ended | None = None  # on that limit
    _repeats = 0
    _rejections = 0
    _stops: tuple[Safeguarded, ...] = ()
    _has_guided = False

    def on(self, news: object) -> None:
        rows, turn = self.session.rows, self.session.turns.current
        match news:
            case QuotaReported(status="rejected"):
                self._reject(news)
            case QuotaReported(status="warning") if turn:
                self._warn(news, turn)
            case WarnedBefore():
                self._warned |= set(news.windows)
            case Retrying() if turn:
                self._retry(news)
            case Action() | TurnEnded(error=None):
                self._limit, self._first_error, self._rejections = None, None, 0
            case Wrote():
                self._rejections = 0
            case CapReached() if turn:
                words = f"⛔ {news.name} — waiting may not help. Try another model with /model."
                rows.note("cap", words)
                turn.footnotes.append(words)
            case Safeguarded() if turn:
                self._safeguard(news)
            case ModelSwitched():
                change = f"{short_model(news.old)} → {short_model(news.new)}"
                reason = f" ({rows.quoted(news.reason, 80)})" if news.reason else ""
                rows.note(f"model{change}", f"↪️ Switched model {change}{reason}")
            case Ended():
                self._sum_up_safeguards(news)
                if news.outcome == "error" and self._limit:
                    self._fail_on(self._limit, news)

    def _warn(self, quota: QuotaReported, turn: Turn) -> None:
        window, name = (quota.window, quota.resets_at), quota.window or "usage"
        if window in self._warned or (quota.percent is not None and quota.percent < WARN_PERCENT):
            return
        self._warned |= {window}
        if end := quota.resets_at:
            place, engine = turn.prompt.place, turn.prompt.options.engine
            warned = QuotaWarned(place=place, engine=engine, window=quota.window, resets_at=end)
            self.session.post(warned)
        state = f"Approaching {name} limit"
        if quota.percent is not None:
            state = f"{name} limit {quota.percent:.0f}% used"
        resets = quota.resets_at and f" — resets {clock_time(quota.resets_at, self.session.now)}"
        self.session.rows.note(f"quota{name}", f"⚠️ {state}{resets or ''}")

    def _reject(self, quota: QuotaReported) -> None:
        if not self._limit or self._limit.resets_at != quota.resets_at:
            self._first_error = None
        self._limit, now = quota, self.session.now
        words = f"{RATE_LIMITED} — waiting to retry (~60s)"
        if quota.resets_at and quota.resets_at > now:
            left = minutes(quota.resets_at - now)
            words = f"{RATE_LIMITED} until {clock_time(quota.resets_at, now)} (~{left} min)"
        self.session.rows.note("retry", words)

    def _retry(self, event: Retrying) -> None:
        session = self.session
        session.rows.note("retry", _retry_row(event, session.rows.quoted(event.error, 80)))
        self._rejections = self._rejections + 1 if event.status == UNAUTHORISED else 0
        if self._rejections >= MAX_REJECTIONS:
            session.turns.end("error", f"API error 401: {event.error or 'unauthorised'}")
            session.lifetime.abandon("credentials rejected", in_turn=True)

    def _fail_on(self, limit: QuotaReported, ended: Ended) -> None:
        session, prompt, first = self.session, ended.turn.prompt, self._first_error
        if limit.resets_at and limit.resets_at <= session.now:
            return
        if first and ended.turn.cause is not None:
            ended.is_folded, self._repeats = True, self._repeats + 1
            more = counted(self._repeats, "more background wake-up")
            line = text(f"+{more} hit the same limit")
            session.post(
                Amend(key=first.key, place=first.turn.prompt.place, label="repeats", line=line)
            )
            return
        self._first_error, self._repeats = ended, 0
        if limit.resets_at and session.ref and session.ref.id:
            again = ended.turn.continuation().but(session=session.ref, is_captured=False)
            at = limit.resets_at + CLOCK_SKEW
            when = clock_time(at, session.now)
            session.post(
                LimitHit(place=prompt.place, key=ended.key, prompt=again, resumes_at=at, when=when)
            )

    def _safeguard(self, stop: Safeguarded) -> None:
        self._stops += (stop,)
        model = short_model(stop.model or self.session.facts.model or "The model's")
        times = f" (×{len(self._stops)})" if len(self._stops) > 1 else ""
        words = f"🛡️ {model} safeguards stopped a response · {_outcome(self._stops)}{times}"
        self.session.rows.note("safeguards", words)

    def _sum_up_safeguards(self, ended: Ended) -> None:
        stops, self._stops = self._stops, ()
        if not stops:
            return
        footnotes = ended.turn.footnotes
        footnotes.append(
            f"🛡️ safeguards stopped {counted(len(stops), 'response')} · {_outcome(stops)}"
        )
        if stops[-1].guidance and not self._has_guided:
            footnotes.append(f"Guidance: {stops[-1].guidance}")
            self._has_guided = True
        if stops[-1].outcome == "stopped" and ended.outcome == "error":
            ended.advice = (
                "The provider's safeguards stopped the response, so there is no answer. "
                "Rephrase the request, or try another model with /model."
            )


def _outcome(stops: tuple[Safeguarded, ...]) -> str:
    if stops[-1].outcome == "switched":
        return f"switched to {short_model(stops[-1].fallback) or 'another model'}"
    return "not retried" if all(stop.outcome == "stopped" for stop in stops) else "retried once"


def _retry_row(event: Retrying, error: str) -> str:
    delay = f" in {math.ceil(event.delay)}s" if event.delay else ""
    limit = f"/{event.attempts}" if event.attempts else ""
    attempt = f" (attempt {event.attempt}{limit})" if event.attempt else ""
    cause = f" ({error})" if error not in ("", "unknown") else ""
    if event.status == TOO_MANY_REQUESTS:
        problem = RATE_LIMITED
    elif event.status == UNAUTHORISED:
        problem = "🔑 API error 401 (the key or sign-in was rejected)"
    elif event.unanswered_for:
        problem = f"🔁 No response from API after {duration(event.unanswered_for)}"
    elif event.status:
        problem = f"🔁 API error {event.status}{cause}"
    else:  # some engines give only the provider's words
        problem = f"🔁 API error{cause}" if cause else "🔁 API unreachable"
    return f"{problem} — retrying{delay}{attempt}"


PART = Provider
