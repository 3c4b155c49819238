"""What is stored of a folder's snapshots and changes."""

from pydantic import ConfigDict

from messages.base import Frozen, Place

Modes = dict[bytes, int]  # of the files and folders that not everyone may read; git forgets them


class WithPaths(Frozen):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")


class Snapshot(WithPaths):
    tree: str
    began_at: float
    finished_at: float
    true_from: float  # it holds nothing that was done after this moment
    unseen: frozenset[bytes]
    private: Modes


class Change(WithPaths):
    """Its two trees hold only the files that differ."""

    id: str
    turn_id: str  # of the turn that made it, or that it undoes or redoes
    place: Place
    title: str
    at: float
    old: str = ""
    new: str = ""
    undos: int = 0  # odd for an undo, even for the turn or a redo
    is_late: bool = False  # the agent may have changed something before the first snapshot
    early: frozenset[bytes] = frozenset()  # so changed, and compared with an older version
    later: frozenset[bytes] = frozenset()  # touched again before the second snapshot
    shared: frozenset[bytes] = frozenset()  # changed while another run worked in the folder
    foreign: frozenset[bytes] = frozenset()  # not written by the turn, and in no earlier snapshot
    private: Modes = {}


class Running(WithPaths):
    change: Change
    before: Snapshot


class Remark(Frozen):
    text: str = ""
    at: float = 0
