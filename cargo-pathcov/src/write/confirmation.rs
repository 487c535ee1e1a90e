//! Runs plain `cargo test` on the files as they now are, once the new tests have run confined.

use std::collections::HashSet;
use std::process::Command;

use anyhow::Result;
use itertools::Itertools;
use pathcov_flow::tokens::words;

use super::cargo_test::{self, failed_names};
use super::confined_run::{self, Confined};
use super::layout::{self, Block};
use crate::cargo::{self, Cargo, Workspace};
use crate::progress::Stage;
use crate::project::Project;

pub enum Confirmation {
    Passed,
    Failed(Vec<FailedTest>),
    /// cargo succeeded, but did not name each new test.
    Unnamed,
    /// A harness exited with success before its tests had ended, and before the new ones had run.
    CutShort,
    /// No new test is to blame by itself. This is what cargo printed.
    Broken(String),
}

/// A new test that failed once it was in place.
#[derive(Clone)]
pub struct FailedTest {
    /// The index of its case.
    pub case: usize,
    /// As the harness prints it.
    pub name: String,
    /// What it does, to follow "which".
    pub fault: String,
    pub reason: &'static str,
}

/// The existing unit and integration tests run too, since a new test may share state with them.
pub fn run(project: &Project, blocks: &[Block], arguments: &[String]) -> Result<Confirmation> {
    let _stage = Stage::start("Confirming", "the new tests");
    let workspace = project.workspace;
    let targets = workspace.flags.test_targets();
    let run = |cargo: Command, arguments: &[String]| {
        cargo_test::run(workspace, cargo, arguments)
            .map(|(has_passed, output)| judge(has_passed, &output, blocks))
    };
    let plain = Cargo::plain(workspace)?;
    let only_new = match confine(project, blocks, plain.libtest_command(&targets)?)? {
        Ok(only_new) => only_new,
        Err(refusal) => return Ok(refusal),
    };
    let mut confirmed = run(plain.test_command(&targets)?, arguments)?;
    // The user's arguments may have filtered them out.
    if matches!(confirmed, Confirmation::Unnamed) {
        confirmed = run(plain.test_command(&targets)?, &only_new)?;
    }
    if !confirmed.has_passed() || !workspace.flags.change_profile() {
        return Ok(confirmed);
    }
    // No `cfg` tells of overflow checks, so only a run shows what the ordinary profile makes of the
    // new tests. The user's own may be meant for this profile alone, and are left out.
    // One test at a time, none can disturb another.
    match confine(project, blocks, in_ordinary_profile(workspace, &targets))? {
        Ok(only_new) => {
            let arguments = [only_new, vec!["--test-threads=1".into()]].concat();
            run(in_ordinary_profile(workspace, &targets), &arguments)
        }
        Err(refusal) => Ok(refusal),
    }
}

/// Runs the new tests of the build that `cargo` makes confined. Gives the harness's arguments that
/// select them and no earlier test, which may do harm by now. The error is why they may not run.
fn confine(
    project: &Project,
    blocks: &[Block],
    cargo: Command,
) -> Result<Result<Vec<String>, Confirmation>> {
    let builds = project.builds().filter(|it| it.settings.search.sandboxed);
    let (builds, mut files) = (builds.collect_vec(), HashSet::new());
    for build in &builds {
        let origins = layout::edits(blocks, &build.krate).1;
        files.extend(origins.iter().map(|(block, _)| &block.point.path));
    }
    let confined = blocks.iter().filter(|it| files.contains(&it.point.path));
    let cases = confined.flat_map(|block| {
        let tests = block.cases();
        tests.map(|(case, name)| (format!("{}::{name}", block.point.module), case))
    });
    let cases = cases.into_group_map();
    let Some(build) = builds.first().filter(|_| !cases.is_empty()) else {
        return Ok(Ok(modules_of(blocks)));
    };
    let invocation = &build.compilation.invocation;
    let stopped = match confined_run::run(project.workspace, invocation, cargo, cases.keys())? {
        Ok(Confined { stopped, harmless }) if stopped.is_empty() => {
            // With no filter at all, every test would run. No test has the name of a module.
            let filters = modules_of(blocks).into_iter().chain(harmless);
            return Ok(Ok(filters.chain(["--exact".into()]).collect()));
        }
        Ok(Confined { stopped, .. }) => stopped,
        Err(output) => return Ok(Err(Confirmation::Broken(output))),
    };
    let failed = stopped.iter().flat_map(|(name, deed)| {
        let cases = cases[confined_run::within_module(name)].iter();
        cases.map(move |&case| FailedTest {
            case,
            name: name.clone(),
            fault: format!("would {deed}"),
            reason: "it takes another branch than its call did in the sandbox",
        })
    });
    Ok(Err(Confirmation::Failed(failed.collect())))
}

impl Confirmation {
    /// A test that is not named when it is asked for has a `cfg` that leaves it out of that build.
    pub fn has_passed(&self) -> bool {
        matches!(self, Confirmation::Passed | Confirmation::Unnamed)
    }
}

/// `cargo test` as a user would run it, but in pathcov's target folder.
fn in_ordinary_profile(workspace: &Workspace, targets: &[String]) -> Command {
    let mut cargo = cargo::program();
    cargo
        .arg("test")
        .args(workspace.flags.for_plain_testing())
        .args(targets)
        .arg("--target-dir")
        .arg(&workspace.folder)
        .args(cargo::build_dir_flag(&workspace.folder));
    cargo
}

/// The harness's arguments for the modules of `blocks`.
fn modules_of(blocks: &[Block]) -> Vec<String> {
    let filters = blocks
        .iter()
        .map(|block| format!("{}::", block.point.module));
    filters.unique().collect()
}

fn judge(has_passed: bool, output: &str, blocks: &[Block]) -> Confirmation {
    if has_passed {
        return judge_success(output, blocks);
    }
    let failures = failed_tests(output, blocks);
    if failures.is_empty() {
        let lines = output.split_inclusive('\n');
        let for_people = lines.filter(|line| !line.starts_with(r#"{"reason":"#));
        return Confirmation::Broken(for_people.collect());
    }
    Confirmation::Failed(failures)
}

/// A test that calls `process::exit(0)` ends its harness, and cargo takes that for success.
fn judge_success(output: &str, blocks: &[Block]) -> Confirmation {
    let named: HashSet<&str> = words(output).collect();
    let mut tests = blocks.iter().flat_map(Block::cases);
    let is_start =
        |line: &&str| line.starts_with("running ") && line.trim_end_matches('s').ends_with(" test");
    let started = output.lines().filter(is_start).count();
    if tests.all(|(_, name)| named.contains(name.as_str())) {
        Confirmation::Passed
    } else if output.matches("test result: ").count() < started {
        Confirmation::CutShort
    } else {
        Confirmation::Unnamed
    }
}

/// The tests of `blocks` that the harness's `output` reports as failed.
fn failed_tests(output: &str, blocks: &[Block]) -> Vec<FailedTest> {
    let failed = failed_names(output);
    let mut tests = Vec::new();
    for block in blocks {
        for (case, name) in block.cases() {
            if let Some(names) = failed.get(&(name.as_str(), block.point.module.as_str())) {
                // It had the user's variables, so its message may hold a secret.
                tests.push(FailedTest {
                    case,
                    name: names[0].into(),
                    fault: "fails under `cargo test`".into(),
                    reason: "it passed alone, so it may depend on a variable, the profile or another test",
                });
            }
        }
    }
    tests
}
