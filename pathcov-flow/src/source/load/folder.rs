//! Where rustc looks for a module's file.

use std::path::{Path, PathBuf};

use syn::Attribute;

/// Where `mod name;` looks for its file.
#[derive(Clone)]
pub(super) struct Folder {
    pub(super) path: PathBuf,
    /// In `a.rs`, children are in `a/`, though a `#[path]` starts beside `a.rs`.
    pub(super) below: Option<String>,
}

impl Folder {
    pub(super) fn beside(file: &Path) -> Folder {
        Folder {
            path: file.parent().unwrap_or(file).into(),
            below: None,
        }
    }

    pub(super) fn child(&self, name: &str) -> PathBuf {
        self.path
            .iter()
            .chain(self.below.as_deref().map(AsRef::as_ref))
            .collect::<PathBuf>()
            .join(name)
    }
}

pub(super) fn path_attribute(attrs: &[Attribute]) -> Option<String> {
    let attr = attrs.iter().find(|attr| attr.path().is_ident("path"))?;
    match &attr.meta.require_name_value().ok()?.value {
        syn::Expr::Lit(syn::ExprLit {
            lit: syn::Lit::Str(path),
            ..
        }) => Some(path.value()),
        _ => None,
    }
}
