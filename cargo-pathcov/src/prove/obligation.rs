//! A proof obligation: one probed text of a function, the relations that its frame claims, and the
//! result once it is compiled.

use itertools::Itertools;
use pathcov_drivers::proof::{ERASED_FRAME, Placement, Site};
use pathcov_flow::RUNTIME;
use pathcov_flow::edit::Edit;
use pathcov_solver::{Layout, Module};
use serde::{Deserialize, Serialize};

use super::erased::probes::Claims;
use super::failures::Failures;
use super::soundness::Violation;
use crate::relations::Relation;

/// The solver leaves an obligation once it has had this many questions,
const MOST_QUESTIONS: usize = 256;
/// or has found this many counter-examples,
const MOST_COUNTER_EXAMPLES: usize = 16;
/// or has failed to settle this many questions.
const MOST_UNSETTLED: usize = 2;

pub struct Obligation<'a> {
    pub site: Site<'a>,
    /// One with a single term claims that no call takes that outcome.
    pub relations: Vec<Relation>,
    /// What the solver may spend on each.
    pub conflicts: u64,
    pub variation: Variation,
}

/// How an obligation departs from the function's own domain and profile.
#[derive(Clone, Copy, PartialEq, Serialize)]
pub enum Variation {
    None,
    WithoutRequires,
    /// Debug assertions and overflow checks are off if the profile has either, and else on.
    OtherProfile,
}

/// What came of an obligation.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum ProofResult {
    /// For each relation.
    Judged(Vec<Verdict>),
    /// By rustc or LLVM, with this message.
    Rejected(String),
    Unsound(Violation),
    /// The toolchain has failed the canary, in this way.
    Untrusted(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Verdict {
    Proved,
    /// The bits of the compiled function's parameters that may break the relation.
    CounterExample(Vec<Option<u128>>),
    Unknown,
}

impl Obligation<'_> {
    /// The edits of the function's file. `number` sets the obligation apart from others in its build.
    pub fn edits(&self, number: usize) -> Vec<Edit> {
        let in_domain = match self.variation {
            Variation::WithoutRequires => "true".to_owned(),
            _ => self.site.in_domain(),
        };
        let in_domain = self.site.given.iter().chain([&in_domain]).join(" && ");
        let frame = match self.site.placement {
            Placement::Erased => format!("crate::{ERASED_FRAME}::<{number}>::enter({in_domain})"),
            _ => format!(
                "{RUNTIME}::proof::ProofFrame::enter({in_domain}, {})",
                self.claims(&Markers::new(number, self)),
            ),
        };
        self.site.edits(number, &frame)
    }

    /// The call of the runtime's `claims!` that ties each relation to its marker.
    fn claims(&self, markers: &Markers) -> String {
        let (never, sums): (Vec<_>, Vec<_>) = (self.relations.iter())
            .zip(&markers.relations)
            .partition(|(relation, _)| relation.terms.len() == 1);
        let never = (never.iter())
            .map(|(relation, marker)| format!("{} {marker:?}", relation.terms[0].0.0))
            .join(" ");
        let weights = sums.iter().enumerate().flat_map(|(sum, (relation, _))| {
            let terms = relation.terms.iter();
            terms.map(move |(outcome, weight)| (outcome.0, format!("{sum} {weight}")))
        });
        let weights = (weights.into_group_map().into_iter().sorted())
            .map(|(outcome, weights)| format!("{outcome} [{}]", weights.join(", ")))
            .join(" ");
        let count = sums.len();
        let sums = (sums.iter().enumerate())
            .map(|(sum, (_, marker))| format!("{sum} {marker:?}"))
            .join(" ");
        format!(
            "{RUNTIME}::claims!(body {:?}; control {:?}; never {never}; sums {count} {sums}; weights {weights})",
            markers.body, markers.control,
        )
    }
}

/// The symbols that one obligation may call.
pub struct Markers {
    /// It is called on entry, to show which functions of the IR hold the probed body.
    pub body: String,
    /// Its call survives wherever the claims were compiled.
    control: String,
    /// Each is called where its relation is broken.
    relations: Vec<String>,
    conflicts: u64,
    layout: Layout,
}

impl Markers {
    pub fn new(number: usize, obligation: &Obligation) -> Self {
        let relations =
            (0..obligation.relations.len()).map(|index| format!("pathcov.{number}.{index}."));
        Markers {
            body: format!("pathcov.{number}.body"),
            control: format!("pathcov.{number}.control"),
            relations: relations.collect(),
            conflicts: obligation.conflicts,
            layout: match obligation.site.instance.has_stand_ins {
                true => Layout::Typical,
                false => Layout::Exact,
            },
        }
    }

    /// What erased code is to check of the obligation that these are for.
    pub fn claims<'a>(&'a self, number: usize, obligation: &'a Obligation) -> Claims<'a> {
        let markers = self.relations.iter().map(String::as_str);
        Claims {
            number,
            relations: obligation.relations.iter().zip(markers).collect(),
            control: &self.control,
            is_held: false,
        }
    }

    pub fn judge(&self, module: &Module, failures: &Failures) -> ProofResult {
        // Markers are missing from code that was never compiled, too.
        if !module.mentions(&self.control) {
            return ProofResult::Judged(vec![Verdict::Unknown; self.relations.len()]);
        }
        let (mut questions, mut counter_examples, mut unsettled) = (0, 0, 0);
        let verdicts = self.relations.iter().map(|marker| {
            if !module.mentions(marker) {
                return Verdict::Proved;
            }
            if questions == MOST_QUESTIONS
                || counter_examples == MOST_COUNTER_EXAMPLES
                || unsettled == MOST_UNSETTLED
            {
                return Verdict::Unknown;
            }
            questions += 1;
            let verdict = failures.ask(module, self.layout, marker, self.conflicts);
            counter_examples += usize::from(matches!(verdict, Verdict::CounterExample(_)));
            unsettled += usize::from(verdict == Verdict::Unknown);
            verdict
        });
        ProofResult::Judged(verdicts.collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn judge(calls: &str) -> Vec<Verdict> {
        let markers = Markers {
            body: "body".to_owned(),
            control: "control".to_owned(),
            relations: vec!["broken".to_owned()],
            conflicts: 0,
            layout: Layout::Exact,
        };
        let text = format!("define void @f() {{\nstart:\n  {calls}\n  ret void\n}}\n");
        match markers.judge(&Module::parse(&text), &Failures::default()) {
            ProofResult::Judged(verdicts) => verdicts,
            other => panic!("{other:?}"),
        }
    }

    #[test]
    fn a_missing_marker_is_a_proof_only_where_the_control_survives() {
        assert_eq!(judge("call void @control()"), [Verdict::Proved]);
        assert_eq!(judge(""), [Verdict::Unknown]);
    }
}
