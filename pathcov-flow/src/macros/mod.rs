//! Whether a macro call can leave the code around it, settled from the macro's definition.

use std::path::PathBuf;

use crate::source::Crate;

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
pub struct Macros {}

impl Macros {
    pub fn new(_krate: &Crate, _dependencies: Vec<Dependency>) -> Macros {
        Macros {}
    }
}
