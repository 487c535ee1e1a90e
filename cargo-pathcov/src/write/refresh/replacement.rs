//! Puts each successor in its stale test's place, and takes out what only stale tests used.

use std::collections::HashSet;

use anyhow::Result;
use itertools::Itertools;
use pathcov_flow::tokens::words;

use super::source::{self, Entry, WrittenFile, WrittenModule, without_marks};
use super::successors::Successors;
use crate::cargo::Workspace;
use crate::write::helpers::telltale;
use crate::write::insertion::HELPERS_MODULE;

/// What became of one stale test.
pub struct Replaced {
    pub file: String,
    pub name: String,
    pub old: String,
    /// Its successors, or why it has none.
    pub new: Result<String, String>,
    /// Beside successors, why each of its other calls has none.
    pub dropped: Vec<String>,
}

pub fn run(workspace: &Workspace, successors: &Successors) -> Result<Vec<Replaced>> {
    let mut replaced = Vec::new();
    for file in source::read_all(workspace)? {
        replace_in(&file, successors, &mut replaced)?;
    }
    let retired: HashSet<&str> = replaced.iter().flat_map(|it| words(&it.old)).collect();
    remove_from_each(workspace, |_, file, module| {
        unused_imports(file, module, &retired)
    })?;
    remove_from_each(workspace, |files, file, module| {
        unused_helpers(files, file, module, &retired)
    })?;
    Ok(replaced)
}

fn replace_in(
    file: &WrittenFile,
    successors: &Successors,
    replaced: &mut Vec<Replaced>,
) -> Result<()> {
    let (tests, others): (Vec<_>, Vec<_>) =
        (file.entries().filter(|it| file.is_set_aside(it.1))).partition(|it| it.1.item.is_test);
    let mut edits = others
        .iter()
        .map(|it| file.removal(&it.1.lines))
        .collect_vec();
    for (number, (module, stale)) in tests.into_iter().enumerate() {
        let outcomes = successors
            .get(&(file.path.clone(), number))
            .into_iter()
            .flatten();
        let (names, reasons): (Vec<_>, Vec<_>) = outcomes.cloned().partition_result();
        let heirs = names.iter().unique().filter_map(|name| {
            let is_it = |it: &&Entry| it.item.name.as_ref() == Some(name) && !file.is_set_aside(it);
            module.entries.iter().find(is_it)
        });
        let heirs = heirs.collect_vec();
        let dropped = Vec::from_iter(reasons.iter().filter(|_| !heirs.is_empty()).cloned());
        let new =
            match reasons.into_iter().next() {
                _ if !heirs.is_empty() => Ok(heirs
                    .iter()
                    .map(|it| file.text_of(it))
                    .join(file.line_ending())),
                _ if !names.is_empty() => Err("its successor has been moved".into()),
                reason => Err(reason
                    .unwrap_or("its call no longer compiles, or could not be read back".into())),
            };
        edits.extend(heirs.iter().map(|it| file.removal(&it.lines)));
        edits.push(match &new {
            Ok(text) => (stale.lines.clone(), text.clone()),
            Err(_) => file.removal(&stale.lines),
        });
        replaced.push(Replaced {
            file: file.name.clone(),
            name: stale.item.name.clone().unwrap_or_default(),
            old: file.text_of(stale),
            new,
            dropped,
        });
    }
    file.store(&without_marks(&file.edited(edits)))
}

/// Removes the entries of each module that are `unused`, or the module if only imports would be left.
fn remove_from_each(
    workspace: &Workspace,
    unused: impl for<'m> Fn(&[WrittenFile], &WrittenFile, &'m WrittenModule) -> Vec<&'m Entry>,
) -> Result<()> {
    let files = source::read_all(workspace)?;
    for file in &files {
        let mut edits = Vec::new();
        for module in &file.modules {
            let unused = unused(&files, file, module);
            let goes =
                |entry: &Entry| is_import(entry) || unused.iter().any(|it| it.lines == entry.lines);
            match module.entries.iter().all(goes) && !module.has_more {
                true => edits.push(file.removal(&module.lines)),
                false => edits.extend(unused.iter().map(|it| file.removal(&it.lines))),
            }
        }
        file.store(&file.edited(edits))?;
    }
    Ok(())
}

fn is_import(entry: &Entry) -> bool {
    ["use ", "extern crate "]
        .iter()
        .any(|it| entry.item.code.starts_with(it))
}

fn unused_imports<'m>(
    file: &WrittenFile,
    module: &'m WrittenModule,
    retired: &HashSet<&str>,
) -> Vec<&'m Entry> {
    let (mut imports, others): (Vec<_>, Vec<_>) =
        module.entries.iter().partition(|it| is_import(it));
    let used: HashSet<&str> = others.iter().flat_map(|it| words(&it.item.code)).collect();
    imports.retain(|import| {
        let text = file.text_of(import);
        let word = telltale(text.trim());
        retired.contains(word) && !used.contains(word) && word != "std" && !text.contains('{')
    });
    imports.retain(|_| !module.has_more);
    imports
}

/// The helpers that `retired` words lead to, and that nothing else in the package does.
fn unused_helpers<'m>(
    files: &[WrittenFile],
    file: &WrittenFile,
    module: &'m WrittenModule,
    retired: &HashSet<&str>,
) -> Vec<&'m Entry> {
    if module.name != HELPERS_MODULE {
        return Vec::new();
    }
    let others = files
        .iter()
        .filter(|it| it.package == file.package && it.path != file.path);
    let around = [
        &file.text[..module.lines.start],
        &file.text[module.lines.end..],
    ];
    let texts = others.map(|it| it.text.as_str()).chain(around);
    let live = reached(module, texts.flat_map(words).collect());
    let mut unused = reached(module, retired.clone());
    unused.retain(|entry| live.iter().all(|it| it.lines != entry.lines));
    unused
}

/// The helpers that are `named`, directly or by each other. An impl goes with its type.
fn reached<'w, 'm: 'w>(module: &'m WrittenModule, mut named: HashSet<&'w str>) -> Vec<&'m Entry> {
    let declared: HashSet<&str> = module
        .entries
        .iter()
        .filter_map(|it| it.item.name.as_deref())
        .collect();
    let mut reached = Vec::new();
    loop {
        let is_named = |entry: &&Entry| {
            let own = words(&entry.item.code).find(|word| declared.contains(word));
            own.is_some_and(|word| named.contains(word))
        };
        let now = module.entries.iter().filter(is_named).collect_vec();
        if now.len() == reached.len() {
            return reached;
        }
        named.extend(now.iter().flat_map(|it| words(&it.item.code)));
        reached = now;
    }
}
