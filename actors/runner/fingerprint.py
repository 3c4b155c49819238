"""Tells whether an engine that was started earlier would start the same way now."""

import os
import shutil
from contextlib import suppress

from actors.system import environment
from messages.base import Frozen, short_id
from messages.runs import Options


class Fingerprint(Frozen):
    digest: str

    @classmethod
    def of(cls, options: Options) -> "Fingerprint":
        """Of the program, and the files that it reads only as it starts, here or further up."""
        engine, facts = options.info, []
        names = [shutil.which(engine.program) or ""]
        names += map(str, environment.files(engine.startup_files, options.folder))
        relative = [each for each in engine.startup_files if not each.startswith(("~", "$"))]
        for folder in options.folder.parents:
            names += map(str, environment.files(relative, folder))
        for name in sorted(set(names)):
            with suppress(OSError):
                found = os.stat(name)
                facts.append((name, found.st_mtime_ns, found.st_size))
        return cls(digest=short_id(facts))
