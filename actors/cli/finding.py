"""One row of `untether doctor`."""

from typing import Literal, NamedTuple


class Finding(NamedTuple):
    check: str
    verdict: Literal["ok", "warning", "error"]
    detail: str
