//! The frame of a worker. Every probed function has one, but only the target's are counted.
//!
//! All the work is done out of line, so that a probe adds one call to the user's crate.

use std::thread::panicking;

use pathcov::probe::{self, Exit};

use super::{other_threads, trace};

use crate::backports::select_unpredictable;

/// One call of a function with `N` outcomes.
pub struct Frame<const N: usize> {
    call: CallState,
    counts: [u64; N],
}

#[derive(Clone, Copy)]
struct CallState {
    unit: u32,
    entry: trace::Entry,
    exit: Exit,
    /// For a call made during unwinding, the number of that panic.
    inside_panic: Option<u32>,
}

impl<const N: usize> Frame<N> {
    #[inline]
    pub fn enter(unit: u32, in_domain: bool) -> Self {
        Frame {
            call: CallState::enter(unit, in_domain),
            counts: [0; N],
        }
    }
}

impl<const N: usize> probe::Frame for Frame<N> {
    #[inline]
    fn take(&mut self, outcome: usize) {
        self.call.decide(&mut self.counts, true, outcome, outcome);
    }

    #[inline]
    fn decide(&mut self, value: bool, if_true: usize, if_false: usize) -> bool {
        self.call.decide(&mut self.counts, value, if_true, if_false)
    }

    #[inline]
    fn expect(&mut self, exit: Exit) {
        self.call.exit = exit;
        // Or LLVM sinks the like stores of a `match`'s arms, in time that is cubic in their number.
        std::hint::black_box(());
    }

    #[inline]
    fn is_unwinding(&self) -> bool {
        self.call.is_unwinding()
    }

    fn exit(self) {
        let is_counted = self.call.entry.is_counted;
        drop(self);
        // A callee's exit is a finding of the target, so that one does end the process.
        trace::with(|trace| trace.filter(|_| is_counted).map(trace::Trace::exit));
    }
}

impl<const N: usize> Drop for Frame<N> {
    #[inline]
    fn drop(&mut self) {
        self.call.leave(&mut self.counts);
    }
}

impl CallState {
    #[inline(never)]
    fn enter(unit: u32, in_domain: bool) -> Self {
        let entry = trace::with(|trace| match trace {
            Some(trace) => trace.enter(unit, in_domain),
            None => trace::Entry::on_other_thread(other_threads::enter(unit, in_domain)),
        });
        CallState {
            unit,
            entry,
            exit: Exit::Abandoned,
            inside_panic: panicking().then(trace::panics),
        }
    }

    #[inline]
    fn is_unwinding(&self) -> bool {
        panicking() && self.inside_panic != Some(trace::panics())
    }

    // A future may move between threads, so each probe asks afresh which thread it is on.
    #[inline(never)]
    fn decide(&self, counts: &mut [u64], value: bool, if_true: usize, if_false: usize) -> bool {
        let outcome = |value| select_unpredictable(value, if_true, if_false);
        trace::with(|trace| match trace {
            Some(trace) if self.entry.is_counted => {
                let value = value != trace.forces(outcome(!value));
                counts[outcome(value)] += 1;
                trace.target_took(outcome(value));
                value
            }
            Some(trace) => {
                trace.other_took(self.unit, outcome(value));
                value
            }
            None if self.entry.is_counted => {
                counts[outcome(value)] += 1;
                other_threads::took(outcome(value));
                value
            }
            None => value,
        })
    }

    #[inline(never)]
    fn leave(&self, counts: &mut [u64]) {
        let unwound = self.is_unwinding();
        let whole = match self.exit {
            Exit::Abandoned => false,
            Exit::Return => !unwound,
            Exit::WrittenPanic => true,
        };
        counts[0] = 1;
        let path = (self.entry.is_counted && whole).then_some(&*counts);
        trace::with(|trace| match (trace, path) {
            (Some(trace), _) => {
                if unwound {
                    trace.unwound(self.unit, self.entry, self.exit == Exit::WrittenPanic);
                }
                trace.leave(self.entry, path);
            }
            (None, Some(path)) => other_threads::hand_in(path),
            (None, None) => {}
        });
    }
}
