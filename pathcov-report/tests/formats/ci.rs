//! LCOV, JUnit, GitHub annotations, Graphviz and Markdown.

use pathcov_report::*;

use crate::samples::*;

#[test]
fn lcov_has_a_branch_record_for_each_outcome() {
    let mut never_run = Function {
        name: "demo::<A as B<C, D>>::send".to_owned(),
        ..skipped()
    };
    never_run.line = 20;
    let lcov = Format::Lcov.render(&report(vec![open(), never_run]));
    let expected = "TN: SF:src/lib.rs FN:10,demo::lock FN:20,demo::<A as B<C; D>>::send \
        FNDA:1,demo::lock FNDA:0,demo::<A as B<C; D>>::send FNF:2 FNH:1 \
        BRDA:12,0,0,1 BRDA:12,0,1,1 BRDA:12,1,0,- BRDA:12,1,1,- \
        BRDA:13,0,0,0 BRDA:13,0,1,1 BRDA:13,1,0,- BRDA:13,1,1,- BRF:8 BRH:3 \
        DA:10,1 DA:12,1 DA:13,1 DA:20,0 LF:4 LH:3 end_of_record";
    assert_eq!(unwrapped(&lcov), expected);
}

#[test]
fn junit_has_a_case_for_each_function() {
    let listed = Function {
        annotated: false,
        ..skipped()
    };
    let junit = Format::Junit.render(&report(vec![covered(), open(), listed]));
    assert_has(&junit, r#"<testsuite name="src/lib.rs" tests="3""#);
    assert_has(
        &junit,
        r#"<failure message="short by 1 path, neither found nor proved infeasible" type="open">"#,
    );
    assert_has(
        &junit,
        r#"<skipped message="no `Socket` can be built" type="skipped">"#,
    );
    assert_has(
        &junit,
        r#"<testsuites name="pathcov" tests="3" failures="1" errors="0">"#,
    );
}

#[test]
fn an_annotation_stands_at_the_function_and_errors_come_first() {
    let warned = Function {
        findings: vec![finding("flag(0, 1)", 11, true)],
        ..covered()
    };
    let failing = Function {
        file: "src/a,b%.rs".to_owned(),
        ..open()
    };
    let commands = Format::Github.render(&report(vec![warned, failing]));
    let lines: Vec<_> = commands.lines().collect();
    let head =
        "::error file=src/a%2Cb%25.rs,line=10,col=1,title=pathcov%3A demo%3A%3Alock is open::";
    assert!(lines[0].starts_with(head), "{commands}");
    assert_eq!(
        lines[1..],
        [
            "::warning file=src/lib.rs,line=11,col=5,title=pathcov%3A panic::`flag(0, 1)`: attempt to divide by zero"
        ]
    );
}

#[test]
fn dot_dashes_an_outcome_that_was_never_taken() {
    let dot = Format::Dot.render(&report(vec![open()]));
    assert_has(&dot, "f0_2 [label=\"2: hash(b) == 7\"]");
    assert_has(&dot, "f0_2 -> f0_exit_3 [label=true, style=dashed]");
    assert_has(&dot, "f0_2 -> f0_exit_4 [label=false, style=solid]");
}

#[test]
fn markdown_stays_within_a_job_summary_and_says_what_it_left_out() {
    let markdown = Format::Markdown.render(&report(vec![open(); 3000]));
    assert!(markdown.len() < 1 << 20);
    assert_has(
        &markdown,
        "| **open (fails)** | `demo::lock` | `src/lib.rs:10:1` | 3 | 3 | 2 | 1 |",
    );
    assert_has(&markdown, "more are left out here");
}
