//! A crate from outside the workspace, which is read only when one of its types or traits is needed.
//!
//! It has an index of its own. Its types stay [`Head::External`] in the index of the crate under
//! test, so reading it changes no proof.

use std::cell::OnceCell;
use std::path::PathBuf;

use pathcov_flow::names::{Def, Library, Namespace, ROOT};
use pathcov_flow::source::{Cfg, Crate, Function};
use pathcov_flow::tokens::mentions;

use super::Index;
use crate::types::from_syntax::Scope;
use crate::types::{Head, Ty};

/// A direct dependency, as cargo compiled it.
pub struct Dependency {
    /// As the depending crate names it.
    pub name: String,
    root: PathBuf,
    edition: u16,
    cfg: String,
    index: OnceCell<Option<Index<'static>>>,
}

impl Dependency {
    /// `cfg` has one option on each line, as `rustc --print cfg` lists them.
    pub fn new(name: &str, root: PathBuf, edition: u16, cfg: String) -> Dependency {
        Dependency {
            name: name.to_owned(),
            root,
            edition,
            cfg,
            index: OnceCell::new(),
        }
    }

    pub(crate) fn has_feature(&self, feature: &str) -> bool {
        let option = format!("feature=\"{feature}\"");
        self.cfg.lines().any(|line| line == option)
    }

    /// The index of an empty crate that depends on this one, and so sees it as its users do.
    pub(crate) fn index(&self) -> Option<&Index<'static>> {
        let read = || {
            let cfg = Cfg::parse(&self.cfg);
            let mut krate = Crate::load(&self.name, &self.root, self.edition, &cfg).ok()?;
            krate.functions.retain(is_for_users);
            // Sources are kept until the command ends anyway. Borrowed ones would make every
            // `Index` invariant in its lifetime.
            let library = Library {
                name: self.name.clone(),
                krate: Box::leak(Box::new(krate)),
            };
            Some(Index::new(Box::leak(Box::new(Crate::empty())), &[library]))
        };
        self.index.get_or_init(read).as_ref()
    }

    /// `ty`, with each of this crate's types in it as its [index](Self::index) knows that.
    pub(crate) fn resolve(&self, ty: &Ty) -> Option<Ty> {
        let names = &self.index()?.names;
        let resolve = |ty: &Ty| {
            let Head::External(path) = &ty.head else {
                return None;
            };
            let segments: Vec<String> = path.split("::").map(str::to_owned).collect();
            match names.resolve(ROOT, false, &segments, Namespace::Type)? {
                (Def::Item(item), used) if used == segments.len() => {
                    Scope::new(names, Some(ROOT)).item(item, ty.args.clone())
                }
                _ => None,
            }
        };
        Some(ty.map(&mut |part| resolve(&part).unwrap_or(part)))
    }
}

/// A written test must not warn, or stop compiling at the dependency's next release.
fn is_for_users(function: &Function) -> bool {
    !function.attrs.iter().any(|attribute| {
        let path = attribute.path();
        path.is_ident("deprecated") || path.is_ident("doc") && mentions(attribute, &["hidden"])
    })
}
