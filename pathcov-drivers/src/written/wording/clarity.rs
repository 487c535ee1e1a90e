//! Whether an outcome means anything to one who has not read the function's body.

use pathcov_flow::graph::{Decision, DecisionKind};
use pathcov_flow::tokens::words;
use syn::{BinOp, Expr, Pat, UnOp};

use super::terms::{noun, shape};
use super::{comparison, expression, phrase};

/// A variable with a shorter name says nothing, unless it is a parameter.
const SHORTEST_NAME: usize = 3;
/// Other names of that length are mostly abbreviations.
#[rustfmt::skip]
const SHORT_WORDS: &[&str] = &[
    "age", "day", "end", "eof", "fee", "key", "len", "low", "max", "min", "odd", "old", "row", "sum", "tag", "tax",
];

/// The better is the lesser.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Clarity {
    /// It speaks only of parameters and constants.
    Outer,
    /// It speaks of variables whose names are words.
    Inner,
    /// It says only what did not happen, which matters where the call then fails.
    Negative,
    /// It has arithmetic, an index or a name such as `i`.
    Obscure,
}

/// How clear one side of `decision` is, and the words for it after their preposition.
pub fn clear_phrase(
    decision: &Decision,
    side: bool,
    parameters: &[String],
) -> (Clarity, &'static str, String) {
    let (text, words) = (decision.source.text.as_str(), phrase(decision, side));
    let (clarity, preposition) = match (decision.kind, expression(text)) {
        (DecisionKind::For, _) => match expression(&format!("{text} {{}}")) {
            // What is left of an iterator says nothing of what the test began with.
            Some(Expr::ForLoop(_)) if text.contains("&mut self.") => (Clarity::Obscure, "with"),
            Some(Expr::ForLoop(it)) if !text.contains("..") && words.len() >= SHORTEST_NAME => {
                (of(&it.expr, parameters), "with")
            }
            _ => (Clarity::Obscure, "with"),
        },
        (DecisionKind::Try | DecisionKind::Macro, _) if side => (Clarity::Obscure, "when"),
        (DecisionKind::Try | DecisionKind::Macro, _) => (Clarity::Inner, "when"),
        // The words have only two of a pattern's cases.
        (DecisionKind::Arm | DecisionKind::Let, _)
            if text.matches(" | ").count() > 1 && words.contains(" or ") =>
        {
            (Clarity::Obscure, "when")
        }
        (DecisionKind::Arm, _) if side && !says_nothing(&words) => (Clarity::Inner, "on"),
        (DecisionKind::Condition | DecisionKind::Let, Some(condition)) => {
            let is_negative = words.contains("is not ") && !words.ends_with("not empty")
                || words.ends_with("at most 0");
            if let Some(option) = switched_off(&condition, side) {
                return (of(&condition, parameters), "without", option);
            }
            match (of(&condition, parameters), found(&condition, side)) {
                (Clarity::Obscure, Some((true, what))) => return (Clarity::Inner, "on", what),
                (Clarity::Obscure, Some((false, what))) => {
                    return (Clarity::Negative, "without", what);
                }
                (Clarity::Inner, _) if is_negative => (Clarity::Negative, "when"),
                (clarity, _) => (clarity, "when"),
            }
        }
        _ => (Clarity::Obscure, "when"),
    };
    (clarity, preposition, words)
}

fn of(value: &Expr, parameters: &[String]) -> Clarity {
    match value {
        Expr::Lit(_) => Clarity::Outer,
        Expr::Path(it) => match pathcov_flow::tokens::last_name(&it.path) {
            name if name == "self"
                || name.starts_with(char::is_uppercase)
                || parameters.contains(&name) =>
            {
                Clarity::Outer
            }
            name if is_word(&name) => Clarity::Inner,
            _ => Clarity::Obscure,
        },
        Expr::Binary(it) if comparison(&it.op, true).is_some() => {
            of(&it.left, parameters).max(of(&it.right, parameters))
        }
        // The remainder of a name is as clear as that name.
        Expr::Binary(it) if matches!((&it.op, &*it.right), (BinOp::Rem(_), Expr::Lit(_))) => {
            of(&it.left, parameters)
        }
        Expr::Let(it) if matches!(*it.pat, Pat::Tuple(_)) => Clarity::Obscure,
        Expr::MethodCall(it) if matches!(*it.receiver, Expr::Lit(_)) => Clarity::Obscure,
        Expr::MethodCall(it) => of(&it.receiver, parameters),
        Expr::Field(it) if crate::tokens::source(&it.member).len() > 1 => {
            of(&it.base, parameters).min(Clarity::Inner)
        }
        Expr::Field(it) if matches!(it.member, syn::Member::Named(_)) => Clarity::Obscure,
        Expr::Field(it) => of(&it.base, parameters),
        Expr::Call(it) => of(&it.func, parameters).max(Clarity::Inner),
        Expr::Macro(_) => Clarity::Inner,
        Expr::Let(syn::ExprLet { expr, .. })
        | Expr::Cast(syn::ExprCast { expr, .. })
        | Expr::Paren(syn::ExprParen { expr, .. })
        | Expr::Reference(syn::ExprReference { expr, .. })
        | Expr::Try(syn::ExprTry { expr, .. })
        | Expr::Unary(syn::ExprUnary { expr, .. }) => of(expr, parameters),
        _ => Clarity::Obscure,
    }
}

/// The name of a flag such as `encode_padding`, if that is false.
fn switched_off(condition: &Expr, side: bool) -> Option<String> {
    let name = match condition {
        Expr::Unary(it) if matches!(it.op, UnOp::Not(_)) => return switched_off(&it.expr, !side),
        Expr::Field(it) => crate::tokens::source(&it.member),
        Expr::MethodCall(it) if it.args.is_empty() => it.method.to_string(),
        _ => return None,
    };
    let (verb, object) = name.split_once('_').filter(|_| !side)?;
    match verb {
        "is" | "at" | "in" | "can" | "was" | "had" | "should" | "needs" => None,
        "has" => Some(object.to_owned()),
        _ => Some(name),
    }
}

fn says_nothing(phrase: &str) -> bool {
    let is_empty = |word: &str| ["some", "none", "ok", "err", "true", "false"].contains(&word);
    words(&phrase.to_lowercase()).all(is_empty)
}

fn is_word(name: &str) -> bool {
    let is_long = |it: &str| it.len() > SHORTEST_NAME || SHORT_WORDS.contains(&it);
    let is_part = |it: &str| it.len() > 1 && !it.contains(|c: char| c.is_ascii_digit());
    name.split('_').all(is_part) && name.split('_').any(is_long)
}

/// Whether some value was found to be a character, a constant or of a kind, and the words for that.
fn found(condition: &Expr, side: bool) -> Option<(bool, String)> {
    let what = match condition {
        Expr::Paren(it) => return found(&it.expr, side),
        Expr::Unary(it) if matches!(it.op, UnOp::Not(_)) => return found(&it.expr, !side),
        Expr::Let(it) if side && !matches!(*it.pat, Pat::Tuple(_)) => (true, shape(&it.pat)),
        Expr::MethodCall(it) if side => {
            (true, it.method.to_string().strip_prefix("is_")?.to_owned())
        }
        Expr::Binary(it) => {
            let is_named = match &*it.right {
                Expr::Lit(it) => !matches!(it.lit, syn::Lit::Int(_) | syn::Lit::Float(_)),
                Expr::Path(it) => {
                    pathcov_flow::tokens::last_name(&it.path).starts_with(char::is_uppercase)
                }
                _ => false,
            };
            let what = match &*it.left {
                Expr::Index(left) if matches!(*left.index, Expr::Lit(_)) => {
                    format!("{} at {}", noun(&it.right), noun(&left.index))
                }
                _ => noun(&it.right),
            };
            match comparison(&it.op, side)?.0 {
                "==" if is_named => (true, what),
                "!=" if is_named => (false, what),
                _ => return None,
            }
        }
        _ => return None,
    };
    (!says_nothing(&what.1)).then_some(what)
}
