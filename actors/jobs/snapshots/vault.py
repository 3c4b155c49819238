"""A git repository in the bridge's own state, which holds the snapshots of one folder.

It shares no object with the user's repository, so neither can disturb the other, and it reads none
of the user's settings, so no filter comes between a file and its copy.
"""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from actors.guards.privacy import write_privately
from actors.jobs.git import GitError, fields, git, terminated

VERBATIM = "* -text -filter -ident -working-tree-encoding\n"
SETTINGS = {
    "core.compression": "1",
    "core.protectNTFS": "false",
    "core.quotePath": "false",
    "core.ignoreCase": "false",
    "core.fileMode": "true",
    "core.symlinks": "true",
}
ADDING = ("--add", "--remove", "--replace", "-z", "--stdin")
FILE, PROGRAM, LINK = "100644", "100755", "120000"


class Entry(NamedTuple):
    mode: str
    blob: str


@dataclass(frozen=True)
class Difference:
    path: bytes
    old: Entry | None
    new: Entry | None


class Vault:
    def __init__(self, home: Path, folder: Path) -> None:
        self._repository, self.folder = home / "git", folder
        self._variables = {
            "GIT_DIR": str(self._repository),
            "GIT_WORK_TREE": str(folder),
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_CONFIG_COUNT": "0",
            # Or glibc hands each file's compressor back to the kernel, which adds half to the time.
            "MALLOC_TRIM_THRESHOLD_": str(16 << 20),
        }

    @property
    def is_empty(self) -> bool:
        return not (self._repository / "index").exists()

    def sketch(self, files: list[bytes]) -> str:
        """The tree that `save` would give, without copies of its files, in a tenth of the time."""
        self._create()
        return self._scratch_tree(("--info-only", *ADDING), files)

    def borrow(self, blob: str) -> bool:
        """Copy it from the user's repository. False if that lacks it."""
        reading = ("-c", "protocol.allow=never", "cat-file", "blob")  # a partial clone would fetch
        try:
            content = git(self.folder, *reading, blob)
            return self.git("hash-object", "-w", "--stdin", given=content).decode().strip() == blob
        except GitError:
            return False

    def save(self, files: list[bytes]) -> str:
        """The tree of these files as they are now. The index tells which need not be read again."""
        self._create()
        (self._repository / "index.lock").unlink(missing_ok=True)  # only a crash leaves one
        if gone := set(fields(self.git("ls-files", "-z"))).difference(files):
            self.git("update-index", "--force-remove", "-z", "--stdin", given=terminated(gone))
        # One pack, instead of a file for each of thousands of objects.
        packing = ("-c", "core.bigFileThreshold=1") if self.is_empty else ()
        self.git(*packing, "update-index", *ADDING, given=terminated(files))
        return self.git("write-tree").decode().strip()

    def forget_index(self) -> None:
        (self._repository / "index").unlink(missing_ok=True)

    def tree_of(self, entries: Mapping[bytes, Entry | None]) -> str:
        lines = (f"{e.mode} {e.blob}\t".encode() + path for path, e in entries.items() if e)
        return self._scratch_tree(("-z", "--index-info"), lines)

    def differences(self, old: str, new: str) -> list[Difference]:
        """A rename is a deletion and an addition."""
        if old == new:
            return []
        found, output = [], fields(self.git("diff-tree", "-r", "-z", old, new))
        for facts, path in zip(output[::2], output[1::2], strict=True):
            old_mode, new_mode, old_blob, new_blob, _ = facts.decode().lstrip(":").split()
            found.append(Difference(path, _entry(old_mode, old_blob), _entry(new_mode, new_blob)))
        return found

    def entries(self, tree: str) -> dict[bytes, Entry]:
        listed = _listed(self.git("ls-tree", "-r", "-z", tree))
        return {path: Entry(mode, blob) for (mode, _, blob), path in listed}

    def staged(self) -> dict[bytes, Entry | None]:
        """What the user's index holds. None where that is not a file as it would be checked out."""
        listing = ("ls-files", "-z", "--stage", "-t")
        verbatim = _listed(git(self.folder, *listing, ":(attr:!filter !working-tree-encoding)"))
        return dict.fromkeys(path for _, path in _listed(git(self.folder, *listing))) | {
            path: Entry(mode, blob)
            for (tag, mode, blob, _), path in verbatim
            if tag == "H" and mode in (FILE, PROGRAM, LINK)
        }

    def read(self, blob: str) -> bytes:
        return self.git("cat-file", "blob", blob)

    def keep_only(self, trees: Iterable[str]) -> None:
        """Beyond these, the latest snapshot stays, and the pack of the first."""
        self.git("prune", "--", *trees)

    def git(self, *arguments: str, given: bytes = b"", index: Path | None = None) -> bytes:
        settings = (part for pair in SETTINGS.items() for part in ("-c", "=".join(pair)))
        variables = self._variables | ({"GIT_INDEX_FILE": str(index)} if index else {})
        return git(
            self.folder, *settings, *arguments, variables=variables, given=given, umask=0o077
        )

    def _scratch_tree(self, options: Iterable[str], lines: Iterable[bytes]) -> str:
        index = self._repository / "scratch"
        for leftover in (index, index.with_suffix(".lock")):
            leftover.unlink(missing_ok=True)
        self.git("update-index", *options, given=terminated(lines), index=index)
        return self.git("write-tree", "--missing-ok", index=index).decode().strip()

    def _create(self) -> None:
        if not (attributes := self._repository / "info" / "attributes").exists():
            self.git("init", "--quiet", "--template=", "--object-format=sha1")
            write_privately(attributes, VERBATIM.encode())


def _listed(output: bytes) -> Iterator[tuple[list[str], bytes]]:
    for line in fields(output):
        facts, _, path = line.partition(b"\t")
        yield facts.decode().split(), path


def _entry(mode: str, blob: str) -> Entry | None:
    return Entry(mode, blob) if int(mode) else None
