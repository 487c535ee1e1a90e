//! Where a unit's probes go in a proof build: into copies of its function, or into the original.
//!
//! A copy is called by nothing and calls only unprobed code, so it proves the most.

use std::ops::Range;

use itertools::Itertools;
use pathcov_drivers::{Instance, Planner};
use pathcov_flow::edit::{Edit, Layer, one_line, rewrite};
use pathcov_flow::lower::Unit;
use pathcov_flow::source::{Crate, Function, Owner};
use syn::spanned::Spanned;

use super::fidelity::Fidelity;
use super::root::Root;

/// What the copies of one function may add to one build.
const COPIED_BYTES: usize = 40_000;
const COPIES: usize = 16;

/// Where the probes go.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Placement {
    Copy,
    InPlace,
}

#[derive(Clone)]
pub struct Site<'a> {
    pub unit: &'a Unit,
    pub function: &'a Function,
    pub instance: Instance,
    pub placement: Placement,
    krate: &'a Crate,
    root: Root,
}

impl<'a> Site<'a> {
    /// The best site for `unit`, or why nothing can be proved of it.
    pub fn choose(
        krate: &'a Crate,
        planner: &Planner,
        fidelity: &Fidelity,
        unit: &'a Unit,
    ) -> Result<Self, String> {
        let function = &krate.functions[unit.function.0];
        if fidelity.may_see_its_caller(function) {
            return Err("what a `#[track_caller]` function does may depend on its caller".into());
        }
        let placement = if fidelity.allows_copy(function) {
            Placement::Copy
        } else if function.sig.constness.is_none() {
            Placement::InPlace
        } else {
            return Err("this `const fn` can be neither copied nor probed where it stands".into());
        };
        Ok(Site {
            unit,
            function,
            instance: (planner.instance(unit.function))
                .map_err(|refusal| format!("{}; {}", refusal.reason, refusal.remedy))?,
            placement,
            krate,
            root: Root::new(function, unit)?,
        })
    }

    /// What to try when rustc rejects this.
    pub fn step_down(&self) -> Option<Self> {
        let can_step = self.placement == Placement::Copy && self.function.sig.constness.is_none();
        can_step.then(|| Site {
            placement: Placement::InPlace,
            ..self.clone()
        })
    }

    /// How many trials of the unit one round may hold.
    pub fn most_trials(&self) -> usize {
        match self.placement {
            Placement::Copy => (COPIED_BYTES / range(&self.function.block).len()).clamp(1, COPIES),
            Placement::InPlace => 1,
        }
    }

    /// All that a ruling depends on, beside the relations and the subject's fingerprint.
    pub fn identity(&self) -> String {
        let unit = (&self.unit.name, self.unit.graph.fingerprint());
        format!(
            "{:?}",
            (unit, &self.instance, self.placement, self.in_domain())
        )
    }

    /// An expression that says, on entry, whether the call is in the domain.
    pub fn in_domain(&self) -> String {
        self.unit.in_domain(self.function)
    }

    /// The edits of the function's file that probe the unit with `frame` and have it compiled.
    pub fn edits(&self, number: usize, frame: &str) -> Vec<Edit> {
        let function = self.function;
        let probes = self.unit.probes(frame);
        let beside = match &function.owner {
            Owner::Free => function.range.start,
            Owner::Impl(block) => block.brace_token.span.close().byte_range().end,
            Owner::Trait(block) => block.brace_token.span.close().byte_range().end,
        };
        let insert = |at, text: &str| Edit::insert(at, Layer::Item, one_line(text));
        let trait_path = self.instance.trait_path.as_deref();
        if self.placement == Placement::InPlace {
            let root = self.root(trait_path, self.text(&function.sig.ident));
            return probes.into_iter().chain([insert(beside, &root)]).collect();
        }
        let name = format!("__pathcov_copy_{number}");
        let copy = self.renamed(&name, function.range.end, probes);
        match &function.owner {
            Owner::Impl(block) if block.trait_.is_some() => {
                vec![insert(beside, &self.in_own_trait(block, &name, &copy))]
            }
            _ => vec![
                insert(function.range.start, &copy),
                insert(beside, &self.root(trait_path, &name)),
            ],
        }
    }

    fn root(&self, trait_path: Option<&str>, name: &str) -> String {
        let owner = match (&self.instance.self_type, trait_path) {
            (Some(self_type), Some(trait_path)) => format!("<{self_type} as {trait_path}>::"),
            (Some(self_type), None) => format!("<{self_type}>::"),
            (None, _) => String::new(),
        };
        let path = match &self.instance.type_arguments[..] {
            [] => format!("{owner}{name}"),
            arguments => format!("{owner}{name}::<{}>", arguments.join(", ")),
        };
        self.root.item(self.function, &self.instance, &path)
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
    fn in_own_trait(&self, block: &syn::ItemImpl, name: &str, copy: &str) -> String {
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
             {root} }};",
            import = self.import(original),
            original = self.text(original),
            self_type = self.text(&block.self_ty),
            root = self.root(Some(&format!("PathcovCopy<{inferred}>")), name),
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

fn range(node: &impl Spanned) -> Range<usize> {
    node.span().byte_range()
}
