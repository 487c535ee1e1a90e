//! Says what was written, what it gained, and why each remaining gap remains.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

use itertools::Itertools;
use pathcov_report::{Place, clip, count, printable};

use super::{Gap, Pass, Score};

const WIDTH: usize = 100;
/// Reasons quote rustc and panics, which can be of any length.
const MAX_REASON: usize = 400;
const MAX_REASONS: usize = 3;

#[derive(Default)]
pub struct Summary {
    is_dry_run: bool,
    /// How many tests each file got.
    files: BTreeMap<String, usize>,
    /// By name.
    units: BTreeMap<String, Standing>,
    taken_back: Vec<(String, String)>,
    score: Score,
}

struct Standing {
    place: Place,
    before: usize,
    after: usize,
    goal: usize,
    reasons: Vec<String>,
}

impl Summary {
    pub fn new(is_dry_run: bool) -> Summary {
        Summary {
            is_dry_run,
            ..Summary::default()
        }
    }

    pub fn add(&mut self, pass: &Pass) {
        for change in &pass.changes {
            *self.files.entry(change.name.clone()).or_default() += change.tests;
        }
        self.score = pass.score;
        self.taken_back.extend_from_slice(&pass.taken_back);
        for (gap, &after) in pass.gaps.iter().zip(&pass.reached) {
            let earlier = self.units.get(&gap.name);
            let standing = Standing {
                place: gap.place.clone(),
                before: earlier.map_or(gap.tested.rank(), |earlier| earlier.before),
                after,
                goal: gap.goal.max(after),
                reasons: reasons(gap, after),
            };
            self.units.insert(gap.name.clone(), standing);
        }
        for change in pass.changes.iter().filter(|_| !self.is_dry_run) {
            let places = self.units.values_mut().map(|unit| &mut unit.place);
            for place in places.filter(|place| place.file == change.name) {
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
        reasons.push(gap.refusal.clone().unwrap_or_else(|| {
            "the search found no input for the rest; `cargo pathcov test` says what is open".into()
        }));
    }
    reasons
}

impl Display for Summary {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let verb = if self.is_dry_run {
            "Would add"
        } else {
            "Added"
        };
        for (file, &tests) in &self.files {
            writeln!(f, "{verb} {} to {}", count(tests, "test"), printable(file))?;
        }
        for (name, reason) in &self.taken_back {
            writeln!(f, "Took back {name}, which fails under `cargo test`:")?;
            detail(f, reason)?;
        }
        for (name, unit) in self
            .units
            .iter()
            .filter(|(_, unit)| unit.after > unit.before)
        {
            let Standing {
                before,
                after,
                goal,
                ..
            } = unit;
            writeln!(
                f,
                "  {}: rank {before} → {after} of {goal}",
                printable(name)
            )?;
        }
        let short = self.units.iter().filter(|(_, unit)| unit.after < unit.goal);
        let short = short.sorted_by_key(|(_, unit)| &unit.place).collect_vec();
        for (name, unit) in &short {
            let Place { file, line, column } = &unit.place;
            let (rank, goal) = (unit.after, unit.goal);
            let heading = format!("{file}:{line}:{column}: {name} stays at rank {rank} of {goal}");
            writeln!(f, "{}", printable(&heading))?;
            unit.reasons
                .iter()
                .try_for_each(|reason| detail(f, reason))?;
        }
        if let Score {
            mutants: mutants @ 1..,
            killed,
        } = self.score
        {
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
        let total = |part: fn(&Standing) -> usize| self.units.values().map(part).sum::<usize>();
        let (before, after) = (total(|unit| unit.before), total(|unit| unit.after));
        let goal = total(|unit| unit.goal);
        let left = match short.len() {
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
        let tests = count(self.files.values().sum(), "test");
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
        .initial_indent("  - ")
        .subsequent_indent("  | ");
    writeln!(
        f,
        "{}",
        textwrap::fill(&clip(&printable(text), MAX_REASON), options)
    )
}
