//! A few words for a value, a pattern or a literal.

use itertools::Itertools;
use pathcov_flow::tokens::last_name;
use syn::{BinOp, Expr, Lit, Pat, UnOp};

use super::comparison;

/// Methods that say nothing of the value.
#[rustfmt::skip]
pub const FILLERS: &[&str] = &[
    "as_bytes", "as_deref", "as_mut", "as_ref", "as_slice", "as_str", "borrow", "by_ref", "clone", "cloned",
    "copied", "enumerate", "expect", "into", "into_iter", "iter", "iter_mut", "map", "map_err", "ok",
    "ok_or", "ok_or_else", "rev", "to_lowercase", "trim", "unwrap",
];

#[rustfmt::skip]
const CHARACTERS: &[(char, &str)] = &[
    ('\0', "nul"), ('\t', "tab"), ('\n', "newline"), ('\r', "cr"), (' ', "space"), ('!', "bang"),
    ('"', "quote"), ('#', "hash"), ('$', "dollar"), ('%', "percent"), ('&', "ampersand"),
    ('\'', "apostrophe"), ('(', "open paren"), (')', "close paren"), ('*', "star"), ('+', "plus"),
    (',', "comma"), ('-', "minus"), ('.', "dot"), ('/', "slash"), (':', "colon"), (';', "semicolon"),
    ('<', "less"), ('=', "equals"), ('>', "greater"), ('?', "question mark"), ('@', "at sign"),
    ('[', "open bracket"), ('\\', "backslash"), (']', "close bracket"), ('^', "caret"),
    ('_', "underscore"), ('`', "backtick"), ('{', "open brace"), ('|', "pipe"), ('}', "close brace"),
    ('~', "tilde"),
];

/// The variants and literals of a pattern. One that only binds has none.
pub fn shape(pattern: &Pat) -> String {
    let all = |parts: &mut dyn Iterator<Item = &Pat>| {
        parts.map(shape).filter(|it| !it.is_empty()).join(" ")
    };
    match pattern {
        Pat::Lit(it) => literal(&it.lit),
        Pat::Path(it) => last_name(&it.path),
        Pat::Struct(it) => last_name(&it.path),
        Pat::Ident(it) => match &it.subpat {
            Some((_, inner)) => shape(inner),
            None => Some(it.ident.to_string())
                .filter(|name| name.starts_with(char::is_uppercase))
                .unwrap_or_default(),
        },
        Pat::TupleStruct(it) => match (last_name(&it.path), all(&mut it.elems.iter())) {
            (name, inner) if inner.is_empty() => name,
            (name, inner) if name == "Some" || name == "Ok" => inner,
            (name, inner) => format!("{name} {inner}"),
        },
        Pat::Tuple(it) => all(&mut it.elems.iter()),
        Pat::Slice(it) if it.elems.is_empty() => "empty".to_owned(),
        Pat::Slice(it) => match all(&mut it.elems.iter()) {
            words if words.is_empty() => format!("slice of {}", it.elems.len()),
            words => words,
        },
        Pat::Or(it) => match it.cases.iter().take(2).map(shape).collect_vec() {
            // The second is then only another spelling.
            cases if cases.len() > 1 && cases[0].starts_with(&cases[1]) => cases[0].clone(),
            cases => cases.join(" or "),
        },
        Pat::Paren(it) => shape(&it.pat),
        Pat::Reference(it) => shape(&it.pat),
        Pat::Range(it) => match [&it.start, &it.end].map(|end| end.as_deref().map(noun)) {
            [Some(start), Some(end)] if let Some(class) = class(it, &start, &end) => {
                class.to_owned()
            }
            [Some(start), Some(end)] => format!("{start} to {end}"),
            [Some(start), None] => format!("from {start}"),
            [None, end] => format!("up to {}", end.unwrap_or_default()),
        },
        _ => String::new(),
    }
}

/// The name of a well-known range of characters.
fn class(range: &syn::ExprRange, start: &str, end: &str) -> Option<&'static str> {
    let is_text = matches!(range.start.as_deref()?, Expr::Lit(it) if matches!(it.lit, Lit::Char(_) | Lit::Byte(_)));
    match (start, end) {
        ("0", "9") if is_text => Some("digit"),
        ("a", "z") if is_text => Some("lowercase"),
        ("capital A", "capital Z") => Some("uppercase"),
        _ => None,
    }
}

/// A few words for a value: the last names on the way to it.
pub fn noun(value: &Expr) -> String {
    let last_two = |owner: &Expr, name: String| match noun(owner)
        .rsplit(' ')
        .find(|it| it.starts_with(char::is_alphabetic))
    {
        Some("self") | None => name,
        Some(owner) => format!("{owner} {name}"),
    };
    match value {
        Expr::Lit(it) => literal(&it.lit),
        Expr::Path(it) => last_name(&it.path),
        Expr::Field(it) => match &it.member {
            syn::Member::Named(name) if noun(&it.base).len() == 1 => name.to_string(),
            syn::Member::Named(name) => last_two(&it.base, name.to_string()),
            syn::Member::Unnamed(_) => noun(&it.base).replace("self", "value"),
        },
        Expr::MethodCall(it) if FILLERS.iter().any(|name| it.method == name) => noun(&it.receiver),
        Expr::MethodCall(it) => last_two(&it.receiver, it.method.to_string()) + &telling(&it.args),
        Expr::Call(it) => noun(&it.func) + &telling(&it.args),
        Expr::Macro(it) => macro_call(&it.mac),
        Expr::Unary(it) if matches!(it.op, UnOp::Neg(_)) => format!("minus {}", noun(&it.expr)),
        Expr::Binary(it) => format!(
            "{} {} {}",
            noun(&it.left),
            operator(&it.op),
            noun(&it.right)
        ),
        Expr::Index(it) => format!("{} {}", noun(&it.expr), noun(&it.index)),
        Expr::Range(it) => (it.start.iter().chain(&it.end).map(|it| noun(it))).join(" to "),
        Expr::Tuple(it) => it.elems.iter().map(noun).join(" "),
        Expr::Await(it) => noun(&it.base),
        Expr::Cast(it) => noun(&it.expr),
        Expr::Paren(it) => noun(&it.expr),
        Expr::Reference(it) => noun(&it.expr),
        Expr::Try(it) => noun(&it.expr),
        Expr::Unary(it) => noun(&it.expr),
        _ => "value".to_owned(),
    }
}

/// The first literal among a call's arguments, after a space.
fn telling<'a>(arguments: impl IntoIterator<Item = &'a Expr>) -> String {
    let first = arguments.into_iter().find(|it| matches!(it, Expr::Lit(_)));
    first.map(|it| format!(" {}", noun(it))).unwrap_or_default()
}

/// The macro's name and its last argument, which for `write!` is what it writes.
fn macro_call(call: &syn::Macro) -> String {
    let matching = |input: syn::parse::ParseStream| {
        let value: Expr = input.parse()?;
        input.parse::<syn::Token![,]>()?;
        let pattern = Pat::parse_multi_with_leading_vert(input)?;
        input.parse::<proc_macro2::TokenStream>()?;
        Ok(format!("{} is_{}", noun(&value), shape(&pattern)))
    };
    let name = last_name(&call.path);
    let list = syn::punctuated::Punctuated::<Expr, syn::Token![,]>::parse_terminated;
    let words = match name.as_str() {
        "matches" => call.parse_body_with(matching).ok(),
        _ => (call.parse_body_with(list).ok())
            .and_then(|it| Some(format!("{name} {}", noun(it.last()?)))),
    };
    words.unwrap_or(name)
}

fn operator(operator: &BinOp) -> &'static str {
    match operator {
        BinOp::Add(_) | BinOp::AddAssign(_) => "plus",
        BinOp::Sub(_) | BinOp::SubAssign(_) => "minus",
        BinOp::Mul(_) | BinOp::MulAssign(_) => "times",
        BinOp::Div(_) | BinOp::DivAssign(_) => "over",
        BinOp::Rem(_) | BinOp::RemAssign(_) => "mod",
        BinOp::BitAnd(_) | BinOp::BitAndAssign(_) | BinOp::And(_) => "and",
        BinOp::BitOr(_) | BinOp::BitOrAssign(_) | BinOp::Or(_) => "or",
        BinOp::BitXor(_) | BinOp::BitXorAssign(_) => "xor",
        BinOp::Shl(_) | BinOp::ShlAssign(_) => "shl",
        BinOp::Shr(_) | BinOp::ShrAssign(_) => "shr",
        _ => comparison(operator, true).map_or("", |it| it.1),
    }
}

pub(super) fn literal(literal: &Lit) -> String {
    match literal {
        Lit::Str(it) => text(&it.value()),
        Lit::ByteStr(it) => text(&String::from_utf8_lossy(&it.value())),
        Lit::Char(it) => text(&it.value().to_string()),
        Lit::Byte(it) => text(&char::from(it.value()).to_string()),
        Lit::Bool(it) => it.value.to_string(),
        Lit::Int(it) => it.base10_digits().replace('-', "minus "),
        Lit::Float(it) => (it.base10_digits().trim_end_matches(".0"))
            .replace('-', "minus ")
            .replace('.', " point "),
        _ => "literal".to_owned(),
    }
}

/// The first words of a text. One that has none is spelt by the names of its characters.
fn text(value: &str) -> String {
    let words = value.split(|c: char| !c.is_ascii_alphanumeric());
    let words = words.filter(|it| !it.is_empty()).take(2).join(" ");
    let name =
        |it: char| character(it).map_or_else(|| format!("u{:04x}", u32::from(it)), String::from);
    match value {
        "" => "empty".to_owned(),
        _ if words.is_empty() => value.chars().take(2).map(name).join(" "),
        _ if value.len() == 1 && value.starts_with(char::is_uppercase) => {
            format!("capital {words}")
        }
        _ => words.chars().take(16).collect(),
    }
}

fn character(character: char) -> Option<&'static str> {
    (CHARACTERS.iter().find(|it| it.0 == character)).map(|it| it.1)
}

/// Whether a parameter of this name is a place in a sequence.
pub fn is_index(name: &str) -> bool {
    ["at", "i", "idx", "index", "offset", "pos", "position"].contains(&name)
}
