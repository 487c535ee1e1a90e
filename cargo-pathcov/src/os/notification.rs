//! Has the kernel pause the system calls that a seccomp filter picks, and ask whether they may go on.

use std::ffi::{CStr, OsStr, c_int, c_long};
use std::fs::{self, File};
use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use libc::*;

/// A paused call.
pub struct Call {
    pub thread: pid_t,
    pub number: c_long,
    pub arguments: [c_long; 5],
}

pub enum Watched<T, W> {
    Done(T),
    /// The kernel is too old, or something else already listens. The work was not begun.
    Refused(W),
}

/// Does `work` under `filter`, which also binds every process that it starts. A call that the filter
/// picks goes on if `allows` says so, and otherwise fails.
pub fn watch<T: Send, W: FnOnce() -> T + Send>(
    filter: &[sock_filter],
    work: W,
    allows: impl FnMut(&Call) -> bool,
) -> io::Result<Watched<T, W>> {
    let (finished, working) = io::pipe()?;
    let (send, receive) = std::sync::mpsc::sync_channel(1);
    // `fork` holds the allocator's locks while it waits for its answer. So the work begins only
    // once nothing is left to allocate on the way to that.
    let is_serving = &std::sync::Barrier::new(2);
    std::thread::scope(|scope| {
        // A filter binds only the thread that installs it, and what that starts.
        let worker = scope.spawn(move || {
            let _working = working;
            let Some(listener) = listen(filter) else {
                return Watched::Refused(work);
            };
            let _ = send.send(listener);
            is_serving.wait();
            Watched::Done(work())
        });
        if let Ok(listener) = receive.recv() {
            is_serving.wait();
            serve(&listener, &finished, allows);
        }
        worker.join().map_err(|_| io::Error::other("it panicked"))
    })
}

fn listen(filter: &[sock_filter]) -> Option<OwnedFd> {
    let program = sock_fprog {
        len: filter.len() as u16,
        filter: filter.as_ptr().cast_mut(),
    };
    // The second flag does nothing here, but a kernel that is too old to let a call through refuses it.
    let flags = SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_TSYNC_ESRCH;
    let zero: c_ulong = 0;
    // SAFETY: the program outlives the call, which only reads it. Nothing else owns the new descriptor.
    unsafe {
        prctl(PR_SET_NO_NEW_PRIVS, 1 as c_ulong, zero, zero, zero);
        let listener = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program);
        (listener >= 0).then(|| OwnedFd::from_raw_fd(listener as c_int))
    }
}

/// Answers the kernel until the other end of `finished` is closed.
fn serve(listener: &OwnedFd, finished: &io::PipeReader, mut allows: impl FnMut(&Call) -> bool) {
    let listener = listener.as_raw_fd();
    loop {
        let mut events = [listener, finished.as_raw_fd()].map(|fd| pollfd {
            fd,
            events: POLLIN,
            revents: 0,
        });
        // SAFETY: each call is given live values of the types that it takes, and all zeroes is a
        // valid request.
        unsafe {
            poll(events.as_mut_ptr(), 2, -1);
            if events[1].revents != 0 {
                return;
            }
            let mut request: seccomp_notif = std::mem::zeroed();
            let is_waiting = events[0].revents & POLLIN != 0;
            if is_waiting && ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &mut request) == 0 {
                let call = Call {
                    thread: request.pid as pid_t,
                    number: request.data.nr.into(),
                    arguments: std::array::from_fn(|index| request.data.args[index] as c_long),
                };
                let (error, flags) = match allows(&call) {
                    true => (0, SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
                    false => (-EPERM, 0),
                };
                let mut response = seccomp_notif_resp {
                    id: request.id,
                    val: 0,
                    error,
                    flags,
                };
                ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &mut response);
            }
        }
    }
}

impl Call {
    /// The caller's folder in `/proc`.
    pub fn process(&self) -> PathBuf {
        Path::new("/proc").join(self.thread.to_string())
    }

    /// What the caller has open as `descriptor`, which may be `AT_FDCWD`.
    pub fn opened(&self, descriptor: c_long) -> Option<PathBuf> {
        let link = match descriptor as c_int {
            AT_FDCWD => "cwd".into(),
            descriptor => format!("fd/{descriptor}"),
        };
        fs::read_link(self.process().join(link)).ok()
    }

    /// Gives how many of `bytes` it has filled from the caller's memory.
    fn read(&self, address: c_long, bytes: &mut [u8]) -> Option<usize> {
        let memory = File::open(self.process().join("mem")).ok()?;
        memory.read_at(bytes, address as u64).ok()
    }

    /// The 64-bit numbers at `address` in the caller's memory.
    pub fn words<const N: usize>(&self, address: c_long) -> Option<[u64; N]> {
        let mut words = [[0; 8]; N];
        let count = self.read(address, words.as_flattened_mut())?;
        (count == size_of_val(&words)).then(|| words.map(u64::from_ne_bytes))
    }

    /// The path at `address` in the caller's memory, from `folder`. Its links are not followed.
    pub fn path(&self, folder: c_long, address: c_long) -> Option<PathBuf> {
        let mut bytes = [0; PATH_MAX as usize + 1];
        self.read(address, &mut bytes[..PATH_MAX as usize])?;
        let name = OsStr::from_bytes(CStr::from_bytes_until_nul(&bytes).ok()?.to_bytes());
        // An empty path names nothing.
        match Path::new(name).is_absolute() || name.is_empty() {
            true => Some(name.into()),
            false => Some(self.opened(folder)?.join(name)),
        }
    }
}
