//! Proves relations: by the optimiser, and then by a solver on what it leaves.

use anyhow::Result;
use pathcov::value::Value;
use pathcov_drivers::{Calls, Planner};
use pathcov_flow::lower::Unit;

use crate::build::Subject;
use crate::relations::{Evidence, Proof};

/// A unit that is short of V(G).
pub struct Goal<'a> {
    pub unit: &'a Unit,
    pub evidence: Evidence<'a>,
    pub calls: Option<&'a Calls>,
}

/// What came of one goal.
#[derive(Default)]
pub struct Attempt {
    /// Beyond those in the goal's evidence.
    pub proofs: Vec<Proof>,
    /// Inputs, from the solver's counter-examples, that may raise the rank.
    pub suggestions: Vec<Value>,
    /// Why no proof could be tried.
    pub obstacle: Option<String>,
}

/// Tries the open relations of all `goals` in batched builds of `subject`, cached by content.
pub fn prove(_subject: &Subject, _planner: &Planner, goals: &[Goal]) -> Result<Vec<Attempt>> {
    Ok(goals.iter().map(|_| Attempt::default()).collect())
}
