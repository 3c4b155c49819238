import re

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from actors.outbox.render import render
from messages.base import Place
from messages.content import block, code, markdown, text
from messages.screen import Button, Show


def parts_of(body, **fields):
    return render(Show(key="k", place=Place(), body=body, **fields))


def shown(source):
    return "\n".join(part.words.text for part in parts_of(markdown(source)))


def marked(part, kind):
    return [part.words.slice(e.start, e.end).text for e in part.words.entities if e.kind == kind]


@pytest.mark.parametrize(
    "words",
    [
        "Use Vec<String> or Map<K, V> here",
        "<div>\nan HTML block\n</div>",
        "<!-- a comment -->",
        "cd $HOME/$USER costs $5 or $$x$$",
        "a || b || c",
        "edit __init__.py and call __call__",
        "takes ~5 s, or ~10 s at ~/work~",
        "2*3*4 and f(*args, **kwargs)",
        "match *.py and *.md, src/**/a and lib/**/b",
        "handlers[name](request)",
        r"C:\Users\.config and \\server\share and a\_b",
        "<file:///srv/notes.txt>",
        "[^1]: note",
        "snake_case_name_",
    ],
)
def test_what_only_looks_like_markup_shows_as_written(words):
    assert shown(f"Before.\n\n{words}\n\nAfter.") == f"Before.\n\n{words}\n\nAfter.".replace(
        "\\_", "_"
    )


def test_real_markup_becomes_entities():
    (part,) = parts_of(markdown("😀 **bold** *it* ~~gone~~ `a<b>` [site](https://example.org/x)"))
    assert part.words.text == "😀 bold it gone a<b> site"
    kinds = ("bold", "italic", "strikethrough", "code", "text_link")
    assert [marked(part, kind) for kind in kinds] == [
        ["bold"],
        ["it"],
        ["gone"],
        ["a<b>"],
        ["site"],
    ]


@pytest.mark.parametrize(
    "target", ["src/a.py", "README.md", "#top", "http://localhost:3000", "tg://emoji?id=1", "/abs"]
)
def test_a_link_that_telegram_would_refuse_or_misread_shows_its_target(target):
    (part,) = parts_of(markdown(f"see [this]({target}) and ![that]({target})"))
    assert part.words.text == f"see this ({target}) and 🖼 that ({target})"
    assert not part.words.entities


def test_a_narrow_table_is_a_grid_and_a_wide_one_is_records():
    assert shown("| a | b |\n|--|--|\n| 1 | `x` |") == "a │ b\n──┼──\n1 │ x"
    assert shown(f"| a | b |\n|--|--|\n| 1 | {'x' * 80} |") == f"a: 1\nb: {'x' * 80}"


def test_a_table_keeps_its_links_and_the_cells_that_have_no_column():
    assert "(https://example.org)" in shown("| a |\n|--|\n| [x](https://example.org) |")
    assert "`p || q`" in shown("| a | b |\n|--|--|\n| 1 | `p || q` |")


def test_many_entities_are_spread_over_messages():
    parts = parts_of(markdown(" ".join(f"`c{n}`" for n in range(250))), foot=code("resume"))
    assert sum(len(marked(part, "code")) for part in parts) == 251
    assert max(len(part.words.entities) for part in parts) <= 100


def test_later_parts_repeat_the_head_and_the_last_has_the_foot_and_the_buttons():
    buttons = ((Button(label="b", data="d"),),)
    parts = parts_of(block("\tline\n" * 1000), head="done", foot=text("foot"), buttons=buttons)
    assert parts[1].words.text.startswith("done · continued (2/3)\n\n    line")
    assert [part.words.text.endswith("foot") for part in parts] == [False, False, True]
    assert [part.buttons for part in parts] == [(), (), buttons]


def test_trimming_gives_one_message():
    (part,) = parts_of(text("word " * 2000), foot=text("foot"), trim=True)
    assert part.words.text.endswith("word…\n\nfoot")


def test_text_that_is_not_markdown_is_never_parsed():
    (part,) = parts_of(text("*a* _b_ [c](d) `e` <f>"))
    assert part.words.text == "*a* _b_ [c](d) `e` <f>" and not part.words.entities


MARKS = [
    *"*_~`|<>[]()#-$!\\&😀",
    "\n",
    "\n\n",
    " ",
    "```",
    "|--|",
    "1. ",
    "> ",
    "word",
    "http://a.b",
]


@given(st.lists(st.sampled_from(MARKS), max_size=60).map("".join))
def test_any_markdown_renders_within_the_limits(source):
    for part in parts_of(markdown(source), head="done"):
        assert all(0 <= e.start < e.end <= len(part.words.units) for e in part.words.entities)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("1. Run:\n   ```\n   x\n   ```\n   then y\n2. b", "1. Run:\nx\nthen y\n2. b"),
        ("- a:\n  > q\n- b", "• a:\nq\n• b"),
        ("- a\n  # H\n  c", "• a\nH\nc"),
        ("- a\n  | x | y |\n  |-|-|\n  | 日 | 2 |", "• a\nx  │ y\n───┼──\n日 │ 2"),
        ("***both***", "both"),
        ("12. a\n15. b\n\n1) c\n1) d", "12. a\n15. b\n\n1. c\n2. d"),
        ("- removed\n+ added", "• removed\n+ added"),
        ("- [TODO]: later\n- b\n\n> [note]: x", "• [TODO]: later\n• b\n\n[note]: x"),
        ("- [ ] open\n\n- [x] done\n\n1. [ ] first", "☐ open\n✅ done\n\n1. ☐ first"),
        ("- - a\n  - b\n-\n- c", "• \n  • a\n  • b\n• \n• c"),
        ("make \\\nall", "make \\\nall"),
        ("see [](https://example.org)", "see  (https://example.org)"),
    ],
)
def test_nothing_runs_together_or_goes_missing(source, expected):
    assert shown(source) == expected


def test_what_cannot_be_laid_out_shows_as_written():
    assert shown(source := "- " * 1500 + "x") == source


def test_telegram_gets_no_style_that_would_cost_the_one_around_it():
    (part,) = parts_of(markdown("[`main.py`](https://example.org)\n\n> a\n> > b"))
    assert [entity.kind for entity in part.words.entities] == ["text_link", "blockquote"]
    assert marked(part, "blockquote") == ["a\nb"]


@pytest.mark.parametrize(
    "source",
    [
        "A **bold** line with `code`.\n\n" * 9000,
        "- item\n" * 30_000,
        "|a|b|\n|-|-|\n" + "|1|2|\n" * 30_000,
        "|a" * 5000 + "|\n" + "|-" * 5000 + "|\n" + "|x|\n" * 5000,
        "```\n" + "\n" * 50_000 + "```\nThe end.",
    ],
    ids=["styles", "list", "long table", "wide table", "blank"],
)
def test_what_is_not_all_shown_follows_as_a_file(source):
    *messages, last = parts_of(markdown(f"Start.\n\n{source}"))
    assert messages[-1].words.text.endswith("in the file below.")
    assert last.file.text == f"Start.\n\n{source}"


@given(st.lists(st.sampled_from([*MARKS, "- ", "- [ ] ", "]: ", "]("]), max_size=20))
def test_no_word_is_lost_or_repeated(marks):
    source = "".join(f"w{n}x" if mark == "word" else mark for n, mark in enumerate(marks))
    assume("```" not in source and "~~~" not in source and "http" not in source)
    assert re.findall(r"w\d+x", shown(source)) == re.findall(r"w\d+x", source)
