//! What `cargo pathcov` asks of a worker, and what it gets back.

mod access;
mod assertion;
mod kill;
mod strategy;

pub use access::{Access, Waived};
pub use assertion::Approximation;
pub use kill::{Furthest, Judged, KillResult, KillSearch, TargetMutant};
use pathcov::vector::PathVector;
pub use strategy::Strategy;

use crate::input::Role;
use crate::value::{Shape, ShapeId, Value};
use crate::wire::{wire_enum, wire_struct};

/// The function that a job is about, and the ways to reach it.
#[derive(Clone, Debug, PartialEq)]
pub struct Target {
    /// The number that the function's frames are entered with.
    pub unit: u32,
    /// For each outcome of the path vector, the decision (from 0) that runs next; `None` at an exit.
    pub successors: Vec<Option<u32>>,
    pub shapes: Vec<Shape>,
    /// A [`Shape::Choice`] with an alternative for each of `drivers`, holding its arguments.
    pub root: ShapeId,
    /// Indices into the worker's table of drivers. Direct calls come before those of callers.
    pub drivers: Vec<u32>,
    /// For each of `drivers`.
    pub access: Vec<Access>,
    pub waived: Waived,
}

impl Target {
    /// That of the driver which `input` chooses.
    pub fn access_of(&self, input: &Value) -> Access {
        let driver = crate::input::variant(input).map(|(position, _)| position as usize);
        driver.map_or(Access::Inner, |position| self.access[position])
    }
}

/// A literal from the source, as raw material for inputs.
#[derive(Clone, Debug, PartialEq)]
pub enum Constant {
    Int(i128),
    Float(f64),
    Char(char),
    Text(String),
    Bytes(Vec<u8>),
    /// Text or bytes from the crate's tests, which may be a whole argument.
    Sample(Vec<u8>),
}

/// A request to raise one function's rank.
#[derive(Clone, Debug, PartialEq)]
pub struct Search {
    pub strategy: Strategy,
    pub seed: u64,
    /// In executions.
    pub budget: u64,
    /// What the default strategy may spend beyond `budget`, on a hunt for panics.
    pub hunt: u64,
    /// The rank at which the function is settled.
    pub bound: usize,
    /// Inputs to run first: examples, the witnesses of an earlier search, a solver's suggestions.
    pub starts: Vec<Value>,
    /// Most relevant first.
    pub constants: Vec<Constant>,
    /// Outcomes that are proved never to be taken, and so are not worth aiming at.
    pub dead: Vec<usize>,
    pub outline: Outline,
    /// Outcomes of which any one will do, in place of the rank. Usually there are none.
    pub goal: Vec<usize>,
}

impl Search {
    /// Of a function with one decision.
    #[cfg(test)]
    pub(crate) fn for_test(strategy: Strategy, seed: u64, budget: u64) -> Search {
        Search {
            strategy,
            seed,
            budget,
            hunt: 0,
            bound: 2,
            starts: Vec::new(),
            constants: Vec::new(),
            dead: Vec::new(),
            outline: Outline {
                depths: vec![0],
                reaching_definitions: vec![Vec::new()],
            },
            goal: Vec::new(),
        }
    }

    pub fn total_budget(&self) -> u64 {
        self.budget.saturating_add(self.hunt)
    }
}

/// What the source says of each decision, for the strategies that read it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outline {
    /// How many branches and loops enclose it.
    pub depths: Vec<u32>,
    /// The outcomes that lead to the assignments whose values it reads.
    pub reaching_definitions: Vec<Vec<usize>>,
}

/// The outcomes that stand between every known run and a goal.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Blocked {
    /// Each blocked the way once those before it were forced.
    pub forced: Vec<usize>,
    /// This blocked it next, and was not forced.
    pub unforced: Option<usize>,
    /// With all of them forced, a run took an outcome of the goal.
    pub arrives: bool,
}

/// An input, and the vector of a whole path that running it gives.
#[derive(Clone, Debug, PartialEq)]
pub struct Witness {
    pub input: Value,
    pub vector: PathVector,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FindingKind {
    Panic,
    Hang,
    Crash,
    SideEffect,
    Unrepeatable,
}

/// Where a panic was raised, in the text that rustc compiled.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PanicPlace {
    pub file: String,
    pub line: u32,
    pub column: u32,
}

/// A search ends once nothing new has come of one part in this many of its budget, or of its time,
/// and of as much as it had spent before.
pub const PATIENCE_SHARE: u64 = 4;

/// A run that did not end as a whole path.
#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    pub kind: FindingKind,
    pub input: Value,
    pub message: String,
    pub place: Option<PanicPlace>,
    /// For a fault with no place: the unit that looped, or else the innermost that was running.
    pub unit: Option<u32>,
    /// The crate's users could make its call.
    pub is_public: bool,
    /// The outcomes taken before the run ended, as counts. It need not conserve flow.
    pub partial: PathVector,
}

impl Finding {
    /// Whether the two runs went wrong in the same way, whoever could make them.
    pub fn is_same_fault(&self, other: &Finding) -> bool {
        self.kind == other.kind
            && match self.kind {
                FindingKind::Panic => self.place == other.place,
                FindingKind::Crash | FindingKind::SideEffect => self.message == other.message,
                FindingKind::Hang | FindingKind::Unrepeatable => true,
            }
    }

    /// Whether `other` adds nothing to it. A public call adds to a private one with the same fault.
    pub fn covers(&self, other: &Finding) -> bool {
        self.is_same_fault(other) && self.is_public >= other.is_public
    }
}

/// The moment at which the rank rose by one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rise {
    pub executions: u64,
    pub seconds: f64,
}

/// The nearest that any run came to an outcome that none took.
#[derive(Clone, Debug, PartialEq)]
pub struct Closest {
    pub outcome: usize,
    pub input: Value,
    /// The comparison's operands, as Rust source.
    pub left: String,
    pub right: String,
}

/// All that a search learnt. Every witness is shrunk, and was replayed in a fresh worker.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Searched {
    /// Linearly independent.
    pub basis: Vec<Witness>,
    /// `B[m]`: for each outcome, whether some call took it.
    pub taken: Vec<bool>,
    pub findings: Vec<Finding>,
    pub rises: Vec<Rise>,
    pub closest: Vec<Closest>,
    pub executions: u64,
    pub seconds: f64,
    /// The wall clock ended the search before its budget did.
    pub hit_deadline: bool,
    /// A run looked at the file system.
    pub read_files: bool,
    /// A run was stopped before what may be a secret, so the paths behind that are missing.
    pub met_secret: bool,
}

/// What one input does, for writing it as a test.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Observed {
    /// The target's whole paths in this run, without repeats.
    pub vectors: Vec<PathVector>,
    /// That of its last call, where values were asked for. Otherwise empty.
    pub last: PathVector,
    /// What the driver gave to [`crate::input::Call::observe`], in order.
    pub values: Vec<Option<String>>,
    /// For each of `values`.
    pub roles: Vec<Role>,
    /// The message of a written `panic!` that ended the run.
    pub panic: Option<String>,
    /// A written `process::exit` ended the run, as it would end a test harness.
    pub exits: bool,
    /// It asked for a variable that it was not given. Only `Job::Observe` tells.
    pub lacks_variable: bool,
    /// It left a thread running, or a destructor that does not end cleanly. Likewise.
    pub acts_later: bool,
    /// It asked about the machine. Likewise.
    pub reads_machine: bool,
    /// It read the clock. Likewise.
    pub reads_clock: bool,
    /// Some of `values` are missing because they differ from run to run.
    pub is_unsteady: bool,
}

impl Observed {
    /// The part of the panic's message that a test looks for. So much tells it from others.
    pub fn expected_panic(&self) -> Option<String> {
        let mut deterministic = self.panic.as_ref()?.split(crate::input::scratch::HIDDEN);
        Some(deterministic.next()?.chars().take(200).collect())
    }
}

wire_enum!(Constant: 0 Int(n), 1 Float(n), 2 Char(c), 3 Text(text), 4 Bytes(content),
    5 Sample(content));
wire_enum!(FindingKind: 0 Panic, 1 Hang, 2 Crash, 3 SideEffect, 4 Unrepeatable);
wire_struct!(Target: unit, successors, shapes, root, drivers, access, waived);
wire_struct!(Search: strategy, seed, budget, hunt, bound, starts, constants, dead, outline, goal);
wire_struct!(Outline: depths, reaching_definitions);
wire_struct!(Blocked: forced, unforced, arrives);
wire_struct!(Witness: input, vector);
wire_struct!(PanicPlace: file, line, column);
wire_struct!(Finding: kind, input, message, place, unit, is_public, partial);
wire_struct!(Rise: executions, seconds);
wire_struct!(Closest: outcome, input, left, right);
wire_struct!(Searched: basis, taken, findings, rises, closest, executions, seconds, hit_deadline, read_files, met_secret);
wire_enum!(Role: 0 Compared, 1 Fallback, 2 Formatted);
wire_struct!(Observed: vectors, values, roles, panic, exits, lacks_variable, acts_later, reads_machine,
    reads_clock, is_unsteady, last);

#[cfg(test)]
mod tests {
    use super::*;
    use crate::wire::Wire;

    fn finding() -> Finding {
        let fields = vec![
            Value::Int(i128::MIN),
            Value::Float(-0.5),
            Value::List(vec![Value::Text("é\0".into())]),
        ];
        Finding {
            kind: FindingKind::SideEffect,
            input: Value::Variant(3, fields),
            message: String::new(),
            place: Some(PanicPlace {
                file: "src/lib.rs".into(),
                line: 7,
                column: 9,
            }),
            unit: Some(2),
            is_public: true,
            partial: vec![0, 127, 128, u64::MAX],
        }
    }

    #[test]
    fn what_is_encoded_decodes_to_the_same() {
        assert_eq!(Finding::decode(&finding().encode()), Some(finding()));
    }

    #[test]
    fn bytes_that_are_cut_short_do_not_decode() {
        let bytes = finding().encode();
        assert!((0..bytes.len()).all(|end| Finding::decode(&bytes[..end]).is_none()));
    }
}
