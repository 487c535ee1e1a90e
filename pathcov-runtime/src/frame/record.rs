//! What test processes write down, and `cargo pathcov test` reads back.

use crate::system_vec::SystemVec;
use crate::varint;

/// The variable that arms the probes of a test process. It names the folder to record in.
pub const FOLDER_VARIABLE: &str = "PATHCOV_RECORD";

/// Its value in a process that must record nothing, though it may link a library with probes.
pub const NO_FOLDER: &str = "-";

/// The extension of each process's file of records. It holds the version of the format.
pub const EXTENSION: &str = "paths1";

/// A name that appears in the folder if a record could not be written.
pub const FAILURE_MARK: &str = "incomplete";

/// The mode that a file of records is opened with. The kernel ignores its upper half, by which the
/// filter of a confined test knows the call.
pub const MODE: u32 = 0x7063_0000 | 0o666;

/// One call that raised its thread's rank, or took an outcome first.
#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    pub key: u64,
    pub is_whole: bool,
    /// The file name of the executable.
    pub program: String,
    /// Empty if it has no name.
    pub thread: String,
    pub counts: Vec<u64>,
}

impl Record {
    /// The bytes of a record, made without the global allocator.
    pub fn write(
        key: u64,
        is_whole: bool,
        program: &[u8],
        thread: &str,
        counts: &[u64],
    ) -> SystemVec<u8> {
        let mut out = SystemVec::new();
        let numbers = [key, is_whole.into(), counts.len() as u64];
        for &number in numbers.iter().chain(counts) {
            out.extend(varint::encode(number));
        }
        for name in [program, thread.as_bytes()] {
            out.extend(varint::encode(name.len() as u64));
            out.extend(name.iter().copied());
        }
        out
    }

    /// Reads one record off the front of `bytes`. `None`: they are cut short or damaged.
    pub fn read(bytes: &mut &[u8]) -> Option<Self> {
        let mut number = || varint::decode(bytes);
        let (key, is_whole) = (number()?, number()? != 0);
        let counts = (0..number()?).map(|_| number()).collect::<Option<_>>()?;
        let mut name = || {
            let length = usize::try_from(varint::decode(bytes)?).ok()?;
            let (name, rest) = bytes.split_at_checked(length)?;
            *bytes = rest;
            Some(String::from_utf8_lossy(name).into_owned())
        };
        Some(Record {
            key,
            is_whole,
            program: name()?,
            thread: name()?,
            counts,
        })
    }
}
