#!/usr/bin/env python3
"""What an edit costs beside `cargo test`, and whether a run after it agrees with a run from nothing."""
import argparse
import random
import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from harness import fetch, heading, pathcov, row, timed

CRATES = ["semver@1.0.28", "hexyl@0.17.0", "regex-syntax@0.8.5", "ipnet@2.12.3", "strsim@0.11.1"]
GATE = ["test", "--all-functions", "--format", "json"]

# Each `@` is a number that an edit may change. Low and high numbers make different relations true.
FILES = {
    "Cargo.toml": '[package]\nname = "edited"\nedition = "2024"\n[workspace]\nexclude = ["dep"]\n'
    '[dependencies]\ndep = { path = "dep" }\n[features]\ndefault = ["f@"]\nf3 = []\nf30 = []\n',
    "dep/Cargo.toml": '[package]\nname = "dep"\nedition = "2024"\n',
    "dep/src/lib.rs": "#[inline] pub fn limit() -> u8 { @ }\n",
    "src/lib.rs": """// @
const LIMIT: u8 = @;
type Row = [u8; @];
pub struct Step(pub u8);
impl std::ops::Neg for Step { type Output = u8; fn neg(self) -> u8 { @ } }
macro_rules! limit { () => { @ } }
fn limit() -> u8 { @ }
pub fn body(x: u8) -> u8 { if x > 9 && x < @ { 1 } else { 0 } }
pub fn callee(x: u8) -> u8 { if x > 9 && x < limit() { 1 } else { 0 } }
pub fn constant(x: u8) -> u8 { if x > 9 && x < LIMIT { 1 } else { 0 } }
pub fn ty(x: usize) -> u8 { if x > 9 && x < size_of::<Row>() { 1 } else { 0 } }
pub fn operator(x: u8) -> u8 { if x > 9 && x < -Step(x) { 1 } else { 0 } }
pub fn in_macro(x: u8) -> u8 { if x > 9 && x < limit!() { 1 } else { 0 } }
pub fn feature(x: u8) -> u8 { if x > 9 && cfg!(feature = "f30") { 1 } else { 0 } }
pub fn dependency(x: u8) -> u8 { if x > 9 && x < dep::limit() { 1 } else { 0 } }
#[test] fn some() { for x in [0, @, 200] { body(x); callee(x); constant(x); operator(x); in_macro(x); dependency(x); } }
""",
}


def cost(crate: str, scratch: Path, flags: list[str]) -> None:
    folder = fetch(*crate.split("@"), into=scratch)
    timed(["cargo", "test"], folder)
    first = pathcov(folder, *GATE, *flags)
    named = [f for f in first.report()["functions"] if "{" not in f["name"] and "const fn" not in f["source"]]
    leaf = min(named, key=lambda f: (len(f["source"]), f["name"]))
    file, cells = folder / leaf["file"], []
    for edit in ("{ // An edit.\n", "{ let _edited = 1;"):
        lines = file.read_text().splitlines(keepends=True)
        start = leaf["line"] - 1
        file.write_text("".join(lines[:start]) + "".join(lines[start:]).replace("{", edit, 1))
        plain, gate = timed(["cargo", "test"], folder).cpu_seconds, pathcov(folder, *GATE, *flags).cpu_seconds
        cells.append(f"{gate:.1f} s, {gate / plain:.1f} times")
    row(crate, f"{first.cpu_seconds:.1f} s", *cells)


def faults(warm: Any, cold: Any) -> Iterator[str]:
    """The functions are so simple that a run from nothing finds each path and each proof."""
    for ours, theirs in zip(warm["functions"], cold["functions"], strict=True):
        if ours["bound"] < theirs["bound"]:
            yield f'{ours["name"]} has a proof that a first run lacks'
        if not {tuple(path["vector"]) for path in ours["basis"]} <= {tuple(path["vector"]) for path in theirs["basis"]}:
            yield f'{ours["name"]} has a path that does not replay'


def replay(count: int, scratch: Path) -> None:
    rng, found, weaker = random.Random(1), [], 0
    numbers = [3] * sum(text.count("@") for text in FILES.values())
    for edit in range(count + 1):
        values = iter(numbers)
        for name, template in FILES.items():
            text, path = re.sub("@", lambda _: str(next(values)), template), scratch / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if not path.exists() or path.read_text() != text:
                path.write_text(text)
        command = [*(["test", "--lib"] if edit % 8 < 6 else []), "--all-functions", "--format", "json"]
        warm = pathcov(scratch, *command).report()
        cold = pathcov(scratch, *command, "--fresh", "--target-dir", "target/cold").report()
        found += [f"edit {edit}: {fault}" for fault in faults(warm, cold)]
        weaker += any(a["status"] != b["status"] for a, b in zip(warm["functions"], cold["functions"]))
        numbers[rng.randrange(len(numbers))] ^= 3 ^ 30
    print(*found, f"{count} edits: {len(found)} faults; {weaker} runs had another status than a first run", sep="\n")
    sys.exit(1 if found else 0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("crates", nargs="*", default=CRATES, metavar="NAME@VERSION")
    parser.add_argument("--replay", type=int, metavar="EDITS", help="check so many seeded edits of a generated crate")
    parser.add_argument("--budget", metavar="N")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if options.replay:
            replay(options.replay, Path(scratch))
        heading("Crate", "First run", "After a comment", "After a change to one function")
        for crate in options.crates:
            cost(crate, Path(scratch), ["--budget", options.budget] if options.budget else [])


if __name__ == "__main__":
    main()
