//! One function's search as a strategy sees it: run an input, and learn what it did.
//!
//! The session owns the basis, the findings and the budget, so no strategy can misjudge them.

use crate::job::{Search, Target};
use crate::value::Value;

/// How an execution ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    /// It returned, or ended in a written `panic!`.
    Whole,
    /// The arguments could not be built, or lie outside `requires`.
    Rejected,
    /// It panicked, ran out of fuel, or is known to take the worker down.
    Faulty,
}

/// What one execution did. Its sensor readings are in [`crate::sense`].
pub struct Run<'a> {
    pub end: End,
    pub raised_rank: bool,
    /// Outcome counts summed over every call of the target, whole or not. Column 0 counts calls.
    pub counts: &'a [u64],
    /// The vector of the target's last whole path in this execution.
    pub vector: Option<&'a [u64]>,
    /// Probes fired, in any function: a measure of cost that no clock affects.
    pub work: u64,
}

pub struct Session<'a> {
    pub target: &'a Target,
    pub search: &'a Search,
}

impl Session<'_> {
    /// Runs `input`, which has the shape `target.root`, and judges its paths.
    pub fn run(&mut self, _input: &Value) -> Run<'_> {
        todo!()
    }

    /// The budget is spent or the deadline has passed. A strategy must then return.
    pub fn is_spent(&self) -> bool {
        todo!()
    }

    /// The rank has reached the bound.
    pub fn is_settled(&self) -> bool {
        todo!()
    }

    pub fn executions(&self) -> u64 {
        todo!()
    }

    /// The inputs that raised the rank, with their vectors.
    pub fn basis(&self) -> &[crate::job::Witness] {
        todo!()
    }

    /// `B[m]`.
    pub fn taken(&self) -> &[bool] {
        todo!()
    }
}
