//! The rank check that libFuzzer and proptest are held to. It has no coverage instrumentation.
//!
//! It ends the process, with one line of JSON, once the rank reaches `LOGICAL` or `SECONDS` of CPU
//! time have passed since the first execution.

use std::cell::RefCell;

use pathcov::basis::Basis;
pub use pathcov::probe;
use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

/// Reading the CPU clock is a system call, which would slow the peers if every execution made it.
const EXECUTIONS_PER_LOOK: u64 = 1_024;

struct Judge {
    basis: Option<Basis>,
    logical: usize,
    executions: u64,
    started: f64,
    seconds: f64,
}

thread_local! {
    static JUDGE: RefCell<Judge> = RefCell::new(Judge {
        basis: None,
        logical: setting("LOGICAL"),
        executions: 0,
        seconds: setting("SECONDS"),
        started: cpu_seconds(),
    });
}

fn setting<T: std::str::FromStr>(name: &str) -> T {
    let value = std::env::var(name)
        .ok()
        .and_then(|value| value.parse().ok());
    value.unwrap_or_else(|| panic!("{name} must be set to a number"))
}

fn cpu_seconds() -> f64 {
    let mut time = libc::timespec {
        tv_sec: 0,
        tv_nsec: 0,
    };
    // SAFETY: `time` is a valid place for the result.
    unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) };
    time.tv_sec as f64 + time.tv_nsec as f64 * 1e-9
}

impl Judge {
    fn finish(&self, found: bool) -> ! {
        let seconds = cpu_seconds() - self.started;
        println!(
            r#"{{"found": {found}, "executions": {}, "seconds": {seconds}}}"#,
            self.executions
        );
        // SAFETY: it takes no pointer. libFuzzer would report an ordinary `exit` as a crash.
        unsafe { libc::_exit(0) }
    }
}

/// To be called before each execution.
#[inline(never)]
pub fn begin() {
    JUDGE.with_borrow_mut(|judge| {
        if judge.executions % EXECUTIONS_PER_LOOK == EXECUTIONS_PER_LOOK - 1
            && cpu_seconds() - judge.started > judge.seconds
        {
            judge.finish(false);
        }
        judge.executions += 1;
    });
}

#[inline(never)]
fn hand_in(vector: &[u64]) {
    JUDGE.with_borrow_mut(|judge| {
        let basis = judge.basis.get_or_insert_with(|| Basis::new(vector.len()));
        if basis.is_new(vector) && basis.insert(vector) && basis.rank() == judge.logical {
            judge.finish(true);
        }
    });
}

/// No subject panics, so every call is a whole path.
pub struct Frame<const N: usize>([u64; N]);

impl<const N: usize> Frame<N> {
    pub fn enter() -> Self {
        let mut counts = [0; N];
        counts[0] = 1;
        Frame(counts)
    }
}

impl<const N: usize> probe::Frame for Frame<N> {
    fn take(&mut self, column: usize) {
        self.0[column] = self.0[column].wrapping_add(1);
    }

    fn expect(&mut self, _: probe::Exit) {}
}

impl<const N: usize> Drop for Frame<N> {
    fn drop(&mut self) {
        hand_in(&self.0);
    }
}

/// Draws values straight from `strategy`, with no shrinking, until the judge ends the process.
pub fn draw<S: Strategy>(strategy: S, call: impl Fn(S::Value)) {
    let rng = TestRng::from_seed(RngAlgorithm::ChaCha, &[setting("SEED"); 32]);
    let mut runner = TestRunner::new_with_rng(Config::default(), rng);
    loop {
        begin();
        call(
            strategy
                .new_tree(&mut runner)
                .expect("nothing is filtered")
                .current(),
        );
    }
}
