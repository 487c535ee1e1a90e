//! The `cfg` that a test needs, so that `cargo test` still passes with other features.
//!
//! A test depends on the functions that it runs, and on the items that it or they name. Each `cfg`
//! on, around or in one of those may change whether it compiles or what it sees. [`Options`] gives
//! the build in which a run can tell.
//!
//! Likewise it needs a process of its own if one of those functions uses a `static` that can change.

mod implied;
mod items;
mod options;
mod scan;
mod statics;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use itertools::Itertools;
use pathcov_flow::source::{Cfg, Crate, Function, FunctionId, Owner};
use pathcov_flow::tokens::{type_name, words};

pub use implied::Features;
use items::ItemPredicates;
pub use options::Options;
use statics::Statics;

/// What could stand in a `#[cfg(…)]`, each spelt as rustfmt would.
type Predicates = BTreeSet<String>;

/// What a callee does for these is taken to be another way to the same result.
const INSTRUCTION_SETS: [&str; 3] = ["target_arch", "target_endian", "target_feature"];

/// The predicates in one build of a crate.
pub struct TestCfg<'a> {
    krate: &'a Crate,
    items: ItemPredicates,
    /// By their own name, and then by that of their type if they are methods.
    functions: HashMap<String, HashMap<Option<String>, Vec<FunctionId>>>,
    calls: Rc<Reach>,
}

struct Reach {
    /// For each function.
    nodes: Vec<ReachNode>,
    /// The functions whose every run is recorded, by the key that it is recorded under.
    recorded: HashMap<u64, FunctionId>,
    features: Features,
}

struct ReachNode {
    predicates: Predicates,
    /// Those under which it exists at all.
    of_existence: Predicates,
    shares_state: bool,
    callees: Vec<FunctionId>,
    /// Without a record of it, it did not run.
    is_recorded: bool,
}

/// What a test's predicates follow from, once it is known which functions it runs.
pub struct CfgNeeds {
    /// Those of the items that it names.
    own: Predicates,
    /// Those that follow from the build or from its values, and not from the source.
    certain: Predicates,
    /// Those that hold wherever its module exists.
    granted: Predicates,
    /// The functions that it names, and last the one that it calls.
    called: Vec<FunctionId>,
    target: FunctionId,
    calls: Rc<Reach>,
}

impl<'a> TestCfg<'a> {
    /// `recorded` has the functions whose every run is recorded, by the key of that record.
    pub fn new(
        krate: &'a Crate,
        cfg: &Cfg,
        features: Features,
        recorded: HashMap<u64, FunctionId>,
        callees: impl Fn(FunctionId) -> Vec<FunctionId>,
    ) -> Self {
        let (items, statics) = (ItemPredicates::new(krate, cfg), Statics::new(krate));
        let mut calls = Reach {
            nodes: Vec::new(),
            recorded,
            features,
        };
        let mut functions = HashMap::<_, HashMap<_, Vec<_>>>::new();
        for (function, id) in krate.functions.iter().zip((0..).map(FunctionId)) {
            let namesakes = functions.entry(function.sig.ident.to_string()).or_default();
            namesakes.entry(self_type(function)).or_default().push(id);
            calls.nodes.push(ReachNode {
                predicates: items.of_function(krate, function),
                of_existence: items.on_function(function),
                shares_state: statics.are_used_by(function),
                callees: (callees(id).into_iter())
                    .filter(|it| !items.hides(function.module, &krate.functions[it.0]))
                    .collect(),
                is_recorded: false,
            });
        }
        for id in calls.recorded.values() {
            calls.nodes[id.0].is_recorded = true;
        }
        TestCfg {
            krate,
            items,
            functions,
            calls: calls.into(),
        }
    }

    /// The needs of a test with this `body`, which runs `target` by calling `entry`.
    pub fn needs(&self, entry: FunctionId, target: FunctionId, body: &[String]) -> CfgNeeds {
        let body = body.join(" ");
        let words = words(&body).unique().collect_vec();
        // A method is taken to be called only if its type is named too.
        let owners = words.iter().map(|&word| Some(word.to_owned()));
        let owners = owners.chain([None]).collect_vec();
        let namesakes = words.iter().filter_map(|&word| self.functions.get(word));
        let named = namesakes.flat_map(|by_owner| owners.iter().filter_map(|it| by_owner.get(it)));
        let module = self.krate.functions[entry.0].module;
        CfgNeeds {
            own: self.items.named_in(&body, module),
            certain: Predicates::new(),
            granted: self.items.of_module(module).clone(),
            called: named
                .flatten()
                .copied()
                .filter(|it| !self.items.hides(module, &self.krate.functions[it.0]))
                .chain([entry])
                .collect(),
            target,
            calls: self.calls.clone(),
        }
    }
}

impl CfgNeeds {
    /// Adds a predicate that it is certain to need.
    pub fn and(mut self, predicate: Option<&str>) -> CfgNeeds {
        self.certain.extend(predicate.map(String::from));
        self
    }

    /// The predicates that hold wherever the test's module exists.
    pub fn granted(&self) -> &BTreeSet<String> {
        &self.granted
    }

    pub fn features(&self) -> &Features {
        &self.calls.features
    }

    /// Whether to keep `predicate` if no build can try it: it stands on what the test names. A feature
    /// only adds, so for the want of one it must stand on the function that is tested, or choose
    /// between the twins of one that it runs.
    pub fn is_presumed(&self, predicate: &str, keys: &BTreeSet<u64>) -> bool {
        let has = |id: &FunctionId| self.calls.nodes[id.0].predicates.contains(predicate);
        match predicate.starts_with("not(") {
            true => {
                self.called.last().is_some_and(has)
                    || (self.may_have_run(keys).iter())
                        .any(|it| it.1.of_existence.contains(predicate))
            }
            false => self.own.contains(predicate) || self.called.iter().any(has),
        }
    }

    /// The predicates that a test may depend on if it ran the units with these keys.
    pub fn suspects(&self, keys: &BTreeSet<u64>) -> BTreeSet<String> {
        let of_functions = self.may_have_run(keys).into_iter().flat_map(|(id, node)| {
            let is_called = self.called.contains(&id);
            node.predicates
                .iter()
                .filter(move |it| is_called || !is_of_instruction_set(it))
        });
        let all = of_functions.chain(&self.own);
        all.filter(|it| !self.granted.contains(*it))
            .cloned()
            .collect()
    }

    /// What to write for a test that has been found to need these predicates.
    pub fn guards(&self, needed: impl Iterator<Item = String>) -> Vec<String> {
        let needed = needed.chain(self.certain.iter().cloned()).collect();
        implied::fewest(&needed, &self.granted, &self.calls.features)
    }

    /// Whether such a test could disturb another in its process, or be disturbed.
    pub fn shares_state(&self, keys: &BTreeSet<u64>) -> bool {
        self.may_have_run(keys).iter().any(|it| it.1.shares_state)
    }

    fn may_have_run(&self, keys: &BTreeSet<u64>) -> Vec<(FunctionId, &ReachNode)> {
        let ran = keys.iter().filter_map(|key| self.calls.recorded.get(key));
        let ran: HashSet<&FunctionId> = ran.collect();
        let mut pending = self
            .called
            .iter()
            .chain([&self.target])
            .chain(ran.clone())
            .collect_vec();
        let (mut seen, mut nodes) = (HashSet::new(), Vec::new());
        while let Some(id) = pending.pop() {
            let node = &self.calls.nodes[id.0];
            if (!node.is_recorded || ran.contains(id)) && seen.insert(id) {
                nodes.push((*id, node));
                pending.extend(&node.callees);
            }
        }
        nodes
    }
}

fn is_of_instruction_set(predicate: &str) -> bool {
    let unquoted = predicate.split('"').step_by(2).flat_map(words);
    let mut options = unquoted.filter(|word| !["all", "any", "not"].contains(word));
    options.all(|option| INSTRUCTION_SETS.contains(&option))
}

fn self_type(function: &Function) -> Option<String> {
    match &function.owner {
        Owner::Impl(block) => type_name(&block.self_ty),
        Owner::Free | Owner::Trait(_) => None,
    }
}
