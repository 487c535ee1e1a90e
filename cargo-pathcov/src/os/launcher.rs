//! Starts a process that dies with its parent, at a cost that does not grow with the parent.
//!
//! [`command`](super::command) must `fork` to ask for that, which copies the page tables: 35 ms for
//! each gigabyte. So where a large crate needs thousands of processes, each begins as a fresh, small
//! `cargo-pathcov`, which asks for itself and then becomes the program.

use std::ffi::OsString;
use std::io;
use std::os::unix::process::{CommandExt, parent_id};
use std::path::Path;
use std::process::Command;

/// The launcher's first argument, in the place of its own name.
const NAME: &str = "pathcov-launcher";

/// Like [`command`](super::command), but that `program` cannot be run shows only in the exit status.
pub fn command(program: &Path) -> io::Result<Command> {
    let mut command = Command::new(std::env::current_exe()?);
    let parent = std::process::id().to_string();
    command.arg0(NAME).arg(parent).arg(program);
    Ok(command)
}

/// If this process is a launcher, it becomes its program, or gives the reason why it could not.
pub fn take_over(arguments: &[OsString]) -> io::Result<()> {
    let [name, parent, program, rest @ ..] = arguments else {
        return Ok(());
    };
    if name != NAME {
        return Ok(());
    }
    super::die_with_parent();
    if *parent != *parent_id().to_string() {
        return Err(io::Error::other("the process that started it has ended"));
    }
    Err(Command::new(program).args(rest).exec())
}
