//! The shapes that the search evolves for a set of calls.

use std::collections::HashMap;

use pathcov::input::Format;
use pathcov::value::{Shape, ShapeId};

use super::{Entry, Form, Recipe, RecipeId, closure};

pub const ROOT_SHAPE: ShapeId = ShapeId(0);

/// Shapes are numbered as they are reached from `calls`, so other targets cannot change them.
pub fn of_calls(entries: &[Entry], calls: &[&Form]) -> Vec<Shape> {
    let mut recipes = closure(entries, calls.iter().flat_map(|call| call.parts()));
    recipes.retain(|&id| essence(entries, id) == id);
    let ids: HashMap<RecipeId, ShapeId> = recipes.iter().copied().zip((1..).map(ShapeId)).collect();
    let shape_of = |id: RecipeId| ids[&essence(entries, id)];
    let fields = |form: &Form| form.parts().map(shape_of).collect();

    let mut extras = Vec::new();
    let mut up_to = |max: usize| {
        extras.push(Shape::Int {
            min: 0,
            max: max as i128,
        });
        ShapeId((recipes.len() + extras.len()) as u32)
    };
    let mut shapes = vec![Shape::Choice(calls.iter().copied().map(fields).collect())];
    shapes.extend(recipes.iter().map(|id| match &entries[id.0].recipe {
        &Recipe::Int { min, max, .. } => Shape::Int { min, max },
        Recipe::Bool => Shape::Int { min: 0, max: 1 },
        Recipe::Char => Shape::Char,
        &Recipe::Float { single } => Shape::Float { single },
        Recipe::Str => Shape::Text,
        &Recipe::List { item, min, max, .. } => Shape::List {
            item: item.map_or_else(|| up_to(0), shape_of),
            min,
            max,
        },
        Recipe::Choice(forms) => Shape::Choice(forms.iter().map(fields).collect()),
        &Recipe::Evolved { start, steps } => {
            Shape::Choice(vec![vec![shape_of(start), shape_of(steps)]])
        }
        Recipe::Format => Shape::Choice(vec![Format::LIMITS.map(&mut up_to).into()]),
        Recipe::Borrow { .. } | Recipe::Function { .. } => {
            unreachable!("these have the shape of a part")
        }
    }));
    shapes.extend(extras);
    shapes
}

/// The recipe whose shape `id` has: references and wrappers add nothing for the search to evolve.
pub fn essence(entries: &[Entry], id: RecipeId) -> RecipeId {
    let recipe = &entries[id.0].recipe;
    match (recipe, recipe.wrapper()) {
        (&Recipe::Borrow { owner: part, .. } | &Recipe::Function { results: part, .. }, _) => {
            essence(entries, part)
        }
        (_, Some(form)) => essence(entries, form.holes[0].recipe),
        _ => id,
    }
}
