//! What makes an input's test hard to read: calls that set it up, length, and odd bytes or wrappers.

use std::collections::BTreeSet;

use crate::search::operators::space::{Path, Space};
use crate::value::{Shape, ShapeId, Value};

/// A longer list of equal items is written as `[item; 9]`.
pub const LONGEST_SPELT_RUN: usize = 4;
/// A longer list of bytes is not read byte by byte.
const LONGEST_TEXT: usize = 80;
/// Texts with more different characters are words, numbers or dates.
const MOST_RENAMED: usize = 4;

/// How many calls of `input` only set a value up. `None`: it has no value that could be. A closure
/// with more than two results has to count its calls, and is as hard to read as so many.
pub fn setup_calls(space: &Space, setups: &[u32], input: &Value) -> Option<usize> {
    let mut calls = None;
    space.walk(input, &mut |_, id, value| {
        let count = value.parts().len();
        let is_closure = matches!(space.shape(id), Shape::List { min: 1, .. });
        if setups.contains(&id.0) && (!is_closure || count > 2) {
            *calls.get_or_insert(0) += count;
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

/// A list of bytes, and the alphabet that may take its place.
pub struct Lettering {
    pub place: Path,
    pub letters: Vec<Value>,
    /// Some of it is text already.
    pub is_text: bool,
}

/// `is_shown`: the result has some of the bytes as text.
pub fn letterings(space: &Space, input: &Value, is_shown: bool) -> Vec<Lettering> {
    let mut found = Vec::new();
    space.walk(input, &mut |path, id, value| {
        let (&Shape::List { item, min, max }, bytes) = (space.shape(id), value.parts()) else {
            return;
        };
        let is_text = is_shown || bytes.iter().any(|it| matches!(it, Value::Int(0x20..=0x7e)));
        // An array is written as numbers.
        if space.is_byte(item)
            && (is_text || min < max)
            && (1..=LONGEST_TEXT).contains(&bytes.len())
        {
            let alphabet = (b'a'..=b'z').cycle().map(|it| Value::Int(it.into()));
            let (place, letters) = (path.to_vec(), alphabet.take(bytes.len()).collect());
            found.push(Lettering {
                place,
                letters,
                is_text,
            });
        }
    });
    found
}

/// What to try for a byte of a text, the best first. `letter` is the one for its place.
pub fn plainer_bytes(byte: &Value, letter: Value) -> Vec<Value> {
    let others: &[u8] = match byte {
        Value::Int(0x30..=0x39 | 0x41..=0x5a | 0x61..=0x7a) => b"",
        Value::Int(0x09 | 0x0a | 0x20..=0x7e) => b"aA0",
        _ => b"aA0!",
    };
    let others = others.iter().map(|&it| Value::Int(it.into()));
    [letter].into_iter().chain(others).collect()
}

/// Where a call is given bytes or a fault, `input` without the bytes that one of its objects starts with.
pub fn with_empty_sinks(space: &Space, input: &Value) -> Vec<Value> {
    let lists = space.find(space.root, input, |id| space.is_buffer(id));
    let is_given =
        lists.iter().any(|it| it.0.len() == 1) || !space.failure_points(input).is_empty();
    let emptied = lists
        .iter()
        .filter(|it| is_given && it.0.len() > 1)
        .filter_map(|(place, id)| {
            let mut input = input.clone();
            let is_list = matches!(space.shape(*id), Shape::List { min: 0, .. });
            *input.at_mut(place).filter(|_| is_list)? = Value::List(Vec::new());
            Some(input)
        });
    emptied.collect()
}

/// The numbers that may be 0 and are fields of a value, outside any list, the last first. A first field
/// counts only if the second is of its type.
pub fn inner_numbers(space: &Space, input: &Value) -> Vec<Path> {
    let numbers = space.find(space.root, input, |id| {
        matches!(
            space.shape(id),
            Shape::Int {
                min: ..=0,
                max: 2..
            }
        )
    });
    let is_field = |place: &Path| {
        (0..place.len()).all(|end| matches!(input.at(&place[..end]), Some(Value::Variant(..))))
    };
    // The start of a span must not be left beyond its end.
    let has_twin = |place: &Path| {
        let next = space.shape_at(input, &[&place[..place.len() - 1], &[1]].concat());
        next.is_some() && next == space.shape_at(input, place)
    };
    let places = numbers.into_iter().map(|it| it.0);
    places
        .filter(|it| it.len() > 1 && is_field(it) && (it.last() > Some(&0) || has_twin(it)))
        .rev()
        .collect()
}

/// The different characters of the texts in `value`, in their order.
pub fn characters(value: &Value) -> Vec<char> {
    let mut all: Vec<char> = match value {
        Value::Text(text) => text.chars().collect(),
        _ => value.parts().iter().flat_map(characters).collect(),
    };
    let mut seen = BTreeSet::new();
    all.retain(|&it| seen.insert(it));
    all
}

/// `input` with the first letter that it lacks for each `character`, unless that is of a word or a number.
pub fn renamed(input: &Value, character: char) -> Option<Value> {
    fn replace(value: &mut Value, from: char, to: char) {
        match value {
            Value::Text(text) => *text = text.replace(from, to.encode_utf8(&mut [0; 4])),
            _ => value
                .parts_mut()
                .iter_mut()
                .for_each(|it| replace(it, from, to)),
        }
    }
    let used = characters(input);
    let letter = ('a'..='z').find(|it| !used.contains(it))?;
    let is_plainer = match character {
        _ if character.is_ascii_alphanumeric() && used.len() > MOST_RENAMED => false,
        'a'..='z' => letter < character,
        _ => true,
    };
    let mut input = is_plainer.then(|| input.clone())?;
    replace(&mut input, character, letter);
    Some(input)
}

/// What to try for a text that is accepted: small letters, and a 2, 3 or so on for each number that is 0.
/// Each is a place and its new bytes.
pub fn plainer_words(text: &str) -> Vec<(usize, String)> {
    let bytes = text.as_bytes();
    let is_digit = |at: usize| bytes.get(at).is_some_and(u8::is_ascii_digit);
    let zeros = (0..bytes.len())
        .filter(|&at| bytes[at] == b'0' && !is_digit(at.wrapping_sub(1)) && !is_digit(at + 1));
    let small = Some((0, text.to_ascii_lowercase())).filter(|it| it.1 != text);
    small
        .into_iter()
        .chain(zeros.zip(('2'..='9').map(String::from)))
        .collect()
}

/// Whether two texts of a buffer agree, but for bytes that stayed as in `old` and are now 0.
pub fn differs_only_where_unwritten(old: &[Value], before: &str, after: &str) -> bool {
    let numbers = |text: &str| -> Option<Vec<i128>> {
        let items = text.strip_prefix('[')?.strip_suffix(']')?.split(", ");
        items.map(|it| it.parse().ok()).collect()
    };
    let agree = |(before, after): (Vec<i128>, Vec<i128>)| {
        let mut bytes = old.iter().zip(before).zip(&after);
        bytes.all(|((old, before), &after)| {
            before == after || after == 0 && *old == Value::Int(before)
        }) && after.iter().any(|&it| it != 0)
    };
    before == after || numbers(before).zip(numbers(after)).is_some_and(agree)
}

/// `input` for each earlier driver that has as many arguments.
pub fn for_earlier_drivers(space: &Space, input: &Value) -> Vec<Value> {
    let Value::Variant(own, fields) = input else {
        return Vec::new();
    };
    let (drivers, own) = (space.drivers(), *own as usize);
    let earlier = (0..).zip(&drivers[..own]);
    let converted = earlier.filter_map(|(driver, shapes)| {
        Some(Value::Variant(
            driver,
            all_converted(space, fields, &drivers[own], shapes)?,
        ))
    });
    converted.collect()
}

pub fn all_converted(
    space: &Space,
    values: &[Value],
    from: &[ShapeId],
    to: &[ShapeId],
) -> Option<Vec<Value>> {
    let parts = values.iter().zip(from).zip(to);
    let parts = parts.map(|((value, &from), &to)| converted(space, value, from, to));
    (from.len() == to.len()).then(|| parts.collect())?
}

/// The like of `value` in another shape, or else of the first of its parts that has one.
fn converted(space: &Space, value: &Value, from: ShapeId, to: ShapeId) -> Option<Value> {
    let alike = match (value, space.shape(from), space.shape(to)) {
        _ if space.are_alike(from, to) => Some(value.clone()),
        (Value::Variant(index, fields), Shape::Choice(old), Shape::Choice(new)) => {
            let (old, new) = (&old[*index as usize], new.get(*index as usize));
            new.and_then(|new| all_converted(space, fields, old, new))
                .map(|it| Value::Variant(*index, it))
        }
        (Value::List(items), &Shape::List { item: old, .. }, &Shape::List { item, min, max })
            if (min..=max).contains(&items.len()) =>
        {
            let items = items.iter().map(|it| converted(space, it, old, item));
            items.collect::<Option<_>>().map(Value::List)
        }
        _ => None,
    };
    alike.or_else(|| {
        converted(
            space,
            value.parts().first()?,
            space.part_shape(from, value, 0),
            to,
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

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
    fn any_list_of_bytes_may_become_the_alphabet() {
        let shapes = shapes();
        let found = |input: &[u8]| {
            let all = letterings(&Space::new(&shapes, ShapeId(0)), &bytes(input), false);
            all.into_iter()
                .next()
                .map(|it| (Value::List(it.letters), it.is_text))
        };
        assert_eq!(found(b"A\0+"), Some((bytes(b"abc"), true)));
        assert_eq!(found(&[0; 5]), Some((bytes(b"abcde"), false)));
        assert_eq!(found(&[0; 256]), None);
    }

    #[test]
    fn a_character_is_renamed_in_all_texts_alike() {
        let texts = |it: [&str; 2]| Value::Variant(0, it.map(|it| Value::Text(it.into())).into());
        assert_eq!(
            renamed(&texts(["0am", "m0"]), '0'),
            Some(texts(["bam", "mb"]))
        );
        assert_eq!(renamed(&texts(["ab", "b"]), 'b'), None);
    }

    #[test]
    fn only_a_zero_that_is_a_whole_number_is_counted_up() {
        let changes = [(0, "0.10.0kb"), (0, "2"), (5, "3")].map(|(at, it)| (at, it.to_owned()));
        assert_eq!(plainer_words("0.10.0kB"), changes);
    }

    #[test]
    fn a_buffer_that_is_read_is_not_cleared() {
        let old = bytes(&[2, 3]);
        assert!(differs_only_where_unwritten(
            old.parts(),
            "[9, 3]",
            "[9, 0]"
        ));
        assert!(!differs_only_where_unwritten(
            old.parts(),
            "[3, 2]",
            "[0, 0]"
        ));
    }

    #[test]
    fn only_a_field_of_an_argument_is_an_inner_number() {
        let mut shapes = shapes().to_vec();
        shapes.push(Shape::Choice(vec![vec![ShapeId(1), ShapeId(1)]]));
        shapes.push(Shape::Choice(vec![vec![
            ShapeId(0),
            ShapeId(2),
            ShapeId(1),
        ]]));
        let pair = Value::Variant(0, bytes(&[2, 3]).parts().to_vec());
        let input = Value::Variant(0, vec![bytes(&[4, 5]), pair, Value::Int(6)]);
        assert_eq!(
            inner_numbers(&Space::new(&shapes, ShapeId(3)), &input),
            [[1, 1], [1, 0]]
        );
    }

    #[test]
    fn a_writer_starts_empty_where_it_is_given_bytes() {
        let mut shapes = shapes().to_vec();
        shapes.push(Shape::Choice(vec![vec![ShapeId(0)]]));
        shapes.push(Shape::Choice(vec![
            vec![ShapeId(2), ShapeId(0)],
            vec![ShapeId(2)],
        ]));
        let (space, writer) = (Space::new(&shapes, ShapeId(3)), |it| {
            Value::Variant(0, vec![bytes(it)])
        });
        let write = |held| Value::Variant(0, vec![writer(held), bytes(b"new")]);
        assert_eq!(with_empty_sinks(&space, &write(b"old")), [write(b"")]);
        assert_eq!(
            with_empty_sinks(&space, &Value::Variant(1, vec![writer(b"old")])),
            []
        );
    }

    #[test]
    fn a_wrapper_gives_way_to_what_it_wraps() {
        let mut shapes = shapes().to_vec();
        shapes.push(Shape::Choice(vec![vec![ShapeId(0), ShapeId(1)]]));
        shapes.push(Shape::Choice(vec![vec![ShapeId(0)], vec![ShapeId(2)]]));
        let flaky = Value::Variant(0, vec![bytes(b"ab"), Value::Int(3)]);
        assert_eq!(
            for_earlier_drivers(
                &Space::new(&shapes, ShapeId(3)),
                &Value::Variant(1, vec![flaky])
            ),
            [Value::Variant(0, vec![bytes(b"ab")])]
        );
    }

    #[test]
    fn only_the_items_of_a_setup_are_its_calls() {
        let shapes = shapes();
        let space = Space::new(&shapes, ShapeId(0));
        assert_eq!(setup_calls(&space, &[0], &bytes(&[2, 3])), Some(2));
        assert_eq!(setup_calls(&space, &[], &bytes(&[2, 3])), None);
        let (item, min, max) = (ShapeId(1), 1, 8);
        let shapes = [Shape::List { item, min, max }, shapes[1].clone()];
        let of_closure = |it| setup_calls(&Space::new(&shapes, ShapeId(0)), &[0], &bytes(it));
        assert_eq!(
            [of_closure(&[2, 3]), of_closure(&[2, 3, 3])],
            [None, Some(3)]
        );
    }
}
