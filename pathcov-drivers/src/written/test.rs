//! The body of a test: the call, and assertions on what it returned and changed.
//!
//! [`pathcov::assertion`] says when these pass, for the sake of mutants, and must agree with them.

use pathcov::input::Format;
use pathcov::job::Observed;
use pathcov::value::Value;

use super::printer::{Life, Printer, Site};
use super::{Wording, literal};
use crate::driver::Formatting;
use crate::examples::matcher::{self, Matcher};
use crate::recipes::{Form, Place, Recipe, RecipeId, Typing};
use crate::views::View;
use crate::{Test, Unwritable};

/// Longer `Debug` text than this is read as text, since the parser recurses.
const MAX_LITERAL_BYTES: usize = 600;

/// The views of one value that have something to say, and what they said.
type Facts<'a> = Vec<(&'a View, &'a str)>;

impl Wording {
    pub fn test(&self, fields: &[Value], observed: &Observed) -> Result<Test, Unwritable> {
        if !self.driver.is_writable {
            return Err(Unwritable::OutOfReach);
        }
        let mut printer = self.printer();
        match &self.driver.formatting {
            _ if observed.panic.is_some() => {
                let call = self.call(&mut printer, fields);
                self.discard(&mut printer, &call);
            }
            Some(formatting) => {
                self.assert_formatted(&mut printer, formatting, fields, observed)?
            }
            None => self.assert_call(&mut printer, fields, observed)?,
        }
        Ok(Test {
            entry: self.driver.entry,
            helpers: Vec::from_iter(printer.helpers),
            statements: printer.statements,
        })
    }

    fn discard(&self, printer: &mut Printer, call: &str) {
        let prefix = if self.driver.returns_nothing {
            ""
        } else {
            "let _ = "
        };
        printer.statements.push(format!("{prefix}{call};"));
    }

    fn assert_call(
        &self,
        printer: &mut Printer,
        fields: &[Value],
        observed: &Observed,
    ) -> Result<(), Unwritable> {
        let driver = &self.driver;
        let mut texts = observed.values.iter().map(Option::as_deref);
        let returned = facts(&driver.returned, &mut texts);
        let changed: Vec<_> = driver
            .changed
            .iter()
            .map(|(hole, views)| (*hole, facts(views, &mut texts)))
            .filter(|(_, facts)| !facts.is_empty())
            .collect();
        if returned.is_empty() && changed.is_empty() {
            return Err(Unwritable::NothingToAssert);
        }
        let is_bound = returned.len() > 1;
        let call_site = Site {
            life: if is_bound {
                Life::Block
            } else {
                Life::Statement
            },
            ..Site::CALL
        };
        let mut variables = Vec::new();
        let mut arguments = Vec::new();
        for (position, (hole, field)) in driver.form.holes.iter().zip(fields).enumerate() {
            let Some((_, facts)) = changed.iter().find(|(hole, _)| *hole == position) else {
                arguments.push(printer.hole(hole, field, call_site));
                continue;
            };
            let site = call_site.of(hole);
            let variable = printer.bind_owner(hole.recipe, field, site);
            arguments.push(printer.lend(hole.recipe, &variable, site));
            variables.push((variable, facts));
        }
        let call = printer.fill(&driver.form, &arguments, "", true);
        match &returned[..] {
            [] => self.discard(printer, &call),
            [only] => self.assert(printer, &call, only),
            _ => {
                let result = printer.bind(&call, false, "result");
                returned
                    .iter()
                    .for_each(|fact| self.assert(printer, &result, fact));
                // The result may borrow the arguments, which are looked at next.
                if !variables.is_empty() {
                    printer.statements.push(format!("let _ = ({result},);"));
                }
            }
        }
        for (variable, facts) in variables {
            facts
                .iter()
                .for_each(|fact| self.assert(printer, &variable, fact));
        }
        Ok(())
    }

    fn assert(&self, printer: &mut Printer, subject: &str, &(view, text): &(&View, &str)) {
        let mut viewed =
            |template: &str| printer.fill(&Form::new(template, Vec::new()), &[], subject, true);
        let statement = match view {
            View::Matched(patterns) => {
                let pattern =
                    viewed(&patterns[text.parse::<usize>().expect("`facts` has checked it")]);
                match ["Some(_)", "None", "Ok(_)", "Err(_)"]
                    .iter()
                    .zip(["some", "none", "ok", "err"])
                    .find(|(known, _)| **known == pattern)
                {
                    Some((_, question)) => format!("assert!({subject}.is_{question}());"),
                    None => format!("assert!(matches!({subject}, {pattern}));"),
                }
            }
            View::Shown {
                template,
                whole,
                inner,
            } => {
                let actual = viewed(template);
                let inside = text
                    .strip_prefix("Ok(")
                    .and_then(|rest| rest.strip_suffix(')'));
                let compared = self.comparison(printer, &actual, *whole, text).or_else(|| {
                    self.comparison(printer, &format!("{actual}.unwrap()"), *inner, inside?)
                });
                compared.unwrap_or_else(|| {
                    let format = printer.spell("std::format!");
                    let is_variable = actual.chars().all(|c| c.is_alphanumeric() || c == '_')
                        && self.driver.edition >= 2021;
                    let shown = if is_variable {
                        format!("\"{{{actual}:?}}\"")
                    } else {
                        format!("\"{{:?}}\", {actual}")
                    };
                    format!("assert_eq!({format}({shown}), {});", literal::quoted(text))
                })
            }
        };
        printer.statements.push(statement);
    }

    /// Compares `actual` with the value whose `Debug` text is `text`, if a recipe can read that.
    fn comparison(
        &self,
        printer: &mut Printer,
        actual: &str,
        recipe: Option<RecipeId>,
        text: &str,
    ) -> Option<String> {
        let recipe = recipe.filter(|_| text.len() <= MAX_LITERAL_BYTES)?;
        let matcher = Matcher::new(&self.entries, &matcher::literals);
        let value = matcher.value(recipe, &syn::parse_str(text).ok()?)?;
        let site = Site {
            typing: Typing::Inferred,
            ..Site::CALL
        };
        let expected = match (printer.recipe(recipe), &value) {
            (Recipe::Bool, Value::Int(flag)) => {
                return Some(format!(
                    "assert!({}{actual});",
                    if *flag == 0 { "!" } else { "" }
                ));
            }
            (Recipe::List { .. } | Recipe::Borrow { is_slice: true, .. }, Value::List(items))
                if items.is_empty() =>
            {
                return Some(format!("assert!({actual}.is_empty());"));
            }
            (Recipe::List { .. }, _) => printer.value(
                recipe,
                &value,
                Site {
                    place: Place::Array,
                    ..site
                },
            ),
            (Recipe::Choice(forms), Value::Text(text))
                if forms[0].text.ends_with("String::from($0)") =>
            {
                literal::text(text)
            }
            _ => printer.value(recipe, &value, site),
        };
        Some(format!("assert_eq!({actual}, {expected});"))
    }

    fn assert_formatted(
        &self,
        printer: &mut Printer,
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
            format!(
                "assert!({}.{question}());",
                self.formatted(printer, formatting, fields)
            )
        } else {
            // The writer never failed, so one without a limit leads the same way.
            let format =
                Format::new(&fields[formatting.hole]).expect("a value has the shape of its recipe");
            let arguments = self.format_arguments(printer, formatting, &format, fields);
            match ending
                .strip_prefix("Wrote(")
                .and_then(|rest| syn::parse_str::<syn::LitStr>(rest.strip_suffix(')')?).ok())
            {
                Some(text) => {
                    format!(
                        "assert_eq!({}({arguments}), {});",
                        printer.spell("std::format!"),
                        literal::quoted(&text.value())
                    )
                }

                None => {
                    let text = printer.spell("std::string::String::new()");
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

/// Takes one text for each of `views`. The whole value, where it could be shown, says it all.
fn facts<'a>(views: &'a [View], texts: &mut impl Iterator<Item = Option<&'a str>>) -> Facts<'a> {
    let said = views
        .iter()
        .zip(texts)
        .filter_map(|(view, text)| Some((view, text?)));
    let mut facts: Facts = said
        .filter(|(view, text)| match view {
            View::Shown { .. } => true,
            View::Matched(_) => text.parse::<usize>().is_ok(),
        })
        .collect();
    if facts.first().is_some_and(|(view, _)| view.is_whole()) {
        facts.truncate(1);
    }
    facts
}
