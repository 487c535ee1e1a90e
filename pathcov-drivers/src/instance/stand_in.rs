//! Chooses, for each generic parameter, a type that can do whatever any type with its bounds can.

use itertools::Itertools;
use pathcov_flow::RUNTIME;

use crate::types::signature::Signature;
use crate::types::{Goal, Head, Ty};

/// Traits that have no methods.
const MARKERS: &[&str] = &["Send", "Sized", "Sync", "Unpin"];

/// What the runtime's opaque types implement in any role. Where they lack a trait's very arguments,
/// rustc rejects the instance and nothing is proved.
const OPAQUE_TRAITS: &[&str] = &[
    "Add",
    "AsMut",
    "AsRef",
    "Clone",
    "Copy",
    "Debug",
    "Default",
    "Display",
    "Div",
    "Eq",
    "FromIterator",
    "Hash",
    "Mul",
    "Ord",
    "PartialEq",
    "PartialOrd",
    "Rem",
    "Sub",
];

const ITERATOR_TRAITS: &[&str] = &["DoubleEndedIterator", "ExactSizeIterator", "Iterator"];

/// What the runtime's opaque types convert into by an impl of their own. Any other is a blanket impl.
const CONVERSIONS: &[&str] = &[
    "f32", "f64", "i32", "i64", "u8", "u16", "u32", "u64", "usize",
];

/// Those of `signature`, and the associated types that only its bounds name.
pub fn params(signature: &Signature) -> impl Iterator<Item = &Ty> + Clone {
    let in_goals = signature.goals.iter().flat_map(|it| [&it.ty, &it.bound]);
    let hidden = in_goals.flat_map(Ty::parts);
    let hidden = hidden.filter(|it| matches!(it.head, Head::Param(_)));
    (signature.params.iter().chain(hidden).unique().collect_vec()).into_iter()
}

/// Each parameter and its stand-in, or the first parameter that has none.
pub fn stand_ins(signature: &Signature) -> Result<Vec<(Ty, Ty)>, &Ty> {
    // A bound on a larger type may select an impl that only some arguments have.
    let is_indirect = |goal: &&Goal| {
        !matches!(goal.ty.referent().head, Head::Param(_))
            || goal.ty.is_reference() && goal.bound.std_name() != "IntoIterator"
    };
    if let Some(param) = signature.goals.iter().filter(is_indirect).find_map(|goal| {
        params(signature).find(|param| goal.ty.contains(param) || goal.bound.contains(param))
    }) {
        return Err(param);
    }
    params(signature)
        .map(|param| {
            let goals = signature
                .goals
                .iter()
                .filter(|goal| goal.ty.referent() == param);
            // A trait object has methods and associated types of its own, whatever blanket impl it fits.
            let is_declared = matches!(&param.head, Head::Param(name) if !name.contains('#'));
            if is_declared && goals.clone().all(|it| it.bound.std_name() != "Sized") {
                return Err(param);
            }
            // `T`, `&T` and `&mut T` may have different items, and a stand-in has one for all.
            let iterables = (goals.clone()).filter(|it| it.bound.std_name() == "IntoIterator");
            if !iterables.map(|it| &it.ty).all_equal() {
                return Err(param);
            }
            let bounds: Vec<&Ty> = goals.map(|goal| &goal.bound).collect();
            Ok((param.clone(), stand_in(&bounds).ok_or(param)?))
        })
        .collect()
}

fn stand_in(bounds: &[&Ty]) -> Option<Ty> {
    let (markers, bounds): (Vec<&Ty>, Vec<&Ty>) = bounds
        .iter()
        .partition(|bound| MARKERS.contains(&bound.std_name()));
    if let [only] = bounds[..]
        && (only.is_fn_trait()
            || matches!(
                only.std_path(),
                Some("io::Read" | "io::BufRead" | "io::Write")
            ))
    {
        let markers = markers
            .into_iter()
            .filter(|marker| marker.std_name() != "Sized");
        return Some(Ty::standard(
            "Box",
            [Ty::new(
                Head::Dyn,
                ([only].into_iter().chain(markers).cloned()).chain([runtime("Mark", None)]),
            )],
        ));
    }
    let has = |names: &[&str]| bounds.iter().any(|bound| names.contains(&bound.std_name()));
    let is_modelled = |bound: &&Ty| match bound.std_name() {
        // The stand-in is its own `Output`, and one that is `Copy` has no destructor.
        "Add" | "Div" | "Mul" | "Rem" | "Sub" if has(&["Copy"]) => {
            bound.binding("Output").is_some()
        }
        name if OPAQUE_TRAITS.contains(&name) || ITERATOR_TRAITS.contains(&name) => true,
        "IntoIterator" => !has(ITERATOR_TRAITS),
        "Into" => bound.args.iter().all(|target| {
            target.std_name() == "String"
                || matches!(target.head, Head::Primitive(name) if CONVERSIONS.contains(&name))
        }),
        // A type borrows itself by std's impl, which does nothing.
        "Borrow" => !bound.is_generic(),
        _ => {
            bound.std_path() == Some("fmt::Write") || bound.head == Head::Projection("Item".into())
        }
    };
    if !bounds.iter().all(is_modelled) {
        return None;
    }
    let item = bounds
        .iter()
        .find_map(|bound| bound.binding("Item"))
        .cloned()
        .unwrap_or_else(|| runtime("Opaque", None));
    let role = [
        ("Yielding", ITERATOR_TRAITS),
        ("Holding", &["IntoIterator"]),
    ]
    .into_iter()
    .find(|(_, traits)| has(traits));
    Some(runtime(
        if has(&["Copy"]) {
            "OpaqueCopy"
        } else {
            "Opaque"
        },
        role.map(|(role, _)| runtime(role, Some(item))),
    ))
}

fn runtime(name: &str, argument: Option<Ty>) -> Ty {
    Ty::new(
        Head::External(format!("{RUNTIME}::input::stand_in::{name}")),
        argument,
    )
}
