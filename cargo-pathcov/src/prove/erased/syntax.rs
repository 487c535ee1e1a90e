//! A body of MIR, with no more detail than erased code keeps.

use serde::{Deserialize, Serialize};

use super::places::Place;
use crate::prove::soundness::mir_text::outside;
use crate::prove::symbol::with_depths;

/// With the code of the constants that it uses, which runs first.
pub struct Body {
    /// They are the locals from 1 on.
    pub parameters: Vec<Place>,
    pub blocks: Vec<Block>,
    pub entry: usize,
    /// The width of `usize`.
    pub pointer_bits: u32,
    /// Otherwise another crate's macro may have made it, and given a type parameter a primitive's
    /// name with no warning. Only a call can turn such a value into a number.
    pub is_written: bool,
}

#[derive(Clone, Default)]
pub struct Block {
    pub assignments: Vec<(Place, Rvalue)>,
    pub terminator: Terminator,
    /// Where it goes on, if it does: after a call that returns, an assertion that holds, or a value
    /// that a switch does not list.
    pub next: Option<usize>,
    /// Where a panic goes, unless that is out of the body.
    pub cleanup: Option<usize>,
}

#[derive(Clone, Default)]
pub enum Terminator {
    #[default]
    Jump,
    Return,
    Switch(Operand, Vec<(u128, usize)>),
    /// That the operand has this value.
    Assert(Operand, bool),
    Drop(Place),
    Call(Call),
}

#[derive(Clone)]
pub struct Call {
    pub result: Place,
    pub callee: String,
    pub arguments: Vec<Operand>,
}

#[derive(Clone)]
pub enum Rvalue {
    Use(Operand),
    Borrow(Place, Access),
    Discriminant(Place),
    /// Such as `Add` or `PtrMetadata`. A cast between integers is `IntToInt`.
    Operation(String, Vec<Operand>),
    /// A tuple, a struct or a variant, with the last name in its path. A field may have a name.
    Aggregate(String, Vec<(Option<String>, Operand)>),
    /// An array of one value, and its length.
    Repeat(Operand, u128),
    /// Any other, with the places that it reads.
    Other(Vec<Place>),
}

/// What a borrow allows.
#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Read,
    /// Also that of a `&raw const`, which may be cast.
    Write,
}

#[derive(Clone)]
pub enum Operand {
    Place(Place),
    /// Its bits.
    Number(u128, Integer),
    Unknown,
}

/// An integer type, `bool` or `char`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Integer {
    pub bits: u32,
    pub is_signed: bool,
}

impl Integer {
    pub const BOOL: Integer = Integer::unsigned(1);

    pub const fn unsigned(bits: u32) -> Self {
        Integer {
            bits,
            is_signed: false,
        }
    }

    pub fn named(name: &str, pointer_bits: u32) -> Option<Self> {
        let bits = match name.strip_prefix(['i', 'u']) {
            None if name == "bool" => 1,
            None if name == "char" => 32,
            Some("size") => pointer_bits,
            Some(bits @ ("8" | "16" | "32" | "64" | "128")) => bits.parse().ok()?,
            _ => return None,
        };
        let is_signed = name.starts_with('i');
        Some(Integer { bits, is_signed })
    }

    pub fn mask(self) -> u128 {
        u128::MAX >> (128 - self.bits)
    }

    /// The bits of its greatest value.
    pub fn max(self) -> u128 {
        self.mask() >> u32::from(self.is_signed)
    }

    /// The bits of its least value.
    pub fn min(self) -> u128 {
        self.mask() ^ self.max()
    }
}

impl Operand {
    pub fn place(&self) -> Option<&Place> {
        match self {
            Operand::Place(place) => Some(place),
            _ => None,
        }
    }

    /// Empty unless it is a place.
    pub fn ty(&self) -> &str {
        self.place().map_or("", |place| &place.ty)
    }
}

impl Rvalue {
    pub fn operands(&self) -> Vec<&Operand> {
        match self {
            Rvalue::Use(operand) | Rvalue::Repeat(operand, _) => vec![operand],
            Rvalue::Operation(_, operands) => operands.iter().collect(),
            Rvalue::Aggregate(_, fields) => fields.iter().map(|field| &field.1).collect(),
            _ => Vec::new(),
        }
    }

    pub fn places(&self) -> Vec<&Place> {
        match self {
            Rvalue::Borrow(place, _) | Rvalue::Discriminant(place) => vec![place],
            Rvalue::Other(places) => places.iter().collect(),
            _ => self
                .operands()
                .into_iter()
                .filter_map(Operand::place)
                .collect(),
        }
    }
}

impl Terminator {
    pub fn operands(&self) -> &[Operand] {
        match self {
            Terminator::Switch(operand, _) | Terminator::Assert(operand, _) => {
                std::slice::from_ref(operand)
            }
            Terminator::Call(call) => &call.arguments,
            _ => &[],
        }
    }

    pub fn places(&self) -> impl Iterator<Item = &Place> {
        let written = match self {
            Terminator::Drop(place) | Terminator::Call(Call { result: place, .. }) => Some(place),
            _ => None,
        };
        let read = self.operands().iter().filter_map(Operand::place);
        read.chain(written)
    }
}

impl Body {
    pub fn integer(&self, ty: &str) -> Option<Integer> {
        Integer::named(ty, self.pointer_bits)
    }

    pub fn assignments(&self) -> impl Iterator<Item = &(Place, Rvalue)> {
        self.blocks.iter().flat_map(|block| &block.assignments)
    }

    pub fn calls(&self) -> impl Iterator<Item = &Call> {
        self.blocks
            .iter()
            .filter_map(|block| match &block.terminator {
                Terminator::Call(call) => Some(call),
                _ => None,
            })
    }

    /// Each mention of a place.
    pub fn places(&self) -> impl Iterator<Item = &Place> {
        let assigned = self.assignments();
        let assigned =
            assigned.flat_map(|(place, value)| value.places().into_iter().chain([place]));
        assigned.chain(self.blocks.iter().flat_map(|it| it.terminator.places()))
    }
}

impl Call {
    /// The callee's path. For a trait's method, that is the trait's path and the method's name.
    pub fn path(&self) -> String {
        match self.qualified() {
            Some((_, bound, method)) => plain_path(bound) + &plain_path(method),
            None => plain_path(&self.callee),
        }
    }

    /// The `Self` of a trait's method.
    pub fn self_type(&self) -> Option<&str> {
        Some(self.qualified()?.0)
    }

    /// The parts of `<Type as Trait>::method`.
    fn qualified(&self) -> Option<(&str, &str, &str)> {
        let inside = self.callee.strip_prefix('<')?;
        let (inside, method) = inside.split_at(outside(inside, &[">::"])?);
        let (ty, bound) = inside.split_at(outside(inside, &[" as "])?);
        // A longer path is that of a function in the method's body.
        let is_method = plain_path(&method[1..]).matches("::").count() == 1;
        is_method.then(|| (ty, &bound[" as ".len()..], &method[1..]))
    }
}

/// A path without anything in angle brackets, and with `std` for `core` and `alloc`.
pub fn plain_path(path: &str) -> String {
    let outside = with_depths(path).filter(|&(.., depth)| depth == 0);
    let mut path: String = outside.map(|(_, character, _)| character).collect();
    while path.contains("::::") {
        path = path.replace("::::", "::");
    }
    let path = path.trim_end_matches("::");
    match path.split_once("::") {
        Some(("core" | "alloc", rest)) => format!("std::{rest}"),
        _ => path.to_owned(),
    }
}

pub fn last_segment(path: &str) -> &str {
    path.rsplit("::").next().unwrap_or_default()
}
