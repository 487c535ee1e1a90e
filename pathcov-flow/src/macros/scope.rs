//! The macros that are visible at one place in a body, and what a call there does.

use syn::{Item, Macro, Stmt};

use super::Effect;
use super::definitions::{Definition, Import, Meaning, name_of};
use super::exits::{Exits, exits_of};
use super::names::Names;
use super::standard::{Standard, evaluated};
use crate::source::ModuleId;

pub struct Scope<'a> {
    names: &'a Names,
    module: ModuleId,
    /// The byte where the function starts.
    at: usize,
    /// What the blocks around this place declare, innermost last.
    locals: Vec<Local>,
}

enum Local {
    Definition(String, Meaning),
    Import(Import),
}

impl<'a> Scope<'a> {
    pub(super) fn new(names: &'a Names, module: ModuleId, at: usize) -> Scope<'a> {
        Scope {
            names,
            module,
            at,
            locals: Vec::new(),
        }
    }

    /// Enters a block, whose imports hold from its start. The result is for [`Scope::close`].
    pub fn open(&mut self, statements: &[Stmt]) -> usize {
        let outer = self.locals.len();
        for statement in statements {
            if let Stmt::Item(Item::Use(item)) = statement {
                let imports = Import::in_tree(&item.tree);
                self.locals.extend(imports.into_iter().map(Local::Import));
            }
        }
        outer
    }

    pub fn close(&mut self, outer: usize) {
        self.locals.truncate(outer);
    }

    /// Passes an item in a block.
    pub fn declare(&mut self, item: &Item) {
        if let Item::Macro(item) = item {
            let definitions = Definition::in_item(item);
            for Definition { name, .. } in definitions.iter().map(AsRef::as_ref) {
                let latest =
                    Meaning::latest(definitions.iter().filter(|found| found.name == *name));
                self.locals
                    .extend(latest.map(|meaning| Local::Definition(name.clone(), meaning)));
            }
        }
    }

    pub fn effect(&mut self, call: &Macro) -> Effect {
        if let Meaning::Standard(Standard::Evaluates(format_string, ending)) =
            self.meaning(call, None)
        {
            return evaluated(&call.tokens, format_string, ending)
                .map_or(Effect::Unsettled, |(arguments, ending)| {
                    Effect::Evaluates(arguments, ending)
                });
        }
        let Some(Exits {
            falls_through,
            mut jumps,
            ..
        }) = exits_of(call, self)
        else {
            return Effect::Unsettled;
        };
        match jumps.pop_first() {
            None => Effect::Stays,
            // One decision has two outcomes, and this would need more.
            Some(_) if !jumps.is_empty() => Effect::Unsettled,
            Some(jump) if falls_through => Effect::MayLeave(jump),
            Some(jump) => Effect::Leaves(jump),
        }
    }

    /// Whether a call may leave, and otherwise stands for a place.
    pub fn may_leave_as_place(&mut self, call: &Macro) -> bool {
        exits_of(call, self).is_some_and(|exits| exits.is_place && !exits.jumps.is_empty())
    }

    /// What a call names, if it stands in the expansion of a macro of the dependency `within`.
    pub(super) fn meaning(&self, call: &Macro, within: Option<usize>) -> Meaning {
        let path: Vec<String> = (call.path.segments.iter())
            .map(|segment| name_of(&segment.ident))
            .collect();
        // Under `#[macro_export(local_inner_macros)]`, a bare name is one of the same crate.
        let at_home = || self.names.dependencies.find(within?, &path);
        self.find(&path, self.locals.len())
            .or_else(|| self.find_in_globs(&path))
            .or_else(at_home)
            .or_else(|| self.names.anywhere(path.last()?))
            .unwrap_or(Meaning::Opaque)
    }

    /// Looks a path up among the first `locals` declarations of the body, and then outside it.
    fn find(&self, path: &[String], locals: usize) -> Option<Meaning> {
        let mut inner_first = self.locals[..locals].iter().enumerate().rev();
        let local = inner_first.find_map(|(index, local)| match local {
            Local::Definition(name, meaning) if path == [name.as_str()] => Some(meaning.clone()),
            Local::Import(import) if import.binds(&path[0]) => {
                self.find(&[&import.path, &path[1..]].concat(), index)
            }
            _ => None,
        });
        local.or_else(|| self.names.find(self.module, self.at, path))
    }

    fn find_in_globs(&self, path: &[String]) -> Option<Meaning> {
        self.locals.iter().rev().find_map(|local| match local {
            Local::Import(glob) if glob.name.is_none() => {
                let found = self.find(&[&glob.path, path].concat(), self.locals.len());
                // Most globs in a body are of an enum, which is no module that can be read.
                found.filter(|meaning| !matches!(meaning, Meaning::Opaque))
            }
            _ => None,
        })
    }
}
