//! What to avoid, because of the crashes and unrepeatable runs of earlier processes.

use std::collections::BTreeSet;

use crate::job::Target;
use crate::value::{Shape, ShapeId, Value};

/// An integer above this, and so above any character, is huge.
pub const LARGEST_MODEST: u128 = 1 << 21;

#[derive(Clone, Default)]
pub struct Blocklist {
    /// Encoded inputs that ended a process or were not repeatable.
    pub inputs: BTreeSet<Vec<u8>>,
    /// Outcomes that have only ever led to the end of a process.
    pub blocked: BTreeSet<usize>,
    /// Some paths were not repeatable, so new ones are repeated before they are believed.
    pub confirms_paths: bool,
    /// Where huge numbers have kept on ending processes, as sizes to allocate do.
    pub sizes: BTreeSet<Parameter>,
}

/// One argument of a driver, a constructor or a step, wherever in an input that is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Parameter {
    choice: ShapeId,
    alternative: u32,
    position: usize,
}

impl Blocklist {
    #[inline]
    pub fn blocks(&self, target: &Target, input: &Value, encoded: &[u8]) -> bool {
        self.inputs.contains(encoded)
            || !self.sizes.is_empty() && !self.sizes.is_disjoint(&huge_parameters(target, input))
    }
}

/// Those that `input` gives a huge number, or a list with one.
pub fn huge_parameters(target: &Target, input: &Value) -> BTreeSet<Parameter> {
    let mut found = BTreeSet::new();
    visit(&target.shapes, target.root, input, &mut found);
    found
}

/// Says whether `value` is huge in a way that its parent is to answer for.
fn visit(shapes: &[Shape], id: ShapeId, value: &Value, found: &mut BTreeSet<Parameter>) -> bool {
    match (&shapes[id.0 as usize], value) {
        (_, Value::Int(number)) => number.unsigned_abs() > LARGEST_MODEST,
        (Shape::List { item, .. }, Value::List(items)) => {
            let huge = items.iter().filter(|it| visit(shapes, *item, it, found));
            huge.count() > 0
        }
        (Shape::Choice(alternatives), &Value::Variant(alternative, ref fields)) => {
            let fields = alternatives[alternative as usize].iter().zip(fields);
            for (position, (&shape, field)) in fields.enumerate() {
                if visit(shapes, shape, field, found) {
                    found.insert(Parameter {
                        choice: id,
                        alternative,
                        position,
                    });
                }
            }
            false
        }
        _ => false,
    }
}
