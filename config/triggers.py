"""The `[triggers]` table."""

from collections.abc import Collection

from config.table import Table


class Triggers(Table):
    enabled: bool = False


def load_triggers(
    given: object, engines: Collection[str], projects: Collection[str]
) -> tuple[Triggers, dict[str, str]]:
    """The usable triggers, and what is wrong with each of the others."""
    return Triggers(), {"triggers": "triggers are not available yet"} if given else {}
