//! Runs `cargo test`, and reads what the harnesses print.

use std::collections::HashMap;
use std::process::{Command, Stdio};

use anyhow::Result;
use itertools::Itertools;

use crate::cargo::{Workspace, resource_failure};
use crate::os;

/// Has `cargo` run all the unit and integration tests. Gives whether they passed, and all that it printed.
pub fn run(
    workspace: &Workspace,
    mut cargo: Command,
    arguments: &[String],
) -> Result<(bool, String)> {
    cargo
        .args(
            workspace
                .flags
                .test_targets()
                .is_empty()
                .then_some("--tests"),
        )
        .args(["--no-fail-fast", "--color=never", "--"])
        .args(arguments)
        .env("RUST_BACKTRACE", "0")
        .stdin(Stdio::null());
    // Confined or not, so that a test takes the same branch both times.
    os::withhold_descriptors(&mut cargo)?;
    let mut output = String::new();
    let status = os::run_tests(cargo, true, |line| output += &String::from_utf8_lossy(line))?;
    if !status.success() && fails_to_compile(&output) {
        resource_failure::check_text(&output)?;
    }
    Ok((status.success(), output))
}

pub fn fails_to_compile(output: &str) -> bool {
    output.contains("error: could not compile")
}

/// The tests that the harness's `output` reports as failed, by their own name and their module's.
/// That is all that the text of a module tells of them.
pub fn failed_names(output: &str) -> HashMap<(&str, &str), Vec<&str>> {
    let lines = output.lines().filter(|line| line.contains("FAIL"));
    let names = lines.flat_map(str::split_whitespace);
    (names.filter_map(|name| Some((name.rsplit("::").next_tuple()?, name)))).into_group_map()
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
