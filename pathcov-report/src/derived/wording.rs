//! The sentences that several formats share. They are not escaped: each format does that.

use std::fmt;

use super::text::{count, quote};
use crate::model::graph::{Decision, DecisionKind, Graph, Next, other_outcome, outcome_of};

use crate::{
    Closest, Finding, FindingKind, Function, Path, Place, Relation, RelationState, Run, Status,
};

pub fn letter(side: bool) -> char {
    if side { 'T' } else { 'F' }
}

/// Where an edge leads.
pub fn destination(next: Next) -> String {
    match next {
        Next::Decision(decision) => format!("to {}", decision + 1),
        Next::Return => "return".to_owned(),
        Next::Panic => "panic!".to_owned(),
        Next::Unreachable => "unreachable!".to_owned(),
        Next::Endless => "endless loop".to_owned(),
    }
}

/// What it means that the outcome with this index is taken: "`a < b` is true".
pub fn outcome(graph: &Graph, outcome: usize) -> String {
    match outcome_of(outcome) {
        Some((decision, side)) => graph.decisions[decision].describe(side),
        None => "the function is entered".to_owned(),
    }
}

/// How the counts `here` differ from those `there` at the decision of the outcome `wanted`.
pub fn difference(graph: &Graph, wanted: usize, here: &[u64], there: &[u64]) -> String {
    if there[wanted] == 0 {
        return outcome(graph, wanted);
    }
    let other = other_outcome(wanted);
    let differing = if here[wanted] > there[wanted] || here[other] == there[other] {
        wanted
    } else {
        other
    };
    let times = count(here[differing] as usize, "time");
    let outcome = outcome(graph, differing);
    format!("{outcome} {times}, not {}", there[differing])
}

impl Decision {
    /// What it means that this side is taken: "`a < b` is true".
    pub fn describe(&self, side: bool) -> String {
        let (noun, verbs) = match self.kind {
            DecisionKind::Condition => ("", ["is true", "is false"]),
            DecisionKind::Let => ("", ["matches", "does not match"]),
            DecisionKind::Arm => ("the arm ", ["matches", "does not match"]),
            DecisionKind::For => ("", ["runs", "reaches its end"]),
            DecisionKind::Try => ("", ["succeeds", "returns early"]),
            DecisionKind::Macro => ("", ["falls through", "exits early"]),
        };
        let (code, verb) = (quote(&self.source.text), verbs[usize::from(!side)]);
        format!("{noun}{code} {verb}")
    }
}

/// How a status is coloured.
#[derive(Clone, Copy)]
pub enum Tone {
    Good,
    /// It is short, but passes the gate.
    Doubtful,
    Bad,
}

impl Status {
    /// From worst to best.
    pub(crate) const ALL: [Status; 7] = [
        Status::Refuted,
        Status::Open,
        Status::Untested,
        Status::Skipped,
        Status::Baselined,
        Status::Waived,
        Status::Covered,
    ];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Status::Covered => "covered",
            Status::Waived => "waived",
            Status::Baselined => "baselined",
            Status::Refuted => "refuted",
            Status::Untested => "untested",
            Status::Open => "open",
            Status::Skipped => "skipped",
        }
    }

    pub(crate) fn meaning(self) -> &'static str {
        match self {
            Status::Covered => "Every path that is not proved impossible was taken.",
            Status::Waived => "The same as covered, but for paths that you vouch are impossible.",
            Status::Baselined => "Paths are missing, but the baseline allows them.",
            Status::Refuted => "An input breaks a waiver, or a waiver names no decision.",
            Status::Untested => "A call is known that takes a path which no test takes.",
            Status::Open => "A path was neither found nor proved impossible.",
            Status::Skipped => "pathcov could not instrument or call the function.",
        }
    }
}

impl FindingKind {
    pub fn name(self) -> &'static str {
        match self {
            FindingKind::Panic => "panic",
            FindingKind::Hang => "hang",
            FindingKind::Crash => "crash",
            FindingKind::SideEffect => "side effect",
            FindingKind::Unrepeatable => "unrepeatable",
        }
    }
}

impl RelationState {
    pub(crate) fn name(self) -> &'static str {
        match self {
            RelationState::Proved => "proved",
            RelationState::Dead => "dead branch",
            RelationState::Waived => "waived",
            RelationState::Refuted => "refuted",
            RelationState::Open => "open",
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

impl Path {
    /// The call or the test that takes it.
    pub(crate) fn witness(&self) -> String {
        match (&self.test, &self.call) {
            // Such as "a doctest", which is no name.
            (Some(test), _) if test.contains(' ') => test.clone(),
            (Some(test), _) => format!("test {test}"),
            (None, Some(call)) => call.clone(),
            (None, None) => "a test".to_owned(),
        }
    }
}

impl Relation {
    /// Its text, and the detail if there is one.
    pub(crate) fn sentence(&self) -> String {
        match &self.detail {
            Some(detail) => format!("{} ({detail})", self.text),
            None => self.text.clone(),
        }
    }
}

impl Finding {
    /// What a reader should know before acting on a finding of a private function.
    pub(crate) const PRIVATE: &str = "a private call: its callers may never pass this input";

    pub(crate) fn sentence(&self) -> String {
        format!("`{}`: {}", self.call, self.message)
    }

    /// How to get past `--deny-findings`. The reports of pathcov 0.1 give no name to accept.
    pub(crate) fn ways_out(&self) -> Option<String> {
        let name = crate::escape::toml_string(&self.name);
        let setting = format!("accept = [{{ finding = {name}, reason = \"…\" }}]");
        (!self.name.is_empty()).then(|| format!("fix it, or add to the settings: {setting}"))
    }
}

impl Closest {
    pub(crate) fn sentence(&self) -> String {
        format!("compared {} with {}", self.left, self.right)
    }
}

/// Something that limits how far a function's figures can be trusted.
pub struct Caveat {
    pub place: Option<Place>,
    pub text: String,
}

pub(crate) fn complexity(cyclomatic: Option<usize>) -> String {
    cyclomatic.map_or("?".into(), |known| known.to_string())
}

impl Function {
    pub(crate) fn tone(&self, run: &Run) -> Tone {
        match self.status {
            _ if self.status_fails(run) => Tone::Bad,
            Status::Covered | Status::Waived => Tone::Good,
            _ => Tone::Doubtful,
        }
    }

    /// V(G), or a mark where it is not known.
    pub(crate) fn complexity(&self) -> String {
        complexity((!self.lacks_graph).then_some(self.cyclomatic))
    }

    /// "V(G) 5, bound 4, rank 4".
    pub(crate) fn figures(&self) -> String {
        let mut figures = format!("V(G) {}", self.complexity());
        if self.path_status() != Status::Skipped {
            figures += &format!(", bound {}", self.bound);
            if self.waived > 0 {
                figures += &format!(" less {} waived", self.waived);
            }
            figures += &format!(", rank {}", self.rank);
            if let Some(tested) = self.tested {
                figures += &format!(", tested {tested}");
            }
            figures.extend(self.mcdc.iter().map(|it| format!("; {}", it.figures())));
        }
        figures
    }

    /// Why it has its status, where that is not `covered` or `waived`.
    pub(crate) fn verdict(&self) -> Option<String> {
        let (reached, goal) = (self.reached(), self.goal());
        let missing = count(self.shortfall(), "path");
        match self.path_status() {
            Status::Covered | Status::Waived => None,
            Status::Refuted | Status::Skipped => self.reason.clone(),
            Status::Baselined => Some(match &self.reason {
                Some(reason) => format!("short by {missing}, which the baseline allows: {reason}"),
                None => format!("short by {missing}, which the baseline allows"),
            }),
            Status::Untested => {
                let calls = match (self.untested_paths().len(), self.shortfall()) {
                    (1, 1) => "this call takes the missing path",
                    (1, _) => "this call takes one of the missing paths",
                    (calls, missing) if calls < missing => "these calls take some missing paths",
                    _ => "these calls take the missing paths",
                };
                Some(format!(
                    "your tests reach rank {reached} of {goal} here, and {calls}"
                ))
            }
            Status::Open => Some(match &self.reason {
                Some(reason) => format!("short by {missing}: {reason}"),
                None => format!("short by {missing}, neither found nor proved impossible"),
            }),
        }
    }

    /// What an open relation leaves missing, in words that need no knowledge of relations.
    pub(crate) fn describe_open(&self, relation: &Relation) -> String {
        let nothing = match self.tested {
            Some(_) => "no test or generated input",
            None => "no input was found",
        };
        match relation.only_outcome() {
            Some(taken) if self.took(taken) => format!(
                "calls where {} never run to the end: each panics, hangs, crashes or has a side effect",
                outcome(&self.graph, taken)
            ),
            Some(untaken) => format!("{nothing} where {}", outcome(&self.graph, untaken)),
            None if relation.is_a_long_sum() => {
                let lines = self.lines_of_relation(relation);
                let noun = if lines.len() == 1 { "line" } else { "lines" };
                let lines = itertools::join(lines, ", ");
                format!("{nothing} for one combination of the decisions on {noun} {lines}")
            }
            None => format!("seen in every call, but not proved: {}", relation.text),
        }
    }

    /// The relation as a report shows it. Nobody could check a long sum, so it is only located.
    pub(crate) fn relation_sentence(&self, relation: &Relation) -> String {
        match relation.state {
            RelationState::Open if relation.is_a_long_sum() => self.describe_open(relation),
            _ => relation.sentence(),
        }
    }

    pub(crate) fn caveats(&self) -> Vec<Caveat> {
        let deadline = "the search ran out of time, so another run may differ";
        let deadline = self.hit_deadline.then(|| deadline.to_owned());
        let macros = self.graph.unsettled_macros.iter().map(|call| Caveat {
            place: Some(self.place_of(call.region)),
            text: format!(
                "{} may hide an exit, which is not counted as a path",
                quote(&call.text)
            ),
        });
        let texts = deadline.into_iter().chain(self.notes.iter().cloned());
        macros
            .chain(texts.map(|text| Caveat { place: None, text }))
            .collect()
    }
}
