//! All that a worker asks of the operating system.

mod memory;

pub use memory::SharedMemory;
