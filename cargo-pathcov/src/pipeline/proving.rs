//! Has the open relations of some units tried, in each build of the crate that they must hold in.

use anyhow::Result;
use itertools::Itertools;
use once_cell::unsync::OnceCell;
use pathcov_drivers::Calls;
use pathcov_fuzzer::value::Value;

use super::Aim;
use super::task::Task;
use crate::analysis::Analysis;
use crate::history::Edited;
use crate::measurement::Measurement;
use crate::progress::Stage;
use crate::project::{UnitId, UnitInBuild};
use crate::prove::{self, Attempt, Goal, ProofResult, Purpose};
use crate::relations::Proof;

#[derive(Clone, Copy)]
struct Candidate<'a> {
    measurement: &'a Measurement<'a>,
    /// `None` where it cannot be called.
    calls: Option<&'a Calls>,
    /// The only relations to try, if they are known.
    only: Option<&'a [Proof]>,
    is_retry: bool,
    purpose: Purpose,
    setbacks: &'a [ProofResult],
}

/// Tries the open relations of each task whose rank has risen since they were last tried. Gives,
/// for each of `tasks`, the inputs with which the solver broke a relation.
pub fn prove(
    analysis: &Analysis,
    tasks: Vec<(&mut Task, Option<&Calls>)>,
) -> Result<Vec<Vec<Value>>> {
    let (mut suggestions, mut provable) = (vec![Vec::new(); tasks.len()], Vec::new());
    for ((task, calls), suggestions) in tasks.into_iter().zip(&mut suggestions) {
        let rank = task.bounds.rank;
        // With no path at all, every relation is open and none is likely.
        if task.rank_at_proof < Some(rank) && task.is_short() && rank > 0 {
            task.rank_at_proof = Some(rank);
            provable.push((task, calls, suggestions));
        }
    }
    let candidates = provable.iter().map(|(task, calls, _)| Candidate {
        measurement: task.measurement,
        calls: *calls,
        only: None,
        is_retry: task.is_retry(),
        purpose: Purpose::Report,
        setbacks: if task.is_retry() { &task.setbacks } else { &[] },
    });
    let attempts = attempt(analysis, &candidates.collect_vec())?;
    for ((task, _, suggestions), attempt) in provable.into_iter().zip(attempts) {
        let results = &mut task.measurement.results;
        results.proofs.extend(attempt.proofs);
        task.setbacks = attempt.setbacks;
        (results.obstacle, *suggestions) = (attempt.obstacle, attempt.suggestions);
        task.update_bounds();
    }
    Ok(suggestions)
}

/// Resumes each task whose proofs from before an edit still hold: since the code is the same, or
/// since they can be made again.
pub fn confirm_earlier(analysis: &Analysis, tasks: &mut [Task], aim: Aim) -> Result<()> {
    let (code, mut edited) = (OnceCell::new(), Vec::new());
    for task in tasks {
        let Some(earlier) = task.unconfirmed.take() else {
            continue;
        };
        let proved_in = &earlier.results.proved_in;
        if earlier.edited == Edited::Layout
            && proved_in.is_some()
            && proved_in == code.get_or_try_init(|| code_digest(analysis))?
        {
            task.resume(earlier, aim);
        } else {
            edited.push((earlier, task));
        }
    }
    let candidates = edited.iter().map(|(earlier, task)| Candidate {
        measurement: task.measurement,
        calls: None,
        only: Some(&earlier.results.proofs),
        is_retry: false,
        purpose: match earlier.edited {
            Edited::Related => Purpose::Report,
            _ => Purpose::Confirmation,
        },
        setbacks: &earlier.setbacks,
    });
    let attempts = attempt(analysis, &candidates.collect_vec())?;
    for ((mut earlier, task), attempt) in edited.into_iter().zip(attempts) {
        // The report states what a proof rests on, so that must be the same too.
        let holds = |old: &Proof| {
            attempt
                .same_as(old)
                .is_some_and(|new| new.context().eq(old.context()))
        };
        if earlier.results.proofs.iter().all(holds) {
            // An edited callee may have changed their labels.
            if earlier.edited == Edited::Related {
                earlier.results.proofs = attempt.proofs;
            }
            task.resume(earlier, aim);
        }
    }
    Ok(())
}

/// Notes the code in which the proofs of `tasks` hold, for the next run.
pub fn note_code<'t, 'a: 'm, 'm: 't>(
    analysis: &Analysis,
    tasks: impl Iterator<Item = &'t mut Task<'a, 'm>>,
) -> Result<()> {
    let code = OnceCell::new();
    for Task { measurement, .. } in tasks {
        let function = &analysis.build.krate.functions[measurement.unit.function.0];
        // rustc sees a `requires` only in a probed copy.
        let is_seen = function.options.requires.is_empty();
        measurement.results.proved_in = match is_seen && !measurement.results.proofs.is_empty() {
            true => code.get_or_try_init(|| code_digest(analysis))?.clone(),
            false => None,
        };
    }
    Ok(())
}

/// Of each build of the crate, since a proof must hold in all.
fn code_digest(analysis: &Analysis) -> Result<Option<String>> {
    let builds = [analysis.build].into_iter();
    let builds = builds.chain(analysis.shipped.iter().map(|it| it.build));
    builds.map(prove::code_digest).collect()
}

/// One attempt for each of `candidates`.
fn attempt(analysis: &Analysis, candidates: &[Candidate]) -> Result<Vec<Attempt>> {
    let mut attempts = attempt_in(analysis, candidates)?;
    let Some(shipped) = &analysis.shipped else {
        return Ok(attempts);
    };
    // `cfg(test)` may put a stub in a callee's place, so a proof must hold without it too.
    let is_shipped = |it: &Candidate| {
        let versions = analysis.under_test.versions(it.measurement.unit);
        versions.filter(UnitInBuild::is_same).count() > 1
    };
    let again = candidates.iter().map(|it| Candidate {
        purpose: Purpose::Confirmation,
        ..*it
    });
    let (doubtful, unconfirmed): (Vec<_>, Vec<_>) = (again.zip(&mut attempts))
        .filter(|(candidate, attempt)| !attempt.proofs.is_empty() && is_shipped(candidate))
        .unzip();
    let confirmations = attempt_in(shipped, &doubtful)?;
    for (attempt, confirmed) in unconfirmed.into_iter().zip(confirmations) {
        attempt.proofs.retain_mut(|proof| {
            let shipped = confirmed.same_as(proof);
            for premise in shipped.iter().flat_map(|it| it.context()) {
                if !proof.premises.contains(premise) {
                    proof.premises.push(premise.clone());
                }
            }
            shipped.is_some()
        });
    }
    Ok(attempts)
}

fn attempt_in(analysis: &Analysis, candidates: &[Candidate]) -> Result<Vec<Attempt>> {
    if candidates.iter().all(|it| it.only == Some(&[])) {
        return Ok(candidates.iter().map(|_| Attempt::default()).collect());
    }
    let build = analysis.build;
    let _stage = Stage::start("Proving", &build.krate.name);
    let runs = (candidates.iter().map(|it| it.measurement.runs())).collect_vec();
    let goals = candidates.iter().zip(&runs).map(|(candidate, runs)| Goal {
        unit: &build.units[UnitId::of(candidate.measurement.unit)],
        evidence: candidate.measurement.evidence(runs),
        calls: candidate.calls,
        only: candidate.only,
        is_retry: candidate.is_retry,
        purpose: candidate.purpose,
        setbacks: candidate.setbacks,
    });
    prove::prove(build, analysis.planner()?, &goals.collect_vec())
}
