//! The lines that a unified diff touches.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use anyhow::Result;
use diffy::patch_set::{FileOperation, ParseOptions, PatchSet};
use diffy::{Hunk, Line};

use crate::failure::usage;

/// For each file, the lines of its new text that were added, or that stand next to a removal.
#[derive(Debug, Default)]
pub struct Diff(BTreeMap<PathBuf, Touched>);

#[derive(Debug, Default, serde::Serialize)]
struct Touched {
    added: BTreeSet<u32>,
    /// The lines that something was removed before.
    gaps: BTreeSet<u32>,
}

impl Diff {
    /// Reads the diff at `path`. Its own paths start at `root`, a folder above it, or here.
    pub fn read(path: &Path, root: &Path) -> Result<Diff> {
        let fail = |cause: String| usage!("{} is not a usable diff: {cause}", path.display());
        let bytes = fs_err::read(path).map_err(|error| usage!("{error}"))?;
        // Only Rust files matter, and those are UTF-8.
        let text = String::from_utf8_lossy(&bytes).replace("\r\n", "\n");
        let text = text.trim_start_matches('\u{feff}');
        let mut diff = Diff::default();
        if text.trim().is_empty() {
            return Ok(diff);
        }
        let is_git = text.lines().any(|line| line.starts_with("diff --git "));
        let dialect = if is_git {
            ParseOptions::gitdiff()
        } else {
            ParseOptions::unidiff()
        };
        for file in PatchSet::parse(text, dialect) {
            let file = file.map_err(|error| fail(error.to_string()))?;
            let name = match file.operation() {
                FileOperation::Delete(_) => continue,
                FileOperation::Create(name)
                | FileOperation::Modify { modified: name, .. }
                | FileOperation::Rename { to: name, .. }
                | FileOperation::Copy { to: name, .. } => name,
            };
            let name = name.trim_end();
            let Some(patch) = file.patch().as_text().filter(|_| name.ends_with(".rs")) else {
                continue;
            };
            let source = locate(Path::new(name), root)
                .ok_or_else(|| fail(format!("there is no file {name}")))?;
            let source_text =
                fs_err::read_to_string(&source).map_err(|error| fail(error.to_string()))?;
            let lines: Vec<&str> = source_text.lines().collect();
            let touched = diff.0.entry(source).or_default();
            for hunk in patch.hunks() {
                touched.add(hunk, &lines).map_err(|line| {
                    fail(format!(
                        "it does not match line {line} of {name}; make it again"
                    ))
                })?;
            }
        }
        Ok(diff)
    }

    /// The touched lines without their files' paths, which differ from machine to machine.
    pub fn lines(&self) -> impl serde::Serialize {
        self.0.values().collect::<Vec<_>>()
    }

    pub fn touches(&self, file: &Path, lines: RangeInclusive<u32>) -> bool {
        let touched = file.canonicalize().ok().and_then(|file| self.0.get(&file));
        touched.is_some_and(|touched| {
            touched.added.range(lines.clone()).next().is_some()
                || touched.gaps.range(lines).next().is_some()
        })
    }
}

impl Touched {
    /// `Err` is the first line of `source` that is not as the hunk has it.
    fn add(&mut self, hunk: &Hunk<str>, source: &[&str]) -> Result<(), u32> {
        // An empty range names the line before it.
        let mut number = hunk.new_range().start() as u32 + u32::from(hunk.new_range().is_empty());
        for line in hunk.lines() {
            match line {
                Line::Delete(_) => _ = self.gaps.insert(number),
                Line::Context(text) | Line::Insert(text) => {
                    let actual = (number as usize)
                        .checked_sub(1)
                        .and_then(|index| source.get(index));
                    if actual.map(|line| line.trim_end()) != Some(text.trim_end()) {
                        return Err(number);
                    }
                    self.added
                        .extend(matches!(line, Line::Insert(_)).then_some(number));
                    number += 1;
                }
            }
        }
        Ok(())
    }
}

/// git's paths start at the repository, and have a first part such as `b` unless told otherwise.
fn locate(name: &Path, root: &Path) -> Option<PathBuf> {
    let bare: PathBuf = name.components().skip(1).collect();
    let repository = root.ancestors().find(|folder| folder.join(".git").exists());
    let folders = repository
        .into_iter()
        .chain([Path::new(".")])
        .chain(root.ancestors());
    folders
        .flat_map(|folder| [folder.join(name), folder.join(&bare)])
        .find_map(|path| path.canonicalize().ok())
}
