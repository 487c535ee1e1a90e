//! Works out how to call a crate's functions, and writes those calls as Rust.
//!
//! One generator per type gives the shape that the search evolves, the code that builds the value in
//! a worker, and the source that a person reads, so the three cannot disagree.
//!
//! Each layer imports only from those above it:
//!
//! 1. `tokens`, `template`, `paths`: generated code as text with holes and absolute paths.
//!    `test_files`: the tests that lie outside the crate's modules.
//! 2. `types`: types, signatures, impls and the trait solver.
//! 3. `index`: a crate's functions and types, then `call_graph` and `instance` (generic arguments).
//! 4. `generators`: how to build a value of each type, and how to observe one.
//! 5. `driver`: one call of one function, then `examples`: the inputs to start from.
//! 6. `worker_code` and `written`: drivers as a worker's code, and as tests.
//! 7. `calls`, then `plan`: which drivers reach each function.
//!    `random_tests`: the crate's own tests that draw their inputs.
//! 8. `proof`: the probed copies and the harness of a proof build.
//! 9. [`secrets`]: guards before the code that can learn what `env!` compiled in.
//!
//! Beside them, [`constants`], [`comparisons`] and [`outline()`] guide the search, [`mutants`]
//! writes mutant schemata, and [`test_cfg`] finds the `cfg` that a written test needs.

mod call_graph;
mod calls;
pub mod comparisons;
pub mod constants;
mod driver;
mod examples;
mod generators;
mod index;
mod instance;
pub mod mutants;
mod outline;
mod paths;
mod plan;
pub mod proof;
mod random_tests;
pub mod secrets;
mod template;
pub mod test_cfg;
mod test_files;
mod tokens;
mod types;
mod worker_code;
mod written;

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::rc::Rc;

pub use instance::GENERAL_PARAMETER;
use pathcov_flow::lower::Refusal;
pub use pathcov_flow::names::Library;
use pathcov_flow::source::{Crate, FunctionId};

use call_graph::CallGraph;
pub use calls::Calls;
pub use driver::runtime::Runtime;
use examples::LiteralCalls;
pub use index::Dependency;
use index::Index;
pub use outline::outline;
pub use plan::Plan;
use plan::Planning;
pub use random_tests::random_tests;
pub use worker_code::Snippet;
pub use written::existing::{ExistingTests, SourceItem, WrittenCase, cases_in};
pub use written::{Helper, Test, Unwritable, wording};

/// How a proof build names a function, so that it is compiled for all arguments.
#[derive(Clone, Debug, Default)]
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
    /// Its type arguments stand for all types.
    pub has_stand_ins: bool,
    /// What has rustc confirm that.
    generality: Option<Box<instance::Generality>>,
}

/// A crate's names, types and callers, indexed once.
pub struct Planner<'a> {
    index: Index<'a>,
    graph: CallGraph,
    literal_calls: OnceCell<LiteralCalls>,
}

impl<'a> Planner<'a> {
    pub fn new(krate: &'a Crate, libraries: &[Library<'a>]) -> Self {
        let index = Index::new(krate, libraries);
        Planner {
            graph: CallGraph::new(&index),
            literal_calls: OnceCell::new(),
            index,
        }
    }

    /// Lets it build the types of these crates from their source, and use their async runtime.
    pub fn with_dependencies(mut self, dependencies: Vec<Rc<Dependency>>) -> Self {
        self.index.dependencies = dependencies;
        self.index.add_foreign_impls();
        self
    }

    /// Has written calls keep to the std of Rust 1.`minor`.
    pub fn with_oldest_rust(mut self, minor: u32) -> Self {
        self.index.oldest_rust = minor;
        self
    }

    /// Whether code outside the crate can name `function`.
    pub fn is_public(&self, function: FunctionId) -> bool {
        self.index.signature(function).is_public(&self.index.names)
    }

    /// Plans the calls of `targets`, without the snippets whose keys are in `rejected`.
    pub fn plan(&self, targets: &[FunctionId], rejected: &BTreeSet<String>) -> Plan {
        let literal_calls = self
            .literal_calls
            .get_or_init(|| LiteralCalls::new(self.index.krate));
        Planning::new(&self.index, &self.graph, literal_calls, rejected).plan(targets)
    }

    /// The crate's functions that `function` may call, directly or not, nearest first.
    pub fn callees(&self, function: FunctionId) -> impl Iterator<Item = FunctionId> {
        self.graph.callees(function)
    }

    /// The crate's functions that may call `function`, directly or not, nearest first.
    pub fn callers(&self, function: FunctionId) -> impl Iterator<Item = FunctionId> {
        self.graph.callers(function)
    }

    /// Those of [`Self::callees`] that `function` itself names.
    pub fn direct_callees(&self, function: FunctionId) -> &[FunctionId] {
        self.graph.direct_callees(function)
    }

    /// Whether the crate's tests can name `std` without an `extern crate`.
    pub fn has_std_prelude(&self) -> bool {
        self.index.has_std_prelude
    }

    /// An instance whose proofs hold for the function's whole domain, or why there is none.
    pub fn instance(&self, function: FunctionId) -> Result<Instance, Refusal> {
        self.index.proof_instance(function)
    }
}
