"""What the current turn shows: its actions, its notes and the words being written."""

from collections.abc import Collection

from actors.guards.redaction import redact
from actors.runner.engines.events import (
    Action,
    ActionEnded,
    Compacted,
    Compacting,
    Event,
    Warned,
    Wrote,
)
from actors.runner.session.part import Part
from actors.runner.session.turn import Began, Turn
from messages.phrases import amount, clipped

KEPT_PIECES = 4000  # of a streamed message; the whole of it comes with the turn's end


class Rows(Part):
    secrets: Collection[str] = ()  # the config's; they change only what is shown, never a replay
    _warnings: frozenset[str] = frozenset()
    _early: tuple[Warned, ...] = ()  # those that came while no turn could show them
    _compactions = 0

    def on(self, news: object) -> None:
        turn = self.session.turns.current
        match news:
            case Warned() if not turn:
                self._early = (*self._early[-4:], news)
            case Began():
                early, self._early = self._early, ()
                self.session.tell(*early)
            case Event() if turn:
                self._show(news, turn)

    def note(self, key: str, words: str, *, is_open: bool = False) -> None:
        """A row of the bridge's own. The same key updates it."""
        if turn := self.session.turns.current:
            row = turn.add(Action(id=f"note:{key}", kind="note", subject=words), self.session.now)
            row.state = "running" if is_open else "done"

    def quoted(self, error: str, limit: int) -> str:
        """An engine's complaint, for a row. Providers repeat the key that they have rejected."""
        return clipped(redact(error[: 10 * limit], self.secrets), limit)

    def compaction(self, event: Compacted) -> str:
        if event.error:
            return f"🗜️ Compaction failed · {self.quoted(event.error, 200)}"
        known = (size for size in (event.before, event.after) if size is not None)
        sizes = " → ".join(map(amount, known))
        tokens = f" · {sizes} tokens" if sizes else ""
        return f"🗜️ Context compacted{tokens} ({'manual' if event.is_manual else 'auto'})"

    def _show(self, event: Event, turn: Turn) -> None:
        match event:
            case Wrote():
                if event.is_new or len(turn.words) > KEPT_PIECES:
                    del turn.words[: None if event.is_new else KEPT_PIECES // 2]
                turn.words.append(event.text)
                if event.text and turn.first_wrote_at is None:
                    turn.first_wrote_at = self.session.now
            case Action():
                turn.add(event, self.session.now)
            case ActionEnded() if row := turn.rows.get(event.id):
                row.state = "done" if event.ok else "failed"
                row.exit_code, row.output_size = event.exit_code, event.output_size
                turn.footprint.add(row.action, row.began_at, self.session.now)
            case Warned() if event.lasts or event.text not in self._warnings:
                self._warn(event, turn)
            case Compacting():
                self.note(f"compaction{self._compactions}", "🗜️ Compacting context…", is_open=True)
            case Compacted():
                self.note(f"compaction{self._compactions}", self.compaction(event))
                self._compactions += 1
        turn.version += 1

    def _warn(self, event: Warned, turn: Turn) -> None:
        self._warnings |= {event.text}
        first_line = self.quoted(event.text.strip().partition("\n")[0], 200)
        words = f"{'ℹ️' if event.is_mild else '⚠️'} {first_line}"
        self.note(event.text[:200], words)
        if event.lasts and words not in turn.footnotes:
            turn.footnotes.append(words)
        if event.log_as:
            self.log(event.log_as, "warning", text=words)
