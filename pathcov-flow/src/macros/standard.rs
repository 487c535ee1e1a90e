//! The macros of `std`, `core` and `alloc`, which are known by name.

use proc_macro2::{TokenStream, TokenTree};
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::{Expr, Ident, Pat, Token};

use super::Ending;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Standard {
    /// Its arguments are expressions, but for the format string at this index.
    Evaluates(Option<usize>, Ending),
    /// It may run its arguments, which get no probes: they are turned into text, or are patterns.
    Quotes,
    /// It runs nothing.
    Constant,
    /// It expands to code that is not at hand.
    Includes,
}

pub fn is_standard_crate(name: &str) -> bool {
    matches!(name, "std" | "core" | "alloc")
}

/// Whether std has a macro of this name.
pub fn is_standard_macro(name: &str) -> bool {
    Standard::named(name).is_some()
}

/// Whether a macro of std is in scope without a `use`. No glob import can shadow such a one.
pub fn is_in_prelude(name: &str) -> bool {
    let needs_import = ["addr_of", "addr_of_mut", "asm", "offset_of", "pin", "ready"];
    is_standard_macro(name) && !needs_import.contains(&name)
}

impl Standard {
    pub fn named(name: &str) -> Option<Standard> {
        use Standard::*;
        Some(match name {
            "format" | "format_args" | "print" | "println" | "eprint" | "eprintln" => {
                Evaluates(Some(0), Ending::Value)
            }
            "write" | "writeln" => Evaluates(Some(1), Ending::Value),
            "vec" | "pin" | "addr_of" | "addr_of_mut" => Evaluates(None, Ending::Value),
            "panic" | "todo" | "unimplemented" => {
                Evaluates(Some(0), Ending::Panic { borrows: true })
            }
            "unreachable" => Evaluates(Some(0), Ending::Unreachable),
            "try" => Evaluates(None, Ending::Try),
            "ready" => Evaluates(None, Ending::Ready),
            "assert"
            | "assert_eq"
            | "assert_ne"
            | "assert_matches"
            | "debug_assert"
            | "debug_assert_eq"
            | "debug_assert_ne"
            | "debug_assert_matches"
            | "matches"
            | "dbg"
            | "cfg_select"
            | "asm" => Quotes,
            "cfg" | "column" | "compile_error" | "concat" | "env" | "file" | "include_bytes"
            | "include_str" | "line" | "module_path" | "offset_of" | "option_env" | "stringify"
            | "thread_local" => Constant,
            _ if name.starts_with("is_") && name.ends_with("_feature_detected") => Constant,
            "include" => Includes,
            _ => return None,
        })
    }
}

/// The expressions that a macro computes, without its format string, and how it then ends.
pub fn evaluated(
    tokens: &TokenStream,
    format_string: Option<usize>,
    ending: Ending,
) -> Option<(Vec<Expr>, Ending)> {
    let Ok(mut arguments) = expressions.parse2(tokens.clone()) else {
        let is_plain = !may_jump(tokens.clone()) && !matches!(ending, Ending::Try | Ending::Ready);
        return is_plain.then(|| (Vec::new(), ending));
    };
    match (format_string.filter(|&at| at < arguments.len()), ending) {
        (Some(at), _) if matches!(arguments[at], Expr::Lit(_) | Expr::Macro(_)) => {
            arguments.remove(at);
        }
        (Some(_), Ending::Panic { .. }) => {
            return Some((arguments, Ending::Panic { borrows: false }));
        }
        (_, Ending::Try | Ending::Ready) if arguments.len() != 1 => return None,
        _ => {}
    }
    Some((arguments, ending))
}

/// The expressions among the arguments of a macro that quotes them.
pub fn quoted(tokens: &TokenStream) -> Option<Vec<Expr>> {
    if !may_jump(tokens.clone()) {
        return Some(Vec::new());
    }
    let as_list = expressions.parse2(tokens.clone());
    as_list
        .or_else(|_| value_and_pattern.parse2(tokens.clone()))
        .ok()
}

/// `a, name = b, …` without the names, or `a; n`.
fn expressions(input: ParseStream) -> syn::Result<Vec<Expr>> {
    let mut expressions = Vec::new();
    while !input.is_empty() {
        if input.peek(Ident::peek_any) && input.peek2(Token![=]) && !input.peek2(Token![==]) {
            input.call(Ident::parse_any)?;
            input.parse::<Token![=]>()?;
        }
        expressions.push(input.parse()?);
        if !input.is_empty() && input.parse::<Option<Token![;]>>()?.is_none() {
            input.parse::<Token![,]>()?;
        }
    }
    Ok(expressions)
}

/// `value, pattern if guard, …` without the pattern.
fn value_and_pattern(input: ParseStream) -> syn::Result<Vec<Expr>> {
    let value = input.parse()?;
    input.parse::<Token![,]>()?;
    Pat::parse_multi_with_leading_vert(input)?;
    if input.parse::<Option<Token![if]>>()?.is_none() {
        input.parse::<Option<Token![,]>>()?;
    }
    Ok([vec![value], expressions(input)?].concat())
}

/// Whether the tokens hold a jump, a `?` or a macro call.
fn may_jump(tokens: TokenStream) -> bool {
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    let calls_macro = tokens.windows(3).any(|window| {
        matches!(window, [TokenTree::Ident(_), TokenTree::Punct(bang), TokenTree::Group(_)]
            if bang.as_char() == '!')
    });
    calls_macro
        || tokens.iter().any(|token| match token {
            TokenTree::Ident(word) => word == "return" || word == "break" || word == "continue",
            TokenTree::Punct(punct) => punct.as_char() == '?',
            TokenTree::Group(group) => may_jump(group.stream()),
            TokenTree::Literal(_) => false,
        })
}
