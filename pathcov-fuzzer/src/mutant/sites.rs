//! What mutated code calls. A site's mutants have the `count` numbers from `first` on.
//!
//! The original operator stays in the user's code, in a closure, so it is typed as it always was.

use std::cell::Cell;
use std::cmp::Ordering;

use super::number::{Failure, Primitive};
use super::schemata::{self, concerns, infect, is_on, watched};
use super::{Change, Infection};
use crate::cmplog::{self, Test};

/// The comparison site of the mutant branch that is aimed at.
pub const BRANCH_SITE: u32 = u32::MAX;

thread_local! {
    /// How many of the next operands a changed connective has cut off. No other code runs between
    /// setting this and using it up.
    static CUT_OFF: Cell<u32> = const { Cell::new(0) };
}

fn branch(number: u32, differs: bool) {
    use Infection::{Differs, Same};
    infect(number, if differs { Differs } else { Same });
}

/// A literal, or the result of a condition or of a unary operator.
#[inline]
pub fn value<T>(original: T, first: u32, count: u32) -> T {
    if concerns(first, count) {
        if let Some(changed) = changed_value(Primitive::of(&original), first, count) {
            if let Some(changed) = changed.to() {
                return changed;
            }
        }
    }
    original
}

fn changed_value(original: Option<Primitive>, first: u32, count: u32) -> Option<Primitive> {
    for (number, change) in watched(first, count) {
        let changed = original.and_then(|original| original.changed(change));
        match changed {
            Some(_) => branch(number, changed != original),
            None => infect(number, Infection::Unfit),
        }
        if is_on(number) {
            return changed;
        }
    }
    None
}

#[inline]
pub fn arithmetic<L, R, V>(
    left: L,
    right: R,
    first: u32,
    count: u32,
    original: impl FnOnce(L, R) -> V,
) -> V {
    if concerns(first, count) {
        if let Some(changed) = computed(Primitive::of(&left), Primitive::of(&right), first, count) {
            if let Some(changed) = changed.to() {
                return changed;
            }
        }
    }
    original(left, right)
}

/// A compound assignment. Its right side is evaluated first, as it is for primitives.
#[macro_export]
macro_rules! mutant_assign {
    ($place:expr, $right:expr, $first:literal, $count:literal, $operator:tt) => {
        match $right {
            __right => $crate::mutant::assign(&mut $place, __right, $first, $count, |__l, __r| {
                *__l $operator __r
            }),
        }
    };
}

#[inline]
pub fn assign<L, R>(
    place: &mut L,
    right: R,
    first: u32,
    count: u32,
    original: impl FnOnce(&mut L, R),
) {
    if concerns(first, count) {
        if let Some(changed) = computed(Primitive::of(place), Primitive::of(&right), first, count) {
            if let Some(changed) = changed.to() {
                return *place = changed;
            }
        }
    }
    original(place, right);
}

fn computed(
    left: Option<Primitive>,
    right: Option<Primitive>,
    first: u32,
    count: u32,
) -> Option<Primitive> {
    let apply = |operator| match left.zip(right) {
        Some((left, right)) => left.apply(operator, right, schemata::wraps()),
        None => Err(Failure::Unfit),
    };
    for (number, change) in watched(first, count) {
        let has_differed = schemata::infection_of(number) == Infection::Differs;
        // In a loop, most evaluations end here.
        if has_differed && !is_on(number) {
            continue;
        }
        let Change::Operator(from, to) = change else {
            unreachable!("{change:?} is no change of an operator");
        };
        let changed = apply(to);
        match changed {
            Err(Failure::Unfit) => infect(number, Infection::Unfit),
            _ if has_differed => {}
            _ => branch(number, changed != apply(from)),
        }
        if is_on(number) {
            assert!(changed != Err(Failure::Panics), "a mutant overflowed");
            return changed.ok();
        }
    }
    None
}

/// `<`, `<=`, `>` or `>=`.
#[inline]
pub fn order<L: PartialOrd<R> + ?Sized, R: ?Sized>(
    left: &L,
    right: &R,
    first: u32,
    count: u32,
    original: impl FnOnce(&L, &R) -> bool,
) -> bool {
    if concerns(first, count) {
        let [is_on, is_aimed] = schemata::on_and_aimed(first, count);
        if is_aimed {
            cmplog::left(left, BRANCH_SITE);
            cmplog::right(right, BRANCH_SITE, Test::Equal);
        }
        // The user's own comparison may do anything, so it is not run a second time.
        let may_compare = is_on || (cmplog::is_known(left) && cmplog::is_known(right));
        let order = may_compare.then(|| left.partial_cmp(right));
        if let Some(changed) = related(order, first, count) {
            return changed;
        }
    }
    original(left, right)
}

fn related(order: Option<Option<Ordering>>, first: u32, count: u32) -> Option<bool> {
    for (number, change) in watched(first, count) {
        let Change::Comparator(from, to) = change else {
            unreachable!("{change:?} is no change of a relation");
        };
        let Some(order) = order else {
            infect(number, Infection::Perhaps);
            continue;
        };
        let [original, changed] = [from, to].map(|it| order.is_some_and(|order| it.holds(order)));
        branch(number, original != changed);
        if is_on(number) {
            return Some(changed);
        }
    }
    None
}

/// Whether the operand that follows is cut off. It then counts as one that decides nothing.
#[inline]
pub fn skips() -> bool {
    CUT_OFF.replace(CUT_OFF.get().saturating_sub(1)) > 0
}

/// The operand at `index` in a chain of `count` `&&`s. As `||` binds less tightly, a mutant is the
/// whole chain before it or the whole chain after it.
pub fn all(operand: bool, index: u32, first: u32, count: u32) -> bool {
    for (number, _) in watched(first, count) {
        let before = number - first;
        let (reach, cut_off) = match (index <= before, operand) {
            (true, false) => (Infection::Perhaps, Some(before - index)),
            (true, true) => (Infection::Same, (index == before).then(|| count - before)),
            // The original gets here if the chain before was true, and the mutant if it was false.
            (false, false) if !is_on(number) => (Infection::Differs, None),
            (false, true) if is_on(number) && index == count => (Infection::Differs, None),
            (false, _) => (Infection::Same, None),
        };
        infect(number, reach);
        if let Some(operands) = cut_off.filter(|_| is_on(number)) {
            CUT_OFF.set(operands);
            return true;
        }
    }
    operand
}

/// The operand at `index` in a chain of `count` `||`s. A mutant joins only its two neighbours.
pub fn any(operand: bool, index: u32, first: u32, count: u32) -> bool {
    for (number, _) in watched(first, count) {
        let before = number - first;
        if index == before + 1 {
            branch(number, operand != is_on(number));
        } else if index == before {
            use Infection::{Perhaps, Same};
            infect(number, if operand { Perhaps } else { Same });
            if is_on(number) {
                CUT_OFF.set(u32::from(!operand));
                return false;
            }
        }
    }
    operand
}

/// Whether an arm that has matched, or a body, is still there.
pub fn keeps(number: u32) -> bool {
    if !concerns(number, 1) {
        return true;
    }
    infect(number, Infection::Differs);
    !is_on(number)
}

#[cfg(test)]
mod tests {
    use super::*;

    type Expression = fn(&dyn Fn(u32) -> bool) -> bool;

    /// A chain's answer where the operands are the bits of `operands`, and which of them it ran.
    fn run(chain: Expression, operands: u32) -> (bool, Vec<u32>) {
        let ran = std::cell::RefCell::new(Vec::new());
        let answer = chain(&|index| {
            ran.borrow_mut().push(index);
            operands >> index & 1 == 1
        });
        (answer, ran.into_inner())
    }

    #[test]
    fn a_changed_connective_runs_and_answers_as_the_changed_source_would() {
        let ands: Expression = |x| (0..4).all(|index| skips() || all(x(index), index, 0, 3));
        let ors: Expression = |x| (0..4).any(|index| !skips() && any(x(index), index, 3, 3));
        let and: Expression = |x| x(0) && x(1) && x(2) && x(3);
        let or: Expression = |x| x(0) || x(1) || x(2) || x(3);
        let mutants: [(Expression, Expression, Expression); 6] = [
            (ands, and, |x| x(0) || x(1) && x(2) && x(3)),
            (ands, and, |x| x(0) && x(1) || x(2) && x(3)),
            (ands, and, |x| x(0) && x(1) && x(2) || x(3)),
            (ors, or, |x| x(0) && x(1) || x(2) || x(3)),
            (ors, or, |x| x(0) || x(1) && x(2) || x(3)),
            (ors, or, |x| x(0) || x(1) || x(2) && x(3)),
        ];
        let _turn = schemata::install_for_test();
        for (number, (switched, original, changed)) in (0..).zip(mutants) {
            for operands in 0..16 {
                let (original, changed) = (run(original, operands), run(changed, operands));
                schemata::watch(0..6);
                assert_eq!(run(switched, operands), original);
                let watched = schemata::infection_of(number);
                schemata::switch_on(number);
                assert_eq!(run(switched, operands), changed);
                if original.0 != changed.0 {
                    assert!(watched >= Infection::Perhaps);
                    assert_eq!(
                        watched.max(schemata::infection_of(number)),
                        Infection::Differs
                    );
                }
            }
        }
    }
}
