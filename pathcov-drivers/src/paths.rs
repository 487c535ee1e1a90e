//! Rewrites the absolute paths of generated code as the module that holds it can write them.

use std::collections::{HashMap, HashSet};

use pathcov_flow::names::{Def, ModuleId, Names, Namespace, escaped, standard};

use crate::template::HELPERS;

/// The short form of each path that has one in some module.
#[derive(Default)]
pub struct PathShortener {
    short: HashMap<String, String>,
    /// The names that are in scope there.
    reserved: HashSet<String>,
    /// Those of them that a variable would hide.
    values: HashSet<String>,
}

impl PathShortener {
    /// For code in a mirror, which reaches std only through the runtime.
    pub fn for_mirror() -> Self {
        let mut shortener = PathShortener::default();
        let runtime = pathcov_flow::RUNTIME;
        shortener.shorten("std".into(), format!("{runtime}::input::std"));
        shortener.shorten(HELPERS.into(), format!("{runtime}::input::helpers"));
        let block_on = format!("{runtime}::input::block_on");
        shortener.shorten(format!("{HELPERS}::block_on"), block_on);
        shortener
    }

    /// How a test in a child of `module`, with `use super::*`, can shorten paths.
    pub fn for_tests(names: &Names, module: ModuleId, has_std: bool) -> Self {
        let mut shortener = PathShortener::default();
        for name in names.scopes(module).flat_map(|scope| names.names_in(scope)) {
            for namespace in [Namespace::Type, Namespace::Value] {
                let paths = match names.in_scope(module, &name, namespace) {
                    Some(Def::Item(item)) => names
                        .ancestors(module)
                        .filter_map(|from| names.path(item, from))
                        .collect(),
                    Some(Def::Module(inner)) => {
                        let own = names.module(inner).source.name.as_ref();
                        let own = names.ancestors(inner).nth(1).zip(own);
                        Vec::from_iter(
                            own.and_then(|(parent, own)| names.path_in(parent, own, module)),
                        )
                    }
                    // `core::x` has only a part of `std::x`, and both resolve to the latter.
                    Some(Def::External(path)) if name.starts_with(char::is_uppercase) => vec![path],
                    _ => Vec::new(),
                };
                for path in paths {
                    shortener.shorten(path, escaped(&name));
                }
            }
            if !matches!(
                names.in_scope(module, &name, Namespace::Type),
                Some(Def::Module(_))
            ) || names.in_scope(module, &name, Namespace::Value).is_some()
            {
                shortener.values.insert(name.clone());
            }
            shortener.reserved.insert(name);
        }
        shortener.with_prelude(has_std)
    }

    /// For a module that imports nothing.
    pub fn for_prelude(has_std: bool) -> Self {
        PathShortener::default().with_prelude(has_std)
    }

    fn with_prelude(mut self, has_std: bool) -> Self {
        for (name, path) in standard::implicit(has_std) {
            if !self.is_reserved(name) {
                self.shorten(path.to_owned(), name.to_owned());
            }
        }
        self
    }

    pub fn shorten(&mut self, path: String, short: String) {
        self.short.entry(path).or_insert(short);
    }

    pub fn is_reserved(&self, name: &str) -> bool {
        self.reserved.contains(name)
    }

    pub fn may_be_value(&self, name: &str) -> bool {
        self.values.contains(name)
    }

    /// Replaces the longest known start of each path in `code`. String literals stay as they are.
    pub fn apply(&self, mut code: &str) -> String {
        let is_word = |c: char| c.is_alphanumeric() || c == '_' || c == '#';
        let mut out = String::new();
        while let Some(first) = code.chars().next() {
            let mut end = first.len_utf8();
            let mut replaced = None;
            if first == '"' {
                end = string_length(code);
            } else if is_word(first) {
                let starts_path =
                    !out.ends_with("::") && (!out.ends_with('.') || out.ends_with(".."));
                end = 0;
                loop {
                    end += code[end..]
                        .find(|c| !is_word(c))
                        .unwrap_or(code.len() - end);
                    if starts_path && let Some(short) = self.short.get(&code[..end]) {
                        replaced = Some((short, end));
                    }
                    match code[end..].strip_prefix("::") {
                        Some(rest) if rest.starts_with(is_word) => end += 2,
                        _ => break,
                    }
                }
            }
            match replaced {
                // `std::vec` is a macro as well as a module, and only the macro is in the prelude.
                Some((short, length)) if length == end || !is_prelude_macro(&code[..length]) => {
                    out.extend([short, &code[length..end]]);
                }
                _ => out.push_str(&code[..end]),
            }
            code = &code[end..];
        }
        out
    }
}

fn is_prelude_macro(path: &str) -> bool {
    path == "std::vec"
}

/// The length of the string literal that `code` starts with.
fn string_length(code: &str) -> usize {
    let mut characters = code.char_indices().skip(1);
    while let Some((index, character)) = characters.next() {
        match character {
            '"' => return index + 1,
            '\\' => drop(characters.next()),
            _ => {}
        }
    }
    code.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_starts_of_paths_are_shortened() {
        let mut shortener = PathShortener::default();
        for (path, short) in [("crate::a", "a"), ("crate::a::B", "B"), ("std::vec", "vec")] {
            shortener.shorten(path.into(), short.into());
        }
        let code =
            r#"crate::a::B::new(crate::a::C, crate::ab, "crate::a", std::vec![], std::vec::X)"#;
        assert_eq!(
            shortener.apply(code),
            r#"B::new(a::C, crate::ab, "crate::a", vec![], std::vec::X)"#
        );
    }
}
