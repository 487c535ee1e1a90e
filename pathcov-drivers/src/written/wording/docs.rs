//! The cases that a function's doc comment names.

use itertools::Itertools;
use pathcov_flow::source::Function;

const MOST_WORDS: usize = 6;

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Docs {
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
            none: condition("None"),
            truth: condition("true"),
        }
    }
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
        .filter(|it| !["a", "an", "the"].contains(it))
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
