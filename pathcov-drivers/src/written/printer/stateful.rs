//! Writes the values that take statements to make: those that calls change, and closures that count.

use itertools::Itertools;
use pathcov_fuzzer::input::helpers::PURPOSEFUL_PANIC;
use pathcov_fuzzer::input::{self, Value};

use super::{Context, Lifetime, ValuePrinter, chosen, unwrapped};
use crate::generators::closures::{self, Question};
use crate::generators::{Generator, GeneratorId, Position, Typing};

const SHORTEST_LOOP: usize = 4;

impl ValuePrinter<'_> {
    pub(super) fn call_sequence(
        &mut self,
        id: GeneratorId,
        start: GeneratorId,
        steps: GeneratorId,
        fields: &[Value],
        context: Context,
    ) -> String {
        let step = self
            .generator(steps)
            .parts()
            .pop()
            .map(|step| self.generator(step));
        let values = input::items(&fields[1]).unwrap_or_default();
        let steps = step
            .iter()
            .flat_map(|step| values.iter().map(|value| chosen(step, value)))
            .collect_vec();
        if steps.is_empty() {
            return self.value(start, &fields[0], context);
        }
        let lifetime = if steps.iter().all(|(constructor, _)| constructor.is_chained) {
            context.lifetime
        } else {
            context.lifetime.max(Lifetime::Block)
        };
        let inner = Context {
            typing: Typing::Exact,
            place: Position::Argument,
            lifetime,
            name: "",
        };
        let place = if steps[0].0.is_chained {
            Position::Receiver
        } else {
            Position::Argument
        };
        let mut text = self.value(start, &fields[0], Context { place, ..inner });
        let (first, mut is_bound) = (self.statements.len(), false);
        for (constructor, fields) in steps {
            let before = self.statements.len();
            let arguments = self.holes(constructor, fields, inner);
            if is_bound {
                self.declare_before(&text, before);
            }
            if !constructor.is_chained && !is_bound {
                text = self.bind_value(id, &text, false, context.name);
            }
            if !constructor.is_chained && !constructor.is_shared {
                self.make_mutable(&text);
            }
            let step = self.fill(constructor, &arguments, &text, true);
            is_bound = !constructor.is_chained;
            if is_bound {
                self.statements.push(step + ";")
            } else {
                text = step
            }
        }
        self.fold_repeats(first);
        text
    }

    /// Writes each long run of one statement as a loop, from the `first` on.
    fn fold_repeats(&mut self, first: usize) {
        let statements = self.statements.split_off(first);
        let runs = statements.chunk_by(|one, next| one == next);
        let folded = runs.flat_map(|run| match run.len() {
            ..SHORTEST_LOOP => run.to_vec(),
            times => vec![format!("for _ in 0..{times} {{ {} }}", run[0])],
        });
        self.statements.extend(folded);
    }

    /// Moves the statements from `first` on in front of `variable`, so that what they declare outlives it.
    fn declare_before(&mut self, variable: &str, first: usize) {
        let declarations = ["let", "let mut"].map(|it| format!("{it} {variable} ="));
        let mut earlier = self.statements[..first].iter();
        if let Some(at) =
            earlier.position(|it| declarations.iter().any(|start| it.starts_with(start)))
        {
            let added = self.statements.len() - first;
            self.statements[at..].rotate_right(added);
        }
    }

    /// A closure from the number of a call to its answer.
    pub(super) fn answers(&mut self, result: GeneratorId, values: &[Value]) -> String {
        let context = Context {
            typing: Typing::Coerced,
            lifetime: Lifetime::Static,
            ..Context::CALL
        };
        let mut answers = (values.iter())
            .map(|value| self.block(|printer| printer.value(result, value, context)))
            .collect_vec();
        while matches!(&answers[..], [.., before, last] if before == last) {
            answers.pop();
        }
        let last = answers.pop().expect("a method has an answer");
        if answers.is_empty() {
            return format!("|_| {last}");
        }
        if matches!(
            self.generator(result),
            Generator::Bool | Generator::Int { .. }
        ) {
            let (first, count) = (answers.join(", "), answers.len());
            return format!("|call| [{first}, {last}][call.min({count})]");
        }
        let arms =
            (answers.iter().enumerate()).map(|(call, answer)| format!("{call} => {answer}, "));
        format!("|call| match call {{ {}_ => {last} }}", arms.format(""))
    }

    pub(super) fn function(
        &mut self,
        result: GeneratorId,
        inputs: &[Option<String>],
        results: &[Value],
        panics: bool,
        context: Context,
    ) -> String {
        let is_expected = context.typing == Typing::Coerced;
        let is_choice = !panics && matches!(results, [one, other] if one != other);
        let question = closures::question(inputs).filter(|_| is_choice);
        let inputs = (inputs.iter().enumerate())
            .map(
                |(at, ty)| match (question.as_ref().map_or("_", |it| it.names[at]), ty) {
                    (name, Some(ty)) if !is_expected => format!("{name}: {}", self.localise(ty)),
                    (name, _) => name.to_owned(),
                },
            )
            .join(", ");
        let inner = Context {
            place: Position::Argument,
            lifetime: Lifetime::Static,
            name: "",
            ..context
        };
        let mut results = results
            .iter()
            .map(|value| self.block(|printer| printer.value(result, value, inner)))
            .collect_vec();
        if let (
            Some(Question {
                sides: [holds, fails],
                ..
            }),
            [first, second],
        ) = (question, &results[..])
        {
            let body = match first.as_str() {
                "true" => holds,
                "false" => fails,
                _ => format!("if {holds} {{ {first} }} else {{ {second} }}"),
            };
            return unwrapped(format!("(|{inputs}| {body})"), context);
        }
        if let Some(last) = results.last_mut().filter(|_| panics) {
            *last = format!("panic!({PURPOSEFUL_PANIC:?})");
        }
        while matches!(&results[..], [.., before, last] if before == last) {
            results.pop();
        }
        let last = results.pop().expect("a function has a result");
        if results.is_empty() {
            return unwrapped(
                format!("(|{inputs}| {})", if last == "()" { "{}" } else { &last }),
                context,
            );
        }
        // By reference, so that the closure is `Copy` and its copies count together, as the worker's do.
        let counter = self.localise(match context.lifetime {
            Lifetime::Static => "&*std::boxed::Box::leak(std::boxed::Box::new(std::sync::atomic::AtomicUsize::new(0)))",
            _ => "&std::sync::atomic::AtomicUsize::new(0)",
        });
        let calls = self.bind(&counter, false, "calls");
        let call = format!("{calls}.fetch_add(1, std::sync::atomic::Ordering::Relaxed)");
        let body = if !panics
            && matches!(
                self.generator(result),
                Generator::Bool | Generator::Int { .. } | Generator::Char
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
        unwrapped(format!("(move |{inputs}| {body})"), context)
    }
}
