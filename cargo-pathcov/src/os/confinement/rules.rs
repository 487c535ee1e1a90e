//! Which of the calls that are not harmless by themselves a confined test may make.

use std::collections::HashSet;
use std::ffi::{CString, c_int, c_long};
use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use libc::*;
use pathcov_fuzzer::worker::os::secrets::is_public;
use pathcov_fuzzer::worker::os::system_calls::{self, CWD, describe, modern_form};

use crate::os::filter::WRITING;
use crate::os::notification::Call;

const NULL: &str = "/dev/null";

/// How long a harness that is about to exit is given for its other threads to end.
const PATIENCE: Duration = Duration::from_secs(1);

pub struct Rules {
    program: PathBuf,
    /// The folder in which a test makes its own.
    temporary: Option<PathBuf>,
    /// Those that the test has made.
    scratch: Vec<PathBuf>,
    /// Processes that have run the program and have started nothing yet. A harness gives each test a
    /// thread, so until then they run only what every `cargo test` does: the loader, and code before `main`.
    starting: HashSet<pid_t>,
    /// Otherwise they may only read, as the loader must, beyond what a test may do.
    trusts_start: bool,
    /// All that have run the program.
    harnesses: HashSet<pid_t>,
}

impl Rules {
    pub fn new(program: &Path, trusts_start: bool) -> io::Result<Rules> {
        Ok(Rules {
            program: fs_err::canonicalize(program)?,
            temporary: std::env::temp_dir().canonicalize().ok(),
            scratch: Vec::new(),
            starting: HashSet::new(),
            trusts_start,
            harnesses: HashSet::new(),
        })
    }

    pub fn has_begun(&self) -> bool {
        !self.harnesses.is_empty()
    }

    /// The error says what the call would do.
    #[expect(non_upper_case_globals, reason = "these are the C library's names")]
    pub fn check(&mut self, call: &Call) -> Result<(), String> {
        let (number, [a, b, c, d, e]) = modern_form(call.number, call.arguments);
        let is_starting = self.starting.contains(&call.thread);
        let is_allowed = match number {
            SYS_execve if self.is_program(call.path(CWD, a)) => {
                self.starting.insert(call.thread);
                self.harnesses.insert(call.thread);
                true
            }
            SYS_execve if !self.has_begun() => false,
            // What it starts is confined too.
            SYS_clone | SYS_clone3 => {
                self.starting.remove(&call.thread);
                true
            }
            _ if !self.has_begun() || is_starting && self.trusts_start => true,
            SYS_openat if is_starting && c as c_int & WRITING == 0 => true,
            // No handler can hide a call from this filter.
            SYS_rt_sigaction => true,
            SYS_kill | SYS_tgkill => call.process().join(format!("task/{}", a as c_int)).exists(),
            SYS_openat => return self.check_open(call.path(a, b), c as c_int),
            SYS_openat2 => return self.check_open2(call, call.path(a, b), c),
            SYS_exit_group if self.harnesses.contains(&call.thread) && has_other_threads(call) => {
                return Err("leave a thread running".into());
            }
            SYS_exit_group => true,
            SYS_mkdirat => call.path(a, b).is_some_and(|path| self.may_make(path)),
            SYS_unlinkat => self.has_entry(call.path(a, b)),
            SYS_symlinkat => self.has_entry(call.path(b, c)),
            SYS_linkat if e as c_int != 0 => false,
            SYS_linkat | SYS_renameat2 => {
                self.has_entry(call.path(a, b)) && self.has_entry(call.path(c, d))
            }
            SYS_ftruncate | SYS_pwrite64 | SYS_flock | SYS_fsync | SYS_fdatasync | SYS_fchmod => {
                self.has_entry(call.opened(a))
            }
            _ => false,
        };
        match is_allowed {
            true => Ok(()),
            false => Err(describe(number)),
        }
    }

    fn is_program(&self, path: Option<PathBuf>) -> bool {
        path.is_some_and(|path| path.canonicalize().is_ok_and(|it| it == self.program))
    }

    fn check_open(&self, path: Option<PathBuf>, flags: c_int) -> Result<(), String> {
        let path = path.ok_or("open a file")?;
        // Below these, the name means another file to each process.
        let is_relative_to_caller = path.starts_with("/proc") || path.starts_with("/dev");
        let tells_nothing =
            || path.to_str().is_some_and(is_public) || !is_relative_to_caller && !path.exists();
        if path == Path::new(NULL) || self.is_inside(&path, flags & O_NOFOLLOW) {
            Ok(())
        } else if flags & WRITING != 0 {
            Err(describe(SYS_openat))
        } else if tells_nothing() {
            Ok(())
        } else {
            Err("read a file, which may hold a secret".into())
        }
    }

    /// `how` is the address of an `open_how`, whose last field may give the path another meaning.
    fn check_open2(&self, call: &Call, path: Option<PathBuf>, how: c_long) -> Result<(), String> {
        match call.words(how) {
            Some([flags, _, resolve]) if resolve & RESOLVE_IN_ROOT == 0 => {
                self.check_open(path, flags as c_int)
            }
            _ => Err("open a file".into()),
        }
    }

    /// Allows a folder within the test's own, and a new one that is named as the helper names those.
    /// LLVM's profiler makes the folder of its file, even of [`NULL`].
    fn may_make(&mut self, path: PathBuf) -> bool {
        if Path::new(NULL).parent() == Some(&path) || self.is_inside(&path, O_NOFOLLOW) {
            return true;
        }
        let name = path.file_name().unwrap_or_default();
        let is_scratch =
            path.parent() == self.temporary.as_deref() && name.as_bytes().starts_with(b"scratch-");
        if is_scratch && path.symlink_metadata().is_err() {
            self.scratch.push(path);
        }
        is_scratch
    }

    fn has_entry(&self, path: Option<PathBuf>) -> bool {
        path.is_some_and(|path| self.is_inside(&path, O_NOFOLLOW))
    }

    /// Whether `path` leads nowhere but through a folder of the test's own.
    fn is_inside(&self, path: &Path, flags: c_int) -> bool {
        let bytes = path.as_os_str().as_bytes();
        self.scratch.iter().any(|folder| {
            // `Path` would drop a slash at the end, which makes the kernel follow a link.
            match bytes.strip_prefix(folder.as_os_str().as_bytes()) {
                Some([]) => !folder.is_symlink(),
                Some([b'/', rest @ ..]) => {
                    !folder.is_symlink() && stays_beneath(folder, rest, flags)
                }
                _ => false,
            }
        })
    }
}

/// In a harness that has more tests to run, such a thread would live on, and could do anything.
fn has_other_threads(call: &Call) -> bool {
    let start = Instant::now();
    while std::fs::read_dir(call.process().join("task")).is_ok_and(|it| it.count() > 1) {
        if start.elapsed() > PATIENCE {
            return true;
        }
        std::thread::sleep(Duration::from_millis(1));
    }
    false
}

fn stays_beneath(folder: &Path, path: &[u8], flags: c_int) -> bool {
    let (Ok(folder), Ok(path)) = (File::open(folder), CString::new([b"./", path].concat())) else {
        return false;
    };
    // SAFETY: the path is a C string.
    unsafe {
        system_calls::stays_beneath(folder.as_raw_fd().into(), path.as_ptr() as c_long, flags)
    }
}

impl Drop for Rules {
    /// A test that was ended could not remove its folders.
    fn drop(&mut self) {
        (self.scratch.iter()).for_each(|folder| _ = std::fs::remove_dir_all(folder));
    }
}
