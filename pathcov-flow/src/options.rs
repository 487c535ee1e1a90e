//! What the user says about a function, in `#[pathcov(…)]` or in `Cargo.toml`.

/// The options of one function, with those of its `impl` and modules.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The user asked for this function by an attribute or by name.
    pub annotated: bool,
    pub skip: bool,
    /// All must hold.
    pub requires: Vec<syn::Expr>,
    /// Argument lists; a method's starts with its receiver.
    pub examples: Vec<Vec<syn::Expr>>,
    pub types: Vec<(syn::Ident, syn::GenericArgument)>,
    pub via: Option<syn::Path>,
    pub waivers: Vec<Waiver>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Waiver {
    pub relation: String,
    pub reason: String,
}
