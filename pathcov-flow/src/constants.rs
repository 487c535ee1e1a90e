//! Literals from the source, as raw material for the search.

use pathcov::job::Constant;

use crate::source::{Crate, FunctionId};

/// A crate's literals, indexed once.
pub struct Constants {}

impl Constants {
    pub fn new(_krate: &Crate) -> Constants {
        Constants {}
    }

    /// Those that bear on a search. `related` is the target, then its callees and calling drivers.
    pub fn of(&self, _related: &[FunctionId]) -> Vec<Constant> {
        Vec::new()
    }
}
