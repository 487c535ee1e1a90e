//! A crate's sources as rustc sees them under one `cfg`.
//!
//! Syntax trees here have `cfg` and `cfg_attr` applied, in bodies too, and a span's `byte_range`
//! indexes its file's `text`. Spans belong to the thread that parsed them.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use crate::graph::Region;
use crate::options::Options;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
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
}

pub struct SourceFile {
    /// Absolute.
    pub path: PathBuf,
    /// Without a byte order mark.
    pub text: String,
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
}

#[derive(Clone)]
pub enum Owner {
    Free,
    Impl(Rc<syn::ItemImpl>),
    /// A provided method.
    Trait(Rc<syn::ItemTrait>),
}

/// The `cfg` options that are set, as `rustc --print cfg` lists them.
#[derive(Clone, Debug, Default)]
pub struct Cfg;

impl Cfg {
    /// Reads lines such as `unix` and `feature="std"`.
    pub fn parse(_lines: &str) -> Cfg {
        Cfg
    }
}

#[derive(Debug, thiserror::Error)]
#[error("")]
pub struct LoadError;

impl Crate {
    pub fn load(_name: &str, _root: &Path, _edition: u16, _cfg: &Cfg) -> Result<Crate, LoadError> {
        todo!()
    }
}
