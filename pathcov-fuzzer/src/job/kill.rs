//! What `cargo pathcov` asks of a worker that has mutants, and what it gets back.

use std::sync::Arc;

use pathcov::vector::PathVector;

use super::{Observed, Search, Witness};
use crate::mutant::{Change, Infection};
use crate::value::Value;
use crate::wire::wire_struct;

/// A request to kill one function's mutants.
#[derive(Clone, Debug, PartialEq)]
pub struct KillSearch {
    /// Its `starts` are tried last, so that most results do not depend on them.
    pub search: Search,
    /// Every mutant of the crate, by its number.
    pub changes: Arc<[Change]>,
    /// Overflow checks are off, so a mutant's arithmetic wraps.
    pub wraps: bool,
    /// In the order of their numbers.
    pub mutants: Vec<TargetMutant>,
    /// The alternatives of the target's root that a test could call.
    pub writable: Vec<u32>,
    /// The alternative for which two inputs with different results are wanted.
    pub varied: Option<u32>,
    /// If there are any, the aim is a telling input in place of each, and only those are judged.
    pub paths: Vec<Witness>,
    /// The paths that are tested already. Those of `paths` are independent of them.
    pub tested: Vec<PathVector>,
    /// The shapes of the lists whose items are calls that set a value up.
    /// Those that cannot be empty are the results of a closure.
    pub setups: Vec<u32>,
    /// For each alternative of the root, the positions of its arguments that are `&mut [u8]`.
    pub buffers: Vec<Vec<u32>>,
}

impl KillSearch {
    /// The range in which the mutants' numbers lie.
    pub(crate) fn numbers(&self) -> std::ops::Range<u32> {
        let ends = self.mutants.first().zip(self.mutants.last());
        ends.map_or(0..0, |(first, last)| first.number..last.number + 1)
    }

    pub(crate) fn can_write(&self, input: &Value) -> bool {
        matches!(input, Value::Variant(alternative, _) if self.writable.contains(alternative))
    }
}

/// One mutant of the target.
#[derive(Clone, Debug, PartialEq)]
pub struct TargetMutant {
    pub number: u32,
    /// The outcomes of its target path, as far as its mutant branch.
    pub approach: Vec<usize>,
}

/// The furthest that any run got with a mutant.
#[derive(Clone, Debug, PartialEq)]
pub struct Furthest {
    pub infection: Infection,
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
pub struct KillResult {
    /// One for each mutant.
    pub furthest: Vec<Furthest>,
    pub judged: Vec<Judged>,
    /// One for each of the search's `paths`, then extra ones for the mutants that those leave alive.
    pub telling: Vec<Witness>,
    /// The wall clock ended the search before its budget did.
    pub hit_deadline: bool,
}

wire_struct!(KillSearch: search, changes, wraps, mutants, writable, varied, paths, tested, setups, buffers);
wire_struct!(TargetMutant: number, approach);
wire_struct!(Furthest: infection, input);
wire_struct!(Judged: input, observed, kills);
wire_struct!(KillResult: furthest, judged, telling, hit_deadline);
