//! Types for generic parameters, found by unification.

use super::{Head, Substitution, Ty};

/// Types for the parameters of a signature.
#[derive(Clone, Default)]
pub struct Solution {
    pub(super) bound: Substitution,
    /// Whether the last choice that led here may behave unlike the choices before it.
    pub is_distinct: bool,
}

impl Solution {
    pub fn apply(&self, ty: &Ty) -> Ty {
        ty.map(&mut |ty| match &ty.head {
            Head::Param(name) => self.bound.get(name).map_or(ty, |bound| self.apply(bound)),
            _ => ty,
        })
    }

    pub fn unify(&mut self, left: &Ty, right: &Ty) -> bool {
        let (left, right) = (self.apply(left), self.apply(right));
        match (&left.head, &right.head) {
            _ if left == right => true,
            (Head::Param(name), _) => {
                !right.contains(&left) && self.bound.insert(name.clone(), right).is_none()
            }
            (_, Head::Param(_)) => self.unify(&right, &left),
            _ => {
                left.head == right.head
                    && left.args.len() == right.args.len()
                    && left
                        .args
                        .iter()
                        .zip(&right.args)
                        .all(|(left, right)| self.unify(left, right))
            }
        }
    }

    /// Makes `given`, a trait that `ty` has, the trait `wanted`. An argument that is left out is `Self`.
    pub(super) fn unify_bounds(&mut self, ty: &Ty, wanted: &Ty, given: &Ty) -> bool {
        let count = wanted.positional().count().max(given.positional().count());
        let argument = |bound: &Ty, index| bound.positional().nth(index).unwrap_or(ty).clone();
        let is_any_trait = matches!(wanted.head, Head::Projection(_));
        (is_any_trait
            || (0..count)
                .all(|index| self.unify(&argument(wanted, index), &argument(given, index))))
            && wanted.bindings().all(|(name, ty)| {
                given
                    .binding(name)
                    .is_none_or(|given| self.unify(ty, given))
            })
    }
}
