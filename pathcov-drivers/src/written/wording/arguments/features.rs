//! Words for what stands out in one argument.

use itertools::Itertools;

use super::seen::Seen;
use super::{Argument, Given};

/// What a helper does to the call, by a word of its source.
const FAULTS: [(&str, &str); 9] = [
    ("::Interrupted", "when io is interrupted"),
    ("IoFault::Broken", "when io fails"),
    ("IoFault::Once", "when io fails once"),
    ("IoFault::", "with partial io"),
    ("PanickyIo", "from io"),
    ("PanickyValue::OnDrop", "with panicking items"),
    ("panic!", "from callback"),
    ("SizeHinted", "with custom size hint"),
    ("ShortWriter", "when the writer fails"),
];

pub fn fault(argument: &Argument) -> Option<String> {
    let found = FAULTS.iter().find(|it| argument.source.contains(it.0))?;
    Some(found.1.to_owned())
}

/// The words for an edge case.
pub fn edge(name: &str, seen: &Seen) -> Option<String> {
    let name = match seen {
        _ if name == "self" => "input",
        _ if name.len() > 1 || ["a", "b"].contains(&name) => name,
        Seen::Extreme(_) => "value",
        _ => "input",
    };
    let adjective = match seen {
        Seen::Extreme(words) => words,
        Seen::Range(kind) => return Some(kind.to_string()),
        Seen::List(items) if items.is_empty() => "empty",
        Seen::Text(text) if text.is_empty() => "empty",
        Seen::Text(text) if text.trim().is_empty() => "blank",
        Seen::Text(text) if !text.is_ascii() => "non ascii",
        _ => return None,
    };
    Some(format!("{adjective} {name}"))
}

/// What the test may be about, if its path says nothing.
pub fn oddity((argument, seen): &Given) -> Option<String> {
    let name = Some(&argument.name).filter(|it| it.len() > 2 && !argument.is_receiver);
    match seen {
        Seen::List(items) if !argument.is_receiver => Some(format!("with {}", keys(items)?)),
        Seen::Number(it) if it.starts_with("minus") => Some(format!("with negative {}", name?)),
        Seen::Answer(answer) => {
            let name = name.map_or("callback", String::as_str);
            Some(format!("when {name} returns {answer}"))
        }
        _ => None,
    }
}

/// Of a list of pairs, whose first halves are numbers.
fn keys(items: &[String]) -> Option<String> {
    let key = |item: &String| {
        let digits = item
            .strip_prefix('(')?
            .trim_start()
            .split(|it: char| !it.is_ascii_digit())
            .next()?;
        digits.parse::<usize>().ok()
    };
    let keys: Vec<usize> = items.iter().map(key).collect::<Option<_>>()?;
    let words = match () {
        _ if !keys.iter().all_unique() => "duplicate key",
        _ if !keys.is_sorted() => "unsorted keys",
        _ if *keys.last()? >= keys.len() => "gap in keys",
        _ => return None,
    };
    Some(words.into())
}
