//! What a function's doc comment says that it does, and the cases that it names.

use itertools::Itertools;
use pathcov_flow::source::Function;

const MOST_WORDS: usize = 6;
const ARTICLES: [&str; 3] = ["a", "an", "the"];

/// A summary that opens with one of these says what its function does.
#[rustfmt::skip]
const VERBS: &[&str] = &[
    "add", "append", "apply", "build", "calculate", "clear", "collect", "compare", "compute", "construct", "consume",
    "convert", "copy", "count", "create", "decode", "delete", "drop", "encode", "escape", "extend", "extract", "fill",
    "find", "flush", "format", "generate", "get", "give", "grow", "insert", "iterate", "join", "keep", "make", "merge",
    "move", "parse", "pop", "produce", "push", "quote", "read", "remove", "replace", "reserve", "reset", "resize",
    "retain", "retrieve", "return", "reverse", "set", "shorten", "shrink", "sort", "split", "store", "swap", "take",
    "toggle", "truncate", "turn", "update", "wrap", "write", "yield",
];
/// A summary may be cut before one of these. After one of the first kind, it goes on to another matter.
#[rustfmt::skip]
const JOINTS: [&[&str]; 2] = [
    &["and", "but", "if", "or", "so", "that", "unless", "using", "when", "where", "which", "while", "without"],
    &["as", "at", "between", "by", "for", "from", "in", "into", "of", "on", "over", "to", "with"],
];
/// No phrase ends in one of these.
#[rustfmt::skip]
const OPENERS: &[&str] = &["all", "each", "false", "given", "its", "many", "much", "new", "none", "number", "out", "true", "whether"];

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Docs {
    /// What it does, such as `removes all elements`.
    pub action: Option<String>,
    /// When it returns `None`, if they give one case.
    pub none: Option<String>,
    /// When it returns `true`.
    pub truth: Option<String>,
}

impl Docs {
    pub fn of(function: &Function) -> Docs {
        let lines = function.attrs.iter().filter_map(|it| match &it.meta {
            syn::Meta::NameValue(syn::MetaNameValue {
                path,
                value: syn::Expr::Lit(text),
                ..
            }) if path.is_ident("doc") => match &text.lit {
                syn::Lit::Str(text) => Some(text.value()),
                _ => None,
            },
            _ => None,
        });
        let mut prose = lines.take_while(|it| !it.contains("```"));
        Docs::new(&prose.join(" "))
    }

    fn new(text: &str) -> Docs {
        let text = text
            .replace(['`', '[', ']'], "")
            .split_whitespace()
            .join(" ");
        let condition = |result: &str| {
            let sentences = text.split(['.', '#']).filter(|it| it.contains(result));
            let sentence = sentences.exactly_one().ok()?.trim();
            let clause = match sentence.strip_prefix("If ") {
                Some(rest) if !rest.contains("otherwise") => {
                    rest.split_once(',').filter(|it| !it.1.contains(", "))?.0
                }
                _ => sentence.split_once(&format!("{result} if "))?.1,
            };
            Some(format!("when {}", case(&clause.to_lowercase())?))
        };
        Docs {
            action: action(&text),
            none: condition("None"),
            truth: condition("true"),
        }
    }
}

/// The verb of a summary in the third person, and as many of its phrases as fit.
fn action(text: &str) -> Option<String> {
    let clause = first_sentence(text)
        .split([',', ':', ';', '(', '#'])
        .next()?;
    let words = clause
        .split_whitespace()
        .filter(|it| !ARTICLES.contains(it))
        .collect_vec();
    let (verb, rest) = match &words[..] {
        [first, "and", second, rest @ ..] => (
            format!("{} and {}", third_person(first)?, third_person(second)?),
            rest,
        ),
        [first, rest @ ..] => (third_person(first)?, rest),
        [] => return None,
    };
    let object = rest.split(|it| JOINTS[0].contains(it)).next()?;
    // A comma may have cut a list short.
    let is_list = [", and ", ", or "]
        .iter()
        .any(|it| first_sentence(text).contains(it));
    let is_plain = |word: &&str| {
        word.starts_with(char::is_alphabetic)
            && word.chars().all(|it| it.is_ascii_alphanumeric() || it == '-')
            // The subject names that already.
            && !["this", "self"].contains(word)
    };
    let is_open = |word: &str| {
        OPENERS.contains(&word)
            || JOINTS[1].contains(&word)
            || word.ends_with("ed")
            || word.ends_with("ing") && word != "string"
    };
    let least = if verb == "returns" { 2 } else { 1 };
    let end = (least..=object.len().min(MOST_WORDS - 1)).rfind(|&end| {
        object
            .get(end)
            .map_or(!is_list, |next| JOINTS[1].contains(next))
            && object[..end].iter().all(is_plain)
            && !is_open(object[end - 1])
    })?;
    Some(format!("{verb} {}", object[..end].join(" ")))
}

fn third_person(word: &str) -> Option<String> {
    let word = word.to_lowercase();
    VERBS.iter().find_map(|&stem| {
        let verb = match stem.strip_suffix('y') {
            Some(start) => format!("{start}ies"),
            None if stem.ends_with("sh") => format!("{stem}es"),
            None => format!("{stem}s"),
        };
        (word == stem || word == verb).then_some(verb)
    })
}

pub(super) fn first_sentence(text: &str) -> &str {
    text.split(". ")
        .next()
        .unwrap_or(text)
        .trim()
        .trim_end_matches('.')
}

/// A clause in lower case without its articles, if that is a few plain words for one case.
pub(super) fn case(clause: &str) -> Option<String> {
    let words = clause
        .split_whitespace()
        .filter(|it| !ARTICLES.contains(it) && *it != "this")
        .collect_vec();
    let is_plain = |word: &&str| {
        word.chars().all(|it| it.is_ascii_alphanumeric()) && !["i", "or", "so", "we"].contains(word)
    };
    ((1..=MOST_WORDS).contains(&words.len()) && words.iter().all(is_plain)).then(|| words.join(" "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_summary_gives_its_verb_and_whole_phrases() {
        for (summary, expected) in [
            (
                "Remove all elements. It is quick.",
                Some("removes all elements"),
            ),
            (
                "Copies the rows into a new table of the same width",
                Some("copies rows into new table"),
            ),
            ("Pops an item and gives it back", Some("pops item")),
            ("Returns the value stored (if any)", None),
            ("Returns `true` if it is full", None),
            (
                "Remove and return the head of this list",
                Some("removes and returns head"),
            ),
            (
                "Counts the rows of cats, dogs, and mice",
                Some("counts rows"),
            ),
            ("A quick way to count", None),
        ] {
            assert_eq!(Docs::new(summary).action.as_deref(), expected);
        }
    }

    #[test]
    fn a_doc_comment_names_a_result_that_it_gives_one_case_for() {
        let none = |text| Docs::new(text).none;
        assert_eq!(
            none("Pops it, or gives `None` if the stack is empty.").unwrap(),
            "when stack is empty"
        );
        assert_eq!(
            none("If the key is vacant, then `None` is returned.").unwrap(),
            "when key is vacant"
        );
        assert_eq!(none("Gives `None` if it is empty or closed."), None);
        assert_eq!(
            Docs::new("Returns `true` if it is full.").truth.unwrap(),
            "when it is full"
        );
    }
}
