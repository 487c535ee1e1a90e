//! One function's search as a strategy sees it: run an input, and learn what it did.
//!
//! The session owns the basis, the findings and the budget, so no strategy can misjudge them.

use std::collections::BTreeSet;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use pathcov::basis::Basis;
use pathcov::vector::PathVector;

use crate::execution::blocklist::Blocklist;
use crate::execution::event::{Event, PackedWitness};
use crate::execution::runner::{AMPLE_FUEL, Ending, HANG_FUEL, QUICK_FUEL, Runner};
use crate::execution::shared::SharedMemory;
use crate::input::Driver;
use crate::job::{Finding, Rise, Search, Target, Witness};
use crate::value::Value;

/// The most findings that a session keeps, of public calls and of private ones.
const FINDING_LIMIT: usize = 32;

/// How many different sets of outcomes earn a run that is out of fuel a second try.
const SECOND_TRIES: usize = 8;
/// How many of the first runs that run out of fuel before they reach the target get more fuel. One
/// that then runs out again counts as several, since a loop up to a huge number never will end.
const SECOND_BUILDS: u64 = 32;
const ENDLESS_BUILD: u64 = 8;
/// Where one run in so many needs more fuel to get to the target, all get that, up to a limit.
const USUAL_BUILD: u64 = 64;
const BUILD_FUEL: u64 = 16 * QUICK_FUEL;

/// How an execution ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    /// It returned, or ended in a written `panic!`.
    Whole,
    /// The arguments could not be built, or lie outside `requires`.
    Rejected,
    /// It panicked, ran out of fuel, or is known to take the worker down.
    Faulty,
}

/// What one execution did. Its comparisons are in [`crate::cmplog`].
pub struct Run<'a> {
    pub end: End,
    pub raised_rank: bool,
    /// Outcome counts summed over every call of the target, whole or not. Index 0 counts calls.
    pub counts: &'a [u64],
    /// Probes fired, in any function: a measure of cost that no clock affects.
    pub work: u64,
}

pub struct Session<'a> {
    pub target: &'a Target,
    pub search: &'a Search,
    pub(crate) runner: Runner<'a>,
    basis: Vec<Witness>,
    taken: Vec<bool>,
    /// By outcome: all ones until a run takes it and is not stopped by the blocklist, then 0.
    /// As masks, they are held against a run's counts with no branch.
    unsurvived: Vec<u64>,
    findings: Vec<Finding>,
    executions: u64,
    /// What second tries cost. They are few, and are not charged, or one could use up a budget.
    uncharged: u64,
    /// The allowance of a run. It grows when a path turns out to need more.
    fuel: u64,
    /// How many runs have used up their fuel, and which sets of outcomes they took.
    fuel_outs: u64,
    fuel_out_sets: BTreeSet<Vec<bool>>,
    /// How many runs used up their fuel before they reached the target.
    unbuilt: u64,
    started: Instant,
}

impl<'a> Session<'a> {
    /// A session that calls `drivers` on this thread, unconfined. It suits harmless functions that
    /// start no threads; a worker runs all others.
    pub fn new(target: &'a Target, search: &'a Search, drivers: &'a [Driver]) -> Self {
        let shared = SharedMemory::new(target.successors.len());
        let runner = Runner::new(target, drivers, shared, Blocklist::default());
        Session::over(runner, search)
    }

    pub(crate) fn over(runner: Runner<'a>, search: &'a Search) -> Self {
        let vector_length = runner.target.successors.len();
        Session {
            target: runner.target,
            search,
            runner,
            basis: Vec::new(),
            taken: vec![false; vector_length],
            unsurvived: vec![u64::MAX; vector_length],
            findings: Vec::new(),
            executions: 0,
            uncharged: 0,
            fuel: QUICK_FUEL,
            fuel_outs: 0,
            unbuilt: 0,
            fuel_out_sets: BTreeSet::new(),
            started: Instant::now(),
        }
    }

    /// Runs `input`, which has the shape `target.root`, and judges its paths.
    pub fn run(&mut self, input: &Value) -> Run<'_> {
        self.executions += 1;
        let header = self.runner.shared().header();
        header.executions.set(self.executions);
        header.spent.set(self.spent());

        let first_try = self.runner.run(input, self.fuel);
        let second_try = match first_try {
            Ending::OutOfFuel => self.try_again(input),
            Ending::Rejected if self.runner.ran_out_of_fuel() => self.build_again(input),
            _ => None,
        };
        let ending = second_try.unwrap_or(first_try);
        let counts = self.runner.trace.shared.plain_counts();
        let pairs = counts.iter().zip(&self.unsurvived);
        if pairs.fold(0, |new, (count, mask)| new | (count & mask)) != 0 {
            self.note_outcomes(ending);
        }
        let end = match ending {
            Ending::Returned | Ending::WrittenPanic | Ending::WrittenExit => End::Whole,
            Ending::Rejected => End::Rejected,
            Ending::Avoided => End::Faulty,
            Ending::Panicked | Ending::OutOfFuel => {
                self.note_fault(ending, input, second_try.is_some());
                End::Faulty
            }
        };
        let raised_rank =
            end == End::Whole && self.runner.has_fresh_paths() && self.raise_rank(input);
        Run {
            end,
            raised_rank,
            counts: self.runner.trace.shared.plain_counts(),
            work: self.runner.work,
        }
    }

    /// Runs `input`, and gives the vector of the target's last whole path in that execution.
    pub fn vector_of(&mut self, input: &Value) -> Option<PathVector> {
        self.runner.trace.paths.get_mut().last = Some(Vec::new());
        let is_whole = self.run(input).end == End::Whole;
        let last = self.runner.trace.paths.get_mut().last.take();
        last.filter(|vector| is_whole && !vector.is_empty())
    }

    /// The budget is spent or the deadline has passed. A strategy must then return.
    pub fn is_spent(&self) -> bool {
        self.spent() >= self.search.total_budget()
            || self.runner.shared().header().past_deadline.load(Relaxed)
    }

    /// The part of the budget that is used. A run that fires many probes or unwinds uses more than one.
    pub fn spent(&self) -> u64 {
        self.runner.cost - self.uncharged
    }

    /// The rank has reached the bound.
    pub fn is_settled(&self) -> bool {
        self.basis.len() >= self.search.bound
    }

    pub fn executions(&self) -> u64 {
        self.executions
    }

    /// The inputs that raised the rank, with their vectors.
    pub fn basis(&self) -> &[Witness] {
        &self.basis
    }

    /// What the vectors of [`Self::basis`] span.
    pub fn span(&self) -> &Basis {
        &self.runner.trace.basis
    }

    /// How often the latest run took `outcome`.
    pub fn latest_count(&self, outcome: usize) -> u64 {
        self.runner.shared().counts()[outcome].get()
    }

    /// `B[m]`.
    pub fn taken(&self) -> &[bool] {
        &self.taken
    }

    /// The first run that showed each fault. None has been shrunk or confirmed.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// Now and then gives a run that used up its fuel much more, in case its loop is only long.
    #[cold]
    fn try_again(&mut self, input: &Value) -> Option<Ending> {
        self.fuel_outs += 1;
        let counts = self.runner.trace.shared.plain_counts();
        let is_novel = self.fuel_out_sets.len() < SECOND_TRIES
            && (self.fuel_out_sets).insert(counts.iter().map(|&count| count != 0).collect());
        let is_due = is_power_of_eight(self.fuel_outs);
        let fuel = match self.fuel_outs {
            8 if self.basis.is_empty() => HANG_FUEL,
            _ if is_novel || is_due => AMPLE_FUEL,
            _ => return None,
        };
        if fuel <= self.fuel {
            return Some(Ending::OutOfFuel);
        }
        Some(self.rerun(input, fuel))
    }

    /// The same for a run that never got to the target, as behind a constructor that fills a table.
    #[cold]
    fn build_again(&mut self, input: &Value) -> Option<Ending> {
        self.unbuilt += 1;
        let is_due = self.unbuilt <= SECOND_BUILDS || is_power_of_eight(self.unbuilt);
        let ending = (is_due && self.fuel < AMPLE_FUEL).then(|| self.rerun(input, AMPLE_FUEL))?;
        if self.runner.ran_out_of_fuel() {
            self.unbuilt += ENDLESS_BUILD;
        } else if self.unbuilt * USUAL_BUILD >= self.executions {
            self.fuel = (2 * self.runner.work).min(BUILD_FUEL).max(self.fuel);
        }
        Some(ending)
    }

    /// Runs `input` with more fuel, and keeps that much if it led to a new path.
    fn rerun(&mut self, input: &Value, fuel: u64) -> Ending {
        let before = self.runner.cost;
        let ending = self.runner.run(input, fuel);
        self.uncharged += self.runner.cost - before;
        if ending.is_whole() && self.runner.has_fresh_paths() {
            self.fuel = (2 * self.runner.work).clamp(self.fuel, HANG_FUEL);
        }
        ending
    }

    #[cold]
    fn note_outcomes(&mut self, ending: Ending) {
        let shared = self.runner.shared();
        for (outcome, count) in shared.counts().iter().enumerate() {
            if count.get() & self.unsurvived[outcome] != 0 {
                self.taken[outcome] = true;
                if ending != Ending::Avoided {
                    self.unsurvived[outcome] = 0;
                    shared.log(&Event::Survived(outcome));
                }
            }
        }
    }

    #[cold]
    fn note_fault(&mut self, ending: Ending, input: &Value, is_second_try: bool) {
        let is_public = self.runner.was_public;
        let rivals = || self.findings.iter().filter(|it| it.is_public >= is_public);
        let is_news = match ending {
            // Any one of these may be only a long loop, so each that failed a second try is kept.
            Ending::OutOfFuel => is_second_try,
            _ => !rivals().any(|finding| self.runner.shows(ending, finding)),
        };
        if is_news && rivals().count() < FINDING_LIMIT {
            if let Some(finding) = self.runner.finding(ending, input) {
                self.runner.shared().log(&Event::Found(finding.clone()));
                self.findings.push(finding);
            }
        }
    }

    #[cold]
    fn raise_rank(&mut self, input: &Value) -> bool {
        let before = self.basis.len();
        for vector in self.runner.trusted_paths(input, self.fuel) {
            if self.runner.trace.basis.insert(&vector) {
                let (packed, input) = (PackedWitness::new(input, &vector), input.clone());
                let witness = Witness { input, vector };
                let rise = Rise {
                    executions: self.executions,
                    seconds: self.started.elapsed().as_secs_f64(),
                };
                self.runner.shared().log(&Event::RankRose(packed, rise));
                self.basis.push(witness);
            }
        }
        self.basis.len() > before
    }
}

fn is_power_of_eight(count: u64) -> bool {
    count.is_power_of_two() && count.ilog2() % 3 == 0
}
