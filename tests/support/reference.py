"""The reference in docs/config.md, from the models. `python -m tests.support.reference` writes it.

A field is described by the string on the line after it. Pydantic could read those itself, but it
would parse the source at every start.
"""

import ast
import inspect
import itertools
import json
import types
import typing
from pathlib import Path, PurePath

from pydantic import BaseModel

from config.settings import Settings

PAGE = Path(__file__).parents[2] / "docs" / "config.md"
MARK = "<!-- The rest is generated: python -m tests.support.reference -->\n"
TYPE_NAMES = {bool: "bool", int: "integer", float: "number", str: "string", dict: "table"}
BOUNDS = {"ge": "≥", "gt": ">", "le": "≤"}


def page():
    return (
        PAGE.read_text().partition(MARK)[0] + MARK + "".join(_sections(Settings, "Top level", ""))
    )


def _sections(model, title, prefix):
    described, rows, nested = _docstrings(model), [], []
    for name, field in model.model_fields.items():
        kind, key = _bare(field.annotation), prefix + name
        inner = next(filter(_is_model, [kind, *map(_bare, typing.get_args(kind))]), None)
        if inner is None:
            cells = (_type(kind, field), _default(field), field.description or described.get(name))
            rows.append(f"| `{name}` | {' | '.join(cell or '' for cell in cells)} |\n")
        elif typing.get_origin(kind) in (tuple, list):
            nested.append(_sections(inner, f"`[[{key}]]`", f"{key}."))
        else:
            key += ".NAME" if typing.get_origin(kind) is dict else ""
            nested.append(_sections(inner, f"`[{key}]`", f"{key}."))
    if rows:
        yield f"\n### {title}\n\n| Key | Type | Default | Meaning |\n|---|---|---|---|\n"
        yield from rows
    yield from itertools.chain(*nested)


def _docstrings(model):
    own = (base for base in model.__mro__ if base.__module__.startswith("config."))
    bodies = (ast.parse(inspect.getsource(base)).body[0].body for base in own)
    return {
        field.target.id: " ".join(after.value.value.split())
        for body in bodies
        for field, after in itertools.pairwise(body)
        if isinstance(field, ast.AnnAssign) and isinstance(after, ast.Expr)
    }


def _is_model(kind):
    return inspect.isclass(kind) and issubclass(kind, BaseModel)


def _bare(kind):
    """Without `Annotated` and `| None`."""
    wrapped = typing.get_origin(kind) in (typing.Annotated, typing.Union, types.UnionType)
    return _bare(typing.get_args(kind)[0]) if wrapped else kind


def _type(kind, field):
    origin = typing.get_origin(kind) or kind
    if origin is typing.Literal:
        return ", ".join(f"`{value}`" for value in typing.get_args(kind))
    if origin in (tuple, list):
        return f"list of {TYPE_NAMES.get(_bare(typing.get_args(kind)[0]), 'string')}s"
    bounds = (
        f"{sign} {getattr(rule, name):.10g}"
        for rule in field.metadata
        for name, sign in BOUNDS.items()
        if hasattr(rule, name)
    )
    return ", ".join([TYPE_NAMES.get(origin, "string"), *bounds])


def _default(field):
    if field.is_required():
        return "required"
    value = field.get_default(call_default_factory=True)
    if value in (None, "", (), {}):
        return ""
    if isinstance(value, tuple):
        return " ".join(f"`{item}`" for item in value)
    if isinstance(value, str | PurePath):
        return f"`{value}`"
    return f"`{json.dumps(round(value, 3) if isinstance(value, float) else value)}`"


if __name__ == "__main__":
    PAGE.write_text(page())
