//! Where the nodes and edges of a flow graph go, by dagre's layered layout.
//!
//! Each way out gets an exit node of its own. With a single exit, a function with many `?`s would
//! be mostly long edges.

use std::collections::HashMap;

use dagre::graph::GraphOptions;
use dagre::layout::types::LabelPos;
use dagre::{EdgeLabel, LayoutOptions, NodeLabel};
use itertools::Itertools;
use pathcov_flow::graph::{Graph, Next, outcome_of};
use rayon::prelude::*;
use unicode_width::UnicodeWidthStr;

use crate::{escape, words};

/// Larger graphs are not drawn: nobody could follow them, and dagre would take minutes.
pub const MOST_DECISIONS: usize = 150;
/// Nor are those whose edges pass this many decisions in all, since each passing is laid out.
const MOST_PASSINGS: usize = 4000;

/// In pixels, like all lengths here.
pub const NODE_HEIGHT: f64 = 24.0;
const CHARACTER_WIDTH: f64 = 7.3;
const LONGEST_CAPTION: usize = 28;

#[derive(Clone, Copy)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

pub struct Node {
    pub centre: Point,
    pub width: f64,
}

pub struct Edge {
    pub points: Vec<Point>,
    pub label: Point,
    /// Where the edge leaves the function.
    pub exit: Option<Node>,
}

pub struct Layout {
    pub size: Point,
    pub entry: Node,
    pub decisions: Vec<Node>,
    /// By column.
    pub edges: Vec<Edge>,
}

/// What a decision's node says.
pub fn caption(graph: &Graph, decision: usize) -> String {
    let text = escape::line(&graph.decisions[decision].source.text);
    words::clip(&format!("{}: {text}", decision + 1), LONGEST_CAPTION)
}

/// All that a layout depends on. Many functions of a crate have the same.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Shape {
    successors: Vec<Next>,
    /// In characters, rounded up so that more shapes are equal.
    captions: Vec<usize>,
}

pub struct Layouts(HashMap<Shape, Layout>);

impl Layouts {
    pub fn of<'a>(graphs: impl Iterator<Item = &'a Graph>) -> Self {
        let shapes = graphs.map(Shape::of).filter(Shape::can_be_drawn);
        let shapes = shapes.unique().collect_vec().into_par_iter();
        Layouts(
            shapes
                .map(|shape| (shape.clone(), shape.lay_out()))
                .collect(),
        )
    }

    /// `None` if the graph is too large.
    pub fn get(&self, graph: &Graph) -> Option<&Layout> {
        self.0.get(&Shape::of(graph))
    }
}

impl Shape {
    fn of(graph: &Graph) -> Self {
        let width = |decision| caption(graph, decision).width().next_multiple_of(4);
        Shape {
            successors: graph.successors().collect(),
            captions: (0..graph.decisions.len()).map(width).collect(),
        }
    }

    fn can_be_drawn(&self) -> bool {
        let passings = self
            .successors
            .iter()
            .enumerate()
            .map(|(column, next)| match next {
                Next::Decision(to) => to.abs_diff(column / 2),
                _ => 0,
            });
        self.captions.len() <= MOST_DECISIONS && passings.sum::<usize>() <= MOST_PASSINGS
    }

    /// The names of the nodes that an edge joins.
    fn ends(&self, column: usize) -> (String, String) {
        let from = outcome_of(column).map_or("entry".to_owned(), |(from, _)| from.to_string());
        match self.successors[column] {
            Next::Decision(to) => (from, to.to_string()),
            _ => (from, format!("exit{column}")),
        }
    }

    fn unplaced(&self) -> dagre::graph::Graph<NodeLabel, EdgeLabel> {
        let options = GraphOptions {
            directed: true,
            multigraph: true,
            compound: true,
        };
        let mut graph = dagre::graph::Graph::with_options(options);
        let node = |characters: usize| NodeLabel {
            width: (characters as f64 * CHARACTER_WIDTH + 12.0).round(),
            height: NODE_HEIGHT,
            ..NodeLabel::default()
        };
        graph.set_node("entry".to_owned(), Some(node("entry".len())));
        for (decision, &characters) in self.captions.iter().enumerate() {
            graph.set_node(decision.to_string(), Some(node(characters)));
        }
        for (column, &next) in self.successors.iter().enumerate() {
            let (from, to) = self.ends(column);
            if !matches!(next, Next::Decision(_)) {
                graph.set_node(to.clone(), Some(node(words::exit(next).len())));
            }
            let label = EdgeLabel {
                width: 16.0,
                height: 10.0,
                labelpos: LabelPos::Center,
                ..EdgeLabel::default()
            };
            graph.set_edge(from, to, Some(label), Some(&column.to_string()));
        }
        graph
    }

    fn lay_out(&self) -> Layout {
        let mut graph = self.unplaced();
        let options = LayoutOptions {
            nodesep: 16.0,
            edgesep: 12.0,
            ranksep: 28.0,
            marginx: 16.0,
            marginy: 12.0,
            ..LayoutOptions::default()
        };
        dagre::layout(&mut graph, Some(options));

        let point = |x: Option<f64>, y: Option<f64>| Point {
            x: x.unwrap_or_default(),
            y: y.unwrap_or_default(),
        };
        let node = |name: &str| {
            let node = graph.node(name).expect("the node was added");
            Node {
                centre: point(node.x, node.y),
                width: node.width,
            }
        };
        let edge = |(column, next): (usize, &Next)| {
            let (from, to) = self.ends(column);
            let edge = graph.edge(&from, &to, Some(&column.to_string()));
            let edge = edge.expect("the edge was added");
            Edge {
                points: edge
                    .points
                    .iter()
                    .map(|p| Point { x: p.x, y: p.y })
                    .collect(),
                label: point(edge.x, edge.y),
                exit: (!matches!(next, Next::Decision(_))).then(|| node(&to)),
            }
        };
        let whole = graph.graph_label::<dagre::layout::types::GraphLabel>();
        let whole = whole.expect("the layout sets the graph's size");
        Layout {
            size: Point {
                x: whole.width,
                y: whole.height,
            },
            entry: node("entry"),
            decisions: (0..self.captions.len())
                .map(|d| node(&d.to_string()))
                .collect(),
            edges: self.successors.iter().enumerate().map(edge).collect(),
        }
    }
}
