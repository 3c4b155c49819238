"""Packages in which every module adds something to a table: commands, jobs, policies."""

import importlib
import pkgutil
from types import ModuleType


def modules_of(package: ModuleType, *, ending: str = "", but: str = "") -> list[ModuleType]:
    found = pkgutil.iter_modules(package.__path__)
    names = (module.name for module in found if module.name.endswith(ending))
    return [importlib.import_module(f"{package.__name__}.{name}") for name in names if name != but]
