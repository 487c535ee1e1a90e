//! Operations that are built from the primitive ones.

use super::{FALSE, Op, TRUE, Term, Terms, mask, signed};

impl Terms {
    pub fn and(&self, a: Term, b: Term) -> Term {
        self.binary(Op::And, a, b)
    }

    pub fn or(&self, a: Term, b: Term) -> Term {
        self.binary(Op::Or, a, b)
    }

    pub fn xor(&self, a: Term, b: Term) -> Term {
        self.binary(Op::Xor, a, b)
    }

    pub fn add(&self, a: Term, b: Term) -> Term {
        self.binary(Op::Add, a, b)
    }

    pub fn sub(&self, a: Term, b: Term) -> Term {
        self.binary(Op::Sub, a, b)
    }

    pub fn eq(&self, a: Term, b: Term) -> Term {
        self.binary(Op::Eq, a, b)
    }

    pub fn ne(&self, a: Term, b: Term) -> Term {
        self.not(self.eq(a, b))
    }

    pub fn less(&self, a: Term, b: Term, is_signed: bool) -> Term {
        self.binary(if is_signed { Op::SLt } else { Op::ULt }, a, b)
    }

    pub fn at_most(&self, a: Term, b: Term, is_signed: bool) -> Term {
        self.not(self.less(b, a, is_signed))
    }

    pub fn implies(&self, a: Term, b: Term) -> Term {
        self.or(self.not(a), b)
    }

    pub fn all(&self, conditions: impl IntoIterator<Item = Term>) -> Term {
        conditions.into_iter().fold(TRUE, |a, b| self.and(a, b))
    }

    pub fn any(&self, conditions: impl IntoIterator<Item = Term>) -> Term {
        conditions.into_iter().fold(FALSE, |a, b| self.or(a, b))
    }

    pub fn is_zero(&self, a: Term) -> Term {
        self.eq(a, self.like(a, 0))
    }

    pub fn is_negative(&self, a: Term) -> Term {
        self.less(a, self.like(a, 0), true)
    }

    /// The constant as wide as `a` with only its highest bit set.
    pub fn sign_bit(&self, a: Term) -> Term {
        self.like(a, 1 << (self.width(a) - 1))
    }

    pub fn negate(&self, a: Term) -> Term {
        self.sub(self.like(a, 0), a)
    }

    pub fn scale(&self, a: Term, factor: u128) -> Term {
        self.binary(Op::Mul, a, self.like(a, factor))
    }

    pub fn abs(&self, a: Term) -> Term {
        self.negate_if(self.is_negative(a), a)
    }

    fn negate_if(&self, condition: Term, a: Term) -> Term {
        self.ite(condition, self.negate(a), a)
    }

    /// The `width` bits of `a` from bit `low` up.
    pub fn extract(&self, a: Term, low: u32, width: u32) -> Term {
        let shifted = self.binary(Op::LShr, a, self.like(a, low.into()));
        self.resize(shifted, width, false)
    }

    pub fn signed_quotient(&self, a: Term, b: Term) -> Term {
        let quotient = self.binary(Op::UDiv, self.abs(a), self.abs(b));
        self.negate_if(self.is_negative(self.xor(a, b)), quotient)
    }

    pub fn signed_remainder(&self, a: Term, b: Term) -> Term {
        let remainder = self.binary(Op::URem, self.abs(a), self.abs(b));
        self.negate_if(self.is_negative(a), remainder)
    }

    /// Whether `op`, which is `Add`, `Sub` or `Mul`, wraps.
    pub fn overflows(&self, op: Op, a: Term, b: Term, is_signed: bool) -> Term {
        let (x, y) = (self.interval(a), self.interval(b));
        let needed_bits = match op {
            Op::Mul => x.magnitude_bits() + y.magnitude_bits(),
            _ => x.magnitude_bits().max(y.magnitude_bits()),
        };
        let stays_natural = op != Op::Sub && x.low >= 0 && y.low >= 0;
        if needed_bits + 1 < self.width(a) && (is_signed || stays_natural) {
            return FALSE;
        }
        let result = self.binary(op, a, b);
        let (a_sign, b_sign) = (self.is_negative(a), self.is_negative(b));
        let flipped = || self.xor(a_sign, self.is_negative(result));
        match (op, is_signed) {
            (Op::Add, false) => self.less(self.not(b), a, false),
            (Op::Sub, false) => self.less(a, b, false),
            (Op::Add, true) => self.and(self.eq(a_sign, b_sign), flipped()),
            (Op::Sub, true) => self.and(self.xor(a_sign, b_sign), flipped()),
            _ => self.product_overflows(a, b, is_signed),
        }
    }

    fn product_overflows(&self, a: Term, b: Term, is_signed: bool) -> Term {
        let width = self.width(a);
        match self.as_constant(b) {
            Some(factor @ 1..) if !is_signed => {
                self.less(self.like(a, mask(width) / factor), a, false)
            }
            Some(factor) if signed(width, factor) > 0 => {
                let high = mask(width - 1).cast_signed();
                let limit = |end: i128| self.like(a, (end / factor.cast_signed()).cast_unsigned());
                let too_low = self.less(a, limit(!high), true);
                self.or(too_low, self.less(limit(high), a, true))
            }
            _ if width <= 64 => {
                let widen = |term| self.resize(term, 2 * width, is_signed);
                let product = self.binary(Op::Mul, widen(a), widen(b));
                self.ne(product, widen(self.resize(product, width, false)))
            }
            _ if is_signed => self.apply("smul.overflow", 1, &[a, b]),
            _ => self.apply("umul.overflow", 1, &[a, b]),
        }
    }

    /// `op`, which is `Add` or `Sub`, stopping at the ends of the range.
    pub fn saturating(&self, op: Op, a: Term, b: Term, is_signed: bool) -> Term {
        let lowest = self.sign_bit(a);
        let end = match op {
            _ if is_signed => self.ite(self.is_negative(a), lowest, self.not(lowest)),
            Op::Add => self.like(a, u128::MAX),
            _ => self.like(a, 0),
        };
        let overflows = self.overflows(op, a, b, is_signed);
        self.ite(overflows, end, self.binary(op, a, b))
    }

    pub fn count_ones(&self, a: Term) -> Term {
        let width = self.width(a);
        let bits = (0..width).map(|bit| self.resize(self.extract(a, bit, 1), 16, false));
        let count = bits.fold(self.constant(16, 0), |count, bit| self.add(count, bit));
        self.resize(count, width, false)
    }

    /// The number of leading, or else trailing, zeros.
    pub fn count_zeros(&self, a: Term, leading: bool) -> Term {
        let width = self.width(a);
        let counts = (0..width).rev();
        counts.fold(self.like(a, width.into()), |more, count| {
            let bit = if leading { width - 1 - count } else { count };
            self.ite(self.extract(a, bit, 1), self.like(a, count.into()), more)
        })
    }

    /// Reverses the order of the groups of `unit` bits.
    pub fn reverse(&self, a: Term, unit: u32) -> Term {
        let width = self.width(a);
        (0..width / unit).fold(self.like(a, 0), |done, group| {
            let moved = self.binary(Op::Shl, done, self.like(a, unit.into()));
            let next = self.extract(a, group * unit, unit);
            self.or(moved, self.resize(next, width, false))
        })
    }

    /// Shifts `high` and `low` as one number. Keeps the high half of a left shift, and the low
    /// half of a right shift.
    pub fn funnel_shift(&self, high: Term, low: Term, distance: Term, left: bool) -> Term {
        let width = self.like(high, self.width(high).into());
        let distance = self.binary(Op::URem, distance, width);
        let rest = self.sub(width, distance);
        let (up, down) = if left {
            (distance, rest)
        } else {
            (rest, distance)
        };
        let from_high = self.binary(Op::Shl, high, up);
        self.or(from_high, self.binary(Op::LShr, low, down))
    }
}
