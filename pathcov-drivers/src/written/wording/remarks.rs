//! The comments with which a function's author opens its branches.

use std::collections::HashMap;

use itertools::Itertools;
use pathcov_flow::graph::{Decision, Region};
use pathcov_flow::source::{Function, SourceFile};
use syn::spanned::Spanned;
use syn::visit::Visit;

use super::docs::{case, first_sentence};

const LONGEST_SENTENCE: usize = 100;
/// A sentence with one of these speaks to those who work on the code, or is code.
#[rustfmt::skip]
const ASIDES: &[&str] = &[
    "#", "://", "=", "{", "[", ";", "_", "above", "below", "fixme", "hack", "note", "safe", "see ", "todo", "xxx",
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remark {
    pub sentence: String,
    /// Words for a name, if it starts with a short `if`.
    pub case: Option<String>,
}

impl Remark {
    fn new(comment: &str) -> Option<Remark> {
        let sentence = first_sentence(comment);
        let lower = sentence.to_lowercase();
        let is_fit = sentence.len() <= LONGEST_SENTENCE
            && sentence.starts_with(|it: char| it.is_ascii_alphabetic())
            && sentence.contains(' ')
            && !sentence.ends_with(':')
            && !ASIDES.iter().any(|it| lower.contains(it));
        let clause = lower.split(',').next()?;
        let condition = clause.strip_prefix("if ");
        // A longer one explains the code, and not the case.
        let words = case(condition.unwrap_or(&lower)).filter(|_| is_fit)?;
        Some(Remark {
            sentence: sentence[..1].to_uppercase() + &sentence[1..],
            case: condition.map(|_| format!("when {words}")),
        })
    }
}

/// By where a condition or a pattern ends, and its side: the line of the brace that opens the branch.
#[derive(Default)]
struct Braces(HashMap<(u32, u32, bool), u32>);

impl Braces {
    fn add(&mut self, decision: &impl Spanned, side: bool, block: &syn::Block) {
        let Region {
            end_line,
            end_column,
            ..
        } = decision.span().into();
        let brace = Region::from(block.brace_token.span.join());
        if brace.line < brace.end_line {
            self.0.insert((end_line, end_column, side), brace.line);
        }
    }
}

impl Visit<'_> for Braces {
    fn visit_expr_if(&mut self, it: &syn::ExprIf) {
        self.add(&it.cond, true, &it.then_branch);
        if let Some((_, other)) = &it.else_branch
            && let syn::Expr::Block(other) = &**other
        {
            self.add(&it.cond, false, &other.block);
        }
        syn::visit::visit_expr_if(self, it);
    }

    fn visit_arm(&mut self, it: &syn::Arm) {
        if let syn::Expr::Block(body) = &*it.body {
            self.add(&it.pat, true, &body.block);
        }
        syn::visit::visit_arm(self, it);
    }
}

#[derive(Default)]
pub struct Remarks(HashMap<(u32, u32, bool), Remark>);

impl Remarks {
    pub fn new(function: &Function, file: &SourceFile) -> Remarks {
        let mut braces = Braces::default();
        braces.visit_block(&function.block);
        let remarks = braces.0.into_iter().filter_map(|(key, line)| {
            let lines = file
                .lines(line..=function.region.end_line.max(line))
                .lines()
                .skip(1);
            let mut comment = lines.map_while(|it| Some(it.trim().strip_prefix("//")?.trim()));
            Some((key, Remark::new(&comment.join(" "))?))
        });
        Remarks(remarks.collect())
    }

    pub fn get(&self, decision: &Decision, side: bool) -> Option<&Remark> {
        let Region {
            end_line,
            end_column,
            ..
        } = decision.source.region;
        self.0.get(&(end_line, end_column, side))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_comment_that_tells_the_case_is_taken() {
        let remark = Remark::new("if the key exists, replace it. As a map does.").unwrap();
        assert_eq!(remark.sentence, "If the key exists, replace it");
        assert_eq!(remark.case.unwrap(), "when key exists");
        for aside in [
            "",
            "SAFETY: it is in bounds",
            "Check for error #2.",
            "let x = 1;",
            "This is much as in the loop that frees them",
        ] {
            assert_eq!(Remark::new(aside), None);
        }
    }
}
