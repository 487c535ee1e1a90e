//! Reads the source of an argument as the kind of value that it makes.

use itertools::Itertools;
use pathcov_flow::tokens::last_name;
use syn::{Expr, Lit, Stmt, UnOp};

use super::super::terms;
use super::setting;

/// Calls that only change how a value is held.
#[rustfmt::skip]
const CONVERSIONS: &[&str] = &[
    "as_bytes", "as_path", "as_slice", "as_str", "collect", "into_iter", "ok", "parse", "take", "to_vec",
    "unwrap",
];

/// What an expression makes.
#[derive(PartialEq)]
pub enum Seen {
    /// With its sign.
    Number(String),
    /// Such as `max` or `nan`.
    Extreme(String),
    Flag(bool),
    Text(String),
    /// The source of each item.
    List(Vec<String>),
    /// Its kind.
    Range(&'static str),
    /// A variant or a constant.
    Named(String),
    /// A phrase for how it was made.
    Made(String),
    /// A closure that always gives this.
    Answer(bool),
}

impl Seen {
    pub fn items(&self) -> Option<Vec<String>> {
        match self {
            Seen::Text(text) => Some(text.chars().map(String::from).collect()),
            Seen::List(items) => Some(items.clone()),
            _ => None,
        }
    }

    pub fn integer(&self) -> Option<i64> {
        let Seen::Number(words) = self else {
            return None;
        };
        words.replace("minus ", "-").parse().ok()
    }
}

pub fn see(value: &Expr) -> Option<Seen> {
    Some(match value {
        Expr::Lit(it) => literal(&it.lit)?,
        Expr::Unary(it) if matches!(it.op, UnOp::Neg(_)) => match see(&it.expr)? {
            Seen::Number(words) => Seen::Number(format!("minus {words}")),
            other => other,
        },
        Expr::Binary(it) if matches!(see(&it.left)?, Seen::Extreme(_)) => {
            Seen::Extreme("huge".into())
        }
        Expr::Array(it) => list(it.elems.iter()),
        Expr::Repeat(it) => {
            let count = crate::examples::matcher::literals(&it.len)?;
            list(std::iter::repeat_n(&*it.expr, count.try_into().ok()?))
        }
        Expr::Macro(it) if last_name(&it.mac.path) == "vec" => {
            let tokens = &it.mac.tokens;
            see(&syn::parse2(quote::quote!([#tokens])).ok()?)?
        }
        Expr::Range(it) => Seen::Range(range(it)),
        Expr::Path(it) => match last_name(&it.path).as_str() {
            "NEG_INFINITY" => Seen::Extreme("negative infinite".into()),
            "INFINITY" => Seen::Extreme("infinite".into()),
            name @ ("MAX" | "MIN" | "NAN") => Seen::Extreme(name.to_lowercase()),
            name => Seen::Named(name.into()),
        },
        Expr::Closure(it) => match see(&it.body)? {
            Seen::Flag(answer) => Seen::Answer(answer),
            _ => return None,
        },
        Expr::Struct(it) => structure(it),
        Expr::Call(it) => call(it)?,
        Expr::MethodCall(it) if CONVERSIONS.iter().any(|name| it.method == name) => {
            see(&it.receiver)?
        }
        Expr::MethodCall(it) if it.method == "repeat" => {
            let count = crate::examples::matcher::literals(it.args.first()?)?;
            let Seen::Text(text) = see(&it.receiver)? else {
                return None;
            };
            Seen::Text(text.repeat(count.try_into().ok()?))
        }
        Expr::MethodCall(it) if matches!(*it.receiver, Expr::Path(_)) => return None,
        // Such as `iter()`, which shows what its receiver holds.
        Expr::MethodCall(it) if it.args.is_empty() => see(&it.receiver)?,
        Expr::MethodCall(it) => Seen::Made(made_by(&it.method.to_string(), "after")),
        Expr::Block(it) => match (last_step(&it.block), it.block.stmts.first()?) {
            (Some(step), _) => Seen::Made(step),
            (None, Stmt::Local(first)) => see(&first.init.as_ref()?.expr)?,
            _ => return None,
        },
        Expr::Cast(syn::ExprCast { expr, .. })
        | Expr::Index(syn::ExprIndex { expr, .. })
        | Expr::Paren(syn::ExprParen { expr, .. })
        | Expr::Reference(syn::ExprReference { expr, .. })
        | Expr::Unary(syn::ExprUnary { expr, .. }) => see(expr)?,
        _ => return None,
    })
}

fn literal(literal: &Lit) -> Option<Seen> {
    Some(match literal {
        Lit::Bool(it) => Seen::Flag(it.value),
        Lit::Str(it) => Seen::Text(it.value()),
        Lit::Char(it) => Seen::Text(it.value().into()),
        Lit::ByteStr(it) => match String::from_utf8(it.value()) {
            Ok(text) if text.is_ascii() => Seen::Text(text),
            _ => Seen::List(it.value().iter().map(u8::to_string).collect()),
        },
        Lit::Int(it) => Seen::Number(it.base10_digits().into()),
        Lit::Float(_) => Seen::Number(terms::literal(literal)),
        _ => return None,
    })
}

fn list<'a>(items: impl Iterator<Item = &'a Expr>) -> Seen {
    let items = items.map(crate::tokens::source).collect_vec();
    // Only the first number has a suffix.
    let bare = |it: &String| match it.starts_with(|c: char| c.is_ascii_digit() || c == '-') {
        true => it
            .split(['i', 'u', 'f'])
            .next()
            .unwrap_or(it)
            .trim_end_matches('_')
            .to_owned(),
        false => it.clone(),
    };
    Seen::List(items.iter().map(bare).collect())
}

/// A variant goes by its name, and a struct by the first variant or flag in its fields.
fn structure(literal: &syn::ExprStruct) -> Seen {
    let owner = literal.path.segments.iter().nth_back(1);
    if owner.is_some_and(|it| it.ident.to_string().starts_with(char::is_uppercase)) {
        return Seen::Named(last_name(&literal.path));
    }
    let mut settings = literal.fields.iter().filter_map(|field| {
        let value = see(&field.expr).filter(|it| matches!(it, Seen::Named(_) | Seen::Flag(_)))?;
        setting(&crate::tokens::source(&field.member), &value)
    });
    Seen::Made(settings.next().unwrap_or_default())
}

fn range(range: &syn::ExprRange) -> &'static str {
    let is_closed = matches!(range.limits, syn::RangeLimits::Closed(_));
    match (range.start.is_some(), range.end.is_some(), is_closed) {
        (false, false, _) => "full range",
        (true, false, _) => "only a start",
        (false, true, true) => "only an inclusive end",
        (false, true, false) => "only an exclusive end",
        (true, true, true) => "inclusive range",
        (true, true, false) => "exclusive range",
    }
}

fn call(call: &syn::ExprCall) -> Option<Seen> {
    let Expr::Path(function) = &*call.func else {
        return None;
    };
    let name = last_name(&function.path);
    let owner = function.path.segments.iter().nth_back(1);
    let owner = owner.map(|it| it.ident.to_string()).unwrap_or_default();
    let mut parts = call.args.iter().filter_map(see).collect_vec();
    Some(match (owner.as_str(), name.as_str(), parts.len()) {
        ("String", "new", 0) => Seen::Text(String::new()),
        ("Vec", "new", 0) => Seen::List(Vec::new()),
        (_, "new" | "from" | "try_from" | "Some" | "leak", 1) if call.args.len() == 1 => {
            // The limit of what it is made from need not be its own.
            parts
                .pop()
                .filter(|it| name == "Some" || !matches!(it, Seen::Extreme(_)))?
        }
        _ if name.starts_with(char::is_uppercase) => Seen::Named(name),
        (_, _, 1) if call.args.len() == 1 && parts[0].items().is_some() => parts.pop()?,
        (_, "new" | "from" | "default", _) => Seen::Made(String::new()),
        (_, name, _) => Seen::Made(made_by(name, "from")),
    })
}

/// A function such as `with_seed` is a phrase by itself. Any other needs a `preposition`.
fn made_by(function: &str, preposition: &str) -> String {
    match function.starts_with("with_") || function.starts_with("from_") {
        true => function.to_owned(),
        false => format!("{preposition} {function}"),
    }
}

fn last_step(block: &syn::Block) -> Option<String> {
    block.stmts.iter().rev().find_map(|statement| {
        let step = match statement {
            Stmt::Local(it) if matches!(it.pat, syn::Pat::Wild(_)) => &it.init.as_ref()?.expr,
            Stmt::Expr(Expr::ForLoop(it), _) => return last_step(&it.body),
            Stmt::Expr(it, Some(_)) => it,
            _ => return None,
        };
        match step {
            Expr::MethodCall(it) => Some(made_by(&it.method.to_string(), "after")),
            Expr::Assign(it) => match &*it.left {
                Expr::Field(field) => {
                    Some(format!("with {} set", crate::tokens::source(&field.member)))
                }
                _ => Some("after assignment".into()),
            },
            _ => None,
        }
    })
}
