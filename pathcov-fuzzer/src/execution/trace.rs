//! What the frames of one execution report, on the thread that runs it.

use std::backtrace::Backtrace;
use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::panic::{self, PanicHookInfo};
use std::sync::Once;
use std::sync::atomic::Ordering::Relaxed;

use pathcov::basis::Basis;
use pathcov::vector::PathVector;

use super::other_threads;
use super::shared::SharedMemory;
use crate::backports::update;
use crate::cmplog;
use crate::input::{BURN_FUEL, Origin};
use crate::job::PanicPlace;

/// Distinct vectors. Past a limit the least are kept, so the order of arrival never matters.
#[derive(Default)]
pub struct Paths(pub BTreeSet<PathVector>);

impl Paths {
    const LIMIT: usize = 4096;

    pub fn insert(&mut self, path: &[u64]) {
        if !self.0.contains(path) {
            self.0.insert(path.to_vec());
            if self.0.len() > Self::LIMIT {
                self.0.pop_last();
            }
        }
    }
}

/// Why a probe cut an execution short.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    OutOfFuel,
    /// The driver made a call outside a function's `requires`.
    OutOfDomain,
    /// It took an outcome that has always led to a crash.
    Blocklisted,
    /// A call of the target ended in a written `process::exit`.
    Exit,
}

/// The last panic on a thread.
#[derive(Clone, Debug, Default)]
pub struct Panic {
    pub message: String,
    /// Its file is empty where it is not known.
    pub place: PanicPlace,
}

impl Panic {
    pub fn place(&self) -> Option<&PanicPlace> {
        Some(&self.place).filter(|it| !it.file.is_empty())
    }
}

pub struct Trace {
    unit: u32,
    pub shared: SharedMemory,
    /// Only paths outside its span are gathered in `fresh`.
    pub basis: Basis,
    /// By outcome: whether taking it stops the execution.
    pub blocked: Vec<bool>,
    /// Outcomes that their conditions take whatever their values. Only `worker::forcing` has any.
    pub forced: Vec<usize>,
    /// Probes that may still fire.
    pub fuel: Cell<u64>,
    pub stop: Cell<Option<Stop>>,
    /// The fuel that the execution began with.
    allowance: u64,
    /// Once that is used up: the innermost unit of which one call used most of it.
    pub looping: Cell<Option<u32>>,
    /// Frames that are alive.
    depth: Cell<u32>,
    /// Frames that a panic has unwound.
    pub unwound: Cell<u64>,
    /// The numbers of the last panic that was a written one, of the last that the target wrote,
    /// and of the last that unwound a call of the target.
    written: Cell<Option<u32>>,
    written_by_target: Cell<Option<u32>>,
    through_target: Cell<Option<u32>>,
    pub paths: RefCell<Gathered>,
}

/// What a frame keeps from its entry to its end.
#[derive(Clone, Copy, Default)]
pub(super) struct Entry {
    /// It is a call of the target, inside its domain.
    pub is_counted: bool,
    /// What the header's `innermost` and the fuel were.
    outer: u32,
    fuel: u64,
}

impl Entry {
    pub fn on_other_thread(is_counted: bool) -> Entry {
        Entry {
            is_counted,
            ..Entry::default()
        }
    }
}

/// The target's whole paths in one execution.
#[derive(Default)]
pub struct Gathered {
    pub fresh: Paths,
    /// `Some` where a strategy asks for it. Empty if there was none.
    pub last: Option<PathVector>,
}

thread_local! {
    static CURRENT: Cell<*const Trace> = const { Cell::new(std::ptr::null()) };
    static PANICS: Cell<u32> = const { Cell::new(0) };
    pub static LAST_PANIC: RefCell<Panic> = RefCell::default();
    /// While it is `Some`, each panic leaves its backtrace here.
    pub static BACKTRACE: RefCell<Option<Backtrace>> = const { RefCell::new(None) };
}

/// Gives `act` the trace of the execution that this thread is running.
#[inline(always)]
pub fn with<T>(act: impl FnOnce(Option<&Trace>) -> T) -> T {
    // SAFETY: the pointer is set only while `Trace::follow` borrows the trace, further up the stack.
    act(unsafe { CURRENT.get().as_ref() })
}

/// How many panics this thread has begun, which numbers the last of them.
pub fn panics() -> u32 {
    PANICS.get()
}

/// Installs a panic hook that records panics, and silences those of executions: the default hook
/// prints and may capture a backtrace, which takes milliseconds.
pub fn note_panics() {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let previous = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            note_panic(info);
            if CURRENT.get().is_null() && !other_threads::are_counted() {
                previous(info);
            }
        }));
    });
}

/// `resume_unwind` calls no hook, so the last panic would be that of an earlier execution.
#[cold]
fn note_silent_unwinding() {
    LAST_PANIC.with_borrow_mut(|last| {
        last.message
            .replace_range(.., "it unwinds by `resume_unwind`");
        last.place.file.clear();
    });
}

fn note_panic(info: &PanicHookInfo) {
    PANICS.set(PANICS.get().wrapping_add(1));
    // This fails only on a thread that is ending, whose panics nobody reads.
    let _ = LAST_PANIC.try_with(|last| {
        let Panic { message, place } = &mut *last.borrow_mut();
        let payload = info.payload();
        let formatted = || payload.downcast_ref().map(String::as_str);
        let text = payload.downcast_ref::<&str>().copied().or_else(formatted);
        text.unwrap_or("a panic that has no message")
            .clone_into(message);
        *message = crate::input::scratch::hide(std::mem::take(message));
        if let Some(location) = info.location() {
            location.file().clone_into(&mut place.file);
            (place.line, place.column) = (location.line(), location.column());
        }
    });
    let _ = BACKTRACE.try_with(|wanted| {
        if let Some(backtrace) = &mut *wanted.borrow_mut() {
            *backtrace = Backtrace::force_capture();
        }
    });
}

impl Trace {
    pub fn new(unit: u32, shared: SharedMemory) -> Self {
        note_panics();
        BURN_FUEL.get_or_init(|| |fuel| _ = with(|trace| trace.map(|it| it.burn_much(fuel))));
        let vector_length = shared.counts().len();
        Trace {
            unit,
            shared,
            basis: Basis::new(vector_length),
            blocked: vec![false; vector_length],
            forced: Vec::new(),
            fuel: Cell::new(0),
            stop: Cell::new(None),
            allowance: 0,
            looping: Cell::new(None),
            depth: Cell::new(0),
            unwound: Cell::new(0),
            written: Cell::new(None),
            written_by_target: Cell::new(None),
            through_target: Cell::new(None),
            paths: RefCell::default(),
        }
    }

    /// Traces one execution. `None`: it unwound.
    #[inline]
    pub fn follow<T>(&mut self, fuel: u64, execute: impl FnOnce() -> T) -> Option<T> {
        self.shared.counts().iter().for_each(|count| count.set(0));
        self.shared.header().last_outcome.set(0);
        self.shared.header().innermost.set(0);
        self.fuel.set(fuel);
        self.allowance = fuel;
        self.looping.set(None);
        self.stop.set(None);
        self.depth.set(0);
        self.unwound.set(0);
        self.written.set(None);
        let paths = self.paths.get_mut();
        paths.last.iter_mut().for_each(Vec::clear);
        if !paths.fresh.0.is_empty() {
            paths.fresh.0.clear();
        }
        CURRENT.set(self);
        let earlier_panics = panics();
        let result = panic::catch_unwind(panic::AssertUnwindSafe(execute)).ok();
        CURRENT.set(std::ptr::null());
        if result.is_none() && panics() == earlier_panics && self.stop.get().is_none() {
            note_silent_unwinding();
        }
        if let Some(hits) = other_threads::collect() {
            self.add_other_threads(hits);
        }
        result
    }

    #[cold]
    fn add_other_threads(&self, hits: other_threads::Hits) {
        self.shared.header().varies.store(true, Relaxed);
        for (outcome, count) in hits.counts {
            update(&self.shared.counts()[outcome], |total| total + count);
        }
        hits.paths.0.iter().for_each(|path| self.gather(path));
    }

    /// Whether the last panic was a `panic!` in a probed body, and no call of the target met it
    /// only as a panic in a callee.
    pub fn ended_in_written_panic(&self) -> bool {
        let last = Some(panics());
        self.written.get() == last
            && (self.written_by_target.get() == last || self.through_target.get() != last)
    }

    #[inline]
    pub(super) fn enter(&self, unit: u32, in_domain: bool) -> Entry {
        if !in_domain && self.depth.get() == 0 {
            self.cut_short(Stop::OutOfDomain);
        }
        self.burn();
        update(&self.depth, |depth| depth.wrapping_add(1));
        let (header, is_counted) = (self.shared.header(), in_domain && unit == self.unit);
        if is_counted {
            update(&self.shared.counts()[0], |calls| calls + 1);
            header.is_private.set(Origin::current() != Origin::Public);
        }
        Entry {
            is_counted,
            outer: header.innermost.replace(unit + 1),
            fuel: self.fuel.get(),
        }
    }

    #[inline]
    pub(super) fn forces(&self, outcome: usize) -> bool {
        #[cold]
        #[inline(never)]
        fn is_among(outcomes: &[usize], outcome: usize) -> bool {
            outcomes.contains(&outcome)
        }
        !self.forced.is_empty() && is_among(&self.forced, outcome)
    }

    #[inline]
    pub(super) fn target_took(&self, outcome: usize) {
        update(&self.shared.counts()[outcome], |count| count + 1);
        self.shared.header().last_outcome.set(outcome);
        cmplog::target_took(outcome);
        if self.blocked[outcome] {
            self.cut_short(Stop::Blocklisted);
        }
        self.burn();
    }

    #[inline]
    pub(super) fn other_took(&self, unit: u32, outcome: usize) {
        cmplog::other_took(unit, outcome);
        self.burn();
    }

    #[cold]
    pub(super) fn unwound(&self, unit: u32, entry: Entry, is_written: bool) {
        update(&self.unwound, |frames| frames + 1);
        if self.stop.get() == Some(Stop::OutOfFuel) && entry.fuel > self.allowance / 2 {
            update(&self.looping, |inner| inner.or(Some(unit)));
        }
        let panic = Some(panics());
        if is_written {
            self.written.set(panic);
        }
        match (entry.is_counted, is_written) {
            (true, true) => self.written_by_target.set(panic),
            (true, false) => self.through_target.set(panic),
            (false, _) => {}
        }
    }

    /// `path` is the call's vector, if it is a whole path of the target.
    #[inline]
    pub(super) fn leave(&self, entry: Entry, path: Option<&[u64]>) {
        self.shared.header().innermost.set(entry.outer);
        update(&self.depth, |depth| depth.saturating_sub(1));
        // What runs after an exit, such as a destructor, runs only here.
        if let Some(path) = path.filter(|_| self.stop.get() != Some(Stop::Exit)) {
            self.gather(path);
        }
    }

    /// Unwinds in place of ending the process, so that the search goes on.
    #[cold]
    pub(super) fn exit(&self) {
        self.cut_short(Stop::Exit);
    }

    #[inline(always)]
    fn gather(&self, path: &[u64]) {
        // Already borrowed if the target is the allocator, which gathering calls.
        if let Ok(mut paths) = self.paths.try_borrow_mut() {
            if let Some(last) = &mut paths.last {
                path.clone_into(last);
            }
            if self.basis.is_new(path) {
                paths.fresh.insert(path);
            }
        }
    }

    #[inline]
    fn burn(&self) {
        match self.fuel.get().checked_sub(1) {
            Some(left) => self.fuel.set(left),
            None => self.cut_short(Stop::OutOfFuel),
        }
    }

    fn burn_much(&self, fuel: u64) {
        update(&self.fuel, |left| left.saturating_sub(fuel - 1));
        self.burn();
    }

    /// Unwinds to the driver. Code that catches this is stopped again when its fuel is gone.
    #[cold]
    fn cut_short(&self, stop: Stop) {
        update(&self.stop, |first| first.or(Some(stop)));
        // Unwinding out of a destructor during a panic would abort.
        if !std::thread::panicking() {
            panic::resume_unwind(Box::new(()));
        }
    }
}
