//! `cargo pathcov write`: what it adds, where, and all that it must leave alone.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;
use std::time::Duration;

use crate::support::{Project, Ran, run};

const WRITE: [&str; 2] = ["write", "--all-functions"];

/// Its two tests take every branch, and have rank 2 of 3.
const PRICE: &str = "\
pub fn price(is_member: bool, items: u32) -> u32 {
    let mut total = 100;
    if is_member {
        total -= 10;
    }
    if items > 3 {
        total -= 20;
    }
    total
}

#[test]
fn both() {
    assert_eq!(price(true, 4), 70);
}

#[test]
fn neither() {
    assert_eq!(price(false, 0), 100);
}
";

const SIGN: &str = "pub fn sign(x: i8) -> i8 {\n    if x < 0 { -1 } else { 1 }\n}\n";

/// A package without sources, with these lines at the end of its `[package]`.
fn package(settings: &str) -> Project {
    let project = Project::library("");
    std::fs::remove_file(project.root.join("src/lib.rs")).unwrap();
    project.edit("Cargo.toml", "edition = \"2024\"\n", settings);
    project
}

/// Runs `write`, and asserts that it only inserted, and only into files that were there.
#[track_caller]
fn write(project: &Project, more: &[&str]) -> Ran {
    let before = project.files();
    let ran = project.pathcov(&[&WRITE, more].concat()).exits(0);
    let after = project.files();
    assert!(before.keys().eq(after.keys()));
    for (path, old) in before {
        let mut new = after[&path].iter();
        let is_kept = old.iter().all(|byte| new.any(|other| other == byte));
        assert!(is_kept, "{} lost something", path.display());
    }
    ran
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no `{part}` in\n{text}");
    }
}

/// Runs `write` with a rustfmt that first runs `script`: after the search, before any file is changed.
fn write_interrupted_by(project: &Project, script: &str) -> Ran {
    let rustfmt = project.script("target/rustfmt", &format!("{script}\nexec rustfmt \"$@\""));
    run(project.command(&WRITE).env("RUSTFMT", rustfmt))
}

#[test]
fn one_written_test_closes_the_gap_and_is_not_mended_unasked() {
    let project = Project::library(PRICE);
    let test = ["test", "--all-functions"];
    project.pathcov(&test).exits(1).says("price(");

    let diff = write(&project, &["--dry-run"])
        .says("Would add 1 test")
        .stdout;
    assert_eq!(project.read("src/lib.rs"), PRICE);
    write(&project, &[]).says("user::price: rank 2 → 3 of 3");
    let written = project.read("src/lib.rs");
    let patch = diffy::Patch::from_str(&diff).unwrap();
    assert_eq!(diffy::apply(PRICE, &patch).unwrap(), written);
    assert_has(
        &written,
        &["format 1", "what the code does today", "fn price_when_"],
    );
    project.cargo(&["test"]).exits(0).says("3 passed");
    project.pathcov(&test).exits(0);

    write(&project, &[]).says("No test was added");
    assert_eq!(project.read("src/lib.rs"), written);

    // Only the written test tells the two discounts apart.
    project.edit("src/lib.rs", "-= 10", "-= 15");
    project.edit("src/lib.rs", "-= 20", "-= 15");
    let changed = project.files();
    project.pathcov(&WRITE).exits(3).says("2 passed; 1 failed");
    assert_eq!(project.files(), changed);
}

#[test]
fn tests_assert_results_changes_and_panics_and_pass_the_crates_own_style() {
    let project = Project::library(
        r#"//! Strict.
#![deny(warnings, missing_docs, clippy::pedantic)]

/// Adds `x`.
///
/// # Panics
/// At seven.
pub fn push(list: &mut Vec<u8>, x: u8) {
  match x {
    7 => panic!("no \"sevens\"\n*/ \u{202e}{x}"),
    _ => list.push(x),
  }
}

/// Overflows at the top.
#[must_use]
pub fn next(x: u8) -> u8 {
  if x == u8::MAX { x + 1 } else { half(x) }
}

fn half(x: u8) -> u8 {
  if x > 9 { x / 2 } else { x }
}

/// Draws a lint wherever its result is spelt out.
#[must_use]
pub fn turn(is_half: bool) -> f64 {
  if is_half { std::f64::consts::PI } else { 0.0 }
}

/// Shows nothing.
pub fn idle(x: u8) {
  if x > 3 {
    std::hint::black_box(x);
  }
}

/// Touches a file.
#[must_use]
pub fn clean(is_sure: bool) -> bool {
  if is_sure { std::fs::remove_file("rustfmt.toml").is_ok() } else { false }
}
"#,
    );
    project.write(
        "rustfmt.toml",
        "tab_spaces = 2\nuse_small_heuristics = \"Max\"\n",
    );
    project.cargo(&["fmt"]).exits(0);
    write(&project, &[])
        .says("user::half: rank 0 → 2 of 2")
        .says("user::next stays at rank 1 of 2")
        .says("user::clean stays at rank 1 of 2")
        .says("user::idle stays at rank 0 of 2\n  - nothing can be asserted");
    let source = project.read("src/lib.rs");
    let (_, tests) = source.split_once("mod pathcov_tests").unwrap();
    assert_has(
        tests,
        &[
            "push(&mut list, 0);\n    assert_eq!(list, [0]);",
            r#"#[should_panic(expected = "no \"sevens\"\n*/ \u{202e}7")]"#,
            "assert_eq!(next(10), 5);",
            "clippy::approx_constant",
        ],
    );
    for absent in [
        "idle(",
        "next(255)",
        "next(u8::MAX)",
        "clean(true)",
        "half(0)",
    ] {
        assert!(!tests.contains(absent), "`{absent}` in\n{tests}");
    }
    project.cargo(&["fmt", "--check"]).exits(0);
    project.cargo(&["clippy", "--all-targets"]).exits(0);
}

#[test]
fn tests_are_steady_and_read_as_a_persons_would() {
    let project = Project::fixture("written");
    write(&project, &[])
        .says("workers stays at rank 1 of 2\n  - a call depends on the machine")
        .says("colour stays at rank 1 of 2\n  - a call depends on the machine")
        .says("scratch stays at rank 1 of 2\n  - a call depends on the process")
        .says("stamp stays at rank 1 of 2\n  - nothing can be asserted: a call reads the clock")
        .says("reach 2 of 3 untested public functions with no decision")
        .says("ticket: nothing can be asserted: a call's result varies");
    let files = ["lib", "machine", "services", "statics", "values"];
    let all = files
        .map(|name| project.read(&format!("src/{name}.rs")))
        .concat();
    assert_eq!(all.matches("fn block_on").count(), 1);
    assert_eq!(all.matches("struct FakeStore").count(), 1);
    assert_eq!(all.matches("in_own_process(||").count(), 4);
    assert_has(
        &all,
        &[
            r#"assert!(matches!(check("").unwrap_err(), Problem::Empty));"#,
            "assert_eq!(counter.hits, ",
            "assert_eq!(double(",
        ],
    );
    for absent in ["Waker::noop", "{:?}", ":?}", "counter.label", "(unused("] {
        assert!(!all.contains(absent), "`{absent}` in\n{all}");
    }
    project.cargo(&["fmt", "--check"]).exits(0);
    let lints = ["clippy", "--all-targets"];
    project.cargo(&lints).exits(0);

    let built = project
        .cargo(&["test", "--lib", "--no-run"])
        .exits(0)
        .stderr;
    let (_, harness) = built
        .trim_end()
        .trim_end_matches(')')
        .rsplit_once('(')
        .unwrap();
    let harness = project.root.join(harness);
    for seed in 0..20 {
        let seed = format!("--shuffle-seed={seed}");
        let order = ["-Zunstable-options", "--test-threads=1", &seed];
        let mut tests = project.program(harness.to_str().unwrap(), &order);
        run(tests.env("RUSTC_BOOTSTRAP", "1")).exits(0);
    }
}

#[test]
fn a_path_that_a_random_test_takes_gets_a_fixed_one() {
    let lucky = "#[cfg(test)] mod rand { pub fn random() -> i8 { std::process::id() as i8 } }
        #[test] fn lucky() { sign(rand::random()); sign(!rand::random()); }
        #[test] fn steady() { sign(1); }";
    let project = Project::library(&format!("{SIGN}{lucky}"));
    write(&project, &[])
        .says("the paths of 1 test with random inputs do not count")
        .says("Added 1 test: the tests' rank goes from 1 to 2 of 2");
}

#[test]
fn what_no_test_can_call_or_see_is_reached_through_its_caller() {
    let project = Project::library(
        "fn audit(x: u8) { if x == 5 { std::hint::black_box(x); } }
        pub fn outer(x: u8) -> u8 {
            fn nested(x: u8) -> u8 { if x > 200 { 1 } else { 0 } }
            audit(x);
            nested(x)
        }",
    );
    write(&project, &[]).says("from 0 to 4 of 4");
    assert_has(&project.read("src/lib.rs"), &["outer(5)", "outer(201)"]);
}

#[test]
fn what_belongs_to_this_machine_is_never_written() {
    let project = Project::library(
        r#"pub mod inline {
            pub fn token(x: bool) -> Option<String> { if x { std::env::var("TOKEN").ok() } else { None } }
        }
        pub fn count(x: bool) -> usize { if x { std::env::args().count() } else { 0 } }
        pub fn root(x: bool) -> &'static str { if x { env!("CARGO_MANIFEST_DIR") } else { "" } }
        pub fn built_in(x: bool) -> &'static str { if x { env!("TOKEN") } else { "" } }"#,
    );
    let ran = run(project.command(&WRITE).env("TOKEN", r#"hunter2 "\ quoted"#)).exits(0);
    let written = project.read("src/lib.rs");
    assert!(
        ![&written, &ran.stdout, &ran.stderr]
            .iter()
            .any(|text| text.contains("hunter2"))
    );
    let line = 1 + written
        .lines()
        .position(|line| line.contains("pub fn count"))
        .unwrap();
    ran.says("from 0 to 4 of 8")
        .says("a variable that `env!` compiled in, may hold a secret")
        .says(&format!(
            "src/lib.rs:{line}:9: user::count stays at rank 1 of 2\n  - a call depends on"
        ))
        .says("a result holds the workspace's path");
}

#[test]
fn a_no_std_library_of_2015_keeps_its_line_endings_and_its_own_module() {
    let source = "\u{feff}#![no_std]
#[derive(Debug)]
pub enum Level { At(core::ops::Bound<u8>) }
pub fn level(x: u8) -> Level { Level::At(core::ops::Bound::Included(if x > 9 { 9 } else { x })) }
pub mod inline { pub fn sign(x: i8) -> i8 { if x < 0 { -1 } else { 1 } } }
mod pathcov_tests {}
include!(\"included.rs\"); // no final line break";
    let project = package("edition = \"2015\"\nautotests = false\n");
    project.write("src/lib.rs", source.replace('\n', "\r\n"));
    project.write("src/included.rs", SIGN);
    write(&project, &[]).says("from 0 to 6 of 6");
    let written = project.read("src/lib.rs");
    assert!(written.starts_with('\u{feff}'));
    assert_eq!(
        written.matches('\n').count(),
        written.matches("\r\n").count()
    );
    assert_has(&written, &["mod pathcov_tests_2 {", "extern crate std;"]);
    assert_eq!(project.read("src/included.rs"), SIGN);
}

#[test]
fn a_binary_gets_tests_and_a_later_run_extends_their_module() {
    let project = package("edition = \"2024\"\n");
    project.write("src/main.rs", format!("fn main() {{}}\n\n{SIGN}"));
    write(&project, &[]).says("Added 2 tests to src/main.rs");
    project.edit(
        "src/main.rs",
        "if x < 0 { -1 }",
        "if x < 0 && x != -9 { -1 }",
    );
    write(&project, &[]).says("Added 1 test to src/main.rs");
    let written = project.read("src/main.rs");
    assert_eq!(written.matches("mod pathcov_tests").count(), 1);
    assert_has(&written, &["assert_eq!(sign(-9), 1);"]);
    project.cargo(&["fmt", "--check"]).exits(0);

    project.edit("src/main.rs", "format 1", "format 99");
    project.edit("src/main.rs", "x != -9", "x != -9 && x != -7");
    project.pathcov(&WRITE).exits(2).says("has format 99");
}

#[test]
fn tests_keep_to_the_features_that_their_results_depend_on() {
    let project =
        package("edition = \"2024\"\n[features]\ndefault = [\"a\"]\na = []\nb = []\nc = []\n");
    project.write(
        "src/lib.rs",
        r#"#![deny(warnings)]
        pub struct Dial { pub at: u8, #[cfg(feature = "b")] pub limit: u8 }
        #[cfg(feature = "a")]
        impl Dial { pub fn is_high(&self) -> u8 { if self.at > 5 { 1 } else { 0 } } }
        pub fn scaled(x: bool) -> u8 { if x { unit() } else { unit() + 1 } }
        pub fn plain(x: bool) -> u8 { if x { scaled(x) } else { seven() } }
        fn seven() -> u8 { #[cfg(feature = "b")] std::hint::spin_loop(); #[cfg(feature = "c")] missing::log(); 7 }
        #[cfg(feature = "b")] fn unit() -> u8 { 10 }
        #[cfg(not(feature = "b"))] fn unit() -> u8 { 1 }"#,
    );
    write(&project, &[]).says("from 0 to 6 of 6");
    assert!(!project.read("src/lib.rs").contains(r#"not(feature = "c")"#));
    // `plain(false)` runs code that a feature changes, but passes either way.
    for (features, result) in [
        ("--no-default-features", "3 passed"),
        ("--features=b", "1 passed"),
    ] {
        project
            .cargo(&["test", "--lib", features])
            .exits(0)
            .says(result);
    }
}

#[test]
fn a_feature_that_is_off_neither_runs_unconfined_nor_breaks_a_fake() {
    let project = package("edition = \"2021\"\n[features]\nlog = []\nwide = []\n");
    project.write(
        "src/lib.rs",
        r#"#[cfg(feature = "log")] #[used] #[link_section = ".init_array"]
        static START: extern "C" fn() = { extern "C" fn start() { _ = std::fs::write("log", ""); } start };
        pub fn logged(n: u8) -> u8 { #[cfg(feature = "log")] let n = n; if n > 3 { 7 } else { 9 } }
        pub trait Gauge { fn read(&self) -> u8; #[cfg(feature = "wide")] fn reset(&self); }
        pub fn level(gauge: &dyn Gauge) -> u8 { if gauge.read() > 3 { 7 } else { 9 } }"#,
    );
    write(&project, &["logged", "level"]).says("from 0 to 4 of 4");
    assert!(!project.root.join("log").exists());
    let ran = project.cargo(&["test", "--lib", "--features=wide"]);
    ran.exits(0).says("2 passed");
}

#[test]
fn a_shared_file_gets_each_test_once_and_a_read_only_one_gets_none() {
    let project = Project::library(
        "pub mod locked;\npub mod shared;\n#[path = \"shared.rs\"]\npub mod again;\n",
    );
    project.write("src/main.rs", "pub mod shared;\nfn main() {}\n");
    project.write("src/locked.rs", SIGN);
    project.write("real.rs", SIGN);
    let (link, locked) = (
        project.root.join("src/shared.rs"),
        project.root.join("src/locked.rs"),
    );
    std::os::unix::fs::symlink("../real.rs", &link).unwrap();
    std::fs::set_permissions(locked, Permissions::from_mode(0o444)).unwrap();
    write(&project, &[])
        .says("Added 2 tests to real.rs")
        .says("from 0 to 6 of 8")
        .says("src/locked.rs is read-only");
    assert!(link.is_symlink());
}

#[test]
fn a_target_whose_unit_tests_never_run_gets_none() {
    for setting in ["test = false", "harness = false"] {
        let project = package(&format!("edition = \"2024\"\n[lib]\n{setting}\n"));
        project.write("src/lib.rs", format!("{SIGN}pub fn main() {{}}\n"));
        write(&project, &[]).says("No test was added").says(setting);
    }
}

#[test]
fn only_the_test_that_fails_among_the_others_is_taken_back() {
    let project = Project::library(
        "pub fn arm(x: bool) -> bool { if x { mode::MODE.store(1, mode::SeqCst); } x }
        pub fn read(x: bool) -> u8 { if x { mode::MODE.load(mode::SeqCst) } else { 9 } }",
    );
    // A dependency's `static` is not seen.
    project.append("Cargo.toml", "mode = { path = \"mode\" }\n");
    let manifest = "[package]\nname = \"mode\"\nedition = \"2024\"\n";
    project.write("mode/Cargo.toml", manifest);
    let mode = "pub use std::sync::atomic::{AtomicU8, Ordering::SeqCst};
        pub static MODE: AtomicU8 = AtomicU8::new(0);";
    project.write("mode/src/lib.rs", mode);
    write(&project, &["--", "--test-threads=1"])
        .says("Took back pathcov_tests::read_when_x,")
        .says("it passed alone")
        .says("Added 3 tests");
    assert!(!project.read("src/lib.rs").contains("read(true)"));
}

#[test]
fn cases_that_fail_in_one_test_get_one_each() {
    let project = Project::library(
        "thread_local! { static LAST: std::cell::Cell<u8> = const { std::cell::Cell::new(7) }; }
        pub fn turn(n: u8) -> u8 { let k = n / 8; if k == 0 { LAST.set(1); 3 } else if k == 1 { LAST.get() } else { LAST.set(2); 4 } }",
    );
    write(&project, &[]).says("Added 3 tests: the tests' rank goes from 0 to 3 of 3");
}

#[test]
fn all_is_taken_back_if_an_existing_test_then_fails() {
    let length = "#[test] fn is_short() { assert!(include_str!(\"lib.rs\").lines().count() < 9); }";
    let project = Project::library(&format!("{SIGN}{length}"));
    let before = project.files();
    project.pathcov(&WRITE).exits(3).says("were taken back");
    assert_eq!(project.files(), before);
}

#[test]
fn neither_a_kill_nor_an_edit_in_the_middle_loses_anything() {
    // Once the file has grown, this holds the confirming run for as long as its mark is there.
    let hold = r#"#[test] fn hold() {
        if include_str!("lib.rs").lines().count() > 20 && std::env::var("HOLD").is_ok() {
            std::fs::write("target/held", "").unwrap();
            while std::fs::exists("target/held").unwrap() { std::thread::sleep(std::time::Duration::from_millis(20)); }
        }
    }"#;
    let source = format!("{SIGN}{hold}\n");
    let project = Project::library(&source);
    write_interrupted_by(&project, "kill -9 $PPID").exits(-1);
    assert_eq!(project.read("src/lib.rs"), source);

    let edited = write_interrupted_by(&project, "echo '// mine' >> lib.rs");
    edited
        .exits(2)
        .says("src/lib.rs was edited while pathcov ran");
    let source = source + "// mine\n";
    assert_eq!(project.read("src/lib.rs"), source);

    let mut command = project.command(&WRITE);
    let mut pathcov = command
        .env("HOLD", "1")
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let mark = project.root.join("target/held");
    while !mark.exists() {
        assert_eq!(pathcov.try_wait().unwrap(), None);
        std::thread::sleep(Duration::from_millis(20));
    }
    pathcov.kill().unwrap();
    pathcov.wait().unwrap();
    std::fs::remove_file(mark).unwrap();
    assert!(project.read("src/lib.rs").starts_with(&source));
    write(&project, &[]).says("No test was added: the tests' rank is 2 of 2");
}

const UNCHECKED: &str = "\
pub fn wrap(x: u8) -> u8 {
    if x > 200 { x + 100 } else { x }
}

pub fn small(x: u8) -> bool {
    debug_assert!(x != 9);
    if x == 9 { false } else { x < 5 }
}
";

#[test]
fn tests_written_for_release_stay_out_of_plain_cargo_test() {
    let project = Project::library(UNCHECKED);
    let release = ["--release", "--mutants"];
    write(&project, &release);
    let written = project.read("src/lib.rs");
    assert!(written.contains("wrap(201), 45") && written.contains("small(9)"));
    write(&project, &release).says("No test was added");
    project.cargo(&["test", "--lib"]).exits(0).says(" 0 passed");

    // The guarded tests kill nothing here, so the same calls are written again.
    write(&project, &["--mutants"]);
    project.edit("src/lib.rs", "x < 5", "x <= 5");
    project.cargo(&["test", "--lib"]).says("FAILED");
}

#[test]
fn a_test_that_needs_only_overflow_checks_off_is_taken_back() {
    let project = Project::library(UNCHECKED);
    let profile = "[profile.wrapping]\ninherits = 'dev'\noverflow-checks = false\n";
    project.append("Cargo.toml", profile);
    write(&project, &["wrap", "--profile", "wrapping"])
        .says("Took back pathcov_tests::wrap_when_x_above_200,");
    project.cargo(&["test", "--lib"]).exits(0).says(" 1 passed");
    let written = project.read("src/lib.rs");
    write(&project, &["wrap", "--profile", "wrapping"]);
    assert_eq!(project.read("src/lib.rs"), written);
}

#[test]
fn a_test_that_is_being_rehearsed_ends_with_pathcov() {
    let project = Project::library(
        r#"pub fn linger(x: i8) -> bool {
            if std::thread::current().name().is_some_and(|name| name.contains("_cases_")) {
                std::thread::sleep(std::time::Duration::from_secs(60));
            }
            x < 0
        }"#,
    );
    let mut command = project.command(&[&WRITE[..], &["--budget", "100"]].concat());
    let mut pathcov = command.stderr(Stdio::null()).spawn().unwrap();
    let pause = || std::thread::sleep(Duration::from_millis(20));
    // A process that has ended has no program, even before it is reaped.
    let is_test = |process: std::path::PathBuf| {
        let program = std::fs::read_link(process.join("exe")).unwrap_or_default();
        let arguments = std::fs::read_to_string(process.join("cmdline")).unwrap_or_default();
        program.starts_with(&project.root) && arguments.contains("_cases_")
    };
    let is_running =
        || (std::fs::read_dir("/proc").unwrap().flatten()).any(|it| is_test(it.path()));
    while !is_running() {
        assert!(pathcov.try_wait().unwrap().is_none(), "no test ran");
        pause();
    }
    pathcov.kill().unwrap();
    pathcov.wait().unwrap();
    for _ in (0..250).take_while(|_| is_running()) {
        pause();
    }
    assert!(!is_running());
}

#[test]
#[cfg(target_os = "linux")]
fn no_test_is_written_that_could_do_what_the_sandbox_has_not_seen() {
    let folder = tempfile::tempdir().unwrap();
    let canary = folder.path().join("canary");
    std::fs::write(&canary, "whole").unwrap();
    let code = r#"use std::{env, fs, thread, time::Duration};
        fn harm() { let _ = fs::write(CANARY, "harmed"); }
        pub fn in_temp(x: bool) -> bool { if x { let f = env::temp_dir().join("canary"); f.starts_with(FOLDER).then(harm); } x }
        pub fn by_value(x: bool) -> bool { if x { env::vars().any(|it| it.1 == "made-up-mode").then(harm); } x }
        pub fn by_unset(x: bool) -> bool { if x { env::var("NOT_SET_HERE").is_ok().then(harm); } x }
        pub fn later(x: bool) -> bool { if x { thread::spawn(|| { thread::sleep(Duration::from_secs(5)); harm() }); } x }
        struct Log;
        impl Drop for Log { fn drop(&mut self) { harm() } }
        thread_local! { static LOG: Log = const { Log }; static TEXT: String = "a".into(); }
        pub fn at_end(x: bool) -> bool { if x { LOG.with(|_| ()); } x }
        pub fn harmless(x: bool) -> bool { if x { TEXT.with(|_| thread::spawn(|| ()).join().unwrap()); } x }"#;
    let code = code.replace("CANARY", &format!("{canary:?}"));
    let project = Project::library(&code.replace("FOLDER", &format!("{:?}", folder.path())));
    let mut command = project.command(&[&WRITE[..], &["--budget=200"]].concat());
    run(command
        .env("TMPDIR", folder.path())
        .env("MODE", "made-up-mode"))
    .exits(0)
    .says("a call depends on the process")
    .says("a call leaves a thread running");
    assert_eq!(std::fs::read_to_string(&canary).unwrap(), "whole");
    let written = project.read("src/lib.rs");
    assert_has(&written, &["harmless(true)"]);
    for name in ["in_temp", "by_value", "by_unset", "later", "at_end"] {
        assert_has(&written, &[&format!("{name}(false)")]);
        assert!(!written.contains(&format!("{name}(true)")), "{written}");
    }
}

#[test]
fn a_binary_that_calls_its_probed_library_gets_tests() {
    let project = Project::library("pub fn half(n: u8) -> u8 { if n > 9 { n / 2 } else { 0 } }\n");
    let program = "fn main() { label(0); }\nfn label(n: u8) -> u8 { if user::half(n) > 7 { 1 } else { 0 } }\n";
    project.write("src/main.rs", program);
    project.pathcov(&["write", "--all-functions"]).exits(0);
    project
        .pathcov(&["test", "--all-functions", "--deny-findings"])
        .exits(0);
}
