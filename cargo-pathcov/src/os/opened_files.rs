//! Sees which files rustc opens. A procedural macro runs inside it, and tells cargo of none.
//!
//! A seccomp filter has the kernel pause each `open` and say so. Every one is then let through.

use std::collections::BTreeSet;
use std::ffi::c_long;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use libc::*;

use super::notification::{self, Call, Watched};

/// Each with the position of its path among its arguments. A folder's descriptor comes before that.
const OPENING: &[(c_long, usize)] = &[
    (SYS_openat, 1),
    (SYS_openat2, 1),
    #[cfg(target_arch = "x86_64")]
    (SYS_open, 0),
];

/// Does `work`, and gives the paths outside its toolchain that any rustc which it starts tried to
/// open. There are none where the kernel cannot tell.
pub fn by_rustc<T: Send>(work: impl FnOnce() -> T + Send) -> io::Result<(T, BTreeSet<PathBuf>)> {
    let mut paths = BTreeSet::new();
    let note = |call: &Call| {
        paths.extend(path_of(call));
        true
    };
    match notification::watch(&filter(), work, note)? {
        Watched::Done(result) => Ok((result, paths)),
        Watched::Refused(work) => Ok((work(), paths)),
    }
}

fn filter() -> Vec<sock_filter> {
    let instruction = |code: u32, jf, k| sock_filter {
        code: code as u16,
        jt: 0,
        jf,
        k,
    };
    let mut filter = vec![instruction(BPF_LD | BPF_W | BPF_ABS, 0, 0)];
    for &(call, _) in OPENING {
        filter.push(instruction(BPF_JMP | BPF_JEQ | BPF_K, 1, call as u32));
        filter.push(instruction(BPF_RET | BPF_K, 0, SECCOMP_RET_USER_NOTIF));
    }
    filter.push(instruction(BPF_RET | BPF_K, 0, SECCOMP_RET_ALLOW));
    filter
}

fn path_of(call: &Call) -> Option<PathBuf> {
    let program = fs::read_link(call.process().join("exe")).ok()?;
    if !program.ends_with("bin/rustc") {
        return None;
    }
    let &(_, position) = OPENING.iter().find(|it| it.0 == call.number)?;
    let folder = [AT_FDCWD.into(), call.arguments[0]][position];
    let path = call.path(folder, call.arguments[position])?;
    let libraries = program.ancestors().nth(2)?.join("lib");
    let is_shared_library = (path.file_name()?.as_bytes().split(|&byte| byte == b'.'))
        .skip(1)
        .any(|ending| ending == b"so");
    let mut not_inputs = ["/dev", "/proc", "/sys"]
        .map(Path::new)
        .into_iter()
        .chain([&*libraries]);
    let is_input = !is_shared_library && !not_inputs.any(|folder| path.starts_with(folder));
    is_input.then_some(path)
}
