//! Words for what is special about a call's arguments, read from their source.

use itertools::Itertools;
use pathcov_flow::tokens::last_name;
use syn::{Expr, Lit, Stmt, UnOp};

use super::terms::{self, spelt};

/// A number with more digits is only said to be large.
const MOST_DIGITS: usize = 6;
/// A name spells out no more values than this.
const MOST_SPELT: usize = 3;

const NEW: &str = "when new";

/// Calls that only change how a value is held.
#[rustfmt::skip]
const CONVERSIONS: &[&str] = &[
    "as_bytes", "as_path", "as_slice", "as_str", "collect", "into_iter", "ok", "parse", "take", "to_vec",
    "unwrap",
];

/// One argument of a test's call.
pub struct Argument {
    /// That of its parameter.
    pub name: String,
    pub source: String,
    pub is_receiver: bool,
    /// It is lent as `&mut`, so it may be only room for a result.
    pub is_changed: bool,
    /// Its type is a sequence of bytes.
    pub is_bytes: bool,
}

/// Phrases that are true of the arguments, each with its preposition.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Inputs {
    /// The edge cases that a person would name a test for, such as `with empty text`.
    pub notable: Option<String>,
    /// How two sequences stand to each other, such as `with equal inputs`.
    pub relation: Option<String>,
    /// The values themselves, if they are few and short.
    pub spelt: Option<String>,
    /// Whatever else may tell this call from another, the best first.
    pub others: Vec<String>,
}

/// What an expression makes.
#[derive(PartialEq)]
enum Seen {
    /// With its sign and its suffix.
    Number(String),
    /// Such as `max` or `nan`.
    Extreme(String),
    Flag(bool),
    Text(String),
    /// The source of each item.
    List(Vec<String>),
    /// Its kind, and its limits if they are short.
    Range(&'static str, Option<String>),
    /// A variant or a constant.
    Named(String),
    /// A phrase for how it was made, and what from.
    Made(String, Vec<Seen>),
}

pub fn describe(arguments: &[Argument]) -> Inputs {
    let seen = (arguments.iter().filter_map(|it| Some((it, read(it)?)))).collect_vec();
    // A receiver that is written as one value is an argument like the others.
    let is_given = |(it, seen): &&(&Argument, Seen)| {
        !it.is_receiver || matches!(seen, Seen::Text(_) | Seen::Number(_))
    };
    let mut read_only = seen
        .iter()
        .filter(is_given)
        .filter(|it| !it.0.is_changed)
        .collect_vec();
    if read_only.is_empty() {
        read_only = seen.iter().filter(is_given).collect();
    }
    if read_only.is_empty() {
        read_only = seen.iter().collect();
    }
    let edges = read_only
        .iter()
        .filter_map(|(it, seen)| edge(&it.name, seen));
    let edges = edges.collect_vec();
    let mut adjectives = edges.iter().map(|it| it.rsplit_once(' ').map(|it| it.0));
    let notable = match adjectives.all_equal_value() {
        Ok(Some(adjective)) if edges.len() > 1 => Some(format!("with {adjective} inputs")),
        _ => with(edges),
    };
    let spelt = values(&read_only);

    let sizes = read_only
        .iter()
        .filter_map(|(it, seen)| size(it, seen))
        .collect_vec();
    let sizes = match &sizes[..] {
        [(first, unit), (second, other)] if unit == other => {
            vec![format!("lengths {first} and {second}")]
        }
        _ => (sizes.iter().map(|&(count, unit)| counted(count, unit))).collect(),
    };
    let signs = read_only.iter().find_map(|(_, it)| signs(it));
    let settings = seen.iter().filter_map(|(it, seen)| setting(&it.name, seen));
    let holds = seen
        .iter()
        .filter(|it| it.0.is_receiver && read_only.iter().all(|it| !it.0.is_receiver));
    let holds = holds
        .filter_map(|(it, seen)| size(it, seen))
        .map(|(count, unit)| format!("on {}", counted(count, unit)));
    let others = (overlap(&read_only).into_iter().chain(signs))
        .chain(with(sizes))
        .chain(settings)
        .chain(holds);
    Inputs {
        notable,
        relation: relation(&read_only),
        spelt,
        others: others.unique().collect(),
    }
}

/// Whether one of `arguments` is a text that has `byte` at `place`.
pub fn has_byte_at(arguments: &[Argument], place: usize, byte: usize) -> bool {
    let mut seen = arguments.iter().filter_map(read);
    seen.any(|it| matches!(it, Seen::Text(text) if text.as_bytes().get(place).map(|&it| it.into()) == Some(byte)))
}

fn read(argument: &Argument) -> Option<Seen> {
    see(&syn::parse_str(&argument.source).ok()?)
}

/// The words for the flags of a `format!` placeholder, if it has any.
pub fn flags(placeholder: &str) -> Option<String> {
    let (rest, precision) = placeholder.split_once('.').unwrap_or((placeholder, ""));
    let digits = |text: &str| {
        text.matches(|it: char| it.is_ascii_digit())
            .collect::<String>()
    };
    let signs = [
        ('<', "left alignment"),
        ('^', "centering"),
        ('>', "right alignment"),
        ('#', "alternate flag"),
        ('+', "sign"),
    ];
    let signs = signs
        .into_iter()
        .filter(|it| rest.contains(it.0))
        .map(|it| it.1.to_owned());
    let numbers = [("width", digits(rest)), ("precision", digits(precision))];
    let numbers = numbers
        .into_iter()
        .filter(|it| !it.1.is_empty())
        .map(|(name, it)| format!("{name} {it}"));
    with(signs.chain(numbers).collect())
}

fn with(phrases: Vec<String>) -> Option<String> {
    (!phrases.is_empty()).then(|| format!("with {}", phrases.iter().take(2).join(" and ")))
}

fn counted(count: usize, unit: &str) -> String {
    match count {
        1 => format!("one {unit}"),
        _ => format!("{count} {unit}s"),
    }
}

fn items(seen: &Seen) -> Option<Vec<String>> {
    match seen {
        Seen::Text(text) => Some(text.chars().map(String::from).collect()),
        Seen::List(items) => Some(items.clone()),
        _ => None,
    }
}

fn size(argument: &Argument, seen: &Seen) -> Option<(usize, &'static str)> {
    let unit = match seen {
        _ if argument.is_bytes => "byte",
        Seen::Text(_) => "char",
        _ => "item",
    };
    Some((items(seen)?.len(), unit))
}

/// The name and the items of each sequence, if there are two.
fn pair<'a>(arguments: &[&(&'a Argument, Seen)]) -> Option<[(&'a str, Vec<String>); 2]> {
    let sequences =
        (arguments.iter()).filter_map(|(it, seen)| Some((it.name.as_str(), items(seen)?)));
    sequences.collect_array()
}

/// What two sequences have in common, where they have no [`relation`].
fn overlap(arguments: &[&(&Argument, Seen)]) -> Option<String> {
    let [(_, first), (_, second)] = pair(arguments).filter(|_| relation(arguments).is_none())?;
    let shared = |own: &[String], other: &[String]| {
        own.iter()
            .filter(|it| other.contains(it))
            .unique()
            .join(" ")
    };
    let words = match () {
        _ if first.first()? == second.first()? => "common prefix",
        _ if shared(&first, &second) != shared(&second, &first) => "transposed items",
        _ if first.last() == second.last() => "common suffix",
        _ => "partial overlap",
    };
    Some(format!("with {words}"))
}

/// How two sequences stand to each other.
fn relation(arguments: &[&(&Argument, Seen)]) -> Option<String> {
    let [(a, first), (b, second)] = pair(arguments)?;
    Some(match () {
        _ if first.is_empty() || second.is_empty() => return None,
        _ if first == second => "with equal inputs".to_owned(),
        _ if second.starts_with(&first) => format!("when {b} starts with {a}"),
        _ if first.starts_with(&second) => format!("when {a} starts with {b}"),
        _ if first.iter().counts() == second.iter().counts() => "with reordered inputs".to_owned(),
        _ if !first.iter().any(|it| second.contains(it)) => "with disjoint inputs".to_owned(),
        _ => return None,
    })
}

/// The words for an edge case.
fn edge(name: &str, seen: &Seen) -> Option<String> {
    let name = match seen {
        _ if name == "self" => "input",
        _ if name.len() > 1 || ["a", "b"].contains(&name) => name,
        Seen::Extreme(_) => "value",
        _ => "input",
    };
    let adjective = match seen {
        Seen::Extreme(words) => words,
        Seen::Range(kind, _) => return Some(kind.to_string()),
        Seen::List(items) if items.is_empty() => "empty",
        Seen::Text(text) if text.is_empty() => "empty",
        Seen::Text(text) if text.trim().is_empty() => "blank",
        Seen::Text(text) if !text.is_ascii() => "non ascii",
        _ => return None,
    };
    Some(format!("{adjective} {name}"))
}

/// Each number and text, unless one of them has no short spelling.
fn values(arguments: &[&(&Argument, Seen)]) -> Option<String> {
    fn add(name: &str, seen: &Seen, words: &mut Vec<String>) -> Option<()> {
        match seen {
            Seen::Extreme(it) if it.starts_with("large") && name.len() <= 2 => return None,
            Seen::Number(it) | Seen::Extreme(it) if name.len() > 2 => {
                words.push(format!("{name} {it}"))
            }
            Seen::Number(it) | Seen::Extreme(it) => words.push(it.clone()),
            Seen::Text(text) => words.push(spelt(text)?),
            Seen::Range(_, limits) => words.push(limits.clone()?),
            Seen::List(..) => return None,
            Seen::Made(how, _) if how.contains(|it: char| it.is_ascii_digit()) => return None,
            Seen::Made(_, parts) => parts.iter().try_for_each(|it| add("", it, words))?,
            Seen::Flag(_) | Seen::Named(_) => {}
        }
        Some(())
    }
    let mut words = Vec::new();
    for (argument, seen) in arguments {
        match seen {
            Seen::Made(how, _)
                if argument.is_receiver && !how.is_empty() && !how.starts_with("from") =>
            {
                return None;
            }
            // The name of a parameter is not that of what its value is made from.
            _ if argument.is_receiver || argument.source.contains('(') => {
                add("", seen, &mut words)?
            }
            _ => add(&argument.name, seen, &mut words)?,
        }
    }
    (1..=MOST_SPELT)
        .contains(&words.len())
        .then(|| format!("for {}", words.join(" and ")))
}

/// The few characters of a text that are no letter or digit.
fn signs(seen: &Seen) -> Option<String> {
    let Seen::Text(text) = seen else { return None };
    let signs = text.chars().filter(|it| !it.is_alphanumeric()).unique();
    let names: Vec<_> = signs.map(terms::character).collect::<Option<_>>()?;
    with(names.iter().map(|it| it.to_string()).collect()).filter(|_| names.len() <= 2)
}

fn setting(name: &str, seen: &Seen) -> Option<String> {
    let flag = name.trim_start_matches("is_");
    match seen {
        Seen::Flag(true) => Some(format!("with {flag}")),
        Seen::Flag(false) => Some(format!("without {flag}")),
        Seen::Named(words) if words == "None" => Some(format!("without {name}")),
        Seen::Named(words) => Some(format!("with {words}")),
        Seen::Made(how, _) if how == NEW && name != "self" => Some(format!("with new {name}")),
        Seen::Made(how, _) if !how.is_empty() => Some(how.clone()),
        _ => None,
    }
}

fn see(value: &Expr) -> Option<Seen> {
    Some(match value {
        Expr::Lit(it) => literal(&it.lit)?,
        Expr::Unary(it) if matches!(it.op, UnOp::Neg(_)) => match see(&it.expr)? {
            Seen::Number(words) => Seen::Number(format!("minus {words}")),
            Seen::Extreme(_) => Seen::Extreme("large negative".into()),
            other => other,
        },
        Expr::Array(it) => list(it.elems.iter()),
        Expr::Repeat(it) => {
            let count = crate::examples::matcher::literals(&it.len)?;
            list(std::iter::repeat_n(&*it.expr, count.try_into().ok()?))
        }
        Expr::Macro(it) if last_name(&it.mac.path) == "vec" => {
            let tokens = &it.mac.tokens;
            see(&syn::parse2(quote::quote!([#tokens])).ok()?)?
        }
        Expr::Range(it) => Seen::Range(range(it), limits(it)),
        Expr::Path(it) => match last_name(&it.path).as_str() {
            "NEG_INFINITY" => Seen::Extreme("negative infinite".into()),
            "INFINITY" => Seen::Extreme("infinite".into()),
            name @ ("MAX" | "MIN" | "NAN") => Seen::Extreme(name.to_lowercase()),
            name => Seen::Named(name.into()),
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
        Expr::MethodCall(it) => Seen::Made(made_by(&it.method.to_string(), "after"), Vec::new()),
        Expr::Block(it) => match (last_step(&it.block), it.block.stmts.first()?) {
            (Some(step), _) => Seen::Made(step, Vec::new()),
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
        Lit::Int(it) if it.base10_digits().len() > MOST_DIGITS => Seen::Extreme("large".into()),
        Lit::Int(it) => Seen::Number(format!("{} {}", it.base10_digits(), it.suffix())),
        Lit::Float(it) if it.base10_digits().len() <= MOST_DIGITS + 1 => {
            Seen::Number(terms::literal(literal))
        }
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

/// A variant goes by its name, and a struct by the variants in its fields.
fn structure(literal: &syn::ExprStruct) -> Seen {
    let owner = literal.path.segments.iter().nth_back(1);
    if owner.is_some_and(|it| it.ident.to_string().starts_with(char::is_uppercase)) {
        return Seen::Named(last_name(&literal.path));
    }
    let settings = literal.fields.iter().filter_map(|field| {
        let value = see(&field.expr).filter(|it| matches!(it, Seen::Named(_) | Seen::Flag(_)))?;
        setting(&crate::tokens::source(&field.member), &value)
    });
    Seen::Made(settings.take(2).join(" "), Vec::new())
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

fn limits(range: &syn::ExprRange) -> Option<String> {
    let is_closed = matches!(range.limits, syn::RangeLimits::Closed(_));
    let ends = [
        ("from", &range.start),
        (if is_closed { "up to" } else { "below" }, &range.end),
    ];
    let words = ends
        .into_iter()
        .filter_map(|(word, end)| Some((word, end.as_deref()?)))
        .map(|(word, end)| {
            let limit = match see(end)? {
                // Without its suffix.
                Seen::Number(it) => it.rsplit_once(' ')?.0.to_owned(),
                Seen::Extreme(it) if !it.starts_with("large") => it,
                Seen::Text(it) => spelt(&it)?,
                _ => return None,
            };
            Some(format!("{word} {limit}"))
        });
    Some(format!(
        "range {}",
        words.collect::<Option<Vec<_>>>()?.join(" ")
    ))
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
        (_, "new" | "default", 0) if call.args.is_empty() => Seen::Made(NEW.into(), parts),
        (_, "new" | "from" | "Some" | "leak", 1) if call.args.len() == 1 => parts.pop()?,
        _ if name.starts_with(char::is_uppercase) => Seen::Named(name),
        (_, name, _) => match (made_by(name, "from"), &parts[..]) {
            _ if ["new", "from", "default"].contains(&name) => Seen::Made(String::new(), parts),
            (how, [Seen::Number(value), ..]) if name.contains('_') => {
                Seen::Made(format!("{how} {value}"), parts)
            }
            (how, _) => Seen::Made(how, parts),
        },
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

#[cfg(test)]
mod tests {
    use super::*;

    /// Each argument is `name: source`.
    fn phrases(arguments: &[&str]) -> String {
        let arguments = arguments.iter().map(|it| {
            let (name, source) = it.split_once(": ").unwrap();
            Argument {
                name: name.into(),
                source: source.into(),
                is_receiver: name == "self",
                is_changed: source.starts_with("&mut"),
                is_bytes: source.contains("u8"),
            }
        });
        let Inputs {
            notable,
            relation,
            spelt,
            others,
        } = describe(&arguments.collect_vec());
        let all = notable
            .into_iter()
            .chain(relation)
            .chain(spelt)
            .chain(others);
        all.map(|it| it.split_whitespace().join(" ")).join(", ")
    }

    #[test]
    fn a_placeholder_is_described_by_its_flags() {
        assert_eq!(flags("{:^7}").unwrap(), "with centering and width 7");
        assert_eq!(flags("{}"), None);
    }

    #[test]
    fn arguments_are_described_by_edge_case_then_by_value_then_by_size() {
        #[rustfmt::skip]
        let examples: &[(&[&str], &str)] = &[
            (&[r#"a: "ab""#, r#"b: "ba""#], "with reordered inputs, for ab and ba, with lengths 2 and 2"),
            (&["a: &vec![2_i32, 3]", "b: &vec![2]"], "when a starts with b, with lengths 2 and 1"),
            (&["input: &[0_u8; 0][..]", "out: &mut String::new()"], "with empty input, with 0 bytes"),
            (&["len: usize::MAX", "is_padded: false"], "with max len, for len max, without padded"),
            (&[r#"s: "a\\""#], "for a backslash, with backslash, with 2 chars"),
            (&["self: Rng::with_seed(2)", "range: ..=3"], "with only an inclusive end, for range up to 3, with_seed 2"),
            (&[r#"self: "1d".parse::<Span>().unwrap()"#], "for 1d, with 2 chars"),
            (&["self: { let mut it = Stack::new(); it.push(2); it }"], "after push"),
            (&["self: Rule { op: Op::Tilde, minor: None }"], "with Tilde without minor"),
            (&["a: &[0, 1]", "b: &[1, 0, 2]"], "with transposed items, with lengths 2 and 3"),
            (&["n: -100_i16", "mode: Mode::Fast"], "for minus 100 i16, with Fast"),
        ];
        for (arguments, expected) in examples {
            assert_eq!(phrases(arguments), *expected);
        }
    }
}
