//! Has the open relations of some units tried, in each build of the crate that they must hold in.

use anyhow::Result;
use itertools::Itertools;
use pathcov_drivers::{Calls, Planner};

use super::measurement::Measurement;
use super::setup::planner;
use crate::progress::Stage;
use crate::project::{Member, Project};
use crate::prove::{self, Attempt, Goal};

#[derive(Clone, Copy)]
pub struct Candidate<'a> {
    pub measurement: &'a Measurement<'a>,
    /// `None` where it cannot be called.
    pub calls: Option<&'a Calls>,
}

/// One attempt for each of `candidates`, which are units of `member`.
pub fn attempt(
    project: &Project,
    member: &Member,
    planner: &Planner,
    candidates: &[Candidate],
) -> Result<Vec<Attempt>> {
    let mut attempts = attempt_in(member, planner, candidates)?;
    confirm_without_test(project, member, candidates, &mut attempts)?;
    Ok(attempts)
}

fn attempt_in(build: &Member, planner: &Planner, candidates: &[Candidate]) -> Result<Vec<Attempt>> {
    if candidates.is_empty() {
        return Ok(Vec::new());
    }
    let _stage = Stage::start("Proving", &build.subject.krate.name);
    let runs = (candidates.iter().map(|it| it.measurement.runs())).collect_vec();
    let goals = candidates.iter().zip(&runs).map(|(candidate, runs)| {
        let number = build.survey.named(&candidate.measurement.unit.name);
        Goal {
            unit: &build.survey.units[number.expect("the build has the unit")],
            evidence: candidate.measurement.evidence(runs),
            calls: candidate.calls,
        }
    });
    prove::prove(&build.subject, planner, &goals.collect_vec())
}

/// `cfg(test)` may put a stub in a callee's place, so a proof must hold without it too.
fn confirm_without_test(
    project: &Project,
    member: &Member,
    candidates: &[Candidate],
    attempts: &mut [Attempt],
) -> Result<()> {
    let (mut other_build, mut doubtful) = (None, Vec::new());
    for (&candidate, attempt) in candidates.iter().zip(attempts) {
        let unit = candidate.measurement.unit;
        if !attempt.proofs.is_empty()
            && let Some((other, number)) = project.counterpart(member, &unit.name)
            && other.survey.units[number].graph.fingerprint() == unit.graph.fingerprint()
        {
            other_build.get_or_insert(other);
            doubtful.push((candidate, attempt));
        }
    }
    let Some(other) = other_build else {
        return Ok(());
    };
    let (candidates, attempts): (Vec<_>, Vec<_>) = doubtful.into_iter().unzip();
    let libraries = project.libraries(other)?;
    let confirmations = attempt_in(
        other,
        &planner(&other.subject.krate, &libraries),
        &candidates,
    )?;
    for (attempt, confirmed) in attempts.into_iter().zip(confirmations) {
        (attempt.proofs).retain(|proof| confirmed.proofs.contains(proof));
    }
    Ok(())
}
