//! What makes an input's test hard to read: calls that set it up, length, and bytes that are no text.

use crate::search::operators::space::{Path, Space};
use crate::value::{Shape, Value};

/// A longer list of equal items is written as `[item; 9]`.
const LONGEST_SPELT_RUN: usize = 4;
/// A shorter list of bytes reads well enough as numbers.
const SHORTEST_TEXT: usize = 2;

/// How many calls of `input` only set a value up. `None`: it has no value that could be.
pub fn setup_calls(space: &Space, setups: &[u32], input: &Value) -> Option<usize> {
    let mut calls = None;
    space.walk(input, &mut |_, id, value| {
        if setups.contains(&id.0) {
            *calls.get_or_insert(0) += value.parts().len();
        }
    });
    calls
}

/// Like [`Value::size`], for the source that makes `value`.
pub fn written_size(value: &Value) -> usize {
    match value {
        Value::List(items) if is_run(items) => 2 + written_size(&items[0]),
        Value::Text(text) => 1 + text.len(),
        _ => 1 + value.parts().iter().map(written_size).sum::<usize>(),
    }
}

fn is_run(items: &[Value]) -> bool {
    items.len() > LONGEST_SPELT_RUN && items.iter().all(|it| *it == items[0])
}

/// For each list of bytes that is partly text: where its other bytes are, and what to try for them.
pub fn unprintable_bytes(space: &Space, input: &Value) -> Vec<(Vec<Path>, Vec<Value>)> {
    let is_printable = |byte: &Value| matches!(byte, Value::Int(0x09 | 0x0a | 0x20..=0x7e));
    let mut found = Vec::new();
    space.walk(input, &mut |path, id, value| {
        let (&Shape::List { item, .. }, bytes) = (space.shape(id), value.parts()) else {
            return;
        };
        let is_bytes = *space.shape(item) == Shape::Int { min: 0, max: 255 };
        let own = bytes
            .iter()
            .find(|it| matches!(it, Value::Int(0x20..=0x7e)));
        if let Some(own) = own.filter(|_| is_bytes && bytes.len() >= SHORTEST_TEXT) {
            let places = (0..bytes.len()).filter(|&at| !is_printable(&bytes[at]));
            let [letter, sign] = [b'a', b'!'].map(|it| Value::Int(it.into()));
            let places = places.map(|at| [path, &[at]].concat()).collect();
            found.push((places, vec![letter, own.clone(), sign]));
        }
    });
    found
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::ShapeId;

    fn bytes(bytes: &[u8]) -> Value {
        Value::List(bytes.iter().map(|&it| Value::Int(it.into())).collect())
    }

    fn shapes() -> [Shape; 2] {
        let (item, min, max) = (ShapeId(1), 0, 300);
        [
            Shape::List { item, min, max },
            Shape::Int { min: 0, max: 255 },
        ]
    }

    #[test]
    fn one_odd_item_makes_a_long_run_long_to_write() {
        let mut table = [0; 256];
        assert_eq!(written_size(&bytes(&table)), 3);
        table[0] = 1;
        assert_eq!(written_size(&bytes(&table)), 257);
    }

    #[test]
    fn only_bytes_that_are_partly_text_are_made_text() {
        let shapes = shapes();
        let space = Space::new(&shapes, ShapeId(0));
        assert_eq!(
            unprintable_bytes(&space, &bytes(b"A\0+\x01"))[0].0,
            [[1], [3]]
        );
        assert!(unprintable_bytes(&space, &bytes(&[2, 3, 5, 7])).is_empty());
    }

    #[test]
    fn only_the_items_of_a_setup_are_its_calls() {
        let shapes = shapes();
        let space = Space::new(&shapes, ShapeId(0));
        assert_eq!(setup_calls(&space, &[0], &bytes(&[2, 3])), Some(2));
        assert_eq!(setup_calls(&space, &[], &bytes(&[2, 3])), None);
    }
}
