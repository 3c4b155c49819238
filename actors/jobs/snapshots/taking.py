"""Taking a snapshot of a folder in which an agent, or anyone else, may be at work."""

import time
from collections.abc import Collection

from actors.jobs.git import GitError
from actors.jobs.snapshots.paths import holders, is_under, last_touched
from actors.jobs.snapshots.records import Running, Snapshot
from actors.jobs.snapshots.survey import survey
from actors.jobs.snapshots.vault import Entry, Vault

ATTEMPTS = 5


def take(vault: Vault, left_out: Collection[bytes]) -> Snapshot:
    """Git gives up at a file that changes as it is read, so such files are passed over."""
    began_at, found = time.time(), survey(vault.folder, left_out)
    restless, attempts = set[bytes](), 0
    while True:
        tried_at, attempts = time.time(), attempts + 1
        try:
            tree, true_from = _save(vault, found.files, restless)
            break
        except GitError:
            touched = {p for p in found.files if last_touched(vault.folder, [p]) > tried_at}
            if touched <= restless or attempts == ATTEMPTS:
                vault.forget_index()  # it may be what is damaged
                raise
            restless |= touched
    return Snapshot(
        tree=tree,
        began_at=began_at,
        finished_at=time.time(),
        true_from=true_from,
        unseen=frozenset(found.unseen | restless),
        private=found.private,
    )


def backdated(vault: Vault, run: Running, previous: Snapshot | None) -> Running:
    """With what was touched since the turn began as the snapshot before had it, or else git."""
    before = run.before
    held = vault.entries(before.tree)
    known = vault.entries(previous.tree) if previous else vault.staged()
    unseen = before.unseen | (previous.unseen if previous else frozenset())
    early = {
        path: known.get(path)
        for path in held.keys() | known.keys()
        if held.get(path) != known.get(path)
        and not is_under(path, unseen)
        and last_touched(vault.folder, [path]) > run.change.at
        and (previous or path not in known or _borrow(vault, known[path]))
    }
    return Running(
        change=run.change.but(is_late=True, early=frozenset(early)),
        before=before.but(tree=vault.tree_of(held | early)),
    )


def _save(vault: Vault, files: list[bytes], passed_over: set[bytes]) -> tuple[str, float]:
    """The first copy takes long, so the folder is sketched before the agent gets to work."""

    def dated(tree: str) -> tuple[str, float]:
        return tree, min(time.time(), last_touched(vault.folder, [*files, *holders(files)]))

    still = [path for path in files if path not in passed_over]
    sketch = dated(vault.sketch(still)) if vault.is_empty else None
    saved = vault.save(still)
    if sketch:
        overtaken = vault.differences(sketch[0], saved)
        if all(_borrow(vault, each.old) for each in overtaken if each.old):
            return sketch
    return dated(saved)


def _borrow(vault: Vault, entry: Entry | None) -> bool:
    return entry is not None and vault.borrow(entry.blob)
