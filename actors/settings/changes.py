"""What a new config changes, which of that needs a restart, and who is told."""

from dataclasses import dataclass

from config.file import flatten
from config.settings import Config, Settings
from messages.content import Content, Piece, bold, code, joined, lines, text

TELEGRAM = "transports.telegram."
NEED_A_RESTART = ("bot_token", "api_base_url", "chat_id")
MAX_LISTED = 20


@dataclass(frozen=True)
class Change:
    config: Config  # to publish: what needs a restart is still as it was
    applied: tuple[str, ...]
    pending: tuple[str, ...]
    problems: tuple[str, ...]  # those that the old config did not have

    @classmethod
    def between(cls, old: Config, new: Config) -> "Change":
        new = new.with_chats_moved(old.moved_chats)
        before, after = _values(old), _values(new)
        changed = sorted(key for key in {*before, *after} if before.get(key) != after.get(key))
        pending = [key for key in changed if key.removeprefix(TELEGRAM) in NEED_A_RESTART]
        kept = {name: getattr(old.telegram, name) for name in NEED_A_RESTART}
        config = new.with_telegram(new.telegram.model_copy(update=kept))
        applied = tuple(key for key in changed if key not in pending)
        problems = tuple(p for p in new.problems.values() if p not in old.problems.values())
        return cls(config, applied, tuple(pending), problems)

    @property
    def audience(self) -> list[int]:
        """Everyone hears of what changes the bot for them; the main chat hears the rest."""
        config, main = self.config, self.config.telegram.chat_id or 0
        if not any(key.startswith(TELEGRAM) for key in (*self.applied, *self.pending)):
            return [main]
        everyone = [*config.project_chats, *config.telegram.allowed_user_ids]
        return list(dict.fromkeys(everyone)) or [main]

    @property
    def notice(self) -> Content:
        if not self.pending:
            keys = _listed(self.applied) or "no setting differs"
            return text("♻️ ", bold("Hot-reloaded"), ": ", keys)
        restart = text("⟳ Setting ", _listed(self.pending), " changed; send /restart to apply it.")
        if not self.applied:
            return lines(text("⚠️ ", bold("Restart required")), restart)
        return lines(text("♻️ ", bold("Partial reload"), ": ", _listed(self.applied)), restart)


def _values(config: Config) -> dict[str, object]:
    """Without the defaults, or a new table would count as a change of all its keys."""
    written = config.model_dump(include=set(Settings.model_fields), exclude_defaults=True)
    return dict(flatten(written))


def _listed(keys: tuple[str, ...]) -> Piece:
    shown = (code(key.removeprefix(TELEGRAM)) for key in keys[:MAX_LISTED])
    more = f"{len(keys) - MAX_LISTED} more" if len(keys) > MAX_LISTED else None
    return joined(", ", [*shown, more])
