//! Chooses the drivers of each target: its own, and those of a few callers.

mod callers;
mod special;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use itertools::Itertools;
use pathcov_flow::lower::Refusal;
use pathcov_flow::names::{Def, Namespace, segments};
use pathcov_flow::source::FunctionId;
use pathcov_fuzzer::value::Value;

use crate::call_graph::CallGraph;
use crate::calls::Calls;
use crate::driver::{Driver, DriverStyle, runtime};
use crate::examples::{LiteralCalls, serde};
use crate::generators::shapes::{self, ROOT_SHAPE};
use crate::generators::{GeneratorId, GeneratorInfo, Generators, closure};
use crate::index::{Callable, Index};
use crate::paths::PathShortener;
use crate::tokens;
use crate::types::Ty;
use crate::types::printer::TypePrinter;
use crate::types::signature::Signature;
use crate::worker_code::{self, Snippet};
use crate::written::CallWriter;

/// The most instantiations of one function.
const MAX_INSTANCES: usize = 4;
/// How many callers are looked at for each that is wanted.
const MAX_CALLERS: usize = 64;
/// How many callees are looked at for a call of serde's parsers.
const NEAREST_PARSERS: usize = 8;

type Drivers = Vec<Arc<Driver>>;

/// The drivers of one crate.
pub struct Plan {
    /// Among them, at the crate root: `static __PATHCOV_DRIVERS: &[__pathcov::input::Driver]`.
    pub snippets: Vec<Snippet>,
    /// For each target, in order.
    pub calls: Vec<Result<Calls, Refusal>>,
}

pub struct Planning<'p> {
    index: &'p Index<'p>,
    graph: &'p CallGraph,
    literal_calls: &'p LiteralCalls,
    generators: Generators<'p>,
    direct: HashMap<FunctionId, Result<Drivers, Refusal>>,
    /// The functions of which rustc has rejected a driver.
    with_rejections: BTreeSet<FunctionId>,
    /// For private functions, whether none of their callers can be called.
    outermost: HashMap<FunctionId, bool>,
}

impl<'p> Planning<'p> {
    pub fn new(
        index: &'p Index<'p>,
        graph: &'p CallGraph,
        literal_calls: &'p LiteralCalls,
        rejected: &'p BTreeSet<String>,
    ) -> Self {
        let mut generators = Generators::new(index, rejected);
        generators.need_runtime = runtime::functions_that_need_one(index, graph);
        generators.graph = Some(graph);
        Planning {
            index,
            graph,
            literal_calls,
            generators,
            direct: HashMap::new(),
            with_rejections: BTreeSet::new(),
            outermost: HashMap::new(),
        }
    }

    pub fn plan(mut self, targets: &[FunctionId]) -> Plan {
        let chosen: Vec<_> = targets.iter().map(|&target| self.choose(target)).collect();
        let mut numbers = BTreeMap::new();
        let mut table: Vec<&Driver> = Vec::new();
        for driver in chosen.iter().flatten().flat_map(|(drivers, _)| drivers) {
            numbers.entry(&driver.key).or_insert_with(|| {
                table.push(driver);
                table.len() as u32 - 1
            });
        }
        let fallbacks = self.fallbacks();
        let fallbacks: Vec<&Driver> = fallbacks
            .iter()
            .filter(|driver| !numbers.contains_key(&driver.key))
            .collect();
        let snippets = worker_code::snippets(&self.generators, &table, &fallbacks);

        let facts = chosen.iter().map(|chosen| {
            let drivers = chosen.as_ref().map_or(&[][..], |(drivers, _)| drivers);
            let calls = drivers.iter().map(|driver| &driver.call).collect_vec();
            (self.generators.unvaried(&calls), self.access(drivers))
        });
        let facts = facts.collect_vec();

        let entries: Arc<[GeneratorInfo]> = self.generators.entries.into();
        let (names, has_std) = (&self.index.names, self.index.has_std_prelude);
        let mut shorteners = HashMap::new();
        let mut writer = |driver: &Arc<Driver>| {
            let new = || Arc::new(PathShortener::for_tests(names, driver.module, has_std));
            let shortener = shorteners.entry(driver.module).or_insert_with(new);
            CallWriter {
                entries: entries.clone(),
                shortener: shortener.clone(),
                fakes: self.index.fakes.clone(),
                driver: driver.clone(),
                oldest_rust: self.index.oldest_rust,
                has_std_prelude: has_std,
            }
        };
        let planned = itertools::izip!(targets, &chosen, facts);
        let calls = planned.map(|(&target, chosen, (unvaried, access))| {
            let (drivers, examples) = chosen.as_ref().map_err(Refusal::clone)?;
            let constructors: Vec<_> = drivers.iter().map(|driver| &driver.call).collect();
            let shapes = shapes::of_calls(&entries, &constructors);
            let related = (drivers.iter().map(|driver| driver.entry).chain([target]))
                .chain(self.graph.callees(target).take(NEAREST_PARSERS));
            let documents = serde::texts(self.index, &related.unique().collect_vec());
            let parsed = serde::inputs(&shapes, ROOT_SHAPE, &documents);
            let seeds = closure(&entries, constructors.iter().flat_map(|call| call.parts()))
                .into_iter()
                .flat_map(|id| entries[id.0].generator.constructors())
                .flat_map(|constructor| constructor.seeds.clone());
            Ok(Calls {
                texts: documents.into_iter().chain(seeds).collect(),
                shapes,
                root: ROOT_SHAPE,
                drivers: drivers.iter().map(|driver| numbers[&driver.key]).collect(),
                entries: drivers.iter().map(|driver| driver.entry).collect(),
                examples: [&examples[..], &parsed].concat(),
                access,
                unvaried,
                target,
                parameters: self.index.signature(target).inputs.len(),
                writers: drivers.iter().map(&mut writer).collect(),
            })
        });
        Plan {
            snippets,
            calls: calls.collect(),
        }
    }

    /// Every driver that a function with a rejected one might fall back on, through its generic
    /// callers too.
    /// Trying them one after another would take a compilation for each.
    fn fallbacks(&mut self) -> Vec<Driver> {
        let callers = self
            .with_rejections
            .iter()
            .flat_map(|&function| self.graph.callers(function).take(MAX_CALLERS));
        let generic = callers.filter(|&caller| !self.index.signature(caller).params.is_empty());
        let functions: BTreeSet<FunctionId> = generic
            .chain(self.with_rejections.iter().copied())
            .collect();
        let mut fallbacks = BTreeMap::new();
        for function in functions {
            for instance in self.index.callable_instances(function).unwrap_or_default() {
                for style in [DriverStyle::Aggressive, DriverStyle::Conservative] {
                    let driver = self.generators.driver(function, &instance, style, None);
                    let usable = driver.filter(|driver| self.generators.is_usable(driver));
                    fallbacks.extend(usable.map(|driver| (driver.key.clone(), driver)));
                }
            }
        }
        fallbacks.into_values().collect()
    }

    /// The drivers of `target`, and the inputs to start from.
    fn choose(&mut self, target: FunctionId) -> Result<(Drivers, Vec<Value>), Refusal> {
        let options = &self.index.krate.functions[target.0].options;
        let mut drivers = match self.drivers(target) {
            // An example may be the only way to call it.
            Err(_) if !options.examples.is_empty() && options.via.is_none() => Vec::new(),
            drivers => drivers?,
        };
        let mut examples = self.generators.examples(target, &mut drivers)?;
        examples.extend(self.generators.literal_inputs(self.literal_calls, &drivers));
        Ok((drivers, examples))
    }

    fn drivers(&mut self, target: FunctionId) -> Result<Drivers, Refusal> {
        let Callable {
            function,
            signature,
            ..
        } = self.index.callable(target);
        if let Some(via) = &function.options.via {
            let name = tokens::source(via);
            let entry = self.resolve(target, via).ok_or_else(|| Refusal {
                reason: format!("`via = {name}` names no function of this crate"),
                remedy: "name a safe function as this module would call it; it must not be under `cfg(test)`".to_owned(),
            })?;
            let through = |refusal: Refusal| Refusal {
                reason: format!("`via = {name}` cannot be called: {}", refusal.reason),
                ..refusal
            };
            return self.direct(entry).map_err(through);
        }
        let direct = self.direct(target);
        let via_callers = match direct.is_ok() && signature.is_public(&self.index.names) {
            true => Vec::new(),
            false => self.via_callers(target, direct.is_err()),
        };
        let plain: Drivers = match direct {
            Err(refusal) if via_callers.is_empty() => return Err(refusal),
            direct => direct.into_iter().flatten().chain(via_callers).collect(),
        };
        let special = self.special_drivers(target, &plain);
        Ok(plain
            .into_iter()
            .chain(special)
            .unique_by(|driver| driver.key.clone())
            .collect())
    }

    fn resolve(&self, from: FunctionId, path: &syn::Path) -> Option<FunctionId> {
        let caller = self.index.signature(from);
        let names = segments(path);
        let (def, used) = match caller.self_ty.as_ref().and_then(Ty::item) {
            Some(own) if names[0] == "Self" => (Def::Item(own), 1),
            _ => self.index.names.resolve(
                caller.module,
                path.leading_colon.is_some(),
                &names,
                Namespace::Value,
            )?,
        };
        let Def::Item(item) = def else { return None };
        match &names[used..] {
            [method] => self.index.method(item, method),
            _ => self.index.free_function(item),
        }
    }

    fn direct(&mut self, function: FunctionId) -> Result<Drivers, Refusal> {
        if !self.direct.contains_key(&function) {
            let drivers = self.make_direct(function);
            self.direct.insert(function, drivers);
        }
        self.direct[&function].clone()
    }

    fn make_direct(&mut self, function: FunctionId) -> Result<Drivers, Refusal> {
        let instances = self.index.callable_instances(function)?;
        let mut drivers: Drivers = Vec::new();
        let mut first_refusal = None;
        for instance in &instances {
            match self.instance_driver(function, instance) {
                Ok(driver) => {
                    let lending = self.generators.lending(&driver);
                    let made = [driver].into_iter().chain(lending).map(Arc::new);
                    drivers = (drivers.into_iter().chain(made))
                        .unique_by(|it| it.key.clone())
                        .collect();
                }
                Err(refusal) => drop(first_refusal.get_or_insert(refusal)),
            }
            if drivers.len() >= MAX_INSTANCES {
                break;
            }
        }
        first_refusal
            .filter(|_| drivers.is_empty())
            .map_or(Ok(drivers), Err)
    }

    fn instance_driver(
        &mut self,
        function: FunctionId,
        instance: &Signature,
    ) -> Result<Driver, Refusal> {
        let mut obstacle = None;
        for style in [DriverStyle::Aggressive, DriverStyle::Conservative] {
            let Some(driver) = self.generators.driver(function, instance, style, None) else {
                break;
            };

            obstacle = driver
                .call
                .parts()
                .find(|&part| !self.generators.is_buildable(part));
            if self.generators.is_rejected(&driver.key) {
                self.with_rejections.insert(function);
            } else if obstacle.is_none() {
                return Ok(driver);
            }
        }
        let is_generic = !self.index.signature(function).params.is_empty();
        let reason = match obstacle {
            Some(part) => self.why_unbuildable(part),
            None if is_generic => {
                "no call of it compiles with the types that were tried".to_owned()
            }
            None => "no generated call of it compiles".to_owned(),
        };
        Err(Refusal {
            reason,
            remedy: crate::instance::remedy(is_generic),
        })
    }

    fn why_unbuildable(&self, argument: GeneratorId) -> String {
        let [whole, part] = [
            &self.generators.requests[argument.0].ty,
            self.generators.obstacle(argument),
        ]
        .map(|ty| TypePrinter::describe(&self.index.names, ty));
        if whole == part || whole.trim_start_matches("&mut ").trim_start_matches('&') == part {
            format!("no way was found to build `{part}`")
        } else {
            format!("no way was found to build `{part}`, which `{whole}` needs")
        }
    }
}
