//! Preconditions of a private function: facts about its arguments that hold at every call.
//!
//! MIR shows each call, in what macros make too. It names no symbols, so a call that may be of a namesake
//! counts as one, and a use of the name other than in a call leaves nothing known.

use itertools::Itertools;
use pathcov_flow::source::{Function, Owner};

use super::facts::{Facts, Quantity};
use super::invariants::Invariant;
use crate::prove::erased::item::Item;
use crate::prove::erased::places::{Place, pointee};
use crate::prove::erased::program::Program;
use crate::prove::erased::syntax::{Body, Call, last_segment, plain_path};
use crate::prove::erased::translate::{Checks, Translator};
use crate::prove::erased::values::Part;
use crate::prove::soundness::mir_text::outside;

/// Beyond this many calling bodies, no fact is likely to hold.
const MOST_CALLERS: usize = 16;

/// A function, as its calls show it.
pub struct Callee {
    name: String,
    parameters: usize,
    /// The paths by which namesakes are called that are known to be other functions.
    others: Vec<String>,
}

impl Callee {
    /// `item` is the MIR of `function`.
    pub fn new(program: &Program, function: &Function, item: &Item) -> Self {
        let (name, structs) = (function.own_name(), &program.source.struct_paths);
        let namesakes = program.items.iter().filter(|it| it.is_function(&name));
        let free = namesakes
            .map(Item::name)
            .filter(|&it| it != item.name() && !it.contains('<'));
        let receiver = function
            .sig
            .receiver()
            .and(item.parameter_types().first().copied());
        let owner = receiver.map(|ty| plain_path(pointee(ty).map_or(ty, |it| it.1)));
        let owner = owner.filter(|it| structs.contains(it));
        let is_owner_known = owner.is_some() || matches!(function.owner, Owner::Free);
        let other_owners = structs
            .iter()
            .filter(|&it| is_owner_known && Some(it) != owner.as_ref());
        let methods = other_owners.map(|it| format!("{it}::{name}"));
        let others = methods
            .chain(free.map(str::to_owned))
            .filter(|it| it != item.name() && !program.may_be_in_body(it));
        Callee {
            others: others.collect(),
            parameters: function.sig.inputs.len(),
            name,
        }
    }

    /// The bodies that may call it. `None` if it may be called in some other way, or not at all.
    pub fn callers<'p>(&self, program: &'p Program) -> Option<Vec<(&'p Item, Body)>> {
        let mut callers = Vec::new();
        for item in program.items.iter().filter(|it| it.contains(&self.name)) {
            if item.text().any(|line| is_used_as_value(line, &self.name)) {
                return None;
            }
            if item
                .lines
                .iter()
                .any(|line| what_follows(line, &self.name).any(|it| it.starts_with('(')))
            {
                let body = program.any_body(item).ok()?;
                let is_caller = body.calls().any(|call| self.may_be_called_by(call));
                callers.extend(is_caller.then_some((item, body)));
            }
        }
        (1..=MOST_CALLERS)
            .contains(&callers.len())
            .then_some(callers)
    }

    fn may_be_called_by(&self, call: &Call) -> bool {
        let path = call.path();
        // std has no function at its root, but a macro may make a type that is named `std`.
        let is_of_std = (path.strip_prefix("std::")).is_some_and(|it| it.contains("::"));
        let is_another = call.self_type().is_some()
            || call.arguments.len() != self.parameters
            || is_of_std
            || self.others.contains(&path) && !call.callee.contains("<impl ");
        last_segment(&path) == self.name && !is_another
    }
}

/// Checks `claimed` at each call of `callee` in one body.
pub struct CallChecks<'a> {
    pub callee: &'a Callee,
    pub claimed: &'a Facts,
    /// What holds of the body's own parameters.
    pub on_entry: &'a Facts,
    pub invariants: &'a [Invariant],
}

impl Checks for CallChecks<'_> {
    fn enter(&self, code: &mut Translator) {
        let read = |it: &Quantity| {
            code.read(
                &Place::local(it.position + 1, "").part(&it.path),
                it.integer,
            )
        };
        let values = self.on_entry.quantities.iter().map(read).collect_vec();
        self.on_entry.assume(code, &values);
    }

    fn mention(&self, code: &mut Translator, place: &Place) {
        self.invariants.iter().for_each(|it| it.assume(code, place));
    }

    fn call(&self, code: &mut Translator, call: &Call) -> Result<Option<Vec<Part>>, String> {
        if self.callee.may_be_called_by(call) {
            let read =
                |it: &Quantity| code.within(&call.arguments[it.position], &it.path, it.integer);
            let values = self.claimed.quantities.iter().map(read).collect_vec();
            self.claimed.check(code, &values, None);
        }
        Ok(None)
    }
}

/// What follows each `name` in `line`, and any generic arguments of it.
fn what_follows<'l>(line: &'l str, name: &'l str) -> impl Iterator<Item = &'l str> {
    let is_in_word = |it: char| it.is_alphanumeric() || it == '_';
    line.match_indices(name).filter_map(move |(at, _)| {
        let rest = &line[at + name.len()..];
        let arguments = rest.strip_prefix("::<");
        let after = arguments.map(|it| outside(it, &[">"]).map_or("", |end| &it[end + 1..]));
        (!line[..at].ends_with(is_in_word) && !rest.starts_with(is_in_word))
            .then(|| after.unwrap_or(rest))
    })
}

/// Whether `name` stands in `line` other than in a call, a longer path, a field, a type or a file's name.
fn is_used_as_value(line: &str, name: &str) -> bool {
    what_follows(line, name).any(|rest| !rest.starts_with(['(', ':', '<', '.', '/', '-']))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_function_that_is_not_called_at_once_is_a_value() {
        for line in [
            "_1 = m::digit::<fn() -> u8>(const 1_u8) -> [return: bb1, unwind continue]",
            "let _2: {closure@src/digit.rs:1:2: 1:4}",
            "_1 = S { digit: const m::digit::promoted[0], digits: copy _3 }",
        ] {
            assert!(!is_used_as_value(line, "digit"), "{line}");
        }
        for line in [
            "_1 = digit as fn(u8) (PointerCoercion(ReifyFnPointer(Safe), Implicit))",
            "_1 = apply::<fn(u8) {m::digit::<u8>}>(m::digit::<u8>) -> bb1",
            "_1 = digit::<fn() -> u8>",
        ] {
            assert!(is_used_as_value(line, "digit"), "{line}");
        }
    }
}
