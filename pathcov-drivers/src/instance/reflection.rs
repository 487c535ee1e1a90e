//! Whether generic code can learn more of a type than its bounds say.
//!
//! If it cannot, what is proved with a stand-in holds for every type. This errs towards "it can".

use std::collections::{BTreeSet, HashMap};

use pathcov_flow::source::FunctionId;
use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;

use crate::index::Index;
use crate::names::{Def, ModuleId, Namespace, ROOT, name};
use crate::tokens::flatten;
use crate::types::lower::param_names;
use crate::types::{Head, Ty};

/// A name that has one of these in it may ask for a type's size, identity or address, or may do
/// something else when the type has no size, as sorting does.
const REVEALING_PARTS: &[&str] = &[
    "addr",
    "align_",
    "as_slices",
    "discriminant",
    "downcast",
    "needs_drop",
    "offset",
    "ptr",
    "select_nth",
    "size_of",
    "sort",
    "transmute",
    "try_reserve",
    "type_id",
    "type_name",
];

/// `Rc` and `Arc` compare by address when they can, and a raw pointer starts with `const` or `mut`.
const REVEALING_NAMES: &[&str] = &[
    "Any",
    "Arc",
    "Layout",
    "NonNull",
    "Rc",
    "TypeId",
    "capacity",
    "fuse",
    "include",
    "spare_capacity_mut",
    "unsafe",
];

/// What one piece of code says.
struct Reading {
    words: BTreeSet<String>,
    /// Something in it that may reveal a type.
    revelation: Option<String>,
}

/// The generic code of a crate, read once.
pub struct Reflection {
    /// Generic functions, macros and the constants of generic types, by their names.
    by_name: HashMap<String, Vec<usize>>,
    /// Trait impls, which can run without being named.
    implicit: Vec<usize>,
    readings: Vec<Reading>,
    of_function: HashMap<FunctionId, usize>,
}

impl Reflection {
    pub fn new(index: &Index) -> Reflection {
        let mut all = Reflection {
            by_name: HashMap::new(),
            implicit: Vec::new(),
            readings: Vec::new(),
            of_function: HashMap::new(),
        };
        let own = (0..index.krate.functions.len())
            .map(FunctionId)
            .zip(&index.functions);
        for (id, (function, signature)) in
            own.filter(|(_, (_, signature))| !signature.params.is_empty())
        {
            let mut tokens = function.sig.to_token_stream();
            function.block.to_tokens(&mut tokens);
            let position = all.add(&signature.name, read(index, index.body_of(id), tokens));
            all.of_function.insert(id, position);
            all.implicit.extend(
                signature
                    .bound
                    .as_ref()
                    .filter(|bound| matches!(bound.head, Head::External(_)))
                    .map(|_| position),
            );
        }
        for (module, source) in (0..).map(ModuleId).zip(&index.krate.modules) {
            for item in &source.items {
                all.add_item(index, module, item);
            }
        }
        all
    }

    /// What in `function`, or in the generic code that it may run, could tell types apart.
    pub fn revelation(&self, index: &Index, function: FunctionId) -> Option<String> {
        let signature = &index.functions[function.0].1;
        let inputs = signature.inputs.iter().map(|input| &input.ty);
        let mut generic = inputs
            .chain(&signature.self_ty)
            .chain([&signature.output])
            .filter(|ty| ty.is_generic());
        if !generic.all(|ty| index.all_within(ty, |part| !hides_code(index, part)) == Some(true)) {
            return Some("a type of another crate".to_owned());
        }
        let mut pending: Vec<usize> = self
            .implicit
            .iter()
            .chain(self.of_function.get(&function))
            .copied()
            .collect();
        let mut seen = BTreeSet::new();
        while let Some(position) = pending.pop() {
            if seen.insert(position) {
                let reading = &self.readings[position];
                if reading.revelation.is_some() {
                    return reading.revelation.clone();
                }
                pending.extend(
                    reading
                        .words
                        .iter()
                        .filter_map(|word| self.by_name.get(word))
                        .flatten(),
                );
            }
        }
        None
    }

    fn add(&mut self, name: &str, reading: Reading) -> usize {
        self.by_name
            .entry(name.to_owned())
            .or_default()
            .push(self.readings.len());
        self.readings.push(reading);
        self.readings.len() - 1
    }

    /// Reads the generic code in `item` that is not a function of the crate.
    fn add_item(&mut self, index: &Index, module: ModuleId, item: &syn::Item) {
        let mut add = |ident: &syn::Ident, syntax: &dyn ToTokens| {
            self.add(&name(ident), read(index, module, syntax.to_token_stream()))
        };
        match item {
            syn::Item::Macro(syn::ItemMacro {
                ident: Some(ident),
                mac,
                ..
            }) => _ = add(ident, &mac.tokens),
            // A macro may write any function or impl.
            syn::Item::Macro(call) => {
                self.add_implicit(read(index, module, call.mac.to_token_stream()))
            }
            syn::Item::Impl(block) if param_names(&block.generics).next().is_some() => {
                for member in &block.items {
                    match member {
                        syn::ImplItem::Const(constant) => drop(self.add(
                            &name(&constant.ident),
                            read(index, module, constant.expr.to_token_stream()),
                        )),
                        syn::ImplItem::Macro(call) => {
                            self.add_implicit(read(index, module, call.mac.to_token_stream()))
                        }
                        _ => {}
                    }
                }
            }
            syn::Item::Trait(declared) => {
                for member in &declared.items {
                    if let syn::TraitItem::Const(constant) = member {
                        add(&constant.ident, constant);
                    }
                }
            }
            // So that a name leads on to what it stands for, or to the types of its fields.
            syn::Item::Type(alias) => _ = add(&alias.ident, alias),
            syn::Item::Struct(declared) if param_names(&declared.generics).next().is_some() => {
                _ = add(&declared.ident, &declared.fields)
            }
            syn::Item::Enum(declared) if param_names(&declared.generics).next().is_some() => {
                _ = add(&declared.ident, &declared.variants)
            }
            _ => {}
        }
    }

    fn add_implicit(&mut self, reading: Reading) {
        self.implicit.push(self.readings.len());
        self.readings.push(reading);
    }
}

fn read(index: &Index, module: ModuleId, tokens: TokenStream) -> Reading {
    let mut reading = Reading {
        words: BTreeSet::new(),
        revelation: None,
    };
    let tokens: Vec<TokenTree> = flatten(tokens).collect();
    let is_punct = |position: usize, wanted| matches!(tokens.get(position), Some(TokenTree::Punct(punct)) if punct.as_char() == wanted);
    for (position, token) in tokens.iter().enumerate() {
        let TokenTree::Ident(ident) = token else {
            continue;
        };
        let (mut word, before) = (name(ident), position.wrapping_sub(1));
        let is_pointer = (is_punct(before, '*') || is_punct(before, '&') && word == "raw")
            && matches!(word.as_str(), "const" | "mut" | "raw");
        let starts_path = is_punct(position + 1, ':')
            && is_punct(position + 2, ':')
            && !matches!(tokens.get(position.wrapping_sub(3)), Some(TokenTree::Ident(_)) if is_punct(before, ':') && is_punct(before - 1, ':'));
        let def = [Namespace::Type, Namespace::Value]
            .into_iter()
            .find_map(|namespace| index.names.in_scope(module, &word, namespace));
        let is_foreign = match &def {
            Some(def) => is_foreign(index, def),
            None => starts_path && word.starts_with(char::is_lowercase) && !is_own_root(&word),
        };
        // It may have been imported under another name.
        match &def {
            Some(Def::Item(item)) => word.clone_from(&index.names.item(*item).name),
            Some(Def::External(path)) => {
                word = crate::names::standard::last_segment(path).to_owned()
            }
            _ => {}
        }
        if is_pointer
            || is_foreign
            || REVEALING_NAMES.contains(&word.as_str())
            || REVEALING_PARTS.iter().any(|part| word.contains(part))
        {
            reading
                .revelation
                .get_or_insert_with(|| format!("`{}{word}`", if is_pointer { "*" } else { "" }));
        }
        reading.words.extend([word, name(ident)]);
    }
    // A trait of another crate adds methods to any type without being named.
    if index
        .names
        .ancestors(module)
        .take_while(|&scope| scope != index.names.named(module))
        .chain([index.names.named(module)])
        .any(|scope| imports_foreign(index, scope))
    {
        reading
            .revelation
            .get_or_insert_with(|| "what its module imports from another crate".to_owned());
    }
    reading
}

fn is_own_root(word: &str) -> bool {
    matches!(
        word,
        "alloc" | "core" | "crate" | "self" | "std" | "super" | "pathcov"
    ) || Ty::primitive(word).is_some()
}

fn imports_foreign(index: &Index, module: ModuleId) -> bool {
    index
        .names
        .imports(module)
        .iter()
        .any(|def| is_foreign(index, def))
}

fn is_foreign(index: &Index, def: &Def) -> bool {
    match def {
        Def::External(path) => !is_own_root(path.split(':').next().unwrap_or(path)),
        Def::Module(module) => index.names.module(*module).root != ROOT,
        Def::Item(item) | Def::Variant(item, _) => {
            index.names.module(index.names.item(*item).module).root != ROOT
        }
    }
}

/// Whether a generic type brings code that is not read here.
fn hides_code(index: &Index, ty: &Ty) -> bool {
    match &ty.head {
        Head::External(_) => {
            ty.is_generic() && (ty.std_path().is_none() || REVEALING_NAMES.contains(&ty.std_name()))
        }
        Head::Item(item) => ty.is_generic() && is_foreign(index, &Def::Item(*item)),
        head => matches!(head, Head::Unknown(_)),
    }
}
