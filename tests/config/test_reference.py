import re

from config.spellings import INERT_KEYS
from tests.support import reference


def test_the_reference_is_current():
    assert reference.PAGE.read_text() == reference.page(), "run python -m tests.support.reference"


def test_every_key_is_described():
    assert (
        re.findall(r"(?m)^\| `(\w+)` .*\|  \|$", reference.page().partition(reference.MARK)[2])
        == []
    )


def test_the_page_on_switching_lists_the_keys_that_do_nothing():
    listed = reference.PAGE.with_name("switching.md").read_text().partition("do nothing here")[2]
    assert [key for key in INERT_KEYS if f"`{key.rpartition('.')[2]}`" not in listed] == []


def test_the_page_on_plugins_shows_the_example_as_it_is():
    source = (reference.PAGE.parent / "examples/untether-todo/untether_todo.py").read_text()
    assert source.split("\n", 2)[2] in reference.PAGE.with_name("plugins.md").read_text()
