//! Runs a test's executable so that it can do no more than a worker may, and tells what it tried.
//!
//! A test is another build of the call that the sandbox saw, in another process and folder, so it
//! may take another branch. A call that merely failed could be ignored, and the test kept. So the
//! first forbidden call ends the test.

mod rules;

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::fs::FileExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus};

use anyhow::Result;
use libc::*;
use pathcov::frame::record;
use seccompiler::SeccompCmpOp::{Eq, MaskedEq};

use super::filter::{self, Conditions, int};
use super::notification::{self, Call, Watched};
use super::{descriptors, test_run};
use rules::Rules;

/// What a harness needs, and what reaches only the caller and its children.
const OF_A_HARNESS: &[c_long] = &[
    SYS_prctl,
    SYS_wait4,
    SYS_waitid,
    #[cfg(target_arch = "x86_64")]
    SYS_arch_prctl,
];

/// How the program ended, or what it tried to do. It takes over this process's inherited descriptors
/// and its children. If it `trusts_start`, code before `main` may do anything.
pub fn run(mut command: Command, trusts_start: bool) -> Result<Result<ExitStatus, String>> {
    let inherited = InheritedDescriptors::divert()?;
    // SAFETY: it takes no pointer.
    unsafe { prctl(PR_SET_CHILD_SUBREAPER, 1 as c_ulong) };
    // No call is hidden, since a test that has it may do more than one that does not.
    let more = [OF_A_HARNESS, filter::COPYING].concat();
    let filter = filter::allowing(&more, recording()?, &[], SECCOMP_RET_USER_NOTIF)?;
    let filter = filter.iter().map(|it| sock_filter {
        code: it.code,
        jt: it.jt,
        jf: it.jf,
        k: it.k,
    });
    let (mut rules, mut forbidden) = (
        Rules::new(command.get_program().as_ref(), trusts_start)?,
        None,
    );
    let judge = |call: &Call| {
        let Err(deed) = rules.check(call) else {
            return true;
        };
        forbidden.get_or_insert(deed);
        // SAFETY: it takes no pointer. The id of any thread reaches its whole process.
        unsafe { kill(call.thread, SIGKILL) };
        false
    };
    let status = match notification::watch(&Vec::from_iter(filter), || command.status(), judge)? {
        Watched::Done(status) => Some(status),
        Watched::Refused(_) => None,
    };
    // Where the kernel keeps a child's memory from its parent, not even the program's start is seen.
    let ended = match status.filter(|_| rules.has_begun()) {
        Some(status) => forbidden.map_or(Ok(status?), Err),
        None => run_unwatched(command)?,
    };
    let has_orphans = has_orphans();
    if has_orphans {
        test_run::end_descendants();
    }
    Ok(match ended {
        _ if inherited.were_used()? => Err("write to a descriptor that it inherited".into()),
        Ok(_) if has_orphans => Err("leave a process running".into()),
        ended => ended,
    })
}

/// Where no call can be looked at, the test may change no file at all and start no process.
fn run_unwatched(mut command: Command) -> Result<Result<ExitStatus, String>> {
    let mut conditions = recording()?;
    conditions.extend(filter::opens_to_read()?);
    let thread = CLONE_THREAD as u64;
    conditions.push((SYS_clone, int(0, MaskedEq(thread), thread)?));
    let more = [OF_A_HARNESS, &[SYS_execve, SYS_exit_group]].concat();
    let absent = [filter::COPYING, &[SYS_clone3]].concat();
    let filter = filter::allowing(&more, conditions, &absent, SECCOMP_RET_KILL_PROCESS)?;
    // SAFETY: it makes only plain system calls, as is allowed between `fork` and `exec`.
    unsafe {
        command.pre_exec(move || {
            setrlimit(RLIMIT_CORE, &std::mem::zeroed());
            seccompiler::apply_filter(&filter).map_err(|_| io::Error::last_os_error())
        });
    }
    let status = command.status()?;
    Ok(match status.signal() {
        Some(SIGSYS) => {
            Err("change a file or start a process, which this kernel cannot watch".into())
        }
        _ => Ok(status),
    })
}

/// The call with which probes open their file.
fn recording() -> Result<Conditions> {
    Ok(vec![
        (SYS_openat, int(3, Eq, record::MODE.into())?),
        #[cfg(target_arch = "x86_64")]
        (SYS_open, int(2, Eq, record::MODE.into())?),
    ])
}

/// Whether a process that the test started is still running. Its later calls would go unseen.
fn has_orphans() -> bool {
    // SAFETY: it allows a null pointer.
    let ended = std::iter::repeat_with(|| unsafe { waitpid(-1, std::ptr::null_mut(), WNOHANG) });
    ended.take_while(|&id| id >= 0).any(|id| id == 0)
}

/// A worker closes those beyond the standard streams, but under `cargo test` they lead to real files.
struct InheritedDescriptors(Vec<(File, Vec<u8>)>);

impl InheritedDescriptors {
    /// Has each lead to a temporary file with its own content. On a pipe, a call that seeks or maps
    /// would fail unseen.
    fn divert() -> io::Result<Self> {
        let divert = |descriptor: RawFd| {
            let file = tempfile::tempfile()?;
            let mut content = vec![0; 4096];
            let mut hasher = blake3::Hasher::new();
            (hasher.update(&descriptor.to_le_bytes()).finalize_xof()).fill(&mut content);
            file.write_all_at(&content, 0)?;
            // SAFETY: nothing here owns a descriptor that outlasts `exec`.
            unsafe { dup2(file.as_raw_fd(), descriptor) };
            Ok((file, content))
        };
        let diverted = descriptors::inherited()?.into_iter().map(divert);
        Ok(Self(diverted.collect::<io::Result<_>>()?))
    }

    /// A call that moved the offset leaves less to read.
    fn were_used(self) -> io::Result<bool> {
        for (mut file, content) in self.0 {
            let mut rest = Vec::new();
            file.read_to_end(&mut rest)?;
            if rest != content {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn where_no_call_can_be_watched_a_change_ends_the_program() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("file");
        let run = |program: &str| {
            let mut command = Command::new(program);
            command.arg(&file);
            run_unwatched(command).unwrap()
        };
        assert!(run("true").unwrap().success());
        assert!(run("touch").is_err());
        assert!(!file.exists());
    }
}
