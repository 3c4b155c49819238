"""The first line of a run's message, and the lines under it."""

from actors.runner.session.session import Session
from actors.runner.session.turn import Ended, Turn
from actors.runner.session.wording import short_model
from messages.content import Content, code, text
from messages.phrases import amount, counted, dollars, dotted, duration
from messages.runs import Options

TRIGGER_MARKS = {"webhook": "⚡", "cli": "💻"}


def status_line(state: str, turn: Turn, session: Session, now: float) -> str:
    options, percent = turn.prompt.options, session.facts.context_percent
    return dotted(
        state,
        options.engine,
        duration(now - turn.began_at),
        f"step {turn.steps}" if turn.steps else None,
        f"{percent}% ctx" if percent is not None and options.progress.show_context_usage else None,
    )


def tag_line(turn: Turn, session: Session, marker: str | None = None) -> Content:
    options, trigger = turn.prompt.options, turn.prompt.trigger
    model = session.facts.model or options.model
    facts = dotted(
        model and short_model(model),
        options.reasoning,
        options.mode,
        trigger and f"{TRIGGER_MARKS.get(trigger.partition(':')[0], '⏰')} {trigger}",
        marker,
    )
    return options.tag(facts)


def cost_line(ended: Ended, now: float) -> str | None:
    turn, usage, agents = ended.turn, ended.usage, ended.background_agents
    seconds, about = now - turn.began_at, "≈" if turn.is_cost_estimated else ""
    has_tokens = usage.input_tokens + usage.output_tokens > 0
    if usage.cost is None and not has_tokens:
        return None
    figures = dotted(
        None if usage.cost is None else f"{about}{dollars(usage.cost)}",
        f"{usage.model_calls} tn" if usage.model_calls else None,
        f"{seconds:.1f}s" if seconds < 60 else duration(seconds),
        f"{amount(usage.input_tokens)}/{amount(usage.output_tokens)}" if has_tokens else None,
        f"incl. {counted(agents, 'bg agent')}" if agents else None,
    )
    return f"{'🔢' if usage.cost is None else '💰'}{figures} {turn.cost_mark}".rstrip()


def resume_line(options: Options, session: Session) -> Content:
    ref = session.ref
    if not (ref and ref.id and ref.start == "plain" and options.show_resume_line):
        return ()
    command = options.info.resume_command(ref.id)
    return text("↩️ ", code(command)) if command else ()
