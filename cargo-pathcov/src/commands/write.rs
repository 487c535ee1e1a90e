//! `cargo pathcov write`: adds the tests that are missing, and says what is left.

use std::mem::replace;

use anyhow::{Result, ensure};
use itertools::Itertools;

use super::Context;
use super::output;
use crate::failure::{Failure, Gate};
use crate::write::{self, Pass, Refresh, Request, Summary};
use crate::{progress, recording};

/// New tests seed the next search, which may then get further. It seldom does so twice.
const MAX_PASSES: usize = 5;

pub fn run(mut context: Context, request: &Request, refresh: bool) -> Result<Gate> {
    context.workspace.gets_new_tests = true;
    for target in &mut context.workspace.targets {
        let functions = &mut target.settings.functions;
        functions.branchless = functions.all_functions && !target.is_binary;
    }
    if !refresh {
        return close_gaps(&context, request);
    }
    let refresh = refresh_all(&mut context, request)?;
    output::print(&refresh.to_string())?;
    let arguments = &refresh.left_alone.arguments(request.arguments);
    close_gaps(
        &context,
        &Request {
            arguments,
            ..*request
        },
    )?;
    let (edited, stopped) = (&refresh.left_alone.edited, &refresh.left_alone.stopped);
    ensure!(
        stopped.is_empty(),
        Failure::Crate(format!(
            "these written tests were not run, and were left alone: {}\n\
             hint: `cargo test` would let them do that; delete each, or edit it to say that it may",
            (stopped.iter()).format_with(", ", |(name, deed), f| f(&format_args!(
                "{name} would {deed}"
            )))
        ))
    );
    ensure!(
        edited.is_empty(),
        Failure::Crate(format!(
            "these tests fail, and were left alone since they were edited or bear no checksum: {}\n\
             hint: correct each, or delete it and run `write` again",
            edited.iter().format(", ")
        ))
    );
    Ok(Gate::Passed)
}

/// A written test may be of any function, and keeps its name only if its paths are seen.
fn refresh_all(context: &mut Context, request: &Request) -> Result<Refresh> {
    let targets = context.workspace.targets.iter_mut();
    let asked = targets
        .map(|it| replace(&mut it.settings.functions.all_functions, true))
        .collect_vec();
    let Context {
        workspace,
        selection,
        ..
    } = &*context;
    let build = |arguments: &[String]| Ok(recording::run(workspace, selection, arguments)?.0);
    let refresh = Refresh::run(workspace, request.arguments, build);
    for (target, asked) in context.workspace.targets.iter_mut().zip(asked) {
        target.settings.functions.all_functions = asked;
    }
    refresh
}

fn close_gaps(context: &Context, request: &Request) -> Result<Gate> {
    let (mut project, recording) = context.project(Some(request.arguments))?;
    write::leave_out_private(&mut project)?;
    let pass = write::pass(&project, recording.as_ref(), request)?;
    drop(project);
    let mut summary = Summary::new(request.is_dry_run);
    summary.add(&pass);
    if request.is_dry_run {
        output::print(&pass.diff())?;
        anstream::eprint!("{summary}");
        return Ok(Gate::Passed);
    }
    let finished = look_again(context, request, pass, &mut summary);
    output::print(&summary.to_string())?;
    finished.map(|()| Gate::Passed)
}

/// Does now whatever a second `write` would do, so that one changes nothing.
fn look_again(
    context: &Context,
    request: &Request,
    mut pass: Pass,
    summary: &mut Summary,
) -> Result<()> {
    for _ in 1..MAX_PASSES {
        let open = pass.worth_another_look();
        if open.is_empty() && !pass.may_kill_more() {
            break;
        }
        progress::status("Looking", "for paths that the new tests lead to");
        let (mut project, recording) = context.project(Some(request.arguments))?;
        for build in project.builds_mut() {
            // Where a telling input's test had to be taken back, that of the smallest may do.
            build.settings.smallest_inputs = true;
            build.settings.was_searched = true;
        }
        write::leave_out_private(&mut project)?;
        // A mutant may be killed by the test of any function, so then none is left out.
        for build in project.builds_mut().filter(|it| !it.settings.mutants) {
            (build.selected.units).retain(|&id| open.contains(&build.units[id].name));
        }
        pass = write::pass(&project, recording.as_ref(), request)?;
        summary.add(&pass);
    }
    Ok(())
}
