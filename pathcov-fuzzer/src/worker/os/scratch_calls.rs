//! Carries out the trapped system calls that stay inside the scratch folder.
//!
//! Landlock is what keeps the rest of the disk safe. But it only makes a call fail, and a function
//! that ignores the error would become a test that really makes the change. So the filter traps each
//! call that changes a file, and only those that pass the checks here are made again, with a mark
//! that the filter knows. This runs in a signal handler, perhaps inside `malloc`, so opening allocates nothing.

use std::ffi::{CStr, c_char, c_int, c_long};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;

use libc::*;

use super::reads;
use super::system_calls::{Arguments, CWD, checked, stays_beneath};
use crate::input::scratch;
use crate::worker::protocol::CHECKED_OPEN;

/// The result of a call in its modern form, or `None` if it is not one that stays in the folder.
///
/// # Safety
/// The arguments are valid for the call.
#[expect(non_upper_case_globals, reason = "these are the C library's names")]
pub(super) unsafe fn carry_out(number: c_long, arguments: Arguments) -> Option<c_long> {
    let [a, b, c, d, e] = arguments;
    let renaming = c_long::from(RENAME_NOREPLACE | RENAME_EXCHANGE);
    // SAFETY: the caller's promise. Each call's folders and paths are passed as such.
    unsafe {
        let paths: &[(c_long, c_long)] = match number {
            SYS_openat => return open(arguments),
            SYS_getdents64 => return Some(list(arguments)),
            SYS_ftruncate | SYS_pwrite64 | SYS_flock => {
                return is_open_inside(a).then(|| checked(number, arguments));
            }
            // Nothing outlives the run, so there is nothing to flush.
            SYS_fsync | SYS_fdatasync => return is_open_inside(a).then_some(0),
            // Landlock has no say in modes, so none is changed. `fs::copy` mostly asks for the one that
            // is set. To feign another would let a test see a mode that this run did not.
            SYS_fchmod => {
                return (is_open_inside(a) && is_plain(b, 0o600) && has_mode(a, b)).then_some(0);
            }
            SYS_mkdirat if is_plain(c, 0o700) => &[(a, b)],
            SYS_unlinkat => &[(a, b)],
            SYS_symlinkat => {
                // What is asked through the link later would seem to stay inside.
                reads::note(0, a as *const c_char);
                &[(b, c)]
            }
            SYS_linkat if e as c_int == 0 => &[(a, b), (c, d)],
            SYS_renameat2 if e as c_int as c_long & !renaming == 0 => &[(a, b), (c, d)],
            _ => return None,
        };
        let outside = paths.iter().find(|it| !is_inside(it.0, it.1, O_NOFOLLOW));
        match outside {
            Some(&(_, path)) => refuse(path),
            None => change(number, arguments, number != SYS_unlinkat),
        }
    }
}

/// Whether a mode leaves the owner `rights`, without which the folder could not be emptied, and sets
/// no special bit.
fn is_plain(mode: c_long, rights: c_long) -> bool {
    mode & (0o7000 | rights) == rights
}

fn has_mode(descriptor: c_long, mode: c_long) -> bool {
    // SAFETY: a `stat` is plain numbers, and `fstat` writes only to it.
    unsafe {
        let mut found: stat = std::mem::zeroed();
        fstat(descriptor as c_int, &mut found) == 0
            && (found.st_mode ^ mode as mode_t) & 0o7777 == 0
    }
}

unsafe fn open([folder, path, flags, mode, _]: Arguments) -> Option<c_long> {
    let has = |wanted: c_int| flags as c_int & wanted != 0;
    let arguments = [folder, path, flags, mode, CHECKED_OPEN.into()];
    // SAFETY: the caller's promise.
    unsafe {
        if is_inside(folder, path, flags as c_int & O_NOFOLLOW) {
            let is_special = has(O_CREAT) && mode & 0o7000 != 0;
            return (!is_special).then(|| change(SYS_openat, arguments, has(O_CREAT)))?;
        }
        if has(O_ACCMODE | O_CREAT | O_TRUNC) {
            return refuse(path);
        }
        let is_refused = reads::is_real_by_chance(path as *const c_char)
            || has(O_DIRECTORY) && !scratch::may_list_real_folder();
        is_refused.then_some(-c_long::from(EACCES))
    }
}

/// A path that is mere text is pathcov's own choice, so a change to it is no fault of the function's.
unsafe fn refuse(path: c_long) -> Option<c_long> {
    // SAFETY: the caller's promise.
    let path = unsafe { text(path) }?;
    scratch::may_be_from_text(path).then(|| {
        scratch::reject();
        -c_long::from(EACCES)
    })
}

/// `None`: Landlock has refused it after all.
unsafe fn change(number: c_long, arguments: Arguments, creates: bool) -> Option<c_long> {
    if creates && !scratch::may_create() {
        return Some(-c_long::from(ENOSPC));
    }
    // SAFETY: the caller's promise.
    let result = unsafe { checked(number, arguments) };
    (![EACCES, EXDEV].contains(&(-result as c_int))).then_some(result)
}

unsafe fn text<'a>(path: c_long) -> Option<&'a [u8]> {
    // SAFETY: the caller's promise.
    (path != 0).then(|| unsafe { CStr::from_ptr(path as *const c_char) }.to_bytes())
}

/// Whether `path`, from `folder`, leads nowhere but through the scratch folder.
unsafe fn is_inside(folder: c_long, path: c_long, flags: c_int) -> bool {
    // SAFETY: the caller's promise.
    let Some(text) = unsafe { text(path) }.filter(|_| scratch::has_tree()) else {
        return false;
    };
    if !text.starts_with(b"/") {
        // SAFETY: `path` is a C string.
        return is_open_inside(folder) && unsafe { stays_beneath(folder, path, flags) };
    }
    let (Some(rest), Some(root)) = (scratch::below(text), scratch::folder()) else {
        return false;
    };
    let mut name = [0; PATH_MAX as usize + 1];
    let _ = (&mut name[..PATH_MAX as usize]).write_all(root.as_os_str().as_bytes());
    let opening = c_long::from(O_PATH | O_CLOEXEC);
    // SAFETY: `name` ends in a zero, and `rest` where `path` does.
    unsafe {
        let arguments = [
            CWD,
            name.as_ptr() as c_long,
            opening,
            0,
            CHECKED_OPEN.into(),
        ];
        let root = checked(SYS_openat, arguments);
        let rest = path + (text.len() - rest.len()) as c_long;
        let stays = root >= 0 && stays_beneath(root, rest, flags);
        close(root as c_int);
        stays
    }
}

fn is_open_inside(descriptor: c_long) -> bool {
    let (mut link, mut target) = ([0; 32], [0; PATH_MAX as usize]);
    let _ = write!(&mut link[..], "/proc/self/fd/{}", descriptor as c_int);
    let (path, room) = (link.as_ptr(), target.len());
    // SAFETY: `link` ends in a zero, and `target` has that much room.
    let length = unsafe { syscall(SYS_readlinkat, CWD, path, target.as_mut_ptr(), room) };
    usize::try_from(length).is_ok_and(|length| scratch::below(&target[..length]).is_some())
}

/// `getdents64`, in the order that [`scratch::reverses_listings`] says if a run has a tree.
unsafe fn list(arguments: Arguments) -> c_long {
    /// Where a `linux_dirent64` has its length, and its name.
    const LENGTH: usize = 16;
    const NAME: usize = 19;
    // SAFETY: the caller's promise.
    let filled = unsafe { checked(SYS_getdents64, arguments) };
    if filled <= 0 || !scratch::has_tree() {
        return filled;
    }
    // SAFETY: the kernel has just filled it.
    let buffer = unsafe { std::slice::from_raw_parts_mut(arguments[1] as *mut u8, filled as _) };
    let (mut records, mut rest) = (Vec::new(), &*buffer);
    while let Some(&[low, high]) = rest.get(LENGTH..LENGTH + 2) {
        let record;
        (record, rest) = rest.split_at(u16::from_ne_bytes([low, high]).into());
        records.push(record);
    }
    records.sort_by_key(|record| CStr::from_bytes_until_nul(&record[NAME..]).ok());
    if scratch::reverses_listings() {
        records.reverse();
    }
    let sorted = records.concat();
    buffer.copy_from_slice(&sorted);
    filled
}
