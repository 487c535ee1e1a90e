//! Says what was written, what it gained, and why each remaining gap remains.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

use itertools::Itertools;
use pathcov_report::{Place, clip, count, printable};

use super::{FailedTest, Gap, Pass, Score, expressions};

const WIDTH: usize = 100;
/// Reasons quote rustc and panics, which can be of any length.
const MAX_REASON: usize = 400;
const MAX_REASONS: usize = 3;
const MAX_NAMES: usize = 2;

#[derive(Default)]
pub struct Summary {
    is_dry_run: bool,
    /// How many tests each file got.
    files: BTreeMap<String, usize>,
    /// By name.
    units: BTreeMap<String, UnitSummary>,
    /// Likewise, the public functions with no decision that no test had reached, and why none does now.
    extras: BTreeMap<String, Option<String>>,
    taken_back: Vec<FailedTest>,
    score: Score,
}

struct UnitSummary {
    place: Place,
    before: usize,
    after: usize,
    goal: usize,
    /// The numbers count the conditions of an expression.
    is_expression: bool,
    reasons: Vec<String>,
}

impl UnitSummary {
    fn measure(&self) -> &str {
        if self.is_expression { "MC/DC" } else { "rank" }
    }
}

impl Summary {
    pub fn new(is_dry_run: bool) -> Summary {
        Summary {
            is_dry_run,
            ..Summary::default()
        }
    }

    pub fn add(&mut self, pass: &Pass) {
        for change in pass.changes.iter().filter(|it| it.tests > 0) {
            *self.files.entry(change.name.clone()).or_default() += change.tests;
        }
        self.score = pass.score;
        self.taken_back.extend_from_slice(&pass.taken_back);
        for (gap, &after) in pass.gaps.iter().zip(&pass.reached) {
            if gap.is_extra {
                if gap.tested.rank() == 0 || self.extras.contains_key(&gap.name) {
                    let reason = reasons(gap, after).into_iter().next();
                    self.extras.insert(gap.name.clone(), reason);
                }
                continue;
            }
            let earlier = self.units.get(&gap.name);
            let summary = UnitSummary {
                place: gap.place.clone(),
                before: earlier.map_or(gap.before(), |earlier| earlier.before),
                after,
                goal: gap.goal.max(after),
                is_expression: gap.conditions.is_some(),
                reasons: reasons(gap, after),
            };
            self.units.insert(gap.name.clone(), summary);
        }
        let made = pass.changes.iter().filter(|_| !self.is_dry_run);
        let by_file: BTreeMap<_, _> = made.map(|change| (&change.name, change)).collect();
        for UnitSummary { place, .. } in self.units.values_mut() {
            if let Some(change) = by_file.get(&place.file) {
                place.line = change.moved(place.line);
            }
        }
    }
}

fn reasons(gap: &Gap, reached: usize) -> Vec<String> {
    let mut reasons = Vec::new();
    if reached < gap.known {
        reasons.extend(gap.obstacles.iter().take(MAX_REASONS).cloned());
        if reasons.is_empty() {
            reasons.push("an input takes another path in a test than it did in the search".into());
        }
    }
    if reached.max(gap.known) < gap.goal {
        let fruitless = match gap.is_extra {
            true => "the search found no call that returns, and does the same each time",
            false => {
                "the search found no input for the rest; `cargo pathcov test` says what is open"
            }
        };
        reasons.push(gap.refusal.clone().unwrap_or(fruitless.into()));
    }
    reasons
}

impl Display for Summary {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.gains(f)?;
        self.shortfalls(f)?;
        self.extras(f)?;
        let Score { mutants, killed } = self.score;
        if mutants > 0 {
            let rest = if killed < mutants {
                "; `cargo pathcov --mutants` lists the rest"
            } else {
                ""
            };
            writeln!(
                f,
                "The tests kill {killed} of {}{rest}.",
                count(mutants, "mutant")
            )?;
        }
        self.totals(f)
    }
}

impl Summary {
    fn verb(&self) -> &str {
        if self.is_dry_run {
            "Would add"
        } else {
            "Added"
        }
    }

    fn short(&self) -> impl Iterator<Item = (&String, &UnitSummary)> {
        self.units.iter().filter(|(_, unit)| unit.after < unit.goal)
    }

    fn gains(&self, f: &mut Formatter) -> fmt::Result {
        for (file, &tests) in &self.files {
            writeln!(
                f,
                "{} {} to {}",
                self.verb(),
                count(tests, "test"),
                printable(file)
            )?;
        }
        for FailedTest {
            name,
            fault,
            reason,
            ..
        } in self.taken_back.iter().unique_by(|it| &it.name)
        {
            writeln!(f, "Took back {name}, which {fault}:")?;
            detail(f, reason)?;
        }
        for (name, unit) in &self.units {
            let (name, before, after) = (printable(name), unit.before, unit.after);
            if after > before {
                let (measure, goal) = (unit.measure(), unit.goal);
                writeln!(f, "  {name}: {measure} {before} → {after} of {goal}")?;
            }
        }
        Ok(())
    }

    fn shortfalls(&self, f: &mut Formatter) -> fmt::Result {
        for (name, unit) in self.short().sorted_by_key(|(_, unit)| &unit.place) {
            let Place { file, line, column } = &unit.place;
            let (rank, goal) = (unit.after, unit.goal);
            let measure = unit.measure();
            let heading =
                format!("{file}:{line}:{column}: {name} stays at {measure} {rank} of {goal}");
            writeln!(f, "{}", printable(&heading))?;
            for reason in &unit.reasons {
                detail(f, reason)?;
            }
        }
        Ok(())
    }

    fn extras(&self, f: &mut Formatter) -> fmt::Result {
        if self.extras.is_empty() {
            return Ok(());
        }
        let reached = self.extras.values().filter(|it| it.is_none()).count();
        let all = count(self.extras.len(), "untested public function");
        writeln!(
            f,
            "The new tests reach {reached} of {all} with no decision."
        )?;
        let left = (self.extras.iter()).filter_map(|(name, reason)| Some((reason.as_ref()?, name)));
        for (reason, names) in left.into_group_map().into_iter().sorted() {
            let rest = match names.len().saturating_sub(MAX_NAMES) {
                0 => String::new(),
                more => format!(" and {more} more"),
            };
            detail(
                f,
                &format!(
                    "{}{rest}: {reason}",
                    names.iter().take(MAX_NAMES).format(", ")
                ),
            )?;
        }
        Ok(())
    }

    fn totals(&self, f: &mut Formatter) -> fmt::Result {
        let bodies = || self.units.values().filter(|unit| !unit.is_expression);
        let total = |part: fn(&UnitSummary) -> usize| bodies().map(part).sum::<usize>();
        let (before, after) = (total(|unit| unit.before), total(|unit| unit.after));
        let goal = total(|unit| unit.goal);
        let left = match self
            .short()
            .unique_by(|(name, _)| expressions::body_of(name))
            .count()
        {
            0 => "no gap is left".to_owned(),
            1 => "1 function is still short".to_owned(),
            short => format!("{short} functions are still short"),
        };
        if self.files.is_empty() {
            return writeln!(
                f,
                "No test was added: the tests' rank is {after} of {goal}, and {left}."
            );
        }
        let (verb, tests) = (self.verb(), count(self.files.values().sum(), "test"));
        writeln!(
            f,
            "{verb} {tests}: the tests' rank goes from {before} to {after} of {goal}, and {left}."
        )?;
        writeln!(
            f,
            "They record what the code does today, so check each expected value."
        )
    }
}

fn detail(f: &mut Formatter, text: &str) -> fmt::Result {
    let options = textwrap::Options::new(WIDTH)
        .break_words(false)
        .word_splitter(textwrap::WordSplitter::NoHyphenation)
        .initial_indent("  - ")
        .subsequent_indent("  | ");
    writeln!(
        f,
        "{}",
        textwrap::fill(&clip(&printable(text), MAX_REASON), options)
    )
}
