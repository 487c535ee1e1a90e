//! The sentences that several formats share. They are not escaped: each format does that.

use std::collections::BTreeMap;
use std::fmt;

use itertools::Itertools;
use pathcov_flow::graph::{Decision, DecisionKind, Graph, Next, Region, outcome_of};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::{
    Closest, Finding, FindingKind, Function, Mutant, MutantState, Path, Place, Relation,
    RelationState, Report, Status,
};

/// "1 path", "2 paths".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// At most `width` columns of `text`, with an ellipsis if that is not all.
pub fn clip(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.to_owned();
    }
    let mut used = 0;
    let kept = text.chars().take_while(|c| {
        used += c.width().unwrap_or(0);
        used < width
    });
    kept.chain(['…']).collect()
}

pub fn letter(outcome: bool) -> char {
    if outcome { 'T' } else { 'F' }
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

/// What it means that the outcome of this column is taken: "`a < b` is true".
pub fn outcome(graph: &Graph, column: usize) -> String {
    let Some((decision, outcome)) = outcome_of(column) else {
        return "the function is entered".to_owned();
    };
    let Decision { kind, source, .. } = &graph.decisions[decision];
    let noun = if *kind == DecisionKind::Arm {
        "the arm "
    } else {
        ""
    };
    format!("{noun}`{}` {}", source.text, verb(*kind, outcome))
}

fn verb(kind: DecisionKind, outcome: bool) -> &'static str {
    let [yes, no] = match kind {
        DecisionKind::Condition => ["is true", "is false"],
        DecisionKind::Let | DecisionKind::Arm => ["matches", "does not match"],
        DecisionKind::For => ["runs", "reaches its end"],
        DecisionKind::Try | DecisionKind::Macro => ["goes on", "leaves"],
    };
    if outcome { yes } else { no }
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

    pub fn name(self) -> &'static str {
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
    pub fn name(self) -> &'static str {
        match self {
            RelationState::Proved => "proved",
            RelationState::Dead => "dead code",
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

impl Mutant {
    /// Why it lives; `None` if it was killed.
    pub(crate) fn survival(&self) -> Option<&'static str> {
        match self.state {
            MutantState::Killed => None,
            MutantState::Infected => Some("the value differs, but no result was seen to"),
            MutantState::Survived => Some("no input was seen to change the value"),
        }
    }
}

impl Finding {
    /// What a reader should know before acting on a finding of a private function.
    pub(crate) const PRIVATE: &str = "private only: its callers may rule this input out";

    pub(crate) fn sentence(&self) -> String {
        format!("`{}`: {}", self.call, self.message)
    }
}

impl Function {
    pub(crate) fn place(&self) -> Place {
        self.place_at(self.line, self.column)
    }

    pub(crate) fn place_at(&self, line: u32, column: u32) -> Place {
        let file = self.file.clone();
        Place { file, line, column }
    }

    pub(crate) fn place_of(&self, region: Region) -> Place {
        self.place_at(region.line, region.column)
    }

    /// Where the last decision that the relation names stands.
    pub(crate) fn place_of_relation(&self, relation: &Relation) -> Place {
        let outcomes = relation.terms.iter().filter_map(|term| outcome_of(term.0));
        match outcomes.max() {
            Some((decision, _)) => self.place_of(self.graph.decisions[decision].source.region),
            None => self.place(),
        }
    }

    pub(crate) fn place_of_finding(&self, finding: &Finding) -> Place {
        finding.place.clone().unwrap_or_else(|| self.place())
    }

    pub(crate) fn relations_in(&self, state: RelationState) -> impl Iterator<Item = &Relation> {
        self.relations.iter().filter(move |r| r.state == state)
    }

    pub(crate) fn relations_by_urgency(&self) -> impl Iterator<Item = &Relation> {
        use RelationState::*;
        [Refuted, Open, Dead, Proved, Waived]
            .into_iter()
            .flat_map(|state| self.relations_in(state))
    }

    pub(crate) fn closest_at(&self, column: usize) -> Option<&Closest> {
        self.closest.iter().find(|closest| closest.column == column)
    }

    /// How near the search came to the outcome that an open relation says is never taken.
    pub(crate) fn closest_to(&self, relation: &Relation) -> Option<&Closest> {
        match (relation.state, relation.terms.as_slice()) {
            (RelationState::Open, [(column, _)]) => self.closest_at(*column),
            _ => None,
        }
    }

    /// A function that never ran has no bits.
    pub(crate) fn took(&self, column: usize) -> bool {
        self.taken.get(column) == Some(&true)
    }

    /// Under `test`, the basis paths that only the search took.
    pub(crate) fn untested_paths(&self) -> &[Path] {
        let tested = self.tested.unwrap_or(self.basis.len());
        self.basis.get(tested..).unwrap_or_default()
    }

    /// "V(G) 5, bound 4, rank 4".
    pub(crate) fn figures(&self) -> String {
        let mut figures = format!("V(G) {}", self.cyclomatic);
        if self.status != Status::Skipped {
            figures += &format!(", bound {}", self.bound);
            if self.waived > 0 {
                figures += &format!(" less {} waived", self.waived);
            }
            figures += &format!(", rank {}", self.rank);
            if let Some(tested) = self.tested {
                figures += &format!(", tested {tested}");
            }
        }
        figures
    }

    /// Why it has its status, where that is not `covered` or `waived`.
    pub(crate) fn verdict(&self) -> Option<String> {
        let (reached, goal) = (self.reached(), self.goal());
        let missing = count(self.shortfall(), "path");
        match self.status {
            Status::Covered | Status::Waived => None,
            Status::Refuted | Status::Skipped => self.reason.clone(),
            Status::Baselined => Some(format!("short by {missing}, which the baseline allows")),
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
                None => format!("short by {missing}, neither found nor proved infeasible"),
            }),
        }
    }

    /// What limits how far its figures can be trusted.
    pub(crate) fn caveats(&self) -> Vec<String> {
        let deadline = self.hit_deadline.then(|| {
            "the wall-clock deadline cut the search short, so another run may differ".to_owned()
        });
        let macros = self.graph.unsettled_macros.iter().map(|call| {
            let place = self.place_of(call.region);
            format!(
                "{place}: `{}` may hide an exit, and counts as no decision",
                call.text
            )
        });
        let notes = self.notes.iter().cloned();
        deadline.into_iter().chain(macros).chain(notes).collect()
    }
}

/// The findings at one place, each with the function that was searched. Public ones come first.
pub struct FindingGroup<'a> {
    pub place: Place,
    pub findings: Vec<(&'a Function, &'a Finding)>,
}

impl<'a> FindingGroup<'a> {
    /// The one that stands for the group.
    pub fn first(&self) -> &'a Finding {
        self.findings[0].1
    }
}

impl Report {
    /// The places that the public API reaches come first.
    pub(crate) fn finding_groups(&self) -> Vec<FindingGroup<'_>> {
        let mut places = BTreeMap::<_, Vec<_>>::new();
        for function in &self.functions {
            for finding in &function.findings {
                let key = (function.place_of_finding(finding), finding.kind.name());
                places.entry(key).or_default().push((function, finding));
            }
        }
        let groups = places.into_iter().map(|((place, _), mut findings)| {
            findings.sort_by_key(|(_, finding)| (!finding.public, finding.call.len()));
            FindingGroup { place, findings }
        });
        groups
            .sorted_by_key(|group| !group.first().public)
            .collect()
    }

    /// Each mutant that lives, with its place and why.
    pub(crate) fn survivors(&self) -> impl Iterator<Item = (Place, &Mutant, &'static str)> {
        let survivors = self.mutants().filter_map(|(file, mutant)| {
            let (file, line, column) = (file.to_owned(), mutant.line, mutant.column);
            Some((Place { file, line, column }, mutant, mutant.survival()?))
        });
        survivors.sorted_by(|a, b| a.0.cmp(&b.0))
    }

    /// Each mutant, with its file.
    pub(crate) fn mutants(&self) -> impl Iterator<Item = (&str, &Mutant)> {
        let functions = self.functions.iter().map(|it| (&it.file, &it.mutants));
        let branchless = self.branchless.iter().map(|it| (&it.file, &it.mutants));
        (functions.chain(branchless))
            .flat_map(|(file, mutants)| mutants.iter().map(move |mutant| (file.as_str(), mutant)))
    }

    pub(crate) fn outcome(&self) -> &'static str {
        if self.passes() { "passed" } else { "failed" }
    }

    /// Rounded down, so that a shortfall never reads as 100%.
    pub(crate) fn shown_percent(&self) -> String {
        let (reached, goal) = self.totals();
        let tenths = (1000 * reached).checked_div(goal).unwrap_or(1000);
        format!("{}%", tenths as f64 / 10.0)
    }

    /// "1 open, 7 covered; 30 of 31 paths (96.7%); 2 findings".
    pub(crate) fn summary(&self) -> String {
        let counts = self.functions.iter().counts_by(|function| function.status);
        let statuses = Status::ALL
            .iter()
            .filter_map(|status| Some(format!("{} {}", counts.get(status)?, status.name())));
        let unmeasured = self.unmeasured.len();
        let unmeasured = (unmeasured > 0).then(|| format!("{unmeasured} unmeasured"));
        let mut summary = statuses.chain(unmeasured).join(", ");
        if self.functions.is_empty() && summary.is_empty() {
            return "no functions to measure".to_owned();
        }
        let (reached, goal) = self.totals();
        let least = match (self.missed_percent(), self.run.fail_under) {
            (Some(least), _) => format!(", below {least}%"),
            (None, Some(least)) => format!(", at least {least}%"),
            (None, None) => String::new(),
        };
        let (paths, percent) = (count(goal, "path"), self.shown_percent());
        summary += &format!("; {reached} of {paths} ({percent}{least})");
        match self.finding_groups().len() {
            0 => summary,
            findings => format!("{summary}; {}", count(findings, "finding")),
        }
    }
}
