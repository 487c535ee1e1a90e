//! Writes what was observed of a value as an assertion.

use pathcov_fuzzer::input::{self, scratch::HIDDEN};
use pathcov_fuzzer::job::Approximation;
use pathcov_fuzzer::value::Value;

use super::printer::{Context, ValuePrinter};
use super::{CallWriter, literal, older_std};
use crate::examples::matcher::{self, Matcher};
use crate::generators::observations::{Check, Variant, View};
use crate::generators::{Constructor, Generator, GeneratorId, Position, Typing};
use crate::template::SCRATCH;

/// Longer `Debug` text than this is read as text unless it has few groups, since the parser recurses.
const MAX_LITERAL_BYTES: usize = 600;
const MAX_GROUPS: usize = 4;

/// The views of one value that the worker could observe, each with its text.
pub type Observations<'a> = Vec<(&'a View, &'a str)>;

impl CallWriter {
    /// Makes the `observations` of `subject`. Gives the variable that they needed, if any.
    pub(super) fn assert_all(
        &self,
        printer: &mut ValuePrinter,
        subject: &str,
        observations: &Observations,
    ) -> Option<String> {
        let (first, text) = observations[0];
        if let (Some(pattern), 1, "$@") = (
            first.pattern(text),
            observations.len(),
            first.template.as_str(),
        ) {
            let wrap = |pattern, variant: &Variant| format!("{}({pattern})", variant.path);
            let pattern = first.within.iter().rfold(pattern.to_owned(), wrap);
            let statement = assert_match(subject, &printer.localise(&pattern));
            printer.statements.push(statement);
            return None;
        }
        let opened =
            (first.within.iter()).fold(subject.to_owned(), |it, variant| it + variant.opening);
        let variable = (observations.len() > 1 && !is_variable(&opened)).then(|| {
            let is_error = first
                .within
                .last()
                .is_some_and(|it| it.path.ends_with("Err"));
            printer.bind(&opened, false, if is_error { "error" } else { "result" })
        });
        for &(view, text) in observations {
            let statement =
                self.assertion(printer, variable.as_ref().unwrap_or(&opened), view, text);
            printer.statements.push(statement);
        }
        variable
    }

    fn assertion(
        &self,
        printer: &mut ValuePrinter,
        subject: &str,
        view: &View,
        text: &str,
    ) -> String {
        if view.needs_mut {
            printer.make_mutable(subject);
        }
        let template = Constructor::new(&view.template, Vec::new());
        let actual = printer.fill(&template, &[], subject, true);
        let spelt = match &view.check {
            Check::Text => None,
            &Check::Equal(generator) => (self.read(generator, text))
                .map(|value| comparison(printer, &actual, generator, &value)),
            &Check::Pattern(generator) => (self.read(generator, text))
                .and_then(|value| printer.matching(&actual, generator, &value))
                .map(|arguments| format!("assert!(matches!({arguments}));")),
            Check::Matched(_) => {
                (view.pattern(text)).map(|it| assert_match(&actual, &printer.localise(it)))
            }
            Check::Displayed => (syn::parse_str::<syn::LitStr>(text).ok())
                .map(|it| assert_text(&self.displayed(printer, &actual), &it.value())),
            Check::Duration => text.parse().ok().map(|nanoseconds| {
                let expected = printer.localise(&literal::duration(nanoseconds));
                format!("assert_eq!({actual}, {expected});")
            }),
            Check::Time => text.parse().ok().map(|nanoseconds| {
                let expected = printer.localise(&literal::time(nanoseconds));
                format!("assert_eq!({actual}, {expected});")
            }),
            Check::AtLeast(_) => Some(format!("assert!({actual} >= {text});")),
            Check::Differs(other) => {
                let name = if text == "true" {
                    "assert_ne"
                } else {
                    "assert_eq"
                };
                Some(format!("{name}!({actual}, {});", printer.localise(other)))
            }
        };
        spelt.unwrap_or_else(|| {
            let shown = self.placeholder("{:?}", &actual);
            assert_text(
                &format!("{}({shown})", printer.localise("std::format!")),
                text,
            )
        })
    }

    /// The `Display` text of `value`.
    pub(super) fn displayed(&self, printer: &mut ValuePrinter, value: &str) -> String {
        match (self.has_std_prelude, self.driver.edition) {
            (true, _) => {}
            (false, 2015) => return format!("std::format!(\"{{}}\", {value})"),
            (false, _) => printer.import("use std::string::ToString;"),
        }
        format!("{}.to_string()", value.trim_start_matches('*'))
    }

    /// The arguments of a `format!` with one placeholder.
    pub(super) fn placeholder(&self, placeholder: &str, value: &str) -> String {
        let can_capture =
            self.driver.edition >= 2021 && self.oldest_rust >= older_std::CAPTURED_ARGUMENTS;
        match can_capture && is_variable(value) {
            true => format!("\"{{{value}{}\"", &placeholder[1..]),
            false => format!("\"{placeholder}\", {value}"),
        }
    }

    /// The value whose `Debug` text is `text`, if `generator` can read that.
    fn read(&self, generator: GeneratorId, text: &str) -> Option<Value> {
        let is_flat = text.starts_with('"') || text.matches(['(', '[', '{']).count() <= MAX_GROUPS;
        if text.len() > MAX_LITERAL_BYTES && !is_flat || text.contains(HIDDEN) {
            return None;
        }
        let matcher = Matcher::new(&self.entries, &matcher::literals);
        matcher.value(generator, &syn::parse_str(text).ok()?)
    }
}

fn is_variable(code: &str) -> bool {
    code.starts_with(char::is_lowercase)
        && !matches!(code, "true" | "false")
        && code.chars().all(|c| c.is_alphanumeric() || c == '_')
}

fn assert_match(actual: &str, pattern: &str) -> String {
    let question = match pattern {
        "Some(_)" => "is_some",
        "None" => "is_none",
        "Ok(_)" => "is_ok",
        "Err(_)" => "is_err",
        _ => return format!("assert!(matches!({actual}, {pattern}));"),
    };
    format!("assert!({}.{question}());", actual.trim_start_matches('*'))
}

/// Asserts that `actual` equals `value`.
fn comparison(printer: &mut ValuePrinter, actual: &str, id: GeneratorId, value: &Value) -> String {
    let context = Context {
        typing: Typing::Inferred,
        ..Context::CALL
    };
    let expected = match (printer.generator(id), value) {
        (Generator::Bool, Value::Int(0)) => return format!("assert!(!{actual});"),
        (Generator::Bool, _) => return format!("assert!({actual});"),
        (&Generator::Float { single }, &Value::Float(number))
            if let Some(Approximation {
                rounded, tolerance, ..
            }) = computed(printer, actual, number, single) =>
        {
            let sign = if number < 0.0 { '+' } else { '-' };
            let rounded = rounded.abs();
            return format!("assert!(({actual} {sign} {rounded:?}).abs() < {tolerance:e});");
        }
        (Generator::List { .. } | Generator::Borrow { is_slice: true, .. }, Value::List(items))
            if items.is_empty() =>
        {
            let items = actual.rsplit_once(".iter().collect::<");
            return match items
                .filter(|(_, rest)| rest.ends_with("Vec<_>>()") && rest.matches('(').count() == 1)
            {
                Some((collection, _)) => format!("assert_eq!({collection}.iter().next(), None);"),
                None => format!("assert!({}.is_empty());", actual.trim_start_matches('*')),
            };
        }
        // Opened, it equals a literal.
        (Generator::Choice(all), Value::Variant(position, fields))
            if let (constructor, [content]) = (&all[*position as usize], &fields[..])
                && ["Ok$:($0)", "Ok($0)", "Some$:($0)", "Some($0)"]
                    .iter()
                    .any(|it| constructor.text.ends_with(it))
                && actual.ends_with(')')
                && is_owned_text_or_list(
                    printer.generator(constructor.holes[0].generator),
                    content,
                ) =>
        {
            return comparison(
                printer,
                &format!("{actual}.unwrap()"),
                constructor.holes[0].generator,
                content,
            );
        }
        (Generator::List { .. }, _) => expected_items(printer, id, value, context),
        // A slice equals an array.
        (
            &Generator::Borrow {
                owner,
                is_slice: true,
                ..
            },
            Value::List(_),
        ) => expected_items(printer, owner, value, context),
        (Generator::Choice(all), Value::Text(text)) if all[0].is_string() => expected_text(text),
        _ => printer.value(id, value, context),
    };
    format!("assert_eq!({actual}, {expected});")
}

fn is_owned_text_or_list(generator: &Generator, value: &Value) -> bool {
    match generator {
        Generator::List { is_array, .. } => !is_array,
        Generator::Choice(all) => all[0].is_string() && matches!(value, Value::Text(_)),
        _ => false,
    }
}

/// The items of a list, as an array or as text.
fn expected_items(
    printer: &mut ValuePrinter,
    id: GeneratorId,
    value: &Value,
    context: Context,
) -> String {
    let text = match *printer.generator(id) {
        Generator::List {
            item: Some(item), ..
        } if printer
            .generator(item)
            .constructors()
            .first()
            .is_some_and(Constructor::is_string) =>
        {
            let texts = value
                .parts()
                .iter()
                .map(|it| Some(literal::quoted(input::text(it)?)));
            texts
                .collect::<Option<Vec<_>>>()
                .map(|it| format!("[{}]", it.join(", ")))
        }
        Generator::List {
            item: Some(item),
            is_array,
            ..
        } => match printer.mostly_text_in(item, value.parts()) {
            text if is_array => (text.filter(|it| it.starts_with('b'))).map(|it| format!("*{it}")),
            text => text,
        },
        _ => None,
    };
    let place = Position::Array;
    text.unwrap_or_else(|| printer.value(id, value, Context { place, ..context }))
}

/// A float whose last digits come from rounding, and not from the test's own input.
fn computed(
    printer: &ValuePrinter,
    actual: &str,
    number: f64,
    is_single: bool,
) -> Option<Approximation> {
    let text = literal::float(number, is_single, false);
    let is_given = actual.contains(&text) || printer.statements.iter().any(|it| it.contains(&text));
    Approximation::of(&text).filter(|it| !is_given && (is_single || it.is_of_double))
}

fn expected_text(text: &str) -> String {
    literal::repeated(text).unwrap_or_else(|| literal::quoted(text))
}

/// Asserts that the `String` `actual` is `text`, in which the worker has hidden its scratch folder.
pub fn assert_text(actual: &str, text: &str) -> String {
    let expected = expected_text(text);
    match text.contains(HIDDEN) {
        true => format!("assert_eq!({SCRATCH}.hide(&{actual}), {expected});"),
        false => format!("assert_eq!({actual}, {expected});"),
    }
}
