"""Diff and undo, on real git. The test plays the agent."""

import itertools
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from actors.jobs.git import GitError
from actors.jobs.review import review
from actors.jobs.snapshots import authorship, history, survey, vault
from config.paths import Paths
from config.settings import Config
from messages.incoming import Input
from messages.review import CloseChange, OfferUndo, OpenChange, ShowDiff, TakeSnapshot, Undo
from messages.screen import Amend
from tests.support.plain import PRIVATE, words


class Project:
    def __init__(self, home, folder=None):
        self.folder = folder or home / "project"
        self.paths = Paths.beside(home / "untether.toml")
        self._ids = map("c{}".format, itertools.count())
        if not folder:
            self.folder.mkdir()
            self.git("init", "-q")

    def git(self, *arguments):
        author = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
        env = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
        return subprocess.check_output(["git", *author, *arguments], cwd=self.folder, env=env)

    def sh(self, script):
        subprocess.run(["sh", "-ec", script], cwd=self.folder, check=True)

    def commit(self, script):
        self.sh(script)
        self.git("add", "-A")
        self.git("commit", "-qm", "Start")

    def do(self, kind, change_id="", **fields):
        if kind in (ShowDiff, OfferUndo, Undo):
            fields["asked"] = Input(id="a", place=PRIVATE)
        work = kind(id=change_id, folder=self.folder, place=PRIVATE, **fields)
        return review(work, Config(), self.paths)

    def begin(self):
        change_id, asked_at = next(self._ids), time.time()
        self.do(TakeSnapshot)
        self.do(OpenChange, change_id, title="do it", at=time.time(), asked_at=asked_at)
        return change_id

    def end(self, change_id):
        self.line = next(iter(self.do(CloseChange, change_id, at=time.time(), key="final")), None)
        return change_id

    def turn(self, script):
        change_id = self.begin()
        script() if callable(script) else self.sh(script)
        return self.end(change_id)

    def undo(self, change_id="", **fields):
        return words(self.do(Undo, change_id, undo_id=next(self._ids), **fields)[0])

    def contents(self):
        found = {}
        for path in self.folder.rglob("*"):
            name = str(path.relative_to(self.folder))
            if path.is_symlink():
                found[name] = os.readlink(path)
            elif path.is_file() and name.partition("/")[0] != ".git":
                found[name] = (path.stat().st_mode & 0o777, path.read_bytes())
        return found


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


def labels(statement):
    return [button.label for row in statement.buttons for button in row]


@pytest.mark.parametrize(
    ("before", "during"),
    [
        ("true", "mkdir -p a/b; echo new > a/b/c"),
        ("mkdir d; echo old > d/f", "rm -r d"),
        ("seq 50 > old", "mv old new"),
        ("printf 'a\\0b' > bin", "printf 'a\\0\\377c' > bin"),
        ("echo x > run", "chmod +x run"),
        ("echo x > run; chmod 755 run", "rm run"),
        ("echo x > key; chmod 600 key", "rm key"),
        ("echo x > key; chmod 640 key", "echo y > key"),
        ("echo x > key; chmod 640 key", "rm key"),
        ("echo x > run; chmod 750 run", "rm run"),
        ("echo x > \"$(printf 'k\\377')\"; chmod 400 k?", "rm -f k?"),
        ("ln -s nowhere link", "ln -sfn elsewhere link"),
        ("echo x > f", "rm f; ln -s keep f"),
        ("echo x > f", "rm f; mkdir f; echo y > f/g"),
        ("mkdir d e; echo x > d/f; echo y > e/f", "rm -r d; ln -s e d"),
        ("echo '* text=auto eol=lf ident' > .gitattributes; printf '$Id: x$\\r\\n' > f", "rm f"),
        ("echo x > \"$(printf 'a\\377\\n\\tb')\"; echo y > ./-rf; echo z > ':(top)*'", "rm ./*"),
    ],
)
def test_undo_and_redo_give_back_the_same_files(project, before, during):
    project.commit(f"echo keep > keep; {before}")
    old = project.contents()
    project.turn(during)
    new = project.contents()
    assert new != old
    assert project.do(ShowDiff)
    assert "Undone" in project.undo()
    assert project.contents() == old
    assert "Redone" in project.undo()
    assert project.contents() == new


NAMES = st.lists(st.sampled_from(["a", "b", "é x"]), min_size=1, max_size=3).map("/".join)
KINDS = st.sampled_from([0o644, 0o755, "link"])
TREES = st.dictionaries(NAMES, st.tuples(KINDS, st.binary(max_size=6)), max_size=5)


def lay_out(folder, tree):
    for path in folder.iterdir():
        if path.name != ".git":
            shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
    for name, (kind, content) in tree.items():
        if not any(other.startswith(f"{name}/") for other in tree):
            (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
            if kind == "link":
                path.symlink_to("ab"[len(content) % 2])
            else:
                path.write_bytes(content)
                path.chmod(kind)


@settings(max_examples=30)
@given(TREES, TREES)
def test_any_change_can_be_undone_and_redone(old_tree, new_tree):
    with tempfile.TemporaryDirectory() as home:
        project = Project(Path(home))
        lay_out(project.folder, old_tree)
        old = project.contents()
        project.turn(lambda: lay_out(project.folder, new_tree))
        new = project.contents()
        project.undo()
        assert project.contents() == old
        project.undo()
        assert project.contents() == new


def test_the_line_counts_files_and_lines(project):
    project.commit("seq 10 > a; seq 100 > b")
    project.turn("seq 3 12 > a; mv b c; echo new > d")
    assert isinstance(project.line, Amend)
    assert (project.line.line[0].text, labels(project.line)) == ("3 files +3 −2", ["Diff", "Undo"])
    project.turn("touch a")
    assert project.line is None
    assert words(project.do(ShowDiff)[0]).startswith("The last turn changed no files.")


def test_the_users_repository_is_not_touched(project):
    project.commit("echo 1 > a; echo 1 > b")
    project.sh("echo stashed > a")
    project.git("stash", "-q")
    project.sh("echo staged > a; git add a; echo dirty >> a; echo untracked > c")

    def repository():
        files = (path for path in (project.folder / ".git").rglob("*") if path.is_file())
        return {path: (path.stat().st_mtime_ns, path.read_bytes()) for path in files}

    old, kept = project.contents(), repository()
    project.turn("echo agent > a; rm b c")
    project.undo()
    assert (project.contents(), repository()) == (old, kept)


def test_a_private_folder_comes_back_private(project):
    project.commit("mkdir -p keys/old; echo x > keys/old/f; chmod 700 keys")
    project.turn("rm -r keys")
    project.undo()
    assert (project.folder / "keys").stat().st_mode & 0o777 == 0o700


def test_what_the_user_edited_between_two_quick_turns_survives_an_undo(project):
    project.turn("echo agent > a")
    project.sh("echo mine >> a; echo mine > b; sleep 0.03")
    old, now = project.contents(), time.time()
    project.do(OpenChange, "quick", title="do it", at=now, asked_at=now)
    project.sh("echo again > a")
    project.end("quick")
    project.undo()
    assert project.contents() == old


def test_a_file_that_was_moved_into_view_is_deleted_only_on_request(project):
    project.commit("echo data > .gitignore; echo 1 > a; echo 2 > b")
    project.sh("mkdir data; echo precious > data/db; sleep 0.03")
    change_id = project.turn("mv data/db db; mv a c; cp -p b d")
    assert labels(project.do(OfferUndo)[0]) == ["Undo", "Undo all", "Keep"]
    assert "the only copy:\n• db" in project.undo()
    assert set(project.contents()) == {".gitignore", "a", "b", "db"}
    project.undo(change_id, with_doubtful=True)
    assert "db" not in project.contents()


def test_what_the_user_wrote_in_the_merge_window_survives_an_undo(project):
    asked_at = time.time()
    project.do(TakeSnapshot)
    project.sh("echo mine > a; sleep 0.03")
    project.do(OpenChange, "turn", title="do it", at=time.time(), asked_at=asked_at)
    project.sh("echo agent > b")
    project.end("turn")
    project.undo()
    assert list(project.contents()) == ["a"]


def test_what_the_user_edited_beside_a_turn_whose_edits_are_known_survives_an_undo(project):
    change_id = project.begin()
    project.sh("echo agent > a; echo mine > b")
    project.do(CloseChange, change_id, at=time.time(), key="final", edited=("a",))
    assert "the only copy:\n• b" in project.undo()
    assert list(project.contents()) == ["b"]


def test_what_the_user_edited_while_no_command_ran_survives_an_undo(project, monkeypatch):
    monkeypatch.setattr(authorship, "SLACK", 0.02)
    project.commit("mkdir d; echo 1 > d/f; echo 1 > gone; sleep 0.05")
    change_id = project.begin()
    project.sh("sleep 0.05; echo mine > before; echo agent > edited; sleep 0.05")
    began_at = time.time()
    project.sh("echo agent > built; rm gone; mv d e")
    ran = ((began_at, time.time()),)
    project.sh("sleep 0.05; echo mine > after")
    project.do(
        CloseChange, change_id, at=time.time(), key="k", edited=("edited",), commands_ran=ran
    )
    assert "the only copy:\n• after\n• before" in project.undo()
    assert set(project.contents()) == {"after", "before", "d/f", "gone"}


def test_snapshots_are_private(project):
    project.commit("echo 1 > a")
    project.turn("echo 2 > a")
    project.undo()
    assert not [path for path in project.paths.state.rglob("*") if path.stat().st_mode & 0o077]


def test_ignored_files_are_neither_restored_nor_deleted(project):
    project.commit("printf 'data/\\n*.log\\n' > .gitignore; echo x > kept.log; git add -f kept.log")
    project.sh("mkdir data logs; echo precious > data/db; echo old > logs/a.log; echo n > notes")
    project.turn(
        "echo notes > .gitignore; echo new > logs/a.log; echo r > logs/README; rm kept.log"
    )
    project.undo()
    assert {name: found[1] for name, found in project.contents().items()} == {
        ".gitignore": b"data/\n*.log\n",
        "kept.log": b"x\n",
        "data/db": b"precious\n",
        "logs/a.log": b"new\n",
        "notes": b"n\n",
    }


def test_what_cannot_be_held_is_left_alone(project, monkeypatch):
    monkeypatch.setattr(survey, "MAX_FILE", 100)
    project.sh("seq 100 > big; echo x > grows; mkfifo pipe; git init -q inner; echo x > inner/f")
    project.turn("echo small > big; seq 100 > grows; rm -rf inner/.git; echo x > new")
    assert project.line.line[0].text == "1 file +1 −0"


def test_a_file_changed_after_the_turn_is_kept_and_named(project):
    project.commit("echo 1 > a; echo 1 > b; echo 1 > c")
    project.turn("echo 2 > a; echo 2 > b; rm c; echo 2 > d")
    project.sh("echo mine > b; echo mine > c; echo mine > d")
    assert "changed since:\n• b\n• c\n• d" in words(project.do(OfferUndo)[0])
    assert "changed since:\n• b\n• c\n• d" in project.undo()
    assert [project.contents()[name][1] for name in "abcd"] == [b"1\n", *[b"mine\n"] * 3]


def test_a_file_changed_before_the_second_snapshot_is_kept(project):
    change_id = project.begin()
    project.sh("echo agent > a")
    ended_at = time.time()
    project.sh("sleep 0.03; echo mine > b")
    project.do(CloseChange, change_id, at=ended_at, key="final")
    project.undo()
    assert list(project.contents()) == ["b"]


def test_nothing_is_restored_through_a_link_or_over_a_folder(project, tmp_path):
    project.commit("mkdir d; echo x > d/f; echo x > g")
    project.turn("rm -r d g")
    project.sh("mkdir ../outside g; ln -s ../outside d; echo mine > g/h")
    assert "Could not be restored:\n• d/f" in project.undo()
    assert not list((tmp_path / "outside").iterdir())
    assert set(project.contents()) == {"d", "g/h"}


def overtaking(project, early, later="echo 3 > c"):
    began_at = time.time()
    project.sh(early)
    project.do(OpenChange, "late", title="do it", at=began_at, asked_at=began_at)
    project.sh(later)
    project.end("late")


@pytest.mark.parametrize("is_first", [True, False])
@pytest.mark.parametrize(
    "early", ["true", "echo 2 > d/a", "rm d/a", "rm -r d", "mv d/a e", "echo 2 > new"]
)
def test_what_the_agent_did_before_the_snapshot_is_undone_on_request(project, early, is_first):
    project.commit("mkdir d; echo 1 > d/a; echo 1 > d/b; echo 1 > dirty")
    if not is_first:
        project.turn("echo uncommitted > d/a")
    project.sh("echo mine > dirty; echo mine > untracked; sleep 0.03")
    old = project.contents()
    overtaking(project, early)
    offered = labels(project.do(OfferUndo)[0])
    assert offered == ["Undo", *["Undo all"] * (early != "true"), "Keep"]
    project.undo(with_doubtful=True)
    assert project.contents() == old


def test_the_users_edits_to_a_file_that_the_snapshot_missed_are_not_lost(project):
    project.commit("echo 1 > a")
    project.sh("echo mine >> a; echo mine > b; sleep 0.03")
    overtaking(project, "echo agent >> a; echo agent >> b")
    new = project.contents()
    assert "before the snapshot was finished:\n• a\n• b" in project.undo()
    assert project.contents() == {name: new[name] for name in "ab"}
    project.undo("late", with_doubtful=True)
    assert "Redone" in project.undo()
    assert project.contents() == {name: new[name] for name in "ab"}


def test_a_filtered_file_never_goes_back_to_what_git_stores_for_it(project):
    project.git("config", "filter.hide.clean", "tr a-z n-za-m")
    project.commit("echo 'a filter=hide' > .gitattributes; echo plain > a; sleep 0.03")
    overtaking(project, "echo agent >> a")
    project.undo(with_doubtful=True)
    assert project.contents()["a"][1] == b"plain\nagent\n"


@pytest.mark.parametrize(("name", "is_exact"), [("committed", True), ("untracked", False)])
def test_an_agent_may_work_during_the_first_copy(project, monkeypatch, name, is_exact):
    project.commit("echo 1 > committed; echo 2 > deleted")
    project.sh("echo 3 > untracked; sleep 0.03")
    old, now, save = project.contents(), time.time(), vault.Vault.save

    def overtaken(*arguments):
        monkeypatch.undo()
        project.sh(f"echo agent > {name}; rm deleted")
        return save(*arguments)

    monkeypatch.setattr(vault.Vault, "save", overtaken)
    project.do(OpenChange, "first", title="do it", at=now, asked_at=now)
    project.sh("echo new > new; rm -rf .git; git init -q")
    project.end("first")
    assert "Undone" in project.undo()
    assert (project.contents() == old) == is_exact
    assert project.contents()["untracked"][1] == (b"3\n" if is_exact else b"agent\n")


def test_a_file_that_is_rewritten_as_git_reads_it_costs_no_other_its_undo(project, monkeypatch):
    project.commit("echo 1 > a; echo 1 > restless; sleep 0.03")
    save = vault.Vault.save

    def disturbed(self, files):
        project.sh("echo more >> restless")
        if b"restless" in files:
            raise GitError("failed to read 16384 bytes from 'restless'")
        return save(self, files)

    monkeypatch.setattr(vault.Vault, "save", disturbed)
    project.turn("echo 2 > a; sleep 0.03")
    assert "1 file restored" in project.undo()
    assert project.contents()["a"][1] == b"1\n" and b"more" in project.contents()["restless"][1]


def test_a_damaged_index_costs_one_snapshot(project):
    project.turn("echo 1 > a; sleep 0.03")
    next(project.paths.state.glob("snapshots/*/git/index")).write_text("damaged")
    project.turn("echo 2 > a")
    assert "1 file restored" in project.undo()


def test_another_runs_files_are_undone_only_on_request(project):
    first = project.begin()
    project.sh("echo 1 > first")
    second = project.turn("echo 2 > second")
    project.end(first)
    assert labels(project.do(OfferUndo, first)[0]) == ["Undo", "Undo all", "Keep"]
    assert labels(project.do(OfferUndo, second)[0]) == ["Undo anyway", "Keep"]
    assert "another run's work:\n• second" in project.undo(first)
    assert list(project.contents()) == ["second"]
    project.undo(second, with_doubtful=True)
    assert not project.contents()


def test_a_run_whose_edits_are_known_is_not_credited_with_anothers(project):
    first, second = project.begin(), project.begin()
    project.sh("echo 1 > first; echo 2 > second")
    edited = (str(project.folder / "second"),)
    (line,) = project.do(CloseChange, second, at=time.time(), key="final", edited=edited)
    assert line.line[0].text.startswith("1 file ")
    project.end(first)
    project.undo(first)
    assert list(project.contents()) == ["second"]


def test_a_worktree_and_a_subfolder_each_have_their_own_history(project, tmp_path):
    project.commit("mkdir sub; echo 1 > sub/a")
    project.git("worktree", "add", "-q", "-b", "side", "../side")
    for inner in (Project(tmp_path, tmp_path / "side"), Project(tmp_path, project.folder / "sub")):
        old = inner.contents()
        inner.turn("echo 2 > new; echo 2 > ../beside")
        assert "1 file restored" in inner.undo()
        assert inner.contents() == old


def test_an_undo_that_is_done_again_after_a_crash_can_still_be_redone(project):
    change_id = project.turn("echo 1 > a; echo 1 > b")
    new = project.contents()
    project.do(Undo, change_id, undo_id="u")
    project.sh("echo 1 > b")
    assert "2 files restored" in words(project.do(Undo, change_id, undo_id="u")[0])
    assert not project.contents()
    project.undo("u")
    assert project.contents() == new


def test_denied_files_show_only_their_names(project):
    project.commit("seq -f SECRET%g 9 > .env; echo x > f")
    project.turn("mv .env notes; echo SECRET > k.pem; rm f; ln -s notes f; seq 100 > z")
    shown = project.do(ShowDiff)
    assert ".env → notes (contents hidden)" in words(shown[0])
    for file in (show.file for show in shown[1:]):
        assert "SECRET" not in file.text
        assert "+100" in file.text


def test_a_long_diff_is_a_patch_that_applies_and_a_page_of_text(project):
    project.commit("echo old > a")
    project.turn("seq 100 > a; echo '<script>alert(1)</script>' > '<img src=x>'")
    new = project.contents()
    _, page, patch = project.do(ShowDiff)
    assert "<script" not in page.file.text and "<img" not in page.file.text
    assert "&lt;script&gt;" in page.file.text
    project.undo()
    subprocess.run(["git", "apply"], input=patch.file.text.encode(), cwd=project.folder, check=True)
    assert project.contents() == new


def test_the_bridges_own_files_are_no_changes(project):
    project.paths = Paths.beside(project.folder / "untether.toml")
    project.turn("echo token > untether.toml; mkdir .untether-outbox; echo x > .untether-outbox/f")
    assert project.line is None


def test_old_snapshots_are_pruned(project, monkeypatch):
    monkeypatch.setattr(history, "PRUNE_EVERY", 0)
    monkeypatch.setattr(history, "KEPT_CHANGES", 2)
    abandoned = project.paths.state / "snapshots" / "abandoned"
    abandoned.mkdir(parents=True)
    os.utime(abandoned, (0, 0))
    ids, counts = [], []
    for number in range(6):
        ids.append(project.turn(f"echo {number} > a"))
        counts.append(len(list(project.paths.state.glob("snapshots/*/git/objects/??/*"))))
    assert counts[-1] == counts[-2] and not abandoned.exists()
    assert "No changes are kept" in project.undo(ids[0])
    assert "Undone" in project.undo(ids[-1]) and "Undone" in project.undo(ids[-2])
    assert project.contents()["a"][1] == b"3\n"


def test_a_failed_snapshot_is_explained(project, monkeypatch):
    monkeypatch.setattr(survey, "MAX_FILES", 1)
    project.sh("touch a b")
    project.turn("touch c")
    assert "no snapshot: the folder has more than 1 files" in words(project.do(ShowDiff)[0])
