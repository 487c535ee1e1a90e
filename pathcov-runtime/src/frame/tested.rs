//! The frame of the crate's own tests, which must slow them as little as it can.
//!
//! A call keeps a few words, as its [layout](super::layout) says. If its thread has lately handed
//! in the same words, the drop has nothing to do.

use std::cell::Cell;
use std::marker::PhantomData;
use std::thread::panicking;

use super::layout::{AT_EXIT, Column};
use super::recorder;
use crate::basis::scramble;
use crate::probe::{self, Exit};

/// How many hashes of calls a thread remembers.
const RECENT_CALLS: usize = 512;

thread_local! {
    static RECENT: [Cell<u64>; RECENT_CALLS] = const { [const { Cell::new(0) }; _] };
}

/// Names a body within one build. Generated code cannot say `u64`, which a user may have redefined.
pub type Key = u64;

/// A probed body. It is a type, so that each probe's constants are known when it is compiled.
pub trait Body {
    const KEY: Key;
    const COLUMNS: &'static [Column];
}

/// One call of a body whose layout has `WORDS` words.
pub struct Frame<B: Body, const WORDS: usize> {
    in_domain: bool,
    inside_panic: bool,
    exit: Exit,
    position: u64,
    words: [u64; WORDS],
    body: PhantomData<B>,
}

impl<B: Body, const WORDS: usize> Frame<B, WORDS> {
    /// An odd number for each word to be multiplied by in the hash.
    const FACTORS: &'static [u64; WORDS] = &{
        let (mut factors, mut word) = ([0; WORDS], 0);
        while word < WORDS {
            factors[word] = scramble(scramble(B::KEY).wrapping_add(word as u64)) | 1;
            word += 1;
        }
        factors
    };

    #[inline(always)]
    pub fn enter(_: B, in_domain: bool) -> Self {
        let mut frame = Frame {
            in_domain,
            inside_panic: panicking(),
            exit: Exit::Abandoned,
            position: AT_EXIT,
            words: [0; WORDS],
            body: PhantomData,
        };
        probe::Frame::take(&mut frame, 0);
        frame
    }

    #[inline(always)]
    fn hash(&self, is_whole: bool) -> u64 {
        let (mut hash, mut word) = (self.position ^ u64::from(is_whole), 0);
        // No iterator: most tests are not optimised.
        while word < WORDS {
            let product = (self.words[word] as u128).wrapping_mul(Self::FACTORS[word] as u128);
            hash = hash.wrapping_add(product as u64 ^ (product >> 64) as u64);
            word += 1;
        }
        hash
    }
}

impl<B: Body, const WORDS: usize> probe::Frame for Frame<B, WORDS> {
    #[inline(always)]
    fn take(&mut self, column: usize) {
        let column = &B::COLUMNS[column];
        self.words[column.word] = self.words[column.word].wrapping_add(column.increment);
        self.position = self.position.wrapping_add(column.stride);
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

impl<B: Body, const WORDS: usize> Drop for Frame<B, WORDS> {
    #[inline(always)]
    fn drop(&mut self) {
        let ended = match self.exit {
            Exit::Abandoned => false,
            Exit::Return => !probe::Frame::is_unwinding(self),
            Exit::WrittenPanic => true,
        };
        let is_whole = ended && self.position == AT_EXIT;
        if self.in_domain && !was_recent(self.hash(is_whole)) {
            // A copy, so that the frame's address stays unknown and its fields can be registers.
            recorder::record(B::KEY, B::COLUMNS, &{ self.words }, self.position, is_whole);
        }
    }
}

/// Whether this thread has lately seen `hash`. From now on it has.
#[inline(always)]
fn was_recent(hash: u64) -> bool {
    RECENT.with(|recent| recent[(hash >> 32) as usize % RECENT_CALLS].replace(hash) == hash)
}
