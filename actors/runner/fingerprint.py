"""Tells whether an engine that was started earlier would start the same way now."""

import glob
import os
import shutil
from contextlib import suppress

from messages.base import Frozen, short_id
from messages.runs import Options


class Fingerprint(Frozen):
    digest: str

    @classmethod
    def of(cls, options: Options) -> "Fingerprint":
        """Of the program, and the files that it reads only when it starts."""
        engine, facts = options.info, []
        names = [shutil.which(engine.program) or ""]
        for pattern in map(os.path.expanduser, engine.startup_files):
            names += sorted(glob.glob(pattern, root_dir=options.folder, recursive=True))
        for name in names:
            with suppress(OSError):
                found = (options.folder / name).stat()
                facts.append((name, found.st_mtime_ns, found.st_size))
        return cls(digest=short_id(facts))
