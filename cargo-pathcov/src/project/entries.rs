//! Checks that each function which `Cargo.toml` names exists, so that a rename cannot take one out
//! of the gate unnoticed.
//!
//! An entry that matches nothing may be for code that this run leaves out, by `cfg` or by its
//! choice of targets. So it is an error only where the text of the sources rules that out.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use anyhow::Result;
use itertools::Itertools;
use proc_macro2::{Delimiter, Ident, LineColumn, TokenStream, TokenTree};
use syn::ext::IdentExt;

use super::Member;
use crate::failure::usage;
use crate::workspace::names::{own_name, short_names};
use crate::workspace::{Entries, Workspace};
use crate::{files, progress};

/// Where the name of a function is declared: its file, with links followed, and its place there.
type Site = (PathBuf, LineColumn);

pub fn check(workspace: &Workspace, members: &[Member]) -> Result<()> {
    for entries in &workspace.entries {
        let root = |member: &Member| member.subject.record.invocation.absolute_root();
        let in_scope = members
            .iter()
            .filter(|it| entries.roots.contains(&root(it)));
        let members = in_scope.collect_vec();
        if members.is_empty() || entries.names.is_empty() {
            continue;
        }
        let functions = members.iter().flat_map(|it| &it.subject.krate.functions);
        let names = functions
            .map(|function| function.name.as_str())
            .collect_vec();
        let matched: HashSet<String> = names.iter().flat_map(|name| short_names(name)).collect();
        let idle = entries.names.iter().filter(|name| !matched.contains(*name));
        let idle = idle.collect_vec();
        if idle.is_empty() {
            continue;
        }
        let sources = Sources::read(workspace, entries);
        let built: HashSet<PathBuf> = members.iter().map(|member| root(member)).collect();
        let is_all_built = entries.roots.iter().all(|root| built.contains(root));
        let seen = is_all_built.then(|| sites(&members));
        let namesakes: HashMap<_, _> = names.iter().rev().map(|&it| (own_name(it), it)).collect();
        for wanted in idle {
            let namesake = namesakes.get(own_name(wanted));
            let guess = namesake
                .map(|name| format!("; is it `{name}`?"))
                .unwrap_or_default();
            if let Some(proof) = sources.rule_out(wanted, seen.as_ref()) {
                return Err(usage!(
                    "Cargo.toml has pathcov settings for `{wanted}`, but {proof}{guess}"
                ));
            }
            if namesake.is_some() {
                let message = format!("Cargo.toml names `{wanted}`, which this build lacks{guess}");
                progress::status("Warning", &message);
            }
        }
    }
    Ok(())
}

/// Where each function of these builds is declared.
fn sites(members: &[&Member]) -> HashSet<Site> {
    let mut sites = HashSet::new();
    for krate in members.iter().map(|member| &member.subject.krate) {
        let paths = krate.files.iter().map(|file| file.path.canonicalize());
        let paths = paths.map(Result::unwrap_or_default).collect_vec();
        for function in &krate.functions {
            sites.insert((
                paths[function.file.0].clone(),
                function.sig.ident.span().start(),
            ));
        }
    }
    sites
}

/// What the files of some packages hold, under any `cfg`.
#[derive(Default)]
struct Sources {
    /// Every word of their text, and of their crates' names.
    words: HashSet<String>,
    /// The functions that have a body and are no tests, by their own names.
    functions: HashMap<String, Vec<Site>>,
    /// A `#[path]` or an `include!` could give one function different names in different builds.
    moves_files: bool,
    /// Some code may lie outside the packages, or could not be read.
    is_incomplete: bool,
}

impl Sources {
    fn read(workspace: &Workspace, entries: &Entries) -> Sources {
        let mut sources = Sources::default();
        let targets = workspace.targets.iter();
        for target in targets.filter(|target| entries.roots.contains(&target.root)) {
            sources.words.extend(words(&target.name));
        }
        let folders = entries.roots.iter().filter_map(|root| root.parent());
        let folders = folders.chain(entries.packages.iter().map(PathBuf::as_path));
        let files = folders.unique().flat_map(files::sources_below);
        let files = files.filter(|file| file.extension() == Some("rs".as_ref()));
        for file in files.filter_map(|file| file.canonicalize().ok()).unique() {
            if let Ok(text) = std::fs::read_to_string(&file) {
                sources.add(file, text.trim_start_matches('\u{feff}'));
            }
        }
        sources
    }

    fn add(&mut self, file: PathBuf, text: &str) {
        self.words.extend(words(text));
        let loads_file = |line: &&str| {
            let is_attribute = line.contains("#[") || line.contains(".rs\"");
            line.contains("include!")
                || line.contains("path =") && is_attribute
                || line.contains("#[path")
        };
        for line in text.lines().filter(loads_file) {
            self.moves_files = true;
            self.is_incomplete |=
                line.contains("../") || line.contains("\"/") && !line.contains("env!");
        }
        match text.parse() {
            Ok(tokens) => find_functions(tokens, &mut |name| {
                let sites = self.functions.entry(name.unraw().to_string()).or_default();
                sites.push((file.clone(), name.span().start()));
            }),
            Err(_) => self.is_incomplete = true,
        }
    }

    /// Why no build can have a function called `wanted`, given that those of this run have none.
    /// `seen` holds their functions, if they are builds of every target.
    fn rule_out(&self, wanted: &str, seen: Option<&HashSet<Site>>) -> Option<String> {
        if self.is_incomplete {
            return None;
        }
        if let Some(word) = words(wanted).find(|word| !self.words.contains(word)) {
            return Some(format!("the sources have no `{word}`"));
        }
        let Some(sites) = self.functions.get(own_name(wanted)) else {
            return Some(format!("the sources have no `fn {}`", own_name(wanted)));
        };
        let is_each_seen = seen.is_some_and(|seen| sites.iter().all(|site| seen.contains(site)));
        (is_each_seen && !self.moves_files).then(|| "no function has that name".into())
    }
}

fn words(text: &str) -> impl Iterator<Item = String> {
    let words = crate::text::words(text);
    words
        .filter(|word| !word.starts_with(|first: char| first.is_ascii_digit()))
        .map(String::from)
}

/// Gives `found` the name of each function that has a body and is no `#[test]`. It reads tokens,
/// so it also finds what `cfg` leaves out and what a macro's definition holds.
fn find_functions(tokens: TokenStream, found: &mut impl FnMut(Ident)) {
    let (mut is_test, mut follows_fn, mut name) = (false, false, None);
    for token in tokens {
        let is_name = std::mem::take(&mut follows_fn);
        match token {
            TokenTree::Ident(word) if is_name => name = Some(word),
            TokenTree::Ident(word) => follows_fn = word == "fn",
            TokenTree::Punct(mark) if mark.as_char() == ';' => (is_test, name) = (false, None),
            TokenTree::Group(group) => {
                if group.delimiter() == Delimiter::Bracket {
                    is_test |= group.stream().to_string() == "test";
                } else if group.delimiter() == Delimiter::Brace {
                    name.take()
                        .filter(|_| !is_test)
                        .into_iter()
                        .for_each(&mut *found);
                    is_test = false;
                }
                find_functions(group.stream(), found);
            }
            _ => {}
        }
    }
    // In a macro's definition, the body may be a variable.
    name.into_iter().for_each(found);
}
