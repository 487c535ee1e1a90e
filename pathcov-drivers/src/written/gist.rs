//! Gathers what a test's name may say of its call: the result and the arguments.

use pathcov_fuzzer::input::Format;
use pathcov_fuzzer::job::Observed;
use pathcov_fuzzer::value::Value;

use super::CallWriter;
use super::test::observations;
use super::wording::{self, Argument, Claim, ClaimKind, Inputs};
use crate::generators::{Generator, Hole, Position};

impl CallWriter {
    pub(super) fn gist(&self, fields: &[Value], observed: &Observed) -> (Claim, Inputs) {
        // A hole with no name is no parameter, but a formatter or a number of items to draw.
        let holes = self.driver.call.holes.iter().zip(fields).enumerate();
        let holes = holes.filter(|(position, (hole, _))| {
            !matches!(self.entries[hole.generator.0].generator, Generator::Format)
                && (*position == 0 || !hole.name.is_empty())
        });
        let arguments = holes.map(|(position, (hole, field))| self.argument(position, hole, field));
        let arguments: Vec<_> = arguments.collect();
        let format = (self.driver.formatting.as_ref()).and_then(|it| Format::new(&fields[it.hole]));
        let mut inputs = wording::describe(&arguments);
        let flags = (format.as_ref()).and_then(|it| wording::flags(&it.placeholder("")));
        let claim = self.claim(observed);
        inputs.notable = match claim.kind {
            // The writer is then the case.
            ClaimKind::Failure if format.is_some() => None,
            _ => flags.or(inputs.notable),
        };
        (claim, inputs)
    }

    fn claim(&self, observed: &Observed) -> Claim {
        let mut texts = observed.values.iter().map(Option::as_deref);
        match (&observed.panic, &self.driver.formatting) {
            (Some(message), _) => Claim::of_panic(message),
            (_, Some(_)) => Claim::of_formatting(texts.next().flatten().unwrap_or_default()),
            _ => match observations(&self.driver.returned, &mut texts)[..] {
                [] => Claim::default(),
                // An `io::Error`'s message says more than its kind.
                [(kind, _), (view, text)] if kind.template.ends_with(".kind()") => {
                    Claim::of_value(&view.summary(text))
                }
                [(view, text), ..] => Claim::of_value(&view.summary(text)),
            },
        }
    }

    fn argument(&self, position: usize, hole: &Hole, field: &Value) -> Argument {
        let mut printer = self.printer();
        printer.is_for_test = true;
        let (info, name) = (&self.entries[hole.generator.0], hole.name.trim_matches('_'));
        let is_receiver = position == 0
            && (hole.place == Position::Receiver || ["", "self", "this"].contains(&name));
        Argument {
            name: if is_receiver { "self" } else { name }.to_owned(),
            source: (printer.range(hole, field)).unwrap_or_else(|| printer.standalone(hole, field)),
            is_receiver,
            is_changed: matches!(
                info.generator,
                Generator::Borrow {
                    is_mutable: true,
                    ..
                }
            ),
        }
    }
}
