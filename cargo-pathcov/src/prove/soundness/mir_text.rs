//! Reads the text of rustc's MIR: its bodies, their statements, and the types of their places.

use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;
pub use pathcov_drivers::proof::PRIMITIVES;
use pathcov_drivers::proof::{Declared, is_reserved};
use serde::{Deserialize, Serialize};

use crate::cache::hash_of;
use crate::cargo::Compilation;
use crate::prove::symbol::unquoted;
use crate::rustc::mirror;

/// Casts that do not reinterpret memory.
const PLAIN_CASTS: &[&str] = &[
    "FloatToFloat",
    "FloatToInt",
    "IntToFloat",
    "IntToInt",
    "PointerCoercion",
    "Subtype",
];

/// The code of a function, of a closure or of a promoted constant.
pub struct Body<'a> {
    pub header: &'a str,
    /// With the labels of blocks, and without declarations.
    pub statements: Vec<&'a str>,
    /// The type of each, by its name.
    pub locals: HashMap<&'a str, &'a str>,
}

/// `_1 = operand as target (kind);`
pub struct Cast<'a> {
    pub operand: &'a str,
    pub target: &'a str,
    pub kind: &'a str,
}

pub fn bodies(text: &str) -> impl Iterator<Item = Body<'_>> {
    let mut lines = text.lines();
    std::iter::from_fn(move || {
        let header = lines.find(|line| line.starts_with("fn ") || is_promoted(line))?;
        let lines = lines.by_ref().take_while(|&line| line != "}");
        Some(Body::new(header, lines.map(str::trim_start)))
    })
}

pub fn is_promoted(header: &str) -> bool {
    header.starts_with("const ") && header.contains("::promoted[")
}

impl<'a> Body<'a> {
    fn new(header: &'a str, lines: impl Iterator<Item = &'a str>) -> Self {
        let parameters = (1..).map_while(|number| {
            let name = format!("_{number}: ");
            let mut found = header.match_indices(&name);
            let (at, _) = found.find(|&(at, _)| header[..at].ends_with(['(', ' ']))?;
            let rest = &header[at..];
            rest[..outside(rest, &[",", ")"])?].split_once(": ")
        });
        let (mut locals, mut statements): (HashMap<_, _>, _) = (parameters.collect(), Vec::new());
        for line in lines {
            if let Some(local) = line.strip_prefix("let ") {
                let local = local.trim_start_matches("mut ").trim_end_matches(';');
                locals.extend(local.split_once(": "));
            } else if !line.starts_with("debug ") && !line.starts_with("scope ") {
                statements.push(line);
            }
        }
        Body {
            header,
            statements,
            locals,
        }
    }

    /// Every word of the header that may be its function's name. MIR does not print symbols, so
    /// namesakes are not told apart.
    pub fn names(&self) -> impl Iterator<Item = &'a str> {
        let header = self.header;
        let ends = ["(", "::{", "::promoted["].into_iter();
        let befores =
            ends.flat_map(move |end| header.match_indices(end).map(move |(at, _)| &header[..at]));
        befores.filter_map(|before| before.rsplit([' ', ':', '#']).next())
    }

    /// The type of the place that `text` ends with, or of a reference, pointer or array that leads
    /// to it. A variant of an enum counts as a tuple.
    pub fn type_of(&self, text: &'a str) -> Option<&'a str> {
        if !text.ends_with([')', ']']) {
            return self.locals.get(&text[text.rfind('_')?..]).copied();
        }
        let mut depth = 0;
        let open = text.rfind(|it| {
            depth += i32::from(")]".contains(it)) - i32::from("([".contains(it));
            depth == 0
        })?;
        let inside = &text[open + 1..text.len() - 1];
        match (inside.strip_prefix('*'), outside(inside, &[": ", " as "])) {
            _ if text.ends_with(']') => self.type_of(&text[..open]),
            (Some(pointer), _) => self.type_of(pointer),
            (None, at) => Some(inside[at?..].strip_prefix(": ").unwrap_or("(_)")),
        }
    }

    /// Each place whose field `statement` names, at the end of the text before it, with its type if
    /// that can be read.
    pub fn owners_of_fields(
        &self,
        statement: &'a str,
    ) -> impl Iterator<Item = (&'a str, Option<&'a str>)> {
        statement.match_indices(": ").filter_map(move |(at, _)| {
            let before = statement[..at].trim_end_matches(|it: char| it.is_ascii_digit());
            let place = before.strip_suffix('.').filter(|_| before.len() < at)?;
            Some((place, self.type_of(place)))
        })
    }
}

impl<'a> Cast<'a> {
    /// The cast of `statement`, unless it has none or one that is known to keep its value's meaning.
    pub fn doubtful(statement: &'a str) -> Option<Self> {
        let (before, kind) = statement.strip_suffix(");")?.rsplit_once(" (")?;
        let kind = kind.split('(').next()?;
        if !kind.starts_with(char::is_uppercase) || PLAIN_CASTS.contains(&kind) {
            return None;
        }
        let at = outside(before, &[" as "]).or(before.rfind(" as "))?;
        Some(Cast {
            operand: &before[..at],
            target: &before[at + " as ".len()..],
            kind,
        })
    }
}

/// The path of the type behind any references, pointers and arrays, and what follows that path.
pub fn head(ty: &str) -> (&str, &str) {
    let layers = ["&", "[", "mut ", "*const ", "*mut "];
    match layers.iter().find_map(|layer| ty.strip_prefix(layer)) {
        Some(inner) => head(inner),
        None => {
            let end = ty.find(|it: char| !it.is_alphanumeric() && !"_:#".contains(it));
            ty.split_at(end.unwrap_or(ty.len()))
        }
    }
}

/// Whether the place at the end of `text` lies in a field whose type has no arguments, so that no
/// instance changes it.
pub fn is_in_concrete_field(text: &str) -> bool {
    // Each place starts at a local, so what follows the last one belongs to this place alone.
    let is_local = |&(at, _): &(usize, &str)| {
        text[..at].ends_with(['(', ' ', '*', '&', '['])
            && text[at + 1..].starts_with(|it: char| it.is_ascii_digit())
    };
    let Some((start, _)) = text.rmatch_indices('_').find(is_local) else {
        return false;
    };
    text[start..].split(": ").skip(1).any(|ty| {
        let (path, rest) = head(ty);
        path.contains("::") && ty.starts_with(path) && rest.starts_with(").")
    })
}

/// What tells apart the paths in the MIR of a crate that has [`Declared::namesakes`].
#[derive(Default, Serialize, Deserialize)]
pub struct Paths {
    /// The paths that can only be those of the crate's structs.
    pub structs: BTreeSet<String>,
    pub other_crates: BTreeSet<String>,
    /// See [`Declared::extern_crates`].
    pub extern_crates: BTreeSet<String>,
    /// A path that starts as those of std's items do may be another's.
    pub imitates_std: bool,
    /// An attribute may have changed an item that seems to be as it is written.
    pub imitates_macros: bool,
}

impl Paths {
    pub fn new(source: &Declared, compilation: &Compilation, mir: &str) -> Self {
        let headers = mir.lines().filter_map(|line| {
            let mut keywords = ["fn ", "const ", "static mut ", "static "].into_iter();
            keywords.find_map(|it| line.strip_prefix(it))
        });
        let names = headers
            .map(|it| head(it).0)
            .filter(|it| !it.ends_with("::"));
        let bodies: BTreeSet<_> = names.map(|it| it.trim_end_matches(':')).collect();
        // A body may declare a union, under the path that a module of its name gives a struct.
        let is_sure = |path: &&String| {
            (path.match_indices("::")).all(|(at, _)| !bodies.contains(&path[..at]))
        };
        Paths {
            structs: source
                .struct_paths
                .iter()
                .filter(is_sure)
                .cloned()
                .collect(),
            other_crates: compilation.other_crates.clone(),
            extern_crates: source.extern_crates.clone(),
            imitates_macros: false,
            // An item in a body has the path of its function or its constant.
            imitates_std: (bodies.iter()).any(|it| it.split("::").next().is_some_and(is_reserved)),
        }
    }

    /// MIR leaves out the crate's own name, so a path in a module that has another crate's name
    /// may be that crate's.
    pub fn may_be_foreign(&self, path: &str) -> bool {
        let mut modules = path.rsplit("::").skip(1);
        is_standard(path)
            || modules.any(|it| self.extern_crates.contains(it.trim_start_matches("r#")))
            || (path.split_once("::")).is_some_and(|it| self.other_crates.contains(it.0))
    }

    /// MIR prints a union as it does a struct, so any type may be one but a tuple, a closure, one
    /// of std's and one of the crate's structs.
    pub fn may_be_a_union(&self, ty: &str) -> bool {
        let (path, rest) = head(ty);
        let is_anonymous = path.is_empty() && rest.starts_with(['(', '{']);
        let is_own = self.structs.contains(path) && !self.may_be_foreign(path);
        !is_anonymous && !is_own && (self.imitates_std || !is_standard(path))
    }
}

/// Why no rule can rely on this text of a crate's MIR, if none can.
pub fn fault_of(mir: &str) -> Option<&'static str> {
    let is_abridged = |line: &str| {
        let plain = (line.replace(r"\\", "").replace("\\\"", "")).replace("'\"'", "");
        !line.contains('│') && plain.split('"').step_by(2).any(|code| code.contains("..."))
    };
    if mir.lines().flat_map(places).any(has_stray_bracket) {
        Some("the path of a source file has a stray bracket or a quote")
    } else if mir.contains(&mirror::mark()) {
        Some("the crate includes its own source as text, which probes change")
    } else if (mir.lines()).any(|line| line.contains("...") && is_abridged(line)) {
        Some("rustc has left out part of a type, as under a low `type_length_limit`")
    } else {
        None
    }
}

/// MIR names an `impl`, a closure or a future by its place, as in `src/lib.rs:1:2: 3:4`.
fn places(line: &str) -> impl Iterator<Item = &str> {
    let code = &line[..line.find(['"', '│']).unwrap_or(line.len())];
    let markers = ["<impl at ", "closure@", "block@"].into_iter();
    let starts = markers.flat_map(|it| code.match_indices(it).map(|(at, it)| at + it.len()));
    starts.map(|start| {
        let rest = &line[start..];
        let is_end = |&(at, _): &(usize, _)| {
            let before = rest[..at].trim_end_matches(|it: char| it.is_ascii_digit());
            before.len() < at && before.ends_with(':')
        };
        &rest[..(rest.match_indices(": ").find(is_end)).map_or(rest.len(), |it| it.0)]
    })
}

/// Such a place would hide where a name ends.
fn has_stray_bracket(file: &str) -> bool {
    file.contains(['<', '>', '"'])
        || outside(file, &[")", "]", "}"]).is_some()
        || outside(&format!("{file}\n"), &["\n"]).is_none()
}

/// A hash of `mir`, without the places by which closures and `impl`s are named.
pub fn digest(mir: &str) -> String {
    // Text stays whole: it may hold a place too, as `concat!(file!(), ":", line!())` does.
    let lines = mir.lines().map(|line| {
        let start = line.find(['"', '│']).unwrap_or(line.len());
        let end = line.rfind('"').filter(|_| !line.contains('│'));
        let (before, rest) = line.split_at(start);
        let (text, after) = rest.split_at(end.map_or(rest.len(), |end| end - start));
        (without_places(before), text, without_places(after))
    });
    hash_of(&lines.collect_vec())
}

/// Whether a constant or a static may hold a `Location`, whose value MIR does not show. That takes a
/// call, which leads to `Location::caller` in this crate or in another.
pub fn may_fold_a_location(mir: &str, has_dependencies: bool) -> bool {
    // rustc promotes a range to a constant by this call.
    let is_range = |line: &str| {
        let callee = line.split_once(" = ").map(|it| head(it.1).0);
        matches!(
            callee,
            Some("RangeInclusive::" | "std::ops::RangeInclusive::")
        ) && line.contains(">::new(")
    };
    let mut is_constant = false;
    let is_called_early = |line: &str| {
        if line.starts_with(|it| it != ' ') {
            is_constant = line.ends_with(" = {");
        }
        is_constant && line.contains(") -> ") && !is_range(line)
    };
    (has_dependencies || mir.contains("::caller(")) && mir.lines().any(is_called_early)
}

/// `line` without the numbers of each `file.rs:1:2: 3:4`.
fn without_places(line: &str) -> String {
    let is_in_place = |it: char| it.is_ascii_digit() || ": ".contains(it);
    let mut pieces = line.split(".rs:");
    let first = pieces.next().into_iter();
    first
        .chain(pieces.map(|it| it.trim_start_matches(is_in_place)))
        .join("")
}

/// Whether `path` starts as those of std's items do.
pub fn is_standard(path: &str) -> bool {
    (["std::", "core::", "alloc::"].iter()).any(|root| path.starts_with(root))
}

/// Where the first of `patterns` stands in `text`, outside all brackets that open in it. An arrow's `>` is none.
pub fn outside(text: &str, patterns: &[&str]) -> Option<usize> {
    let mut depth = 0;
    unquoted(text).find_map(|(at, character)| {
        if character == '>' && text[..at].ends_with('-') {
            return None;
        }
        if depth == 0 && patterns.iter().any(|it| text[at..].starts_with(it)) {
            return Some(at);
        }
        let closes = ")]}>".contains(character);
        depth += i32::from("([{<".contains(character)) - i32::from(closes);
        None
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dots_are_a_fault_only_in_a_type() {
        assert_eq!(
            fault_of(r#"_1 = f(const '"', const "a\\", const "\"...") -> bb1;"#),
            None
        );
        assert_eq!(fault_of("    00 00 00 │ ..."), None);
        assert!(fault_of(r#"_1 = f(const "a", g::<fn() -> ...>, const "b")"#).is_some());
    }

    #[test]
    fn a_file_name_is_a_fault_only_if_its_brackets_do_not_pair() {
        let has_fault = |file| fault_of(&format!("const <impl at {file}:1:1: 1:7>::A")).is_some();
        let files = ["Bob's (x86)/a.rs", "o(d.rs", "o>d.rs", "o)(d.rs"];
        assert_eq!(files.map(has_fault), [false, true, true, true]);
    }

    #[test]
    fn a_digest_has_the_places_in_strings_and_no_others() {
        let of = |[a, b, c]: [u8; 3]| {
            digest(&format!(
                r#"f::<{{closure@a.rs:{a}:1}}>(const "a.rs:{b}", {{closure@a.rs:{c}:1}})"#
            ))
        };
        assert_eq!(of([1, 1, 1]), of([2, 1, 2]));
        assert_ne!(of([1, 1, 1]), of([1, 2, 1]));
    }

    #[test]
    fn the_owner_of_each_field_is_found() {
        let text = "fn f(_1: &[U<T, u8>], _2: Option<(u8, u8)>) -> u8 {\n    let mut _3: S;\n}\n";
        let body = bodies(text).next().unwrap();
        let statement = "((_3.0: V<T>).1: u8) = Add(((*_1)[_4].0: u8), ((_2 as Some).0: u8));";
        assert_eq!(
            Vec::from_iter(body.owners_of_fields(statement).map(|it| it.1)),
            ["S", "V<T>", "&[U<T, u8>]", "(_)"].map(Some)
        );
    }
}
