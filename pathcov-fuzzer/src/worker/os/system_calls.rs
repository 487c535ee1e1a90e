//! What Linux's system calls are, for whatever judges one that a filter has stopped.

use std::ffi::c_long;

use libc::*;

use crate::worker::protocol::CHECKED_CHANGE;

/// The first five arguments of a system call. The sixth is for a mark.
pub type Arguments = [c_long; 5];

pub const CWD: c_long = AT_FDCWD as c_long;

/// x86-64 keeps older calls that take no folder.
#[cfg_attr(target_arch = "x86_64", expect(non_upper_case_globals))]
pub fn modern_form(number: c_long, arguments: Arguments) -> (c_long, Arguments) {
    #[cfg(target_arch = "x86_64")]
    match (number, arguments) {
        (SYS_open, [a, b, c, ..]) => (SYS_openat, [CWD, a, b, c, 0]),
        (SYS_mkdir, [a, b, ..]) => (SYS_mkdirat, [CWD, a, b, 0, 0]),
        (SYS_unlink, [a, ..]) => (SYS_unlinkat, [CWD, a, 0, 0, 0]),
        (SYS_rmdir, [a, ..]) => (SYS_unlinkat, [CWD, a, AT_REMOVEDIR.into(), 0, 0]),
        (SYS_symlink, [a, b, ..]) => (SYS_symlinkat, [a, CWD, b, 0, 0]),
        (SYS_link, [a, b, ..]) => (SYS_linkat, [CWD, a, CWD, b, 0]),
        (SYS_rename, [a, b, ..]) => (SYS_renameat2, [CWD, a, CWD, b, 0]),
        (SYS_renameat, [a, b, c, d, _]) => (SYS_renameat2, [a, b, c, d, 0]),
        modern => modern,
    }
    #[cfg(not(target_arch = "x86_64"))]
    match (number, arguments) {
        // `renameat`, which the C library's binding lacks here.
        (38, [a, b, c, d, _]) => (SYS_renameat2, [a, b, c, d, 0]),
        modern => modern,
    }
}

/// What a forbidden system call would have done, to follow "tried to".
#[expect(non_upper_case_globals, reason = "these are the C library's names")]
pub fn describe(number: i64) -> String {
    let deed = match number as c_long {
        SYS_openat => "open a file for writing",
        SYS_unlinkat => "remove a file or folder",
        SYS_mkdirat | SYS_mknodat | SYS_linkat | SYS_symlinkat => "create a folder or link",
        SYS_renameat2 => "rename a file",
        SYS_fchmod | SYS_fchmodat | SYS_fchown | SYS_fchownat | SYS_utimensat => {
            "change a file's permissions, owner or times"
        }
        SYS_truncate | SYS_ftruncate => "truncate a file",
        SYS_flock => "lock a file",
        SYS_chdir | SYS_fchdir => "change the working directory",
        SYS_socket | SYS_connect | SYS_bind | SYS_sendto | SYS_sendmsg => "use a socket",
        SYS_clone | SYS_execve | SYS_execveat => "start a process",
        SYS_kill | SYS_tkill | SYS_tgkill | SYS_pidfd_send_signal => "signal another process",
        #[cfg(target_arch = "x86_64")]
        older => match older {
            SYS_open | SYS_creat => return describe(SYS_openat),
            SYS_unlink | SYS_rmdir => return describe(SYS_unlinkat),
            SYS_mkdir | SYS_mknod | SYS_link | SYS_symlink => return describe(SYS_mkdirat),
            SYS_rename | SYS_renameat => return describe(SYS_renameat2),
            SYS_chmod | SYS_chown | SYS_lchown | SYS_utimes => return describe(SYS_fchmod),
            SYS_fork | SYS_vfork => return describe(SYS_clone),
            _ => return format!("make system call {number}"),
        },
        #[cfg(not(target_arch = "x86_64"))]
        _ => return format!("make system call {number}"),
    };
    deed.into()
}

/// Makes a call with the mark that the filter lets through. An error is its negated number.
pub(super) unsafe fn checked(number: c_long, [a, b, c, d, e]: Arguments) -> c_long {
    // SAFETY: the caller's promise.
    match unsafe { syscall(number, a, b, c, d, e, c_long::from(CHECKED_CHANGE)) } {
        -1 => -c_long::from(
            std::io::Error::last_os_error()
                .raw_os_error()
                .unwrap_or(EIO),
        ),
        result => result,
    }
}

/// Has the kernel resolve `path`. It fails with `EXDEV` at the first link or `..` that leaves `folder`.
///
/// # Safety
/// `path` is the address of a C string.
pub unsafe fn stays_beneath(folder: c_long, path: c_long, flags: c_int) -> bool {
    let how = [(O_PATH | O_CLOEXEC | flags) as u64, 0, RESOLVE_BENEATH];
    let arguments = [
        folder,
        path,
        how.as_ptr() as c_long,
        size_of_val(&how) as _,
        0,
    ];
    loop {
        // SAFETY: `how` is the kernel's `struct open_how`, and the descriptor is new.
        match unsafe { checked(SYS_openat2, arguments) } as c_int {
            descriptor @ 0.. => return unsafe { close(descriptor) } == 0,
            // Something on the machine was renamed meanwhile.
            error if error == -EAGAIN => {}
            error => return [ENOENT, ENOTDIR, ELOOP, ENAMETOOLONG].contains(&-error),
        }
    }
}
