//! Edits that show the search the operands of comparisons. They never affect a verdict.

use crate::edit::Edit;
use crate::source::{Crate, FunctionId};

/// The sensors of one function and its closures, but not of the functions nested in it.
pub fn sensors(_krate: &Crate, _function: FunctionId) -> Vec<Edit> {
    Vec::new()
}

/// An expression on one line that is true where all of the function's `requires` are, with sensors.
pub fn sensed_domain(_krate: &Crate, _function: FunctionId) -> String {
    "true".into()
}
