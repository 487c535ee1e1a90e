//! A relation between outcome counts, its arithmetic, and what can be claimed of it.

use std::collections::BTreeMap;

use itertools::Itertools;
use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::Zero;
use pathcov_flow::graph::OutcomeId;

/// A linear dependency between outcome counts: the weighted counts of a path sum to zero.
#[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct Relation {
    /// Outcomes in rising order, each with a coefficient that is not zero.
    pub terms: Vec<(OutcomeId, i64)>,
}

impl Relation {
    /// In lowest terms, and with the last coefficient positive, so that equal relations are equal.
    pub(super) fn new(terms: impl IntoIterator<Item = (OutcomeId, i64)>) -> Self {
        let mut sums = BTreeMap::new();
        for (outcome, weight) in terms {
            let sum: &mut i64 = sums.entry(outcome).or_default();
            *sum = sum.saturating_add(weight).max(-i64::MAX);
        }
        sums.retain(|_, weight| *weight != 0);
        let sign = sums.values().last().map_or(1, |weight| weight.signum());
        let divisor = sign * sums.values().fold(0, |gcd, weight| weight.gcd(&gcd));
        let terms = sums
            .into_iter()
            .map(|(outcome, sum)| (outcome, sum / divisor));
        Relation {
            terms: terms.collect(),
        }
    }

    /// `outcome` is not taken.
    pub(super) fn never(outcome: OutcomeId) -> Self {
        Relation::new([(outcome, 1)])
    }

    /// Whether the path with these counts obeys it.
    pub(super) fn holds(&self, count: impl Fn(OutcomeId) -> u64) -> bool {
        let products = (self.terms.iter())
            .map(|&(outcome, weight)| i128::from(weight) * i128::from(count(outcome)));
        products.filter(|&n| n != 0).sum::<BigInt>().is_zero()
    }

    /// The terms with plain indices, as the report stores them.
    pub(super) fn report_terms(&self) -> Vec<(usize, i64)> {
        self.terms.iter().map(|term| (term.0.0, term.1)).collect()
    }

    /// Orders relations by how simple they are.
    pub(super) fn size(&self) -> (usize, u128) {
        let weights = self.terms.iter().map(|term| term.1.unsigned_abs());
        (self.terms.len(), weights.map(u128::from).sum())
    }

    /// Its combinations with `other` in which some outcome cancels.
    pub(super) fn cancelled_by(&self, other: &Relation) -> impl Iterator<Item = Relation> {
        let shared = other.terms.iter().filter_map(|&(outcome, theirs)| {
            let at = self.terms.binary_search_by_key(&outcome, |term| term.0);
            Some((self.terms[at.ok()?].1, theirs))
        });
        (shared.filter_map(|(ours, theirs)| self.combined(theirs, other, -ours))).dedup()
    }

    /// `ours` times this plus `theirs` times `other`, unless that overflows or is zero.
    pub(super) fn combined(&self, ours: i64, other: &Relation, theirs: i64) -> Option<Relation> {
        let scaled = [(self, ours), (other, theirs)]
            .into_iter()
            .flat_map(|(relation, factor)| {
                relation.terms.iter().map(move |&(outcome, weight)| {
                    let weight = i32::try_from(weight.checked_mul(factor)?).ok()?;
                    Some((outcome, i64::from(weight)))
                })
            });
        let sum = Relation::new(scaled.collect::<Option<Vec<_>>>()?);
        (!sum.terms.is_empty()).then_some(sum)
    }
}

/// A relation that holds for every input. With one term it says more: no call at all, whether or
/// not it ends as a whole path, takes that outcome.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Proof {
    pub relation: Relation,
    pub premises: Vec<Premise>,
}

/// What a proof may not hold without.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum Premise {
    /// The instantiation that the user has named, such as `T = u8`.
    Types(String),
    Requires,
    /// Debug assertions or overflow checks, which the profile has.
    Checks,
    /// That the profile has neither.
    NoChecks,
    /// A struct's name, and what is proved of all its values.
    Invariant(String, String),
    /// What is proved of the arguments of every call in the crate.
    Callers(String),
}

impl Proof {
    /// The premises that are proved from the rest of the crate.
    pub fn context(&self) -> impl Iterator<Item = &Premise> {
        (self.premises.iter())
            .filter(|it| matches!(it, Premise::Invariant(..) | Premise::Callers(_)))
    }

    /// Whether it says nothing of a direct call by a test or a search.
    pub fn rests_on_callers(&self) -> bool {
        self.context().any(|it| matches!(it, Premise::Callers(_)))
    }

    pub(super) fn claim(&self) -> Claim {
        match self.relation.terms[..] {
            [(outcome, _)] if outcome != OutcomeId::ENTRY => Claim::Never(outcome),
            _ => Claim::Holds(self.relation.clone()),
        }
    }

    pub(super) fn scope(&self) -> Option<String> {
        let premises = self.premises.iter().map(|premise| match premise {
            Premise::Types(types) => format!("for `{types}` only"),
            Premise::Requires => "proved only under `requires`".into(),
            Premise::Checks => "proved only with debug assertions or overflow checks on".into(),
            Premise::NoChecks => "proved only with debug assertions and overflow checks off".into(),
            Premise::Invariant(ty, facts) => format!("given the invariant `{facts}` of `{ty}`"),
            Premise::Callers(facts) => format!("given `{facts}`, which all its callers ensure"),
        });
        (!self.premises.is_empty()).then(|| { premises }.join("; "))
    }
}

/// What a proof or a waiver says.
#[derive(Clone, Debug, PartialEq)]
pub enum Claim {
    /// No call takes this outcome.
    Never(OutcomeId),
    /// Every whole path obeys it.
    Holds(Relation),
}

impl Claim {
    pub(super) fn relation(&self) -> Relation {
        match self {
            Claim::Never(outcome) => Relation::never(*outcome),
            Claim::Holds(relation) => relation.clone(),
        }
    }
}
