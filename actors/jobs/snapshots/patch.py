"""A change as people read it: its files, their counts and their lines."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from actors.guards.paths import printable
from actors.jobs.git import fields
from actors.jobs.snapshots.records import Change
from actors.jobs.snapshots.vault import Vault
from messages.phrases import counted

MAX_CHANGED_LINES = 200_000  # past these, a diff shows only the files' names
SECTION = re.compile(rb"^(?=diff --git )", re.MULTILINE)
COMPARING = ("diff-tree", "-r", "--find-renames")


@dataclass
class FilePatch:
    status: str  # as git has it: A, D, M, R or T
    names: list[str]  # the old and the new one, for a rename
    added: int | None = None  # None for a binary file
    removed: int = 0
    text: bytes = b""
    withheld: str = ""  # why it has no text

    @property
    def name(self) -> str:
        return " → ".join(self.names)

    @property
    def counts(self) -> str:
        if self.withheld:
            return f"({self.withheld})"
        return "(binary)" if self.added is None else _counts(self.added, self.removed)


def name_of(path: bytes) -> str:
    return printable(path.decode(errors="replace"))


def counted_files(vault: Vault, change: Change) -> list[FilePatch]:
    """Without their text."""
    output = iter(fields(vault.git(*COMPARING, "-z", "--raw", "--numstat", change.old, change.new)))
    patches, counts = list[FilePatch](), list[list[bytes]]()
    for item in output:
        if item.startswith(b":"):
            status = item.split()[-1].decode()[0]
            names = [name_of(next(output)) for _ in range(1 + (status == "R"))]
            patches.append(FilePatch(status, names))
        else:
            counts.append(item.split(b"\t", 2))
            if not counts[-1][2]:  # a rename's two names follow
                next(output), next(output)
    for patch, (added, removed, *_) in zip(patches, counts, strict=True):
        if added != b"-":
            patch.added, patch.removed = int(added), int(removed)
    return patches


def patches_of(vault: Vault, change: Change, may_show: Callable[[str], bool]) -> list[FilePatch]:
    patches = counted_files(vault, change)
    is_huge = sum((patch.added or 0) + patch.removed for patch in patches) > MAX_CHANGED_LINES
    output = b"" if is_huge else vault.git(*COMPARING, "--patch", change.old, change.new)
    sections = iter(SECTION.split(output)[1:])
    for patch in patches:
        # Git writes a file that became a link as a deletion and an addition.
        text = b"".join(next(sections, b"") for _ in range(1 + (patch.status == "T")))
        if not all(map(may_show, patch.names)):
            patch.withheld = "contents hidden"
        else:
            patch.text = text
    return patches


def summary(patches: Iterable[FilePatch]) -> str:
    every = list(patches)
    added, removed = sum(p.added or 0 for p in every), sum(p.removed for p in every)
    return f"{counted(len(every), 'file')} {_counts(added, removed)}"


def body_lines(patch: FilePatch) -> list[str]:
    """Its hunks, and what git says of its mode."""
    lines, in_hunk = [], False
    for line in patch.text.decode(errors="replace").split("\n")[:-1]:
        in_hunk = line.startswith("@@") or (in_hunk and not line.startswith("diff --git "))
        if in_hunk or line.startswith(("old mode", "new mode")):
            lines.append(line.removesuffix("\r"))
    return lines


def _counts(added: int, removed: int) -> str:
    return f"+{added} −{removed}"
