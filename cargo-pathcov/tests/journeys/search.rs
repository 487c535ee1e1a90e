//! Sensors, constants and the search together, on hard functions.

use crate::support::Project;

#[test]
fn the_hard_functions_reach_their_cyclomatic_complexity() {
    let project = Project::fixture("unseen");
    let report = project.json(&["--all-functions"]).exits(0).report();
    assert!(report.functions.len() >= 20);
    for function in &report.functions {
        assert_eq!(function.rank, function.cyclomatic, "{}", function.name);
    }
}
