//! Words for how the arguments of a call stand to each other.

use std::cmp::Ordering;

use itertools::Itertools;

use super::super::terms::is_index;
use super::{Argument, Given};

/// The name and the items of each sequence, if there are two.
fn pair<'a>(arguments: &[&Given<'a>]) -> Option<[(&'a str, Vec<String>); 2]> {
    let sequences =
        (arguments.iter()).filter_map(|(it, seen)| Some((it.name.as_str(), seen.items()?)));
    sequences.collect_array()
}

/// What two sequences have in common, where they have no [`relation`].
pub fn overlap(arguments: &[&Given]) -> Option<String> {
    let [(a, first), (b, second)] = pair(arguments).filter(|_| relation(arguments).is_none())?;
    let shared = |own: &[String], other: &[String]| {
        own.iter()
            .filter(|it| other.contains(it))
            .unique()
            .join(" ")
    };
    let words = match () {
        _ if first.windows(second.len().max(1)).any(|it| it == second) => {
            return Some(format!("when {a} contains {b}"));
        }
        _ if second.windows(first.len().max(1)).any(|it| it == first) => {
            return Some(format!("when {b} contains {a}"));
        }
        _ if first.first()? == second.first()? => "common prefix",
        _ if shared(&first, &second) != shared(&second, &first) => "transposed items",
        _ if first.last() == second.last() => "common suffix",
        _ => "partial overlap",
    };
    Some(format!("with {words}"))
}

/// How two sequences stand to each other.
pub fn relation(arguments: &[&Given]) -> Option<String> {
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

/// The order of two numbers of one kind, such as `key1` and `key2`.
pub fn order(arguments: &[&Given]) -> Option<String> {
    let stem = |it: &Argument| {
        it.name
            .trim_end_matches(|c: char| c.is_ascii_digit() || c == '_')
            .to_owned()
    };
    let numbers = arguments
        .iter()
        .filter_map(|(it, seen)| Some((stem(it), seen.integer()?)));
    let [(name, first), (other, second)] = numbers.collect_array()?;
    let adjective = match first.cmp(&second) {
        Ordering::Less => "ascending",
        Ordering::Equal => "equal",
        Ordering::Greater => "descending",
    };
    match (name.as_str(), other.as_str()) {
        ("a", "b") | ("i", "j") | ("lhs", "rhs") => Some(format!("with {adjective} inputs")),
        _ => (name == other).then(|| format!("with {adjective} {name}s")),
    }
}

/// Where an index lies in the receiver.
pub fn place(arguments: &[Given]) -> Option<String> {
    let (_, receiver) = arguments.iter().find(|it| it.0.is_receiver)?;
    // Pairs have keys of their own.
    let items = receiver
        .items()
        .filter(|it| !it.iter().any(|it| it.starts_with('(') || !it.is_ascii()))?;
    let indices = arguments.iter().filter(|it| is_index(&it.0.name));
    let index = indices.exactly_one().ok()?.1.integer()?;
    let words = match items.len() as i64 - index {
        ..0 => "past the end",
        0 => "at the end",
        _ if index == 0 => "at the start",
        1 => "at the last item",
        _ => "in the middle",
    };
    Some(words.to_owned())
}
