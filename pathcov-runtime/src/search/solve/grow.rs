//! Repeats an item of a list, and mends the copy until its pass of the loop goes like the others.
//!
//! That is how a counter or a total is advanced where each item depends on the one before.

use super::{MOST_MENDS, Solver, Task};
use crate::search::operators::space::Path;
use crate::value::{Shape, Value};

const TRIES: usize = 3;

impl Solver<'_, '_, '_> {
    /// Says whether that came nearer to the aim.
    pub(super) fn grow(&mut self, task: &mut Task) -> bool {
        let space = &self.lab.breeder.space;
        let mut lists: Vec<Path> = Vec::new();
        space.walk(&task.best, &mut |path, id, value| {
            if matches!(space.shape(id), Shape::List { max, .. } if (1..*max).contains(&value.parts().len())) {
                lists.push(path.to_vec());
            }
        });
        let before = task.measure.distance;
        (0..TRIES).any(|from_end| {
            task.trial.clone_from(&task.best);
            let dice = &mut self.lab.breeder.dice;
            let Some(Value::List(items)) =
                dice.any(&lists).and_then(|path| task.trial.at_mut(path))
            else {
                return false;
            };
            // The last item may be one that closes the sequence.
            let at = if from_end < 2 {
                items.len().saturating_sub(1 + from_end)
            } else {
                dice.below(items.len())
            };
            items.insert(at, items[at].clone());
            task.unmendable.clear();
            self.run_trial(task, None, true);
            for _ in 0..MOST_MENDS {
                let strayed = task.route.contrary(&self.lab.trace.readings);
                if task.measure.distance < before
                    || strayed
                        .and_then(|index| self.mend(task, index, None))
                        .is_none()
                {
                    break;
                }
                task.consider_trial(&self.lab.trace);
            }
            task.measure.distance < before
        })
    }
}
