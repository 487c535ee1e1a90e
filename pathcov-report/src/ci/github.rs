//! Workflow commands, which GitHub Actions shows as annotations on the lines of a pull request.

use crate::{Finding, Place, RelationState, Report, Status, escape, terminal};

/// Errors come first. There is one exactly if the gate fails.
pub fn render(report: &Report) -> String {
    let run = &report.run;
    let mut notes = Vec::new();
    for function in &report.functions {
        let fails = function.status_fails(run);
        if fails || matches!(function.status, Status::Open | Status::Untested) {
            let title = format!("{} is {}", function.name, function.status.name());
            let message = terminal::describe_gap(function);
            notes.push(Annotation::new(fails, function.place(), &title, message));
        }
        for dead in function.relations_in(RelationState::Dead) {
            let (place, message) = (function.place_of_relation(dead), dead.sentence());
            notes.push(Annotation::new(
                false,
                place,
                "dead code",
                escape::line(&message),
            ));
        }
    }
    for code in report.unmeasured.iter().filter(|code| code.annotated) {
        let message = escape::line(&code.reason);
        notes.push(Annotation::new(
            true,
            code.place.clone(),
            "unmeasured",
            message,
        ));
    }
    for group in report.finding_groups() {
        let finding = group.first();
        let mut message = escape::line(&finding.sentence());
        if !finding.public {
            message += &format!("\n{}", Finding::PRIVATE);
        }
        notes.push(Annotation::new(
            run.deny_findings,
            group.place,
            finding.kind.name(),
            message,
        ));
    }
    for (place, mutant, why) in report.survivors() {
        let message = escape::line(&format!("{} ({why})", mutant.change));
        notes.push(Annotation::new(false, place, "a mutant survived", message));
    }
    notes.sort_by_key(|note| !note.fails);

    let total = (report.missed_percent())
        .map(|_| format!("::error title=pathcov::{}\n", data(&report.summary())));
    total
        .into_iter()
        .chain(notes.iter().map(Annotation::command))
        .collect()
}

struct Annotation {
    fails: bool,
    place: Place,
    title: String,
    /// Printable lines.
    message: String,
}

impl Annotation {
    fn new(fails: bool, place: Place, title: &str, message: String) -> Self {
        let title = format!("pathcov: {title}");
        Annotation {
            fails,
            place,
            title,
            message,
        }
    }

    fn command(&self) -> String {
        let level = if self.fails { "error" } else { "warning" };
        let Place { file, line, column } = &self.place;
        let (file, title) = (property(file), property(&self.title));
        let message = data(self.message.trim_end());
        format!("::{level} file={file},line={line},col={column},title={title}::{message}\n")
    }
}

fn data(lines: &str) -> String {
    lines.replace('%', "%25").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(&escape::line(text))
        .replace(':', "%3A")
        .replace(',', "%2C")
}
