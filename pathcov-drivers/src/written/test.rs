//! The body of a test: the call, and assertions on what it returned and changed.
//!
//! [`pathcov_fuzzer::job::Observed::is_met_by`] says when these pass, for the sake of mutants, and must agree with them.

use pathcov_flow::source::FunctionId;
use pathcov_flow::tokens::is_punct;
use pathcov_fuzzer::input::{self, Format};
use pathcov_fuzzer::job::Observed;
use pathcov_fuzzer::value::Value;

use super::assertion::{Observations, assert_text};
use super::printer::{Context, Lifetime, ValuePrinter};
use super::wording::{Claim, Inputs};
use super::{CallWriter, Helper, lines, literal, operators};
use crate::driver::runtime::Runtime;
use crate::driver::{Formatting, lazy};
use crate::generators::observations::{Check, View};
use crate::paths::PathShortener;
use crate::template::SCRATCH;

/// A longer call is made before its assertion, where rustfmt would spread it over many lines.
const LONG_CALL: usize = 72;

/// A test's body, for a child of the entry's module that has `use super::*;`.
///
/// It names std as `std::…`, so in a `no_std` crate or in edition 2015 that child also needs
/// `extern crate std;`. It is not formatted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Test {
    pub entry: FunctionId,
    /// Whether code outside the crate could make its call.
    pub is_public: bool,
    /// Whether it makes a value around its type's own constructors.
    pub is_contrived: bool,
    /// Why its assertions would be worth writing only for a path.
    pub weakness: Option<&'static str>,
    /// Whether it makes a temporary folder.
    pub has_files: bool,
    /// Whether it has a `usize` that only 64 bits hold.
    pub needs_64_bits: bool,
    pub helpers: Vec<Helper>,
    /// Those that import come first.
    pub statements: Vec<String>,
    /// What the statements must run in, as an `async` body.
    pub runtime: Option<Runtime>,
    /// What its name may say of the result and of the arguments.
    pub claim: Claim,
    pub inputs: Inputs,
}

/// Why an input cannot become a test.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unwritable {
    /// The call returns and changes nothing that can be shown.
    NothingToAssert,
    /// It calls a function that is declared in another's body.
    OutOfReach,
}

impl CallWriter {
    pub fn test(&self, fields: &[Value], observed: &Observed) -> Result<Test, Unwritable> {
        if !self.driver.is_writable {
            return Err(Unwritable::OutOfReach);
        }
        let mut printer = self.printer();
        printer.is_for_test = true;
        match &self.driver.formatting {
            _ if observed.panic.is_some() => {
                let call = self.call(&mut printer, fields);
                self.discard(&mut printer, &operators::indexing(&call).unwrap_or(call));
            }
            Some(formatting) => {
                self.assert_formatted(&mut printer, formatting, fields, observed)?
            }
            None => self.assert_call(&mut printer, fields, observed)?,
        }
        if printer.uses_scratch {
            let declaration = format!("let {SCRATCH} = ScratchFolder::create();");
            printer.statements.insert(0, declaration);
        }
        printer.statements.sort_by_key(|it| !it.starts_with("use "));
        let for_crate = PathShortener::for_prelude(self.has_std_prelude);
        let helper = |source: &String| Helper::new(source, &self.shortener, &for_crate);
        let (claim, inputs) = self.gist(fields, observed);
        Ok(Test {
            entry: self.driver.entry,
            is_public: self.is_public(fields),
            claim,
            inputs,
            is_contrived: printer.is_contrived,
            weakness: self.weakness(observed),
            has_files: printer.uses_scratch,
            needs_64_bits: printer.needs_64_bits,
            runtime: (self.driver.runtime).filter(|it| it.is_always_needed || printer.awaits),
            helpers: printer.helpers.iter().map(helper).collect(),
            statements: (printer.statements.iter().map(|it| lines::broken(it))).collect(),
        })
    }

    fn weakness(&self, observed: &Observed) -> Option<&'static str> {
        let driver = &self.driver;
        let mut shown = observed.values.iter().take(driver.returned.len()).flatten();
        let mut changed = driver.changed.iter().flat_map(|it| &it.1);
        let is_in = |text: &String| {
            driver
                .private_fields
                .iter()
                .any(|it| text.contains(&format!("{it}:")))
        };
        match () {
            _ if observed.panic.is_some() => None,
            _ if driver.std_trait == "Debug" && shown.clone().any(is_in) => {
                Some("its `Debug` text has private fields")
            }
            _ if changed.any(|it| matches!(it.check, Check::Differs(_))) => {
                Some("a test could assert only that the hasher is used")
            }
            _ if !driver.returns_nothing && shown.next().is_none() => {
                Some("nothing can be asserted of its result")
            }
            _ => None,
        }
    }

    fn discard(&self, printer: &mut ValuePrinter, call: &str) {
        let prefix = if self.driver.returns_nothing {
            ""
        } else {
            "let _ = "
        };
        printer.statements.push(format!("{prefix}{call};"));
    }

    fn assert_call(
        &self,
        printer: &mut ValuePrinter,
        fields: &[Value],
        observed: &Observed,
    ) -> Result<(), Unwritable> {
        let driver = &self.driver;
        let mut texts = observed.values.iter().map(Option::as_deref);
        let returned = observations(&driver.returned, &mut texts);
        let changed: Vec<_> = driver
            .changed
            .iter()
            .map(|(hole, views)| (*hole, observations(views, &mut texts)))
            .filter(|(_, observations)| !observations.is_empty())
            .collect();
        if returned.is_empty() && changed.is_empty() {
            return Err(Unwritable::NothingToAssert);
        }
        let is_bound = returned.len() > 1;
        let call_context = Context {
            lifetime: if is_bound {
                Lifetime::Block
            } else {
                Lifetime::Statement
            },
            ..Context::CALL
        };
        let mut variables = Vec::new();
        let mut arguments = Vec::new();
        for (position, (hole, field)) in driver.call.holes.iter().zip(fields).enumerate() {
            let Some((_, observations)) = changed.iter().find(|(hole, _)| *hole == position) else {
                arguments.push(printer.argument(hole, field, call_context));
                continue;
            };
            let context = call_context.of(hole);
            let variable = printer.bind_owner(hole.generator, field, context);
            arguments.push(printer.lend(hole.generator, &variable, context));
            variables.push((variable, observations));
        }
        let drained = lazy::drained(&driver.call).filter(|_| has_ended(fields, &returned));
        let mut call = printer.fill(
            drained.as_ref().unwrap_or(&driver.call),
            &arguments,
            "",
            true,
        );
        let operation = operators::binary(&driver.std_trait, &call);
        call = operation.clone().unwrap_or(call);
        // No method is then called on the result.
        if matches!(returned[..], [(view, text)] if view.is_whole() && matches!(view.check, Check::Equal(_)) && text != "[]")
        {
            call = operators::indexing(&call).unwrap_or(call);
        }
        // A number that an `Ok` holds is a quantity, even where it is the code of a sign.
        if returned
            .iter()
            .any(|(view, text)| view.summary(text).contains("Err("))
        {
            printer.text_bytes = fields.iter().flat_map(text_bytes).collect();
        }
        let is_question = matches!(returned[..], [(_, "true" | "false")]) && operation.is_some();
        if call.len() > LONG_CALL && returned.len() == 1 && !driver.may_borrow && !is_question {
            call = printer.bind(&call, false, "result");
        }
        match returned.is_empty() {
            true => self.discard(printer, &call),
            false => {
                let result = self.assert_all(printer, &call, &returned);
                // It may borrow the arguments, which are looked at next.
                if let Some(result) = result.filter(|_| driver.may_borrow && !variables.is_empty())
                {
                    printer.statements.push(format!("let _ = ({result},);"));
                }
            }
        }
        for (variable, observations) in variables {
            self.assert_all(printer, &variable, observations);
        }
        for (statement, operation) in printer.statements.iter_mut().zip(operation.iter().cycle()) {
            *statement = operators::unwrapped(statement, operation);
        }
        Ok(())
    }

    fn assert_formatted(
        &self,
        printer: &mut ValuePrinter,
        formatting: &Formatting,
        fields: &[Value],
        observed: &Observed,
    ) -> Result<(), Unwritable> {
        let ending = observed
            .values
            .first()
            .and_then(Option::as_deref)
            .ok_or(Unwritable::NothingToAssert)?;
        let statement = if let "Full" | "Ignored" = ending {
            let question = if ending == "Full" { "is_err" } else { "is_ok" };
            let call = self.formatted(printer, formatting, fields);
            format!(
                "assert!({}.{question}());",
                printer.bind(&call, false, "result")
            )
        } else {
            // The writer never failed, so an unlimited writer takes the same path.
            let format = Format::new(&fields[formatting.hole])
                .expect("a value has the shape of its generator");
            let (placeholder, value) = self.format_arguments(printer, formatting, &format, fields);
            let arguments = self.placeholder(&placeholder, &value);
            match ending
                .strip_prefix("Wrote(")
                .and_then(|rest| syn::parse_str::<syn::LitStr>(rest.strip_suffix(')')?).ok())
            {
                Some(text) => {
                    let actual = match placeholder.as_str() {
                        "{}" => self.displayed(printer, &value),
                        _ => format!("{}({arguments})", printer.localise("std::format!")),
                    };
                    assert_text(&actual, &text.value())
                }
                None => {
                    let text = printer.localise("std::string::String::new()");
                    format!(
                        "assert!(std::fmt::write(&mut {text}, format_args!({arguments})).is_err());"
                    )
                }
            }
        };
        printer.statements.push(statement);
        Ok(())
    }
}

/// Whether an iterator gave fewer items than the last of `fields` asks for.
fn has_ended(fields: &[Value], returned: &Observations) -> bool {
    let (Some(&Value::Int(asked)), [(view, text)]) = (fields.last(), &returned[..]) else {
        return false;
    };
    // An item's text need not be an expression.
    let items = syn::parse_str::<proc_macro2::TokenTree>(text)
        .ok()
        .and_then(|it| match it {
            proc_macro2::TokenTree::Group(list) => {
                let tokens = Vec::from_iter(list.stream());
                Some(
                    tokens
                        .split(|it| is_punct(it, ','))
                        .filter(|it| !it.is_empty())
                        .count(),
                )
            }
            _ => None,
        });
    view.is_whole() && items.is_some_and(|it| (it as i128) < asked)
}

/// The printable bytes of the texts in `value`, and of its lists that are written as text.
fn text_bytes(value: &Value) -> Vec<u8> {
    let byte = |it: &Value| u8::try_from(input::int(it)?).ok();
    let mut bytes = match (
        value,
        value.parts().iter().map(byte).collect::<Option<Vec<_>>>(),
    ) {
        (Value::Text(text), _) => text.as_bytes().to_vec(),
        (Value::List(_), Some(bytes)) if literal::bytes(&bytes).is_some() => bytes,
        _ => value.parts().iter().flat_map(text_bytes).collect(),
    };
    bytes.retain(|it| it.is_ascii_graphic() || *it == b' ');
    bytes
}

/// Takes one text for each of `views`. If the whole value was shown, the others are dropped.
pub(super) fn observations<'a>(
    views: &'a [View],
    texts: &mut impl Iterator<Item = Option<&'a str>>,
) -> Observations<'a> {
    let said = views
        .iter()
        .zip(texts)
        .filter_map(|(view, text)| Some((view, text?)));
    let mut observations: Observations = said
        .filter(|(view, text)| !view.is_match() || view.pattern(text).is_some())
        .collect();
    if matches!(observations[..], [(view, _), ..] if view.is_whole()) {
        observations.truncate(1);
    }
    // To open a variant is to assert it.
    let deepest = observations.iter().map(|(view, _)| view.within.len()).max();
    observations.retain(|(view, _)| Some(view.within.len()) == deepest);
    observations
}
