import pytest

from actors.chat.listening import is_heard
from messages.base import Place
from messages.incoming import CheckAdmin, Replied, Upload
from messages.runs import Cancel, Prompt, TurnFinished, Warm
from messages.workspace import MakeWorktree, OpenTopic, RenameTopic, TopicOpened, WorktreeMade
from tests.support.bridge import telegram
from tests.support.plain import PRIVATE, PlainChat

pytestmark = pytest.mark.usefixtures("engines_on_path")

GROUP = Place(chat_id=-5)
TOPIC, OTHER_TOPIC = GROUP.but(thread_id=7), GROUP.but(thread_id=8)
FORUM = telegram(chat_id=GROUP.chat_id, topics={"enabled": True})


def checkout(folder, branch):
    (folder / ".git").mkdir(parents=True, exist_ok=True)
    (folder / ".git" / "HEAD").write_text(f"ref: refs/heads/{branch}\n")


@pytest.fixture
def make(tmp_path):
    for name in ("app", "web"):
        checkout(tmp_path / name, "main")
    checkout(tmp_path / "app/.worktrees/feat/x", "feat/x")
    projects = {"projects": {"app": {"path": "app"}, "web": {"path": "web"}}}
    return lambda *changes: PlainChat(tmp_path, projects, *changes)


def where(prompt):
    return prompt.options.project, prompt.options.branch


def answer(chat, text, **fields):
    return chat.text(f"reply:{chat.say(text, is_admin=True, **fields).id}")


def test_a_branch_runs_in_its_worktree_unless_the_project_has_it_checked_out(make, tmp_path):
    chat = make()
    assert chat.prompt("/APP @feat/x go").options.folder == tmp_path / "app/.worktrees/feat/x"
    assert chat.prompt("@main /app go").options.folder == tmp_path / "app"
    assert not chat.sent(MakeWorktree)


def test_prompts_are_acknowledged_and_wait_in_order_for_a_new_worktree(make):
    chat = make()
    first = chat.say("/app @new one")
    assert chat.text(f"progress:{first.id}").startswith("starting")
    chat.wait(5)
    chat.say("/app @new two")
    chat.wait(5)
    [work] = chat.sent(MakeWorktree)
    assert not chat.sent(Prompt) and not chat.sent(Warm)
    checkout(work.folder, "new")
    chat.receive(WorktreeMade(place=PRIVATE, folder=work.folder))
    assert [prompt.text for prompt in chat.sent(Prompt)] == ["one", "two"]


def test_a_prompt_that_waits_for_its_worktree_can_be_cancelled(make):
    chat = make()
    said = chat.say("/app @new one")
    chat.wait(5)
    chat.tap(f"cancel:{said.id}")
    chat.receive(WorktreeMade(place=PRIVATE, folder=chat.sent(MakeWorktree)[0].folder))
    assert chat.text("progress:").startswith("cancelled")
    assert [done.outcome for done in chat.sent(TurnFinished)] == ["cancelled"]
    assert not chat.sent(Prompt) and not chat.sent(Cancel)


@pytest.mark.parametrize(
    "name", ["../x", "a/../../b", "/etc", "-f", "a/", "x.lock", "a~1", "b" * 300]
)
def test_a_bad_branch_name_is_refused(make, name):
    chat = make()
    assert "is not a branch name" in answer(chat, f"/app @{name} go")
    assert not chat.sent(MakeWorktree)


def test_a_symlink_cannot_lead_a_branch_out_of_the_worktrees(make, tmp_path):
    (tmp_path / "app/.worktrees/out").symlink_to(tmp_path / "web")
    assert "a symlink leads" in answer(make(), "/app @out go")


def test_a_default_engine_may_be_written_in_any_case(make):
    chat = make({"default_engine": "Codex", "projects": {"app": {"default_engine": "PI"}}})
    assert [chat.prompt(text).options.engine for text in ("go", "/app go")] == ["codex", "pi"]


def test_a_branch_needs_a_project(make):
    assert "needs a project" in answer(make(), "@feat/x go")


def test_a_bound_branch_applies_only_with_its_own_project(make):
    chat = make({"default_project": "web"})
    assert answer(chat, "/ctx  SET App @feat/x") == "chat bound to app @feat/x"
    assert where(chat.prompt("go")) == where(chat.prompt("/app go")) == ("app", "feat/x")
    assert where(chat.prompt("@main go")) == ("app", "main")
    assert where(chat.prompt("/web go")) == ("web", None)
    assert "resolved ctx: web (from: default_project)" in answer(chat, "/ctx clear")


@pytest.mark.parametrize("arguments", ["set", "set app web", "set app @", "bind app"])
def test_ctx_explains_itself(make, arguments):
    assert answer(make(), f"/ctx {arguments}").startswith("usage: /ctx")


def test_a_binding_to_a_removed_project_says_how_to_get_out(make):
    chat = make()
    answer(chat, "/ctx set app")
    chat.chat.config = chat.chat.config.model_copy(update={"projects": {}})
    assert "/ctx clear" in answer(chat, "go")
    answer(chat, "/ctx clear")
    assert where(chat.prompt("go")) == (None, None)


def test_the_replied_context_line_beats_directives(make):
    replied = Replied(message_id=1, text="done\n🏷 dir: app @feat/x | opus", from_bot=True)
    assert where(make().prompt("/web go", replied=replied)) == ("app", "feat/x")


def test_a_project_keeps_a_name_that_a_command_has_too(make):
    assert where(make({"projects": {"ping": {"path": "app"}}}).prompt("/ping go")) == ("ping", None)


def test_a_directive_binds_and_renames_only_its_own_topic(make):
    chat = make(FORUM, {"default_project": "web"})
    assert "isn't bound to a project yet" in answer(chat, "go", place=TOPIC)
    first = chat.prompt("/app @feat/x go", place=TOPIC)
    second = chat.prompt("again", place=TOPIC, sender=2)
    assert where(second) == ("app", "feat/x") and second.session == first.session
    assert chat.sent(RenameTopic) == [RenameTopic(place=TOPIC, title="app @feat/x")]
    assert "isn't bound" in answer(chat, "go", place=OTHER_TOPIC)
    assert where(chat.prompt("go", place=GROUP)) == ("web", None)


def test_topics_outside_the_scope_are_left_alone(make):
    chat = make(FORUM, {"projects": {"web": {"chat_id": -9}}})
    chat.prompt("/app go", place=TOPIC)
    assert where(chat.prompt("go", place=TOPIC)) == (None, None)
    assert "outside" in answer(chat, "/topic app @x", place=GROUP)
    assert not chat.sent(RenameTopic)


def test_a_deleted_topic_is_replaced(make):
    chat = make(FORUM)
    for thread_id, known in ((7, None), (8, 7), (8, 8)):
        said = chat.say("/topic app @feat/x", place=GROUP)
        asked = chat.sent(OpenTopic)[-1]
        assert asked.known == known
        chat.receive(TopicOpened(place=GROUP, asked=asked, thread_id=thread_id))
        assert ("already exists" if known == 8 else "created") in chat.text(f"reply:{said.id}")


def test_mentions_mode_hears_only_what_is_addressed_to_the_bot(make):
    chat = make()
    answer(chat, "/listen mentions", place=GROUP)
    before = len(chat.mail)
    for text in ("lunch?", "/unknown word", "@main go", ".new"):
        chat.say(text, place=GROUP)
    chat.say("yesterday", place=GROUP, sent_at=chat.chat.now - 9999)
    chat.say("ok", place=GROUP, replied=Replied(message_id=1, text="from a person"))
    assert len(chat.mail) == before
    chat.say("look", place=GROUP, mentions_bot=True)
    assert chat.prompt("at this", place=GROUP, forwarded=True).text == "look\n\nat this"
    assert chat.prompt("/app go", place=GROUP).text == "go"
    replied = Replied(message_id=1, from_bot=True)
    assert chat.prompt("more", place=GROUP, replied=replied).text == "more"


def test_a_mention_in_one_caption_addresses_the_whole_album(make):
    chat = make()
    answer(chat, "/listen mentions", place=GROUP)
    item = chat.say("", place=GROUP, album="a", upload=Upload(kind="photo", file_id="f"))
    heard = [item, item.but(mentions_bot=True), item, item.but(album="b")]
    assert [is_heard(chat.chat, each) for each in heard] == [False, True, True, False]


def test_a_topics_listen_mode_wins(make):
    chat = make()
    answer(chat, "/listen mentions", place=GROUP)
    assert answer(chat, "/trigger all", place=TOPIC) == "📡 listen mode: all (set for this topic)."
    assert chat.prompt("go", place=TOPIC).text == "go"
    assert "mentions (set for this chat)" in answer(chat, "/listen clear", place=TOPIC)


@pytest.mark.parametrize(
    "command", ["/listen mentions", "/ctx set app", "/verbose", "/planmode on"]
)
def test_only_admins_change_a_group(make, command):
    chat = make()
    said = chat.say(command, place=GROUP)
    assert chat.mail == [CheckAdmin(input=said)]
    chat.receive(said.but(is_admin=False))
    assert "restricted to group admins" in chat.text()
