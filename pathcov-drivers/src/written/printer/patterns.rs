//! Writes a value as a pattern, for a type that has no `==`.

use pathcov_fuzzer::input::Value;

use super::{Context, ValuePrinter, chosen};
use crate::generators::{Generator, GeneratorId, Typing};
use crate::written::literal;

impl ValuePrinter<'_> {
    /// The arguments of a `matches!` that holds of `actual` just if it is `value`.
    pub fn matching(&mut self, actual: &str, id: GeneratorId, value: &Value) -> Option<String> {
        let mut guards = Vec::new();
        let pattern = self.pattern(id, value, &mut guards)?;
        Some(match guards.is_empty() {
            true => format!("{actual}, {pattern}"),
            false => format!("&{actual}, {pattern} if {}", guards.join(" && ")),
        })
    }

    /// A `String` is bound, and compared in one of `guards`.
    fn pattern(
        &mut self,
        id: GeneratorId,
        value: &Value,
        guards: &mut Vec<String>,
    ) -> Option<String> {
        let generator = self.generator(id);
        match (generator, value) {
            _ if let Some(byte) = self.byte_of_text(id, value) => Some(byte),
            // A sum is no pattern.
            (Generator::Int { name, .. }, &Value::Int(int))
                if let Some(sum) = literal::formula(int, name).filter(|it| it.contains(' ')) =>
            {
                self.needs_64_bits |= literal::needs_64_bits(int, name);
                let name = numbered("number", guards.len());
                guards.push(format!("*{name} == {}", self.number(sum)));
                Some(name)
            }
            (Generator::Int { .. } | Generator::Bool | Generator::Char | Generator::Str, _) => {
                let typing = Typing::Inferred;
                let text = self.value(
                    id,
                    value,
                    Context {
                        typing,
                        ..Context::CALL
                    },
                );
                Some(text).filter(|text| !text.ends_with(')'))
            }
            (&Generator::CallSequence { start, .. }, Value::Variant(_, fields)) => {
                self.pattern(start, &fields[0], guards)
            }
            (Generator::Choice(all), Value::Text(text)) if all[0].is_string() => {
                let name = numbered("text", guards.len());
                guards.push(format!("{name} == {}", literal::quoted(text)));
                Some(name)
            }
            (Generator::Choice(_), _) => {
                let (constructor, fields) = chosen(generator, value);
                let path = constructor.text.split(['(', '{', '$']).next()?;
                let is_literal = !constructor.text.contains('.')
                    && !path.rsplit("::").next()?.starts_with(char::is_lowercase);
                let parts = constructor.parts().zip(fields);
                let parts = parts.map(|(part, field)| self.pattern(part, field, guards));
                let parts: Vec<String> = parts.collect::<Option<_>>().filter(|_| is_literal)?;
                Some(self.fill(constructor, &parts, "", false))
            }
            _ => None,
        }
    }
}

/// A name for a binding that so many come before.
fn numbered(stem: &str, earlier: usize) -> String {
    match earlier {
        0 => stem.to_owned(),
        _ => format!("{stem}_{}", earlier + 1),
    }
}
