//! The commands, each a short sequence of the stages in the other modules.

mod baseline;
mod explain;
mod list;
mod output;
mod write;

use std::path::PathBuf;

use anyhow::Result;
use clap::CommandFactory;
use pathcov_report::Report;

use crate::cargo::Workspace;
use crate::cli::{Cli, Command};
use crate::config::Flags;
use crate::failure::{Failure, Gate, usage};
use crate::measurement::Measurement;
use crate::pipeline::{self, Aim};
use crate::project::Project;
use crate::project::diff::Diff;
use crate::project::selection::{Names, Selection};
use crate::recording::{self, Recording};
use crate::rustc::mirror;
use crate::verdict::baseline::Baseline;
use crate::write::Request;
use crate::{files, verdict};
use output::Outputs;

pub fn run(cli: Cli) -> Result<Gate> {
    let Cli {
        command,
        filters,
        mut flags,
    } = cli;
    if let (Some(_), Some(filter)) = (&command, filters.first()) {
        return Err(usage!("put the filter `{filter}` after the command"));
    }
    if let Some(jobs) = flags.jobs {
        // More would only queue for the same cores, and each job can take a gigabyte.
        let jobs = jobs.min(std::thread::available_parallelism()?);
        rayon::ThreadPoolBuilder::new()
            .num_threads(jobs.get())
            .build_global()?;
        flags.cargo.config.push(format!("build.jobs={jobs}"));
    }
    let outputs = Outputs::new(&flags)?;
    let open = |filters| Context::open(&flags, Names::Containing(filters));
    match command {
        None => gate(&open(filters)?, None, &outputs),
        Some(Command::Test { filters, arguments }) => {
            gate(&open(filters)?, Some(&arguments), &outputs)
        }
        Some(Command::Write { .. }) if !flags.format.is_empty() || !flags.output.is_empty() => Err(
            usage!("`write` makes no report; run `cargo pathcov test` for one"),
        ),
        Some(Command::Write {
            filters,
            dry_run,
            refresh,
            arguments,
        }) => {
            let request = Request {
                arguments: &arguments,
                is_dry_run: dry_run,
            };
            write::run(open(filters)?, &request, refresh)
        }
        Some(Command::Explain(arguments)) => explain::run(&flags, &arguments, &outputs),
        Some(Command::List { filters }) => list::run(&open(filters)?, &outputs),
        Some(Command::Baseline {
            filters,
            only,
            prune,
        }) => baseline::run(&open(filters)?, only, prune),
        Some(Command::Merge { reports }) => merge(&reports, &flags, &outputs),
        Some(Command::Schema) => {
            output::print(&pathcov_report::json_schema()).map(|()| Gate::Passed)
        }
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "cargo-pathcov", &mut script);
            output::print(&String::from_utf8(script)?).map(|()| Gate::Passed)
        }
    }
}

/// A workspace that this run has to itself, and what to measure in it.
struct Context {
    workspace: Workspace,
    selection: Selection,
    _lock: std::fs::File,
}

impl Context {
    fn open(flags: &Flags, names: Names) -> Result<Context> {
        let workspace = Workspace::open(flags)?;
        let diff = flags
            .in_diff
            .as_ref()
            .map(|file| Diff::read(file, &workspace.root))
            .transpose()?;
        let _lock = files::lock(&workspace.folder).map_err(|error| {
            usage!("{error:#}\nhint: `--target-dir` names another folder for pathcov's builds")
        })?;
        mirror::sweep(&workspace.folder)?;
        Ok(Context {
            workspace,
            selection: Selection {
                names,
                diff,
                shard: flags.shard,
            },
            _lock,
        })
    }

    /// Builds, and with `Some` arguments for the harness, runs the crate's own tests.
    fn project(&self, tests: Option<&[String]>) -> Result<(Project<'_>, Option<Recording>)> {
        let Some(arguments) = tests else {
            return Ok((Project::build(&self.workspace, &self.selection)?, None));
        };
        let run = recording::run(&self.workspace, &self.selection, arguments);
        let (project, recording) = run.map_err(|error| self.hinting_at_refresh(error))?;
        Ok((project, Some(recording)))
    }

    /// The command with these `words` that measures what this run does.
    fn command(&self, words: &str) -> String {
        let has_all = (self.workspace.selected()).any(|it| it.settings.functions.all_functions);
        format!(
            "cargo pathcov {words}{}",
            if has_all { " --all-functions" } else { "" }
        )
    }

    /// Adds a hint to a failure of the crate's tests, if pathcov wrote some of them.
    fn hinting_at_refresh(&self, error: anyhow::Error) -> anyhow::Error {
        match error.downcast_ref() {
            Some(Failure::Crate(message)) if crate::write::has_written_tests(&self.workspace) => {
                let command = self.command("write --refresh");
                let hint = format!(
                    "if a change that you meant broke tests that pathcov wrote, run `{command}`"
                );
                Failure::Crate(format!("{message}\nhint: {hint}")).into()
            }
            _ => error,
        }
    }

    /// Builds, measures and judges. The baseline is not applied.
    fn report(&self, tests: Option<&[String]>) -> Result<Report> {
        let (project, recording) = self.project(tests)?;
        let measured = pipeline::run(&project, recording.as_ref(), Aim::Inputs)?;
        Ok(verdict::report(&project, &measured))
    }
}

fn gate(context: &Context, tests: Option<&[String]>, outputs: &Outputs) -> Result<Gate> {
    let baseline = Baseline::read(&context.workspace.root)?;
    let (project, recording) = context.project(tests)?;
    let allowances = baseline.allowances(&project);
    let of_units = allowances.of_units();
    let allows = |it: &Measurement| {
        of_units
            .get(&*it.unit.name)
            .is_some_and(|entry| entry.allows(it))
    };
    let aim = tests.map_or(Aim::Inputs, |_| Aim::Verdict(&allows));
    let mut measured = pipeline::run(&project, recording.as_ref(), aim)?;
    if project.run.tests && project.run.deny_findings {
        (measured.iter_mut()).try_for_each(pipeline::add_findings_of_search)?;
    }
    let mut report = verdict::report(&project, &measured);
    let mut unneeded = allowances.pruning(&report, &measured, &context.selection);
    allowances.apply(&mut report, &measured);
    if let Some(conditions) = baseline.of_conditions(&project) {
        unneeded.extend(conditions.pruning_conditions(&report, &context.selection));
        conditions.apply_to_conditions(&mut report);
    }
    baseline::mention_unneeded(context, &unneeded);
    outputs.annotate(&report);
    outputs.deliver(&report)
}

fn merge(files: &[PathBuf], flags: &Flags, outputs: &Outputs) -> Result<Gate> {
    let read = |file: &PathBuf| {
        let json = fs_err::read_to_string(file).map_err(|error| usage!("{error}"))?;
        Report::from_json(&json).map_err(|error| usage!("{}: {error}", file.display()))
    };
    let reports: Vec<_> = files.iter().map(read).collect::<Result<_>>()?;
    let is_of_shards = reports.iter().any(|report| report.run.shard.is_some());
    let mut report = pathcov_report::merge(reports).map_err(|error| usage!("{error}"))?;
    report.run.fail_under = flags.fail_under.or(report.run.fail_under);
    let lacks_findings = report.run.tests && !report.run.deny_findings;
    report.run.deny_findings |= flags.deny_findings;
    // Reports of 0.1.0, which lack `deny_unmeasured`, are judged as they were then.
    if flags.deny_findings && lacks_findings && report.run.deny_unmeasured && report.passes() {
        return Err(usage!(
            "these runs of `test` did not search for findings; give each of them `--deny-findings`"
        ));
    }
    // A whole run has made its annotations already.
    if is_of_shards {
        outputs.annotate(&report);
    }
    outputs.deliver(&report)
}
