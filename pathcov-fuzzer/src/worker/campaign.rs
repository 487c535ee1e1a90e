//! One function's whole search: through as many processes as it takes, then shrunk and replayed.
//!
//! A search is a function of its seed, so after a crash it starts over, avoids the fatal input, and
//! arrives where it was with its population intact. A long one is [resumed](super::resumption) instead.

use std::io;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::crash_avoidance::{CrashAvoidance, crash_cost};
use super::fork_server::{ChildResult, Crash, ForkServer};
use super::os::{self, ClockMode, ExitReason};
use super::replay::{replay, run_and_log};
use super::results::{Results, taken_in};
use super::resumption::Resumption;
use super::simplify::simplify;
use super::sizes::{exceeds_a_limit, has_huge_number, has_new_large_number};
use crate::execution::blocklist::Blocklist;
use crate::execution::event::{Event, PackedWitness, Replayed};
use crate::execution::runner::{AMPLE_FUEL, Runner};
use crate::job::{Access, Finding, FindingKind, Search, Searched};
use crate::search;
use crate::session::Session;
use crate::value::Value;
use crate::wire::Wire;

/// The deadline of a search is a fixed time, and more for each execution of its budget.
const DEADLINE: Duration = Duration::from_secs(5);
const DEADLINE_PER_EXECUTION: Duration = Duration::from_micros(3);
const SHRINKING_DEADLINE: Duration = Duration::from_secs(5);

/// How many budgets all the processes of a round may spend between them.
const BUDGETS: u64 = 3;

/// A round that meets unrepeatable runs is followed by one that confirms paths, up to this many.
const ROUNDS: usize = 3;

/// The crash cost of crashes, and the number of processes, that shrinking may cost.
const SHRINKING_CRASH_COST: u32 = 60;
const SHRINKING_PROCESSES: u32 = 150;
/// The time for shrinking one fatal input. The harmless ones beside it may each be slow.
const FATAL_SHRINKING_TIME: Duration = Duration::from_secs(1);

/// How many suspected hangs may turn out to be only slow before no more are tried.
const FALSE_ALARMS: u32 = 3;

struct Campaign<'a> {
    server: ForkServer<'a>,
    search: Search,
    avoidance: CrashAvoidance<'a>,
    results: Results,
    /// The fatal runs that have been looked into.
    examined: Vec<Finding>,
    false_alarms: u32,
    /// The round has met a run that is not repeatable.
    is_flaky: bool,
    time_left: Duration,
}

pub fn run(server: ForkServer, search: &Search, known: &[Finding]) -> io::Result<Searched> {
    let vector_length = server.target.successors.len();
    let executions = u32::try_from(search.total_budget()).unwrap_or(u32::MAX);
    let mut campaign = Campaign {
        avoidance: CrashAvoidance::new(server.target),
        server,
        search: search.clone(),
        results: Results::new(vector_length, known),
        examined: known.to_vec(),
        false_alarms: 0,
        is_flaky: false,
        time_left: DEADLINE + DEADLINE_PER_EXECUTION * executions,
    };
    for _ in 0..ROUNDS {
        campaign.search.budget = search.budget;
        campaign.explore()?;
        campaign.settle()?;
        campaign.results.forget_refuted();
        let is_short = campaign.results.rank() < search.bound;
        if !(is_short && std::mem::take(&mut campaign.is_flaky)) {
            break;
        }
        campaign.avoidance.blocklist.confirms_paths = true;
    }
    let mut searched = campaign.results.finish();
    searched.met_secret = campaign.server.has_met_secret.get();
    // Reading is allowed, so a run that was stopped before it is no fault of the function's.
    (searched.findings).retain(|finding| finding.message != ExitReason::Secret.message());
    Ok(searched)
}

impl Campaign<'_> {
    /// Runs the strategy until a process finishes it, or too many have crashed.
    fn explore(&mut self) -> io::Result<()> {
        let (mut spent, budget) = (0, self.search.total_budget());
        loop {
            let started = Instant::now();
            let child = self.fork(self.time_left, |runner| {
                let shared = runner.shared().clone();
                let closest = search::run(&mut Session::over(runner, &self.search));
                shared.log(&Event::Closest(closest));
            })?;
            let resumption = Resumption::new(&child.log, self.server.shared.header());
            spent += self.server.shared.header().spent.get();
            self.time_left = self.time_left.saturating_sub(child.time);
            for event in child.log {
                match event {
                    Event::Survived(outcome) => self.note_survival(outcome),
                    event => self.results.note(event),
                }
            }
            self.results.searched.executions += self.server.shared.header().executions.get();
            self.results.searched.seconds += started.elapsed().as_secs_f64();
            self.results.searched.hit_deadline |= self.time_left.is_zero();
            let Some(crash) = child.crash else {
                return Ok(());
            };
            self.handle_crash(&crash)?;
            let is_spent = spent / BUDGETS >= budget || self.time_left.is_zero();
            if is_spent || self.avoidance.is_exhausted() {
                return Ok(());
            }
            resumption.apply(&mut self.search);
        }
    }

    fn fork(&self, deadline: Duration, task: impl FnOnce(Runner)) -> io::Result<ChildResult> {
        let blocklist = &self.avoidance.blocklist;
        self.server.fork(blocklist, deadline, |runner| {
            if blocklist.confirms_paths {
                os::set_clock_mode(ClockMode::VariedSearch);
            }
            task(runner);
        })
    }

    fn note_survival(&mut self, outcome: usize) {
        self.avoidance.survived[outcome] = true;
        self.results.searched.taken[outcome] = true;
    }

    /// Learns from a crash, and looks into it if it is the first of its kind.
    fn handle_crash(&mut self, crash: &Crash) -> io::Result<()> {
        if let Some(finding) = &crash.finding {
            self.results.note_taken(&finding.partial);
            let timed_out = matches!(
                crash.reason,
                ExitReason::Computing(_) | ExitReason::Waiting(_)
            );
            // A run that fills memory may meet either limit first.
            let is_known = |known: &Finding| {
                known.covers(finding)
                    || exceeds_a_limit(known)
                        && exceeds_a_limit(finding)
                        && known.is_public >= finding.is_public
                        && [known, finding].iter().all(|it| has_huge_number(&it.input))
            };
            if !self.examined.iter().any(is_known) && (timed_out || finding.partial[0] != 0) {
                self.examined.push(finding.clone());
                let had_paths = self.results.has_paths();
                let shrunk = self.shrink_fatal(finding)?;
                let is_real = self.confirm(finding, shrunk)?;
                if timed_out && !is_real && !had_paths && self.results.has_paths() {
                    // Perhaps every call is this slow, or the first in each process.
                    self.server.lenient = true;
                    return Ok(());
                }
                self.results.searched.hit_deadline |= timed_out && !is_real;
            }
        }
        self.avoidance.learn(crash);
        Ok(())
    }

    /// Shrinks with a process for each try. Harmless inputs beside a fatal one are kept as starts.
    fn shrink_fatal(&mut self, finding: &Finding) -> io::Result<Value> {
        let target = self.server.target;
        let (mut paid, mut processes, mut failure) = (0, 0, Ok(()));
        let (is_by_size, mut time) = (exceeds_a_limit(finding), Duration::ZERO);
        let mut is_fatal = |input: &Value| {
            if is_by_size && has_new_large_number(&finding.input, input) {
                return false;
            }
            processes += 1;
            if paid >= SHRINKING_CRASH_COST
                || processes > SHRINKING_PROCESSES
                || time > FATAL_SHRINKING_TIME
            {
                return false;
            }
            let crash = self.try_alone(input, &mut time).unwrap_or_else(|error| {
                failure = Err(error);
                None
            });
            crash.is_some_and(|crash| {
                paid += crash_cost(crash.reason);
                (crash.finding).is_some_and(|other| other.covers(finding))
            })
        };
        let input = finding.input.clone();
        let shrunk = search::shrink(&target.shapes, target.root, input, &mut is_fatal);
        failure.map(|()| shrunk)
    }

    /// Adds to `time` what a harmless run takes.
    fn try_alone(&mut self, input: &Value, time: &mut Duration) -> io::Result<Option<Crash>> {
        let blocklist = Blocklist::default();
        let child = self.server.fork(&blocklist, Duration::MAX, |mut runner| {
            run_and_log(&mut runner, input, AMPLE_FUEL);
        })?;
        if let Some(Event::Replayed(Replayed::Whole(observed))) = child.log.first() {
            for outcome in observed.vectors.iter().flat_map(|vector| taken_in(vector)) {
                self.note_survival(outcome);
            }
            if self.results.add_candidates(input, &observed.vectors) {
                self.search.starts.push(input.clone());
            }
        }
        if child.crash.is_none() {
            *time += child.time;
        }
        Ok(child.crash)
    }

    /// Reports `finding` if its `shrunk` input, or else its own, shows a fault when run alone.
    fn confirm(&mut self, finding: &Finding, shrunk: Value) -> io::Result<bool> {
        let is_hang = finding.kind == FindingKind::Hang;
        if self.results.has_found(finding) || is_hang && self.false_alarms >= FALSE_ALARMS {
            return Ok(self.results.has_found(finding));
        }
        let original = (shrunk.encode() != finding.input.encode()).then_some(&finding.input);
        for input in std::iter::once(&shrunk).chain(original) {
            match replay(&self.server, input)? {
                Replayed::Fault(confirmed) => {
                    self.results.found(confirmed);
                    return Ok(true);
                }
                Replayed::Whole(observed) => {
                    _ = self.results.add_candidates(input, &observed.vectors)
                }
                Replayed::Rejected | Replayed::Unrepeatable => {}
            }
        }
        if is_hang {
            self.false_alarms += 1;
        } else {
            self.is_flaky = true;
            self.results.found(Finding {
                kind: FindingKind::Unrepeatable,
                message: format!("in the search, but not always alone: {}", finding.message),
                place: None,
                ..finding.clone()
            });
        }
        Ok(false)
    }

    /// Shrinks the round's candidates, and keeps what holds when it is replayed.
    fn settle(&mut self) -> io::Result<()> {
        let (witnesses, findings) = self.results.take_candidates();
        let mut simple_witnesses = Vec::new();
        let mut simple_inputs: Vec<Value> = findings.iter().map(|f| f.input.clone()).collect();
        for event in self.simplify(&witnesses, &findings)? {
            match event {
                Event::Shrunk(witness) => simple_witnesses.push(witness),
                Event::ShrunkFinding(index, input) => simple_inputs[index] = input,
                _ => {}
            }
        }
        for witness in simple_witnesses.iter().chain(&witnesses) {
            self.verify(witness)?;
        }
        for (finding, shrunk) in findings.iter().zip(simple_inputs) {
            self.confirm(finding, shrunk)?;
        }
        // A suspected hang that ends after all may have taken a new path.
        let (late_witnesses, _) = self.results.take_candidates();
        late_witnesses
            .iter()
            .try_for_each(|witness| self.verify(witness))
    }

    fn simplify(
        &mut self,
        witnesses: &[PackedWitness],
        findings: &[Finding],
    ) -> io::Result<Vec<Event>> {
        let mut paid = 0;
        loop {
            let task = |runner: Runner| simplify(runner, witnesses, findings);
            let child = self.fork(SHRINKING_DEADLINE, task)?;
            let is_late = self.server.shared.header().past_deadline.load(Relaxed);
            self.results.searched.hit_deadline |= is_late;
            match child.crash {
                Some(crash) if paid < SHRINKING_CRASH_COST && !is_late => {
                    paid += crash_cost(crash.reason);
                    self.handle_crash(&crash)?;
                }
                _ => return Ok(child.log),
            }
        }
    }

    /// Adds `witness` to the basis if it is new and its input always takes that path.
    fn verify(&mut self, witness: &PackedWitness) -> io::Result<()> {
        let Some(witness) = witness.unpack().filter(|it| self.results.lacks(&it.vector)) else {
            return Ok(());
        };
        match replay(&self.server, &witness.input)? {
            Replayed::Whole(observed) if observed.vectors.contains(&witness.vector) => {
                self.results.accept(&witness.input, observed.vectors);
                return Ok(());
            }
            Replayed::Fault(finding) => self.results.found(finding),
            _ => self.results.found(Finding {
                kind: FindingKind::Unrepeatable,
                input: witness.input.clone(),
                message: "does not always take the same path".into(),
                place: None,
                unit: None,
                is_public: self.server.target.access_of(&witness.input) == Access::Public,
                partial: witness.vector.clone(),
            }),
        }
        self.is_flaky = true;
        self.avoidance
            .blocklist
            .inputs
            .insert(witness.input.encode());
        Ok(())
    }
}
