//! Looks among the inputs of one path for a *telling* one: its test fails on many mutants, and
//! neither its values nor its result are plain.
//!
//! It is a hill climb from the path's witness, followed by a shrink that gives nothing up and by
//! [`tidying`]. The same
//! climb, free of any one path, finds *extra* inputs for the mutants that are left.

mod ranges;
mod repair;
mod rewrites;
#[cfg(test)]
mod tests;
mod tidying;

use std::cmp::Reverse;
use std::sync::atomic::Ordering::Relaxed;

use pathcov::basis::Basis;
use pathcov::vector::PathVector;

use super::legibility::{setup_calls, written_size};
use super::plainness::{
    alternatives, blank_objects, is_blank, is_failure, is_idle, plain_results, plain_values,
};
use super::search::FUEL;
use super::trial::{Expected, Trials};
use crate::input::{Origin, variant};
use crate::job::{KillSearch, Observed, Witness};
use crate::mutant::{Infection, schemata};
use crate::search::operators::Mutator;
use crate::search::operators::space::Path;
use crate::search::shrink;
use crate::session::Session;
use crate::value::Value;

/// What the climb may spend, and the shrink again: so much, and more for each mutant that is tried.
const BASE_COST: u64 = 2_000;
const COST_PER_MUTANT: u64 = 200;
/// So many of the mutants that other paths' inputs kill are tried as well.
const MOST_RETRIED: usize = 16;
/// How much larger than the witness an input may be, so that its test stays easy to read.
const MOST_GROWTH: usize = 16;
/// How much more often than the witness an input may take an outcome.
const MOST_ROUNDS: u64 = 64;
/// How large an extra input may be.
const LARGEST_EXTRA: usize = 48;
/// So many calls may set a value up where the path does not need them, to get a result that is not
/// plain. An extra input may have twice as many.
const SPARE_CALLS: usize = 2;
/// How many inputs are tried for a path that succeeds, in place of one that fails.
const TRIES_FOR_SUCCESS: usize = 1_000;
/// Greater numbers may be sizes to allocate, so they are run only if the witness has one.
const LARGEST_NUMBER: u128 = 1 << 12;

/// An extra input is worth a test if it is the first to kill so many mutants. A private call ties
/// its test to the implementation, and a setup hides its point, so those have to kill more.
const LEAST_PUBLIC_KILLS: usize = 2;
const LEAST_PRIVATE_KILLS: usize = 4;

/// Greater is better, field by field.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
struct Worth {
    /// For its calls that set a value up. An extra input has none.
    burden: Reverse<usize>,
    /// Of the mutants that no other path's input kills.
    first_kills: usize,
    succeeds: bool,
    plain_results: Reverse<usize>,
    setup_calls: Reverse<usize>,
    repeated_kills: usize,
    plain_values: Reverse<usize>,
}

struct Candidate {
    witness: Witness,
    worth: Worth,
    first_kills: Vec<u32>,
}

/// What an input must share with the witness: the outcomes that it takes, and its driver or an earlier one.
struct Route {
    driver: u32,
    taken: Vec<bool>,
}

/// An input, and the mutants that it is the first to kill.
pub type Told = (Witness, Vec<u32>);

pub struct Teller<'s, 'a> {
    session: &'s mut Session<'a>,
    job: &'a KillSearch,
    mutator: Mutator<'a>,
    trials: Trials,
    /// Mutants that can be killed: those that no path's input kills yet, and the others.
    living: Vec<u32>,
    killed: Vec<u32>,
    /// Inputs to start from and to cross with.
    killers: &'s [Value],
    /// What is asked of the input at hand. With no route, any untested path will do.
    route: Option<Route>,
    worst_origin: Origin,
    largest: usize,
    most_setup_calls: usize,
    most_rounds: u64,
    /// After a crash, the only great numbers that are run. Others may be sizes that cannot be allocated.
    safe_numbers: Option<Vec<i128>>,
    best: Option<Candidate>,
}

impl<'s, 'a> Teller<'s, 'a> {
    pub fn new(
        session: &'s mut Session<'a>,
        job: &'a KillSearch,
        (killed, living): (Vec<u32>, Vec<u32>),
        killers: &'s [Value],
    ) -> Self {
        session.runner.trace.paths.get_mut().last = Some(Vec::new());
        Teller {
            mutator: Mutator::new(session),
            session,
            job,
            trials: Trials::new(job),
            living,
            killed,
            killers,
            route: None,
            worst_origin: Origin::Public,
            largest: 0,
            most_setup_calls: 0,
            most_rounds: 0,
            safe_numbers: None,
            best: None,
        }
    }

    /// For a process whose forerunner crashed.
    pub fn be_wary(&mut self) {
        let own = self
            .job
            .paths
            .iter()
            .flat_map(|it| rewrites::numbers(&it.input));
        let limits = [u64::MAX.into(), i64::MAX.into(), 1 << 63];
        self.safe_numbers = Some(own.chain(limits).collect());
    }

    /// A telling input in place of `paths[index]` that keeps their rank, or else that witness.
    pub fn replace(&mut self, paths: &[Witness], index: usize) -> Told {
        let start = &paths[index];
        self.begin(paths[..index].iter().chain(&paths[index + 1..]));
        if let Some((expected, route, _)) = self.run(&start.input) {
            self.worst_origin = self.origin();
            self.largest = written_size(&start.input) + MOST_GROWTH;
            self.most_setup_calls = self.setup_calls(&start.input).unwrap_or(0) + SPARE_CALLS;
            self.most_rounds = rounds(&start.vector) + MOST_ROUNDS;
            // A call on an object that stays empty would pass if it did nothing.
            let is_set_up = self.setup_calls(&start.input).is_some();
            let shows_little =
                is_failure(&expected.observed) || is_set_up && is_idle(&expected.observed);
            let success = shows_little.then(|| self.success(paths, index, &expected.observed));
            let (input, route) = success.flatten().unwrap_or((start.input.clone(), route));
            self.route = Some(route);
            self.offer(&input);
            for input in
                rewrites::with_a_step_as_the_call(&self.mutator.space, &self.job.setups, &input)
            {
                self.offer(&input);
            }
            self.improve();
        }
        self.finish().unwrap_or_else(|| (start.clone(), Vec::new()))
    }

    /// An input like `paths[index]` that keeps their rank and does not fail. A witness often fails
    /// after the branch that it is there for, and its test then says nothing of that branch.
    /// If the witness does not fail but has only plain results, this has others.
    fn success(
        &mut self,
        paths: &[Witness],
        index: usize,
        shown: &Observed,
    ) -> Option<(Value, Route)> {
        let (start, mut child) = (&paths[index].input, Value::Int(0));
        let grafts = self.accepted_with_pieces_of(start);
        let mut likely = grafts.into_iter().chain(self.with_likely_texts(start));
        let end = self.session.runner.cost + BASE_COST;
        for place in 0..TRIES_FOR_SUCCESS {
            let mate = &self.mutator.rng.any(paths)?.input;
            let [parent, mate] = if place % 3 == 0 {
                [mate, start]
            } else {
                [start, mate]
            };
            match likely.next() {
                Some(input) => child = input,
                None => self.mutator.breed(&mut child, place % 8, parent, mate),
            }
            if self.session.runner.cost >= end || self.is_late() {
                break;
            }
            let may_run = self.is_legible(&child)
                && (start.exceeds(LARGEST_NUMBER) || !child.exceeds(LARGEST_NUMBER));
            let Some((expected, route, _)) = may_run.then(|| self.run(&child)).flatten() else {
                continue;
            };
            let is_success = !is_failure(&expected.observed)
                && expected.observed.panic.is_none()
                && (is_failure(shown) || !is_idle(&expected.observed));
            if is_success && self.origin() <= self.worst_origin {
                return Some((child, route));
            }
        }
        None
    }

    /// An input of any untested path that kills several living mutants. A public one comes first.
    pub fn extra(&mut self) -> Option<Told> {
        let demands = [
            (Origin::Public, 0, LEAST_PUBLIC_KILLS),
            (Origin::Private, 2 * SPARE_CALLS, LEAST_PRIVATE_KILLS),
        ];
        demands.into_iter().find_map(|(origin, calls, least)| {
            self.living.get(least - 1)?;
            self.begin([].iter());
            (self.worst_origin, self.most_setup_calls) = (origin, calls);
            (self.largest, self.most_rounds) = (LARGEST_EXTRA, 4 * MOST_ROUNDS);
            self.improve();
            (self.best).take_if(|it| it.first_kills.len() < least);
            self.finish()
        })
    }

    /// From now on only a path counts that is independent of `others` and of the tests' own.
    fn begin<'w>(&mut self, others: impl Iterator<Item = &'w Witness>) {
        let mut span = Basis::new(self.session.target.successors.len());
        others.for_each(|it| _ = span.insert(&it.vector));
        self.job.tested.iter().for_each(|it| _ = span.insert(it));
        self.session.runner.trace.basis = span;
        self.mutator.rng.shuffle(&mut self.killed);
        self.route = None;
    }

    fn improve(&mut self) {
        let tried = self.living.len() + self.killed.len().min(MOST_RETRIED);
        let share = self.job.search.budget / self.job.paths.len() as u64;
        let cost = share.min(BASE_COST + COST_PER_MUTANT * tried as u64);
        self.killers.iter().for_each(|it| _ = self.offer(it));
        if self.best.is_some() {
            self.replace_plain_values();
            self.climb(cost);
            self.replace_plain_values();
            self.shrink(cost);
            self.tidy(cost);
        }
    }

    fn finish(&mut self) -> Option<Told> {
        let best = self.best.take()?;
        self.living.retain(|it| !best.first_kills.contains(it));
        self.killed.extend(&best.first_kills);
        Some((best.witness, best.first_kills))
    }

    fn best(&self) -> &Candidate {
        self.best.as_ref().expect("an input was accepted")
    }

    fn replace_plain_values(&mut self) {
        for path in self
            .plain_values(&self.best().witness.input)
            .unwrap_or_default()
        {
            let (mut input, before) = (self.best().witness.input.clone(), self.best().worth);
            let space = &self.mutator.space;
            let Some((id, old)) = space.shape_at(&input, &path).zip(input.at(&path).cloned())
            else {
                continue;
            };
            let (shape, start) = (space.shape(id), input.clone());
            for value in alternatives(&self.mutator.space, shape) {
                // A key may have to stay equal to another.
                let all =
                    rewrites::with_all_replaced(&self.mutator.space, &start, (id, &old), &value);
                *input.at_mut(&path).expect("only leaves change") = value;
                let mut tries = [&input]
                    .into_iter()
                    .chain(Some(&all).filter(|it| **it != input));
                if tries.any(|it| self.offer(it) && self.best().worth > before) {
                    break;
                }
            }
        }
    }

    fn plain_values(&self, input: &Value) -> Option<Vec<Path>> {
        plain_values(&self.mutator.space, &self.job.setups, input)
    }

    /// How many of its values and objects are plain.
    fn plainness(&self, input: &Value) -> usize {
        let blank = blank_objects(&self.mutator.space, &self.job.setups, input);
        self.plain_values(input)
            .map_or(usize::MAX, |it| it.len() + blank)
    }

    /// Whether it has objects, and nothing in them or beside them.
    fn is_blank(&self, input: &Value) -> bool {
        let space = &self.mutator.space;
        self.setup_calls(input).is_some() && is_blank(space, space.root, input)
    }

    fn setup_calls(&self, input: &Value) -> Option<usize> {
        setup_calls(&self.mutator.space, &self.job.setups, input)
    }

    fn is_legible(&self, input: &Value) -> bool {
        written_size(input) <= self.largest
            && self.setup_calls(input) <= Some(self.most_setup_calls)
    }

    fn climb(&mut self, cost: u64) {
        let start = &self.best().witness.input.clone();
        let (end, mut child) = (self.session.runner.cost + cost, Value::Int(0));
        let may_be_huge = start.exceeds(LARGEST_NUMBER);
        for place in 0..cost as usize {
            if self.session.runner.cost >= end || self.is_late() {
                return;
            }
            let parent = self.best().witness.input.clone();
            let mate = self.mutator.rng.any(self.killers).unwrap_or(start);
            self.mutator.breed(&mut child, place % 8, &parent, mate);
            let is_small = child.size() <= start.size() + MOST_GROWTH;
            if is_small && (may_be_huge || !child.exceeds(LARGEST_NUMBER)) {
                self.offer(&child);
            }
        }
    }

    fn shrink(&mut self, cost: u64) {
        let (target, end) = (self.session.target, self.session.runner.cost + cost);
        let input = self.best().witness.input.clone();
        shrink(&target.shapes, target.root, input, &mut |input| {
            self.session.runner.cost < end && self.offer(input)
        });
    }

    /// Who could have made the last run's call.
    fn origin(&self) -> Origin {
        match self.session.runner.was_public {
            true => Origin::Public,
            false => self.session.runner.origin.max(Origin::Private),
        }
    }

    /// The path of the last run's last call of the target.
    fn last_path(&self) -> Option<PathVector> {
        self.session.runner.trace.paths.borrow().last.clone()
    }

    fn is_late(&self) -> bool {
        let header = self.session.runner.shared().header();
        header.past_deadline.load(Relaxed)
    }

    /// Makes `input` the best if it takes the path and is no worse, and says whether it did.
    fn offer(&mut self, input: &Value) -> bool {
        if !self.is_legible(input) {
            return false;
        }
        let floor = self.best.as_ref().map(|best| best.worth);
        let candidate = self.judge(input, floor);
        let candidate = candidate.filter(|it| Some(it.worth) >= floor);
        candidate.map(|it| self.best = Some(it)).is_some()
    }

    /// `None` if it takes another path, or is seen early on to be worth less than `floor`.
    fn judge(&mut self, input: &Value, floor: Option<Worth>) -> Option<Candidate> {
        schemata::watch(self.job.numbers());
        let run = self.run(input);
        let infected = |numbers: &[u32]| -> Vec<u32> {
            let is_infected = |it: &u32| schemata::infection_of(*it) >= Infection::Perhaps;
            numbers.iter().copied().filter(is_infected).collect()
        };
        let living = infected(&self.living);
        let retried = infected(&self.killed[..self.killed.len().min(MOST_RETRIED)]);
        schemata::switch_off();
        let (expected, route, vector) = run?;
        if !self.is_on_route(&route) || rounds(&vector) > self.most_rounds {
            return None;
        }
        let (calls, plain) = (self.setup_calls(input), plain_results(&expected.observed));
        // A result that is plain, or not of the path, weighs a little more than the spare calls.
        let is_idle = is_idle(&expected.observed)
            || self.is_blank(input)
            || calls > Some(0) && self.last_path().as_ref() != Some(&vector);
        let burden = (calls.filter(|_| self.route.is_some())).map_or(0, |calls| {
            2 * calls + usize::from(is_idle) * (2 * SPARE_CALLS + 1)
        });
        let least = match floor {
            Some(floor) if floor.burden.0 < burden => return None,
            Some(floor) if floor.burden.0 == burden => floor.first_kills,
            _ => 0,
        };
        let plain_values = Reverse(self.plainness(input));
        let mut kills =
            |number| (self.trials).kills(&mut self.session.runner, input, &expected, number);
        let (mut first_kills, mut spare) = (Vec::new(), living.len().checked_sub(least)?);
        for number in living {
            match kills(number) {
                true => first_kills.push(number),
                false => spare = spare.checked_sub(1)?,
            }
        }
        let worth = Worth {
            burden: Reverse(burden),
            first_kills: first_kills.len(),
            succeeds: !is_failure(&expected.observed),
            plain_results: Reverse(plain),
            setup_calls: Reverse(calls.unwrap_or(0)),
            repeated_kills: retried.into_iter().filter(|&it| kills(it)).count(),
            plain_values,
        };
        let input = input.clone();
        Some(Candidate {
            witness: Witness { input, vector },
            worth,
            first_kills,
        })
    }

    /// Whether the last run, which took `route`, may stand for the input at hand.
    fn is_on_route(&self, route: &Route) -> bool {
        // An earlier driver has plainer types, such as a slice for a reader that fails.
        let fits = |wanted: &Route| wanted.taken == route.taken && wanted.driver >= route.driver;
        self.route.as_ref().is_none_or(fits) && self.origin() <= self.worst_origin
    }

    /// What `input` gives, and its way there. `None`: it is no test, or takes no path that counts.
    fn run(&mut self, input: &Value) -> Option<(Expected, Route, PathVector)> {
        let (driver, _) = variant(input).filter(|_| self.job.can_write(input))?;
        if let Some(safe) = self
            .safe_numbers
            .as_ref()
            .filter(|_| input.exceeds(LARGEST_NUMBER))
        {
            let is_safe = |it: &i128| it.unsigned_abs() <= LARGEST_NUMBER || safe.contains(it);
            rewrites::numbers(input).iter().all(is_safe).then_some(())?;
        }
        let expected = Expected::of(&mut self.session.runner, input, FUEL)?;
        let mut fresh = self.session.runner.fresh_paths();
        let last = self.last_path().filter(|it| fresh.contains(it));
        let vector = last.or_else(|| fresh.pop_first())?;
        let taken = vector.iter().map(|&count| count != 0).collect();
        Some((expected, Route { driver, taken }, vector))
    }
}

/// How often a path takes its most frequent outcome.
fn rounds(path: &PathVector) -> u64 {
    path.iter().copied().max().unwrap_or(0)
}
