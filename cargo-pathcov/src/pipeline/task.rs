//! One unit on its way through the pipeline, and the work that earlier runs have saved it.

use super::Aim;
use crate::history::{Earlier, Edited};
use crate::measurement::Measurement;
use crate::prove::ProofResult;
use crate::relations::Bounds;

pub struct Task<'a, 'm> {
    pub measurement: &'m mut Measurement<'a>,
    /// Of `measurement`, as the latest stage left it.
    pub bounds: Bounds,
    /// Results from before an edit, whose proofs are yet to be confirmed.
    pub unconfirmed: Option<Earlier>,
    /// The rank at which proofs were last tried. A higher one leaves other relations to try.
    pub rank_at_proof: Option<usize>,
    /// The rank at which an earlier search spent its whole budget.
    pub exhausted_at: Option<usize>,
    /// The rank at which its proofs have failed once, so that another try is brief.
    pub failed_at: Option<usize>,
    /// See [`Earlier::setbacks`].
    pub setbacks: Vec<ProofResult>,
    /// The history lacks these results.
    pub has_news: bool,
}

impl<'a, 'm> Task<'a, 'm> {
    pub fn new(measurement: &'m mut Measurement<'a>, mut earlier: Option<Earlier>) -> Self {
        let current = earlier.take_if(|it| it.edited == Edited::Nothing);
        let rank_at_proof = current.as_ref().map(|it| it.rank);
        let mut setbacks = Vec::new();
        if let Some(current) = current {
            (measurement.results, setbacks) = (current.results, current.setbacks);
        }
        Task {
            bounds: measurement.bounds(),
            measurement,
            unconfirmed: earlier,
            rank_at_proof,
            exhausted_at: None,
            failed_at: None,
            setbacks,
            has_news: rank_at_proof.is_none(),
        }
    }

    /// Takes over what outlasts the edit since `earlier`, whose proofs still hold.
    pub fn resume(&mut self, earlier: Earlier, aim: Aim) {
        self.rank_at_proof = Some(earlier.rank);
        self.exhausted_at = earlier.results.is_searched.then_some(earlier.rank);
        let keeps_calls = earlier.edited == Edited::Layout
            || earlier.edited == Edited::Unrelated && self.measurement.is_search_a_hint();
        let is_related = earlier.edited == Edited::Related;
        let is_out_of_reach = matches!(earlier.edited, Edited::Layout | Edited::Unrelated);
        self.failed_at = is_related.then_some(earlier.rank);
        self.setbacks = earlier.setbacks;
        let results = &mut self.measurement.results;
        results.skips_earlier_failures = is_related || earlier.results.skips_earlier_failures;
        // Under a verdict on tests an input is only a hint, so it need not run again.
        if keeps_calls && matches!(aim, Aim::Verdict(_)) {
            *results = earlier.results;
        } else {
            (results.proofs, results.obstacle) = (earlier.results.proofs, earlier.results.obstacle);
        }
        self.update_bounds();
        // A related edit may allow new proofs. They are sought only if the verdict can depend on them.
        if is_related && self.is_allowed(aim) {
            self.has_news = false;
            self.rank_at_proof = Some(self.bounds.rank);
        } else if is_related && earlier.rank <= self.bounds.rank {
            self.rank_at_proof = None;
        }
        // The tests reach all that the search did, and waivers have the rest. A search could refute
        // one only if its calls can run the edited code.
        let Bounds {
            rank,
            waived,
            bound,
            ..
        } = self.bounds;
        self.measurement.results.is_searched |=
            is_out_of_reach && self.is_exhausted() && waived > 0 && rank + waived == bound;
    }

    /// If the earlier inputs have fallen short of their rank, other relations are open now.
    pub fn note_replay(&mut self) {
        self.rank_at_proof.take_if(|rank| *rank > self.bounds.rank);
    }

    /// Whether its open relations have failed before: ahead of an edit, or beside direct faults.
    pub fn is_retry(&self) -> bool {
        self.failed_at == Some(self.bounds.rank)
    }

    pub fn update_bounds(&mut self) {
        self.bounds = self.measurement.bounds();
    }

    /// A waiver does not end the search, which tries to refute it.
    pub fn is_short(&self) -> bool {
        self.bounds.rank < self.bounds.bound
            && self.measurement.rows().is_none_or(|it| it.is_short())
    }

    /// Whether it is where a whole budget has already failed to take it further.
    pub fn is_exhausted(&self) -> bool {
        self.exhausted_at == Some(self.bounds.rank)
            || (self.measurement.rows()).is_some_and(|it| !it.is_worth_searching())
    }

    pub fn needs_search(&self, aim: Aim) -> bool {
        !self.measurement.results.is_searched && self.is_short() && !self.is_allowed(aim)
    }

    fn is_allowed(&self, aim: Aim) -> bool {
        matches!(aim, Aim::Verdict(allows) if allows(self.measurement))
    }
}
