//! The Rust text of a proof build: where a unit's probes go, and what has them compiled.

mod attributes;
mod columns;
mod declared;
mod erased;
mod harness;
mod privacy;
mod reserved;
mod site;
mod written;

use proc_macro2::{TokenStream, TokenTree};

pub use attributes::{MacroCrates, attribute_check, is_as_written};
pub use declared::{Declared, PRIMITIVES, ROOT_CONSTANT, is_module_item, root_constants};
pub use erased::{ERASED_FRAME, erased_frame};
pub use privacy::{SealedStruct, functions_with_unsafe, is_sealed, line_of_impl, parameter_names};
pub use reserved::{is_reserved, reserved_names_check};
pub use site::{CopyCheck, Placement, Site};
pub use written::WrittenFunctions;

/// The tokens of `tokens`, and those of each group in it at any depth.
fn token_lists(tokens: TokenStream) -> Vec<Vec<TokenTree>> {
    let (mut lists, mut pending) = (Vec::new(), vec![tokens]);
    while let Some(tokens) = pending.pop() {
        let list: &Vec<_> = lists.push_mut(tokens.into_iter().collect());
        pending.extend(list.iter().filter_map(|token| match token {
            TokenTree::Group(group) => Some(group.stream()),
            _ => None,
        }));
    }
    lists
}
