//! Consequences of products and divisions that are cheap to state and slow to derive from bits.

use std::collections::HashMap;

use num_integer::Integer;

use crate::term::{Op, Term, Terms};

/// A new remainder is related to at most this many others.
const MAX_SIBLINGS: usize = 8;

#[derive(Default)]
pub struct Facts {
    /// For each dividend, the constants that it is divided by, with the remainders.
    residues: HashMap<Term, Vec<(u128, Term)>>,
}

impl Facts {
    /// Conditions that always hold. `is_free` says that nothing else constrains `term` yet.
    pub fn about(&mut self, t: &Terms, term: Term, is_free: bool) -> Vec<Term> {
        let node = t.node(term);
        let &[a, b] = node.arguments() else {
            return Vec::new();
        };
        let mut facts = match (node.op, t.as_constant(b)) {
            (Op::URem, Some(divisor @ 1..)) => self.about_residue(t, a, divisor, term),
            _ => Vec::new(),
        };
        if !is_free {
            return facts;
        }
        let b_is_zero = t.is_zero(b);
        let is_small = t.less(a, b, false);
        let is_one = |x| t.eq(x, t.like(x, 1));
        match node.op {
            Op::Mul => facts.extend([
                t.implies(t.or(t.is_zero(a), b_is_zero), t.is_zero(term)),
                t.implies(is_one(a), t.eq(term, b)),
                t.implies(is_one(b), t.eq(term, a)),
            ]),
            Op::UDiv => facts.extend([
                t.or(b_is_zero, t.at_most(term, a, false)),
                t.eq(is_small, t.is_zero(term)),
            ]),
            _ => facts.extend([
                t.or(b_is_zero, t.less(term, b, false)),
                t.at_most(term, a, false),
                t.implies(is_small, t.eq(term, a)),
            ]),
        }
        facts
    }

    /// Two remainders of one number agree modulo the common factor of their divisors.
    fn about_residue(&mut self, t: &Terms, of: Term, divisor: u128, residue: Term) -> Vec<Term> {
        let siblings = self.residues.entry(of).or_default();
        let low_bits = (1 << divisor.trailing_zeros(), of);
        let related = siblings.iter().rev().take(MAX_SIBLINGS).chain([&low_bits]);
        let agreements = related.map(|(other_divisor, other)| {
            let factor = t.like(of, divisor.gcd(other_divisor));
            let reduce = |term| t.binary(Op::URem, term, factor);
            t.eq(reduce(residue), reduce(*other))
        });
        let agreements = agreements.collect();
        siblings.push((divisor, residue));
        agreements
    }
}
