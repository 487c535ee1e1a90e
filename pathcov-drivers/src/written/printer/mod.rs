//! Writes values as Rust expressions, the way a person would.

mod constructors;
mod patterns;
mod references;
mod stateful;

use std::collections::BTreeSet;

use pathcov_fuzzer::input::{self, Value};

use super::{CallWriter, literal, older_std};
use crate::generators::{Constructor, Generator, GeneratorId, Hole, Position, Typing};
use crate::template::{self, HELPERS, Piece, SCRATCH, pieces};
use crate::types::{fakes, support_items};

/// Where an expression stands.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub typing: Typing,
    pub place: Position,
    pub lifetime: Lifetime,
    /// What to call it, should it need a variable.
    pub name: &'a str,
}

/// How long what an expression borrows has to live.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lifetime {
    Statement,
    /// It is bound by a `let`, which its temporaries would not outlive.
    Block,
    Static,
}

impl<'a> Context<'a> {
    /// Where the value of `hole` stands, in a constructor that stands here.
    pub fn of(self, hole: &'a Hole) -> Context<'a> {
        Context {
            typing: hole.typing.unwrap_or(self.typing),
            place: hole.place,
            lifetime: if hole.is_static {
                Lifetime::Static
            } else {
                self.lifetime
            },
            name: if hole.name.is_empty() {
                self.name
            } else {
                &hole.name
            },
        }
    }

    pub const CALL: Context<'static> = Context {
        typing: Typing::Exact,
        place: Position::Argument,
        lifetime: Lifetime::Statement,
        name: "",
    };
}

pub struct ValuePrinter<'a> {
    writer: &'a CallWriter,
    /// What must run before the expressions that have been written so far.
    pub statements: Vec<String>,
    /// The source of the items that they need.
    pub helpers: BTreeSet<String>,
    /// Whether anything written so far could be written only inside the crate.
    pub is_private: bool,
    /// Whether it makes a value around its type's own constructors.
    pub is_contrived: bool,
    /// Whether it has to stand in an `async` body.
    pub awaits: bool,
    /// Whether it names the variable [`SCRATCH`].
    pub uses_scratch: bool,
    /// Whether it has a `usize` that only 64 bits hold.
    pub needs_64_bits: bool,
    /// Whether it writes a test, which has room to give a long argument a name.
    pub is_for_test: bool,
    /// The bytes of the call's texts. In an error or the like they are written as `b'x'`.
    pub text_bytes: BTreeSet<u8>,
    variables: BTreeSet<String>,
}

impl<'a> ValuePrinter<'a> {
    pub fn new(writer: &'a CallWriter) -> Self {
        ValuePrinter {
            writer,
            statements: Vec::new(),
            helpers: BTreeSet::new(),
            is_private: false,
            is_contrived: false,
            awaits: false,
            uses_scratch: false,
            needs_64_bits: false,
            is_for_test: false,
            text_bytes: BTreeSet::new(),
            variables: BTreeSet::new(),
        }
    }

    pub fn generator(&self, id: GeneratorId) -> &'a Generator {
        &self.writer.entries[id.0].generator
    }

    /// Shortens the paths in `code` for the test's module, and notes the helpers that it names.
    pub fn localise(&mut self, code: &str) -> String {
        let CallWriter {
            shortener,
            fakes,
            oldest_rust,
            ..
        } = self.writer;
        let code = &older_std::respell(code, *oldest_rust);
        let (call, import) = older_std::FROM_ITER;
        if code.contains(call) {
            self.import(import);
        }
        self.add_helpers(code);
        let named = fakes::named_in(code).filter_map(|path| {
            let fake = fakes.iter().find(|fake| fake.path == path);
            fake.map_or_else(
                || support_items::source(path),
                |fake| Some(fake.written.clone()),
            )
        });
        // Their paths stay absolute, so that one text serves the tests of every module.
        (self.helpers).extend(named.map(|item| item.replace(fakes::PREFIX, "")));
        let code = code.replace(&format!("{HELPERS}::"), "");
        shortener.apply(&code.replace(fakes::PREFIX, ""))
    }

    pub fn import(&mut self, import: &str) {
        if !self.statements.iter().any(|it| it == import) {
            self.statements.push(import.to_owned());
        }
    }

    fn add_helpers(&mut self, code: &str) {
        let is_named = |(name, _): &&(&str, &str)| code.contains(&format!("{HELPERS}::{name}"));
        for (_, source) in input::helpers::SOURCES.iter().filter(is_named) {
            let source = older_std::respell(source, self.writer.oldest_rust);
            self.add_helpers(&source);
            let source = source.replace(&format!("{HELPERS}::"), "");
            self.helpers.insert(source.replace("pub ", ""));
        }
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

    pub fn holes(
        &mut self,
        constructor: &Constructor,
        fields: &[Value],
        context: Context,
    ) -> Vec<String> {
        (constructor.holes.iter().zip(fields))
            .map(|(hole, field)| self.hole(hole, field, context))
            .collect()
    }

    pub fn hole(&mut self, hole: &Hole, value: &Value, outer: Context) -> String {
        (self.range(hole, value))
            .or_else(|| self.byte_of_text(hole.generator, value))
            .unwrap_or_else(|| self.value(hole.generator, value, outer.of(hole)))
    }

    pub fn fill(
        &mut self,
        constructor: &Constructor,
        arguments: &[String],
        subject: &str,
        is_exact: bool,
    ) -> String {
        self.is_private |= constructor.is_private;
        self.is_contrived |= constructor.is_contrived;
        let awaited =
            (self.writer.driver.runtime).and_then(|_| template::awaited(&constructor.text));
        self.uses_scratch |= constructor.text.starts_with(&format!("{SCRATCH}.add("));
        self.awaits |= awaited.is_some();
        let text = self.localise(awaited.as_ref().unwrap_or(&constructor.text));
        let turbofish = self.localise(if is_exact { &constructor.turbofish } else { "" });
        let code: String = pieces(&text)
            .map(|piece| match piece {
                Piece::Text(text) => text,
                Piece::Hole(position) => &arguments[position],
                Piece::OpenOption | Piece::OpenResult => ".unwrap()",
                Piece::Current => subject,
                Piece::Turbofish => &turbofish,
            })
            .collect();
        let method = constructor.io_method.as_ref().filter(|_| self.is_for_test);
        method
            .and_then(|it| self.as_method(&code, it))
            .unwrap_or(code)
    }

    /// `code` with its call of `method` on a variable written as `variable.method(…)`.
    fn as_method(&mut self, code: &str, method: &str) -> Option<String> {
        let ((path, name), local) = (method.rsplit_once("::")?, self.localise(method));
        let (before, arguments) = code.split_once(&format!("{local}(&mut "))?;
        let (variable, rest) = arguments.split_at(arguments.find([',', ')'])?);
        if !self.variables.contains(variable) {
            return None;
        }
        if local.matches("::").count() > 1 {
            self.import(&format!("use {path} as _;"));
        }
        Some(format!(
            "{before}{variable}.{name}({}",
            rest.trim_start_matches(", ")
        ))
    }

    pub fn value(&mut self, id: GeneratorId, value: &Value, context: Context) -> String {
        let is_exact = context.typing == Typing::Exact;
        let generator = self.generator(id);
        match (generator, value) {
            (Generator::Int { name, .. }, &Value::Int(int)) => self.integer(int, name, context),
            (Generator::Bool, Value::Int(int)) => (*int != 0).to_string(),
            (Generator::Char, _) => format!("{:?}", input::character(value).unwrap_or_default()),
            (&Generator::Float { single }, &Value::Float(float)) => {
                self.number(literal::float(float, single, is_exact))
            }
            (Generator::Str, Value::Text(text)) => match literal::repeated(text) {
                Some(owned) if self.is_for_test && context.lifetime == Lifetime::Statement => {
                    owned + ".as_str()"
                }
                _ if self.is_for_test => literal::quoted(text),
                _ => literal::text(text),
            },
            (Generator::Format, _) => "f".to_owned(),
            (&Generator::List { item, is_array, .. }, Value::List(items)) => {
                self.list(item, items, is_array, context)
            }
            (Generator::Borrow { .. }, _) => self.reference(id, value, context),
            (Generator::Choice(_), _) => {
                let (constructor, fields) = chosen(generator, value);
                self.constructor(id, constructor, fields, context)
            }
            (&Generator::CallSequence { start, steps }, Value::Variant(_, fields)) => {
                self.call_sequence(id, start, steps, fields, context)
            }
            (
                Generator::Function {
                    results,
                    inputs,
                    is_pointer,
                    panics,
                },
                Value::List(items),
            ) => {
                let result = self.generator(*results).parts()[0];
                let function = self.function(result, inputs, items, *panics, context);
                self.cast(id, function, *is_pointer, context)
            }
            (&Generator::Answers { results }, Value::List(items)) => {
                self.answers(self.generator(results).parts()[0], items)
            }
            _ => unreachable!("a value has the shape of its generator"),
        }
    }

    fn byte_of_text(&self, id: GeneratorId, value: &Value) -> Option<String> {
        let (Generator::Int { name: "u8", .. }, &Value::Int(byte)) = (self.generator(id), value)
        else {
            return None;
        };
        (self.text_bytes.contains(&(byte as u8))).then(|| format!("b{:?}", char::from(byte as u8)))
    }

    fn integer(&mut self, value: i128, name: &str, context: Context) -> String {
        self.needs_64_bits |= literal::needs_64_bits(value, name);
        match literal::formula(value, name).filter(|_| self.is_for_test) {
            Some(limit) if !limit.contains(' ') => self.number(limit),
            Some(formula) => unwrapped(format!("({})", self.number(formula)), context),
            None => self.number(literal::integer(
                value,
                name,
                context.typing == Typing::Exact,
            )),
        }
    }

    fn number(&self, literal: String) -> String {
        match self.writer.oldest_rust < older_std::ASSOCIATED_LIMITS && literal.contains("::") {
            true => format!("std::{literal}"),
            false => literal,
        }
    }

    fn bind_value(&mut self, id: GeneratorId, text: &str, is_mutable: bool, name: &str) -> String {
        let name = name.trim_matches('_');
        self.bind(
            text,
            is_mutable,
            if name.is_empty() || name == "this" {
                &self.writer.entries[id.0].noun
            } else {
                name
            },
        )
    }

    /// Adds `mut` to the declaration of `variable`, if that is one and lacks it.
    pub fn make_mutable(&mut self, variable: &str) {
        let declaration = format!("let {variable} =");
        if let Some(it) = (self.statements.iter_mut()).find(|it| it.starts_with(&declaration)) {
            it.insert_str("let ".len(), "mut ");
        }
    }

    /// Declares a variable with a name that hides nothing.
    pub fn bind(&mut self, text: &str, is_mutable: bool, stem: &str) -> String {
        let mut names =
            std::iter::once(stem.to_owned()).chain((2..).map(|number| format!("{stem}_{number}")));
        let is_free = |name: &String| {
            !matches!(name.as_str(), "f" | SCRATCH | "self" | "super" | "crate")
                && !self.variables.contains(name)
                && !self.writer.shortener.may_be_value(name)
                && !pathcov_flow::names::is_keyword(name)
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

/// The constructor of a choice that `value` takes, and the values of its holes.
fn chosen<'a, 'v>(generator: &'a Generator, value: &'v Value) -> (&'a Constructor, &'v [Value]) {
    match (generator.wrapper(), generator, value) {
        (Some(constructor), ..) => (constructor, std::slice::from_ref(value)),
        (_, Generator::Choice(constructors), Value::Variant(position, fields)) => {
            (&constructors[*position as usize], fields)
        }
        _ => unreachable!("a value has the shape of its generator"),
    }
}

/// Takes the parentheses off `text` unless an operator binds to it.
fn unwrapped(text: String, context: Context) -> String {
    if context.place == Position::Receiver {
        text
    } else {
        text[1..text.len() - 1].to_owned()
    }
}
