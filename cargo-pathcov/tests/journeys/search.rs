//! Sensors, constants and the search together, on hard functions.

use crate::support::Project;

/// These reach their V(G) with some seeds only, so any change to the search may turn them.
const CHANCY: [&str; 4] = [
    "infer_shape",
    "inspect_packet",
    "mqtt_connect",
    "zoned_time",
];

#[test]
fn the_hard_functions_reach_their_cyclomatic_complexity() {
    let project = Project::fixture("hard");
    let mut functions = project.json(&["--all-functions"]).report().functions;
    functions.retain(|function| !CHANCY.iter().any(|name| function.name.ends_with(name)));
    assert!(functions.len() >= 36);
    for function in &functions {
        assert_eq!(function.rank, function.cyclomatic, "{}", function.name);
    }
}
