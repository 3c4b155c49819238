"""How a turn ended."""

from collections.abc import Iterator

from actors.guards.redaction import redact
from actors.runner.session.session import Session
from actors.runner.session.turn import Ended
from actors.runner.views import progress
from actors.runner.views.footer import cost_line, resume_line, status_line, tag_line
from actors.runner.views.hints import hint_for
from messages.content import Content, block, lines, markdown, paragraphs, text
from messages.phrases import dotted
from messages.runs import progress_key
from messages.screen import Button, Keyboard, Remove, Show

SHORT_ANSWER, MAX_PLAN = 600, 1500  # characters; a short answer is preceded by the approved plan


def final(ended: Ended, session: Session) -> Iterator[Show | Remove]:
    turn, prompt = ended.turn, ended.turn.prompt
    replaces_progress = ended.key == progress_key(turn.id)
    if ended.is_shown:
        state = "error" if ended.outcome == "interrupted" else ended.outcome
        yield Show(
            key=ended.key,
            place=prompt.place,
            head=status_line(state, turn, session, session.now),
            body=_body(ended, session, redact(ended.error, session.rows.secrets)),
            foot=paragraphs(_footer(ended, session), resume_line(prompt.options, session)),
            buttons=_continue(turn.id) if ended.outcome == "interrupted" else (),
            silent=replaces_progress or ended.is_silent,
            trim=prompt.options.trim,
            reply_to=prompt.reply_to,
        )
    if not ended.is_shown or not replaces_progress:
        yield Remove(key=progress_key(turn.id), place=prompt.place)


def _continue(turn_id: str) -> Keyboard:
    return ((Button(label="▶️ Continue", data=f"run:{turn_id}"),),)


def _body(ended: Ended, session: Session, error: str) -> Content:
    turn, options = ended.turn, ended.turn.prompt.options
    heading = turn.cause
    match ended.outcome:
        case "cancelled":
            return paragraphs(progress.rows(turn, session.now), error)
        case "interrupted":
            rows = progress.rows(turn, session.now)
            return paragraphs(f"⚠️ Interrupted: {error}.", rows, markdown(ended.answer))
        case "error":
            hint = ended.advice or hint_for(error, options.info)
            return paragraphs(heading, markdown(ended.answer), hint and f"💡 {hint}", block(error))
    if not turn.plan or len(ended.answer) >= SHORT_ANSWER:
        return paragraphs(heading, markdown(ended.answer))
    plan = turn.plan if len(turn.plan) <= MAX_PLAN else f"{turn.plan[:MAX_PLAN]}…"
    return paragraphs(heading, lines("📋 Plan (approved):", markdown(plan)), markdown(ended.answer))


def _footer(ended: Ended, session: Session) -> Content:
    turn, options = ended.turn, ended.turn.prompt.options
    is_done = ended.outcome == "done"
    marker = "✓ turn complete" if is_done and options.info.is_agent else None
    cost = cost_line(ended, session.now)
    return lines(
        tag_line(turn, session, marker),
        cost if is_done and options.footer.show_api_cost else None,
        _diagnosis(ended, session) if ended.outcome == "error" else None,
        *turn.prompt.notes,
        *turn.footnotes,
    )


def _diagnosis(ended: Ended, session: Session) -> Content:
    if not (session.ref and session.ref.id):
        return ()
    count, cost, total = session.turns.count, ended.usage.cost, session.facts.cost
    start = "resumed" if ended.turn.prompt.session.id else "new"
    return text(
        dotted(
            f"session: {session.ref.id[:8]}",
            f"live turn {count}" if count > 1 else start,
            f"turns: {ended.usage.model_calls}" if ended.usage.model_calls else None,
            f"cost: ${cost:.2f}" if cost else None,
            f"session cost: ${total:.2f}" if total and count > 1 else None,
        )
    )
