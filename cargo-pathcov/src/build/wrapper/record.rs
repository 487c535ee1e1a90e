//! What the wrapper records of one compilation.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::Plan;
use crate::build::Invocation;
use crate::build::dep_info::DepInfo;
use crate::files;

/// One compiled library or binary.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    pub invocation: Invocation,
    /// The output of `rustc --print cfg`.
    pub cfg: String,
    /// The output of `rustc -V`.
    pub toolchain: String,
    /// A hash of all that the build read.
    pub fingerprint: String,
    /// The functions that could not be given probes, each with the reason.
    pub unprobed: BTreeMap<String, String>,
}

impl Record {
    /// All that can be known before the crate is compiled.
    pub(super) fn new(invocation: Invocation) -> Result<Record> {
        let mut print_cfg = invocation.without(&["--emit", "-C incremental"]).command();
        Ok(Record {
            cfg: answer(print_cfg.args(["--print", "cfg"]))?,
            toolchain: answer(invocation.bare_command().arg("-V"))?,
            invocation,
            fingerprint: String::new(),
            unprobed: BTreeMap::new(),
        })
    }

    pub fn is_test(&self) -> bool {
        self.cfg.lines().any(|option| option == "test")
    }

    /// A library's metadata holds the hashes of its own dependencies, so the direct ones are enough.
    pub(super) fn take_fingerprint(&mut self, plan: &Plan, dep_info: &DepInfo) {
        let sources = dep_info.files.iter().map(PathBuf::as_path);
        let libraries = self.invocation.externs().map(|(_, path)| path);
        let contents = sources.chain(libraries).map(files::hash_of_file);
        // These follow the terminal and the packages that were named, and change no code.
        let mut invocation = self.invocation.without(&["--diagnostic-width", "--json"]);
        invocation
            .environment
            .retain(|(name, _)| name != "CARGO_PRIMARY_PACKAGE");
        self.fingerprint = files::hash_of(&(
            &plan.pathcov,
            &self.toolchain,
            invocation,
            contents.collect_vec(),
            &dep_info.variables,
        ));
    }
}

/// What rustc prints when asked a question.
fn answer(rustc: &mut Command) -> Result<String> {
    let output = rustc.output().context("could not run rustc")?;
    ensure!(
        output.status.success(),
        "rustc could not describe the build ({})",
        output.status
    );
    Ok(String::from_utf8(output.stdout)?.trim().into())
}
