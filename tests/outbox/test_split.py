from hypothesis import given
from hypothesis import strategies as st

from actors.outbox.split import MAX_LINK_BYTES, Entity, Formatted, split

PIECES = ["word", " ", "\n", "\n\n", "😀", "👩‍👩‍👧", "é", "x" * 70]


@st.composite
def formatted(draw):
    pieces = [
        Formatted.of(piece) for piece in draw(st.lists(st.sampled_from(PIECES), max_size=150))
    ]
    kinds = st.sampled_from([None, "bold", "code", "pre", "text_link"])
    marked = [
        Formatted(piece.units, (Entity(0, len(piece.units), kind, "u" * 900),) if kind else ())
        for piece in pieces
        for kind in [draw(kinds)]
    ]
    return Formatted.join("", marked)


def visible(text):
    return "".join(text.split())


def under(whole, kind):
    return visible(
        "".join(whole.slice(e.start, e.end).text for e in whole.entities if e.kind == kind)
    )


@given(formatted(), st.integers(20, 400), st.integers(1, 20))
def test_parts_fit_and_keep_every_character_and_its_style(whole, length, entities):
    parts = list(split(whole, length, entities))
    assert visible("".join(part.text for part in parts)) == visible(whole.text)
    for part in parts:
        assert part.text.strip() and len(part.units) <= length and len(part.entities) <= entities
        assert sum(len(entity.detail) for entity in part.entities) <= MAX_LINK_BYTES
        assert all(0 <= e.start < e.end <= len(part.units) for e in part.entities)
    for kind in ("bold", "code", "pre", "text_link"):
        assert "".join(under(part, kind) for part in parts) == under(whole, kind)


def test_a_cut_prefers_a_paragraph_then_a_line():
    whole = Formatted.of("one two three\n\nfour\nfive six seven eight")
    assert [part.text for part in split(whole, 22)] == [
        "one two three",
        "four\nfive six seven",
        "eight",
    ]


def test_a_cut_keeps_a_joined_emoji_whole():
    assert {part.text for part in split(Formatted.of("👩‍👩‍👧" * 9), 11)} == {"👩‍👩‍👧"}
