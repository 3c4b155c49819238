"""What turns and undos have done to one folder.

The agent never waits for a snapshot. So a file that it touched before the snapshot was finished is
compared with an older version, and is undone only on request. A file touched after its turn ended
is never undone.
"""

import shutil
import time
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from actors.guards.privacy import make_private_folder
from actors.jobs.snapshots import files
from actors.jobs.snapshots.authorship import Doings
from actors.jobs.snapshots.paths import (
    holders,
    is_under,
    is_written_before,
    touched_at,
)
from actors.jobs.snapshots.records import Change, Remark, Running, Snapshot
from actors.jobs.snapshots.taking import backdated, take
from actors.jobs.snapshots.vault import Difference, Vault
from actors.system.store import Store
from messages.base import Place

FRESH_SECONDS = 2.0  # for which a snapshot stands for the start of a turn
KEPT_CHANGES, KEPT_DAYS = 100, 14
DAY = 86400
PRUNE_EVERY = 3600.0


@dataclass
class Plan:
    """What an undo would do with each file that is not as it was."""

    own: list[Difference] = field(default_factory=list)
    shared: list[Difference] = field(default_factory=list)
    foreign: list[Difference] = field(default_factory=list)
    early: list[Difference] = field(default_factory=list)
    changed_since: list[Difference] = field(default_factory=list)

    @property
    def doubtful(self) -> list[Difference]:
        """These are undone only if the user says so."""
        return [*self.shared, *self.foreign, *self.early]


class History:
    def __init__(self, home: Path, folder: Path, left_out: Collection[bytes] = ()) -> None:
        self._home, self._folder, self._left_out = home, folder, left_out
        self.vault = Vault(home, folder)
        make_private_folder(home)
        self._store = Store(home / "history.db")
        self._snapshots = self._store.table("snapshots", Snapshot)
        self._running = self._store.table("running", Running)
        self._pruned = self._store.table("pruned", Remark)
        self.changes = self._store.table("changes", Change)
        self.remarks = self._store.table("remarks", Remark)  # on each place's latest turn

    def close(self) -> None:
        self._store.commit()
        self._store.close()

    def snapshot(self) -> Snapshot:
        taken = take(self.vault, self._left_out)
        if previous := self._snapshots.get("latest"):
            self._snapshots["previous"] = previous
        self._snapshots["latest"] = taken
        return taken

    def begin(self, change: Change, asked_at: float) -> None:
        """What the user edited before asking must be in the snapshot, or an undo would take it."""
        if change.id in self._running:
            return
        before, stale_at = self._snapshots.get("latest"), change.at - FRESH_SECONDS
        if not before or before.began_at < asked_at or before.finished_at < stale_at:
            before = self.snapshot()
        run = Running(change=change, before=before)
        if before.true_from > change.at:
            run = backdated(self.vault, run, self._snapshots.get("previous"))
        self._running[change.id] = run

    def is_watching(self, change_id: str) -> bool:
        return change_id in self._running

    def end(self, change_id: str, at: float, doings: Doings) -> Change:
        """It is kept only if some file differs."""
        run = self._running.pop(change_id)
        before, after = run.before, self.snapshot()
        # A file that only came into view, or left it, was neither added nor deleted.
        found = [
            each
            for each in self.vault.differences(before.tree, after.tree)
            if (each.old or not is_under(each.path, before.unseen))
            and (each.new or not is_under(each.path, after.unseen))
        ]
        shared = set(run.change.shared)
        for other in self._running.values() if found else ():
            start = max(run, other, key=lambda each: each.change.at).before.tree
            shared.update(each.path for each in self.vault.differences(start, after.tree))
        unclaimed = doings.unclaimed(self._folder, found, run.change.at)
        found = [each for each in found if each.path not in shared or each.path not in unclaimed]
        paths = {each.path for each in found}
        private = after.private | before.private
        involved = paths | holders(paths)
        change = run.change.but(
            at=at,
            later=frozenset(
                e.path for e in found if e.new and touched_at(self._folder, e.path) > at
            ),
            early=frozenset(paths & run.change.early),
            shared=frozenset(paths & shared),
            foreign=self._moved_in(run, found) | (paths & unclaimed),
            private={path: private[path] for path in involved & private.keys()},
        )
        return self._keep(change, found) if found else change

    def latest(self, place: Place) -> Change | None:
        """A terminal is a new place each time, so it is given the folder's latest."""
        changes = (self.changes[key] for key in reversed(list(self.changes)))
        return next((change for change in changes if place.client or change.place == place), None)

    def plan(self, change: Change) -> Plan:
        plan = Plan()
        for each in self.vault.differences(change.old, change.new):
            if (now := files.entry_at(self._folder, each.path)) == each.old:
                continue
            if now != each.new or each.path in change.later:
                plan.changed_since.append(each)
            elif each.path in change.early:
                plan.early.append(each)
            elif each.path in change.shared:
                plan.shared.append(each)
            else:
                (plan.foreign if each.path in change.foreign else plan.own).append(each)
        return plan

    def undo(self, change: Change, undo_id: str, chosen: list[Difference]) -> dict[bytes, str]:
        """Gives the files that could not be restored, each with the reason."""
        if undo_id not in self.changes:  # stored first, so that it can be redone after a crash
            clean = dict.fromkeys(("early", "later", "shared", "foreign"), frozenset[bytes]())
            undo = change.but(id=undo_id, undos=change.undos + 1, at=time.time(), **clean)
            self._keep(undo, [Difference(each.path, each.new, each.old) for each in chosen])
            self._snapshots.clear()
            self._store.commit(sync=True)
        failures = {}
        for each in sorted(chosen, key=lambda each: each.old is not None):  # deletions make room
            content = self.vault.read(each.old.blob) if each.old else b""
            try:
                if files.entry_at(self._folder, each.path) != each.new:
                    failures[each.path] = "changed just now"
                elif each.old:
                    files.write(self._folder, each.path, each.old.mode, content, change.private)
                else:
                    files.remove(self._folder, each.path)
            except OSError as error:
                failures[each.path] = error.strerror or str(error)
        return failures

    def prune(self, now: float) -> None:
        """Old changes, and the whole history of folders that are no longer worked in."""
        if now < self._pruned.setdefault("last", Remark(at=now)).at + PRUNE_EVERY:
            return
        self._pruned["last"], oldest = Remark(at=now), now - KEPT_DAYS * DAY
        for age, (key, change) in enumerate(reversed(list(self.changes.items()))):
            if age >= KEPT_CHANGES or change.at < oldest:
                del self.changes[key]
        for key in [key for key, run in self._running.items() if run.change.at < oldest]:
            del self._running[key]
        for key in [key for key, remark in self.remarks.items() if remark.at < oldest]:
            del self.remarks[key]
        self._store.commit()
        snapshots = [*self._snapshots.values(), *(run.before for run in self._running.values())]
        changed = (tree for change in self.changes.values() for tree in (change.old, change.new))
        self.vault.keep_only([*changed, *(snapshot.tree for snapshot in snapshots)])
        for other in self._home.parent.iterdir():
            with suppress(OSError):
                if other != self._home and other.stat().st_mtime < oldest:
                    shutil.rmtree(other)

    def _moved_in(self, run: Running, found: list[Difference]) -> frozenset[bytes]:
        """Such as an ignored file that the agent renamed, which an undo could not put back."""
        began_at = run.change.at
        older = {
            each.path: each.new.blob
            for each in found
            if each.new and is_written_before(self._folder, each.path, began_at)
        }
        known = {e.blob for e in self.vault.entries(run.before.tree).values()} if older else ()
        return frozenset(path for path, blob in older.items() if blob not in known)

    def _keep(self, change: Change, found: list[Difference]) -> Change:
        old = self.vault.tree_of({each.path: each.old for each in found})
        new = self.vault.tree_of({each.path: each.new for each in found})
        kept = self.changes[change.id] = change.but(old=old, new=new)
        for key, run in list(self._running.items()):
            shared = run.change.shared.union(each.path for each in found)
            self._running[key] = run.but(change=run.change.but(shared=shared))
        return kept
