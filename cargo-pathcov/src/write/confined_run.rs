//! Runs written tests confined, as cargo builds them from the user's files and with all their variables.
//!
//! That build is not the trial run's, and nothing runs unconfined before it has been seen to do no harm.
//! cargo starts this program as the runner of each harness.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Result, ensure};
use itertools::Itertools;
use rayon::prelude::*;

use super::cargo_test;
use crate::cargo::{Invocation, Workspace};
use crate::config::WRITTEN_MODULE;
use crate::os::launcher;

/// The runner's first argument.
const FLAG: &str = "--run-confined";

/// Starts a line of the runner's output, before a test's name and what it tried to do.
const STOPPED: &str = "pathcov stopped ";

/// Starts a line before the name of a test that did no harm alone.
const HARMLESS: &str = "pathcov ran ";

/// How many tests run at the same time, where each has a thread to itself.
const MOST_THREADS: usize = 64;

/// How many tests are named on one command line, which the kernel limits.
const MOST_TOGETHER: usize = 1000;

/// What each test tried to do, by the name that its harness gives it.
pub type Stopped = BTreeMap<String, String>;

#[derive(Default)]
pub struct Confined {
    pub stopped: Stopped,
    /// The others that were asked for, as their harnesses name them.
    pub harmless: BTreeSet<String>,
}

/// Has `cargo`, a `cargo test`, run those tests that `names` has [`within_module`]. `invocation` is any
/// for the same target. The inner error is cargo's output, where the tests do not compile.
pub fn run(
    workspace: &Workspace,
    invocation: &Invocation,
    mut cargo: Command,
    mut names: impl Iterator<Item = impl std::fmt::Display>,
) -> Result<Result<Confined, String>> {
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
    ensure!(
        has_run,
        "the written tests could not be run:\n{}",
        without_messages(&output)
    );
    let after = |start| output.lines().filter_map(move |it| it.strip_prefix(start));
    let deeds = after(STOPPED).filter_map(|it| it.split_once(' '));
    let stopped: Stopped = deeds
        .map(|(name, deed)| (name.into(), deed.into()))
        .collect();
    let harmless = after(HARMLESS).filter(|&it| !stopped.contains_key(it));
    let harmless = harmless.map(String::from).collect();
    Ok(Ok(Confined { stopped, harmless }))
}

/// cargo's JSON messages hold the variables that build scripts set, which may be secrets. A kill may
/// have cut the last one short.
fn without_messages(output: &str) -> String {
    output.lines().filter(|it| !it.starts_with('{')).join("\n")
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
    let names: HashSet<&str> = names.lines().collect();
    let is_named = |test: &str| names.contains(within_module(test));
    let tests = written_tests(harness)?;
    let harmless = tests.par_iter().map(|test| {
        if is_named(test) {
            if let Some((_, deed)) = first_stopped(harness, &[test])? {
                println!("{STOPPED}{test} {deed}");
                return Ok(None);
            }
            println!("{HARMLESS}{test}");
        }
        Ok(Some(test))
    });
    let harmless: Vec<_> = harmless.collect::<Result<_>>()?;
    let harmless = harmless.into_iter().flatten().collect_vec();
    // They will run unconfined both with the earlier tests and without them.
    let only_named = harmless.iter().copied().filter(|it| is_named(it));
    let selections = [only_named.collect_vec(), harmless];
    for selection in selections.iter().dedup() {
        for together in selection.chunks(MOST_TOGETHER) {
            run_together(harness, together.to_vec(), &is_named)?;
        }
    }
    Ok(())
}

/// One test may set a static that makes another do harm, as a logger's switch does.
fn run_together(
    harness: &Path,
    mut together: Vec<&String>,
    is_named: &dyn Fn(&str) -> bool,
) -> Result<()> {
    while together.len() > 1
        && together.iter().any(|it| is_named(it))
        && let Some((at, deed)) = first_stopped(harness, &together)?
    {
        // An earlier test that does the same alone is the user's affair.
        let is_provoked = first_stopped(harness, &together[at..=at])?.is_none();
        let culprit = together[..=at].iter().rposition(|it| is_named(it));
        match culprit.filter(|_| is_provoked) {
            Some(culprit) => println!("{STOPPED}{} {deed}", together.remove(culprit)),
            None => _ = together.remove(at),
        }
    }
    // In turn, a test meets only what those before it have set.
    while together.iter().any(|it| is_named(it))
        && let Some((culprits, deed)) = stopped_at_once(harness, &together)?
    {
        let named = culprits.iter().filter(|it| is_named(it));
        named.for_each(|test| println!("{STOPPED}{test} {deed}"));
        together.retain(|it| !culprits.contains(it));
    }
    Ok(())
}

/// Runs `tests` side by side in one confined process. If that is stopped, gives the deed, and as
/// few of them as were seen to do it.
fn stopped_at_once<'t>(
    harness: &Path,
    tests: &[&'t String],
) -> Result<Option<(Vec<&'t String>, String)>> {
    let deed_of = |tests: &[&String]| -> Result<Option<String>> {
        let printed = run_confined(harness, tests, MOST_THREADS)?;
        Ok(launcher::forbidden_deed(&printed).map(String::from))
    };
    let Some(deed) = deed_of(tests)? else {
        return Ok(None);
    };
    let (mut culprits, mut size) = (tests.to_vec(), tests.len());
    while size > 1 {
        size = size.div_ceil(2);
        for part in culprits.clone().chunks(size) {
            let rest = culprits.iter().copied().filter(|it| !part.contains(it));
            let rest = rest.collect_vec();
            if !rest.is_empty() && deed_of(&rest)?.is_some() {
                culprits = rest;
            }
        }
    }
    Ok(Some((culprits, deed)))
}

/// The tests in the written modules of `harness`, in the order in which it runs them.
fn written_tests(harness: &Path) -> Result<Vec<String>> {
    // A program that has no written module may have no harness, and then asking it would run it.
    if memchr::memmem::find(&fs_err::read(harness)?, WRITTEN_MODULE.as_bytes()).is_none() {
        return Ok(Vec::new());
    }
    let listed = output(
        launcher::command(harness, launcher::Confined::Never)?.args(["--list", "--format=terse"]),
    )?;
    let tests = listed.lines().filter_map(|it| it.strip_suffix(": test"));
    let written = tests.filter(|name| within_module(name).starts_with(WRITTEN_MODULE));
    Ok(written.map(String::from).collect())
}

/// Runs `tests` in turn in one confined process. Gives the position of one that was stopped, and its deed.
fn first_stopped(harness: &Path, tests: &[&String]) -> Result<Option<(usize, String)>> {
    let printed = run_confined(harness, tests, 1)?;
    let started = |name: &&String| printed.rfind(&format!("test {name} "));
    let latest = tests.iter().map(started).position_max();
    Ok(latest.zip(launcher::forbidden_deed(&printed).map(String::from)))
}

fn run_confined(harness: &Path, tests: &[&String], threads: usize) -> Result<String> {
    let mut command = launcher::command(harness, launcher::Confined::FromMain)?;
    command.arg(format!("--test-threads={threads}"));
    output(command.arg("--exact").args(tests))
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_shows_no_variable_of_a_build_script() {
        let message = r#"{"reason":"build-script-executed","env":[["TOKEN","secret"]]}"#;
        let output = format!("{message}\nerror: test failed\n{}", &message[..59]);
        assert_eq!(without_messages(&output), "error: test failed");
    }
}
