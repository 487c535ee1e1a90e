#!/usr/bin/env python3
"""Doubles one dimension of a generated crate, and prints how the CPU time of a first run grows."""
import argparse
import random
import tempfile
from collections.abc import Callable
from pathlib import Path

from harness import heading, pathcov, row

Files = dict[str, str]


def manifest(name: str) -> str:
    return f'[package]\nname = "{name}"\nversion = "0.1.0"\nedition = "2021"\n'


def library(text: str) -> Files:
    return {"Cargo.toml": manifest("demo"), "src/lib.rs": text}


def each(count: int, line: Callable[[int], str]) -> str:
    return "".join(line(at) + "\n" for at in range(count))


def plain(limit: int) -> str:
    return f"pub fn f(x: u32) -> u32 {{ if x > {limit} {{ 1 }} else {{ 2 }} }}\n"


def chain(count: int, start: str = "0") -> Files:
    def function(at: int) -> str:
        rest = f"f{at + 1}(x.wrapping_add(r))" if at + 1 < count else "x"
        steps = [f"let big = x > {at + 10};", f"let mut r = {start};", "if big { r += 1; }", "if big { r += 2; }", f"r ^ {rest}"]
        return f"pub fn f{at}(x: u32) -> u32 {{\n" + "\n".join(steps) + "\n}"

    return library(each(count, function))


def enum(count: int) -> Files:
    variants, arms = each(count, lambda at: f"V{at},"), each(count, lambda at: f"E::V{at} => {at * 7},")
    return library(f"#[derive(Debug, Clone, Copy, PartialEq)]\npub enum E {{ {variants} }}\npub fn code(e: E) -> u32 {{ match e {{ {arms} }} }}\n")


def struct(count: int) -> Files:
    fields = each(count, lambda at: f"pub f{at}: {['u32', 'bool', 'String', 'Option<i64>'][at % 4]},")
    tests = [f"s.f0 == 77 && s.f{count - 3}", f's.f{count - 2} == "on"', f"s.f{count - 1} == Some(-5)"]
    body = "".join(f"if {test} {{ {at} }} else " for at, test in enumerate(tests)) + "{ 4 }"
    return library(f"#[derive(Debug, Clone, PartialEq)]\npub struct S {{ {fields} }}\npub fn check(s: &S) -> u8 {{ {body} }}\n")


def modules(count: int) -> Files:
    return library(each(count, lambda at: f"pub mod m{at};")) | {f"src/m{at}.rs": plain(at) for at in range(count)}


def members(count: int) -> Files:
    files = {"Cargo.toml": f'[workspace]\nresolver = "2"\nmembers = {[f"c{at}" for at in range(count)]}\n'}
    for at in range(count):
        files |= {f"c{at}/Cargo.toml": manifest(f"c{at}"), f"c{at}/src/lib.rs": plain(at)}
    return files


def tests(count: int) -> Files:
    return library(plain(100) + each(count, lambda at: f"#[test] fn t{at}() {{ assert!(f({at}) > 0); }}"))


def doctests(count: int) -> Files:
    return library(each(count, lambda at: f"/// ```\n/// assert!(demo::f({at}) > 0);\n/// ```") + plain(5))


def table(count: int) -> Files:
    numbers = random.Random(1)
    items = each(count, lambda _: f"{numbers.getrandbits(32)},")
    body = "if i >= T.len() { 0 } else if T[i] & 1 == 0 { 1 } else { 2 }"
    return library(f"pub const T: [u32; {count}] = [{items}];\npub fn look(i: usize) -> u8 {{ {body} }}\n")


def nesting(depth: int) -> Files:
    ty = "".join(["Option<", "W<", "Vec<"][at % 3] for at in reversed(range(depth))) + "T" + ">" * depth
    function = f"pub fn deep<T: PartialEq>(a: {ty}, b: {ty}) -> u8 {{ if a == b {{ 1 }} else {{ 2 }} }}\n"
    return library("#[derive(Debug, Clone, PartialEq)]\npub struct W<T>(pub T);\n" + function)


def aliases(count: int) -> Files:
    types = "pub type T0 = u8;\n" + each(count, lambda at: f"pub type T{at + 1} = Either<T{at}, Option<T{at}>>;")
    function = f"pub fn left(a: &T{count}) -> u8 {{ if matches!(a, Either::L(_)) {{ 1 }} else {{ 2 }} }}\n"
    return library("#[derive(Debug, Clone, PartialEq)]\npub enum Either<A, B> { L(A), R(B) }\n" + types + function)


def flags(count: int) -> Files:
    first = each(count, lambda at: f"let b{at} = x >> {at} & 1 == 1;\nif b{at} {{ r += 1; }}")
    again = each(count, lambda at: f"if b{at} {{ r ^= {at + 2}; }}")
    return library(f"pub fn f(x: u128) -> u32 {{\nlet mut r = 0;\n{first}{again}r\n}}\n")


# Each with the least of its three sizes.
SHAPES: dict[str, tuple[Callable[[int], Files], int]] = {
    "variants in one `match`": (enum, 500),
    "fields of a struct": (struct, 252),
    "functions that call the next, each with a proof": (chain, 100),
    "the same, which cannot be copied for a proof": (lambda count: chain(count, "line!()"), 20),
    "flags that are tested twice": (flags, 32),
    "modules": (modules, 100),
    "members": (members, 10),
    "tests": (tests, 500),
    "doctests": (doctests, 10),
    "items of a constant table": (table, 20_000),
    "nested generic types": (nesting, 7),
    "aliases that each double a type": (aliases, 4),
}


def seconds(files: Files, command: list[str]) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        for name, text in files.items():
            Path(scratch, name).parent.mkdir(parents=True, exist_ok=True)
            Path(scratch, name).write_text(text)
        return pathcov(Path(scratch), *command, "--all-functions").cpu_seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="only the shapes that have one of these words")
    words = parser.parse_args().words
    # The engine is built once on a machine.
    seconds(library(plain(0)), ["test"])
    heading("Shape", "Sizes", "CPU seconds", "Greatest ratio")
    for name, (make, least) in SHAPES.items():
        if not words or any(word in name for word in words):
            sizes = [least, 2 * least, 4 * least]
            times = [seconds(make(size), ["test"] if name.endswith("tests") else []) for size in sizes]
            ratio = max(later / earlier for earlier, later in zip(times, times[1:]))
            row(name, " / ".join(f"{it:,}" for it in sizes), " / ".join(f"{it:.1f}" for it in times), f"{ratio:.1f}")


if __name__ == "__main__":
    main()
