//! The questions on which the solver found no proof, kept across edits by the IR that they are about.
//!
//! They take most of the solver's time. A failure that is wrongly recalled only leaves a relation open.

use std::collections::HashMap;
use std::sync::Mutex;

use anyhow::Result;
use itertools::Itertools;
use pathcov_solver::{Answer, Layout, Module};

use super::obligation::Verdict;
use crate::cache::{Cache, Entry, hash_of};
use crate::project::CrateBuild;

/// How many are kept, the latest first.
const MOST_KEPT: usize = 4096;

type Failure = (String, Verdict);

#[derive(Default)]
pub struct Failures {
    earlier: Vec<Failure>,
    by_question: HashMap<String, Verdict>,
    latest: Mutex<Vec<Failure>>,
}

impl Failures {
    /// Lends those of `build` to `judge`, and keeps what it adds.
    pub fn with<T>(build: &CrateBuild, judge: impl FnOnce(&Failures) -> T) -> Result<T> {
        let entry = entry(build)?;
        let earlier: Vec<Failure> = entry.load().unwrap_or_default();
        // No file can supply a proof, whatever it holds.
        let usable = (earlier.iter()).filter(|it| !build.settings.fresh && it.1 != Verdict::Proved);
        let failures = Failures {
            by_question: usable.cloned().collect(),
            earlier,
            latest: Mutex::default(),
        };
        let judged = judge(&failures);
        let latest = (failures.latest.into_inner()).expect("no panic while it is locked");
        if !latest.is_empty() {
            let all = latest.iter().chain(&failures.earlier).unique_by(|it| &it.0);
            entry.store(&all.take(MOST_KEPT).collect_vec())?;
        }
        Ok(judged)
    }

    /// Whether `module` can call `marker`. The solver is asked unless it has failed on the same code.
    pub fn ask(&self, module: &Module, layout: Layout, marker: &str, conflicts: u64) -> Verdict {
        let question = hash_of(&(module.subject(marker), layout as u8, conflicts));
        let verdict = match self.by_question.get(&question) {
            None => match module.can_call_under(layout, marker, conflicts) {
                Answer::Unreachable => return Verdict::Proved,
                Answer::Suggestion { arguments, .. } => Verdict::CounterExample(arguments),
                Answer::Unknown => Verdict::Unknown,
            },
            Some(failure) => failure.clone(),
        };
        let mut latest = self.latest.lock().expect("no panic while it is locked");
        latest.push((question, verdict.clone()));
        verdict
    }
}

fn entry(build: &CrateBuild) -> Result<Entry> {
    let (folder, configuration) = (&build.folder, &build.compilation.configuration);
    Ok(Cache::open(folder.join("solver"), configuration)?.entry("failures", &()))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `name` calls the marker if `x + 1 < x`, and so never if `flag` is `nuw`.
    fn overflow(name: &str, flag: &str) -> String {
        format!(
            "define void @{name}(i8 noundef %x) {{\n%y = add {flag} i8 %x, 1\n%c = icmp ult i8 %y, %x
            br i1 %c, label %bad, label %end\nbad:\ncall void @marker()\nret void\nend:\nret void\n}}\n"
        )
    }

    #[test]
    fn a_failure_is_recalled_for_the_same_code_under_another_name_and_for_no_other() {
        let ask = |failures: &Failures, text: String| {
            failures.ask(&Module::parse(&text), Layout::Exact, "marker", 999)
        };
        let first = Failures::default();
        let found = ask(&first, overflow("f", ""));
        assert_eq!(found, Verdict::CounterExample(vec![Some(255)]));
        let (question, _) = first.latest.into_inner().unwrap().remove(0);
        let later = Failures {
            by_question: [(question, Verdict::Unknown)].into(),
            ..Failures::default()
        };
        assert_eq!(ask(&later, overflow("g", "")), Verdict::Unknown);
        assert_eq!(ask(&later, overflow("f", "nuw")), Verdict::Proved);
    }
}
