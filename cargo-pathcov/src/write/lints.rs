//! Checks the finished text in a mirror, under the crate's own lints and clippy's.

use std::collections::BTreeSet;

use anyhow::Result;

use super::Case;
use super::layout::{self, Block, Layout};
use crate::progress::Stage;
use crate::project::Project;

/// Whether nothing in `blocks` draws a diagnostic. If something does, its lint is allowed for that
/// test alone; what no `allow` can quiet splits the test, has it carry its own helpers, or else rules it out.
pub fn pass(
    project: &Project,
    blocks: &[Block],
    cases: &mut [Case],
    layout: &mut Layout,
) -> Result<bool> {
    let mut diagnostics = Vec::new();
    for build in project.builds().filter(|build| build.has_harness()) {
        let (edits, origins) = layout::edits(blocks, &build.krate);
        if edits.is_empty() {
            continue;
        }
        let _stage = Stage::start("Linting", &build.krate.name);
        for diagnostic in build.lint(&edits)? {
            let origin = diagnostic.edits().find_map(|edit| origins.get(edit));
            diagnostics.extend(origin.map(|&origin| (origin, diagnostic)));
        }
    }
    let (mut just_allowed, mut now_carry) = (BTreeSet::new(), BTreeSet::new());
    for ((block, piece), diagnostic) in &diagnostics {
        let (members, point) = (piece.test.as_ref().map(|test| &test.0), block.point.key());
        let case = members.map(|it| it[0]);
        let allowed = match case {
            Some(case) => &mut cases[case].allowed,
            None => layout.allowed.entry(point.clone()).or_default(),
        };
        if let Some(lint) = &diagnostic.lint {
            let allowance = (point.clone(), case, lint);
            if allowed.insert(lint.clone()) || just_allowed.contains(&allowance) {
                just_allowed.insert(allowance);
                continue;
            }
        }
        if let Some(members) = members.filter(|it| it.len() > 1) {
            members.iter().for_each(|&it| cases[it].company = None);
            continue;
        }
        let fault = format!(
            "a test does not pass the crate's lints: {}",
            diagnostic.message
        );
        // What fails in a module's own text, no other test could do better.
        let is_hit = |(index, it): &(usize, &mut Case)| match case {
            Some(case) => *index == case,
            None => [Some(&it.point), it.source_of_helpers()]
                .iter()
                .flatten()
                .any(|it| it.key() == point),
        };
        for (index, case) in cases.iter_mut().enumerate().filter(is_hit) {
            if case.source_of_helpers().is_some() {
                case.helpers_at = None;
                now_carry.insert(index);
            } else if !now_carry.contains(&index) {
                case.fault = Some(fault.clone());
            }
        }
    }
    Ok(diagnostics.is_empty())
}
