//! The text of one item's MIR.

use itertools::Itertools;

use super::parse::list;
use super::places::number;
use super::syntax::{last_segment, plain_path};
use crate::prove::soundness::mir_text::outside;

/// The longest text of a constant whose code is followed.
const CONSTANT_BYTES: usize = 4_000;

/// A function, a closure, a constant or a static.
pub struct Item {
    pub header: String,
    name: String,
    /// Its own name, if it is a function.
    function: Option<String>,
    /// Trimmed, and without comments, the names of variables, the contents of strings and the `;`.
    pub lines: Vec<String>,
    /// The locals that stand for the source's variables.
    pub variables: Vec<usize>,
    /// Among the program's items.
    pub(super) position: usize,
}

fn name_in(header: &str) -> &str {
    let mut keywords = ["fn ", "const ", "static mut ", "static "].iter();
    let rest = keywords.find_map(|it| header.strip_prefix(it));
    let rest = rest.unwrap_or(header);
    &rest[..outside(rest, &["(", ": "]).unwrap_or(0)]
}

impl Item {
    pub(super) fn new(header: &str, lines: &[&str], position: usize) -> Self {
        let lines = lines.iter().map(|line| line.trim());
        let variables = lines.clone().filter_map(|line| {
            let (_, place) = line.strip_prefix("debug ")?.split_once(" => ")?;
            Some(number(place.trim_start_matches(['(', '*']).strip_prefix('_')?)?.0)
        });
        let is_code = |line: &&str| {
            !["debug ", "scope ", "//"]
                .iter()
                .any(|it| line.starts_with(it))
                && !["", "}"].contains(line)
        };
        let header = without_literals(header);
        let name = name_in(&header).to_owned();
        Item {
            function: (header.starts_with("fn ")).then(|| last_segment(&plain_path(&name)).into()),
            header,
            name,
            variables: variables.collect(),
            lines: lines.filter(is_code).map(without_literals).collect(),
            position,
        }
    }

    /// Its path, which has `<impl at …>` for the type of a method.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether it is a function with this name.
    pub fn is_function(&self, name: &str) -> bool {
        self.function.as_deref() == Some(name)
    }

    /// The header and the lines.
    pub fn text(&self) -> impl Iterator<Item = &str> {
        std::iter::once(&self.header)
            .chain(&self.lines)
            .map(String::as_str)
    }

    pub fn contains(&self, part: &str) -> bool {
        self.text().any(|line| line.contains(part))
    }

    pub fn parameter_types(&self) -> Vec<&str> {
        let rest = self.header.strip_prefix("fn ");
        let rest = rest.and_then(|it| it[self.name().len()..].strip_prefix('('));
        let inside = rest.and_then(|it| Some(&it[..outside(it, &[")"])?]));
        let parameters = list(inside.unwrap_or_default()).into_iter();
        parameters
            .filter_map(|it| Some(it.split_once(": ")?.1))
            .collect()
    }

    /// By number. `None` if one is missing.
    pub(super) fn local_types(&self) -> Option<Vec<&str>> {
        let declared = self.lines.iter().filter_map(|line| {
            let local = line.strip_prefix("let ")?.trim_start_matches("mut ");
            let (number, ty) = number(local.strip_prefix('_')?)?;
            Some((number, ty.strip_prefix(": ")?))
        });
        let all = (1..).zip(self.parameter_types()).chain(declared).sorted();
        let numbered = all
            .enumerate()
            .map(|(at, (number, ty))| (at == number).then_some(ty));
        numbered.collect()
    }

    /// For each of its `count` locals, the `usize` that it holds if it never holds another.
    pub(super) fn numbers(&self, count: usize) -> Vec<Option<u128>> {
        let mut writes = vec![Vec::new(); count];
        let parameters = (1..=self.parameter_types().len()).map(|local| (local, ""));
        let lines = self.lines.iter().filter(|line| !line.starts_with("let "));
        let borrows = lines.clone().filter_map(|line| {
            let (_, place) = line.split_once(" = &")?;
            // A later local is an index, and is only read.
            number(place.split_once('_')?.1)
        });
        let assignments = lines.filter_map(|line| number(line.strip_prefix('_')?));
        for (local, rest) in parameters.chain(borrows).chain(assignments) {
            writes
                .get_mut(local)
                .into_iter()
                .for_each(|it| it.push(rest));
        }
        let value = |writes: Vec<&str>| {
            let only = writes.into_iter().exactly_one().ok()?;
            only.strip_prefix(" = const ")?
                .strip_suffix("_usize")?
                .parse()
                .ok()
        };
        writes.into_iter().map(value).collect()
    }

    /// The lines of each basic block. They are printed in the order of their numbers.
    pub(super) fn blocks(&self) -> Vec<Vec<&str>> {
        let mut blocks: Vec<Vec<&str>> = Vec::new();
        for line in &self.lines {
            match line.strip_prefix("bb").and_then(number) {
                Some((number, _)) if number == blocks.len() => blocks.push(Vec::new()),
                _ => blocks.last_mut().into_iter().for_each(|it| it.push(line)),
            }
        }
        blocks
    }

    pub(super) fn is_short(&self) -> bool {
        self.text().map(str::len).sum::<usize>() <= CONSTANT_BYTES
    }
}

/// `line` without its `;`, with each string empty, and with each character as a number.
fn without_literals(line: &str) -> String {
    let (mut plain, mut rest) = (String::new(), line.trim_end_matches(';'));
    while let Some(at) = rest.find(['"', '\'']) {
        plain += &rest[..at];
        let (quote, after) = rest[at..].split_at(1);
        let mut is_escaped = false;
        let end = after.find(|it| {
            let ends = !is_escaped && quote.starts_with(it);
            is_escaped = !is_escaped && it == '\\';
            ends
        });
        let literal = end.and_then(|end| match quote {
            "\"" => Some(("\"\"".to_owned(), end)),
            _ => Some((format!("{}_char", character(&after[..end])?), end)),
        });
        // A lifetime has no closing quote.
        let (text, length) = literal.map_or((quote.to_owned(), 0), |(text, end)| (text, end + 1));
        plain += &text;
        rest = &after[length..];
    }
    plain + rest
}

/// The code of the character that is written so between quotes.
fn character(text: &str) -> Option<u32> {
    let Some(escape) = text.strip_prefix('\\') else {
        return text.chars().exactly_one().ok().map(u32::from);
    };
    match escape {
        "0" => Some(0),
        "t" => Some(9),
        "n" => Some(10),
        "r" => Some(13),
        "\\" | "'" | "\"" => escape.chars().next().map(u32::from),
        _ => u32::from_str_radix(escape.strip_prefix("u{")?.strip_suffix('}')?, 16).ok(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_literal_can_pass_for_code() {
        let line =
            r#"_1 = f::<A<'_, '_>>(const "a) -> \" _2", const '\'', const '"', const '\u{e9}');"#;
        let plain =
            r#"_1 = f::<A<'_, '_>>(const "", const 39_char, const 34_char, const 233_char)"#;
        assert_eq!(without_literals(line), plain);
    }
}
