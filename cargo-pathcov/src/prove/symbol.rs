//! What the symbol of a function's instance says of it, in rustc's v0 mangling.

/// An instance of a function: the function, with all its type arguments.
#[derive(Clone, Copy)]
pub struct Symbol<'a>(&'a str);

/// Functions of one module and those below it, by name. No names stands for all of them.
pub type Functions = (&'static str, &'static [&'static str]);

impl<'a> Symbol<'a> {
    /// `name` is as the IR has it.
    pub fn new(name: &'a str) -> Self {
        Symbol(name.trim_matches(['@', '"']))
    }

    /// Whether its path, or that of a type or trait in its arguments, has this segment.
    pub fn mentions(self, segment: &str) -> bool {
        self.0.contains(&format!("{}{segment}", segment.len()))
    }

    /// Whether it is the body of a closure or of a future.
    pub fn is_closure(self) -> bool {
        self.0.starts_with("_RNC")
    }

    /// The path of the module that has its code, perhaps with more segments. For a method that is
    /// the module of the `impl`, which the demangled name leaves out, or that of the trait.
    pub fn home(self) -> Option<String> {
        let (mut rest, mut segments) = (self.0.strip_prefix("_R")?, 0);
        loop {
            let (tag, after) = rest.split_at_checked(1)?;
            (rest, segments) = match tag {
                "N" => (after.get(1..)?, segments + 1),
                "I" => (after, 0),
                "M" | "X" => (without_disambiguator(after)?, 0),
                "Y" => return Some(self.provided_for()?.1),
                "C" => return identifiers(after, segments + 1),
                _ => return None,
            };
        }
    }

    /// The `Self` type, if this is a trait's own code for a method.
    pub fn inheriting_type(self) -> Option<String> {
        let mut rest = self.0.strip_prefix("_R")?;
        while let Some(after) =
            (rest.strip_prefix('I')).or_else(|| rest.strip_prefix('N')?.get(1..))
        {
            rest = after;
        }
        rest.starts_with('Y').then(|| self.implementing_type())?
    }

    /// The `Self` type, if this is a trait's method, whether an `impl` or the trait has its code.
    pub fn implementing_type(self) -> Option<String> {
        Some(self.provided_for()?.0)
    }

    /// The name of the function, or of the one that a closure is in.
    pub fn function_name(self) -> Option<String> {
        let text = self.demangled()?;
        let outside = with_depths(&text).filter(|&(.., depth)| depth == 0);
        let outside: String = outside.map(|(_, character, _)| character).collect();
        let mut segments = outside.rsplit("::");
        let name = segments.find(|segment| !segment.is_empty() && !segment.starts_with('{'))?;
        Some(name.to_owned())
    }

    pub fn is_among(self, list: &[Functions]) -> bool {
        let Some(home) = self.home() else {
            return false;
        };
        let mut modules = list.iter().filter(|(module, _)| is_within(&home, module));
        modules.any(|(_, names)| {
            names.is_empty() || (self.function_name()).is_some_and(|name| names.contains(&&*name))
        })
    }

    /// The name of the trait whose method this is, or is in.
    pub fn trait_name(self) -> Option<String> {
        Some(self.provided_for()?.1.rsplit("::").next()?.to_owned())
    }

    /// The hash of each crate called `name` that it mentions. A library and a binary can share a name.
    pub fn crate_hashes(self, name: &str) -> Vec<String> {
        let text = self.with_hashes();
        let starts = text.match_indices(&format!("{name}[")).collect::<Vec<_>>();
        let is_in_word = |it: char| it.is_alphanumeric() || it == '_';
        (starts.into_iter())
            .filter(|&(at, _)| !text[..at].ends_with(is_in_word))
            .filter_map(|(at, start)| Some(text[at + start.len()..].split_once(']')?.0.to_owned()))
            .collect()
    }

    /// The paths of the generic types that have a type with `part` in its path among their
    /// arguments, at any depth.
    pub fn types_around(self, part: &str) -> Vec<String> {
        let text = self.demangled().unwrap_or_default();
        let (mut open, mut around) = (Vec::new(), Vec::new());
        for (at, character) in text.char_indices() {
            let before = &text[..at];
            match character {
                '<' => open.extend(before.rsplit([' ', '<', '(', '[', '&']).next()),
                '>' if !before.ends_with('-') => drop(open.pop()),
                _ if text[at..].starts_with(part) => around.extend(&open),
                _ => {}
            }
        }
        // The other brackets hold a function's arguments, or the type of an `impl`.
        around.retain(|path: &&str| !path.is_empty() && !path.ends_with("::"));
        around.into_iter().map(str::to_owned).collect()
    }

    /// Demangled, with each crate's hash after its name, as in `core[c2f1]::mem::swap`.
    pub fn with_hashes(self) -> String {
        rustc_demangle::demangle(self.0).to_string()
    }

    fn demangled(self) -> Option<String> {
        Some(format!("{:#}", rustc_demangle::try_demangle(self.0).ok()?))
    }

    /// The type and the trait of `<Type as Trait<…>>::method`.
    fn provided_for(self) -> Option<(String, String)> {
        let text = self.demangled()?;
        let (at, ..) = with_depths(&text)
            .find(|&(at, _, depth)| depth == 1 && text[at..].starts_with(" as "))?;
        let trait_path = text[at + " as ".len()..].split(['<', '>']).next()?;
        Some((text.get(1..at)?.to_owned(), trait_path.to_owned()))
    }
}

/// Whether `path` is `module` or lies below it.
pub fn is_within(path: &str, module: &str) -> bool {
    (path.strip_prefix(module)).is_some_and(|rest| rest.is_empty() || rest.starts_with("::"))
}

/// Each character of a Rust path, with its position and the number of `<…>` that it is part of.
pub fn with_depths(text: &str) -> impl Iterator<Item = (usize, char, i32)> {
    unquoted(text).scan(0, |depth, (at, character)| {
        *depth += i32::from(character == '<');
        let item = (at, character, *depth);
        *depth -= i32::from(character == '>' && !text[..at].ends_with('-'));
        Some(item)
    })
}

/// The characters of `text` with their positions, but for that of a literal, as in `Tag<'('>`.
pub fn unquoted(text: &str) -> impl Iterator<Item = (usize, char)> {
    let is_quoted = |at: usize| text[..at].ends_with('\'') && text[at + 1..].starts_with('\'');
    (text.char_indices()).filter(move |&(at, it)| !(it.is_ascii_punctuation() && is_quoted(at)))
}

fn without_disambiguator(text: &str) -> Option<&str> {
    match text.starts_with('s') {
        true => Some(text.split_once('_')?.1),
        false => Some(text),
    }
}

/// The path of the first `count` identifiers. One that is not ASCII stays in Punycode.
fn identifiers(mut text: &str, count: usize) -> Option<String> {
    let mut path = Vec::new();
    for _ in 0..count {
        text = without_disambiguator(text)?.trim_start_matches('u');
        let digits = match text.starts_with('0') {
            true => 1,
            false => text.find(|character: char| !character.is_ascii_digit())?,
        };
        let (length, rest) = text.split_at(digits);
        let rest = rest.strip_prefix('_').unwrap_or(rest);
        let identifier;
        (identifier, text) = rest.split_at_checked(length.parse().ok()?)?;
        path.push(identifier);
    }
    Some(path.join("::"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_symbol_tells_where_its_code_is_and_what_it_is_called() {
        for (symbol, home, name, inheriting) in [
            (
                "@_RINvNtCsgEmfK2I1SDS_4core3ptr13drop_in_placeINtNtCslNYArtu3iFV_5alloc3vec3VechEECs4Q2Qx8jI5j6_1a",
                "core::ptr::drop_in_place",
                "drop_in_place",
                None,
            ),
            (
                "@_RNvXCs4Q2Qx8jI5j6_1aNtB2_6OpaqueNtNtNtNtCsgEmfK2I1SDS_4core4iter6traits8iterator8Iterator4next",
                "a",
                "next",
                None,
            ),
            (
                "@_RNCINvCs4Q2Qx8jI5j6_1a1gNtB4_6OpaqueE0B4_",
                "a::g",
                "g",
                None,
            ),
            (
                "@_RINvYNtCs4Q2Qx8jI5j6_1a6OpaqueNtNtNtNtCsgEmfK2I1SDS_4core4iter6traits8iterator8Iterator3anyNCINvB5_1gB3_E0EB5_",
                "core::iter::traits::iterator::Iterator",
                "any",
                Some("a::Opaque"),
            ),
        ] {
            let symbol = Symbol::new(symbol);
            assert_eq!(symbol.home().as_deref(), Some(home));
            assert_eq!(symbol.function_name().as_deref(), Some(name));
            assert_eq!(symbol.inheriting_type().as_deref(), inheriting);
        }
        assert_eq!(Symbol::new("@memcmp").home(), None);
    }
}
