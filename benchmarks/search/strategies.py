"""Runs pathcov's strategies on the subjects, through the real command."""
import json
import re
import resource
import shutil
import subprocess
from pathlib import Path

from subjects import FOLDER, Result, Subject

# A branch that is never taken and cannot be disproved, so that a search spends its whole budget.
OPEN_BRANCH = "if std::hint::black_box(false) { std::hint::black_box(()); }"
# The difference in CPU time between these two budgets leaves out builds, proofs and start-up.
THROUGHPUT_BUDGETS = (100_000, 2_100_000)


def cpu_seconds_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


class Pathcov:
    def __init__(self, binary: Path, folder: Path) -> None:
        self.binary = binary
        self.folder = folder

    def report(self, crate: Path, arguments: list[str]) -> dict[str, dict]:
        command = [self.binary, "pathcov", "--all-functions", "-j1", "--format", "json", *arguments]
        done = subprocess.run(command, cwd=crate, capture_output=True, text=True)
        # Exit code 1 only says that some function fell short.
        if done.returncode > 1:
            raise RuntimeError(done.stderr)
        functions = json.loads(done.stdout)["functions"]
        return {function["name"].removeprefix("subjects::"): function for function in functions}

    def copy_subjects(self, name: str) -> Path:
        return shutil.copytree(FOLDER, self.folder / name, dirs_exist_ok=True)

    def search(self, subjects: list[Subject], strategy: str, seed: int, seconds: float) -> list[Result]:
        """One result for each subject, under the default budget."""
        functions = self.report(self.copy_subjects("plain"), ["--strategy", strategy, "--seed", str(seed)])
        results = []
        for subject in subjects:
            function = functions[subject.name]
            found = function["rank"] == subject.logical and function["search_seconds"] <= seconds
            results.append(Result(found, function["executions"], function["search_seconds"]))
        return results

    def executions_per_second(self, subjects: list[Subject]) -> float:
        """Of the default strategy, over whole budgets. The subjects must have no loop, so that
        each execution takes one unit of the budget."""
        crate = self.copy_subjects("open")
        for file in (crate / "src").iterdir():
            file.write_text(re.sub(r"(?m)^(pub fn .*\{)$", rf"\1 {OPEN_BRANCH}", file.read_text()))
        names = [f"subjects::{subject.name}" for subject in subjects]

        def cost(budget: int) -> tuple[int, float]:
            before = cpu_seconds_of_children()
            functions = self.report(crate, ["--budget", str(budget), *names])
            return budget * len(functions), cpu_seconds_of_children() - before

        cost(1_000)
        (few, short), (many, long) = map(cost, THROUGHPUT_BUDGETS)
        return (many - few) / (long - short)
