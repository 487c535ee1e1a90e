//! The functions of std whose results erased code knows. Any of them may also panic.

use super::places::{Step, pointee};
use super::probes;
use super::syntax::{Body, Call, Integer, Operand, last_segment, plain_path};
use super::translate::Translator;
use super::values::{Part, Value, payload};
use crate::prove::soundness::mir_text::outside;

/// The items that are named below.
#[rustfmt::skip]
pub const NAMES: &[&str] = &[
    "Clone", "Default", "Deref", "DerefMut", "From", "IndexMut", "IntoIterator", "Iterator",
    "Option", "Ord", "Range", "RangeInclusive", "Result", "String", "Try", "Vec", "from_elem",
    "max", "min", "size_of",
];

/// The types that have a [`Step::Length`].
const GROWABLE: &[&str] = &["std::string::String", "std::vec::Vec"];

/// Their methods that leave them no shorter, also if they panic.
#[rustfmt::skip]
const GROWING: &[&str] = &[
    "extend_from_slice", "insert", "insert_str", "push", "push_str", "reserve", "reserve_exact",
];

/// What a call does with the place that its first argument borrows for writing.
#[derive(Clone, Copy, PartialEq)]
pub enum Loan {
    KeepsLength,
    Grows,
    /// It takes the next of a range of these.
    Advances(Integer),
}

pub fn loan(body: &Body, call: &Call) -> Option<Loan> {
    let owner = call.arguments.first().filter(|_| body.is_written)?;
    let owner = owner.ty().strip_prefix("&mut ")?;
    let path = call.path();
    if path == "std::iter::Iterator::next" {
        return Some(Loan::Advances(range_of(body, owner)?));
    }
    let owner = Some(plain_path(owner)).filter(|it| GROWABLE.contains(&&**it))?;
    // A crate may implement `IndexMut` for a `Vec`, but only with an index of its own.
    let is_plain_index = match call.arguments.get(1) {
        Some(Operand::Place(index)) => index.ty == "usize" || range_of(body, &index.ty).is_some(),
        index => matches!(index, Some(Operand::Number(..))),
    };
    match path.rsplit_once("::")? {
        ("std::ops::IndexMut", "index_mut") if is_plain_index => Some(Loan::KeepsLength),
        ("std::ops::DerefMut", "deref_mut") => Some(Loan::KeepsLength),
        (ty, "as_mut_slice") if ty == owner => Some(Loan::KeepsLength),
        (ty, method) if ty == owner && GROWING.contains(&method) => Some(Loan::Grows),
        _ => None,
    }
}

/// The argument whose borrow the call does not keep.
pub fn borrowed_argument(body: &Body, call: &Call) -> Option<usize> {
    loan(body, call).map(|_| 0)
}

/// The path from a value of this type to its length, or to that of what it refers to.
pub fn length_path(ty: &str) -> Option<Vec<Step>> {
    match pointee(ty) {
        Some((step, "str")) => Some(vec![step, Step::Metadata]),
        Some((step, slice)) if is_slice(slice) => Some(vec![step, Step::Metadata]),
        Some((step, owner)) => is_growable(owner).then(|| vec![step, Step::Length]),
        None => is_growable(ty).then(|| vec![Step::Length]),
    }
}

fn is_slice(ty: &str) -> bool {
    let inside = ty.strip_prefix('[');
    let end = inside.and_then(|it| Some(&it[outside(it, &[";", "]"])?..]));
    end == Some("]")
}

fn is_growable(ty: &str) -> bool {
    GROWABLE.contains(&&*plain_path(ty))
}

/// The type of the ends, if `ty` is a `Range` of integers.
pub fn range_of(body: &Body, ty: &str) -> Option<Integer> {
    let ty = probes::iterated(ty).unwrap_or(ty);
    let item = ty.split_once('<')?.1.strip_suffix('>')?;
    (plain_path(ty) == "std::ops::Range" && item != "char").then(|| body.integer(item))?
}

impl Translator<'_> {
    /// The call's result, if it is known. Its other effects are written.
    pub fn standard_call(&mut self, call: &Call) -> Option<Vec<Part>> {
        if let Some(loan) = loan(self.body, call) {
            return self.borrowing_call(call, loan);
        }
        let path = call.path();
        // A derive calls these, which keep to one type.
        let is_derived = ["std::clone::Clone::clone", "std::default::Default::default"];
        let is_known = self.body.is_written || is_derived.contains(&&*path);
        let path = path.strip_prefix("std::").filter(|_| is_known)?;
        (self.integer_call(call, path))
            .or_else(|| self.enum_call(call, path))
            .or_else(|| self.range_call(call, path))
            .or_else(|| self.length_call(call, path))
    }

    fn borrowing_call(&mut self, call: &Call, loan: Loan) -> Option<Vec<Part>> {
        let place = self.usage.lent(&call.arguments[0])?;
        match loan {
            Loan::Advances(integer) => {
                let [start, end] = [0, 1].map(|index| place.part(&[Step::Field(index)]));
                let (item, end) = (self.read(&start, integer), self.read(&end, integer));
                let is_some = self.compare("lt", &item, &end);
                let step = self.cast(&is_some, integer);
                let next = self.binary("add", &item, &step);
                self.assign(&start, &Part::whole(next));
                return Some(option(is_some, item));
            }
            Loan::Grows => {
                let (length, integer) = (place.part(&[Step::Length]), self.length_type());
                let (old, other) = (self.read(&length, integer), self.any(integer));
                let new = self.intrinsic("max", &old, &other);
                self.assign(&length, &Part::whole(new));
                // It may clone its items, or allocate.
                self.write_anywhere();
            }
            Loan::KeepsLength => {}
        }
        Some(Vec::new())
    }

    fn integer_call(&mut self, call: &Call, path: &str) -> Option<Vec<Part>> {
        let result = self.body.integer(&call.result.ty);
        let integer = call.arguments.iter().find_map(|it| self.integer_of(it));
        let (owner, name) = path.rsplit_once("::")?;
        let mut values = |integer: Option<Integer>| -> Option<Vec<Value>> {
            let integer = integer?;
            Some(
                call.arguments
                    .iter()
                    .map(|it| self.operand(it, integer))
                    .collect(),
            )
        };
        let value = match (owner, name.split_once('_').unwrap_or(("", name))) {
            ("cmp" | "cmp::Ord", ("", "min" | "max")) => {
                let [left, right] = values(result)?.try_into().ok()?;
                self.intrinsic(name, &left, &right)
            }
            ("cmp::Ord", ("", "clamp")) => {
                let [value, least, most] = values(result)?.try_into().ok()?;
                let raised = self.intrinsic("max", &value, &least);
                self.intrinsic("min", &raised, &most)
            }
            ("num", ("saturating", opcode @ ("add" | "sub"))) => {
                let [left, right] = values(result)?.try_into().ok()?;
                self.intrinsic(&format!("{opcode}.sat"), &left, &right)
            }
            ("num", ("wrapping", opcode @ ("add" | "sub" | "mul"))) => {
                let [left, right] = values(result)?.try_into().ok()?;
                self.binary(opcode, &left, &right)
            }
            ("num", ("checked", opcode @ ("add" | "sub" | "mul"))) => {
                let [left, right] = values(integer)?.try_into().ok()?;
                let (value, overflows) = self.overflowing(opcode, &left, &right);
                return Some(option(self.not(&overflows), value));
            }
            ("num", ("checked", opcode @ ("div" | "rem"))) => {
                let integer = integer.filter(|it| !it.is_signed);
                let [left, right] = values(integer)?.try_into().ok()?;
                let divisor = self.intrinsic("max", &right, &Value::number(1, integer?));
                let value = self.binary(&format!("u{opcode}"), &left, &divisor);
                return Some(option(self.compare("eq", &right, &divisor), value));
            }
            ("convert::From", ("", "from")) => {
                let [value] = values(integer)?.try_into().ok()?;
                self.cast(&value, result?)
            }
            ("mem", ("size", "of")) => {
                let ty = call.callee.split_once('<')?.1.strip_suffix('>')?;
                Value::number(self.body.integer(ty)?.bits.div_ceil(8).into(), result?)
            }
            ("default::Default", ("", "default")) => Value::number(0, result?),
            ("clone::Clone", ("", "clone")) => {
                self.within(call.arguments.first()?, &[Step::Shared], result?)
            }
            _ => return None,
        };
        Some(Part::whole(value))
    }

    fn enum_call(&mut self, call: &Call, path: &str) -> Option<Vec<Part>> {
        let [operand] = &call.arguments[..] else {
            return None;
        };
        let discriminant = match path {
            "option::Option::is_none" | "result::Result::is_ok" => 0,
            "option::Option::is_some" | "result::Result::is_err" => 1,
            "ops::Try::branch" => {
                let (leaves, variant) = self.leaves(operand)?;
                let value = operand.place()?.part(&payload(variant));
                return Some(vec![
                    Part::Number(vec![Step::Discriminant], leaves),
                    Part::Copy(payload("Continue").into(), value),
                ]);
            }
            _ => return None,
        };
        Some(Part::whole(self.is_variant(
            operand,
            &[Step::Shared],
            discriminant,
        )))
    }

    /// Whether a `?` on `operand` returns, and the variant with which it goes on.
    pub fn leaves(&mut self, operand: &Operand) -> Option<(Value, &'static str)> {
        match &*plain_path(operand.ty()) {
            "std::option::Option" => Some((self.is_variant(operand, &[], 0), "Some")),
            "std::result::Result" => Some((self.is_variant(operand, &[], 1), "Ok")),
            _ => None,
        }
    }

    fn range_call(&mut self, call: &Call, path: &str) -> Option<Vec<Part>> {
        // The last field of a `RangeInclusive` says that its end has been yielded.
        let field = |index| [Step::Shared, Step::Field(index)];
        match (path, &call.arguments[..]) {
            ("ops::RangeInclusive::new", [start, end]) => {
                let fields = [start, end, &Operand::Number(0, Integer::BOOL)];
                let fields = fields.into_iter().enumerate();
                Some(
                    fields
                        .filter_map(|(at, it)| Part::of(&[Step::Field(at)], it))
                        .collect(),
                )
            }
            ("iter::IntoIterator::into_iter", [range]) => {
                range_of(self.body, range.ty())?;
                Some(vec![Part::of(&[], range)?])
            }
            ("ops::Range::contains" | "ops::RangeInclusive::contains", [range, item]) => {
                let ty = item.ty().strip_prefix('&')?;
                let integer = self.body.integer(ty)?;
                range.ty().ends_with(&format!("<{ty}>")).then_some(())?;
                let item = self.within(item, &[Step::Shared], integer);
                let [start, end] = [0, 1].map(|at| self.within(range, &field(at), integer));
                let excludes_end = match path.contains("Inclusive") {
                    true => self.within(range, &field(2), Integer::BOOL),
                    false => Value::bool(true),
                };
                let [below, within] = ["lt", "le"].map(|it| self.compare(it, &item, &end));
                let upper = self.choose(&excludes_end, &below, &within);
                let lower = self.compare("ge", &item, &start);
                Some(Part::whole(self.binary("and", &lower, &upper)))
            }
            _ => None,
        }
    }

    fn length_call(&mut self, call: &Call, path: &str) -> Option<Vec<Part>> {
        let (integer, name) = (self.length_type(), last_segment(path));
        let is_inherent =
            ["slice", "str", "string::String", "vec::Vec"].contains(&path.rsplit_once("::")?.0);
        let length = match (path, &call.arguments[..]) {
            ("vec::from_elem", [_, length]) => {
                // It clones the item.
                self.write_anywhere();
                self.operand(length, integer)
            }
            (_, [] | [_]) if is_inherent && matches!(name, "new" | "with_capacity") => {
                self.write_anywhere();
                Value::number(0, integer)
            }
            ("default::Default::default", []) if is_growable(&call.result.ty) => {
                Value::number(0, integer)
            }
            ("clone::Clone::clone", [other]) if is_growable(&call.result.ty) => {
                self.write_anywhere();
                self.within(other, &length_path(other.ty())?, integer)
            }
            ("ops::Deref::deref", [owner]) if is_growable(call.self_type()?) => {
                self.within(owner, &length_path(owner.ty())?, integer)
            }
            (_, [owner]) if is_inherent && matches!(name, "len" | "is_empty") => {
                let length = self.within(owner, &length_path(owner.ty())?, integer);
                return Some(Part::whole(match name {
                    "len" => length,
                    _ => self.compare("eq", &length, &Value::number(0, integer)),
                }));
            }
            _ => return None,
        };
        Some(vec![Part::Number(length_path(&call.result.ty)?, length)])
    }
}

fn option(is_some: Value, value: Value) -> Vec<Part> {
    vec![
        Part::Number(vec![Step::Discriminant], is_some),
        Part::Number(payload("Some").into(), value),
    ]
}
