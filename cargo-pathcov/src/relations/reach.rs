//! What follows from the shape of a graph once some outcomes are ruled out.

use std::collections::VecDeque;

use pathcov_flow::graph::{Graph, Next, other_outcome, outcome_of};

/// A flag for each column of the path vector.
pub type Columns = Vec<bool>;

/// The columns whose flag is set.
pub fn listed(columns: &[bool]) -> impl Iterator<Item = usize> {
    (0..columns.len()).filter(|&column| columns[column])
}

/// The columns that control can arrive at from `start`, without taking any that is `barred`.
fn arrivals(graph: &Graph, start: Next, barred: &[bool]) -> Columns {
    let reached = graph.reachable_from(start, |column| !barred[column]);
    let is_reached = |column| outcome_of(column).is_some_and(|(decision, _)| reached[decision]);
    (0..graph.columns()).map(is_reached).collect()
}

/// Those of `barred` that can be arrived at without taking another of them.
pub fn topmost(graph: &Graph, barred: &[bool]) -> Vec<usize> {
    let arrived = arrivals(graph, graph.entry, barred);
    listed(barred).filter(|&column| arrived[column]).collect()
}

/// `barred`, and all that lies only behind it.
pub fn with_all_behind(graph: &Graph, barred: &[bool]) -> Columns {
    let arrived = arrivals(graph, graph.entry, barred);
    (0..graph.columns())
        .map(|column| column != 0 && (barred[column] || !arrived[column]))
        .collect()
}

/// Whether one call can take the outcome in `column` more than once.
pub fn can_repeat(graph: &Graph, column: usize) -> bool {
    let next = graph
        .successors()
        .nth(column)
        .expect("a column of the graph");
    arrivals(graph, next, &vec![false; graph.columns()])[column]
}

/// For each column, how many more decisions it takes to get to an `end`, taking nothing `barred`.
fn distances(graph: &Graph, end: impl Fn(Next) -> bool, barred: &[bool]) -> Vec<Option<usize>> {
    let mut entrances = vec![Vec::new(); graph.decisions.len()];
    let mut pending = VecDeque::new();
    for (column, next) in graph.successors().enumerate() {
        match next {
            Next::Decision(decision) => entrances[decision].push(column),
            _ if end(next) => pending.push_back((column, 0)),
            _ => {}
        }
    }
    let mut distances = vec![None; graph.columns()];
    while let Some((column, distance)) = pending.pop_front() {
        distances[column] = Some(distance);
        if let Some((decision, _)) = outcome_of(column).filter(|_| !barred[column]) {
            pending.extend(entrances[decision].drain(..).map(|way| (way, distance + 1)));
        }
    }
    distances
}

/// The outcomes that lead to an `unreachable!` and to no other end.
pub fn leading_only_to_unreachable(graph: &Graph) -> Columns {
    let nothing = vec![false; graph.columns()];
    let there = distances(graph, |end| end == Next::Unreachable, &nothing);
    let elsewhere = distances(graph, |end| end != Next::Unreachable, &nothing);
    (0..graph.columns())
        .map(|column| column != 0 && there[column].is_some() && elsewhere[column].is_none())
        .collect()
}

/// `dead`, less one way out of each place that a call can get into and never leave.
///
/// After a call that always panics, both outcomes of the next decision are dead. By flow
/// conservation the outcome that leads there would then count as dead too, though it can be taken.
pub fn sparing_ways_out(graph: &Graph, dead: &[bool]) -> Columns {
    let way_out = distances(graph, |_| true, &vec![false; graph.columns()]);
    let mut dead = dead.to_vec();
    loop {
        let live_way_out = distances(graph, |_| true, &dead);
        let leaves = |column: usize| !dead[column] && live_way_out[column].is_some();
        let spared = topmost(graph, &dead)
            .into_iter()
            .filter(|&column| !leaves(other_outcome(column)))
            .filter_map(|column| Some((way_out[column]?, column)))
            .min();
        match spared {
            Some((_, column)) => dead[column] = false,
            None => return dead,
        }
    }
}
