//! Narrows a range with an excluded bound to one value. Only then does a result show the step past that bound.

use crate::search::operators::space::Space;
use crate::value::{Shape, ShapeId, Value};

/// A `Bound` has the alternatives `Unbounded`, `Included` and this.
const EXCLUDED: u32 = 2;

/// The least and the greatest number of a pair of bounds, if `id` is the shape of one.
fn limits(space: &Space, id: ShapeId) -> Option<(i128, i128)> {
    let Shape::Choice(pair) = space.shape(id) else {
        return None;
    };
    let [fields] = &pair[..] else { return None };
    let &[start, end] = &fields[..] else {
        return None;
    };
    let Shape::Choice(bounds) = space.shape(start) else {
        return None;
    };
    let [none, included, excluded] = &bounds[..] else {
        return None;
    };
    let is_bounds = start == end && none.is_empty() && included == excluded;
    match (space.shape(*included.first()?), is_bounds) {
        (&Shape::Int { min, max }, true) => Some((min, max)),
        _ => None,
    }
}

/// `input` with one of its arguments narrowed.
pub fn narrowed(space: &Space, input: &Value) -> Vec<Value> {
    let mut inputs = Vec::new();
    for (position, pair) in input.parts().iter().enumerate() {
        let limits = limits(space, space.part_shape(space.root, input, position));
        let (Some((min, max)), [Value::Variant(start, first), Value::Variant(end, last)]) =
            (limits, pair.parts())
        else {
            continue;
        };
        let steps = i128::from(*start == EXCLUDED) + i128::from(*end == EXCLUDED);
        // A `u128` has the shape of an `i128`, so its limits are 0 and -1.
        let (bound, numbers) = match (&first[..], &last[..]) {
            _ if steps == 0 => continue,
            ([Value::Int(first)], [_]) => (1, vec![first.saturating_add(steps)]),
            ([_], _) if min == i128::MIN => (0, vec![max - 1, -2]),
            ([_], _) => (0, vec![max - 1]),
            _ if min == i128::MIN => (1, vec![min + 1, 1]),
            _ => (1, vec![min + 1]),
        };
        for number in numbers.into_iter().filter(|it| *it <= max) {
            let mut input = input.clone();
            input.parts_mut()[position].parts_mut()[bound].parts_mut()[0] = Value::Int(number);
            inputs.push(input);
        }
    }
    inputs
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_with_an_excluded_bound_is_left_one_value() {
        let shapes = [
            Shape::Choice(vec![vec![ShapeId(1)]]),
            Shape::Choice(vec![vec![ShapeId(2); 2]]),
            Shape::Choice(vec![vec![], vec![ShapeId(3)], vec![ShapeId(3)]]),
            Shape::Int { min: 0, max: 255 },
        ];
        let call = |bounds: [(u32, i128); 2]| {
            let bound = |(kind, number)| {
                Value::Variant(
                    kind,
                    Vec::from_iter((kind > 0).then_some(Value::Int(number))),
                )
            };
            Value::Variant(0, vec![Value::Variant(0, bounds.map(bound).into())])
        };
        let narrow = |bounds| narrowed(&Space::new(&shapes, ShapeId(0)), &call(bounds));
        assert_eq!(narrow([(2, 4), (0, 0)]), [call([(2, 254), (0, 0)])]);
        assert_eq!(narrow([(1, 4), (2, 90)]), [call([(1, 4), (2, 5)])]);
        assert_eq!(narrow([(1, 4), (1, 90)]), []);
    }
}
