#!/usr/bin/env python3
"""Has cargo-mutants judge the tests that `write` adds, once the crate's own are removed."""
import argparse
import json
import re
import shutil
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

from harness import REPOSITORY, fetch, heading, pathcov, row

CRATES = ["subjects", "roman@0.2.2", "strsim@0.11.1"]
OWN_TEST = re.compile(r"^#\[(?:cfg\(test\)|test)\]\n.*?^}\n", re.MULTILINE | re.DOTALL)


def without_tests(crate: str, into: Path) -> Path:
    if crate == "subjects":
        folder = shutil.copytree(REPOSITORY / "tests/fixtures/subjects", into / crate)
    else:
        folder = fetch(*crate.split("@"), into=into)
    shutil.rmtree(folder / "tests", ignore_errors=True)
    for file in folder.glob("src/**/*.rs"):
        file.write_text(OWN_TEST.sub("", file.read_text()))
    return folder


def judge(folder: Path, shard: str, shows_missed: bool) -> list[object]:
    """A mutant on which the tests never end counts as caught. Only unit tests run, so no doctest does."""
    start = time.perf_counter()
    subprocess.run(
        ["cargo", "mutants", "--in-place", "--timeout=3", "--cap-lints=true", "--cargo-arg=--lib",
         "--cargo-arg=--config=profile.test.debug=false", f"--shard={shard}", "--sharding=round-robin"],
        cwd=folder, capture_output=True,
    )
    seconds = time.perf_counter() - start
    outcomes = json.loads((folder / "mutants.out/outcomes.json").read_text())["outcomes"]
    counts = Counter(outcome["summary"] for outcome in outcomes if outcome["scenario"] != "Baseline")
    caught = counts["CaughtMutant"] + counts["Timeout"]
    viable = caught + counts["MissedMutant"]
    if shows_missed:
        print((folder / "mutants.out/missed.txt").read_text())
    return [f"{caught} of {viable} ({100 * caught / viable:.1f}%)", counts["Timeout"], f"{1000 * seconds / counts.total():.0f} ms"]


def own_cost(folder: Path) -> list[object]:
    """What `--mutants` adds to a run whose search is cached, with its build."""
    pathcov(folder, "--all-functions")
    hunt = pathcov(folder, "--all-functions", "--mutants", "--format", "json")
    report = hunt.report()
    states = [mutant["state"] for function in report["functions"] + report["branchless"] for mutant in function["mutants"]]
    return [f'{states.count("killed")} of {len(states)}', *(f"{1000 * total / len(states):.1f} ms" for total in (hunt.seconds, hunt.cpu_seconds))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("crates", nargs="*", default=CRATES, metavar="NAME@VERSION")
    parser.add_argument("--shard", default="0/1", metavar="K/N", help="judge every N-th mutant, counted from 0")
    parser.add_argument("--only", choices=["write", "write --mutants"], help="judge one command")
    parser.add_argument("--missed", action="store_true", help="list the mutants that cargo-mutants finds alive")
    options = parser.parse_args()
    heading("Crate", "Command", "Tests", "Caught", "By timeout", "cargo-mutants, each", "Own mutants killed", "Each", "Each, CPU")
    for crate in options.crates:
        for command in [options.only] if options.only else ["write", "write --mutants"]:
            with tempfile.TemporaryDirectory() as scratch:
                folder = without_tests(crate, Path(scratch))
                own = own_cost(folder) if "--mutants" in command else [""] * 3
                pathcov(folder, *command.split(), "--all-functions")
                tests = sum(file.read_text().count("#[test]") for file in folder.glob("src/**/*.rs"))
                row(crate, f"`{command}`", tests, *judge(folder, options.shard, options.missed), *own)


if __name__ == "__main__":
    main()
