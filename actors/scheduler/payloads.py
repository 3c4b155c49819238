"""What a webhook was sent, as the data that templates are filled from."""

import codecs
import re
from typing import Any

from pydantic import ConfigDict
from pydantic_core import from_json

from messages.base import Frozen

SAFE_NAME = re.compile(r"(?!\.+$)[A-Za-z0-9._-]{1,200}")


class BadPayloadError(Exception):
    """Its text is for the sender."""


class Binary(Frozen):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")


class FormFile(Binary):
    name: str
    content: bytes


class Form(Frozen):
    fields: dict[str, str] = {}
    files: tuple[FormFile, ...] = ()


def safe_name(filename: str) -> str:
    return filename if SAFE_NAME.fullmatch(filename) else "upload.bin"


def parse_json(body: bytes) -> dict[str, Any]:
    body = body.removeprefix(codecs.BOM_UTF8)
    try:
        # Unlike the standard parser, it refuses deep nesting and halves of surrogate pairs.
        value = from_json(body, allow_inf_nan=False) if body.strip() else {}
    except ValueError as error:
        raise BadPayloadError(f"invalid JSON: {error}") from None
    return value if isinstance(value, dict) else {"_body": value}
