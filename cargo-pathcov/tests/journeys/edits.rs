//! An edit costs what it touches, and what outlasts it never makes a false pass.

use pathcov_report::{Report, Status};

use crate::support::{Project, files_below, function};

const SOURCE: &str = "
fn limit() -> u8 { 5 }
pub fn dead(x: u8) -> u8 { if x > 9 && x < limit() { 1 } else { 0 } }
pub fn half(x: u8) -> u8 { if x > 3 { 100 / (x - 7) } else { 0 } }
#[test]
fn both() { assert_eq!([dead(0), dead(200), half(0)], [0; 3]); }
";

/// A short search does not find its path.
const RARE: &str = "
pub fn rare(x: u64) -> u8 { if x.wrapping_mul(x ^ 0x9e37_79b9).rotate_left(23).checked_ilog2() == Some(2) { 1 } else { 0 } }
";

fn tested(project: &Project, code: i32) -> Report {
    project
        .json(&["test", "--lib", "--all-functions"])
        .exits(code)
        .report()
}

fn has_worker(project: &Project) -> bool {
    let files = files_below(&project.root.join("target/pathcov/crates"));
    files.iter().any(|file| file.ends_with("cache/worker"))
}

#[test]
fn a_verdict_on_tests_searches_only_for_what_fails_and_not_again_after_a_comment() {
    let project = Project::library(SOURCE);
    let first = tested(&project, 1);
    let (dead, half) = (function(&first, "dead"), function(&first, "half"));
    assert_eq!((dead.status, dead.executions), (Status::Covered, 0));
    assert_eq!(
        (half.status, has_worker(&project)),
        (Status::Untested, true)
    );

    project.edit("src/lib.rs", "if x > 3 {", "// Why.\nif x > 3 {");
    let warm = tested(&project, 1);
    assert!(!has_worker(&project));
    let cold = project
        .json(&["test", "--lib", "--all-functions", "--fresh"])
        .report();
    for name in ["dead", "half"] {
        let (warm, cold) = (function(&warm, name), function(&cold, name));
        assert_eq!(
            (warm.bound, &warm.basis, &warm.findings),
            (cold.bound, &cold.basis, &cold.findings)
        );
    }
    assert!(!function(&warm, "half").findings.is_empty());

    project
        .pathcov(&["baseline", "--only", "test", "--lib", "--all-functions"])
        .exits(0);
    project.edit("src/lib.rs", "100 /", "99 /");
    assert_eq!(
        function(&tested(&project, 0), "half").status,
        Status::Baselined
    );
    assert!(!has_worker(&project));

    project.edit("src/lib.rs", "{ 5 }", "{ 50 }");
    let report = tested(&project, 1);
    assert_eq!(function(&report, "dead").bound, 3);
}

#[test]
fn a_hint_outlasts_an_edit_only_of_code_that_its_call_cannot_run() {
    let project = Project::library(
        "pub struct Step;
        impl std::ops::Neg for Step { type Output = u8; fn neg(self) -> u8 { limit() } }
        fn limit() -> u8 { 5 }
        pub fn other() -> u8 { 1 }
        pub fn at(x: u8) -> u8 { if x == -Step { 1 } else { 0 } }
        #[test] fn zero() { assert_eq!(at(0), 0) }",
    );
    let hint = || {
        function(&tested(&project, 1), "at").basis[1]
            .call
            .clone()
            .unwrap()
    };
    assert_eq!(hint(), "at(5)");
    project.edit("src/lib.rs", "u8 { 1 }", "u8 { 2 }");
    assert_eq!((hint(), has_worker(&project)), ("at(5)".into(), false));
    project.edit("src/lib.rs", "{ 5 }", "{ 6 }");
    assert_eq!(hint(), "at(6)");
}

#[test]
fn a_search_that_read_a_file_is_reused_as_a_hint_but_never_beside_a_waiver() {
    let project = Project::library(
        r#"pub fn mode(n: u8) -> u8 {
            if n < 9 { return 0 }
            if std::fs::metadata("switch").is_ok() { 1 } else { 2 }
        }
        #[test] fn small() { assert_eq!(mode(0), 0) }"#,
    );
    tested(&project, 1);
    project.append("src/lib.rs", "// Why.\n");
    tested(&project, 1);
    assert!(!has_worker(&project));

    let waiver = "[package.metadata.pathcov.functions.mode]
        waive = [{ relation = '`n < 9` is never false', reason = 'callers' }]";
    project.append("Cargo.toml", waiver);
    for comment in ["// One.\n", "// Two.\n"] {
        project.append("src/lib.rs", comment);
        assert_eq!(
            function(&tested(&project, 1), "mode").status,
            Status::Refuted
        );
        assert!(has_worker(&project));
    }
}

#[test]
fn a_proof_does_not_outlast_an_edit_that_no_name_shows() {
    let project = Project::library(
        "pub struct Step(pub u8);
        impl std::ops::Neg for Step { type Output = u8; fn neg(self) -> u8 { self.0 & 1 } }
        pub fn by_operator(x: u8) -> u8 { if -Step(x) > 1 { 1 } else { 0 } }
        pub fn by_line(x: u8) -> u8 { if x > 1 && line!() > 4 { 1 } else { 0 } }",
    );
    let ranks = || {
        let report = project.json(&["--all-functions"]).report();
        ["by_operator", "by_line"].map(|name| function(&report, name).bound)
    };
    assert_eq!(ranks(), [1, 2]);
    project.edit("src/lib.rs", "& 1", "& 3");
    assert_eq!(ranks(), [2, 2]);
    project.edit("src/lib.rs", "pub fn by_line", "\npub fn by_line");
    let report = project.json(&["--all-functions"]).exits(0).report();
    let paths = &function(&report, "by_line").basis;
    assert!(paths.iter().any(|path| path.vector == [1, 1, 0, 1, 0]));
}

#[test]
fn a_proof_outlasts_a_comment_unless_another_crate_s_macro_sees_the_line_move() {
    let source = "pub fn at(x: u8) -> u8 { if x > 1 && dep::is_below!() { 1 } else { 0 } }\n";
    let project = Project::library(source);
    project.append("Cargo.toml", "[dependencies.dep]\npath = 'dep'\n");
    project.write(
        "dep/Cargo.toml",
        "[package]\nname = 'dep'\nedition = '2024'\n",
    );
    let is_below = "#[macro_export] macro_rules! is_below { () => { line!() > 1 } }";
    project.write("dep/src/lib.rs", is_below);
    let run = || {
        let report = project.json(&["--all-functions", "--budget=100"]).report();
        let files = files_below(&project.root.join("target/pathcov/crates"));
        let has_proved = (files.iter()).any(|it| it.to_string_lossy().contains("proof-result"));
        let paths = &function(&report, "at").basis;
        (has_proved, paths.iter().any(|it| it.vector[3] > 0))
    };
    assert_eq!(run(), (true, false));
    project.append("src/lib.rs", "// Below.\n");
    assert_eq!(run(), (false, false));
    project.edit("src/lib.rs", "pub fn", "// Above.\npub fn");
    assert_eq!(run(), (true, true));
}

#[test]
fn an_edit_reaches_a_location_a_label_and_a_waiver() {
    let project = Project::library(
        "use std::panic::Location as Place;
        const LINE: u32 = Place::caller().line();
        pub fn by_location(x: u8) -> u8 { if (x > 1) & (LINE > 2) { 1 } else { 0 } }
        fn check(x: u8) { assert!(x < 8) }
        pub fn labelled(x: u8) -> u8 { check(x); if x > 7 { 1 } else { 0 } }
        pub mod apart {
            pub struct Flag(pub u8);
            impl std::ops::Not for Flag { type Output = bool; fn not(self) -> bool { std::hint::black_box(false) } }
            pub struct Holder { pub inner: Flag }
        }
        pub fn waived(it: apart::Holder) -> u8 { if !it.inner { unreachable!() } 0 }
        #[test] fn all() { by_location(0); labelled(0); waived(apart::Holder { inner: apart::Flag(0) }); }",
    );
    let first = tested(&project, 0);
    assert_eq!(function(&first, "labelled").relations[0].detail, None);
    project.edit("src/lib.rs", "const LINE", "\nconst LINE");
    assert_eq!(function(&tested(&project, 1), "by_location").bound, 2);
    project.edit("src/lib.rs", "assert!", "debug_assert!");
    project.edit("src/lib.rs", "std::hint::black_box(false)", "self.0 == 7");
    let last = tested(&project, 1);
    assert!(function(&last, "labelled").relations[0].detail.is_some());
    assert_eq!(function(&last, "waived").status, Status::Refuted);
}

#[test]
fn a_hard_won_input_outlasts_a_rename_a_new_seed_and_a_clean_checkout() {
    let project = Project::library(RARE);
    let settings =
        "[package.metadata.pathcov]\ncorpus = 'corpus'\nall-functions = true\nbudget = 50\n";
    project.append("Cargo.toml", settings);
    let example = "[package.metadata.pathcov.functions.rare]\nexample = ['EXAMPLE']\n";
    let solves = |x: &u64| {
        x.wrapping_mul(x ^ 0x9e37_79b9)
            .rotate_left(23)
            .checked_ilog2()
            == Some(2)
    };
    let input = (1..1 << 23).map(|high| high << 41).find(solves).unwrap();
    let example = example.replace("EXAMPLE", &input.to_string());
    project.append("Cargo.toml", &example);
    project.pathcov(&[]).exits(0);

    project.edit("Cargo.toml", &example, "");
    project.edit("src/lib.rs", "fn rare", "fn scarce");
    project.write(
        "corpus/user.jsonl",
        project.read("corpus/user.jsonl").replace('\n', "\r\n"),
    );
    std::fs::remove_dir_all(project.root.join("target")).unwrap();
    let report = project.json(&["--seed", "9"]).exits(0).report();
    assert_eq!(function(&report, "scarce").rank, 2);
    assert!(function(&report, "scarce").executions <= 2);

    project.write("corpus/user.jsonl", "{\"version\":2}\n");
    project
        .pathcov(&["--seed", "10"])
        .exits(2)
        .says("newer than this pathcov");
}
