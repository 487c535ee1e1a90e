//! The markup. `tests/readers` opens the page in a browser.

use pathcov_flow::graph::Next;
use pathcov_report::*;

use crate::samples::*;

fn page(functions: Vec<Function>) -> String {
    Format::Html.render(&report(functions))
}

#[test]
fn the_page_refers_to_nothing_outside_itself() {
    let page = page(vec![covered(), open(), untested(), skipped()]);
    for reference in ["href=\"", "url("] {
        assert!(
            page.split(reference)
                .skip(1)
                .all(|rest| rest.starts_with('#'))
        );
    }
    assert!(!page.contains("src=") && !page.contains("@import"));
}

#[test]
fn each_outcome_is_in_both_the_source_and_the_graph() {
    let page = page(vec![open()]);
    assert_has(
        &page,
        r#"<i class="bad" data-c="3">T✗</i><i data-c="4">F</i></kbd><u data-d="1">hash(b) == 7</u>"#,
    );
    assert_has(&page, r#"<g class="edge never" data-c="3">"#);
    assert_has(&page, r#"<g class="edge" data-c="4">"#);
}

#[test]
fn loops_and_unreachable_decisions_are_drawn() {
    let [a, b, c] = [0, 1, 2].map(Next::Decision);
    let conditions = [("a", [a, b]), ("b", [a, Next::Endless]), ("c", [c, c])];
    let page = page(vec![function("odd", "a b c", &conditions, &[])]);
    assert_eq!(page.matches("<g class=\"edge").count(), 7);
    assert!(!page.contains("NaN ") && !page.contains("d=\"\""));
}

#[test]
fn a_thousand_decisions_keep_their_source_and_paths_but_are_not_drawn() {
    let page = page(vec![ladder(1000)]);
    assert_eq!(page.matches("<kbd").count(), 1000);
    assert_has(&page, "too large to draw");
    assert!(page.len() < 6_000_000);
}

#[test]
fn a_small_function_takes_a_few_kilobytes() {
    let growth = page(vec![covered(); 101]).len() - page(vec![covered()]).len();
    assert!(growth < 100 * 4000, "{growth}");
}
