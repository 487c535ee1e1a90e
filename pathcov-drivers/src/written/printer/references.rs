//! Writes references and lists, and keeps what they borrow alive for long enough.

use itertools::Itertools;
use pathcov_fuzzer::input::{self, Value};

use super::{Context, Lifetime, ValuePrinter};
use crate::generators::{Constructor, Generator, GeneratorId, Hole, Position, Typing};
use crate::types::INTEGERS;
use crate::written::literal;

/// An argument that is longer than this is easier to read with a name.
const LONG_ARGUMENT: usize = 44;

impl ValuePrinter<'_> {
    /// An argument of the call that is tested. A long one is bound to a variable first.
    pub fn argument(&mut self, hole: &Hole, value: &Value, outer: Context) -> String {
        let (id, context) = (hole.generator, outer.of(hole));
        if let Some(range) = self.range(hole, value) {
            return range;
        }
        if !self.is_for_test || hole.is_static {
            return self.value(id, value, context);
        }
        let text = ValuePrinter::new(self.writer).value(id, value, context);
        // A closure or a cast needs the expected type, and a text has no parts to set out.
        let stays = text.len() <= LONG_ARGUMENT
            || text.contains('|')
            || text.contains(" as ")
            || text.trim_start_matches(['&', 'b']).starts_with('"');
        let is_built = |id| {
            use Generator::{CallSequence, Choice, List};
            let generator = self.generator(id);
            !generator.constructors().iter().any(|it| it.coerces)
                && matches!(generator, Choice(_) | CallSequence { .. } | List { .. })
        };
        match *self.generator(id) {
            Generator::Borrow { owner, .. } if !stays && is_built(owner) => {
                let variable = self.bind_owner(id, value, context);
                self.lend(id, &variable, context)
            }
            _ if !stays && is_built(id) => {
                let bound = Context {
                    typing: Typing::Exact,
                    place: Position::Argument,
                    lifetime: Lifetime::Block,
                    ..context
                };
                let text = self.value(id, value, bound);
                self.bind_value(id, &text, false, context.name)
            }
            _ => self.value(id, value, context),
        }
    }

    /// The value of `hole` as an expression that needs no statement before it.
    pub fn standalone(&mut self, hole: &Hole, value: &Value) -> String {
        let context = Context {
            place: Position::Argument,
            ..Context::CALL.of(hole)
        };
        let mut trial = ValuePrinter::new(self.writer);
        trial.value(hole.generator, value, context);
        // Nothing that a block declares can be borrowed after it.
        let context = if trial.statements.is_empty() {
            context
        } else {
            Context {
                lifetime: Lifetime::Static,
                ..context
            }
        };
        match *self.generator(hole.generator) {
            Generator::Borrow {
                owner,
                is_slice: false,
                ..
            } if !trial.statements.is_empty() && !hole.is_static => {
                let owner = self.block(|printer| printer.value(owner, value, context));
                self.lend(hole.generator, &owner, context)
            }
            _ => self.block(|printer| printer.value(hole.generator, value, context)),
        }
    }

    /// Binds what a [`Generator::Borrow`] borrows to a variable, and gives its name.
    pub fn bind_owner(&mut self, id: GeneratorId, value: &Value, context: Context) -> String {
        let &Generator::Borrow {
            owner,
            is_mutable,
            is_slice,
        } = self.generator(id)
        else {
            unreachable!("only a reference has an owner")
        };
        let place = owner_place(is_slice);
        let context = Context {
            typing: Typing::Exact,
            place,
            lifetime: context.lifetime.max(Lifetime::Block),
            ..context
        };
        let text = self.value(owner, value, context);
        let is_bound = self.variables.contains(&text);
        if is_bound {
            text
        } else {
            self.bind_value(owner, &text, is_mutable, context.name)
        }
    }

    /// Lends a variable or temporary as the reference `id`.
    pub fn lend(&mut self, id: GeneratorId, owner: &str, context: Context) -> String {
        if let Generator::Borrow {
            is_mutable: true, ..
        } = self.generator(id)
        {
            self.make_mutable(owner);
        }
        match *self.generator(id) {
            Generator::Borrow {
                is_mutable,
                is_slice,
                ..
            } if context.place != Position::Receiver => {
                let slicing = if is_slice && context.typing != Typing::Coerced {
                    "[..]"
                } else {
                    ""
                };
                format!("&{}{owner}{slicing}", if is_mutable { "mut " } else { "" })
            }
            _ => owner.to_owned(),
        }
    }

    pub(super) fn reference(&mut self, id: GeneratorId, value: &Value, context: Context) -> String {
        let &Generator::Borrow {
            owner,
            is_mutable,
            is_slice,
        } = self.generator(id)
        else {
            unreachable!("the caller has matched a reference")
        };
        let is_coerced = context.typing == Typing::Coerced || context.place == Position::Receiver;
        if let Some(bytes) = self
            .byte_string(owner, value)
            .filter(|_| is_slice && !is_mutable)
        {
            return if is_coerced || bytes.ends_with(')') {
                bytes
            } else {
                format!("&{bytes}[..]")
            };
        }
        // A byte string is a reference to an array.
        if let (
            &Generator::List {
                item: Some(item),
                is_array: true,
                ..
            },
            false,
            true,
        ) = (self.generator(owner), is_mutable, self.is_for_test)
            && let Some(bytes) = self
                .text_in(item, value.parts())
                .filter(|it| it.starts_with('b'))
        {
            return bytes;
        }
        // An empty array that has to name its type may be a call.
        let names_its_type = (context.typing == Typing::Exact
            || context.place == Position::Receiver)
            && has_empty_list(value);
        let is_promoted = !is_mutable && !names_its_type && self.is_literal(owner, is_slice);
        let inner = Context {
            typing: self.owner_typing(owner, context),
            place: match self.generator(owner) {
                _ if is_slice => Position::Array,
                Generator::Borrow { .. } => Position::Argument,
                _ => Position::Receiver,
            },
            ..context
        };
        let owner = match context.lifetime {
            Lifetime::Block if !is_promoted => self.bind_owner(id, value, context),
            Lifetime::Static if !is_promoted => {
                let leaked = self.leaked(
                    owner,
                    value,
                    Context {
                        place: owner_place(is_slice),
                        ..inner
                    },
                );
                if is_mutable && !is_slice || is_coerced {
                    return leaked;
                }
                if is_slice {
                    leaked
                } else {
                    format!("*{leaked}")
                }
            }
            _ => self.value(owner, value, inner),
        };
        self.lend(id, &owner, context)
    }

    /// Behind a `&`, the expected type still reaches the parts, but does not coerce the value itself.
    fn owner_typing(&self, owner: GeneratorId, context: Context) -> Typing {
        let needs_coercion = match self.generator(owner) {
            Generator::Borrow { .. } => true,
            Generator::Function { is_pointer, .. } => *is_pointer,
            Generator::Choice(constructors) => {
                constructors.iter().any(|constructor| constructor.coerces)
            }
            _ => false,
        };
        match context.place {
            Position::Receiver => Typing::Exact,
            _ if needs_coercion => context.typing.max(Typing::Inferred),
            _ => context.typing,
        }
    }

    /// A `&'static mut` of the value.
    fn leaked(&mut self, owner: GeneratorId, value: &Value, context: Context) -> String {
        let typing = context.typing.max(Typing::Inferred);
        let text = self.value(owner, value, Context { typing, ..context });
        let [leak, new] =
            ["std::boxed::Box::leak", "std::boxed::Box::new"].map(|path| self.localise(path));
        format!("{leak}({new}({text}))")
    }

    pub(super) fn list(
        &mut self,
        item: Option<GeneratorId>,
        items: &[Value],
        is_array: bool,
        context: Context,
    ) -> String {
        let is_array = is_array || context.place == Position::Array;
        let item_type = item
            .and_then(|item| self.writer.entries[item.0].type_text.as_ref())
            .filter(|_| context.typing == Typing::Exact);
        let (Some(item), [first, rest @ ..]) = (item, items) else {
            return match (item_type, is_array) {
                (Some(ty), true) if INTEGERS.iter().any(|(name, ..)| name == ty) => {
                    format!("[{}; 0]", literal::integer(0, ty, true))
                }
                (Some(ty), true) => format!("<[{}; 0]>::default()", self.localise(ty)),
                (Some(ty), false) => self.localise(&format!("std::vec::Vec::<{ty}>::new()")),
                (None, true) => "[]".to_owned(),
                (None, false) => self.localise("std::vec![]"),
            };
        };
        if let Some(text) = self.text_in(item, items).filter(|_| !is_array) {
            return text + ".to_vec()";
        }
        let context = Context {
            place: Position::Argument,
            name: "item",
            ..context
        };
        let mut text = self.value(item, first, context);
        if self.is_copy(item) && items.len() > 4 && items.iter().all_equal() {
            text += &format!("; {}", items.len());
        } else {
            let context = Context {
                typing: context.typing.min(Typing::Inferred),
                ..context
            };
            text.extend(
                rest.iter()
                    .map(|value| format!(", {}", self.value(item, value, context))),
            );
        }
        if is_array {
            format!("[{text}]")
        } else {
            format!("{}[{text}]", self.localise("std::vec!"))
        }
    }

    /// Whether it is known to be, and so can be repeated as `[item; 9]`.
    fn is_copy(&self, id: GeneratorId) -> bool {
        let is_wrapper = |it: &Constructor| {
            let starts = ["std::mem::MaybeUninit", "std::option::Option", "($0,"];
            starts.iter().any(|start| it.text.starts_with(start))
                && it.parts().all(|part| self.is_copy(part))
        };
        match self.generator(id) {
            Generator::Int { .. } | Generator::Bool | Generator::Char | Generator::Str => true,
            Generator::Choice(constructors) => constructors.iter().all(is_wrapper),
            _ => false,
        }
    }

    fn byte_string(&self, list: GeneratorId, value: &Value) -> Option<String> {
        let Generator::List {
            item: Some(item), ..
        } = self.generator(list)
        else {
            return None;
        };
        let items = input::items(value)?;
        (self.text_in(*item, items)).or_else(|| literal::bytes(&self.bytes(*item, items)?))
    }

    /// An expression for `items`, if they are the bytes of a text.
    pub fn text_in(&self, item: GeneratorId, items: &[Value]) -> Option<String> {
        literal::utf8(&self.bytes(item, items)?)
    }

    /// Likewise if a few of them are not, such as the zeros that end a buffer.
    pub fn mostly_text_in(&self, item: GeneratorId, items: &[Value]) -> Option<String> {
        let bytes = self.bytes(item, items)?;
        let others = bytes.iter().filter(|it| !it.is_ascii_graphic()).count();
        let is_mostly_text =
            bytes.len() > 4 && others * 4 <= bytes.len() && !bytes.iter().all_equal();
        literal::utf8(&bytes).or_else(|| literal::bytes(&bytes).filter(|_| is_mostly_text))
    }

    fn bytes(&self, item: GeneratorId, items: &[Value]) -> Option<Vec<u8>> {
        let is_byte = matches!(self.generator(item), Generator::Int { name: "u8", .. });
        let bytes = items.iter().map(|byte| Some(input::int(byte)? as u8));
        is_byte.then(|| bytes.collect())?
    }

    /// Whether rustc promotes a borrow of it to `'static`.
    fn is_literal(&self, id: GeneratorId, as_array: bool) -> bool {
        match self.generator(id) {
            Generator::Int { .. }
            | Generator::Bool
            | Generator::Char
            | Generator::Float { .. }
            | Generator::Str => true,
            Generator::List { item, is_array, .. } => {
                (*is_array || as_array) && item.is_none_or(|item| self.is_literal(item, false))
            }
            &Generator::Borrow {
                owner,
                is_mutable,
                is_slice,
            } => !is_mutable && !is_slice && self.is_literal(owner, false),
            _ => false,
        }
    }
}

/// A slice is borrowed from an array.
fn owner_place(is_slice: bool) -> Position {
    if is_slice {
        Position::Array
    } else {
        Position::Argument
    }
}

fn has_empty_list(value: &Value) -> bool {
    input::items(value).is_some_and(|items| items.first().is_none_or(has_empty_list))
}
