//! Exact linear algebra on path vectors: their rank, and the relations that they all obey.

use pathcov::job::PathVector;
use pathcov_flow::graph::Graph;
use pathcov_flow::options::Waiver;

/// A linear dependency between outcome counts: the weighted counts of a path sum to zero.
#[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct Relation {
    /// Columns in rising order, each with a coefficient that is not zero.
    pub terms: Vec<(usize, i64)>,
}

/// A relation that holds for every input.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Proof {
    pub relation: Relation,
    /// The instantiation, where it holds for no other.
    pub only_for: Option<String>,
}

/// The indices of the vectors that are independent of those before them.
pub fn independent(_vectors: &[PathVector]) -> Vec<usize> {
    todo!()
}

/// All that is known of one unit.
pub struct Evidence<'a> {
    pub graph: &'a Graph,
    /// Whole paths, each with the call or test that took it.
    pub paths: &'a [(String, PathVector)],
    /// `B[m]`.
    pub taken: &'a [bool],
    /// Runs that were findings, each with its call and the outcomes that it took.
    pub faults: &'a [(String, PathVector)],
    pub proofs: &'a [Proof],
    pub waivers: &'a [Waiver],
}

/// What follows from the evidence.
pub struct Account {
    pub rank: usize,
    /// V(G) less the proofs that no run contradicts.
    pub bound: usize,
    /// What the waivers that stand, `unreachable!` too, take off the bound.
    pub waived: usize,
    /// `bound - waived - rank` sparse relations that are neither proved nor waived.
    pub open: Vec<Relation>,
    /// Columns that are proved never to be taken.
    pub dead: Vec<usize>,
    /// Every relation, as the report tells it.
    pub told: Vec<pathcov_report::Relation>,
    /// Why the status is `refuted`, if it is.
    pub refuted: Option<String>,
    /// Such as a proof that was withdrawn.
    pub notes: Vec<String>,
}

impl Evidence<'_> {
    pub fn account(&self) -> Account {
        todo!()
    }
}
