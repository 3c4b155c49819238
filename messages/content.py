"""Structured text. Only a span marked as Markdown is ever parsed; the rest shows as written."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

Style = Literal["plain", "bold", "italic", "code", "pre", "quote", "link", "markdown"]


class Span(NamedTuple):
    text: str
    style: Style = "plain"
    detail: str = ""  # the language of a block, or the address of a link


Content = tuple[Span, ...]
Piece = str | Content | None


def bold(words: str) -> Content:
    return (Span(words, "bold"),)


def code(words: str) -> Content:
    return (Span(words, "code"),)


def block(words: str, language: str = "") -> Content:
    return (Span(words, "pre", language),)


def collapsed(words: str) -> Content:
    return (Span(words, "quote"),)


def link(words: str, address: str) -> Content:
    return (Span(words, "link", address),)


def markdown(words: str) -> Content:
    return (Span(words, "markdown"),)


def joined(separator: str, pieces: Iterable[Piece]) -> Content:
    """Empty pieces are left out, with their separators."""
    spans: list[Span] = []
    for piece in pieces:
        given = (Span(piece),) if isinstance(piece, str) else piece or ()
        if filled := [span for span in given if span.text]:
            spans += [Span(separator), *filled] if spans and separator else filled
    return tuple(spans)


def text(*pieces: Piece) -> Content:
    return joined("", pieces)


def lines(*pieces: Piece) -> Content:
    return joined("\n", pieces)


def paragraphs(*pieces: Piece) -> Content:
    return joined("\n\n", pieces)


def plain(content: Content) -> str:
    return "".join(span.text for span in content)
