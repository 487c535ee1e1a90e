//! What MIR's values and operators give.

use std::fmt;

use super::places::{Place, Step, pointee};
use super::syntax::{Integer, Operand, Rvalue, plain_path};
use super::translate::Translator;

/// The variants whose discriminants are known, in their order.
const ENUMS: &[(&str, &[&str])] = &[
    ("std::option::Option", &["None", "Some"]),
    ("std::result::Result", &["Ok", "Err"]),
];

/// A number in the IR. It is shown with its type.
#[derive(Clone)]
pub struct Value {
    pub text: String,
    pub integer: Integer,
}

/// What is known of a value at a path in it.
pub enum Part {
    Number(Vec<Step>, Value),
    /// All below the path is as in this place.
    Copy(Vec<Step>, Place),
}

impl Value {
    pub fn number(bits: u128, integer: Integer) -> Self {
        let text = (bits & integer.mask()).to_string();
        Value { text, integer }
    }

    pub fn bool(value: bool) -> Self {
        Value::number(value.into(), Integer::BOOL)
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "i{} {}", self.integer.bits, self.text)
    }
}

impl Part {
    pub fn whole(value: Value) -> Vec<Part> {
        vec![Part::Number(Vec::new(), value)]
    }

    /// `operand`, at `path`.
    pub fn of(path: &[Step], operand: &Operand) -> Option<Part> {
        match *operand {
            Operand::Place(ref place) => Some(Part::Copy(path.into(), place.clone())),
            Operand::Number(bits, it) => Some(Part::Number(path.into(), Value::number(bits, it))),
            Operand::Unknown => None,
        }
    }
}

/// The path to the one field of a variant.
pub fn payload(variant: &str) -> [Step; 2] {
    [Step::Variant(variant.into()), Step::Field(0)]
}

impl Translator<'_> {
    /// `ty` is the value's type.
    pub fn evaluate(&mut self, value: &Rvalue, ty: &str) -> Vec<Part> {
        let parts = match value {
            Rvalue::Use(operand) => Part::of(&[], operand).map(|it| vec![it]),
            Rvalue::Borrow(place, _) => {
                pointee(ty).map(|it| vec![Part::Copy(vec![it.0], place.clone())])
            }
            Rvalue::Discriminant(place) => Some(vec![Part::Copy(
                Vec::new(),
                place.part(&[Step::Discriminant]),
            )]),
            Rvalue::Operation(name, operands) => self.operation(name, operands, ty),
            Rvalue::Aggregate(name, fields) => Some(aggregate(name, fields, ty)),
            Rvalue::Repeat(item, length) => {
                // The probes' flags are the only arrays that matter.
                let items = (0..*length)
                    .take_while(|_| ty.starts_with("[bool; "))
                    .take(1 << 14);
                items.map(|at| Part::of(&[Step::Item(at)], item)).collect()
            }
            Rvalue::Other(_) => None,
        };
        parts.unwrap_or_default()
    }

    /// The number at `path` in the value that has these `parts`.
    pub fn select(&mut self, parts: &[Part], path: &[Step], integer: Integer) -> Value {
        for part in parts {
            match part {
                Part::Number(at, value) if at == path && value.integer.bits == integer.bits => {
                    let text = value.text.clone();
                    return Value { text, integer };
                }
                Part::Number(at, value) if at == path && at.ends_with(&[Step::Discriminant]) => {
                    return self.cast(value, integer);
                }
                Part::Copy(at, place) if path.starts_with(at) => {
                    return self.read(&place.part(&path[at.len()..]), integer);
                }
                _ => {}
            }
        }
        self.any(integer)
    }

    pub fn integer_of(&self, operand: &Operand) -> Option<Integer> {
        match operand {
            Operand::Number(_, integer) => Some(*integer),
            _ => self.body.integer(operand.ty()),
        }
    }

    pub fn operand(&mut self, operand: &Operand, integer: Integer) -> Value {
        self.within(operand, &[], integer)
    }

    /// The number at `path` in `operand`.
    pub fn within(&mut self, operand: &Operand, path: &[Step], integer: Integer) -> Value {
        self.select(Part::of(&[], operand).as_slice(), path, integer)
    }

    /// Whether the enum at `path` in `operand` has the variant with this discriminant.
    pub fn is_variant(&mut self, operand: &Operand, path: &[Step], discriminant: u128) -> Value {
        let path = [path, &[Step::Discriminant]].concat();
        let found = self.within(operand, &path, self.length_type());
        self.compare("eq", &found, &Value::number(discriminant, found.integer))
    }

    pub fn length_type(&self) -> Integer {
        Integer::unsigned(self.body.pointer_bits)
    }

    fn operation(&mut self, name: &str, operands: &[Operand], ty: &str) -> Option<Vec<Part>> {
        let result = self.body.integer(ty);
        let value = match (name, operands) {
            ("PtrMetadata", [pointer]) if ty == "usize" => self.within(
                pointer,
                &[pointee(pointer.ty())?.0, Step::Metadata],
                result?,
            ),
            ("IntToInt", [operand]) => {
                let value = self.operand(operand, self.integer_of(operand)?);
                self.cast(&value, result?)
            }
            ("Not", [operand]) => {
                let value = self.operand(operand, result?);
                self.not(&value)
            }
            ("Neg", [operand]) => {
                let value = self.operand(operand, result?);
                self.binary("sub", &Value::number(0, result?), &value)
            }
            ("Shl" | "Shr", [left, right]) => {
                let (integer, distance) = (result?, self.operand(right, self.integer_of(right)?));
                let (left, distance) = (self.operand(left, integer), self.cast(&distance, integer));
                let most = Value::number((integer.bits - 1).into(), integer);
                let distance = self.binary("and", &distance, &most);
                let right_shift = if integer.is_signed { "ashr" } else { "lshr" };
                self.binary(
                    if name == "Shl" { "shl" } else { right_shift },
                    &left,
                    &distance,
                )
            }
            (_, [left, right]) => {
                let integer = self.integer_of(left).or(self.integer_of(right))?;
                let (left, right) = (self.operand(left, integer), self.operand(right, integer));
                if let Some(name) = name.strip_suffix("WithOverflow") {
                    let (value, overflows) = self.overflowing(&name.to_lowercase(), &left, &right);
                    let field = |index, value| Part::Number(vec![Step::Field(index)], value);
                    return Some(vec![field(0, value), field(1, overflows)]);
                }
                self.arithmetic(name, &left, &right)?
            }
            _ => return None,
        };
        Some(Part::whole(value))
    }

    fn arithmetic(&mut self, name: &str, left: &Value, right: &Value) -> Option<Value> {
        let (lower, sign) = (name.to_lowercase(), sign(left));
        Some(match name {
            "Eq" | "Ne" | "Lt" | "Le" | "Gt" | "Ge" => self.compare(&lower, left, right),
            "Add" | "Sub" | "Mul" => self.binary(&lower, left, right),
            "BitAnd" | "BitOr" | "BitXor" => self.binary(&lower["bit".len()..], left, right),
            "Div" | "Rem" => self.binary(&format!("{sign}{lower}"), left, right),
            _ => return None,
        })
    }

    /// The wrapped result of `add`, `sub` or `mul`, and whether the exact one is another.
    pub fn overflowing(&mut self, opcode: &str, left: &Value, right: &Value) -> (Value, Value) {
        let (integer, sign) = (left.integer, sign(left));
        let pair = format!("{{i{}, i1}}", integer.bits);
        let name = format!("@llvm.{sign}{opcode}.with.overflow.i{}", integer.bits);
        let both = self.compute(integer, format!("call {pair} {name}({left}, {right})"));
        let mut field =
            |index, it| self.compute(it, format!("extractvalue {pair} {}, {index}", both.text));
        (field(0, integer), field(1, Integer::BOOL))
    }

    /// `min`, `max`, `add.sat` or `sub.sat`.
    pub fn intrinsic(&mut self, name: &str, left: &Value, right: &Value) -> Value {
        let (bits, sign) = (left.integer.bits, sign(left));
        self.compute(
            left.integer,
            format!("call i{bits} @llvm.{sign}{name}.i{bits}({left}, {right})"),
        )
    }

    pub fn binary(&mut self, opcode: &str, left: &Value, right: &Value) -> Value {
        self.compute(left.integer, format!("{opcode} {left}, {}", right.text))
    }

    /// `predicate` is `eq`, `ne`, `lt`, `le`, `gt` or `ge`.
    pub fn compare(&mut self, predicate: &str, left: &Value, right: &Value) -> Value {
        let sign = if matches!(predicate, "eq" | "ne") {
            ""
        } else {
            sign(left)
        };
        self.compute(
            Integer::BOOL,
            format!("icmp {sign}{predicate} {left}, {}", right.text),
        )
    }

    pub fn not(&mut self, value: &Value) -> Value {
        self.binary("xor", value, &Value::number(u128::MAX, value.integer))
    }

    pub fn choose(&mut self, condition: &Value, then: &Value, otherwise: &Value) -> Value {
        self.compute(
            then.integer,
            format!("select {condition}, {then}, {otherwise}"),
        )
    }

    /// As Rust's `as`.
    pub fn cast(&mut self, value: &Value, integer: Integer) -> Value {
        let opcode = match value.integer.bits.cmp(&integer.bits) {
            std::cmp::Ordering::Less if value.integer.is_signed => "sext",
            std::cmp::Ordering::Less => "zext",
            std::cmp::Ordering::Equal => "bitcast",
            std::cmp::Ordering::Greater => "trunc",
        };
        self.compute(integer, format!("{opcode} {value} to i{}", integer.bits))
    }
}

fn sign(value: &Value) -> &'static str {
    if value.integer.is_signed { "s" } else { "u" }
}

/// A path into it starts with a field if it is a struct, and with a variant if it is an enum.
fn aggregate(name: &str, fields: &[(Option<String>, Operand)], ty: &str) -> Vec<Part> {
    let mut parts = Vec::new();
    for (index, (_, operand)) in fields.iter().enumerate() {
        let path = [Step::Variant(name.into()), Step::Field(index)];
        parts.extend(
            [&path[..], &path[1..]]
                .iter()
                .filter_map(|it| Part::of(it, operand)),
        );
    }
    let ty = plain_path(ty);
    let variants = ENUMS
        .iter()
        .find(|it| it.0 == ty)
        .map_or(&[][..], |it| it.1);
    if let Some(discriminant) = variants.iter().position(|&it| it == name) {
        let value = Value::number(discriminant as u128, Integer::unsigned(8));
        parts.push(Part::Number(vec![Step::Discriminant], value));
    }
    parts
}
