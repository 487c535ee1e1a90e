//! The state behind generated closures and function pointers, whose results are part of the input.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::Arena;
use crate::value::Value;

/// The results of a closure, call by call. The last one repeats.
pub struct Script<'a> {
    results: &'a [Value],
    calls: AtomicUsize,
}

impl<'a> Script<'a> {
    pub fn new(value: &'a Value, arena: &'a Arena) -> Option<&'a Self> {
        let results = super::items(value).filter(|results| !results.is_empty())?;
        let calls = AtomicUsize::new(0);
        Some(arena.keep(Script { results, calls }))
    }

    pub fn advance(&self) -> &'a Value {
        let call = self.calls.fetch_add(1, Ordering::Relaxed);
        &self.results[call.min(self.results.len() - 1)]
    }

    /// Of exactly two results, the first if the closure's question `holds`, and else the second.
    pub fn answer(&self, holds: bool) -> &'a Value {
        match self.results {
            both @ [_, _] => &both[usize::from(!holds)],
            _ => self.advance(),
        }
    }

    /// For a closure that panics in place of giving its last result.
    pub fn advance_or_panic(&self) -> &'a Value {
        let is_last = self.calls.load(Ordering::Relaxed) + 1 >= self.results.len();
        assert!(!is_last, "{}", super::helpers::PURPOSEFUL_PANIC);
        self.advance()
    }
}

/// The result of a function pointer, which can capture nothing.
#[derive(Default)]
pub struct Slot(Mutex<Option<Arc<Value>>>);

impl Slot {
    pub const fn new() -> Self {
        Slot(Mutex::new(None))
    }

    /// Holds `result` while `arena` lives. `None`: this input has given the slot another result.
    pub fn fill(&self, result: &Value, arena: &Arena) -> Option<()> {
        let mut held = self.lock();
        match &*held {
            Some(held) if Arc::strong_count(held) > 1 => (**held == *result).then_some(()),
            _ => {
                arena.keep(held.insert(Arc::new(result.clone())).clone());
                Some(())
            }
        }
    }

    pub fn result(&self) -> Arc<Value> {
        let held = self.lock().clone();
        held.expect("a slot is filled before its pointer is made")
    }

    fn lock(&self) -> MutexGuard<'_, Option<Arc<Value>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_script_repeats_its_last_result() {
        let (results, arena) = (
            Value::List(vec![Value::Int(1), Value::Int(2)]),
            Arena::default(),
        );
        let script = Script::new(&results, &arena).unwrap();
        let given = [(); 3].map(|()| script.advance().clone());
        assert_eq!(given, [1, 2, 2].map(Value::Int));
        assert_eq!(*script.answer(true), Value::Int(1));
    }

    #[test]
    fn a_slot_holds_one_result_in_each_execution() {
        let (slot, arena) = (Slot::new(), Arena::default());
        assert_eq!(slot.fill(&Value::Int(1), &arena), Some(()));
        assert_eq!(slot.fill(&Value::Int(2), &arena), None);
        drop(arena);
        assert_eq!(slot.fill(&Value::Int(2), &Arena::default()), Some(()));
        assert_eq!(*slot.result(), Value::Int(2));
    }
}
