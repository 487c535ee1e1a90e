//! What only Linux offers: the sandbox, a signal at a parent's death, and a view of other processes.

use std::ffi::{CStr, c_char, c_int, c_long, c_ulong, c_void};
use std::fs;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::time::Duration;

use super::scratch_calls;
pub use super::system_calls::describe;
use super::system_calls::{Arguments, modern_form};
use super::{checked, reads, secrets};
use crate::worker::protocol::{CHECKED_OPEN, Instruction, OWN_PROCESS, Sandbox};

fn control(option: c_int, first: c_ulong, second: c_ulong) -> io::Result<()> {
    let unused: c_ulong = 0;
    // SAFETY: the one option here that takes a pointer is given a live one.
    checked(unsafe { libc::prctl(option, first, second, unused, unused) }).map(drop)
}

/// PR_SET_PDEATHSIG kills this process when its parent's thread ends. It also dumps no core.
pub fn die_with(parent: u32) -> io::Result<()> {
    control(libc::PR_SET_PDEATHSIG, libc::SIGKILL as c_ulong, 0)?;
    control(libc::PR_SET_DUMPABLE, 0, 0)?;
    match std::os::unix::process::parent_id() == parent {
        true => Ok(()),
        false => Err(io::Error::other(
            "the process that started this one is gone",
        )),
    }
}

pub fn restrict_files(sandbox: &Sandbox) -> io::Result<()> {
    control(libc::PR_SET_NO_NEW_PRIVS, 1, 0)?;
    if let Some(ruleset) = sandbox.ruleset {
        // SAFETY: it takes no pointer.
        checked(unsafe { libc::syscall(libc::SYS_landlock_restrict_self, ruleset, 0) })?;
    }
    Ok(())
}

pub fn restrict_calls(filter: &[Instruction]) -> io::Result<()> {
    let mut filter = filter.to_vec();
    for instruction in filter.iter_mut().filter(|it| it.operand == OWN_PROCESS) {
        instruction.operand = std::process::id();
    }
    let program = libc::sock_fprog {
        len: u16::try_from(filter.len()).map_err(io::Error::other)?,
        filter: filter.as_mut_ptr().cast(),
    };
    let address = (&raw const program).expose_provenance() as c_ulong;
    control(
        libc::PR_SET_SECCOMP,
        libc::SECCOMP_MODE_FILTER.into(),
        address,
    )
}

/// The number of the system call that a SIGSYS is about.
pub fn forbidden_call(info: &libc::siginfo_t) -> i64 {
    #[repr(C)]
    struct Sigsys {
        common: [c_int; 3],
        call_address: usize,
        call: c_int,
    }
    // SAFETY: this is how the kernel lays out the start of a `siginfo_t` for SIGSYS.
    unsafe { (*std::ptr::from_ref(info).cast::<Sigsys>()).call.into() }
}

/// Does the call that a SIGSYS is about, if it stays in the scratch folder, or opens a file for reading
/// and may. The sandbox traps each of those, so that a shared library or a raw system call is seen as std is.
///
/// # Safety
/// `context` is what the kernel gave the handler.
pub unsafe fn call_for_run(info: &libc::siginfo_t, context: *mut c_void) -> bool {
    // SAFETY: the caller's promise. The run gave the arguments, and `result` points into the context.
    unsafe {
        let Some((arguments, result)) = registers(context) else {
            return false;
        };
        let (number, arguments) = modern_form(forbidden_call(info) as c_long, arguments);
        let errno = libc::__errno_location();
        let saved = *errno;
        let answer = scratch_calls::carry_out(number, arguments);
        let answer = answer.or_else(|| open_to_read(number, arguments));
        *errno = saved;
        answer.map(|answer| *result = answer).is_some()
    }
}

unsafe fn open_to_read(number: c_long, [folder, path, flags, ..]: Arguments) -> Option<c_long> {
    let writes = flags as c_int & (libc::O_ACCMODE | libc::O_CREAT | libc::O_TRUNC) != 0;
    if number != libc::SYS_openat || writes || path == 0 {
        return None;
    }
    let (folder, path) = (folder as c_int, path as *const c_char);
    // SAFETY: the run gave the path as a C string.
    unsafe {
        reads::note_opened(path);
        secrets::before_opening(folder, CStr::from_ptr(path));
        Some(
            match libc::syscall(libc::SYS_openat, folder, path, flags, 0, CHECKED_OPEN) {
                -1 => -c_long::from(*libc::__errno_location()),
                descriptor => descriptor,
            },
        )
    }
}

/// The first arguments of the interrupted system call, and where its result goes. `None` where there
/// is no sandbox.
unsafe fn registers(context: *mut c_void) -> Option<(Arguments, *mut c_long)> {
    // SAFETY: the caller's promise.
    let machine = unsafe { &mut (*context.cast::<libc::ucontext_t>()).uc_mcontext };
    #[cfg(target_arch = "x86_64")]
    return Some((
        [
            libc::REG_RDI,
            libc::REG_RSI,
            libc::REG_RDX,
            libc::REG_R10,
            libc::REG_R8,
        ]
        .map(|it| machine.gregs[it as usize]),
        &raw mut machine.gregs[libc::REG_RAX as usize],
    ));
    #[cfg(target_arch = "aarch64")]
    return Some((
        [0, 1, 2, 3, 4].map(|it| machine.regs[it] as c_long),
        (&raw mut machine.regs[0]).cast(),
    ));
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    None
}

pub fn processor_time(process: libc::pid_t) -> Option<Duration> {
    // SAFETY: the pointers are to live values, for which all zeroes is valid.
    unsafe {
        let (mut clock, mut time) = (0, std::mem::zeroed());
        let is_read = libc::clock_getcpuclockid(process, &mut clock) == 0
            && libc::clock_gettime(clock, &mut time) == 0;
        is_read.then(|| Duration::new(time.tv_sec as u64, time.tv_nsec as u32))
    }
}

pub fn is_asleep(process: libc::pid_t) -> bool {
    let threads = fs::read_dir(format!("/proc/{process}/task"));
    let mut states = threads
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(|thread| {
            // The state follows the name, which is in parentheses and may hold any byte.
            let status = fs::read(thread.path().join("stat")).ok()?;
            let name_end = status.iter().rposition(|&byte| byte == b')')?;
            status.get(name_end + 2).copied()
        });
    !states.any(|state| matches!(state, b'R' | b'D'))
}

pub fn has_other_threads() -> bool {
    // A folder has two links of its own, and one from each folder in it.
    fs::metadata("/proc/self/task").is_ok_and(|threads| threads.nlink() > 3)
}
