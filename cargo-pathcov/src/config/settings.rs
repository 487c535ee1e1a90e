//! Settings: flags over `[package.metadata.pathcov]` over `[workspace.metadata.pathcov]`.

use std::collections::BTreeMap;
use std::num::NonZeroU64;
use std::path::PathBuf;

use anyhow::Result;
use glob::Pattern;
use itertools::Itertools;
use pathcov_flow::options::{Options, Waiver};
use pathcov_flow::source::{Crate, Function};
use pathcov_fuzzer::job::Strategy;
use pathcov_report::Criterion;
use serde::{Deserialize, Serialize};

use super::flags::{Flags, parse_criterion, parse_percent};
use super::names::{is_name_of, short_names, unraw};
use super::patterns::PatternWaiver;
use crate::failure::usage;

const DEFAULT_SEED: u64 = 1;
const DEFAULT_BUDGET: u64 = 2_000_000;

/// The settings of one package.
#[derive(Clone, Debug)]
pub struct Settings {
    pub functions: FunctionSettings,
    pub search: SearchSettings,
    pub pattern_waivers: Vec<PatternWaiver>,
    pub mutants: bool,
    pub smallest_inputs: bool,
    /// This command has already searched the same code, and has only added tests since.
    pub was_searched: bool,
    pub fresh: bool,
    /// The folder for the inputs that searches find, from the workspace's root.
    pub corpus: Option<PathBuf>,
    pub fail_under: Option<f64>,
    pub deny_findings: bool,
    pub private_findings: bool,
    pub accepted: Vec<Acceptance>,
    pub nextest: bool,
    /// The names of the user's variables that workers get.
    pub env: Vec<Pattern>,
}

/// All that a search's result depends on, besides the code.
#[derive(Clone, Debug, Serialize)]
pub struct SearchSettings {
    pub seed: u64,
    /// In executions per function.
    pub budget: u64,
    #[serde(serialize_with = "strategy_name")]
    pub strategy: Strategy,
    pub sandboxed: bool,
}

/// Which functions to measure, and their options.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FunctionSettings {
    pub all_functions: bool,
    /// Also the functions that have no decision but may be public. `write` gives each a test.
    pub branchless: bool,
    /// Their Boolean expressions are measured too.
    pub mcdc: Option<Criterion>,
    /// By the function's name, or the end of it.
    pub entries: Vec<(String, FunctionTable)>,
    /// The functions, named likewise, that alone build the types that they return.
    pub constructors: Vec<String>,
}

/// `[….metadata.pathcov]`.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Table {
    all_functions: Option<bool>,
    seed: Option<u64>,
    budget: Option<NonZeroU64>,
    #[serde(deserialize_with = "named_strategy")]
    strategy: Option<Strategy>,
    mutants: Option<bool>,
    /// `Some(None)` switches it off.
    #[serde(deserialize_with = "criterion")]
    mcdc: Option<Option<Criterion>>,
    smallest_inputs: Option<bool>,
    corpus: Option<PathBuf>,
    fail_under: Option<f64>,
    deny_findings: Option<bool>,
    private_findings: Option<bool>,
    accept: Vec<Acceptance>,
    nextest: Option<bool>,
    #[serde(deserialize_with = "patterns")]
    env: Vec<Pattern>,
    constructors: Vec<String>,
    waive: Vec<PatternWaiver>,
    functions: BTreeMap<String, FunctionTable>,
}

/// `[….metadata.pathcov.functions.NAME]`: the attribute's options, as text.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FunctionTable {
    pub skip: bool,
    requires: Option<String>,
    example: Vec<String>,
    types: Option<String>,
    via: Option<String>,
    waive: Vec<WaiverTable>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct WaiverTable {
    relation: String,
    reason: String,
}

/// An item of `accept`: one finding that is not to count.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Acceptance {
    /// Its name in the report.
    pub finding: String,
    pub reason: String,
}

fn strategy_name<S: serde::Serializer>(strategy: &Strategy, to: S) -> Result<S::Ok, S::Error> {
    to.collect_str(strategy)
}

fn named_strategy<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Option<Strategy>, D::Error> {
    let parsed = String::deserialize(from)?.parse();
    parsed.map(Some).map_err(serde::de::Error::custom)
}

fn criterion<'de, D: serde::Deserializer<'de>>(
    from: D,
) -> Result<Option<Option<Criterion>>, D::Error> {
    let criterion = match serde_json::Value::deserialize(from)? {
        serde_json::Value::Bool(is_on) => Ok(is_on.then_some(Criterion::UniqueCause)),
        serde_json::Value::String(name) => parse_criterion(&name).map(Some),
        _ => Err("write `true`, `false`, `\"unique-cause\"` or `\"masking\"`".into()),
    };
    criterion.map(Some).map_err(serde::de::Error::custom)
}

fn patterns<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Vec<Pattern>, D::Error> {
    let parse = |name: &String| match name.contains('=') {
        true => Err("list only the names of variables, without `=`".into()),
        false => Pattern::new(name).map_err(|error| format!("`{name}`: {error}")),
    };
    let parsed: Result<_, String> = Vec::deserialize(from)?.iter().map(parse).collect();
    parsed.map_err(serde::de::Error::custom)
}

impl Table {
    /// Reads the `pathcov` table of `metadata`. `place` names it in errors.
    pub fn read(metadata: &serde_json::Value, place: &str) -> Result<Table> {
        let Some(table) = metadata.get("pathcov") else {
            return Ok(Table::default());
        };
        let table: Table =
            serde_path_to_error::deserialize(table).map_err(|error| usage!("{place}: {error}"))?;
        if let Some(percent) = table.fail_under {
            parse_percent(&percent.to_string())
                .map_err(|error| usage!("{place}: fail-under: {error}"))?;
        }
        for waiver in &table.waive {
            (waiver.check()).map_err(|error| usage!("{place}: waive: {error}"))?;
        }
        if let Some(it) = table.accept.iter().find(|it| it.reason.trim().is_empty()) {
            return Err(usage!("{place}: accept: \"{}\" needs a reason", it.finding));
        }
        for (name, function) in &table.functions {
            function
                .add_to(&mut Options::default())
                .map_err(|error| usage!("{place}: functions.{name}: {error}"))?;
        }
        Ok(table)
    }

    /// The names that it has entries for, each with whether that says `skip`.
    pub fn function_names(&self) -> Vec<(String, bool)> {
        let entries = self.functions.iter();
        entries
            .map(|(name, table)| (unraw(name), table.skip))
            .chain(self.constructors.iter().map(|name| (unraw(name), false)))
            .collect()
    }
}

impl Settings {
    pub fn resolve(flags: &Flags, package: &Table, workspace: &Table) -> Settings {
        let is_on = |flag: bool, key: fn(&Table) -> Option<bool>| {
            flag || key(package).or(key(workspace)).unwrap_or(false)
        };
        let strategy = flags.strategy.or(package.strategy).or(workspace.strategy);
        let functions = workspace
            .functions
            .clone()
            .into_iter()
            .chain(package.functions.clone());
        Settings {
            functions: FunctionSettings {
                all_functions: is_on(flags.all_functions, |table| table.all_functions),
                branchless: false,
                mcdc: (flags.mcdc).or(package.mcdc.or(workspace.mcdc).flatten()),
                entries: functions.collect(),
                constructors: [&workspace.constructors[..], &package.constructors].concat(),
            },
            search: SearchSettings {
                seed: flags
                    .seed
                    .or(package.seed)
                    .or(workspace.seed)
                    .unwrap_or(DEFAULT_SEED),
                budget: flags
                    .budget
                    .or(package.budget)
                    .or(workspace.budget)
                    .map_or(DEFAULT_BUDGET, NonZeroU64::get),
                strategy: strategy.unwrap_or_default(),
                sandboxed: !flags.no_sandbox,
            },
            pattern_waivers: [&package.waive[..], &workspace.waive].concat(),
            fresh: flags.fresh,
            corpus: package.corpus.clone().or(workspace.corpus.clone()),
            mutants: is_on(flags.mutants, |table| table.mutants),
            was_searched: false,
            smallest_inputs: is_on(flags.smallest_inputs, |table| table.smallest_inputs),
            fail_under: flags
                .fail_under
                .or(package.fail_under)
                .or(workspace.fail_under),
            deny_findings: is_on(flags.deny_findings, |table| table.deny_findings),
            private_findings: is_on(flags.private_findings, |table| table.private_findings),
            accepted: [&package.accept[..], &workspace.accept].concat(),
            nextest: is_on(flags.nextest, |table| table.nextest),
            env: [&workspace.env[..], &package.env].concat(),
        }
    }
}

impl FunctionSettings {
    /// Whether `function` is to be measured even if it has no decision.
    pub fn asks_for(&self, function: &Function) -> bool {
        function.options.annotated || self.branchless && function.may_be_public()
    }

    /// Whether an entry that says `skip` names `name`.
    pub fn skips(&self, name: &str) -> bool {
        (self.entries.iter()).any(|(wanted, table)| table.skip && is_name_of(wanted, name))
    }

    /// Gives the functions of `krate` the options that are set for them by name.
    pub fn apply(&self, krate: &mut Crate) -> Result<()> {
        let wanted = self.entries.iter().map(|(name, _)| unraw(name));
        let entries_named = wanted.zip(0usize..).into_group_map();
        for function in &mut krate.functions {
            let names = short_names(&function.name);
            function.options.is_constructor =
                (self.constructors.iter()).any(|wanted| is_name_of(wanted, &function.name));
            let entries = names.iter().filter_map(|name| entries_named.get(name));
            for &entry in entries.flatten().sorted().dedup() {
                let (_, table) = &self.entries[entry];
                table.add_to(&mut function.options)?;
            }
        }
        Ok(())
    }
}

impl FunctionTable {
    fn add_to(&self, options: &mut Options) -> Result<()> {
        options.annotated = true;
        options.skip |= self.skip;
        let texts = self
            .requires
            .iter()
            .map(|condition| format!("requires = {condition}"));
        let texts = texts.chain(
            self.example
                .iter()
                .map(|arguments| format!("example({arguments})")),
        );
        let texts = texts.chain(self.types.iter().map(|types| format!("types({types})")));
        for text in texts.chain(self.via.iter().map(|function| format!("via = {function}"))) {
            options
                .add_text(&text)
                .map_err(|error| usage!("`{text}`: {error}"))?;
        }
        for WaiverTable { relation, reason } in self.waive.iter().cloned() {
            if reason.trim().is_empty() {
                return Err(usage!("the waiver of \"{relation}\" needs a reason"));
            }
            options.waivers.push(Waiver { relation, reason });
        }
        Ok(())
    }
}
