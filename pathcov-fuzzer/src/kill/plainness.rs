//! Values that hide faults: 0, 1, the empty text or list, and one value in two places.

use crate::job::Observed;
use crate::search::operators::space::{Path, Space};
use crate::value::{LARGEST_SIZE, LAST_FAILURE_POINT, Shape, ShapeId, Value};

/// An input with more values, such as a long buffer, is easier to read with equal ones.
const MOST_VALUES: usize = 12;
/// An integer with a smaller range is a flag or a choice.
const LEAST_RANGE: u128 = 100;
/// What a function gives when it has done nothing, or when its body is a constant.
const PLAIN_RESULTS: [&str; 13] = [
    "0", "1", "-1", "0.0", "-0.0", "1.0", "-1.0", "NaN", "\"\"", "[]", "{}", "None", "false",
];

/// Where `input` has a plain value, or one that it had before. `None`: it has too many to tell.
pub fn plain_values(space: &Space, setups: &[u32], input: &Value) -> Option<Vec<Path>> {
    let (mut seen, mut plain) = (Vec::new(), Vec::new());
    space.walk(input, &mut |path, id, value| {
        let is_plain = match (space.shape(id), value) {
            (shape, Value::Int(number)) if is_quantity(shape) => number.unsigned_abs() <= 1,
            (_, Value::Float(number)) => [0.0, 1.0].contains(&number.abs()),
            (_, Value::Text(text)) => text.is_empty(),
            (Shape::Char, _) => false,
            // A closure that has one result for everything.
            (&Shape::List { min: 1, .. }, Value::List(results)) if setups.contains(&id.0) => {
                return plain.extend((results.len() == 1).then(|| path.to_vec()));
            }
            (&Shape::List { max: 1.., .. }, Value::List(items))
                if items.is_empty() && !setups.contains(&id.0) =>
            {
                return plain.push(path.to_vec());
            }
            _ => return,
        };
        if seen.len() <= MOST_VALUES {
            plain.extend((is_plain || seen.contains(&value)).then(|| path.to_vec()));
            seen.push(value);
        }
    });
    (seen.len() <= MOST_VALUES).then_some(plain)
}

/// What to try in place of a plain value of `shape`.
pub fn alternatives(space: &Space, shape: &Shape) -> Vec<Value> {
    let numbers = [2, 3, 5, 7, 11, 13, 20, 100, 1_000, -2, -3];
    let letters = 'a'..='f';
    match *shape {
        Shape::Int { min, max } => {
            let fitting = numbers.into_iter().filter(|it| (min..=max).contains(it));
            fitting.map(Value::Int).collect()
        }
        Shape::Float { .. } => numbers.map(|it| Value::Float(it as f64)).into(),
        Shape::List { item, max, .. } => match space.shape(item) {
            Shape::List { .. } | Shape::Choice(_) => Vec::new(),
            item => {
                let items = alternatives(space, item);
                let lengths = [3, 1].into_iter().filter(|&it| it <= max.min(items.len()));
                lengths
                    .map(|it| Value::List(items[..it].to_vec()))
                    .collect()
            }
        },
        Shape::Char => letters.map(|it| Value::Int(u32::from(it).into())).collect(),
        _ => letters.map(|it| Value::Text(it.into())).collect(),
    }
}

/// How many of the values that a test would assert are plain.
pub fn plain_results(observed: &Observed) -> usize {
    let is_plain = |text: &&str| {
        let inner = ["Ok(", "Some(", "Wrote("]
            .iter()
            .fold(*text, |it, start| it.trim_start_matches(start));
        let shows_no_items =
            text.starts_with("Wrote(") && ["[]", "{}"].iter().any(|it| text.contains(it));
        PLAIN_RESULTS.contains(&inner.trim_end_matches(')')) || shows_no_items
    };
    observed.asserted().flatten().filter(is_plain).count()
}

/// How many arguments of `input` are objects that hold no quantity or text, as a new collection does.
pub fn blank_objects(space: &Space, setups: &[u32], input: &Value) -> usize {
    let is_blank_object = |(position, argument): &(usize, &Value)| {
        let id = space.part_shape(space.root, input, *position);
        let is_steps = |it: ShapeId| {
            setups.contains(&it.0) && matches!(space.shape(it), Shape::List { min: 0, .. })
        };
        let is_object = !space.find(id, argument, is_steps).is_empty();
        is_object && is_blank(space, id, argument)
    };
    input
        .parts()
        .iter()
        .enumerate()
        .filter(is_blank_object)
        .count()
}

/// Whether `value`, which has the shape `id`, has no text, and no quantity but a capacity.
pub fn is_blank(space: &Space, id: ShapeId, value: &Value) -> bool {
    let is_content = |id| {
        let shape = space.shape(id);
        let is_size = matches!(
            shape,
            Shape::Int {
                max: LARGEST_SIZE,
                ..
            }
        );
        is_quantity(shape) && !is_size
            || matches!(shape, Shape::Char | Shape::Float { .. } | Shape::Text)
    };
    space.find(id, value, is_content).is_empty()
}

fn is_quantity(shape: &Shape) -> bool {
    matches!(*shape, Shape::Int { min, max } if max.abs_diff(min) >= LEAST_RANGE && max != LAST_FAILURE_POINT as i128)
}

/// Whether all that a test would assert is plain.
pub fn is_idle(observed: &Observed) -> bool {
    let plain = plain_results(observed);
    plain > 0 && plain == observed.asserted().flatten().count()
}

/// Whether the call gave an `Err` or a `None`, which says nothing of the work that came before.
pub fn is_failure(observed: &Observed) -> bool {
    let result = observed.values.first().and_then(Option::as_deref);
    result.is_some_and(|it| it.starts_with("Err(") || it == "None" || it == "Full")
}
