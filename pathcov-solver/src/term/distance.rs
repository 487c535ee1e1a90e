//! Subtraction that cancels a term out of sums and choices.

use std::collections::HashMap;

use super::{Op, Term, Terms};

impl Terms {
    /// `to - from`.
    pub fn distance(&self, from: Term, to: Term) -> Term {
        self.cancel(from, to).unwrap_or_else(|| self.sub(to, from))
    }

    /// `to - from` without the subtraction, if `to` only ever adds to `from`. A SAT solver is slow
    /// to see that `(x + a) - x` is `a`.
    pub fn cancel(&self, from: Term, to: Term) -> Option<Term> {
        let mut distances = HashMap::from([(from, self.like(from, 0))]);
        let may_contain = |term| term > from && self.width(term) == self.width(from);
        for term in self.cone(&[to], may_contain) {
            let node = self.node(term);
            let [a, b, c] = node.arguments;
            let distance = match (node.op, [a, b, c].map(|x| distances.get(&x).copied())) {
                (Op::Add, [Some(x), ..]) => self.add(x, b),
                (Op::Add, [_, Some(y), _]) => self.add(a, y),
                (Op::Sub, [Some(x), ..]) => self.sub(x, b),
                (Op::Ite, [_, Some(y), Some(z)]) => self.ite(a, y, z),
                _ => continue,
            };
            distances.insert(term, distance);
        }
        distances.get(&to).copied()
    }
}
