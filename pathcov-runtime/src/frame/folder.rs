//! The folder that a test process records in. Nothing here uses the global allocator.

use std::ffi::CStr;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::FromRawFd;
use std::sync::LazyLock;

#[cfg(target_os = "linux")]
use libc::__errno_location as errno;
#[cfg(not(target_os = "linux"))]
use libc::__error as errno;

use super::record::{EXTENSION, FAILURE_MARK, FOLDER_VARIABLE, MODE, NO_FOLDER};
use crate::system_vec::SystemVec;

const PATH_ROOM: usize = libc::PATH_MAX as usize;

/// Programs that cargo runs in order to build the tests. Probes fire in them too.
const BUILD_TOOLS: [&[u8]; 3] = [b"rustc", b"rustdoc", b"clippy-driver"];
const BUILD_SCRIPTS: [&[u8]; 2] = [b"build-script-", b"build_script_"];

pub struct Folder {
    path: &'static [u8],
    /// The file name of this process's executable.
    pub program: &'static [u8],
}

/// What is known of a process that may record.
struct Process {
    /// The folder that its environment names, or nothing.
    folder: SystemVec<u8>,
    program: SystemVec<u8>,
}

static PROCESS: LazyLock<Option<Process>> = LazyLock::new(Process::find);

/// Reads the environment before `main`, since tests may clear it, or change it on other threads.
#[used]
#[cfg_attr(
    target_vendor = "apple",
    unsafe(link_section = "__DATA,__mod_init_func")
)]
#[cfg_attr(not(target_vendor = "apple"), unsafe(link_section = ".init_array"))]
static FIND_EARLY: extern "C" fn() = {
    extern "C" fn find() {
        LazyLock::force(&PROCESS);
    }
    find
};

impl Process {
    fn find() -> Option<Process> {
        let variable: SystemVec<u8> = FOLDER_VARIABLE.bytes().chain([0]).collect();
        // SAFETY: the name ends in a zero, and the value is copied before it can change.
        let folder = unsafe {
            libc::getenv(variable.as_ptr().cast())
                .as_ref()
                .map(|it| CStr::from_ptr(it))
        };
        let mut room = [0; PATH_ROOM];
        let executable = executable(&mut room);
        let program = executable.rsplit(|&byte| byte == b'/').next()?;
        let is_script = BUILD_SCRIPTS.iter().any(|start| program.starts_with(start));
        (!is_script && !BUILD_TOOLS.contains(&program)).then(|| Process {
            folder: folder
                .unwrap_or_default()
                .to_bytes()
                .iter()
                .copied()
                .collect(),
            program: program.iter().copied().collect(),
        })
    }
}

impl Folder {
    /// The one that the environment names, or else `fallback`. `None`: this process records nothing.
    pub fn armed(fallback: &'static [u8]) -> Option<Folder> {
        let Process { folder, program } = PROCESS.as_ref()?;
        let path = [&folder[..], fallback]
            .into_iter()
            .find(|path| !path.is_empty())?;
        (path != NO_FOLDER.as_bytes()).then_some(Folder { path, program })
    }

    /// Appends to this process's file in one write, so that threads cannot interleave. No
    /// descriptor is kept, which a test could count, close or inherit.
    pub fn append(&self, record: &[u8]) {
        let append = || {
            let path = self.join(format_args!("{}.{EXTENSION}", std::process::id()))?;
            let flags = libc::O_WRONLY | libc::O_APPEND | libc::O_CREAT | libc::O_CLOEXEC;
            // SAFETY: the path ends in a zero.
            match unsafe { libc::open(path.as_ptr().cast(), flags, MODE) } {
                -1 => Err(io::Error::last_os_error()),
                // SAFETY: nothing else owns the new descriptor.
                descriptor => unsafe { File::from_raw_fd(descriptor) }.write_all(record),
            }
        };
        if append().is_ok() {
            return;
        }
        if let Ok(mark) = self.join(format_args!("{FAILURE_MARK}")) {
            // A link takes neither a descriptor nor a block of the disk, which may have run out.
            // SAFETY: both paths end in a zero.
            unsafe { libc::symlink(c".".as_ptr(), mark.as_ptr().cast()) };
        }
    }

    /// The path of `name` in this folder, ending in a zero.
    fn join(&self, name: std::fmt::Arguments) -> io::Result<SystemVec<u8>> {
        let mut ending = [0; 64];
        write!(&mut ending[..], "/{name}")?;
        Ok(self.path.iter().copied().chain(ending).collect())
    }
}

/// A probe may fire between a system call of the user's and the reading of its error.
pub fn keeping_errno(act: impl FnOnce()) {
    // SAFETY: the pointer is to this thread's own `errno`.
    unsafe {
        let before = *errno();
        act();
        *errno() = before;
    }
}

/// Writes the path of this process's executable at the start of `room`, and returns that part.
#[cfg(target_os = "linux")]
fn executable(room: &mut [u8]) -> &[u8] {
    // SAFETY: it writes no more than `room` holds.
    let length = unsafe {
        libc::readlink(
            c"/proc/self/exe".as_ptr(),
            room.as_mut_ptr().cast(),
            room.len(),
        )
    };
    &room[..length.max(0) as usize]
}

#[cfg(not(target_os = "linux"))]
fn executable(_room: &mut [u8]) -> &[u8] {
    // SAFETY: the name is a C string that lasts as long as the process.
    unsafe { std::ffi::CStr::from_ptr(libc::getprogname()).to_bytes() }
}
