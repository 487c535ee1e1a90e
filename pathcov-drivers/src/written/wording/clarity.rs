//! Whether an outcome means anything to one who has not read the function's body.

use pathcov_flow::graph::{Decision, DecisionKind};
use pathcov_flow::tokens::words;
use syn::{BinOp, Expr, Pat, UnOp};

use super::terms::{FILLERS, noun, shape};
use super::{Vocabulary, comparison, expression, idioms, phrase};

/// A variable with a shorter name says nothing, unless it is a parameter.
const SHORTEST_NAME: usize = 3;
/// Other names of that length are mostly abbreviations.
#[rustfmt::skip]
const SHORT_WORDS: &[&str] = &[
    "age", "day", "end", "eof", "fee", "key", "len", "low", "max", "min", "mon", "odd", "old", "row", "sec", "sum", "tag", "tax",
];

/// As the names of locals and private fields, these say how the code works and not what it is given.
#[rustfmt::skip]
const MECHANICAL: &[&str] = &[
    "count", "current", "cursor", "data", "elem", "entries", "entry", "fill", "guard", "index", "inner", "iter", "len",
    "mask", "matches", "next", "offset", "prev", "remainder", "rest", "result", "size", "slice", "state", "take", "used", "value",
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
    /// It reads well as code, but its words would lose an argument.
    Code,
    /// It has arithmetic, an index or a name such as `i`.
    Obscure,
}

/// How clear one side of `decision` is, and the words for it after their preposition.
pub fn clear_phrase(
    decision: &Decision,
    side: bool,
    names: &Vocabulary,
) -> (Clarity, &'static str, String) {
    if let Some(idiom) = idioms::idiom(decision, side, names) {
        return idiom;
    }
    let (text, words) = (decision.source.text.as_str(), phrase(decision, side));
    let (clarity, preposition) = match (decision.kind, expression(text)) {
        (DecisionKind::For, _) => match expression(&format!("{text} {{}}")) {
            // What is left of an iterator says nothing of what the test began with.
            Some(Expr::ForLoop(_)) if text.contains("&mut self.") => (Clarity::Obscure, "with"),
            Some(Expr::ForLoop(it)) if !text.contains("..") && words.len() >= SHORTEST_NAME => {
                (of(&it.expr, names), "with")
            }
            _ => (Clarity::Obscure, "with"),
        },
        (DecisionKind::Try | DecisionKind::Macro, _)
            if side
                || text.starts_with("Err(")
                || self::words(&words).any(|it| names.helpers.contains(it)) =>
        {
            (Clarity::Obscure, "when")
        }
        (DecisionKind::Try, Some(Expr::Try(it))) if matches!(*it.expr, Expr::MethodCall(_)) => {
            (of(&it.expr, names).max(Clarity::Inner), "when")
        }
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
                return (of(&condition, names), "without", option);
            }
            match (of(&condition, names), found(&condition, side)) {
                (Clarity::Obscure, Some((true, what))) => return (Clarity::Inner, "on", what),
                (Clarity::Obscure, Some((false, what))) => {
                    return (Clarity::Negative, "without", what);
                }
                (Clarity::Outer | Clarity::Inner, _) if has_argument(&condition) => {
                    (Clarity::Code, "when")
                }
                (Clarity::Inner, _) if is_negative => (Clarity::Negative, "when"),
                // What a value is not says little where it could be many things.
                (Clarity::Outer, _) if is_negative && words.contains(char::is_uppercase) => {
                    (Clarity::Negative, "when")
                }
                (clarity, _) => (clarity, "when"),
            }
        }
        _ => (Clarity::Obscure, "when"),
    };
    (clarity, preposition, words)
}

pub(super) fn of(value: &Expr, names: &Vocabulary) -> Clarity {
    match value {
        Expr::Lit(_) => Clarity::Outer,
        Expr::Path(it) => match pathcov_flow::tokens::last_name(&it.path) {
            name if name == "self"
                || name.starts_with(char::is_uppercase)
                || names.is_parameter(&name) =>
            {
                Clarity::Outer
            }
            name if is_word(&name) => Clarity::Inner,
            _ => Clarity::Obscure,
        },
        Expr::Binary(it) if comparison(&it.op, true).is_some() => {
            match [&it.left, &it.right].map(|it| of(it, names)) {
                // The reader could work out neither side.
                [Clarity::Inner, Clarity::Inner] => Clarity::Obscure,
                [left, right] => left.max(right),
            }
        }
        // The remainder of a name is as clear as that name.
        Expr::Binary(it) if matches!((&it.op, &*it.right), (BinOp::Rem(_), Expr::Lit(_))) => {
            of(&it.left, names)
        }
        Expr::Let(it) if matches!(*it.pat, Pat::Tuple(_)) => Clarity::Obscure,
        Expr::MethodCall(it) if matches!(*it.receiver, Expr::Lit(_)) => Clarity::Obscure,
        Expr::MethodCall(it) if it.args.iter().any(|it| matches!(it, Expr::Closure(_))) => {
            Clarity::Obscure
        }
        Expr::Field(it) if matches!(*it.base, Expr::Index(_)) => Clarity::Obscure,
        Expr::MethodCall(it) if FILLERS.iter().any(|name| it.method == name) => {
            of(&it.receiver, names)
        }
        Expr::MethodCall(it) if is_helper(&it.method.to_string(), names) => Clarity::Obscure,
        Expr::MethodCall(it) => match of(&it.receiver, names) {
            Clarity::Inner if !is_question(&it.method.to_string()) => Clarity::Obscure,
            clarity => clarity,
        },
        Expr::Field(it) if crate::tokens::source(&it.member).len() > 1 => {
            match crate::tokens::source(&it.member) {
                field if names.public.contains(&field) => of(&it.base, names).min(Clarity::Inner),
                field if is_word(&field) => Clarity::Inner,
                _ => Clarity::Obscure,
            }
        }
        Expr::Field(it) if matches!(it.member, syn::Member::Named(_)) => Clarity::Obscure,
        Expr::Field(it) => of(&it.base, names),
        Expr::Call(it) if is_question(&noun(&it.func)) => Clarity::Inner,
        Expr::Macro(_) => Clarity::Inner,
        Expr::Let(syn::ExprLet { expr, .. })
        | Expr::Cast(syn::ExprCast { expr, .. })
        | Expr::Paren(syn::ExprParen { expr, .. })
        | Expr::Reference(syn::ExprReference { expr, .. })
        | Expr::Try(syn::ExprTry { expr, .. })
        | Expr::Unary(syn::ExprUnary { expr, .. }) => of(expr, names),
        _ => Clarity::Obscure,
    }
}

/// Whether it calls something with more than literals.
fn has_argument(condition: &Expr) -> bool {
    match condition {
        Expr::MethodCall(it) => it.args.iter().any(|it| !matches!(it, Expr::Lit(_))),
        Expr::Let(syn::ExprLet { expr, .. })
        | Expr::Paren(syn::ExprParen { expr, .. })
        | Expr::Unary(syn::ExprUnary { expr, .. }) => has_argument(expr),
        _ => false,
    }
}

/// Such a name says what it finds, whoever declares it.
fn is_question(name: &str) -> bool {
    ["contains", "ends_with", "has_", "is_", "starts_with"]
        .iter()
        .any(|it| name.starts_with(it))
}

fn is_helper(method: &str, names: &Vocabulary) -> bool {
    names.helpers.contains(method) && !is_question(method) && method != "len"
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
    words(&phrase.to_lowercase()).all(|it| is_empty(it) || it == "or" || it.parse::<u64>().is_ok())
}

/// Whether it is one plain word or a question, such as `month` or `is_leap_year`.
fn is_word(name: &str) -> bool {
    let is_long = name.len() > SHORTEST_NAME || SHORT_WORDS.contains(&name);
    is_question(name)
        || is_long && name.chars().all(char::is_alphabetic) && !MECHANICAL.contains(&name)
}

/// Whether some value was found to be a character, a constant or of a kind, and the words for that.
fn found(condition: &Expr, side: bool) -> Option<(bool, String)> {
    let what = match condition {
        Expr::Paren(it) => return found(&it.expr, side),
        Expr::Unary(it) if matches!(it.op, UnOp::Not(_)) => return found(&it.expr, !side),
        Expr::Let(it) if side && !matches!(*it.pat, Pat::Tuple(_)) => (true, shape(&it.pat)),
        Expr::MethodCall(it) if side && it.method != "is_empty" => {
            (true, it.method.to_string().strip_prefix("is_")?.to_owned())
        }
        Expr::Binary(it) => {
            let is_named = match &*it.right {
                Expr::Lit(it) => !matches!(it.lit, syn::Lit::Int(_) | syn::Lit::Float(_)),
                // A variant, and not one of the function's own constants.
                Expr::Path(it) => pathcov_flow::tokens::last_name(&it.path)
                    .split_at_checked(1)
                    .is_some_and(|(first, rest)| {
                        first.starts_with(char::is_uppercase) && rest.contains(char::is_lowercase)
                    }),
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
