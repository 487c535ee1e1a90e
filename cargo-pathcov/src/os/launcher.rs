//! Starts a test that dies with its parent, at a cost that does not grow with the parent.
//!
//! [`command`](super::command) must `fork` to ask for that, which copies the page tables: 35 ms for
//! each gigabyte. So where a large crate needs thousands of processes, each begins as a fresh, small
//! `cargo-pathcov`, which asks for itself. Then it becomes the program, or runs that confined.

use std::ffi::OsString;
use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt, parent_id};
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

/// From when a program is confined.
#[derive(Clone, Copy, PartialEq)]
pub enum Confined {
    Never,
    /// What runs before `main` is what every `cargo test` runs.
    FromMain,
    /// It has code that the user has not asked to run.
    FromStart,
}

impl Confined {
    /// The launcher's first argument, in the place of its own name.
    fn name(self) -> &'static str {
        match self {
            Confined::Never => "pathcov-launcher",
            Confined::FromMain => "pathcov-confining-launcher",
            Confined::FromStart => "pathcov-strict-launcher",
        }
    }
}

/// Starts the last line of a confined test's output, before the forbidden thing that it tried.
const FORBIDDEN: &str = "\npathcov: the test tried to ";

/// Like [`command`](super::command), but that `program` cannot be run shows only in the exit status.
pub fn command(program: &Path, confined: Confined) -> io::Result<Command> {
    let mut command = Command::new(std::env::current_exe()?);
    let parent = std::process::id().to_string();
    command.arg0(confined.name()).arg(parent).arg(program);
    Ok(command)
}

/// What a confined test with this standard output tried to do, if that ended it.
pub fn forbidden_deed(output: &str) -> Option<&str> {
    output.rsplit_once(FORBIDDEN)?.1.lines().next()
}

/// If this process is a launcher, it runs its program and gives the exit code.
pub fn take_over(arguments: &[OsString]) -> Option<Result<u8>> {
    let [name, parent, program, rest @ ..] = arguments else {
        return None;
    };
    let kinds = [Confined::Never, Confined::FromMain, Confined::FromStart];
    let confined = kinds.into_iter().find(|it| name == it.name())?;
    let launch = || {
        super::die_with_parent();
        let has_parent = *parent == *parent_id().to_string();
        ensure!(has_parent, "the process that started it has ended");
        if confined == Confined::Never {
            return Err(Command::new(program).args(rest).exec().into());
        }
        let mut test = super::command(program);
        test.args(rest);
        Ok(
            match super::run_confined(test, confined == Confined::FromMain)? {
                Ok(status) => {
                    (status.code().or(status.signal().map(|it| 128 + it))).unwrap_or(1) as u8
                }
                Err(deed) => {
                    println!("{FORBIDDEN}{deed}");
                    1
                }
            },
        )
    };
    Some(launch())
}
