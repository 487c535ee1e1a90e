//! Turns a function into units: a flow graph for each body, and the probes that count its outcomes.

use crate::edit::Edit;
use crate::graph::{Graph, Region};
use crate::macros::Macros;
use crate::source::{Crate, FunctionId};

/// A body with a flow graph of its own: a function's, or a closure's or `async` block's in it.
#[derive(Clone, Debug)]
pub struct Unit {
    /// The function's name, or `name::{closure#1}`.
    pub name: String,
    pub function: FunctionId,
    pub is_closure: bool,
    pub region: Region,
    pub graph: Graph,
}

impl Unit {
    /// The edits of the function's file that probe this unit alone. `frame` is an expression, run
    /// on entry with the parameters in scope, whose type implements `pathcov::probe::Frame`.
    pub fn probes(&self, _frame: &str) -> Vec<Edit> {
        todo!()
    }
}

/// Why a function has no graph, such as a limit that it exceeds.
#[derive(Clone, Debug)]
pub struct Refusal {
    pub reason: String,
    pub remedy: String,
}

/// The function's own unit, then one for each closure or `async` block in it that has a decision.
pub fn lower(
    _krate: &Crate,
    _function: FunctionId,
    _macros: &Macros,
) -> Result<Vec<Unit>, Refusal> {
    todo!()
}
