//! Finds, in the crate's generic MIR, the ways to tell types apart that leave no call in the IR.
//!
//! There are three. A constant is evaluated for each type, as `Wrapper::<T>::IS_LARGE` or
//! `const { size_of::<T>() }` is. And a cast or a union can read a value as another type. And a raw
//! pointer can measure a layout, or reach memory that another pointer has under another type. MIR has
//! all with macros expanded and names resolved. Its text is not stable, so only known forms are
//! accepted, and the canary checks that the others are still found.

use std::collections::{HashMap, HashSet};

use super::mir_text::{
    Body, Cast, PRIMITIVES, Paths, bodies, head, is_in_concrete_field, is_promoted,
};
use crate::prove::symbol::with_depths;

/// The unit struct that the runtime's `claims!` declares in a probed function.
const CLAIMS: &str = "::PathcovClaims";

/// Where std has the constants of its primitives, as MIR prints them.
#[rustfmt::skip]
const PRIMITIVE_MODULES: &[&str] = &[
    "core::char::methods", "core::f32", "core::f64", "core::num",
    "std::char::methods", "std::f32", "std::f64",
];

/// For each name of a function, what is doubtful in any function of that name, in their closures
/// or in their promoted constants.
pub struct Mir<'a>(HashMap<&'a str, Option<String>>);

impl<'a> Mir<'a> {
    pub fn read(text: &'a str, paths: &Paths) -> Self {
        // The crate's own constant of that name would be printed as std's variant is.
        let has_own_none = text.contains("::None: ");
        let mut doubts: HashMap<&str, Option<String>> = HashMap::new();
        for body in bodies(text) {
            let doubt = body.statements.iter().find_map(|line| {
                if has_own_none && line.contains("const ") && line.contains(">::None") {
                    return Some("the constant `None` may depend on a type".to_owned());
                }
                doubt_in(line, is_promoted(body.header)).or_else(|| union_in(&body, line, paths))
            });
            let doubt = doubt.or_else(|| has_pointer(&body).then(|| "it has a raw pointer".into()));
            for name in body.names() {
                let known = doubts.entry(name).or_default();
                *known = known.take().or(doubt.clone());
            }
        }
        Mir(doubts)
    }

    /// Why the function called `name` may tell types apart, if it may.
    pub fn check(&self, name: &str) -> Result<(), String> {
        match self.0.get(name) {
            Some(None) => Ok(()),
            Some(Some(doubt)) => Err(doubt.clone()),
            None => Err("its MIR was not found".to_owned()),
        }
    }
}

/// rustc makes a fake one to read the length of a slice.
fn has_pointer(body: &Body) -> bool {
    let is_pointer = |ty: &str| ty.contains("*const ") || ty.contains("*mut ");
    let fakes = body
        .statements
        .iter()
        .filter(|it| it.contains(" = &raw const (fake) "));
    let fakes: HashSet<_> = fakes.filter_map(|it| it.split(' ').next()).collect();
    (body.locals.iter()).any(|(local, ty)| is_pointer(ty) && !fakes.contains(local))
}

/// A union without type arguments has the same layout in every instance.
fn union_in<'a>(body: &Body<'a>, line: &'a str, paths: &Paths) -> Option<String> {
    let is_doubtful = |ty| head(ty).1.starts_with('<') && paths.may_be_a_union(ty);
    let mut owners = body
        .owners_of_fields(line)
        .filter(|(place, _)| !is_in_concrete_field(place));
    let (_, owner) = owners.find(|(_, owner)| owner.is_none_or(is_doubtful))?;
    let owner = owner.unwrap_or("_");
    Some(format!(
        "it uses a field of `{owner}`, which may be a union"
    ))
}

fn doubt_in(line: &str, is_promoted: bool) -> Option<String> {
    if Cast::doubtful(line).is_some() {
        return Some("it casts a pointer".to_owned());
    }
    // A promoted constant may call `size_of`, or hold a vtable. Older MIR has operators for layout.
    let is_call = line.contains(") -> ") && !line.starts_with("assert(");
    if is_promoted && (is_call && !line.contains("RangeInclusive::<") || line.contains("dyn "))
        || (["= SizeOf(", "= AlignOf(", "= OffsetOf("].iter()).any(|it| line.contains(it))
    {
        return Some("it has a constant that may depend on a type".to_owned());
    }
    let operands = line.match_indices("const ");
    let mut operands = operands.filter(|&(at, _)| !line[..at].ends_with('*'));
    let generic = operands.find_map(|(at, word)| {
        let is_callee = is_call && line[..at].ends_with(" = ");
        generic_constant(&line[at + word.len()..], is_callee)
    })?;
    Some(match generic.ends_with('}') {
        true => "a `const` block in it may depend on a type".to_owned(),
        false => format!("the constant `{generic}` may depend on a type"),
    })
}

/// The path that `operand` starts with, if that may be a constant with generic arguments. The
/// brackets after a callee hold its arguments, and those after any other path a value's fields.
fn generic_constant(operand: &str, is_callee: bool) -> Option<&str> {
    let is_end = |&(_, it, depth): &(usize, char, i32)| depth == 0 && " ,;()\"'".contains(it);
    let end = with_depths(operand).find(is_end);
    let (path, rest) = operand.split_at(end.map_or(operand.len(), |(at, ..)| at));
    // Elsewhere `<impl u8>` may be an argument's type, under a trait of that name.
    let is_of_primitive = path.split_once("::<impl ").is_some_and(|(module, rest)| {
        let (ty, name) = rest.split_once('>').unwrap_or_default();
        PRIMITIVE_MODULES.contains(&module) && PRIMITIVES.contains(&ty) && !name.contains('<')
    });
    let is_option = path.starts_with("Option::<") || path.starts_with("std::option::Option::<");
    let is_value = is_option && path.ends_with(">::None")
        || path.ends_with('>')
        || (path.strip_suffix(CLAIMS)).is_some_and(|function| !function.ends_with('>'))
        || rest.starts_with('(')
        || rest.starts_with(" {{");
    let is_read_apart = path.contains("::promoted[");
    let is_generic = path.contains("{constant#") || path.contains('<') && !is_of_primitive;
    ((is_callee || !is_value) && !is_read_apart && is_generic).then_some(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_field_is_concrete_only_inside_a_type_without_arguments_in_its_own_place() {
        assert!(is_in_concrete_field(
            "_4 = move ((((_2 as Ok).0: fs::Metadata).6: c::Padding<i32>)"
        ));
        for place in [
            "_4 = move (((_2.0: a::Outer<T>).6: a::Either<T>)",
            "((_1.0: fs::Metadata).1: u8) = copy ((_2.0: a::Either<T>)",
            "_4 = copy ((_2.0: a::Either<T, b::Plain>)",
        ] {
            assert!(!is_in_concrete_field(place), "{place}");
        }
    }

    #[test]
    fn only_constants_and_casts_that_are_the_same_for_all_types_pass() {
        for line in [
            "_0 = const Option::<usize>::None;",
            "_0 = const Result::<(), Error>::Ok(());",
            "_2 = Lt(copy _1, const core::num::<impl usize>::MAX);",
            "_4 = const g::<T>::promoted[0];",
            "_3 = f(const \"a < b\", const '<') -> [return: bb1, unwind continue];",
            "_3 = copy _1 as &[T] (PointerCoercion(Unsize, Implicit));",
        ] {
            assert_eq!(doubt_in(line, false), None, "{line}");
        }
        for line in [
            "switchInt(const W::<T>::LARGE) -> [0: bb4, otherwise: bb2];",
            "_1 = Add(const 1_u8, const <Self as Sizes<fn() -> u8>>::None);",
            "_1 = const g::<T>::{constant#0};",
            "_1 = const m::<impl W<T>>::LARGE as u8 (IntToInt);",
            "_1 = const <T as Pick>::F() -> [return: bb1, unwind continue];",
            "_1 = const Option::<T>::LARGE;",
            "_1 = const W::<impl u16>::LARGE;",
            "_1 = const W::<T>::PathcovClaims;",
            "_2 = move _3 as *const u8 (PtrToPtr);",
        ] {
            assert!(doubt_in(line, false).is_some(), "{line}");
        }
    }
}
