//! The unoptimised MIR of a whole crate, item by item.

use std::path::Path;

use anyhow::Result;
use itertools::Itertools;
use pathcov_drivers::proof::{
    Declared, ROOT_CONSTANT, WrittenFunctions, erased_frame, root_constants,
};
use pathcov_flow::edit::Edit;
use pathcov_flow::source::FileId;

use super::item::Item;
use super::places::number;
use super::syntax::{Body, Integer, last_segment};
use super::{parse, probes, standard};
use crate::project::CrateBuild;
use crate::prove::soundness::mir_text::{self, PRIMITIVES, Paths};
use crate::prove::survey::{Printed, at_root, print};
use crate::rustc::Diagnostic;

/// What rustc is asked to report, also in the code that the crate's macros make.
const LINTS: [&str; 2] = [
    "--force-warn=unsafe_code",
    "--force-warn=non_camel_case_types",
];

pub struct Program {
    pub items: Vec<Item>,
    pub source: Declared,
    pub paths: Paths,
    written: WrittenFunctions,
    /// Whether one of its items or type parameters is printed as one of std's is.
    imitates_std: bool,
    pub pointer_bits: u32,
    /// Whether rustc found `unsafe` code in it.
    pub has_unsafe: bool,
    /// See [`mir_text::digest`].
    pub digest: String,
}

/// What the text of a constant operand stands for.
pub enum Constant<'p> {
    /// Perhaps a number.
    Literal,
    Alias(&'p str),
    Computed(&'p Item),
    /// A const parameter: any value, but the same throughout a call.
    Parameter,
    Unknown,
}

impl Program {
    /// Has rustc print the crate with `edits`. `flags` choose the profile.
    pub fn compile(
        build: &CrateBuild,
        flags: &[String],
        edits: &[(FileId, Edit)],
        folder: &Path,
    ) -> Result<Result<Program, Vec<Diagnostic>>> {
        let source = build.declared();
        let renamed = root_constants(&build.krate).into_iter();
        let added = renamed.map(|it| (FileId(0), it));
        let added = added.chain([at_root(build, Self::prelude(source))]);
        let edits = [edits, &added.collect_vec()].concat();
        let flags = [flags, &LINTS.map(String::from)].concat();
        let Printed {
            mir,
            paths,
            warnings,
        } = match print(build, &flags, &edits, folder)? {
            Ok(printed) => printed,
            Err(diagnostics) => return Ok(Err(diagnostics)),
        };
        let mut program = Program::new(&mir, source.clone(), &build.compilation.cfg);
        if paths.imitates_macros {
            program.source.struct_paths.clear();
        }
        let misnamed = warnings
            .lines()
            .filter(|it| it.contains("non_camel_case_types"))
            .join("");
        let is_misnamed = |name: &&str| misnamed.contains(&format!("`{name}`"));
        Ok(Ok(Program {
            written: WrittenFunctions::new(&build.krate, &build.compilation.invocation.directory),
            has_unsafe: warnings.contains("unsafe_code"),
            imitates_std: paths.imitates_std || PRIMITIVES.iter().any(is_misnamed),
            paths,
            ..program
        }))
    }

    /// What must be added to a crate for its MIR to be read.
    pub fn prelude(source: &Declared) -> String {
        let names = [standard::NAMES, probes::NAMES, PRIMITIVES].concat();
        source.namesakes(names.into_iter()) + &erased_frame()
    }

    /// `cfg` is as rustc prints it.
    pub fn new(mir: &str, source: Declared, cfg: &str) -> Self {
        let (mut items, mut lines, mut is_repeated) = (Vec::new(), mir.lines(), false);
        while let Some(line) = lines.next() {
            if line.is_empty() || line.starts_with("//") {
                // A `const fn` is printed twice.
                is_repeated |= line == "// MIR FOR CTFE";
                continue;
            }
            let body = lines.by_ref().take_while(|&line| line != "}");
            let body = line.ends_with('{').then(|| body.collect_vec());
            let is_data = (line.strip_prefix("alloc").and_then(number))
                .is_some_and(|(_, rest)| rest.starts_with(" ("));
            if !is_data && !std::mem::take(&mut is_repeated) {
                items.push(Item::new(line, &body.unwrap_or_default(), items.len()));
            }
        }
        let width = cfg.split("target_pointer_width=\"").nth(1).and_then(number);
        Program {
            items,
            source,
            paths: Paths::default(),
            written: WrittenFunctions::default(),
            imitates_std: false,
            pointer_bits: width.map_or(usize::BITS, |(bits, _)| bits as u32),
            has_unsafe: false,
            digest: mir_text::digest(mir),
        }
    }

    /// An error says why no body can be read.
    pub fn check_names(&self) -> Result<(), String> {
        let reason = "a dependency or an item at the crate's root is named `std`, `core`, `alloc` or \
            as an integer type, or a type is named as a primitive";
        (!self.imitates_std)
            .then_some(())
            .ok_or_else(|| reason.into())
    }

    pub fn body(&self, item: &Item) -> Result<Body, String> {
        self.check_names()?;
        parse::body(self, item).map_err(|line| format!("its MIR is not understood at `{line}`"))
    }

    /// The same for an item that need not be one of the crate's written functions.
    pub fn any_body(&self, item: &Item) -> Result<Body, String> {
        let mut path = item.name();
        while last_segment(path).starts_with("{closure#") {
            path = path.rsplit_once("::").unwrap_or_default().0;
        }
        // MIR leaves out the modules of a function that has no namesake.
        let is_alone = || self.items.iter().filter(|it| it.is_function(path)).count() == 1;
        let is_function = self
            .items
            .iter()
            .any(|it| it.name() == path && it.is_function(path));
        let is_trimmed = self.written.has_free(path) && is_function && is_alone();
        Ok(Body {
            is_written: is_trimmed || self.written.has(path) && !self.may_be_in_body(path),
            ..self.body(item)?
        })
    }

    /// Whether `path` may be that of an item in the body of a function or a constant. Such a path is
    /// ambiguous: another block of that body, or a module or a type of its name, may hold a namesake.
    pub fn may_be_in_body(&self, path: &str) -> bool {
        let mut rests = self
            .items
            .iter()
            .filter_map(|it| path.strip_prefix(it.name()));
        rests.any(|rest| rest.starts_with("::"))
    }

    /// `text` is a constant operand in `user`.
    pub fn constant(&self, user: &Item, text: &str) -> Constant<'_> {
        let is_promoted = |name: &str| name.ends_with(']') && name.contains("::promoted[");
        if is_promoted(text) {
            let following = self.items[user.position + 1..].iter();
            let mut own = following.take_while(|it| is_promoted(it.name()));
            let found = own.find(|it| last_segment(it.name()) == last_segment(text));
            let found = found.filter(|it| it.is_short() && !is_promoted(user.name()));
            return found.map_or(Constant::Unknown, Constant::Computed);
        }
        let is_path = |it: char| it.is_alphanumeric() || "_:".contains(it);
        if !text.chars().all(is_path) || text.starts_with(char::is_numeric) {
            return Constant::Literal;
        }
        let owner = text.rsplit_once("::").map(|it| it.0);
        let is_associated = owner.is_some_and(|it| self.source.struct_paths.contains(it));
        let alike = self.items.iter().filter(|it| {
            it.header.starts_with("const ") && last_segment(it.name()) == last_segment(text)
        });
        // What an `impl` holds is used by its type's path, which a function may have too.
        let may_be_in_impl = alike.clone().any(|it| it.name().contains("<impl "));
        let is_sure = is_associated || owner.is_none() || !may_be_in_impl;
        let namesakes = alike.filter(|it| match is_associated {
            true => it.name().contains("<impl "),
            false => it.name() == text,
        });
        // Any other path may be that of an item in a body, or lead through an `extern crate`. Any
        // other bare name may be a const parameter that a macro declares.
        let is_in_module = |it| self.source.module_paths.contains(&format!("{it}::"));
        let is_item = (is_associated
            || owner.map_or(text.starts_with(ROOT_CONSTANT), is_in_module))
            && !self.may_be_in_body(text);
        match namesakes.collect_vec()[..] {
            [] if self.source.const_parameters.contains(text) => Constant::Parameter,
            [] => Constant::Literal,
            [item] if is_item && is_sure && !self.paths.may_be_foreign(text) => self.value_of(item),
            _ => Constant::Unknown,
        }
    }

    fn value_of<'p>(&self, item: &'p Item) -> Constant<'p> {
        let definition = item.header["const ".len() + item.name().len()..].strip_prefix(": ");
        let (ty, value) = definition
            .and_then(|it| it.split_once(" = "))
            .unwrap_or_default();
        match value.strip_prefix("const ") {
            _ if Integer::named(ty, self.pointer_bits).is_none() => Constant::Unknown,
            Some(other) => Constant::Alias(other),
            None if item.is_short() => Constant::Computed(item),
            None => Constant::Unknown,
        }
    }
}
