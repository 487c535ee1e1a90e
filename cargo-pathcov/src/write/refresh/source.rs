//! The modules that pathcov wrote, read from the files' text alone, since the tests may not build.

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::Result;
use itertools::Itertools;
use pathcov_drivers::SourceItem;

use crate::cargo::Workspace;
use crate::write::change;
use crate::write::insertion::{MARK, SET_ASIDE, check_format};

/// Ends each line that stands in a file only while it is being refreshed.
const TEMPORARY: &str = " // until `write --refresh` ends";

pub struct WrittenFile {
    /// With every link followed.
    pub path: PathBuf,
    /// The path as reports give it.
    pub name: String,
    /// The folder of its package.
    pub package: PathBuf,
    pub text: String,
    pub modules: Vec<WrittenModule>,
}

pub struct WrittenModule {
    pub name: String,
    pub lines: Range<usize>,
    pub entries: Vec<Entry>,
    /// It has an item that shares a line with another, and so is not among `entries`.
    pub has_more: bool,
}

/// An item that stands on lines of its own.
pub struct Entry {
    pub item: SourceItem,
    /// The bytes of those lines. A test's start with the comment above it.
    pub lines: Range<usize>,
}

/// The files of the selected packages that have such modules.
pub fn read_all(workspace: &Workspace) -> Result<Vec<WrittenFile>> {
    let mut files = Vec::new();
    for member in workspace.members.iter().filter(|it| it.is_selected) {
        for path in member.sources().filter_map(|path| path.canonicalize().ok()) {
            files.extend(WrittenFile::read(workspace, &member.folder, path)?);
        }
    }
    Ok(files.into_iter().unique_by(|it| it.path.clone()).collect())
}

impl WrittenFile {
    fn read(workspace: &Workspace, package: &Path, path: PathBuf) -> Result<Option<WrittenFile>> {
        let is_writable =
            |path: &Path| path.metadata().is_ok_and(|it| !it.permissions().readonly());
        let is_ours = path.starts_with(package) && path.ancestors().take(2).all(is_writable);
        let text = std::fs::read_to_string(&path).ok();
        let Some(text) = text.filter(|it| is_ours && it.contains(MARK)) else {
            return Ok(None);
        };
        let mut file = WrittenFile {
            name: workspace.relative(&path),
            package: package.into(),
            path,
            text,
            modules: Vec::new(),
        };
        // Spaces keep the offsets.
        let mut pending = vec![SourceItem::all_in(&file.text.replace('\u{feff}', "   "))];
        while let Some(items) = pending.pop() {
            for item in items {
                let Some((name, body)) = item.module else {
                    continue;
                };
                let inside = SourceItem::all_within(&file.text, body.clone());
                let text = file.text[body].trim_start();
                match file
                    .lines_of(&item.range)
                    .filter(|_| text.starts_with(MARK))
                {
                    Some(lines) => {
                        check_format(text, &name, &file.name)?;
                        let count = inside.len();
                        let entries = inside
                            .into_iter()
                            .filter_map(|it| file.entry(it))
                            .collect_vec();
                        let has_more = entries.len() < count;
                        file.modules.push(WrittenModule {
                            name,
                            lines,
                            entries,
                            has_more,
                        });
                    }
                    None => pending.push(inside),
                }
            }
        }
        Ok(Some(file))
    }

    fn entry(&self, item: SourceItem) -> Option<Entry> {
        let mut lines = self.lines_of(&item.range)?;
        let above = self.text[..lines.start].split_inclusive('\n').rev();
        let comment = above.take_while(|line| item.is_test && line.trim_start().starts_with("//"));
        lines.start -= comment.map(str::len).sum::<usize>();
        Some(Entry { item, lines })
    }

    /// The whole lines of `bytes`, if nothing else but a comment stands on them.
    fn lines_of(&self, bytes: &Range<usize>) -> Option<Range<usize>> {
        let before = self.text[..bytes.start].rsplit('\n').next()?;
        let after = self.text[bytes.end..]
            .split_inclusive('\n')
            .next()
            .unwrap_or_default();
        let is_alone =
            before.trim().is_empty() && (after.trim().is_empty() || after.trim().starts_with("//"));
        is_alone.then(|| bytes.start - before.len()..bytes.end + after.len())
    }

    pub fn entries(&self) -> impl Iterator<Item = (&WrittenModule, &Entry)> {
        (self.modules.iter()).flat_map(|module| module.entries.iter().map(move |it| (module, it)))
    }

    /// The text of `entry`, as it was before it was set aside.
    pub fn text_of(&self, entry: &Entry) -> String {
        without_marks(&self.text[entry.lines.clone()])
    }

    pub fn is_set_aside(&self, entry: &Entry) -> bool {
        let first = self.text[entry.lines.clone()]
            .lines()
            .next()
            .unwrap_or_default();
        first.trim() == format!("#[cfg({SET_ASIDE})]{TEMPORARY}")
    }

    pub fn has_marks(&self) -> bool {
        self.text.contains(TEMPORARY)
    }

    pub fn line_ending(&self) -> &'static str {
        if self.text.contains("\r\n") {
            "\r\n"
        } else {
            "\n"
        }
    }

    /// Puts the `stale` entries under a `cfg` that never holds. What only they use may then be unused.
    pub fn set_aside(&self, stale: &[&Entry]) -> Result<()> {
        let ending = self.line_ending();
        let mark = |at: usize, attribute: &str| {
            let rest = &self.text[at..];
            let indentation = &rest[..rest.len() - rest.trim_start().len()];
            (
                at..at,
                format!("{indentation}{attribute}{TEMPORARY}{ending}"),
            )
        };
        let modules = self.modules.iter().filter(|_| !self.has_marks());
        let edits = (modules.map(|it| mark(it.lines.start, "#[allow(unused)]"))).chain(
            stale
                .iter()
                .map(|it| mark(it.lines.start, &format!("#[cfg({SET_ASIDE})]"))),
        );
        self.store(&self.edited(edits.collect()))
    }

    /// Brings back all that was set aside.
    pub fn restore(&self) -> Result<()> {
        self.store(&without_marks(&self.text))
    }

    /// The text with some ranges replaced. They do not overlap.
    pub fn edited(&self, edits: Vec<(Range<usize>, String)>) -> String {
        let mut text = self.text.clone();
        for (range, new) in edits
            .into_iter()
            .sorted_by_key(|(range, _)| range.start)
            .rev()
        {
            text.replace_range(range, &new);
        }
        text
    }

    /// The edit that takes `lines` out, and a blank line above them.
    pub fn removal(&self, lines: &Range<usize>) -> (Range<usize>, String) {
        let above = self.text[..lines.start].split_inclusive('\n').next_back();
        let blank = above
            .filter(|line| line.trim().is_empty())
            .map_or(0, str::len);
        (lines.start - blank..lines.end, String::new())
    }

    pub fn store(&self, text: &str) -> Result<()> {
        match text == self.text {
            true => Ok(()),
            false => change::replace(&self.path, &self.name, &self.text, text),
        }
    }
}

pub fn without_marks(text: &str) -> String {
    let lines = text.split_inclusive('\n');
    lines
        .filter(|line| !line.trim_end().ends_with(TEMPORARY))
        .collect()
}
