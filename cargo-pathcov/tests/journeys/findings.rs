//! Findings: where they are shown, which are set aside, and how a user accepts one.

use itertools::Itertools;
use pathcov_report::{Excuse, Report};

use crate::support::{Project, function};

fn names(report: &Report) -> Vec<&str> {
    let findings = report.functions.iter().flat_map(|it| &it.findings);
    findings.map(|it| &*it.name).sorted().dedup().collect()
}

#[test]
fn each_finding_stands_once_at_the_users_line_until_it_is_accepted() {
    let project = Project::fixture("findings");
    let report = project.json(&[]).exits(0).report();
    let expected = [
        "hang in findings::steps",
        "panic in findings::checked at `assert!(guests > 0)`",
        "panic in findings::rounded_up at `floor + 1 } else { floor }`",
        "panic in findings::slope at `100 / run } else { 0 }`",
        "panic in findings::total at `sum() }`",
    ];
    assert_eq!(names(&report), expected);
    let place = function(&report, "total").findings[0].place.as_ref();
    assert_eq!(place.unwrap().to_string(), "src/lib.rs:5:43");
    for (name, excuse) in [
        ("share", Excuse::Private),
        ("checked", Excuse::Documented),
        ("rounded_up", Excuse::Documented),
    ] {
        let excuses = function(&report, name).excused.iter().map(|it| it.excuse);
        assert_eq!(excuses.collect_vec(), [excuse], "{name}");
    }

    let tested = project.json(&["test", "slope"]).exits(1).report();
    assert_eq!(names(&tested), [""; 0], "plain `test` has no hunt");

    let denied = project.pathcov(&["--deny-findings"]).exits(1);
    let denied = denied.says("; 5 findings").says("1 that only private");
    let offered = denied.stdout.lines().filter_map(|line| {
        let (_, item) = line.split_once("accept = [")?;
        Some(item.trim_end_matches(']'))
    });
    let offered = offered.collect_vec();
    project.append(
        "Cargo.toml",
        &format!("accept = [{}]\n", offered.join(", ")),
    );
    project.edit("src/lib.rs", "/// std raises", "\n/// std raises");
    let accepted = project.pathcov(&["--deny-findings"]).exits(0);
    accepted.says("5 accepted");
    let asked = project.json(&["--deny-findings", "--private-findings"]);
    assert_eq!(
        names(&asked.exits(1).report()),
        ["panic in findings::share at `whole / parts } else { 0 }`"]
    );

    project.edit("Cargo.toml", "…", " ");
    project.pathcov(&[]).exits(2).says("needs a reason");
}

#[test]
fn an_unwinding_that_is_no_panic_is_not_taken_for_an_earlier_one() {
    let project = Project::library(
        "pub fn f(x: u8) -> u8 { if x == 200 { std::panic::resume_unwind(Box::new(1)) } 9 / x }",
    );
    let report = project.json(&["--all-functions"]).exits(1).report();
    let findings = function(&report, "f").findings.iter();
    let described = findings.map(|it| (&*it.message, it.place.is_some()));
    assert_eq!(
        described.sorted().collect_vec(),
        [
            ("attempt to divide by zero", true),
            ("it unwinds by `resume_unwind`", false)
        ]
    );
}
