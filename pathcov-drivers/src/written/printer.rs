//! Writes values as the Rust that a person would.

use std::collections::BTreeSet;

use itertools::Itertools;
use pathcov::input::{self, Value};

use super::literal;
use crate::recipes::{Entry, Form, Hole, Place, Recipe, RecipeId, Typing};
use crate::template::{HELPERS, Piece, Spelling, pieces};
use crate::types::INTEGERS;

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
    entries: &'a [Entry],
    spelling: &'a Spelling,
    /// What must run before the expressions that have been written so far.
    pub statements: Vec<String>,
    pub helpers: BTreeSet<&'static str>,
    /// Whether anything written so far could be written only inside the crate.
    pub is_private: bool,
    variables: BTreeSet<String>,
}

impl<'a> Printer<'a> {
    pub fn new(entries: &'a [Entry], spelling: &'a Spelling) -> Self {
        Printer {
            entries,
            spelling,
            statements: Vec::new(),
            helpers: BTreeSet::new(),
            is_private: false,
            variables: BTreeSet::new(),
        }
    }

    pub fn recipe(&self, id: RecipeId) -> &'a Recipe {
        &self.entries[id.0].recipe
    }

    /// Fits the paths in `code` to the module.
    pub fn spell(&mut self, code: &str) -> String {
        let used = input::helpers::SOURCES
            .iter()
            .filter(|(name, _)| code.contains(&format!("{HELPERS}::{name}")));
        self.helpers.extend(used.map(|(name, _)| *name));
        self.spelling
            .apply(&code.replace(&format!("{HELPERS}::"), ""))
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

    /// The value of `hole` as an expression that needs no statement before it.
    pub fn standalone(&mut self, hole: &Hole, value: &Value) -> String {
        let site = Site {
            place: Place::Argument,
            ..Site::CALL.of(hole)
        };
        let mut trial = Printer::new(self.entries, self.spelling);
        trial.value(hole.recipe, value, site);
        // Nothing that a block declares can be borrowed after it.
        let site = if trial.statements.is_empty() {
            site
        } else {
            Site {
                life: Life::Static,
                ..site
            }
        };
        match *self.recipe(hole.recipe) {
            Recipe::Borrow {
                owner,
                is_slice: false,
                ..
            } if !trial.statements.is_empty() && !hole.is_static => {
                let owner = self.block(|printer| printer.value(owner, value, site));
                self.lend(hole.recipe, &owner, site)
            }
            _ => self.block(|printer| printer.value(hole.recipe, value, site)),
        }
    }

    /// Binds what a [`Recipe::Borrow`] borrows to a variable, and gives its name.
    pub fn bind_owner(&mut self, id: RecipeId, value: &Value, site: Site) -> String {
        let &Recipe::Borrow {
            owner,
            is_mutable,
            is_slice,
        } = self.recipe(id)
        else {
            unreachable!("only a reference has an owner")
        };
        let place = if is_slice {
            Place::Array
        } else {
            Place::Argument
        };
        let site = Site {
            typing: Typing::Exact,
            place,
            life: site.life.max(Life::Block),
            ..site
        };
        let text = self.value(owner, value, site);
        let is_bound = self.variables.contains(&text) && is_mutable;
        if is_bound {
            text
        } else {
            self.bind_value(owner, &text, is_mutable, site.name)
        }
    }

    /// Lends a variable or temporary as the reference `id`.
    pub fn lend(&self, id: RecipeId, owner: &str, site: Site) -> String {
        match *self.recipe(id) {
            Recipe::Borrow {
                is_mutable,
                is_slice,
                ..
            } if site.place != Place::Receiver => {
                let slicing = if is_slice && site.typing != Typing::Coerced {
                    "[..]"
                } else {
                    ""
                };
                format!("&{}{owner}{slicing}", if is_mutable { "mut " } else { "" })
            }
            _ => owner.to_owned(),
        }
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
                match &self.entries[id.0].type_text {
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
        match &self.entries[id.0].type_text {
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

    fn list(
        &mut self,
        item: Option<RecipeId>,
        items: &[Value],
        is_array: bool,
        site: Site,
    ) -> String {
        let is_array = is_array || site.place == Place::Array;
        let item_type = item
            .and_then(|item| self.entries[item.0].type_text.as_ref())
            .filter(|_| site.typing == Typing::Exact);
        let (Some(item), [first, rest @ ..]) = (item, items) else {
            return match (item_type, is_array) {
                (Some(ty), true) if INTEGERS.iter().any(|(name, ..)| name == ty) => {
                    format!("[{}; 0]", literal::integer(0, ty, true))
                }
                (Some(ty), true) => format!("<[{}; 0]>::default()", self.spell(ty)),
                (Some(ty), false) => self.spell(&format!("std::vec::Vec::<{ty}>::new()")),
                (None, true) => "[]".to_owned(),
                (None, false) => self.spell("std::vec![]"),
            };
        };
        let site = Site {
            place: Place::Argument,
            name: "item",
            ..site
        };
        let mut text = self.value(item, first, site);
        let is_scalar = matches!(first, Value::Int(_))
            && matches!(
                self.recipe(item),
                Recipe::Int { .. } | Recipe::Bool | Recipe::Char
            );
        if is_scalar && items.len() > 4 && items.iter().all_equal() {
            text += &format!("; {}", items.len());
        } else {
            let site = Site {
                typing: site.typing.min(Typing::Inferred),
                ..site
            };
            text.extend(
                rest.iter()
                    .map(|value| format!(", {}", self.value(item, value, site))),
            );
        }
        if is_array {
            format!("[{text}]")
        } else {
            format!("{}[{text}]", self.spell("std::vec!"))
        }
    }

    fn reference(&mut self, id: RecipeId, value: &Value, site: Site) -> String {
        let &Recipe::Borrow {
            owner,
            is_mutable,
            is_slice,
        } = self.recipe(id)
        else {
            unreachable!("the caller has matched a reference")
        };
        if let Some(bytes) = self
            .byte_string(owner, value)
            .filter(|_| is_slice && !is_mutable)
        {
            let is_coerced = site.typing == Typing::Coerced || site.place == Place::Receiver;
            return if is_coerced {
                bytes
            } else {
                format!("&{bytes}[..]")
            };
        }
        let is_promoted = !is_mutable && self.is_literal(owner, is_slice);
        let typing = match self.recipe(owner) {
            _ if site.place == Place::Receiver => Typing::Exact,
            // Behind a `&`, the expected type still reaches the parts, but not the value itself.
            Recipe::Borrow { .. }
            | Recipe::Function {
                is_pointer: true, ..
            } => site.typing.max(Typing::Inferred),
            Recipe::Choice(forms) if forms.iter().any(|form| form.coerces) => {
                site.typing.max(Typing::Inferred)
            }
            _ => site.typing,
        };
        let inner = Site {
            typing,
            place: if is_slice {
                Place::Array
            } else {
                Place::Receiver
            },
            ..site
        };
        let owner = match site.life {
            Life::Block if !is_promoted => self.bind_owner(id, value, site),
            Life::Static if !is_promoted => {
                let text = self.value(
                    owner,
                    value,
                    Site {
                        place: if is_slice {
                            Place::Array
                        } else {
                            Place::Argument
                        },
                        typing: typing.max(Typing::Inferred),
                        ..inner
                    },
                );
                let leaked = format!(
                    "{}({}({text}))",
                    self.spell("std::boxed::Box::leak"),
                    self.spell("std::boxed::Box::new")
                );
                let is_exact_type = is_mutable && !is_slice;
                if is_exact_type || site.typing == Typing::Coerced || site.place == Place::Receiver
                {
                    return leaked;
                }
                if is_slice {
                    leaked
                } else {
                    format!("*{leaked}")
                }
            }
            _ if matches!(self.recipe(owner), Recipe::Borrow { .. }) => self.value(
                owner,
                value,
                Site {
                    place: Place::Argument,
                    ..inner
                },
            ),
            _ => self.value(owner, value, inner),
        };
        self.lend(id, &owner, site)
    }

    fn byte_string(&self, list: RecipeId, value: &Value) -> Option<String> {
        let Recipe::List {
            item: Some(item), ..
        } = self.recipe(list)
        else {
            return None;
        };
        let bytes = input::items(value)?
            .iter()
            .map(|byte| Some(input::int(byte)? as u8))
            .collect::<Option<Vec<u8>>>()?;
        literal::bytes(&bytes)
            .filter(|_| matches!(self.recipe(*item), Recipe::Int { name: "u8", .. }))
    }

    /// Whether rustc promotes a borrow of it to `'static`.
    fn is_literal(&self, id: RecipeId, as_array: bool) -> bool {
        match self.recipe(id) {
            Recipe::Int { .. }
            | Recipe::Bool
            | Recipe::Char
            | Recipe::Float { .. }
            | Recipe::Str => true,
            Recipe::List { item, is_array, .. } => {
                (*is_array || as_array) && item.is_none_or(|item| self.is_literal(item, false))
            }
            &Recipe::Borrow {
                owner,
                is_mutable,
                is_slice,
            } => !is_mutable && !is_slice && self.is_literal(owner, false),
            _ => false,
        }
    }

    fn evolved(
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
            // What the arguments borrow is declared before the variable, and so outlives it.
            let before = self.statements.len();
            let arguments = self.holes(form, fields, inner);
            let declaration = format!("let mut {text} =");
            if let Some(at) = self.statements[..before]
                .iter()
                .position(|statement| is_bound && statement.starts_with(&declaration))
            {
                let added = self.statements.len() - before;
                self.statements[at..].rotate_right(added);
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

    fn function(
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
        let counter = self.spell("std::sync::atomic::AtomicUsize::new(0)");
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

    fn bind_value(&mut self, id: RecipeId, text: &str, is_mutable: bool, name: &str) -> String {
        let name = name.trim_matches('_');
        self.bind(
            text,
            is_mutable,
            if name.is_empty() {
                &self.entries[id.0].noun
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
                && !self.spelling.is_reserved(name)
                && crate::names::spelled(name) == *name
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
