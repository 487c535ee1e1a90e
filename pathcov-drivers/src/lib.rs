//! Works out how to call a crate's functions, and writes those calls as Rust.
//!
//! One recipe per type gives the shape that the search evolves, the code that builds the value in
//! a worker, and the source that a person reads, so the three cannot disagree.

mod call_graph;
mod driver;
mod index;
mod instance;
mod names;
mod plan;
mod recipes;
mod template;
mod tokens;
mod types;
mod worker_code;
mod written;

use std::collections::BTreeSet;

use pathcov::value::{Shape, ShapeId, Value};
use pathcov_flow::lower::Refusal;
use pathcov_flow::source::{Crate, FileId, FunctionId};

use call_graph::CallGraph;
use index::Index;
use plan::Planning;
use written::Wording;

/// A workspace library that the crate depends on, whose public types can be built too.
pub struct Library<'a> {
    /// As the depending crate names it.
    pub name: String,
    pub krate: &'a Crate,
}

/// Generated items, on one line, to insert into the mirror of a file.
pub struct Snippet {
    /// Stable between plans. If rustc rejects the code, plan again with this key left out.
    pub key: String,
    pub file: FileId,
    pub at: usize,
    pub code: String,
}

/// Every way to reach one function. It is plain data, and can be sent between threads.
#[derive(Clone)]
pub struct Calls {
    pub shapes: Vec<Shape>,
    /// A choice with one alternative for each of `drivers`.
    pub root: ShapeId,
    /// Indices into the table of drivers. Direct calls come before those of callers.
    pub drivers: Vec<u32>,
    /// The function that each of `drivers` calls.
    pub entries: Vec<FunctionId>,
    /// The user's `example`s, and calls with literal arguments in the crate's own tests.
    pub examples: Vec<Value>,
    target: FunctionId,
    /// How many parameters the target has.
    parameters: usize,
    /// One for each of `drivers`.
    wordings: Vec<Wording>,
}

impl Calls {
    /// `input` as a Rust expression that makes the call, written for the entry function's module.
    pub fn source(&self, input: &Value) -> String {
        let (wording, fields) = self.chosen(input);
        wording.source(fields)
    }

    /// `input` as the arguments of `#[pathcov(example(…))]`, if it is a direct call.
    pub fn arguments(&self, input: &Value) -> Option<String> {
        let (wording, fields) = self.chosen(input);
        let is_direct = wording.driver.entry == self.target;
        wording
            .arguments(fields, self.parameters)
            .filter(|_| is_direct)
    }

    /// Whether code outside the crate could make this call.
    pub fn is_public(&self, input: &Value) -> bool {
        let (wording, fields) = self.chosen(input);
        wording.is_public(fields)
    }

    fn chosen<'v>(&self, input: &'v Value) -> (&Wording, &'v [Value]) {
        let (position, fields) =
            pathcov::input::variant(input).expect("an input has the root shape");
        (&self.wordings[position as usize], fields)
    }
}

/// How a proof build names a function, so that it is compiled for all arguments.
#[derive(Clone, Debug)]
pub struct Instance {
    /// The type that stands for `Self`, written for the function's module.
    pub self_type: Option<String>,
    /// The trait of a trait method, with its arguments, written for the function's module.
    pub trait_path: Option<String>,
    /// The function's own type and const arguments, for a turbofish.
    pub type_arguments: Vec<String>,
    /// Each parameter's type, the receiver's too, with generics filled in and no named lifetime.
    pub parameters: Vec<String>,
    /// `Some("T = u8")` where a proof holds only for the instantiation that the user named.
    pub only_for: Option<String>,
}

/// The drivers of one crate.
pub struct Plan {
    /// Among them, at the crate root: `static __PATHCOV_DRIVERS: &[__pathcov::input::Driver]`.
    pub snippets: Vec<Snippet>,
    /// For each target, in order.
    pub calls: Vec<Result<Calls, Refusal>>,
}

/// A crate's names, types and callers, indexed once.
pub struct Planner<'a> {
    index: Index<'a>,
    graph: CallGraph,
}

impl<'a> Planner<'a> {
    pub fn new(krate: &'a Crate, libraries: &[Library<'a>]) -> Self {
        let index = Index::new(krate, libraries);
        Planner {
            graph: CallGraph::new(&index),
            index,
        }
    }

    /// Plans the calls of `targets`, without the snippets whose keys are in `rejected`.
    pub fn plan(&self, targets: &[FunctionId], rejected: &BTreeSet<String>) -> Plan {
        Planning::new(&self.index, &self.graph, rejected).plan(targets)
    }

    /// The crate's functions that `function` may call, directly or not, nearest first.
    pub fn callees(&self, function: FunctionId) -> Vec<FunctionId> {
        self.graph.callees(function).collect()
    }

    /// An instance whose proofs hold for the function's whole domain, or why there is none.
    pub fn instance(&self, function: FunctionId) -> Result<Instance, Refusal> {
        self.index.proof_instance(function)
    }
}
