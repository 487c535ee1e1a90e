//! Makes a possible test of an input: observes it in the sandbox, and spells out what it did.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use anyhow::Result;
use itertools::{Itertools, izip};
use pathcov::vector::PathVector;
use pathcov_drivers::test_cfg::{CfgNeeds, TestCfg};
use pathcov_drivers::{Calls, Helper, Runtime, Test, Unwritable};
use pathcov_flow::source::{Crate, FunctionId};
use pathcov_fuzzer::job::{Access, Observed, Target};
use pathcov_fuzzer::value::Value;
use rayon::prelude::*;

use super::insertion::{InsertionPoint, InsertionPoints};
use super::label::Label;
use crate::analysis::Analysis;
use crate::cargo::Workspace;
use crate::harness::JobRunner;
use crate::instrument::for_tests;
use crate::project::CrateBuild;

/// A call with its assertions, which could be written as a test or as a part of one.
pub struct Case {
    /// The index of the gap that it was made for, unless it was made for mutants.
    pub gap: Option<usize>,
    pub point: Rc<InsertionPoint>,
    pub label: Label,
    pub needs: CfgNeeds,
    /// Its `cfg` attributes: those of `needs` that the trial run left.
    pub guards: Vec<String>,
    /// The lints that it must allow.
    pub allowed: BTreeSet<String>,
    pub should_panic: Option<String>,
    /// Its statements.
    pub body: Vec<String>,
    /// The `use` items that those need, apart from any for a helper.
    pub imports: Vec<String>,
    pub helpers: Vec<Helper>,
    /// The module that may hold those for the whole crate.
    pub helpers_at: Option<Rc<InsertionPoint>>,
    /// Its module cannot name `std` without an `extern crate`.
    pub lacks_std: bool,
    /// Code outside the crate could make its call.
    pub is_public: bool,
    /// Why its assertions would be worth writing only for a path.
    pub weakness: Option<&'static str>,
    /// What `body` runs in, if it is that of an `async fn`.
    pub runtime: Option<Runtime>,
    /// The paths that it took in the trial run, by the index of the gap.
    pub paths: Vec<(usize, Vec<PathVector>)>,
    /// Likewise, what it does for the [`Goals`](super::killers::Goals).
    pub goals: Vec<(usize, Vec<PathVector>)>,
    /// It may share a test with the cases that have the same number here.
    pub company: Option<usize>,
    /// Why it must not be written.
    pub fault: Option<String>,
}

impl Case {
    /// Has it run in a process of its own.
    pub fn isolate(&mut self) {
        if self.should_panic.is_some() {
            let fault = "a call panics and uses a `static` that other tests may change";
            self.fault.get_or_insert(fault.into());
        }
        let mut body = self.body.join("\n");
        if let Some(runtime) = self.runtime.take() {
            body = runtime.around(&body);
        }
        self.body = vec![format!("in_own_process(|| {{\n{body}\n}});")];
        self.helpers.push(Helper::in_own_process());
        self.company = None;
    }
}

/// Inputs of one unit that deserve tests, each with a name and a comment.
pub struct Wanted<'a> {
    /// The index of the unit's gap, unless the inputs are for mutants.
    pub gap: Option<usize>,
    pub function: FunctionId,
    pub target: Target,
    pub calls: &'a Calls,
    pub inputs: Vec<(Value, Label)>,
}

/// The cases of one build, so far.
pub struct Cases<'a> {
    krate: &'a Crate,
    has_std_prelude: bool,
    runner: &'a JobRunner,
    /// The workspace's folder, which is another in each checkout.
    root: String,
    /// What `env!` has compiled in, which may be secret.
    compiled_in: Vec<String>,
    points: InsertionPoints<'a>,
    conditions: TestCfg<'a>,
    profile_guard: Option<&'static str>,
    made: Vec<Case>,
    obstacles: Vec<(usize, String)>,
}

impl<'a> Cases<'a> {
    pub fn new(analysis: &'a Analysis, runner: &'a JobRunner) -> Result<Self> {
        let (workspace, build) = (analysis.project.workspace, analysis.build);
        let planner = analysis.planner()?;
        let (cfg, callees) = (build.compilation.parsed_cfg(), |id| {
            planner.direct_callees(id).to_vec()
        });
        let target = (workspace.targets.iter()).find(|it| it.name == build.krate.name);
        let features = target.map(|it| it.enables.clone()).unwrap_or_default();
        Ok(Cases {
            krate: &build.krate,
            has_std_prelude: planner.has_std_prelude(),
            runner,
            root: workspace.root.to_string_lossy().into(),
            compiled_in: build.compiled_in_variables(),
            points: InsertionPoints::new(
                workspace,
                analysis.under_test.for_tests.as_ref().unwrap_or(build),
            ),
            conditions: TestCfg::new(&build.krate, &cfg, features, recorded(analysis), callees),
            profile_guard: profile_guard(workspace, build),
            made: Vec::new(),
            obstacles: Vec::new(),
        })
    }

    /// Makes a case of each input that can be one. For each of `wanted`, gives the functions whose
    /// calls could not be made tests.
    pub fn add(&mut self, wanted: &[Wanted]) -> Result<Vec<BTreeSet<FunctionId>>> {
        let mut fruitless = vec![BTreeSet::new(); wanted.len()];
        for ((wanted, cases), fruitless) in
            wanted.iter().zip(self.each(wanted)?).zip(&mut fruitless)
        {
            for ((input, _), case) in wanted.inputs.iter().zip(cases) {
                match case {
                    Ok(case) => self.made.push(case),
                    Err(obstacle) => {
                        self.obstacles.extend(wanted.gap.zip(Some(obstacle)));
                        fruitless.insert(wanted.calls.entry(input));
                    }
                }
            }
        }
        Ok(fruitless)
    }

    /// For each input of each of `wanted`, its case or why it has none.
    pub fn each(&mut self, wanted: &[Wanted]) -> Result<Vec<Vec<Result<Case, String>>>> {
        let runner = self.runner;
        let observe = |Wanted { target, inputs, .. }: &Wanted| {
            let inputs = inputs.iter().map(|(input, _)| input.clone()).collect_vec();
            let here = runner.observe(target, &inputs)?;
            let elsewhere = runner.observe_elsewhere(target, &inputs)?;
            let agree = runner.agree_under_users_variables(target, &inputs, &here);
            Ok(izip!(here, elsewhere, agree)
                .map(|(here, elsewhere, agrees)| vet(here, elsewhere, agrees))
                .collect_vec())
        };
        let observed = wanted.par_iter().map(observe).collect::<Result<Vec<_>>>()?;
        let mut cases = Vec::new();
        for (wanted, observed) in wanted.iter().zip(observed) {
            let case = |((input, label), observed): (&(Value, Label), Result<_, &'static str>)| {
                match observed.and_then(|it| Ok((self.test(wanted.calls, input, &it)?, it))) {
                    Ok((test, observed)) => self.case(wanted, label, test, &observed),
                    Err(obstacle) => Ok(Err(obstacle.into())),
                }
            };
            cases.push(wanted.inputs.iter().zip(observed).map(case).try_collect()?);
        }
        Ok(cases)
    }

    /// The cases, and for each other input its gap's index and why it is none.
    pub fn finish(self) -> (Vec<Case>, Vec<(usize, String)>) {
        (self.made, self.obstacles)
    }

    fn test(
        &self,
        calls: &Calls,
        input: &Value,
        observed: &Observed,
    ) -> Result<Test, &'static str> {
        if observed.exits {
            return Err(
                "a call ends the process, so only a test that starts a program can make it",
            );
        }
        let test = (calls.test(input, observed)).map_err(|it| explain(it, observed))?;
        if test.is_contrived && calls.access.contains(&Access::Public) {
            return Err(
                "only a value that no public call was found to make takes a path; waive that, or test it by hand",
            );
        }
        let holds = |value: &String| {
            // In a statement it is escaped once, or twice within a `Debug` text.
            let escaped = |text: &String| {
                let quoted = format!("{text:?}");
                Some(quoted[1..quoted.len() - 1].to_owned())
            };
            let mut spellings = std::iter::successors(Some(value.clone()), escaped).take(3);
            let texts = || test.statements.iter().chain(&observed.panic);
            spellings.any(|spelling| texts().any(|text| text.contains(&spelling)))
        };
        if self.root.len() > 1 && holds(&self.root) {
            return Err("a result holds the workspace's path");
        }
        if self.compiled_in.iter().any(holds) {
            return Err("a result holds the value of an environment variable");
        }
        if self.krate.functions[test.entry.0].expects_no_caller() {
            return Err("a test that calls it would break its `#[expect(dead_code)]`");
        }
        Ok(test)
    }

    fn case(
        &mut self,
        wanted: &Wanted,
        label: &Label,
        test: Test,
        observed: &Observed,
    ) -> Result<Result<Case, String>> {
        let entry = &self.krate.functions[test.entry.0];
        let label = label.clone().of_test(entry, &test, &observed.last);
        let panic = observed.expected_panic();
        let is_import = |it: &String| it.starts_with("use ");
        let (imports, statements): (Vec<_>, Vec<_>) =
            test.statements.into_iter().partition(is_import);
        let is_wrapped = test.runtime.is_some_and(|it| it.test_attribute().is_none());
        let is_alone = is_wrapped || panic.is_some() || test.has_files;
        let (body, runtime) = match test.runtime {
            Some(runtime) if is_wrapped => (vec![runtime.around(&statements.join("\n"))], None),
            runtime => (statements, runtime),
        };
        let helpers = test.helpers.iter().map(|it| it.local.clone());
        let code = helpers.chain(body.clone()).collect_vec();
        let needs = self.conditions.needs(test.entry, wanted.function, &code);
        let width = test
            .needs_64_bits
            .then_some("target_pointer_width = \"64\"");
        let helpers_at = self.points.of_helpers()?;
        Ok(self.points.of(&entry.name)?.map(|point| Case {
            gap: wanted.gap,
            point,
            label,
            needs: needs.and(self.profile_guard).and(width),
            imports,
            helpers: test.helpers,
            helpers_at,
            lacks_std: !self.has_std_prelude,
            is_public: test.is_public,
            weakness: test.weakness,
            guards: Vec::new(),
            allowed: BTreeSet::new(),
            should_panic: panic,
            body,
            runtime,
            paths: Vec::new(),
            goals: Vec::new(),
            company: (!is_alone).then_some(0),
            fault: None,
        }))
    }
}

/// The predicate that keeps this build's tests out of plain `cargo test`, if they might fail there.
/// Without its checks a call may wrap, or pass over a `debug_assert!`, in any crate that it runs.
fn profile_guard(workspace: &Workspace, build: &CrateBuild) -> Option<&'static str> {
    let asserts = build.compilation.has_debug_assertions();
    (workspace.flags.change_profile() && !asserts).then_some("not(debug_assertions)")
}

/// The functions that leave a record whenever a test runs them, by their keys.
fn recorded(analysis: &Analysis) -> HashMap<u64, FunctionId> {
    let build = analysis.build;
    let always_records = |id: FunctionId| {
        let function = &build.krate.functions[id.0];
        function.records_every_call() && !build.compilation.unprobed.contains_key(&function.name)
    };
    (build.units.each(&build.units.measured))
        .filter(|unit| !unit.is_closure && always_records(unit.function))
        .flat_map(|unit| {
            analysis
                .under_test
                .versions(unit)
                .zip(std::iter::repeat(unit.function))
        })
        .map(|(it, function)| (for_tests::key(&it.build.compilation, it.unit), function))
        .collect()
}

/// What the environment decides must not be written: it may be a secret, and differs elsewhere. Nor
/// may a test, which runs unconfined, be able to do what the sandbox has not seen.
fn vet(
    here: Option<Observed>,
    elsewhere: Option<Observed>,
    agrees_under_users_variables: bool,
) -> Result<Observed, &'static str> {
    let here = here.ok_or("a call does not do the same each time")?;
    if here.acts_later {
        return Err(
            "a call leaves a thread running, or a thread-local whose `Drop` has a side effect",
        );
    }
    if here.reads_machine {
        return Err("a call depends on the machine, such as its processors or its terminal");
    }
    let is_same =
        |it: Observed| it.values == here.values && it.panic == here.panic && !it.acts_later;
    if here.lacks_variable || !agrees_under_users_variables || !elsewhere.is_some_and(is_same) {
        return Err("a call depends on the process, such as its variables or arguments");
    }
    Ok(here)
}

fn explain(unwritable: Unwritable, observed: &Observed) -> &'static str {
    match unwritable {
        Unwritable::NothingToAssert if observed.is_unsteady => match observed.reads_clock {
            true => "nothing can be asserted: a call reads the clock, and its result varies",
            false => {
                "nothing can be asserted: a call's result varies, by chance or with earlier calls"
            }
        },
        Unwritable::NothingToAssert => {
            "nothing can be asserted: a call returns and changes nothing that a test can see"
        }
        Unwritable::OutOfReach => "a test cannot name what a function's body declares",
    }
}
