//! `cargo pathcov list`.

use std::collections::BTreeSet;

use anyhow::Result;
use itertools::Itertools;
use pathcov_flow::lower::Refusal;
use pathcov_report::{Format, Listed, Obstacle};

use super::Context;
use crate::failure::{Gate, usage};
use crate::measure;
use crate::project::{Member, Project};
use crate::report::output::Outputs;

/// Whether a function can be called is judged from the source, so no worker is built.
pub(super) fn run(context: &Context, outputs: &Outputs) -> Result<Gate> {
    let project = context.project(None)?;
    let mut listed = Vec::new();
    for member in &project.members {
        listed.extend(list(&project, member)?);
    }
    listed.sort_by(|a, b| (&a.file, a.line, a.column).cmp(&(&b.file, b.line, b.column)));
    outputs.write(|format| match format {
        Format::Text => Ok(pathcov_report::list(&listed)),
        Format::Json => Ok(pathcov_report::list_json(&listed)),
        _ => Err(usage!("`list` has only the formats `text` and `json`")),
    })?;
    Ok(Gate::Passed)
}

fn list(project: &Project, member: &Member) -> Result<Vec<Listed>> {
    let (krate, libraries) = (&member.subject.krate, project.libraries(member)?);
    let obstacle = |refusal: &Refusal| Obstacle {
        reason: refusal.reason.clone(),
        remedy: refusal.remedy.clone(),
    };
    let units = member.units.iter().map(|&unit| &member.survey.units[unit]);
    let functions = units.clone().map(|unit| unit.function).collect_vec();
    let plan = measure::planner(krate, &libraries).plan(&functions, &BTreeSet::new());
    let measured = units.zip(&plan.calls).map(|(unit, calls)| Listed {
        name: unit.name.clone(),
        file: project.workspace.file_of(krate, unit.function),
        line: unit.region.line,
        column: unit.region.column,
        cyclomatic: Some(unit.graph.cyclomatic()),
        obstacle: calls.as_ref().err().map(obstacle),
    });
    let refused = member.refused.iter().map(|&id| {
        let function = &krate.functions[id.0];
        Listed {
            name: function.name.clone(),
            file: project.workspace.file_of(krate, id),
            line: function.region.line,
            column: function.region.column,
            cyclomatic: None,
            obstacle: Some(obstacle(&member.survey.refused[&id])),
        }
    });
    Ok(measured.chain(refused).collect())
}
