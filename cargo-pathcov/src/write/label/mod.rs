//! Names a test for its result, and for its path or its arguments, in the source's words.

mod cases;
mod path;

use std::cmp::Reverse;
use std::collections::HashSet;

use heck::ToSnakeCase;
use itertools::Itertools;
use pathcov::vector::PathVector;
use pathcov_drivers::Test;
use pathcov_drivers::wording::{self, Docs, Outcomes, Remarks, Vocabulary};
use pathcov_flow::graph::OutcomeId;
use pathcov_flow::lower::Unit;
use pathcov_flow::source::{Crate, Function};
use pathcov_report::{Mutant, clip};

use path::{Phrases, Source, clause, describe};

/// The most characters that a name takes from one decision, and the most that it should have in all.
const MAX_PHRASE: usize = 32;
const MAX_NAME: usize = 72;

/// What a test is called, and the comment above it.
#[derive(Clone)]
pub struct Label {
    /// The words for the function that the test calls.
    subject: String,
    /// The words that may follow, the best first. The later ones serve where a name is taken.
    cases: Vec<String>,
    path: Phrases,
    /// What a name may say of the result.
    claims: Vec<String>,
    /// The function that the comment speaks of.
    function: String,
    /// Any text.
    pub comment: String,
}

impl Label {
    pub fn new(krate: &Crate, unit: &Unit, cases: Vec<String>, comment: String) -> Label {
        let function = &krate.functions[unit.function.0];
        Label {
            subject: subject(function),
            function: short_name(function),
            cases,
            path: Phrases::default(),
            claims: Vec::new(),
            comment,
        }
    }

    /// The label of `test`, which takes the path by calling `entry`.
    pub fn of_test(mut self, entry: &Function, test: &Test) -> Label {
        self.subject = subject(entry);
        let is_direct = short_name(entry) == self.function;
        if self.comment.is_empty() {
            self.comment = self.path.comment((!is_direct).then_some(&self.function));
        }
        self.cases.extend(cases::cases(
            &self.path,
            is_direct,
            &Docs::of(entry),
            &test.claim,
            &test.inputs,
        ));
        let propagates = (test.claim.words == "fails").then(|| "propagates".to_owned());
        self.claims = [&test.claim.words]
            .into_iter()
            .chain(&propagates)
            .chain(&test.claim.detailed)
            .cloned()
            .collect();
        self
    }

    /// Takes over the `name` and the comment of an earlier `test`, if that is true of the `paths` too.
    pub fn succeed(&mut self, name: &str, test: &str, paths: &[(&Outcomes, &PathVector)]) {
        let lines = test
            .lines()
            .map_while(|line| line.trim().strip_prefix("// "));
        let comment = lines.collect_vec().join(" ");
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
            self.comment = comment;
            if self.is_true(name) {
                (self.subject, self.cases) = (name.into(), vec![String::new()]);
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

    /// Identifiers in snake case, the best first. Any that is long comes after those that are not.
    fn names(&self) -> Vec<String> {
        let names = self.cases.iter().map(|case| match snake(case, usize::MAX) {
            case if case.is_empty() => self.subject.clone(),
            case => format!("{}_{case}", self.subject),
        });
        let longest = MAX_NAME.max(self.subject.len() + MAX_PHRASE + MAX_PHRASE / 4);
        let names = names
            .filter(|it| !pathcov_flow::names::is_keyword(it))
            .unique();
        names.sorted_by_key(|it| it.len().max(longest)).collect()
    }
}

/// A name for each of `labels` that `is_free`. One that is true of another test too comes last,
/// since it does not say what sets this one apart.
pub fn names(labels: &[&Label], is_free: impl Fn(&str) -> bool) -> Vec<String> {
    let choices = labels.iter().map(|it| it.names()).collect_vec();
    let (claimants, mut taken) = (choices.iter().flatten().counts(), HashSet::new());
    let choose = |(label, own): (&&Label, &Vec<String>)| {
        let stem = own.first().unwrap_or(&label.subject);
        // The subject alone says less than a case that is shared.
        let ranked = own
            .iter()
            .sorted_by_key(|it| (**it == label.subject, claimants[it] > 1));
        let mut all = ranked
            .cloned()
            // A function's own name is taken.
            .chain((*stem == label.subject).then(|| format!("{stem}_works")))
            .chain((2..).map(|number| format!("{stem}_case_{number}")));
        all.find(|name| is_free(name) && taken.insert(name.clone()))
            .expect("numbers do not run out")
    };
    labels.iter().zip(&choices).map(choose).collect()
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
    Label::new(krate, unit, Vec::new(), String::new())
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
    let case = words.map_or("result".into(), |it| {
        format!("checks {}", snake(&it, MAX_PHRASE))
    });
    let comment = format!("Fails if you {change} in `{}`", clip(code, 120));
    Label::new(krate, unit, vec![case], comment)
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

    fn label(cases: &[&str]) -> Label {
        Label {
            subject: "parse".into(),
            cases: cases.iter().map(|it| it.to_string()).collect(),
            path: Phrases::default(),
            claims: vec!["returns 3".into()],
            function: "parse".into(),
            comment: String::new(),
        }
    }

    #[test]
    fn no_test_gets_a_name_that_fits_another_if_it_has_one_of_its_own() {
        let labels = [
            &["fails", "fails for a"][..],
            &["fails", "fails for b"],
            &["fails"],
            &["fails"],
        ]
        .map(label);
        assert_eq!(
            names(&labels.each_ref(), |_| true),
            [
                "parse_fails_for_a",
                "parse_fails_for_b",
                "parse_fails",
                "parse_fails_case_2"
            ]
        );
    }

    #[test]
    fn a_refreshed_test_keeps_its_name_unless_that_claims_the_old_result() {
        for (old, new) in [
            ("parse_when_empty", "parse_when_empty"),
            ("parse_returns_3_for_a", "parse_returns_3_for_a"),
            ("parse_returns_30_for_a", "parse_returns_3_for_a"),
        ] {
            let mut label = label(&["returns 3 for a"]);
            label.succeed(old, "", &[]);
            assert_eq!(label.names(), [new]);
        }
    }
}
