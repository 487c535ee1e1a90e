//! The functions that stand in a crate's text just as rustc compiles them, by their names in MIR.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use pathcov_flow::names::name;
use pathcov_flow::source::{Crate, normalise};

use super::attributes::{are_plain, plain_modules};
use super::declared::items;

/// It has none that an attribute may change or remove, since a macro could then take its path.
#[derive(Default)]
pub struct WrittenFunctions {
    /// The paths of those that are items of modules.
    free: HashSet<String>,
    /// Their own names.
    free_names: HashSet<String>,
    /// The file, line and column of each method's `impl`, and its name.
    methods: HashSet<(PathBuf, String, String)>,
    /// Where rustc runs, and so where its paths start.
    directory: PathBuf,
}

impl WrittenFunctions {
    pub fn new(krate: &Crate, directory: &Path) -> Self {
        let (is_plain, mut written) = (plain_modules(krate), WrittenFunctions::default());
        written.directory = directory.into();
        for (module, path, item) in items(krate).filter(|it| is_plain[it.0.0]) {
            match item {
                syn::Item::Fn(it) if are_plain(&it.attrs) => {
                    written.free_names.insert(name(&it.sig.ident));
                    written.free.insert(path + &name(&it.sig.ident));
                }
                syn::Item::Impl(block) if are_plain(&block.attrs) => {
                    let file = &krate.files[krate.modules[module.0].file.0];
                    let start = block.impl_token.span.byte_range().start;
                    let before = file.text.get(..start).and_then(|it| it.rsplit('\n').next());
                    let column = before.unwrap_or_default().chars().count() + 1;
                    let place = format!("{}:{column}", file.line_of(start));
                    for item in &block.items {
                        if let syn::ImplItem::Fn(it) = item
                            && are_plain(&it.attrs)
                        {
                            (written.methods).insert((
                                file.path.clone(),
                                place.clone(),
                                name(&it.sig.ident),
                            ));
                        }
                    }
                }
                _ => {}
            }
        }
        written
    }

    /// Whether an item of a module among them has this own name.
    pub fn has_free(&self, name: &str) -> bool {
        self.free_names.contains(name)
    }

    /// Whether one of them has MIR's `path`. So may an item in a body.
    pub fn has(&self, path: &str) -> bool {
        let method = || {
            let (place, name) = path.split_once("<impl at ")?.1.split_once(">::")?;
            let start = place.rsplit_once(": ")?.0;
            let (column, line, file) = start.rsplitn(3, ':').collect_tuple()?;
            let file = normalise(&self.directory.join(file));
            Some((file, format!("{line}:{column}"), name.to_owned()))
        };
        self.free.contains(path) || method().is_some_and(|it| self.methods.contains(&it))
    }
}
