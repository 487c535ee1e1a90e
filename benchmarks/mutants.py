#!/usr/bin/env python3
"""Has cargo-mutants judge the tests that `write` adds, once the crate's own are removed."""
import argparse
import json
import os
import platform
import re
import shutil
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

from harness import REPOSITORY, fetch, heading, pathcov, row

CRATES = ["subjects", "roman@0.2.2", "strsim@0.11.1"]
# Processor time, unlike a timeout, does not depend on what else the machine is doing.
LIMITS = {
    f"CARGO_TARGET_{platform.machine().upper()}_UNKNOWN_LINUX_GNU_RUNNER": "prlimit --cpu=2 --as=1000000000 --core=0",
    "RUST_TEST_THREADS": "1",
    "RUST_BACKTRACE": "0",
}
OWN_TEST = re.compile(r"^#\[(?:cfg\(test\)|test)\]\n.*?^}\n", re.MULTILINE | re.DOTALL)
DOCUMENTATION = re.compile(r"^ *(?://[/!]|#!\[doc\b).*\n", re.MULTILINE)


def without_tests(crate: str, into: Path) -> Path:
    if crate == "subjects":
        folder = shutil.copytree(REPOSITORY / "tests/fixtures/subjects", into / crate)
    else:
        folder = fetch(*crate.split("@"), into=into)
    shutil.rmtree(folder / "tests", ignore_errors=True)
    for file in folder.glob("src/**/*.rs"):
        file.write_text(DOCUMENTATION.sub("", OWN_TEST.sub("", file.read_text())))
    return folder


def each(seconds: float, cpu_seconds: float, mutants: int) -> str:
    return f"{1000 * seconds / mutants:.1f} ms ({1000 * cpu_seconds / mutants:.1f} ms CPU)"


def judge(folder: Path, shard: str, shows_missed: bool) -> list[object]:
    """A mutant on which the tests never end counts as caught."""
    start, before = time.perf_counter(), os.times()
    subprocess.run(
        ["cargo", "mutants", "--in-place", "--timeout=60", "--cap-lints=true", "--cargo-arg=--lib",
         f"--shard={shard}", "--sharding=round-robin"],
        cwd=folder, capture_output=True, env={**os.environ, **LIMITS},
    )
    seconds, after = time.perf_counter() - start, os.times()
    cpu_seconds = after.children_user + after.children_system - before.children_user - before.children_system
    outcomes = json.loads((folder / "mutants.out/outcomes.json").read_text())["outcomes"]
    counts = Counter(outcome["summary"] for outcome in outcomes if outcome["scenario"] != "Baseline")
    caught = counts["CaughtMutant"] + counts["Timeout"]
    viable = caught + counts["MissedMutant"]
    if shows_missed:
        print((folder / "mutants.out/missed.txt").read_text())
    return [f"{caught} of {viable} ({100 * caught / viable:.1f}%)", each(seconds, cpu_seconds, counts.total())]


def hunt(folder: Path, *arguments: str) -> str:
    """What `--mutants` adds to a run whose search is cached, for each mutant."""
    arguments = ("--all-functions", "--format", "json", *arguments)
    pathcov(folder, *arguments)
    plain, hunted = pathcov(folder, *arguments), pathcov(folder, *arguments, "--mutants")
    functions = hunted.report()["functions"] + hunted.report()["branchless"]
    states = [mutant["state"] for function in functions for mutant in function["mutants"]]
    cost = each(hunted.seconds - plain.seconds, hunted.cpu_seconds - plain.cpu_seconds, len(states))
    return f'{cost}; {states.count("killed")} of {len(states)} killed'


def own_costs(crate: str, into: Path) -> list[str]:
    """A new seed keeps the build. With no budget, the calls in the written tests are only judged."""
    folder = without_tests(crate, into)
    costs = [hunt(folder), hunt(folder, "--seed=2")]
    pathcov(folder, "write", "--all-functions", "--mutants")
    hunt(folder, "--budget=1")
    return [*costs, hunt(folder, "--budget=1", "--seed=2")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("crates", nargs="*", default=CRATES, metavar="NAME@VERSION")
    parser.add_argument("--shard", default="0/1", metavar="K/N", help="judge every N-th mutant, counted from 0")
    parser.add_argument("--only", choices=["write", "write --mutants"], help="judge one command")
    parser.add_argument("--missed", action="store_true", help="list the mutants that cargo-mutants finds alive")
    parser.add_argument("--costs", action="store_true", help="time pathcov's own mutants instead")
    options = parser.parse_args()
    if options.costs:
        heading("Crate", "Building, hunting and judging", "Hunting and judging", "Judging")
        for crate in options.crates:
            with tempfile.TemporaryDirectory() as scratch:
                row(crate, *own_costs(crate, Path(scratch)))
        return
    heading("Crate", "Command", "Tests", "Caught", "cargo-mutants, for each mutant")
    for crate in options.crates:
        for command in [options.only] if options.only else ["write", "write --mutants"]:
            with tempfile.TemporaryDirectory() as scratch:
                folder = without_tests(crate, Path(scratch))
                pathcov(folder, *command.split(), "--all-functions")
                tests = sum(file.read_text().count("#[test]") for file in folder.glob("src/**/*.rs"))
                row(crate, f"`{command}`", tests, *judge(folder, options.shard, options.missed))


if __name__ == "__main__":
    main()
