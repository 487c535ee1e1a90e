//! The circuit of each primitive operation. A word is its bits, lowest first.

use super::gates::{Bit, Circuit, ONE, ZERO};
use crate::term::Op;

pub type Word = Vec<Bit>;

impl Circuit {
    /// Computes `op` exactly. A variable or an uninterpreted function is new inputs.
    pub fn operation(&mut self, op: Op, width: usize, arguments: &[&[Bit]]) -> Word {
        let [a, b, c] = [0, 1, 2].map(|i| arguments.get(i).copied().unwrap_or_default());
        match op {
            Op::Constant(bits) => (0..width)
                .map(|i| ZERO.negated_if(bits >> i & 1 == 1))
                .collect(),
            Op::Variable(_) | Op::Apply(_) => self.inputs(width),
            Op::Not => invert(a),
            Op::And => self.bitwise(a, b, Circuit::and),
            Op::Or => self.bitwise(a, b, Circuit::or),
            Op::Xor => self.bitwise(a, b, Circuit::xor),
            Op::Add => self.add(a, b, ZERO).0,
            Op::Sub => self.add(a, &invert(b), ONE).0,
            Op::Mul => self.multiply(a, b),
            Op::UDiv => self.divide(a, b).0,
            Op::URem => self.divide(a, b).1,
            Op::Shl => reversed(&self.shift_right(&reversed(a), b, ZERO)),
            Op::LShr => self.shift_right(a, b, ZERO),
            Op::AShr => self.shift_right(a, b, a[width - 1]),
            Op::Eq => vec![self.equal(a, b)],
            Op::ULt => vec![self.less(a, b)],
            Op::SLt => vec![self.less(&flip_sign(a), &flip_sign(b))],
            Op::Ite => self.select(a[0], b, c),
            Op::ZExt | Op::Trunc => resized(a, width, ZERO),
            Op::SExt => resized(a, width, a[a.len() - 1]),
        }
    }

    pub fn inputs(&mut self, width: usize) -> Word {
        (0..width).map(|_| self.input()).collect()
    }

    pub fn equal(&mut self, a: &[Bit], b: &[Bit]) -> Bit {
        let mut differences = self.bitwise(a, b, Circuit::xor);
        differences.dedup();
        !self.any(&differences)
    }

    pub fn any(&mut self, bits: &[Bit]) -> Bit {
        bits.iter().fold(ZERO, |any, &bit| self.or(any, bit))
    }

    pub fn less(&mut self, a: &[Bit], b: &[Bit]) -> Bit {
        let pairs = a.iter().zip(b);
        pairs.fold(ZERO, |below, (&a, &b)| self.majority([!a, b, below]))
    }

    fn bitwise(&mut self, a: &[Bit], b: &[Bit], gate: impl Fn(&mut Self, Bit, Bit) -> Bit) -> Word {
        a.iter().zip(b).map(|(&a, &b)| gate(self, a, b)).collect()
    }

    fn select(&mut self, condition: Bit, then: &[Bit], otherwise: &[Bit]) -> Word {
        self.bitwise(then, otherwise, |circuit, a, b| {
            circuit.mux(condition, a, b)
        })
    }

    /// The sum, and the carry out.
    fn add(&mut self, a: &[Bit], b: &[Bit], mut carry: Bit) -> (Word, Bit) {
        let mut sum = Word::with_capacity(a.len());
        for (&a, &b) in a.iter().zip(b) {
            let half = self.xor(a, b);
            sum.push(self.xor(half, carry));
            carry = self.majority([a, b, carry]);
        }
        (sum, carry)
    }

    fn multiply(&mut self, a: &[Bit], b: &[Bit]) -> Word {
        // `a * b` is `-a - a * !b`, which has fewer rows when `b` is a small negative constant.
        if is_mostly_ones(b) {
            let product = self.multiply(a, &invert(b));
            let sum = self.add(&product, a, ZERO).0;
            return self.add(&invert(&sum), &vec![ZERO; a.len()], ONE).0;
        }
        let mut product = vec![ZERO; a.len()];
        for (shift, &bit) in b.iter().enumerate().filter(|(_, bit)| **bit != ZERO) {
            let row: Word = (0..a.len() - shift).map(|i| self.and(a[i], bit)).collect();
            let sum = self.add(&product[shift..], &row, ZERO).0;
            product[shift..].copy_from_slice(&sum);
        }
        product
    }

    /// Long division. The running remainder is only as wide as the divisor, so dividing by a small
    /// constant is a narrow automaton, on which facts about residues have short proofs.
    fn divide(&mut self, dividend: &[Bit], divisor: &[Bit]) -> (Word, Word) {
        let narrow = significant_bits(divisor);
        let subtrahend = invert(&resized(divisor, narrow + 1, ZERO));
        let mut quotient = vec![ZERO; dividend.len()];
        let mut remainder = vec![ZERO; narrow];
        for (position, &bit) in dividend.iter().enumerate().rev() {
            remainder.insert(0, bit);
            let (reduced, fits) = self.add(&remainder, &subtrahend, ONE);
            remainder = self.select(fits, &reduced[..narrow], &remainder);
            quotient[position] = fits;
        }
        let is_defined = self.any(divisor);
        let remainder = resized(&remainder, dividend.len(), ZERO);
        (
            self.select(is_defined, &quotient, &vec![ONE; dividend.len()]),
            self.select(is_defined, &remainder, dividend),
        )
    }

    fn shift_right(&mut self, word: &[Bit], distance: &[Bit], fill: Bit) -> Word {
        let width = word.len();
        let stages = width.next_power_of_two().ilog2() as usize;
        let mut word = word.to_vec();
        for (stage, &bit) in distance[..stages].iter().enumerate() {
            let shifted = resized(&word[1 << stage..], width, fill);
            word = self.select(bit, &shifted, &word);
        }
        let too_far = self.any(&distance[stages..]);
        self.select(too_far, &vec![fill; width], &word)
    }
}

/// Roughly how many adder cells `op` needs, if that grows faster than the width.
pub fn quadratic_cost(op: Op, arguments: &[&[Bit]]) -> usize {
    match (op, arguments) {
        (Op::Mul, [a, b]) => {
            let idle = if is_mostly_ones(b) { ONE } else { ZERO };
            significant_bits(a) * b.iter().filter(|&&bit| bit != idle).count()
        }
        (Op::UDiv | Op::URem, [a, b]) => significant_bits(a) * significant_bits(b),
        _ => 0,
    }
}

fn is_mostly_ones(word: &[Bit]) -> bool {
    word.iter().filter(|&&bit| bit == ONE).count() > word.len() / 2 + 1
}

fn significant_bits(word: &[Bit]) -> usize {
    word.len() - word.iter().rev().take_while(|&&bit| bit == ZERO).count()
}

fn invert(word: &[Bit]) -> Word {
    word.iter().map(|&bit| !bit).collect()
}

fn reversed(word: &[Bit]) -> Word {
    word.iter().rev().copied().collect()
}

fn flip_sign(word: &[Bit]) -> Word {
    let (low, sign) = word.split_at(word.len() - 1);
    [low, &invert(sign)].concat()
}

fn resized(word: &[Bit], width: usize, fill: Bit) -> Word {
    let mut word = word.to_vec();
    word.resize(width, fill);
    word
}
