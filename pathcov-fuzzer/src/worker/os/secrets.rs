//! Stops a run before it can learn what may be a secret: what a file holds, or a value from `env!`.
//!
//! A search learns whatever its runs compare with, and any input, operand or message may then hold
//! it. So a job that reports those must never meet a secret at all.

use std::ffi::{CStr, c_char, c_int};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::exit_reason::{self, SECRET};

/// What std, the C library and time libraries read to learn of the machine. One that ends in a slash
/// is a folder.
const PUBLIC: &[&str] = &[
    "/dev/null",
    "/dev/random",
    "/dev/urandom",
    "/dev/zero",
    "/etc/localtime",
    "/etc/timezone",
    "/proc/cpuinfo",
    "/proc/meminfo",
    "/proc/self/auxv",
    "/proc/self/cgroup",
    "/proc/self/maps",
    "/proc/self/mountinfo",
    "/proc/stat",
    "/proc/sys/vm/",
    "/sys/devices/system/cpu/",
    "/sys/fs/cgroup/",
    "/sys/kernel/mm/",
    "/usr/share/zoneinfo/",
];

static MAY_READ: AtomicBool = AtomicBool::new(false);

/// The fork server itself reads what it likes.
static IS_GUARDING: AtomicBool = AtomicBool::new(false);

/// The kernel traps each `open`, with its flags, so the C library's wrappers need not look.
static IS_SANDBOXED: AtomicBool = AtomicBool::new(false);

/// Code that runs before `main` cannot be stopped, and every run may see what it read.
static WAS_READ_EARLY: AtomicBool = AtomicBool::new(false);

/// Lets this job's runs meet secrets.
pub(crate) fn allow() {
    MAY_READ.store(true, Relaxed);
}

/// The first thing that a process does that runs inputs.
pub(super) fn guard(is_sandboxed: bool) {
    IS_SANDBOXED.store(is_sandboxed, Relaxed);
    IS_GUARDING.store(!MAY_READ.load(Relaxed), Relaxed);
}

pub(crate) fn was_read_early() -> bool {
    WAS_READ_EARLY.load(Relaxed)
}

/// Stands before code that may learn a secret.
pub fn ahead() {
    if IS_GUARDING.load(Relaxed) {
        exit_reason::exit_with(SECRET, 0);
    }
    if exit_reason::header().is_none() {
        WAS_READ_EARLY.store(true, Relaxed);
    }
}

/// Stands before `path` is opened from `folder`. A file that is not there has nothing to tell.
pub(super) fn before_opening(folder: c_int, path: &CStr) {
    // SAFETY: the path is a C string.
    let exists = || unsafe { libc::faccessat(folder, path.as_ptr(), libc::F_OK, 0) } == 0;
    if !path.to_str().is_ok_and(is_public) && exists() {
        ahead();
    }
}

/// Without a sandbox, and before `main`, this is the only guard of what files hold.
///
/// # Safety
/// `path` is null or a C string.
pub unsafe fn before_library_opens(path: *const c_char) {
    if !path.is_null() && !IS_SANDBOXED.load(Relaxed) {
        // SAFETY: the caller's promise.
        let path = unsafe { CStr::from_ptr(path) };
        if !crate::input::scratch::seems_inside(path.to_bytes()) {
            before_opening(libc::AT_FDCWD, path);
        }
    }
}

pub fn is_public(path: &str) -> bool {
    let covers = |public: &&str| match public.strip_suffix('/') {
        Some(folder) => path == folder || path.starts_with(public),
        None => path == *public,
    };
    PUBLIC.iter().any(covers) && !path.contains("..")
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_listed_paths_are_public() {
        for (path, is_public) in [
            ("/dev/null", true),
            ("/sys/fs/cgroup/user.slice/cpu.max", true),
            ("/sys/fs/cgroup/../../../home/a/key", false),
            ("/sys/fs/cgroups", false),
            ("/etc/localtime.bak", false),
            ("/proc/self/environ", false),
            ("dev/null", false),
        ] {
            assert_eq!(super::is_public(path), is_public, "{path}");
        }
    }
}
