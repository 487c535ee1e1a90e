//! What gives a macro its name: `macro_rules!` items, and `use` items.

use std::cell::OnceCell;
use std::rc::Rc;

use itertools::Itertools;
use proc_macro2::{TokenStream, TokenTree};
use syn::ext::IdentExt;
use syn::{Ident, UseTree};

use super::rules::Rules;
use super::standard::Standard;

/// What a macro's name stands for.
#[derive(Clone)]
pub enum Meaning {
    Standard(Standard),
    /// One of these. There are several where `cfg` options that are not at hand choose.
    Rules(Vec<Rc<Definition>>),
    /// A procedural macro, or one of a crate that cannot be read.
    Opaque,
}

impl Meaning {
    pub fn standard(name: &str) -> Option<Meaning> {
        Standard::named(name).map(Meaning::Standard)
    }

    /// The last of `in_order` that is sure to be compiled, or any after it.
    pub fn latest<'a>(
        in_order: impl DoubleEndedIterator<Item = &'a Rc<Definition>>,
    ) -> Option<Meaning> {
        Meaning::one_of(
            in_order
                .rev()
                .take_while_inclusive(|found| found.is_wrapped),
        )
    }

    pub fn one_of<'a>(found: impl IntoIterator<Item = &'a Rc<Definition>>) -> Option<Meaning> {
        let found: Vec<_> = found.into_iter().cloned().collect();
        (!found.is_empty()).then_some(Meaning::Rules(found))
    }
}

pub struct Definition {
    pub name: String,
    /// The dependency that holds it, unless the crate itself does.
    pub home: Option<usize>,
    /// It has `#[macro_export]`.
    pub is_exported: bool,
    /// It stands in a macro call, which may put a `cfg` on it.
    is_wrapped: bool,
    tokens: TokenStream,
    rules: OnceCell<Option<Rules>>,
}

impl Definition {
    /// The macros that an item defines. A call such as `cfg_if!` may hold some.
    pub fn in_item(item: &syn::ItemMacro) -> Vec<Rc<Definition>> {
        Definition::in_tokens(quote::quote!(#item), None)
    }

    /// Every `macro_rules!` among the tokens, at any depth, but not those in another's rules.
    pub fn in_tokens(tokens: TokenStream, home: Option<usize>) -> Vec<Rc<Definition>> {
        Definition::scan(tokens, home, false)
    }

    fn scan(tokens: TokenStream, home: Option<usize>, is_wrapped: bool) -> Vec<Rc<Definition>> {
        let tokens: Vec<TokenTree> = tokens.into_iter().collect();
        let mut found = Vec::new();
        for (index, token) in tokens.iter().enumerate() {
            let TokenTree::Group(group) = token else {
                continue;
            };
            match &tokens[..index] {
                [
                    before @ ..,
                    TokenTree::Ident(keyword),
                    TokenTree::Punct(_),
                    TokenTree::Ident(name),
                ] if keyword == "macro_rules" => {
                    found.push(Rc::new(Definition {
                        name: name_of(name),
                        home,
                        is_exported: ends_with_attribute(before, "macro_export"),
                        is_wrapped,
                        tokens: group.stream(),
                        rules: OnceCell::new(),
                    }));
                }
                _ => found.extend(Definition::scan(group.stream(), home, true)),
            }
        }
        found
    }

    /// `None` if they are malformed.
    pub fn rules(&self) -> Option<&Rules> {
        let parse = || Rules::parse(self.tokens.clone(), self.home);
        self.rules.get_or_init(parse).as_ref()
    }
}

/// Whether one of the attributes that end `tokens` is `name`, or applies it through `cfg_attr`.
pub fn ends_with_attribute(mut tokens: &[TokenTree], name: &str) -> bool {
    fn mentions(tokens: TokenStream, name: &str) -> bool {
        tokens.into_iter().any(|token| match token {
            TokenTree::Ident(word) => word == name,
            TokenTree::Group(group) => mentions(group.stream(), name),
            _ => false,
        })
    }
    while let [
        before @ ..,
        TokenTree::Punct(pound),
        TokenTree::Group(attribute),
    ] = tokens
        && pound.as_char() == '#'
    {
        if mentions(attribute.stream(), name) {
            return true;
        }
        tokens = before;
    }
    false
}

/// One leaf of a `use` item.
#[derive(Clone)]
pub struct Import {
    /// The name that it binds, or `None` for a glob.
    pub name: Option<String>,
    pub path: Vec<String>,
}

impl Import {
    pub fn in_tree(tree: &UseTree) -> Vec<Import> {
        let leaf = |original: &Ident, name: &Ident| Import {
            name: Some(name_of(name)),
            path: vec![name_of(original)],
        };
        match tree {
            UseTree::Name(used) => vec![leaf(&used.ident, &used.ident)],
            UseTree::Rename(used) => vec![leaf(&used.ident, &used.rename)],
            UseTree::Glob(_) => vec![Import {
                name: None,
                path: Vec::new(),
            }],
            UseTree::Group(group) => group.items.iter().flat_map(Import::in_tree).collect(),
            UseTree::Path(step) => {
                let mut imports = Import::in_tree(&step.tree);
                for import in &mut imports {
                    import.path.retain(|segment| segment != "self");
                    import.path.insert(0, name_of(&step.ident));
                    if import.binds("self") {
                        import.name = Some(name_of(&step.ident));
                    }
                }
                imports
            }
        }
    }

    pub fn binds(&self, name: &str) -> bool {
        self.name.as_deref() == Some(name)
    }
}

pub fn name_of(ident: &Ident) -> String {
    ident.unraw().to_string()
}
