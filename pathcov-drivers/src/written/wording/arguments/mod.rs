//! Words for what is special about a call's arguments, read from their source. None spells a text out.

mod features;
mod relations;
mod seen;

use itertools::Itertools;

use crate::types::INTEGERS;
use seen::{Seen, see};

/// One argument of a test's call.
pub struct Argument {
    /// That of its parameter.
    pub name: String,
    pub source: String,
    pub is_receiver: bool,
    /// It is lent as `&mut`, so it may be only room for a result.
    pub is_changed: bool,
}

/// An argument, and what it makes.
type Given<'a> = (&'a Argument, Seen);

/// Phrases that are true of the arguments, each with its preposition.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Inputs {
    /// The edge cases that a person would name a test for, such as `with empty text`.
    pub notable: Option<String>,
    /// How two of them stand to each other, such as `past the end`.
    pub relation: Option<String>,
    /// The types, variants and flags that they have, and how they were made.
    pub settings: Vec<String>,
    /// The texts among them.
    pub texts: Vec<String>,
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
        .filter_map(|(it, seen)| features::edge(&it.name, seen));
    let edges = edges.collect_vec();
    let mut adjectives = edges.iter().map(|it| it.rsplit_once(' ').map(|it| it.0));
    let notable = match adjectives.all_equal_value() {
        Ok(Some(adjective)) if edges.len() > 1 => Some(format!("with {adjective} inputs")),
        _ => with(edges),
    };
    let settings = seen.iter().filter_map(|(it, seen)| setting(&it.name, seen));
    let types = arguments.iter().filter_map(|it| number_type(&it.source));
    let texts = seen.iter().filter_map(|(_, seen)| match seen {
        Seen::Text(text) => Some(text.clone()),
        _ => None,
    });
    Inputs {
        notable: (arguments.iter().find_map(features::fault))
            .or(notable)
            .or_else(|| relations::equality(arguments)),
        relation: (relations::order(&read_only))
            .or_else(|| relations::place(&seen))
            .or_else(|| seen.iter().find_map(features::oddity)),
        settings: types.chain(settings).unique().collect(),
        texts: texts.collect(),
    }
}

fn read(argument: &Argument) -> Option<Seen> {
    see(&syn::parse_str(&argument.source).ok()?)
}

pub fn with(phrases: Vec<String>) -> Option<String> {
    (!phrases.is_empty()).then(|| format!("with {}", phrases.iter().take(2).join(" and ")))
}

/// The type of a number that has to name it, as the argument of a generic function does.
fn number_type(source: &str) -> Option<String> {
    let (_, ty) = source.rsplit_once('_')?;
    (ty == "f32" || INTEGERS.iter().any(|it| it.0 == ty)).then(|| format!("with {ty}"))
}

fn setting(name: &str, seen: &Seen) -> Option<String> {
    let flag = name.trim_start_matches("is_");
    match seen {
        Seen::Flag(true) => Some(format!("with {flag}")),
        Seen::Flag(false) => Some(format!("without {flag}")),
        Seen::Named(words) if words == "None" => Some(format!("without {name}")),
        Seen::Named(words) => Some(format!("with {words}")),
        Seen::Made(how) if !how.is_empty() => Some(how.clone()),
        _ => None,
    }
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
            }
        });
        let Inputs {
            notable,
            relation,
            settings,
            ..
        } = describe(&arguments.collect_vec());
        let all = notable.into_iter().chain(relation).chain(settings);
        all.map(|it| it.split_whitespace().join(" ")).join(", ")
    }

    #[test]
    fn arguments_are_described_by_what_stands_out_and_never_by_size() {
        #[rustfmt::skip]
        let examples: &[(&[&str], &str)] = &[
            (&[r#"a: "ab""#, r#"b: "ba""#], ""),
            (&[r#"self: "ab""#, r#"other: &"ab""#], "with equal inputs"),
            (&["a: 2", "count: 2"], ""),
            (&["input: &[0_u8; 0][..]", "out: &mut String::new()"], "with empty input"),
            (&["len: usize::MAX", "is_padded: false"], "with max len, without padded"),
            (&["len: usize::MAX / 2 + 1"], "with huge len"),
            (&["self: Rng::with_seed(2)", "range: ..=3"], "with only an inclusive end, with_seed"),
            (&["self: { let mut it = Stack::new(); it.push(2); it }"], "after push"),
            (&["self: Rule { op: Op::Tilde, minor: None }"], "with Tilde"),
            (&["step: -100_i16", "mode: Mode::Fast"], "with negative step, with i16, with Fast"),
            (&["pairs: vec![(5_usize, 1), (5, 2)]"], "with duplicate key"),
            (&["key1: 3", "key2: 2"], "with descending keys"),
            (&["self: Row::from_slice(&[2, 3])", "i: 3"], "past the end"),
            (&["f: |_| false"], "when callback returns false"),
            (&["r: FlakyIo::new(&[], &[(1, IoFault::Broken)])"], "when io fails"),
        ];
        for (arguments, expected) in examples {
            assert_eq!(phrases(arguments), *expected);
        }
    }
}
