//! A crate's sources as rustc sees them under one `cfg`.
//!
//! Syntax trees here have `cfg` and `cfg_attr` applied, in bodies too, and a span's `byte_range`
//! indexes its file's `text`. Spans belong to the thread that parsed them.

mod cfg;
mod cfg_macros;
pub mod declarations;
mod digest;
mod documentation;
mod function_names;
mod hash;
mod load;
mod map;
pub(crate) mod parse;
mod queries;
mod unparsed;

use std::collections::HashSet;
use std::ops::{Range, RangeInclusive};
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;

use crate::graph::Region;
use crate::options::Options;

pub use cfg::Cfg;
pub use digest::Tokens;
pub use hash::{shape, stable_hash};
pub(crate) use load::{LAZY_STATICS, deferred};
pub use load::{LoadError, Named};
pub use map::Shown;
pub(crate) use map::{Origin, SourceMap};
pub(crate) use parse::lex;
pub(crate) use unparsed::{decision_tokens, function_bodies};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize)]
pub struct FileId(pub usize);

/// The crate root is module 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ModuleId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FunctionId(pub usize);

pub struct Crate {
    pub name: String,
    pub edition: u16,
    /// The root comes first. A file that is used twice stands here twice.
    pub files: Vec<SourceFile>,
    pub modules: Vec<Module>,
    /// Every function with a body, nested ones too, but no test code. In source order.
    pub functions: Vec<Function>,
    pub unseen: Vec<Unseen>,
    /// Unseen code that is known to hold no decision. It matters only if the user names a function in it.
    pub(crate) branchless: Vec<Unseen>,
    pub(crate) cfg: Cfg,
    /// The macro calls that stand where an item does, but for those in test code or left out.
    pub(crate) item_calls: Vec<ItemCall>,
    /// Where the build script's output is.
    out_dir: Option<PathBuf>,
    /// One of the `unfollowed` files may hold a decision.
    pub(crate) unfollowed_may_decide: bool,
    /// `pathcov`, and whatever `use` has renamed it to.
    attribute_names: Vec<String>,
    macros: load::MacroBodies,
    /// The files that rustc read and that are not among `files`. Some are data.
    unfollowed: Vec<PathBuf>,
}

/// Code of the crate whose functions could not be read.
pub struct Unseen {
    /// Absolute.
    pub path: PathBuf,
    pub region: Region,
    pub reason: String,
    /// `#[pathcov]` stands in it or around it, or `Cargo.toml` names a function in it.
    pub annotated: bool,
    /// The start of the names of its functions.
    pub scope: String,
    pub(crate) module: ModuleId,
    pub(crate) hidden: Hidden,
}

pub(crate) struct ItemCall {
    pub file: FileId,
    pub module: ModuleId,
    /// The start of the names of its functions.
    pub scope: String,
    pub is_annotated: bool,
    /// With its attributes and its `;`.
    pub range: Range<usize>,
    pub attrs: Vec<syn::Attribute>,
    pub syntax: syn::Macro,
}

/// Where the text of unseen code is.
pub(crate) enum Hidden {
    InFile(FileId),
    /// In this call, and in the macros that it names.
    InMacro(syn::Macro),
    Elsewhere,
}

pub struct SourceFile {
    /// Absolute.
    pub path: PathBuf,
    /// Without a byte order mark, and with some macro calls expanded: see [`SourceFile::written`].
    pub text: String,
    /// Where the `mod` item starts that loads this file, if a mirror must point it at its copy:
    /// an earlier `mod` has loaded the file already, or this one goes through a linked folder.
    pub redirect_at: Option<(FileId, usize)>,
    /// The folders that its written path enters and leaves again by `..`.
    pub passed_folders: Vec<PathBuf>,
    /// For a build script's output: the arguments of the `include!` that names it.
    pub included_at: Option<(FileId, Range<usize>)>,
    /// What [`proc_macro2::Span::file`] says of its tokens.
    pub(crate) lexed_as: String,
    map: Option<Rc<SourceMap>>,
    /// The byte at which each line starts.
    line_starts: Vec<usize>,
}

impl SourceFile {
    fn new(path: PathBuf, text: String, redirect_at: Option<(FileId, usize)>) -> Self {
        let after_breaks = text.match_indices('\n').map(|(at, _)| at + 1);
        let line_starts = std::iter::once(0).chain(after_breaks).collect();
        SourceFile {
            path,
            text,
            redirect_at,
            passed_folders: Vec::new(),
            included_at: None,
            lexed_as: String::new(),
            map: None,
            line_starts,
        }
    }

    /// The line, counted from 1, that holds this byte.
    pub fn line_of(&self, offset: usize) -> u32 {
        self.line_starts.partition_point(|&start| start <= offset) as u32
    }

    /// The byte of the character at a line and a column, both counted from 1.
    pub fn offset_of(&self, line: usize, column: usize) -> Option<usize> {
        let start = *self.line_starts.get(line.checked_sub(1)?)?;
        let offsets = self.text[start..].char_indices().map(|(at, _)| start + at);
        offsets.chain([self.text.len()]).nth(column.checked_sub(1)?)
    }

    /// The text of these lines, counted from 1, without the last line break.
    pub fn lines(&self, lines: RangeInclusive<u32>) -> &str {
        let start_of = |index: u32| {
            self.line_starts
                .get(index as usize)
                .copied()
                .unwrap_or(self.text.len())
        };
        self.text[start_of(lines.start().saturating_sub(1))..start_of(*lines.end())]
            .trim_end_matches(['\r', '\n'])
    }
}

/// A place where items are declared: a `mod`, or the body of a function that has items.
pub struct Module {
    /// `None` for a function's body, which also sees every name of its parent.
    pub name: Option<String>,
    pub parent: Option<ModuleId>,
    pub file: FileId,
    /// Where in the file more items can be inserted.
    pub insert_at: usize,
    /// With those of `include!` and `cfg_if!`. An `Item::Mod` has no content: see `parent`.
    pub items: Vec<syn::Item>,
    /// The positions of the items that stand in such a macro, at any depth. It is known only by its name.
    pub spliced: HashSet<usize>,
    /// The names of its constants and of its enums' variants, which a pattern does not bind.
    pub(crate) constants: HashSet<String>,
}

pub struct Function {
    /// Unique in the crate: `krate::module::name`, `krate::Type::name`, `krate::<Type as Trait>::name`.
    pub name: String,
    pub module: ModuleId,
    pub file: FileId,
    pub owner: Owner,
    /// The whole item, with its attributes.
    pub range: Range<usize>,
    /// From the visibility to the closing brace.
    pub region: Region,
    pub attrs: Vec<syn::Attribute>,
    pub vis: syn::Visibility,
    pub sig: syn::Signature,
    pub block: syn::Block,
    pub options: Options,
    /// It is no `fn`, but the initialiser of a `static` or a `const`, made to look like one.
    pub is_initialiser: bool,
    /// See [`Module::spliced`].
    pub is_spliced: bool,
}

#[derive(Clone)]
pub enum Owner {
    Free,
    Impl(Rc<syn::ItemImpl>),
    /// A provided method.
    Trait(Rc<syn::ItemTrait>),
}

/// `path` with each `..` taken out by its text alone, without asking the file system.
pub fn normalise(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        if component != Component::ParentDir || !normal.pop() {
            normal.push(component);
        }
    }
    normal
}
