//! Supervises the sandboxed workers that generated inputs run in.

use std::path::PathBuf;

use anyhow::Result;
use pathcov::job::{Observed, Search, Searched, Target};
use pathcov::value::Value;

/// A worker executable. Each job starts fresh processes of it, so threads can share this.
#[derive(Clone, Debug)]
pub struct Worker {
    pub executable: PathBuf,
    /// The package's folder, where `cargo test` would run it.
    pub directory: PathBuf,
    /// Added to the user's environment.
    pub environment: Vec<(String, String)>,
    pub sandboxed: bool,
}

/// Fails, with the cause, where this system cannot confine a worker.
pub fn check_sandbox() -> Result<()> {
    todo!()
}

impl Worker {
    /// Searches on through hangs, crashes and side effects, and replays all that it reports.
    pub fn search(&self, _target: &Target, _search: &Search) -> Result<Searched> {
        todo!()
    }

    /// What each input does when run alone; `None` where it is a finding or is not repeatable.
    pub fn observe(&self, _target: &Target, _inputs: &[Value]) -> Result<Vec<Option<Observed>>> {
        todo!()
    }
}
