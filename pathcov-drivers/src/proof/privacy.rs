//! What only the crate's own code can do: write a struct's field, or call a function.
//!
//! The code that does so is found in MIR, where macros are expanded. What is private is read from the
//! text, and so only of items whose [attributes](super::attributes) are plain.

use std::collections::HashSet;

use pathcov_flow::names::name;
use pathcov_flow::source::{Crate, Function, ModuleId, Owner};
use pathcov_flow::tokens::mentions;

use super::attributes::{ancestors, are_plain, is_as_written, is_in_plain_modules};
use super::declared::{generics_of, items};

/// A struct with a field that no other crate can write.
pub struct SealedStruct {
    pub name: String,
    /// As MIR prints it.
    pub path: String,
    pub fields: Vec<Field>,
    /// Its name is a function too.
    pub is_tuple: bool,
}

pub struct Field {
    /// As it follows a `.`.
    pub name: String,
    pub is_public: bool,
    /// A module in all of which it can be named.
    scope: ModuleId,
}

impl SealedStruct {
    pub fn all(krate: &Crate) -> Vec<SealedStruct> {
        // rustc reports `unsafe` code too, but not where another crate's macro has moved it.
        let mut all = krate.modules.iter().flat_map(|module| &module.items);
        if all.any(|item| mentions(item, &["unsafe"])) {
            return Vec::new();
        }
        let sealed = items(krate).filter_map(|(module, path, item)| {
            let syn::Item::Struct(item) = item else {
                return None;
            };
            let name = name(&item.ident);
            let field = |(field, member): (&syn::Field, syn::Member)| Field {
                name: quote::quote!(#member).to_string(),
                is_public: matches!(field.vis, syn::Visibility::Public(_)),
                scope: match &field.vis {
                    syn::Visibility::Restricted(it) if it.path.is_ident("super") => {
                        krate.modules[module.0].parent.unwrap_or(module)
                    }
                    syn::Visibility::Restricted(it) if it.path.is_ident("crate") => ModuleId(0),
                    syn::Visibility::Public(_) => ModuleId(0),
                    _ => module,
                },
            };
            let fields: Vec<_> = item
                .fields
                .iter()
                .zip(item.fields.members())
                .map(field)
                .collect();
            let mut item_macros = krate.modules.iter().flat_map(|it| &it.items);
            let is_sealed = fields.iter().any(|it| !it.is_public)
                && name.is_ascii()
                && are_plain(&item.attrs)
                && is_in_plain_modules(krate, module)
                && !item_macros
                    .any(|it| matches!(it, syn::Item::Macro(it) if mentions(&it.mac, &[&name])));
            is_sealed.then(|| SealedStruct {
                path: path + &name,
                name,
                fields,
                is_tuple: matches!(item.fields, syn::Fields::Unnamed(_)),
            })
        });
        sealed.collect()
    }

    /// Whether a type parameter of `function` has its name.
    pub fn is_hidden_in(&self, function: &Function) -> bool {
        let mut parameters = generics_of(function).flat_map(syn::Generics::type_params);
        parameters.any(|it| name(&it.ident) == self.name)
    }

    /// Whether the signature of `function` or its `impl` names it.
    pub fn is_named_by(&self, function: &Function) -> bool {
        function.owner_name().as_ref() == Some(&self.name) || mentions(&function.sig, &[&self.name])
    }
}

impl Field {
    pub fn is_visible_in(&self, krate: &Crate, function: &Function) -> bool {
        ancestors(krate, function.module).any(|module| module == self.scope)
    }

    pub fn is_named_in(&self, function: &Function) -> bool {
        self.name.starts_with(char::is_numeric) || mentions(&function.block, &[&self.name])
    }
}

/// The own names of the functions that may write what std's types keep private.
pub fn functions_with_unsafe(krate: &Crate) -> HashSet<String> {
    let has_unsafe =
        |it: &&Function| mentions(&it.sig, &["unsafe"]) || mentions(&it.block, &["unsafe"]);
    krate
        .functions
        .iter()
        .filter(has_unsafe)
        .map(Function::own_name)
        .collect()
}

/// Whether `function` can be called only by its name, and only in its crate.
pub fn is_sealed(krate: &Crate, function: &Function) -> bool {
    let is_inherent = match &function.owner {
        Owner::Free => true,
        Owner::Impl(block) => block.trait_.is_none(),
        Owner::Trait(_) => false,
    };
    is_inherent
        && !matches!(function.vis, syn::Visibility::Public(_))
        && !function.is_extern()
        && is_as_written(krate, function)
}

/// For each parameter, the variable that holds the whole argument.
pub fn parameter_names(function: &Function) -> Vec<Option<String>> {
    let names = function.sig.inputs.iter().map(|input| match input {
        syn::FnArg::Receiver(_) => Some("self".to_owned()),
        syn::FnArg::Typed(input) => match &*input.pat {
            syn::Pat::Ident(it) if it.by_ref.is_none() && it.subpat.is_none() => {
                Some(it.ident.to_string())
            }
            _ => None,
        },
    });
    names.collect()
}

/// The line on which the `impl` around `function` starts.
pub fn line_of_impl(krate: &Crate, function: &Function) -> Option<u32> {
    let Owner::Impl(block) = &function.owner else {
        return None;
    };
    Some(krate.files[function.file.0].line_of(block.impl_token.span.byte_range().start))
}
