import pytest
from hypothesis import given
from hypothesis import strategies as st

from actors.chat.directives import Directives, Resume, context_of, parse, take_resume
from actors.chat.feature import RefusalError
from config.engines import BUILT_IN

ENGINES, PROJECTS = ["claude", "codex"], ["demo"]


@given(
    st.permutations(["/Claude", "/DEMO@some_bot", "@feat/x"]),
    st.sampled_from([" ", "   ", "\t"]),
    st.text().map(lambda text: f"x{text}"),
)
def test_directives_come_in_any_order_and_leave_the_rest_alone(tokens, gap, rest):
    found = parse(f"\n {gap.join(tokens)}{gap}{rest}", ENGINES, PROJECTS)
    assert found == Directives(rest, "claude", "demo", "feat/x")


@given(st.text().filter(lambda text: not text.lstrip().startswith(("/", "@"))))
def test_text_without_directives_is_unchanged(text):
    assert parse(text, ENGINES, PROJECTS) == Directives(text)


@pytest.mark.parametrize("text", ["/etc/hosts is wrong", "/review /claude", "/ x"])
def test_an_unknown_word_ends_the_directives(text):
    assert parse(text, ENGINES, PROJECTS) == Directives(text)


def test_only_the_first_line_has_directives():
    assert parse("/demo\n@name look", ENGINES, PROJECTS) == Directives("@name look", project="demo")


@pytest.mark.parametrize("text", ["/claude /codex", "/demo /demo", "@a @b"])
def test_a_repeated_kind_is_an_error(text):
    with pytest.raises(RefusalError, match="multiple"):
        parse(text, ENGINES, PROJECTS)


@pytest.mark.parametrize(
    "line", ["claude --resume a-1", "↩️ `claude -r a-1`", "Claude —resume a-1 "]
)
def test_a_resume_line_is_taken_out(line):
    assert take_resume(f"before\n{line}\nafter", BUILT_IN.values()) == (
        "before\nafter",
        Resume("claude", "a-1"),
    )


@pytest.mark.parametrize("text", ["run claude --resume x for me", "claude --resume --help"])
def test_a_resume_command_in_a_sentence_is_text(text):
    assert take_resume(text, BUILT_IN.values()) == (text, None)


def test_the_last_context_line_counts():
    assert context_of("ctx: one\n🏷 dir: Two @feat/x | opus · plan", ["one"]) == ("two", "feat/x")
    assert context_of("ctx: one\ndir: build", ["one"]) == ("one", None)
    assert context_of("paths:\n  dir: build", ["one"]) is None


def test_a_comma_or_colon_after_a_directive_is_no_part_of_it():
    found = parse("/codex: @feat, do it", ["codex"], [])
    assert (found.engine, found.branch, found.text) == ("codex", "feat", "do it")
