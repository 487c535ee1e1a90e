//! Checks the finished text in a mirror, under the crate's own lints and clippy's.

use std::collections::BTreeSet;

use anyhow::Result;

use super::Case;
use super::layout::{self, Block, Layout};
use crate::progress::Stage;
use crate::project::Project;

/// Whether nothing in `blocks` draws a complaint. If something does, its lint is allowed for that
/// test alone; what no `allow` can quiet rules the test out.
pub fn pass(
    project: &Project,
    blocks: &[Block],
    cases: &mut [Case],
    layout: &mut Layout,
) -> Result<bool> {
    let mut complaints = Vec::new();
    for member in project.members.iter().filter(|member| member.has_harness()) {
        let (edits, origins) = layout::edits(blocks, &member.subject.krate);
        if edits.is_empty() {
            continue;
        }
        let _stage = Stage::start("Linting", &member.subject.krate.name);
        for complaint in member.subject.lint(&edits)? {
            let origin = complaint.edits().find_map(|edit| origins.get(edit));
            complaints.extend(origin.map(|&origin| (origin, complaint)));
        }
    }
    let mut just_allowed = BTreeSet::new();
    for ((block, piece), complaint) in &complaints {
        let (case, home) = (piece.test.as_ref().map(|test| test.0), block.home.key());
        let allowed = match case {
            Some(case) => &mut cases[case].allowed,
            None => layout.allowed.entry(home.clone()).or_default(),
        };
        if let Some(lint) = &complaint.lint {
            let allowance = (home, case, lint);
            if allowed.insert(lint.clone()) || just_allowed.contains(&allowance) {
                just_allowed.insert(allowance);
                continue;
            }
        }
        let fault = format!(
            "a test does not pass the crate's lints: {}",
            complaint.message
        );
        match case {
            Some(case) => cases[case].fault = Some(fault),
            // No other test could do better in this module.
            None => (cases.iter_mut())
                .filter(|case| case.home.key() == block.home.key())
                .for_each(|case| case.fault = Some(fault.clone())),
        }
    }
    Ok(complaints.is_empty())
}
