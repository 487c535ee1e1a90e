//! What the fork server asks of the operating system. It needs Unix, and confinement needs Linux.

mod exit_reason;
mod process;
#[doc(hidden)]
pub mod secrets;
mod virtual_clock;

#[cfg(all(target_os = "linux", not(pathcov_portable)))]
#[path = "linux.rs"]
mod system;
#[cfg(any(not(target_os = "linux"), pathcov_portable))]
#[path = "other.rs"]
mod system;

#[cfg(all(target_os = "linux", not(pathcov_portable)))]
#[doc(hidden)]
pub mod interposed;
#[cfg(all(target_os = "linux", not(pathcov_portable)))]
#[doc(hidden)]
pub mod machine;
#[cfg(all(target_os = "linux", not(pathcov_portable)))]
#[doc(hidden)]
pub mod reads;
#[cfg(all(target_os = "linux", not(pathcov_portable)))]
mod scratch_calls;
#[cfg(all(target_os = "linux", not(pathcov_portable)))]
#[doc(hidden)]
pub mod system_calls;
#[cfg(all(target_os = "linux", not(pathcov_portable)))]
#[doc(hidden)]
pub mod variables;
#[cfg(all(target_os = "linux", not(pathcov_portable)))]
#[doc(hidden)]
pub mod waits;
#[cfg(any(not(target_os = "linux"), pathcov_portable))]
#[doc(hidden)]
pub use system::{machine, reads};

use std::io;

pub(crate) use exit_reason::ExitReason;
pub(crate) use process::{
    Channel, Child, TICK, confine, exit_after, outwait_threads, prepare, take_channel,
};
pub(crate) use virtual_clock::{ClockMode, set_clock_mode};

/// The result of a C function that fails by returning -1.
fn checked<T: PartialEq + From<i8>>(result: T) -> io::Result<T> {
    match result == T::from(-1) {
        true => Err(io::Error::last_os_error()),
        false => Ok(result),
    }
}
