//! Words for the few outcomes that tell a path from the others.

use std::cmp::Reverse;

use itertools::Itertools;
use pathcov::vector::{PathVector, sibling};
use pathcov_drivers::wording::{self, Clarity, Outcomes, Remark, Remarks, Vocabulary};
use pathcov_flow::graph::{DecisionKind, Next, OutcomeId};
use pathcov_flow::tokens::words;
use pathcov_report::clip;

use super::{MAX_PHRASE, snake};

/// The most outcomes that describe a path.
const MAX_OUTCOMES: usize = 3;

/// The most characters that a comment gives to one of them.
const MAX_CLAUSE: usize = 64;

/// The most characters that a name takes from a condition, which is never cut.
const MAX_CONDITION: usize = 36;

/// An outcome is rare if at most one in so many other paths takes it.
const RARITY: usize = 3;

/// Of a longer `?`, a comment has only the function that is called.
const LONGEST_TRY: usize = 64;

/// An outcome as a name says it.
#[derive(Clone)]
pub struct Phrase {
    pub outcome: OutcomeId,
    pub clarity: Clarity,
    /// In a test that calls another function, whose reader knows none of this one's parameters.
    pub clarity_in_callee: Clarity,
    pub preposition: &'static str,
    pub words: String,
    /// Few of the function's other paths take it.
    pub is_rare: bool,
    /// The call ended after it.
    pub is_last: bool,
    /// As a comment says it, if that is short and has no count.
    pub clause: Option<String>,
    /// The comment that opens its branch.
    pub remark: Option<Remark>,
    /// The literals of its pattern, if that has several: as text, and as words.
    pub spellings: Vec<(String, String)>,
}

impl Phrase {
    /// In a test that calls its function, or else a caller.
    pub fn clarity(&self, is_direct: bool) -> Clarity {
        match is_direct {
            true => self.clarity,
            false => self.clarity.max(self.clarity_in_callee),
        }
    }
}

/// What a name may say of a path.
#[derive(Clone, Default)]
pub struct Phrases {
    /// Of the outcomes that set it apart, the most telling first.
    pub telling: Vec<Phrase>,
    pub vector: PathVector,
    /// Of the outcome that ended the call.
    pub last: Option<Phrase>,
}

impl Phrases {
    /// The outcome that a test is about. That of a failure is its cause.
    pub fn point(&self, is_direct: bool, is_failure: bool) -> Option<&Phrase> {
        let first = self.telling.first();
        match (is_failure, is_direct) {
            (true, true) => self.last.as_ref(),
            (true, false) => first.filter(|it| it.is_last),
            (false, _) => first,
        }
    }

    /// The outcomes that a reader can follow from the test, or else what the source says of one.
    /// `callee` is the function that they lie in, unless the test calls that itself.
    pub fn comment(&self, callee: Option<&str>, is_failure: bool) -> String {
        let is_direct = callee.is_none();
        let Some(point) = self.point(is_direct, is_failure) else {
            return String::new();
        };
        let is_clear = |it: &&Phrase| match it.clarity(is_direct) {
            Clarity::Negative => is_failure,
            // A caller's reader is told only what stands out.
            clarity if !is_direct && !is_failure => clarity <= Clarity::Inner && it.is_rare,
            clarity => clarity < Clarity::Obscure,
        };
        // Without the first, the others would set nothing apart.
        let clear = match is_failure {
            _ if !is_clear(&point) || point.clause.is_none() => Vec::new(),
            true => vec![point],
            false => self.telling.iter().filter(is_clear).collect(),
        };
        let clear = clear.into_iter().sorted_by_key(|it| it.outcome);
        let clauses = clear.flat_map(|it| &it.clause).unique().join(" and ");
        let remark = point
            .remark
            .as_ref()
            .filter(|_| point.is_rare && !is_failure);
        match callee {
            _ if clauses.is_empty() => remark.map(|it| it.sentence.clone()).unwrap_or_default(),
            None => format!("When {clauses}"),
            Some(callee) => format!("Reaches `{callee}`, where {clauses}"),
        }
    }
}

/// The source's words for a function.
pub struct Source {
    pub said: Outcomes,
    pub remarks: Remarks,
    pub names: Vocabulary,
}

pub fn describe(source: &Source, path: &PathVector, rivals: &[PathVector]) -> Phrases {
    let said = &source.said;
    let outcomes = distinguishing_outcomes(path, rivals);
    let phrase = |outcome: OutcomeId| {
        let mut phrase = phrase(source, path, outcome);
        // What every call does, such as leaving a loop, is no case.
        let is_inevitable = !rivals.is_empty() && rivals.iter().all(|it| it[outcome] > 0);
        if is_inevitable && rounds(said, path, outcome).is_none() {
            phrase.clarity = Clarity::Obscure;
        }
        let others = rivals.iter().filter(|it| *it != path).collect_vec();
        phrase.is_rare =
            others.iter().filter(|it| it[outcome] > 0).count() * RARITY <= others.len();
        phrase
    };
    let mut taken = OutcomeId::all(path.len())
        .skip(1)
        .filter(|&it| path[it] > 0);
    Phrases {
        telling: outcomes.iter().copied().map(phrase).collect(),
        vector: path.clone(),
        last: taken.find(|&it| ends_call(said, it)).map(phrase),
    }
}

fn ends_call(said: &Outcomes, outcome: OutcomeId) -> bool {
    let next = said.get(outcome).0.next[usize::from(!outcome.split().1)];
    !matches!(next, Next::Decision(_))
}

/// How often a `for` loop went round, if `outcome` is one of its two.
fn rounds(said: &Outcomes, path: &PathVector, outcome: OutcomeId) -> Option<u64> {
    let decision = outcome.split().0;
    (said.get(outcome).0.kind == DecisionKind::For).then(|| path[decision.outcome(true)])
}

fn phrase(source: &Source, path: &PathVector, outcome: OutcomeId) -> Phrase {
    let Source {
        said,
        remarks,
        names,
    } = source;
    let (decision, side) = said.get(outcome);
    let (mut clarity, preposition, words) = wording::clear_phrase(decision, side, names);
    let words = match decision.kind {
        // These end in what happened.
        DecisionKind::Try | DecisionKind::Macro => last_words(&words),
        _ => snake(&words, usize::MAX),
    };
    let rounds = rounds(said, path, outcome);
    // The rounds of an inner loop are summed over those of the outer one.
    let is_inner_loop = rounds > Some(0) && decision.depth > 0;
    if words.len() > MAX_CONDITION || is_inner_loop || rounds.is_some() && clarity > Clarity::Outer
    {
        clarity = Clarity::Obscure;
    }
    let is_last = ends_call(said, outcome);
    let is_guard = is_last && !ends_call(said, OutcomeId(sibling(outcome.0)));
    for definition in decision
        .reaching_definitions
        .iter()
        .filter(|_| rounds.is_none())
    {
        clarity = clarity.max(after(&definition.text, names, is_guard));
    }
    // An outcome in a loop is not what happens in the call, if the other happens too.
    if rounds.is_none()
        && !is_last
        && path[OutcomeId(sibling(outcome.0))] > 0
        && preposition == "when"
    {
        clarity = Clarity::Obscure;
    }
    let words = match rounds {
        Some(0) => format!("no {words}"),
        Some(1) => format!("one {}", singular(&words)),
        Some(_) => format!("several {words}"),
        None => words,
    };
    Phrase {
        outcome,
        clarity,
        clarity_in_callee: match wording::clear_phrase(decision, side, &names.of_caller()) {
            (own, same, _)
                if same == preposition
                    && (own > Clarity::Outer || !words.ends_with("empty"))
                    && rounds.is_none() =>
            {
                own.max(Clarity::Inner)
            }
            _ => Clarity::Obscure,
        },
        preposition,
        words,
        is_rare: false,
        is_last,
        clause: Some(clause(said, path, outcome))
            .filter(|it| it.len() <= MAX_CLAUSE && rounds.unwrap_or(path[outcome]) <= 1),
        remark: remarks.get(decision, outcome.split().1).cloned(),
        spellings: wording::spellings(decision, side),
    }
}

/// How clear a condition can be after this `definition` of one of its variables. One that has been
/// assigned to can only be quoted. A parameter would seem to hold what the test gave, which matters
/// least where the condition is a guard that ends the call.
fn after(definition: &str, names: &Vocabulary, is_guard: bool) -> Clarity {
    let place = definition.split_once("= ").map_or("", |it| it.0);
    let is_parameter =
        |it: &str| names.is_parameter(it) && it.starts_with(char::is_lowercase) && it != "mut";
    match words(place).next() {
        _ if words(place).any(is_parameter) && !is_guard => Clarity::Obscure,
        None | Some("let" | "for") if !words(place).any(is_parameter) => Clarity::Outer,
        _ => Clarity::Code,
    }
}

fn singular(noun: &str) -> String {
    match noun.strip_suffix("ies") {
        Some(stem) => format!("{stem}y"),
        None => noun.trim_end_matches('s').to_owned(),
    }
}

/// The words for `outcome` in a comment.
pub fn clause(said: &Outcomes, path: &PathVector, outcome: OutcomeId) -> String {
    let (decision, side) = said.get(outcome);
    let quoted = |code: &str| format!("`{}`", clip(&code.split_whitespace().join(" "), 100));
    let times = |count: u64| match count {
        1 => String::new(),
        2 => " twice".into(),
        count => format!(" {count} times"),
    };
    let (text, count) = (&decision.source.text, path[outcome]);
    match (rounds(said, path, outcome), decision.kind) {
        (Some(0), _) => format!("{} never runs", quoted(text)),
        (Some(1), _) => format!("{} runs once", quoted(text)),
        (Some(rounds), _) => format!("{} runs{}", quoted(text), times(rounds)),
        (_, DecisionKind::Condition) if count == 1 => quoted(&wording::holding(text, side)),
        (_, DecisionKind::Condition) => format!(
            "{} holds{}",
            quoted(&wording::holding(text, side)),
            times(count)
        ),
        (_, DecisionKind::Let) if let Some((pattern, value)) = wording::pattern_and_value(text) => {
            let verb = if side { "is" } else { "is not" };
            format!(
                "{} {verb} {}{}",
                quoted(value),
                quoted(pattern),
                times(count)
            )
        }
        (_, DecisionKind::Try)
            if text.len() > LONGEST_TRY
                && let Some((callee, _)) = text.split_once('(') =>
        {
            let verb = if side { "succeeds" } else { "fails" };
            format!("{} {verb}{}", quoted(&format!("{callee}(…)")), times(count))
        }
        _ => {
            clip(
                &crate::verdict::graph::decision(decision).describe(side),
                160,
            ) + &times(count)
        }
    }
}

/// A few of the path's outcomes, the most telling first, in which no rival agrees with it throughout.
fn distinguishing_outcomes(path: &PathVector, rivals: &[PathVector]) -> Vec<OutcomeId> {
    let mut rivals = rivals.iter().filter(|rival| *rival != path).collect_vec();
    let mut outcomes = Vec::new();
    while outcomes.len() < MAX_OUTCOMES {
        let agreeing = |outcome: OutcomeId| {
            rivals
                .iter()
                .filter(|rival| rival[outcome] == path[outcome])
                .count()
        };
        let taking = |outcome: OutcomeId| rivals.iter().filter(|rival| rival[outcome] > 0).count();
        let taken = OutcomeId::all(path.len())
            .skip(1)
            .filter(|&outcome| path[outcome] > 0)
            // Both outcomes of one decision would read as a contradiction.
            .filter(|it| {
                outcomes
                    .iter()
                    .all(|known: &OutcomeId| known.decision() != it.decision())
            });
        // An outcome that others lack says more than a count, and a later one more than an earlier.
        let best =
            taken.min_by_key(|&outcome| (taking(outcome), agreeing(outcome), Reverse(outcome)));
        match best {
            Some(outcome) if outcomes.is_empty() || agreeing(outcome) < rivals.len() => {
                rivals.retain(|rival| rival[outcome] == path[outcome]);
                outcomes.push(outcome);
            }
            _ => break,
        }
    }
    outcomes
}

fn last_words(text: &str) -> String {
    let text = snake(text, usize::MAX);
    let endings = std::iter::successors(Some(text.as_str()), |it| Some(it.split_once('_')?.1));
    endings
        .find_or_last(|it| it.len() <= MAX_PHRASE)
        .unwrap_or_default()
        .into()
}
