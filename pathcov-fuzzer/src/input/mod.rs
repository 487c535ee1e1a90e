//! What generated drivers build arguments with.

mod answers;
mod arena;
mod closure;
mod format;
mod hashed;
pub mod helpers;
mod origin;
mod read;
pub mod runtime;
pub mod scratch;
mod show;
pub mod stand_in;

pub use std;

pub use crate::value::Value;
pub use answers::{Answers, BURN_FUEL};
pub use arena::{Arena, FOREVER, leak, leak_text, outlive_call, take_parts};
pub use closure::{Script, Slot};
pub use format::{Format, Formatted, lent_formatter};
pub use hashed::{hash_map, hash_set};
pub use origin::Origin;
pub use read::{array, character, fields, float, int, items, list, text, variant};
pub use runtime::{block_on, build_runtime, with_runtime};
pub use show::{Show, ShowDebug, ShowNothing};

/// Builds a function's arguments from their values and calls it. `None`: they could not be built.
pub type Driver = fn(arguments: &[Value], call: &mut Call) -> Option<()>;

/// What a test does with an observed value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It compares it, by `==` or by its text.
    Compared,
    /// Likewise, but only if the latest [`Role::Compared`], which it is a part of, shows nothing.
    Fallback,
    /// It is a [`Formatted`], of which a test may see only `Ok` or `Err`.
    Formatted,
}

/// The state of one execution that the driver and the session share.
#[derive(Default)]
pub struct Call {
    /// Set by the driver once the arguments are built. A panic before that rejects the input.
    pub started: bool,
    /// `Some` where the session wants to know what the call returned and changed.
    pub observed: Option<Vec<Option<String>>>,
    /// For each value that this execution has observed.
    pub roles: Vec<Role>,
    /// The positions of the values not to show. Showing runs the user's code, where a mutant could
    /// panic unseen by a test.
    pub unasserted: Vec<usize>,
}

impl Call {
    /// Readies this for the next execution.
    pub fn reset(&mut self) {
        self.started = false;
        self.roles.clear();
    }

    /// Records one result of the call, if results are wanted. `None`: it cannot be shown.
    #[inline]
    pub fn observe(&mut self, role: Role, show: impl FnOnce() -> Option<String>) {
        if self.observed.is_some() {
            let is_wanted = self.is_next_wanted();
            self.record(role, if is_wanted { show() } else { None });
        }
    }

    #[cold]
    fn is_next_wanted(&self) -> bool {
        !self.unasserted.contains(&self.roles.len())
    }

    /// Out of line, since every driver would otherwise compile a copy.
    #[cold]
    fn record(&mut self, role: Role, text: Option<String>) {
        self.roles.push(role);
        self.observed.get_or_insert_default().push(text);
    }
}
