//! Says an outcome, the arguments and the result in a few words for a test's name, and an outcome
//! exactly for its comment.

mod arguments;
mod claim;
mod clarity;
mod docs;
mod flags;
mod idioms;
mod outcomes;
mod remarks;
mod terms;
mod vocabulary;

use heck::ToSnakeCase;
use pathcov_flow::graph::{Decision, DecisionKind, Region};
use pathcov_flow::source::{Function, Owner};
use pathcov_flow::tokens::{last_name, words};
use syn::parse::Parser;
use syn::spanned::Spanned;
use syn::visit::Visit;
use syn::{BinOp, Expr, Pat, UnOp};

pub use arguments::Inputs;
pub(super) use arguments::{Argument, describe};
pub use claim::{Claim, ClaimKind, VERBS};
pub use clarity::{Clarity, clear_phrase};
pub use docs::Docs;
pub(super) use flags::flags;
pub use idioms::spellings;
pub use outcomes::Outcomes;
pub use remarks::{Remark, Remarks};
use terms::{noun, shape};
pub use vocabulary::Vocabulary;

/// Each comparison and its opposite, as code and as words.
const COMPARISONS: [[(&str, &str); 2]; 3] = [
    [("==", "is"), ("!=", "is not")],
    [("<", "below"), (">=", "at least")],
    [(">", "above"), ("<=", "at most")],
];

/// Methods whose opposite has a name of its own.
const OPPOSITES: [[&str; 2]; 2] = [["is_some", "is_none"], ["is_ok", "is_err"]];

/// The words for one side of `decision`. A loop's are those for what it goes through.
fn phrase(decision: &Decision, side: bool) -> String {
    let text = decision.source.text.as_str();
    let read = match decision.kind {
        DecisionKind::Condition | DecisionKind::Let => expression(text).map(|it| claim(&it, side)),
        DecisionKind::Arm => {
            (Pat::parse_multi_with_leading_vert.parse_str(text).ok()).map(|it| matched(&it, side))
        }
        DecisionKind::For => match expression(&format!("{text} {{}}")) {
            Some(Expr::ForLoop(it)) if !text.contains("..") => Some(
                noun(&it.expr)
                    .replace("self", "items")
                    .replace("value", "item")
                    .replace("iterable", "items")
                    .replace("iter", "items"),
            ),
            _ => Some("rounds".to_owned()),
        },
        DecisionKind::Try | DecisionKind::Macro => {
            let verb = if side { "succeeds" } else { "fails" };
            let words = expression(text).map(|it| noun(&it));
            // What is written says more than what it is written to.
            words.map(|it| {
                format!(
                    "{} {verb}",
                    it.split_once(" write")
                        .map_or(it.clone(), |it| format!("write{}", it.1))
                )
            })
        }
    };
    read.unwrap_or_else(|| negated(text.to_snake_case(), side))
}

/// The pattern and the value of a `let`.
pub fn pattern_and_value(text: &str) -> Option<(&str, &str)> {
    let Expr::Let(it) = expression(text)? else {
        return None;
    };
    Some((
        text.get(it.pat.span().byte_range())?,
        text.get(it.expr.span().byte_range())?,
    ))
}

/// The code that is true on this side of `condition`.
pub fn holding(condition: &str, side: bool) -> String {
    let within = |syntax: &dyn Spanned| syntax.span().byte_range();
    match expression(condition) {
        _ if side => condition.to_owned(),
        Some(Expr::Binary(it)) => match comparison(&it.op, false) {
            Some((opposite, _)) => {
                let mut flipped = condition.to_owned();
                flipped.replace_range(within(&it.op), opposite);
                flipped
            }
            None => format!("!({condition})"),
        },
        Some(Expr::Unary(it)) if matches!(it.op, UnOp::Not(_)) => {
            condition[within(&it.expr)].into()
        }
        Some(Expr::MethodCall(it)) if opposite(&it.method.to_string()).is_some() => {
            let mut flipped = condition.to_owned();
            flipped.replace_range(
                within(&it.method),
                opposite(&it.method.to_string()).unwrap_or_default(),
            );
            flipped
        }
        Some(_) => format!("!{condition}"),
        None => format!("!({condition})"),
    }
}

/// The words for `function`: its type and its name, or the trait where that says more.
pub fn function(function: &Function) -> String {
    let implemented = match &function.owner {
        Owner::Impl(block) => block.trait_.as_ref().and_then(|it| it.0.segments.last()),
        Owner::Free | Owner::Trait(_) => None,
    };
    let own = match (implemented, function.own_name()) {
        (Some(it), name) if name == "fmt" => it.ident.to_string(),
        (Some(it), name) => {
            let arguments = crate::tokens::source(&it.arguments);
            let is_type = |it: &&str| it.len() > 1 && !arguments.contains(&format!("'{it}"));
            let types = words(&arguments).filter(is_type);
            format!("{name} {}", types.last().unwrap_or_default())
        }
        (None, name) => name,
    };
    match function.owner_name().unwrap_or_default() {
        owner if owner.ends_with(&own) => owner,
        // Of a blanket impl, such as that for `&mut S`.
        owner if let (1, Some(it)) = (owner.len(), implemented) => format!("{} {own}", it.ident),
        owner => format!("{owner} {own}"),
    }
}

/// The words for the innermost operation or pattern of `function` at a line and a column.
pub fn at(function: &Function, line: u32, column: u32) -> Option<String> {
    struct Innermost((u32, u32), Option<String>);
    impl Innermost {
        fn is_in(&self, syntax: &impl Spanned) -> bool {
            let it = Region::from(syntax.span());
            ((it.line, it.column)..(it.end_line, it.end_column)).contains(&self.0)
        }
    }
    impl Visit<'_> for Innermost {
        fn visit_expr(&mut self, it: &Expr) {
            let is_operation = matches!(
                it,
                Expr::Binary(_)
                    | Expr::Call(_)
                    | Expr::Index(_)
                    | Expr::MethodCall(_)
                    | Expr::Unary(_)
            );
            if is_operation && self.is_in(it) {
                self.1 = Some(claim(it, true));
            }
            syn::visit::visit_expr(self, it);
        }

        fn visit_arm(&mut self, it: &syn::Arm) {
            if self.is_in(it) {
                self.1 = Some(format!("arm {}", shape(&it.pat)));
            }
            syn::visit::visit_arm(self, it);
        }
    }
    let mut innermost = Innermost((line, column), None);
    innermost.visit_block(&function.block);
    innermost.1
}

fn expression(text: &str) -> Option<Expr> {
    syn::parse_str(text).ok()
}

fn opposite(method: &str) -> Option<&'static str> {
    let mut pairs = OPPOSITES.iter().flat_map(|&[a, b]| [(a, b), (b, a)]);
    pairs.find(|it| it.0 == method).map(|it| it.1)
}

fn negated(words: String, side: bool) -> String {
    if side { words } else { format!("not {words}") }
}

/// The code and the words of the comparison that holds on this side of `operator`.
fn comparison(operator: &BinOp, side: bool) -> Option<(&'static str, &'static str)> {
    let code = crate::tokens::source(operator);
    COMPARISONS.iter().find_map(|pair| {
        let position = pair.iter().position(|it| it.0 == code)?;
        Some(pair[position ^ usize::from(!side)])
    })
}

/// The words for a condition.
fn claim(condition: &Expr, side: bool) -> String {
    match condition {
        Expr::Paren(it) => claim(&it.expr, side),
        Expr::Unary(it) if matches!(it.op, UnOp::Not(_)) => claim(&it.expr, !side),
        Expr::Let(it) => match noun(&it.expr).as_str() {
            "self" => matched(&it.pat, side),
            value => format!("{value} is {}", matched(&it.pat, side)),
        },
        Expr::Binary(it) => match comparison(&it.op, side) {
            Some(("==", _)) if is_variable(&it.right) => {
                format!("{} equals {}", noun(&it.left), noun(&it.right))
            }
            Some(("!=", _)) if is_variable(&it.right) => {
                format!("{} differs from {}", noun(&it.left), noun(&it.right))
            }
            Some((_, verb)) => match (noun(&it.left), noun(&it.right)) {
                // The field of a tuple has no name to give.
                (left, right)
                    if left == "value" && verb == "is" && right.starts_with(char::is_uppercase) =>
                {
                    right
                }
                (left, right) if left.ends_with(&format!(" {right}")) => {
                    format!("{left} {verb} self {right}")
                }
                (left, right) if right.ends_with(&format!(" {left}")) => {
                    format!("self {left} {verb} {right}")
                }
                (left, right) => format!("{left} {verb} {right}"),
            },
            None => negated(noun(condition), side),
        },
        Expr::MethodCall(_) if side => noun(condition).trim_start_matches("is_").to_owned(),
        _ if side => noun(condition),
        _ => {
            let words = noun(condition);
            let method = words.rsplit(' ').next().unwrap_or_default();
            match (opposite(method), words.split_once(" is_")) {
                (Some(opposite), _) => words.replace(method, opposite),
                (_, Some((subject, adjective))) => format!("{subject} is not {adjective}"),
                _ => format!("not {}", words.strip_prefix("is_").unwrap_or(&words)),
            }
        }
    }
}

fn is_variable(value: &Expr) -> bool {
    matches!(value, Expr::Field(_))
        || matches!(value, Expr::Path(it) if last_name(&it.path).starts_with(char::is_lowercase))
}

fn matched(pattern: &Pat, side: bool) -> String {
    match (shape(pattern).as_str(), side) {
        ("", _) => negated("matched".to_owned(), side),
        ("Some", false) => "none".to_owned(),
        ("None", false) => "some".to_owned(),
        ("Ok", false) => "err".to_owned(),
        ("Err", false) => "ok".to_owned(),
        (words, _) => negated(words.to_owned(), side),
    }
}
