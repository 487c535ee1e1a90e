//! Runs plain `cargo test` on the files as they now are.

use anyhow::Result;
use itertools::Itertools;

use super::layout::Block;
use crate::build::cargo::Cargo;
use crate::build::machine;
use crate::progress::Stage;
use crate::workspace::Workspace;

pub enum Verdict {
    Passed,
    /// These new tests failed: the index of the case, the test's name and the reason.
    Failed(Vec<(usize, String, String)>),
    /// No new test is to blame by itself. This is what cargo printed.
    Broken(String),
}

/// The existing unit and integration tests run too, since a new test may share state with them.
pub fn run(workspace: &Workspace, blocks: &[Block], arguments: &[String]) -> Result<Verdict> {
    let _stage = Stage::start("Confirming", "the new tests", 0);
    let targets = workspace.flags.test_targets();
    let ran = Cargo::plain(workspace)?
        .test_command(&targets)?
        .args(targets.is_empty().then_some("--tests"))
        .args(["--no-fail-fast", "--color=never", "--"])
        .args(arguments)
        .env("RUST_BACKTRACE", "0")
        .output()?;
    if ran.status.success() {
        return Ok(Verdict::Passed);
    }
    let output = String::from_utf8_lossy(&[ran.stdout, ran.stderr].concat()).into_owned();
    if output.contains("error: could not compile") {
        machine::check_text(&output)?;
    }
    let failed = output.lines().filter(|line| line.contains("FAIL"));
    let failed = failed.flat_map(str::split_whitespace).collect_vec();
    let mut failures = Vec::new();
    for block in blocks {
        for (case, name) in block.tests() {
            let ending = format!("{}::{name}", block.home.module);
            if let Some(name) = failed.iter().find(|word| word.ends_with(&ending)) {
                let reason = why_failed(&output, name).unwrap_or("it failed".into());
                failures.push((*case, name.to_string(), reason));
            }
        }
    }
    if failures.is_empty() {
        let lines = output.split_inclusive('\n');
        let for_people = lines.filter(|line| !line.starts_with(r#"{"reason":"#));
        return Ok(Verdict::Broken(for_people.collect()));
    }
    Ok(Verdict::Failed(failures))
}

/// The message of the panic that failed the test `name`, from the harness's `output`.
pub fn why_failed(output: &str, name: &str) -> Option<String> {
    let (_, section) = output.split_once(&format!("---- {name} stdout ----"))?;
    let lines = section.lines().map(str::trim);
    let mut lines = lines.take_while(|line| !line.starts_with("---- ") && *line != "failures:");
    let mut after_panic = lines
        .clone()
        .skip_while(|line| !line.contains("panicked at"));
    match after_panic.next() {
        Some(_) => Some(
            after_panic
                .take_while(|line| !line.is_empty() && !line.starts_with("note:"))
                .take(3)
                .join("; "),
        ),
        None => lines
            .find_map(|line| line.strip_prefix("note: "))
            .map(String::from),
    }
}
