//! Runs a task in a confined child process, and kills the child if its heartbeat stops.

use std::cell::Cell;
use std::io;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::os::{self, Channel, Child, ExitReason, TICK};
use super::protocol::{Request, Sandbox};
use super::report_faults;
use crate::execution::blocklist::Blocklist;
use crate::execution::event::Event;
use crate::execution::other_threads;
use crate::execution::runner::Runner;
use crate::execution::shared::SharedMemory;
use crate::input::Driver;
use crate::job::{Access, Finding, FindingKind, PATIENCE_SHARE, Target};

/// How long one execution may compute, and how long it may wait with every thread asleep.
/// Time spent queueing for a processor is neither, so a busy machine changes nothing.
#[derive(Clone, Copy)]
struct Timeouts {
    computing: Duration,
    waiting: Duration,
}

const SHORT: Timeouts = Timeouts {
    computing: Duration::from_millis(150),
    waiting: Duration::from_millis(60),
};

/// Only this confirms a hang.
const LONG: Timeouts = Timeouts {
    computing: Duration::from_secs(2),
    waiting: Duration::from_millis(1500),
};

/// For pathcov's own code, between two executions.
const OWN: Timeouts = Timeouts {
    computing: Duration::from_secs(60),
    waiting: Duration::from_secs(5),
};

pub struct ForkServer<'a> {
    pub target: &'a Target,
    drivers: &'a [Driver],
    sandbox: Option<&'a Sandbox>,
    channel: &'a Channel,
    pub shared: SharedMemory,
    /// Even harmless executions are slow, so all get the long timeouts.
    pub lenient: bool,
    /// A child was stopped before what may be a secret.
    pub has_met_secret: Cell<bool>,
}

/// What one child did.
pub struct ChildResult {
    pub log: Vec<Event>,
    /// `None`: it finished its task.
    pub crash: Option<Crash>,
    /// The time that it spent computing or waiting, to within a tick.
    pub time: Duration,
}

/// A child that ended before its task did, by a timeout too.
pub struct Crash {
    pub reason: ExitReason,
    /// `None`: the input could not be recovered.
    pub finding: Option<Finding>,
    /// The target's last outcome; 0 if it took none.
    pub last_outcome: usize,
}

impl<'a> ForkServer<'a> {
    pub fn new(
        request: &'a Request,
        drivers: &'a [Driver],
        channel: &'a Channel,
    ) -> io::Result<Self> {
        let shared = SharedMemory::new(request.target.successors.len());
        let sandbox = request.sandbox.as_ref();
        os::prepare(request.parent, sandbox, channel, &shared)?;
        other_threads::count_calls_of(request.target.unit);
        Ok(ForkServer {
            target: &request.target,
            drivers,
            sandbox,
            channel,
            shared,
            lenient: false,
            has_met_secret: Cell::new(false),
        })
    }

    /// Runs `task` in a fresh process. After `deadline`, or once a search has stagnated for
    /// long, shared memory asks the task to finish.
    pub fn fork(
        &self,
        blocklist: &Blocklist,
        deadline: Duration,
        task: impl FnOnce(Runner<'a>),
    ) -> io::Result<ChildResult> {
        self.shared.clear();
        let child = Child::fork(|parent| {
            let result = report_faults(|| {
                os::confine(parent, self.sandbox, self.channel)?;
                let (shared, blocklist) = (self.shared.clone(), blocklist.clone());
                task(Runner::new(self.target, self.drivers, shared, blocklist));
                Ok(())
            });
            self.shared
                .log(&result.map_or_else(Event::Failed, |()| Event::Done));
        })?;
        let (reason, time) = self.watch(child, deadline)?;
        if reason == ExitReason::Secret {
            self.has_met_secret.set(true);
        }
        let log = self.shared.take_log();
        let crash = match log.last() {
            Some(Event::Done) => None,
            Some(Event::Failed(message)) => return Err(io::Error::other(message.clone())),
            _ if self.shared.header().heartbeat.load(Relaxed) == 0 => {
                let message = format!("before its first input, a process {}", reason.message());
                return Err(io::Error::other(message));
            }
            _ => Some(self.triage(reason)),
        };
        Ok(ChildResult { log, crash, time })
    }

    fn watch(&self, child: Child, deadline: Duration) -> io::Result<(ExitReason, Duration)> {
        let header = self.shared.header();
        let (mut computed, mut waited) = (Duration::ZERO, Duration::ZERO);
        // The execution that was under way at the last tick, and the two clocks when first seen.
        let mut since = (0, computed, waited);
        // The count of discoveries, and the time that the last took.
        let mut progress = (0, Duration::ZERO);
        loop {
            if let Some(reason) = child.wait_a_tick(header)? {
                return Ok((reason, computed + waited));
            }
            let before = std::mem::replace(&mut computed, child.processor_time());
            if computed.saturating_sub(before) < TICK / 2 && child.is_asleep() {
                waited += TICK;
            }
            let (time, discoveries) = (computed + waited, header.discoveries.load(Relaxed));
            if discoveries != progress.0 {
                progress = (discoveries, time);
            }
            let patience = progress.1.max(deadline / PATIENCE_SHARE as u32);
            if time > deadline || discoveries > 0 && time - progress.1 > patience {
                header.past_deadline.store(true, Relaxed);
            }
            let beat = header.heartbeat.load(Relaxed);
            if beat != since.0 {
                since = (beat, computed, waited);
            }
            let timeouts = match header.running.load(Relaxed) {
                false => OWN,
                true if self.lenient || header.has_long_timeout.load(Relaxed) => LONG,
                true => SHORT,
            };
            let reason = if computed.saturating_sub(since.1) > timeouts.computing {
                ExitReason::Computing(timeouts.computing)
            } else if waited - since.2 > timeouts.waiting {
                ExitReason::Waiting(timeouts.waiting)
            } else {
                continue;
            };
            child.kill()?;
            return Ok((reason, computed + waited));
        }
    }

    fn triage(&self, reason: ExitReason) -> Crash {
        let kind = match reason {
            ExitReason::Computing(_) | ExitReason::Waiting(_) | ExitReason::Sleeping => {
                FindingKind::Hang
            }
            ExitReason::Forbidden(_) | ExitReason::Secret => FindingKind::SideEffect,
            _ => FindingKind::Crash,
        };
        let header = self.shared.header();
        let finding = self.shared.input().map(|input| Finding {
            kind,
            unit: header.innermost.get().checked_sub(1),
            is_public: self.target.access_of(&input) == Access::Public && !header.is_private.get(),
            input,
            message: reason.message(),
            place: None,
            partial: self.shared.counts().iter().map(Cell::get).collect(),
        });
        Crash {
            reason,
            finding,
            last_outcome: header.last_outcome.get(),
        }
    }
}
