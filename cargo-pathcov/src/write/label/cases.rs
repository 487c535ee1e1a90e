//! Puts together the words after a name's subject: what the call gives, and in which case.

use itertools::Itertools;
use pathcov_drivers::wording::{Claim, ClaimKind, Clarity, Docs, Inputs};

use super::path::{Phrase, Phrases};

/// Two conditions are named together if that takes no more characters than this.
const MAX_PAIR: usize = 36;

/// Each is true of the test, and the best is first. `is_direct`: the test calls the function that
/// `path` lies in, and not a caller. `docs` are those of what it calls.
pub fn cases(
    path: &Phrases,
    is_direct: bool,
    docs: &Docs,
    claim: &Claim,
    inputs: &Inputs,
) -> Vec<String> {
    let is_failure = claim.kind == ClaimKind::Failure;
    let verb = match claim.kind {
        ClaimKind::Value => "",
        _ => &claim.words,
    };
    // A failure is named for its cause, which is the last outcome.
    let first = path.telling.first();
    let cause = match (is_failure, is_direct) {
        (true, true) => path.last.as_ref(),
        (true, false) => first.filter(|it| it.is_last),
        (false, _) => first,
    };
    let clarity = |it: &Phrase| match it.clarity(is_direct) {
        Clarity::Negative if !verb.is_empty() && it.is_last => Clarity::Inner,
        clarity => clarity,
    };
    let is_clear = |it: &&Phrase| clarity(it) <= Clarity::Inner;
    let other = |it: &&Phrase| {
        // Two conditions on one value mostly say the same.
        let subject = |it: &Phrase| {
            it.words
                .split_once("_is_")
                .or(it.words.split_once("_at_"))
                .map(|it| it.0.to_owned())
        };
        cause.is_some_and(|cause| {
            cause.outcome != it.outcome && (subject(it).is_none() || subject(it) != subject(cause))
        })
    };
    let second = path.telling.iter().filter(other).find(is_clear);
    let conditions: Vec<String> = cause.filter(is_clear).map_or(Vec::new(), |cause| {
        let verb = if cause.is_last { verb } else { "" };
        let alone = match cause.words.strip_suffix("_fails").filter(|_| is_failure) {
            Some(source) if verb == "fails" => format!("propagates error from {source}"),
            Some(source) => format!("{verb} from {source}"),
            None => format!("{verb} {}", said(&[cause])),
        };
        let pair = second.map(|second| said(&[cause, second]));
        let is_short = |it: &&String| it.len() <= MAX_PAIR && !is_failure;
        let early = pair
            .iter()
            .filter(is_short)
            .map(|it| format!("{verb} {it}"));
        let late = pair.iter().map(|it| format!("{verb} {it}"));
        early.chain([alone]).chain(late).collect()
    });
    // `with empty inputs` says more than `when b is empty` does.
    let says_more = |it: &Phrase| {
        (it.words.ends_with("empty") || it.words.starts_with("no ")) && inputs.notable.is_some()
    };
    let is_outer = cause.is_some_and(|it| clarity(it) == Clarity::Outer && !says_more(it));
    let (outer, inner) = conditions.split_at(if is_outer { conditions.len() } else { 0 });

    let given = |it: &String| format!("{verb} {it}");
    let relation = inputs.relation.iter().filter(|_| !is_failure);
    let notable = inputs
        .notable
        .iter()
        .chain(relation)
        .map(given)
        .collect_vec();
    let documented = match verb {
        "returns none" => docs.none.as_ref(),
        "returns true" => docs.truth.as_ref(),
        _ => None,
    };
    let message = claim.detailed.iter().filter(|_| verb == "panics").cloned();
    let remark = cause.and_then(|it| it.remark.as_ref()?.case.as_ref());
    // What the branch does is not why the call fails.
    let remark = remark.filter(|it| !is_failure || it.starts_with("when "));
    let keyword = cause.and_then(|it| keyword(it, inputs));
    let mut cases = keyword.iter().map(given).collect_vec();
    cases.extend_from_slice(outer);
    cases.extend(documented.map(given).into_iter().chain(message));
    cases.extend(remark.map(given));
    // An error that says where it lies needs no variable's name.
    let located = claim
        .detailed
        .as_ref()
        .filter(|it| is_failure && it.contains(" at "));
    cases.extend(
        located
            .into_iter()
            .chain(&notable)
            .chain(inner.iter().filter(|_| located.is_none()))
            .cloned(),
    );
    cases.extend((is_failure && verb.contains(' ')).then(|| verb.to_owned()));
    let is_telling = |it: &String| {
        let has_place =
            it.contains(" at ") || is_failure && !it.ends_with(|c: char| c.is_ascii_digit());
        has_place || it.starts_with("writes")
    };
    cases.extend(claim.detailed.clone().filter(is_telling));
    let shortest = conditions.iter().min_by_key(|it| it.len());
    for start in located.or(notable.first()).into_iter().chain(shortest) {
        cases.extend(inputs.others.iter().map(|it| joined(start, it)));
    }
    cases.extend(inputs.others.iter().map(given));
    cases.extend(claim.detailed.clone().filter(|_| is_failure));
    let simple = inputs.others.iter().filter(|it| !it.contains(" and "));
    let pairs = simple.tuple_combinations();
    cases.extend(pairs.map(|(one, other)| joined(&given(one), other)));
    if let Some((start, cause)) = conditions.first().zip(cause) {
        cases.push(format!("{start} {}", cause.times));
    }
    cases.extend(first.filter(|it| clarity(it) < Clarity::Obscure).map(|it| {
        format!(
            "{} {}",
            said(&[it]),
            if is_failure { "fails later" } else { "" }
        )
    }));
    cases.extend((!claim.words.is_empty()).then(|| claim.words.clone()));
    cases.extend(claim.detailed.clone());
    cases.push(String::new());
    cases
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

fn joined(first: &str, second: &str) -> String {
    if first.ends_with(second) {
        return first.to_owned();
    }
    match second
        .strip_prefix("with ")
        .filter(|_| first.contains("with ") && !first.contains("starts with"))
    {
        Some(rest) => format!("{first} and {rest}"),
        None => format!("{first} {second}"),
    }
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
    /// follow each other. Its test has the argument `"a&"`.
    fn label(
        decisions: &[(DecisionKind, &str)],
        path: &[u64],
        rivals: &[&[u64]],
        result: &str,
    ) -> (String, String) {
        let decision = |(index, &(kind, text)): (usize, &(_, &str))| Decision {
            kind,
            source: Excerpt {
                text: text.into(),
                region: Region::default(),
            },
            next: match index + 1 < decisions.len() {
                true => [Next::Decision(DecisionId(index + 1)); 2],
                false => [Next::Return; 2],
            },
            depth: 0,
            reaching_definitions: Vec::new(),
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
            others: vec!["with 2 chars".into()],
            texts: vec!["a&".into()],
            ..Inputs::default()
        };
        let cases = cases(
            &phrases,
            true,
            &Docs::default(),
            &Claim::of_value(result),
            &inputs,
        );
        (snake(&cases[0], usize::MAX), phrases.comment(None))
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
    fn the_arguments_stand_for_a_decision_that_only_the_body_explains() {
        for (kind, text) in [
            (Condition, "items[i - 1] == items[j]"),
            (Condition, "lo >= t"),
            (Let, "let Some(x) = list.pop()"),
            (Let, "let Some(x) = scan(text)"),
            (Condition, "leftover_index < 2"),
            (Condition, "self.used == 0"),
            (Condition, "sim > 0.7"),
            (For, "for i in 0..n"),
            (For, "for entry in &mut self.entries"),
        ] {
            assert_eq!(
                label(&[(kind, text)], &[1, 1, 0], &[], "3"),
                ("with_2_chars".into(), String::new()),
                "{text}"
            );
        }
    }

    #[test]
    fn a_failure_is_named_for_the_outcome_that_ended_the_call() {
        let decisions = [(Condition, "month == 4"), (Condition, "text[4] != b'-'")];
        let (name, _) = label(
            &decisions,
            &[1, 1, 0, 1, 0],
            &[&[1, 0, 1, 1, 0], &[1, 0, 1, 0, 1]],
            "Err(BadFormat)",
        );
        assert_eq!(name, "reports_bad_format_without_minus_at_4");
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
