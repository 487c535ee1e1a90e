//! The tests and other items that a file already has.

use std::collections::HashSet;
use std::ops::Range;

use itertools::Itertools;
use pathcov_flow::source::Cfg;
use pathcov_flow::tokens::{is_punct, spelling};
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::quote;
use syn::parse::Parser;
use syn::spanned::Spanned;

const DECLARING: [&str; 3] = ["enum", "fn", "struct"];

/// An item in a module of written tests or helpers, or a statement in a test.
#[derive(Clone, Debug)]
pub struct SourceItem {
    /// Its bytes, from its first attribute on.
    pub range: Range<usize>,
    /// The function or type that it declares.
    pub name: Option<String>,
    pub is_test: bool,
    /// If it is an inline module: its name, and the bytes between its braces.
    pub module: Option<(String, Range<usize>)>,
    /// The [`spelling`] of the predicate of each `cfg` on it.
    pub guards: Vec<String>,
    /// The [`spelling`] of what follows its attributes.
    pub code: String,
}

impl SourceItem {
    pub fn all_in(text: &str) -> Vec<SourceItem> {
        let tokens: TokenStream = text.parse().unwrap_or_default();
        let tokens = tokens.into_iter().collect_vec();
        let is_within = |token: &TokenTree, next: &TokenTree| match token {
            TokenTree::Group(it) if it.delimiter() == Delimiter::Brace => is_punct(next, ';'),
            _ => !is_punct(token, ';'),
        };
        tokens.chunk_by(is_within).map(SourceItem::new).collect()
    }

    /// The items in these `bytes` of `text`.
    pub fn all_within(text: &str, bytes: Range<usize>) -> Vec<SourceItem> {
        let moved = |range: Range<usize>| range.start + bytes.start..range.end + bytes.start;
        let items = SourceItem::all_in(&text[bytes.clone()]).into_iter();
        let item = |item: SourceItem| SourceItem {
            range: moved(item.range),
            module: item.module.map(|(name, body)| (name, moved(body))),
            ..item
        };
        items.map(item).collect()
    }

    fn new(tokens: &[TokenTree]) -> SourceItem {
        let bytes = |at: usize| tokens[at].span().byte_range();
        let (mut rest, mut is_test, mut guards) = (tokens, false, Vec::new());
        while let [hash, TokenTree::Group(attribute), after @ ..] = rest
            && is_punct(hash, '#')
        {
            is_test |= is_test_attribute(&attribute.stream());
            guards.extend(predicate(attribute.stream()).map(|it| spelling(&it.to_string())));
            rest = after;
        }
        let mut pairs = rest
            .iter()
            .map(TokenTree::to_string)
            .take(4)
            .tuple_windows();
        let module = match rest {
            [.., TokenTree::Ident(word), name, TokenTree::Group(body)] if word == "mod" => {
                let braces = body.span().byte_range();
                Some((name.to_string(), braces.start + 1..braces.end - 1))
            }
            _ => None,
        };
        SourceItem {
            module,
            range: bytes(0).start..bytes(tokens.len() - 1).end,
            name: pairs.find_map(|(word, name)| DECLARING.contains(&&*word).then_some(name)),
            is_test,
            guards,
            code: spelling(&TokenStream::from_iter(rest.to_vec()).to_string()),
        }
    }
}

/// One call in a test, with what sets it up and what is asserted of it.
pub struct WrittenCase {
    pub comment: String,
    pub statements: String,
}

/// The cases of a written `test`, which starts with the comment above it.
pub fn cases_in(test: &str) -> Vec<WrittenCase> {
    let comment_in = |text: &str| {
        let mut lines = text
            .lines()
            .filter_map(|line| line.trim().strip_prefix("// "));
        lines.join(" ")
    };
    let Ok(function) = syn::parse_str::<syn::ItemFn>(test) else {
        return Vec::new();
    };
    let shared = comment_in(&test[..function.span().byte_range().start]);
    let mut comment = String::new();
    let mut end = function.block.brace_token.span.open().byte_range().end;
    let mut cases = Vec::new();
    for statements in paragraphs(&function.block.stmts) {
        let start = statements[0].span().byte_range().start;
        // A row that follows another at once is under the same comment.
        let above = test[end..start].rsplit('\n').skip(1);
        let above = above
            .take_while(|it| it.trim().starts_with("//"))
            .collect_vec();
        if !above.is_empty() || test[end..start].matches('\n').count() > 1 {
            comment = comment_in(&above.into_iter().rev().join("\n"));
        }
        end = statements[statements.len() - 1].span().byte_range().end;
        cases.push(WrittenCase {
            comment: if comment.is_empty() {
                &shared
            } else {
                &comment
            }
            .clone(),
            statements: test[start..end].into(),
        });
    }
    cases
}

/// The statements of each case in a test's `body`. One ends before a blank line or a comment, or is
/// a single assertion.
fn paragraphs(body: &[syn::Stmt]) -> Vec<Vec<&syn::Stmt>> {
    let mut cases: Vec<Vec<&syn::Stmt>> = Vec::new();
    for statement in body.iter().filter(|it| !matches!(it, syn::Stmt::Item(_))) {
        let goes_on = |case: &&mut Vec<&syn::Stmt>| {
            let last = case[case.len() - 1].span().end().line;
            !matches!(case[..], [syn::Stmt::Macro(_)]) && statement.span().start().line <= last + 1
        };
        match cases.last_mut().filter(goes_on) {
            Some(case) => case.push(statement),
            None => cases.push(vec![statement]),
        }
    }
    cases
}

pub struct ExistingTests {
    bodies: HashSet<Vec<String>>,
}

impl ExistingTests {
    pub fn read(file: &str, cfg: &Cfg) -> Self {
        let mut bodies = HashSet::new();
        gather_tests(file.parse().unwrap_or_default(), cfg, &mut bodies);
        ExistingTests { bodies }
    }

    /// Only a test or a case with these very statements is known to assert what they do.
    pub fn has(&self, body: &[String]) -> bool {
        (body.join("\n").parse()).is_ok_and(|it| self.bodies.contains(&words(statements(it))))
    }
}

/// Reads tokens and not syntax, which in an old edition may not parse. A test's body is the first
/// pair of braces after `#[test]`. One that `cfg` leaves out of this build kills nothing in it.
fn gather_tests(tokens: TokenStream, cfg: &Cfg, bodies: &mut HashSet<Vec<String>>) {
    let (mut is_test, mut is_left_out) = (false, false);
    for token in tokens {
        let TokenTree::Group(group) = token else {
            is_left_out &= !matches!(token, TokenTree::Punct(mark) if mark.as_char() == ';');
            continue;
        };
        match (group.delimiter(), group.stream()) {
            (Delimiter::Bracket, attribute) => {
                is_test |= is_test_attribute(&attribute);
                is_left_out |= predicate(attribute).is_some_and(|it| cfg.holds(it) == Some(false));
            }
            (Delimiter::Brace, _) if std::mem::take(&mut is_left_out) => is_test = false,
            (Delimiter::Brace, body) if std::mem::take(&mut is_test) => {
                let all = syn::Block::parse_within
                    .parse2(body.clone())
                    .unwrap_or_default();
                bodies.extend(paragraphs(&all).iter().map(|case| words(quote!(#(#case)*))));
                bodies.insert(words(statements(body)));
            }
            (Delimiter::Brace, items) => gather_tests(items, cfg, bodies),
            _ => {}
        }
    }
}

fn is_test_attribute(attribute: &TokenStream) -> bool {
    let text = attribute.to_string();
    text == "test" || text.starts_with("tokio :: test")
}

/// That of an attribute which is a `cfg`.
fn predicate(attribute: TokenStream) -> Option<TokenStream> {
    match attribute.into_iter().collect_tuple()? {
        (TokenTree::Ident(name), TokenTree::Group(inside)) if name == "cfg" => {
            Some(inside.stream())
        }
        _ => None,
    }
}

/// A test's `body` without its imports and helpers, and without an `in_own_process` around the rest.
pub(super) fn statements(body: TokenStream) -> TokenStream {
    let Ok(all) = syn::Block::parse_within.parse2(body.clone()) else {
        return body;
    };
    let all = all
        .iter()
        .filter(|it| !matches!(it, syn::Stmt::Item(_)))
        .collect_vec();
    if let [syn::Stmt::Expr(syn::Expr::Call(call), _)] = all[..]
        && crate::tokens::source(&call.func) == "in_own_process"
        && let Some(syn::Expr::Closure(closure)) = call.args.first()
        && let syn::Expr::Block(syn::ExprBlock { block, .. }) = &*closure.body
    {
        let inner = &block.stmts;
        return statements(quote!(#(#inner)*));
    }
    quote!(#(#all)*)
}

/// The tokens, without the braces, commas and semicolons that rustfmt may add or take away.
fn words(tokens: TokenStream) -> Vec<String> {
    let spell = |token| match token {
        TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => words(group.stream()),
        TokenTree::Group(group) => vec![format!("({})", words(group.stream()).join(" "))],
        TokenTree::Punct(mark) if matches!(mark.as_char(), ',' | ';') => Vec::new(),
        other => vec![other.to_string()],
    };
    tokens.into_iter().flat_map(spell).collect()
}
