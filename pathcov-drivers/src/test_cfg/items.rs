//! The predicates that each module, item and function of a crate depends on.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use pathcov_flow::source::{Cfg, Crate, Function, ModuleId};
use pathcov_flow::tokens::{type_name, words};
use proc_macro2::Span;
use quote::ToTokens;
use syn::Item;
use syn::ext::IdentExt;
use syn::spanned::Spanned;

use super::Predicates;
use super::scan::{ASSERTED_BY, FileConditions};

pub struct ItemPredicates {
    /// For each file.
    files: Vec<FileConditions>,
    /// For each module, what must hold for it to exist.
    modules: Vec<Predicates>,
    /// Of all that go by each name.
    named: HashMap<ItemName, Predicates>,
    /// The structs and enums of each module.
    declared: HashSet<(ModuleId, String)>,
}

#[derive(PartialEq, Eq, Hash)]
enum ItemName {
    /// A type, trait, constant or macro, in any module.
    Item(String),
    /// Or an associated constant, with its type's name first. One variant's `cfg` is nothing to those who name another.
    Variant(String, String),
    /// What one module declares, or a `use` brings into it.
    Local(ModuleId, String),
}

impl ItemPredicates {
    pub fn new(krate: &Crate, cfg: &Cfg) -> ItemPredicates {
        let files = krate
            .files
            .iter()
            .map(|file| FileConditions::new(&file.text, cfg));
        let files = files.collect_vec();
        let modules = of_modules(krate, &files);
        let mut named = HashMap::<_, Predicates>::new();
        let mut declared = HashSet::new();
        for (index, module) in krate.modules.iter().enumerate() {
            for (name, span) in module
                .items
                .iter()
                .flat_map(|it| names(it, ModuleId(index)))
            {
                let local = match &name {
                    ItemName::Item(name) => Some(ItemName::Local(ModuleId(index), name.clone())),
                    _ => None,
                };
                // What a body declares, no other code can name.
                let is_in_body = module.name.is_none() && module.parent.is_some();
                for name in local.into_iter().chain([name]).filter(|_| !is_in_body) {
                    let predicates = named.entry(name).or_default();
                    predicates.extend(modules[index].iter().cloned());
                    predicates.extend(files[module.file.0].touching(span.byte_range()));
                }
            }
            declared.extend(module.items.iter().filter_map(|item| match item {
                Item::Enum(syn::ItemEnum { ident, .. })
                | Item::Struct(syn::ItemStruct { ident, .. }) => {
                    Some((ModuleId(index), ident.to_string()))
                }
                _ => None,
            }));
        }
        let mut items = ItemPredicates {
            declared,
            files,
            modules,
            named,
        };
        while items.follow_constants(krate) {}
        items
    }

    /// Gives each constant and static the predicates of what its value names. Says whether any was new.
    fn follow_constants(&mut self, krate: &Crate) -> bool {
        let mut has_grown = false;
        for (module, id) in krate.modules.iter().zip((0..).map(ModuleId)) {
            let text = &krate.files[module.file.0].text;
            let has_value =
                |it: &&Item| matches!(it, Item::Const(_) | Item::Static(_) | Item::Impl(_));
            let constants = module.items.iter().filter(has_value);
            for (name, span) in constants.flat_map(|it| names(it, id)) {
                let found = self.named_in(text.get(span.byte_range()).unwrap_or_default(), id);
                let own = self.named.entry(name).or_default();
                has_grown |= !found.is_subset(own);
                own.extend(found);
            }
        }
        has_grown
    }

    /// Whether `module` has a type of its own that hides the one which `function` belongs to.
    pub fn hides(&self, module: ModuleId, function: &Function) -> bool {
        function.owner_name().is_some_and(|name| {
            let declares = |module| self.declared.contains(&(module, name.clone()));
            module != function.module && declares(module) && declares(function.module)
        })
    }

    pub fn of_module(&self, module: ModuleId) -> &Predicates {
        &self.modules[module.0]
    }

    /// Those on and around `function`, unless it is a `drop`, which any test may run unasked.
    pub fn on_function(&self, function: &Function) -> Predicates {
        let around = self.files[function.file.0].touching(function.sig.ident.span().byte_range());
        around.filter(|_| function.sig.ident != "drop").collect()
    }

    /// Those on, around and in `function`, and those of the items that it names.
    pub fn of_function(&self, krate: &Crate, function: &Function) -> Predicates {
        let source = &krate.files[function.file.0].text[function.range.clone()];
        let mut code = source
            .lines()
            .filter(|it| !it.trim_start().starts_with("//"));
        let mut predicates = self.named_in(&code.join("\n"), function.module);
        // Such an item has a twin on every other target, and few tests could tell the two apart.
        predicates.retain(|it| !it.contains("target_"));
        predicates.extend(self.of_module(function.module).iter().cloned());
        predicates.extend(self.files[function.file.0].touching(function.range.clone()));
        predicates
    }

    /// Those of the items that `source`, which stands in `module`, may be naming.
    pub fn named_in(&self, source: &str, module: ModuleId) -> Predicates {
        let pairs = words(source).map(String::from).tuple_windows();
        let variants = pairs.map(|(owner, name)| ItemName::Variant(owner, name));
        let others = words(source).unique();
        let others = others.flat_map(|it| {
            // What the module declares hides its namesakes in others.
            let is_declared = self.declared.contains(&(module, it.into()));
            let anywhere = (!is_declared).then(|| ItemName::Item(it.into()));
            anywhere
                .into_iter()
                .chain([ItemName::Local(module, it.into())])
        });
        let found = variants
            .chain(others)
            .filter_map(|name| self.named.get(&name));
        found.flatten().cloned().collect()
    }
}

fn of_modules(krate: &Crate, files: &[FileConditions]) -> Vec<Predicates> {
    // By the parent, and the module's name.
    let mut declared = HashMap::<_, Predicates>::new();
    for (index, module) in krate.modules.iter().enumerate() {
        for item in &module.items {
            if let Item::Mod(syn::ItemMod { ident, .. }) = item {
                let predicates = files[module.file.0].touching(ident.span().byte_range());
                declared.insert(
                    (ModuleId(index), ident.unraw().to_string()),
                    predicates.collect(),
                );
            }
        }
    }
    let of_module = |id: usize| {
        let own = &krate.modules[id];
        let lineage = std::iter::successors(Some(own), |it| Some(&krate.modules[it.parent?.0]));
        let predicates = lineage.flat_map(|module| {
            let key = module.parent.zip(module.name.clone());
            let on_declaration = key.and_then(|key| declared.get(&key));
            let on_file = &files[module.file.0].of_whole_file;
            on_file.iter().chain(on_declaration.into_iter().flatten())
        });
        predicates.cloned().collect()
    };
    (0..krate.modules.len()).map(of_module).collect()
}

/// Each name that `item` in `module` goes by, with the text whose predicates it depends on.
fn names(item: &Item, module: ModuleId) -> Vec<(ItemName, Span)> {
    match item {
        Item::Enum(syn::ItemEnum {
            ident, variants, ..
        }) => {
            let name = |variant: &syn::Variant| {
                ItemName::Variant(ident.to_string(), variant.ident.to_string())
            };
            let variants = variants
                .iter()
                .map(|variant| (name(variant), variant.span()));
            variants
                .chain([(ItemName::Item(ident.to_string()), ident.span())])
                .collect()
        }
        Item::Struct(syn::ItemStruct { ident, .. })
        | Item::Type(syn::ItemType { ident, .. })
        | Item::Trait(syn::ItemTrait { ident, .. })
        | Item::Const(syn::ItemConst { ident, .. })
        | Item::Static(syn::ItemStatic { ident, .. })
        | Item::Macro(syn::ItemMacro {
            ident: Some(ident), ..
        }) => {
            vec![(ItemName::Item(ident.to_string()), item.span())]
        }
        Item::Use(item) => {
            let tree = item.tree.to_token_stream().to_string();
            // The start of a path, such as `std`, is not what it brings in.
            let ends = tree
                .split([',', '{', '}'])
                .filter_map(|path| path.rsplit("::").next());
            let imports = ends
                .flat_map(words)
                .map(|word| ItemName::Local(module, word.into()));
            imports.map(|name| (name, item.use_token.span)).collect()
        }
        Item::Impl(block) => {
            let implemented = block
                .trait_
                .as_ref()
                .and_then(|named| named.0.segments.last());
            let is_used =
                implemented.is_some_and(|it| ASSERTED_BY.iter().any(|name| it.ident == name));
            let name = type_name(&block.self_ty).filter(|_| is_used);
            let constants = block.items.iter().filter_map(|item| match item {
                syn::ImplItem::Const(constant) => Some(constant),
                _ => None,
            });
            let owners = type_name(&block.self_ty).into_iter().chain(["Self".into()]);
            let constants = constants
                .cartesian_product(owners)
                .map(|(it, owner)| (ItemName::Variant(owner, it.ident.to_string()), it.span()));
            let name = name.map(|name| (ItemName::Item(name), block.impl_token.span));
            name.into_iter().chain(constants).collect()
        }
        _ => Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_constant_brings_its_predicates_and_a_comment_or_a_namesake_in_another_body_none() {
        let source = "#[cfg(unix)] use std::fs::File;
            #[cfg(unix)] fn other() { enum Void {} }
            /// Unlike a `File`.
            fn plain() { enum Void {} }
            fn opens(_: File) {}
            #[cfg(unix)] const LOW: u8 = 1;
            const HIGH: u8 = LOW + 1;
            impl Limits { #[cfg(unix)] const MOST: u8 = 9; }
            fn indirect() -> u8 { HIGH }
            fn associated() -> u8 { Limits::MOST }";
        let folder = tempfile::tempdir().unwrap();
        let (root, cfg) = (folder.path().join("lib.rs"), Cfg::parse("unix"));
        std::fs::write(&root, source).unwrap();
        let krate = Crate::load("user", &root, 2024, &cfg).unwrap();
        let items = ItemPredicates::new(&krate, &cfg);
        let counts = (krate.functions.iter()).map(|it| items.of_function(&krate, it).len());
        assert_eq!(counts.collect_vec(), [1, 0, 1, 1, 1]);
    }
}
