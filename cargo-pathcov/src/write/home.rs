//! Where a test lives: in a `#[cfg(test)]` module at the end of the module that it calls into.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::Result;
use pathcov_flow::source::{FunctionId, Module, ModuleId};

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
    /// The names of the crate's functions, which a test of the same name would hide from `use super::*`.
    functions: Rc<HashSet<String>>,
    /// The words in the module of tests, and so also the names of those that this `cfg` leaves out.
    words: HashSet<String>,
}

impl Home {
    /// Equal for two builds that share the file.
    pub fn key(&self) -> (PathBuf, usize) {
        (self.path.clone(), self.at)
    }

    /// Whether a new test may have this name.
    pub fn is_free(&self, name: &str) -> bool {
        !self.functions.contains(name) && !self.words.contains(name)
    }
}

/// The homes in one crate.
pub struct Homes<'a> {
    workspace: &'a Workspace,
    subject: &'a Subject,
    known: BTreeMap<ModuleId, Result<Rc<Home>, String>>,
    /// For each file.
    texts: Vec<Rc<str>>,
    functions: Rc<HashSet<String>>,
    /// By their parent and their name.
    modules: HashMap<(ModuleId, &'a str), &'a Module>,
}

impl<'a> Homes<'a> {
    pub fn new(workspace: &'a Workspace, subject: &'a Subject) -> Self {
        let krate = &subject.krate;
        let functions = krate.functions.iter().map(|it| it.sig.ident.to_string());
        let keyed = |module: &'a Module| Some(((module.parent?, module.name.as_deref()?), module));
        Homes {
            workspace,
            subject,
            known: BTreeMap::new(),
            texts: krate
                .files
                .iter()
                .map(|it| it.text.as_str().into())
                .collect(),
            functions: Rc::new(functions.collect()),
            modules: krate.modules.iter().filter_map(keyed).collect(),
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

    /// The first module of tests in the module `id` that pathcov wrote, or else a new one.
    fn find(&self, id: ModuleId, path: PathBuf) -> Result<Home> {
        let krate = &self.subject.krate;
        let parent = &krate.modules[id.0];
        let text = &self.texts[parent.file.0];
        let around = std::iter::successors(parent.parent, |id| krate.modules[id.0].parent);
        let mut home = Home {
            path,
            text: text.clone(),
            at: before_indentation(text, parent.insert_at),
            depth: (around.take_while(|id| krate.modules[id.0].file == parent.file)).count(),
            edition: krate.edition,
            root_folder: krate.files[0].path.with_file_name(""),
            module: MODULE.to_owned(),
            is_new: true,
            functions: self.functions.clone(),
            words: HashSet::new(),
        };
        for number in 2.. {
            let Some(item) = declaration(parent, &home.module) else {
                break;
            };
            let child = self.modules.get(&(id, home.module.as_str()));
            if let Some(end) = child
                .filter(|it| it.file == parent.file)
                .map(|it| it.insert_at)
                && let Some(inside) = text.get(item.ident.span().byte_range().end..end)
                && let Some(format) = format_of(inside)
            {
                if format > FORMAT {
                    let (module, file) = (home.module, self.workspace.relative(&home.path));
                    return Err(usage!(
                        "`{module}` in {file} has format {format}, and this pathcov knows {FORMAT}; update it"
                    ));
                }
                (home.at, home.is_new) = (before_indentation(text, end), false);
                home.words = crate::text::words(inside).map(String::from).collect();
                break;
            }
            home.module = format!("{MODULE}_{number}");
        }
        Ok(home)
    }
}

/// The `mod` item called `name` in `parent`.
fn declaration<'a>(parent: &'a Module, name: &str) -> Option<&'a syn::ItemMod> {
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
