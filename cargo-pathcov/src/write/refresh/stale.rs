//! Runs `cargo test`, and sets aside what pathcov wrote and is now wrong, until nothing more is.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

use anyhow::{Result, bail};
use cargo_metadata::Message;
use cargo_metadata::diagnostic::DiagnosticLevel;
use itertools::Itertools;
use pathcov_flow::tokens::words;

use super::source::{self, Entry, WrittenFile, WrittenModule};
use crate::cargo::{Cargo, Invocation, Workspace};
use crate::failure::Failure;
use crate::progress::Stage;
use crate::write::cargo_test::{self, failed_names};
use crate::write::checksum;
use crate::write::confined_run::{self, Confined, Stopped};
use crate::write::insertion::HELPERS_MODULE;

/// The written tests that are wrong and stay as they are, as their harnesses name them.
#[derive(Default)]
pub struct LeftAlone {
    /// They fail, and someone has edited them.
    pub edited: BTreeSet<String>,
    /// They would now do what the sandbox forbids, so they are never run unconfined.
    pub stopped: Stopped,
}

impl LeftAlone {
    /// The user's `arguments` for the harness, and those that skip these tests.
    pub fn arguments(&self, arguments: &[String]) -> Vec<String> {
        let names = self.edited.iter().chain(self.stopped.keys());
        let skips = names.flat_map(|name| ["--skip", name]).collect_vec();
        // It would change what a filter of the user's means.
        let exact = (arguments.is_empty() && !skips.is_empty()).then_some("--exact");
        let added = skips.into_iter().chain(exact).map(String::from);
        arguments.iter().cloned().chain(added).collect()
    }
}

pub fn set_aside(workspace: &Workspace, arguments: &[String]) -> Result<LeftAlone> {
    let _stage = Stage::start("Checking", "the written tests");
    let built = Cargo::plain(workspace)?.build(&["build"], &workspace.flags.measured_targets())?;
    let is_sandboxed = workspace.selected().any(|it| it.settings.search.sandboxed);
    let confined = built.first().filter(|_| is_sandboxed);
    loop {
        let files = source::read_all(workspace)?;
        let mut left_alone = LeftAlone::default();
        let stopped = confined.map(|it| run_confined(workspace, &it.invocation, &files));
        let output = match stopped.transpose()?.transpose() {
            Ok(stopped) => {
                left_alone.stopped = stopped.unwrap_or_default().stopped;
                run_all(workspace, &left_alone.arguments(arguments))?
            }
            Err(uncompiled) => uncompiled,
        };
        let (errors, failed) = (errors(workspace, &output), failed_names(&output));
        let mut stale = vec![Vec::new(); files.len()];
        for (file, stale) in files.iter().zip(&mut stale) {
            let rejected = rejected(file, &errors);
            for (module, entry) in file.entries().filter(|it| !file.is_set_aside(it.1)) {
                let name = entry.item.name.as_deref().filter(|_| entry.item.is_test);
                let failed = name.and_then(|name| failed.get(&(name, module.name.as_str())));
                let is_wrong = failed.is_some() || rejected.contains(&entry.lines.start);
                match is_pathcovs(file, module, entry) {
                    true => stale.extend(is_wrong.then_some(entry)),
                    false => left_alone
                        .edited
                        .extend(failed.into_iter().flatten().map(|&it| it.to_owned())),
                }
            }
        }
        if stale.iter().any(|it| !it.is_empty()) {
            files
                .iter()
                .zip(stale)
                .try_for_each(|(file, stale)| file.set_aside(&stale))?;
        } else if errors.is_empty() {
            return Ok(left_alone);
        } else {
            errors
                .iter()
                .for_each(|error| anstream::eprint!("{}", error.rendered));
            bail!(Failure::Crate(
                "the tests do not compile, in code that pathcov did not write or that was edited since; \
                 nothing was refreshed\nhint: correct or delete what the errors above point at; a rename counts as an edit".into()
            ));
        }
    }
}

/// The code has changed under the tests that pathcov wrote, and no one else has vouched for their inputs.
fn run_confined(
    workspace: &Workspace,
    invocation: &Invocation,
    files: &[WrittenFile],
) -> Result<Result<Confined, String>> {
    let mut cargo = Cargo::plain(workspace)?.libtest_command(&workspace.flags.test_targets())?;
    cargo.arg("--message-format=json");
    let names = files.iter().flat_map(|file| {
        let tests = file.entries();
        (tests.filter(|(module, it)| it.item.is_test && is_pathcovs(file, module, it)))
            .filter_map(|(module, it)| Some(format!("{}::{}", module.name, it.item.name.as_ref()?)))
    });
    confined_run::run(workspace, invocation, cargo, names)
}

/// Gives what cargo printed, with its messages as JSON.
fn run_all(workspace: &Workspace, arguments: &[String]) -> Result<String> {
    let mut tests = Cargo::plain(workspace)?.test_command(&workspace.flags.test_targets())?;
    let is_nextest = tests.get_args().next().is_some_and(|it| it == "nextest");
    tests.arg(match is_nextest {
        true => "--cargo-message-format=json",
        false => "--message-format=json",
    });
    Ok(cargo_test::run(workspace, tests, arguments)?.1)
}

/// Whether pathcov may replace it: a test that no one has edited, a helper, or the import of one.
fn is_pathcovs(file: &WrittenFile, module: &WrittenModule, entry: &Entry) -> bool {
    let text = file.text_of(entry);
    match entry.item.is_test {
        true => checksum::holds(&text),
        false => {
            module.name == HELPERS_MODULE
                || text
                    .trim()
                    .starts_with(&format!("use crate::{HELPERS_MODULE}::"))
        }
    }
}

struct CompileError {
    /// Files, each with a line counted from 1.
    places: Vec<(PathBuf, usize)>,
    rendered: String,
}

fn errors(workspace: &Workspace, output: &str) -> Vec<CompileError> {
    let messages = Message::parse_stream(output.as_bytes()).flatten();
    let errors = messages.filter_map(|message| match message {
        Message::CompilerMessage(it) if it.message.level == DiagnosticLevel::Error => {
            Some(it.message)
        }
        _ => None,
    });
    let described = errors.map(|error| {
        let spans = error.spans.iter().filter(|it| it.is_primary);
        let calls = spans.flat_map(|span| {
            std::iter::successors(Some(span), |it| Some(&it.expansion.as_ref()?.span))
        });
        let places = calls.filter_map(|span| {
            Some((
                workspace.root.join(&span.file_name).canonicalize().ok()?,
                span.line_start,
            ))
        });
        CompileError {
            places: places.collect(),
            rendered: error.rendered.unwrap_or(error.message),
        }
    });
    described.unique_by(|it| it.rendered.clone()).collect()
}

/// Where the entries start that have an error. A helper's type and its impls go together.
fn rejected(file: &WrittenFile, errors: &[CompileError]) -> HashSet<usize> {
    let line_starts = file.text.match_indices('\n').map(|(at, _)| at + 1);
    let line_starts = [0].into_iter().chain(line_starts).collect_vec();
    let places = errors
        .iter()
        .flat_map(|it| &it.places)
        .filter(|it| it.0 == file.path);
    let bytes = places
        .filter_map(|(_, line)| line_starts.get(line - 1))
        .sorted()
        .collect_vec();
    let has_error = |entry: &Entry| {
        let first = bytes.partition_point(|&&at| at < entry.lines.start);
        bytes.get(first).is_some_and(|at| entry.lines.contains(at))
    };
    let helpers = file
        .entries()
        .filter(|it| it.0.name == HELPERS_MODULE)
        .map(|it| it.1);
    let helpers = helpers.collect_vec();
    let broken: HashSet<&str> = (helpers.iter().filter(|it| has_error(it)))
        .flat_map(|it| words(&it.item.code))
        .filter(|word| {
            helpers
                .iter()
                .any(|it| it.item.name.as_deref() == Some(word))
        })
        .collect();
    let with_broken = (helpers.iter().copied())
        .filter(|it| words(&it.item.code).any(|word| broken.contains(word)));
    let with_error = file.entries().map(|it| it.1).filter(|it| has_error(it));
    with_error
        .chain(with_broken)
        .map(|it| it.lines.start)
        .collect()
}
