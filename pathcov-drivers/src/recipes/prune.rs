//! Finds which recipes lead to a finite value, and takes out the forms that do not.
//!
//! These are least fixed points, so a recipe ends the same whatever else was asked for.

use super::{Form, Recipe, RecipeId, Recipes, Resort, closure};

impl Recipes<'_> {
    pub(super) fn prune(&mut self) {
        let fresh = self.resorts.len()..self.entries.len();
        self.resorts.resize(fresh.end, None);
        for resort in [Resort::First, Resort::Second, Resort::Last] {
            let mut changed = true;
            while std::mem::take(&mut changed) {
                // Parts are mostly asked for after their wholes.
                for index in fresh.clone().rev() {
                    if self.resorts[index].is_none()
                        && self.can_build(&self.entries[index].recipe, resort)
                    {
                        self.resorts[index] = Some(resort);
                        changed = true;
                    }
                }
            }
        }
        for id in fresh.clone().map(RecipeId) {
            self.drop_unbuildable(id);
        }
        let needless: Vec<_> = fresh
            .map(RecipeId)
            .filter_map(|id| Some((id, self.sufficient_resort(id)?)))
            .collect();
        for (id, resort) in needless {
            if let Recipe::Choice(forms) = &mut self.entries[id.0].recipe {
                forms.retain(|form| form.resort <= resort);
            }
        }
    }

    fn can_build(&self, recipe: &Recipe, resort: Resort) -> bool {
        let is_ready = |id: RecipeId| self.resorts[id.0].is_some_and(|needed| needed <= resort);
        match recipe {
            Recipe::Choice(forms) => forms
                .iter()
                .any(|form| form.resort <= resort && form.parts().all(is_ready)),
            Recipe::List { min: 0, .. } => true,
            _ => recipe.parts().into_iter().all(is_ready),
        }
    }

    fn drop_unbuildable(&mut self, id: RecipeId) {
        let resorts = &self.resorts;
        let is_buildable = |id: RecipeId| resorts[id.0].is_some();
        let recipe = &mut self.entries[id.0].recipe;
        match (recipe, resorts[id.0]) {
            (recipe, None) => {
                let obstacle = recipe.parts().into_iter().find(|&part| !is_buildable(part));
                self.obstacles
                    .extend(obstacle.map(|obstacle| (id, obstacle)));
            }
            (Recipe::Choice(forms), Some(resort)) => {
                forms.retain(|form| form.resort <= resort && form.parts().all(is_buildable));
            }
            (Recipe::List { item, max, .. }, _) if !item.is_some_and(is_buildable) => {
                (*item, *max) = (None, 0)
            }
            _ => {}
        }
    }

    /// A type whose parts took a late resort need not take one itself, if they do not lead back to it.
    fn sufficient_resort(&self, id: RecipeId) -> Option<Resort> {
        let (Recipe::Choice(forms), Some(Resort::Second | Resort::Last)) =
            (&self.entries[id.0].recipe, self.resorts[id.0])
        else {
            return None;
        };
        let is_grounded = |form: &&Form| !closure(&self.entries, form.parts()).contains(&id);
        forms
            .iter()
            .filter(is_grounded)
            .map(|form| form.resort)
            .min()
    }
}
