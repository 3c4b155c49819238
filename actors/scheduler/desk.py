"""What the scheduler does with its mail and its clock."""

import json
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from actors.scheduler import listing
from actors.scheduler.chores import Chore
from actors.scheduler.payloads import BadPayloadError, parse_json
from actors.scheduler.timetable import ALL, History, Slot, Timetable
from actors.system.logs import log
from actors.system.store import Tables, keep_newest
from config.settings import Config
from config.targets import current_id, target, target_of
from config.triggers import CronTrigger, Webhook
from messages.base import Frozen, Message, Place, short_id
from messages.content import text
from messages.schedules import (
    DropTimer,
    Listed,
    Manage,
    Rang,
    SendPrompt,
    SetTimer,
    Timer,
    TimerEnded,
    Triggered,
    TriggersChanged,
)
from messages.screen import Alarm, Show

KEPT_DELIVERIES = 2000


class Seen(Frozen):
    pass


class NotPossibleError(Exception):
    """Its text is for whoever asked."""


class Desk:
    config: Config
    webhooks: dict[str, Webhook]  # by path

    def __init__(self, store: Tables, post: Callable[[Message], None]) -> None:
        self._post = post
        self.timetable = Timetable(store.table("slots", Slot), store.table("histories", History))
        self.chores = store.table("chores", Chore)  # each is stored until it is done
        self._deliveries = store.table("deliveries", Seen)
        self._imports = store.table("imports", Seen)
        self._told = store.table("told", TriggersChanged)

    def configure(self, config: Config, now: float) -> None:
        self.config, self._triggers = config, config.triggers.active
        self.webhooks = {hook.path: hook for hook in config.triggers.webhooks}
        has_problems = any(key.startswith("triggers") for key in config.problems)
        timers = map(self._timer, self._triggers.values())
        is_complete = config.triggers.enabled and not has_problems
        self.timetable.configure(timers, now, is_complete=is_complete)
        for timer in self.timetable.timers.values():
            self.timetable.move(timer, current_id(config, timer.place.chat_id))
        self._tell_chats()

    def import_spent(self, path: Path) -> None:
        """Once, from Untether's own record, which is left as it is."""
        if path.name in self._imports or not path.exists():
            return
        self._imports[path.name] = Seen()
        try:
            for cron_id in json.loads(path.read_bytes()).get("fired") or {}:
                self.timetable.note(f"cron:{cron_id}", is_spent=True)
        except (OSError, ValueError, AttributeError, TypeError) as error:
            self._post(Alarm(text=f"{path} is unreadable, so one-shots may fire again: {error}"))

    def receive(self, message: Message, sender: str, now: float) -> Listed | None:
        match message:
            case SetTimer():
                timer = message.timer
                self.timetable.set(timer, now)
                self.timetable.move(timer, current_id(self.config, timer.place.chat_id))
            case DropTimer():
                self.timetable.drop(message.key)
            case SendPrompt():
                self._send(message, sender)
            case Manage():
                return self._manage(message, now)
        return None

    def tick(self, now: float) -> None:
        missed = defaultdict[Place, list[str]](list)
        for timer, due_at, verdict in self.timetable.take_due(now):
            if verdict == "due":
                self._fire(timer, due_at)
            elif verdict == "expired":
                self._post(TimerEnded(place=timer.place, key=timer.key, has_expired=True))
            else:
                log.warning("triggers.cron.missed", trigger=timer.key, late_by=round(now - due_at))
                missed[timer.place].append(timer.key)
        for place, keys in missed.items():
            body = text(f"⏰ Skipped while the bridge was down or asleep: {', '.join(keys)}")
            key = f"missed:{short_id(place.chat_id, place.thread_id, now)}"
            self._post(Show(key=key, place=place, body=body, silent=True, trim=True))
        self._tell_chats()

    def accept(self, chore: Chore, now: float) -> bool:
        """Take a webhook's delivery. False if it was taken before."""
        if chore.id in self._deliveries:
            return False
        self.chores[chore.id], self._deliveries[chore.id] = chore, Seen()
        keep_newest(self._deliveries, KEPT_DELIVERIES)
        self.timetable.note(chore.trigger.key, fired_at=now)
        return True

    def take_back(self, chore: Chore) -> None:
        """It could not be stored, so its sender is asked to repeat it."""
        del self.chores[chore.id], self._deliveries[chore.id]

    def _send(self, asked: SendPrompt, client: str) -> None:
        chat_id, project, engine = target(self.config, asked.project, asked.engine)
        run = Triggered(
            id=asked.id,
            place=Place(chat_id=chat_id),
            trigger="cli",
            text=asked.text,
            project=project,
            engine=engine,
            client=client,
        )
        self._post(run)

    def _timer(self, trigger: CronTrigger | Webhook) -> Timer:
        chat_id, project, engine = target_of(self.config, trigger)
        timer = Timer(
            key=trigger.key,
            place=Place(chat_id=chat_id, thread_id=trigger.thread_id),
            timezone=self.config.triggers.default_timezone,
            in_config=True,
            project=project,
            engine=engine if trigger.runs_agent else None,
        )
        if isinstance(trigger, Webhook):
            return timer.but(path=trigger.path, text=trigger.prompt_template or trigger.action)
        return timer.but(
            cron=trigger.schedule,
            timezone=trigger.timezone or timer.timezone,
            once=trigger.run_once,
            text=trigger.prompt_template or trigger.prompt,
        )

    def _fire(self, timer: Timer, due_at: float, payload: str = "") -> None:
        log.info("triggers.fired", trigger=timer.key)
        if timer.in_config:
            trigger, chore_id = self._triggers[timer.key], short_id(timer.key, due_at)
            self.chores[chore_id] = Chore(id=chore_id, trigger=trigger, body=payload.encode())
        else:
            self._post(Rang(place=timer.place, key=timer.key, due_at=due_at, is_last=timer.once))

    def _manage(self, asked: Manage, now: float) -> Listed:
        key = refusal = None
        try:
            key = self._find(asked.key) if asked.key else None
            self._obey(asked, key or ALL, now)
        except (NotPossibleError, BadPayloadError) as error:
            refusal = str(error)
        self._tell_chats()
        if asked.chat_id:
            asked = asked.but(chat_id=current_id(self.config, asked.chat_id))
        return listing.listed(self.timetable, asked, key).but(refusal=refusal)

    def _find(self, name: str) -> str:
        keys = self.timetable.timers
        found = [name] if name in keys else [k for k in keys if k.partition(":")[2] == name]
        if len(found) > 1:
            raise NotPossibleError(f"`{name}` could be {' or '.join(found)}; say which")
        if not found:
            raise NotPossibleError(f"there is no trigger or schedule `{name}`")
        return found[0]

    def _obey(self, asked: Manage, key: str, now: float) -> None:
        timetable, timer = self.timetable, self.timetable.timers.get(key)
        match asked.verb:
            case "pause":
                timetable.pause(key)
            case "resume":
                timetable.resume(key, now)
                if timetable.is_paused(key):
                    raise NotPossibleError(f"all triggers are paused, so {key} still is")
            case "fire" if timer:
                parse_json(asked.payload.encode())
                timetable.fired(timer, now)
                self._fire(timer, now, asked.payload)
            case "delete" if timer and timer.in_config:
                raise NotPossibleError(f"{key} is in the config; remove it there, or pause it")
            case "delete" if timer:
                timetable.drop(key)
                self._post(TimerEnded(place=timer.place, key=key))

    def _tell_chats(self) -> None:
        history, timers = self.timetable.history, self.timetable.timers.values()
        spent = tuple(timer.key for timer in timers if timer.once and history(timer.key).is_spent)
        chat_ids = {self.config.telegram.chat_id, *(timer.place.chat_id for timer in timers)}
        for chat_id in filter(None, chat_ids):
            blank = TriggersChanged(place=Place(chat_id=chat_id))
            news = blank.but(is_paused=history(ALL).is_paused, spent=spent)
            if news != self._told.get(str(chat_id), blank):
                self._told[str(chat_id)] = news
                self._post(news)
