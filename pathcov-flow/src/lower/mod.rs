//! Turns a function into units: a flow graph for each body, and the probes that count its outcomes.
//!
//! One [`walk`] over the syntax, in the order in which it runs, lays the [`edges`] and notes the
//! [`probes`]. [`branches`], [`loops`] and [`calls`] hold its rules for each kind of syntax.

mod body;
mod branches;
mod calls;
mod columns;
mod edges;
mod excerpt;
mod feeds;
mod loops;
mod probes;
mod stretches;
mod walk;

pub(crate) use branches::operands;
pub use columns::pinned_columns;
pub(crate) use excerpt::{block_range, quote, span_of};
pub use stretches::Stretches;

use crate::edit::Edit;
use crate::graph::{Graph, Region};
use crate::macros::Macros;
use crate::source::{Crate, Function, FunctionId};
use crate::tokens::on_one_line;

/// The most decisions that one body may have.
pub const MAX_DECISIONS: usize = 10_000;

/// How deep expressions may nest. Chains of `else if`, `&&` and `||` do not nest.
pub const MAX_NESTING: usize = 1_024;

/// A body with a flow graph of its own: a function's, or a closure's or `async` block's in it.
#[derive(Clone, Debug)]
pub struct Unit {
    /// The function's name, or `name::{closure#1}`.
    pub name: String,
    pub function: FunctionId,
    pub is_closure: bool,
    pub region: Region,
    pub graph: Graph,
    pub stretches: Stretches,
    probes: probes::Probes,
}

impl Unit {
    /// An expression on one line that says, on entry, whether a call obeys `function`'s `requires`.
    pub fn in_domain(&self, function: &Function) -> String {
        let conditions = function
            .options
            .requires
            .iter()
            .filter(|_| !self.is_closure);
        on_one_line(quote::quote!(#((#conditions) &&)* true))
    }

    /// The edits of the function's file that probe this unit alone. `frame` is an expression, run
    /// on entry with the parameters in scope, whose type implements `pathcov::probe::Frame`.
    pub fn probes(&self, frame: &str) -> Vec<Edit> {
        self.probes.edits(frame)
    }
}

/// Why a function has no graph, such as a limit that it exceeds.
#[derive(Clone, Debug)]
pub struct Refusal {
    pub reason: String,
    pub remedy: String,
}

impl Refusal {
    const SPLIT_IT: &str =
        "split it into smaller functions, or leave it out with `#[pathcov(skip)]`";

    fn too_large(reason: String) -> Refusal {
        Refusal {
            reason,
            remedy: Self::SPLIT_IT.into(),
        }
    }

    pub fn is_for_size(&self) -> bool {
        self.remedy == Self::SPLIT_IT
    }
}

/// The function's own unit, then one for each closure or `async` block in it that has a decision.
pub fn lower(krate: &Crate, id: FunctionId, macros: &Macros) -> Result<Vec<Unit>, Refusal> {
    let function = &krate.functions[id.0];
    let bodies = walk::bodies(krate, function, macros)?;
    for body in &bodies {
        check_for_hidden_jumps(&body.graph)?;
    }
    let units = bodies.into_iter().enumerate().map(|(index, body)| Unit {
        name: match index {
            0 => function.name.clone(),
            _ => format!("{}::{{closure#{index}}}", function.name),
        },
        function: id,
        is_closure: index > 0,
        region: body.region,
        graph: body.graph,
        stretches: body.stretches,
        probes: body.probes,
    });
    Ok(units.collect())
}

/// Code that only an unsettled macro's jump leads to would be called dead without a proof.
fn check_for_hidden_jumps(graph: &Graph) -> Result<(), Refusal> {
    match graph.unsettled_macros.first() {
        Some(call) if graph.reachable().contains(&false) => Err(Refusal {
            reason: format!(
                "`{}` may hide a jump to code that nothing else leads to",
                call.text
            ),
            remedy: "have the macro give a value, and `break` outside it".into(),
        }),
        _ => Ok(()),
    }
}
