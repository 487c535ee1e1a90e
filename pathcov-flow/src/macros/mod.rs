//! Whether a macro call can leave the code around it, settled from the macro's definition.
//!
//! [`scope`] finds what a name means, among the crate's own [`definitions`], those of its
//! [`dependencies`] and the [`standard`] macros. [`rules`] expands the call, and [`exits`] reads
//! from the expansion where control can go.

mod definitions;
mod dependencies;
mod exits;
mod impls;
mod matcher;
mod names;
mod rules;
mod scope;
mod standard;

use std::path::PathBuf;

use syn::ext::IdentExt;

use crate::source::{Crate, Function};

pub use impls::generated_impls;
pub(crate) use scope::Scope;
pub use standard::is_standard_macro;

/// A crate whose exported macros may be called.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Dependency {
    /// As the depending crate names it.
    pub name: String,
    pub root: PathBuf,
    /// Its own dependencies, as indices into the same list.
    pub dependencies: Vec<usize>,
    /// Whether the crate under analysis depends on it itself.
    pub direct: bool,
}

/// The macro definitions that a crate can see. Dependencies are read only when one is asked for.
pub struct Macros {
    names: names::Names,
}

impl Macros {
    pub fn new(krate: &Crate, dependencies: Vec<Dependency>) -> Macros {
        Macros {
            names: names::Names::new(krate, dependencies::Dependencies::new(dependencies)),
        }
    }

    /// The macros that are visible where a function's body begins.
    pub(crate) fn scope(&self, function: &Function) -> Scope<'_> {
        Scope::new(&self.names, function.module, function.range.start)
    }
}

/// A way of leaving, with the label that it names.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Jump {
    Return,
    Break(Option<String>),
    Continue(Option<String>),
}

impl From<&syn::ExprBreak> for Jump {
    fn from(jump: &syn::ExprBreak) -> Jump {
        Jump::Break(jump.label.as_ref().map(label_name))
    }
}

impl From<&syn::ExprContinue> for Jump {
    fn from(jump: &syn::ExprContinue) -> Jump {
        Jump::Continue(jump.label.as_ref().map(label_name))
    }
}

pub(crate) fn label_name(label: &syn::Lifetime) -> String {
    label.ident.unraw().to_string()
}

/// What a macro call does to the flow around it.
pub(crate) enum Effect {
    /// A macro of std that computes these arguments in turn, and never looks at their text.
    Evaluates(Vec<syn::Expr>, Ending),
    /// It never leaves. If it always panics, that is a callee's panic and so no edge.
    Stays,
    Leaves(Jump),
    MayLeave(Jump),
    Unsettled,
}

/// What a macro of std does once it has computed its arguments.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Ending {
    Value,
    /// Before edition 2021, a lone argument is a payload and is moved. Any others are borrowed.
    Panic {
        borrows: bool,
    },
    Unreachable,
    /// `try!` returns if its argument is an error.
    Try,
    /// `ready!` returns if its argument is pending.
    Ready,
}

impl Effect {
    pub fn falls_through(&self) -> bool {
        !matches!(
            self,
            Effect::Leaves(_) | Effect::Evaluates(_, Ending::Panic { .. } | Ending::Unreachable)
        )
    }
}
