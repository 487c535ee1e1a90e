//! Writes values as the Rust that a person would.

mod references;
mod stateful;

use std::collections::BTreeSet;

use pathcov::input::{self, Value};

use super::{Wording, literal};
use crate::recipes::{Form, Hole, Place, Recipe, RecipeId, Typing};
use crate::template::{HELPERS, Piece, pieces};
use crate::types::fakes;

/// Where an expression stands.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub typing: Typing,
    pub place: Place,
    pub life: Life,
    /// What to call it, should it need a variable.
    pub name: &'a str,
}

/// How long what an expression borrows has to live.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Life {
    Statement,
    /// It is bound by a `let`, which its temporaries would not outlive.
    Block,
    Static,
}

impl<'a> Site<'a> {
    /// Where the value of `hole` stands, in a form that stands here.
    pub fn of(self, hole: &'a Hole) -> Site<'a> {
        Site {
            typing: hole.typing.unwrap_or(self.typing),
            place: hole.place,
            life: if hole.is_static {
                Life::Static
            } else {
                self.life
            },
            name: if hole.name.is_empty() {
                self.name
            } else {
                &hole.name
            },
        }
    }

    pub const CALL: Site<'static> = Site {
        typing: Typing::Exact,
        place: Place::Argument,
        life: Life::Statement,
        name: "",
    };
}

pub struct Printer<'a> {
    wording: &'a Wording,
    /// What must run before the expressions that have been written so far.
    pub statements: Vec<String>,
    /// The source of the items that they need.
    pub helpers: BTreeSet<String>,
    /// Whether anything written so far could be written only inside the crate.
    pub is_private: bool,
    variables: BTreeSet<String>,
}

impl<'a> Printer<'a> {
    pub fn new(wording: &'a Wording) -> Self {
        Printer {
            wording,
            statements: Vec::new(),
            helpers: BTreeSet::new(),
            is_private: false,
            variables: BTreeSet::new(),
        }
    }

    pub fn recipe(&self, id: RecipeId) -> &'a Recipe {
        &self.wording.entries[id.0].recipe
    }

    /// Fits the paths in `code` to the module.
    pub fn spell(&mut self, code: &str) -> String {
        let Wording {
            spelling, fakes, ..
        } = self.wording;
        let fit = |code: &str| {
            spelling.apply(
                &code
                    .replace(&format!("{HELPERS}::"), "")
                    .replace(fakes::PREFIX, ""),
            )
        };
        let helpers = input::helpers::SOURCES
            .iter()
            .filter(|(name, _)| code.contains(&format!("{HELPERS}::{name}")));
        self.helpers
            .extend(helpers.map(|(_, source)| source.replace("pub ", "")));
        let named =
            fakes::named_in(code).filter_map(|path| fakes.iter().find(|fake| fake.path == path));
        self.helpers
            .extend(named.map(|fake| fit(&fake.declaration)));
        fit(code)
    }

    /// One expression for all that `write` writes, with the statements that it needs inside it.
    pub fn block(&mut self, write: impl FnOnce(&mut Self) -> String) -> String {
        let outer = std::mem::take(&mut self.statements);
        let value = write(self);
        match std::mem::replace(&mut self.statements, outer).join(" ") {
            statements if statements.is_empty() => value,
            statements => format!("{{ {statements} {value} }}"),
        }
    }

    pub fn holes(&mut self, form: &Form, fields: &[Value], site: Site) -> Vec<String> {
        form.holes
            .iter()
            .zip(fields)
            .map(|(hole, field)| self.hole(hole, field, site))
            .collect()
    }

    pub fn hole(&mut self, hole: &Hole, value: &Value, outer: Site) -> String {
        self.value(hole.recipe, value, outer.of(hole))
    }

    pub fn fill(
        &mut self,
        form: &Form,
        arguments: &[String],
        subject: &str,
        is_exact: bool,
    ) -> String {
        self.is_private |= form.is_private;
        let text = self.spell(&form.text);
        let turbofish = self.spell(if is_exact { &form.turbofish } else { "" });
        pieces(&text)
            .map(|piece| match piece {
                Piece::Text(text) => text,
                Piece::Hole(position) => &arguments[position],
                Piece::OpenOption | Piece::OpenResult => ".unwrap()",
                Piece::Subject => subject,
                Piece::Turbofish => &turbofish,
            })
            .collect()
    }

    pub fn value(&mut self, id: RecipeId, value: &Value, site: Site) -> String {
        let is_exact = site.typing == Typing::Exact;
        let recipe = self.recipe(id);
        match (recipe, value) {
            (Recipe::Int { name, .. }, &Value::Int(int)) => literal::integer(int, name, is_exact),
            (Recipe::Bool, Value::Int(int)) => (*int != 0).to_string(),
            (Recipe::Char, _) => format!("{:?}", input::character(value).unwrap_or_default()),
            (&Recipe::Float { single }, &Value::Float(float)) => {
                literal::float(float, single, is_exact)
            }
            (Recipe::Str, Value::Text(text)) => literal::text(text),
            (Recipe::Format, _) => "f".to_owned(),
            (&Recipe::List { item, is_array, .. }, Value::List(items)) => {
                self.list(item, items, is_array, site)
            }
            (Recipe::Borrow { .. }, _) => self.reference(id, value, site),
            (Recipe::Choice(_), _) => {
                let (form, fields) = chosen(recipe, value);
                self.form(id, form, fields, site)
            }
            (&Recipe::Evolved { start, steps }, Value::Variant(_, fields)) => {
                self.evolved(id, start, steps, fields, site)
            }
            (
                Recipe::Function {
                    results,
                    inputs,
                    is_pointer,
                },
                Value::List(items),
            ) => {
                let function = self.function(self.recipe(*results).parts()[0], inputs, items, site);
                self.cast(id, function, *is_pointer, site)
            }
            _ => unreachable!("a value has the shape of its recipe"),
        }
    }

    fn form(&mut self, id: RecipeId, form: &Form, fields: &[Value], site: Site) -> String {
        let is_exact = site.typing == Typing::Exact;
        let is_settled = is_exact && form.text.contains("$:") && !form.turbofish.is_empty();
        let inner = Site {
            typing: if is_settled {
                Typing::Coerced
            } else {
                site.typing
            },
            ..site
        };
        let arguments = self.holes(form, fields, inner);
        let text = self.fill(form, &arguments, "", is_exact);
        match (form.text.as_str(), &arguments[..]) {
            (_, [empty]) if empty == "\"\"" && form.text.ends_with("String::from($0)") => {
                self.spell("std::string::String::new()")
            }
            ("std::boxed::Box::new($0)", [content]) if is_default(content) => {
                match &self.wording.entries[id.0].type_text {
                    Some(ty) => self.spell(&ty.replacen('<', "::<", 1)) + "::default()",
                    None => text,
                }
            }
            // Clippy denies a literal range that runs backwards.
            ("($0..$1)", [start, end]) if runs_backwards(fields) => {
                self.spell("std::ops::Range") + &format!(" {{ start: {start}, end: {end} }}")
            }
            ("($0..=$1)", [start, end]) if runs_backwards(fields) => {
                self.spell("std::ops::RangeInclusive") + &format!("::new({start}, {end})")
            }
            (range, _) if range.starts_with('(') && range.contains("..") => unwrapped(text, site),
            _ => self.cast(id, text, form.coerces, site),
        }
    }

    fn cast(&mut self, id: RecipeId, text: String, coerces: bool, site: Site) -> String {
        match &self.wording.entries[id.0].type_text {
            Some(ty) if coerces && site.typing != Typing::Coerced => {
                let operand = if text.starts_with(['|', '{'])
                    || text.contains('|') && text.starts_with('&')
                {
                    format!("({text})")
                } else {
                    text
                };
                unwrapped(format!("({operand} as {})", self.spell(ty)), site)
            }
            _ => text,
        }
    }

    fn bind_value(&mut self, id: RecipeId, text: &str, is_mutable: bool, name: &str) -> String {
        let name = name.trim_matches('_');
        self.bind(
            text,
            is_mutable,
            if name.is_empty() {
                &self.wording.entries[id.0].noun
            } else {
                name
            },
        )
    }

    /// Declares a variable with a name that hides nothing.
    pub fn bind(&mut self, text: &str, is_mutable: bool, stem: &str) -> String {
        let mut names =
            std::iter::once(stem.to_owned()).chain((2..).map(|number| format!("{stem}_{number}")));
        let is_free = |name: &String| {
            !matches!(name.as_str(), "f" | "self" | "super" | "crate")
                && !self.variables.contains(name)
                && !self.wording.spelling.is_reserved(name)
                && !crate::names::is_keyword(name)
        };
        let name = names.find(is_free).expect("the numbers do not end");

        self.statements.push(format!(
            "let {}{name} = {text};",
            if is_mutable { "mut " } else { "" }
        ));
        self.variables.insert(name.clone());
        name
    }
}

/// The form of a choice that `value` takes, and the values of its holes.
fn chosen<'a, 'v>(recipe: &'a Recipe, value: &'v Value) -> (&'a Form, &'v [Value]) {
    match (recipe.wrapper(), recipe, value) {
        (Some(form), ..) => (form, std::slice::from_ref(value)),
        (_, Recipe::Choice(forms), Value::Variant(position, fields)) => {
            (&forms[*position as usize], fields)
        }
        _ => unreachable!("a value has the shape of its recipe"),
    }
}

/// Takes the parentheses off `text` unless an operator binds to it.
fn unwrapped(text: String, site: Site) -> String {
    if site.place == Place::Receiver {
        text
    } else {
        text[1..text.len() - 1].to_owned()
    }
}

fn runs_backwards(limits: &[Value]) -> bool {
    matches!(limits, [Value::Int(start), Value::Int(end)] if start >= end)
}

/// Whether clippy knows `text` to be a default value, and wants no `Box::new` around it.
fn is_default(text: &str) -> bool {
    let is_call = |name| {
        text.strip_suffix(name)
            .is_some_and(|owner: &str| !owner.contains(['(', '{', '[']))
    };
    is_call("::default()") || is_call("String::new()") || is_call("vec![]")
}
