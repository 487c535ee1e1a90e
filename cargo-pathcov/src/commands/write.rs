//! `cargo pathcov write`: adds the tests that are missing, and says what is left.

use anyhow::Result;

use super::Context;
use crate::failure::Gate;
use crate::output;
use crate::write::{self, Summary};

/// New tests seed the next search, which may then get further. It seldom does so twice.
const MAX_PASSES: usize = 5;

pub fn run(context: &Context, arguments: &[String], is_dry_run: bool) -> Result<Gate> {
    let mut project = context.project(Some(arguments))?;
    let mut pass = write::pass(&project, arguments, is_dry_run)?;
    let mut summary = Summary::new(is_dry_run);
    summary.add(&pass);
    if is_dry_run {
        output::print(&pass.diff())?;
        anstream::eprint!("{summary}");
        return Ok(Gate::Passed);
    }
    // This does now whatever a second `write` would do, so that one changes nothing.
    for _ in 1..MAX_PASSES {
        let open = pass.worth_another_look();
        if open.is_empty() {
            break;
        }
        project = context.project(Some(arguments))?;
        for member in &mut project.members {
            let units = &member.survey.units;
            member
                .units
                .retain(|&unit| open.contains(&units[unit].name));
        }
        pass = write::pass(&project, arguments, false)?;
        summary.add(&pass);
    }
    output::print(&summary.to_string())?;
    Ok(Gate::Passed)
}
