//! Random functions over two bytes and a flag, against running them on every input.
//!
//! Each has markers behind random tests. The run records the markers that are reached, and the
//! solver must call none of those unreachable.

use std::fmt::Write;
use std::process::Command;

use pathcov_solver::{Answer, Module};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

const FUNCTIONS: usize = 60;
const CONFLICTS: u64 = 10_000;

/// With `--cfg run` a marker records that it was reached, and otherwise it is an undefined symbol.
const PRELUDE: &str = r#"
static TABLE: [u8; 8] = [3, 1, 4, 1, 5, 9, 2, 6];
static mut REACHED: [bool; 1 << 16] = [false; 1 << 16];
macro_rules! mark {
    ($number:literal) => {{
        #[cfg(run)]
        unsafe { REACHED[$number] = true }
        #[cfg(not(run))]
        {
            unsafe extern "C" {
                #[link_name = concat!("marker.", $number)]
                safe fn marker();
            }
            marker()
        }
    }};
}
#[cfg(run)]
fn main() {
    for function in FUNCTIONS {
        for input in 0..1u32 << 17 {
            function(input as u8, (input >> 8) as u8, input >> 16 == 1);
        }
    }
    for number in (0..1 << 16).filter(|&number| unsafe { REACHED[number] }) {
        println!("{number}");
    }
}
"#;

const BYTES: &[&str] = &[
    "E.wrapping_add(E)",
    "E.wrapping_sub(E)",
    "E.wrapping_mul(E)",
    "E.saturating_add(E)",
    "E.saturating_sub(E)",
    "E.checked_add(E)?",
    "E.checked_mul(E)?",
    "E.checked_div(E)?",
    "E.checked_rem(E)?",
    "((E as i8).checked_sub(E as i8)? as u8)",
    "((E as i8).checked_rem(E as i8)? as u8)",
    "((E as i8 / 3) as u8)",
    "(E as i8).unsigned_abs()",
    "(E % 3)",
    "(E % 6)",
    "(E / 5)",
    "(E & E)",
    "(E | E)",
    "(E ^ E)",
    "(E >> 2)",
    "E.checked_shl(E as u32).unwrap_or(7)",
    "E.rotate_left(E as u32)",
    "E.min(E)",
    "E.max(E)",
    "(E.count_ones() as u8)",
    "(E.leading_zeros() as u8)",
    "(E.cmp(&E) as u8)",
    "((E as u64 * 1000 / 777) as u8)",
    "TABLE[E as usize % 8]",
    "cells[E as usize % 4]",
    "(if C { E } else { E })",
    "(match E % 5 { 0 => 9u8, 1 => 4, 2 => 200, 3 => 1, _ => 0 })",
];

const CONDITIONS: &[&str] = &[
    "(E == E)",
    "(E != E)",
    "(E < E)",
    "(E <= E)",
    "((E as i8) < (E as i8))",
    "((E as f32) < (E as f32))",
    "(E % 2 == 0)",
    "(C && C)",
    "(C || C)",
    "flag",
    "!flag",
    "(sum == 0)",
    "(sum == 1)",
    "(sum < 0)",
    "(sum > 3)",
    "(sum == V as i64)",
    "(sum == flag as i64)",
];

const STATEMENTS: &[&str] = &[
    "V = E;",
    "V = V.wrapping_add(1);",
    "flag = C;",
    "cells[E as usize % 4] = E;",
    "if C { sum += 1; }",
    "if C { sum -= 1; }",
    "if C { sum += 1; } else { c = c.wrapping_add(3); }",
    "if flag { sum -= 1; flag = false; } else if C { c = E % 4; }",
    "if C { sum += 1; V = V.checked_add(1)?; }",
    "if C && !flag { sum += 1; flag = true; }",
    "if C { S } else { S }",
    "if C { if C { M } }",
];

/// Each ends within 256 iterations.
const LOOPS: &[&str] = &[
    "for i in 0..E % 16 { S S }",
    "for i in 0..V / 4 { S if C { break; } S }",
    "for i in E % 8..=12 { if C { continue; } S }",
    "for i in 0..40u8 { S S }",
    "{ let mut i = E; while i != 0 { S i >>= 1; } }",
    "for i in 0..E % 4 { S for i in i..V % 5 { S } }",
];

struct Generator {
    rng: SmallRng,
    markers: usize,
}

impl Generator {
    /// One of `templates`, with each capital that stands alone expanded.
    fn expand(&mut self, templates: &[&str], depth: u32) -> String {
        let template = templates.choose(&mut self.rng).unwrap();
        let mut text = String::new();
        for part in template.split_inclusive(|c: char| !c.is_alphanumeric()) {
            let word = part.trim_end_matches(|c: char| !c.is_alphanumeric());
            let is_leaf = self.rng.random_range(0..3) < depth;
            text += &match word {
                "E" if is_leaf => self.expand(&["V", "V", "i", "0u8", "1u8", "7u8", "200u8"], 0),
                "E" => self.expand(BYTES, depth + 1),
                "V" => self.expand(&["a", "b", "c"], 0),
                "C" => self.expand(CONDITIONS, depth + 1),
                "S" => self.expand(STATEMENTS, depth),
                "L" => self.expand(LOOPS, 1),
                "M" => {
                    self.markers += 1;
                    format!("mark!({});", self.markers)
                }
                _ => word.to_owned(),
            };
            text += &part[word.len()..];
        }
        text
    }

    fn program(&mut self) -> String {
        let mut source = PRELUDE.to_owned();
        for number in 0..FUNCTIONS {
            let body = self.expand(&["S S S S S S", "S S L S", "L S S", "S L L"], 0);
            let values = (-2..5)
                .map(|k| format!("if sum == {k} {{ M }} if c == ({k}i8 + 2) as u8 {{ M }}\n"));
            let checks = String::from_iter(values) + &"if C && C { M }\n".repeat(4);
            let checks = self.expand(&[&checks], 0);
            writeln!(
                source,
                "pub fn f{number}(mut a: u8, mut b: u8, mut flag: bool) -> Option<()> {{
                    let (mut c, i, mut sum, mut cells) = (0u8, 2u8, 0i64, [0u8, 1, 2, 3]);
                    {body}\n{checks} None\n}}"
            )
            .unwrap();
        }
        let names: String = (0..FUNCTIONS).map(|number| format!("f{number},")).collect();
        source + &format!("pub static FUNCTIONS: &[fn(u8, u8, bool) -> Option<()>] = &[{names}];")
    }
}

fn reached_markers(source: &str) -> Vec<usize> {
    let folder = tempfile::tempdir().unwrap();
    let program = folder.path().join("run");
    super::compile(source, &["--cfg=run", "-Copt-level=1"], &program);
    let output = Command::new(program).output().unwrap();
    assert!(output.status.success());
    let lines = String::from_utf8(output.stdout).unwrap();
    lines.lines().map(|line| line.parse().unwrap()).collect()
}

/// How many unreached markers the optimiser left, and how many of those the solver proved.
fn compare(seed: u64) -> (usize, usize) {
    let rng = SmallRng::seed_from_u64(seed);
    let mut generator = Generator { rng, markers: 0 };
    let source = generator.program();
    let reached = reached_markers(&source);
    let ir = super::optimised_ir(&source, &[]);
    let module = Module::parse(&ir);
    let (mut left, mut proved) = (0, 0);
    for number in 1..=generator.markers {
        let marker = format!("marker.{number}");
        let is_proved = module.can_call(&marker, CONFLICTS) == Answer::Unreachable;
        if reached.contains(&number) {
            assert!(!is_proved, "seed {seed}: {marker} is reached in\n{source}");
        } else if module.mentions(&marker) {
            left += 1;
            proved += usize::from(is_proved);
        }
    }
    (left, proved)
}

#[test]
fn a_marker_that_some_input_reaches_is_never_unreachable() {
    let (left, proved) = compare(1);
    assert!(left >= 20 && 10 * proved >= 7 * left, "{proved} of {left}");
}

#[test]
#[ignore = "takes minutes"]
fn a_marker_that_some_input_reaches_is_never_unreachable_for_many_seeds() {
    for seed in 2..10 {
        let (left, proved) = compare(seed);
        println!("seed {seed}: proved {proved} of the {left} that the optimiser left");
    }
}
