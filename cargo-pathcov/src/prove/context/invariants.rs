//! Invariants of a struct's private fields.
//!
//! A fact is checked where the struct is built and after each single write to a field, and may be
//! assumed of any value of the struct wherever a field is named. So it holds of every value at all
//! times, whatever is called or unwinds between two writes.
//!
//! In a crate without `unsafe`, a field changes only by an assignment or through a borrow for
//! writing, and MIR shows all of both, in what macros and derives make too.

use itertools::Itertools;
use pathcov_drivers::proof::SealedStruct;
use pathcov_flow::tokens::words;
use serde::{Deserialize, Serialize};

use super::facts::{self, Facts, Quantity};
use crate::prove::erased::item::Item;
use crate::prove::erased::places::{Field, Place, Step};
use crate::prove::erased::program::Program;
use crate::prove::erased::standard::{self, Loan};
use crate::prove::erased::syntax::{Body, Rvalue, plain_path};
use crate::prove::erased::translate::{Checks, Translator};
use crate::prove::erased::usage::Usage;
use crate::prove::erased::values::{Part, Value};

#[derive(Clone, Serialize, Deserialize)]
pub struct Invariant {
    /// The struct's.
    pub path: String,
    pub facts: Facts,
}

impl Invariant {
    /// What may hold of `sealed`, and the bodies that must keep it. `None` if they may not be all.
    pub fn guess(program: &Program, sealed: &SealedStruct) -> Option<(Invariant, Vec<Body>)> {
        if program.has_unsafe
            || program.paths.may_be_foreign(&sealed.path)
            || program.may_be_in_body(&sealed.path)
            || is_shortened(program, sealed)
        {
            return None;
        }
        let names_it = |item: &&Item| item.text().flat_map(words).any(|it| it == sealed.name);
        let users = program.items.iter().filter(names_it);
        // A tuple struct's name is a function too, which would build it of any values.
        let is_idle = |item: &Item| {
            sealed.is_tuple && item.name() == sealed.path && !is_used_as_function(program, sealed)
        };
        let users = users.filter(|item| !(item.is_function(&sealed.name) && is_idle(item)));
        let bodies: Vec<_> = users
            .map(|item| program.any_body(item).ok())
            .collect::<Option<_>>()?;
        let mut invariant = Invariant {
            path: sealed.path.clone(),
            facts: Facts::default(),
        };
        let quantities = invariant.quantities(sealed, &bodies)?;
        let is_writer = |body: &Body| {
            let mut assignments = body.assignments();
            assignments.any(|(place, value)| {
                invariant.is_built(place, value) || invariant.field(place).is_some()
            })
        };
        let is_writer = bodies.iter().map(is_writer).collect_vec();
        let writers = bodies.iter().zip(&is_writer).filter(|it| *it.1);
        let numbers = writers.flat_map(|it| facts::numbers(it.0)).collect_vec();
        invariant.facts = Facts::guess(quantities, &numbers);
        bodies
            .iter()
            .for_each(|body| invariant.allow_for_borrows(body));
        let writers = bodies.into_iter().zip(is_writer).filter(|it| it.1);
        Some((invariant, writers.map(|it| it.0).collect()))
    }

    /// The private fields that have the same type wherever they are named. `None` unless the struct
    /// is built, only from its fields, and with those that its source has.
    fn quantities(&self, sealed: &SealedStruct, bodies: &[Body]) -> Option<Vec<Quantity>> {
        let (mut types, mut is_built) = (vec![Vec::new(); sealed.fields.len()], false);
        for body in bodies {
            for field in body
                .places()
                .flat_map(|it| &it.fields)
                .filter(|it| self.is(&it.owner))
            {
                types.get_mut(field.index)?.push(&*field.ty);
            }
            for (_, value) in body.assignments().filter(|it| self.is(&it.0.ty)) {
                let fields = match value {
                    Rvalue::Aggregate(_, fields) if fields.len() == types.len() => fields,
                    Rvalue::Use(_) => continue,
                    _ => return None,
                };
                for (((name, operand), field), types) in
                    fields.iter().zip(&sealed.fields).zip(&mut types)
                {
                    name.as_ref()
                        .is_none_or(|it| field.name.ends_with(it))
                        .then_some(())?;
                    types.extend(
                        operand
                            .place()
                            .map(|it| &*it.ty)
                            .filter(|it| !it.is_empty()),
                    );
                }
                is_built = true;
            }
        }
        let bits = bodies.first().filter(|_| is_built)?.pointer_bits;
        let fields = sealed.fields.iter().zip(types).enumerate();
        let quantities = fields.filter_map(|(at, (field, types))| {
            let mut kinds = types
                .iter()
                .map(|ty| Quantity::new(at, &field.name, ty, bits));
            kinds.all_equal_value().ok()?.filter(|_| !field.is_public)
        });
        Some(quantities.collect())
    }

    /// Gives up what `body` may break other than by an assignment.
    fn allow_for_borrows(&mut self, body: &Body) {
        let usage = Usage::new(body);
        let results = body.calls().map(|call| &call.result);
        for place in usage.escaped.iter().chain(results) {
            if let Some(field) = self.field(place) {
                self.facts.forget(field.index);
            }
        }
        for call in body
            .calls()
            .filter(|it| standard::loan(body, it) == Some(Loan::Grows))
        {
            if let Some(field) = usage.lent(&call.arguments[0]).and_then(|it| self.field(it)) {
                self.facts.let_grow(field.index);
            }
        }
    }

    fn is(&self, ty: &str) -> bool {
        ty.starts_with(&self.path) && plain_path(ty) == self.path
    }

    fn is_built(&self, place: &Place, value: &Rvalue) -> bool {
        self.is(&place.ty) && matches!(value, Rvalue::Aggregate(..))
    }

    /// The struct's field that `place` is. A quantity has no parts that MIR could name.
    fn field<'p>(&self, place: &'p Place) -> Option<&'p Field> {
        let field = place.fields.last()?;
        (field.step + 1 == place.steps.len() && self.is(&field.owner)).then_some(field)
    }

    /// The quantities of the struct at `owner`, with the facts assumed of them.
    fn assumed_values(&self, code: &mut Translator, owner: &Place) -> Vec<Value> {
        let read = |it: &Quantity| code.read(&owner.part(&path_to(it)), it.integer);
        let values = self.facts.quantities.iter().map(read).collect_vec();
        self.facts.assume(code, &values);
        values
    }

    /// Assumes the facts of each value of the struct whose field `place` names.
    pub fn assume(&self, code: &mut Translator, place: &Place) {
        for field in &place.fields {
            if self.is(&field.owner) && self.facts.concerns(field.index) {
                self.assumed_values(code, &place.owner_of(field));
            }
        }
    }
}

impl Checks for Invariant {
    fn mention(&self, code: &mut Translator, place: &Place) {
        self.assume(code, place);
    }

    fn assign(&self, code: &mut Translator, place: &Place, value: &Rvalue, parts: &[Part]) {
        let quantities = &self.facts.quantities;
        if self.is_built(place, value) {
            let select = |it: &Quantity| code.select(parts, &path_to(it), it.integer);
            let values = quantities.iter().map(select).collect_vec();
            self.facts.check(code, &values, None);
        }
        if let Some(field) = self.field(place)
            && let Some(at) = quantities.iter().position(|it| it.position == field.index)
        {
            let mut values = self.assumed_values(code, &place.owner_of(field));
            values[at] = code.select(parts, &quantities[at].path, quantities[at].integer);
            self.facts.check(code, &values, Some(field.index));
        }
    }
}

fn path_to(quantity: &Quantity) -> Vec<Step> {
    [&[Step::Field(quantity.position)], &quantity.path[..]].concat()
}

/// Whether MIR may print the struct under only the end of its path, which would hide a writer.
fn is_shortened(program: &Program, sealed: &SealedStruct) -> bool {
    let starts = sealed.path.match_indices("::").map(|(at, _)| at + 2);
    let ends = starts.map(|at| &sealed.path[at..]);
    let ends = ends
        .filter(|it| !program.source.struct_paths.contains(*it))
        .collect_vec();
    let is_in_path = |it: char| it.is_alphanumeric() || "_:#".contains(it);
    let users = program.items.iter().filter(|it| it.contains(&sealed.name));
    let mut paths = users
        .flat_map(|it| it.parameter_types())
        .flat_map(|ty| ty.split(|it| !is_in_path(it)));
    paths.any(|it| ends.contains(&it))
}

/// Whether the crate has a function value that gives the struct, or calls its name.
fn is_used_as_function(program: &Program, sealed: &SealedStruct) -> bool {
    let (result, call) = (
        format!(") -> {}", sealed.path),
        format!(" = {}", sealed.path),
    );
    program.items.iter().any(|item| {
        item.text().any(|line| {
            let callee = line.split_once(&call).filter(|_| line.contains(") -> "));
            line.contains("fn(") && line.contains(&result)
                || callee.is_some_and(|(_, rest)| {
                    plain_path(rest).trim_start_matches(':').starts_with('(')
                })
        })
    })
}
