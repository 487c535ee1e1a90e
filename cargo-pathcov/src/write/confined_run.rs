//! Runs each new test confined, as cargo builds it from the user's files and with all their variables.
//!
//! That build is not the trial run's, and nothing runs unconfined before it has been seen to do no harm.
//! cargo starts this program as the runner of each harness.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::process::Stdio;

use anyhow::{Result, ensure};
use itertools::Itertools;
use rayon::prelude::*;

use super::confirmation::FailedTest;
use super::layout::{self, Block};
use crate::cargo::{Cargo, resource_failure};
use crate::os;
use crate::project::{CrateBuild, Project};

/// The runner's first argument.
const FLAG: &str = "--run-confined";

/// Starts a line of the runner's output, before a test's name and what it tried to do.
const STOPPED: &str = "pathcov stopped ";

/// The new tests that tried to do what is forbidden.
pub fn run(project: &Project, blocks: &[Block]) -> Result<Vec<FailedTest>> {
    let has_new_tests = |build: &&CrateBuild| {
        build.has_harness()
            && build.settings.search.sandboxed
            && !layout::edits(blocks, &build.krate).0.is_empty()
    };
    let invocations = (project.builds().filter(has_new_tests)).map(|it| &it.compilation.invocation);
    let Some(first) = invocations.clone().next() else {
        return Ok(Vec::new());
    };
    let targets = invocations.map(|it| match it.variable("CARGO_BIN_NAME") {
        Some(name) => format!("--bin={name}"),
        None => "--lib".into(),
    });
    let named = |block: &Block| {
        let tests = block.tests();
        (tests.map(|(case, name)| (format!("{}::{name}", block.point.module), *case))).collect_vec()
    };
    let cases: HashMap<String, Vec<usize>> = blocks.iter().flat_map(named).into_group_map();
    let names = tempfile::NamedTempFile::new_in(&project.workspace.folder)?;
    fs_err::write(names.path(), cases.keys().join("\n"))?;

    let triple = (first.triple_under(&first.toolchain()?)?.to_uppercase()).replace(['-', '.'], "_");
    // cargo splits the variable at white space, which this spelling of the program's path lacks.
    let runner = format!("/proc/{}/exe {FLAG}", std::process::id());
    let mut cargo = Cargo::plain(project.workspace)?.command(&["test"])?;
    cargo
        .args(targets.unique())
        .args(["--color=never", "--"])
        .arg(names.path())
        .env(format!("CARGO_TARGET_{triple}_RUNNER"), runner)
        .env("RUST_BACKTRACE", "0")
        .stdin(Stdio::null());
    let mut output = String::new();
    let status = os::run_tests(cargo, true, |line| output += &String::from_utf8_lossy(line))?;
    // What does not compile cannot run, and the confirmation reports it.
    if output.contains("error: could not compile") {
        resource_failure::check_text(&output)?;
    } else {
        ensure!(
            status.success(),
            "the new tests could not be run:\n{output}"
        );
    }
    let lines = output.lines();
    let stopped = lines.filter_map(|line| line.strip_prefix(STOPPED)?.split_once(' '));
    let failed = stopped.flat_map(|(name, deed)| {
        let cases = cases.get(within_module(name)).into_iter().flatten();
        cases.map(move |&case| FailedTest {
            case,
            name: name.into(),
            reason: format!("it would {deed}"),
        })
    });
    Ok(failed.collect())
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
    let output = |arguments: &[&str], is_confined| -> io::Result<String> {
        let mut test = os::launcher::command(harness, is_confined)?;
        let output = test.args(arguments).stdin(Stdio::null()).output()?;
        Ok(String::from_utf8_lossy(&output.stdout).into())
    };
    let listed = output(&["--list", "--format=terse"], false)?;
    let tests = listed.lines().filter_map(|it| it.strip_suffix(": test"));
    let new = tests.filter(|name| names.contains(within_module(name)));
    new.collect_vec().into_par_iter().try_for_each(|name| {
        if let Some(deed) = os::launcher::forbidden_deed(&output(&["--exact", name], true)?) {
            println!("{STOPPED}{name} {deed}");
        }
        Ok(())
    })
}

/// A test's own name after its module's, which is all that the text of the module tells.
fn within_module(name: &str) -> &str {
    let start = name.rmatch_indices("::").nth(1);
    &name[start.map_or(0, |(at, _)| at + "::".len())..]
}
