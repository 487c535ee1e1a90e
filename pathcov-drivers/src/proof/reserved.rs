//! The names that start the paths of std's items in MIR, and a check that nothing else has them.

use itertools::Itertools;
use pathcov_flow::names::{Import, name};
use pathcov_flow::source::Crate;

use super::PRIMITIVES;

pub const STD_CRATES: [&str; 3] = ["std", "core", "alloc"];

/// MIR prints the limits of integers as `u8::MAX`.
pub fn is_reserved(name: &str) -> bool {
    let is_integer = PRIMITIVES.contains(&name) && name.starts_with(['i', 'u']);
    STD_CRATES.contains(&name) || is_integer
}

/// A module that compiles only if each reserved name at the crate's root is free, or is std's own.
/// Any other makes the two globs ambiguous.
pub fn reserved_names_check(krate: &Crate) -> String {
    let settled = bound_to_std(krate);
    let names = STD_CRATES.iter().chain(PRIMITIVES);
    let names = names.filter(|&&it| is_reserved(it) && !settled.iter().any(|own| own == it));
    let mark = |name: &&str| match STD_CRATES.contains(name) {
        true => format!("pub extern crate {name};"),
        false => format!("pub mod {name} {{}}"),
    };
    let marks = names.clone().map(mark).join(" ");
    let uses = names.map(|it| format!("use self::{it}::{{self as _}};"));
    format!(
        "\nmod __pathcov_reserved {{ mod marks {{ {marks} }} use super::*; use self::marks::*; {} }}",
        uses.format(" ")
    )
}

/// The names that the root's own text gives to a crate of std or to one of its modules. No macro
/// can then give them to anything else.
fn bound_to_std(krate: &Crate) -> Vec<String> {
    let is_standard = |name: &str| STD_CRATES.contains(&name);
    let names_of = |item: &syn::Item| match item {
        syn::Item::ExternCrate(it) if is_standard(&name(&it.ident)) => {
            vec![name(it.rename.as_ref().map_or(&it.ident, |it| &it.1))]
        }
        syn::Item::Use(it) => (Import::in_tree(&it.tree).into_iter())
            .filter(|import| match &import.path[..] {
                [root] => is_standard(root),
                [root, module] => {
                    let has_modules = |name: &str| ["std", "core"].contains(&name);
                    has_modules(root) && !has_modules(module) && import.binds(module)
                }
                _ => false,
            })
            .flat_map(|import| import.name)
            .collect(),
        _ => Vec::new(),
    };
    krate.modules[0].items.iter().flat_map(names_of).collect()
}
