//! The text that is added at each insertion point.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use anyhow::Result;
use itertools::Itertools;
use pathcov_flow::edit::{Edit, Layer};
use pathcov_flow::source::{Crate, FileId};
use pathcov_flow::tokens::words;
use pathcov_report::{printable, rust_string};

use super::helpers::{self, EXTERN_STD, Missing};
use super::insertion::{FORMAT, HELPERS_MODULE, InsertionPoint, Key, MARK};
use super::{Case, checksum, label, rustfmt};

const NOTICE: &str = "\
// These tests record what the code does today, right or wrong, so read
// each one. `write --refresh` updates those that no one has edited.";

const COMMENT_WIDTH: usize = 68;

/// All that is added at one insertion point.
pub struct Block {
    pub point: Rc<InsertionPoint>,
    pub pieces: Vec<Piece>,
}

/// A test, or the start or end of its module.
pub struct Piece {
    /// The indices of its cases, and the test's name.
    pub test: Option<(Vec<usize>, String)>,
    pub text: String,
}

impl Piece {
    pub fn frame(text: String) -> Piece {
        Piece { test: None, text }
    }
}

#[derive(Default)]
pub struct Layout {
    /// The lints that all but the tests must allow, by its insertion point's key.
    pub allowed: BTreeMap<Key, BTreeSet<String>>,
    has_warned: bool,
}

impl Layout {
    /// The `chosen` cases, as the user is to have them.
    pub fn blocks(&mut self, cases: &[Case], chosen: &[usize]) -> Result<Vec<Block>> {
        let tests = by_point(cases, chosen).map(|it| self.tests(cases, &it));
        let helpers = helpers::missing(cases, chosen).into_iter();
        let blocks = tests.chain(helpers.map(|it| self.helpers(it)));
        let mut blocks = blocks.sorted_by_key(|it| it.point.key()).collect_vec();
        for block in &mut blocks {
            if let Err(cause) = block.format()?
                && !std::mem::replace(&mut self.has_warned, true)
            {
                anstream::eprintln!(
                    "warning: the new tests are not formatted: {}",
                    printable(&cause)
                );
            }
            for piece in block.pieces.iter_mut().filter(|it| it.test.is_some()) {
                piece.text = checksum::add(&piece.text);
            }
            block.fit_in();
        }
        Ok(blocks)
    }

    /// The `chosen` cases, for a mirror only. `pieces` writes those of one point.
    pub fn rough(
        cases: &[Case],
        chosen: &[usize],
        pieces: impl Fn(&[usize]) -> Vec<Piece>,
    ) -> Vec<Block> {
        let block = |indices: Vec<usize>| {
            let point = &cases[indices[0]].point;
            let mut block =
                Block::new(point, &BTreeSet::new(), "use super::*;\n", pieces(&indices));
            block.fit_in();
            block
        };
        by_point(cases, chosen).map(block).collect()
    }

    /// The tests of the cases with these `indices`, which have one insertion point.
    fn tests(&self, cases: &[Case], indices: &[usize]) -> Block {
        let point = &cases[indices[0]].point;
        let unguarded = indices
            .iter()
            .map(|&it| &cases[it])
            .filter(|it| it.guards.is_empty());
        let mut allowed = self.allowed.get(&point.key()).cloned().unwrap_or_default();
        // Under other features no test may be left to use an import.
        if unguarded.clone().next().is_none() {
            allowed.insert("unused_imports".into());
        }
        // An import must not hide an item of the user's from the other tests.
        let hides_nothing = |import: &String| {
            !import.contains(HELPERS_MODULE)
                || !words(&point.text).contains(&helpers::telltale(import))
        };
        let is_new = |import: &String| point.is_new && hides_nothing(import);
        let imports: BTreeSet<_> = unguarded
            .flat_map(|case| case.preamble(false).0)
            .filter(is_new)
            .collect();
        let members = indices.iter().map(|&index| {
            let case = &cases[index];
            let company = case.company.ok_or(index);
            let runtime = case.runtime.and_then(|it| it.test_attribute());
            label::Member {
                label: &case.label,
                key: (company, &case.guards, runtime),
                body: &case.body,
            }
        });
        let tests = label::tests(&members.collect_vec(), |name| point.is_free(name));
        let piece = |(name, positions): (String, Vec<usize>)| {
            let indices = positions.iter().map(|&at| indices[at]).collect_vec();
            let cases = indices.iter().map(|&it| &cases[it]).collect_vec();
            let (own, carried): (Vec<_>, Vec<_>) =
                cases.iter().map(|it| it.preamble(false)).unzip();
            let mut own = own.into_iter().flatten().unique().collect_vec();
            own.retain(|it| !imports.contains(it) && !point.has_item(it, &BTreeSet::new()));
            let carried = carried.into_iter().flatten().unique().collect_vec();
            Piece {
                text: test(&cases, &name, &body(&own, &carried, &statements(&cases))),
                test: Some((indices, name)),
            }
        };
        let start = |prefix| imports.iter().filter(move |it| it.starts_with(prefix));
        let head = [NOTICE]
            .into_iter()
            .chain(start("extern ").map(String::as_str));
        let head = head
            .chain(["use super::*;"])
            .chain(start("use ").map(String::as_str))
            .collect_vec();
        let pieces = tests.into_iter().map(piece).collect();
        Block::new(point, &allowed, &(head.join("\n") + "\n"), pieces)
    }

    fn helpers(
        &self,
        Missing {
            point,
            needs_std,
            users,
        }: Missing,
    ) -> Block {
        let allowed = self.allowed.get(&point.key()).cloned().unwrap_or_default();
        let needs_std = needs_std && !point.has_item(EXTERN_STD, &BTreeSet::new());
        let mut items = Vec::from_iter(needs_std.then(|| EXTERN_STD.to_owned()));
        for (helper, users) in users {
            let (guards, may_be_unused) = helpers::conditions(helper, &users);
            let lints = allowed.iter().filter(|_| !point.is_new).cloned();
            let lints = lints.chain(may_be_unused.then(|| "dead_code".into()));
            let attributes = guarding(&guards) + &allowing(&lints.collect());
            items.extend(helper.iter().map(|item| {
                let lines = item.split_inclusive('\n');
                let docs = lines.take_while(|line| line.starts_with("///")).join("");
                format!("{docs}{attributes}{}", &item[docs.len()..])
            }));
        }
        let text = indented(&(items.join("\n\n") + "\n"));
        Block::new(&point, &allowed, "", vec![Piece::frame(text)])
    }
}

/// The `chosen` indices, in a group for each insertion point.
fn by_point(cases: &[Case], chosen: &[usize]) -> impl Iterator<Item = Vec<usize>> + use<> {
    let groups = (chosen.iter().copied()).into_group_map_by(|&it| cases[it].point.key());
    groups.into_iter().sorted().map(|(_, indices)| indices)
}

fn test(cases: &[&Case], name: &str, body: &str) -> String {
    let case = cases[0];
    let comment = comment(shared_comment(cases).unwrap_or_default());
    let (guards, should_panic) = (guarding(&case.guards), should_panic(case));
    let allowing = allowing(&cases.iter().flat_map(|it| it.allowed.clone()).collect());
    let (attribute, keyword) = match case.runtime.and_then(|it| it.test_attribute()) {
        Some(attribute) => (attribute, "async fn"),
        None => ("#[test]", "fn"),
    };
    indented(&format!(
        "{comment}{attribute}\n{guards}{should_panic}{allowing}{keyword} {name}() {{\n{body}\n}}\n"
    ))
}

/// It stands above the test.
fn shared_comment<'a>(cases: &[&'a Case]) -> Option<&'a str> {
    cases
        .iter()
        .map(|it| it.label.comment.as_str())
        .all_equal_value()
        .ok()
}

fn statements(cases: &[&Case]) -> String {
    let is_shared = shared_comment(cases).is_some();
    paragraphs(cases.iter().map(|it| {
        (
            if is_shared {
                ""
            } else {
                it.label.comment.as_str()
            },
            &it.body[..],
        )
    }))
}

/// Several cases, each a comment and statements, as `cases_in` reads them back. Those with no comment
/// come first, and single statements with the same one stand together.
fn paragraphs<'a>(cases: impl Iterator<Item = (&'a str, &'a [String])>) -> String {
    let cases = cases.collect_vec();
    let first = |text: &str| cases.iter().position(|it| it.0 == text && !text.is_empty());
    let sorted = cases
        .iter()
        .sorted_by_key(|it| (first(it.0), it.1.len() > 1))
        .collect_vec();
    let paragraphs = sorted.chunk_by(|one, next| one.0 == next.0 && next.1.len() == 1);
    let mut texts =
        paragraphs.map(|rows| comment(rows[0].0) + &rows.iter().flat_map(|it| it.1).join("\n"));
    texts.join("\n\n")
}

/// The lines of a comment. Code in it is broken only where it is wider than a line.
fn comment(text: &str) -> String {
    const GLUE: &str = "\u{a0}";
    let text = printable(text);
    let mut pieces = text.split('`').enumerate().map(|(position, piece)| {
        match position % 2 == 1 && piece.len() < COMMENT_WIDTH {
            true => piece.replace(' ', GLUE),
            false => piece.to_owned(),
        }
    });
    let options = textwrap::Options::new(COMMENT_WIDTH)
        .break_words(false)
        .word_separator(textwrap::WordSeparator::AsciiSpace)
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    let text = pieces.join("`");
    let lines = textwrap::wrap(&text, options)
        .into_iter()
        .filter(|line| !line.is_empty());
    lines
        .map(|line| format!("// {}\n", line.replace(GLUE, " ")))
        .join("")
}

/// The attribute, or nothing.
pub fn should_panic(case: &Case) -> String {
    match case.should_panic.as_deref() {
        None => String::new(),
        Some("") => "#[should_panic]\n".into(),
        Some(message) => format!("#[should_panic(expected = {})]\n", rust_string(message)),
    }
}

/// The statements, after all the items that they need.
pub fn standalone_body(case: &Case) -> String {
    let (imports, carried) = case.preamble(true);
    body(&imports, &carried, &statements(&[case]))
}

fn body(imports: &[String], carried: &[&str], statements: &str) -> String {
    let items = imports
        .iter()
        .map(String::as_str)
        .chain(carried.iter().copied());
    let code = items.chain([statements]);
    indented(&code.map(str::trim_end).join("\n"))
}

fn guarding<'a>(predicates: impl IntoIterator<Item = &'a String>) -> String {
    (predicates.into_iter().map(|it| format!("#[cfg({it})]\n"))).join("")
}

fn allowing(lints: &BTreeSet<String>) -> String {
    match lints.is_empty() {
        true => String::new(),
        false => format!("#[allow({})]\n", lints.iter().join(", ")),
    }
}

fn indented(text: &str) -> String {
    textwrap::indent(text, "    ")
}

impl Block {
    /// A module that is new is put around `pieces`, with its lints `allowed` and `head` at its top.
    fn new(
        point: &Rc<InsertionPoint>,
        allowed: &BTreeSet<String>,
        head: &str,
        mut pieces: Vec<Piece>,
    ) -> Block {
        if point.is_new {
            let head = indented(&format!("{MARK}{FORMAT}.\n{head}"));
            let (allowing, name) = (allowing(allowed), &point.module);
            pieces.insert(
                0,
                Piece::frame(format!("#[cfg(test)]\n{allowing}mod {name} {{\n{head}")),
            );
            pieces.push(Piece::frame("}\n".into()));
        }
        let point = point.clone();
        Block { point, pieces }
    }

    /// `Err` is why rustfmt failed.
    fn format(&mut self) -> Result<Result<(), String>> {
        let texts = self.pieces.iter().map(|it| it.text.as_str()).collect_vec();
        Ok(rustfmt::format(&self.point, &texts)?.map(|texts| {
            (self.pieces.iter_mut().zip(texts)).for_each(|(piece, text)| piece.text = text)
        }))
    }

    /// Adds the blank lines, and takes on the file's line endings.
    fn fit_in(&mut self) {
        let before = &self.point.text[..self.point.at];
        let last_lines = before
            .chars()
            .rev()
            .take_while(|c| matches!(c, '\n' | '\r'));
        let breaks = last_lines.filter(|&c| c == '\n').count();
        let first_line = self.point.text.split_inclusive('\n').next();
        let is_crlf = first_line.is_some_and(|line| line.ends_with("\r\n"));
        let last = self.pieces.len() - usize::from(self.point.is_new);
        for (position, piece) in self.pieces.iter_mut().enumerate() {
            let lead = match position {
                0 => 2usize.saturating_sub(breaks),
                _ => usize::from(position < last),
            };
            piece.text.insert_str(0, &"\n".repeat(lead));
            if is_crlf {
                piece.text = piece.text.replace('\n', "\r\n");
            }
        }
    }

    /// The index of each of its cases, and the name of the test that has it.
    pub fn cases(&self) -> impl Iterator<Item = (usize, &String)> {
        let tests = self.pieces.iter().flat_map(|piece| &piece.test);
        tests.flat_map(|(cases, name)| cases.iter().map(move |&case| (case, name)))
    }
}

/// The piece that an edit inserts, and its block.
pub type Origin<'a> = (&'a Block, &'a Piece);

/// The edits that put `blocks` into `krate`, and where each comes from.
pub fn edits<'a>(blocks: &'a [Block], krate: &Crate) -> (Vec<(FileId, Edit)>, Vec<Origin<'a>>) {
    let real_path = |index: usize| krate.files[index].path.canonicalize().unwrap_or_default();
    // A file can be loaded more than once, and by several names.
    let copies = (0..krate.files.len()).into_group_map_by(|&index| real_path(index));
    let of_block = |block: &'a Block| {
        let copies = copies.get(&block.point.path).into_iter().flatten();
        copies
            .filter(|&&index| *krate.files[index].written().text == *block.point.text)
            .map(|&index| FileId(index))
            .cartesian_product(&block.pieces)
            .map(move |(file, piece)| {
                let at = krate.files[file.0].expanded_at(block.point.at);
                let edit = Edit::insert(at, Layer::Item, piece.text.as_str());
                ((file, edit), (block, piece))
            })
    };
    blocks.iter().flat_map(of_block).unzip()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cases_of_one_test_are_read_back_with_their_comments() {
        let cases = [
            ("", "assert!(f(1));"),
            ("", "assert!(f(2));"),
            ("", "let x = 3;\nassert!(f(x));\nassert!(g(x));"),
            ("When `a`", "assert!(f(4));"),
            ("When `a`", "assert!(f(5));"),
            ("When `a`", "g(6);\nassert!(f(6));"),
        ];
        let bodies = cases.map(|it| it.1.lines().map(String::from).collect_vec());
        let shuffled = [2, 3, 0, 5, 1, 4].map(|at| (cases[at].0, &bodies[at][..]));
        let test = format!(
            "#[test]\nfn t() {{\nuse a::b;\n{}\n}}",
            paragraphs(shuffled.into_iter())
        );
        assert_eq!(test.matches("// When").count(), 2);
        let read = pathcov_drivers::cases_in(&test).into_iter();
        assert_eq!(
            read.map(|it| (it.comment, it.statements)).collect_vec(),
            cases.map(|(comment, code)| (comment.to_owned(), code.to_owned()))
        );
    }

    #[test]
    fn a_comment_is_not_broken_within_its_code() {
        let text =
            "When `for (flag, first) in flags.iter().zip(a)` runs once and `first == second`";
        assert!(comment(text).ends_with(" and\n// `first == second`\n"));
    }
}
