//! Inputs as trees of typed values, so that one engine serves every argument type.

/// An index into a table of shapes. Shapes refer to each other by it, so types can be recursive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ShapeId(pub u32);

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
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Int(i128),
    Float(f64),
    Text(String),
    List(Vec<Value>),
    /// The index of an alternative, and its fields.
    Variant(u32, Vec<Value>),
}
