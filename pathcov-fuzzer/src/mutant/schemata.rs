//! Which mutant is on, which are watched, and how far the current run has got with those.
//!
//! It belongs to the process, so that threads which the user's code starts see the same mutant.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicU32};

use super::Change;
use crate::wire::wire_enum;

/// How far a run got towards infecting the program's state with a mutant. Later is further.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Infection {
    Unreached,
    /// Its operands are not primitive numbers, so it cannot be switched on.
    Unfit,
    /// It would have given the original's value.
    Same,
    /// Only running it can tell, as when the original skips an operand.
    Perhaps,
    /// Its mutant branch was taken.
    Differs,
}

wire_enum!(Infection: 0 Unreached, 1 Unfit, 2 Same, 3 Perhaps, 4 Differs);

const NONE: u32 = u32::MAX;
const INFECTIONS: [Infection; 5] = [
    Infection::Unreached,
    Infection::Unfit,
    Infection::Same,
    Infection::Perhaps,
    Infection::Differs,
];

/// The range of the mutants that are watched. One that is on is the only one watched.
static START: AtomicU32 = AtomicU32::new(0);
static END: AtomicU32 = AtomicU32::new(0);
static ON: AtomicU32 = AtomicU32::new(NONE);
/// The mutant whose branch gives comparisons, for the solver to steer by.
static AIMED: AtomicU32 = AtomicU32::new(NONE);
static SCHEMATA: OnceLock<Schemata> = OnceLock::new();

struct Schemata {
    changes: Vec<Change>,
    infections: Vec<AtomicU8>,
    wraps: bool,
}

fn schemata() -> &'static Schemata {
    SCHEMATA.get().expect("nothing is watched before `install`")
}

/// A worker does one job, so this happens once.
pub fn install(changes: &[Change], wraps: bool) {
    SCHEMATA.get_or_init(|| Schemata {
        changes: changes.to_vec(),
        infections: changes.iter().map(|_| AtomicU8::new(0)).collect(),
        wraps,
    });
}

/// Installs six changes of a connective, all off. Tests share the statics, so they take turns.
#[cfg(test)]
pub fn install_for_test() -> std::sync::MutexGuard<'static, ()> {
    static TURN: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let turn = TURN.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
    install(&[Change::Connective; 6], false);
    switch_off();
    turn
}

/// Has the runs that follow be of the original, and forgets the infections of `numbers`.
pub fn watch(numbers: Range<u32>) {
    let infections = &schemata().infections[numbers.start as usize..numbers.end as usize];
    infections
        .iter()
        .for_each(|infection| infection.store(0, Relaxed));
    START.store(numbers.start, Relaxed);
    END.store(numbers.end, Relaxed);
    ON.store(NONE, Relaxed);
}

pub fn switch_on(number: u32) {
    watch(number..number + 1);
    ON.store(number, Relaxed);
}

pub fn switch_off() {
    watch(0..0);
}

/// Runs `work` as the original would, and records no infection.
pub fn suspended<T>(work: impl FnOnce() -> T) -> T {
    let end = END.swap(0, Relaxed);
    let result = work();
    END.store(end, Relaxed);
    result
}

pub fn aim_at(number: Option<u32>) {
    AIMED.store(number.unwrap_or(NONE), Relaxed);
}

pub fn infection_of(number: u32) -> Infection {
    INFECTIONS[usize::from(schemata().infections[number as usize].load(Relaxed))]
}

/// Whether any of a site's mutants is watched. This is all that most evaluations cost.
#[inline]
pub(super) fn concerns(first: u32, count: u32) -> bool {
    first < END.load(Relaxed) && first + count > START.load(Relaxed)
}

/// Those of a site's mutants that are watched.
pub(super) fn watched(first: u32, count: u32) -> impl Iterator<Item = (u32, Change)> {
    let numbers = first.max(START.load(Relaxed))..(first + count).min(END.load(Relaxed));
    numbers.map(|number| (number, schemata().changes[number as usize]))
}

pub(super) fn infect(number: u32, infection: Infection) {
    if infection > infection_of(number) {
        schemata().infections[number as usize].store(infection as u8, Relaxed);
    }
}

pub(super) fn is_on(number: u32) -> bool {
    ON.load(Relaxed) == number
}

/// Whether the mutant that is on, or the one that is aimed at, is among a site's.
pub(super) fn on_and_aimed(first: u32, count: u32) -> [bool; 2] {
    [&ON, &AIMED].map(|number| (first..first + count).contains(&number.load(Relaxed)))
}

pub(super) fn wraps() -> bool {
    schemata().wraps
}
