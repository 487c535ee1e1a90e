//! Proves the facts that one function may take for granted.

use anyhow::Result;
use itertools::Itertools;
use pathcov_drivers::proof::{
    SealedStruct, is_module_item, is_sealed, line_of_impl, parameter_names,
};
use pathcov_flow::source::{Function, FunctionId};

use super::callers::{CallChecks, Callee};
use super::facts::{self, Facts, Quantity};
use super::invariants::Invariant;
use super::{Context, Given};
use crate::prove::erased::item::Item;
use crate::prove::erased::places::pointee;
use crate::prove::erased::program::Program;
use crate::prove::erased::syntax::{Body, plain_path};
use crate::prove::erased::translate::Module;
use crate::prove::llvm::Llvm;
use crate::relations::Premise;

/// How many of a function's callees are looked through for the fields that it depends on.
const NEAREST_CALLEES: usize = 8;

pub struct Prover<'a> {
    pub context: &'a Context<'a>,
    pub program: &'a Program,
    pub llvm: &'a Llvm,
}

impl Prover<'_> {
    pub fn given(&self, id: FunctionId) -> Result<Given> {
        let krate = &self.context.build.krate;
        let function = &krate.functions[id.0];
        let Some(item) = self.item_of(function) else {
            return Ok(Given::default());
        };
        let (mut conditions, mut premises) = (Vec::new(), Vec::new());
        let near = self
            .context
            .planner
            .callees(id)
            .take(NEAREST_CALLEES)
            .chain([id]);
        let near = near.map(|it| &krate.functions[it.0]).collect_vec();
        for (name, ty) in parameter_names(function)
            .into_iter()
            .zip(item.parameter_types())
        {
            let is_reference = ty.starts_with('&');
            let path = plain_path(pointee(ty).filter(|_| is_reference).map_or(ty, |it| it.1));
            let sealed = self.context.structs().iter().find(|it| it.path == path);
            // MIR prints a type parameter as it does a struct at the crate's root.
            let sealed = sealed.filter(|it| !it.is_hidden_in(function));
            let Some((name, sealed)) = name.zip(sealed) else {
                continue;
            };
            let mut facts = self.invariant(sealed)?.facts;
            for (position, field) in sealed.fields.iter().enumerate() {
                if !field.is_visible_in(krate, function) {
                    facts.forget(position);
                }
            }
            facts.keep_about(|at| near.iter().any(|it| sealed.fields[at].is_named_in(it)));
            if !facts.is_empty() {
                conditions.push(facts.code(&format!("{name}.")));
                premises.push(Premise::Invariant(sealed.name.clone(), facts.text("self.")));
            }
        }
        let facts = self.precondition(function, &[], true)?;
        if !facts.is_empty() {
            conditions.push(facts.code(""));
            premises.push(Premise::Callers(facts.text("")));
        }
        premises.dedup();
        Ok(Given {
            condition: (!conditions.is_empty()).then(|| conditions.join(" && ")),
            premises,
            obstacle: None,
        })
    }

    fn invariant(&self, sealed: &SealedStruct) -> Result<Invariant> {
        let Context { build, flags, .. } = self.context;
        let entry = build.cache.entry("proof-invariant", &(&sealed.path, flags));
        if let Some(invariant) = entry.load() {
            return Ok(invariant);
        }
        let of = |facts| Invariant {
            path: sealed.path.clone(),
            facts,
        };
        let invariant = of(match Invariant::guess(self.program, sealed) {
            Some((guess, writers)) => self.narrow(guess.facts, |facts, module| {
                let claimed = of(facts.clone());
                writers
                    .iter()
                    .try_for_each(|body| module.add(body, &claimed))
            })?,
            None => Facts::default(),
        });
        entry.store(&invariant)?;
        Ok(invariant)
    }

    /// `numbers` are more bounds to try. If it `looks_further`, what holds of the callers' own
    /// arguments is used too.
    fn precondition(
        &self,
        function: &Function,
        numbers: &[i128],
        looks_further: bool,
    ) -> Result<Facts> {
        let krate = &self.context.build.krate;
        let Some(item) = self
            .item_of(function)
            .filter(|_| is_sealed(krate, function))
        else {
            return Ok(Facts::default());
        };
        let parameters = parameter_names(function)
            .into_iter()
            .zip(item.parameter_types());
        let quantities = parameters.enumerate().filter_map(|(position, (name, ty))| {
            Quantity::new(position, &name?, ty, self.program.pointer_bits)
        });
        let (quantities, callee) = (
            quantities.collect_vec(),
            &Callee::new(self.program, function, item),
        );
        let callers = (!quantities.is_empty()).then(|| callee.callers(self.program));
        let (Some(callers), Ok(body)) = (callers.flatten(), self.program.body(item)) else {
            return Ok(Facts::default());
        };
        let own = numbers
            .iter()
            .copied()
            .chain(facts::numbers(&body))
            .collect_vec();
        let mut known = Vec::new();
        for (caller, body) in &callers {
            let mut functions = krate
                .functions
                .iter()
                .filter(|it| looks_further && it.name != function.name);
            let is_caller = |it: &&Function| {
                caller.is_function(&it.own_name())
                    && self.item_of(it).is_some_and(|it| std::ptr::eq(it, *caller))
            };
            let on_entry = functions
                .find(is_caller)
                .map(|it| self.precondition(it, &own, false));
            known.push((
                on_entry.transpose()?.unwrap_or_default(),
                self.invariants_in(body)?,
            ));
        }
        let numbers = own
            .into_iter()
            .chain(callers.iter().flat_map(|it| facts::numbers(&it.1)));
        self.narrow(
            Facts::guess(quantities, &numbers.collect_vec()),
            |claimed, module| {
                callers.iter().zip(&known).try_for_each(
                    |((caller, body), (on_entry, invariants))| {
                        let is_recursive = std::ptr::eq(*caller, item);
                        let checks = CallChecks {
                            callee,
                            claimed,
                            on_entry: if is_recursive { claimed } else { on_entry },
                            invariants,
                        };
                        module.add(body, &checks)
                    },
                )
            },
        )
    }

    /// Those of the structs whose fields `body` names.
    fn invariants_in(&self, body: &Body) -> Result<Vec<Invariant>> {
        let owners = body
            .places()
            .flat_map(|place| &place.fields)
            .map(|it| &it.owner);
        let paths = owners.unique().map(|owner| plain_path(owner)).collect_vec();
        let named = self
            .context
            .structs()
            .iter()
            .filter(|it| paths.contains(&it.path));
        named.map(|sealed| self.invariant(sealed)).collect()
    }

    /// The most of `facts` that hold together, given how to `translate` the code that assumes and
    /// checks them.
    fn narrow(
        &self,
        mut facts: Facts,
        translate: impl Fn(&Facts, &mut Module) -> Result<(), String>,
    ) -> Result<Facts> {
        let scratch = tempfile::tempdir_in(&self.context.build.cache.folder)?;
        while !facts.is_empty() {
            let mut module = Module::default();
            let optimised = match translate(&facts, &mut module) {
                Ok(()) => self.llvm.optimise(&module.text(), scratch.path())?,
                Err(reason) => Err(reason),
            };
            let Ok(optimised) = optimised else { break };
            if !facts.narrow(&pathcov_solver::Module::parse(&optimised)) {
                return Ok(if facts.are_vacuous() {
                    Facts::default()
                } else {
                    facts
                });
            }
        }
        Ok(Facts::default())
    }

    /// The MIR of `function`, if no other may be taken for it.
    fn item_of(&self, function: &Function) -> Option<&Item> {
        let (krate, name) = (&self.context.build.krate, function.own_name());
        let namesakes = self.program.items.iter().filter(|it| it.is_function(&name));
        let namesakes = namesakes.collect_vec();
        let is_method = |item: &&&Item| item.name().ends_with(&format!(">::{name}"));
        let is_alone = namesakes.len() - namesakes.iter().filter(is_method).count() == 1;
        let path = function.name.split_once("::")?.1;
        let is_it = |item: &&Item| match line_of_impl(krate, function) {
            Some(line) => {
                let place = item.name().strip_suffix(&format!(">::{name}"));
                let start = place.and_then(|it| it.rsplit_once(": "));
                start.and_then(|it| it.0.rsplit(':').nth(1)) == Some(&line.to_string())
            }
            None if is_alone => !is_method(&item),
            None => item.name() == path && is_module_item(krate, function),
        };
        let item = namesakes.iter().copied().filter(is_it).exactly_one().ok()?;
        (item.parameter_types().len() == function.sig.inputs.len()).then_some(item)
    }
}
