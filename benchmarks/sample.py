#!/usr/bin/env python3
"""Draws written tests at random for a review, each with the source of the function that it calls.

The folders are crates in which `write` has run, such as those that `lines.py --keep` leaves.
"""
import argparse
import random
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent

# With its comment and attributes. rustfmt has put its last brace below its first line.
TEST = re.compile(r"^(?: *//.*\n)*( *)#\[test\] // pathcov .*\n(?:.*\n)*?\1\}\n", re.MULTILINE)
WRITTEN = re.compile(r"^( *)mod pathcov_\w+ \{\n(?:.*\n)*?\1\}\n", re.MULTILINE)
FUNCTION = re.compile(r"^( *)(?:pub(?:\(\w+\))? )?(?:(?:const|unsafe|async) )*fn (\$?\w+)(?:[^{;]|; )*\{(?:.*\}$|(?:.*\n)*?\1\})", re.MULTILINE)
OWNER = re.compile(r"^ *(?:unsafe )?(?:impl|(?:pub )?trait|macro_rules!)\b.*", re.MULTILINE)
FORMATTERS = {"display": "fmt", "debug": "fmt"}


@dataclass
class Test:
    crate: Path
    file: Path
    text: str


def tests(crate: Path) -> Iterator[Test]:
    for file in sorted(crate.glob("src/**/*.rs")):
        for found in TEST.finditer(file.read_text()):
            yield Test(crate, file, dedent(found[0]))


def squashed(text: str) -> str:
    return text.lower().replace("_", "")


def subjects(test: Test) -> list[str]:
    """The functions of its file that its name fits best: by their own name, and their type's or trait's."""
    name = re.findall(r"^fn (\w+)", test.text, re.MULTILINE)[0]
    source, fits = WRITTEN.sub("", test.file.read_text()), []
    for found in FUNCTION.finditer(source):
        outer = [it for it in OWNER.findall(source[: found.start()]) if not it.startswith(found[1])]
        header = outer[-1] if outer else ""
        words = [squashed(word) for word in re.findall(r"[A-Z]\w+", header)] or [""]
        own = [squashed(found[2])] + [it for it in FORMATTERS if FORMATTERS[it] == found[2] and it in words]
        starts = [owner + it for owner in words for it in own] + [it for it in words if it.endswith("display")]
        length = max((len(it) for it in starts if squashed(name).startswith(it)), default=0)
        # A macro's function has no name of its own.
        length = length or found[2].startswith("$") / 2
        fits.append((length, f"// In `{header.strip(' {')}`\n" * bool(header) + dedent(found[0])))
    best = max((length for length, _ in fits), default=0)
    return [text for length, text in fits if length == best > 0]


def reached(test: Test) -> list[str]:
    """The functions of its crate that have the name which its comment says it reaches."""
    names = re.findall(r"^// Reaches `(?:\w+::)?(\w+)`", test.text)
    sources = (WRITTEN.sub("", file.read_text()) for file in sorted(test.crate.glob("src/**/*.rs")))
    return [dedent(found[0]) for source in sources for found in FUNCTION.finditer(source) if found[2] in names]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    everything = [test for crate in options.folders for test in tests(crate)]
    drawn = sorted(random.Random(options.seed).sample(range(len(everything)), options.count))
    print(f"# {options.count} of {len(everything)} written tests, drawn with seed {options.seed}")
    for number, test in enumerate((everything[it] for it in drawn), 1):
        print(f"\n## {number}. {test.crate.name}, {test.file.relative_to(test.crate)}\n\n```rust\n{test.text}```")
        print("\nThe function under test:\n\n```rust\n" + "\n\n".join(subjects(test)) + "\n```")
        if callees := reached(test):
            print("\nThe function that it reaches:\n\n```rust\n" + "\n\n".join(callees) + "\n```")


if __name__ == "__main__":
    main()
