//! What is known of an SSA value.

use crate::ir::syntax::{Promises, Type};
use crate::term::{FALSE, TRUE, Term, Terms};

/// Poison is tracked from both sides, because it is used in two ways: a branch on it is undefined
/// behaviour, which rules a path out, and a `freeze` of it is any value, which lets more in.
#[derive(Clone, Copy, PartialEq)]
pub struct Scalar {
    /// The value, if it is well defined. Flags such as `nsw` never constrain it.
    pub bits: Term,
    /// When the value is certainly poison.
    pub poison: Term,
    /// When it may be poison or undef.
    pub doubt: Term,
}

impl Scalar {
    pub fn defined(bits: Term) -> Scalar {
        Scalar {
            bits,
            poison: FALSE,
            doubt: FALSE,
        }
    }

    /// A value that may be poison or undef.
    pub fn doubtful(bits: Term) -> Scalar {
        Scalar {
            bits,
            poison: FALSE,
            doubt: TRUE,
        }
    }

    /// A result that is poison if any of `operands` is.
    pub fn derived(terms: &Terms, bits: Term, operands: &[Scalar]) -> Scalar {
        Scalar {
            bits,
            poison: terms.any(operands.iter().map(|operand| operand.poison)),
            doubt: terms.any(operands.iter().map(|operand| operand.doubt)),
        }
    }

    pub fn poisoned_if(self, terms: &Terms, condition: Term) -> Scalar {
        Scalar {
            bits: self.bits,
            poison: terms.or(self.poison, condition),
            doubt: terms.or(self.doubt, condition),
        }
    }

    pub fn choose(terms: &Terms, condition: Term, then: Scalar, otherwise: Scalar) -> Scalar {
        Scalar {
            bits: terms.ite(condition, then.bits, otherwise.bits),
            poison: terms.ite(condition, then.poison, otherwise.poison),
            doubt: terms.ite(condition, then.doubt, otherwise.doubt),
        }
    }
}

#[derive(Clone, PartialEq)]
pub enum Value {
    Scalar(Scalar),
    Fields(Vec<Value>),
    /// Anything. It gets variables when a use of it tells its type.
    Opaque,
}

impl Value {
    pub fn scalar(&self) -> Option<Scalar> {
        match self {
            Value::Scalar(scalar) => Some(*scalar),
            _ => None,
        }
    }

    /// The value in the form of `ty`, with variables for whatever is opaque.
    pub fn typed(self, terms: &Terms, ty: &Type) -> Value {
        match (self, ty, ty.width()) {
            (Value::Scalar(scalar), _, Some(width)) if terms.width(scalar.bits) == width => {
                Value::Scalar(scalar)
            }
            (_, _, Some(width)) => Value::Scalar(Scalar::doubtful(terms.variable(width))),
            (value, Type::Struct { fields, .. }, _) => {
                let fields = fields.iter().enumerate();
                let typed = fields.map(|(field, ty)| value.field(field).typed(terms, ty));
                Value::Fields(typed.collect())
            }
            _ => Value::Opaque,
        }
    }

    pub fn field(&self, field: usize) -> Value {
        match self {
            Value::Fields(fields) if field < fields.len() => fields[field].clone(),
            _ => Value::Opaque,
        }
    }

    /// Combines the scalars that are in the same place in two values.
    pub fn zip(
        &self,
        other: &Value,
        terms: &Terms,
        combine: &impl Fn(Scalar, Scalar) -> Scalar,
    ) -> Value {
        match (self, other) {
            (Value::Scalar(a), Value::Scalar(b)) if terms.width(a.bits) == terms.width(b.bits) => {
                Value::Scalar(combine(*a, *b))
            }
            (Value::Fields(a), Value::Fields(b)) => {
                let pairs = a.iter().zip(b);
                Value::Fields(pairs.map(|(a, b)| a.zip(b, terms, combine)).collect())
            }
            _ => Value::Opaque,
        }
    }

    /// The value whose condition holds, given that exactly one does.
    pub fn pick<'v>(
        terms: &Terms,
        choices: impl DoubleEndedIterator<Item = (Term, &'v Value)>,
    ) -> Value {
        let mut choices = choices.rev();
        let last = choices.next().map_or(Value::Opaque, |last| last.1.clone());
        choices.fold(last, |otherwise, (condition, then)| {
            let choose = |then, otherwise| Scalar::choose(terms, condition, then, otherwise);
            then.zip(&otherwise, terms, &choose)
        })
    }
}

/// Whether `bits` is in one of the promised ranges.
pub fn is_in_range(terms: &Terms, bits: Term, promises: &Promises) -> Term {
    if promises.ranges.is_empty() {
        return TRUE;
    }
    terms.any(promises.ranges.iter().map(|&(low, high)| {
        let (low, high) = (terms.like(bits, low), terms.like(bits, high));
        let (from, until) = (
            terms.at_most(low, bits, false),
            terms.less(bits, high, false),
        );
        let wraps = terms.less(high, low, false);
        terms.ite(wraps, terms.or(from, until), terms.and(from, until))
    }))
}
