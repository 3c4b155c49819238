"""Where the config and the state live."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

MAX_SOCKET_FOLDER_BYTES = 80  # a socket's whole path must fit 104 bytes on macOS


def config_path() -> Path:
    given = os.environ.get("UNTETHER_CONFIG_PATH") or "~/.untether/untether.toml"
    return Path(given).expanduser().absolute()


@dataclass(frozen=True)
class Paths:
    """Everything that belongs to one bridge. Two configs in one folder share nothing."""

    config: Path
    state: Path

    @classmethod
    def beside(cls, config: Path) -> "Paths":
        return cls(config, config.with_suffix(".state"))

    @property
    def lock(self) -> Path:
        return self.state.with_suffix(".lock")

    @property
    def spools(self) -> Path:
        return self.state / "spools"

    @property
    def sockets(self) -> Path:
        preferred = self.state.resolve() / "run"
        if len(os.fsencode(preferred)) <= MAX_SOCKET_FOLDER_BYTES:
            return preferred
        # Not TMPDIR: a service and a shell must agree on it.
        digest = hashlib.sha256(os.fsencode(preferred)).hexdigest()[:16]
        return Path(f"/tmp/untether-{os.getuid()}-{digest}")

    def store(self, actor: str) -> Path:
        return self.state / "stores" / f"{actor.replace(':', '_')}.db"
