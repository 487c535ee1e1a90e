//! Strategies that evolve inputs, and the operators that they share.

use crate::job::Closest;
use crate::session::Session;
use crate::value::{Shape, ShapeId, Value};

/// The names that `--strategy` takes. The first is the default.
pub const STRATEGIES: &[&str] = &["default"];

/// Runs the strategy that the session's search names, until it is settled or spent.
pub fn run(_session: &mut Session) -> Vec<Closest> {
    todo!()
}

/// The simplest input that could be found, in a bounded number of tries, for which `holds` is true.
pub fn shrink(
    _shapes: &[Shape],
    _root: ShapeId,
    input: Value,
    _holds: &mut dyn FnMut(&Value) -> bool,
) -> Value {
    input
}
