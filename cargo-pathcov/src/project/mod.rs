//! A built workspace, read and narrowed to the units that a command is about.

pub mod diff;
pub mod selection;
pub mod survey;
mod tests_run;

use std::collections::{BTreeSet, HashMap};

use anyhow::Result;
use itertools::Itertools;
use pathcov_flow::source::{Crate, FunctionId};
use pathcov_report::{Place, Run, Unmeasured};

use crate::build::cargo::Cargo;
use crate::build::wrapper::Record;
use crate::build::{self, Subject};
use crate::failure::usage;
use crate::project::selection::{Names, Selection};
use crate::project::survey::Survey;
use crate::recorded::Recorded;
use crate::workspace::Workspace;
use crate::workspace::settings::{Settings, is_name_of};

pub use tests_run::test_stack;

pub struct Project<'a> {
    pub workspace: &'a Workspace,
    pub members: Vec<Member<'a>>,
    /// What the crate's own tests did, by key, if they were run.
    pub recorded: Option<HashMap<u64, Recorded>>,
    pub run: Run,
    pub unmeasured: Vec<Unmeasured>,
    /// Every library and binary that was built, selected or not.
    records: Vec<Record>,
}

/// One library or binary under one `cfg`. Under `test`, most have two: with and without `test`.
pub struct Member<'a> {
    pub subject: Subject,
    pub survey: Survey,
    pub settings: &'a Settings,
    /// The units to report from this build, as indices into the survey's.
    pub units: Vec<usize>,
    /// Under `--mutants`, more units: those that have only their mutants to report.
    pub branchless: Vec<usize>,
    /// The functions to report that have no graph.
    pub refused: Vec<FunctionId>,
}

impl<'a> Project<'a> {
    /// Builds the workspace plainly.
    pub fn build(workspace: &'a Workspace, selection: &Selection) -> Result<Self> {
        let records =
            Cargo::plain(workspace)?.build(&["build"], &workspace.flags.measured_targets())?;
        Project::read(workspace, selection, records)
    }

    fn read(workspace: &'a Workspace, selection: &Selection, records: Vec<Record>) -> Result<Self> {
        let mut members = Vec::new();
        for target in workspace.selected() {
            // Unit tests see the build with `test`, so that one speaks for a function that both have.
            for is_test in [true, false] {
                let is_this = |record: &&Record| {
                    record.is_test() == is_test && record.invocation.absolute_root() == target.root
                };
                let Some(record) = records.iter().find(is_this) else {
                    continue;
                };
                let subject =
                    Subject::new(record.clone(), &target.for_wrapper(), &workspace.folder)?;
                let survey = Survey::new(
                    &subject.krate,
                    &record.macros(&subject.krate),
                    target.settings.choice.all_functions,
                );
                members.push(Member {
                    subject,
                    survey,
                    settings: &target.settings,
                    units: Vec::new(),
                    branchless: Vec::new(),
                    refused: Vec::new(),
                });
            }
        }
        let run = describe(&members, selection);
        let mut project = Project {
            workspace,
            members,
            recorded: None,
            run,
            unmeasured: Vec::new(),
            records,
        };
        project.warn_of_idle_settings();
        project.narrow(selection)?;
        Ok(project)
    }

    fn narrow(&mut self, selection: &Selection) -> Result<()> {
        let mut seen = BTreeSet::new();
        let (mut named, mut position) = (0, 0);
        for Member {
            subject,
            survey,
            settings,
            units,
            branchless,
            refused,
        } in &mut self.members
        {
            let krate = &subject.krate;
            let mut admit = |name: &str, function: FunctionId| {
                let function = &krate.functions[function.0];
                if !seen.insert(name.to_owned()) || !selection.names.admit(name) {
                    return false;
                }
                named += 1;
                // A change of its attributes, such as a new waiver, is a change of the function.
                let file = &krate.files[function.file.0];
                let line = file.line_of(function.range.start);
                let is_in_diff = selection.is_in_diff(
                    &file.path,
                    pathcov_flow::graph::Region {
                        line,
                        ..function.region
                    },
                );
                position += usize::from(is_in_diff);
                is_in_diff && selection.shard.is_none_or(|shard| shard.has(position - 1))
            };
            *units = survey
                .measured
                .iter()
                .copied()
                .filter(|&unit| admit(&survey.units[unit].name, survey.units[unit].function))
                .collect();
            *refused = survey
                .refused
                .keys()
                .copied()
                .filter(|&id| admit(&krate.functions[id.0].name, id))
                .collect();
            *branchless = (survey.branchless.iter().copied())
                .filter(|_| settings.mutants)
                .filter(|&unit| admit(&survey.units[unit].name, survey.units[unit].function))
                .collect();

            for unseen in krate
                .unseen
                .iter()
                .filter(|unseen| unseen.annotated || settings.choice.all_functions)
            {
                let file = &unseen.path;
                let place = Place {
                    file: self.workspace.relative(file),
                    line: unseen.region.line,
                    column: unseen.region.column,
                };
                let code = Unmeasured {
                    place,
                    reason: unseen.reason.clone(),
                    annotated: unseen.annotated,
                };
                if selection.names.is_everything()
                    && selection.is_in_diff(file, unseen.region)
                    && !self.unmeasured.contains(&code)
                {
                    self.unmeasured.push(code);
                }
            }
        }
        self.unmeasured.sort_by(|a, b| a.place.cmp(&b.place));
        if named == 0 && !self.unmeasured.iter().any(|code| code.annotated) {
            return Err(self.nothing_to_measure(&selection.names, seen.len()));
        }
        Ok(())
    }

    fn nothing_to_measure(&self, names: &Names, measured: usize) -> anyhow::Error {
        let all_functions = self
            .members
            .iter()
            .all(|member| member.settings.choice.all_functions);
        match names {
            Names::Exactly(name) => usage!(
                "no function is called `{name}`; `cargo pathcov list --all-functions` gives the names"
            ),
            Names::Containing(parts) if measured > 0 => usage!(
                "none of the {measured} measured functions has `{}` in its name; `cargo pathcov list` gives the names",
                parts.join("` or `")
            ),
            _ if all_functions => {
                let unseen = self
                    .unmeasured
                    .iter()
                    .map(|Unmeasured { place, reason, .. }| {
                        format!("\n{}:{}: {reason}", place.file, place.line)
                    });
                usage!(
                    "nothing to measure: no function has a decision{}",
                    unseen.collect::<String>()
                )
            }
            _ => usage!(
                "nothing to measure: no function has `#[pathcov]`\nhint: put it on one, or pass `--all-functions`"
            ),
        }
    }

    /// The other build of the same library or binary, with its unit that has this name.
    pub fn counterpart(&self, member: &Member, name: &str) -> Option<(&Member<'a>, usize)> {
        let is_other = |other: &&Member| {
            !std::ptr::eq(&other.subject, &member.subject)
                && other.subject.krate.name == member.subject.krate.name
        };
        let other = self.members.iter().find(is_other)?;
        Some((other, other.survey.named(name)?))
    }

    /// The fingerprints of all builds of the same library or binary, in each of which a proof holds.
    pub fn fingerprints_of(&self, member: &Member) -> Vec<&str> {
        let builds = self
            .members
            .iter()
            .filter(|other| other.subject.krate.name == member.subject.krate.name);
        builds
            .map(|build| build.subject.fingerprint.as_str())
            .collect()
    }

    /// An entry may be for code that this build leaves out, so it is no error.
    fn warn_of_idle_settings(&self) {
        let names = || {
            self.members
                .iter()
                .flat_map(|member| &member.subject.krate.functions)
                .map(|function| &function.name)
        };
        let entries = self
            .members
            .iter()
            .flat_map(|member| &member.settings.choice.functions);
        for wanted in entries.map(|(wanted, _)| wanted).unique() {
            let own_name = wanted.rsplit("::").next().unwrap_or(wanted);
            if !names().any(|name| is_name_of(wanted, name))
                && let Some(near) = names().find(|name| is_name_of(own_name, name))
            {
                crate::progress::status(
                    "Warning",
                    &format!(
                        "Cargo.toml names `{wanted}`, which this build lacks; is it `{near}`?"
                    ),
                );
            }
        }
    }

    /// The workspace's libraries that `member` depends on, by the names that it knows them by.
    pub fn libraries(&self, member: &Member) -> Result<Vec<(String, Crate)>> {
        let mut libraries = Vec::new();
        for (name, file) in member.subject.record.invocation.externs() {
            let is_it = |record: &&Record| {
                file.file_stem()
                    .is_some_and(|stem| *stem == *format!("lib{}", record.invocation.stem()))
            };
            if let Some(record) = self.records.iter().find(is_it)
                && let Some(target) = self.workspace.target_of(record)
            {
                libraries.push((name.to_owned(), build::load(record, &target.for_wrapper())?));
            }
        }
        Ok(libraries)
    }
}

/// Where packages differ, the strictest gate holds for the whole run.
fn describe(members: &[Member], selection: &Selection) -> Run {
    let settings = || members.iter().map(|member| member.settings);
    let search = settings().next().map(|settings| &settings.search);
    let source = |Member {
                      subject,
                      survey,
                      settings,
                      ..
                  }: &Member| {
        let texts = subject
            .krate
            .files
            .iter()
            .map(|file| file.text.replace('\r', ""));
        let names = survey.measured.iter().map(|&unit| &survey.units[unit].name);
        crate::files::hash_of(&(
            texts.collect_vec(),
            names.collect_vec(),
            &subject.record.cfg,
            &settings.choice,
        ))
    };
    let sources = members.iter().map(source).collect_vec();
    Run {
        tests: false,
        seed: search.map_or(0, |search| search.seed),
        budget: search.map_or(0, |search| search.budget),
        strategy: search
            .map(|search| search.strategy.clone())
            .unwrap_or_default(),
        toolchain: members
            .first()
            .map(|member| member.subject.record.toolchain.clone())
            .unwrap_or_default(),
        shard: selection.shard.map(|shard| [shard.number, shard.count]),
        fingerprint: crate::files::hash_of(&(
            sources,
            settings().any(|settings| settings.mutants),
            &selection.names,
            selection.diff.as_ref().map(|diff| diff.lines()),
        )),
        fail_under: settings()
            .map(|settings| settings.fail_under)
            .reduce(|a, b| Some(a?.max(b?)))
            .flatten(),
        deny_findings: settings().any(|settings| settings.deny_findings),
    }
}
