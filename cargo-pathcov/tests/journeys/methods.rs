//! The published strategies, and `explain --goal`.

use pathcov_fuzzer::job::Strategy;
use pathcov_report::Status;

use crate::support::{Project, function};

/// No search opens a `lock`, and no proof says that it stays shut.
const SOURCE: &str = "\
pub fn vault(code: u32, dial: u8) -> u8 {
    let lock = std::hint::black_box(false);
    if code == 987_654_321 {
        return 1;
    }
    if lock {
        if dial == 42 && std::hint::black_box(false) {
            // Forced runs get here, and are no findings.
            return [2][usize::from(dial)];
        }
    }
    if dial > 9 && dial < 5 {
        return 3;
    }
    if dial == 200 {
        let none: Option<u8> = None;
        let some = none.unwrap();
        return some;
    }
    0
}

pub fn sign(n: i8) -> i8 {
    let above = if n > 0 { 1 } else { 0 };
    if n <= 0 { -1 } else { above }
}
";

#[test]
fn a_goal_is_reached_or_blocked_or_dead() {
    let project = Project::library(SOURCE);
    let arguments = |line| ["explain", "vault", "--budget", "5000", "--goal", line];
    let goal = |line| project.pathcov(&arguments(line));
    goal("4").exits(0).says("vault(987_654_321, 0)");
    goal("13").exits(1).says("dead src/lib.rs:13");
    goal("17")
        .exits(0)
        .says("vault(0, 200)")
        .says("ends in a panic");
    goal("18").exits(1).says("none is known to get that far");
    goal("8").exits(2).says("has no code");
    goal("24").exits(2).says("has lines 1 to 21");
    goal("9")
        .exits(1)
        .says("2 right: src/lib.rs:6:8: needs that `lock` is true")
        .says("4 none: src/lib.rs:7:26: needs that")
        .says("`let lock = std::hint::black_box(false)` on line 2")
        .says("With these forced, a run gets to the line.");

    let blocked = |more: &[&str]| -> serde_json::Value {
        let ran = project.json(&[&arguments("9"), more].concat()).exits(1);
        serde_json::from_str::<serde_json::Value>(&ran.stdout).unwrap()["goal"].take()
    };
    // `dial == 42` blocks too, but the search flips that.
    let forced = blocked(&[]);
    assert_eq!(forced["forced"], serde_json::json!([3, 7]));
    assert_eq!(forced["function"]["taken"][3], false);
    assert_eq!(forced["function"]["findings"].as_array().unwrap().len(), 1);
    let unconfined = blocked(&["--no-sandbox"]);
    assert_eq!(unconfined["forced"], serde_json::json!([]));
    assert_eq!(unconfined["unforced"], 3);
}

#[test]
fn every_strategy_shares_the_proofs_but_finds_its_own_basis() {
    let project = Project::library(SOURCE);
    for strategy in Strategy::ALL.map(Strategy::name) {
        let flags = ["--all-functions", "--budget", "50000", "--strategy"];
        let ran = project.json(&[&flags[..], &[strategy, "user::sign"]].concat());
        let report = ran.exits(0).report();
        let sign = function(&report, "sign");
        assert_eq!((sign.rank, sign.bound), (2, 2), "{strategy}");
    }
    let flags = [
        "--all-functions",
        "--budget",
        "5000",
        "--strategy",
        "random",
    ];
    let report = project.json(&flags).exits(1).report();
    assert!(!function(&report, "vault").taken[1]);
}

#[test]
fn what_the_brief_search_ran_refutes_waivers_and_stays_a_finding_under_any_strategy() {
    let project = Project::library(
        r#"use pathcov::pathcov;
        #[pathcov(waive = "`x == 123456789` is never true", reason = "wishful")]
        pub fn waived(x: u64) -> u8 { if x == 123456789 { 1 } else { 0 } }
        #[pathcov]
        pub fn faulty(x: u64, on: bool) -> u64 {
            if on && x == 987654321 { [0][usize::from(on)] } else { 1 }
        }"#,
    );
    let ran = project.json(&["--budget", "5000", "--strategy", "random"]);
    let report = ran.exits(1).report();
    let waived = function(&report, "waived");
    assert_eq!((waived.status, waived.rank), (Status::Refuted, 1));
    assert!(!waived.taken[1]);
    let refuter = waived.relations[0].refuted_by.as_deref();
    assert_eq!(refuter, Some("waived(123_456_789)"));
    let findings = &function(&report, "faulty").findings;
    let calls: Vec<_> = findings.iter().map(|finding| &finding.call).collect();
    assert_eq!(calls, ["faulty(987_654_321, true)"]);
}
