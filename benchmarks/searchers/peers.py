"""Builds and runs libFuzzer and proptest on the subjects, as their peers.json describes."""
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

from harness import REPOSITORY

from .subjects import FOLDER, Result, Subject

# What cargo-fuzz 0.13 passes for `--sanitizer none`. The last flag keeps string comparisons visible.
FUZZ_FLAGS = """
    -Cpasses=sancov-module -Cllvm-args=-sanitizer-coverage-level=4
    -Cllvm-args=-sanitizer-coverage-inline-8bit-counters -Cllvm-args=-sanitizer-coverage-pc-table
    -Cllvm-args=-sanitizer-coverage-trace-compares -Cllvm-args=-sanitizer-coverage-stack-depth
    -Cllvm-args=-simplifycfg-branch-fold-threshold=0 --cfg=fuzzing -Cdebug-assertions -Ccodegen-units=1
    -Cllvm-args=-max-loads-per-memcmp=0
""".split()


def owned_type(kind: str, borrows_text: bool) -> str:
    """The type that a tool generates for a parameter."""
    if borrows_text and kind in ("&str", "&[u8]"):
        return kind
    kind = re.sub(r"^&(mut )?", "", kind)
    return "String" if kind == "str" else re.sub(r"^\[(.*)\]$", r"Vec<\1>", kind)


def closure_parts(subject: Subject, borrows_text: bool) -> tuple[str, str]:
    """The type of `input`, and a statement that calls the subject with it."""
    types = "".join(owned_type(kind, borrows_text) + ", " for kind in subject.parameter_types)
    borrows = [re.findall(r"^(?:&mut |&)?", kind)[0] for kind in subject.parameter_types]
    arguments = ", ".join(f"{borrow}input.{index}" for index, borrow in enumerate(borrows))
    return f"({types})", f"let mut input = input; std::hint::black_box({subject.function}({arguments}));"


def preamble(modules: set[str]) -> str:
    declarations = (f'#[path = "../../subjects/{name}.rs"] mod {name}; use {name}::*;\n' for name in sorted(modules))
    return "#![allow(warnings)]\nextern crate judge as __pathcov;\n" + "".join(declarations)


def fuzz_target(subject: Subject) -> str:
    kind, call = closure_parts(subject, borrows_text=True)
    # What a typed `fuzz_target!` does, but inputs that it rejects as too short are counted too.
    return f"""#![no_main]\n{preamble({subject.module})}
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| -> libfuzzer_sys::Corpus {{
    use arbitrary::{{Arbitrary, Unstructured}};
    __pathcov::begin();
    if bytes.len() < <{kind}>::size_hint(0).0 {{ return libfuzzer_sys::Corpus::Reject; }}
    let Ok(input) = <{kind}>::arbitrary_take_rest(Unstructured::new(bytes)) else {{ return libfuzzer_sys::Corpus::Reject }};
    {call}
    libfuzzer_sys::Corpus::Keep
}});"""


def proptest_main(subjects: list[Subject]) -> str:
    arms = ""
    for subject in subjects:
        kind, call = closure_parts(subject, borrows_text=False)
        arms += f'"{subject.name}" => __pathcov::draw(proptest::prelude::any::<{kind}>(), |input| {{ {call} }}),\n'
    return f"""{preamble({subject.module for subject in subjects})}
#[path = "../../strategies.rs"] mod strategies;
fn main() {{ match std::env::args().nth(1).unwrap().as_str() {{ {arms} other => panic!("no subject {{other}}") }} }}"""


class Peers:
    def __init__(self, folder: Path, subjects: list[Subject]) -> None:
        self.folder = folder
        shutil.copytree(Path(__file__).parent / "peers", folder, dirs_exist_ok=True)
        manifest = folder / "Cargo.toml"
        manifest.write_text(manifest.read_text().replace("@WORKSPACE@", str(REPOSITORY)))
        self.probe_subjects()
        binaries = folder / "src/bin"
        binaries.mkdir(parents=True, exist_ok=True)
        (binaries / "draw.rs").write_text(proptest_main(subjects))
        self.build("draw", [])
        for subject in subjects:
            (binaries / f"{subject.function}.rs").write_text(fuzz_target(subject))
            self.build(subject.function, FUZZ_FLAGS)

    def probe_subjects(self) -> None:
        copy = self.folder / "subjects"
        shutil.copytree(FOLDER / "src", copy, dirs_exist_ok=True)
        example = ["cargo", "run", "-q", "-p", "pathcov-flow", "--example", "probe"]
        subprocess.run([*example, copy / "lib.rs", "crate::__pathcov::Frame"], cwd=REPOSITORY, check=True)
        for file in copy.iterdir():
            file.write_text(file.read_text().replace("#[derive(", "#[derive(arbitrary::Arbitrary, "))

    def build(self, binary: str, flags: list[str]) -> None:
        command = ["cargo", "rustc", "-q", "--release", "--target-dir", "target", "--bin", binary, "--", *flags]
        subprocess.run(command, cwd=self.folder, check=True)

    def run(self, command: list[str], subject: Subject, seed: int, seconds: float) -> Result:
        settings = {"LOGICAL": str(subject.logical), "SECONDS": str(seconds), "SEED": str(seed)}
        done = subprocess.run(command, cwd=self.folder, env=os.environ | settings, capture_output=True, check=True)
        return Result(**json.loads(done.stdout))

    def libfuzzer(self, subject: Subject, seed: int, seconds: float) -> Result:
        command = [f"target/release/{subject.function}", "-use_value_profile=1", f"-seed={seed}", "-verbosity=0"]
        return self.run(command, subject, seed, seconds)

    def proptest(self, subject: Subject, seed: int, seconds: float) -> Result:
        return self.run(["target/release/draw", subject.name], subject, seed, seconds)
