//! What one method of a fake returns, call by call.

use std::fmt;
use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use crate::value::Value;

/// A fake that gives one answer for ever keeps many a loop from ending, in each function that
/// has the loop. So after this many calls, each burns so much fuel that the hang is soon confirmed.
const CHEAP_CALLS: usize = 4_096;
const FUEL_OF_LATER_CALLS: u64 = 1_000;

/// Burns so much of the fuel of the execution under way. Whatever runs executions sets it.
pub static BURN_FUEL: OnceLock<fn(u64)> = OnceLock::new();

/// Stands for the `fn(usize) -> T` of a written test, which could capture no input.
pub struct Answers<T>(Arc<dyn Fn(usize) -> T + Send + Sync>);

impl<T: 'static> Answers<T> {
    /// The last of the list `value` repeats. `None`: one cannot be built, which must reject the
    /// input and not panic in the middle of the call.
    pub fn new(value: &Value, build: fn(&Value) -> Option<T>) -> Option<Self> {
        let answers = super::items(value)?.to_vec();
        let last = answers.len().checked_sub(1)?;
        answers.iter().try_for_each(|it| build(it).map(drop))?;
        let answer = move |at: usize| build(&answers[at]).expect("it was built before");
        Some(Self::repeating(last, answer))
    }

    /// The same for a reference, whose target is leaked once and not in each call.
    pub fn shared(value: &Value, build: fn(&Value) -> Option<T>) -> Option<Self>
    where
        T: Copy + Send + Sync,
    {
        let answers = super::items(value)?.iter().map(build);
        let answers: Vec<T> = answers.collect::<Option<_>>()?;
        let last = answers.len().checked_sub(1)?;
        Some(Self::repeating(last, move |at| answers[at]))
    }

    fn repeating(last: usize, answer: impl Fn(usize) -> T + Send + Sync + 'static) -> Self {
        Answers(Arc::new(move |call| {
            if let Some(burn) = BURN_FUEL.get().filter(|_| call >= CHEAP_CALLS) {
                burn(FUEL_OF_LATER_CALLS);
            }
            answer(call.min(last))
        }))
    }
}

impl<T> Deref for Answers<T> {
    type Target = dyn Fn(usize) -> T + Send + Sync;

    fn deref(&self) -> &Self::Target {
        &*self.0
    }
}

impl<T> Clone for Answers<T> {
    fn clone(&self) -> Self {
        Answers(self.0.clone())
    }
}

impl<T> fmt::Debug for Answers<T> {
    /// An address, as a function pointer shows, so that no test asserts it.
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{:p}", self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shared_answer_is_leaked_once() {
        let build = |_: &Value| Some(&*Box::leak(Box::new(7_u8)));
        let answers = Answers::shared(&Value::List(vec![Value::Int(0)]), build).unwrap();
        assert!(std::ptr::eq(answers(0), answers(9)));
    }
}
