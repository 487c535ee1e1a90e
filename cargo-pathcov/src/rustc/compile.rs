//! Runs rustc on a mirror, and traces its errors back to the edits that caused them.

use std::path::Path;
use std::process::{Command, Output};

use anyhow::{Result, ensure};
use cargo_metadata::diagnostic::{Diagnostic as JsonDiagnostic, DiagnosticLevel, DiagnosticSpan};
use pathcov_flow::source::FileId;

use super::engine;
use super::mirror::{self, Mirror};
use crate::cargo::{Invocation, resource_failure};

/// An error from rustc, traced back through the edits.
#[derive(Debug)]
pub struct Diagnostic {
    pub message: String,
    /// What it says of its main place.
    pub label: Option<String>,
    /// The name of the lint, if it is one.
    pub lint: Option<String>,
    /// Such as `E0308`, if it is an error that has one.
    pub code: Option<String>,
    /// Its spans, primary first: the file, the byte of the user's text, and the edit that wrote it.
    pub places: Vec<(FileId, usize, Option<usize>)>,
}

impl Diagnostic {
    /// One that has no place.
    pub fn of_crate(message: String) -> Self {
        Diagnostic {
            message,
            label: None,
            lint: None,
            code: None,
            places: Vec::new(),
        }
    }

    /// The edits that wrote its spans.
    pub fn edits(&self) -> impl Iterator<Item = usize> {
        self.places.iter().filter_map(|place| place.2)
    }
}

/// Compiles `mirror` with the flags of `invocation`, lints off, and the engine at hand.
/// `libraries` is the folder of the crate's dependencies.
pub fn compile(
    invocation: &Invocation,
    libraries: &Path,
    mirror: &Mirror,
    flags: &[&str],
) -> Result<Result<Output, Vec<Diagnostic>>> {
    let mut invocation = invocation.without(&["--cap-lints"]);
    invocation.push("--cap-lints", "allow");
    let output = run(&invocation.rustc, &invocation, libraries, mirror, flags)?;
    if output.status.success() {
        return Ok(Ok(output));
    }
    let mut errors = read_messages(&output)?;
    errors.retain(|error| error.level == DiagnosticLevel::Error);
    // The last only counts the others.
    if errors.len() > 1 {
        errors.pop_if(|last| last.spans.is_empty() && last.children.is_empty());
    }
    if mirror::are_kept() {
        errors
            .iter()
            .flat_map(|error| &error.rendered)
            .for_each(|text| anstream::eprint!("{text}"));
    }
    let directory = fs_err::canonicalize(&invocation.directory)?;
    let mut diagnostics: Vec<_> = errors
        .iter()
        .map(|error| trace(error, mirror, &directory))
        .collect();
    if diagnostics.is_empty() {
        let message = format!("rustc failed ({})", output.status);
        diagnostics.push(Diagnostic::of_crate(message));
    }
    Ok(Err(diagnostics))
}

/// Checks `mirror` with its lints on, and with clippy's too where the toolchain has it.
pub fn lint(invocation: &Invocation, libraries: &Path, mirror: &Mirror) -> Result<Vec<Diagnostic>> {
    let clippy = invocation.rustc.with_file_name("clippy-driver");
    let version = Command::new(&clippy).arg("-V").output();
    let has_clippy = version.is_ok_and(|output| output.status.success());
    let program = if has_clippy {
        &clippy
    } else {
        &invocation.rustc
    };
    let output = run(program, invocation, libraries, mirror, &["--emit=metadata"])?;
    let directory = fs_err::canonicalize(&invocation.directory)?;
    let traced = read_messages(&output)?
        .into_iter()
        .map(|diagnostic| trace(&diagnostic, mirror, &directory));
    Ok(traced.collect())
}

/// Runs `program`, which takes rustc's arguments, on `mirror`.
fn run(
    program: &Path,
    invocation: &Invocation,
    libraries: &Path,
    mirror: &Mirror,
    flags: &[&str],
) -> Result<Output> {
    // Under a narrower scope, `file!()` and errors would name the mirror.
    let mut rustc = invocation.without(&["--remap-path-scope", "-Z remap-path-scope"]);
    rustc.rustc = program.into();
    if mirror.has_runtime {
        engine::link(invocation, libraries, &mut rustc)?;
    }
    for remapping in mirror.remappings(&fs_err::canonicalize(&invocation.directory)?) {
        rustc.push("--remap-path-prefix", remapping);
    }
    rustc.run(&[flags, &[&mirror.path(FileId(0)).to_string_lossy()]].concat())
}

/// What rustc said of the code. Fails if it was the machine that stopped it.
fn read_messages(rustc: &Output) -> Result<Vec<JsonDiagnostic>> {
    let mut diagnostics = Vec::new();
    for line in String::from_utf8_lossy(&rustc.stderr).lines() {
        match serde_json::from_str(line) {
            Ok(diagnostic) => diagnostics.push(diagnostic),
            Err(_) if rustc.status.success() => {}
            Err(_) => resource_failure::check_text(line)?,
        }
    }
    if !rustc.status.success() {
        diagnostics.iter().try_for_each(resource_failure::check)?;
    }
    let status = rustc.status;
    ensure!(status.code().is_some(), "rustc could not finish ({status})");
    Ok(diagnostics)
}

fn trace(error: &JsonDiagnostic, mirror: &Mirror, directory: &Path) -> Diagnostic {
    let mut spans: Vec<&DiagnosticSpan> = error.spans.iter().collect();
    spans.sort_by_key(|span| !span.is_primary);
    spans.extend(error.children.iter().flat_map(|note| &note.spans));
    let with_macro_calls = spans.into_iter().flat_map(|span| {
        std::iter::successors(Some(span), |span| Some(&span.expansion.as_ref()?.span))
    });
    let places = with_macro_calls.filter_map(|span| {
        let file = mirror::file_named(mirror.krate, directory, &span.file_name)?;
        let (offset, edit) = mirror.trace(file, span.byte_start as usize);
        Some((file, offset, edit))
    });
    // Without a span, as from the linker, the cause is in the notes.
    let notes = error
        .children
        .iter()
        .filter(|_| error.spans.is_empty())
        .flat_map(|note| note.message.lines().find(|line| line.contains("error")));
    let message = itertools::join(std::iter::once(error.message.as_str()).chain(notes), ": ");
    let code = error.code.as_ref().map(|code| code.code.clone());
    Diagnostic {
        message,
        label: (error.spans.iter().find(|it| it.is_primary)).and_then(|it| it.label.clone()),
        lint: code.clone().filter(|code| !code.starts_with('E')),
        code: code.filter(|code| code.starts_with('E')),
        places: places.collect(),
    }
}
