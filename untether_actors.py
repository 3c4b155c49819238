"""The `untether` command."""

import os
import sys


def main() -> None:
    # Our packages have common names, so a project on PYTHONPATH could stand in for them.
    borrowed = {os.path.abspath(p) for p in os.environ.get("PYTHONPATH", "").split(os.pathsep)}
    home = os.path.dirname(os.path.abspath(__file__))
    sys.path.sort(key=lambda entry: entry != home and os.path.abspath(entry) in borrowed)

    from actors.cli.entry import run

    run()


if __name__ == "__main__":
    main()
