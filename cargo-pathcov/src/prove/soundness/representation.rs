//! The bits of NaNs and of addresses, where the IR no longer shows that they are looked at.
//!
//! rustc folds float arithmetic in optimised MIR, and the NaN that it picks can end up in a larger
//! constant, or as an integer. And code can store a pointer and load an integer. No stable flag
//! stops the first, and no instruction shows the second. So the crate's unoptimised MIR is asked
//! which functions can do either, and each of those becomes an unknown function.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::{Deserialize, Serialize};

use super::mir_text::{
    Body, Cast, PRIMITIVES, Paths, bodies, digest, head, may_fold_a_location, outside,
};
use super::{Compiled, floats};
use crate::prove::ir::Module;
use crate::prove::symbol::{Symbol, is_within};

/// After [`RUSTC_FLAGS`](super::RUSTC_FLAGS), these give the MIR that a [`Survey`] reads.
pub const SURVEY_FLAGS: &[&str] = &["-Copt-level=0", "--emit=mir"];

/// The calls that give a value, or what a pointer leads to, another type.
const CASTING_CALLS: [&str; 4] = [
    ">::cast::<",
    ">::align_to::<",
    ">::align_to_mut::<",
    "transmute_copy::<",
];

const FOLDED_NAN: &str = "rustc may have chosen the bits of a NaN in it";
const DISTANCE: &str = "it measures the distance between two pointers";
const READ_ADDRESS: &str = "it may read an address as another type";

/// What the crate's functions do before rustc folds anything, by name. It has those that macros
/// make, and the code that macros put into others.
#[derive(Default, Serialize, Deserialize)]
pub struct Survey {
    pub paths: Paths,
    /// See [`digest`]. `None` where that may miss what a moved line changes.
    pub digest: Option<String>,
    with_float_arithmetic: BTreeSet<String>,
    doubts: BTreeMap<String, String>,
}

impl Survey {
    pub fn new(unoptimised_mir: &str, paths: Paths) -> Self {
        let sees_places = may_fold_a_location(unoptimised_mir, !paths.other_crates.is_empty());
        let mut survey = Survey {
            paths,
            digest: (!sees_places).then(|| digest(unoptimised_mir)),
            ..Survey::default()
        };
        for body in bodies(unoptimised_mir) {
            let computes = has_float_arithmetic(&body);
            let statements = body.statements.iter();
            let types = statements.flat_map(|it| {
                let written = [
                    cast_target(&body, it),
                    written_field(&body, it, &survey.paths),
                ];
                written
                    .into_iter()
                    .flatten()
                    .chain(reinterpreted(&body, it, &survey.paths))
            });
            // The distance between two fields is that of one instance's layout.
            let measures = body.statements.iter().any(|it| it.contains("offset_from"));
            let doubt = match types.map(is_plain_data).min() {
                _ if measures => Some(DISTANCE),
                Some(false) => Some(READ_ADDRESS),
                Some(true) if computes => Some(FOLDED_NAN),
                _ => None,
            };
            for name in body.names() {
                (survey.with_float_arithmetic).extend(computes.then(|| name.to_owned()));
                (survey.doubts).extend(doubt.map(|it| (name.to_owned(), it.to_owned())));
            }
        }
        survey
    }

    /// Whether [`doubts`] has to see the optimised MIR too.
    pub fn needs_mir(&self) -> bool {
        !self.with_float_arithmetic.is_empty()
    }
}

/// The names of the functions that no proof may look into, each with the reason.
pub fn doubts<'a>(compiled: &Compiled<'a>) -> HashMap<&'a str, &'a str> {
    let survey = compiled.survey;
    let folded = bodies(compiled.mir).filter(|body| body.statements.iter().any(|it| packs_nan(it)));
    let folded = folded.flat_map(|body| body.names().collect::<Vec<_>>());
    let folded = folded.filter(|&name| survey.with_float_arithmetic.contains(name));
    let surveyed = survey.doubts.iter().map(|(name, why)| (&**name, &**why));
    (folded.map(|name| (name, FOLDED_NAN)).chain(surveyed)).collect()
}

/// Gives the instances that have lost their bodies, each with the reason.
pub fn enforce<'a>(
    module: &mut Module<'a>,
    crate_name: &str,
    doubts: &HashMap<&str, &str>,
) -> HashMap<&'a str, String> {
    let functions = module.functions.iter_mut().filter(|it| !it.body.is_empty());
    let hidden = functions.filter_map(|function| {
        let name = own_name(function.name, crate_name);
        let doubt = name.and_then(|name| doubts.get(&*name).copied());
        let reason = doubt.or_else(|| floats::has_packed_nan(function).then_some(FOLDED_NAN))?;
        function.make_opaque();
        Some((function.name, reason.to_string()))
    });
    hidden.collect()
}

/// The name of the function with this symbol, if it may be the crate's.
fn own_name(symbol: &str, crate_name: &str) -> Option<String> {
    let mangled = Symbol::new(symbol);
    match mangled.home() {
        Some(home) if is_within(&home, crate_name) => mangled.function_name(),
        Some(_) => None,
        // An exported function has its bare name.
        None => Some(symbol.trim_matches(['@', '"']).to_owned()),
    }
}

fn has_float_arithmetic(body: &Body) -> bool {
    body.statements.iter().any(|statement| {
        let operators = [" = Add(", " = Sub(", " = Mul(", " = Div(", " = Rem("];
        let result = (operators.iter()).find_map(|operator| statement.split_once(operator));
        let may_be_float =
            |(place, _)| (body.type_of(place)).is_none_or(|ty| !head(ty).0.starts_with(['i', 'u']));
        result.is_some_and(may_be_float) || statement.ends_with("(FloatToFloat);")
    })
}

/// Whether it may have a NaN other than as one result or argument, which [`floats`]
/// finds in the IR.
fn packs_nan(statement: &str) -> bool {
    let is_call = statement.contains(") -> ");
    let is_alone = |at: usize| {
        let before = statement[..at].strip_suffix("const ");
        before.is_some_and(|it| is_call || it.ends_with(" = ") && !statement.contains(" as "))
    };
    let unreadable = ["{transmute(", "Indirect {", "Scalar(0x"];
    statement.match_indices("NaN_f").any(|it| !is_alone(it.0))
        || unreadable.iter().any(|it| statement.contains(it))
}

/// The type of the value that `statement` lets code read as another type. It is empty if unknown.
fn reinterpreted<'a>(body: &Body<'a>, statement: &'a str, paths: &Paths) -> Option<&'a str> {
    let type_of = |operand: &'a str| match operand.split_once("const ") {
        Some((_, value)) if !operand.ends_with(')') => value.rsplit('_').next().unwrap_or(""),
        _ => body.type_of(operand).unwrap_or(""),
    };
    if let Some(cast) = Cast::doubtful(statement) {
        let source = type_of(cast.operand);
        return reinterprets(&cast, source).then(|| match cast.kind {
            "PtrToPtr" => pointee(source),
            _ => source,
        });
    }
    let (place, value) = statement.split_once(" = ")?;
    if let Some((before, after)) = CASTING_CALLS.iter().find_map(|call| value.split_once(call)) {
        return Some(match before.split_once('<') {
            Some((_, pointer)) => pointee(pointer.trim_start_matches("impl ")),
            None => &after[..outside(after, &[","]).unwrap_or(0)],
        });
    }
    // A union is made as `Name { field: operand }`, and so is a variant of an enum.
    let (path, fields) = value.strip_suffix(" };")?.split_once(" { ")?;
    let ty = body.type_of(place).unwrap_or("");
    let name = head(ty).0.rsplit(':').next()?;
    let is_variant = !path.ends_with('>') && !path.ends_with(name);
    let is_union = !is_variant && outside(fields, &[","]).is_none() && paths.may_be_a_union(ty);
    is_union.then(|| type_of(fields))
}

/// The type that `statement` lets code write over a value of another type.
fn cast_target<'a>(body: &Body<'a>, statement: &'a str) -> Option<&'a str> {
    if let Some(cast) = Cast::doubtful(statement) {
        let source = body.type_of(cast.operand).unwrap_or("");
        return reinterprets(&cast, source).then(|| pointee(cast.target));
    }
    let (_, after) = CASTING_CALLS
        .iter()
        .find_map(|call| statement.split_once(call))?;
    Some(&after[..outside(after, &[">"]).unwrap_or(0)])
}

/// The type of the field that `statement` writes or borrows mutably, if that may be a union's.
fn written_field<'a>(body: &Body<'a>, statement: &'a str, paths: &Paths) -> Option<&'a str> {
    let (target, value) = statement.strip_suffix(';')?.split_once(" = ")?;
    let borrowed = value
        .strip_prefix("&mut ")
        .or(value.strip_prefix("&raw mut "));
    let place = borrowed.unwrap_or(target);
    let mut owners = body.owners_of_fields(place).filter_map(|(_, owner)| owner);
    (owners.any(|owner| paths.may_be_a_union(owner))).then(|| body.type_of(place).unwrap_or(""))
}

/// The others are rustc's own way into a `Box`, its checks of pointers, and casts that the IR shows.
fn reinterprets(cast: &Cast, source: &str) -> bool {
    match cast.kind {
        "PtrToPtr" => {
            let (from, to) = (pointee(source), pointee(cast.target));
            to != "()" && from != to && from != format!("[{to}]")
        }
        "Transmute" => {
            let is_pointer_check = source == "*const ()" && cast.target == "usize";
            !is_pointer_check && !cast.operand.contains(".0: std::ptr::Unique<")
        }
        _ => false,
    }
}

fn pointee(pointer: &str) -> &str {
    let inner = pointer.strip_prefix("*const ");
    inner.or(pointer.strip_prefix("*mut ")).unwrap_or(pointer)
}

/// Whether a type is made of numbers alone, and so holds no address.
fn is_plain_data(ty: &str) -> bool {
    let words = ty.split([' ', ',', ';', '[', ']', '(', ')', '<', '>']);
    let mut words = words.filter(|word| !word.is_empty()).peekable();
    words.peek().is_some()
        && words.all(|word| {
            PRIMITIVES.contains(&word)
                || word.ends_with("MaybeUninit")
                || word.parse::<usize>().is_ok()
        })
}
