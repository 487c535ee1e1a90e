//! Consequences of products and divisions that are cheap to state and slow to derive from bits.

use std::collections::HashMap;

use num_integer::Integer;

use crate::term::{Op, Term, Terms};

/// A new remainder or multiple is related to at most this many others.
const MAX_SIBLINGS: usize = 8;

#[derive(Default)]
pub struct Facts {
    /// For each dividend, the constants that it is divided by, with the remainders.
    residues: HashMap<Term, Vec<(u128, Term)>>,
    /// For each constant, the terms that are multiplied by it.
    multiplied: HashMap<Term, Vec<Term>>,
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
            (Op::Mul, Some(_)) => self.about_multiple(t, a, b),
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
            Op::URem => facts.extend([
                t.or(b_is_zero, t.less(term, b, false)),
                t.at_most(term, a, false),
                t.implies(is_small, t.eq(term, a)),
            ]),
            _ => {}
        }
        facts
    }

    /// Multiples that do not wrap are in the order of what was multiplied, a whole factor apart.
    fn about_multiple(&mut self, t: &Terms, of: Term, factor: Term) -> Vec<Term> {
        let ordered = |small, large| {
            let fits = t.not(t.overflows(Op::Mul, large, factor, false));
            let [low, high] = [small, large].map(|term| t.binary(Op::Mul, term, factor));
            let next = t.add(low, factor);
            let are_apart = t.and(t.less(low, next, false), t.at_most(next, high, false));
            t.implies(t.and(fits, t.less(small, large, false)), are_apart)
        };
        let siblings = self.multiplied.entry(factor).or_default();
        let related = siblings.iter().rev().take(MAX_SIBLINGS);
        let facts = related
            .flat_map(|&other| [ordered(of, other), ordered(other, of)])
            .collect();
        siblings.push(of);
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
