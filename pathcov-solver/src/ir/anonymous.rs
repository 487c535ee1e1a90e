//! Prints a function without the names and numbers that depend on the rest of its module.

use std::collections::HashMap;
use std::fmt::Write;

use super::lex::{self, Token};
use super::{Definition, Index};

impl Index<'_> {
    /// Each symbol but `kept` becomes a number in order of appearance. What a symbol, a metadata node
    /// or an attribute group stands for is printed where it first appears.
    pub fn anonymous_text(&self, function: usize, kept: &str) -> String {
        let Definition { header, body } = self.functions[function];
        let (mut text, mut numbers) = (String::new(), HashMap::new());
        for token in lex::flat(header).chain(lex::flat(body.unwrap_or_default())) {
            let (name, meaning) = match &token {
                Token::Global(name) if name == kept => {
                    text.push('@');
                    continue;
                }
                Token::Global(name) => (name.clone(), self.symbols.get(name)),
                Token::Word(word) if is_number(word) => ((*word).into(), self.numbered.get(word)),
                other => {
                    print(&mut text, other);
                    continue;
                }
            };
            let next = numbers.len();
            let number = *numbers.entry(name).or_insert(next);
            _ = write!(text, "@{number} ");
            if let Some(line) = meaning.filter(|_| number == next) {
                lex::flat(line).for_each(|token| print(&mut text, &token));
            }
        }
        text
    }
}

fn is_number(word: &str) -> bool {
    (word.strip_prefix(['!', '#'])).is_some_and(|digits| digits.parse::<u32>().is_ok())
}

/// Leaves out symbols and numbers, and the names of alias scopes, which hold symbols.
fn print(text: &mut String, token: &Token) {
    match token {
        Token::Word(word) if !is_number(word) => text.extend([word, " "]),
        Token::Local(name) => text.extend(["%", name, " "]),
        Token::Quoted(quoted) if !text.ends_with("! ") => text.extend(["\"", quoted, "\""]),
        Token::Punct(byte) => text.push(char::from(*byte)),
        _ => {}
    }
}
