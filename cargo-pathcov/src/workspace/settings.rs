//! Settings: flags over `[package.metadata.pathcov]` over `[workspace.metadata.pathcov]`.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroU64;

use anyhow::Result;
use cargo_metadata::Package;
use itertools::Itertools;
use pathcov::search::STRATEGIES;
use pathcov_flow::options::{Options, Waiver};
use pathcov_flow::source::Crate;
use serde::{Deserialize, Serialize};

use crate::cli::Flags;
use crate::failure::usage;

const DEFAULT_SEED: u64 = 1;
const DEFAULT_BUDGET: u64 = 2_000_000;

/// The settings of one package.
#[derive(Clone, Debug)]
pub struct Settings {
    pub choice: Choice,
    pub search: SearchSettings,
    pub mutants: bool,
    pub fail_under: Option<f64>,
    pub deny_findings: bool,
    pub nextest: bool,
}

/// All that a search's result depends on, besides the code.
#[derive(Clone, Debug, Serialize)]
pub struct SearchSettings {
    pub seed: u64,
    /// In executions per function.
    pub budget: u64,
    pub strategy: String,
    pub sandboxed: bool,
}

/// Which functions to measure, and their options.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Choice {
    pub all_functions: bool,
    /// By the function's name, or the end of it.
    pub functions: Vec<(String, FunctionTable)>,
}

/// `[….metadata.pathcov]`.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Table {
    all_functions: Option<bool>,
    seed: Option<u64>,
    budget: Option<NonZeroU64>,
    strategy: Option<String>,
    mutants: Option<bool>,
    fail_under: Option<f64>,
    deny_findings: Option<bool>,
    nextest: Option<bool>,
    functions: BTreeMap<String, FunctionTable>,
}

/// `[….metadata.pathcov.functions.NAME]`: the attribute's options, as text.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FunctionTable {
    skip: bool,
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

pub fn parse_percent(text: &str) -> Result<f64, String> {
    let percent = text
        .trim_end_matches('%')
        .parse()
        .ok()
        .filter(|percent| (0.0..=100.0).contains(percent));
    percent.ok_or_else(|| format!("`{text}` is not a percentage from 0 to 100"))
}

impl Table {
    /// Reads the `pathcov` table of `metadata`. `place` names it in errors.
    pub fn read(metadata: &serde_json::Value, place: &str) -> Result<Table> {
        let Some(table) = metadata.get("pathcov") else {
            return Ok(Table::default());
        };
        let table: Table =
            serde_path_to_error::deserialize(table).map_err(|error| usage!("{place}: {error}"))?;
        if let Some(name) = table
            .strategy
            .as_deref()
            .filter(|name| !STRATEGIES.contains(name))
        {
            return Err(usage!(
                "{place}: strategy: `{name}` is not one of {}",
                STRATEGIES.join(", ")
            ));
        }
        if let Some(percent) = table.fail_under {
            parse_percent(&percent.to_string())
                .map_err(|error| usage!("{place}: fail-under: {error}"))?;
        }
        for (name, function) in &table.functions {
            function
                .add_to(&mut Options::default())
                .map_err(|error| usage!("{place}: functions.{name}: {error}"))?;
        }
        Ok(table)
    }

    /// Fails if an entry has a name that no source file of `packages` has, under any `cfg`.
    pub fn check_names(&self, packages: &[&Package]) -> Result<()> {
        let words = |text: &str| -> BTreeSet<String> {
            let words = text.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
            words
                .filter(|word| word.starts_with(|first: char| !first.is_ascii_digit()))
                .map(String::from)
                .collect()
        };
        if self.functions.is_empty() {
            return Ok(());
        }
        let mut known = words("bin");
        for package in packages {
            let roots = package.targets.iter().map(|target| &target.src_path);
            let folders = roots
                .chain([&package.manifest_path])
                .filter_map(|file| file.parent())
                .unique();
            let files = folders
                .flat_map(|folder| crate::files::sources_below(folder.as_ref()))
                .unique();
            known.extend(
                files
                    .filter_map(|file| std::fs::read_to_string(file).ok())
                    .flat_map(|text| words(&text)),
            );
            known.extend(words(&package.name));
            known.extend(
                package
                    .targets
                    .iter()
                    .map(|target| target.name.replace('-', "_")),
            );
        }
        for name in self.functions.keys() {
            if let Some(word) = words(name).difference(&known).next() {
                return Err(usage!(
                    "Cargo.toml has pathcov settings for `{name}`, but the sources have no `{word}`"
                ));
            }
        }
        Ok(())
    }
}

impl Settings {
    pub fn resolve(flags: &Flags, package: &Table, workspace: &Table) -> Settings {
        let is_on = |flag: bool, key: fn(&Table) -> Option<bool>| {
            flag || key(package).or(key(workspace)).unwrap_or(false)
        };
        let strategy = [&flags.strategy, &package.strategy, &workspace.strategy]
            .into_iter()
            .flatten()
            .next();
        let functions = workspace
            .functions
            .clone()
            .into_iter()
            .chain(package.functions.clone());
        Settings {
            choice: Choice {
                all_functions: is_on(flags.all_functions, |table| table.all_functions),
                functions: functions.collect(),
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
                strategy: strategy.map_or(STRATEGIES[0], String::as_str).into(),
                sandboxed: !flags.no_sandbox,
            },
            mutants: is_on(flags.mutants, |table| table.mutants),
            fail_under: flags
                .fail_under
                .or(package.fail_under)
                .or(workspace.fail_under),
            deny_findings: is_on(flags.deny_findings, |table| table.deny_findings),
            nextest: is_on(flags.nextest, |table| table.nextest),
        }
    }
}

/// Whether `wanted` is `name`, or its end from some `::` on. `Type::method` will do for
/// `<Type<T> as Trait>::method`.
pub fn is_name_of(wanted: &str, name: &str) -> bool {
    let ends = |name: &str| {
        name.strip_suffix(wanted)
            .is_some_and(|start| start.is_empty() || start.ends_with("::"))
    };
    let simplified = || {
        let (owner, method) = name.rsplit_once(">::")?;
        let (module, self_type) = owner.split_once("::<").unwrap_or(("", owner));
        let self_type = self_type.split(['<', ' ']).next()?;
        Some(
            format!("{module}::{self_type}::{method}")
                .trim_start_matches("::")
                .to_owned(),
        )
    };
    ends(name) || simplified().is_some_and(|name| ends(&name))
}

impl Choice {
    /// Gives the functions of `krate` the options that are set for them by name.
    pub fn apply(&self, krate: &mut Crate) -> Result<()> {
        for (wanted, table) in &self.functions {
            for function in krate
                .functions
                .iter_mut()
                .filter(|function| is_name_of(wanted, &function.name))
            {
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

#[cfg(test)]
mod tests {
    use super::is_name_of;

    #[test]
    fn a_name_is_matched_by_whole_segments_with_or_without_its_trait() {
        let name = "shop::cart::<Stack<T> as Iterator>::next";
        for wanted in [
            name,
            "next",
            "Stack::next",
            "cart::Stack::next",
            "<Stack<T> as Iterator>::next",
        ] {
            assert!(is_name_of(wanted, name), "{wanted}");
        }
        for wanted in ["ext", "tack::next", "Iterator::next", "other::Stack::next"] {
            assert!(!is_name_of(wanted, name), "{wanted}");
        }
    }
}

#[cfg(test)]
mod pathcov_tests {
    // Written by `cargo pathcov write`, format 1.
    // These tests record what the code does today, right or wrong, so
    // read each one. pathcov adds to them and never changes or removes one.
    use super::*;

    // `name.rsplit_once(">::")?` leaves
    #[test]
    fn is_name_of_closure_when_name_rsplit_once_fails() {
        assert!(!is_name_of("", "a"));
    }
}
