//! Calls as a person reads them, in a report or in a test.

mod assertion;
pub mod existing;
mod gist;
mod helper;
mod lines;
mod literal;
mod older_std;
mod operators;
mod printer;
pub mod reading;
mod std_values;
mod test;
pub mod wording;

use std::sync::Arc;

use pathcov_fuzzer::input::{Format, Value};

use crate::driver::{Driver, Formatting};
use crate::generators::{GeneratorInfo, Position};
use crate::paths::PathShortener;
use crate::types::fakes::Fake;
pub use helper::Helper;
use printer::{Context, ValuePrinter};
pub use test::{Test, Unwritable};

/// All that it takes to write the calls of one driver.
#[derive(Clone)]
pub struct CallWriter {
    pub entries: Arc<[GeneratorInfo]>,
    pub shortener: Arc<PathShortener>,
    pub fakes: Arc<[Fake]>,
    pub driver: Arc<Driver>,
    /// The minor version of the oldest Rust that the calls must compile with.
    pub oldest_rust: u32,
    pub has_std_prelude: bool,
}

impl CallWriter {
    pub fn source(&self, fields: &[Value]) -> String {
        self.printer().block(|printer| {
            let call = self.call(printer, fields);
            // A result cannot leave the block whose variables it borrows.
            let is_kept_in = self.driver.may_borrow && !printer.statements.is_empty();
            if is_kept_in {
                format!("let _ = {call};")
            } else {
                call
            }
        })
    }

    /// The first `count` arguments, each as an expression that stands alone.
    pub fn arguments(&self, fields: &[Value], count: usize) -> Option<String> {
        let mut printer = self.printer();
        let holes = self.driver.call.holes.iter().zip(fields).take(count);
        let arguments: Vec<String> = holes
            .map(|(hole, field)| printer.standalone(hole, field))
            .collect();
        (printer.helpers.is_empty()
            && !printer.awaits
            && self.driver.formatting.is_none()
            && arguments.len() == count)
            .then(|| arguments.join(", "))
    }

    pub fn is_public(&self, fields: &[Value]) -> bool {
        let mut printer = self.printer();
        self.call(&mut printer, fields);
        !printer.is_private
    }

    fn printer(&self) -> ValuePrinter<'_> {
        ValuePrinter::new(self)
    }

    fn call(&self, printer: &mut ValuePrinter, fields: &[Value]) -> String {
        match &self.driver.formatting {
            Some(formatting) => self.formatted(printer, formatting, fields),
            None => self.plain_call(printer, fields),
        }
    }

    fn plain_call(&self, printer: &mut ValuePrinter, fields: &[Value]) -> String {
        let holes = self.driver.call.holes.iter().zip(fields);
        let arguments: Vec<String> = holes
            .map(|(hole, field)| printer.argument(hole, field, Context::CALL))
            .collect();
        printer.fill(&self.driver.call, &arguments, "", true)
    }

    /// A `format!`, or a `write!` into a slice that runs out.
    fn formatted(
        &self,
        printer: &mut ValuePrinter,
        formatting: &Formatting,
        fields: &[Value],
    ) -> String {
        let format =
            Format::new(&fields[formatting.hole]).expect("a value has the shape of its generator");
        let (placeholder, value) = self.format_arguments(printer, formatting, &format, fields);
        let arguments = self.placeholder(&placeholder, &value);
        let Some(room) = format.room else {
            return format!("{}({arguments})", printer.localise("std::format!"));
        };
        printer
            .statements
            .insert(0, "use std::io::Write as _;".to_owned());
        format!(
            "{}(&mut [0; {room}][..], {arguments})",
            printer.localise("std::write!")
        )
    }

    /// The placeholder, and the value to format.
    fn format_arguments(
        &self,
        printer: &mut ValuePrinter,
        formatting: &Formatting,
        format: &Format,
        fields: &[Value],
    ) -> (String, String) {
        let constructor = &self.driver.call;
        let value = if formatting.kind.is_some() {
            printer.is_private |= constructor.is_private;
            let receiver = crate::generators::Hole {
                place: Position::Receiver,
                ..constructor.holes[0].clone()
            };
            printer.argument(&receiver, &fields[0], Context::CALL)
        } else {
            let call = printer.block(|printer| self.plain_call(printer, fields));
            format!("{}|f| {call})", printer.localise("std::fmt::from_fn("))
        };
        let placeholder = format.placeholder(formatting.kind.unwrap_or_default());
        (placeholder, value)
    }
}
