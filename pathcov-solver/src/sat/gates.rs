//! A Boolean circuit, shared by structure.

use std::collections::HashMap;
use std::ops::Not;

/// The output of a gate, or its negation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Bit(u32);

pub const ZERO: Bit = Bit(0);
pub const ONE: Bit = Bit(1);

impl Bit {
    pub fn gate(self) -> usize {
        (self.0 >> 1) as usize
    }

    pub fn is_negated(self) -> bool {
        self.0 & 1 == 1
    }

    pub fn negated_if(self, negate: bool) -> Bit {
        Bit(self.0 ^ u32::from(negate))
    }

    /// Its value, given that of every gate.
    pub fn value(self, gates: &[bool]) -> bool {
        gates[self.gate()] != self.is_negated()
    }
}

impl Not for Bit {
    type Output = Bit;

    fn not(self) -> Bit {
        self.negated_if(true)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Gate {
    Zero,
    Input,
    And([Bit; 2]),
    Xor([Bit; 2]),
    /// If, then, else.
    Mux([Bit; 3]),
    Majority([Bit; 3]),
}

impl Gate {
    pub fn inputs(&self) -> &[Bit] {
        match self {
            Gate::Zero | Gate::Input => &[],
            Gate::And(inputs) | Gate::Xor(inputs) => inputs,
            Gate::Mux(inputs) | Gate::Majority(inputs) => inputs,
        }
    }
}

pub struct Circuit {
    gates: Vec<Gate>,
    known: HashMap<Gate, Bit>,
}

impl Circuit {
    pub fn new() -> Self {
        Circuit {
            gates: vec![Gate::Zero],
            known: HashMap::new(),
        }
    }

    pub fn gates(&self) -> &[Gate] {
        &self.gates
    }

    pub fn input(&mut self) -> Bit {
        self.push(Gate::Input)
    }

    pub fn and(&mut self, a: Bit, b: Bit) -> Bit {
        match (a.min(b), a.max(b)) {
            (ZERO, _) => ZERO,
            (ONE, b) => b,
            (a, b) if a == b => a,
            (a, b) if a == !b => ZERO,
            (a, b) => self.intern(Gate::And([a, b])),
        }
    }

    pub fn or(&mut self, a: Bit, b: Bit) -> Bit {
        !self.and(!a, !b)
    }

    pub fn xor(&mut self, a: Bit, b: Bit) -> Bit {
        let negate = a.is_negated() != b.is_negated();
        let [a, b] = [a.min(b), a.max(b)].map(|bit| bit.negated_if(bit.is_negated()));
        let plain = match a {
            ZERO => b,
            _ if a == b => ZERO,
            _ => self.intern(Gate::Xor([a, b])),
        };
        plain.negated_if(negate)
    }

    pub fn mux(&mut self, condition: Bit, then: Bit, otherwise: Bit) -> Bit {
        match (then, otherwise) {
            _ if condition.is_negated() => self.mux(!condition, otherwise, then),
            _ if condition == ZERO || then == otherwise => otherwise,
            _ if then == !otherwise => self.xor(condition, otherwise),
            (ZERO, _) => self.and(!condition, otherwise),
            (ONE, _) => self.or(condition, otherwise),
            (_, ZERO) => self.and(condition, then),
            (_, ONE) => self.or(!condition, then),
            _ => self.intern(Gate::Mux([condition, then, otherwise])),
        }
    }

    pub fn majority(&mut self, mut bits: [Bit; 3]) -> Bit {
        bits.sort_unstable();
        match bits {
            [a, b, c] if a == b || b == c => b,
            [a, b, c] if a == !b => c,
            [a, b, c] if b == !c => a,
            [a, ..] if a.is_negated() => !self.majority(bits.map(Bit::not)),
            [ZERO, b, c] => self.and(b, c),
            _ => self.intern(Gate::Majority(bits)),
        }
    }

    /// The value of every gate, given those of the inputs.
    pub fn simulate(&self, input: impl Fn(usize) -> bool) -> Vec<bool> {
        let mut values = Vec::with_capacity(self.gates.len());
        for (number, gate) in self.gates.iter().enumerate() {
            let read = |bit: Bit| bit.value(&values);
            values.push(match *gate {
                Gate::Zero => false,
                Gate::Input => input(number),
                Gate::And([a, b]) => read(a) && read(b),
                Gate::Xor([a, b]) => read(a) != read(b),
                Gate::Mux([condition, a, b]) => read(if read(condition) { a } else { b }),
                Gate::Majority([a, b, c]) => read(if read(a) == read(b) { a } else { c }),
            });
        }
        values
    }

    fn intern(&mut self, gate: Gate) -> Bit {
        if let Some(&bit) = self.known.get(&gate) {
            return bit;
        }
        let bit = self.push(gate);
        self.known.insert(gate, bit);
        bit
    }

    fn push(&mut self, gate: Gate) -> Bit {
        self.gates.push(gate);
        Bit((self.gates.len() as u32 - 1) << 1)
    }
}
