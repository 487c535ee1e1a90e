//! The functions that stand in a crate's text just as rustc compiles them, by their names in MIR.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use itertools::Itertools;
use pathcov_flow::names::name;
use pathcov_flow::source::{Crate, ModuleId};

use super::declared::items;
use super::privacy::{are_plain, is_in_plain_modules};

/// It has none that an attribute may change or remove, since a macro could then take its path.
#[derive(Default)]
pub struct WrittenFunctions {
    /// The paths of those that are items of modules.
    free: HashSet<String>,
    /// The file of each method, by the line of its `impl` and its name.
    methods: HashMap<(u32, String), Vec<PathBuf>>,
}

impl WrittenFunctions {
    pub fn new(krate: &Crate) -> Self {
        let modules = (0..krate.modules.len()).map(|it| is_in_plain_modules(krate, ModuleId(it)));
        let (is_plain, mut written) = (modules.collect_vec(), WrittenFunctions::default());
        for (module, path, item) in items(krate).filter(|it| is_plain[it.0.0]) {
            match item {
                syn::Item::Fn(it) if are_plain(&it.attrs) => {
                    written.free.insert(path + &name(&it.sig.ident));
                }
                syn::Item::Impl(block) if are_plain(&block.attrs) => {
                    let file = &krate.files[krate.modules[module.0].file.0];
                    let line = file.line_of(block.impl_token.span.byte_range().start);
                    for item in &block.items {
                        if let syn::ImplItem::Fn(it) = item
                            && are_plain(&it.attrs)
                        {
                            let files = written.methods.entry((line, name(&it.sig.ident)));
                            files.or_default().push(file.path.clone());
                        }
                    }
                }
                _ => {}
            }
        }
        written
    }

    /// Whether MIR's `path` is that of one of them, or of a closure in one.
    pub fn has(&self, path: &str) -> bool {
        if let Some((outer, last)) = path.rsplit_once("::")
            && last.starts_with("{closure#")
        {
            return self.has(outer);
        }
        let is_method = || {
            let (place, name) = path.split_once("<impl at ")?.1.split_once(">::")?;
            let (_, line, file) = place.rsplit_once(": ")?.0.rsplitn(3, ':').collect_tuple()?;
            let files = self.methods.get(&(line.parse().ok()?, name.to_owned()))?;
            files.iter().find(|it| it.ends_with(file))
        };
        self.free.contains(path) || is_method().is_some()
    }
}
