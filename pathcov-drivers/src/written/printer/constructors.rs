//! Writes a call of a constructor, in the shorter form that a person or clippy would choose.

use itertools::Itertools;
use pathcov_fuzzer::input::Value;

use super::{Context, ValuePrinter, chosen, unwrapped};
use crate::generators::{Constructor, GeneratorId, Hole, Position, Typing};
use crate::template::{Piece, SCRATCH, pieces};
use crate::written::std_values;

impl ValuePrinter<'_> {
    pub(super) fn constructor(
        &mut self,
        id: GeneratorId,
        constructor: &Constructor,
        fields: &[Value],
        context: Context,
    ) -> String {
        if let Some(text) =
            std_values::spelt(&constructor.text, fields).filter(|_| self.is_for_test)
        {
            let text = self.localise(&text);
            return if text.starts_with('(') {
                unwrapped(text, context)
            } else {
                text
            };
        }
        let is_exact = context.typing == Typing::Exact;
        let is_settled = is_exact
            && pieces(&constructor.text).any(|piece| matches!(piece, Piece::Turbofish))
            && !constructor.turbofish.is_empty();
        let inner = Context {
            typing: if is_settled {
                Typing::Coerced
            } else {
                context.typing
            },
            ..context
        };
        let arguments = self.holes(constructor, fields, inner);
        let text = self.fill(constructor, &arguments, "", is_exact);
        match (constructor.text.as_str(), &arguments[..]) {
            (_, [empty]) if empty == "\"\"" && constructor.is_string() => {
                self.localise("std::string::String::new()")
            }
            ("std::boxed::Box::new($0)", [content]) if is_default(content) => {
                match &self.writer.entries[id.0].type_text {
                    Some(ty) => self.localise(&ty.replacen('<', "::<", 1)) + "::default()",
                    None => text,
                }
            }
            ("$0.as_path()", [owned]) if matches!(fields, [Value::Variant(_, parts)] if matches!(parts[..], [Value::Text(_)])) => {
                match owned.split_once("PathBuf::from") {
                    Some((_, literal)) => self.localise("std::path::Path::new") + literal,
                    None => text,
                }
            }
            // The helper gives that name to an entry that has none.
            (add, [name, _]) if add.starts_with(SCRATCH) && name == "\"\"" => {
                text.replacen(name, "\"a\"", 1)
            }
            (_, [text]) if constructor.is_string() && text.ends_with(").as_str()") => {
                text.trim_end_matches(".as_str()").to_owned()
            }
            // Clippy denies a literal range that runs backwards.
            ("($0..$1)", [start, end]) if runs_backwards(fields) => {
                self.localise("std::ops::Range") + &format!(" {{ start: {start}, end: {end} }}")
            }
            ("($0..=$1)", [start, end]) if runs_backwards(fields) => {
                self.localise("std::ops::RangeInclusive") + &format!("::new({start}, {end})")
            }
            (range, _) if range.starts_with('(') && range.contains("..") => {
                unwrapped(text, context)
            }
            _ => self.cast(id, text, constructor.coerces, context),
        }
    }

    pub(super) fn cast(
        &mut self,
        id: GeneratorId,
        text: String,
        coerces: bool,
        context: Context,
    ) -> String {
        match &self.writer.entries[id.0].type_text {
            Some(ty) if coerces && context.typing != Typing::Coerced => {
                let operand = if text.starts_with(['|', '{'])
                    || text.contains('|') && text.starts_with('&')
                {
                    format!("({text})")
                } else {
                    text
                };
                unwrapped(format!("({operand} as {})", self.localise(ty)), context)
            }
            _ => text,
        }
    }

    /// A pair of bounds as `0..2`, where a test may pass any type that has those bounds.
    pub fn range(&mut self, hole: &Hole, value: &Value) -> Option<String> {
        let is_generic = hole.typing == Some(Typing::Exact) && hole.place == Position::Argument;
        if !(self.is_for_test
            && is_generic
            && self.writer.entries[hole.generator.0].is_pair_of_bounds())
        {
            return None;
        }
        let (pair, bounds) = chosen(self.generator(hole.generator), value);
        let bounds = pair
            .parts()
            .zip(bounds)
            .map(|(id, it)| chosen(self.generator(id), it));
        let [(start, first), (end, last)] = bounds.collect_array()?;
        let limits = [first, last].concat();
        if start.text.contains("Excluded") || runs_backwards(&limits) {
            return None;
        }
        let dots = if end.text.contains("Included") {
            "..="
        } else {
            ".."
        };
        let receiver = Context {
            place: Position::Receiver,
            ..Context::CALL
        };
        let typing = if first.is_empty() {
            Typing::Exact
        } else {
            Typing::Inferred
        };
        let first = self.holes(start, first, receiver).concat();
        let last = self
            .holes(end, last, Context { typing, ..receiver })
            .concat();
        Some(format!("{first}{dots}{last}"))
    }
}

fn runs_backwards(limits: &[Value]) -> bool {
    matches!(limits, [Value::Int(start), Value::Int(end)] if start > end)
}

/// Whether clippy knows `text` to be a default value, and wants no `Box::new` around it.
fn is_default(text: &str) -> bool {
    let is_call = |name| {
        text.strip_suffix(name)
            .is_some_and(|owner: &str| !owner.contains(['(', '{', '[']))
    };
    is_call("::default()") || is_call("String::new()") || is_call("vec![]")
}
