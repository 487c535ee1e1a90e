//! Runs an input alone in fresh processes, often enough to tell whether it always does the same.

use std::io;
use std::ops::RangeInclusive;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::fork_server::ForkServer;
use super::os::{self, ClockMode};
use crate::execution::blocklist::Blocklist;
use crate::execution::event::{Event, Replayed};
use crate::execution::runner::{Ending, HANG_FUEL, Runner};
use crate::execution::trace::LAST_PANIC;
use crate::job::{FindingKind, Observed};
use crate::value::Value;

/// The least and the most runs in the first process. Repeats show up global state. A run that reads
/// the clock, draws randomness or uses threads is varied: each has its own date and hash keys.
const REPEATS: RangeInclusive<usize> = 2..=128;
const VARIED_REPEATS: RangeInclusive<usize> = 64..=4096;

/// Repeats past the least end after this long, or once their vectors have had so many entries.
const REPEAT_TIME: Duration = Duration::from_millis(5);
const REPEATED_ENTRIES: usize = 1 << 15;

/// The further processes that a varied run is tried in, for what is drawn once in each.
const VARIED_PROCESSES: u64 = 16;

/// No input is repeated more than once after this long.
const REPLAY_TIME: Duration = Duration::from_secs(1);

impl Replayed {
    fn of(runner: &mut Runner, input: &Value, fuel: u64) -> Self {
        runner.trace.paths.get_mut().last = runner.call.observed.as_ref().map(|_| Vec::new());
        let ending = runner.run(input, fuel);
        let values = runner.call.observed.as_mut().map(std::mem::take);
        if !ending.is_whole() {
            return (runner.finding(ending, input)).map_or(Replayed::Rejected, Replayed::Fault);
        }
        let message = || LAST_PANIC.with_borrow(|panic| panic.message.clone());
        Replayed::Whole(Observed {
            vectors: runner.fresh_paths().into_iter().collect(),
            last: runner.trace.paths.get_mut().last.take().unwrap_or_default(),
            values: values.unwrap_or_default(),
            roles: runner.call.roles.clone(),
            panic: (ending == Ending::WrittenPanic).then(message),
            exits: ending == Ending::WrittenExit,
            ..Observed::default()
        })
    }

    pub fn whole(self) -> Option<Observed> {
        match self {
            Replayed::Whole(observed) => Some(observed),
            _ => None,
        }
    }

    fn and(self, other: Self) -> Self {
        use Replayed::{Fault, Rejected, Unrepeatable, Whole};
        match (self, other) {
            (Whole(first), Whole(second)) => in_common(first, second).map_or(Unrepeatable, Whole),
            (Fault(first), Fault(second)) if first.is_same_fault(&second) => Fault(first),
            // However seldom it happens, and on whichever thread, the user must hear of it.
            (Fault(finding), _) | (_, Fault(finding))
                if finding.kind == FindingKind::SideEffect =>
            {
                Fault(finding)
            }
            (Rejected, Rejected) => Rejected,
            _ => Unrepeatable,
        }
    }
}

/// `None`: the two runs took different paths.
fn in_common(mut first: Observed, second: Observed) -> Option<Observed> {
    let had_paths = !first.vectors.is_empty() || !second.vectors.is_empty();
    (first.vectors).retain(|vector| second.vectors.binary_search(vector).is_ok());
    if had_paths && first.vectors.is_empty() || first.values.len() != second.values.len() {
        return None;
    }
    for (value, other) in first.values.iter_mut().zip(second.values) {
        first.is_unsteady |= (value.take_if(|value| Some(&*value) != other.as_ref())).is_some();
    }
    first.is_unsteady |= second.is_unsteady;
    first.panic = match (first.panic, second.panic) {
        (None, None) => None,
        (Some(message), Some(other)) => {
            let pairs = message.chars().zip(other.chars());
            let prefix = pairs.take_while(|(a, b)| a == b);
            Some(prefix.map(|pair| pair.0).collect())
        }
        _ => return None,
    };
    Some(first)
}

pub fn replay(server: &ForkServer, input: &Value) -> io::Result<Replayed> {
    in_fresh_processes(server, input, false)
}

/// Like [`replay`], and asks the driver what the call returned and changed.
pub fn observe(server: &ForkServer, input: &Value) -> io::Result<Replayed> {
    in_fresh_processes(server, input, true)
}

/// Like [`observe`], and runs `input` once more in a process that then ends as a test's does.
pub fn observe_for_test(server: &ForkServer, input: &Value) -> io::Result<Option<Observed>> {
    let Some(observed) = observe(server, input)?.whole() else {
        return Ok(None);
    };
    server.fork(&Blocklist::default(), Duration::MAX, |mut runner| {
        runner.call.observed = Some(Vec::new());
        os::set_clock_mode(ClockMode::Replay(0));
        os::exit_after(|| _ = runner.run(input, HANG_FUEL));
    })?;
    let header = server.shared.header();
    Ok(Some(Observed {
        lacks_variable: header.lacks_variable.load(Relaxed),
        acts_later: !header.has_ended_cleanly.load(Relaxed),
        reads_machine: header.reads_machine.load(Relaxed),
        reads_clock: header.reads_clock.load(Relaxed),
        ..observed
    }))
}

fn in_fresh_processes(server: &ForkServer, input: &Value, observes: bool) -> io::Result<Replayed> {
    let in_process = |number: u64| -> io::Result<Replayed> {
        let child = server.fork(&Blocklist::default(), Duration::MAX, |mut runner| {
            runner.call.observed = observes.then(Vec::new);
            os::set_clock_mode(ClockMode::Replay(number));
            match number {
                0 => repeat(&mut runner, input),
                _ => _ = run_and_log(&mut runner, input, HANG_FUEL),
            }
        })?;
        let logged = child.log.into_iter().filter_map(|event| match event {
            Event::Replayed(replayed) => Some(replayed),
            _ => None,
        });
        let fatal = child.crash.map(|crash| crash.finding);
        let fatal = fatal.map(|finding| finding.map_or(Replayed::Rejected, Replayed::Fault));
        let all = logged.chain(fatal).reduce(Replayed::and);
        Ok(all.unwrap_or(Replayed::Rejected))
    };
    let started = Instant::now();
    let mut replayed = in_process(0)?;
    if server.shared.header().varies.load(Relaxed) {
        for number in 1..=VARIED_PROCESSES {
            if matches!(replayed, Replayed::Unrepeatable) || started.elapsed() > REPLAY_TIME {
                break;
            }
            replayed = replayed.and(in_process(number)?);
        }
    }
    Ok(replayed)
}

/// Logs the run at once, in case a later one ends the process.
pub fn run_and_log(runner: &mut Runner, input: &Value, fuel: u64) -> Replayed {
    let replayed = Replayed::of(runner, input, fuel);
    runner.shared().log(&Event::Replayed(replayed.clone()));
    replayed
}

/// Logs the first run, and then what its repeats had in common with it.
fn repeat(runner: &mut Runner, input: &Value) {
    let started = Instant::now();
    let mut replayed = run_and_log(runner, input, HANG_FUEL);
    for runs in 1.. {
        let repeats = match runner.shared().header().varies.load(Relaxed) {
            true => VARIED_REPEATS,
            false => REPEATS,
        };
        let time = if runs < *repeats.start() {
            REPLAY_TIME
        } else {
            REPEAT_TIME
        };
        let is_late = runs > 1 && runs.is_power_of_two() && started.elapsed() > time;
        let is_long = runs >= *repeats.start()
            && repeats == REPEATS
            && runs * runner.target.successors.len() > REPEATED_ENTRIES;
        // A fault may leave a lock poisoned, so only a process's first run can show one.
        if runs >= *repeats.end() || is_late || is_long || !matches!(replayed, Replayed::Whole(_)) {
            break;
        }
        replayed = replayed.and(Replayed::of(runner, input, HANG_FUEL));
    }
    runner.shared().log(&Event::Replayed(replayed));
    if os::outwait_threads() {
        runner.shared().header().varies.store(true, Relaxed);
    }
}
