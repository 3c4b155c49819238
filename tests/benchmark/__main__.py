"""Times what a user waits for: `python -m tests.benchmark [--peer VENV] [--only NAME,...]`."""

import argparse
import statistics
from pathlib import Path

from tests.benchmark import scale, waits
from tests.support.bridge import COMMAND


def headline(peer):
    products = {"ours": [COMMAND]}
    if peer:
        products["Untether"] = [peer / "bin" / "python", "-P", Path(__file__).with_name("peer.py")]
    print(f"| Wait | {' | '.join(products)} |\n|---|{'---|' * len(products)}")
    found = [waits.measure(command, is_peer=name != "ours") for name, command in products.items()]
    for name in found[0]:
        unit = "{:.0f} MB" if "memory" in name.lower() else "{:.3f} s"
        print(f"| {name} | {' | '.join(unit.format(statistics.median(f[name])) for f in found)} |")


def at_scale(cases):
    print("\n| Job | Size | Time | Peak memory | Ten times the size | Peak memory |")
    print("|---|---|---|---|---|---|")
    for case, size in cases.items():
        (small, low), (large, high) = (scale.measure(case, size * times) for times in (1, 10))
        for name in small:
            figures = f"{small[name]:.2f} s | {low:.0f} MB | {large[name]:.2f} s | {high:.0f} MB"
            print(f"| {name} | {size:,} {case.__doc__} | {figures} |", flush=True)


def main():
    names = ["waits", *(case.__name__ for case in scale.CASES)]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", type=Path, help="a virtual environment that has Untether")
    parser.add_argument("--only", default=",".join(names), help=f"of {', '.join(names)}")
    given = parser.parse_args()
    chosen = given.only.split(",")
    if unknown := set(chosen) - set(names):
        parser.error(f"no such benchmark: {', '.join(unknown)}")
    if "waits" in chosen:
        headline(given.peer and given.peer.absolute())
    if cases := {case: size for case, size in scale.CASES.items() if case.__name__ in chosen}:
        at_scale(cases)


main()
