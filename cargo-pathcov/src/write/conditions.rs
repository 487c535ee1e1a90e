//! The `cfg` that a test needs, so that `cargo test` still passes with other features.
//!
//! A test depends on the functions that it runs, and on the items that it or they name. Each `cfg`
//! on, around or in one of those may change whether it compiles or what it sees. So the test is
//! kept to the builds in which all of them are as they are now.

mod scan;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;
use std::rc::Rc;

use itertools::Itertools;
use pathcov_drivers::Planner;
use pathcov_flow::lower::Unit;
use pathcov_flow::source::{Cfg, Crate, FileId, FunctionId, ModuleId, Owner};
use quote::ToTokens;
use syn::Item;
use syn::spanned::Spanned;

use super::home::declaration;
use super::label::{identifiers, type_name};
use crate::instrument::for_tests;
use crate::project::Member;
use scan::{ASSERTED_BY, Condition};

const SINGLE_VALUED: [&str; 4] = [
    "target_arch",
    "target_endian",
    "target_os",
    "target_pointer_width",
];

/// Where something is declared.
#[derive(Clone)]
struct Site {
    module: ModuleId,
    file: FileId,
    range: Range<usize>,
}

/// One function, as a test depends on it.
struct Node {
    /// What its runs are recorded under, if they all are.
    key: Option<u64>,
    predicates: BTreeSet<String>,
    callees: Vec<FunctionId>,
}

/// What a test's predicates follow from, once it is known which functions it runs.
#[derive(Default)]
pub struct Needs {
    /// Those of the items that it names.
    own: BTreeSet<String>,
    /// Those that hold wherever its module exists.
    granted: BTreeSet<String>,
    called: Vec<FunctionId>,
    /// All that it may run.
    nodes: BTreeMap<FunctionId, Rc<Node>>,
}

impl Needs {
    /// The predicates of a test that ran the units with these keys.
    pub fn given(&self, ran: &BTreeSet<u64>) -> Vec<String> {
        let has_run = |id: &FunctionId| self.nodes[id].key.map(|key| ran.contains(&key));
        let recorded = self.nodes.keys().filter(|id| has_run(id) == Some(true));
        let mut pending = self.called.iter().chain(recorded).collect_vec();
        let (mut seen, mut needed) = (BTreeSet::new(), self.own.clone());
        while let Some(id) = pending.pop() {
            if has_run(id) != Some(false) && seen.insert(id) {
                needed.extend(self.nodes[id].predicates.iter().cloned());
                pending.extend(&self.nodes[id].callees);
            }
        }
        // An option with one value rules out its others by itself.
        let is_implied = |predicate: &str| {
            SINGLE_VALUED.iter().any(|option| {
                predicate.starts_with(&format!("not({option} = "))
                    && needed
                        .iter()
                        .any(|other| other.starts_with(&format!("{option} = ")))
            })
        };
        let kept = needed
            .difference(&self.granted)
            .filter(|predicate| !is_implied(predicate));
        kept.cloned().collect()
    }
}

pub struct Conditions<'a> {
    /// For each function whose every run is recorded, the key that it is recorded under.
    keys: BTreeMap<FunctionId, u64>,
    krate: &'a Crate,
    /// For each file.
    conditions: Vec<Vec<Condition>>,
    /// The types, variants, constants and macros, by name. A variant's is `Enum::Variant`, and an
    /// import's has its module's number before it.
    items: HashMap<String, Vec<Site>>,
    functions: HashMap<String, Vec<FunctionId>>,
    nodes: BTreeMap<FunctionId, Rc<Node>>,
}

impl<'a> Conditions<'a> {
    pub fn new(
        Member {
            subject, survey, ..
        }: &'a Member,
    ) -> Self {
        let is_recorded = |unit: &&Unit| {
            let function = &subject.krate.functions[unit.function.0];
            !unit.is_closure
                && function.options.requires.is_empty()
                && function.sig.constness.is_none()
                && function.sig.asyncness.is_none()
                && !subject.record.unprobed.contains_key(&function.name)
        };
        let units = survey
            .measured
            .iter()
            .map(|&unit| &survey.units[unit])
            .filter(is_recorded);
        let keys = units.map(|unit| (unit.function, for_tests::key(&subject.record, unit)));
        let (krate, cfg) = (&subject.krate, Cfg::parse(&subject.record.cfg));
        let functions = krate.functions.iter().zip(0..);
        let functions =
            functions.map(|(function, id)| (function.sig.ident.to_string(), FunctionId(id)));
        Conditions {
            keys: keys.collect(),
            krate,
            conditions: krate
                .files
                .iter()
                .map(|file| scan::file(&file.text, &cfg))
                .collect(),
            items: items(krate).into_iter().into_group_map(),
            functions: functions.into_group_map(),
            nodes: BTreeMap::new(),
        }
    }

    /// The predicates for a test with this `body`, which runs `target` by calling `entry`.
    pub fn needs(
        &mut self,
        planner: &Planner,
        entry: FunctionId,
        target: FunctionId,
        body: &[String],
    ) -> Needs {
        if self.conditions.iter().all(Vec::is_empty) {
            return Needs::default();
        }
        let body = body.join(" ");
        let words: BTreeSet<&str> = identifiers(&body).collect();
        let named = words
            .iter()
            .filter_map(|&word| self.functions.get(word))
            .flatten();
        let named = named.copied().filter(|&id| self.may_be_meant(id, &words));
        let called = named.chain([entry, target]).unique().collect_vec();
        let run = called
            .iter()
            .flat_map(|&id| planner.callees(id).into_iter().chain([id]));
        let home = self.krate.functions[entry.0].module;
        Needs {
            own: self.of_names(&body, home),
            granted: self.of_module(home),
            nodes: run.map(|id| (id, self.node(planner, id))).collect(),
            called,
        }
    }

    /// A method is taken to be called only if its type is named too.
    fn may_be_meant(&self, id: FunctionId, words: &BTreeSet<&str>) -> bool {
        let Owner::Impl(block) = &self.krate.functions[id.0].owner else {
            return true;
        };
        type_name(&block.self_ty).is_none_or(|name| words.contains(name.as_str()))
    }

    fn node(&mut self, planner: &Planner, id: FunctionId) -> Rc<Node> {
        if !self.nodes.contains_key(&id) {
            let function = &self.krate.functions[id.0];
            let (module, file, range) = (function.module, function.file, function.range.clone());
            let mut predicates =
                self.of_names(&self.krate.files[file.0].text[range.clone()], module);
            predicates.extend(self.of_site(&Site {
                module,
                file,
                range,
            }));
            let (key, callees) = (
                self.keys.get(&id).copied(),
                planner.direct_callees(id).to_vec(),
            );
            self.nodes.insert(
                id,
                Rc::new(Node {
                    key,
                    predicates,
                    callees,
                }),
            );
        }
        self.nodes[&id].clone()
    }

    fn of_names(&self, source: &str, module: ModuleId) -> BTreeSet<String> {
        let words = identifiers(source).collect_vec();
        let variants = words
            .iter()
            .tuple_windows()
            .map(|(owner, name)| format!("{owner}::{name}"));
        let names = words
            .iter()
            .map(|word| word.to_string())
            .chain(variants)
            .chain(words.iter().map(|word| format!("{} {word}", module.0)))
            .unique();
        let sites = names.filter_map(|name| self.items.get(&name)).flatten();
        sites.flat_map(|site| self.of_site(site)).collect()
    }

    fn of_site(&self, site: &Site) -> BTreeSet<String> {
        let mut predicates = self.of_module(site.module);
        predicates.extend(self.touching(site.file, site.range.clone()));
        predicates
    }

    /// What must hold for the module to exist.
    fn of_module(&self, id: ModuleId) -> BTreeSet<String> {
        let module = &self.krate.modules[id.0];
        let whole = 0..self.krate.files[module.file.0].text.len();
        let of_file = self.conditions[module.file.0]
            .iter()
            .filter(|condition| condition.governs == whole);
        let mut predicates: BTreeSet<_> = of_file
            .map(|condition| condition.predicate.clone())
            .collect();
        if let Some(parent) = module.parent {
            predicates.extend(self.of_module(parent));
            let parent = &self.krate.modules[parent.0];
            if let Some(item) = module
                .name
                .as_ref()
                .and_then(|name| declaration(parent, name))
            {
                predicates.extend(self.touching(parent.file, item.ident.span().byte_range()));
            }
        }
        predicates
    }

    fn touching(&self, file: FileId, range: Range<usize>) -> impl Iterator<Item = String> {
        let conditions = self.conditions[file.0].iter();
        conditions
            .filter(move |Condition { governs, .. }| {
                governs.start < range.end && range.start < governs.end
            })
            .map(|condition| condition.predicate.clone())
    }
}

fn items(krate: &Crate) -> Vec<(String, Site)> {
    let mut items = Vec::new();
    for (index, module) in krate.modules.iter().enumerate() {
        let mut add = |name: String, span: proc_macro2::Span| {
            let (file, range) = (module.file, span.byte_range());
            items.push((
                name,
                Site {
                    module: ModuleId(index),
                    file,
                    range,
                },
            ));
        };
        for item in &module.items {
            match item {
                // One variant's `cfg` is nothing to those who name another.
                Item::Enum(item) => {
                    add(item.ident.to_string(), item.ident.span());
                    for variant in &item.variants {
                        add(format!("{}::{}", item.ident, variant.ident), variant.span());
                    }
                }
                Item::Struct(syn::ItemStruct { ident, .. })
                | Item::Type(syn::ItemType { ident, .. })
                | Item::Const(syn::ItemConst { ident, .. })
                | Item::Static(syn::ItemStatic { ident, .. })
                | Item::Macro(syn::ItemMacro {
                    ident: Some(ident), ..
                }) => add(ident.to_string(), item.span()),
                Item::Use(item) => {
                    // The start of a path, such as `std`, is not what it brings in.
                    let tree = item.tree.to_token_stream().to_string();
                    for word in
                        identifiers(&tree).filter(|word| !tree.contains(&format!("{word} ::")))
                    {
                        add(format!("{index} {word}"), item.use_token.span);
                    }
                }
                Item::Impl(block) => {
                    let implemented = block
                        .trait_
                        .as_ref()
                        .and_then(|named| named.0.segments.last());
                    if implemented
                        .is_some_and(|last| ASSERTED_BY.iter().any(|name| last.ident == name))
                        && let Some(name) = type_name(&block.self_ty)
                    {
                        add(name, block.impl_token.span);
                    }
                }
                _ => {}
            }
        }
    }
    items
}
