//! Functions of one decision, with their instrumentation written out, to search and shrink.

mod methods;
mod operators;
mod quality;
mod shrinking;

use pathcov::probe::{Exit, Frame as _};

use crate::execution::Frame;
use crate::input::Driver;
use crate::job::{Access, Closest, Search, Strategy, Target, Waived};
use crate::session::Session;
use crate::value::{Shape, ShapeId, Value};

const BYTE: ShapeId = ShapeId(0);
const I32: ShapeId = ShapeId(1);
const U64: ShapeId = ShapeId(2);
const FLOAT: ShapeId = ShapeId(3);
const CHAR: ShapeId = ShapeId(4);
const TEXT: ShapeId = ShapeId(5);
const BYTES: ShapeId = ShapeId(6);
const INTS: ShapeId = ShapeId(7);
/// `Branch(Tree, Tree) | Leaf(i32) | Impossible(Never)`.
const TREE: ShapeId = ShapeId(8);
const NEVER: ShapeId = ShapeId(9);
const NON_ZERO: ShapeId = ShapeId(10);
const WIDEST: ShapeId = ShapeId(11);
const SINGLE: ShapeId = ShapeId(12);
const ARRAY: ShapeId = ShapeId(13);
const NEVERS: ShapeId = ShapeId(14);
const TREES: ShapeId = ShapeId(15);
const ROOT: ShapeId = ShapeId(16);

/// A function of one decision, with a driver for each list of argument shapes.
fn target(drivers: &[&[ShapeId]]) -> Target {
    let int = |min: i128, max: i128| Shape::Int { min, max };
    let list = |item, min, max| Shape::List { item, min, max };
    let shapes = vec![
        int(0, 255),
        int(i32::MIN.into(), i32::MAX.into()),
        int(0, u64::MAX.into()),
        Shape::Float { single: false },
        Shape::Char,
        Shape::Text,
        list(BYTE, 0, usize::MAX),
        list(I32, 0, usize::MAX),
        Shape::Choice(vec![vec![TREE, TREE], vec![I32], vec![NEVER]]),
        Shape::Choice(Vec::new()),
        int(1, 65_535),
        int(i128::MIN, i128::MAX),
        Shape::Float { single: true },
        list(BYTE, 4, 4),
        list(NEVER, 0, usize::MAX),
        list(TREE, 1, 5),
        Shape::Choice(drivers.iter().map(|fields| fields.to_vec()).collect()),
    ];
    Target {
        unit: 0,
        successors: vec![Some(0), None, None],
        shapes,
        root: ROOT,
        drivers: vec![0; drivers.len()],
        access: vec![Access::Public; drivers.len()],
        waived: Waived::default(),
    }
}

/// Takes the one decision as `condition` says.
fn decide(condition: impl FnOnce() -> bool) -> Option<()> {
    let mut frame = Frame::<3>::enter(0, true);
    frame.take(if condition() { 1 } else { 2 });
    frame.expect(Exit::Return);
    Some(())
}

struct SearchResult {
    inputs: Vec<Value>,
    findings: usize,
    closest: Vec<Closest>,
}

fn search(
    strategy: Strategy,
    arguments: &[ShapeId],
    driver: Driver,
    seed: u64,
    budget: u64,
) -> SearchResult {
    let target = target(&[arguments]);
    let search = Search::for_test(strategy, seed, budget);
    let drivers = [driver];
    let mut session = Session::new(&target, &search, &drivers);
    let closest = super::run(&mut session);
    SearchResult {
        inputs: session
            .basis()
            .iter()
            .map(|witness| witness.input.clone())
            .collect(),
        findings: session.findings().len(),
        closest,
    }
}

fn int(value: &Value) -> i128 {
    let Value::Int(number) = value else {
        panic!("{value:?} is no integer")
    };
    *number
}

fn float(value: &Value) -> f64 {
    let Value::Float(number) = value else {
        panic!("{value:?} is no float")
    };
    *number
}

fn text(value: &Value) -> &str {
    let Value::Text(text) = value else {
        panic!("{value:?} is no text")
    };
    text
}
