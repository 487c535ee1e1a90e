//! Says what a common use of std means to the caller: `out of range`, and not `get is none`.

use heck::ToSnakeCase;
use pathcov_flow::graph::{Decision, DecisionKind};
use syn::parse::Parser;
use syn::{Expr, Lit, Pat};

use super::terms::{FILLERS, is_index, literal, noun, shape};
use super::{Clarity, Vocabulary, comparison, expression};

type Phrase = (Clarity, &'static str, String);

pub fn idiom(decision: &Decision, side: bool, names: &Vocabulary) -> Option<Phrase> {
    match (decision.kind, expression(&decision.source.text)?) {
        (DecisionKind::Try, Expr::Try(it)) if !side => absence(&it.expr, false, names),
        (DecisionKind::Let, Expr::Let(it)) => {
            variant(&it.pat, &it.expr, side, names, decision.depth > 0).or_else(|| {
                let is_present = match shape(&it.pat).as_str() {
                    "Some" | "Ok" => side,
                    "None" | "Err" => !side,
                    _ => return None,
                };
                absence(&it.expr, is_present, names)
            })
        }
        (DecisionKind::Condition, Expr::MethodCall(it))
            if it.method == "is_none" || it.method == "is_some" =>
        {
            absence(&it.receiver, side == (it.method == "is_some"), names)
        }
        // A name has the placeholder's flags.
        (DecisionKind::Condition, Expr::MethodCall(it)) if it.method == "alternate" => {
            Some((Clarity::Obscure, "when", String::new()))
        }
        (DecisionKind::Condition, Expr::Binary(it)) => {
            bounds(&it, side, names).or_else(|| room(&it, side))
        }
        _ => None,
    }
}

/// Of a pattern that has several literals: each as text, and as words.
pub fn spellings(decision: &Decision, side: bool) -> Vec<(String, String)> {
    let text = &decision.source.text;
    let pattern = match (decision.kind, expression(text)) {
        (DecisionKind::Let, Some(Expr::Let(it))) => Some(*it.pat),
        (DecisionKind::Arm, _) => Pat::parse_multi_with_leading_vert.parse_str(text).ok(),
        _ => None,
    };
    let Some(Pat::Or(pattern)) = pattern.filter(|_| side) else {
        return Vec::new();
    };
    let spelling = |case: &Pat| {
        let Pat::Lit(case) = case else { return None };
        let text = match &case.lit {
            Lit::Str(it) => it.value(),
            Lit::Char(it) => it.value().into(),
            Lit::Byte(it) => char::from(it.value()).into(),
            _ => return None,
        };
        Some((text, literal(&case.lit)))
    };
    pattern
        .cases
        .iter()
        .map(spelling)
        .collect::<Option<_>>()
        .unwrap_or_default()
}

/// An enum's name says what is matched better than the code that fetches it. Where that `is_nested`,
/// as in a loop, it may be one value of several.
fn variant(
    pattern: &Pat,
    value: &Expr,
    side: bool,
    names: &Vocabulary,
    is_nested: bool,
) -> Option<Phrase> {
    let path = match pattern {
        Pat::Reference(it) => return variant(&it.pat, value, side, names, is_nested),
        Pat::TupleStruct(it) if it.path.is_ident("Some") => {
            return variant(it.elems.first()?, value, side, names, is_nested);
        }
        Pat::TupleStruct(it) => &it.path,
        Pat::Struct(it) => &it.path,
        Pat::Path(it) => &it.path,
        _ => return None,
    };
    let mut segments = path.segments.iter().rev().map(|it| it.ident.to_string());
    let (variant, owner) = (segments.next()?, segments.next()?);
    if owner == "Self" || super::clarity::of(value, names) == Clarity::Outer {
        return None;
    }
    let clarity = if owner == "Cow" {
        Clarity::Obscure
    } else {
        Clarity::Inner
    };
    let owner = owner.to_snake_case();
    Some(match (is_nested, side) {
        (true, true) => (clarity, "with", format!("{variant} {owner}")),
        (true, false) => (clarity, "with", format!("non {variant} {owner}")),
        (false, true) => (clarity, "when", format!("{owner} is {variant}")),
        (false, false) => (clarity, "when", format!("{owner} is not {variant}")),
    })
}

/// What it means that `value` is there, or that it is a `None` or an `Err`.
fn absence(value: &Expr, is_present: bool, names: &Vocabulary) -> Option<Phrase> {
    let obscure = Some((Clarity::Obscure, "when", String::new()));
    let (function, argument) = match value {
        Expr::Reference(it) => return absence(&it.expr, is_present, names),
        Expr::MethodCall(it) if FILLERS.iter().any(|name| it.method == name) => {
            return absence(&it.receiver, is_present, names);
        }
        Expr::MethodCall(it) => (it.method.to_string(), it.args.first().map(noun)),
        Expr::Call(it) => (noun(&it.func), None),
        Expr::Field(it) => {
            let field = crate::tokens::source(&it.member);
            let preposition = if is_present { "with" } else { "without" };
            return (names.public.contains(&field))
                .then_some((Clarity::Inner, preposition, field))
                .or(obscure);
        }
        _ => return None,
    };
    let cause = match (function.as_str(), argument) {
        ("get" | "get_mut", Some(key)) if names.is_parameter(&key) => {
            let words = match (is_index(&key), is_present) {
                (true, true) => "in range",
                (true, false) => "out of range",
                (false, true) => "present",
                (false, false) => "missing",
            };
            return Some((Clarity::Outer, "when", format!("{key} is {words}")));
        }
        _ if is_present => return obscure,
        ("first" | "last" | "next" | "next_back" | "peek" | "pop", _) => {
            return Some((Clarity::Negative, "when", "nothing is left".into()));
        }
        ("checked_add" | "checked_mul" | "checked_pow" | "checked_next_power_of_two", _) => {
            "overflow"
        }
        ("checked_sub", _) => "underflow",
        ("from_utf8", _) => "invalid utf8",
        ("to_digit", _) => "non digit",
        (function, _) if names.helpers.contains(function) || function.starts_with("get") => {
            return obscure;
        }
        _ => return None,
    };
    Some((Clarity::Inner, "on", cause.into()))
}

/// A length, or what is to be added to it, that is compared with a capacity.
fn room(condition: &syn::ExprBinary, side: bool) -> Option<Phrase> {
    let (left, right) = (
        noun(&condition.left).to_lowercase(),
        noun(&condition.right).to_lowercase(),
    );
    let is_capacity = |it: &str| ["cap", "capacity"].contains(&it);
    let is_spare = left.ends_with("remaining_capacity")
        || left
            .split_once(" minus ")
            .is_some_and(|it| is_capacity(it.0));
    let is_length = left == "len" && is_capacity(&right);
    let words = match comparison(&condition.op, side)?.0 {
        ">=" if is_spare => "there is room",
        "<" if is_spare => "there is no room",
        "==" | ">=" if is_length => "full",
        "!=" | "<" if is_length => "not full",
        _ => return None,
    };
    Some((Clarity::Inner, "when", words.into()))
}

/// An index that is compared with a length.
fn bounds(condition: &syn::ExprBinary, side: bool, names: &Vocabulary) -> Option<Phrase> {
    let (index, length) = (noun(&condition.left), noun(&condition.right));
    let operator = comparison(&condition.op, side)?.0;
    if index == "len" && length == "0" {
        let words = if matches!(operator, "==" | "<=") {
            "empty"
        } else {
            "not empty"
        };
        let is_own = crate::tokens::source(&condition.left).starts_with("self");
        return is_own.then(|| (Clarity::Outer, "when", words.into()));
    }
    let is_bound = length.rsplit(' ').next() == Some("len") && (is_index(&index) || index == "key");
    let words = match operator {
        _ if !is_bound || !names.is_parameter(&index) => return None,
        ">=" | ">" => "out of range",
        "<" | "<=" => "in range",
        _ => return None,
    };
    Some((Clarity::Outer, "when", format!("{index} is {words}")))
}
