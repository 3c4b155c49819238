"""/export: a session as a file."""

import json
import re
from collections.abc import Iterator
from datetime import datetime

from actors.budget.history import Priced, Transcript
from messages.meters import Deed, Ran
from messages.phrases import amount, clipped, counted, dollars, dotted, duration
from messages.screen import Attachment

MARKS = {True: "✓", False: "✗", None: "▸"}


def export(transcript: Transcript, now: float, *, as_json: bool) -> Attachment:
    session, moment = transcript.turns[-1].session, datetime.fromtimestamp(now).astimezone()
    name = re.sub(r"[^\w.-]", "_", f"{session.engine}-{session.id or 'new'}"[:80], flags=re.ASCII)
    content = _json(transcript, moment) if as_json else "\n\n".join(_markdown(transcript, moment))
    return Attachment(
        name=f"untether-export-{name}-{moment:%Y%m%d-%H%M}.{'json' if as_json else 'md'}",
        text=f"{content}\n",
        caption=dotted("📄 Session export", session.engine, counted(len(transcript.turns), "turn")),
    )


def usage_line(priced: Priced) -> str:
    usage = priced.usage
    return dotted(
        None if usage.cost is None else f"{'≈' * priced.is_estimated}{dollars(usage.cost)}",
        f"{amount(usage.input_tokens)} tokens in",
        f"{amount(usage.cached_tokens)} of them cached" if usage.cached_tokens else None,
        f"{amount(usage.output_tokens)} out",
    )


def _markdown(transcript: Transcript, moment: datetime) -> Iterator[str]:
    session = transcript.turns[-1].session
    yield f"# Session export: {session.engine} {session.id or ''}".strip()
    yield f"Exported {moment:%Y-%m-%d %H:%M %Z} from {_code(str(session.folder))}."
    yield f"**Usage:** {usage_line(transcript.total)}"
    if transcript.dropped:
        yield f"Left out for size: the first {counted(transcript.dropped, 'turn')}."
    for number, turn in enumerate(transcript.turns, transcript.dropped + 1):
        began = f"{datetime.fromtimestamp(turn.began_at):%Y-%m-%d %H:%M}"
        took = duration(turn.ended_at - turn.began_at)
        yield dotted(f"## Turn {number}", turn.outcome, began, took, turn.trigger)
        prompt = "(The agent went on by itself.)" if turn.prompt is None else turn.prompt
        yield "\n".join(f"> {line}" for line in prompt.splitlines())
        rows = [_row(deed) for deed in turn.deeds]
        if turn.steps > len(rows):
            rows.append(f"- …and {counted(turn.steps - len(rows), 'more step')}")
        error = turn.error and f"**Error:** {_code(clipped(turn.error, 2000))}"
        yield from filter(None, ("\n".join(rows), turn.answer, error))


def _row(deed: Deed) -> str:
    subject = deed.subject and _code(" ".join(deed.subject.split()))
    return f"- {MARKS[deed.ok]} {deed.tool or deed.kind} {subject}".rstrip()


def _code(words: str) -> str:
    fence = "`" * (1 + max(map(len, re.findall("`+", words)), default=0))
    return f"{fence} {words} {fence}" if "`" in words else f"`{words}`"


def _json(transcript: Transcript, moment: datetime) -> str:
    session, total = transcript.turns[-1].session, transcript.total
    document = {
        "session_id": session.id,
        "engine": session.engine,
        "exported_at": moment.isoformat(timespec="seconds"),
        "usage": total.usage.model_dump(exclude={"model_calls"})
        | {"cost_is_estimated": total.is_estimated},
        "turns_left_out": transcript.dropped,
        "events": [event for turn in transcript.turns for event in _events(turn)],
    }
    return json.dumps(document, indent=2, ensure_ascii=False)


def _events(turn: Ran) -> Iterator[dict[str, object]]:
    yield {"type": "started", "at": turn.began_at} | turn.model_dump(
        include={"prompt", "trigger", "model"}
    )
    yield from ({"type": "action"} | deed.model_dump() for deed in turn.deeds)
    yield {"type": "completed", "at": turn.ended_at} | turn.model_dump(
        include={"outcome", "answer", "error", "steps", "usage"}
    )
