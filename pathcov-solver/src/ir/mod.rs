//! Reads textual LLVM IR lazily: one pass indexes the module, and a function is parsed on demand.

mod anonymous;
mod data;
mod function;
mod lex;
mod operation;
pub mod syntax;

use std::collections::HashMap;

pub use data::is_nan_literal;
pub use lex::Name;
use lex::Token;
use syntax::{Effect, Function};

/// Where a module refers to a symbol, its declaration aside.
#[derive(Default)]
pub struct Mentions {
    /// The functions whose bodies do, in order.
    pub users: Vec<User>,
    /// In a definition, an initialiser, an alias or metadata.
    pub elsewhere: bool,
}

/// A function whose body refers to a symbol.
pub struct User {
    /// Its number, for [`Index::function`].
    pub function: usize,
    pub mentions: usize,
}

struct Definition<'a> {
    header: &'a str,
    /// `None` if the text ends before the body does.
    body: Option<&'a str>,
}

/// The text of each item in a module.
#[derive(Default)]
pub struct Index<'a> {
    layout: &'a str,
    functions: Vec<Definition<'a>>,
    mentions: HashMap<Name<'a>, Mentions>,
    /// The line that declares or defines each symbol.
    symbols: HashMap<Name<'a>, &'a str>,
    types: HashMap<Name<'a>, &'a str>,
    /// Metadata nodes and attribute groups, by `!number` and `#number`.
    numbered: HashMap<&'a str, &'a str>,
}

impl<'a> Index<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut index = Index::default();
        let mut body_start = None;
        let mut offset = 0;
        for line in text.split_inclusive('\n') {
            match body_start {
                Some(start) if line.starts_with('}') => {
                    if let Some(function) = index.functions.last_mut() {
                        function.body = Some(&text[start..offset]);
                    }
                    body_start = None;
                }
                Some(_) => index.add_body_line(line),
                None => {
                    if line.starts_with("define ") {
                        index.functions.push(Definition {
                            header: line,
                            body: None,
                        });
                        body_start = Some(offset + line.len());
                    }
                    index.add_item(line);
                }
            }
            offset += line.len();
        }
        index
    }

    pub fn mentions(&self, symbol: &str) -> Option<&Mentions> {
        self.mentions.get(symbol)
    }

    /// Parses a function, unless its control flow or its target is not understood.
    pub fn function(&self, number: usize) -> Option<Function<'a>> {
        let Definition { header, body } = self.functions[number];
        self.is_little_endian_64()
            .then(|| function::parse(self, header, body?))?
    }

    fn is_little_endian_64(&self) -> bool {
        self.layout.split('-').all(|rule| {
            let pointer = rule.strip_prefix("p:").or(rule.strip_prefix("p0:"));
            rule != "E" && pointer.is_none_or(|sizes| sizes == "64:64" || sizes == "64:64:64")
        })
    }

    fn add_body_line(&mut self, line: &'a str) {
        let function = self.functions.len() - 1;
        for symbol in symbols_in(line) {
            let users = &mut self.mentions.entry(symbol).or_default().users;
            match users.last_mut() {
                Some(last) if last.function == function => last.mentions += 1,
                _ => users.push(User {
                    function,
                    mentions: 1,
                }),
            }
        }
    }

    fn add_item(&mut self, line: &'a str) {
        let mut tokens = lex::flat(line);
        let first = tokens.next();
        let mut symbols = symbols_in(line).peekable();
        match (&first, tokens.next()) {
            (Some(Token::Word("declare" | "define") | Token::Global(_)), _) => {
                self.symbols
                    .extend(symbols.peek().map(|symbol| (symbol.clone(), line)));
            }
            (Some(Token::Local(name)), _) => {
                self.types.insert(name.clone(), line);
            }
            (Some(Token::Word("target")), Some(Token::Word("datalayout"))) => {
                self.layout = line.split('"').nth(1).unwrap_or_default();
            }
            (Some(Token::Word("attributes")), Some(Token::Word(number)))
            | (&Some(Token::Word(number)), Some(Token::Punct(b'='))) => {
                self.numbered.insert(number, line);
            }
            _ => {}
        }
        let declared = usize::from(first == Some(Token::Word("declare")));
        for symbol in symbols.skip(declared) {
            self.mentions.entry(symbol).or_default().elsewhere = true;
        }
    }

    /// What the braces of a metadata node or an attribute group enclose.
    fn numbered(&self, number: &str) -> Option<Vec<Token<'a>>> {
        match lex::nested(self.numbered.get(number)?)?.pop()? {
            Token::Group(b'{', inner) => Some(inner),
            _ => None,
        }
    }

    /// The parameter list of the function `symbol`.
    fn parameters_of(&self, symbol: &str) -> Option<Vec<Token<'a>>> {
        let header = self.symbols.get(symbol)?.trim_end().trim_end_matches('{');
        let mut tokens = lex::nested(header)?.into_iter();
        tokens.find(|token| matches!(token, Token::Global(_)))?;
        match tokens.next()? {
            Token::Group(b'(', list) => Some(list),
            _ => None,
        }
    }

    /// What the `memory` attribute of the function `symbol` allows it to do.
    fn effect_of(&self, symbol: &str) -> Effect {
        let header = self.symbols.get(symbol).copied().unwrap_or_default();
        let group = lex::flat(header).find_map(|token| match token {
            Token::Word(number) if number.starts_with('#') => self.numbered(number),
            _ => None,
        });
        let Some(rules) = lex::arguments_of(group.as_deref().unwrap_or_default(), "memory") else {
            return Effect::Writes;
        };
        // A rule that names no location covers inaccessible memory too, unless that has its own.
        let default_covers_hidden = !lex::has_word(rules, "inaccessiblemem");
        let effects = lex::items(rules).map(|rule| match rule {
            [.., Token::Word("none")] => Effect::ReadsArguments,
            [Token::Word("argmem"), _, Token::Word("read")] => Effect::ReadsArguments,
            [Token::Word("inaccessiblemem"), ..] => Effect::Hidden,
            [Token::Word("read")] if default_covers_hidden => Effect::Hidden,
            [.., Token::Word("read")] => Effect::Reads,
            [Token::Word("argmem"), ..] => Effect::WritesArguments,
            _ => Effect::Writes,
        });
        effects.max().unwrap_or(Effect::Writes)
    }
}

fn symbols_in(line: &str) -> impl Iterator<Item = Name<'_>> {
    // Most lines have no symbol, and need no lexing.
    let line = if line.contains('@') { line } else { "" };
    lex::flat(line).filter_map(|token| match token {
        Token::Global(name) => Some(name),
        _ => None,
    })
}
