import os
import tempfile
import zipfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from actors.guards.paths import Fence, PathRefusedError, denied_by
from actors.jobs.parcels import Members
from config.paths import Paths
from config.telegram import DENY_GLOBS
from tests.support.files import write

PUBLIC = {"a.txt": "public", "src/b.txt": "public"}
SECRET = (".env", ".git/config", "src/KEY.Pem", "untether.toml", "untether.state/x", "../outside/c")
LINKS = ("one", "two", "src/three")
STEPS = sorted({part for name in (*PUBLIC, *SECRET, *LINKS, "project") for part in name.split("/")})

paths = st.lists(st.sampled_from([*STEPS, "."]), min_size=1, max_size=3).map("/".join)
links = st.dictionaries(st.sampled_from(LINKS), paths | st.sampled_from(SECRET))


def fence_of(root):
    return Fence(root, DENY_GLOBS, Paths.beside(root / "untether.toml"))


def build(folder, targets):
    root = Path(folder, "project")
    root.mkdir()
    write(root, PUBLIC | dict.fromkeys(SECRET, "secret"))
    for name, target in targets.items():
        (root / name).symlink_to(target)
    return root


@given(links, st.lists(paths, max_size=20))
@example({"one": "one/../two", "two": "../outside/c"}, [])
def test_no_path_or_link_leads_to_a_secret(targets, asked):
    with tempfile.TemporaryDirectory() as folder:
        fence = fence_of(root := build(folder, targets))
        for name in (*asked, *LINKS, *SECRET):
            with suppress(PathRefusedError, OSError):
                path = fence.resolve(name)
                assert Path(os.path.realpath(path)).is_relative_to(root.resolve())
                assert path.read_text() == "public"
        assert all(map(fence.allows, PUBLIC))


@given(links)
def test_a_zip_holds_the_public_files_and_nothing_else(targets):
    with tempfile.TemporaryDirectory() as folder:
        fence = fence_of(build(folder, targets))
        members = Members(fence.root)
        list(members.gather(fence))
        members.zip_to(parcel := Path(folder, "parcel"))
        with zipfile.ZipFile(parcel) as archive:
            assert sorted(archive.namelist()) == [f"project/{name}" for name in PUBLIC]


@given(
    st.sampled_from([".env", ".env.local", ".git/HEAD", "a.pem", "id_rsa", ".ssh/x/y", ".npmrc"]),
    st.sampled_from(["", "./", "a/", "a//b/./"]),
    st.randoms(),
)
def test_a_denied_name_is_denied_at_any_depth_and_in_any_case(name, folder, random):
    mixed = "".join(random.choice([letter, letter.upper()]) for letter in name)
    with pytest.raises(PathRefusedError, match="path denied by rule"):
        fence_of(Path("/project")).resolve(folder + mixed)


@given(st.text(st.sampled_from("./~\\\0\n a\udc80") | st.characters(), max_size=12))
def test_any_text_is_refused_or_stays_inside(name):
    with suppress(PathRefusedError):
        path = fence_of(Path("/project")).resolve(name)
        assert path.parts[:2] == ("/", "project") and ".." not in path.parts


@given(st.text("[]!-*?/\\az^", max_size=8))
def test_any_glob_can_be_used(glob):
    assert denied_by("a/z", (glob,)) in (None, glob)


@pytest.mark.parametrize("name", ["environment", "a.pemx", ".gitignore", "untether.py", "my.env"])
def test_a_name_that_only_looks_denied_passes(name):
    assert fence_of(Path("/project")).allows(name)


def test_a_project_may_lie_under_a_denied_folder_or_behind_a_link(tmp_path):
    write(tmp_path, {".git/project/a.txt": ""})
    (tmp_path / "link").symlink_to(".git/project")
    assert fence_of(tmp_path / "link").resolve("a.txt").exists()


def test_the_config_is_refused_at_both_ends_of_its_link_with_no_deny_list(tmp_path):
    write(tmp_path, {"dotfiles/bot.toml": ""})
    (tmp_path / "untether.toml").symlink_to("dotfiles/bot.toml")
    fence = Fence(tmp_path, (), Paths.beside(tmp_path / "untether.toml"))
    for name in ("untether.toml", "Untether.TOML", "untether.toml.bak", "dotfiles/bot.toml"):
        assert not fence.allows(name)


@pytest.mark.parametrize("glob", ["keys", "keys/", "/keys/*", "./keys/**", "**/keys/**"])
def test_every_spelling_of_a_folder_denies_its_files(glob):
    assert denied_by("keys/a", ("other", glob)) == glob
