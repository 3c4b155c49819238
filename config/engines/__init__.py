from config.engines.built_in import BUILT_IN, describe
from config.engines.checks import NAME, load_engine
from config.engines.engine import Engine, EngineSettings, version_numbers

__all__ = [
    "BUILT_IN",
    "NAME",
    "Engine",
    "EngineSettings",
    "describe",
    "load_engine",
    "version_numbers",
]
