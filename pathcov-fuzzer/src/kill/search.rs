//! Looks for inputs that kill one function's mutants.
//!
//! The mutants take turns. A turn steers along the mutant's target path and through its branch, or
//! breeds from the input that got furthest with it. Every input is tried on all that it infects.

use pathcov::vector::sibling;

use super::trial::{Expected, Trials, Verdict};
use crate::execution::event::Event;
use crate::execution::runner::Runner;
use crate::job::{KillSearch, TargetMutant};
use crate::mutant::{BRANCH_SITE, Change, Infection, schemata};
use crate::search::shrink;
use crate::search::solve::{Aim, Hints, Solver};
use crate::search::state::SearchState;
use crate::session::Session;
use crate::value::Value;

/// An input that needs more probes is too slow to search with. A witness is still judged.
pub(super) const FUEL: u64 = 1 << 16;
/// How many children are bred in one turn.
const OFFSPRING: usize = 8;
/// What steering may spend in one turn.
const ALLOWANCE: u64 = 96;
/// A mutant that has survived this many trials is tried ever less on inputs bred for others.
const PATIENCE: usize = 32;
/// Up to this size, an input that gets as far as the best one takes its place.
const LARGEST_DRIFT: usize = 120;
/// One child in this many is run although it has a number far above the source's own. Such a
/// number may be a size to allocate, whose cost no probe counts, and most kills need none.
const HUGE_ODDS: usize = 16;
const LEAST_HUGE: u128 = 1 << 12;
/// What shrinking one input may cost, and what looking for a second result may.
const SHRINKING_COST: u64 = 4_000;
const DISTINCT_COST: u64 = 2_000;

/// How far an input got with a mutant. Greater is further, field by field.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
struct KillFitness {
    /// It is a run that a test could assert on.
    is_clean: bool,
    infection: Infection,
    /// It calls the function itself, so no caller can hide what the mutant did.
    is_direct: bool,
    /// The mutant changed the flow of control.
    diverged: bool,
    /// How many outcomes of the target path it took, if it did not get to the end.
    approach: usize,
}

struct MutantState<'a> {
    mutant: &'a TargetMutant,
    is_killed: bool,
    best: Option<(KillFitness, Value)>,
    /// The furthest infection that has been logged.
    logged: Infection,
    turns: usize,
    trials: usize,
}

/// The search for two inputs with different results, which no constant body passes.
enum DistinctResults {
    NoResult,
    OneResult(Expected),
    Settled,
}

pub struct KillSearcher<'s, 'a> {
    state: SearchState<'s, 'a>,
    job: &'a KillSearch,
    mutants: Vec<MutantState<'a>>,
    /// Greater numbers are huge.
    largest_usual: u128,
    distinct: DistinctResults,
    trials: Trials,
    hints: Hints,
}

impl<'s, 'a> KillSearcher<'s, 'a> {
    /// `mutants` are those of `job` that are not killed yet.
    pub fn new(
        session: &'s mut Session<'a>,
        job: &'a KillSearch,
        mutants: &[&'a TargetMutant],
    ) -> Self {
        let mutants = mutants.iter().map(|&mutant| MutantState {
            mutant,
            is_killed: false,
            best: None,
            logged: Infection::Unreached,
            turns: 0,
            trials: 0,
        });
        let mut state = SearchState::new(session);
        state.stops_when_settled = false;
        let literals = state.mutator.dictionary.ints.iter();
        KillSearcher {
            largest_usual: (literals.map(|int| int.unsigned_abs().saturating_mul(4)))
                .fold(LEAST_HUGE, u128::max),
            state,
            job,
            mutants: mutants.collect(),
            distinct: match job.varied {
                Some(_) => DistinctResults::NoResult,
                None => DistinctResults::Settled,
            },
            trials: Trials::new(job),
            hints: Hints::default(),
        }
    }

    /// Tries `starts` on every mutant, and then gives turns to those whose number `is_selected`.
    pub fn run(&mut self, starts: &[Value], is_selected: impl Fn(u32) -> bool) {
        let enough = self.state.session.spent() + DISTINCT_COST;
        for start in starts {
            self.evaluate(start, None);
        }
        while !self.state.is_over() {
            let waiting = (0..self.mutants.len()).filter(|&index| {
                !self.mutants[index].is_killed && is_selected(self.mutants[index].mutant.number)
            });
            match waiting.min_by_key(|&index| self.mutants[index].turns) {
                Some(index) => self.take_turn(index),
                None if matches!(self.distinct, DistinctResults::Settled) => return,
                None if self.state.session.spent() >= enough => return,
                None => self.breed(None, None),
            }
        }
    }

    fn take_turn(&mut self, index: usize) {
        let tracked = &mut self.mutants[index];
        tracked.turns += 1;
        let best = tracked.best.as_ref().map(|(_, input)| input.clone());
        let is_indirect = matches!(best, Some(Value::Variant(1.., _)));
        match tracked.turns % 4 {
            // A caller's runs can be so costly that no turn would be left for a direct call.
            _ if is_indirect && self.state.session.spent() > self.state.deadline / 2 => {
                let direct = self.state.mutator.input_of(0);
                self.breed(Some(index), Some(direct));
            }
            1 => self.steer(index, best),
            3 => self.breed(Some(index), None),
            _ => self.breed(Some(index), best),
        }
    }

    fn any_parent(&mut self) -> Value {
        let mutator = &mut self.state.mutator;
        match self.state.archive.choose(&mut mutator.rng) {
            Some(entry) => entry.input.clone(),
            None => mutator.input(),
        }
    }

    fn breed(&mut self, index: Option<usize>, parent: Option<Value>) {
        let parent = parent.unwrap_or_else(|| self.any_parent());
        let mate = self.any_parent();
        let mut child = Value::Int(0);
        for place in 0..OFFSPRING {
            self.state.mutator.breed(&mut child, place, &parent, &mate);
            if !child.exceeds(self.largest_usual) || self.state.mutator.rng.one_in(HUGE_ODDS) {
                self.evaluate(&child, index);
            }
        }
    }

    /// Solves for the next outcome of the target path, or at its end for the mutant branch.
    fn steer(&mut self, index: usize, best: Option<Value>) {
        let MutantState { mutant, turns, .. } = self.mutants[index];
        let mut input = match best {
            Some(best) if turns == 1 || !self.state.mutator.rng.one_in(3) => best,
            _ => self.any_parent(),
        };
        if turns > 1 {
            self.state.mutator.mutate(&mut input);
        }
        schemata::aim_at(Some(mutant.number));
        for _ in 0..=mutant.approach.len() {
            schemata::watch(mutant.number..mutant.number + 1);
            self.state.evaluate(&input);
            let is_reached = schemata::infection_of(mutant.number) != Infection::Unreached;
            let aim = match is_reached {
                true => self.through_branch(mutant),
                false => self.along_path(mutant),
            };
            let mut solver = Solver::new(&mut self.state, &mut self.hints, ALLOWANCE);
            if !aim.is_some_and(|aim| solver.solve(&mut input, aim)) || is_reached {
                break;
            }
        }
        schemata::aim_at(None);
        self.evaluate(&input, Some(index));
    }

    /// Other mutants differ for almost any operands, so only a relation has a distance.
    fn through_branch(&mut self, mutant: &TargetMutant) -> Option<Aim> {
        let Change::Comparator(from, to) = self.job.changes[mutant.number as usize] else {
            return None;
        };
        let order = self.state.mutator.rng.pick(&from.disagreements(to));
        Some(Aim::order(BRANCH_SITE, order))
    }

    /// Flips the comparison at which the latest run last left the target path.
    fn along_path(&self, mutant: &TargetMutant) -> Option<Aim> {
        let (counts, comparisons) = (self.runner().shared().counts(), &self.state.log.comparisons);
        let mut missed = (mutant.approach.iter().rev()).filter(|&&it| counts[it].get() == 0);
        let index = missed.find_map(|&outcome| {
            let other = (outcome > 0).then(|| sibling(outcome) as u32)?;
            comparisons.iter().position(|it| it.outcome == other)
        })?;
        Some(Aim::flip(comparisons, index))
    }

    fn runner(&self) -> &Runner<'a> {
        &self.state.session.runner
    }

    /// Runs `input`, and tries it on the mutants that it infects. `focus` is the one it was made for.
    fn evaluate(&mut self, input: &Value, focus: Option<usize>) {
        if self.state.is_over() {
            return;
        }
        schemata::watch(self.job.numbers());
        let is_novel = self.state.evaluate(input);
        let mut infected = Vec::new();
        for index in 0..self.mutants.len() {
            let MutantState { mutant, trials, .. } = self.mutants[index];
            if self.mutants[index].is_killed {
                continue;
            }
            let infection = schemata::infection_of(mutant.number);
            let is_due = is_novel || focus == Some(index) || trials < PATIENCE;
            if infection < Infection::Perhaps {
                self.note(index, input, infection, None);
            } else if is_due || self.state.mutator.rng.one_in(trials / PATIENCE) {
                infected.push((index, infection));
            }
        }
        schemata::switch_off();
        if infected.is_empty() && matches!(self.distinct, DistinctResults::Settled) {
            return;
        }
        match expect(self.job, &mut self.state.session.runner, input) {
            Some(expected) => {
                self.try_on(&infected, input, &expected);
                self.vary(input, &expected);
            }
            None => {
                for (index, infection) in infected {
                    self.note(index, input, infection, None);
                }
            }
        }
    }

    fn try_on(&mut self, infected: &[(usize, Infection)], input: &Value, expected: &Expected) {
        for &(index, infection) in infected {
            let tracked = &mut self.mutants[index];
            if tracked.is_killed {
                continue;
            }
            tracked.trials += 1;
            let (runner, number) = (&mut self.state.session.runner, tracked.mutant.number);
            match self.trials.run(runner, input, expected, number) {
                Verdict::Lives(own, diverged) => {
                    self.note(index, input, infection.max(own), Some(diverged));
                }
                Verdict::Killed => {
                    self.note(index, input, Infection::Differs, Some(true));
                    self.mutants[index].is_killed = true;
                    let kills = |trials: &mut Trials, runner: &mut Runner, input: &_, it: &_| {
                        trials.kills(runner, input, it, number)
                    };
                    let killer = self.simplest(input, kills);
                    self.keep(&killer, Some(number));
                    self.try_on_all(&killer);
                }
            }
        }
    }

    /// An input that is kept anyway saves the shrinking of one for each other mutant that it kills.
    fn try_on_all(&mut self, input: &Value) {
        schemata::watch(self.job.numbers());
        let runner = &mut self.state.session.runner;
        let expected = Expected::of(runner, input, FUEL);
        let is_infected = |tracked: &&mut MutantState| {
            !tracked.is_killed
                && schemata::infection_of(tracked.mutant.number) >= Infection::Perhaps
        };
        let infected: Vec<_> = self.mutants.iter_mut().filter(is_infected).collect();
        schemata::switch_off();
        let Some(expected) = expected else { return };
        for tracked in infected {
            let number = tracked.mutant.number;
            tracked.is_killed = self.trials.kills(runner, input, &expected, number);
            if tracked.is_killed {
                (runner.shared()).log(&Event::Kept(input.clone(), Some(number)));
            }
        }
    }

    fn vary(&mut self, input: &Value, expected: &Expected) {
        let varied = self.job.varied;
        let is_varied = |input: &_| matches!(input, &Value::Variant(it, _) if Some(it) == varied);
        if !is_varied(input) {
            return;
        }
        match std::mem::replace(&mut self.distinct, DistinctResults::Settled) {
            DistinctResults::NoResult => {
                let first = self.simplest(input, |_, _, input, _| is_varied(input));
                self.keep(&first, None);
                let first = Expected::of(&mut self.state.session.runner, &first, FUEL);
                self.distinct = first.map_or(DistinctResults::Settled, DistinctResults::OneResult);
                self.vary(input, expected);
            }
            DistinctResults::OneResult(first) if first.observed.is_met_by(&expected.observed) => {
                self.distinct = DistinctResults::OneResult(first);
            }
            DistinctResults::OneResult(first) => {
                let second = self.simplest(input, |_, _, input, it| {
                    is_varied(input) && !first.observed.is_met_by(&it.observed)
                });
                self.keep(&second, None);
            }
            DistinctResults::Settled => {}
        }
    }

    fn keep(&self, input: &Value, killed: Option<u32>) {
        (self.runner().shared()).log(&Event::Kept(input.clone(), killed));
    }

    /// Shrinking is not charged to the budget, or the first kills would leave none for the rest.
    fn simplest(
        &mut self,
        input: &Value,
        holds: impl Fn(&mut Trials, &mut Runner, &Value, &Expected) -> bool,
    ) -> Value {
        let runner = &mut self.state.session.runner;
        let (target, cost) = (runner.target, runner.cost);
        let simplest = shrink(&target.shapes, target.root, input.clone(), &mut |input| {
            runner.cost < cost + SHRINKING_COST
                && expect(self.job, runner, input)
                    .is_some_and(|expected| holds(&mut self.trials, runner, input, &expected))
        });
        runner.cost = cost;
        simplest
    }

    /// `diverged` is `Some` after a trial. Without one, the latest run must be that of `input`.
    fn note(&mut self, index: usize, input: &Value, infection: Infection, diverged: Option<bool>) {
        let (shared, tracked) = (self.state.session.runner.shared(), &mut self.mutants[index]);
        let taken = |outcome: &&usize| {
            infection == Infection::Unreached && shared.counts()[**outcome].get() > 0
        };
        let progress = KillFitness {
            is_clean: diverged.is_some(),
            infection,
            is_direct: matches!(input, Value::Variant(0, _)),
            diverged: diverged == Some(true),
            approach: tracked.mutant.approach.iter().filter(taken).count(),
        };
        let is_better = tracked.best.as_ref().is_none_or(|(best, _)| {
            let drifts = progress == *best && self.state.mutator.rng.one_in(8);
            progress > *best || (drifts && input.size() <= LARGEST_DRIFT)
        });
        if is_better {
            tracked.best = Some((progress, input.clone()));
        }
        if infection > tracked.logged {
            tracked.logged = infection;
            let number = tracked.mutant.number;
            shared.log(&Event::Reached(number, infection, input.clone()));
        }
    }
}

/// What a test of `input` would assert, if one can be written.
fn expect(job: &KillSearch, runner: &mut Runner, input: &Value) -> Option<Expected> {
    job.can_write(input)
        .then(|| Expected::of(runner, input, FUEL))
        .flatten()
}
