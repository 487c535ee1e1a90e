//! The attributes that leave an item as it is written, and a check that their names mean them.
//!
//! An attribute macro may change what is private, and a derive may give other crates a way in by an
//! `unsafe impl`. So only known ones are accepted. Any macro can be imported under a known name, in
//! ways that the text does not show, so rustc confirms what each name resolves to.

use itertools::Itertools;
use pathcov_flow::edit::{Edit, Layer};
use pathcov_flow::names::{name, segments};
use pathcov_flow::source::{Crate, FileId, Function, Module, ModuleId, Owner};
use syn::punctuated::Punctuated;
use syn::visit::Visit;

/// rustc's own attributes that export nothing, and change neither visibility nor layout. No macro
/// can take one of these names, as it can that of a tool.
#[rustfmt::skip]
const INERT: &[&str] = &[
    "allow", "cfg", "cold", "deny", "deprecated", "doc", "expect", "forbid", "inline", "macro_use",
    "must_use", "non_exhaustive", "path", "target_feature", "track_caller", "warn",
];

const OURS: &[&str] = &["pathcov", "pathcov::pathcov"];

/// These derives write only safe code.
#[rustfmt::skip]
const STD_DERIVES: &[&str] = &[
    "Clone", "Copy", "Debug", "Default", "Eq", "Hash", "Ord", "PartialEq", "PartialOrd",
];
#[rustfmt::skip]
const SERDE_DERIVES: &[&str] = &[
    "Deserialize", "Serialize", "serde::Deserialize", "serde::Serialize",
];

/// The dependencies whose macros are trusted, each as the crate names it.
pub struct MacroCrates<'a> {
    pub pathcov: Option<&'a str>,
    pub serde: Option<&'a str>,
    pub serde_derive: Option<&'a str>,
}

/// A call of a trusted macro.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Call {
    Attribute(String),
    Derive(String),
}

impl Call {
    fn is_serdes(&self) -> bool {
        matches!(self, Call::Derive(it) if SERDE_DERIVES.contains(&&**it))
    }
}

/// The macros that `attributes` call. `None` unless all are trusted.
fn calls(attributes: &[syn::Attribute]) -> Option<Vec<Call>> {
    // A path with a leading `::` passes over the imports that the check relies on.
    let text = |path: &syn::Path| (path.leading_colon.is_none()).then(|| segments(path).join("::"));
    let mut calls = Vec::new();
    for attribute in attributes {
        match &*text(attribute.path())? {
            "derive" => {
                let parser = Punctuated::<syn::Path, syn::Token![,]>::parse_terminated;
                calls.push(Call::Attribute("derive()".into()));
                for path in attribute.parse_args_with(parser).ok()? {
                    let known = STD_DERIVES.iter().chain(SERDE_DERIVES);
                    let path = text(&path).filter(|it| known.clone().contains(&&**it))?;
                    calls.push(Call::Derive(path));
                }
            }
            // After its derive, the helper comes before any macro of its name.
            "serde" if calls.iter().any(Call::is_serdes) => {}
            name if OURS.contains(&name) => calls.push(Call::Attribute(name.into())),
            name => INERT.contains(&name).then_some(())?,
        }
    }
    Some(calls)
}

fn calls_of(attribute: &syn::Attribute) -> Option<Vec<Call>> {
    calls(std::slice::from_ref(attribute))
}

/// True only of a crate that passes [`attribute_check`].
pub(super) fn are_plain(attributes: &[syn::Attribute]) -> bool {
    calls(attributes).is_some()
}

/// Whether a struct with these stays one. Any derive will do, since it only adds items.
pub(super) fn keep_kind(attributes: &[syn::Attribute]) -> bool {
    let has_serde = attributes
        .iter()
        .position(|it| calls_of(it).is_some_and(|it| it.iter().any(Call::is_serdes)));
    attributes.iter().enumerate().all(|(at, it)| {
        ["derive", "repr"]
            .iter()
            .any(|name| it.path().is_ident(name))
            || it.path().is_ident("serde") && has_serde.is_some_and(|derive| derive < at)
            || calls_of(it).is_some()
    })
}

/// By module: whether no macro is given it, alone or in another.
pub(super) fn plain_modules(krate: &Crate) -> Vec<bool> {
    let modules = (0..krate.modules.len()).map(ModuleId);
    modules.map(|it| is_in_plain_modules(krate, it)).collect()
}

/// `module`, and those around it.
pub(super) fn ancestors(krate: &Crate, module: ModuleId) -> impl Iterator<Item = ModuleId> {
    std::iter::successors(Some(module), |it| krate.modules[it.0].parent)
}

pub(super) fn is_in_plain_modules(krate: &Crate, module: ModuleId) -> bool {
    ancestors(krate, module).all(|module| {
        let module = &krate.modules[module.0];
        let parent = module.parent.iter();
        let mut siblings = parent.flat_map(|it| &krate.modules[it.0].items);
        siblings.all(|item| match item {
            syn::Item::Mod(it) if module.name == Some(name(&it.ident)) => are_plain(&it.attrs),
            _ => true,
        })
    })
}

/// Whether no macro is given `function`, alone or with what surrounds it.
pub fn is_as_written(krate: &Crate, function: &Function) -> bool {
    let is_plain = |it: &Function| {
        let outer = match &it.owner {
            Owner::Free => &[][..],
            Owner::Impl(block) => &block.attrs,
            Owner::Trait(block) => &block.attrs,
        };
        !it.is_initialiser && !it.is_spliced && are_plain(&it.attrs) && are_plain(outer)
    };
    let is_in_body = |it: &Function| ancestors(krate, it.module).any(|it| is_body(krate, it));
    let is_outermost = |it: &&Function| {
        let body = it.block.brace_token.span.join().byte_range();
        it.file == function.file && body.contains(&function.range.start) && !is_in_body(it)
    };
    // The check does not reach into a body, so no macro may stand on anything there.
    let is_plain_throughout = |it: &Function| {
        let mut inside = Attributes::default();
        syn::visit::visit_block(&mut inside, &it.block);
        is_plain(it)
            && inside
                .all
                .iter()
                .all(|it| calls_of(it).is_some_and(|it| it.is_empty()))
    };
    let outermost = || krate.functions.iter().find(is_outermost);
    is_in_plain_modules(krate, function.module)
        && is_plain(function)
        && (!is_in_body(function) || outermost().is_some_and(is_plain_throughout))
}

fn is_body(krate: &Crate, module: ModuleId) -> bool {
    module.0 != 0 && krate.modules[module.0].name.is_none()
}

/// Items that compile only if each plain attribute of a module's items is the macro that it seems
/// to be. They repeat its call below a glob import of the real macros, and rustc refuses a macro's
/// name that a glob and an outer scope resolve differently. Empty if there is nothing to check.
pub fn attribute_check(krate: &Crate, crates: &MacroCrates) -> Vec<(FileId, Edit)> {
    let modules = (0..krate.modules.len()).filter(|&it| !is_body(krate, ModuleId(it)));
    let checks = modules.map(|it| &krate.modules[it]).filter_map(|module| {
        let calls = calls_in(module);
        let imports = calls.iter().flat_map(|it| imports(it, crates)).unique();
        let items = calls.iter().enumerate().map(|(number, call)| match call {
            Call::Attribute(path) if OURS.contains(&&**path) => {
                format!("#[{path}] fn __pathcov_{number}() {{}}")
            }
            Call::Attribute(path) => format!("#[{path}] struct __Pathcov{number};"),
            Call::Derive(path) => format!("#[derive({path})] struct __Pathcov{number};"),
        });
        let text = format!(
            "\nmod __pathcov_macros {{ {} }}
            const _: () = {{ use self::__pathcov_macros::*; {} }};\n",
            imports.format(" "),
            items.format(" ")
        );
        let edit = Edit::insert(module.insert_at, Layer::Item, text);
        (!calls.is_empty()).then_some((module.file, edit))
    });
    checks.collect()
}

/// Those of the trusted attributes that are resolved in `module` itself.
fn calls_in(module: &Module) -> Vec<Call> {
    let mut found = Attributes {
        skips_bodies: true,
        all: Vec::new(),
    };
    module.items.iter().for_each(|it| found.visit_item(it));
    let of_each = |it: &syn::Attribute| {
        let derive = (it.path().is_ident("derive")).then(|| Call::Attribute("derive()".into()));
        calls_of(it).unwrap_or(Vec::from_iter(derive))
    };
    found.all.into_iter().flat_map(of_each).unique().collect()
}

#[derive(Default)]
struct Attributes<'a> {
    skips_bodies: bool,
    all: Vec<&'a syn::Attribute>,
}

impl<'a> Visit<'a> for Attributes<'a> {
    fn visit_attribute(&mut self, attribute: &'a syn::Attribute) {
        self.all.push(attribute);
    }

    fn visit_block(&mut self, block: &'a syn::Block) {
        if !self.skips_bodies {
            syn::visit::visit_block(self, block);
        }
    }
}

/// Items that give the first segment of `call` its real meaning. They do not compile if the crate
/// has no such dependency.
fn imports(call: &Call, crates: &MacroCrates) -> Vec<String> {
    let (Call::Attribute(path) | Call::Derive(path)) = call;
    let source = |name: Option<&str>, alias: &str| {
        let name = name.unwrap_or("__pathcov_missing");
        format!("pub extern crate {name} as {alias};")
    };
    let from = |name, alias: &str, item: &str| {
        vec![
            source(name, alias),
            format!("pub use self::{alias}::{item};"),
        ]
    };
    match &**path {
        "pathcov" => from(crates.pathcov, "__ours", path),
        "pathcov::pathcov" => vec![source(crates.pathcov, "pathcov")],
        "Serialize" | "Deserialize" => from(crates.serde_derive.or(crates.serde), "__serde", path),
        "serde::Serialize" | "serde::Deserialize" => vec![source(crates.serde, "serde")],
        _ => {
            let item = format!("prelude::v1::{}", path.trim_end_matches("()"));
            from(Some("core"), "__core", &item)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_attribute_is_plain_whose_name_cannot_be_checked() {
        let is_plain = |attributes| {
            let item = syn::parse_str::<syn::ItemStruct>(&format!("{attributes} struct S;"));
            are_plain(&item.unwrap().attrs)
        };
        let plain = ["#[must_use]", "#[derive(Serialize)] #[serde(transparent)]"];
        assert_eq!(plain.map(is_plain), [true; 2]);
        let doubtful = [
            "#[other::must_use]",
            "#[rustfmt::open]",
            "#[serde] #[derive(Serialize)]",
            "#[::pathcov::pathcov]",
            "#[derive(Clone::Debug)]",
        ];
        assert_eq!(doubtful.map(is_plain), [false; 5]);
    }
}
