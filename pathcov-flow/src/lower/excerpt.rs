//! Where a piece of syntax stands in its file, and its text on one line.

use std::ops::Range;

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::{Block, Expr};

use crate::graph::{Excerpt, Region};
use crate::tokens::is_punct;

/// A piece of the user's code, and its bytes in the file.
pub struct Quote {
    pub range: Range<usize>,
    pub excerpt: Excerpt,
}

/// Quotes `syntax` without its outer attributes, so that reformatting it changes nothing.
pub fn quote(source: &str, syntax: &impl ToTokens) -> Quote {
    let spans = spans(syntax);
    let mut text = String::new();
    let mut end = None;
    for span in &spans {
        let range = span.byte_range();
        let token = &source[range.clone()];
        // The tokens of a doc comment, and the two of a lifetime, share one span.
        if token.starts_with("//") || token.starts_with("/*") || end > Some(range.start) {
            continue;
        }
        let gap = &source[end.unwrap_or(range.start)..range.start];
        let wrapped = gap.contains('\n');
        if wrapped && matches!(token, ")" | "]" | "}") && text.ends_with(',') {
            text.pop();
        }
        let closes_up = matches!(token, "." | "?" | ")" | "]") || text.ends_with(['(', '[']);
        if !(gap.is_empty() || wrapped && closes_up) {
            text.push(' ');
        }
        text.push_str(&token.replace('\r', "").replace('\n', "\\n"));
        end = Some(range.end);
    }
    let whole = enclosing(&spans);
    Quote {
        range: whole.byte_range(),
        excerpt: Excerpt {
            text,
            region: Region::from(whole),
        },
    }
}

/// The span of `syntax` without its outer attributes, which edits leave in front of them.
pub fn span_of(syntax: &impl ToTokens) -> Span {
    enclosing(&spans(syntax))
}

pub fn block_range(block: &Block) -> Range<usize> {
    block.brace_token.span.join().byte_range()
}

/// The bytes of an expression. Those that hold whole blocks are not read through.
pub fn range_of(expr: &Expr) -> Range<usize> {
    match expr {
        Expr::Block(block) if block.label.is_none() => block_range(&block.block),
        Expr::Match(choice) => {
            let end = choice.brace_token.span.close().byte_range().end;
            choice.match_token.span.byte_range().start..end
        }
        _ => span_of(expr).byte_range(),
    }
}

fn enclosing(spans: &[Span]) -> Span {
    let (first, last) = (spans[0], spans[spans.len() - 1]);
    first.join(last).expect("both are in the function's file")
}

/// The span of each token and each delimiter.
fn spans(syntax: &impl ToTokens) -> Vec<Span> {
    fn collect(tokens: impl Iterator<Item = TokenTree>, spans: &mut Vec<Span>) {
        for token in tokens {
            if let TokenTree::Group(group) = token {
                spans.push(group.span_open());
                collect(group.stream().into_iter(), spans);
                spans.push(group.span_close());
            } else {
                spans.push(token.span());
            }
        }
    }
    let mut spans = Vec::new();
    collect(without_attributes(syntax.to_token_stream()), &mut spans);
    // syn prints some parentheses and commas that the source does not have.
    spans.retain(|span| !span.byte_range().is_empty());
    spans
}

fn without_attributes(tokens: TokenStream) -> impl Iterator<Item = TokenTree> {
    let mut tokens = tokens.into_iter().peekable();
    while tokens.next_if(|token| is_punct(token, '#')).is_some() {
        tokens.next();
    }
    tokens
}
