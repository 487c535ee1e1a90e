"""The benchmark's functions, and the result of running one tool on one of them."""
import json
import re
from dataclasses import dataclass

from harness import REPOSITORY

FOLDER = REPOSITORY / "tests/fixtures/subjects"


@dataclass(frozen=True)
class Subject:
    module: str
    function: str
    logical: int
    parameter_types: tuple[str, ...]
    has_loop: bool

    @property
    def name(self) -> str:
        return f"{self.module}::{self.function}"

    @property
    def takes_only_integers(self) -> bool:
        return all(re.fullmatch(r"[iu]\d+", kind) for kind in self.parameter_types)


@dataclass(frozen=True)
class Result:
    """Executions and seconds run until the rank reached the logical complexity, or the tool stopped."""

    found: bool
    executions: int
    seconds: float


def load() -> list[Subject]:
    subjects = []
    for truth in json.loads((FOLDER / "truth.json").read_text()):
        module, function = truth["function"].split("::")
        source = (FOLDER / f"src/{module}.rs").read_text()
        parameters = re.findall(rf"pub fn {function}\((.*?)\)(?: ->| {{)", source)[0]
        types = tuple(re.split(r"(?:^|, )(?:mut )?\w+: ", parameters)[1:])
        body = source.split(f"pub fn {function}(")[1].split("\n}")[0]
        has_loop = re.search(r"\b(for|while|loop)\b", body) is not None
        subjects.append(Subject(module, function, truth["logical"], types, has_loop))
    return subjects
