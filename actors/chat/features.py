"""Every module in `commands` adds its `FEATURE`."""

from actors.chat import commands
from actors.chat.feature import Feature
from actors.system.discovery import modules_of

FEATURES: tuple[Feature, ...] = tuple(
    module.FEATURE for module in modules_of(commands) if hasattr(module, "FEATURE")
)
