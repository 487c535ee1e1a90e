//! Inputs as trees of typed values, so that one engine serves every argument type.

/// An index into a table of shapes. Shapes refer to each other by it, so types can be recursive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ShapeId(pub u32);

/// An integer whose shape ends here is a failure point: the call, or the byte, at which a reader,
/// writer or formatter fails. No primitive type has that limit.
pub const LAST_FAILURE_POINT: usize = 9_999;

/// An integer whose shape goes from 1 to this is the number of items that are drawn from an iterator.
pub const MOST_DRAWN: i128 = 1000;

/// An integer whose shape goes from 0 to this is a size to allocate.
pub const LARGEST_SIZE: i128 = 4096;

/// The set of values that one position of an input may hold.
#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    /// [`Value::Int`] in `min..=max`. A `bool` is `0..=1`. A `u128` has the range of `i128` and is
    /// cast, so that every value of it can be reached.
    Int { min: i128, max: i128 },
    /// [`Value::Int`] that is a Unicode scalar value.
    Char,
    /// [`Value::Float`]. An `f32` is built from it by a cast.
    Float { single: bool },
    /// [`Value::Text`].
    Text,
    /// [`Value::List`] with a length in `min..=max`. For an array the two are equal.
    List {
        item: ShapeId,
        min: usize,
        max: usize,
    },
    /// [`Value::Variant`]: one of the alternatives, each a list of fields. A tuple or struct has
    /// one alternative. Some alternative of a recursive shape always leads to a finite value.
    Choice(Vec<Vec<ShapeId>>),
}

/// One input, or a part of one.
#[derive(Debug, PartialEq)]
// With a tag of its own and not one hidden in a capacity, telling the kinds apart is one load.
#[repr(u8)]
pub enum Value {
    Int(i128),
    Float(f64),
    Text(String),
    List(Vec<Value>),
    /// The index of an alternative, and its fields.
    Variant(u32, Vec<Value>),
}

impl Value {
    /// A list's items or a variant's fields.
    pub fn parts(&self) -> &[Value] {
        match self {
            Value::List(parts) | Value::Variant(_, parts) => parts,
            _ => &[],
        }
    }

    pub fn parts_mut(&mut self) -> &mut [Value] {
        match self {
            Value::List(parts) | Value::Variant(_, parts) => parts,
            _ => &mut [],
        }
    }

    /// The part that is reached by taking each index of `path` in turn.
    pub fn at(&self, path: &[usize]) -> Option<&Value> {
        path.iter()
            .try_fold(self, |value, &index| value.parts().get(index))
    }

    pub fn at_mut(&mut self, path: &[usize]) -> Option<&mut Value> {
        path.iter()
            .try_fold(self, |value, &index| value.parts_mut().get_mut(index))
    }

    /// The number of nodes and of bytes of text.
    pub fn size(&self) -> usize {
        let size_of_part = |part: &Value| {
            if let Value::Int(_) = part {
                1
            } else {
                part.size()
            }
        };
        match self {
            Value::Text(text) => 1 + text.len(),
            _ => 1 + self.parts().iter().map(size_of_part).sum::<usize>(),
        }
    }

    /// Whether it holds an integer of a greater magnitude than `limit`.
    pub fn exceeds(&self, limit: u128) -> bool {
        match self {
            Value::Int(number) => number.unsigned_abs() > limit,
            _ => self.parts().iter().any(|part| part.exceeds(limit)),
        }
    }

    /// The number of nodes on the longest way down.
    pub fn depth(&self) -> usize {
        1 + self.parts().iter().map(Value::depth).max().unwrap_or(0)
    }
}

impl Clone for Value {
    fn clone(&self) -> Value {
        match self {
            Value::Int(number) => Value::Int(*number),
            Value::Float(number) => Value::Float(*number),
            Value::Text(text) => Value::Text(text.clone()),
            Value::List(items) => Value::List(items.clone()),
            Value::Variant(index, fields) => Value::Variant(*index, fields.clone()),
        }
    }

    /// Reuses allocations, which a derived `Clone` does not. The search copies a parent per run.
    fn clone_from(&mut self, source: &Value) {
        match (self, source) {
            (Value::Text(own), Value::Text(text)) => own.clone_from(text),
            (Value::List(own), Value::List(items)) => copy_parts(own, items),
            (Value::Variant(own_index, own), Value::Variant(index, fields)) => {
                *own_index = *index;
                copy_parts(own, fields);
            }
            (own, _) => *own = source.clone(),
        }
    }
}

fn copy_parts(own: &mut Vec<Value>, source: &[Value]) {
    own.resize_with(source.len(), || Value::Int(0));
    for pair in own.iter_mut().zip(source) {
        match pair {
            (Value::Int(own), Value::Int(number)) => *own = *number,
            (own, part) => own.clone_from(part),
        }
    }
}
