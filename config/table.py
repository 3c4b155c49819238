"""The base of every config table, and its errors in plain words."""

import difflib
from collections.abc import Iterable
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from config.file import ConfigError

# Added at the end of the file, they land in its last table.
TOP_LEVEL_KEYS = ("default_engine", "default_project", "watch_config", "keep_warm")
EXPECTED = {
    "tuple_type": "must be a list; put it in square brackets",
    "string_type": "must be text; put it in quotes",
    **dict.fromkeys(("bool_type", "bool_parsing"), "must be true or false"),
    **dict.fromkeys(("int_type", "int_parsing", "int_from_float"), "must be a whole number"),
    **dict.fromkeys(("model_type", "dict_type"), "must be a table"),
    "missing": "is missing; add it",
}


class UnknownKeyError(ValueError):
    def __init__(self, key: str, valid: Iterable[str]) -> None:
        nearest = difflib.get_close_matches(key, list(valid), n=1, cutoff=0)
        super().__init__(f"unknown key; the nearest valid one is `{nearest[0]}`")
        self.key = key


class Table(BaseModel):
    model_config = ConfigDict(
        frozen=True, str_strip_whitespace=True, allow_inf_nan=False, hide_input_in_errors=True
    )

    @model_validator(mode="before")
    @classmethod
    def _known_keys_only(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                raise UnknownKeyError(key, cls.model_fields)
        return given


T = TypeVar("T", bound=Table)


def checked(model: type[T], given: object, where: str = "") -> T:
    """Validate `given`, which stands under the dotted key `where`."""
    try:
        return model.model_validate(given)
    except ValidationError as invalid:
        error = invalid.errors()[0]
        cause = error.get("ctx", {}).get("error")
        path = [where, *error["loc"], cause.key if isinstance(cause, UnknownKeyError) else ""]
        key = ".".join(str(step) for step in path if step != "")
        words = cause or EXPECTED.get(error["type"]) or error["msg"].replace("Input should", "must")
        if isinstance(cause, UnknownKeyError) and "." in key and cause.key in TOP_LEVEL_KEYS:
            words = "this key belongs at the top of the file; move it above the first [table]"
        raise ConfigError(f"{key}: {words}") from None
