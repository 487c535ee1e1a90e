//! One crate of a project, in a form that another thread can read again.

use anyhow::Result;
use itertools::Itertools;
use pathcov_report::Run;

use super::crate_build::Selected;
use super::{CrateUnderTest, Project};
use crate::cargo::{Compilation, Workspace};

pub struct Excerpt<'a> {
    workspace: &'a Workspace,
    /// Its position among the selected targets.
    position: usize,
    compilations: Vec<&'a Compilation>,
    run: &'a Run,
    /// Of each build, with its fingerprint.
    selected: Vec<(&'a Selected, &'a str)>,
}

impl Project<'_> {
    pub fn excerpt(&self, position: usize) -> Excerpt<'_> {
        let builds = self.crates[position].builds();
        Excerpt {
            workspace: self.workspace,
            position,
            compilations: self.compilations.iter().map(|it| &it.0).collect(),
            run: &self.run,
            selected: builds.map(|it| (&it.selected, &*it.fingerprint)).collect(),
        }
    }
}

impl<'a> Excerpt<'a> {
    /// A project of that crate alone. `None`: its files have changed.
    pub fn read(self) -> Result<Option<Project<'a>>> {
        let target = self.workspace.selected().nth(self.position);
        let target = target.expect("a project has a crate for each selected target");
        let compilations = self.compilations.into_iter().cloned().collect_vec();
        let mut under_test = CrateUnderTest::read(self.workspace, target, &compilations)?;
        for (build, (selected, fingerprint)) in under_test.builds_mut().zip(self.selected) {
            if build.fingerprint != fingerprint {
                return Ok(None);
            }
            build.selected = selected.clone();
        }
        Ok(Some(Project {
            run: self.run.clone(),
            ..Project::new(self.workspace, vec![under_test], compilations)
        }))
    }
}
