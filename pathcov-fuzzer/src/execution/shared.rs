//! Memory that a process shares with its fork server, so that all it learnt outlives a crash.
//!
//! Writing to it costs no system call, and leaves no descriptor for the user's code to misuse.

use std::cell::Cell;
use std::ptr::NonNull;
use std::rc::Rc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use super::mapping::Mapping;
use crate::backports::update;
use crate::value::Value;
use crate::wire::Wire;

/// Room for the input being run and for the log, in bytes. Only pages in use take memory.
const INPUT_ROOM: usize = 16 << 20;
const LOG_ROOM: usize = 240 << 20;

/// The atomic fields are used by both sides at once. The fork server touches the others only while
/// no process runs. All zeroes is the starting state.
#[repr(C, align(64))]
pub struct Header {
    /// The count of executions begun, so that the fork server can tell one that never ends.
    pub heartbeat: AtomicU64,
    /// The execution under way has been given the time that confirms a hang.
    pub has_long_timeout: AtomicBool,
    /// The fork server asks the search to end.
    pub past_deadline: AtomicBool,
    /// The count of executions that did something new, so that it can tell a search that stagnates.
    pub discoveries: AtomicU64,
    /// An execution is under way.
    pub running: AtomicBool,
    /// Why the process ended, if its signal handler ran: a kind, and a number.
    pub exit_reason: Cell<[u64; 2]>,
    /// An execution has read the clock, drawn randomness or used threads.
    pub varies: AtomicBool,
    /// An execution has read the clock.
    pub reads_clock: AtomicBool,
    /// An execution has asked about the machine, such as for its number of processors.
    pub reads_machine: AtomicBool,
    /// The process has asked for a variable that it was not given.
    pub lacks_variable: AtomicBool,
    /// The process has run its destructors, and no other thread is left.
    pub has_ended_cleanly: AtomicBool,
    /// A process has looked at the file system. It alone outlasts [`SharedMemory::clear`].
    pub reads_files: AtomicBool,
    /// The target's latest outcome in this execution.
    pub last_outcome: Cell<usize>,
    /// One more than the number of the innermost unit that is running; 0 if none is.
    pub innermost: Cell<u32>,
    /// The arguments with which the target was last reached were built in a private way.
    pub is_private: Cell<bool>,
    /// One more than the number of the mutant that is on; 0 if none is.
    pub mutant: Cell<u32>,
    pub executions: Cell<u64>,
    /// The part of the budget that is used.
    pub spent: Cell<u64>,
    input_length: Cell<usize>,
    log_length: Cell<usize>,
}

/// A handle: clones share the memory. It holds the header, the counts, the input and the log.
#[derive(Clone)]
pub struct SharedMemory {
    start: NonNull<u8>,
    vector_length: usize,
    _memory: Rc<Mapping>,
}

impl SharedMemory {
    pub fn new(vector_length: usize) -> Self {
        let memory = Mapping::new(Self::input_offset(vector_length) + INPUT_ROOM + LOG_ROOM);
        SharedMemory {
            start: memory.start(),
            vector_length,
            _memory: Rc::new(memory),
        }
    }

    /// Readies it for a new process.
    pub fn clear(&self) {
        let reads_files = self.header().reads_files.load(Relaxed);
        // SAFETY: all zeroes is a valid `Header`, and every field of it may change behind a reference.
        unsafe { self.start.cast::<Header>().write_bytes(0, 1) };
        self.header().reads_files.store(reads_files, Relaxed);
    }

    #[inline]
    pub fn header(&self) -> &Header {
        // SAFETY: the memory is page-aligned and starts zeroed, which is a valid `Header`.
        unsafe { self.start.cast().as_ref() }
    }

    /// The target's outcome counts in the current execution, summed over its calls.
    #[inline]
    pub fn counts(&self) -> &[Cell<u64>] {
        // SAFETY: they follow the header, whose size keeps them aligned.
        unsafe {
            let first = self.start.add(size_of::<Header>()).cast();
            NonNull::slice_from_raw_parts(first, self.vector_length).as_ref()
        }
    }

    #[inline]
    pub fn plain_counts(&mut self) -> &[u64] {
        // SAFETY: only an execution writes them, and it needs the handle that is borrowed here.
        unsafe { &*(std::ptr::from_ref(self.counts()) as *const [u64]) }
    }

    /// Posts the encoded input that is about to run. One that does not fit cannot be recovered.
    #[inline]
    pub fn post_input(&self, encoded: &[u8]) {
        let fits = encoded.len() <= INPUT_ROOM;
        let fitting = if fits { encoded } else { &[] };
        self.write(0, fitting);
        self.header().input_length.set(fitting.len());
    }

    pub fn input(&self) -> Option<Value> {
        Value::decode(&self.read(0, self.header().input_length.get().min(INPUT_ROOM)))
    }

    pub fn log(&self, event: &impl Wire) {
        let (bytes, length) = (event.encode(), &self.header().log_length);
        assert!(length.get() + bytes.len() <= LOG_ROOM, "the log is full");
        self.write(INPUT_ROOM + length.get(), &bytes);
        update(length, |length| length + bytes.len());
    }

    /// Empties the log.
    pub fn take_log<T: Wire>(&self) -> Vec<T> {
        let bytes = self.read(INPUT_ROOM, self.header().log_length.take().min(LOG_ROOM));
        let mut rest = bytes.as_slice();
        std::iter::from_fn(|| T::get(&mut rest)).collect()
    }

    #[inline]
    fn input_offset(vector_length: usize) -> usize {
        size_of::<Header>() + vector_length * size_of::<u64>()
    }

    #[inline]
    fn write(&self, offset: usize, bytes: &[u8]) {
        // SAFETY: callers stay within their room, and no reference points into it.
        unsafe {
            let to = self
                .start
                .add(Self::input_offset(self.vector_length) + offset);
            to.as_ptr().copy_from(bytes.as_ptr(), bytes.len());
        }
    }

    fn read(&self, offset: usize, length: usize) -> Vec<u8> {
        // SAFETY: as for `write`.
        unsafe {
            let from = self
                .start
                .add(Self::input_offset(self.vector_length) + offset);
            std::slice::from_raw_parts(from.as_ptr(), length).to_vec()
        }
    }
}
