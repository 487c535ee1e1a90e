//! Writes down, at once, each call in a test process that shows something new.
//!
//! Each thread has a basis of its own, so what a test is credited with never depends on which
//! other test ran first. Nothing waits for an exit, which may run no destructor.

use std::cell::RefCell;
use std::sync::atomic::Ordering::Relaxed;

use super::record::Record;
use super::tested::Unit;
use crate::basis::{Basis, conserves_flow};
use crate::system_vec::SystemVec;
use crate::worker::os::{Folder, keeping_errno};

/// The basis of each unit that a thread has run, sorted by key.
type Bases = SystemVec<(u64, Basis)>;

thread_local! {
    static BASES: RefCell<Bases> = const { RefCell::new(SystemVec::new()) };
}

pub fn record(unit: &Unit, counts: &[u64], is_whole: bool) {
    keeping_errno(|| {
        let Some(folder) = Folder::armed() else {
            return;
        };
        let is_new_path = is_whole && raises_rank(unit, counts);
        if is_new_path || !is_whole && takes_new_outcome(unit, counts) {
            let thread = std::thread::current();
            let thread = thread.name().unwrap_or_default();
            folder.append(&Record::write(
                unit.key,
                is_whole,
                &folder.program,
                thread,
                counts,
            ));
            for (column, _) in unit.columns.iter().zip(counts).filter(|pair| *pair.1 != 0) {
                column.taken.store(true, Relaxed);
            }
        }
    });
}

fn takes_new_outcome(unit: &Unit, counts: &[u64]) -> bool {
    let mut columns = unit.columns.iter().zip(counts);
    columns.any(|(column, &count)| count != 0 && !column.taken.load(Relaxed))
}

fn raises_rank(unit: &Unit, counts: &[u64]) -> bool {
    let is_path = || conserves_flow(unit.columns.iter().map(|column| column.successor), counts);
    let raised = BASES.try_with(|bases| {
        let mut bases = bases.try_borrow_mut().ok()?;
        let basis = basis_of(unit, &mut bases);
        Some(basis.is_new(counts) && is_path() && basis.insert(counts))
    });
    // With no basis at hand, as in a thread's last destructors, any path may be new.
    raised.ok().flatten().unwrap_or_else(is_path)
}

fn basis_of<'a>(unit: &Unit, bases: &'a mut Bases) -> &'a mut Basis {
    let found = bases.binary_search_by_key(&unit.key, |entry| entry.0);
    let at = found.unwrap_or_else(|at| {
        bases.push((unit.key, Basis::new(unit.columns.len())));
        bases[at..].rotate_right(1);
        at
    });
    &mut bases[at].1
}
