//! The frame of the crate's own tests, which must slow them as little as it can.
//!
//! A call keeps a hash of its counts as it goes. If its thread has lately handed in the same hash,
//! the drop has nothing to do, and that is nearly always so.

use std::cell::Cell;
use std::sync::atomic::AtomicBool;
use std::thread::panicking;

use super::recorder;
use crate::basis::scramble;
use crate::probe::{self, Exit};

/// A thread remembers two to this power of hashes.
const RECENT_BITS: u32 = 10;

thread_local! {
    static RECENT: [Cell<u64>; 1 << RECENT_BITS] = const { [const { Cell::new(0) }; _] };
}

/// A probed body, as a `static` beside its frame.
pub struct Unit<Columns: ?Sized = [Column]> {
    pub(super) key: u64,
    /// Where the hash of each call starts.
    seed: u64,
    pub(super) columns: Columns,
}

pub struct Column {
    /// The decision that runs next.
    pub(super) successor: Option<u32>,
    /// This process has recorded that a call took it.
    pub(super) taken: AtomicBool,
}

impl<const N: usize> Unit<[Column; N]> {
    /// `successors` has, for each column, the index of the next decision, or -1 at an exit.
    pub const fn new(key: u64, successors: [i32; N]) -> Self {
        let mut columns = [const {
            Column {
                successor: None,
                taken: AtomicBool::new(false),
            }
        }; N];
        let mut at = 0;
        while at < N {
            if successors[at] >= 0 {
                columns[at].successor = Some(successors[at] as u32);
            }
            at += 1;
        }
        Unit {
            key,
            seed: scramble(!key),
            columns,
        }
    }
}

/// One call of a function with `N` columns.
pub struct Frame<const N: usize> {
    unit: &'static Unit<[Column; N]>,
    in_domain: bool,
    inside_panic: bool,
    exit: Exit,
    hash: u64,
    counts: [u64; N],
}

impl<const N: usize> Frame<N> {
    /// What each column adds to the hash.
    const TERMS: &[u64; N] = &{
        let (mut terms, mut column) = ([0; N], 0);
        while column < N {
            terms[column] = scramble(column as u64);
            column += 1;
        }
        terms
    };

    #[inline(always)]
    pub fn enter(unit: &'static Unit<[Column; N]>, in_domain: bool) -> Self {
        Frame {
            unit,
            in_domain,
            inside_panic: panicking(),
            exit: Exit::Abandoned,
            hash: unit.seed,
            counts: [0; N],
        }
    }
}

impl<const N: usize> probe::Frame for Frame<N> {
    #[inline(always)]
    fn take(&mut self, column: usize) {
        self.counts[column] = self.counts[column].wrapping_add(1);
        self.hash = self.hash.wrapping_add(Self::TERMS[column]);
    }

    #[inline(always)]
    fn expect(&mut self, exit: Exit) {
        self.exit = exit;
    }

    #[inline(always)]
    fn is_unwinding(&self) -> bool {
        !self.inside_panic && panicking()
    }
}

impl<const N: usize> Drop for Frame<N> {
    #[inline(always)]
    fn drop(&mut self) {
        let is_whole = match self.exit {
            Exit::Abandoned => false,
            Exit::Return => !probe::Frame::is_unwinding(self),
            Exit::WrittenPanic => true,
        };
        let hash = self
            .hash
            .wrapping_add(if is_whole { Self::TERMS[0] } else { 0 });
        if self.in_domain && !is_recent(hash) {
            // A copy, so that the frame's address stays unknown and its fields can be registers.
            hand_in(self.unit, &mut { self.counts }, is_whole, hash);
        }
    }
}

#[inline(always)]
fn is_recent(hash: u64) -> bool {
    RECENT.with(|recent| recent[(hash >> (64 - RECENT_BITS)) as usize].get() == hash)
}

#[cold]
fn hand_in(unit: &Unit, counts: &mut [u64], is_whole: bool, hash: u64) {
    RECENT.with(|recent| recent[(hash >> (64 - RECENT_BITS)) as usize].set(hash));
    counts[0] = 1;
    recorder::record(unit, counts, is_whole);
}
