//! `--mutants`: what it reports, and whether the tests that it writes fail on real changes.

use pathcov_report::{Mutant, MutantState, Report};

use crate::support::{Project, function};

const SHOP: &str = r#"
pub fn discount(total: u32, is_member: bool) -> u32 {
    if total > 73_000 && is_member { total / 10 } else { 0 }
}

pub fn larger(a: i8, b: i8) -> i8 {
    if a < b { b } else { a }
}

pub fn area(width: u8, height: u8) -> u32 {
    u32::from(width) * u32::from(height)
}

pub fn grade(score: u8, curve: bool) -> char {
    match score {
        100 => 'S',
        n if n >= 90 || curve || n == 3 => 'A',
        _ => 'F',
    }
}

pub fn digits(mut n: u16) -> u8 {
    let mut count = 0;
    while n != 0 {
        n /= 10;
        count += 1;
    }
    count
}

pub fn double_all(items: &mut [u8]) {
    for item in items {
        *item <<= 1;
    }
}

pub fn depth(n: u8) -> u32 {
    if n == 0 { 0 } else { 1 + depth(n - 1) }
}

pub fn shout(text: &str) -> String {
    text.to_uppercase()
}
"#;

/// Each is the text of `SHOP` before and after one change.
const FAULTS: [(&str, &str); 9] = [
    ("total > 73_000", "total >= 73_000"),
    ("73_000 &&", "73_000 ||"),
    ("width) * u32", "width) + u32"),
    ("100 => 'S',", ""),
    ("curve || n", "curve && n"),
    ("n >= 90", "n >= 91"),
    ("count += 1", "count *= 1"),
    ("<<= 1", ">>= 1"),
    ("text.to_uppercase()", "String::new()"),
];

fn mutants<'a>(report: &'a Report, name: &str) -> &'a [Mutant] {
    let is_it = |it: &&pathcov_report::Branchless| it.name.ends_with(name);
    match report.branchless.iter().find(is_it) {
        Some(branchless) => &branchless.mutants,
        None => &function(report, name).mutants,
    }
}

#[track_caller]
fn mutant<'a>(report: &'a Report, name: &str, change: &str) -> &'a Mutant {
    let all = mutants(report, name);
    (all.iter().find(|mutant| mutant.change == change))
        .unwrap_or_else(|| panic!("no `{change}` among {all:#?}"))
}

#[test]
fn each_mutant_gets_its_true_state_and_no_verdict_changes() {
    let project = Project::library(SHOP);
    let arguments = ["--all-functions", "--mutants"];
    let report = project.json(&arguments).exits(0).report();

    let boundary = mutant(&report, "discount", "replace `>` with `>=`");
    assert_eq!((boundary.line, boundary.column), (3, 14));
    assert_eq!(boundary.state, MutantState::Killed);
    assert_eq!(boundary.call.as_deref(), Some("discount(73000, true)"));
    // Where the two are equal, it does not matter which is returned.
    let equivalent = mutant(&report, "larger", "replace `<` with `<=`");
    assert_eq!(equivalent.state, MutantState::Infected);
    for (name, change) in [
        ("area", "replace `*` with `/`"),
        ("digits", "replace `/=` with `*=`"),
        ("digits", "replace `/=` with `%=`"),
        ("depth", "replace `-` with `/`"),
        ("double_all", "delete the body"),
        ("grade", "delete the arm `100`"),
    ] {
        assert_eq!(mutant(&report, name, change).state, MutantState::Killed);
    }
    let text = project.pathcov(&arguments).exits(0);
    text.says("survived src/lib.rs:7:10: replace `<` with `<=`");

    // With nothing cached, and under a filter, the answers are the same.
    let fresh = Project::library(SHOP);
    let plain = fresh.json(&["--all-functions"]).exits(0).report();
    let verdicts = |report: &Report| {
        let all = report.functions.iter();
        all.map(|it| (it.status, it.cyclomatic, it.bound, it.basis.clone()))
            .collect::<Vec<_>>()
    };
    assert_eq!(verdicts(&plain), verdicts(&report));
    assert!(plain.branchless.is_empty());
    let filtered = fresh.json(&["grade", "--all-functions", "--mutants"]);
    assert_eq!(
        mutants(&filtered.report(), "grade"),
        mutants(&report, "grade")
    );
}

#[test]
fn written_tests_fail_on_real_changes_and_are_written_once() {
    let project = Project::library(SHOP);
    let write = ["write", "--all-functions", "--mutants"];
    let first_pass = project.pathcov(&[&write[..], &["--dry-run"]].concat());
    project.pathcov(&write).exits(0).says("The tests kill");
    let written = project.read("src/lib.rs");
    project.pathcov(&write).exits(0).says("No test was added");
    assert_eq!(project.read("src/lib.rs"), written);
    // The first pass found all: the tests that it wrote led to no others.
    let tests = |text: &str| text.matches("#[test]").count();
    assert_eq!(tests(&first_pass.stdout), tests(&written));

    for (old, new) in FAULTS {
        assert!(SHOP.contains(old));
        project.write("src/lib.rs", written.replacen(old, new, 1));
        let ran = project.cargo(&["test", "--lib"]);
        assert!(
            ran.stdout.contains("FAILED"),
            "`{new}` for `{old}`\n{}",
            ran.stderr
        );
    }
}

#[test]
fn a_mutant_that_cannot_be_built_costs_only_itself() {
    let project = Project::library(
        r#"
#[derive(Clone, Copy, Debug)]
#[repr(packed)]
pub struct Header { pub kind: u8, pub length: u32 }

pub fn grow(mut header: Header, by: u8) -> u32 {
    header.length ^= u32::from(by);
    header.length / 2
}

pub fn greet(name: String) -> String {
    name + "!"
}

pub fn wide(n: u8) -> u64 {
    0xFFFF_0000_0000 as u64 | u64::from(n)
}

pub fn sum(items: &[u8]) -> u8 {
    let mut sum = 0;
    for item in items {
        sum ^= item;
    }
    sum
}
"#,
    );
    let report = project.json(&["--all-functions", "--mutants"]).report();
    assert!(mutants(&report, "grow").iter().all(|it| it.line == 8));
    assert!(
        !report
            .branchless
            .iter()
            .any(|it| it.name.ends_with("greet"))
    );
    for (name, change) in [
        ("grow", "replace `/` with `%`"),
        ("wide", "replace `|` with `&`"),
        ("sum", "replace `^=` with `|=`"),
    ] {
        assert_eq!(mutant(&report, name, change).state, MutantState::Killed);
    }
    // The literal kept its type, and so its high bits.
    project
        .pathcov(&["write", "wide", "--all-functions", "--mutants"])
        .exits(0);
    assert!(
        project
            .read("src/lib.rs")
            .replace('_', "")
            .contains("28147068174336")
    );
}

#[test]
fn a_difference_that_no_assertion_sees_kills_nothing() {
    let project = Project::library(
        r#"
pub fn zero(on: bool) -> Option<(u8, f64)> {
    Some((7, if on { -f64::from(0_u8) } else { f64::NAN }))
}

pub fn text(on: bool) -> String {
    format!("{:?}", if on { -f64::from(0_u8) } else { f64::NAN })
}

pub struct Key { pub secret: u8 }

macro_rules! redact {
    ($name:ty) => {
        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result { f.write_str("Key") }
        }
    };
}
redact!(Key);

pub fn key(n: u8) -> Key {
    Key { secret: n ^ 1 }
}
"#,
    );
    let report = project.json(&["--all-functions", "--mutants"]).report();
    let negation = |name| {
        let mut all = mutants(&report, name).iter();
        all.find(|it| it.change.contains("`-`")).unwrap().state
    };
    assert_ne!(negation("zero"), MutantState::Killed);
    assert_eq!(negation("text"), MutantState::Killed);
    let hidden = mutant(&report, "key", "replace `^` with `&`");
    assert_eq!(hidden.state, MutantState::Infected);
}

#[test]
fn merged_shards_have_the_mutants_of_one_whole_run() {
    let arguments = ["--all-functions", "--mutants"];
    let all_mutants = |report: Report| {
        let functions = report.functions.into_iter().map(|it| (it.name, it.mutants));
        let branchless = report
            .branchless
            .into_iter()
            .map(|it| (it.name, it.mutants));
        functions.chain(branchless).collect::<Vec<_>>()
    };
    let whole = all_mutants(Project::library(SHOP).json(&arguments).exits(0).report());
    assert!(whole.iter().any(|(name, _)| name == "user::area"));

    let project = Project::library(SHOP);
    for (shard, output) in [("1/2", "1.json"), ("2/2", "2.json")] {
        let flags = ["--shard", shard, "--output", output];
        project.json(&[&arguments[..], &flags].concat()).exits(0);
    }
    let merged = project.json(&["merge", "2.json", "1.json"]).exits(0);
    assert_eq!(all_mutants(merged.report()), whole);
}

#[test]
fn a_costly_caller_that_hides_a_fault_leaves_turns_for_direct_calls() {
    let project = Project::library(
        "#[derive(Default)]
struct Table { slots: Vec<u32> }
impl Table {
    fn put(&mut self, key: u32) { self.slots.push(key) }
    fn find(&self, key: u32) -> usize {
        if self.slots[2] == key { 1 } else { key as usize % 8 * 5 + 3 }
    }
}
pub fn is_stable(key: u32) -> bool {
    let mut table = Table::default();
    table.put(9);
    table.put(7);
    table.put(5);
    (0..12_000).all(|_| table.find(key) == table.find(key))
}
",
    );
    let report = project
        .json(&["find", "--all-functions", "--mutants"])
        .report();
    let all = mutants(&report, "find");
    assert!(
        all.iter().all(|it| it.state == MutantState::Killed),
        "{all:#?}"
    );
}
