//! Turns a function into units: a flow graph for each body, and the probes that count its outcomes.
//!
//! One [`walk`] over the syntax, in the order in which it runs, adds the [`edges`] and notes the
//! [`probes`]. [`branches`], [`loops`] and [`calls`] hold its rules for each kind of syntax.
//! For MC/DC it also finds the [`expressions`], [`patterns`] among them, and gives each a [`recorder`].

mod basic_blocks;
mod body;
mod branches;
mod calls;
mod column_macro;
mod edges;
mod excerpt;
mod expressions;
mod loops;
mod matches_macro;
mod patterns;
mod probes;
mod process_exit;
mod reaching_definitions;
mod recorder;
mod select;
mod subject;
mod walk;

pub use basic_blocks::BasicBlocks;
pub use branches::operands;
pub use column_macro::pinned_columns;
pub use excerpt::{block_range, quote, span_of};
pub use expressions::{Condition, Expression};
pub use probes::FRAME;
use probes::Takes;

use std::sync::Arc;

use itertools::Itertools;

use crate::edit::{Edit, Layer};
use crate::graph::{Graph, OutcomeId, Region};
use crate::macros::Macros;
use crate::source::{Crate, Function, FunctionId};
use crate::tokens::on_one_line;

/// The most decisions that one body may have.
pub const MAX_DECISIONS: usize = 10_000;

/// How deep expressions may nest. Chains of `else if`, `&&` and `||` do not nest.
pub const MAX_NESTING: usize = 1_024;

/// The method by which the command marks a test's frame for the attribute to find.
pub const UNCOLLECTED: &str = "__pathcov_uncollected";

/// A body with a flow graph of its own: a function's, or a closure's or `async` block's in it.
#[derive(Clone, Debug)]
pub struct Unit {
    /// The function's name, `name::{closure#1}`, or `name::{argument#1}` in a macro's arguments.
    pub name: String,
    pub function: FunctionId,
    pub is_closure: bool,
    pub region: Region,
    pub graph: Graph,
    pub blocks: BasicBlocks,
    /// The outcomes that lead straight to a call of `handle_alloc_error`.
    pub allocation_failures: Vec<OutcomeId>,
    /// The macro calls in it, or in a closure in it, that hide a decision.
    pub uncounted: Vec<HidingCall>,
    /// The bytes of an argument whose probes have to stand in parentheses.
    parenthesised: Option<std::ops::Range<usize>>,
    /// `None` for an initialiser that has no decision, since it may run at compile time.
    probes: Option<Arc<probes::Probes>>,
    /// Its Boolean expressions in source order, if they were asked for.
    pub expressions: Vec<Arc<Expression>>,
    /// If its calls are the evaluations of an expression: that, and the number of its recorder.
    evaluated: Option<(Arc<Expression>, usize)>,
}

/// A macro call with a decision of the user's that is in no graph.
#[derive(Clone, Debug)]
pub struct HidingCall {
    /// The bytes of the call.
    pub range: std::ops::Range<usize>,
    pub region: Region,
    pub reason: String,
}

impl Unit {
    /// An expression on one line that says, on entry, whether a call obeys `function`'s `requires`.
    pub fn in_domain(&self, function: &Function) -> String {
        if self.evaluated.is_some() {
            return recorder::IN_DOMAIN.into();
        }
        let conditions = function
            .options
            .requires
            .iter()
            .filter(|_| !self.is_closure);
        on_one_line(quote::quote!(#((#conditions) &&)* true))
    }

    /// Two arguments that describe it to `pathcov::collect`: a value of a type that is declared in
    /// it, and a `pathcov::probe::Outline`.
    pub fn site(&self) -> String {
        let closure = self.name.rfind("::{").filter(|_| self.is_closure);
        let closure = closure.map_or("", |start| &self.name[start..]);
        let successors = self.graph.next_decisions();
        let successors = successors.map(|it| it.map_or(-1, i64::from)).collect_vec();
        let unsettled = self.graph.unsettled_macros.iter();
        let unsettled = unsettled.map(|call| &call.text).collect_vec();
        format!(
            "{{ struct __PathcovSite; __PathcovSite }}, ({closure:?}, &{successors:?}, &{unsettled:?})"
        )
    }

    /// The edits of the function's file that probe this unit alone. `frame` is an expression, run
    /// on entry with the parameters in scope, whose type implements `pathcov::probe::Frame`.
    pub fn probes(&self, frame: &str) -> Vec<Edit> {
        match self.evaluated {
            // A recorder relies on the probes of its body, which then count nothing.
            Some(_) => self.edits("()", [(self, frame.to_owned())], Takes::Separate),
            None => self.edits(frame, [], Takes::Separate),
        }
    }

    /// The same for a build that is run, with the probes of the units of some of its `expressions`, each with its frame.
    pub fn probes_with<'e>(
        &self,
        frame: &str,
        expressions: impl IntoIterator<Item = (&'e Unit, String)>,
    ) -> Vec<Edit> {
        self.edits(frame, expressions, Takes::Merged)
    }

    fn edits<'e>(
        &self,
        frame: &str,
        expressions: impl IntoIterator<Item = (&'e Unit, String)>,
        takes: Takes,
    ) -> Vec<Edit> {
        let recorder = |(unit, frame): (&Unit, _)| Some((unit.evaluated.as_ref()?.1, frame));
        let recorded = expressions.into_iter().filter_map(recorder).collect();
        let parentheses = |range| Edit::wrap(range, Layer::Probe, "(", ")");
        let probes = self
            .probes
            .iter()
            .flat_map(|it| it.edits(frame, &recorded, takes));
        let outermost = self.parenthesised.clone().map(parentheses);
        outermost.into_iter().chain(probes).collect()
    }

    /// Whether it has a decision, or a Boolean expression that is none.
    pub fn decides(&self) -> bool {
        !self.graph.decisions.is_empty() || !self.expressions.is_empty()
    }

    /// The expression whose evaluations its calls are. `None`: it is a body.
    pub fn expression(&self) -> Option<&Arc<Expression>> {
        Some(&self.evaluated.as_ref()?.0)
    }

    /// The unit of one of its `expressions`, if that needs one.
    fn of_expression(&self, evaluated: (Arc<Expression>, usize)) -> Option<Unit> {
        let expression = &evaluated.0;
        Some(Unit {
            name: expression.unit.clone()?,
            function: self.function,
            is_closure: self.is_closure,
            region: expression.source.region,
            graph: expression.graph(expression.table.as_ref().ok()?),
            blocks: BasicBlocks::default(),
            allocation_failures: Vec::new(),
            uncounted: Vec::new(),
            parenthesised: self.parenthesised.clone(),
            probes: self.probes.clone(),
            expressions: Vec::new(),
            evaluated: Some(evaluated),
        })
    }
}

/// Why a function cannot be measured, called or proved, and what its author can do about it.
#[derive(Clone, Debug)]
pub struct Refusal {
    pub reason: String,
    pub remedy: String,
}

/// Why a function has no graph. A macro call is given by its text.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LowerError {
    #[error("it has more than {MAX_DECISIONS} decisions")]
    TooManyDecisions,
    #[error("its expressions nest more than {MAX_NESTING} deep")]
    TooDeep,
    #[error("`{0}` may hide a jump to code that nothing else leads to")]
    HiddenJump(String),
    #[error("`{0}` may exit early and gives a place such as `v[i]`, so it cannot be instrumented")]
    JumpInPlace(String),
}

impl LowerError {
    pub fn is_for_size(&self) -> bool {
        matches!(self, Self::TooManyDecisions | Self::TooDeep)
    }
}

impl From<LowerError> for Refusal {
    fn from(error: LowerError) -> Refusal {
        let remedy = match error {
            LowerError::TooManyDecisions | LowerError::TooDeep => {
                "split it into smaller functions, or leave it out with `#[pathcov(skip)]`"
            }
            LowerError::HiddenJump(_) => "have the macro give a value, and `break` outside it",
            LowerError::JumpInPlace(_) => "have the macro give a reference to the place instead",
        };
        Refusal {
            reason: error.to_string(),
            remedy: remedy.into(),
        }
    }
}

/// The function's own unit, then one for each closure or `async` block in it that has a decision.
pub fn lower(krate: &Crate, id: FunctionId, macros: &Macros) -> Result<Vec<Unit>, LowerError> {
    Ok(lower_for(krate, id, macros, false)?.bodies)
}

/// The units of one function.
#[derive(Default)]
pub struct Family {
    /// As [`lower`] gives them.
    pub bodies: Vec<Unit>,
    /// Those of the bodies' Boolean expressions.
    pub expressions: Vec<Unit>,
}

/// Only for `mcdc` do the bodies have `expressions`.
pub fn lower_for(
    krate: &Crate,
    id: FunctionId,
    macros: &Macros,
    mcdc: bool,
) -> Result<Family, LowerError> {
    let function = &krate.functions[id.0];
    let (bodies, mut uncounted) = walk::bodies(krate, function, macros, mcdc)?;
    let (mut closures, mut arguments, mut predicates) = (1.., 1.., 1..);
    let mut family = Family::default();
    for (index, mut body) in bodies.into_iter().enumerate() {
        check_for_hidden_jumps(&body.graph)?;
        let mut unit = Unit {
            name: match (index, body.is_argument) {
                (0, _) => function.name.clone(),
                // Only MC/DC makes it a unit, and that must not renumber the others.
                _ if body.graph.decisions.is_empty() => {
                    numbered(function, "predicate", &mut predicates)
                }
                (_, true) => numbered(function, "argument", &mut arguments),
                (_, false) => numbered(function, "closure", &mut closures),
            },
            parenthesised: body.parenthesised,
            function: id,
            is_closure: index > 0,
            region: body.region,
            uncounted: std::mem::take(&mut uncounted),
            probes: None,
            graph: body.graph,
            blocks: body.blocks,
            allocation_failures: body.allocation_failures,
            expressions: Vec::new(),
            evaluated: None,
        };
        let has_probes = !function.is_initialiser || index > 0 || !unit.graph.decisions.is_empty();
        let expressions = body
            .expressions
            .filter(|_| has_probes)
            .map(|it| it.finish(&unit.graph, &unit.name));
        if expressions.is_some() {
            let (variable, value) = (recorder::IN_DOMAIN, unit.in_domain(function));
            body.probes.domain = format!("let {variable} = {value}; ");
        }
        unit.probes = has_probes.then(|| Arc::new(body.probes));
        for evaluated in expressions.into_iter().flatten() {
            unit.expressions.push(evaluated.0.clone());
            family.expressions.extend(unit.of_expression(evaluated));
        }
        family.bodies.push(unit);
    }
    Ok(family)
}

fn numbered(function: &Function, kind: &str, numbers: &mut std::ops::RangeFrom<usize>) -> String {
    let number = numbers.next().unwrap_or_default();
    format!("{}::{{{kind}#{number}}}", function.name)
}

/// Code that only an unsettled macro's jump leads to would be called dead without a proof.
fn check_for_hidden_jumps(graph: &Graph) -> Result<(), LowerError> {
    match graph.unsettled_macros.first() {
        Some(call) if graph.reachable().contains(&false) => {
            Err(LowerError::HiddenJump(call.text.clone()))
        }
        _ => Ok(()),
    }
}
