//! Takes the units of one crate through the stages together, so that they share each build.

use anyhow::Result;
use itertools::Itertools;
use pathcov::job::Constant;
use pathcov::search::STRATEGIES;
use pathcov_drivers::{Calls, Library, Planner};
use pathcov_flow::constants::Constants;
use pathcov_flow::source::{Crate, FunctionId};
use rayon::prelude::*;

use super::trial::Trial;
use super::{Found, Measurement};
use crate::instrument::for_worker::{self, Built};
use crate::progress::Stage;
use crate::project::{Member, Project};
use crate::prove::{self, Attempt, Goal};
use crate::run;
use crate::workspace::settings::SearchSettings;

/// Most functions are settled by this many executions, and need no proof build.
const BRIEF_BUDGET: u64 = 20_000;

/// A unit with its number in the worker.
pub(super) type Pending<'a, 'b> = (usize, &'b mut Measurement<'a>);

struct Lab<'a, 'b, 'c> {
    project: &'c Project<'c>,
    member: &'c Member<'c>,
    planner: &'c Planner<'c>,
    built: &'c Built,
    pending: &'c mut [Pending<'a, 'b>],
    /// For each of `pending`; `None` where it cannot be called.
    trials: Vec<Option<Trial<'c>>>,
}

pub fn planner<'a>(krate: &'a Crate, libraries: &'a [(String, Crate)]) -> Planner<'a> {
    let libraries = libraries.iter().map(|(name, krate)| Library {
        name: name.clone(),
        krate,
    });
    Planner::new(krate, &libraries.collect_vec())
}

/// How many callees, the nearest first, lend their literals to a search.
const MOST_CALLEES: usize = 512;

/// The literals of `function`, of its callees, and of the functions that it is reached through.
pub fn constants_for(
    function: FunctionId,
    calls: &Calls,
    planner: &Planner,
    constants: &Constants,
) -> Vec<Constant> {
    let related = [function]
        .into_iter()
        .chain(planner.callees(function).take(MOST_CALLEES))
        .chain(calls.entries.iter().copied());
    constants.of(&related.unique().collect_vec())
}

pub(super) fn investigate(
    project: &Project,
    member: &Member,
    pending: &mut [Pending],
) -> Result<()> {
    let (subject, settings) = (&member.subject, &member.settings.search);
    run::check_settings(settings)?;
    let libraries = project.libraries(member)?;
    let planner = planner(&subject.krate, &libraries);
    let targets = pending
        .iter()
        .map(|(_, measurement)| measurement.unit.function)
        .dedup()
        .collect_vec();
    let built = for_worker::build(
        subject,
        &member.survey,
        &planner,
        &targets,
        settings.sandboxed,
    )?;
    let constants = Constants::new(&subject.krate);
    // Whatever the strategy, it is the default's brief search that shows what there is to prove.
    let scouting = SearchSettings {
        strategy: STRATEGIES[0].into(),
        ..settings.clone()
    };
    let mut trials = Vec::new();
    for (number, measurement) in pending.iter_mut() {
        let function = measurement.unit.function;
        let calls = built.calls[&function].as_ref();
        measurement.found.refusal = calls
            .err()
            .map(|refusal| (refusal.reason.clone(), refusal.remedy.clone()));
        trials.push(calls.ok().map(|calls| {
            Trial::new(
                *number,
                measurement.unit,
                calls,
                constants_for(function, calls, &planner, &constants),
                &scouting,
            )
        }));
    }

    let mut lab = Lab {
        project,
        member,
        planner: &planner,
        built: &built,
        pending,
        trials,
    };
    let brief = BRIEF_BUDGET.min(settings.budget);
    let short = lab.search(&(0..lab.pending.len()).collect_vec(), brief)?;
    let short = lab.prove(&short)?;
    if settings.strategy != scouting.strategy {
        lab.search_afresh(settings)?;
    } else if brief < settings.budget {
        let ranks: Vec<_> = lab
            .pending
            .iter()
            .map(|(_, measurement)| measurement.found.paths.len())
            .collect();
        let mut short = lab.search(&short, settings.budget - brief)?;
        // A higher rank leaves other relations than those that were tried.
        short.retain(|&index| lab.pending[index].1.found.paths.len() > ranks[index]);
        lab.prove(&short)?;
    }
    if settings.strategy == scouting.strategy {
        let has_suggestions = |&index: &usize| {
            lab.trials[index]
                .as_ref()
                .is_some_and(Trial::has_suggestions)
        };
        let suggested = short.into_iter().filter(has_suggestions).collect_vec();
        lab.search(&lab.short(&suggested), brief)?;
    }
    Ok(())
}

impl<'c> Lab<'_, '_, 'c> {
    /// Keeps only the proofs, so that the rank is one strategy's own, and it stops at the bound.
    fn search_afresh(&mut self, settings: &'c SearchSettings) -> Result<()> {
        let mut ranks = Vec::new();
        for ((_, measurement), trial) in self.pending.iter_mut().zip(&mut self.trials) {
            let scouted = std::mem::take(&mut measurement.found);
            ranks.push(scouted.paths.len());
            measurement.found = Found {
                proofs: scouted.proofs,
                refusal: scouted.refusal,
                obstacle: scouted.obstacle,
                ..Found::default()
            };
            trial
                .iter_mut()
                .for_each(|trial| trial.start_over(settings));
        }
        let mut short = self.search(&(0..ranks.len()).collect_vec(), settings.budget)?;
        short.retain(|&index| self.pending[index].1.found.paths.len() > ranks[index]);
        self.prove(&short).map(drop)
    }

    /// Those of `indices` whose rank is below their bound. A waiver does not end the search, which
    /// tries to refute it.
    fn short(&self, indices: &[usize]) -> Vec<usize> {
        let is_short = |&&index: &&usize| {
            let account = self.pending[index].1.account();
            account.rank < account.bound
        };
        indices.iter().filter(is_short).copied().collect()
    }

    /// Searches on, and gives those that are still short.
    fn search(&mut self, indices: &[usize], budget: u64) -> Result<Vec<usize>> {
        let jobs = indices.iter().filter_map(|&index| {
            let trial = self.trials[index].as_mut()?;
            Some((
                index,
                trial.target.clone(),
                trial.findings.clone(),
                trial.next_search(&self.pending[index].1.account(), budget),
            ))
        });
        let jobs = jobs.collect_vec();
        let (stage, worker) = (
            Stage::start("Searching", &self.member.subject.krate.name, jobs.len()),
            &self.built.worker,
        );
        // One at a time from a queue, since their costs differ by orders of magnitude.
        let results = jobs
            .iter()
            .par_bridge()
            .map(|(index, target, known, search)| {
                let searched = worker.search_on(target, search, known);
                stage.step();
                Ok((*index, searched?))
            });
        let (krate, workspace) = (&self.member.subject.krate, self.project.workspace);
        let locate = |place: &_| self.built.places.locate(workspace, krate, place);
        for (index, searched) in results.collect::<Result<Vec<_>>>()? {
            let trial = self.trials[index].as_mut().expect("it was searched");
            trial.absorb(searched, &mut self.pending[index].1.found, &locate);
        }
        Ok(self.short(indices))
    }

    /// Proves what it can, and gives those that are still short.
    fn prove(&mut self, indices: &[usize]) -> Result<Vec<usize>> {
        // With no path at all, every relation is open and none is likely.
        let has_paths = |&&index: &&usize| !self.pending[index].1.paths().is_empty();
        let goals = indices.iter().filter(has_paths).copied().collect_vec();
        let attempts = self.attempt(self.member, self.planner, &goals)?;
        let mut attempts = goals.into_iter().zip(attempts).collect_vec();
        self.confirm_without_test(&mut attempts)?;
        for (index, attempt) in attempts {
            let found = &mut self.pending[index].1.found;
            found.proofs.extend(attempt.proofs);
            found.obstacle = attempt.obstacle;
            if let Some(trial) = &mut self.trials[index] {
                trial.suggest(attempt.suggestions);
            }
        }
        Ok(self.short(indices))
    }

    /// Tries the open relations of `indices` in the build `member`.
    fn attempt(
        &self,
        member: &Member,
        planner: &Planner,
        indices: &[usize],
    ) -> Result<Vec<Attempt>> {
        if indices.is_empty() {
            return Ok(Vec::new());
        }
        let _stage = Stage::start("Proving", &member.subject.krate.name, 0);
        let measurements = indices
            .iter()
            .map(|&index| &*self.pending[index].1)
            .collect_vec();
        Measurement::with_evidence(&measurements, |evidence| {
            let goals = indices.iter().zip(evidence).map(|(&index, evidence)| {
                let number = member
                    .survey
                    .named(&self.pending[index].1.unit.name)
                    .expect("the build has the unit");
                let calls = self.trials[index].as_ref().map(|trial| trial.calls);
                Goal {
                    unit: &member.survey.units[number],
                    evidence,
                    calls,
                }
            });
            prove::prove(&member.subject, planner, &goals.collect_vec())
        })
    }

    /// `cfg(test)` may put a stub in a callee's place, so a proof must hold without it too.
    fn confirm_without_test(&self, attempts: &mut [(usize, Attempt)]) -> Result<()> {
        let is_in_both = |index: usize| {
            let unit = self.pending[index].1.unit;
            let other = self.project.counterpart(self.member, &unit.name);
            other.is_some_and(|(other, number)| {
                other.survey.units[number].graph.fingerprint() == unit.graph.fingerprint()
            })
        };
        let mut doubtful = attempts
            .iter_mut()
            .filter(|(index, attempt)| !attempt.proofs.is_empty() && is_in_both(*index))
            .collect_vec();
        let Some((other, _)) = doubtful.first().and_then(|(index, _)| {
            self.project
                .counterpart(self.member, &self.pending[*index].1.unit.name)
        }) else {
            return Ok(());
        };
        let libraries = self.project.libraries(other)?;
        let indices = doubtful.iter().map(|(index, _)| *index).collect_vec();
        let confirmations =
            self.attempt(other, &planner(&other.subject.krate, &libraries), &indices)?;
        for ((_, attempt), confirmed) in doubtful.iter_mut().zip(confirmations) {
            attempt
                .proofs
                .retain(|proof| confirmed.proofs.contains(proof));
        }
        Ok(())
    }
}
