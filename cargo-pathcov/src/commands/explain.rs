//! `cargo pathcov explain`.

use anyhow::{Context as _, Result};
use itertools::Itertools;
use pathcov_flow::macros::Macros;
use pathcov_flow::source::{Cfg, Crate};
use pathcov_report::{Format, Report, Run, SCHEMA};

use super::Context;
use crate::cli::Flags;
use crate::failure::{Failure, Gate, usage};
use crate::output::Outputs;
use crate::selection::Names;
use crate::survey::Survey;
use crate::{os, progress, verdict};

/// It explains and does not gate, so it passes whatever the function's status.
pub(super) fn run(
    flags: &Flags,
    function: String,
    tested: bool,
    source_only: bool,
    outputs: &Outputs,
) -> Result<Gate> {
    let mut context = Context::open(flags, Names::Exactly(function.clone()))?;
    // Being named here is enough for a function to be measured.
    context
        .workspace
        .targets
        .iter_mut()
        .for_each(|target| target.settings.choice.all_functions = true);
    let measured = || super::report(&context.project(tested.then_some(&[]))?);
    let report = match if source_only {
        from_source(&context)
    } else {
        measured()
    } {
        Err(error) if matches!(error.downcast_ref(), Some(Failure::Crate(_))) => {
            progress::status(
                "Explaining",
                &format!("from the source alone, since {error}"),
            );
            from_source(&context)?
        }
        report => report?,
    };
    let names = report
        .functions
        .iter()
        .filter_map(|unit| unit.name.split("::{").next())
        .unique()
        .collect_vec();
    match names[..] {
        [] => return Err(usage!("no function with a decision is called `{function}`")),
        [_] => {}
        _ => {
            return Err(usage!(
                "`{function}` could be any of these:\n  {}",
                names.join("\n  ")
            ));
        }
    }
    outputs.write(|format| {
        Ok(match format {
            Format::Text => report
                .functions
                .iter()
                .map(|unit| pathcov_report::explain(unit, &report.run))
                .join("\n"),
            other => other.render(&report),
        })
    })?;
    Ok(Gate::Passed)
}

/// Without a build, what a build script sets and what other crates' macros do is not known.
fn from_source(
    Context {
        workspace,
        selection,
        ..
    }: &Context,
) -> Result<Report> {
    let mut rustc = os::command(std::env::var_os("RUSTC").unwrap_or("rustc".into()));
    rustc.args(["--print", "cfg"]).args(
        workspace
            .flags
            .target
            .iter()
            .flat_map(|target| ["--target", target]),
    );
    let platform = String::from_utf8(rustc.output().context("could not run rustc")?.stdout)?;
    let mut functions = Vec::new();
    for target in workspace.selected() {
        let features = target
            .features
            .iter()
            .map(|name| format!("feature=\"{name}\""))
            .join("\n");
        let cfg = Cfg::parse(&format!("{platform}{features}"));
        let krate = Crate::load(&target.name, &target.root, target.edition, &cfg)
            .map_err(|error| usage!("{error}"))?;
        let survey = Survey::new(&krate, &Macros::new(&krate, Vec::new()), true);
        for unit in survey
            .measured
            .iter()
            .map(|&unit| &survey.units[unit])
            .filter(|unit| selection.names.admit(&unit.name))
        {
            let file =
                workspace.relative(&krate.files[krate.functions[unit.function.0].file.0].path);
            let mut entry = verdict::unmeasured(
                &krate,
                unit.function,
                &unit.name,
                unit.region,
                &unit.graph,
                file,
            );
            entry.reason = Some("it was not built".into());
            functions.push(entry);
        }
    }
    Ok(Report {
        schema: SCHEMA,
        run: Run::default(),
        functions,
        branchless: Vec::new(),
        unmeasured: Vec::new(),
    })
}
