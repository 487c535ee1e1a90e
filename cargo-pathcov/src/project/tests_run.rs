//! Builds and runs the crate's own tests, with probes.

use anyhow::{Result, bail};

use super::Project;
use crate::build::cargo::{Cargo, TestRun};
use crate::build::wrapper::Record;
use crate::failure::Failure;
use crate::project::selection::Selection;
use crate::workspace::Workspace;
use crate::{files, recorded};

impl<'a> Project<'a> {
    /// `arguments` go to the test harness.
    pub fn test(
        workspace: &'a Workspace,
        selection: &Selection,
        arguments: &[String],
    ) -> Result<Self> {
        let mut cargo = Cargo::probed(workspace)?;
        let folder = workspace.folder.join("recorded");
        let mut targets = workspace.flags.test_targets();
        targets.extend(workspace.flags.doc.then(|| "--doc".into()));
        loop {
            let mut project = Project::read(workspace, selection, build(&mut cargo, workspace)?)?;
            project.run.tests = true;
            files::empty_folder(&folder)?;
            // An empty diff or shard needs no tests.
            if project
                .members
                .iter()
                .any(|member| !member.units.is_empty())
            {
                let mut tests = cargo.test_command(&targets)?;
                tests.arg("--").args(arguments);
                tests.env(recorded::FOLDER_VARIABLE, &folder);
                tests.env("RUST_MIN_STACK", test_stack().to_string());
                match cargo.run_tests(tests)? {
                    TestRun::Passed => {}
                    TestRun::Failed => bail!(Failure::Crate("the crate's own tests failed".into())),
                    TestRun::Replanned => continue,
                }
            }
            project.recorded = Some(recorded::read(&folder)?);
            return Ok(project);
        }
    }
}

/// The bytes of stack for a test's thread. Probes enlarge each call, most of all when unoptimised.
pub fn test_stack() -> usize {
    let usual = std::env::var("RUST_MIN_STACK")
        .ok()
        .and_then(|bytes| bytes.parse().ok());
    usual.unwrap_or(2usize << 20).saturating_mul(16)
}

/// Builds the tests, and gives a record of each selected library and binary.
fn build(cargo: &mut Cargo, workspace: &Workspace) -> Result<Vec<Record>> {
    let flags = &workspace.flags;
    // `--doc` cannot be combined with `--no-run`.
    let targets = if flags.doc {
        vec!["--lib".into()]
    } else {
        flags.test_targets()
    };
    let mut records = cargo.build(&["test", "--no-run"], &targets)?;
    let has_record = |root| {
        records
            .iter()
            .any(|record| !record.is_test() && record.invocation.absolute_root() == root)
    };
    // What no test links, or `cfg(test)` leaves out, is untested and must be reported as that.
    let is_missing = workspace
        .selected()
        .any(|target| !has_record(target.root.clone()));
    if is_missing || flags.doc {
        records.extend(cargo.build(&["build"], &flags.measured_targets())?);
    }
    Ok(records)
}
