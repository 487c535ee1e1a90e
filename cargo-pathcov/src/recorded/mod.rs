//! The paths that the crate's own tests took, as their processes recorded them.

use std::collections::HashMap;
use std::path::Path;

use anyhow::Result;
use pathcov::job::PathVector;
use pathcov_flow::graph::Graph;

/// The variable that arms the probes of a test process. It names the folder to record in.
pub const FOLDER_VARIABLE: &str = "PATHCOV_RECORD";

/// The expression that starts a call's frame in a test build. `key` names the unit in one build.
pub fn frame(_key: u64, _graph: &Graph, _in_domain: &str) -> String {
    todo!()
}

/// What the tests did in one unit.
#[derive(Clone, Debug, Default)]
pub struct Recorded {
    /// Whole paths with the test that took each, sorted by test. They span all that were taken.
    pub paths: Vec<(String, PathVector)>,
    /// `B[m]`.
    pub taken: Vec<bool>,
}

/// Reads all that was recorded in `folder`, by key.
pub fn read(_folder: &Path) -> Result<HashMap<u64, Recorded>> {
    todo!()
}
