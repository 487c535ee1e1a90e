//! Vouching for relations that can be neither broken nor proved.

use pathcov_report::{RelationState, Status};

use crate::proofs::{QUICK, RARE};
use crate::support::{Project, function};

#[test]
fn waivers_pasted_from_the_report_pass_and_survive_reformatting() {
    let source = format!(
        "use pathcov::pathcov; {RARE}
        #[pathcov] /* WAIVERS */
        pub fn checked(x: u64, table: &[u8; 4], on: bool) -> u8 {{
            let mut sum = 0;
            if rare(x) {{ if on {{ sum += 1 }} }}
            for _ in 0..3 + u8::from(rare(!x)) {{ sum += 1 }}
            if on {{ sum += 1 }}
            if on ^ rare(x ^ 1) {{ sum += 1 }}
            if x == 200 {{ sum += table[x as usize] }}
            sum + Some(x / 2).map_or(0, |x| if rare(x) {{ 1 }} else {{ 0 }})
        }}"
    );
    let project = Project::library(&source);
    let report = project.json(&QUICK[1..]).exits(1).report();
    let relations = report.functions.iter().flat_map(|unit| &unit.relations);
    let open = relations.filter(|relation| relation.state == RelationState::Open);
    let waivers: Vec<_> = open
        .map(|open| format!("#[pathcov(waive = {:?}, reason = \"a hash\")]\n", open.text))
        .collect();
    assert_eq!(waivers.len(), 5, "{waivers:#?}");

    let moved = source.replace("if on ^ rare(x ^ 1)", "\nif on\n^ rare(\nx^1,\n)");
    project.write(
        "src/lib.rs",
        moved.replace("/* WAIVERS */", &waivers.concat()),
    );
    let report = project.json(&QUICK[1..]).exits(0).report();
    assert!(
        report
            .functions
            .iter()
            .all(|unit| unit.status == Status::Waived)
    );
}

#[test]
fn a_waiver_is_refuted_by_an_input_or_by_naming_nothing_and_hides_no_other_gap() {
    let project = Project::library(&format!(
        "use pathcov::pathcov; {RARE}
        #[pathcov(waive = \"`x == 77` is never true\", reason = \"wishful\")]
        pub fn wrong(x: u8) -> u8 {{ if x == 77 {{ 1 }} else {{ 0 }} }}
        #[pathcov(waive = \"`x == 76` is never true\", reason = \"stale\")]
        pub fn stale(x: u8) -> u8 {{ if x == 77 {{ 1 }} else {{ 0 }} }}
        #[pathcov(waive = \"`rare(x)` is never true\", reason = \"a hash\")]
        pub fn partly(x: u64) -> u8 {{ if rare(x) || rare(!x) {{ 1 }} else {{ 0 }} }}
        #[pathcov]
        pub fn vouched(x: u64) {{ if rare(x) {{ if x > 5 {{ unreachable!() }} else {{ unreachable!() }} }} }}
        #[pathcov]
        pub fn reached(x: u8) {{ if x == 77 {{ unreachable!() }} }}"
    ));
    let report = project.json(&QUICK[1..]).exits(1).report();
    let refuter = |name| {
        let unit = function(&report, name);
        assert_eq!(unit.status, Status::Refuted);
        unit.relations[0].refuted_by.as_deref()
    };
    assert_eq!(refuter("wrong"), Some("wrong(77)"));
    assert_eq!(refuter("reached"), Some("reached(77)"));
    assert_eq!(refuter("stale"), None);
    let reason = function(&report, "stale").reason.as_deref().unwrap();
    assert!(
        reason.contains("there is no decision `x == 76`"),
        "{reason}"
    );
    assert_eq!(function(&report, "partly").status, Status::Open);
    assert_eq!(function(&report, "vouched").status, Status::Waived);
}
