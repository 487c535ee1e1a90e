//! The allowlist of system calls that the filters of workers and of confined tests are made from.

use std::collections::BTreeMap;
use std::ffi::{c_int, c_long};

use anyhow::Result;
use libc::*;
use pathcov_fuzzer::worker::protocol::CHECKED_CHANGE;
use seccompiler::SeccompCmpOp::{Eq, Lt, MaskedEq, Ne};
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule, sock_filter,
};

/// Calls that are allowed where any one of their conditions holds.
pub type Conditions = Vec<(c_long, SeccompCondition)>;

/// The flags with which opening a file may change it.
pub const WRITING: c_int = O_ACCMODE | O_CREAT | O_TRUNC;

/// Calls that reach nothing outside the process, or only read. Writing is among them, since the
/// only descriptors that a run can have open for it are the null streams, its own pipes and scratch files.
#[rustfmt::skip]
const HARMLESS: &[c_long] = &[
    // Memory.
    SYS_brk, SYS_mmap, SYS_mprotect, SYS_mremap, SYS_munmap, SYS_membarrier, SYS_mlock, SYS_munlock,
    // Threads and signals.
    SYS_futex, SYS_set_robust_list, SYS_set_tid_address, SYS_rseq, SYS_sched_yield, SYS_exit,
    SYS_sigaltstack, SYS_rt_sigprocmask, SYS_rt_sigreturn, SYS_restart_syscall,
    // Time and randomness.
    SYS_clock_gettime, SYS_clock_getres, SYS_gettimeofday, SYS_nanosleep, SYS_clock_nanosleep,
    SYS_times, SYS_getrandom,
    // Facts about the process and the machine.
    SYS_getpid, SYS_getppid, SYS_gettid, SYS_getuid, SYS_geteuid, SYS_getgid, SYS_getegid,
    SYS_getgroups, SYS_getrusage, SYS_getcpu, SYS_getcwd, SYS_sched_getaffinity, SYS_sysinfo,
    SYS_uname,
    // Reading the file system.
    SYS_fstat, SYS_newfstatat, SYS_statx, SYS_statfs, SYS_fstatfs, SYS_faccessat, SYS_faccessat2,
    SYS_readlinkat, SYS_getdents64,
    // Descriptors.
    SYS_read, SYS_readv, SYS_pread64, SYS_lseek, SYS_write, SYS_writev, SYS_close, SYS_dup,
    SYS_dup3, SYS_pipe2, SYS_socketpair, SYS_recvfrom,
    // Event loops.
    SYS_eventfd2, SYS_epoll_create1, SYS_epoll_ctl, SYS_epoll_pwait, SYS_ppoll, SYS_pselect6,
    SYS_timerfd_create, SYS_timerfd_settime,
];

/// Older forms of the same calls.
#[cfg(target_arch = "x86_64")]
#[rustfmt::skip]
const HARMLESS_HERE: &[c_long] = &[
    SYS_stat, SYS_lstat, SYS_access, SYS_readlink, SYS_dup2, SYS_pipe, SYS_poll, SYS_select,
    SYS_epoll_wait, SYS_time, SYS_getrlimit,
];
#[cfg(not(target_arch = "x86_64"))]
const HARMLESS_HERE: &[c_long] = &[];

/// A filter cannot read the flags of these. Told that they do not exist, callers use older ones.
pub const UNREADABLE: &[c_long] = &[SYS_clone3, SYS_openat2];

/// These write to open descriptors only, but have no argument left for a mark.
pub const COPYING: &[c_long] = &[SYS_copy_file_range, SYS_splice, SENDFILE];

/// The C library's binding has no name for it on AArch64.
const SENDFILE: c_long = if cfg!(target_arch = "x86_64") { 40 } else { 71 };

/// Allowed with the mark [`CHECKED_CHANGE`], where Landlock can confine them all.
#[rustfmt::skip]
pub const IN_SCRATCH: &[c_long] = &[
    SYS_openat, SYS_openat2, SYS_mkdirat, SYS_unlinkat, SYS_symlinkat, SYS_linkat, SYS_renameat2,
    SYS_ftruncate, SYS_pwrite64, SYS_flock,
];

/// The position of that mark among a call's arguments.
pub const MARK: u8 = 5;

/// The first kind of `madvise` advice that is for testing the kernel, and the one for stack guards.
const MADV_TESTING: u64 = 100;
const MADV_GUARD_INSTALL: u64 = 102;

/// A filter that allows the harmless calls, those of `more`, and those for which one of `conditions`
/// holds. It says that those of `absent` do not exist, and answers any other with `otherwise`.
pub fn allowing(
    more: &[c_long],
    conditions: Conditions,
    absent: &[c_long],
    otherwise: u32,
) -> Result<BpfProgram> {
    let always = HARMLESS.iter().chain(HARMLESS_HERE).chain(more);
    let mut allowed: BTreeMap<_, _> = always.map(|&call| (call, Vec::new())).collect();
    for (call, condition) in harmless_uses()?.into_iter().chain(conditions) {
        let rule = SeccompRule::new(vec![condition])?;
        allowed.entry(call).or_default().push(rule);
    }
    let mut list = compile(allowed, SeccompAction::Allow, SeccompAction::Trap)?;
    // seccompiler has no action that notifies.
    for it in &mut list {
        if (u32::from(it.code), it.k) == (BPF_RET | BPF_K, SECCOMP_RET_TRAP) {
            it.k = otherwise;
        }
    }

    // seccompiler has one action for all the calls that it lists, so these go before its program.
    let instruction = |code: u32, jf, k| sock_filter {
        code: code as u16,
        jt: 0,
        jf,
        k,
    };
    let load = |offset: usize| instruction(BPF_LD | BPF_W | BPF_ABS, 0, offset as u32);
    let skip_unless = |value, count| instruction(BPF_JMP | BPF_JEQ | BPF_K, count, value);
    let mut program = vec![load(0)];
    for &call in absent {
        let mut answer = vec![instruction(
            BPF_RET | BPF_K,
            0,
            SECCOMP_RET_ERRNO | ENOSYS as u32,
        )];
        if IN_SCRATCH.contains(&call) {
            let mark = std::mem::offset_of!(seccomp_data, args) + 8 * usize::from(MARK);
            let is_marked = sock_filter {
                jt: 1,
                ..skip_unless(CHECKED_CHANGE, 0)
            };
            answer = vec![load(mark), is_marked, answer.remove(0), load(0)];
        }
        program.push(skip_unless(call as u32, answer.len() as u8));
        program.extend(answer);
    }
    program.extend(list);
    Ok(program)
}

pub fn compile(
    rules: BTreeMap<c_long, Vec<SeccompRule>>,
    listed: SeccompAction,
    otherwise: SeccompAction,
) -> Result<BpfProgram> {
    let architecture = std::env::consts::ARCH.try_into()?;
    Ok(SeccompFilter::new(rules, otherwise, listed, architecture)?.try_into()?)
}

/// A test of the argument with this index, which is an `int`.
pub fn int(index: u8, test: SeccompCmpOp, value: u64) -> Result<SeccompCondition> {
    Ok(SeccompCondition::new(
        index,
        SeccompCmpArgLen::Dword,
        test,
        value,
    )?)
}

pub fn opens_to_read() -> Result<Conditions> {
    let writing = WRITING as u64;
    Ok(vec![
        (SYS_openat, int(2, MaskedEq(writing), 0)?),
        #[cfg(target_arch = "x86_64")]
        (SYS_open, int(1, MaskedEq(writing), 0)?),
    ])
}

fn harmless_uses() -> Result<Conditions> {
    let is_null = |index| SeccompCondition::new(index, SeccompCmpArgLen::Qword, Eq, 0);

    let mut conditions = vec![
        // With a handler of its own for SIGSYS, a run could hide a forbidden call.
        (SYS_rt_sigaction, int(0, Ne, SIGSYS as u64)?),
        (SYS_prlimit64, is_null(2)?),
        // With no address, it can only reach the other end of a pair.
        (SYS_sendto, is_null(4)?),
        (SYS_madvise, int(2, Lt, MADV_TESTING)?),
        (SYS_madvise, int(2, Eq, MADV_GUARD_INSTALL)?),
    ];
    for command in [F_GETFD, F_SETFD, F_GETFL, F_SETFL, F_DUPFD, F_DUPFD_CLOEXEC] {
        conditions.push((SYS_fcntl, int(1, Eq, command as u64)?));
    }
    for request in [TCGETS, TCGETS2, TIOCGWINSZ, FIONBIO, FIONREAD, FIOCLEX] {
        conditions.push((SYS_ioctl, int(1, Eq, u64::from(request as u32))?));
    }
    Ok(conditions)
}
