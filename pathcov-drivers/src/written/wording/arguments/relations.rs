//! Words for how the arguments of a call stand to each other.

use std::cmp::Ordering;

use itertools::Itertools;

use super::super::terms::is_index;
use super::{Argument, Given};

/// Whether the call is given one value twice, and nothing else. Numbers have an [`order`].
pub fn equality(arguments: &[Argument]) -> Option<String> {
    let sources = arguments.iter().map(|it| it.source.trim_start_matches('&'));
    let [first, second] = sources.collect_array()?;
    (first == second && first.ends_with(['"', ']', ')', '}'])).then(|| "with equal inputs".into())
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
