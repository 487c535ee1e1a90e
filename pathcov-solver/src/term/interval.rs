//! Bounds on the signed value of a term. They fold comparisons, and they let a 64-bit running sum
//! of small coefficients be encoded in a few bits.

use super::{Node, Op, Terms, mask, signed};

#[derive(Clone, Copy, Debug)]
pub struct Interval {
    pub low: i128,
    pub high: i128,
}

impl Interval {
    pub(super) fn of(terms: &Terms, node: &Node) -> Interval {
        let high = mask(node.width - 1).cast_signed();
        let full = Interval { low: !high, high };
        match bounds(terms, node) {
            Some((low, high)) if full.low <= low && high <= full.high => Interval { low, high },
            _ => full,
        }
    }

    /// The bounds on the same bits, read as unsigned.
    pub fn unsigned(self, width: u32) -> (u128, u128) {
        if self.low < 0 && self.high >= 0 {
            return (0, mask(width));
        }
        let bits = |bound: i128| bound.cast_unsigned() & mask(width);
        (bits(self.low), bits(self.high))
    }

    /// The number of low bits above which every bit equals the sign.
    pub fn magnitude_bits(self) -> u32 {
        128 - self.high.max(!self.low).leading_zeros()
    }
}

/// The bounds on the result, had it unlimited width.
fn bounds(terms: &Terms, node: &Node) -> Option<(i128, i128)> {
    if let Op::Constant(bits) = node.op {
        return Some((signed(node.width, bits), signed(node.width, bits)));
    }
    let [a, b, c] = node.arguments.map(|argument| terms.interval(argument));
    let [(a_low, a_high), (b_low, b_high), _] = node
        .arguments
        .map(|argument| terms.interval(argument).unsigned(terms.width(argument)));
    let natural = |low: u128, high: u128| Some((low.try_into().ok()?, high.try_into().ok()?));
    let distance = |bits: u128| bits.min(128) as u32;
    match node.op {
        Op::Not => Some((!a.high, !a.low)),
        Op::And => natural(0, a_high.min(b_high)),
        Op::Or | Op::Xor => {
            let high = mask(a.magnitude_bits().max(b.magnitude_bits())).cast_signed();
            Some((if a.low.min(b.low) < 0 { !high } else { 0 }, high))
        }
        Op::Add => Some((a.low.checked_add(b.low)?, a.high.checked_add(b.high)?)),
        Op::Sub => Some((a.low.checked_sub(b.high)?, a.high.checked_sub(b.low)?)),
        Op::Mul => product(a, b),
        Op::Shl if b_high < 127 => {
            let (low, high) = (1 << b_low, 1 << b_high);
            product(a, Interval { low, high })
        }
        Op::UDiv if b_low > 0 => natural(a_low / b_high, a_high / b_low),
        Op::URem if b_low > 0 => natural(0, a_high.min(b_high - 1)),
        Op::URem => natural(0, a_high),
        Op::LShr => natural(
            a_low.unbounded_shr(distance(b_high)),
            a_high.unbounded_shr(distance(b_low)),
        ),
        Op::AShr => Some((
            a.low.min(0).unbounded_shr(distance(b_low)),
            a.high.max(0).unbounded_shr(distance(b_low)),
        )),
        Op::Ite => Some((b.low.min(c.low), b.high.max(c.high))),
        Op::ZExt => natural(a_low, a_high),
        Op::SExt | Op::Trunc => Some((a.low, a.high)),
        _ => None,
    }
}

fn product(a: Interval, b: Interval) -> Option<(i128, i128)> {
    let corners = [
        a.low.checked_mul(b.low)?,
        a.low.checked_mul(b.high)?,
        a.high.checked_mul(b.low)?,
        a.high.checked_mul(b.high)?,
    ];
    Some((*corners.iter().min()?, *corners.iter().max()?))
}
