//! Proves relations: by the optimiser, and then by a solver on what it leaves.
//!
//! A [`schedule`] says what to try next for one unit. Each [`obligation`] puts some relations into
//! one probed text of the function. Obligations are gathered in a [`batch`], and compiled in one
//! [`build`]: rustc writes [`ir`], [`soundness`] takes out what a proof must not rest on,
//! [`contracts`] add what std promises, and [`llvm`] optimises the rest. A function that has no fit
//! instance is proved as [`erased`] code, in an [`erased_build`]. What is left is tried again in the
//! function's [`context`].
//! The solver's [`failures`] outlast edits. A counter-example becomes a [`suggestion`] for the search, and dead code is labelled with its
//! [`premises`].

mod batch;
mod build;
mod context;
mod contracts;
mod erased;
mod erased_build;
mod failures;
mod ir;
pub mod llvm;
mod obligation;
mod premises;
mod schedule;
mod soundness;
mod suggestion;
mod survey;
mod symbol;

use anyhow::Result;
use pathcov_drivers::proof::Site;
use pathcov_drivers::{Calls, Planner};
use pathcov_flow::lower::Unit;
use pathcov_fuzzer::value::Value;

use self::context::Context;
use self::schedule::Schedule;
use crate::project::CrateBuild;
use crate::relations::{Evidence, Proof};

pub use build::code_digest;
pub use obligation::ProofResult;

/// A unit that is short of V(G).
pub struct Goal<'a> {
    pub unit: &'a Unit,
    pub evidence: Evidence<'a>,
    pub calls: Option<&'a Calls>,
    /// Earlier proofs, whose relations are tried in place of those that the evidence suggests.
    pub only: Option<&'a [Proof]>,
    /// Its relations have all failed once, and little has changed since.
    pub is_retry: bool,
    pub purpose: Purpose,
    /// See [`Attempt::setbacks`]. The sites that gave them are passed over.
    pub setbacks: &'a [ProofResult],
}

/// What came of one goal.
#[derive(Default)]
pub struct Attempt {
    /// Beyond those in the goal's evidence.
    pub proofs: Vec<Proof>,
    /// Inputs, from the solver's counter-examples, that may raise the rank.
    pub suggestions: Vec<Value>,
    /// A note on why no proof could be tried, or only some.
    pub obstacle: Option<String>,
    /// What came of each site that would not do.
    pub setbacks: Vec<ProofResult>,
}

impl Attempt {
    /// Its proof of the relation of `proof`.
    pub fn same_as(&self, proof: &Proof) -> Option<&Proof> {
        self.proofs.iter().find(|it| it.relation == proof.relation)
    }
}

/// What proofs are wanted for.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Report,
    /// To confirm those of another build or run, so their premises do not matter.
    Confirmation,
}

/// Tries the open relations of all `goals` in batched proof builds, cached by content.
pub fn prove(build: &CrateBuild, planner: &Planner, goals: &[Goal]) -> Result<Vec<Attempt>> {
    let mut schedules: Vec<_> = goals
        .iter()
        .map(|goal| Schedule::new(goal, Site::choose(&build.krate, planner, goal.unit)))
        .collect();
    run(build, planner, &mut schedules)?;
    let context = Context::new(build, planner, false);
    for schedule in &mut schedules {
        if let Some(site) = schedule.unsettled_site() {
            schedule.start_again(context.given(site)?);
        }
    }
    run(build, planner, &mut schedules)?;
    premises::find(build, planner, &mut schedules)?;
    Ok(schedules.into_iter().map(Schedule::finish).collect())
}

/// Takes `schedules` through all their rounds, together.
fn run(build: &CrateBuild, planner: &Planner, schedules: &mut [Schedule]) -> Result<()> {
    loop {
        let rounds: Vec<_> = schedules.iter().map(Schedule::next_round).collect();
        let obligations: Vec<_> = rounds.iter().flatten().collect();
        if obligations.is_empty() {
            return Ok(());
        }
        let mut results = batch::results(build, planner, &obligations)?.into_iter();
        for (schedule, round) in schedules.iter_mut().zip(rounds) {
            let results = results.by_ref().take(round.len()).collect();
            schedule.record(round, results);
        }
    }
}
