//! Compiles the user's crates, from a mirror of their sources.

use std::path::{Path, PathBuf};

use anyhow::Result;
use pathcov_flow::edit::Edit;
use pathcov_flow::source::{Crate, FileId};

/// One crate under one `cfg`, with the rustc command that cargo compiles it with.
pub struct Subject {
    pub krate: Crate,
    /// A hash of all that a build of it depends on: sources, dependencies, flags, toolchain, pathcov.
    pub fingerprint: String,
    /// A folder of its own under `target/pathcov`, emptied when the fingerprint changes.
    pub cache: PathBuf,
}

/// An error from rustc, traced back through the edits.
pub struct Complaint {
    pub message: String,
    /// Its spans, primary first: the file, the byte of the user's text, and the edit that wrote it.
    pub places: Vec<(FileId, usize, Option<usize>)>,
}

impl Subject {
    /// Compiles the crate with `edits`, lints off and the runtime as `crate::__pathcov`.
    ///
    /// The crate's own `cfg`, dependencies, debug assertions and overflow checks are kept. Its
    /// crate type, `--test`, output, opt-level, debug info, incremental, codegen-unit, LTO and
    /// link-dead-code flags are dropped: `flags` says those. `name` keeps mirrors apart.
    pub fn compile(
        &self,
        _name: &str,
        _edits: &[(FileId, Edit)],
        _flags: &[&str],
        _output: &Path,
    ) -> Result<Result<(), Vec<Complaint>>> {
        todo!()
    }
}
