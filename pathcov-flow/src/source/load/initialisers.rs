//! The initialisers of `static`s and `const`s. One that may run a decision with the program is
//! listed among the functions, so that it and its closures have units.

use proc_macro2::{Delimiter, Group, Span, TokenStream};
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::parse::ParseStream;
use syn::spanned::Spanned;
use syn::visit::Visit;
use syn::{Attribute, Expr, Ident, Stmt, Token};

use super::{ItemContext, Loaded, Loader};
use crate::options::Placement;
use crate::source::{Function, Owner, decision_tokens};
use crate::std_macros::StdMacro;
use crate::tokens::last_name;

/// The macros that declare `static`s whose initialisers run on first use.
pub(crate) const LAZY_STATICS: [&str; 2] = ["thread_local", "lazy_static"];

impl Loader<'_> {
    /// An initialiser that the compiler runs.
    pub(super) fn constant(
        &mut self,
        scope: &ItemContext,
        attrs: &[Attribute],
        name: &Ident,
        value: &Expr,
    ) -> Loaded {
        let parts = deferred(|finder| finder.visit_expr(value)).into_iter();
        let statements = parts.map(|part| match part {
            Expr::Macro(_) => syn::parse_quote!(const { (#part) };),
            closure => Stmt::Expr(closure, Some(Default::default())),
        });
        self.initialiser(scope, attrs, name, value, statements.collect())
    }

    /// Reads a call of one of [`LAZY_STATICS`], and says whether it is one.
    pub(super) fn lazy_statics(&mut self, scope: &ItemContext, call: &syn::Macro) -> Loaded<bool> {
        if !LAZY_STATICS.contains(&last_name(&call.path).as_str()) {
            return Ok(false);
        }
        let statics = call.parse_body_with(statics);
        let Some(statics) = statics.ok().filter(|_| !self.krate.macros.has(call)) else {
            self.opaque_macro(scope, call);
            return Ok(true);
        };
        for (mut attrs, name, value) in statics {
            let mut block = block_at(value.span(), vec![Stmt::Expr(value, None)]);
            self.cfg.strip_block(&mut block);
            if self.cfg.configure(&mut attrs)
                && let [Stmt::Expr(value, _)] = &block.stmts[..]
            {
                self.initialiser(scope, &attrs, &name, value, block.stmts.clone())?;
            }
        }
        Ok(true)
    }

    /// `statements` are the parts of `value` that run with the program.
    fn initialiser(
        &mut self,
        scope: &ItemContext,
        attrs: &[Attribute],
        name: &Ident,
        value: &Expr,
        statements: Vec<Stmt>,
    ) -> Loaded {
        let inner = self.inside(scope, attrs, Placement::Function)?;
        if !inner.is_test && statements.iter().any(may_decide) {
            let whole = name.span().join(value.span()).unwrap_or(name.span());
            let start = attrs.first().map_or(whole, Spanned::span);
            let mut sig: syn::Signature = syn::parse_quote!(fn initialiser());
            sig.ident = name.clone();
            self.krate.functions.push(Function {
                name: (self.names).claim(format!("{}::{}", scope.path, name.unraw())),
                module: scope.module,
                file: scope.file,
                owner: Owner::Free,
                range: start.byte_range().start..whole.byte_range().end,
                region: whole.into(),
                attrs: attrs.to_vec(),
                vis: syn::Visibility::Inherited,
                sig,
                block: block_at(value.span(), statements),
                options: inner.options.clone(),
                is_initialiser: true,
                is_spliced: scope.is_spliced,
            });
        }
        let options = inner.options.for_nested_functions();
        let inner = ItemContext { options, ..inner };
        self.nested_items(&inner, |finder| finder.visit_expr(value))
    }
}

fn may_decide(statement: &Stmt) -> bool {
    let tokens = statement.to_token_stream();
    let calls_macro = tokens.to_string().contains('!');
    calls_macro || !decision_tokens(tokens).is_empty()
}

/// A block that has no braces of its own, and stands at `span`.
fn block_at(span: Span, stmts: Vec<Stmt>) -> syn::Block {
    let mut braces = Group::new(Delimiter::Brace, TokenStream::new());
    braces.set_span(span);
    let brace_token = syn::token::Brace {
        span: braces.delim_span(),
    };
    syn::Block { brace_token, stmts }
}

/// `static NAME: TYPE = VALUE; …`, perhaps with `ref`.
fn statics(input: ParseStream) -> syn::Result<Vec<(Vec<Attribute>, Ident, Expr)>> {
    let mut statics = Vec::new();
    while !input.is_empty() {
        let attrs = input.call(Attribute::parse_outer)?;
        input.parse::<syn::Visibility>()?;
        input.parse::<Token![static]>()?;
        input.parse::<Option<Token![ref]>>()?;
        let name = input.parse()?;
        input.parse::<Token![:]>()?;
        input.parse::<syn::Type>()?;
        input.parse::<Token![=]>()?;
        statics.push((attrs, name, input.parse()?));
        input.parse::<Option<Token![;]>>()?;
    }
    Ok(statics)
}

/// In code that the compiler runs: the outermost closures and `async` blocks, and the macro calls
/// that may make some.
pub(crate) fn deferred(visit: impl FnOnce(&mut Deferred)) -> Vec<Expr> {
    let mut finder = Deferred(Vec::new());
    visit(&mut finder);
    finder.0
}

pub(crate) struct Deferred(Vec<Expr>);

impl Visit<'_> for Deferred {
    fn visit_expr(&mut self, expr: &Expr) {
        match expr {
            Expr::Closure(_) | Expr::Async(_) => self.0.push(expr.clone()),
            _ => syn::visit::visit_expr(self, expr),
        }
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        if StdMacro::named(&last_name(&call.path)) != Some(StdMacro::Constant) {
            let (attrs, mac) = (Vec::new(), call.clone());
            self.0.push(Expr::Macro(syn::ExprMacro { attrs, mac }));
        }
    }

    fn visit_item(&mut self, _: &syn::Item) {}

    fn visit_type(&mut self, _: &syn::Type) {}
}
