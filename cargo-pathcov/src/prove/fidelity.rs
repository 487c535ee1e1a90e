//! Whether a copy of a function's text, under another name and on one line, means the same.

use std::collections::BTreeSet;

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;

use pathcov_flow::source::{Crate, Function, Owner};

/// Code with one of these words may depend on where it stands, or on which function it is in.
const PLACE_DEPENDENT: &[&str] = &[
    "static",
    "line!",
    "column!",
    "stringify!",
    "type_name",
    "type_name_of_val",
    "TypeId",
    "type_id",
];

/// A type declared in a copy is not the original's, which shows where a body tests for it.
const TYPE_ITEMS: &[&str] = &["struct", "enum", "union"];
const TYPE_TESTS: &[&str] = &["Any", "downcast", "downcast_mut", "downcast_ref", "is"];

/// Attributes that leave the meaning of a body alone. Any other may be a macro that rewrites it.
const INERT: &[&str] = &[
    "allow",
    "automatically_derived",
    "cfg",
    "clippy",
    "cold",
    "deny",
    "deprecated",
    "diagnostic",
    "doc",
    "expect",
    "export_name",
    "forbid",
    "inline",
    "link_section",
    "must_use",
    "no_mangle",
    "pathcov",
    "rustfmt",
    "unsafe",
    "warn",
];

pub struct Fidelity {
    /// [`PLACE_DEPENDENT`], `locating`, and the crate's macros that use any of these.
    place_dependent: BTreeSet<String>,
    /// `Location`, and the crate's `#[track_caller]` functions.
    locating: BTreeSet<String>,
}

impl Fidelity {
    pub fn new(krate: &Crate) -> Self {
        let tracking = krate.functions.iter().filter(|f| tracks_caller(f));
        let mut locating: BTreeSet<_> = tracking
            .map(|function| function.sig.ident.to_string())
            .collect();
        locating.insert("Location".into());
        let mut place_dependent: BTreeSet<_> =
            (PLACE_DEPENDENT.iter().map(|&word| word.to_owned()))
                .chain(locating.clone())
                .collect();
        let items = krate.modules.iter().flat_map(|module| &module.items);
        let mut macros: Vec<_> = items
            .filter_map(|item| match item {
                syn::Item::Macro(item) => Some((item.ident.as_ref()?, words(&item.mac.tokens))),
                _ => None,
            })
            .collect();
        loop {
            let dependent = macros.extract_if(.., |(_, words)| !place_dependent.is_disjoint(words));
            let names: Vec<_> = dependent.map(|(name, _)| format!("{name}!")).collect();
            if names.is_empty() {
                break;
            }
            place_dependent.extend(names);
        }
        Fidelity {
            place_dependent,
            locating,
        }
    }

    /// A method of a trait's `impl` has `#[track_caller]` unwritten if the trait declares it so.
    pub fn may_see_its_caller(&self, function: &Function) -> bool {
        let may_inherit = matches!(&function.owner, Owner::Impl(block) if block.trait_.is_some());
        tracks_caller(function)
            || may_inherit
                && !self
                    .locating
                    .is_disjoint(&words(&function.block.to_token_stream()))
    }

    pub fn allows_copy(&self, function: &Function) -> bool {
        let around = match &function.owner {
            Owner::Free => &[],
            Owner::Impl(block) => &block.attrs[..],
            Owner::Trait(block) => &block.attrs,
        };
        let is_inert = |attr: &syn::Attribute| {
            let first = attr.path().segments.first();
            first.is_some_and(|first| INERT.iter().any(|name| first.ident == name))
        };
        let words = words(&function.block.to_token_stream());
        let has_any = |list: &[&str]| list.iter().any(|&word| words.contains(word));
        function.attrs.iter().chain(around).all(is_inert)
            && self.place_dependent.is_disjoint(&words)
            && !(has_any(TYPE_ITEMS) && has_any(TYPE_TESTS))
    }
}

fn tracks_caller(function: &Function) -> bool {
    (function.attrs.iter()).any(|attr| attr.path().is_ident("track_caller"))
}

/// The identifiers in `tokens` but for lifetimes. One before a `!` is listed with it as well.
fn words(tokens: &TokenStream) -> BTreeSet<String> {
    let mut words = BTreeSet::new();
    let mut pending = vec![tokens.clone()];
    while let Some(tokens) = pending.pop() {
        let mut last = String::new();
        for token in tokens {
            let word = match token {
                TokenTree::Group(group) => {
                    pending.push(group.stream());
                    String::new()
                }
                token => token.to_string(),
            };
            if word == "!" {
                words.insert(format!("{last}!"));
            } else if last != "'" {
                words.insert(word.clone());
            }
            last = word;
        }
    }
    words
}
