//! What a macro's name or path means in a module of the crate.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use syn::{Attribute, Item};

use super::definitions::{Definition, Import, Meaning, name_of};
use super::dependencies::Dependencies;
use super::rules::dependency_named;
use super::standard::{is_in_prelude, is_standard_crate};
use crate::source::{Crate, ModuleId};

const ROOT: ModuleId = ModuleId(0);

pub struct Names {
    pub dependencies: Dependencies,
    modules: Vec<Module>,
    /// The crate's own definitions, by name.
    definitions: HashMap<String, Vec<Rc<Definition>>>,
    /// The crates of `#[macro_use] extern crate`.
    preludes: Vec<String>,
}

#[derive(Default)]
struct Module {
    parent: Option<ModuleId>,
    /// It is a function's body, and sees the names of its parent.
    is_body: bool,
    /// The byte in the parent's file where its `mod` item stands.
    declared_at: usize,
    /// The macros in textual scope by name, each with the byte from which it is.
    textual: HashMap<String, Vec<(usize, Rc<Definition>)>>,
    /// The paths that `use` items give each name to.
    imports: HashMap<String, Vec<Vec<String>>>,
    globs: Vec<Vec<String>>,
    children: HashMap<String, ModuleId>,
}

impl Module {
    fn define(&mut self, at: usize, definition: Rc<Definition>) {
        let same_name = self.textual.entry(definition.name.clone());
        same_name.or_default().push((at, definition));
    }

    fn import(&mut self, Import { name, path }: Import) {
        match name {
            Some(name) => self.imports.entry(name).or_default().push(path),
            None => self.globs.push(path),
        }
    }

    fn imported_as(&self, name: &str) -> impl Iterator<Item = &Vec<String>> {
        self.imports.get(name).into_iter().flatten()
    }
}

/// The names that one look-up has tried in each module. Imports can form cycles, and globs often do.
type Tried = HashSet<(ModuleId, String)>;

/// Longer chains of renamed modules are taken for cycles.
const MAX_ALIASES: usize = 8;

/// Where a path leads.
#[derive(Clone)]
enum Place {
    Module(ModuleId),
    /// A dependency, and the path within it.
    Dependency(usize, Vec<String>),
    Standard,
}

impl Names {
    pub fn new(krate: &Crate, dependencies: Dependencies) -> Names {
        let mut names = Names {
            dependencies,
            modules: krate.modules.iter().map(|_| Module::default()).collect(),
            definitions: HashMap::new(),
            preludes: Vec::new(),
        };
        for (index, module) in krate.modules.iter().enumerate() {
            let entry = &mut names.modules[index];
            (entry.parent, entry.is_body) = (module.parent, module.name.is_none());
            if let (Some(parent), Some(name)) = (module.parent, &module.name) {
                let name = name.trim_start_matches("r#").to_owned();
                names.modules[parent.0]
                    .children
                    .insert(name, ModuleId(index));
            }
        }
        // A `#[macro_use]` module hands its macros to its parent, which comes before it.
        for (index, module) in krate.modules.iter().enumerate().rev() {
            for item in &module.items {
                names.declare(ModuleId(index), item);
            }
        }
        names
    }

    fn declare(&mut self, module: ModuleId, item: &Item) {
        match item {
            Item::Macro(call) => {
                let at = call.mac.bang_token.span.byte_range().start;
                for definition in Definition::in_item(call) {
                    let same_name = self.definitions.entry(definition.name.clone());
                    same_name.or_default().push(definition.clone());
                    self.modules[module.0].define(at, definition);
                }
            }
            Item::Mod(item) => {
                let Some(&child) = self.modules[module.0].children.get(&name_of(&item.ident))
                else {
                    return;
                };
                let at = item.mod_token.span.byte_range().start;
                self.modules[child.0].declared_at = at;
                if has_macro_use(&item.attrs) {
                    let inherited = self.modules[child.0].textual.clone();
                    for (_, definition) in inherited.into_values().flatten() {
                        self.modules[module.0].define(at, definition);
                    }
                }
            }
            Item::Use(item) => {
                for import in Import::in_tree(&item.tree) {
                    self.modules[module.0].import(import);
                }
            }
            Item::ExternCrate(item) => {
                if has_macro_use(&item.attrs) {
                    self.preludes.push(name_of(&item.ident));
                }
                // The new name of a crate is visible in every module.
                if let Some((_, alias)) = &item.rename {
                    self.modules[ROOT.0].import(Import {
                        name: Some(name_of(alias)),
                        path: vec![name_of(&item.ident)],
                    });
                }
            }
            _ => {}
        }
    }

    /// The macro that `path` names at the byte `at` of a module, in rustc's order of look-up.
    pub fn find(&self, module: ModuleId, at: usize, path: &[String]) -> Option<Meaning> {
        self.search(module, at, path, &mut Tried::new())
    }

    fn search(
        &self,
        module: ModuleId,
        at: usize,
        path: &[String],
        tried: &mut Tried,
    ) -> Option<Meaning> {
        let (name, modules) = path.split_last()?;
        if !modules.is_empty() {
            return match self.place(module, modules, MAX_ALIASES) {
                Some(place) => self.macro_in(place, name, tried),
                None => Some(Meaning::Opaque),
            };
        }
        self.textual(module, at, name)
            .or_else(|| {
                self.visible(module)
                    .find_map(|module| self.item(module, name, tried))
            })
            .or_else(|| {
                let mut crates = self
                    .preludes
                    .iter()
                    .filter_map(|name| self.dependencies.direct(name));
                crates.find_map(|dependency| self.dependencies.find(dependency, path))
            })
            .or_else(|| Meaning::standard(name).filter(|_| is_in_prelude(name)))
    }

    /// The macros of this name anywhere in the crate, for one whose scope could not be traced.
    pub fn anywhere(&self, name: &str) -> Option<Meaning> {
        Meaning::one_of(self.definitions.get(name)?)
    }

    fn textual(&self, module: ModuleId, at: usize, name: &str) -> Option<Meaning> {
        let module = &self.modules[module.0];
        let named = module.textual.get(name).into_iter().flatten();
        let above = named.filter(|(from, _)| *from < at);
        Meaning::latest(above.map(|(_, found)| found)).or_else(|| {
            let at = if module.is_body {
                at
            } else {
                module.declared_at
            };
            self.textual(module.parent?, at, name)
        })
    }

    /// A module, and those whose names it sees because it is a function's body.
    fn visible(&self, module: ModuleId) -> impl Iterator<Item = ModuleId> {
        std::iter::successors(Some(module), |module| {
            let module = &self.modules[module.0];
            module.parent.filter(|_| module.is_body)
        })
    }

    /// The macro that is an item of a module: imported into it, or exported from the crate's root.
    fn item(&self, module: ModuleId, name: &str, tried: &mut Tried) -> Option<Meaning> {
        if module == ROOT {
            let named = self.definitions.get(name).into_iter().flatten();
            if let Some(exported) = Meaning::one_of(named.filter(|found| found.is_exported)) {
                return Some(exported);
            }
        }
        if !tried.insert((module, name.to_owned())) {
            return None;
        }
        let importer = &self.modules[module.0];
        let mut named = importer.imported_as(name);
        let imported = named.find_map(|path| self.search(module, usize::MAX, path, tried));
        imported.or_else(|| {
            let globs = importer.globs.iter().filter(|_| !is_in_prelude(name));
            let mut places = globs.filter_map(|glob| self.place(module, glob, MAX_ALIASES));
            places.find_map(|place| self.macro_in(place, name, tried))
        })
    }

    fn macro_in(&self, place: Place, name: &str, tried: &mut Tried) -> Option<Meaning> {
        match place {
            Place::Module(module) => self.item(module, name, tried),
            Place::Standard => Meaning::standard(name),
            Place::Dependency(dependency, mut path) => {
                path.push(name.into());
                self.dependencies.find(dependency, &path)
            }
        }
    }

    /// The module or crate that `path` names in a module, through at most `aliases` imports.
    fn place(&self, module: ModuleId, path: &[String], aliases: usize) -> Option<Place> {
        let (first, rest) = path.split_first()?;
        let start = match first.as_str() {
            "crate" => Some(Place::Module(ROOT)),
            "self" | "super" => {
                self.step(Place::Module(self.visible(module).last()?), first, aliases)
            }
            _ => (self
                .visible(module)
                .find_map(|module| self.child(module, first, aliases)))
            .or_else(|| self.external(first))
            // In edition 2015, a `use` starts at the root.
            .or_else(|| self.child(ROOT, first, aliases)),
        };
        (rest.iter()).try_fold(start?, |place, name| self.step(place, name, aliases))
    }

    fn external(&self, name: &str) -> Option<Place> {
        if is_standard_crate(name) {
            return Some(Place::Standard);
        }
        let dependency = dependency_named(name).or(self.dependencies.direct(name))?;
        Some(Place::Dependency(dependency, Vec::new()))
    }

    fn step(&self, place: Place, name: &str, aliases: usize) -> Option<Place> {
        match place {
            Place::Module(module) => match name {
                "self" => Some(place),
                "super" => self
                    .visible(self.modules[module.0].parent?)
                    .last()
                    .map(Place::Module),
                _ => self
                    .child(module, name, aliases)
                    .or_else(|| self.external(name)),
            },
            Place::Dependency(dependency, mut path) => {
                path.push(name.into());
                Some(Place::Dependency(dependency, path))
            }
            Place::Standard => Some(Place::Standard),
        }
    }

    fn child(&self, module: ModuleId, name: &str, aliases: usize) -> Option<Place> {
        let parent = &self.modules[module.0];
        if let Some(&child) = parent.children.get(name) {
            return Some(Place::Module(child));
        }
        // `use anyhow::anyhow` imports a macro, and leaves the crate's name as it is.
        let path = parent.imported_as(name).find(|path| path[0] != name)?;
        self.place(module, path, aliases.checked_sub(1)?)
    }
}

fn has_macro_use(attributes: &[Attribute]) -> bool {
    (attributes.iter()).any(|attribute| attribute.path().is_ident("macro_use"))
}
