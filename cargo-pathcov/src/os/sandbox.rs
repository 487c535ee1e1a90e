//! The Linux sandbox: a seccomp filter that lists what a run may do, with Landlock behind it.
//!
//! Any other system call ends the process, so that a side effect is seen and cannot be swallowed. A run's
//! handler of SIGSYS makes those again that stay in its scratch folder, with a mark that the filter knows.

use std::ffi::{c_int, c_long};
use std::io;
use std::os::fd::{AsRawFd, IntoRawFd, OwnedFd};
use std::path::Path;
use std::sync::LazyLock;

use anyhow::{Context, Result, anyhow};
use itertools::Itertools;
use landlock::{
    ABI, AccessFs, CompatLevel, Compatible, PathBeneath, PathFd, Ruleset, RulesetAttr,
    RulesetCreated, RulesetCreatedAttr,
};
use libc::*;
use pathcov_fuzzer::worker::protocol::{
    CHECKED_CHANGE, CHECKED_OPEN, Instruction, OWN_PROCESS, Sandbox,
};
use seccompiler::SeccompCmpOp::{Eq, MaskedEq, Ne};
use seccompiler::{BpfProgram, SeccompAction, SeccompRule};

use super::filter::{self, IN_SCRATCH, MARK, compile, int};

/// What a worker needs in order to supervise. [`child_filter`] leaves a run their harmless uses.
const SUPERVISING: &[c_long] = &[
    SYS_clone,
    SYS_wait4,
    SYS_kill,
    SYS_tgkill,
    SYS_prctl,
    SYS_exit_group,
];

/// The sandbox of every worker, or why this kernel cannot make it.
pub fn get() -> Result<&'static Sandbox> {
    static SANDBOX: LazyLock<Result<Sandbox>> = LazyLock::new(build);
    SANDBOX.as_ref().map_err(|error| anyhow!("{error:#}"))
}

fn build() -> Result<Sandbox> {
    let filter = filter()?;
    // A filter binds only the thread that installs it, so one can try it out.
    std::thread::scope(|scope| scope.spawn(|| seccompiler::apply_filter(&filter)).join())
        .map_err(|_| anyhow!("the trial of the seccomp filter panicked"))?
        .context("the kernel refused a seccomp filter")?;
    Ok(Sandbox {
        ruleset: ruleset()?,
        filter: for_worker(filter),
        child_filter: for_worker(child_filter()?),
    })
}

fn for_worker(filter: BpfProgram) -> Vec<Instruction> {
    let instructions = filter.into_iter().map(|instruction| Instruction {
        code: instruction.code,
        if_true: instruction.jt,
        if_false: instruction.jf,
        operand: instruction.k,
    });
    instructions.collect()
}

/// A ruleset under which no file can be changed or run. Before Landlock's third version, it lacks some
/// ways to change one.
fn forbidding(level: CompatLevel) -> Result<RulesetCreated> {
    let forbidden = AccessFs::from_write(ABI::V3) | AccessFs::Execute;
    let ruleset = Ruleset::default().set_compatibility(level);
    Ok(ruleset.handle_access(forbidden)?.create()?)
}

fn can_confine_writing() -> bool {
    static CAN: LazyLock<bool> = LazyLock::new(|| forbidding(CompatLevel::HardRequirement).is_ok());
    *CAN
}

/// The ruleset of a worker that has no scratch folder. Its descriptor is never closed.
fn ruleset() -> Result<Option<c_int>> {
    Ok(inheritable(forbidding(CompatLevel::BestEffort)?)?.map(IntoRawFd::into_raw_fd))
}

/// A ruleset under which only files, folders and links below `scratch` can be changed. `None`: this
/// kernel cannot enforce that.
pub fn ruleset_for(scratch: &Path) -> Result<Option<OwnedFd>> {
    use AccessFs::*;
    if !can_confine_writing() {
        return Ok(None);
    }
    let allowed =
        WriteFile | Truncate | MakeReg | MakeDir | MakeSym | RemoveFile | RemoveDir | Refer;
    let rule = PathBeneath::new(PathFd::new(scratch)?, allowed);
    inheritable(forbidding(CompatLevel::HardRequirement)?.add_rule(rule)?)
}

fn inheritable(ruleset: RulesetCreated) -> Result<Option<OwnedFd>> {
    let Some(descriptor) = Option::<OwnedFd>::from(ruleset) else {
        return Ok(None);
    };
    // SAFETY: it only clears the close-on-exec flag of a live descriptor.
    match unsafe { fcntl(descriptor.as_raw_fd(), F_SETFD, 0) } {
        -1 => Err(io::Error::last_os_error().into()),
        _ => Ok(Some(descriptor)),
    }
}

fn filter() -> Result<BpfProgram> {
    let mut conditions = filter::opens_to_read()?;
    for &call in IN_SCRATCH.iter().filter(|_| can_confine_writing()) {
        conditions.push((call, int(MARK, Eq, CHECKED_CHANGE.into())?));
    }
    let absent = [filter::UNREADABLE, filter::COPYING].concat();
    filter::allowing(SUPERVISING, conditions, &absent, SECCOMP_RET_TRAP)
}

/// Lets a run start only threads, signal only itself, and use `prctl` only for names. Its handler of
/// SIGSYS looks at each file that it would open, and sorts each listing.
fn child_filter() -> Result<BpfProgram> {
    let naming = [PR_SET_NAME, PR_GET_NAME, PR_SET_VMA].map(|option| int(0, Ne, option as u64));
    let forbidden = [
        (SYS_clone, vec![int(0, MaskedEq(CLONE_THREAD as u64), 0)?]),
        (SYS_kill, vec![int(0, Ne, OWN_PROCESS.into())?]),
        (SYS_tgkill, vec![int(0, Ne, OWN_PROCESS.into())?]),
        (SYS_openat, vec![int(4, Ne, CHECKED_OPEN.into())?]),
        (SYS_getdents64, vec![int(MARK, Ne, CHECKED_CHANGE.into())?]),
        // Whatever its flags.
        #[cfg(target_arch = "x86_64")]
        (SYS_open, vec![int(1, MaskedEq(0), 0)?]),
        (SYS_prctl, naming.into_iter().try_collect()?),
    ];
    let rules = forbidden
        .into_iter()
        .map(|(call, all)| anyhow::Ok((call, vec![SeccompRule::new(all)?])));
    compile(
        rules.try_collect()?,
        SeccompAction::Trap,
        SeccompAction::Allow,
    )
}
