//! The parametricity check. A generic function is compiled with a stand-in for each type, whose
//! methods are unknown. That is a proof for every type only if the code cannot tell types apart.
//!
//! The symbols say which instances a stand-in reaches. Each of them keeps its body only if it is
//! known to treat all types alike: the crate's own code if its [`mir`](super::mir) shows that, and
//! std's if it is listed here. Any other becomes an unknown function, so `size_of`, `TypeId`, a
//! specialisation in std or another crate's code costs one value, and not the proof.

use std::collections::{BTreeSet, HashMap};

use super::Compiled;
use super::mir::Mir;
use super::sizes;
use crate::prove::ir::{Function, Module, UNKNOWN_CONSTANT, rename};
use crate::prove::symbol::{Functions, Symbol, is_within};

/// The module of the engine's stand-ins, which have no size.
const STAND_INS: &str = "stand_in";
/// The role of a stand-in for an iterator.
const ITERATOR_ROLE: &str = "Yielding";
/// The role of a stand-in for a collection, whose iterator may be any.
const COLLECTION_ROLE: &str = "Holding";
/// The auto trait that marks a `Box<dyn …>` as the stand-in for a closure, a reader or a writer.
const BOXED_MARK: &str = "RefUnwindSafe";

/// The engine's stand-ins, probes and harness.
const ENGINE: &[Functions] = &[("__pathcov", &[]), ("__pathcov_runtime", &[])];

/// Code of std that only moves values, and calls their traits' methods. It does not allocate, since
/// a stand-in needs no memory and another type does. Nor are cells here: one may be another's under
/// its own type, and a stand-in is stored with no write.
#[rustfmt::skip]
const PARAMETRIC: &[Functions] = &[
    ("core::bool", &[]),
    ("core::borrow", &[]),
    ("core::clone::impls", &[]),
    ("core::cmp", &[]),
    ("core::convert", &[]),
    ("core::future", &[]),
    ("core::hint", &["black_box", "must_use"]),
    ("core::iter::adapters::chain", &[]),
    ("core::iter::adapters::cloned", &[]),
    ("core::iter::adapters::copied", &[]),
    ("core::iter::adapters::enumerate", &[]),
    ("core::iter::adapters::filter", &["next", "next_back"]),
    ("core::iter::adapters::filter_map", &["next", "next_back"]),
    ("core::iter::adapters::map", &[]),
    ("core::iter::adapters::peekable", &[]),
    ("core::iter::adapters::rev", &[]),
    ("core::iter::adapters::take", &["next"]),
    ("core::iter::adapters::take_while", &[]),
    ("core::iter::traits", &[]),
    ("core::mem", &["drop", "forget", "replace", "swap", "take"]),
    ("core::ops", &[]),
    ("core::option", &[]),
    ("core::pin", &[]),
    ("core::ptr", &["drop_glue", "drop_in_place"]),
    ("core::result", &[]),
    ("core::str", &[]),
    ("core::task::poll", &[]),
    ("core::tuple", &[]),
];

/// The traits whose methods in std keep their bodies. std specialises through private traits, as
/// `Iterator::eq` does through `SpecIterEq`, and cannot inline a call that depends on the type. So
/// each specialisation, in a later release too, is a call of a trait that is not here.
#[rustfmt::skip]
const UNSPECIALISED_TRAITS: &[&str] = &[
    "AsMut", "AsRef", "Borrow", "BorrowMut", "Clone", "Default", "Deref", "DerefMut",
    "DoubleEndedIterator", "Drop", "Eq", "ExactSizeIterator", "Fn", "FnMut", "FnOnce", "From",
    "FromIterator", "FromResidual", "Future", "Index", "IndexMut", "Into", "IntoFuture",
    "IntoIterator", "Iterator", "Ord", "PartialEq", "PartialOrd", "Product", "RangeBounds",
    "SliceIndex", "Sum", "Try", "TryFrom", "TryInto",
    // These choose by `Sized` alone.
    "DoubleEndedIteratorRefSpec", "IteratorRefSpec",
];

/// These choose by an unstable trait, which among std's iterators depends on the items only for
/// those that own them.
const SPECIALISED_ON_STD_ITERATORS: &[&str] = &[
    "SpecTake",
    "SpecTrustedRandomAccess",
    "TrustedRandomAccessNoCoerce",
    "ZipImpl",
];

/// Adapters such as `Flatten` are specialised on the iterator, but not on its items.
const PARAMETRIC_IN_ITEMS: &[Functions] = &[("core::iter::adapters", &[])];

/// These allow the longest slices for a type without size, so a boxed stand-in is too narrow.
#[rustfmt::skip]
const PARAMETRIC_WITHOUT_SIZE: &[Functions] = &[
    ("alloc::vec", &[
        "as_mut_slice", "as_slice", "deref", "deref_mut", "index", "index_mut", "is_empty", "len",
        "new", "pop",
    ]),
    ("core::slice", &[
        "chunks", "chunks_exact", "first", "first_mut", "get", "get_mut", "is_empty", "iter",
        "iter_mut", "last", "last_mut", "len", "split_at", "split_at_mut", "split_first",
        "split_last", "swap", "windows",
    ]),
    ("core::slice::index", &[]),
];

/// These hold a length as a distance between pointers, which limits it unless the items have no size.
const SLICE_ITERATORS: &[Functions] = &[("core::slice::iter", &[])];

/// Generic types that never give a size to what has none for some other type, as an enum can.
const SIZE_PRESERVING: &[&str] = &[
    "__pathcov",
    "__pathcov_runtime",
    "core::iter::adapters",
    "core::slice::iter",
];

pub fn has_stand_in(symbol: Symbol) -> bool {
    symbol.mentions(STAND_INS) || symbol.mentions(BOXED_MARK)
}

/// Gives the instances that have lost their bodies, each with the reason.
pub fn enforce<'a>(module: &mut Module<'a>, compiled: &Compiled) -> HashMap<&'a str, String> {
    let mir = Mir::read(compiled.mir, &compiled.survey.paths);
    let own_hash = module.own_hash(compiled.crate_name);
    let length = sizes::length_type(module);
    let (mut hidden, mut added) = (HashMap::new(), BTreeSet::new());
    for function in module.functions.iter_mut().filter(|it| !it.body.is_empty()) {
        let symbol = Symbol::new(function.name);
        if !has_stand_in(symbol) {
            continue;
        }
        sizes::forget_ranges(function, length);
        if !symbol.is_among(SLICE_ITERATORS) {
            sizes::forget_assumptions(function, length);
        }
        match check(symbol, compiled, &mir, own_hash.as_ref()) {
            Ok(()) => hide_vtables(function, &mut added),
            Err(reason) => {
                function.make_opaque();
                hidden.insert(function.name, reason);
            }
        }
    }
    module.add(added);
    hidden
}

/// For after the rule on addresses, which takes an offset without `inbounds` for wrapping arithmetic.
pub fn forget_extents(module: &mut Module) {
    // Contracts read the extents in a declaration, and the optimiser has no body to use them in.
    for function in module.functions.iter_mut().filter(|it| !it.body.is_empty()) {
        let is_instance = has_stand_in(Symbol::new(function.name));
        let lines = function.body.iter_mut().chain([&mut function.header]);
        let concerned =
            lines.filter(|it| is_instance || it.contains(STAND_INS) || it.contains(BOXED_MARK));
        concerned.for_each(sizes::forget_extents);
    }
}

/// Why the instance may tell types apart, if it may.
fn check(
    symbol: Symbol,
    compiled: &Compiled,
    mir: &Mir,
    own_hash: Option<&String>,
) -> Result<(), String> {
    let heir = symbol.inheriting_type().unwrap_or_default();
    if is_stand_in(&heir) {
        return Err("a type may override it".to_owned());
    }
    if symbol.is_among(ENGINE) {
        return Ok(());
    }
    if (symbol.home()).is_some_and(|home| is_within(&home, compiled.crate_name)) {
        let hashes = symbol.crate_hashes(compiled.crate_name);
        if hashes.iter().any(|hash| Some(hash) != own_hash) {
            return Err("it may be of another crate with the same name".to_owned());
        }
        // A `dyn` of that trait would be called through its vtable, whatever blanket impl it fits.
        let may_be_dyn =
            |ty: String| !ty.starts_with('&') && is_stand_in(&ty) || ty.starts_with("dyn ");
        if symbol.implementing_type().is_some_and(may_be_dyn) {
            return Err("a trait object may not use its blanket impl".to_owned());
        }
        if compiled.survey.paths.imitates_std {
            return Err("an item or a dependency has a name by which std is known".to_owned());
        }
        // What `unsafe` code may do with a value is as typed as the rest, unless it casts.
        return mir.check(&symbol.function_name().unwrap_or_default());
    }
    (is_listed(symbol) && !may_be_specialised(symbol))
        .then_some(())
        .ok_or("it is not known to treat all types alike".to_owned())
}

fn is_listed(symbol: Symbol) -> bool {
    let has_no_size = || {
        let around = symbol.types_around(STAND_INS);
        (around.iter()).all(|ty| SIZE_PRESERVING.iter().any(|module| is_within(ty, module)))
    };
    symbol.is_among(PARAMETRIC)
        || !symbol.mentions(ITERATOR_ROLE) && symbol.is_among(PARAMETRIC_IN_ITEMS)
        || !symbol.mentions(BOXED_MARK)
            && (symbol.is_among(PARAMETRIC_WITHOUT_SIZE)
                || symbol.is_among(SLICE_ITERATORS) && has_no_size())
}

fn may_be_specialised(symbol: Symbol) -> bool {
    let Some(name) = symbol.trait_name() else {
        return false;
    };
    let owners = [ITERATOR_ROLE, COLLECTION_ROLE, "IntoIter"];
    let borrows_items = !owners.iter().any(|it| symbol.mentions(it));
    let is_known = UNSPECIALISED_TRAITS.contains(&&*name)
        || borrows_items && SPECIALISED_ON_STD_ITERATORS.contains(&&*name);
    !is_known
}

/// Whether the type with this name is a stand-in itself, and not one that is made from it.
fn is_stand_in(ty: &str) -> bool {
    let head = ty.split('<').next().unwrap_or_default();
    head.contains(&format!("::{STAND_INS}::"))
        || head == "alloc::boxed::Box" && ty.contains(BOXED_MARK)
}

/// A vtable has the type's size and alignment, and through it code that is not generic could call
/// a method that the type overrides.
fn hide_vtables(function: &mut Function, added: &mut BTreeSet<String>) {
    for line in &mut function.body {
        rename(line, |name, _| {
            let unknown = format!("@pathcov.vtable{}", name.strip_prefix("@vtable")?);
            added.insert(format!("{unknown} = {UNKNOWN_CONSTANT}"));
            Some(unknown)
        });
    }
}
