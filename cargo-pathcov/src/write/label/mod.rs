//! Names a case for its result, and for its path or its arguments, in the source's words.

mod cases;
mod grouping;
mod path;

use std::cmp::Reverse;

use heck::ToSnakeCase;
use itertools::Itertools;
use pathcov::vector::PathVector;
use pathcov_drivers::Test;
use pathcov_drivers::wording::{self, ClaimKind, Docs, Outcomes, Remarks, Vocabulary};
use pathcov_flow::graph::OutcomeId;
use pathcov_flow::lower::Unit;
use pathcov_flow::source::{Crate, Function};
use pathcov_report::{Mutant, clip};

use cases::Wordings;
pub use grouping::{Member, tests};
use path::{Phrases, Source, clause, describe};

/// The most characters that a name takes from one decision, and the most that it should have in all.
const MAX_PHRASE: usize = 32;
const MAX_NAME: usize = 72;

/// What a test of one case is called, and the comment above the case.
#[derive(Clone)]
pub struct Label {
    /// The words for the function that the test calls.
    subject: String,
    wordings: Wordings,
    /// The name of the test that it succeeds.
    inherited: Option<String>,
    path: Phrases,
    /// What a name may say of the result.
    claims: Vec<String>,
    /// The function that the comment speaks of.
    function: String,
    /// Any text.
    pub comment: String,
}

impl Label {
    fn new(krate: &Crate, unit: &Unit, case: Option<String>, comment: String) -> Label {
        let function = &krate.functions[unit.function.0];
        Label {
            subject: subject(function),
            function: short_name(function),
            wordings: Wordings {
                own: case,
                ..Wordings::default()
            },
            inherited: None,
            path: Phrases::default(),
            claims: Vec::new(),
            comment,
        }
    }

    /// The label of `test`, which takes the path by calling `entry`. Its `last` call of the unit took that one.
    pub fn of_test(mut self, entry: &Function, test: &Test, last: &PathVector) -> Label {
        self.subject = subject(entry);
        let (is_direct, mut docs) = (short_name(entry) == self.function, Docs::of(entry));
        // The path is then that of a call which only sets a value up.
        if is_direct && self.path.vector != *last {
            self.path = Phrases::default();
        }
        // Such as `creates Parser`, for `Parser::new`.
        docs.action.take_if(|it| {
            let object = snake(it.split_once(' ').unwrap_or_default().1, usize::MAX);
            self.subject.starts_with(object.trim_start_matches("new_"))
        });
        let mut wordings = cases::wordings(&self.path, is_direct, &docs, &test.claim, &test.inputs);
        if self.comment.is_empty() && !wordings.is_of_arguments {
            let callee = (!is_direct).then_some(self.function.as_str());
            self.comment = self
                .path
                .comment(callee, test.claim.kind == ClaimKind::Failure);
        }
        let propagates = (test.claim.words == "fails").then(|| "propagates".to_owned());
        self.claims = [&test.claim.words, &wordings.general]
            .into_iter()
            .chain(&propagates)
            .chain(&test.claim.detailed)
            .cloned()
            .collect();
        if test.needs_64_bits {
            wordings
                .settings
                .insert(0, format!("{} on 64 bits", test.claim.words));
        }
        wordings.own = self.wordings.own.or(wordings.own);
        Label { wordings, ..self }
    }

    /// Takes over the `name` and the `comment` of an earlier test, if they are true of the `paths` too.
    pub fn succeed(&mut self, name: &str, comment: &str, paths: &[(&Outcomes, &PathVector)]) {
        let clauses = paths.iter().flat_map(|&(said, path)| {
            let taken =
                OutcomeId::all(path.len()).filter(|&it| it.decision().is_some() && path[it] > 0);
            taken.map(move |outcome| clause(said, path, outcome))
        });
        let longest_first = clauses.sorted_by_key(|it| Reverse(it.len()));
        let outcomes = comment
            .strip_prefix("When ")
            .or(comment.split_once(", where ").map(|it| it.1));
        let rest = longest_first.fold(outcomes.unwrap_or_default().to_owned(), |rest, it| {
            rest.replace(&it, "")
        });
        if rest.split_whitespace().all(|word| word == "and") {
            self.comment = comment.into();
            if self.is_true(name) {
                self.inherited = Some(name.into());
            }
        }
    }

    /// Whether `name` says nothing of the result that is not so.
    fn is_true(&self, name: &str) -> bool {
        let case = name
            .strip_prefix(&self.subject)
            .unwrap_or_default()
            .trim_start_matches('_');
        let starts_with = |words: &str| {
            !words.is_empty() && format!("{case}_").starts_with(&(snake(words, usize::MAX) + "_"))
        };
        !wording::VERBS.into_iter().any(starts_with) || self.claims.iter().any(|it| starts_with(it))
    }

    /// The identifier that has `words` after the subject, unless that is too long to read.
    fn name(&self, words: &str) -> Option<String> {
        let name = match snake(words, usize::MAX) {
            words if words.is_empty() => self.subject.clone(),
            words => format!("{}_{words}", self.subject),
        };
        let longest = MAX_NAME.max(self.subject.len() + MAX_PHRASE + MAX_PHRASE / 4);
        (name.len() <= longest).then_some(name)
    }
}

/// Describes `path` by what tells it from `rivals`, the unit's other known paths.
pub fn of(krate: &Crate, unit: &Unit, path: &PathVector, rivals: &[PathVector]) -> Label {
    let function = &krate.functions[unit.function.0];
    let source = Source {
        said: Outcomes::new(function, &unit.graph),
        remarks: Remarks::new(function, &krate.files[function.file.0]),
        names: Vocabulary::new(krate, function),
    };
    Label {
        path: describe(&source, path, rivals),
        ..of_result(krate, unit)
    }
}

/// Describes a test that is there only for its result.
pub fn of_result(krate: &Crate, unit: &Unit) -> Label {
    Label::new(krate, unit, None, String::new())
}

/// Describes a test by a mutant of `unit` that it kills.
pub fn of_killer(
    krate: &Crate,
    unit: &Unit,
    Mutant {
        line,
        column,
        change,
        ..
    }: &Mutant,
) -> Label {
    let function = &krate.functions[unit.function.0];
    let file = krate.files[function.file.0].written();
    let code = file.lines(*line..=*line).trim_end_matches('{').trim();
    let words = wording::at(function, *line, *column);
    let case = words.map(|it| format!("checks {}", snake(&it, MAX_PHRASE)));
    let comment = format!("Fails if you {change} in `{}`", clip(code, 120));
    Label::new(krate, unit, case, comment)
}

fn short_name(function: &Function) -> String {
    (function
        .owner_name()
        .into_iter()
        .chain([function.own_name()]))
    .join("::")
}

/// The start of a test's name.
pub fn subject(function: &Function) -> String {
    let name = snake(&wording::function(function), MAX_NAME);
    match name.starts_with(|c: char| c.is_ascii_alphabetic()) {
        true => name,
        false => format!("call_{name}"),
    }
}

/// As many whole words as fit, and only of ASCII, which no lint objects to.
fn snake(text: &str, width: usize) -> String {
    let mut text = text.replace(|c: char| !c.is_ascii(), " ").to_snake_case();
    if text.len() > width {
        text.truncate(text[..=width].rfind('_').unwrap_or(width));
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    pub fn label(wordings: Wordings) -> Label {
        Label {
            subject: "parse".into(),
            wordings,
            inherited: None,
            path: Phrases::default(),
            claims: vec!["returns true".into()],
            function: "parse".into(),
            comment: String::new(),
        }
    }

    #[test]
    fn a_refreshed_test_keeps_its_name_unless_that_claims_the_old_result() {
        for (name, is_kept) in [
            ("parse_when_empty", true),
            ("parse_returns_true_for_a", true),
            ("parse_returns_false_for_a", false),
        ] {
            let mut label = label(Wordings::default());
            label.succeed(name, "", &[]);
            assert_eq!(label.inherited.is_some(), is_kept, "{name}");
        }
    }
}
