//! What a guided strategy works on. It traces each run's comparisons, and offers it to the archive.

use std::sync::atomic::Ordering::Relaxed;

use super::archive::{Archive, Island, Progress};
use super::operators::Mutator;
use crate::cmplog::{self, CmpLog};
use crate::execution::event::Event;
use crate::session::Session;
use crate::value::Value;

/// So many nodes and bytes of input take about as long as a quick execution.
const SIZE_PER_UNIT: u64 = 64;

pub struct SearchState<'s, 'a> {
    pub session: &'s mut Session<'a>,
    pub mutator: Mutator<'a>,
    pub archive: Archive,
    /// Of the latest run.
    pub log: CmpLog,
    /// The search stops when this much of the budget is spent.
    pub deadline: u64,
    /// Whether it also stops once the function is settled.
    pub stops_when_settled: bool,
    /// What big inputs have cost.
    surcharge: u64,
    /// How much had been spent when a run last did something new.
    last_discovery: u64,
    /// The archive is that of a restart, to which old things are new.
    is_restarted: bool,
}

impl<'s, 'a> SearchState<'s, 'a> {
    pub fn new(session: &'s mut Session<'a>) -> Self {
        SearchState {
            mutator: Mutator::new(session),
            archive: empty_archive(session),
            log: CmpLog::default(),
            deadline: session.search.budget,
            stops_when_settled: true,
            surcharge: 0,
            last_discovery: 0,
            is_restarted: false,
            session,
        }
    }

    /// The session's count, and a charge for big inputs: library code spends time on them unseen.
    pub fn spent(&self) -> u64 {
        self.session.spent() + self.surcharge
    }

    pub fn is_over(&self) -> bool {
        self.spent() >= self.deadline
            || self.session.is_spent()
            || (self.stops_when_settled && self.session.is_settled())
    }

    /// Runs `input`, unless the search is over. Says whether the archive learnt from it.
    pub fn evaluate(&mut self, input: &Value) -> bool {
        if self.is_over() {
            self.log.comparisons.clear();
            return false;
        }
        let size = input.size();
        self.surcharge += size as u64 / SIZE_PER_UNIT;
        let island = self.island(input);
        let run = self.session.run(input);
        cmplog::take(&mut self.log);
        let progress = self.archive.judge(
            input,
            size,
            island,
            &run,
            &self.log,
            &mut self.mutator.dictionary,
        );
        if progress == Progress::Discovery {
            self.last_discovery = self.spent();
            let runner = &self.session.runner;
            // With files there are so few runs that one which is new to a restart counts too.
            let counts = !self.is_restarted || runner.has_made_files;
            (runner.shared().header().discoveries).fetch_add(counts.into(), Relaxed);
            if !self.is_restarted {
                runner.shared().log(&Event::Discovered(input.clone()));
            }
        }
        progress != Progress::None
    }

    /// `None` where all inputs are on one.
    #[inline]
    fn island(&self, input: &Value) -> Option<Island> {
        let space = &self.mutator.space;
        let can_fail = || space.has_failure_points && space.can_fail(space.root, input);
        let has_several = self.session.target.drivers.len() > 1 || space.has_failure_points;
        let (driver, _) = crate::input::variant(input).filter(|_| has_several)?;
        Some((driver, can_fail()))
    }

    /// A random restart: `search` may spend `allowance` on an empty archive. Its witnesses are kept.
    pub fn restart(&mut self, allowance: u64, search: impl FnOnce(&mut Self)) {
        if self.is_over() {
            return;
        }
        let archive = std::mem::replace(&mut self.archive, empty_archive(self.session));
        let (deadline, last_discovery) = (self.deadline, self.last_discovery);
        self.deadline = deadline.min(self.spent() + allowance);
        let was_restarted = std::mem::replace(&mut self.is_restarted, true);
        search(self);
        self.is_restarted = was_restarted;
        let other = std::mem::replace(&mut self.archive, archive);
        (self.deadline, self.last_discovery) = (deadline, last_discovery);
        let stops = std::mem::replace(&mut self.stops_when_settled, false);
        for witness in other.witnesses() {
            self.evaluate(&witness.input);
        }
        self.stops_when_settled = stops;
    }

    /// How much has been spent since a run last did something new.
    pub fn stagnation(&self) -> u64 {
        self.spent() - self.last_discovery
    }
}

fn empty_archive(session: &Session) -> Archive {
    Archive::new(session.target.successors.len(), &session.search.dead)
}
