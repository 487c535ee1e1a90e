//! The shapes that the search evolves for a set of calls.

use std::collections::HashMap;

use itertools::Itertools;
use pathcov_fuzzer::input::Format;
use pathcov_fuzzer::value::{Shape, ShapeId};

use super::{Constructor, Generator, GeneratorId, GeneratorInfo, closure, closures};

pub const ROOT_SHAPE: ShapeId = ShapeId(0);

/// Shapes are numbered as they are reached from `calls`, so other targets cannot change them.
pub fn of_calls(entries: &[GeneratorInfo], calls: &[&Constructor]) -> Vec<Shape> {
    let generators = with_shapes(entries, calls);
    let ids: HashMap<GeneratorId, ShapeId> =
        generators.iter().copied().zip((1..).map(ShapeId)).collect();
    let shape_of = |id: GeneratorId| ids[&essence(entries, id)];
    let fields = |constructor: &Constructor| constructor.parts().map(shape_of).collect();

    let mut extras = Vec::new();
    let mut up_to = |max: usize| {
        extras.push(Shape::Int {
            min: 0,
            max: max as i128,
        });
        ShapeId((generators.len() + extras.len()) as u32)
    };
    let mut shapes = vec![Shape::Choice(calls.iter().copied().map(fields).collect())];
    shapes.extend(generators.iter().map(|id| match &entries[id.0].generator {
        &Generator::Int { min, max, .. } => Shape::Int { min, max },
        Generator::Bool => Shape::Int { min: 0, max: 1 },
        Generator::Char => Shape::Char,
        &Generator::Float { single } => Shape::Float { single },
        Generator::Str => Shape::Text,
        &Generator::List { item, min, max, .. } => Shape::List {
            item: item.map_or_else(|| up_to(0), shape_of),
            min,
            max,
        },
        Generator::Choice(constructors) => Shape::Choice(constructors.iter().map(fields).collect()),
        &Generator::CallSequence { start, steps } => {
            Shape::Choice(vec![vec![shape_of(start), shape_of(steps)]])
        }
        Generator::Format => Shape::Choice(vec![Format::LIMITS.map(&mut up_to).into()]),
        Generator::Borrow { .. } | Generator::Function { .. } | Generator::Answers { .. } => {
            unreachable!("these have the shape of a part")
        }
    }));
    shapes.extend(extras);
    shapes
}

/// The numbers of those shapes whose items are steps other than a builder's, or the results of
/// a closure that can choose between two.
pub fn setups(entries: &[GeneratorInfo], calls: &[&Constructor]) -> Vec<u32> {
    let generators = with_shapes(entries, calls);
    let setup = |id: &GeneratorId| {
        let Generator::CallSequence { steps, .. } = entries[id.0].generator else {
            return None;
        };
        let step = entries[steps.0].generator.parts().pop()?;
        let kinds = entries[step.0].generator.constructors();
        let position = generators.iter().position(|&it| it == steps)?;
        (!kinds.iter().all(is_setter)).then_some(position as u32 + 1)
    };
    let all = closure(entries, calls.iter().flat_map(|call| call.parts()));
    let asks = all.iter().filter_map(|id| match &entries[id.0].generator {
        Generator::Function {
            results, inputs, ..
        } => Some((*results, closures::question(inputs).is_some())),
        _ => None,
    });
    // Closures with results of one type share a shape.
    let asks = asks.into_group_map();
    let results =
        (generators.iter()).positions(|it| asks.get(it).is_some_and(|all| !all.contains(&false)));
    let steps = generators.iter().filter_map(setup);
    steps.chain(results.map(|it| it as u32 + 1)).collect()
}

/// Such as `.width(2)`, and not an operator or a part of another method's result.
fn is_setter(step: &Constructor) -> bool {
    let call = step.text.trim_end_matches(['$', '?', '!']);
    step.is_chained && call.starts_with("$@.") && call.ends_with(')') && !step.holes.is_empty()
}

/// The generators that have a shape of their own, in the order of those after the root.
fn with_shapes(entries: &[GeneratorInfo], calls: &[&Constructor]) -> Vec<GeneratorId> {
    let mut generators = closure(entries, calls.iter().flat_map(|call| call.parts()));
    generators.retain(|&id| essence(entries, id) == id);
    generators
}

/// The generator whose shape `id` has: references and wrappers add nothing for the search to evolve.
pub fn essence(entries: &[GeneratorInfo], id: GeneratorId) -> GeneratorId {
    let generator = &entries[id.0].generator;
    match (generator, generator.wrapper()) {
        (
            &Generator::Borrow { owner: part, .. }
            | &Generator::Function { results: part, .. }
            | &Generator::Answers { results: part },
            _,
        ) => essence(entries, part),
        (_, Some(constructor)) => essence(entries, constructor.holes[0].generator),
        _ => id,
    }
}
