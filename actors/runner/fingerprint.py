"""Tells whether an engine that was started earlier would start the same way now."""

import shutil
from contextlib import suppress
from pathlib import Path

from messages.base import Frozen, short_id
from messages.runs import Options


class Fingerprint(Frozen):
    digest: str

    @classmethod
    def of(cls, options: Options) -> "Fingerprint":
        """Of the program, and the files that it reads only when it starts."""
        engine, facts = options.info, []
        for name in (shutil.which(engine.program) or "", *engine.startup_files):
            with suppress(OSError):
                found = (options.folder / Path(name).expanduser()).stat()
                facts.append((name, found.st_mtime_ns, found.st_size))
        return cls(digest=short_id(facts))
