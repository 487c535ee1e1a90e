//! Follows `mod` and `include!` from the crate root, and gathers modules and functions.

mod folder;
mod functions;
mod generated;
mod include;
mod initialisers;
mod named;
mod reload;
mod unfollowed;

use std::collections::{HashMap, HashSet, VecDeque};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::visit::Visit;
use syn::{Attribute, Item};

use self::folder::{Folder, path_attribute};
use self::functions::Parts;
pub(super) use self::generated::MacroBodies;
pub(crate) use self::initialisers::{LAZY_STATICS, deferred};
pub use self::named::Named;
use super::{
    Cfg, Crate, FileId, Hidden, Module, ModuleId, Owner, SourceFile, SourceMap, Unseen,
    function_names, normalise, parse,
};
use crate::graph::Region;
use crate::options::{Options, Placement};
use crate::tokens::last_name;

/// Attributes that make a function a test.
pub(super) const TEST_ATTRIBUTES: [&str; 5] =
    ["test", "bench", "rstest", "test_case", "quickcheck"];

#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error(transparent)]
    Root(#[from] std::io::Error),
    /// A `#[pathcov(…)]` that is wrong.
    #[error("{message}")]
    Attribute {
        path: PathBuf,
        line_text: String,
        region: Region,
        message: String,
    },
}

impl Crate {
    /// Reads the crate whose root file is `root`. Code that cannot be read is listed in `unseen`.
    pub fn load(name: &str, root: &Path, edition: u16, cfg: &Cfg) -> Result<Crate, LoadError> {
        Loader::new(name, edition, cfg).load(root)
    }

    /// Whether these attributes make an item test code, or leave it out with `skip`.
    pub(crate) fn leaves_out(&self, attrs: &[Attribute]) -> bool {
        let skips = |attr: &Attribute| {
            let mut options = Options::default();
            self.is_our_attribute(attr)
                && options.add_attribute(attr, Placement::Function).is_ok()
                && options.skip
        };
        attrs.iter().any(|attr| marks_test(attr) || skips(attr))
            || attrs.iter().any(|attr| attr.path().is_ident("cfg"))
                && !self.cfg.with_test(false).allows(attrs)
    }

    pub(crate) fn is_our_attribute(&self, attr: &Attribute) -> bool {
        self.attribute_names.contains(&last_name(attr.path()))
    }

    /// A crate with no items, from which a library looks as it does to its users.
    pub fn empty() -> Crate {
        let mut krate = Loader::new("", 2021, &Cfg::default()).krate;
        (krate.files).push(SourceFile::new(PathBuf::new(), String::new(), None));
        krate.modules.push(Module {
            name: None,
            parent: None,
            file: FileId(0),
            insert_at: 0,
            items: Vec::new(),
            spliced: HashSet::new(),
            constants: HashSet::new(),
        });
        krate
    }

    /// A crate of the items in `text`, which is in no file.
    pub fn of_text(text: String, edition: u16, cfg: &Cfg) -> Result<Crate, LoadError> {
        let mut loader = Loader::new("crate", edition, cfg);
        let file = SourceFile::new("/lib.rs".into(), text, None);
        loader.krate.files.push(file);
        loader.load_from(FileId(0))
    }
}

/// What an item inherits from where it stands.
#[derive(Clone)]
struct ItemContext {
    module: ModuleId,
    file: FileId,
    /// The start of the names of the functions here.
    path: String,
    folder: Folder,
    options: Options,
    is_test: bool,
    is_spliced: bool,
}

struct Loader<'a> {
    krate: Crate,
    cfg: &'a Cfg,
    cfg_without_test: Cfg,
    names: function_names::Unique,
    /// Those of the files read so far.
    paths: HashSet<PathBuf>,
    /// For each use of a file, in order: its text, if that has expansions.
    expanded: HashMap<PathBuf, VecDeque<Option<Rc<SourceMap>>>>,
}

type Loaded<T = ()> = Result<T, LoadError>;

impl<'a> Loader<'a> {
    fn new(name: &str, edition: u16, cfg: &'a Cfg) -> Self {
        Loader {
            krate: Crate {
                name: name.into(),
                edition,
                files: Vec::new(),
                modules: Vec::new(),
                functions: Vec::new(),
                unseen: Vec::new(),
                branchless: Vec::new(),
                cfg: cfg.clone(),
                item_calls: Vec::new(),
                out_dir: None,
                unfollowed_may_decide: false,
                attribute_names: vec!["pathcov".into()],
                macros: MacroBodies::default(),
                unfollowed: Vec::new(),
            },
            cfg,
            cfg_without_test: cfg.with_test(false),
            names: function_names::Unique::default(),
            paths: HashSet::new(),
            expanded: HashMap::new(),
        }
    }

    fn load(mut self, root: &Path) -> Loaded<Crate> {
        let file = self.read(&std::path::absolute(root)?, None)?;
        self.load_from(file)
    }

    fn load_from(mut self, file: FileId) -> Loaded<Crate> {
        let scope = ItemContext {
            module: ModuleId(0),
            file,
            path: self.krate.name.clone(),
            folder: Folder::beside(&self.krate.files[0].path),
            options: Options::default(),
            is_test: false,
            is_spliced: false,
        };
        self.file_module(None, None, scope)?;
        Ok(self.krate)
    }

    fn read(
        &mut self,
        path: &Path,
        declared_at: Option<(FileId, usize)>,
    ) -> std::io::Result<FileId> {
        let text = fs_err::read_to_string(path)?;
        let left = path.ancestors().filter(|it| it.ends_with(".."));
        let passed_folders = left
            .filter_map(|it| it.parent()?.canonicalize().ok())
            .collect();
        let (written, path) = (normalise(path), in_real_folder(path)?);
        let is_repeat = !self.paths.insert(path.clone());
        let redirect_at = declared_at.filter(|_| is_repeat || path != written);
        let map = self.expanded.get_mut(&path).and_then(|it| it.pop_front()?);
        let text = match &map {
            Some(map) => map.text.clone(),
            None => text.strip_prefix('\u{feff}').unwrap_or(&text).into(),
        };
        let file = SourceFile::new(path, text, redirect_at);
        self.krate.files.push(SourceFile {
            map,
            passed_folders,
            ..file
        });
        Ok(FileId(self.krate.files.len() - 1))
    }

    fn has_read(&self, path: &Path) -> bool {
        in_real_folder(path).is_ok_and(|path| self.paths.contains(&path))
    }

    /// The scope's file with `cfg` applied, or `None` if the build leaves it out or it is unseen.
    fn parse(&mut self, scope: &ItemContext) -> Option<syn::File> {
        let text = &self.krate.files[scope.file.0].text;
        match parse::file(text, self.krate.edition) {
            Ok(mut file) => self.cfg.configure(&mut file.attrs).then(|| {
                let lexed_as = file.items.first().map(|item| item.span().file());
                self.krate.files[scope.file.0].lexed_as = lexed_as.unwrap_or_default();
                self.cfg.strip(&mut file.items);
                file
            }),
            Err(error) => {
                let annotated = text.contains("pathcov") || scope.options.annotated;
                self.unseen(
                    scope,
                    error.span(),
                    format!("this file could not be parsed: {error}"),
                    annotated,
                    Hidden::InFile(scope.file),
                );
                None
            }
        }
    }

    fn unseen(
        &mut self,
        scope: &ItemContext,
        span: proc_macro2::Span,
        reason: String,
        annotated: bool,
        hidden: Hidden,
    ) {
        if !scope.is_test && !scope.options.skip {
            let file = &self.krate.files[scope.file.0];
            self.krate.unseen.push(Unseen {
                path: file.path.clone(),
                region: file.written_region(span.into()),
                reason,
                annotated,
                scope: scope.path.clone(),
                module: scope.module,
                hidden,
            });
        }
    }

    fn file_module(
        &mut self,
        name: Option<String>,
        parent: Option<ModuleId>,
        scope: ItemContext,
    ) -> Loaded {
        let insert_at = self.krate.files[scope.file.0].text.len();
        let (scope, items) = match self.parse(&scope) {
            Some(file) => (
                self.inside(&scope, &file.attrs, Placement::Group)?,
                file.items,
            ),
            None => (scope, Vec::new()),
        };
        self.module(name, parent, insert_at, scope, items)
    }

    fn module(
        &mut self,
        name: Option<String>,
        parent: Option<ModuleId>,
        insert_at: usize,
        scope: ItemContext,
        items: Vec<Item>,
    ) -> Loaded {
        let module = ModuleId(self.krate.modules.len());
        self.krate.modules.push(Module {
            name,
            parent,
            file: scope.file,
            insert_at,
            items: Vec::new(),
            spliced: HashSet::new(),
            constants: HashSet::new(),
        });
        self.items(&ItemContext { module, ..scope }, items)
    }

    fn items(&mut self, scope: &ItemContext, items: Vec<Item>) -> Loaded {
        for item in &items {
            if let Item::Use(import) = item {
                Renames(&mut self.krate.attribute_names).visit_item_use(import);
            }
        }
        for mut item in items {
            self.nested_items(scope, |finder| syn::visit::visit_item(finder, &item))?;
            match &mut item {
                Item::Fn(function) => {
                    self.function(scope, Owner::Free, Parts::of_free(function))?
                }
                Item::Impl(block) => self.impl_block(scope, Rc::new(block.clone()))?,
                Item::Trait(block) => self.trait_block(scope, Rc::new(block.clone()))?,
                Item::Mod(module) => self.submodule(scope, module)?,
                Item::Macro(call) => self.item_macro(scope, call)?,
                Item::Const(syn::ItemConst {
                    attrs, ident, expr, ..
                })
                | Item::Static(syn::ItemStatic {
                    attrs, ident, expr, ..
                }) => self.constant(scope, attrs, ident, expr)?,
                _ => {}
            }
            let module = &mut self.krate.modules[scope.module.0];
            let constants = constants_of(&item).into_iter().map(ToString::to_string);
            module.constants.extend(constants);
            module
                .spliced
                .extend(scope.is_spliced.then_some(module.items.len()));
            module.items.push(item);
        }
        Ok(())
    }

    /// The scope within an item that has these attributes.
    fn inside(
        &self,
        scope: &ItemContext,
        attrs: &[Attribute],
        placement: Placement,
    ) -> Loaded<ItemContext> {
        let (mut inner, mut has_own) = (scope.clone(), false);
        inner.is_test |= !self.cfg_without_test.allows(attrs);
        for attr in attrs {
            inner.is_test |= marks_test(attr);
            if self.krate.is_our_attribute(attr) {
                // An item's own attribute outweighs a `skip` around it.
                inner.options.skip &= std::mem::replace(&mut has_own, true);
                let added = inner.options.add_attribute(attr, placement);
                added.map_err(|error| self.attribute_error(scope.file, &error))?;
            }
        }
        Ok(inner)
    }

    fn attribute_error(&self, file: FileId, error: &syn::Error) -> LoadError {
        let shown = self.krate.files[file.0].show(error.span().into());
        LoadError::Attribute {
            path: shown.path().into(),
            line_text: shown.source().lines().next().unwrap_or_default().into(),
            region: shown.region,
            message: error.to_string(),
        }
    }

    fn submodule(&mut self, scope: &ItemContext, item: &mut syn::ItemMod) -> Loaded {
        let name = item.ident.unraw().to_string();
        let mut inner = self.inside(scope, &item.attrs, Placement::Group)?;
        inner.path = format!("{}::{name}", scope.path);
        let chosen = path_attribute(&item.attrs).map(|path| scope.folder.path.join(path));
        if let Some((braces, items)) = item.content.take() {
            inner.folder = Folder {
                path: chosen.unwrap_or_else(|| scope.folder.child(&name)),
                below: None,
            };
            let end = braces.span.close().byte_range().start;
            return self.module(Some(name), Some(scope.module), end, inner, items);
        }
        let named = scope.folder.child(&format!("{name}.rs"));
        let (path, below) = match chosen {
            Some(path) => (path, None),
            None if named.is_file() => (named, Some(name.clone())),
            None => (scope.folder.child(&name).join("mod.rs"), None),
        };
        let declared_at = (scope.file, item.span().byte_range().start);
        match self.read(&path, Some(declared_at)) {
            Ok(file) if self.is_ancestor(scope.module, file) => Ok(()),
            Ok(file) => {
                let folder = Folder {
                    below,
                    ..Folder::beside(&path)
                };
                self.file_module(
                    Some(name),
                    Some(scope.module),
                    ItemContext {
                        file,
                        folder,
                        ..inner
                    },
                )
            }
            Err(error) => {
                self.unseen(
                    &inner,
                    item.ident.span(),
                    error.to_string(),
                    inner.options.annotated,
                    Hidden::Elsewhere,
                );
                Ok(())
            }
        }
    }

    /// Whether `file` would contain itself. rustc rejects that, but may not have run yet.
    fn is_ancestor(&self, module: ModuleId, file: FileId) -> bool {
        let Crate { modules, files, .. } = &self.krate;
        std::iter::successors(Some(module), |module| modules[module.0].parent)
            .any(|module| files[modules[module.0].file.0].path == files[file.0].path)
    }
}

fn marks_test(attr: &Attribute) -> bool {
    TEST_ATTRIBUTES.contains(&last_name(attr.path()).as_str())
}

/// `path` with the links among its folders resolved. The file itself may still be one.
fn in_real_folder(path: &Path) -> std::io::Result<PathBuf> {
    let folder = fs_err::canonicalize(Folder::beside(path).path)?;
    Ok(folder.join(path.file_name().unwrap_or_default()))
}

/// The constant, or the variants, that an item declares.
fn constants_of(item: &Item) -> Vec<&syn::Ident> {
    match item {
        Item::Const(constant) => vec![&constant.ident],
        Item::Enum(declared) => declared
            .variants
            .iter()
            .map(|variant| &variant.ident)
            .collect(),
        _ => Vec::new(),
    }
}

/// Collects `other` from `use pathcov::pathcov as other`.
struct Renames<'a>(&'a mut Vec<String>);

impl Visit<'_> for Renames<'_> {
    fn visit_use_rename(&mut self, rename: &syn::UseRename) {
        if rename.ident == "pathcov" {
            self.0.push(rename.rename.to_string());
        }
    }
}
