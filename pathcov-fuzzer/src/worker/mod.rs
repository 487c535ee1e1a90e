//! The process that generated inputs run in: a fork server, as in AFL.
//!
//! A worker never runs the user's code itself, so its state stays clean. It forks a confined child
//! for each search, shrink and replay, and learns from how each child ends.

mod backtrace;
mod campaign;
mod crash_avoidance;
mod forcing;
mod fork_server;
mod kill_campaign;
pub mod os;
pub mod protocol;
mod replay;
mod results;
mod resumption;
mod simplify;
mod sizes;

use std::io::{self, Read, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::execution::trace::{self, LAST_PANIC, Panic};
use crate::input::Driver;
use crate::wire::Wire;
use fork_server::ForkServer;
use os::reads::has_read_files;
use protocol::{Job, Reply, Request};

/// Defines the `main` of a `#![no_main]` worker over its table of drivers, and lets the worker
/// stand between the user's code and the clock, sleep, randomness and files.
#[macro_export]
macro_rules! worker_main {
    ($drivers:expr) => {
        const _: () = {
            #[unsafe(no_mangle)]
            extern "C" fn main() -> ::core::primitive::i32 {
                $crate::worker::serve($drivers)
            }
            $crate::interpose!();
        };
    };
}

/// The worker's `main`: does the one job that `cargo pathcov` sends. Returns the exit code.
pub fn serve(drivers: &'static [Driver]) -> i32 {
    let holds_secret = os::secrets::was_read_early();
    let served = os::take_channel().and_then(|mut channel| {
        let mut request = Vec::new();
        channel.read_to_end(&mut request)?;
        let request = Request::decode(&request).ok_or(io::ErrorKind::InvalidData)?;
        let reply = match holds_secret && !request.may_read_secrets {
            true => Ok(Reply::HoldsSecret),
            false => report_faults(|| answer(&request, drivers, &channel)),
        };
        channel.write_all(&reply.unwrap_or_else(Reply::Failed).encode())
    });
    i32::from(served.is_err())
}

fn answer(request: &Request, drivers: &[Driver], channel: &os::Channel) -> io::Result<Reply> {
    if request.may_read_secrets {
        os::secrets::allow();
    }
    if let Some(folder) = &request.scratch {
        crate::input::scratch::set_folder(folder);
    }
    let server = ForkServer::new(request, drivers, channel)?;
    Ok(match &request.job {
        Job::Search(search, known) => {
            let mut searched = campaign::run(server, search, known)?;
            searched.read_files = has_read_files();
            Reply::Searched(searched)
        }
        Job::KillSearch(job) => {
            Reply::KillResult(kill_campaign::run(&server, job)?, has_read_files())
        }
        Job::Force(search, taken) => {
            let may_force = request.sandbox.is_some();
            Reply::Blocked(forcing::run(&server, search, taken, may_force)?)
        }
        Job::Backtraces(inputs) => {
            let backtraces = inputs.iter().map(|input| backtrace::of(&server, input));
            Reply::Backtraces(backtraces.collect::<io::Result<_>>()?)
        }
        Job::Observe(inputs) => {
            let observe = |input| replay::observe_for_test(&server, input);
            Reply::Observed(inputs.iter().map(observe).collect::<io::Result<_>>()?)
        }
    })
}

/// Turns an error or a panic in pathcov's own code into a message.
fn report_faults<T>(work: impl FnOnce() -> io::Result<T>) -> Result<T, String> {
    trace::note_panics();
    match catch_unwind(AssertUnwindSafe(work)) {
        Ok(result) => result.map_err(|error| error.to_string()),
        Err(_) => Err(LAST_PANIC.with_borrow(|Panic { message, place }| {
            format!("panicked at {}:{}: {message}", place.file, place.line)
        })),
    }
}
