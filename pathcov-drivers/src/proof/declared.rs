//! What a reader of the crate's MIR needs from its source, and what makes MIR's names unambiguous.
//!
//! MIR names no symbols. It leaves out the crate's own name, and starts each path at the last item
//! or module whose name no other has.

use std::collections::BTreeSet;

use itertools::Itertools;
use pathcov_flow::edit::{Edit, Layer};
use pathcov_flow::names::name;
use pathcov_flow::source::{Crate, Function, Module, ModuleId, Owner};
use proc_macro2::TokenTree;
use quote::ToTokens;
use syn::spanned::Spanned;
use syn::visit::Visit;

use super::attributes::{ancestors, keep_kind, plain_modules};
use super::reserved::STD_CRATES;
use super::token_lists;

/// Starts the name that [`root_constants`] gives a constant.
pub const ROOT_CONSTANT: &str = "__pathcov_constant_";

#[rustfmt::skip]
pub const PRIMITIVES: &[&str] = &[
    "bool", "char", "f32", "f64", "i8", "i16", "i32", "i64", "i128", "isize", "str", "u8", "u16",
    "u32", "u64", "u128", "usize",
];

/// Structs of std whose fields a crate's MIR can name.
#[rustfmt::skip]
const STD_STRUCTS: &[&str] = &[
    "Box", "Pin", "Range", "RangeFrom", "RangeTo", "RangeToInclusive", "Reverse", "Saturating",
    "Wrapping",
];

/// Names that a crate declares.
#[derive(Clone, Default)]
pub struct Declared {
    /// Of the structs that are items of its modules and that no macro can change, as MIR prints them.
    pub struct_paths: BTreeSet<String>,
    /// Some, but not those that macros make.
    pub const_parameters: BTreeSet<String>,
    /// Each word that follows `struct`, `enum` or `union`.
    pub types: BTreeSet<String>,
    /// What its `extern crate` items bind. MIR prints the paths of those crates through them.
    pub extern_crates: BTreeSet<String>,
    /// Each word that follows `const` or `mod`.
    constants_and_modules: BTreeSet<String>,
    /// Of its modules that have a constant, each with `::` at its end.
    pub module_paths: BTreeSet<String>,
}

impl Declared {
    pub fn new(krate: &Crate) -> Self {
        let pairs = krate.files.iter().flat_map(|it| declarations(&it.text));
        let pairs = pairs.collect_vec();
        let after = |keywords: &[&str]| -> BTreeSet<String> {
            let found = pairs.iter().filter(|it| keywords.contains(&&*it.0));
            found.map(|it| it.1.clone()).collect()
        };
        let generics = krate.functions.iter().flat_map(generics_of);
        let parameters = generics.flat_map(syn::Generics::const_params);
        let is_plain = plain_modules(krate);
        let paths = items(krate).filter_map(|(module, path, item)| match item {
            syn::Item::Struct(item) if keep_kind(&item.attrs) && is_plain[module.0] => {
                Some(path + &name(&item.ident))
            }
            _ => None,
        });
        let all = krate.modules.iter().flat_map(|module| &module.items);
        let extern_crates = all.filter_map(|item| match item {
            syn::Item::ExternCrate(it) => {
                Some(name(it.rename.as_ref().map_or(&it.ident, |it| &it.1)))
            }
            _ => None,
        });
        let constants = items(krate).filter(|it| matches!(it.2, syn::Item::Const(_)));
        let modules = krate.modules.iter().flat_map(|it| it.name.clone());
        Declared {
            extern_crates: extern_crates.collect(),
            struct_paths: paths.collect(),
            const_parameters: parameters.map(|it| name(&it.ident)).collect(),
            types: after(&["struct", "enum", "union"]),
            constants_and_modules: after(&["const", "mod"])
                .into_iter()
                .chain(modules)
                .collect(),
            module_paths: constants.map(|it| it.1).collect(),
        }
    }

    /// A module for the end of the crate's root, with a namesake for each of `others` and of the
    /// crate's own names. MIR then prints the whole path of each.
    ///
    /// A type at the root has no longer path. So the text does not compile if one is named as a primitive.
    pub fn namesakes<'a>(&'a self, others: impl Iterator<Item = &'a str>) -> String {
        let own = self.types.iter().chain(&self.constants_and_modules);
        let names = own.map(String::as_str).chain(STD_STRUCTS.iter().copied());
        let names = names.chain(STD_CRATES).chain(others).unique();
        let is_name = |name: &&str| {
            name.is_ascii()
                && !name.starts_with(char::is_numeric)
                && !["_", "Self", "crate", "self", "super"].contains(name)
        };
        // `repr(C)` exempts a struct from the lint on the names of types.
        let namesake = |name| format!("#[repr(C)] struct r#{name} {{}} fn r#{name}() {{}}");
        let namesakes = names.filter(is_name).map(namesake).join(" ");
        // Twice, so that their own paths are whole too, and are not taken for the crate's.
        let module =
            format!("mod __pathcov_namesakes {{ {namesakes} mod again {{ {namesakes} }} }}");
        let all = PRIMITIVES
            .iter()
            .map(|it| format!("&'static {it},"))
            .join("");
        let primitives = format!("mod __pathcov_primitives {{ pub type All = ({all}); }}");
        let check =
            format!("fn __pathcov_check(it: ({all})) -> __pathcov_primitives::All {{ it }}");
        format!("\n{module} {primitives} {check} ")
    }
}

/// Each keyword in `text` that may declare a name, with the name after it. Macros' text is included.
fn declarations(text: &str) -> Vec<(String, String)> {
    const KEYWORDS: [&str; 5] = ["const", "enum", "mod", "struct", "union"];
    // rustc has lexed the text, but for a shebang.
    let tokens = text
        .parse()
        .or_else(|_| text.replacen("#!", "//", 1).parse());
    let lists = token_lists(tokens.unwrap_or_default());
    let pairs = lists.iter().flat_map(|list| list.iter().tuple_windows());
    let declared = pairs.filter_map(|pair| match pair {
        (TokenTree::Ident(keyword), TokenTree::Ident(own))
            if KEYWORDS.iter().any(|it| keyword == it) =>
        {
            Some((keyword.to_string(), name(own)))
        }
        _ => None,
    });
    declared.collect()
}

/// Renames the constants at the crate's root, which MIR would print as it does const parameters.
pub fn root_constants(krate: &Crate) -> Vec<Edit> {
    let file = &krate.files[0];
    let renamed = krate.modules[0].items.iter().filter_map(|item| {
        let syn::Item::Const(item) = item else {
            return None;
        };
        let (own, at) = (item.ident.to_string(), item.ident.span().byte_range());
        let end = item.semi_token.span().byte_range().end;
        // One that `include!` brings stands in another file.
        let text = file.text.get(at.start..end)?;
        let rest_of_line = file.text[end..].lines().next().unwrap_or_default();
        let is_plain = (item.attrs.iter()).all(|it| it.path().is_ident("doc"))
            && file.text[..at.start].trim_end().ends_with("const")
            && text.starts_with(&own)
            && own.starts_with(char::is_uppercase);
        // A macro or a call that the new text moves may ask for its column.
        let moves_a_call =
            text.contains('!') || has_call(item) || rest_of_line.contains(['!', '(']);
        let visibility = item.vis.to_token_stream();
        let import = format!(" {visibility} use self::{ROOT_CONSTANT}{own} as {own};");
        (is_plain && !moves_a_call)
            .then(|| Edit::wrap(at.start..end, Layer::Item, ROOT_CONSTANT, import))
    });
    renamed.collect()
}

fn has_call(item: &syn::ItemConst) -> bool {
    struct Calls(bool);
    impl Visit<'_> for Calls {
        fn visit_expr_call(&mut self, _: &syn::ExprCall) {
            self.0 = true;
        }
        fn visit_expr_method_call(&mut self, _: &syn::ExprMethodCall) {
            self.0 = true;
        }
    }
    let mut calls = Calls(false);
    calls.visit_item_const(item);
    calls.0
}

/// Whether MIR's path of `function` is that of its modules. It has more steps for one in a constant.
pub fn is_module_item(krate: &Crate, function: &Function) -> bool {
    let span = function.sig.ident.span().byte_range();
    items(krate).any(|(module, _, item)| {
        module == function.module
            && matches!(item, syn::Item::Fn(it) if it.sig.ident.span().byte_range() == span)
    })
}

/// Its own, and those of its `impl` or its trait.
pub(super) fn generics_of(function: &Function) -> impl Iterator<Item = &syn::Generics> {
    let outer = match &function.owner {
        Owner::Free => None,
        Owner::Impl(block) => Some(&block.generics),
        Owner::Trait(block) => Some(&block.generics),
    };
    outer.into_iter().chain([&function.sig.generics])
}

/// Each item that is not in a function's body or a macro's call, with its module and the start of its path.
pub(super) fn items(krate: &Crate) -> impl Iterator<Item = (ModuleId, String, &syn::Item)> {
    let modules = (0..krate.modules.len()).map(ModuleId);
    let paths = modules.filter_map(|module| {
        let below_root = ancestors(krate, module).filter(|it| it.0 != 0);
        let names: Option<Vec<_>> = below_root
            .map(|it| krate.modules[it.0].name.as_ref())
            .collect();
        Some((
            module,
            names?.iter().rev().map(|name| format!("{name}::")).join(""),
        ))
    });
    paths.flat_map(|(module, path)| {
        let Module { items, spliced, .. } = &krate.modules[module.0];
        let written = items
            .iter()
            .enumerate()
            .filter(|it| !spliced.contains(&it.0));
        written.map(move |(_, item)| (module, path.clone(), item))
    })
}
