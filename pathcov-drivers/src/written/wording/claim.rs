//! Words for what a call gave, read from the text that its test asserts.

use itertools::Itertools;
use pathcov_flow::tokens::words;
use pathcov_fuzzer::input::helpers::PURPOSEFUL_PANIC;

/// The first word of each claim. A name that has one after its subject makes that claim.
pub const VERBS: [&str; 7] = [
    "fails",
    "ignores",
    "panics",
    "propagates",
    "reports",
    "returns",
    "succeeds",
];

/// The most words that are taken from a message.
const MESSAGE_WORDS: usize = 5;
/// A panic has no other words to go by.
const PANIC_WORDS: usize = 7;
const PREPOSITIONS: [&str; 7] = ["after", "at", "before", "for", "in", "when", "while"];

/// What a test's name may say of its result.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Claim {
    /// Such as `reports invalid byte`. It may be empty.
    pub words: String,
    pub kind: ClaimKind,
    /// A longer form of a failure, with more of its message.
    pub detailed: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ClaimKind {
    /// An error, a panic or `None`.
    Failure,
    /// One of a few results: a variant, or a `bool`.
    Category,
    /// A number or a text. The words say at most that it is no failure.
    #[default]
    Value,
}

impl Claim {
    fn new(kind: ClaimKind, words: impl Into<String>, detailed: Option<String>) -> Claim {
        let words = words.into();
        Claim {
            words,
            kind,
            detailed,
        }
    }

    pub fn of_panic(message: &str) -> Claim {
        if message.contains(PURPOSEFUL_PANIC) {
            return Claim::new(ClaimKind::Failure, "propagates panic", None);
        }
        let opening = opening(message, PANIC_WORDS).filter(|it| !it.starts_with("assertion"));
        let detailed = opening.map(|it| format!("panics with {it}"));
        Claim::new(ClaimKind::Failure, "panics", detailed)
    }

    /// Of formatting, by the worker's text for how that ended.
    pub fn of_formatting(ending: &str) -> Claim {
        match ending {
            "Full" => Claim::new(ClaimKind::Failure, "propagates write error", None),
            "Failed" => Claim::new(ClaimKind::Failure, "fails", None),
            "Ignored" => Claim::new(ClaimKind::Category, "ignores write error", None),
            _ => Claim::default(),
        }
    }

    /// Of a value, by its `Debug` text or its pattern. A `Display` text is quoted.
    pub fn of_value(text: &str) -> Claim {
        let (head, inside) = match text
            .split_once(['(', '{'])
            .filter(|_| !text.starts_with(['"', '\'', '[']))
        {
            Some((head, inside)) => (
                head.trim(),
                inside.strip_suffix([')', '}']).unwrap_or(inside),
            ),
            None => (text, ""),
        };
        let name = head.rsplit("::").next().unwrap_or(head);
        match name {
            _ if string(text).is_some() => Claim::default(),
            "Err" => Claim::of_error(inside),
            "None" => Claim::new(ClaimKind::Failure, "returns none", None),
            "Ok" | "Some" => match Claim::of_value(inside) {
                claim if claim.kind != ClaimKind::Value => claim,
                _ if name == "Ok" => Claim::new(ClaimKind::Value, "succeeds", None),
                _ => Claim::new(ClaimKind::Value, "returns some", None),
            },
            "true" | "false" => Claim::new(ClaimKind::Category, format!("returns {name}"), None),
            "[]" => Claim::new(ClaimKind::Category, "returns nothing", None),
            // With fields it may be a struct, whose name says nothing new.
            _ if name.starts_with(char::is_uppercase) && (inside.is_empty() || head != name) => {
                Claim::new(ClaimKind::Category, format!("returns {name}"), None)
            }
            _ => Claim::default(),
        }
    }

    fn of_error(error: &str) -> Claim {
        let names = error.split(['"', '\'']).next().unwrap_or_default();
        let is_variant =
            |it: &&str| it.starts_with(char::is_uppercase) && !["None", "Some"].contains(it);
        let what = match string(error) {
            Some(message) => opening(&message, MESSAGE_WORDS),
            None => words(names).filter(is_variant).last().map(String::from),
        };
        let Some(what) = what else {
            return Claim::new(ClaimKind::Failure, "fails", None);
        };
        let what = if what == "Other" {
            "error".into()
        } else {
            what
        };
        let context = string(error).and_then(|it| context(&it, &what));
        let detailed = context.map(|it| format!("reports {what} {it}"));
        Claim::new(ClaimKind::Failure, format!("reports {what}"), detailed)
    }
}

fn string(source: &str) -> Option<String> {
    Some(syn::parse_str::<syn::LitStr>(source).ok()?.value())
}

/// The first clause of a message, if that is short or can be cut before a preposition.
fn opening(message: &str, most: usize) -> Option<String> {
    let clause = message.split([':', ',', ';', '(', '`', '"', '.']).next()?;
    let mut words = words(clause.split(" '").next()?).collect_vec();
    words.retain(|it| !["a", "an", "the"].contains(&it.to_lowercase().as_str()));
    // A value that follows is of this one input.
    words.pop_if(|it| it.parse::<u64>().is_ok());
    if words.len() > most {
        words.truncate(words.iter().position(|it| PREPOSITIONS.contains(it))?);
    }
    (1..=most).contains(&words.len()).then(|| words.join(" "))
}

/// Where a message says that its error lies, such as `in major version`, after its `opening`.
fn context(message: &str, opening: &str) -> Option<String> {
    let rest = message.split_once(opening)?.1.split(' ');
    let mut rest = rest.skip_while(|it| !PREPOSITIONS.contains(it));
    let preposition = rest.next()?.replace("while", "in");
    let rest = rest.filter(|it| !it.ends_with("ing") && *it != "the");
    let place = words(&rest.take(2).join(" ")).join(" ");
    (!place.is_empty()).then(|| format!("{preposition} {place}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_message_gives_its_opening_and_its_place() {
        let claim =
            Claim::of_value(r#"Err("bad digit 'x' while reading the port number of a URL")"#);
        assert_eq!(claim.detailed.unwrap(), "reports bad digit in port number");
    }

    #[test]
    fn a_claim_names_the_error_or_the_variant() {
        for (text, expected) in [
            ("Err(Slice(InvalidByte(4, 0)))", "reports InvalidByte"),
            ("Err(crate::Error::Empty { .. })", "reports Empty"),
            (r#"Err("missing quote: at 3")"#, "reports missing quote"),
            (
                r#"Err("invalid leading zero in patch version")"#,
                "reports invalid leading zero",
            ),
            ("Err(3)", "fails"),
            ("std::option::Option::None", "returns none"),
            ("Ok(Some(-2))", "succeeds"),
            ("Less", "returns Less"),
            ("Point { x: 1 }", ""),
            ("0.7777777777777777", ""),
        ] {
            assert_eq!(Claim::of_value(text).words, expected);
        }
    }
}
