//! Runs one input in this process, and says how the execution ended.

use std::collections::BTreeSet;
use std::sync::atomic::Ordering::Relaxed;

use pathcov::basis::conserves_flow;
use pathcov::vector::PathVector;

use super::blocklist::Blocklist;
use super::shared::SharedMemory;
use super::trace::{LAST_PANIC, Stop, Trace};
use crate::cmplog;
use crate::input::helpers::PURPOSEFUL_PANIC;
use crate::input::{Call, Driver, Origin, scratch};
use crate::job::{Access, Finding, FindingKind, Target};
use crate::value::Value;
use crate::wire::Wire;

/// Allowances of fuel, in probes: for most runs of a search, for a second try of one that used
/// that up, and for confirming a hang.
pub const QUICK_FUEL: u64 = 1 << 14;
pub const AMPLE_FUEL: u64 = 1 << 20;
pub const HANG_FUEL: u64 = 100_000_000;

/// What a run costs of the budget, beyond one. Each unit is roughly a quick execution's time.
const PROBES_PER_UNIT: u64 = 64;
const UNITS_PER_ENTRY: u64 = 128;
const UNITS_PER_UNWINDING: u64 = 12;
const UNITS_PER_UNWOUND_FRAME: u64 = 4;

/// How often a run is repeated before its new path is believed, under `confirms_paths`.
const CONFIRMING_REPEATS: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Returned,
    WrittenPanic,
    WrittenExit,
    Rejected,
    Panicked,
    OutOfFuel,
    /// It was not run, or not to its end, since the blocklist has it.
    Avoided,
}

impl Ending {
    /// Whether the execution ended as its author wrote, so that its paths count.
    pub fn is_whole(self) -> bool {
        matches!(
            self,
            Ending::Returned | Ending::WrittenPanic | Ending::WrittenExit
        )
    }
}

pub struct Runner<'a> {
    pub target: &'a Target,
    drivers: &'a [Driver],
    blocklist: Blocklist,
    pub trace: Trace,
    pub call: Call,
    encoded: Vec<u8>,
    /// Probes that the last run fired.
    pub work: u64,
    /// The cost of all runs so far, in units of the budget.
    pub cost: u64,
    /// Whether any was given files.
    pub has_made_files: bool,
    /// Whether the crate's users could make the last run's call.
    pub was_public: bool,
    /// Who could have built the last run's arguments.
    pub origin: Origin,
    /// While set, every other input is rejected.
    pub takes_only_public: bool,
}

impl<'a> Runner<'a> {
    pub fn new(
        target: &'a Target,
        drivers: &'a [Driver],
        shared: SharedMemory,
        blocklist: Blocklist,
    ) -> Self {
        let mut trace = Trace::new(target.unit, shared);
        for &outcome in &blocklist.blocked {
            trace.blocked[outcome] = true;
        }
        Runner {
            target,
            drivers,
            blocklist,
            trace,
            call: Call::default(),
            encoded: Vec::new(),
            work: 0,
            cost: 0,
            has_made_files: false,
            was_public: false,
            origin: Origin::Public,
            takes_only_public: false,
        }
    }

    #[inline]
    pub fn shared(&self) -> &SharedMemory {
        &self.trace.shared
    }

    pub fn run(&mut self, input: &Value, fuel: u64) -> Ending {
        let Value::Variant(alternative, arguments) = input else {
            panic!("an input must choose a driver, but is {input:?}");
        };
        let driver = self.drivers[self.target.drivers[*alternative as usize] as usize];
        let access = self.target.access[*alternative as usize];
        let is_skipped = self.takes_only_public && access != Access::Public;
        self.encoded.clear();
        input.put(&mut self.encoded);
        let is_blocked = self.blocklist.blocks(self.target, input, &self.encoded);
        self.shared().post_input(&self.encoded);
        self.call.reset();
        cmplog::reset();

        let header = self.shared().header();
        header.has_long_timeout.store(fuel > AMPLE_FUEL, Relaxed);
        header
            .heartbeat
            .store(header.heartbeat.load(Relaxed) + 1, Relaxed);
        header.running.store(true, Relaxed);
        let call = &mut self.call;
        let result = self.trace.follow(fuel, || match is_blocked || is_skipped {
            true => None,
            false => driver(arguments, call),
        });
        self.shared().header().running.store(false, Relaxed);

        self.work = fuel - self.trace.fuel.get();
        self.cost += 1 + self.work / PROBES_PER_UNIT;
        if result.is_none() {
            self.cost += UNITS_PER_UNWINDING + UNITS_PER_UNWOUND_FRAME * self.trace.unwound.get();
        }
        self.origin = Origin::take();
        self.was_public = self.origin == Origin::Public && access == Access::Public;
        if let Some(usage) = scratch::end_run(self.call.observed.is_some()) {
            self.cost += UNITS_PER_ENTRY * u64::from(usage.entries);
            self.has_made_files |= usage.entries > 0;
            if usage.is_rejected {
                return Ending::Rejected;
            }
        }
        if !self.was_public && self.excludes_private_run(access) {
            return Ending::Rejected;
        }
        match (self.trace.stop.get(), result) {
            (None, Some(Some(()))) => Ending::Returned,
            _ if is_blocked => Ending::Avoided,
            (Some(Stop::Blocklisted), _) => Ending::Avoided,
            (Some(Stop::OutOfDomain), _) | (None, Some(None)) => Ending::Rejected,
            _ if !self.call.started => Ending::Rejected,
            (Some(Stop::Exit), _) => Ending::WrittenExit,
            (None, None) if self.trace.ended_in_written_panic() => Ending::WrittenPanic,
            (None, None) if LAST_PANIC.with_borrow(|panic| panic.message == PURPOSEFUL_PANIC) => {
                Ending::WrittenPanic
            }
            // A caller's fault is no finding of a function that it never called.
            _ if self.shared().counts()[0].get() == 0 => Ending::Rejected,
            (Some(Stop::OutOfFuel), _) => Ending::OutOfFuel,
            (None, None) => Ending::Panicked,
        }
    }

    /// How many earlier processes of this search ended in a crash.
    pub fn crashes_met(&self) -> usize {
        self.blocklist.inputs.len()
    }

    /// Whether the last run, which no user could make, is not to count. If so, all that it took is forgotten.
    fn excludes_private_run(&mut self, access: Access) -> bool {
        let Trace { shared, paths, .. } = &mut self.trace;
        let fresh = &mut paths.get_mut().fresh.0;
        let is_excluded = self.takes_only_public
            || (access != Access::Outermost || self.origin == Origin::Contrived)
                && (self.target.waived).is_broken_by(shared.plain_counts(), fresh.iter());
        if is_excluded {
            fresh.clear();
            shared.counts().iter().for_each(|count| count.set(0));
        }
        is_excluded
    }

    /// Whether the last run used up its fuel, wherever that was.
    #[inline]
    pub fn ran_out_of_fuel(&self) -> bool {
        matches!(self.trace.stop.get(), Some(Stop::OutOfFuel))
    }

    #[inline]
    pub fn has_fresh_paths(&mut self) -> bool {
        !self.trace.paths.get_mut().fresh.0.is_empty()
    }

    /// Takes the last run's whole paths that lie outside the basis.
    pub fn fresh_paths(&mut self) -> BTreeSet<PathVector> {
        let mut paths = std::mem::take(&mut self.trace.paths.get_mut().fresh.0);
        paths.retain(|path| conserves_flow(self.target.successors.iter().copied(), path));
        paths
    }

    /// The fresh paths of `input`, which has just run whole, that there is no reason to doubt.
    pub fn trusted_paths(&mut self, input: &Value, fuel: u64) -> BTreeSet<PathVector> {
        let mut paths = self.fresh_paths();
        for _ in 0..CONFIRMING_REPEATS {
            if paths.is_empty() || !self.blocklist.confirms_paths {
                break;
            }
            paths = match self.run(input, fuel).is_whole() {
                true => &paths & &self.fresh_paths(),
                false => BTreeSet::new(),
            };
        }
        paths
    }

    /// Whether the last run, which ended so, has the fault of `finding`.
    pub fn shows(&self, ending: Ending, finding: &Finding) -> bool {
        match ending {
            Ending::OutOfFuel => finding.kind == FindingKind::Hang,
            Ending::Panicked => {
                LAST_PANIC.with_borrow(|panic| finding.place.as_ref() == panic.place())
            }
            _ => false,
        }
    }

    /// The last run, of `input`, as a finding, if it ended in a fault.
    pub fn finding(&mut self, ending: Ending, input: &Value) -> Option<Finding> {
        let (kind, message, place) = match ending {
            Ending::Panicked => {
                let panic = LAST_PANIC.with_borrow(Clone::clone);
                let place = panic.place().cloned();
                (FindingKind::Panic, panic.message, place)
            }
            Ending::OutOfFuel => {
                let message = format!("had not ended after {} decisions and calls", self.work);
                (FindingKind::Hang, message, None)
            }
            _ => return None,
        };
        Some(Finding {
            kind,
            input: input.clone(),
            message,
            place,
            unit: self.trace.looping.get(),
            is_public: self.was_public,
            partial: self.trace.shared.plain_counts().to_vec(),
        })
    }
}
