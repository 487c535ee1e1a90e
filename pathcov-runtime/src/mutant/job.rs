//! What `cargo pathcov` asks of a worker that has mutants, and what it gets back.

use std::sync::Arc;

use super::Change;
use crate::job::{Observed, Search};
use crate::value::Value;
use crate::wire::{wire_enum, wire_struct};

/// A request to kill one function's mutants.
#[derive(Clone, Debug, PartialEq)]
pub struct Hunt {
    /// Its `starts` are tried last, so that most results do not depend on them.
    pub search: Search,
    /// Every mutant of the crate, by its number.
    pub changes: Arc<[Change]>,
    /// Overflow checks are off, so a mutant's arithmetic wraps.
    pub wraps: bool,
    /// In the order of their numbers.
    pub quarries: Vec<Quarry>,
    /// The alternatives of the target's root that a test could call.
    pub writable: Vec<u32>,
    /// The alternative for which two inputs with different results are wanted.
    pub varied: Option<u32>,
}

impl Hunt {
    /// The range in which the quarries' numbers lie.
    pub(crate) fn numbers(&self) -> std::ops::Range<u32> {
        let ends = self.quarries.first().zip(self.quarries.last());
        ends.map_or(0..0, |(first, last)| first.number..last.number + 1)
    }

    pub(crate) fn can_write(&self, input: &Value) -> bool {
        matches!(input, Value::Variant(alternative, _) if self.writable.contains(alternative))
    }
}

/// One mutant of the target.
#[derive(Clone, Debug, PartialEq)]
pub struct Quarry {
    pub number: u32,
    /// The columns of its target path, as far as its mutant branch.
    pub approach: Vec<usize>,
}

/// How far a run got with a mutant. Later is further.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mark {
    Unreached,
    /// Its operands are not primitive numbers, so it cannot be switched on.
    Unfit,
    /// It would have given the original's value.
    Same,
    /// Only running it can tell, as when the original skips an operand.
    Perhaps,
    /// Its mutant branch was taken.
    Differs,
}

/// The furthest that any run got with a mutant.
#[derive(Clone, Debug, PartialEq)]
pub struct Sighting {
    pub mark: Mark,
    pub input: Option<Value>,
}

/// An input that is clean and repeatable, and has a result to assert.
#[derive(Clone, Debug, PartialEq)]
pub struct Judged {
    pub input: Value,
    pub observed: Observed,
    /// The numbers of the mutants, of any function, on which that assertion fails.
    pub kills: Vec<u32>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Hunted {
    /// One for each quarry.
    pub sightings: Vec<Sighting>,
    pub judged: Vec<Judged>,
    /// The wall clock ended the hunt before its budget did.
    pub hit_deadline: bool,
}

wire_struct!(Hunt: search, changes, wraps, quarries, writable, varied);
wire_struct!(Quarry: number, approach);
wire_enum!(Mark: 0 Unreached, 1 Unfit, 2 Same, 3 Perhaps, 4 Differs);
wire_struct!(Sighting: mark, input);
wire_struct!(Judged: input, observed, kills);
wire_struct!(Hunted: sightings, judged, hit_deadline);
