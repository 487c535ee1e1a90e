//! Makes a possible test of an input: observes it in the sandbox, and spells out what it did.

use std::collections::BTreeSet;

use anyhow::Result;
use itertools::Itertools;
use pathcov::job::{Observed, Target};
use pathcov::value::Value;
use pathcov_drivers::{Calls, Planner, Test, Unwritable};
use pathcov_flow::source::{Crate, Function, FunctionId};
use rayon::prelude::*;

use super::Case;
use super::conditions::Conditions;
use super::home::Homes;
use super::label::{self, Label};
use crate::project::Member;
use crate::run::Worker;
use crate::workspace::Workspace;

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
    planner: &'a Planner<'a>,
    worker: &'a Worker,
    /// The workspace's folder, which is another in each checkout.
    root: String,
    /// What `env!` has compiled in, which may be secret.
    compiled_in: Vec<String>,
    homes: Homes<'a>,
    conditions: Conditions<'a>,
    made: Vec<Case>,
    obstacles: Vec<(usize, String)>,
}

impl<'a> Cases<'a> {
    pub fn new(
        workspace: &'a Workspace,
        member: &'a Member,
        planner: &'a Planner<'a>,
        worker: &'a Worker,
    ) -> Self {
        Cases {
            krate: &member.subject.krate,
            planner,
            worker,
            root: workspace.root.to_string_lossy().into(),
            compiled_in: member.subject.compiled_in_variables(),
            homes: Homes::new(workspace, &member.subject),
            conditions: Conditions::new(member),
            made: Vec::new(),
            obstacles: Vec::new(),
        }
    }

    /// Makes a case of each input that can be one. For each of `wanted`, gives the functions that
    /// were called in vain.
    pub fn add(&mut self, wanted: &[Wanted]) -> Result<Vec<BTreeSet<FunctionId>>> {
        let mut barren = vec![BTreeSet::new(); wanted.len()];
        for ((wanted, cases), barren) in wanted.iter().zip(self.each(wanted)?).zip(&mut barren) {
            for ((input, _), case) in wanted.inputs.iter().zip(cases) {
                match case {
                    Ok(case) => self.made.push(case),
                    Err(obstacle) => {
                        self.obstacles.extend(wanted.gap.zip(Some(obstacle)));
                        barren.insert(wanted.calls.entry(input));
                    }
                }
            }
        }
        Ok(barren)
    }

    /// For each input of each of `wanted`, its case or why it has none.
    pub fn each(&mut self, wanted: &[Wanted]) -> Result<Vec<Vec<Result<Case, String>>>> {
        let worker = self.worker;
        let observe = |Wanted { target, inputs, .. }: &Wanted| {
            let inputs = inputs.iter().map(|(input, _)| input.clone()).collect_vec();
            let here = worker.observe(target, &inputs)?;
            let elsewhere = worker.observe_elsewhere(target, &inputs)?;
            Ok(here.into_iter().zip(elsewhere).map(steady).collect_vec())
        };
        let observed = wanted.par_iter().map(observe).collect::<Result<Vec<_>>>()?;
        let mut cases = Vec::new();
        for (wanted, observed) in wanted.iter().zip(observed) {
            let case = |((input, label), observed): (&(Value, Label), Result<_, &'static str>)| {
                match observed.and_then(|observed| self.test(wanted.calls, input, observed)) {
                    Ok((test, panic)) => self.case(wanted, label, test, panic),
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

    /// The test's statements, and the message of the `panic!` that they end in.
    fn test(
        &self,
        calls: &Calls,
        input: &Value,
        observed: Observed,
    ) -> Result<(Test, Option<String>), &'static str> {
        let test = calls.test(input, &observed).map_err(explain)?;
        let has_root = |text: &String| self.root.len() > 1 && text.contains(&self.root);
        if test.statements.iter().chain(&observed.panic).any(has_root) {
            return Err("a result holds the workspace's path");
        }
        let has_variable =
            |text: &String| self.compiled_in.iter().any(|value| text.contains(value));
        if test
            .statements
            .iter()
            .chain(&observed.panic)
            .any(has_variable)
        {
            return Err("a result holds the value of an environment variable");
        }
        if expects_no_caller(&self.krate.functions[test.entry.0]) {
            return Err("a test that calls it would break its `#[expect(dead_code)]`");
        }
        Ok((test, observed.expected_panic()))
    }

    fn case(
        &mut self,
        wanted: &Wanted,
        label: &Label,
        test: Test,
        panic: Option<String>,
    ) -> Result<Result<Case, String>> {
        let mut body = [test.helpers, test.statements].concat();
        if !self.planner.has_std_prelude() && body.iter().any(|code| code.contains("std::")) {
            body.insert(0, "extern crate std;".into());
        }
        let needs = self
            .conditions
            .needs(self.planner, test.entry, wanted.function, &body);
        Ok(self.homes.of(test.entry)?.map(|home| Case {
            gap: wanted.gap,
            home,
            label: label.clone(),
            needs,
            guards: Vec::new(),
            allowed: BTreeSet::new(),
            should_panic: panic,
            body,
            paths: Vec::new(),
            goals: Vec::new(),
            fault: None,
        }))
    }
}

/// What the environment decides must not be written: it may be a secret, and is no one else's.
fn steady(
    (here, elsewhere): (Option<Observed>, Option<Observed>),
) -> Result<Observed, &'static str> {
    match here {
        None => Err("a call does not do the same each time"),
        Some(here)
            if elsewhere
                .is_some_and(|other| other.values == here.values && other.panic == here.panic) =>
        {
            Ok(here)
        }
        Some(_) => Err("a call depends on the process, such as its variables or arguments"),
    }
}

fn expects_no_caller(function: &Function) -> bool {
    let lists = function
        .attrs
        .iter()
        .filter_map(|attr| attr.meta.require_list().ok());
    lists
        .filter(|list| list.path.is_ident("expect"))
        .any(|list| {
            label::identifiers(&list.tokens.to_string())
                .any(|lint| lint == "dead_code" || lint == "unused")
        })
}

fn explain(unwritable: Unwritable) -> &'static str {
    match unwritable {
        Unwritable::NothingToAssert => {
            "nothing can be asserted: a call returns and changes nothing that a test can see"
        }
        Unwritable::OutOfReach => "a test cannot name what a function's body declares",
    }
}
