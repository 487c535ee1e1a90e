//! `write --refresh`: brings written tests up to date after a change that was meant.
//!
//! A test is *stale* if it fails or does not compile, and no one has edited it. [`stale`] finds those
//! and sets them aside under a `cfg`, so that the crate's tests build and pass again. [`successors`]
//! writes a new test of each one's call. [`replacement`] then moves that into the stale test's place.

mod replacement;
mod source;
mod stale;
mod successors;

use std::fmt::{self, Display, Formatter};

use anyhow::Result;
use itertools::Itertools;
use pathcov_report::{count, printable};

use crate::cargo::Workspace;
use crate::project::Project;
use replacement::Replaced;
use source::WrittenFile;
use stale::LeftAlone;

pub fn has_written_tests(workspace: &Workspace) -> bool {
    source::read_all(workspace).is_ok_and(|files| !files.is_empty())
}

/// What was done with a workspace's stale tests.
pub struct Refresh {
    pub left_alone: LeftAlone,
    replaced: Vec<Replaced>,
}

impl Refresh {
    /// Refreshes the tests. `build` has to build and run them, with these arguments for the harness.
    pub fn run<'a>(
        workspace: &'a Workspace,
        arguments: &[String],
        build: impl FnOnce(&[String]) -> Result<Project<'a>>,
    ) -> Result<Self> {
        let mut refresh = Refresh {
            left_alone: LeftAlone::default(),
            replaced: Vec::new(),
        };
        if let Err(error) = refresh.replace_stale(workspace, arguments, build) {
            source::read_all(workspace)?
                .iter()
                .try_for_each(WrittenFile::restore)?;
            return Err(error);
        }
        Ok(refresh)
    }

    fn replace_stale<'a>(
        &mut self,
        workspace: &Workspace,
        arguments: &[String],
        build: impl FnOnce(&[String]) -> Result<Project<'a>>,
    ) -> Result<()> {
        self.left_alone = stale::set_aside(workspace, arguments)?;
        if source::read_all(workspace)?
            .iter()
            .any(WrittenFile::has_marks)
        {
            let arguments = self.left_alone.arguments(arguments);
            let successors = successors::write(&build(&arguments)?, &arguments)?;
            self.replaced = replacement::run(workspace, &successors)?;
        }
        Ok(())
    }
}

impl Display for Refresh {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let changed = self
            .replaced
            .iter()
            .filter(|it| it.new.as_ref() != Ok(&it.old));
        let (mut updated, mut removed) = (0, 0);
        for Replaced {
            file,
            name,
            old,
            new,
            dropped,
        } in changed
        {
            let file = printable(file);
            match new {
                Ok(_) => writeln!(f, "{file}: updated {name}")?,
                Err(reason) => writeln!(f, "{file}: removed {name}: {}", printable(reason))?,
            }
            for reason in dropped {
                writeln!(
                    f,
                    "{file}: removed a call from {name}: {}",
                    printable(reason)
                )?;
            }
            *if new.is_ok() {
                &mut updated
            } else {
                &mut removed
            } += 1;
            show_difference(f, old, new.as_deref().unwrap_or_default())?;
        }
        match (updated, removed) {
            (0, 0) => writeln!(f, "No written test was refreshed."),
            _ => writeln!(
                f,
                "Updated {} and removed {removed}. Check that each change was meant.",
                count(updated, "written test")
            ),
        }
    }
}

/// The lines that differ, but for a checksum's.
fn show_difference(f: &mut Formatter, old: &str, new: &str) -> fmt::Result {
    let lines = |test| {
        let lines = str::lines(test).filter(|line| !super::checksum::is_on(line));
        lines.map(str::trim).collect_vec()
    };
    let (old, new) = (lines(old), lines(new));
    let difference = similar::TextDiff::configure().diff_slices(&old, &new);
    let changes = difference.iter_all_changes();
    for change in changes.filter(|it| it.tag() != similar::ChangeTag::Equal) {
        writeln!(f, "  {} {}", change.tag(), printable(change.value()))?;
    }
    Ok(())
}
