//! Keeps a pointer that moves in small steps as a base and an offset. Two such pointers are then
//! compared by a few bits, and not through the carries of their sums.

use super::{Op, Term, Terms, signed};

/// An offset is nearer to zero than this.
const SMALL: i128 = 1 << 12;

impl Terms {
    fn is_small(&self, term: Term) -> bool {
        let interval = self.interval(term);
        -SMALL < interval.low && interval.high < SMALL
    }

    /// `term` as something that is not small, plus something that is.
    fn split_offset(&self, term: Term) -> Option<(Term, Term)> {
        let node = self.node(term);
        match (node.op, node.arguments()) {
            _ if self.is_small(term) => None,
            (Op::Add, &[a, b]) if self.is_small(b) => Some((a, b)),
            (Op::Add, &[a, b]) if self.is_small(a) => Some((b, a)),
            _ => Some((term, self.like(term, 0))),
        }
    }

    /// The base that `a` and `b` share, and the offset of each.
    pub(super) fn common_base(&self, a: Term, b: Term) -> Option<(Term, Term, Term)> {
        let ((base, x), (other, y)) = (self.split_offset(a)?, self.split_offset(b)?);
        (base == other && a != b).then_some((base, x, y))
    }

    /// `to - from`, if their forms show it to be a constant.
    pub fn constant_distance(&self, from: Term, to: Term) -> Option<i128> {
        let ends = self
            .common_base(from, to)
            .map_or([from, to], |(_, x, y)| [x, y]);
        let [from, to] = ends.map(|end| match self.as_constant(end) {
            Some(bits) => (self.like(end, 0), bits),
            None => self.split_constant(Op::Add, end).unwrap_or((end, 0)),
        });
        (from.0 == to.0).then(|| signed(self.width(to.0), to.1.wrapping_sub(from.1)))
    }

    /// `a op b`, worked out on offsets.
    pub(super) fn with_offsets(&self, op: Op, a: Term, b: Term) -> Option<Term> {
        match op {
            Op::Eq | Op::Sub => self
                .common_base(a, b)
                .map(|(_, x, y)| self.binary(op, x, y)),
            Op::Add => [(a, b), (b, a)].into_iter().find_map(|(pointer, step)| {
                let (base, offset) = self.split_offset(pointer).filter(|_| self.is_small(step))?;
                // Three small terms would take turns as the base for ever.
                let sum =
                    (base != pointer && !self.is_small(base)).then(|| self.add(offset, step))?;
                Some(self.add(base, sum))
            }),
            _ => None,
        }
    }
}
