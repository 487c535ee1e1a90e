//! Decides conditions by turning them into circuits for a SAT solver.
//!
//! Uninterpreted functions, wide products and wide divisions start as free bits. What is true of
//! them is added only when a model gets it wrong.

mod clauses;
mod facts;
mod gates;
#[cfg(test)]
mod tests;
mod words;

use std::collections::HashMap;

use clauses::Clauses;
use facts::Facts;
use gates::{Bit, Circuit, ZERO};
use words::Word;

use crate::term::{Op, Term, Terms};

const MAX_GATES: usize = 400_000;
/// A product or a division with more adder cells than this starts as free bits.
const MAX_EAGER_CELLS: usize = 300;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Impossible,
    Possible,
    Undecided,
}

/// Whether a model has to get wide products and divisions right.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Arithmetic {
    Exact,
    Loose,
}

pub struct Solver<'t> {
    terms: &'t Terms,
    circuit: Circuit,
    clauses: Clauses,
    facts: Facts,
    words: HashMap<Term, Word>,
    /// The terms in `words`, arguments first.
    order: Vec<Term>,
    /// The operations whose bits are still free.
    abstracted: Vec<Term>,
    model: Vec<bool>,
}

impl<'t> Solver<'t> {
    pub fn new(terms: &'t Terms) -> Self {
        Solver {
            terms,
            circuit: Circuit::new(),
            clauses: Clauses::default(),
            facts: Facts::default(),
            words: HashMap::new(),
            order: Vec::new(),
            abstracted: Vec::new(),
            model: Vec::new(),
        }
    }

    /// Whether all `conditions` can hold at once. The work is taken from `conflicts`.
    pub fn check(
        &mut self,
        conditions: &[Term],
        arithmetic: Arithmetic,
        conflicts: &mut u64,
    ) -> Verdict {
        if self.blast_all(conditions).is_none() {
            return Verdict::Undecided;
        }
        let bits: Vec<_> = conditions.iter().map(|term| self.words[term][0]).collect();
        while *conflicts > 0 && !self.is_full() {
            let verdict = self.clauses.solve(&self.circuit, &bits, conflicts);
            if verdict != Verdict::Possible {
                return verdict;
            }
            self.model = self.clauses.model(&self.circuit);
            let is_exact = arithmetic == Arithmetic::Exact;
            if is_exact && self.variables_satisfy(conditions) {
                return verdict;
            }
            if !(self.equate_equal_applications() || (is_exact && self.refine_arithmetic())) {
                return verdict;
            }
        }
        Verdict::Undecided
    }

    /// The value of `term` in the model of the last check, which was `Possible`. A term that has
    /// no bits yet is zero.
    pub fn value(&self, term: Term) -> u128 {
        let bits = self.words.get(&term).into_iter().flatten().rev();
        bits.fold(0, |high, bit| {
            high << 1 | u128::from(bit.value(&self.model))
        })
    }

    /// Whether the last check, which was `Impossible`, would need `condition` to stay so.
    pub fn was_needed(&self, condition: Term) -> bool {
        self.clauses.was_needed(self.words[&condition][0])
    }

    fn is_full(&self) -> bool {
        self.circuit.gates().len() > MAX_GATES
    }

    /// Gives `roots` their bits, and asserts the facts about their parts. `None` if they do not fit.
    pub fn blast_all(&mut self, roots: &[Term]) -> Option<()> {
        let mut facts = Vec::new();
        let is_new = |term| !self.words.contains_key(&term);
        for term in self.terms.cone(roots, is_new) {
            if self.is_full() {
                return None;
            }
            facts.extend(self.blast(term));
        }
        if !facts.is_empty() {
            self.blast_all(&facts)?;
        }
        for fact in facts {
            self.clauses.assert(&self.circuit, self.words[&fact][0]);
        }
        Some(())
    }

    /// Gives `term` its bits. Returns the facts about it.
    fn blast(&mut self, term: Term) -> Vec<Term> {
        let node = self.terms.node(term);
        let width = node.width as usize;
        let arguments = words_of(&self.words, node.arguments());
        let is_costly = words::quadratic_cost(node.op, &arguments) > MAX_EAGER_CELLS;
        let mut word = if is_costly {
            self.circuit.inputs(width)
        } else {
            self.circuit.operation(node.op, width, &arguments)
        };
        // The bits above the interval all equal the sign. Gates that only the replaced bits use
        // never reach the SAT solver.
        let interval = self.terms.interval(term);
        let magnitude = interval.magnitude_bits() as usize;
        let sign = if interval.low < 0 {
            word[magnitude]
        } else {
            ZERO
        };
        word[magnitude..].fill(sign);
        if is_costly || matches!(node.op, Op::Apply(_)) {
            self.abstracted.push(term);
        }
        self.words.insert(term, word);
        self.order.push(term);
        self.facts.about(self.terms, term, is_costly)
    }

    /// Whether the model's variables meet `conditions` once everything else is worked out from
    /// them, as they often do however wrong the free bits are.
    fn variables_satisfy(&self, conditions: &[Term]) -> bool {
        let mut values = HashMap::with_capacity(self.order.len());
        let mut results = HashMap::new();
        for &term in &self.order {
            let node = self.terms.node(term);
            let value = match node.op {
                Op::Variable(_) => self.value(term),
                Op::Apply(function) => {
                    let arguments: Vec<u128> = node.arguments().iter().map(|a| values[a]).collect();
                    *results
                        .entry((function, arguments))
                        .or_insert(self.value(term))
                }
                _ => self.terms.evaluate(term, |argument| values[&argument]),
            };
            values.insert(term, value);
        }
        conditions.iter().all(|condition| values[condition] == 1)
    }

    /// Rules out each pair of results that differ in the model though their arguments do not.
    /// Returns whether there was any.
    fn equate_equal_applications(&mut self) -> bool {
        let mut firsts = HashMap::new();
        let mut clashes = Vec::new();
        for &term in &self.abstracted {
            let node = self.terms.node(term);
            let values: Vec<_> = node.arguments().iter().map(|&a| self.value(a)).collect();
            let first = *firsts.entry((node.op, node.width, values)).or_insert(term);
            if self.value(first) != self.value(term) {
                clashes.push((first, term));
            }
        }
        for &(first, second) in &clashes {
            let (left, right) = (self.terms.node(first), self.terms.node(second));
            let mut escapes = vec![self.equal(first, second)];
            for (&a, &b) in left.arguments().iter().zip(right.arguments()) {
                escapes.push(!self.equal(a, b));
            }
            let fact = self.circuit.any(&escapes);
            self.clauses.assert(&self.circuit, fact);
        }
        !clashes.is_empty()
    }

    /// Builds the circuit of the first product or division that the model gets wrong. Returns
    /// whether there was one.
    fn refine_arithmetic(&mut self) -> bool {
        let wrong = self.abstracted.iter().position(|&term| {
            !matches!(self.terms.node(term).op, Op::Apply(_))
                && self.terms.evaluate(term, |argument| self.value(argument)) != self.value(term)
        });
        let Some(position) = wrong else {
            return false;
        };
        let term = self.abstracted.remove(position);
        let node = self.terms.node(term);
        let arguments = words_of(&self.words, node.arguments());
        let exact = self
            .circuit
            .operation(node.op, node.width as usize, &arguments);
        let fact = self.circuit.equal(&exact, &self.words[&term]);
        self.clauses.assert(&self.circuit, fact);
        true
    }

    fn equal(&mut self, a: Term, b: Term) -> Bit {
        self.circuit.equal(&self.words[&a], &self.words[&b])
    }
}

fn words_of<'w>(words: &'w HashMap<Term, Word>, terms: &[Term]) -> Vec<&'w [Bit]> {
    terms.iter().map(|term| &words[term][..]).collect()
}
