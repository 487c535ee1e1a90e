//! The literals and the names in a piece of code.

use std::collections::BTreeSet;

use pathcov_flow::std_macros::Property;
use pathcov_flow::tokens::is_punct;
use pathcov_fuzzer::job::Constant;
use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// In bytes. A longer text is of use only as a whole argument.
const LONGEST_TEXT: usize = 512;
const LONGEST_SAMPLE: usize = 4_096;

#[derive(Default)]
pub struct Mentions {
    pub literals: Vec<Constant>,
    pub names: BTreeSet<String>,
}

impl Mentions {
    pub fn of(tokens: TokenStream) -> Mentions {
        let mut mentions = Mentions::default();
        mentions.add(tokens);
        mentions
    }

    /// Leaves out attributes and messages.
    pub fn add(&mut self, tokens: TokenStream) {
        let (mut skips_group, mut follows_minus) = (false, false);
        let mut is_stringified = false;
        for token in tokens {
            match &token {
                TokenTree::Group(group) if is_stringified => {
                    (self.literals).push(Constant::Text(group.stream().to_string()));
                }
                TokenTree::Group(group)
                    if !skips_group || group.delimiter() == Delimiter::Brace =>
                {
                    self.add(group.stream());
                }
                TokenTree::Ident(name) => drop(self.names.insert(name.to_string())),
                TokenTree::Literal(literal) => {
                    let constant = constant(&syn::Lit::new(literal.clone()));
                    let negated = constant
                        .as_ref()
                        .filter(|_| follows_minus)
                        .and_then(negated);
                    self.literals.extend(constant.into_iter().chain(negated));
                }
                _ => {}
            }
            is_stringified = is_stringified && is_punct(&token, '!')
                || matches!(&token, TokenTree::Ident(name) if name == "stringify");
            follows_minus = is_punct(&token, '-');
            skips_group = is_punct(&token, '#')
                || skips_group && is_punct(&token, '!')
                || matches!(&token, TokenTree::Ident(name) if is_message(&name.to_string()));
        }
    }
}

/// Whether the text in this call is for people, and never something to find in an input.
fn is_message(callee: &str) -> bool {
    callee == "expect" || Property::Message.holds_of(callee)
}

fn negated(constant: &Constant) -> Option<Constant> {
    match constant {
        Constant::Int(number) => Some(Constant::Int(number.wrapping_neg())),
        Constant::Float(number) => Some(Constant::Float(-number)),
        _ => None,
    }
}

fn constant(literal: &syn::Lit) -> Option<Constant> {
    Some(match literal {
        syn::Lit::Int(int) => Constant::Int(int.base10_parse::<u128>().ok()? as i128),
        syn::Lit::Float(float) => Constant::Float(float.base10_parse().ok()?),
        syn::Lit::Char(letter) => Constant::Char(letter.value()),
        syn::Lit::Byte(byte) => Constant::Char(byte.value().into()),
        syn::Lit::Str(text) if text.value().len() <= LONGEST_TEXT => Constant::Text(text.value()),
        syn::Lit::ByteStr(bytes) if bytes.value().len() <= LONGEST_TEXT => {
            Constant::Bytes(bytes.value())
        }
        syn::Lit::Str(text) if text.value().len() <= LONGEST_SAMPLE => {
            Constant::Sample(text.value().into())
        }
        syn::Lit::ByteStr(bytes) if bytes.value().len() <= LONGEST_SAMPLE => {
            Constant::Sample(bytes.value())
        }
        _ => return None,
    })
}
