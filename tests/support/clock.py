"""Sets a whole bridge's clock, so that no test has to wait out a threshold."""

SHIM = """
import os, time
real = time.time
time.time = lambda: real() + os.stat({ahead!r}).st_size
"""


class Clock:
    """Made before the bridge starts. The size of a file holds the seconds that it is ahead."""

    def __init__(self, bridge):
        (folder := bridge.home / "clock").mkdir()
        self._bridge, self._ahead = bridge, folder / "ahead"
        self._ahead.touch()
        (folder / "sitecustomize.py").write_text(SHIM.format(ahead=str(self._ahead)))
        bridge.env["PYTHONPATH"] = str(folder)

    def skip(self, seconds):
        """Also wakes the runners, whose timers know nothing of it."""
        with self._ahead.open("ab") as ahead:
            ahead.write(bytes(seconds))
        for path in self._bridge.state.rglob("out.bell"):
            with path.open("r+b", buffering=0) as bell:
                bell.write(b"\n")

    def set_back(self):
        self._ahead.write_bytes(b"")
