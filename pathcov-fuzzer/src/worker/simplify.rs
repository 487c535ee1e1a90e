//! Shrinks the inputs of a search's witnesses and findings.

use std::collections::BTreeSet;
use std::sync::atomic::Ordering::Relaxed;

use pathcov::vector::PathVector;

use super::sizes::{exceeds_a_limit, has_new_large_number};
use crate::execution::event::{Event, PackedWitness};
use crate::execution::runner::{AMPLE_FUEL, HANG_FUEL, QUICK_FUEL, Runner};
use crate::job::{Finding, FindingKind, Witness};
use crate::search::shrink;
use crate::value::Value;

/// What shrinking one input may cost, and what shrinking all may, in units of a search's budget.
const COST_OF_ONE: u64 = 50_000;
const COST_OF_ALL: u64 = 2_000_000;

/// Logs a simpler basis that spans the same paths, and a simpler input for each finding.
pub fn simplify(mut runner: Runner, witnesses: &[PackedWitness], findings: &[Finding]) {
    for witness in witnesses.iter().filter_map(PackedWitness::unpack) {
        // It may shrink to a simpler path than its own. That one joins, and it is shrunk again.
        while runner.trace.basis.is_new(&witness.vector) && add_simplest(&mut runner, &witness) {}
    }
    for (index, finding) in findings.iter().enumerate() {
        let fuel = match finding.kind {
            FindingKind::Hang => AMPLE_FUEL / 4,
            _ => fuel_for(&mut runner, &finding.input),
        };
        let input = simplest(&mut runner, &finding.input, |runner, input| {
            if exceeds_a_limit(finding) && has_new_large_number(&finding.input, input) {
                return false;
            }
            let ending = runner.run(input, fuel);
            runner.shows(ending, finding) && runner.was_public >= finding.is_public
        });
        runner.shared().log(&Event::ShrunkFinding(index, input));
    }
}

/// Says whether the rank rose. An input that users could give stays one.
fn add_simplest(runner: &mut Runner, witness: &Witness) -> bool {
    let fuel = fuel_for(runner, &witness.input);
    let is_public = runner.was_public;
    let input = simplest(runner, &witness.input, |runner, input| {
        !new_paths(runner, input, fuel).is_empty() && (runner.was_public || !is_public)
    });
    let before = runner.trace.basis.rank();
    for vector in new_paths(runner, &input, fuel) {
        if runner.trace.basis.insert(&vector) {
            let event = Event::Shrunk(PackedWitness::new(&input, &vector));
            runner.shared().log(&event);
        }
    }
    runner.trace.basis.rank() > before
}

fn new_paths(runner: &mut Runner, input: &Value, fuel: u64) -> BTreeSet<PathVector> {
    match runner.run(input, fuel).is_whole() {
        true => runner.trusted_paths(input, fuel),
        false => BTreeSet::new(),
    }
}

/// Enough for `input`, and so for most that are simpler.
fn fuel_for(runner: &mut Runner, input: &Value) -> u64 {
    runner.run(input, HANG_FUEL);
    (2 * runner.work).clamp(QUICK_FUEL, HANG_FUEL)
}

fn simplest(
    runner: &mut Runner,
    input: &Value,
    holds: impl Fn(&mut Runner, &Value) -> bool,
) -> Value {
    let (target, limit) = (runner.target, COST_OF_ALL.min(runner.cost + COST_OF_ONE));
    shrink(&target.shapes, target.root, input.clone(), &mut |input| {
        let is_late = runner.shared().header().past_deadline.load(Relaxed);
        runner.cost < limit && !is_late && holds(runner, input)
    })
}
