"""What a turn may have changed, so that an undo can tell that from the user's own work."""

from dataclasses import dataclass, field

from actors.runner.engines.events import Action

HARMLESS = ("read", "search", "web", "note")
SHORTEST_GAP = 2.0  # seconds; commands that are closer count as one


@dataclass
class Footprint:
    edited: dict[str, None] = field(default_factory=dict)  # the paths, in order
    commands_ran: list[tuple[float, float]] = field(default_factory=list)

    def add(self, action: Action, began_at: float, ended_at: float) -> None:
        """Actions come in the order of their ends, since only then is all known of them."""
        if action.changes:
            self.edited |= dict.fromkeys(change.path for change in action.changes)
        elif action.kind not in HARMLESS:
            while self.commands_ran and self.commands_ran[-1][1] + SHORTEST_GAP > began_at:
                began_at = min(began_at, self.commands_ran.pop()[0])
            self.commands_ran.append((began_at, ended_at))
