#!/usr/bin/env python3
"""Compares pathcov's search with random search, libFuzzer and proptest, and prints Markdown tables.

Needs cargo, a C++ compiler for libFuzzer, and access to crates.io.
"""
import argparse
import json
import sys
from dataclasses import asdict
from pathlib import Path
from statistics import geometric_mean, median

from harness import REPOSITORY
from searchers import subjects as fixtures
from searchers.ours import Pathcov
from searchers.peers import Peers
from searchers.subjects import Result, Subject

# For each subject, a result for each seed.
Results = dict[Subject, list[Result]]
PEERS = ("libFuzzer", "proptest")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--seconds", type=float, default=2, help="for each subject and seed")
    parser.add_argument("--tools", nargs="+", default=["default", "random", *PEERS], help="peers, and names for --strategy")
    parser.add_argument("--reuse", nargs="+", default=[], help="tools whose results to take from the last run")
    parser.add_argument("--folder", type=Path, default=REPOSITORY / "target/benchmarks/search")
    return parser.parse_args()


def save(file: Path, results: Results) -> None:
    file.write_text(json.dumps({subject.name: list(map(asdict, runs)) for subject, runs in results.items()}))


def load(file: Path, subjects: list[Subject]) -> Results:
    saved = json.loads(file.read_text())
    return {subject: [Result(**run) for run in saved[subject.name]] for subject in subjects}


def is_solved(results: list[Result]) -> bool:
    return 2 * sum(result.found for result in results) > len(results)


def median_of(results: list[Result], field: str) -> float:
    """A miss counts as more than any find."""
    return median(getattr(result, field) if result.found else float("inf") for result in results)


def cell(results: list[Result]) -> str:
    share = f"{sum(result.found for result in results)}/{len(results)}"
    if not is_solved(results):
        return share
    return f"{share}, {median_of(results, 'executions'):,.0f}, {1_000 * median_of(results, 'seconds'):,.2f} ms"


def print_table(tools: dict[str, Results], subjects: list[Subject]) -> None:
    print("Seeds that reached the logical complexity, median executions, and median time.\n")
    rows = [["Subject", *tools], ["---"] * (1 + len(tools))]
    rows += [[f"`{subject.function}`", *(cell(results[subject]) for results in tools.values())] for subject in subjects]
    rows.append(["**Solved in most seeds**", *(str(sum(map(is_solved, results.values()))) for results in tools.values())])
    for row in rows:
        print(f"| {' | '.join(row)} |")


def print_margins(ours: Results, theirs: Results, pathcov: Pathcov) -> None:
    solved = [subject for subject in theirs if is_solved(theirs[subject])]
    print(f"\nOver the {len(solved)} subjects that libFuzzer solves, by geometric mean, it needs:\n")
    for field in ("executions", "seconds"):
        # As in score.py, a subject that only libFuzzer solves counts as a hundredfold loss.
        ratios = [median_of(theirs[s], field) / median_of(ours[s], field) or 0.01 for s in solved]
        print(f"- {geometric_mean(ratios):,.0f} times the {field}")
    integer = [subject for subject in theirs if subject.takes_only_integers and not subject.has_loop]
    runs = [result for subject in integer for result in theirs[subject]]
    their_rate = sum(run.executions for run in runs) / sum(run.seconds for run in runs)
    our_rate = pathcov.executions_per_second(integer)
    print(f"\nExecutions a second on the {len(integer)} subjects that take only integers and have no loop: {our_rate:,.0f}, and libFuzzer {their_rate:,.0f}.")


def main() -> None:
    options = parse_arguments()
    subjects = fixtures.load()
    pathcov = Pathcov(options.folder)
    seeds = range(1, options.seeds + 1)
    to_run = [tool for tool in options.tools if tool not in options.reuse]
    peers = Peers(options.folder / "peers", subjects) if set(PEERS) & set(to_run) else None
    for tool in to_run:
        print(f"running {tool}", file=sys.stderr)
        if peers and tool in PEERS:
            run = peers.libfuzzer if tool == "libFuzzer" else peers.proptest
            results = [[run(subject, seed, options.seconds) for seed in seeds] for subject in subjects]
        else:
            by_seed = [pathcov.search(subjects, tool, seed, options.seconds) for seed in seeds]
            results = [list(by_subject) for by_subject in zip(*by_seed)]
        save(options.folder / f"{tool}.json", dict(zip(subjects, results)))
    tools = {tool: load(options.folder / f"{tool}.json", subjects) for tool in options.tools}
    print_table(tools, subjects)
    if "default" in tools:
        whole = sum(all(result.found for result in seed) for seed in zip(*tools["default"].values()))
        print(f"\nThe default strategy found all {len(subjects)} in {whole} of {options.seeds} seeds.")
        if "libFuzzer" in tools:
            print_margins(tools["default"], tools["libFuzzer"], pathcov)


if __name__ == "__main__":
    main()
