import pytest

from config.engines import BUILT_IN
from messages.base import Place
from messages.incoming import CheckAdmin
from messages.screen import Toast
from messages.workspace import AskVersions, VersionsFound
from tests.support.plain import PRIVATE, PlainChat

pytestmark = pytest.mark.usefixtures("engines_on_path")

LONGEST_NAME = "a" * 32


@pytest.fixture
def chat(tmp_path):
    chat = PlainChat(tmp_path, {"engines": {LONGEST_NAME: {"command": ["sh"]}}})
    chat.say("/config")
    return chat


def buttons(chat):
    return {button.label: button.data for row in chat.shown().buttons for button in row}


def press(chat, *labels, **fields):
    for label in labels:
        data = next(data for text, data in buttons(chat).items() if label in text)
        chat.tap(data, message_id=99, **fields)
    return chat.sent(Toast)[-1].text


@pytest.mark.parametrize(
    ("labels", "toast", "effect"),
    [
        (("Permission", "On"), "Permission mode: on", lambda p: p.options.mode == "plan"),
        (("Ask mode", "Off"), "Ask mode: off", lambda p: not p.options.ask_questions),
        (("Diff", "Off"), "Diff preview: off", lambda p: not p.options.diff_preview),
        (("Loop", "On"), "Loop mode: on", lambda p: p.options.loop.enabled),
        (("Follow-up", "Steer"), "Follow-up: steer", lambda p: p.steer),
        (("Reasoning", "Max"), "Reasoning: max", lambda p: p.options.reasoning == "max"),
        (("Cost", "Budget"), "Budget: on", lambda p: p.options.budget.enabled),
        (("Cost", "Cost line"), "Cost line: off", lambda p: not p.options.footer.show_api_cost),
        (("Verbose", "On"), "Verbose: on", lambda p: p.options.progress.verbosity == "verbose"),
        (("Resume", "Off"), "Resume line: off", lambda p: not p.options.show_resume_line),
        (("Engine", "codex"), "Engine: codex", lambda p: p.options.engine == "codex"),
    ],
)
def test_a_choice_reaches_the_next_run(chat, labels, toast, effect):
    assert press(chat, *labels) == toast
    assert toast in chat.text() and chat.shown().replaces == 99
    assert effect(chat.prompt("go"))


@pytest.mark.parametrize("engine", [*(n for n in BUILT_IN if n != "shell"), LONGEST_NAME])
def test_every_button_of_every_page_works(chat, engine):
    press(chat, "Engine", engine)
    for page in [data for label, data in buttons(chat).items() if "About" not in label]:
        chat.tap(page)
        for data in buttons(chat).values():
            assert len(data.encode()) <= 64
            chat.tap(data)
            assert "out of date" not in chat.sent(Toast)[-1].text
            chat.tap(f"config:engine::{engine}")


def test_commands_and_the_menu_share_their_values(chat):
    chat.say("/planmode plan-auto")
    chat.tap("config:mode")
    assert "✓ Plan-auto" in buttons(chat)
    assert "override cleared" in press(chat, "Clear override")
    chat.say("/planmode show")
    assert chat.text() == "permission mode: acceptEdits"


def test_a_page_of_another_engine_changes_nothing(chat):
    press(chat, "Engine", "codex", "Approval policy")
    full = buttons(chat)["Full access"]
    chat.tap("config:engine::pi")
    chat.tap(full)
    assert "out of date" in chat.sent(Toast)[-1].text
    assert chat.prompt("go").options.mode == "edit"


def test_a_choice_made_in_a_topic_holds_there_and_in_the_whole_chat(chat):
    topic = PRIVATE.but(thread_id=3)
    chat.say("/steer", place=topic)
    chat.say("/steer")
    chat.tap("config:followup::queue", place=topic)
    assert not chat.prompt("go", place=topic).steer and not chat.prompt("go").steer


def test_in_a_group_anyone_may_look_but_only_admins_choose(chat):
    group = Place(chat_id=-5)
    press(chat, "Verbose", place=group)
    toasts = len(chat.sent(Toast))
    press(chat, "On", place=group)
    assert len(chat.sent(Toast)) == toasts
    chat.receive(chat.sent(CheckAdmin)[-1].input.but(is_admin=False))
    assert "restricted to group admins" in chat.sent(Toast)[-1].text
    assert chat.prompt("go", place=group).options.progress.verbosity == "compact"


def test_versions_do_not_replace_a_page_that_was_opened_meanwhile(chat):
    press(chat, "About")
    found = VersionsFound(place=PRIVATE, tap=chat.sent(AskVersions)[0].tap, versions={"pi": "1.2"})
    chat.receive(found)
    assert "pi: 1.2" in chat.text()
    press(chat, "Back")
    chat.receive(found)
    assert "Settings" in chat.text()
