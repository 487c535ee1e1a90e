//! The only code that edits the user's source. It replaces a file in one step.

use std::path::{Path, PathBuf};

use anyhow::Result;
use itertools::Itertools;

use super::layout::Block;
use crate::cargo::Workspace;
use crate::failure::usage;
use crate::files;

const BYTE_ORDER_MARK: char = '\u{feff}';

/// One file, without and with its new tests.
pub struct Change {
    path: PathBuf,
    /// The path as reports give it.
    pub name: String,
    pub tests: usize,
    /// For each insertion, how many lines of `old` come before it, and how many are added up to its end.
    insertions: Vec<(usize, usize)>,
    old: String,
    new: String,
}

/// `blocks` are in order of their files, and of their places in each.
pub fn plan(workspace: &Workspace, blocks: &[Block]) -> Result<Vec<Change>> {
    let mut changes = Vec::new();
    for (path, blocks) in &blocks.iter().chunk_by(|block| &block.point.path) {
        let name = workspace.relative(path);
        let old = fs_err::read_to_string(path).map_err(|error| usage!("{error}"))?;
        let text = old.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&old);
        let mut new = old[..old.len() - text.len()].to_owned();
        let (mut copied, mut tests) = (0, 0);
        let (mut old_lines, mut new_lines, mut insertions) = (0, 0, Vec::new());
        for block in blocks {
            if *block.point.text != *text {
                return Err(changed_meanwhile(&name));
            }
            let kept = &text[copied..block.point.at];
            let added = block.pieces.iter().map(|piece| &piece.text).join("");
            new.extend([kept, &added]);
            old_lines += kept.matches('\n').count();
            new_lines += added.matches('\n').count();
            let is_within_line = !text[..block.point.at].ends_with('\n');
            insertions.push((old_lines + usize::from(is_within_line), new_lines));
            copied = block.point.at;
            tests += block.pieces.iter().filter(|it| it.test.is_some()).count();
        }
        new += &text[copied..];
        let path = path.clone();
        changes.push(Change {
            path,
            name,
            tests,
            insertions,
            old,
            new,
        });
    }
    Ok(changes)
}

/// Makes all of `changes`, or none.
pub fn apply(changes: &[Change]) -> Result<()> {
    for (done, change) in changes.iter().enumerate() {
        if let Err(error) = change.replace(&change.old, &change.new) {
            take_back(&changes[..done])?;
            return Err(error);
        }
    }
    Ok(())
}

/// Restores every file but those that someone has edited since.
pub fn take_back(changes: &[Change]) -> Result<()> {
    let results = changes
        .iter()
        .map(|change| change.replace(&change.new, &change.old));
    results.collect_vec().into_iter().collect()
}

fn changed_meanwhile(name: &str) -> anyhow::Error {
    usage!("{name} was edited while pathcov ran, so it is left as it is; run `write` again")
}

/// Gives the file at `path`, which reports call `name`, a `new` text, if it still has the `expected` one.
pub fn replace(path: &Path, name: &str, expected: &str, new: &str) -> Result<()> {
    if std::fs::read(path).ok().as_deref() != Some(expected.as_bytes()) {
        return Err(changed_meanwhile(name));
    }
    files::write_atomically(path, new.as_bytes()).map_err(|error| usage!("{error:#}"))
}

impl Change {
    fn replace(&self, expected: &str, with: &str) -> Result<()> {
        replace(&self.path, &self.name, expected, with)
    }

    /// Where what stood on `line` now stands.
    pub fn moved(&self, line: u32) -> u32 {
        let above = self
            .insertions
            .partition_point(|(before, _)| *before < line as usize);
        line + self.insertions[..above]
            .last()
            .map_or(0, |(_, added)| *added as u32)
    }

    /// diffy would take time quadratic in the added lines.
    pub fn diff(&self) -> String {
        // Only a line feed ends a line of a patch.
        let [old, new] = [&self.old, &self.new].map(|it| it.split_inclusive('\n').collect_vec());
        similar::TextDiff::configure()
            .algorithm(similar::Algorithm::Histogram)
            .newline_terminated(true)
            .diff_slices(&old, &new)
            .unified_diff()
            .header(&format!("a/{}", self.name), &format!("b/{}", self.name))
            .to_string()
    }
}
