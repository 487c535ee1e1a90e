//! Runs written tests confined, as cargo builds them from the user's files and with all their variables.
//!
//! That build is not the trial run's, and nothing runs unconfined before it has been seen to do no harm.
//! cargo starts this program as the runner of each harness.

use std::collections::{BTreeMap, HashSet};
use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use rayon::prelude::*;

use super::cargo_test;
use crate::cargo::{Invocation, Workspace};
use crate::os::launcher;

/// The runner's first argument.
const FLAG: &str = "--run-confined";

/// Starts a line of the runner's output, before a test's name and what it tried to do.
const STOPPED: &str = "pathcov stopped ";

/// How many tests are named on one command line, which the kernel limits.
const MOST_TOGETHER: usize = 1000;

/// What each test tried to do, by the name that its harness gives it.
pub type Stopped = BTreeMap<String, String>;

/// Has `cargo`, a `cargo test`, run those tests that `names` has [`within_module`]. `invocation` is any
/// for the same target. The inner error is cargo's output, where the tests do not compile.
pub fn run(
    workspace: &Workspace,
    invocation: &Invocation,
    mut cargo: Command,
    mut names: impl Iterator<Item = impl std::fmt::Display>,
) -> Result<Result<Stopped, String>> {
    let file = workspace.folder.join("confined-tests");
    fs_err::write(&file, names.join("\n"))?;
    let toolchain = invocation.toolchain()?;
    let triple = (invocation.triple_under(&toolchain)?.to_uppercase()).replace(['-', '.'], "_");
    // cargo splits the variable at white space, which this spelling of the program's path lacks.
    let runner = format!("/proc/{}/exe {FLAG}", std::process::id());
    cargo.env(format!("CARGO_TARGET_{triple}_RUNNER"), runner);
    let (has_run, output) = cargo_test::run(workspace, cargo, &[file.display().to_string()])?;
    if !has_run && cargo_test::fails_to_compile(&output) {
        return Ok(Err(output));
    }
    ensure!(has_run, "the written tests could not be run:\n{output}");
    let lines = output.lines();
    let stopped = lines.filter_map(|line| line.strip_prefix(STOPPED)?.split_once(' '));
    let owned = stopped.map(|(name, deed)| (name.into(), deed.into()));
    Ok(Ok(owned.collect()))
}

/// If cargo started this process as the runner of a harness, runs the tests that a file names.
pub fn run_if_asked(arguments: &[OsString]) -> Option<Result<()>> {
    let [_, flag, harness, .., names] = arguments else {
        return None;
    };
    (flag == FLAG).then(|| run_each(harness.as_ref(), names.as_ref()))
}

fn run_each(harness: &Path, names: &Path) -> Result<()> {
    let names = fs_err::read_to_string(names)?;
    let tests = tests_among(harness, &names.lines().collect())?;
    let harmless = tests.par_iter().map(|name| {
        let is_stopped = first_stopped(harness, &[name])?.is_some();
        Ok((!is_stopped).then_some(name))
    });
    let harmless: Vec<_> = harmless.collect::<Result<_>>()?;
    // One test may set a static that makes another do harm, as a logger's switch does.
    for together in &harmless.into_iter().flatten().chunks(MOST_TOGETHER) {
        let mut together = together.collect_vec();
        while together.len() > 1
            && let Some(at) = first_stopped(harness, &together)?
        {
            together.remove(at);
        }
    }
    Ok(())
}

/// The tests of `harness` that `names` has.
fn tests_among(harness: &Path, names: &HashSet<&str>) -> Result<Vec<String>> {
    // A program that has no written module may have no harness, and then asking it would run it.
    let program = fs_err::read(harness)?;
    let modules = names
        .iter()
        .filter_map(|name| name.split_inclusive("::").next());
    let has = |module: &str| memchr::memmem::find(&program, module.as_bytes()).is_some();
    if !modules.unique().any(has) {
        return Ok(Vec::new());
    }
    let listed = output(launcher::command(harness, false)?.args(["--list", "--format=terse"]))?;
    let tests = listed.lines().filter_map(|it| it.strip_suffix(": test"));
    let named = tests.filter(|name| names.contains(within_module(name)));
    Ok(named.map(String::from).collect())
}

/// Runs `tests` in turn in one confined process. Reports the one that was stopped, and gives its position.
fn first_stopped(harness: &Path, tests: &[&String]) -> Result<Option<usize>> {
    let mut command = launcher::command(harness, true)?;
    let printed = output(command.args(["--test-threads=1", "--exact"]).args(tests))?;
    let Some(deed) = launcher::forbidden_deed(&printed) else {
        return Ok(None);
    };
    let started = |name: &&String| printed.rfind(&format!("test {name} "));
    let latest = (tests.iter().map(started).position_max()).context("no test was named")?;
    println!("{STOPPED}{} {deed}", tests[latest]);
    Ok(Some(latest))
}

fn output(command: &mut Command) -> Result<String> {
    // Neither a backtrace nor a coverage profile is the test's doing. cargo's `[env]` may ask for them.
    command.envs([("RUST_BACKTRACE", "0"), ("LLVM_PROFILE_FILE", "/dev/null")]);
    let output = command.stdin(Stdio::null()).output()?;
    Ok(String::from_utf8_lossy(&output.stdout).into())
}

/// A test's own name after its module's, which is all that the text of the module tells.
pub fn within_module(name: &str) -> &str {
    let start = name.rmatch_indices("::").nth(1);
    &name[start.map_or(0, |(at, _)| at + "::".len())..]
}
