//! The implementors of a dependency's trait, for a parameter that no type of std would fit.

use itertools::Itertools;
use pathcov_flow::names::ROOT;

use super::Index;
use crate::types::{Goal, Head, Ty};

/// Each takes the place of one of a function's few instances.
const MAX_IMPLEMENTORS: usize = 2;

impl Index<'_> {
    /// Learns those of each such trait that bounds a parameter of the crate's functions.
    pub fn add_foreign_impls(&mut self) {
        let goals = self.own_functions().flat_map(|(_, it)| &it.signature.goals);
        let bounds = goals.map(|goal| Ty::leaf(goal.bound.head.clone())).unique();
        let unknown = bounds.filter(|bound| self.impls.of(&bound.head).is_empty());
        let found = unknown.flat_map(|bound| self.implementors(&bound).unwrap_or_default());
        let found = found.collect_vec();
        self.impls.add_plain(found);
    }

    /// `None` if the dependency implements `bound` for other types than its own too, as serde does.
    /// Then a number or a text serves better.
    fn implementors(&self, bound: &Ty) -> Option<Vec<Goal>> {
        let dependency = self.dependency_of(bound)?;
        let theirs = dependency.index()?;
        let impls = theirs.impls.of(&dependency.resolve(bound)?.head);
        let plain = impls
            .iter()
            .filter(|it| it.params.is_empty() && !it.gives.ty.is_fake());
        let items: Vec<_> = plain.map(|it| it.gives.ty.item()).collect::<Option<_>>()?;
        let paths = items.into_iter().flat_map(|it| theirs.names.path(it, ROOT));
        let goal = |path| Goal {
            ty: Ty::leaf(Head::External(path)),
            bound: bound.clone(),
        };
        Some(paths.take(MAX_IMPLEMENTORS).map(goal).collect())
    }
}
