"""Packages in which every module adds something to a table: chat commands, jobs."""

import importlib
import pkgutil
from types import ModuleType


def modules_of(package: ModuleType, *, but: str = "") -> list[ModuleType]:
    names = (module.name for module in pkgutil.iter_modules(package.__path__))
    return [importlib.import_module(f"{package.__name__}.{name}") for name in names if name != but]
