//! One function's kill search: through as many processes as it takes, then judged afresh.
//!
//! The first stage depends on the function and the seed alone, so new tests do not change what it
//! finds. The second tries the witnesses and the calls in tests, and the third goes on from those
//! only where they got further than the first. Where telling inputs are wanted, a last stage finds them.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::crash_avoidance::{CrashAvoidance, crash_cost};
use super::fork_server::{Crash, ForkServer};
use super::os::ExitReason;
use super::replay;
use crate::execution::blocklist::Blocklist;
use crate::execution::event::Event;
use crate::execution::runner::{AMPLE_FUEL, Runner};
use crate::job::{Furthest, Judged, KillResult, KillSearch, Observed, Search, Witness};
use crate::kill::search::KillSearcher;
use crate::kill::telling::Teller;
use crate::kill::trial::{Expected, Trials};
use crate::mutant::{Infection, schemata};
use crate::search;
use crate::session::Session;
use crate::value::Value;
use crate::wire::Wire;

/// The deadline of a stage is a fixed time, and more for each execution of its budget.
const DEADLINE: Duration = Duration::from_secs(5);
const DEADLINE_PER_EXECUTION: Duration = Duration::from_micros(10);

/// The first stage opens with a search for a basis, which gets one part in this many.
const OPENING_SHARE: u64 = 4;

/// A mutant that has hung, or whose crashes have cost this crash cost, is tried on no more inputs.
const RETIRING_COST: u32 = 12;

/// After so much crash cost, the paths that are left keep their witnesses.
const TELLING_CRASH_COST: u32 = 120;
/// The climbs and the shrinks for telling inputs spend about so many budgets between them.
const TELLING_BUDGETS: u64 = 4;
/// There may be one extra input for so many paths.
const PATHS_PER_EXTRA: usize = 3;

struct KillCampaign<'a> {
    server: &'a ForkServer<'a>,
    job: &'a KillSearch,
    avoidance: CrashAvoidance<'a>,
    furthest: BTreeMap<u32, Furthest>,
    /// The mutants that are killed, or are given up because they do what the sandbox forbids.
    settled: BTreeSet<u32>,
    /// Those of them that have ended a process.
    fatal: BTreeSet<u32>,
    /// The inputs that deserve tests.
    kept: Vec<Value>,
    /// Inputs that got somewhere, for the next process to start from.
    corpus: Vec<Value>,
    /// By mutant: the crash cost of its crashes and hangs while inputs were judged.
    crash_costs: BTreeMap<u32, u32>,
    hit_deadline: bool,
}

pub fn run(server: &ForkServer, job: &KillSearch) -> io::Result<KillResult> {
    schemata::install(&job.changes, job.wraps);
    let mut campaign = KillCampaign {
        server,
        job,
        avoidance: CrashAvoidance::new(server.target),
        furthest: BTreeMap::new(),
        settled: BTreeSet::new(),
        fatal: BTreeSet::new(),
        kept: Vec::new(),
        corpus: Vec::new(),
        crash_costs: BTreeMap::new(),
        hit_deadline: false,
    };
    let (budget, starts) = (job.search.budget, &job.search.starts);
    let all: BTreeSet<u32> = job.mutants.iter().map(|mutant| mutant.number).collect();
    campaign.stage(job, budget, budget / OPENING_SHARE, &all)?;
    if !starts.is_empty() && campaign.settled.len() < all.len() {
        let job = KillSearch {
            varied: None,
            ..job.clone()
        };
        let before: BTreeMap<_, _> = all
            .iter()
            .map(|&it| (it, campaign.infection_of(it)))
            .collect();
        campaign.corpus.clone_from(starts);
        campaign.stage(&job, budget, 0, &BTreeSet::new())?;
        let mut nearer = all.clone();
        nearer
            .retain(|it| !campaign.settled.contains(it) && campaign.infection_of(*it) > before[it]);
        let leads = nearer
            .iter()
            .filter_map(|it| campaign.furthest[it].input.clone());
        campaign.corpus = leads.collect();
        if !nearer.is_empty() {
            let share = budget * nearer.len() as u64 / all.len() as u64;
            campaign.stage(&job, share, 0, &nearer)?;
        }
    }

    let (mut judged, telling) = (Vec::new(), campaign.tell()?);
    let mut inputs = Vec::from_iter(telling.iter().map(|it| it.input.clone()));
    if inputs.is_empty() {
        inputs = std::mem::take(&mut campaign.kept);
        starts.iter().for_each(|start| add(&mut inputs, start));
    }
    for input in inputs.into_iter().filter(|input| job.can_write(input)) {
        judged.extend(campaign.judge(input)?);
    }
    let unseen = Furthest {
        infection: Infection::Unreached,
        input: None,
    };
    let furthest_of = |number| campaign.furthest.get(number).unwrap_or(&unseen).clone();
    Ok(KillResult {
        furthest: all.iter().map(furthest_of).collect(),
        judged,
        telling,
        hit_deadline: campaign.hit_deadline,
    })
}

fn deadline(budget: u64) -> Duration {
    DEADLINE + DEADLINE_PER_EXECUTION * u32::try_from(budget).unwrap_or(u32::MAX)
}

/// Compares encodings, since NaN is not equal to itself.
fn add(inputs: &mut Vec<Value>, input: &Value) {
    let encoded = input.encode();
    if !inputs.iter().rev().any(|known| known.encode() == encoded) {
        inputs.push(input.clone());
    }
}

/// Whether a test would fail, or never end, where a mutant ended its process for this reason.
fn is_failure(reason: ExitReason) -> bool {
    !matches!(
        reason,
        ExitReason::Forbidden(_) | ExitReason::Secret | ExitReason::Exit(0)
    )
}

impl KillCampaign<'_> {
    fn infection_of(&self, number: u32) -> Infection {
        let furthest = self.furthest.get(&number);
        furthest.map_or(Infection::Unreached, |furthest| furthest.infection)
    }

    /// The mutant that was on when the latest process ended.
    fn active_mutant(&self) -> Option<u32> {
        self.server.shared.header().mutant.get().checked_sub(1)
    }

    /// Searches until `budget` is spent. After a crash, the next process goes on from the corpus.
    fn stage(
        &mut self,
        job: &KillSearch,
        mut budget: u64,
        mut opening: u64,
        selected: &BTreeSet<u32>,
    ) -> io::Result<()> {
        let mut time_left = deadline(budget);
        for crashes in 0.. {
            let search = |budget| Search {
                seed: job.search.seed.wrapping_add(crashes),
                budget,
                starts: self.corpus.clone(),
                ..job.search.clone()
            };
            let (searches, blocklist) =
                ([search(opening), search(budget)], &self.avoidance.blocklist);
            let child = (self.server).fork(blocklist, time_left, |runner| {
                self.search_in_child(runner, job, &searches, selected);
            })?;
            let header = self.server.shared.header();
            budget = budget.saturating_sub(header.spent.get());
            opening = opening.saturating_sub(header.spent.get());
            time_left = time_left.saturating_sub(child.time);
            self.hit_deadline |= header.past_deadline.load(Relaxed);
            for event in child.log {
                if let Event::Reached(..) | Event::Kept(..) = event {
                    opening = 0;
                }
                self.note(event);
            }
            let Some(crash) = child.crash else { break };
            self.handle_crash(crash);
            if budget == 0 || time_left.is_zero() || self.avoidance.is_exhausted() {
                break;
            }
        }
        Ok(())
    }

    /// Runs in a confined process.
    fn search_in_child(
        &self,
        runner: Runner,
        job: &KillSearch,
        searches: &[Search; 2],
        selected: &BTreeSet<u32>,
    ) {
        let mut opening = Session::over(runner, &searches[0]);
        if searches[0].budget > 0 {
            search::run(&mut opening);
        }
        let witnesses = opening.basis().iter().map(|witness| witness.input.clone());
        let starts: Vec<Value> = witnesses.chain(self.corpus.iter().cloned()).collect();
        let mut session = Session::over(opening.runner, &searches[1]);
        let mut living: Vec<_> = job.mutants.iter().collect();
        living.retain(|mutant| !self.settled.contains(&mutant.number));
        KillSearcher::new(&mut session, job, &living)
            .run(&starts, |number| selected.contains(&number));
    }

    /// A telling input for each of the job's paths, then extra ones. A crash costs a mutant or an
    /// input its place.
    fn tell(&mut self) -> io::Result<Vec<Witness>> {
        let (job, mut inputs) = (self.job, self.job.paths.clone());
        let (mut done, mut killed, mut paid) = (0, BTreeSet::new(), 0);
        let deadline = deadline(TELLING_BUDGETS * job.search.budget);
        let mut has_crashed = false;
        while !inputs.is_empty() && paid < TELLING_CRASH_COST {
            let mutants = (&self.settled - &self.fatal).into_iter();
            let mutants = mutants.partition(|number| killed.contains(number));
            let child = (self.server).fork(&self.avoidance.blocklist, deadline, |runner| {
                self.tell_in_child(runner, mutants, inputs.clone(), done, has_crashed);
            })?;
            for event in child.log {
                if let Event::Told(witness, kills) = event {
                    inputs.splice(done..inputs.len().min(done + 1), [witness]);
                    killed.extend(kills);
                    done += 1;
                }
            }
            let Some(crash) = child.crash else { break };
            paid += crash_cost(crash.reason);
            has_crashed |= self.active_mutant().is_none();
            self.handle_crash(crash);
        }
        Ok(inputs)
    }

    /// Goes on after the first `done` of `inputs`. Runs in a confined process.
    fn tell_in_child(
        &self,
        runner: Runner,
        mutants: (Vec<u32>, Vec<u32>),
        mut inputs: Vec<Witness>,
        done: usize,
        has_crashed: bool,
    ) {
        let (shared, paths) = (runner.shared().clone(), self.job.paths.len());
        let mut session = Session::over(runner, &self.job.search);
        let mut teller = Teller::new(&mut session, self.job, mutants, &self.kept);
        if has_crashed {
            teller.be_wary();
        }
        for index in done..paths {
            let (witness, kills) = teller.replace(&inputs, index);
            inputs[index] = witness.clone();
            shared.log(&Event::Told(witness, kills));
        }
        let room = paths + paths.div_ceil(PATHS_PER_EXTRA) - inputs.len();
        for (witness, kills) in std::iter::from_fn(|| teller.extra()).take(room) {
            shared.log(&Event::Told(witness, kills));
        }
    }

    fn note(&mut self, event: Event) {
        match event {
            Event::Survived(outcome) => self.avoidance.survived[outcome] = true,
            Event::RankRose(witness, _) => add(&mut self.corpus, &witness.input),
            Event::Reached(number, infection, input) if infection > self.infection_of(number) => {
                add(&mut self.corpus, &input);
                let input = Some(input);
                self.furthest.insert(number, Furthest { infection, input });
            }
            Event::Kept(input, killed) => {
                self.settled.extend(killed);
                add(&mut self.kept, &input);
            }
            _ => {}
        }
    }

    fn handle_crash(&mut self, crash: Crash) {
        let Some(number) = self.active_mutant() else {
            return self.avoidance.learn(&crash);
        };
        self.settled.insert(number);
        self.fatal.insert(number);
        if let Some(finding) = crash.finding {
            self.note(Event::Reached(
                number,
                Infection::Differs,
                finding.input.clone(),
            ));
            if is_failure(crash.reason) {
                add(&mut self.kept, &finding.input);
            }
        }
    }

    /// Replays `input` as a test would be, and tries on it every mutant of the crate that it infects.
    fn judge(&mut self, input: Value) -> io::Result<Option<Judged>> {
        let Some(observed) = replay::observe(self.server, &input)?.whole() else {
            return Ok(None);
        };
        let (mut kills, mut next) = (Vec::new(), 0);
        loop {
            let task = |runner| self.try_from(runner, &input, &observed, next);
            let child = (self.server).fork(&Blocklist::default(), Duration::MAX, task)?;
            let before = next;
            for event in child.log {
                match event {
                    Event::Tried(number, is_killed) => {
                        kills.extend(is_killed.then_some(number));
                        next = number + 1;
                    }
                    Event::Hung(number) => {
                        *self.crash_costs.entry(number).or_default() += RETIRING_COST
                    }
                    _ => {}
                }
            }
            if let Some((crash, number)) = child.crash.zip(self.active_mutant()) {
                kills.extend(is_failure(crash.reason).then_some(number));
                *self.crash_costs.entry(number).or_default() += crash_cost(crash.reason);
                next = number + 1;
            }
            if next == before || next as usize == self.job.changes.len() {
                break;
            }
        }
        Ok(Some(Judged {
            input,
            observed,
            kills,
        }))
    }

    /// Tries the mutants from `first` on. Runs in a confined process, which it gives up as soon as
    /// a mutant has left something behind that changes the original's result.
    fn try_from(&self, mut runner: Runner, input: &Value, deterministic: &Observed, first: u32) {
        let numbers = first..self.job.changes.len() as u32;
        schemata::watch(numbers.clone());
        let Some(mut expected) = Expected::of(&mut runner, input, AMPLE_FUEL) else {
            return;
        };
        expected.narrow_to(deterministic);
        let is_retired = |number| self.crash_costs.get(&number) >= Some(&RETIRING_COST);
        let infected: Vec<u32> = (numbers.clone())
            .filter(|&number| {
                schemata::infection_of(number) >= Infection::Perhaps && !is_retired(number)
            })
            .collect();
        let mut trials = Trials::new(self.job);
        for &number in &infected {
            let is_killed = trials.kills(&mut runner, input, &expected, number);
            runner.shared().log(&Event::Tried(number, is_killed));
            if trials.has_hung(number) {
                runner.shared().log(&Event::Hung(number));
            }
            let again = Expected::of(&mut runner, input, AMPLE_FUEL);
            if !again.is_some_and(|again| expected.observed.is_met_by(&again.observed)) {
                return;
            }
        }
        if let Some(last) = numbers.last().filter(|last| infected.last() != Some(last)) {
            runner.shared().log(&Event::Tried(last, false));
        }
    }
}
