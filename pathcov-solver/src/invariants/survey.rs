//! What a loop does with each value that it carries: the raw material of guesses.

use std::collections::BTreeSet;

use crate::encode::{Carried, Cut};
use crate::term::{Op, Term, Terms};

/// About how many bounds, constants or strides are noted of one value.
const MAX_NOTED: usize = 8;
/// The most values of one loop that are profiled.
const MAX_VALUES: usize = 12;

pub struct Survey<'s> {
    pub terms: &'s Terms,
    pub cut: &'s Cut,
    /// Only those that the goal depends on.
    pub values: Vec<Profile>,
    pub doubts: Vec<Carried>,
}

pub struct Profile {
    pub carried: Carried,
    /// What an iteration adds to it, if that is all that an iteration does to it.
    pub step: Option<Term>,
    /// The constants that it is given.
    pub constants: Vec<Term>,
    /// Whether it is given nothing else, like a flag or a state.
    pub is_state: bool,
    /// What the function compares it with, that does not vary in the loop.
    pub bounds: Vec<Term>,
    /// Whether the function ever reads it as a signed number.
    pub is_signed: bool,
}

impl<'s> Survey<'s> {
    pub fn new(terms: &'s Terms, cut: &'s Cut, slice: &BTreeSet<Term>) -> Self {
        let needed = |all: &'s [Carried]| all.iter().filter(|value| slice.contains(&value.current));
        let profile = |&carried| Profile::new(terms, cut, carried, slice);
        Survey {
            terms,
            cut,
            values: needed(&cut.carried).take(MAX_VALUES).map(profile).collect(),
            doubts: needed(&cut.doubts).copied().collect(),
        }
    }

    /// The first iteration starts from the initial values.
    pub fn first_iteration(&self) -> Term {
        let t = self.terms;
        let values = self.values.iter().map(|value| &value.carried);
        let are_initial = values
            .chain(&self.doubts)
            .map(|value| t.eq(value.current, value.initial));
        t.implies(
            t.and(self.cut.is_entered, self.cut.is_first),
            t.all(are_initial),
        )
    }
}

impl Profile {
    fn new(t: &Terms, cut: &Cut, carried: Carried, slice: &BTreeSet<Term>) -> Self {
        let mut sources = alternatives(t, &[carried.initial, carried.next]);
        sources.remove(&carried.current);
        let (constants, others): (Vec<_>, Vec<_>) = sources
            .into_iter()
            .partition(|&source| t.as_constant(source).is_some());
        let mut profile = Profile {
            carried,
            step: t.cancel(carried.current, carried.next),
            is_state: others.is_empty(),
            constants: constants.into_iter().take(2 * MAX_NOTED).collect(),
            bounds: Vec::new(),
            is_signed: false,
        };
        profile.note_comparisons(t, cut, slice);
        profile
    }

    fn note_comparisons(&mut self, t: &Terms, cut: &Cut, slice: &BTreeSet<Term>) {
        let Carried { current, next, .. } = self.carried;
        let is_fixed = |term| t.predates(term, cut.is_entered);
        // The value, and what differs from it only by a fixed amount or in width.
        let mut forms = alternatives(t, &[current, next]);
        forms.retain(|&form| !is_fixed(form));
        for &term in slice.range(current..) {
            let node = t.node(term);
            let (mine, rest): (Vec<Term>, Vec<Term>) =
                node.arguments().iter().partition(|a| forms.contains(a));
            if mine.is_empty() || t.width(current) == 1 {
                continue;
            }
            self.is_signed |= matches!(node.op, Op::SLt | Op::SExt);
            match (node.op, &rest[..]) {
                (Op::Eq | Op::ULt | Op::SLt, &[bound])
                    if is_fixed(bound) && !self.bounds.contains(&bound) =>
                {
                    self.bounds.push(bound);
                }
                (Op::Add | Op::Sub, &[amount]) if is_fixed(amount) => forms.extend([term]),
                (Op::ZExt | Op::SExt | Op::Ite, _) => forms.extend([term]),
                _ => {}
            }
        }
        self.bounds.truncate(MAX_NOTED);
    }

    /// The constants other than zero that an iteration may add.
    pub fn strides(&self, t: &Terms) -> Vec<u128> {
        let steps = alternatives(t, self.step.as_slice()).into_iter();
        let strides = steps.filter_map(|step| t.as_constant(step));
        strides.filter(|&k| k != 0).take(MAX_NOTED / 2).collect()
    }
}

/// The terms that `choices` choose among.
fn alternatives(t: &Terms, choices: &[Term]) -> BTreeSet<Term> {
    let mut seen = BTreeSet::new();
    let mut pending = choices.to_vec();
    while let Some(term) = pending.pop() {
        let node = t.node(term);
        if seen.insert(term) && node.op == Op::Ite {
            pending.extend(&node.arguments()[1..]);
        }
    }
    seen.retain(|&term| t.node(term).op != Op::Ite);
    seen
}
