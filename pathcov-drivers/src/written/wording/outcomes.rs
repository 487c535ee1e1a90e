//! Restates the arms of a `match`, whose patterns alone do not say what happened.

use std::collections::HashMap;

use itertools::Itertools;
use pathcov_flow::graph::{Decision, DecisionKind, Graph, OutcomeId, Region};
use pathcov_flow::source::Function;
use syn::spanned::Spanned;
use syn::visit::Visit;

use super::shape;

/// How each outcome of one unit is best said: as which side of which decision.
#[derive(Default)]
pub struct Outcomes(Vec<[(Decision, bool); 2]>);

impl Outcomes {
    /// An arm of a `match` becomes a `let`, which says what is matched.
    pub fn new(function: &Function, graph: &Graph) -> Outcomes {
        let mut arms = Arms::default();
        arms.visit_block(&function.block);
        Outcomes::with(graph, &arms)
    }

    /// Each outcome as it stands.
    pub fn of_graph(graph: &Graph) -> Outcomes {
        Outcomes::with(graph, &Arms::default())
    }

    fn with(graph: &Graph, arms: &Arms) -> Outcomes {
        let sides = graph.decisions.iter().map(|decision| {
            let Region { line, column, .. } = decision.source.region;
            let arm = (arms.0.get(&(line, column))).filter(|_| decision.kind == DecisionKind::Arm);
            let Some((value, last, is_first)) = arm else {
                return [(decision.clone(), true), (decision.clone(), false)];
            };
            let as_let = |pattern: &str, side| {
                let mut decision = decision.clone();
                (decision.kind, decision.source.text) =
                    (DecisionKind::Let, format!("let {pattern} = {value}"));
                (decision, side)
            };
            let own = &decision.source.text;
            [
                as_let(own, true),
                match last {
                    Some(last) => as_let(last, true),
                    None if *is_first => as_let(own, false),
                    // The earlier arms did not match either.
                    None => (decision.clone(), false),
                },
            ]
        });
        Outcomes(sides.collect())
    }

    pub fn get(&self, outcome: OutcomeId) -> (&Decision, bool) {
        let (decision, side) = outcome.split();
        let (decision, side) = &self.0[decision.0][usize::from(!side)];
        (decision, *side)
    }
}

/// By where an arm starts: the value that is matched, the last pattern if only that is left, and
/// whether it is the first arm.
#[derive(Default)]
struct Arms(HashMap<(u32, u32), (String, Option<String>, bool)>);

impl Visit<'_> for Arms {
    fn visit_expr_match(&mut self, it: &syn::ExprMatch) {
        let short = |span: proc_macro2::Span| {
            span.source_text()
                .filter(|it| it.len() <= 40 && !it.contains('\n'))
        };
        for ((position, arm), value) in it
            .arms
            .iter()
            .enumerate()
            .cartesian_product(short(it.expr.span()))
        {
            let last = match &it.arms[position + 1..] {
                [last] if !shape(&last.pat).is_empty() => short(last.pat.span()),
                _ => None,
            };
            let Region { line, column, .. } = arm.pat.span().into();
            self.0.insert((line, column), (value, last, position == 0));
        }
        syn::visit::visit_expr_match(self, it);
    }
}
