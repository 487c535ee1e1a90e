#!/usr/bin/env python3
"""Looks for panics that published crates have since fixed, with pathcov and with libFuzzer.

pathcov runs with default settings on the version before each fix. libFuzzer gets a written harness
that calls the right function, and as much CPU time as pathcov's whole command took. It needs a C++
compiler.
"""
import argparse
import json
import math
import os
import re
import subprocess
import sys
import tempfile
import tomllib
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

from harness import REPOSITORY, Timed, fetch, heading, pathcov, row
from searchers.peers import FUZZ_FLAGS

# It ends at the wanted panic, and goes on after any other.
FUZZ_TARGET = """#![no_main]
libfuzzer_sys::fuzz_target!(
    init: std::panic::set_hook(Box::new(|panic| {
        if panic.location().is_some_and(|it| it.to_string() == @LOCATION@) {
            println!("found");
            std::process::exit(0);
        }
    })),
    |input: @TAKES@| { _ = std::panic::catch_unwind(|| { _ = std::hint::black_box(@CALL@); }); }
);"""


@dataclass
class Panic:
    crate: str
    version: str
    fixed: str
    takes: str
    call: str
    example: str
    unseen: bool = False


@dataclass
class Site:
    # Where the panic is raised, which may be in std.
    location: str
    # The innermost line of the crate's own, as `src/lib.rs:12`.
    line: str
    message: str


class Harnesses:
    """One package, rewritten for each panic, so that libFuzzer is built once."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        folder.mkdir(parents=True, exist_ok=True)
        about = subprocess.check_output(["rustc", "-vV"], text=True)
        self.host = re.findall(r"^host: (.*)$", about, re.MULTILINE)[0]

    def write(self, dependencies: str, source: str) -> None:
        (self.folder / "main.rs").write_text(source)
        (self.folder / "Cargo.toml").write_text(
            '[package]\nname = "harness"\nedition = "2021"\n[[bin]]\nname = "harness"\npath = "main.rs"\n'
            f"[workspace]\n[dependencies]\n{dependencies}\n"
        )

    def replay(self, panic: Panic, version: str) -> Site | None:
        """Where the example panics in `version`, if it does."""
        source = f"fn main() {{ let input: {panic.takes} = {panic.example}; _ = {panic.call}; }}"
        self.write(f'{panic.crate} = "={version}"', source)
        subprocess.run(["cargo", "build", "--quiet"], cwd=self.folder, check=True)
        program = self.folder / "target/debug/harness"
        stderr = subprocess.run([program], env={"RUST_BACKTRACE": "1"}, capture_output=True, text=True).stderr
        raised = re.search(r"panicked at (.*):\n(.*)", stderr)
        lines = re.findall(rf"^ +at .*/{re.escape(panic.crate)}-{re.escape(version)}/(.*:\d+):\d+$", stderr, re.MULTILINE)
        return raised and Site(raised[1], lines[0], raised[2])

    def fuzz(self, panic: Panic, site: Site, seconds: float, seed: int) -> bool:
        source = FUZZ_TARGET.replace("@LOCATION@", json.dumps(site.location))
        source = source.replace("@TAKES@", panic.takes).replace("@CALL@", panic.call)
        self.write(f'{panic.crate} = "={panic.version}"\nlibfuzzer-sys = "=0.4.13"', source)
        build = ["cargo", "build", "--quiet", "--release", "--target", self.host]
        subprocess.run(build, cwd=self.folder, env=os.environ | {"RUSTFLAGS": " ".join(FUZZ_FLAGS)}, check=True)
        program = self.folder / "target" / self.host / "release/harness"
        command = ["prlimit", f"--cpu={math.ceil(seconds)}", "--core=0", program, "-use_value_profile=1", f"-seed={seed}"]
        return b"found" in subprocess.run(command, cwd=self.folder, capture_output=True).stdout


def establish(harnesses: Harnesses, panic: Panic) -> Site:
    site = harnesses.replay(panic, panic.version)
    if not site or harnesses.replay(panic, panic.fixed):
        sys.exit(f"{panic.crate}: {panic.example} must panic in {panic.version}, and not in {panic.fixed}")
    return site


def first_run(crate: str, version: str, seed: int) -> Timed:
    with tempfile.TemporaryDirectory() as scratch:
        folder = fetch(crate, version, Path(scratch))
        # Some old crates deny warnings that today's rustc gives.
        lenient = {"RUSTFLAGS": "--cap-lints=warn"}
        return pathcov(folder, "--all-functions", "--lib", "--format=json", f"--seed={seed}", variables=lenient)


def public_lines(report: Any) -> set[str]:
    """Where a call that the crate's users could make panicked."""
    findings = [finding for function in report["functions"] for finding in function["findings"]]
    places = [finding["place"] for finding in findings if finding["public"] and finding["kind"] == "panic"]
    return {f"{place['file']}:{place['line']}" for place in places if place}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("crates", nargs="*", metavar="NAME", help="only these")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--folder", type=Path, default=REPOSITORY / "target/benchmarks/panics")
    options = parser.parse_args()
    listed = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())["panic"]
    panics = [Panic(**it) for it in listed if not options.crates or it["crate"] in options.crates]
    harnesses, results = Harnesses(options.folder), []
    # The engine is built once for a toolchain, as libFuzzer is, so neither build is timed.
    first_run(panics[0].crate, panics[0].version, options.seed)
    heading("Crate", "Panic", "Unseen", "CPU seconds", "pathcov", "libFuzzer")
    for (crate, version), of_crate in groupby(panics, lambda it: (it.crate, it.version)):
        run = first_run(crate, version, options.seed)
        for panic in of_crate:
            site = establish(harnesses, panic)
            found = [site.line in public_lines(run.report()), harnesses.fuzz(panic, site, run.cpu_seconds, options.seed)]
            results.append(found)
            cells = ["found" if it else "" for it in found]
            row(f"{crate} {version}", f"`{site.line}`", "yes" * panic.unseen, f"{run.cpu_seconds:.0f}", *cells)
    row(f"**Found, of {len(results)}**", "", "", "", *map(sum, zip(*results)))


if __name__ == "__main__":
    main()
