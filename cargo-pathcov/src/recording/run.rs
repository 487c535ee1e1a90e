//! Builds and runs the crate's own tests, with probes.

use std::path::Path;

use anyhow::{Result, bail};

use super::{Recording, luck, records};
use crate::cargo::{Cargo, Compilation, TestRun, Workspace};
use crate::failure::Failure;
use crate::files;
use crate::instrument::for_tests;
use crate::project::Project;
use crate::project::selection::Selection;

/// `arguments` go to the test harness.
pub fn run<'a>(
    workspace: &'a Workspace,
    selection: &Selection,
    arguments: &[String],
) -> Result<(Project<'a>, Recording)> {
    let mut cargo = Cargo::probed(workspace)?;
    let folder = workspace.folder.join(for_tests::RECORD_FOLDER);
    loop {
        let mut project = Project::read(workspace, selection, build(&mut cargo, workspace)?)?;
        project.run.tests = true;
        files::empty_folder(&folder)?;
        // An empty diff or shard needs no tests.
        if project.builds().any(|it| !it.selected.units.is_empty()) {
            let triple =
                (project.builds()).find_map(|it| it.compilation.invocation.value("--target"));
            match run_tests(workspace, &mut cargo, arguments, &folder, triple)? {
                TestRun::Passed => {}
                TestRun::Failed => bail!(Failure::Crate("the crate's own tests failed".into())),
                TestRun::Reconfigured => continue,
            }
        }
        return Ok((project, Recording(luck::read_without(workspace, &folder)?)));
    }
}

/// Stops at the first command that does not pass.
fn run_tests(
    workspace: &Workspace,
    cargo: &mut Cargo,
    arguments: &[String],
    folder: &Path,
    triple: Option<&str>,
) -> Result<TestRun> {
    let mut targets = workspace.flags.test_targets();
    targets.extend(workspace.flags.doc.then(|| "--doc".into()));
    let commands = [
        Some(cargo.test_command(&targets)?),
        cargo.doctest_command(&targets)?,
    ];
    for mut tests in commands.into_iter().flatten() {
        tests.arg("--").args(arguments);
        tests.env(records::FOLDER_VARIABLE, folder);
        crate::os::enlarge_stacks(&mut tests, triple);
        if workspace.gets_new_tests {
            crate::os::withhold_descriptors(&mut tests)?;
        }
        match cargo.run_tests(tests)? {
            TestRun::Passed => {}
            other => return Ok(other),
        }
    }
    Ok(TestRun::Passed)
}

/// Builds the tests, and gives the compilation of each selected library and binary.
fn build(cargo: &mut Cargo, workspace: &Workspace) -> Result<Vec<Compilation>> {
    let flags = &workspace.flags;
    // `--doc` cannot be combined with `--no-run`.
    let targets = if flags.doc {
        vec!["--lib".into()]
    } else {
        flags.test_targets()
    };
    let mut compilations = cargo.build(&["test", "--no-run"], &targets)?;
    let is_built = |root| {
        compilations
            .iter()
            .any(|it| !it.is_test() && it.invocation.absolute_root() == root)
    };
    // What no test links, or `cfg(test)` leaves out, is untested and must be reported as that.
    let is_missing = workspace
        .selected()
        .any(|target| !is_built(target.root.clone()));
    if is_missing || flags.doc {
        compilations.extend(cargo.build(&["build"], &flags.measured_targets())?);
    }
    Ok(compilations)
}
