//! Which of a crate's functions may call which, judged by names.

use std::collections::{BTreeSet, HashMap, VecDeque};

use pathcov_flow::source::FunctionId;
use proc_macro2::TokenTree;
use quote::ToTokens;

use crate::index::Index;
use crate::names::{Def, ItemId, ModuleId, Namespace, name};
use crate::tokens::flatten;
use crate::types::Head;
use crate::types::signature::Signature;

/// With more methods of one name than this, a call is taken to be to a type that the caller names.
const MAX_NAMESAKES: usize = 3;

pub struct CallGraph {
    callees: Vec<Vec<FunctionId>>,
    callers: Vec<Vec<FunctionId>>,
}

/// A name in a body, with what stands before it.
struct Mention {
    /// `a::b::name`, or only the name of a method.
    path: Vec<String>,
    is_method: bool,
    is_on_self: bool,
}

impl CallGraph {
    pub fn new(index: &Index) -> CallGraph {
        let functions = &index.functions[..index.krate.functions.len()];
        let mut by_name: HashMap<&str, Vec<FunctionId>> = HashMap::new();
        let mut by_item = HashMap::new();
        // Operators, `?`, `for`, `{}` and drops call these without naming them.
        let mut implicit: HashMap<&str, Vec<FunctionId>> = HashMap::new();
        for (id, (_, signature)) in (0..).map(FunctionId).zip(functions) {
            by_item.extend(signature.item.map(|item| (item, id)));
            if signature.self_ty.is_some() {
                by_name.entry(&signature.name).or_default().push(id);
            }
            if let Some(owner) =
                owner_name(index, signature).filter(|_| !signature.std_trait().is_empty())
            {
                implicit.entry(owner).or_default().push(id);
            }
        }
        let mut graph = CallGraph {
            callees: Vec::new(),
            callers: vec![Vec::new(); functions.len()],
        };
        let mut unnamed = Vec::new();
        for (id, (function, signature)) in (0..).map(FunctionId).zip(functions) {
            let mentions = mentions(&function.block);
            let words = flatten(function.sig.to_token_stream()).map(|token| token.to_string());
            let words: BTreeSet<String> = words
                .chain(mentions.iter().flat_map(|mention| mention.path.clone()))
                .collect();
            let resolver = Resolver {
                index,
                by_name: &by_name,
                by_item: &by_item,
                caller: signature,
                body: index.body_of(id),
                words: &words,
            };
            let mut seen = BTreeSet::from([id]);
            let named = mentions
                .iter()
                .flat_map(|mention| resolver.resolve(mention))
                .filter(|&callee| seen.insert(callee));
            let callees: Vec<FunctionId> = named.collect();
            callees
                .iter()
                .for_each(|callee| graph.callers[callee.0].push(id));
            graph.callees.push(callees);
            let implied = words
                .iter()
                .filter_map(|word| implicit.get(word.as_str()))
                .flatten();
            unnamed.extend(
                implied
                    .filter(|&&callee| seen.insert(callee))
                    .map(|&callee| (id, callee)),
            );
        }
        for (caller, callee) in unnamed {
            graph.callers[callee.0].push(caller);
            graph.callees[caller.0].push(callee);
        }
        graph
    }

    /// Directly or not, nearest first.
    pub fn callees(&self, function: FunctionId) -> impl Iterator<Item = FunctionId> {
        nearest_first(&self.callees, function)
    }

    pub fn direct_callees(&self, function: FunctionId) -> &[FunctionId] {
        &self.callees[function.0]
    }

    /// Directly or not, nearest first.
    pub fn callers(&self, function: FunctionId) -> impl Iterator<Item = FunctionId> {
        nearest_first(&self.callers, function)
    }
}

fn nearest_first(edges: &[Vec<FunctionId>], start: FunctionId) -> impl Iterator<Item = FunctionId> {
    let mut seen = BTreeSet::from([start]);
    let mut queue = VecDeque::from([edges[start.0].iter()]);
    std::iter::from_fn(move || {
        loop {
            match queue.front_mut()?.next() {
                Some(&next) if seen.insert(next) => {
                    queue.push_back(edges[next.0].iter());
                    return Some(next);
                }
                Some(_) => {}
                None => drop(queue.pop_front()),
            }
        }
    })
}

struct Resolver<'a> {
    index: &'a Index<'a>,
    by_name: &'a HashMap<&'a str, Vec<FunctionId>>,
    by_item: &'a HashMap<ItemId, FunctionId>,
    caller: &'a Signature,
    body: ModuleId,
    /// Every name in the caller.
    words: &'a BTreeSet<String>,
}

impl Resolver<'_> {
    fn resolve(&self, mention: &Mention) -> Vec<FunctionId> {
        let Some((name, qualifiers)) = mention.path.split_last() else {
            return Vec::new();
        };
        if !mention.is_method
            && let Some((Def::Item(item), used)) =
                self.index
                    .names
                    .resolve(self.body, false, &mention.path, Namespace::Value)
            && used == mention.path.len()
        {
            return Vec::from_iter(self.by_item.get(&item).copied());
        }
        let signature = |id: FunctionId| &self.index.functions[id.0].1;
        let namesakes = self
            .by_name
            .get(name.as_str())
            .map_or(&[][..], Vec::as_slice);
        let owned_by = |owner: Option<&str>| {
            let matching = namesakes
                .iter()
                .filter(|&&id| owner.is_some() && owner_name(self.index, signature(id)) == owner);
            matching.copied().collect::<Vec<_>>()
        };
        let own = owner_name(self.index, self.caller);
        let exact = match qualifiers.last().map(String::as_str) {
            None if !mention.is_method => return Vec::new(),
            None => owned_by(own.filter(|_| mention.is_on_self)),
            Some("Self") => owned_by(own),
            qualifier => owned_by(qualifier),
        };
        if !exact.is_empty() {
            return exact;
        }
        let is_likely = |callee: &Signature| {
            let is_named =
                owner_name(self.index, callee).is_some_and(|owner| self.words.contains(owner));
            namesakes.len() <= MAX_NAMESAKES
                || is_named
                || callee.module == self.caller.module && namesakes.len() <= MAX_NAMESAKES.pow(3)
        };
        let fits = |callee: &Signature| {
            if mention.is_method {
                callee.has_receiver
            } else {
                matches!(
                    callee.bound,
                    Some(crate::types::Ty {
                        head: Head::Item(_),
                        ..
                    })
                )
            }
        };
        namesakes
            .iter()
            .copied()
            .filter(|&id| fits(signature(id)) && is_likely(signature(id)))
            .collect()
    }
}

fn owner_name<'a>(index: &'a Index, signature: &Signature) -> Option<&'a str> {
    match signature.self_ty.as_ref()?.referent().head {
        Head::Item(item) => Some(&index.names.item(item).name),
        _ => None,
    }
}

/// Read from tokens, so that the arguments of macros count too.
fn mentions(block: &syn::Block) -> Vec<Mention> {
    let mut mentions: Vec<Mention> = Vec::new();
    let mut punctuation = String::new();
    for token in flatten(block.to_token_stream()) {
        match token {
            TokenTree::Punct(punct) => punctuation.push(punct.as_char()),
            TokenTree::Ident(ident) => {
                let before = std::mem::take(&mut punctuation);
                match mentions.last_mut() {
                    Some(last) if before == "::" => last.path.push(name(&ident)),
                    last => {
                        let is_method = before.ends_with('.') && !before.ends_with("..")
                            || before.ends_with(">::");
                        let is_on_self = last.is_some_and(|last| last.path == ["self"]);
                        mentions.push(Mention {
                            path: vec![name(&ident)],
                            is_method,
                            is_on_self,
                        });
                    }
                }
            }
            _ => punctuation.clear(),
        }
    }
    mentions
}
