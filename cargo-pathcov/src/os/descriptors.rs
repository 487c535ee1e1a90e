//! The descriptors beyond the standard streams that this process inherited, and so passes on.

use std::io;
use std::os::fd::RawFd;
use std::os::unix::process::CommandExt;
use std::process::Command;

pub(super) fn inherited() -> io::Result<Vec<RawFd>> {
    let names = fs_err::read_dir("/dev/fd")?.flatten();
    let open = names.filter_map(|it| it.file_name().to_str()?.parse().ok());
    // SAFETY: it takes no pointer. All that Rust opens is closed on `exec`.
    let is_passed_on = |&it: &RawFd| it > 2 && unsafe { libc::fcntl(it, libc::F_GETFD) } == 0;
    Ok(open.filter(is_passed_on).collect())
}

/// Keeps them from `command`, and so from any test that it runs.
pub fn withhold_descriptors(command: &mut Command) -> io::Result<()> {
    let inherited = inherited()?;
    // These name the descriptors of make's job server.
    for variable in ["CARGO_MAKEFLAGS", "MAKEFLAGS", "MFLAGS"] {
        command.env_remove(variable);
    }
    // SAFETY: it makes only plain system calls, as is allowed between `fork` and `exec`.
    unsafe {
        command.pre_exec(move || {
            inherited.iter().for_each(|&it| _ = libc::close(it));
            Ok(())
        });
    }
    Ok(())
}
