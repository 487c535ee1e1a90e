//! The relations that follow from those known so far, and sparse ones that complete them.

use itertools::Itertools;
use pathcov_flow::graph::{Graph, Next, column, outcome_of};

use super::Relation;
use super::echelon::Echelon;
use super::matrix::{Multiple, PathMatrix};

/// Flow conservation, the relations added to it, and all their combinations.
#[derive(Clone)]
pub struct Span {
    /// With the columns reversed, so that each row gives an outcome by earlier ones.
    echelon: Echelon,
    members: Vec<Relation>,
    columns: usize,
}

impl Span {
    /// Each decision is left as often as it is arrived at.
    pub fn conservation(graph: &Graph) -> Self {
        let mut balances: Vec<_> = (0..graph.decisions.len())
            .map(|decision| vec![(column(decision, true), 1), (column(decision, false), 1)])
            .collect();
        for (column, next) in graph.successors().enumerate() {
            if let Next::Decision(decision) = next {
                balances[decision].push((column, -1));
            }
        }
        let mut span = Span {
            echelon: Echelon::new(graph.columns()),
            members: Vec::new(),
            columns: graph.columns(),
        };
        for terms in balances {
            span.add(&Relation::new(terms));
        }
        span
    }

    /// The highest rank of vectors that obey it all.
    pub fn freedom(&self) -> usize {
        self.columns - self.echelon.rank()
    }

    pub fn implies(&self, relation: &Relation) -> bool {
        self.echelon.spans(reversed(relation, self.columns))
    }

    /// Adds `relation`, and says whether it did not follow already.
    pub fn add(&mut self, relation: &Relation) -> bool {
        let is_new = self.echelon.insert(reversed(relation, self.columns));
        if is_new {
            self.members.push(relation.clone());
        }
        is_new
    }

    /// Adds and returns relations that all `paths` obey, until nothing else does: pairs first, and
    /// then what gives one outcome by earlier ones.
    pub fn complete(&mut self, graph: &Graph, paths: &PathMatrix) -> Vec<Relation> {
        let mut added = Vec::new();
        if paths.rank() == 0 || self.freedom() == paths.rank() {
            return added;
        }
        for pair in pairs(graph, paths, 1) {
            if self.freedom() > paths.rank() && self.add(&pair) {
                added.push(pair);
            }
        }
        for column in paths.free_columns() {
            if !self.echelon.is_pivot(self.columns - 1 - column)
                && let Some(relation) = paths.explain(column)
            {
                let relation = self.shorten(relation);
                if self.add(&relation) {
                    added.push(relation);
                }
            }
        }
        added
    }

    /// The forms that `relation` takes when a member cancels one of its terms.
    pub fn rewordings(&self, relation: &Relation) -> impl Iterator<Item = Relation> {
        (self.members.iter()).flat_map(|member| relation.cancelled_by(member))
    }

    fn shorten(&self, mut relation: Relation) -> Relation {
        loop {
            match self.rewordings(&relation).min_by_key(Relation::size) {
                Some(shorter) if shorter.size() < relation.size() => relation = shorter,
                _ => return relation,
            }
        }
    }
}

fn reversed(relation: &Relation, columns: usize) -> impl Iterator<Item = (usize, i128)> {
    (relation.terms.iter()).map(move |&(column, weight)| (columns - 1 - column, weight.into()))
}

/// Relations between two outcomes, likeliest first. Of the columns in proportion to it, each is
/// paired with the first, the first of the same text, and the `neighbours` just before it.
pub fn pairs(graph: &Graph, paths: &PathMatrix, neighbours: usize) -> Vec<Relation> {
    let decision = |(column, _): Multiple| outcome_of(column).map(|(decision, _)| decision);
    let text = |decision: usize| &graph.decisions[decision].source.text;
    let are_twins = |one, other| {
        let (one, other) = (decision(one), decision(other));
        one != other && one.map(text) == other.map(text)
    };
    let is_false = |(column, _): Multiple| usize::from(column != 0 && column % 2 == 0);
    let mut pairs = Vec::new();
    for set in paths.proportional_columns() {
        for (index, &later) in set.iter().enumerate().skip(1) {
            let before = &set[..index];
            let twin = before.iter().find(|&&early| are_twins(early, later));
            let near = &before[index.saturating_sub(neighbours)..];
            for &early in before[..1].iter().chain(twin).chain(near) {
                let differ = !are_twins(early, later);
                pairs.push((differ, is_false(early) + is_false(later), later, early));
            }
        }
    }
    let relations = pairs.into_iter().sorted().dedup();
    let relations = relations.filter_map(|(_, _, (later, times), (early, per))| {
        let (times, per) = (i64::try_from(times).ok()?, i64::try_from(per).ok()?);
        Some(Relation::new([(early, -times), (later, per)]))
    });
    relations.collect()
}
