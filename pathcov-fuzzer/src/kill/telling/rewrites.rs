//! Changes of several parts of an input at once, or to exact values, which a climb would seldom make.

use crate::kill::legibility::all_converted;
use crate::search::operators::space::{Path, Space};
use crate::value::{Shape, ShapeId, Value};

/// No count, date or size is so great.
const LEAST_HUGE: u128 = 1 << 42;

/// `input` with each step that sets its receiver up as the call itself, if that takes the same arguments.
pub fn with_a_step_as_the_call(space: &Space, setups: &[u32], input: &Value) -> Vec<Value> {
    let (Value::Variant(driver, _), Some(id)) = (input, space.shape_at(input, &[0, 1])) else {
        return Vec::new();
    };
    let (steps, wanted) = (
        input.parts()[0].parts()[1].parts(),
        &space.drivers()[*driver as usize][1..],
    );
    let promoted = steps
        .iter()
        .enumerate()
        .filter(|_| setups.contains(&id.0))
        .filter_map(|(at, step)| {
            let kind = space.shape_at(input, &[0, 1, at])?;
            let own = (0..step.parts().len()).map(|it| space.part_shape(kind, step, it));
            let arguments = all_converted(space, step.parts(), &own.collect::<Vec<_>>(), wanted)?;
            let mut receiver = input.parts()[0].clone();
            receiver.parts_mut()[1] = Value::List(steps[..at].to_vec());
            Some(Value::Variant(
                *driver,
                [vec![receiver], arguments].concat(),
            ))
        });
    promoted.collect()
}

/// What to try for each number of `input` that only its size can matter for: its type's limit, or half that.
pub fn with_limits(space: &Space, input: &Value) -> Vec<(Path, [i128; 3])> {
    let mut found = Vec::new();
    space.walk(
        input,
        &mut |path, id, value| match (space.shape(id), value) {
            (&Shape::Int { min, max }, &Value::Int(number))
                if number.unsigned_abs() >= LEAST_HUGE =>
            {
                let limits = match number {
                    // The limit of a `u128` is held as -1.
                    _ if max == i128::MAX => [-1, 1 << 64, max],
                    ..0 => [min, min + 1, min / 2],
                    _ => [max, max / 2, max / 2 + 1],
                };
                let is_round = limits.contains(&number) || number % 1_000_000_000 == 0;
                found.extend((!is_round).then(|| (path.to_vec(), limits)));
            }
            _ => {}
        },
    );
    found
}

/// `input` with `new` for each number or text that is `old`, and has a like shape.
pub fn with_all_replaced(
    space: &Space,
    input: &Value,
    (shape, old): (ShapeId, &Value),
    new: &Value,
) -> Value {
    let mut replaced = input.clone();
    space.walk(input, &mut |path, id, value| {
        if value == old && value.parts().is_empty() && space.are_alike(id, shape) {
            replaced
                .at_mut(path)
                .into_iter()
                .for_each(|it| it.clone_from(new));
        }
    });
    replaced
}

/// All the integers in `value`.
pub fn numbers(value: &Value) -> Vec<i128> {
    match value {
        Value::Int(number) => vec![*number],
        _ => value.parts().iter().flat_map(numbers).collect(),
    }
}
