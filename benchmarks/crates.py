#!/usr/bin/env python3
"""Runs `cargo pathcov --all-functions` on published crates, unedited and with default settings."""
import argparse
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from harness import fetch, heading, pathcov, row, timed

CRATES = [
    "semver@1.0.28", "humantime@2.4.0", "strsim@0.11.1", "heck@0.5.0",
    "shlex@2.0.1", "roman@0.2.2", "hex@0.4.3", "textwrap@0.16.4",
]


def share(part: int, whole: int) -> str:
    return f"{part} ({100 * part / whole:.0f}%)"


def cells(functions: Sequence[Any]) -> list[object]:
    outcomes = sum(f["outcomes"] for f in functions)
    return [
        len(functions),
        share(sum(f["rank"] > 0 for f in functions), len(functions)),
        share(sum(f["status"] == "covered" for f in functions), len(functions)),
        sum(f["status"] == "waived" for f in functions),
        f'{share(sum(f["outcomes_taken"] for f in functions), outcomes)} of {outcomes}',
    ]


def tested(folder: Path) -> str:
    functions = pathcov(folder, "test", "--all-functions", "--format", "json").report()["functions"]
    return f'{sum(f["tested"] for f in functions)} of {sum(f["bound"] for f in functions)}'


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("crates", nargs="*", default=CRATES, metavar="NAME@VERSION")
    parser.add_argument("--write", action="store_true", help="also add the missing tests, and run them")
    parser.add_argument("--left", action="store_true", help="list what is not covered")
    options = parser.parse_args()
    everything = []
    with tempfile.TemporaryDirectory() as scratch:
        folders = [fetch(*crate.split("@"), into=Path(scratch)) for crate in options.crates]
        heading("Crate", "Functions", "Run", "Covered", "Waived", "Outcomes taken", "First run", "Rerun")
        for folder in folders:
            first, again = (pathcov(folder, "--all-functions", "--format", "json") for _ in range(2))
            everything += first.report()["functions"]
            row(folder.name, *cells(first.report()["functions"]), f"{first.seconds:.1f} s", f"{again.seconds:.2f} s")
        row("all", *cells(everything), "", "")
        if options.write:
            heading("Crate", "Rank of its own tests", "After `write`")
            for folder in folders:
                before = tested(folder)
                pathcov(folder, "write", "--all-functions")
                timed(["cargo", "test", "--quiet"], folder)
                row(folder.name, before, tested(folder))
    if options.left:
        for f in (f for f in everything if f["status"] != "covered"):
            print(f'\n{f["status"]} {f["name"]} {f["file"]}:{f["line"]} rank {f["rank"]} of {f["bound"]} {f["reason"] or ""}')
            print(*(f'    {r["text"]}' for r in f["relations"] if r["state"] == "open"), *f["notes"], sep="\n")


if __name__ == "__main__":
    main()
