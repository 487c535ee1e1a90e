#!/usr/bin/env python3
"""Has cargo-mutants judge the tests that `write` adds, once the crate's own are removed.

It also sets the time that pathcov takes for each mutant beside that of cargo-mutants.
"""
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
from dataclasses import dataclass
from pathlib import Path

from harness import REPOSITORY, fetch, heading, pathcov, row

CRATES = ["strsim@0.11.1", "shell-words@1.1.1", "base32@0.5.1"]
# Processor time, unlike a timeout, does not depend on what else the machine is doing.
LIMITS = {
    f"CARGO_TARGET_{platform.machine().upper()}_UNKNOWN_LINUX_GNU_RUNNER": "prlimit --cpu=2 --as=1000000000 --core=0",
    "RUST_TEST_THREADS": "1",
    "RUST_BACKTRACE": "0",
}
OWN_TEST = re.compile(r"#\[(?:cfg\(test\)|test)\]")
# A table of a published manifest, up to the next.
DEV_DEPENDENCY = re.compile(r"^\[(?:target\..*\.)?dev-dependencies\b.*\n(?:(?!\[).*\n)*", re.MULTILINE)


def without_tests(crate: str, into: Path) -> Path:
    """A copy whose library has no unit test. Only `--lib` may be run in it."""
    if crate == "subjects":
        folder = shutil.copytree(REPOSITORY / "tests/fixtures/subjects", into / crate)
    else:
        folder = fetch(*crate.split("@"), into=into)
    for file in folder.glob("src/**/*.rs"):
        # cargo-mutants knows only the first as a test's, and would mutate the dead code.
        file.write_text(OWN_TEST.sub("#[cfg(test)] #[cfg(any())]", file.read_text()))
    manifest = folder / "Cargo.toml"
    manifest.write_text(DEV_DEPENDENCY.sub("", manifest.read_text()))
    return folder


@dataclass
class Tally:
    caught: int
    viable: int
    # Wall time for each mutant that was tried.
    seconds_each: float

    def share(self) -> str:
        return f"{self.caught} of {self.viable}, {self.caught / self.viable:.0%}"


def judge(folder: Path, shard: str, shows_missed: bool) -> Tally:
    """By cargo-mutants. A mutant on which the tests never end counts as caught."""
    start = time.perf_counter()
    subprocess.run(
        ["cargo", "mutants", "--in-place", "--timeout=60", "--cap-lints=true", "--cargo-arg=--lib",
         f"--shard={shard}", "--sharding=round-robin"],
        cwd=folder, capture_output=True, env={**os.environ, **LIMITS},
    )
    seconds = time.perf_counter() - start
    outcomes = json.loads((folder / "mutants.out/outcomes.json").read_text())["outcomes"]
    counts = Counter(outcome["summary"] for outcome in outcomes if outcome["scenario"] != "Baseline")
    caught = counts["CaughtMutant"] + counts["Timeout"]
    if shows_missed:
        print((folder / "mutants.out/missed.txt").read_text())
    return Tally(caught, caught + counts["MissedMutant"], seconds / counts.total())


def hunt(folder: Path, *arguments: str) -> Tally:
    """By pathcov: what `--mutants` adds to a run whose search is cached."""
    arguments = ("--all-functions", "--lib", "--format", "json", *arguments)
    pathcov(folder, *arguments)
    plain, hunted = pathcov(folder, *arguments), pathcov(folder, *arguments, "--mutants")
    functions = hunted.report()["functions"] + hunted.report()["branchless"]
    states = [mutant["state"] for function in functions for mutant in function["mutants"]]
    return Tally(states.count("killed"), len(states), (hunted.seconds - plain.seconds) / len(states))


def write(folder: Path, *arguments: str) -> int:
    """The number of tests that it leaves."""
    pathcov(folder, "write", "--all-functions", "--lib", *arguments)
    return sum(file.read_text().count("#[test]") for file in folder.glob("src/**/*.rs"))


def measure(crate: str, scratch: Path, shard: str, shows_missed: bool) -> tuple[list[object], list[object]]:
    """A row of what the tests catch, and one of what a mutant costs."""
    plain, folder = without_tests(crate, scratch / "plain"), without_tests(crate, scratch / "mutants")
    plain_tests = write(plain)
    # A new seed keeps the build. With no budget, the calls in the written tests are only judged.
    built, hunted = hunt(folder), hunt(folder, "--seed=2")
    tests = write(folder, "--mutants")
    hunt(folder, "--budget=1")
    judged = hunt(folder, "--budget=1", "--seed=2")
    before, after = judge(plain, shard, False), judge(folder, shard, shows_missed)
    costs = [f"{1000 * it.seconds_each:.1f} ms, 1/{after.seconds_each / it.seconds_each:.0f}" for it in (judged, hunted, built)]
    return (
        [before.share(), plain_tests, after.share(), tests],
        [built.share(), f"{1000 * after.seconds_each:.0f} ms", *costs],
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("crates", nargs="*", default=CRATES, metavar="NAME@VERSION")
    parser.add_argument("--shard", default="0/1", metavar="K/N", help="judge every N-th mutant, counted from 0")
    parser.add_argument("--missed", action="store_true", help="list the mutants that cargo-mutants finds alive")
    options = parser.parse_args()
    costs = {}
    heading("Crate", "`write`", "Tests", "`write --mutants`", "Tests")
    for crate in options.crates:
        with tempfile.TemporaryDirectory() as scratch:
            caught, costs[crate] = measure(crate, Path(scratch), options.shard, options.missed)
        row(crate, *caught)
    heading("Crate", "Killed", "cargo-mutants", "Judging", "Searching and judging", "With the build")
    for crate, cells in costs.items():
        row(crate, *cells)


if __name__ == "__main__":
    main()
