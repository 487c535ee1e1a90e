//! The proof schedule: which relations of one unit are tried, in which round, and how much work that may be.
//!
//! It depends on nothing but the unit's own evidence and results, so neither other units nor the
//! cache change what is tried.

use std::collections::HashSet;

use anyhow::Result;
use pathcov_drivers::GENERAL_PARAMETER;
use pathcov_drivers::proof::Site;
use pathcov_solver::DEFAULT_CONFLICTS;

use super::context::{Context, Given};
use super::obligation::{Obligation, ProofResult, Variation, Verdict};
use super::soundness::Violation;
use super::{Attempt, Goal, Purpose, suggestion};
use crate::relations::{Conjectures, Evidence, Premise, Proof, Relation};

const ROUNDS: usize = 4;

/// How many alternatives to the open relations a round tries.
const ALTERNATIVES: usize = 6;

/// What the solver may spend on an alternative, or on an outcome behind an open one. Those seldom
/// settle a unit.
const SIDE_CONFLICTS: u64 = DEFAULT_CONFLICTS / 10;

/// How many relations between outcomes one obligation may track. A frame with more has a drop that is
/// too long to inline.
const SUMS_PER_OBLIGATION: usize = 64;

pub struct Schedule<'a> {
    goal: &'a Goal<'a>,
    /// An error says why nothing can be tried.
    site: Result<Site<'a>, String>,
    /// The latest site that gave results.
    proving_site: Option<Site<'a>>,
    /// Those that the goal came with, and then the new ones.
    proofs: Vec<Proof>,
    /// What the site's `given` rests on.
    context: Vec<Premise>,
    tried: HashSet<Relation>,
    rounds: usize,
    is_finished: bool,
    attempt: Attempt,
}

impl<'a> Schedule<'a> {
    pub fn new(goal: &'a Goal<'a>, site: Result<Site<'a>, String>) -> Self {
        let mut schedule = Schedule {
            goal,
            site,
            proving_site: None,
            proofs: goal.evidence.proofs.to_vec(),
            context: Vec::new(),
            tried: HashSet::new(),
            rounds: 0,
            is_finished: false,
            attempt: Attempt::default(),
        };
        for setback in goal.setbacks {
            schedule.step_down(setback.clone());
        }
        schedule
    }

    /// Empty when there is no more to try.
    pub fn next_round(&self) -> Vec<Obligation<'a>> {
        let (Ok(site), false) = (&self.site, self.is_finished) else {
            return Vec::new();
        };
        let conjectures = self.conjectures();
        let untried = |relations: Vec<Relation>| {
            let relations = relations.into_iter();
            relations.filter(|relation| !self.tried.contains(relation))
        };
        let main: Vec<_> = untried(conjectures.main).collect();
        let behind: Vec<_> = untried(conjectures.behind).collect();
        let alternatives = untried(conjectures.alternatives);
        let alternatives = alternatives.take(if self.rounds > 0 { ALTERNATIVES } else { 0 });
        let obligation = |relations: Vec<Relation>, conflicts| Obligation {
            site: site.clone(),
            relations: within_sum_limit(relations),
            conflicts,
            variation: Variation::None,
        };
        if site.most_obligations() == 1 || self.is_brief() {
            let conflicts = if main.is_empty() {
                SIDE_CONFLICTS
            } else {
                DEFAULT_CONFLICTS
            };
            let all: Vec<_> = main.into_iter().chain(alternatives).chain(behind).collect();
            return Vec::from_iter((!all.is_empty()).then(|| obligation(all, conflicts)));
        }
        // A relation that has an obligation to itself is likeliest to be proved.
        let share = main.len().div_ceil(site.most_obligations()).max(1);
        let mut obligations: Vec<_> = (main.chunks(share))
            .map(|group| obligation(group.to_vec(), DEFAULT_CONFLICTS))
            .collect();
        let alternatives = alternatives.take(site.most_obligations() - obligations.len());
        obligations.extend(alternatives.map(|relation| obligation(vec![relation], SIDE_CONFLICTS)));
        obligations.extend((!behind.is_empty()).then(|| obligation(behind, SIDE_CONFLICTS)));
        obligations
    }

    /// A retry has one obligation at a time, and ends at once, unless it proves something.
    fn is_brief(&self) -> bool {
        self.goal.is_retry && self.proofs.len() == self.goal.evidence.proofs.len()
    }

    /// Its site, if some relation is left that the function's context may prove.
    pub fn unsettled_site(&self) -> Option<&Site<'a>> {
        let is_left = match self.goal.only {
            Some(earlier) => earlier.iter().any(|it| it.context().next().is_some()),
            None => !self.conjectures().main.is_empty(),
        };
        self.site.as_ref().ok().filter(|_| is_left)
    }

    /// Has what is left tried again with what is `given`, if that is anything.
    pub fn start_again(&mut self, given: Given) {
        self.attempt.obstacle = (given.obstacle)
            .map(|reason| format!("no invariant and nothing of callers was used: {reason}"));
        if let (Ok(site), Some(condition)) = (&mut self.site, given.condition) {
            (site.given, self.context) = (Some(condition), given.premises);
            self.tried = self.proved();
            (self.rounds, self.is_finished) = (1, false);
        }
    }

    fn proved(&self) -> HashSet<Relation> {
        self.proofs.iter().map(|it| it.relation.clone()).collect()
    }

    fn conjectures(&self) -> Conjectures {
        let Some(earlier) = self.goal.only else {
            let evidence = Evidence {
                proofs: &self.proofs,
                ..self.goal.evidence
            };
            return evidence.conjectures();
        };
        let main = earlier.iter().map(|proof| proof.relation.clone()).collect();
        Conjectures {
            main,
            behind: Vec::new(),
            alternatives: Vec::new(),
        }
    }

    /// Takes in the result on each obligation of `round`. If a copy will not do, the site steps
    /// down and the whole round is tried again.
    pub fn record(&mut self, round: Vec<Obligation<'a>>, results: Vec<ProofResult>) {
        let mut judged = Vec::new();
        for (obligation, result) in round.iter().zip(results) {
            match result {
                ProofResult::Judged(verdicts) => {
                    let relations = obligation.relations.iter();
                    judged.extend(relations.zip(verdicts).map(|pair| (&obligation.site, pair)));
                }
                ProofResult::Rejected(_) if obligation.site.given.is_some() => {
                    self.is_finished = true;
                    return;
                }
                setback => return self.step_down(setback),
            }
        }
        let (proofs_before, was_brief) = (self.proofs.len(), self.is_brief());
        for (site, (relation, verdict)) in judged {
            self.tried.insert(relation.clone());
            match verdict {
                Verdict::Proved => self.proofs.push(Proof {
                    relation: relation.clone(),
                    premises: (site
                        .instance
                        .only_for
                        .clone()
                        .map(Premise::Types)
                        .into_iter())
                    .chain(self.context.clone())
                    .collect(),
                }),
                Verdict::CounterExample(arguments) => {
                    let input = suggestion::input(self.goal, &arguments);
                    let known = &mut self.attempt.suggestions;
                    known.extend(input.filter(|input| !known.contains(input)));
                }
                Verdict::Unknown => {}
            }
        }
        if let Some(first) = round.first() {
            self.proving_site = Some(first.site.clone());
        }
        if was_brief && !self.is_brief() {
            self.tried = self.proved();
            return;
        }
        self.rounds += 1;
        let is_stuck = (self.rounds > 1 || was_brief) && self.proofs.len() == proofs_before;
        self.is_finished |= round.is_empty() || is_stuck || self.rounds == ROUNDS;
    }

    /// Moves to a site that proves less, since `setback` came of this one.
    fn step_down(&mut self, setback: ProofResult) {
        let Ok(site) = &self.site else {
            return;
        };
        self.site = match setback.clone() {
            ProofResult::Judged(_) => return,
            ProofResult::Rejected(message) if message.contains(GENERAL_PARAMETER) => {
                site.erase(site.not_parametric("it has a bound that no stand-in is known to cover"))
            }
            ProofResult::Rejected(message) => {
                let reason = format!("its proof build is of no use: {message}");
                site.step_down().or_else(|_| site.erase(reason))
            }
            ProofResult::Unsound(Violation::CopyDiffers) => {
                site.step_down().or_else(|reason| site.erase(reason))
            }
            ProofResult::Unsound(Violation::NotParametric(how)) => {
                site.erase(site.not_parametric(&how))
            }
            ProofResult::Unsound(Violation::Unspecified(reason)) => site.erase(reason),
            ProofResult::Untrusted(reason) => Err(reason),
        };
        self.attempt.setbacks.push(setback);
    }

    /// Obligations that prove the new dead outcomes again, if `variation` changes anything. `context`
    /// is that of the variation.
    pub fn dead_code(
        &self,
        variation: Variation,
        context: &Context,
    ) -> Result<Vec<Obligation<'a>>> {
        let site = (self.proving_site.as_ref()).filter(|_| self.goal.purpose == Purpose::Report);
        let Some(site) =
            site.filter(|it| variation != Variation::WithoutRequires || it.has_requires())
        else {
            return Ok(Vec::new());
        };
        let new = self.proofs[self.goal.evidence.proofs.len()..].iter();
        let dead = new.filter(|proof| proof.relation.terms.len() == 1);
        let (alone, in_context): (Vec<_>, Vec<_>) =
            dead.partition(|it| it.context().next().is_none());
        let mut obligations = Vec::new();
        for (proofs, needs_context) in [(alone, false), (in_context, true)] {
            let share = proofs.len().div_ceil(site.most_obligations()).max(1);
            for proofs in proofs.chunks(share) {
                let mut site = site.clone();
                site.given = match needs_context {
                    true => context.given(&site)?.condition,
                    false => None,
                };
                obligations.push(Obligation {
                    site,
                    relations: proofs.iter().map(|it| it.relation.clone()).collect(),
                    conflicts: DEFAULT_CONFLICTS,
                    variation,
                });
            }
        }
        Ok(obligations)
    }

    pub fn add_premise(&mut self, relation: &Relation, premise: Premise) {
        if let Some(proof) = self.proofs.iter_mut().rfind(|it| it.relation == *relation) {
            proof.premises.push(premise);
        }
    }

    pub fn finish(mut self) -> Attempt {
        Attempt {
            proofs: self.proofs.split_off(self.goal.evidence.proofs.len()),
            obstacle: match self.site {
                Ok(site) => (site.erased_because)
                    .map(|reason| format!("only proofs that need no type were tried: {reason}"))
                    .or(self.attempt.obstacle),
                Err(reason) => Some(format!("no proof was tried: {reason}")),
            },
            ..self.attempt
        }
    }
}

/// Leaves the sums that are too many for a later round.
fn within_sum_limit(mut relations: Vec<Relation>) -> Vec<Relation> {
    let mut sums = 0;
    relations.retain(|relation| {
        sums += usize::from(relation.terms.len() > 1);
        relation.terms.len() == 1 || sums <= SUMS_PER_OBLIGATION
    });
    relations
}
