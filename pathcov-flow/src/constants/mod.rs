//! Literals from the source, as raw material for the search.

mod examples;

use std::collections::{BTreeMap, BTreeSet};

use pathcov::job::Constant;
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::ToTokens;

use crate::source::{Crate, FunctionId, Owner};

/// How many constants come from code, and how many from tests. Each search is sent all of them.
const MOST_FROM_CODE: usize = 1_024;
const MOST_FROM_EXAMPLES: usize = 512;
/// Of a table, only the start is of use.
const MOST_PER_ITEM: usize = 256;
const LONGEST_TEXT: usize = 512;

/// Calls whose text is a message for people, and never something to find in an input.
const MESSAGES: [&str; 6] = [
    "expect",
    "panic",
    "todo",
    "unimplemented",
    "unreachable",
    "eprintln",
];

/// A crate's literals, indexed once.
pub struct Constants {
    functions: Vec<Mentions>,
    /// For each function, the names by which a test would call it: its own, then its type's.
    call_names: Vec<Vec<String>>,
    /// The values of constants and statics, by name.
    items: BTreeMap<String, Mentions>,
    /// The crate's tests and doc examples.
    examples: Vec<Mentions>,
    /// Which of the examples hold a name.
    examples_by_name: BTreeMap<String, Vec<usize>>,
}

/// The literals and the names in a piece of code.
#[derive(Default)]
struct Mentions {
    literals: Vec<Constant>,
    names: BTreeSet<String>,
}

impl Mentions {
    fn of(tokens: TokenStream) -> Mentions {
        let mut mentions = Mentions::default();
        mentions.add(tokens);
        mentions
    }

    fn add(&mut self, tokens: TokenStream) {
        let (mut skips_group, mut follows_minus) = (false, false);
        for token in tokens {
            match &token {
                TokenTree::Group(group) if skips_group && group.delimiter() != Delimiter::Brace => {
                }
                TokenTree::Group(group) => self.add(group.stream()),
                TokenTree::Ident(name) => drop(self.names.insert(name.to_string())),
                TokenTree::Literal(literal) => {
                    let constant = constant(&syn::Lit::new(literal.clone()));
                    let negated = match constant {
                        Some(Constant::Int(number)) if follows_minus => {
                            Some(Constant::Int(number.wrapping_neg()))
                        }
                        Some(Constant::Float(number)) if follows_minus => {
                            Some(Constant::Float(-number))
                        }
                        _ => None,
                    };
                    self.literals.extend(constant.into_iter().chain(negated));
                }
                TokenTree::Punct(_) => {}
            }
            let mark = if let TokenTree::Punct(punct) = &token {
                punct.as_char()
            } else {
                ' '
            };
            follows_minus = mark == '-';
            skips_group = mark == '#'
                || (skips_group && mark == '!')
                || matches!(&token, TokenTree::Ident(name) if MESSAGES.iter().any(|message| name == message));
        }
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
        _ => return None,
    })
}

impl Constants {
    pub fn new(krate: &Crate) -> Constants {
        Constants::with_examples(krate, examples::of(krate, None))
    }

    /// Without those of the test modules whose names start with `prefix`.
    pub fn ignoring(krate: &Crate, prefix: &str) -> Constants {
        Constants::with_examples(krate, examples::of(krate, Some(prefix)))
    }

    fn with_examples(krate: &Crate, mut examples: Vec<Mentions>) -> Constants {
        // Every function's search goes through these, and a long test repeats itself.
        for example in &mut examples {
            let mut seen = BTreeSet::new();
            example
                .literals
                .retain(|literal| seen.insert(format!("{literal:?}")));
        }
        let mut items: BTreeMap<String, Mentions> = BTreeMap::new();
        let mut add = |name: &syn::Ident, value: &syn::Expr| {
            items
                .entry(name.to_string())
                .or_default()
                .add(value.to_token_stream())
        };
        for item in krate.modules.iter().flat_map(|module| &module.items) {
            match item {
                syn::Item::Const(item) => add(&item.ident, &item.expr),
                syn::Item::Static(item) => add(&item.ident, &item.expr),
                syn::Item::Impl(block) => block.items.iter().for_each(|item| {
                    if let syn::ImplItem::Const(item) = item {
                        add(&item.ident, &item.expr);
                    }
                }),
                _ => {}
            }
        }
        let mut examples_by_name: BTreeMap<String, Vec<usize>> = BTreeMap::new();
        for (index, example) in examples.iter().enumerate() {
            for name in &example.names {
                examples_by_name
                    .entry(name.clone())
                    .or_default()
                    .push(index);
            }
        }
        Constants {
            functions: krate
                .functions
                .iter()
                .map(|function| {
                    let mut mentions = Mentions::of(function.block.to_token_stream());
                    function
                        .options
                        .requires
                        .iter()
                        .for_each(|condition| mentions.add(condition.to_token_stream()));
                    mentions
                })
                .collect(),
            call_names: krate
                .functions
                .iter()
                .map(|function| {
                    let of_type = match &function.owner {
                        Owner::Impl(block) => Mentions::of(block.self_ty.to_token_stream()).names,
                        _ => BTreeSet::new(),
                    };
                    std::iter::once(function.sig.ident.to_string())
                        .chain(of_type)
                        .collect()
                })
                .collect(),
            items,
            examples,
            examples_by_name,
        }
    }

    /// Those that bear on a search, the most relevant first. `related` is the target, then its
    /// callees and calling drivers.
    pub fn of(&self, related: &[FunctionId]) -> Vec<Constant> {
        let mut seen = BTreeSet::new();
        let mut is_new = |constant: &&Constant| seen.insert(format!("{constant:?}"));
        let from_code = related
            .iter()
            .flat_map(|function| self.with_named_items(&self.functions[function.0]));
        let mut constants: Vec<Constant> = from_code
            .filter(&mut is_new)
            .take(MOST_FROM_CODE)
            .cloned()
            .collect();

        let names = related
            .iter()
            .flat_map(|function| &self.call_names[function.0]);
        let calling = names
            .filter_map(|name| self.examples_by_name.get(name))
            .flatten()
            .flat_map(|&index| &self.examples[index].literals);
        // A test that calls something else may still show what the crate's text looks like.
        let others = self
            .examples
            .iter()
            .take(MOST_FROM_EXAMPLES)
            .flat_map(|example| &example.literals)
            .filter(|constant| matches!(constant, Constant::Text(_) | Constant::Bytes(_)));
        constants.extend(
            calling
                .chain(others)
                .filter(&mut is_new)
                .take(MOST_FROM_EXAMPLES)
                .cloned(),
        );
        constants
    }

    /// The literals of `code`, then of the constants that it names, and of those that they name.
    fn with_named_items<'a>(&'a self, code: &'a Mentions) -> Vec<&'a Constant> {
        let mut literals: Vec<&Constant> = code.literals.iter().collect();
        let mut visited = BTreeSet::new();
        let mut pending: Vec<&String> = code.names.iter().collect();
        while let Some(name) = pending.pop() {
            if let Some(item) = self.items.get(name)
                && visited.insert(name)
            {
                literals.extend(item.literals.iter().take(MOST_PER_ITEM));
                pending.extend(&item.names);
            }
        }
        literals
    }
}
