//! Xu and Chen's labelled basis set: V(G) short paths, each there for one outcome.
//!
//! It comes from the graph alone. Each path follows stored routes but for one new stretch, which
//! makes it independent of the paths before it.

mod standing;

use pathcov_flow::graph::{Graph, Next, column, outcome_of};

pub use standing::{Judge, Reference, Standing};

/// A way from the entry to an exit.
#[derive(Clone, Debug, PartialEq)]
pub struct LabelledPath {
    /// The column of the outcome that it exists for; the entry's if there is no decision.
    pub label: usize,
    /// The columns that it takes, in order, without the entry.
    pub steps: Vec<usize>,
    pub exit: Next,
}

impl LabelledPath {
    pub fn vector(&self, graph: &Graph) -> Vec<u64> {
        let mut vector = vec![0; graph.columns()];
        for &column in [0].iter().chain(&self.steps) {
            vector[column] += 1;
        }
        vector
    }
}

/// "2-1" is the true outcome of decision 2, and "2-2" the false one.
pub fn label(column: usize) -> String {
    match outcome_of(column) {
        Some((decision, outcome)) => format!("{}-{}", decision + 1, if outcome { 1 } else { 2 }),
        None => "entry".to_owned(),
    }
}

/// Sorted by label. There are V(G), unless a decision lies on no way from the entry to an exit.
pub fn labelled_basis(graph: &Graph) -> Vec<LabelledPath> {
    let mut walker = Walker {
        successors: graph.successors().collect(),
        visited: vec![false; graph.columns()],
        routes: vec![None; graph.decisions.len()],
    };
    let mut paths = Vec::new();
    while let Some(edge) = walker.unvisited_edge() {
        walker.visited[edge] = true;
        if let Some(stretch) = walker.new_stretch(edge) {
            paths.push(walker.complete(stretch));
        }
    }
    paths.sort_by_key(|path| path.label);
    paths
}

/// The first column of a shortest known route from a decision, and that route's length.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Hop {
    length: usize,
    column: usize,
}

/// The stored routes of a decision that a path has visited.
#[derive(Clone, Copy)]
struct Routes {
    to_entry: Hop,
    to_exit: Hop,
}

struct Walker {
    /// By column.
    successors: Vec<Next>,
    /// By column.
    visited: Vec<bool>,
    /// By decision.
    routes: Vec<Option<Routes>>,
}

impl Walker {
    /// The entry, and then an unvisited outcome of the lowest visited decision.
    fn unvisited_edge(&self) -> Option<usize> {
        let starts_at_visited =
            |edge| outcome_of(edge).is_none_or(|(decision, _)| self.routes[decision].is_some());
        (0..self.visited.len()).find(|&edge| !self.visited[edge] && starts_at_visited(edge))
    }

    /// The unvisited decision that `edge` leads to, if it leads to one.
    fn unvisited_end(&self, edge: usize) -> Option<usize> {
        match self.successors[edge] {
            Next::Decision(decision) if self.routes[decision].is_none() => Some(decision),
            _ => None,
        }
    }

    /// Extends `edge` through unvisited decisions, depth first, to a visited one or an exit.
    fn new_stretch(&self, edge: usize) -> Option<Vec<usize>> {
        let mut seen = vec![false; self.routes.len()];
        let mut stretch = Vec::new();
        let mut pending = vec![(0, edge)];
        while let Some((depth, edge)) = pending.pop() {
            stretch.truncate(depth);
            stretch.push(edge);
            let Some(decision) = self.unvisited_end(edge) else {
                return Some(stretch);
            };
            if !std::mem::replace(&mut seen[decision], true) {
                let mut outcomes = [column(decision, false), column(decision, true)];
                outcomes.sort_by_key(|&edge| self.preference(edge));
                pending.extend(outcomes.map(|edge| (depth + 1, edge)));
            }
        }
        None
    }

    /// Unvisited nodes go first, the highest number first. Exits are numbered after decisions.
    fn preference(&self, edge: usize) -> Option<usize> {
        match self.successors[edge] {
            Next::Decision(_) => self.unvisited_end(edge),
            _ => Some(usize::MAX),
        }
    }

    /// Adds the stored routes to both ends of `stretch`, and stores what the path has shortened.
    fn complete(&mut self, stretch: Vec<usize>) -> LabelledPath {
        let label = *stretch.iter().find(|&&edge| edge != 0).unwrap_or(&0);
        let routes = |decision: usize| self.routes[decision].expect("a stretch ends at a route");
        let before = |&edge: &usize| Some(routes(outcome_of(edge)?.0).to_entry.column);
        let after = |&edge: &usize| match self.successors[edge] {
            Next::Decision(decision) => Some(routes(decision).to_exit.column),
            _ => None,
        };
        let mut edges: Vec<_> = std::iter::successors(before(&stretch[0]), before).collect();
        edges.reverse();
        edges.extend(&stretch);
        edges.extend(std::iter::successors(stretch.last().and_then(after), after));

        self.store(&edges);
        let exit = self.successors[edges[edges.len() - 1]];
        LabelledPath {
            label,
            steps: edges.split_off(1),
            exit,
        }
    }

    fn store(&mut self, edges: &[usize]) {
        for (at, &[arrival, departure]) in edges.array_windows().enumerate() {
            let (decision, _) = outcome_of(departure).expect("only the first edge is the entry");
            let to_entry = Hop {
                length: at,
                column: arrival,
            };
            let to_exit = Hop {
                length: edges.len() - at,
                column: departure,
            };
            let routes = self.routes[decision].get_or_insert(Routes { to_entry, to_exit });
            routes.to_entry = routes.to_entry.min(to_entry);
            routes.to_exit = routes.to_exit.min(to_exit);
            self.visited[departure] = true;
        }
    }
}

#[cfg(test)]
mod tests;
