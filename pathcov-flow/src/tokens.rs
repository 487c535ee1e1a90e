//! Small questions about tokens, which several passes ask.

use proc_macro2::{Group, Literal, TokenStream, TokenTree};

pub fn is_punct(token: &TokenTree, wanted: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == wanted)
}

/// The last segment of a path, without its arguments.
pub fn last_name(path: &syn::Path) -> String {
    let last = path.segments.last();
    last.map(|last| last.ident.to_string()).unwrap_or_default()
}

/// Only a string literal can hold a line break, and there an escape means the same.
pub fn on_one_line(tokens: TokenStream) -> String {
    fn escape_breaks(tokens: TokenStream) -> TokenStream {
        let tokens = tokens.into_iter().map(|token| match token {
            TokenTree::Group(group) => {
                Group::new(group.delimiter(), escape_breaks(group.stream())).into()
            }
            TokenTree::Literal(literal) if literal.to_string().contains('\n') => {
                TokenTree::Literal(match syn::Lit::new(literal.clone()) {
                    syn::Lit::Str(text) => Literal::string(&text.value()),
                    syn::Lit::ByteStr(bytes) => Literal::byte_string(&bytes.value()),
                    syn::Lit::CStr(text) => Literal::c_string(&text.value()),
                    _ => literal,
                })
            }
            token => token,
        });
        tokens.collect()
    }
    escape_breaks(tokens).to_string()
}
