//! Words for what stands out in one argument.

use itertools::Itertools;

use super::super::terms;
use super::Argument;
use super::seen::Seen;

/// The signs of a longer text are mostly those of its format.
const LONGEST_ODD_TEXT: usize = 16;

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

/// Each may be what the test is about, the likeliest first.
pub fn oddities(name: &str, seen: &Seen) -> Vec<String> {
    let name = if name == "self" { "input" } else { name };
    let words = match seen {
        Seen::Text(text) if text.len() > LONGEST_ODD_TEXT => stray_letter(text)
            .into_iter()
            .chain(long_number(text))
            .collect(),
        Seen::Text(text) => signs(text),
        Seen::List(items) => keys(items).into_iter().collect(),
        Seen::Number(it) if it == "0" && name.len() > 2 => vec![format!("zero {name}")],
        Seen::Number(it) if it.starts_with("minus") && name.len() > 2 => {
            vec![format!("negative {name}")]
        }
        Seen::Answer(answer) => {
            let name = if name.len() > 2 { name } else { "callback" };
            return vec![format!("when {name} returns {answer}")];
        }
        _ => Vec::new(),
    };
    words.iter().map(|it| format!("with {it}")).collect()
}

/// The characters of a text that are no letter or digit, and where they stand.
fn signs(text: &str) -> Vec<String> {
    let (Some(first), Some(last)) = (text.chars().next(), text.chars().last()) else {
        return Vec::new();
    };
    let mut words = Vec::new();
    if let (Some(name), false) = (terms::character(last), text.chars().all_equal()) {
        words.push(match text.len() - text.trim_end_matches(last).len() {
            1 => format!("trailing {name}"),
            2 => format!("trailing double {name}"),
            _ => format!("trailing run of {name}"),
        });
    }
    if let (Some(name), false) = (terms::character(first), text.chars().all_equal()) {
        words.push(format!("leading {name}"));
    }
    words.extend(long_number(text));
    let all = text
        .chars()
        .unique()
        .filter_map(terms::character)
        .collect_vec();
    words.extend(all.iter().rev().map(|it| it.to_string()));
    words.extend(
        all.iter()
            .tuple_combinations()
            .map(|(one, other)| format!("{one} and {other}")),
    );
    words
}

fn long_number(text: &str) -> Option<String> {
    let mut numbers = text.split(|it: char| !it.is_ascii_digit());
    numbers.any(|it| it.len() > 9).then(|| "long number".into())
}

/// The only small letter that stands alone, beside a digit.
fn stray_letter(text: &str) -> Option<String> {
    // Without separators it has no fields that should be numbers.
    text.matches([' ', '-', '.', '/', ':']).nth(1)?;
    let bytes = format!(" {text} ").into_bytes();
    let places = bytes.windows(3).positions(|it| {
        let sides = [it[0], it[2]];
        it[1].is_ascii_lowercase()
            && sides.iter().any(u8::is_ascii_digit)
            && !sides.iter().any(u8::is_ascii_alphabetic)
    });
    Some(format!("letter at {}", places.exactly_one().ok()?))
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
