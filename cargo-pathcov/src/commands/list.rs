//! `cargo pathcov list`.

use std::collections::BTreeSet;

use anyhow::Result;
use itertools::Itertools;
use pathcov_flow::graph::Region;
use pathcov_flow::lower::Refusal;
use pathcov_flow::source::FunctionId;
use pathcov_report::{Format, Listed, Obstacle};

use super::Context;
use crate::failure::{Gate, usage};
use crate::measure;
use crate::report::output::Outputs;

/// Whether a function can be called is judged from the source, so no worker is built.
pub(super) fn run(context: &Context, outputs: &Outputs) -> Result<Gate> {
    let project = context.project(None)?;
    let mut listed = Vec::new();
    for member in &project.members {
        let (krate, libraries) = (&member.subject.krate, project.libraries(member)?);
        let entry = |function: FunctionId,
                     name: &str,
                     region: Region,
                     cyclomatic,
                     refusal: Option<&Refusal>| Listed {
            name: name.into(),
            file: project
                .workspace
                .relative(&krate.files[krate.functions[function.0].file.0].path),
            line: region.line,
            column: region.column,
            cyclomatic,
            obstacle: refusal.map(|refusal| Obstacle {
                reason: refusal.reason.clone(),
                remedy: refusal.remedy.clone(),
            }),
        };
        let units = member
            .units
            .iter()
            .map(|&unit| &member.survey.units[unit])
            .collect_vec();
        let plan = measure::planner(krate, &libraries).plan(
            &units.iter().map(|unit| unit.function).collect_vec(),
            &BTreeSet::new(),
        );
        for (unit, calls) in units.iter().zip(&plan.calls) {
            listed.push(entry(
                unit.function,
                &unit.name,
                unit.region,
                unit.graph.cyclomatic(),
                calls.as_ref().err(),
            ));
        }
        for &id in &member.refused {
            let function = &krate.functions[id.0];
            listed.push(entry(
                id,
                &function.name,
                function.region,
                1,
                Some(&member.survey.refused[&id]),
            ));
        }
    }
    listed.sort_by(|a, b| (&a.file, a.line, a.column).cmp(&(&b.file, b.line, b.column)));
    outputs.write(|format| match format {
        Format::Text => Ok(pathcov_report::list(&listed)),
        Format::Json => Ok(pathcov_report::list_json(&listed)),
        _ => Err(usage!("`list` has only the formats `text` and `json`")),
    })?;
    Ok(Gate::Passed)
}
