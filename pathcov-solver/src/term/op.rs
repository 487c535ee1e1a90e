//! The primitive operations and what they mean.

/// Every operation is total, as in SMT-LIB: `x / 0` is all ones, `x % 0` is `x`, and a shift by
/// the width or more shifts everything out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Constant(u128),
    Variable(u32),
    /// An uninterpreted function.
    Apply(u32),
    Not,
    And,
    Or,
    Xor,
    Add,
    Sub,
    Mul,
    UDiv,
    URem,
    Shl,
    LShr,
    AShr,
    Eq,
    ULt,
    SLt,
    /// If, then, else.
    Ite,
    ZExt,
    SExt,
    Trunc,
}

/// The lowest `width` bits.
pub fn mask(width: u32) -> u128 {
    u128::MAX.unbounded_shr(128 - width)
}

/// `bits` as a two's complement number.
pub fn signed(width: u32, bits: u128) -> i128 {
    (bits << (128 - width)).cast_signed() >> (128 - width)
}

impl Op {
    pub fn is_commutative(self) -> bool {
        matches!(
            self,
            Op::And | Op::Or | Op::Xor | Op::Add | Op::Mul | Op::Eq
        )
    }

    /// The result, before it is cut to its width. `width` is that of the first argument.
    pub fn evaluate(self, width: u32, [a, b, c]: [u128; 3]) -> u128 {
        let distance = b.min(128) as u32;
        match self {
            Op::Constant(bits) => bits,
            Op::Variable(_) | Op::Apply(_) => unreachable!("only a model gives {self:?} a value"),
            Op::Not => !a,
            Op::And => a & b,
            Op::Or => a | b,
            Op::Xor => a ^ b,
            Op::Add => a.wrapping_add(b),
            Op::Sub => a.wrapping_sub(b),
            Op::Mul => a.wrapping_mul(b),
            Op::UDiv => a.checked_div(b).unwrap_or(u128::MAX),
            Op::URem => a.checked_rem(b).unwrap_or(a),
            Op::Shl => a.unbounded_shl(distance),
            Op::LShr => a.unbounded_shr(distance),
            Op::AShr => signed(width, a).unbounded_shr(distance).cast_unsigned(),
            Op::Eq => (a == b).into(),
            Op::ULt => (a < b).into(),
            Op::SLt => (signed(width, a) < signed(width, b)).into(),
            Op::Ite if a == 1 => b,
            Op::Ite => c,
            Op::ZExt | Op::Trunc => a,
            Op::SExt => signed(width, a).cast_unsigned(),
        }
    }
}
