//! `cargo pathcov write --refresh`: what it updates, replaces and leaves alone.

use crate::support::Project;

const SHOP: &str = "\
#![deny(warnings)]

pub fn price(is_member: bool, items: u32) -> u32 {
    if is_member {
        return 90;
    }
    if items > 3 { 80 } else { 100 }
}

#[derive(Default)]
pub struct Till(u8);

impl Till {
    pub fn ring(&mut self) -> &'static str {
        self.0 = self.0.saturating_add(1);
        if self.0 > 1 { \"again\" } else { \"first\" }
    }
}

pub async fn open(is_day: bool) -> u8 {
    if is_day { 9 } else { 0 }
}

#[test]
fn own() {
    assert!(price(true, 0) < 100);
}
";

#[test]
fn only_the_tests_that_are_wrong_and_unedited_change() {
    let project = Project::library(SHOP);
    let refresh = || project.pathcov(&["write", "--all-functions", "--refresh"]);
    refresh().exits(0).says("No written test was refreshed");
    project.edit("src/lib.rs", "fn price_when_items_at_most_3", "fn mine");
    let before = project.read("src/lib.rs");

    // With a test of the user's own failing, the change may not have been meant.
    let broken = before
        .replace("return 90", "return 190")
        .replace("{ 80 }", "{ 75 }");
    project.write("src/lib.rs", &broken);
    refresh().exits(3).says("the crate's own tests failed");
    assert_eq!(project.read("src/lib.rs"), broken);

    let meant = [
        ("{ 80 } else { 100 }", "{ 75 } else { 99 }"),
        ("{ \"again\" }", "{ \"more\" }"),
        (
            "async fn open(is_day: bool)",
            "fn open(is_day: bool, hour: u8)",
        ),
        ("{ 9 }", "{ hour }"),
    ];
    project.write("src/lib.rs", &before);
    meant
        .iter()
        .for_each(|(old, new)| project.edit("src/lib.rs", old, new));
    refresh()
        .exits(3)
        .says(
            "src/lib.rs: updated price_when_items_above_3
  - assert_eq!(price(false, 4), 80);
  + assert_eq!(price(false, 4), 75);\n",
        )
        .says("  + assert_eq!(till.ring(), \"more\");")
        .says("removed open_when_is_day: its call no longer compiles")
        .says("Updated 2 written tests and removed 2")
        .says("were left alone since they were edited or bear no checksum: pathcov_tests::mine");
    let after = project.read("src/lib.rs");
    let place = |text: &str| {
        let mut names = text.lines().filter(|line| line.starts_with("    fn "));
        names.position(|line| line.contains("price_when_items_above_3"))
    };
    assert_eq!(place(&after), place(&before));
    assert!(
        after.contains("assert_eq!(price(false, 0), 100);"),
        "{after}"
    );
    assert!(after.contains("assert_eq!(open(true, 0), 0);"), "{after}");
    for gone in ["block_on", "pathcov_helpers", "cfg(any())", "allow"] {
        assert!(!after.contains(gone), "`{gone}` in\n{after}");
    }
    project.edit("src/lib.rs", "(false, 0), 100", "(false, 0), 99");
    project.cargo(&["test", "--lib"]).exits(0);
    project.cargo(&["fmt", "--check"]).exits(0);
}

#[test]
fn a_refresh_that_the_gate_suggests_keeps_the_names_and_the_cases_of_tests() {
    let project = Project::library(
        "pub fn fee(n: u8) -> u8 { if n > 9 { 5 } else { 7 } }
        pub fn toll(n: u8) -> u8 { let zone = n / 8; if zone == 1 { 11 } else if zone == 2 { 12 } else { 13 } }\n",
    );
    project.pathcov(&["write", "--all-functions"]).exits(0);
    let written = project.read("src/lib.rs");
    assert_eq!(written.matches("fn toll_").count(), 1, "{written}");
    project.edit("src/lib.rs", "{ 5 }", "{ 6 }");
    project.edit("src/lib.rs", "{ 12 }", "{ 14 }");
    let gate = project.pathcov(&["test", "--all-functions"]).exits(3);
    gate.says("`cargo pathcov write --refresh --all-functions`");
    project.pathcov(&["write", "--refresh"]).says("Updated");
    // Of a test with three cases, one line changes.
    let (refreshed, is_code) = (project.read("src/lib.rs"), |it: &&str| {
        !it.contains("#[test]")
    });
    let lines = written
        .lines()
        .filter(is_code)
        .zip(refreshed.lines().filter(is_code));
    let mut changed = lines.skip(2).filter(|(old, new)| old != new).map(|it| it.1);
    assert!(
        changed.all(|it| it.ends_with(", 6);") || it.ends_with(", 14);")),
        "{refreshed}"
    );
    assert_eq!(refreshed.lines().count(), written.lines().count());
}
