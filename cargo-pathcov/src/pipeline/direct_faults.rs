//! Outcomes that a search took only by calling a private function directly, and only on the way to a fault.
//!
//! Such an outcome is on no whole path, and no proof calls it dead while a run has taken it. So it is
//! tried once more without those runs, in case the function's callers rule it out.

use anyhow::Result;
use itertools::Itertools;
use pathcov::vector::PathVector;
use pathcov_report::Finding;

use super::proving;
use super::task::Task;
use crate::analysis::Analysis;
use crate::measurement::Measurement;
use crate::recording::add_taken;
use crate::relations::Proof;

type Fault = (Finding, PathVector);

pub fn rule_out(analysis: &Analysis, tasks: &mut [&mut Task]) -> Result<()> {
    let mut set_aside = Vec::new();
    for task in tasks.iter_mut().filter(|it| it.is_short()) {
        let function = &analysis.build.krate.functions[task.measurement.unit.function.0];
        let taken = task.measurement.results.search.taken.clone();
        let faults = take_direct_faults(task.measurement, &function.name);
        if !faults.is_empty() {
            task.update_bounds();
            (task.rank_at_proof, task.failed_at) = (None, Some(task.bounds.rank));
            set_aside.push((task, faults, taken));
        }
    }
    let retried = set_aside.iter_mut().map(|it| (&mut **it.0, None));
    proving::prove(analysis, retried.collect())?;
    for (task, faults, taken) in set_aside {
        let results = &mut task.measurement.results;
        let is_ruled_out = |fault: &Fault| results.proofs.iter().any(|it| rules_out(it, &fault.1));
        // Any that is put back withdraws a proof which it contradicts.
        if !faults.iter().all(is_ruled_out) {
            results.findings.extend(faults);
            results.search.taken = taken;
        }
        task.update_bounds();
    }
    Ok(())
}

/// Removes the direct calls of `function` that took an outcome which is on no whole path.
fn take_direct_faults(measurement: &mut Measurement, function: &str) -> Vec<Fault> {
    let mut taken = vec![false; measurement.unit.graph.vector_len()];
    let add = |taken: &mut Vec<bool>, counts: &PathVector| {
        add_taken(taken, &counts.iter().map(|&count| count > 0).collect_vec());
    };
    (measurement.paths().iter()).for_each(|path| add(&mut taken, &path.1));
    let is_direct = |(finding, counts): &mut Fault| {
        let mut outcomes = counts.iter().zip(&taken).skip(1);
        !finding.public
            && finding.entry == function
            && outcomes.any(|(&count, &is_whole)| count > 0 && !is_whole)
    };
    let results = &mut measurement.results;
    let faults = results.findings.extract_if(.., is_direct).collect_vec();
    if !faults.is_empty() {
        (results.findings.iter()).for_each(|fault| add(&mut taken, &fault.1));
        results.search.taken = taken;
    }
    faults
}

/// Whether `proof` says that no caller leads to an outcome which `counts` has.
fn rules_out(proof: &Proof, counts: &PathVector) -> bool {
    let is_taken = |outcome: usize| counts.get(outcome).is_some_and(|&count| count > 0);
    proof.rests_on_callers() && matches!(proof.relation.terms[..], [(it, _)] if is_taken(it.0))
}
