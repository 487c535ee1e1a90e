//! Where a unit's probes go in a proof build: into copies of its function, or into the original.
//!
//! A copy is called by nothing and calls only unprobed code, so it proves the most. Where no instance
//! can stand for the function, its types are erased, which proves the least.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::ops::Range;

use itertools::Itertools;
use pathcov_flow::RUNTIME;
use pathcov_flow::edit::{Edit, Layer, one_line, rewrite};
use pathcov_flow::lower::Unit;
use pathcov_flow::source::{Crate, Function, Owner};
use pathcov_flow::std_macros::is_standard_macro;
use proc_macro2::TokenTree;
use quote::ToTokens;
use syn::spanned::Spanned;

use super::harness::{Harness, may_return_a_closure};
use super::{columns, token_lists};
use crate::{Instance, Planner};

/// What the copies of one function may add to one build.
const COPIED_BYTES: usize = 40_000;
const COPIES: usize = 16;

/// Where the probes go.
#[derive(Clone, Copy, Debug, PartialEq, Hash, Eq)]
pub enum Placement {
    Copy,
    InPlace,
    /// In place, with no instance: the proof reads the function's generic MIR.
    Erased,
}

#[derive(Clone)]
pub struct Site<'a> {
    pub unit: &'a Unit,
    pub function: &'a Function,
    pub instance: Instance,
    pub placement: Placement,
    /// Why its types are erased, if they are.
    pub erased_because: Option<String>,
    /// An expression that is proved to hold on entry, and that may be taken for granted.
    pub given: Option<String>,
    krate: &'a Crate,
    harness: Harness,
}

/// Has a function compiled beside a copy of it that has no probes, so that they can be compared.
pub struct CopyCheck {
    pub edits: Vec<Edit>,
    /// The names of the statics that keep the function and the copy.
    pub statics: [String; 2],
}

/// The static that keeps a probed function.
const KEPT: &str = "__PATHCOV_KEPT";

impl<'a> Site<'a> {
    /// The best site for `unit`, or why nothing can be proved of it.
    pub fn choose(krate: &'a Crate, planner: &Planner, unit: &'a Unit) -> Result<Self, String> {
        let function = &krate.functions[unit.function.0];
        let instance = (planner.instance(unit.function))
            .map_err(|refusal| format!("{}; {}", refusal.reason, refusal.remedy));
        let site = Site {
            unit,
            function,
            instance: instance.clone().unwrap_or_default(),
            placement: Placement::Copy,
            erased_because: None,
            given: None,
            krate,
            harness: Harness::new(function, unit),
        };
        let ends = [function.range.end, site.after_owner()];
        if (ends.iter()).any(|&end| columns::may_move_a_macro(site.file(), end)) {
            return Err(
                "a proof would move a macro along the line on which it ends; \
                        start a line with the next item"
                    .into(),
            );
        }
        let (text, body) = (
            site.file(),
            function.block.brace_token.span.open().byte_range().start,
        );
        let rest_of_line = |&end: &usize| text[end..].lines().next().unwrap_or_default();
        let mut moved = ends
            .iter()
            .map(rest_of_line)
            .chain([&text[body..function.range.end]]);
        if moved.any(|text| columns::may_fold_a_location(krate, text)) {
            return Err("a proof would move a constant that may ask for its `Location`".into());
        }
        if let Err(reason) = instance {
            return site.erase(reason);
        }
        // Copy safety would miss a column that is folded, and agrees by chance in one copy.
        let askers = LazyCell::new(|| columns::askers(krate));
        let asks =
            |(name, _): &(String, usize)| askers.contains(name) || columns::is_renamed(krate);
        match site.doubtful_macros().iter().any(asks) {
            true => site.step_down(),
            false => Ok(site),
        }
    }

    /// That of the copy which the obligation with this number makes.
    pub fn copy_name(number: usize) -> String {
        format!("__pathcov_copy_{number}")
    }

    pub fn function_name(&self) -> String {
        syn::ext::IdentExt::unraw(&self.function.sig.ident).to_string()
    }

    /// What to try when a copy will not do, or why nothing else will.
    pub fn step_down(&self) -> Result<Self, String> {
        // A frame would make its future larger, and any code may ask for that size.
        let is_fixed = self.function.sig.constness.is_some() || self.is_async();
        if self.placement != Placement::Copy || is_fixed {
            return Err("it can be neither copied nor probed where it stands".into());
        }
        if let Some(name) = self.moved_macro() {
            return Err(format!(
                "a copy would change its meaning, and a probe would move `{name}!` along its line; \
                 start a line with that call"
            ));
        }
        Ok(Site {
            placement: Placement::InPlace,
            ..self.clone()
        })
    }

    /// What to try when no instance will do, for this `reason`.
    pub fn erase(&self, reason: String) -> Result<Self, String> {
        if let Some(earlier) = &self.erased_because {
            return Err(format!("{earlier}. With its types erased, {reason}"));
        }
        if self.function.is_initialiser || self.is_async() {
            return Err(reason);
        }
        Ok(Site {
            instance: Instance::default(),
            placement: Placement::Erased,
            erased_because: Some(reason),
            ..self.clone()
        })
    }

    /// A macro that may ask for its column, and that a probe stands before on its line.
    pub fn moved_macro(&self) -> Option<String> {
        let probes = self.unit.probes("").into_iter();
        let places = probes.flat_map(|edit| [edit.range.start, edit.range.end]);
        let places: BTreeSet<usize> = places.collect();
        let is_moved = |&(_, start): &(String, usize)| {
            let line = self.file()[..start].rfind('\n').unwrap_or(0);
            places.range(line + 1..=start).next().is_some()
        };
        Some(self.doubtful_macros().into_iter().find(is_moved)?.0)
    }

    /// The name and the place of each call in the function of a macro that may ask for its column.
    fn doubtful_macros(&self) -> Vec<(String, usize)> {
        let is_renamed = LazyCell::new(|| columns::is_renamed(self.krate));
        let lists = token_lists(self.function.block.to_token_stream());
        let triples = lists.iter().flat_map(|list| list.array_windows());
        let calls = triples.filter_map(|triple| {
            let [
                TokenTree::Ident(ident),
                TokenTree::Punct(bang),
                TokenTree::Group(_),
            ] = triple
            else {
                return None;
            };
            let name = ident.to_string();
            let is_call = bang.as_char() == '!' && syn::parse_str::<syn::Ident>(&name).is_ok();
            let may_ask = is_call && (name == "column" || !is_standard_macro(&name) || *is_renamed);
            may_ask.then(|| (name, range(ident).start))
        });
        calls.collect()
    }

    /// Why a proof with stand-ins would not hold for every type, given `how` it tells them apart.
    pub fn not_parametric(&self, how: &str) -> String {
        format!(
            "it is generic, and {how}; name the types to measure with `#[pathcov(types(T = …))]`"
        )
    }

    /// How many obligations of the unit one round may hold.
    pub fn most_obligations(&self) -> usize {
        match self.placement {
            Placement::Copy => (COPIED_BYTES / range(&self.function.block).len()).clamp(1, COPIES),
            Placement::InPlace | Placement::Erased => 1,
        }
    }

    /// Whether the unit is a closure that code outside the build may get hold of: the function's
    /// caller, or a method of one of its type arguments. An `async` block counts too: its frame makes it
    /// larger, so nothing may be assumed from what its parent does with it.
    pub fn escapes(&self) -> bool {
        self.unit.is_closure
            && (self.instance.has_stand_ins
                || may_return_a_closure(self.function)
                || self.has_async_block())
    }

    fn is_async(&self) -> bool {
        self.function.sig.asyncness.is_some() || self.has_async_block()
    }

    fn has_async_block(&self) -> bool {
        let tokens = token_lists(self.function.block.to_token_stream()).into_iter();
        (tokens.flatten()).any(|it| matches!(it, TokenTree::Ident(word) if word == "async"))
    }

    pub fn has_requires(&self) -> bool {
        !self.unit.is_closure && !self.function.options.requires.is_empty()
    }

    /// An expression that says, on entry, whether the call is in the domain.
    pub fn in_domain(&self) -> String {
        self.unit.in_domain(self.function)
    }

    /// The edits of the function's file that probe the unit with `frame` and have it compiled.
    pub fn edits(&self, number: usize, frame: &str) -> Vec<Edit> {
        let probes = self.unit.probes(frame);
        match self.placement {
            Placement::InPlace => [probes, self.original(KEPT, number)].concat(),
            Placement::Erased => {
                let constness = self.function.sig.constness.iter();
                let blanks = constness.map(|it| Edit::replace(range(it), Layer::Item, "     "));
                probes.into_iter().chain(blanks).collect()
            }
            Placement::Copy => self.copy(&Self::copy_name(number), KEPT, probes),
        }
    }

    /// `number` sets it apart from others in its build.
    pub fn copy_check(&self, number: usize) -> CopyCheck {
        let statics = ["ORIGINAL", "UNPROBED"].map(|kind| format!("__PATHCOV_{kind}_{number}"));
        let name = format!("__pathcov_unprobed_{number}");
        let mut edits = self.copy(&name, &statics[1], Vec::new());
        edits.extend(self.original(&statics[0], number));
        CopyCheck { edits, statics }
    }

    /// Keeps the function itself in the static `kept`, and has the bounds of its stand-ins checked.
    fn original(&self, kept: &str, number: usize) -> Vec<Edit> {
        let path_of = |instance: &Instance| {
            let trait_path = instance.trait_path.as_deref();
            match (&instance.self_type, trait_path) {
                // rustc lets no path name this method.
                (Some(self_type), Some(path)) if path.rsplit("::").next() == Some("Drop") => {
                    format!("{RUNTIME}::proof::drop_in_place::<{self_type}>")
                }
                _ => path(instance, trait_path, self.text(&self.function.sig.ident)),
            }
        };
        let mut items = self.keep(kept, &path_of(&self.instance));
        let mut edits = Vec::new();
        if let Some(generality) = &self.instance.generality {
            items += &generality.sufficiency(&path_of(&generality.instance));
            let start = self.function.block.brace_token.span.open().byte_range().end;
            let inner = self.function.attrs.iter().map(|it| range(it).end);
            let check = Edit::insert(
                inner.fold(start, usize::max),
                Layer::Item,
                generality.necessity(),
            );
            edits = self.copy(&format!("__pathcov_bounded_{number}"), KEPT, vec![check]);
        }
        edits.push(insert(self.after_owner(), &items));
        edits
    }

    /// Adds a copy called `name`, and keeps it in the static `kept`. All that is added stands after
    /// the function, so that none of its columns moves.
    fn copy(&self, name: &str, kept: &str, probes: Vec<Edit>) -> Vec<Edit> {
        let end = self.function.range.end;
        let copy = self.renamed(name, end, probes);
        match &self.function.owner {
            Owner::Impl(block) if block.trait_.is_some() => {
                vec![insert(
                    self.after_owner(),
                    &self.in_own_trait(block, name, kept, &copy),
                )]
            }
            _ => {
                let path = path(&self.instance, self.instance.trait_path.as_deref(), name);
                vec![
                    insert(end, &copy),
                    insert(self.after_owner(), &self.keep(kept, &path)),
                ]
            }
        }
    }

    /// The nearest place after the function where an item may stand.
    fn after_owner(&self) -> usize {
        match &self.function.owner {
            Owner::Free => self.function.range.end,
            Owner::Impl(block) => block.brace_token.span.close().byte_range().end,
            Owner::Trait(block) => block.brace_token.span.close().byte_range().end,
        }
    }

    fn keep(&self, kept: &str, path: &str) -> String {
        self.harness.item(kept, self.function, &self.instance, path)
    }

    /// The function's text up to `end`, with `edits`, without attributes, visibility and `const`.
    fn renamed(&self, name: &str, end: usize, mut edits: Vec<Edit>) -> String {
        let sig = &self.function.sig;
        edits.push(Edit::replace(range(&sig.ident), Layer::Item, name));
        edits.extend((sig.constness).map(|word| Edit::replace(range(&word), Layer::Item, "")));
        rewrite(self.file(), range(sig).start..end, &edits).text
    }

    /// A trait's `impl` takes no other methods, so the copy goes into a subtrait made for it. There
    /// `Self`, its associated types, the generics and the trait's methods all mean what they did.
    fn in_own_trait(&self, block: &syn::ItemImpl, name: &str, kept: &str, copy: &str) -> String {
        let (original, _) = block.trait_.as_ref().expect("it implements a trait");
        let declaration = self.declaration(name);
        let generics = &block.generics;
        let parameters = generics
            .params
            .iter()
            .map(|each| self.text(each))
            .join(", ");
        let arguments = generics.split_for_impl().1;
        let arguments = quote::quote!(#arguments);
        let bounds = generics.where_clause.as_ref();
        let bounds = bounds.filter(|clause| !clause.predicates.is_empty());
        let bounds = bounds.map_or("", |clause| self.text(clause));
        let inferred = vec!["_"; generics.params.len() - generics.lifetimes().count()].join(", ");
        format!(
            "const _: () = {{ {import} \
             trait PathcovCopy<{parameters}>: {original} {bounds} {{ {declaration}; }} \
             impl<{parameters}> PathcovCopy {arguments} for {self_type} {bounds} {{ {copy} }} \
             {harness} }};",
            import = self.import(original),
            original = self.text(original),
            self_type = self.text(&block.self_ty),
            harness = self.keep(
                kept,
                &path(
                    &self.instance,
                    Some(&format!("PathcovCopy<{inferred}>")),
                    name
                )
            ),
        )
    }

    /// The signature under `name`, without the patterns and `mut`s that only a body allows.
    fn declaration(&self, name: &str) -> String {
        let sig = &self.function.sig;
        let patterns = sig.inputs.iter().filter_map(|input| match input {
            syn::FnArg::Typed(input) => Some(Edit::replace(range(&input.pat), Layer::Item, "_")),
            syn::FnArg::Receiver(receiver) => {
                (receiver.mutability).map(|word| Edit::replace(range(&word), Layer::Item, ""))
            }
        });
        self.renamed(name, range(sig).end, patterns.collect())
    }

    /// Brings a trait's methods into scope, as they are in its own `impl`.
    fn import(&self, path: &syn::Path) -> String {
        let names = path
            .segments
            .iter()
            .map(|segment| self.text(&segment.ident));
        let names: Vec<_> = names.collect();
        let prefix = match names[..] {
            _ if path.leading_colon.is_some() => "::",
            [_] => return String::new(),
            ["std" | "core" | "crate" | "self" | "super", ..] => "",
            // There a `use` starts from the crate's root.
            _ if self.krate.edition == 2015 => "self::",
            _ => "",
        };
        format!("use {prefix}{} as _;", names.join("::"))
    }

    fn file(&self) -> &'a str {
        &self.krate.files[self.function.file.0].text
    }

    fn text(&self, node: &impl Spanned) -> &'a str {
        &self.file()[range(node)]
    }
}

/// That of the function called `name`, for `instance`.
fn path(instance: &Instance, trait_path: Option<&str>, name: &str) -> String {
    let owner = match (&instance.self_type, trait_path) {
        (Some(self_type), Some(trait_path)) => format!("<{self_type} as {trait_path}>::"),
        (Some(self_type), None) => format!("<{self_type}>::"),
        (None, _) => String::new(),
    };
    match &instance.type_arguments[..] {
        [] => format!("{owner}{name}"),
        arguments => format!("{owner}{name}::<{}>", arguments.join(", ")),
    }
}

fn insert(at: usize, item: &str) -> Edit {
    Edit::insert(at, Layer::Item, one_line(item))
}

fn range(node: &impl Spanned) -> Range<usize> {
    node.span().byte_range()
}
