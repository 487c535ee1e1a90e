//! `cargo pathcov`: basis-path testing for Rust. `docs/design.md` has the map.
//!
//! Each module imports only those that are named before it:
//!
//! 1. `failure`, `progress`, `os`, `files`, `cache`.
//! 2. `config`: what the user asks for.
//! 3. `cargo` builds the workspace, and `rustc` replays one of its invocations.
//! 4. `relations`: exact linear algebra, and waivers.
//! 5. `project`: the crates under test, and the selected units.
//! 6. `instrument` makes edits, `recording` runs the tests, and `harness` builds and runs workers.
//! 7. `analysis` owns all that is derived from a build, `mcdc` judges conditions, and `measurement` has all that is known of a unit.
//! 8. The stages `search`, `prove` and `mutants`, the `history` of earlier runs, and the `pipeline` that runs them.
//! 9. `verdict`, `goal` and `write` use the results.
//! 10. `cli`, `commands`, and the `wrapper` that cargo runs.

mod analysis;
mod cache;
mod cargo;
mod cli;
mod commands;
mod config;
mod failure;
mod files;
mod goal;
mod harness;
mod history;
mod instrument;
mod mcdc;
mod measurement;
mod mutants;
mod os;
mod pipeline;
mod progress;
mod project;
mod prove;
mod recording;
mod relations;
mod rustc;
mod search;
mod verdict;
mod wrapper;
mod write;

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::Context;

fn main() -> ExitCode {
    let arguments: Vec<OsString> = std::env::args_os().collect();
    // PR_SET_PDEATHSIG is per thread, so set it on the main thread.
    if let Some(launched) = os::launcher::take_over(&arguments) {
        let code = launched
            .context("could not start a test")
            .inspect_err(report);
        return ExitCode::from(code.unwrap_or(failure::FAULT));
    }
    let thread = os::deep_thread().spawn(move || run(arguments));
    ExitCode::from(match thread {
        // A panic has printed its own message.
        Ok(thread) => thread.join().unwrap_or(failure::FAULT),
        Err(error) => {
            report(&anyhow::Error::from(error).context("could not reserve a stack"));
            failure::FAULT
        }
    })
}

fn run(arguments: Vec<OsString>) -> u8 {
    if let Some(code) = wrapper::run(&arguments) {
        return code;
    }
    if let Some(result) = prove::llvm::run_if_asked(&arguments)
        .or_else(|| write::confined_run::run_if_asked(&arguments))
    {
        return result.inspect_err(report).map_or(failure::FAULT, |()| 0);
    }
    failure::exit_code(&commands::run(cli::parse(arguments)).inspect_err(report))
}

fn report(error: &anyhow::Error) {
    let style = anstyle::AnsiColor::Red.on_default().bold();
    anstream::eprintln!("{style}error{style:#}: {error:#}");
}
