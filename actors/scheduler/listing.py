"""As much of the timetable as its reader will show. There may be thousands of timers."""

from collections import Counter
from collections.abc import Iterable

from pydantic_core import to_json

from actors.scheduler.timetable import ALL, TRIGGER_KINDS, Timetable
from messages.phrases import clipped
from messages.schedules import PAGE_SIZE, Listed, Manage, Schedule, last_page

MAX_PER_KIND = 10


def listed(timetable: Timetable, asked: Manage, key: str | None) -> Listed:
    timers = [t for t in timetable.timers.values() if asked.chat_id in (None, t.place.chat_id)]
    answer = Listed(
        counts=Counter(timer.kind for timer in timers),
        is_paused=timetable.history(ALL).is_paused,
        key=key,
        context=asked.context,
    )
    match asked.view:
        case "table":
            return answer.but(printout=_table(map(timetable.schedule, timers)))
        case "json":
            return answer.but(printout=_json(map(timetable.schedule, timers), answer.is_paused))
        case "subject":
            shown = [timer for timer in timers if timer.key == key]
        case "overview":
            by_kind = ([timer for timer in timers if timer.kind == kind] for kind in TRIGGER_KINDS)
            shown = [timer for some in by_kind for timer in some[:MAX_PER_KIND]]
        case int(page):
            timed = [timer for timer in timers if not timer.path]
            timed.sort(key=lambda timer: timer.in_config)  # stable, so no row moves on a tap
            shown = timed[min(page, last_page(answer.counts)) * PAGE_SIZE :][:PAGE_SIZE]
    return answer.but(schedules=tuple(map(timetable.schedule, shown)))


def _table(schedules: Iterable[Schedule]) -> str:
    rows = [(each.key, each.when, each.outlook, clipped(each.text, 40)) for each in schedules]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _json(schedules: Iterable[Schedule], is_paused: bool) -> str:
    entries = [
        {"id": each.key.partition(":")[2], "kind": each.kind} | vars(each) for each in schedules
    ]
    return to_json({"paused": is_paused, "triggers": entries}, ensure_ascii=True).decode()
