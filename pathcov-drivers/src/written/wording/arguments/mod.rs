//! Words for what is special about a call's arguments, read from their source. None spells a text out.

mod features;
mod numbers;
mod relations;
mod seen;

use itertools::Itertools;

use seen::{NEW, Seen, see};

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

/// An argument, and what it makes.
type Given<'a> = (&'a Argument, Seen);

/// Phrases that are true of the arguments, each with its preposition.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Inputs {
    /// The edge cases that a person would name a test for, such as `with empty text`.
    pub notable: Option<String>,
    /// How two of them stand to each other, such as `with equal inputs`.
    pub relation: Option<String>,
    /// Whatever else may tell this call from another, the best first.
    pub others: Vec<String>,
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
    // What a collection was filled with is seldom the point of a call of its method.
    let oddities = (read_only.iter().copied().filter(is_given))
        .flat_map(|(it, seen)| features::oddities(&it.name, seen));
    let settings = seen.iter().filter_map(|(it, seen)| setting(&it.name, seen));
    let holds = seen
        .iter()
        .filter(|it| it.0.is_receiver && read_only.iter().all(|it| !it.0.is_receiver));
    let holds = holds
        .filter_map(|(it, seen)| size(it, seen))
        .map(|(count, unit)| format!("on {}", counted(count, unit)));
    let mut given = arguments
        .iter()
        .filter(|it| !it.is_receiver && !it.is_changed);
    let kinds = match (given.next(), given.next()) {
        // A longer name says what the number is for.
        (Some(only), None) if only.name.len() <= 2 => numbers::kinds(&only.source),
        _ => Vec::new(),
    };
    let numbers = read_only.iter().filter_map(|(it, seen)| match seen {
        Seen::Number(number) if it.name.len() > 2 && !it.is_receiver => {
            Some(format!("with {} {number}", it.name))
        }
        _ => None,
    });
    let others = (relations::overlap(&read_only).into_iter().chain(oddities))
        .chain(with(sizes))
        .chain(holds)
        .chain(kinds)
        .chain(numbers)
        .chain(settings);
    let texts = seen.iter().filter_map(|(_, seen)| match seen {
        Seen::Text(text) => Some(text.clone()),
        _ => None,
    });
    Inputs {
        notable: arguments.iter().find_map(features::fault).or(notable),
        relation: (relations::relation(&read_only))
            .or_else(|| relations::order(&read_only))
            .or_else(|| relations::place(&seen)),
        others: others.unique().collect(),
        texts: texts.collect(),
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

pub fn with(phrases: Vec<String>) -> Option<String> {
    (!phrases.is_empty()).then(|| format!("with {}", phrases.iter().take(2).join(" and ")))
}

fn counted(count: usize, unit: &str) -> String {
    match count {
        1 => format!("one {unit}"),
        _ => format!("{count} {unit}s"),
    }
}

fn size(argument: &Argument, seen: &Seen) -> Option<(usize, &'static str)> {
    let unit = match seen {
        _ if argument.is_bytes => "byte",
        Seen::Text(_) => "char",
        _ => "item",
    };
    Some((seen.items()?.len(), unit))
}

fn setting(name: &str, seen: &Seen) -> Option<String> {
    let flag = name.trim_start_matches("is_");
    match seen {
        Seen::Flag(true) => Some(format!("with {flag}")),
        Seen::Flag(false) => Some(format!("without {flag}")),
        Seen::Named(words) if words == "None" => Some(format!("without {name}")),
        Seen::Named(words) => Some(format!("with {words}")),
        Seen::Made(how) if how == NEW && name != "self" => Some(format!("with new {name}")),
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
                is_bytes: source.contains("u8"),
            }
        });
        let Inputs {
            notable,
            relation,
            others,
            ..
        } = describe(&arguments.collect_vec());
        let all = notable.into_iter().chain(relation).chain(others);
        all.map(|it| it.split_whitespace().join(" ")).join(", ")
    }

    #[test]
    fn arguments_are_described_by_what_stands_out_and_then_by_size() {
        #[rustfmt::skip]
        let examples: &[(&[&str], &str)] = &[
            (&[r#"a: "ab""#, r#"b: "ba""#], "with reordered inputs, with lengths 2 and 2"),
            (&["a: &vec![2_i32, 3]", "b: &vec![2]"], "when a starts with b, with lengths 2 and 1"),
            (&[r#"a: "abc""#, r#"b: "b""#], "when a contains b, with lengths 3 and 1"),
            (&["input: &[0_u8; 0][..]", "out: &mut String::new()"], "with empty input, with 0 bytes"),
            (&["len: usize::MAX", "is_padded: false"], "with max len, without padded"),
            (&[r#"s: "a%""#], "with trailing percent, with percent, with 2 chars"),
            (&["self: Rng::with_seed(2)", "range: ..=3"], "with only an inclusive end, with_seed 2"),
            (&[r#"self: "1d".parse::<Span>().unwrap()"#], "with 2 chars"),
            (&["self: { let mut it = Stack::new(); it.push(2); it }"], "after push"),
            (&["self: Rule { op: Op::Tilde, minor: None }"], "with Tilde without minor"),
            (&["a: &[0, 1]", "b: &[1, 0, 2]"], "with transposed items, with lengths 2 and 3"),
            (&["step: -100_i16", "mode: Mode::Fast"], "with negative step, with step minus 100, with Fast"),
            (&["pairs: vec![(5_usize, 1), (5, 2)]"], "with duplicate key, with 2 items"),
            (&["key1: 3", "key2: 2"], "with descending keys, with key1 3, with key2 2"),
            (&["self: Row::from_slice(&[2, 3])", "i: 3"], "past the end, on 2 items, with 1 digit number, with 3"),
            (&[r#"s: "2001-0a-03 04:05:06""#], "with letter at 6, with 19 chars"),
            (&["f: |_| false"], "when callback returns false"),
            (&["r: FlakyIo::new(&[], &[(1, IoFault::Broken)])"], "when io fails"),
        ];
        for (arguments, expected) in examples {
            assert_eq!(phrases(arguments), *expected);
        }
    }
}
