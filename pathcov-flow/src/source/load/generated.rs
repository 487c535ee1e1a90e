//! Macro calls where an item stands: those whose items can be read, and those that hide theirs.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::{Span, TokenStream, TokenTree};
use syn::Attribute;
use syn::spanned::Spanned;

use super::{ItemContext, Loaded, Loader};
use crate::options::Placement;
use crate::source::{Crate, Hidden, ItemCall};
use crate::tokens::{called_macro, last_name, mentions};

/// The bodies of the `macro_rules!` seen so far, by name.
#[derive(Default)]
pub(in crate::source) struct MacroBodies(BTreeMap<String, TokenStream>);

impl MacroBodies {
    pub(super) fn has(&self, call: &syn::Macro) -> bool {
        self.0.contains_key(&last_name(&call.path))
    }

    /// The text of `call`, and of each macro that it leads to.
    pub(super) fn text_behind(&self, call: &syn::Macro) -> String {
        let (tokens, mut opened) = (quote::quote!(#call), BTreeSet::new());
        let mut text = tokens.to_string();
        self.can_produce(&tokens, &mut |word| {
            if let Some((name, body)) = self.0.get_key_value(word)
                && opened.insert(name)
            {
                text += &format!("; {body}");
            }
            false
        });
        text
    }

    /// Whether `wanted` is true of a word in `tokens`, or in a macro that they name.
    fn can_produce(&self, tokens: &TokenStream, wanted: &mut dyn FnMut(&str) -> bool) -> bool {
        let mut pending = vec![tokens.clone()];
        let mut opened = BTreeSet::new();
        while let Some(tokens) = pending.pop() {
            for token in tokens {
                match token {
                    TokenTree::Group(group) => pending.push(group.stream()),
                    TokenTree::Ident(word) => {
                        let word = word.to_string();
                        if wanted(&word) {
                            return true;
                        }
                        if let Some(body) = self.0.get(&word)
                            && opened.insert(word)
                        {
                            pending.push(body.clone());
                        }
                    }
                    _ => {}
                }
            }
        }
        false
    }
}

impl Crate {
    /// The rules of each macro of the crate that is called in `tokens`, or in those rules.
    pub(crate) fn rules_behind(&self, tokens: TokenStream) -> TokenStream {
        let (mut pending, mut opened, mut rules) = (vec![tokens], BTreeSet::new(), Vec::new());
        while let Some(tokens) = pending.pop() {
            let tokens: Vec<TokenTree> = tokens.into_iter().collect();
            for (index, token) in tokens.iter().enumerate() {
                let TokenTree::Group(group) = token else {
                    continue;
                };
                pending.push(group.stream());
                if let Some(name) = called_macro(&tokens[..index])
                    && let Some(body) = self.macros.0.get(&name)
                    && opened.insert(name)
                {
                    pending.push(body.clone());
                    rules.push(body.clone());
                }
            }
        }
        rules.into_iter().collect()
    }

    pub(crate) fn names_attribute(&self, tokens: &TokenStream) -> bool {
        let names: Vec<&str> = self.attribute_names.iter().map(String::as_str).collect();
        mentions(tokens, &names)
    }
}

impl Loader<'_> {
    pub(super) fn item_macro(&mut self, scope: &ItemContext, item: &syn::ItemMacro) -> Loaded {
        if let Some(name) = &item.ident {
            self.krate
                .macros
                .0
                .insert(name.to_string(), item.mac.tokens.clone());
            return Ok(());
        }
        let scope = &ItemContext {
            is_spliced: true,
            ..self.inside(scope, &item.attrs, Placement::Group)?
        };
        if self.lazy_statics(scope, &item.mac)? {
            return Ok(());
        }
        if last_name(&item.mac.path) == "include" {
            return self.include(scope, &item.mac);
        }
        let branch = self.cfg.branch_of(&item.mac);
        let Some(Ok(syn::File { mut items, .. })) = branch.map(syn::parse2) else {
            self.item_call(scope, &item.attrs, &item.mac, item.span());
            return Ok(());
        };
        self.cfg.strip(&mut items);
        self.items(scope, items)
    }

    /// Notes a call that may be expanded. `whole` has its attributes and its `;` too.
    pub(super) fn item_call(
        &mut self,
        scope: &ItemContext,
        attrs: &[Attribute],
        call: &syn::Macro,
        whole: Span,
    ) {
        self.opaque_macro(scope, call);
        if !scope.is_test && !scope.options.skip {
            self.krate.item_calls.push(ItemCall {
                file: scope.file,
                module: scope.module,
                scope: scope.path.clone(),
                is_annotated: scope.options.annotated,
                range: whole.byte_range(),
                attrs: attrs.to_vec(),
                syntax: call.clone(),
            });
        }
    }

    /// Whether the call's own tokens, or a macro that they name, hold the attribute.
    pub(super) fn has_attribute(&self, call: &syn::Macro) -> bool {
        self.krate
            .macros
            .can_produce(&quote::quote!(#call), &mut |word| {
                self.krate.attribute_names.iter().any(|name| name == word)
            })
    }

    /// Notes a call that may generate code.
    pub(super) fn opaque_macro(&mut self, scope: &ItemContext, call: &syn::Macro) {
        let name = last_name(&call.path);
        self.unseen(
            scope,
            call.path.span(),
            format!("the code that `{name}!` generates cannot be seen"),
            scope.options.annotated || self.has_attribute(call),
            Hidden::InMacro(call.clone()),
        );
    }
}
