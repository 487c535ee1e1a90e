//! All that depends on the operating system.

#[cfg(all(
    target_os = "linux",
    any(target_arch = "x86_64", target_arch = "aarch64")
))]
mod confinement;
mod descriptors;
#[cfg(all(
    target_os = "linux",
    any(target_arch = "x86_64", target_arch = "aarch64")
))]
mod filter;
pub mod launcher;
#[cfg(target_os = "linux")]
mod notification;
#[cfg(target_os = "linux")]
mod opened_files;
#[cfg(all(
    target_os = "linux",
    any(target_arch = "x86_64", target_arch = "aarch64")
))]
mod sandbox;
mod test_run;

use std::collections::BTreeSet;
use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};

use pathcov_fuzzer::worker::protocol::Sandbox;

pub use descriptors::withhold_descriptors;
pub use test_run::{end_tree, run_tests};

/// Syntax trees are walked by recursion, and a long `else if` chain is a deep one.
pub fn deep_thread() -> std::thread::Builder {
    std::thread::Builder::new().stack_size(1 << 30)
}

/// Whether to do without all that only Linux has. The variable lets that be tested on Linux.
pub fn is_portable() -> bool {
    !cfg!(target_os = "linux") || std::env::var_os("PATHCOV_PORTABLE").is_some()
}

/// The sandbox of every worker, or why there can be none.
pub fn sandbox() -> anyhow::Result<&'static Sandbox> {
    #[cfg(all(
        target_os = "linux",
        any(target_arch = "x86_64", target_arch = "aarch64")
    ))]
    if !is_portable() {
        return sandbox::get();
    }
    anyhow::bail!("there is one only for Linux on x86-64 and AArch64")
}

/// The ruleset of a sandboxed worker that may change `_scratch`, if the kernel can hold it to that.
pub fn ruleset_for(_scratch: &Path) -> anyhow::Result<Option<OwnedFd>> {
    #[cfg(all(
        target_os = "linux",
        any(target_arch = "x86_64", target_arch = "aarch64")
    ))]
    if !is_portable() {
        return sandbox::ruleset_for(_scratch);
    }
    Ok(None)
}

/// Runs a test within a worker's limits. Gives how it ended, or the forbidden thing that it tried.
fn run_confined(_test: Command, _trusts_start: bool) -> anyhow::Result<Result<ExitStatus, String>> {
    #[cfg(all(
        target_os = "linux",
        any(target_arch = "x86_64", target_arch = "aarch64")
    ))]
    return confinement::run(_test, _trusts_start);
    #[allow(unreachable_code)]
    Err(anyhow::anyhow!("no test can be confined here"))
}

/// Does `work`, and gives the files that any rustc which it starts has opened, where that can be seen.
pub fn opened_by_rustc<T: Send>(
    work: impl FnOnce() -> T + Send,
) -> io::Result<(T, BTreeSet<PathBuf>)> {
    #[cfg(target_os = "linux")]
    if !is_portable() {
        return opened_files::by_rustc(work);
    }
    Ok((work(), BTreeSet::new()))
}

pub fn link(target: &Path, link: &Path) -> io::Result<()> {
    fs_err::os::unix::fs::symlink(target, link)
}

/// Whether `file` stands for an open descriptor or a device, as `/dev/stderr` does.
pub fn names_a_stream(file: &Path) -> bool {
    file.starts_with("/dev/fd")
        || file.starts_with("/proc")
        || file.parent() == Some(Path::new("/dev"))
}

/// Gives `file` the owner of `old` if this user may, as root may in a container.
pub fn copy_owner(old: &std::fs::Metadata, file: &std::fs::File) {
    use std::os::unix::fs::{MetadataExt, fchown};
    let _ = fchown(file, Some(old.uid()), Some(old.gid()));
}

/// A command whose process does not outlive the thread that starts it, however that ends.
pub fn command(program: impl AsRef<std::ffi::OsStr>) -> Command {
    let mut command = Command::new(program);
    // SAFETY: it makes only a plain system call, as is allowed between `fork` and `exec`.
    unsafe {
        std::os::unix::process::CommandExt::pre_exec(&mut command, || {
            die_with_parent();
            Ok(())
        });
    }
    command
}

/// Gives the tests that `command` runs room for their probes, on the main thread and on others.
/// `target` is the triple that they were built for, if it is not the host's.
pub fn enlarge_stacks(command: &mut Command, target: Option<&str>) {
    use pathcov::frame::stack::enlarged;
    // With glibc, the runtime sees to each thread as it is spawned.
    let host_has_glibc = cfg!(all(target_os = "linux", target_env = "gnu"));
    if !target.map_or(host_has_glibc, |triple| triple.contains("linux-gnu")) {
        let chosen = std::env::var("RUST_MIN_STACK").ok();
        let usual = chosen.and_then(|it| it.parse().ok()).unwrap_or(2 << 20);
        command.env("RUST_MIN_STACK", enlarged(usual).to_string());
    }
    // SAFETY: it makes only plain system calls, on a value of its own.
    unsafe {
        let mut limit = std::mem::zeroed();
        if libc::getrlimit(libc::RLIMIT_STACK, &mut limit) == 0 {
            let wanted = enlarged(limit.rlim_cur as usize) as libc::rlim_t;
            limit.rlim_cur = wanted.min(limit.rlim_max);
            std::os::unix::process::CommandExt::pre_exec(command, move || {
                libc::setrlimit(libc::RLIMIT_STACK, &limit);
                Ok(())
            });
        }
    }
}

fn die_with_parent() {
    #[cfg(target_os = "linux")]
    // SAFETY: it takes no pointer.
    unsafe {
        libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
    }
}

/// A way to send a child one request and get one reply, over what the child has as standard input.
pub struct Channel(UnixStream);

impl Channel {
    /// The channel, and the child's end of it.
    pub fn open() -> io::Result<(Channel, Stdio)> {
        let (near, far) = UnixStream::pair()?;
        Ok((Channel(near), OwnedFd::from(far).into()))
    }

    pub fn exchange(mut self, request: &[u8]) -> io::Result<Vec<u8>> {
        self.0.write_all(request)?;
        self.0.shutdown(Shutdown::Write)?;
        let mut reply = Vec::new();
        self.0.read_to_end(&mut reply)?;
        Ok(reply)
    }
}
