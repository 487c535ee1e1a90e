//! Which relations of one unit are tried, in which round, and how much work that may be.
//!
//! It depends on nothing but the unit's own evidence and rulings, so neither other units nor the
//! cache change what is tried.

use std::collections::HashSet;

use pathcov_solver::DEFAULT_CONFLICTS;

use super::site::Site;
use super::trial::{Judgement, Ruling, Trial};
use super::{Attempt, Goal, suggestion};
use crate::relations::{Evidence, Proof, Relation};

const ROUNDS: usize = 4;

/// How many alternatives to the open relations a round tries.
const ALTERNATIVES: usize = 6;

/// What the solver may spend on an alternative, or on an outcome behind an open one. Those seldom
/// settle a unit.
const SIDE_CONFLICTS: u64 = DEFAULT_CONFLICTS / 10;

/// How many relations between outcomes one trial may track. A frame with more has a drop that is
/// too long to inline.
const SUMS_PER_TRIAL: usize = 64;

pub struct Agenda<'a> {
    goal: &'a Goal<'a>,
    /// An error says why nothing can be tried.
    site: Result<Site<'a>, String>,
    /// Those that the goal came with, and then the new ones.
    proofs: Vec<Proof>,
    tried: HashSet<Relation>,
    rounds: usize,
    is_finished: bool,
    attempt: Attempt,
}

impl<'a> Agenda<'a> {
    pub fn new(goal: &'a Goal<'a>, site: Result<Site<'a>, String>) -> Self {
        Agenda {
            goal,
            site,
            proofs: goal.evidence.proofs.to_vec(),
            tried: HashSet::new(),
            rounds: 0,
            is_finished: false,
            attempt: Attempt::default(),
        }
    }

    /// Empty when there is no more to try.
    pub fn next_round(&self) -> Vec<Trial<'a>> {
        let (Ok(site), false) = (&self.site, self.is_finished) else {
            return Vec::new();
        };
        let evidence = Evidence {
            proofs: &self.proofs,
            ..self.goal.evidence
        };
        let conjectures = evidence.conjectures();
        let untried = |relations: Vec<Relation>| {
            let relations = relations.into_iter();
            relations.filter(|relation| !self.tried.contains(relation))
        };
        let main: Vec<_> = untried(conjectures.main).collect();
        let behind: Vec<_> = untried(conjectures.behind).collect();
        let alternatives = untried(conjectures.alternatives);
        let alternatives = alternatives.take(if self.rounds > 0 { ALTERNATIVES } else { 0 });
        let trial = |relations: Vec<Relation>, conflicts| Trial {
            site: site.clone(),
            relations: within_sum_limit(relations),
            conflicts,
        };
        if site.most_trials() == 1 {
            let conflicts = if main.is_empty() {
                SIDE_CONFLICTS
            } else {
                DEFAULT_CONFLICTS
            };
            let all: Vec<_> = main.into_iter().chain(alternatives).chain(behind).collect();
            return Vec::from_iter((!all.is_empty()).then(|| trial(all, conflicts)));
        }
        // A relation that has a trial to itself is likeliest to be proved.
        let share = main.len().div_ceil(site.most_trials()).max(1);
        let mut trials: Vec<_> = (main.chunks(share))
            .map(|group| trial(group.to_vec(), DEFAULT_CONFLICTS))
            .collect();
        let alternatives = alternatives.take(site.most_trials() - trials.len());
        trials.extend(alternatives.map(|relation| trial(vec![relation], SIDE_CONFLICTS)));
        trials.extend((!behind.is_empty()).then(|| trial(behind, SIDE_CONFLICTS)));
        trials
    }

    /// Takes in the ruling on each trial of `round`. If rustc rejects one, the site steps down and
    /// the whole round is tried again.
    pub fn record(&mut self, round: Vec<Trial<'a>>, rulings: Vec<Ruling>) {
        let mut judged = Vec::new();
        for (trial, ruling) in round.iter().zip(rulings) {
            match ruling {
                Ruling::Judged(judgements) => {
                    let relations = trial.relations.iter();
                    judged.extend(relations.zip(judgements).map(|pair| (&trial.site, pair)));
                }
                Ruling::Rejected(message) => {
                    self.site = (trial.site.step_down())
                        .ok_or(format!("its proof build does not compile: {message}"));
                    return;
                }
            }
        }
        let proofs_before = self.proofs.len();
        for (site, (relation, judgement)) in judged {
            self.tried.insert(relation.clone());
            match judgement {
                Judgement::Proved => self.proofs.push(Proof {
                    relation: relation.clone(),
                    only_for: site.instance.only_for.clone(),
                }),
                Judgement::CounterExample(arguments) => {
                    let input = suggestion::input(self.goal, &arguments);
                    let known = &mut self.attempt.suggestions;
                    known.extend(input.filter(|input| !known.contains(input)));
                }
                Judgement::Unknown => {}
            }
        }
        self.rounds += 1;
        let is_stuck = self.rounds > 1 && self.proofs.len() == proofs_before;
        self.is_finished |= round.is_empty() || is_stuck || self.rounds == ROUNDS;
    }

    pub fn finish(mut self) -> Attempt {
        Attempt {
            proofs: self.proofs.split_off(self.goal.evidence.proofs.len()),
            obstacle: self.site.err(),
            ..self.attempt
        }
    }
}

/// Leaves the sums that are too many for a later round.
fn within_sum_limit(mut relations: Vec<Relation>) -> Vec<Relation> {
    let mut sums = 0;
    relations.retain(|relation| {
        sums += usize::from(relation.terms.len() > 1);
        relation.terms.len() == 1 || sums <= SUMS_PER_TRIAL
    });
    relations
}
