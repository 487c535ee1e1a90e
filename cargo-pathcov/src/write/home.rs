//! Where a test lives: in a `#[cfg(test)]` module at the end of the module that it calls into.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::Result;
use pathcov_flow::source::{Crate, FileId, FunctionId, Module, ModuleId};

use crate::build::Subject;
use crate::failure::usage;
use crate::workspace::Workspace;

/// Starts the name of each module of written tests.
pub const MODULE: &str = "pathcov_tests";

/// Opens a module that pathcov wrote, before the number of its format.
pub const MARK: &str = "// Written by `cargo pathcov write`, format ";
pub const FORMAT: u32 = 1;

/// A place to insert tests at.
pub struct Home {
    /// With every link followed, since a file can be loaded by several names.
    pub path: PathBuf,
    /// The file as it was read, without a byte order mark.
    pub text: Rc<str>,
    /// The byte of `text`.
    pub at: usize,
    /// How many inline modules are around the module of tests.
    pub depth: usize,
    pub edition: u16,
    /// The folder of the crate's root, from which `cargo fmt` looks for its settings.
    pub root_folder: PathBuf,
    /// The name of the module of tests.
    pub module: String,
    /// The module has yet to be written.
    pub is_new: bool,
    /// What a new test must not be called: it would clash, or hide a function from `use super::*`.
    pub taken: BTreeSet<String>,
}

impl Home {
    /// Equal for two builds that share the file.
    pub fn key(&self) -> (PathBuf, usize) {
        (self.path.clone(), self.at)
    }

    /// Each copy of its file in `krate`.
    pub fn files_in(&self, krate: &Crate) -> Vec<FileId> {
        let is_it = |&index: &usize| {
            let file = &krate.files[index];
            *file.text == *self.text && file.path.canonicalize().is_ok_and(|path| path == self.path)
        };
        (0..krate.files.len()).filter(is_it).map(FileId).collect()
    }
}

/// The homes in one crate.
pub struct Homes<'a> {
    workspace: &'a Workspace,
    subject: &'a Subject,
    known: BTreeMap<ModuleId, Result<Rc<Home>, String>>,
}

impl<'a> Homes<'a> {
    pub fn new(workspace: &'a Workspace, subject: &'a Subject) -> Self {
        let known = BTreeMap::new();
        Homes {
            workspace,
            subject,
            known,
        }
    }

    /// The home of the tests that call `entry`, or why they have none.
    pub fn of(&mut self, entry: FunctionId) -> Result<Result<Rc<Home>, String>> {
        let krate = &self.subject.krate;
        let id = krate.functions[entry.0].module;
        if !self.known.contains_key(&id) {
            let path = fs_err::canonicalize(&krate.files[krate.modules[id.0].file.0].path)?;
            let home = match self.obstacle(&path)? {
                Some(obstacle) => Err(format!("{} {obstacle}", self.workspace.relative(&path))),
                None => Ok(Rc::new(self.find(id, path)?)),
            };
            self.known.insert(id, home);
        }
        Ok(self.known[&id].clone())
    }

    fn obstacle(&self, path: &Path) -> Result<Option<&'static str>> {
        let is_below = |folder: &Path| {
            folder
                .canonicalize()
                .is_ok_and(|real| path.starts_with(real))
        };
        let package = self
            .subject
            .record
            .invocation
            .variable("CARGO_MANIFEST_DIR");
        let is_ours =
            is_below(&self.workspace.root) || package.map(Path::new).is_some_and(is_below);
        let mut is_read_only = false;
        for entry in path.ancestors().take(2) {
            is_read_only |= fs_err::metadata(entry)?.permissions().readonly();
        }
        Ok(if !is_ours {
            Some("is outside the workspace")
        } else {
            is_read_only.then_some("is read-only")
        })
    }

    fn find(&self, id: ModuleId, path: PathBuf) -> Result<Home> {
        let krate = &self.subject.krate;
        let parent = &krate.modules[id.0];
        let text = &krate.files[parent.file.0].text;
        let mut taken = BTreeSet::new();
        let functions = krate.functions.iter();
        taken.extend(functions.map(|function| function.sig.ident.to_string()));

        let mut module = MODULE.to_owned();
        let mut existing = None;
        for number in 2.. {
            let Some(item) = declaration(parent, &module) else {
                break;
            };
            let is_it =
                |child: &&Module| child.parent == Some(id) && child.name.as_ref() == Some(&module);
            let child = krate.modules.iter().find(is_it);
            let child = child.filter(|child| child.file == parent.file);
            let start = item.ident.span().byte_range().end;
            let inside = child.and_then(|child| text.get(start..child.insert_at));
            match inside.and_then(format_of) {
                Some(format) if format > FORMAT => {
                    let file = self.workspace.relative(&path);
                    return Err(usage!(
                        "`{module}` in {file} has format {format}, and this pathcov knows {FORMAT}; update it"
                    ));
                }
                Some(_) => {
                    // From the text, which also has the tests that this `cfg` leaves out.
                    let words = super::label::identifiers(inside.unwrap_or_default());
                    taken.extend(words.map(String::from));
                    existing = child;
                    break;
                }
                None => module = format!("{MODULE}_{number}"),
            }
        }
        let around = std::iter::successors(parent.parent, |id| krate.modules[id.0].parent);
        Ok(Home {
            path,
            text: text.as_str().into(),
            at: before_indentation(text, existing.unwrap_or(parent).insert_at),
            depth: (around.take_while(|id| krate.modules[id.0].file == parent.file)).count(),
            edition: krate.edition,
            root_folder: krate.files[0].path.with_file_name(""),
            module,
            is_new: existing.is_none(),
            taken,
        })
    }
}

/// The `mod` item called `name` in `parent`.
pub fn declaration<'a>(parent: &'a Module, name: &str) -> Option<&'a syn::ItemMod> {
    parent.items.iter().find_map(|item| match item {
        syn::Item::Mod(item) if syn::ext::IdentExt::unraw(&item.ident) == name => Some(item),
        _ => None,
    })
}

/// The format of a module of tests, from its text. `None`: pathcov did not write it.
fn format_of(inside: &str) -> Option<u32> {
    let (_, rest) = inside.split_once(MARK)?;
    rest.split(|c: char| !c.is_ascii_digit())
        .next()?
        .parse()
        .ok()
}

/// The start of the line, if only spaces stand between that and the closing brace at `at`.
fn before_indentation(text: &str, at: usize) -> usize {
    let before = text[..at].trim_end_matches([' ', '\t']);
    if at < text.len() && before.ends_with('\n') {
        before.len()
    } else {
        at
    }
}
