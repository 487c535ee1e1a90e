//! Rust does not say where anything lies. Functions, vtables and constants may be merged or copied,
//! and two variables that do not live together may share a place. The optimiser settles these in
//! its own way, so every look at an address gets an unknown answer, but for two kinds: a test for
//! null, and std's arithmetic on pointers into one slice, which only measures a distance.

use std::collections::{BTreeSet, HashMap, HashSet};

use itertools::Itertools;

use crate::prove::ir::{Assignment, Function, Line, Module, NONDETERMINISTIC, names_in, rename};
use crate::prove::symbol::{Functions, Symbol};

/// Code of std that compares and subtracts only pointers into one allocation.
const WITHIN_ONE_ALLOCATION: &[Functions] = &[
    ("alloc::string", &[]),
    ("alloc::vec", &[]),
    ("core::array", &[]),
    ("core::iter", &[]),
    // The last is an older name of the second.
    (
        "core::ptr",
        &["offset_from", "offset_from_unsigned", "sub_ptr"],
    ),
    ("core::slice::cmp", &[]),
    ("core::slice::index", &[]),
    ("core::slice::iter", &[]),
    ("core::str::iter", &[]),
    ("core::str::pattern", &[]),
    ("core::str::validations", &[]),
];

const STD: &[Functions] = &[("alloc", &[]), ("core", &[]), ("std", &[])];

pub fn enforce(module: &mut Module) {
    // A `static` has one address of its own, and unsafe code may write through the number.
    let statics = module.globals.iter().filter(|it| !it.is_anonymous());
    let statics: HashSet<&str> = statics.map(|it| it.name).collect();
    let mut added = BTreeSet::new();
    for function in module.functions.iter_mut().filter(|it| !it.body.is_empty()) {
        let symbol = Symbol::new(function.name);
        if is_debug_check(function, symbol) {
            function.body = vec!["  ret void".into()];
        } else if !symbol.is_among(WITHIN_ONE_ALLOCATION) {
            hide_observations(function, &mut added);
            for line in &mut function.body {
                hide_constant_addresses(line, &statics, &mut added);
            }
        }
    }
    module.add(added);
}

/// std's checks of what unsafe code promises look at many addresses. They fail only where behaviour
/// is undefined, so they can go, and then leave no unknown calls behind.
fn is_debug_check(function: &Function, symbol: Symbol) -> bool {
    symbol.mentions("precondition_check")
        && symbol.is_among(STD)
        && symbol.function_name().as_deref() == Some("precondition_check")
        && function.signature().starts_with("void ")
}

fn hide_observations(function: &mut Function, added: &mut BTreeSet<String>) {
    let (mut beyond_null_tests, holders) = (None, pointer_holders(&function.body));
    for at in 0..function.body.len() {
        let Some(Assignment {
            result,
            opcode,
            operands,
        }) = Assignment::parse(&function.body[at])
        else {
            continue;
        };
        let call = match (opcode, operands.rsplit_once(" to ")) {
            ("icmp", _) if compares_addresses(operands) => {
                added.insert(format!(
                    "declare noundef i1 @pathcov.compare() {NONDETERMINISTIC}"
                ));
                "i1 @pathcov.compare()".to_owned()
            }
            ("ptrtoint" | "ptrtoaddr", Some((pointer, integer))) => {
                let uses = beyond_null_tests.get_or_insert_with(|| other_uses(&function.body));
                if uses.get(result) == Some(&1) {
                    continue;
                }
                unknown_address(pointer, integer, added)
            }
            // Wrapping arithmetic, after which a test for null would compare two addresses.
            ("getelementptr", _) => match wrapping_base(operands) {
                Some(base) => unknown_address(base, "ptr", added),
                None => continue,
            },
            // This is what std's `NonNull::addr` comes to, and how some structs are returned.
            ("load", _) => match operands.split(", ").next_tuple() {
                Some((integer, place)) if integer.starts_with('i') && holders.contains(place) => {
                    // Unlike the others it may read memory, so the stored pointer escapes.
                    let name = format!("@pathcov.read.{integer}");
                    added.insert(format!("declare {integer} {name}(ptr)"));
                    format!("{integer} {name}({place})")
                }
                _ => continue,
            },
            _ => continue,
        };
        function.body[at] = format!("  {result} = call {call}").into();
    }
}

/// The pointer is handed over, since the number may be made a pointer again.
fn unknown_address(pointer: &str, integer: &str, added: &mut BTreeSet<String>) -> String {
    let name = format!("@\"pathcov.address.{integer}\"");
    added.insert(format!(
        "declare noundef {integer} {name}(ptr) {NONDETERMINISTIC}"
    ));
    format!("{integer} {name}({pointer})")
}

/// The pointer among the operands of a `getelementptr` that may leave its allocation. From null it
/// only makes a pointer of a number.
fn wrapping_base(operands: &str) -> Option<&str> {
    // A struct's type may have pointers among its fields.
    let mut starts = operands
        .match_indices(", ptr ")
        .map(|(at, _)| &operands[at + ", ptr ".len()..]);
    let rest = starts.find(|rest| !rest.starts_with('}'))?;
    let start = operands.len() - rest.len() - "ptr ".len();
    // A constant expression has commas of its own, and the indices follow it.
    let closed = rest
        .rfind(')')
        .map_or(start, |at| operands.len() - rest.len() + at);
    let end = operands[closed..]
        .find(", ")
        .map_or(operands.len(), |at| closed + at);
    let base = &operands[start..end];
    (!operands.starts_with("inbounds ") && base != "ptr null").then_some(base)
}

/// The operands to which `body` stores a pointer.
fn pointer_holders(body: &[Line]) -> HashSet<String> {
    let stores = body.iter().filter_map(|it| it.strip_prefix("  store ptr "));
    let places = stores.filter_map(|it| it.rsplit(", ").find(|it| it.starts_with("ptr %")));
    places.map(String::from).collect()
}

/// Of the operands of an `icmp`.
fn compares_addresses(operands: &str) -> bool {
    let Some((predicate, pointers)) = operands.split_once(" ptr ") else {
        return false;
    };
    let has_null = pointers.starts_with("null,") || pointers.ends_with(", null");
    !(predicate.contains('(') || has_null && matches!(predicate, "eq" | "ne"))
}

/// How often each name stands outside a comparison with zero, its definition included.
fn other_uses(body: &[Line]) -> HashMap<String, usize> {
    let is_zero_test = |it: Assignment| {
        it.opcode == "icmp"
            && it.operands.ends_with(", 0")
            && (it.operands.starts_with("eq ") || it.operands.starts_with("ne "))
    };
    let lines = body.iter();
    let others = lines.filter(|line| !Assignment::parse(line).is_some_and(is_zero_test));
    let mut counts = HashMap::new();
    for name in others.flat_map(|line| names_in(line)) {
        *counts.entry(name.to_owned()).or_default() += 1;
    }
    counts
}

/// A constant expression cannot hold a call, so each gets a symbol of its own, of which nothing is
/// known.
fn hide_constant_addresses(line: &mut Line, statics: &HashSet<&str>, added: &mut BTreeSet<String>) {
    if !line.contains(" (ptr ") {
        return;
    }
    rename(line, |name, before| {
        let cast = ["ptrtoint (", "ptrtoaddr ("].map(|opcode| before.rfind(opcode));
        let inside = &before[cast.into_iter().max()??..];
        (name.starts_with('@') && !inside.contains(')') && !statics.contains(name)).then(|| {
            let symbol = format!("@pathcov.somewhere.{}", added.len());
            added.insert(format!(
                "{symbol} = extern_weak unnamed_addr constant [0 x i8], align 1"
            ));
            symbol
        })
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_arithmetic_that_may_leave_an_allocation_has_a_wrapping_base() {
        let constant = "ptr getelementptr (i8, ptr @a, i64 1)";
        for (operands, base) in [
            ("i8, ptr %p, i64 %n", Some("ptr %p")),
            ("{ i8, i8 }, ptr %p, i64 0, i32 1", Some("ptr %p")),
            (&format!("i8, {constant}, i64 %n"), Some(constant)),
            ("inbounds i8, ptr %p, i64 %n", None),
            ("i8, ptr null, i64 %n", None),
        ] {
            assert_eq!(wrapping_base(operands), base, "{operands}");
        }
    }
}
