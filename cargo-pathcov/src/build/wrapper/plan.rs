//! What the wrapper is to do, stored beside the link that cargo runs it through.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::files;
use crate::workspace::settings::Choice;

const LINK: &str = "pathcov-wrapper";
pub const FILE: &str = "plan";

/// A change of it rebuilds every member.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    /// Tells one build of pathcov from another.
    pub pathcov: String,
    /// Changed to make cargo run the wrapper again.
    pub generation: u32,
    /// The libraries and binaries of the workspace, by their root file.
    pub targets: BTreeMap<PathBuf, Target>,
    /// Whether to put probes in, for the crate's own tests.
    pub probes: bool,
    /// Functions that another crate calls at compile time, as rustc names them.
    pub const_callees: BTreeSet<String>,
    /// A hash of the sources that made those calls.
    pub const_callers: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Target {
    /// The start of its functions' names.
    pub name: String,
    pub choice: Choice,
}

impl Plan {
    pub fn read(folder: &Path) -> Option<Plan> {
        files::load_cached(&folder.join(FILE))
    }

    /// Puts the plan in `folder`, and gives the wrapper to hand to cargo.
    pub fn install(&self, folder: &Path) -> Result<PathBuf> {
        fs_err::create_dir_all(folder)?;
        if Plan::read(folder).as_ref() != Some(self) {
            files::store_cached(&folder.join(FILE), self)?;
        }
        let (link, program) = (folder.join(LINK), std::env::current_exe()?);
        if std::fs::read_link(&link).ok().as_ref() != Some(&program) {
            let _ = std::fs::remove_file(&link);
            crate::os::link(&program, &link)?;
        }
        Ok(link)
    }
}

/// The plan's folder, if this process was started as the wrapper.
pub fn folder(program: &Path) -> Option<&Path> {
    program.parent().filter(|_| program.ends_with(LINK))
}
