//! Takes what the search left behind out of a telling input. It must keep its route and the mutants
//! that it alone kills, but not those that other inputs kill too, which any junk may happen to.

use super::{LARGEST_NUMBER, Teller, ranges, rewrites};
use crate::job::{Observed, Witness};
use crate::kill::legibility::{self, LONGEST_SPELT_RUN, Lettering};
use crate::kill::plainness::{is_failure, plain_results};
use crate::search::operators::space::Path;
use crate::search::shrink;
use crate::value::{MOST_DRAWN, Shape, Value};

/// An iterator is drained if it ends within so many more items.
const MORE_DRAWN: i128 = 8;

/// What the best input gives.
pub(super) struct Tidy {
    observed: Observed,
    /// Its path is that of the last call of the target, and so not of one that sets a value up.
    is_last: bool,
}

impl Tidy {
    fn has_failed(&self) -> bool {
        is_failure(&self.observed) || self.observed.panic.is_some()
    }
}

impl Teller<'_, '_> {
    pub(super) fn tidy(&mut self, cost: u64) {
        let Some(mut tidy) = self.observe(&self.input()) else {
            return;
        };
        self.take_earlier_driver(&mut tidy);
        self.cut(&mut tidy, cost);
        self.take_limits(&mut tidy);
        for input in legibility::with_empty_sinks(&self.mutator.space, &self.input()) {
            self.keep(&mut tidy, &input);
        }
        let buffers = self.clear_buffers(&mut tidy);
        self.write_bytes_as_letters(&mut tidy, &buffers);
        self.rename_characters(&mut tidy);
        self.clear_idle_numbers(&mut tidy);
        if tidy.has_failed() {
            self.repair(&mut tidy);
        } else {
            self.reword(&mut tidy);
        }
        // A limit of the type, or a result of 0, is then the point.
        for input in ranges::narrowed(&self.mutator.space, &self.input()) {
            if self.keep_even_if_plain(&mut tidy, &input, &|_| true) {
                break;
            }
        }
        self.drain(&mut tidy);
    }

    pub(super) fn input(&self) -> Value {
        self.best().witness.input.clone()
    }

    fn observe(&mut self, input: &Value) -> Option<Tidy> {
        let (expected, _, vector) = self.run(input)?;
        Some(Tidy {
            observed: expected.observed,
            is_last: self.last_path() == Some(vector),
        })
    }

    /// Makes `input` the best if it tells as much and what it gives `is_wanted`.
    fn keep_if(
        &mut self,
        tidy: &mut Tidy,
        input: &Value,
        is_wanted: &dyn Fn(&Observed) -> bool,
    ) -> bool {
        let old = &self.best().witness.input;
        let [calls, old_calls] = [input, old].map(|it| self.setup_calls(it).unwrap_or(0));
        let is_harder = calls > old_calls
            || input.exceeds(LARGEST_NUMBER) && !old.exceeds(LARGEST_NUMBER)
            || self.is_blank(input) && !self.is_blank(old) && calls == old_calls;
        let plain = plain_results(&tidy.observed);
        !is_harder
            && self.keep_even_if_plain(tidy, input, &|it| {
                plain_results(it) <= plain && is_wanted(it)
            })
    }

    fn keep_even_if_plain(
        &mut self,
        tidy: &mut Tidy,
        input: &Value,
        is_wanted: &dyn Fn(&Observed) -> bool,
    ) -> bool {
        if *input == self.best().witness.input || self.is_late() {
            return false;
        }
        let Some((expected, route, vector)) = self.run(input) else {
            return false;
        };
        let (observed, is_last) = (
            &expected.observed,
            self.last_path().as_ref() == Some(&vector),
        );
        let is_alike = self.is_on_route(&route)
            && is_last >= tidy.is_last
            && is_failure(observed) <= is_failure(&tidy.observed)
            && observed.panic.is_some() == tidy.observed.panic.is_some()
            && is_wanted(observed);
        let mutants = self.best().first_kills.clone();
        let kills = |it| (self.trials).kills(&mut self.session.runner, input, &expected, it);
        if !(is_alike && mutants.into_iter().all(kills)) {
            return false;
        }
        let (input, observed) = (input.clone(), expected.observed);
        *tidy = Tidy { observed, is_last };
        self.best.as_mut().expect("an input was accepted").witness = Witness { input, vector };
        true
    }

    pub(super) fn keep(&mut self, tidy: &mut Tidy, input: &Value) -> bool {
        self.keep_if(tidy, input, &|_| true)
    }

    /// Such as that for a slice, where a reader's fault never comes.
    fn take_earlier_driver(&mut self, tidy: &mut Tidy) {
        for input in legibility::for_earlier_drivers(&self.mutator.space, &self.input()) {
            let last = tidy.observed.asserted().flatten().last().map(String::from);
            if self.keep_if(tidy, &input, &|it| {
                it.asserted().flatten().last() == last.as_deref()
            }) {
                return;
            }
        }
    }

    fn cut(&mut self, tidy: &mut Tidy, cost: u64) {
        let (target, end) = (self.session.target, self.session.runner.cost + cost);
        shrink(&target.shapes, target.root, self.input(), &mut |input| {
            let old = &self.best().witness.input;
            let is_plainer = self.plainness(input) > self.plainness(old);
            let has_fewer_steps = self.setup_calls(input) < self.setup_calls(old);
            // What an error does not show is best left plain, and a step that changes nothing left out.
            let before = tidy.observed.values.clone();
            let has_failed = tidy.has_failed() && before.first() != Some(&Some("None".into()));
            self.session.runner.cost < end
                && (!is_plainer || has_failed || has_fewer_steps)
                && self.is_legible(input)
                && self.keep_if(tidy, input, &|it| !is_plainer || it.values == before)
        });
    }

    /// A reader knows what `usize::MAX` is for, so that is worth any mutants that the exact number kills.
    fn take_limits(&mut self, tidy: &mut Tidy) {
        for (place, limits) in rewrites::with_limits(&self.mutator.space, &self.input()) {
            let kills = std::mem::take(self.first_kills());
            let is_kept = limits.into_iter().any(|limit| {
                let mut input = self.input();
                *input.at_mut(&place).expect("only leaves change") = Value::Int(limit);
                self.keep(tidy, &input)
            });
            if !is_kept {
                *self.first_kills() = kills;
            }
        }
    }

    fn first_kills(&mut self) -> &mut Vec<u32> {
        &mut self
            .best
            .as_mut()
            .expect("an input was accepted")
            .first_kills
    }

    /// Fills with zeros each buffer that the call only writes to. Gives the places of all buffers.
    fn clear_buffers(&mut self, tidy: &mut Tidy) -> Vec<Path> {
        let Value::Variant(driver, _) = self.input() else {
            return Vec::new();
        };
        let own = self.job.buffers.get(driver as usize).into_iter().flatten();
        let places: Vec<Path> = own.map(|&it| vec![it as usize]).collect();
        for place in &places {
            let mut input = self.input();
            let bytes = input.parts_mut()[place[0]].parts_mut();
            let old = bytes.to_vec();
            bytes.fill(Value::Int(0));
            let before = tidy.observed.values.clone();
            self.keep_if(tidy, &input, &|after| {
                (before.iter().zip(&after.values)).all(|texts| match texts {
                    (Some(before), Some(after)) => {
                        legibility::differs_only_where_unwritten(&old, before, after)
                    }
                    (before, after) => before == after,
                })
            });
        }
        places
    }

    /// So that only the bytes that matter stand out, and no two neighbours are equal.
    fn write_bytes_as_letters(&mut self, tidy: &mut Tidy, buffers: &[Path]) {
        let is_shown = tidy
            .observed
            .asserted()
            .flatten()
            .any(|it| it.contains("\\u{"));
        let mut lists = legibility::letterings(&self.mutator.space, &self.input(), is_shown);
        lists.retain(|it| !buffers.contains(&it.place));
        for Lettering {
            place,
            letters,
            is_text,
        } in lists
        {
            let mut input = self.input();
            let Some(list) = input.at_mut(&place) else {
                continue;
            };
            list.parts_mut().clone_from_slice(&letters);
            let is_relevant =
                (self.observe(&input)).is_none_or(|it| it.observed.values != tidy.observed.values);
            // It may be the buffer of an earlier call.
            if !is_relevant && !is_text {
                if let (2.., Some(list)) = (place.len(), input.at_mut(&place)) {
                    list.parts_mut().fill(Value::Int(0));
                    self.keep(tidy, &input);
                }
                continue;
            }
            // What is wrong with a list stands out among letters.
            let is_read_closely = is_text || tidy.has_failed();
            let is_long = letters.len() > LONGEST_SPELT_RUN;
            let is_lettered = (is_read_closely || is_long) && self.keep(tidy, &input);
            if is_lettered || !is_read_closely {
                continue;
            }
            // From the end, so that an error stays where it is.
            for (at, letter) in letters.into_iter().enumerate().rev() {
                let place = [&place[..], &[at]].concat();
                let Some(old) = self.input().at(&place).cloned() else {
                    break;
                };
                for byte in legibility::plainer_bytes(&old, letter) {
                    let mut input = self.input();
                    *input.at_mut(&place).expect("only leaves change") = byte;
                    if self.keep(tidy, &input) {
                        break;
                    }
                }
            }
        }
    }

    fn rename_characters(&mut self, tidy: &mut Tidy) {
        for character in legibility::characters(&self.input()) {
            if let Some(input) = legibility::renamed(&self.input(), character) {
                self.keep(tidy, &input);
            }
        }
    }

    /// A 0 hides what it is multiplied by, and a capital that changes nothing seems to matter.
    fn reword(&mut self, tidy: &mut Tidy) {
        let space = &self.mutator.space;
        for (place, _) in space.find(space.root, &self.input(), |id| {
            *space.shape(id) == Shape::Text
        }) {
            let text = self
                .input()
                .at(&place)
                .and_then(crate::input::text)
                .map(legibility::plainer_words);
            for (at, new) in text.unwrap_or_default() {
                let (mut input, before) = (self.input(), tidy.observed.values.clone());
                if let Some(Value::Text(text)) = input.at_mut(&place) {
                    text.replace_range(at..at + new.len(), &new);
                }
                let is_number = new.parse::<u8>().is_ok();
                self.keep_if(tidy, &input, &|it| (it.values != before) == is_number);
            }
        }
    }

    /// Those within an argument that change nothing, as the nanoseconds of a date do.
    fn clear_idle_numbers(&mut self, tidy: &mut Tidy) {
        for place in legibility::inner_numbers(&self.mutator.space, &self.input()) {
            let (mut input, before) = (self.input(), tidy.observed.values.clone());
            *input.at_mut(&place).expect("only leaves change") = Value::Int(0);
            self.keep_if(tidy, &input, &|it| it.values == before);
        }
    }

    /// A test then collects the iterator, and needs no `take`.
    fn drain(&mut self, tidy: &mut Tidy) {
        let (input, min, max) = (self.input(), 1, MOST_DRAWN);
        let Some(last) = input.parts().len().checked_sub(1) else {
            return;
        };
        let shape = self.mutator.space.shape_at(&input, &[last]);
        let (Some(&Value::Int(count)), Some(shape)) = (input.parts().last(), shape) else {
            return;
        };
        if *self.mutator.space.shape(shape) != (Shape::Int { min, max }) {
            return;
        }
        let [more, most] = [MORE_DRAWN, MORE_DRAWN + 1].map(|extra| {
            let mut input = input.clone();
            input.parts_mut()[last] = Value::Int(max.min(count + extra));
            input
        });
        if let Some(all) = self.observe(&more) {
            tidy.is_last = false;
            self.keep_if(tidy, &most, &|it| it.values == all.observed.values);
        }
    }
}
