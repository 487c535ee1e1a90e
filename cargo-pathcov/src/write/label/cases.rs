//! Puts together the words after a name's subject: what the call gives, and in which case.

use itertools::Itertools;
use pathcov_drivers::wording::{Claim, ClaimKind, Clarity, Docs, Inputs};

use super::path::{Phrase, Phrases};

/// Two conditions are named together if that takes no more characters than this.
const MAX_PAIR: usize = 36;

/// What may follow the subject in a test's name. Each is true of the test.
#[derive(Clone, Default)]
pub struct Wordings {
    /// With a case that any caller knows, which is worth a test of its own.
    pub own: Option<String>,
    /// With a case that takes a look at the function's body.
    pub inner: Option<String>,
    /// With no case: what the call gives or does. It may be empty.
    pub general: String,
    /// With how the arguments were made, which the path may not depend on.
    pub settings: Vec<String>,
    /// Whether `own` has words of the arguments only, beside which the path would confuse.
    pub is_of_arguments: bool,
}

/// `is_direct`: the test calls the function that `path` lies in, and not a caller, whose reader knows
/// none of its variables. `docs` are those of what it calls.
pub fn wordings(
    path: &Phrases,
    is_direct: bool,
    docs: &Docs,
    claim: &Claim,
    inputs: &Inputs,
) -> Wordings {
    let is_failure = claim.kind == ClaimKind::Failure;
    let verb = match claim.kind {
        ClaimKind::Value => "",
        _ => &claim.words,
    };
    let given = |it: &String| format!("{verb} {it}");
    let point = path.point(is_direct, is_failure);
    // A call that gives a value for an index at the end, as `insert` does, takes that to be in range.
    let is_at_end = |it: &Phrase| {
        verb.is_empty()
            && it.words.ends_with("_is_out_of_range")
            && it.clause.iter().any(|it| it.contains(">="))
    };
    let named = point.filter(|it| is_direct && !is_at_end(it));
    // An error's name may say it already.
    let is_said = |word: &str| verb.to_lowercase().ends_with(word);
    let named = named.filter(|it| !(is_failure && it.words.rsplit('_').take(1).any(is_said)));
    let condition = named.and_then(|it| condition(path, it, verb, is_failure));
    // `with empty inputs` says more than `when b is empty` does.
    let says_more = |it: &Phrase| {
        (it.words.ends_with("empty") || it.words.starts_with("no ")) && inputs.notable.is_some()
    };
    let is_outer = named.is_some_and(|it| it.clarity == Clarity::Outer && !says_more(it));
    let documented = match verb {
        "returns none" => docs.none.as_ref(),
        "returns true" => docs.truth.as_ref(),
        _ => None,
    };
    let message = claim.detailed.clone().filter(|_| verb == "panics");
    let of_path = (condition.clone().filter(|_| is_outer))
        .or(documented.map(given))
        .or(message);
    let is_new = |it: &&String| {
        let adjective = it.split(' ').nth(1).unwrap_or_default();
        // A fault may never have come.
        let is_of_failure = it.starts_with("from ") || it.ends_with("fails");
        is_failure >= is_of_failure
            && (!verb.to_lowercase().contains(adjective) || it.ends_with("fails"))
    };
    let notable = inputs.notable.as_ref().filter(is_new).map(given);
    let remark = point.and_then(|it| it.remark.as_ref()?.case.as_ref());
    let keyword = point.and_then(|it| keyword(it, inputs));
    let general = match (&docs.action, claim.kind) {
        (Some(action), ClaimKind::Value) => action.clone(),
        _ => claim.words.clone(),
    };
    Wordings {
        is_of_arguments: of_path.is_none() && notable.is_some(),
        own: of_path.or(notable),
        inner: (keyword.as_ref().or(remark).map(given))
            .or(condition)
            .or(claim.detailed.clone())
            .or(inputs
                .relation
                .as_ref()
                .filter(|_| point.is_some())
                .map(given)),
        general,
        settings: inputs.settings.iter().map(given).collect(),
    }
}

/// The words for `point` if they are clear, and for a second outcome if both are short.
fn condition(path: &Phrases, point: &Phrase, verb: &str, is_failure: bool) -> Option<String> {
    let is_clear = |it: &Phrase| match it.clarity {
        Clarity::Negative => !verb.is_empty() && it.is_last && it.preposition == "without",
        clarity => clarity <= Clarity::Inner,
    };
    // Two conditions on one value mostly say the same.
    let subject = |it: &Phrase| {
        let halves = it.words.split_once("_is_").or(it.words.split_once("_at_"));
        halves.map(|it| it.0.to_owned())
    };
    let is_other = |it: &Phrase| {
        point.outcome != it.outcome && (subject(it).is_none() || subject(it) != subject(point))
    };
    let second = path.telling.iter().find(|it| is_other(it) && is_clear(it));
    let pair = second.map(|second| said(&[point, second]));
    let case = match point.words.strip_suffix("_fails").filter(|_| is_failure) {
        _ if !is_clear(point) => return None,
        Some(source) if verb == "fails" => return Some(format!("propagates error from {source}")),
        Some(source) if let Some(part) = source.strip_prefix("write_") => {
            format!(
                "at {}",
                part.trim_start_matches("str_").trim_start_matches("char_")
            )
        }
        Some(source) => format!("from {source}"),
        None => (pair.filter(|it| it.len() <= MAX_PAIR && !is_failure)).unwrap_or(said(&[point])),
    };
    Some(format!("{verb} {case}"))
}

/// The one among the literals of a pattern that the arguments have.
fn keyword(phrase: &Phrase, inputs: &Inputs) -> Option<String> {
    let is_given = |it: &&(String, String)| inputs.texts.iter().any(|text| text.contains(&it.0));
    let (_, words) = phrase
        .spellings
        .iter()
        .filter(is_given)
        .max_by_key(|it| it.0.len())?;
    Some(format!("with {words}"))
}

/// In the order of the source.
fn said(phrases: &[&Phrase]) -> String {
    let mut preposition = "";
    let phrases = phrases.iter().sorted_by_key(|it| it.outcome).map(|it| {
        match std::mem::replace(&mut preposition, it.preposition) == it.preposition {
            true => it.words.clone(),
            false => format!("{} {}", it.preposition, it.words),
        }
    });
    phrases.unique().join(" and ")
}

#[cfg(test)]
mod tests {
    use pathcov_drivers::wording::{Outcomes, Remarks, Vocabulary};
    use pathcov_flow::graph::DecisionKind::{self, Arm, Condition, For, Let, Try};
    use pathcov_flow::graph::{Decision, DecisionId, Excerpt, Graph, Next, Region};

    use super::super::{path, snake};
    use super::*;

    /// The best case and the comment, for a function of `text`, `items` and `b` whose decisions
    /// follow each other, some after a definition and a `;`. Its test has the argument `"a&"`.
    fn label(
        decisions: &[(DecisionKind, &str)],
        path: &[u64],
        rivals: &[&[u64]],
        result: &str,
    ) -> (String, String) {
        let excerpt = |text: &str| Excerpt {
            text: text.into(),
            region: Region::default(),
        };
        let decision = |(index, &(kind, text)): (usize, &(_, &str))| Decision {
            kind,
            source: excerpt(text.rsplit("; ").next().unwrap()),
            next: match index + 1 < decisions.len() {
                true => [Next::Decision(DecisionId(index + 1)); 2],
                false => [Next::Return; 2],
            },
            depth: 0,
            reaching_definitions: Vec::from_iter(text.split_once("; ").map(|it| excerpt(it.0))),
            expansion: String::new(),
        };
        let graph = Graph {
            entry: Next::Return,
            decisions: decisions.iter().enumerate().map(decision).collect(),
            unsettled_macros: Vec::new(),
        };
        let rivals = rivals.iter().map(|rival| rival.to_vec()).collect_vec();
        let source = path::Source {
            said: Outcomes::of_graph(&graph),
            remarks: Remarks::default(),
            names: Vocabulary {
                parameters: ["text", "items", "index", "b"].map(String::from).into(),
                public: ["minor", "config"].map(String::from).into(),
                helpers: ["scan".into()].into(),
            },
        };
        let phrases = path::describe(&source, &path.to_vec(), &rivals);
        let inputs = Inputs {
            texts: vec!["a&".into()],
            ..Inputs::default()
        };
        let claim = Claim::of_value(result);
        let words = wordings(&phrases, true, &Docs::default(), &claim, &inputs);
        let best = words.own.or(words.inner).unwrap_or(words.general);
        (
            snake(&best, usize::MAX),
            phrases.comment(None, claim.kind == ClaimKind::Failure),
        )
    }

    #[test]
    fn each_kind_of_decision_reads_as_words() {
        #[rustfmt::skip]
        let examples = [
            (Condition, "self.len() >= -1", [1, 0, 1], "when_len_below_minus_1"),
            (Condition, "!text.is_empty()", [1, 1, 0], "when_text_is_not_empty"),
            (Condition, "unit == \"%\"", [1, 1, 0], "when_unit_is_percent"),
            (Condition, "self.config.encode_padding()", [1, 0, 1], "without_encode_padding"),
            (Condition, "c.is_whitespace()", [1, 1, 0], "on_whitespace"),
            (Let, "let Some(x) = self.slots.get(index)", [1, 0, 1], "when_index_is_out_of_range"),
            (Condition, "index < self.slots.len()", [1, 1, 0], "when_index_is_in_range"),
            (Condition, "index < self.slots.len()", [1, 0, 1], ""),
            (Let, "let Some(&Slot::Taken(_)) = self.slots.last()", [1, 1, 0], "when_slot_is_taken"),
            (Let, "let None = self.minor", [1, 1, 0], "without_minor"),
            (Condition, "self.capacity() - self.len < b", [1, 1, 0], "when_there_is_no_room"),
            (Try, "total.checked_mul(10)?", [1, 0, 1], "on_overflow"),
            (Let, "let '|' | '&' | ';' = b", [1, 1, 0], "with_ampersand"),
            (Let, "let '0'..='9' = c", [1, 1, 0], "on_digit"),
            (Arm, "'é' | '+'", [1, 1, 0], "on_u00e9_or_plus"),
            (For, "for x in items.iter()", [1, 4, 1], "with_several_items"),
            (For, "for x in items", [1, 0, 1], "with_no_items"),
            (Try, "text.parse()?", [1, 0, 1], "when_text_parse_fails"),
        ];
        for (kind, text, path, expected) in examples {
            assert_eq!(label(&[(kind, text)], &path, &[], "3").0, expected);
        }
    }

    #[test]
    fn nothing_is_said_of_a_decision_that_only_the_body_explains() {
        for (kind, text) in [
            (Condition, "items[i - 1] == items[j]"),
            (Condition, "lo >= t"),
            (Let, "let Some(x) = list.pop()"),
            (Let, "let Some(x) = scan(text)"),
            (Condition, "leftover_index < 2"),
            (Condition, "self.used == 0"),
            (Condition, "sim > 0.7"),
            (Condition, "let text = text.trim(); text.is_empty()"),
            (Condition, "b != Unit::Micros"),
            (For, "for i in 0..n"),
            (For, "for entry in &mut self.entries"),
        ] {
            assert_eq!(
                label(&[(kind, text)], &[1, 1, 0], &[], "3"),
                (String::new(), String::new()),
                "{text}"
            );
        }
    }

    #[test]
    fn a_failure_is_named_for_the_outcome_that_ended_the_call() {
        let decisions = [(Condition, "month == 4"), (Condition, "text[4] != b'-'")];
        let (name, comment) = label(
            &decisions,
            &[1, 1, 0, 1, 0],
            &[&[1, 0, 1, 1, 0], &[1, 0, 1, 0, 1]],
            "Err(BadFormat)",
        );
        assert_eq!(name, "reports_bad_format_without_minus_at_4");
        assert_eq!(comment, "When `text[4] != b'-'`");
    }

    #[test]
    fn a_call_with_an_argument_or_a_variable_that_has_changed_is_only_quoted() {
        let said = label(
            &[(Condition, "years -= 1; years == 4")],
            &[1, 1, 0],
            &[],
            "3",
        );
        assert_eq!(said, (String::new(), "When `years == 4`".into()));
        let said = label(&[(Condition, "items.contains(b)")], &[1, 1, 0], &[], "true");
        assert_eq!(
            said,
            ("returns_true".into(), "When `items.contains(b)`".into())
        );
    }

    #[test]
    fn a_label_has_only_the_outcomes_that_set_its_path_apart() {
        let decisions = [(Condition, "odd"), (Condition, "b > 1")];
        let (both, neither) = ([1, 1, 0, 1, 0], [1, 0, 1, 0, 1]);
        let said = |rivals: &[&[u64]]| {
            let (name, comment) = label(&decisions, &[1, 1, 0, 0, 1], rivals, "3");
            format!("{name}: {comment}")
        };
        assert_eq!(said(&[&both]), "when_b_at_most_1: When `b <= 1`");
        assert_eq!(
            said(&[&both, &neither]),
            "when_odd_and_b_at_most_1: When `odd` and `b <= 1`"
        );
    }
}
