//! Writes the values that take statements to make: those that calls change, and closures that count.

use itertools::Itertools;
use pathcov::input::{self, Value};

use super::{Life, Printer, Site, chosen, unwrapped};
use crate::recipes::{Place, Recipe, RecipeId, Typing};

impl Printer<'_> {
    pub(super) fn evolved(
        &mut self,
        id: RecipeId,
        start: RecipeId,
        steps: RecipeId,
        fields: &[Value],
        site: Site,
    ) -> String {
        let step = self
            .recipe(steps)
            .parts()
            .pop()
            .map(|step| self.recipe(step));
        let values = input::items(&fields[1]).unwrap_or_default();
        let steps = step
            .iter()
            .flat_map(|step| values.iter().map(|value| chosen(step, value)))
            .collect_vec();
        if steps.is_empty() {
            return self.value(start, &fields[0], site);
        }
        let life = if steps.iter().all(|(form, _)| form.is_chained) {
            site.life
        } else {
            site.life.max(Life::Block)
        };
        let inner = Site {
            typing: Typing::Exact,
            place: Place::Argument,
            life,
            name: "",
        };
        let place = if steps[0].0.is_chained {
            Place::Receiver
        } else {
            Place::Argument
        };
        let mut text = self.value(start, &fields[0], Site { place, ..inner });
        let mut is_bound = false;
        for (form, fields) in steps {
            let before = self.statements.len();
            let arguments = self.holes(form, fields, inner);
            if is_bound {
                self.declare_before(&text, before);
            }
            if !form.is_chained && !is_bound {
                text = self.bind_value(id, &text, true, site.name);
            }
            let step = self.fill(form, &arguments, &text, true);
            is_bound = !form.is_chained;
            if is_bound {
                self.statements.push(step + ";")
            } else {
                text = step
            }
        }
        text
    }

    /// Moves the statements from `first` on in front of `variable`, so that what they declare outlives it.
    fn declare_before(&mut self, variable: &str, first: usize) {
        let declaration = format!("let mut {variable} =");
        let mut earlier = self.statements[..first].iter();
        if let Some(at) = earlier.position(|statement| statement.starts_with(&declaration)) {
            let added = self.statements.len() - first;
            self.statements[at..].rotate_right(added);
        }
    }

    pub(super) fn function(
        &mut self,
        result: RecipeId,
        inputs: &[Option<String>],
        results: &[Value],
        site: Site,
    ) -> String {
        let is_expected = site.typing == Typing::Coerced;
        let inputs = inputs
            .iter()
            .map(|ty| match ty {
                Some(ty) if !is_expected => format!("_: {}", self.spell(ty)),
                _ => "_".to_owned(),
            })
            .join(", ");
        let inner = Site {
            place: Place::Argument,
            life: Life::Static,
            name: "",
            ..site
        };
        let mut results = results
            .iter()
            .map(|value| self.block(|printer| printer.value(result, value, inner)))
            .collect_vec();
        while matches!(&results[..], [.., before, last] if before == last) {
            results.pop();
        }
        let last = results.pop().expect("a function has a result");
        if results.is_empty() {
            return unwrapped(
                format!("(|{inputs}| {})", if last == "()" { "{}" } else { &last }),
                site,
            );
        }
        // By reference, so that the closure is `Copy` and its copies count together, as the worker's do.
        let counter = self.spell(match site.life {
            Life::Static => "&*std::boxed::Box::leak(std::boxed::Box::new(std::sync::atomic::AtomicUsize::new(0)))",
            _ => "&std::sync::atomic::AtomicUsize::new(0)",
        });
        let calls = self.bind(&counter, false, "calls");
        let call = format!("{calls}.fetch_add(1, std::sync::atomic::Ordering::Relaxed)");
        let body = if matches!(
            self.recipe(result),
            Recipe::Bool | Recipe::Int { .. } | Recipe::Char
        ) {
            format!(
                "[{}, {last}][{call}.min({})]",
                results.join(", "),
                results.len()
            )
        } else {
            let arms = results
                .iter()
                .enumerate()
                .map(|(call, result)| format!("{call} => {result}, "));
            format!("match {call} {{ {}_ => {last} }}", arms.format(""))
        };
        unwrapped(format!("(move |{inputs}| {body})"), site)
    }
}
