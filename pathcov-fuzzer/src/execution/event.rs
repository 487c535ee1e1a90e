//! What a process that runs inputs writes in the shared memory's log.

use pathcov::vector::PathVector;

use crate::job::{Closest, Finding, Observed, PanicPlace, Rise, Witness};
use crate::mutant::Infection;
use crate::value::Value;
use crate::wire::{Wire, wire_enum, wire_struct};

/// What an input does every time.
#[derive(Clone)]
pub enum Replayed {
    /// It holds only what all runs had in common.
    Whole(Observed),
    Fault(Finding),
    Rejected,
    Unrepeatable,
}

wire_enum!(Replayed: 0 Whole(observed), 1 Fault(finding), 2 Rejected, 3 Unrepeatable);

/// A witness as the fork server holds it, in an eighth of the memory. Each fork takes time for every
/// page, and there is a fork for each witness.
pub struct PackedWitness {
    pub input: Value,
    vector: Vec<u8>,
}

wire_struct!(PackedWitness: input, vector);

impl PackedWitness {
    pub fn new(input: &Value, vector: &PathVector) -> Self {
        PackedWitness {
            input: input.clone(),
            vector: vector.encode(),
        }
    }

    /// `None`: the code under test has damaged the log.
    pub fn unpack(&self) -> Option<Witness> {
        Some(Witness {
            input: self.input.clone(),
            vector: Wire::decode(&self.vector)?,
        })
    }
}

pub enum Event {
    RankRose(PackedWitness, Rise),
    Found(Finding),
    /// A run took this outcome, and did not crash.
    Survived(usize),
    /// The search's archive learnt something new from this input.
    Discovered(Value),
    Closest(Vec<Closest>),
    Shrunk(PackedWitness),
    /// A simpler input for the finding with this index.
    ShrunkFinding(usize, Value),
    Replayed(Replayed),
    Backtrace(Vec<PanicPlace>),
    /// A run got this far with the mutant of this number.
    Reached(u32, Infection, Value),
    /// An input that deserves a test, and a mutant that it kills.
    Kept(Value, Option<u32>),
    /// The telling input for the next path, and the mutants that it is the first to kill.
    Told(Witness, Vec<u32>),
    /// The mutant of this number has been tried on the input being judged, and was killed or not.
    Tried(u32, bool),
    /// That trial used up ample fuel.
    Hung(u32),
    /// The process did all that it was started for.
    Done,
    /// A fault in pathcov.
    Failed(String),
}

wire_enum!(Event: 0 RankRose(witness, rise), 1 Found(finding), 2 Survived(outcome), 3 Closest(closest),
    4 Shrunk(witness), 5 ShrunkFinding(index, input), 6 Replayed(replayed), 7 Done,
    8 Failed(message), 9 Reached(number, infection, input), 10 Kept(input, killed),
    11 Tried(number, is_killed), 12 Hung(number), 20 Backtrace(places), 21 Told(witness, kills),
    30 Discovered(input));
