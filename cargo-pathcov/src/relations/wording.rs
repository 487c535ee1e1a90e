//! Relations as sentences in the source's words, and those sentences read back as waivers.

use std::collections::HashMap;

use itertools::Itertools;
use pathcov_flow::graph::{DecisionKind, Graph, column, outcome_of};
use proc_macro2::{Delimiter, TokenStream, TokenTree};

use super::{Relation, reach};

/// What a sentence says.
#[derive(Clone, Debug, PartialEq)]
pub enum Claim {
    /// No call takes the outcome in this column.
    Never(usize),
    /// Every whole path obeys it.
    Holds(Relation),
}

/// How one kind of decision is spoken of. Each pair is for the true outcome, then the false one.
struct Words {
    noun: &'static str,
    does: [&'static str; 2],
    never: [&'static str; 2],
}

impl Words {
    fn of(kind: DecisionKind) -> Words {
        let matches = ["matches", "does not match"];
        let never_matches = ["never matches", "always matches"];
        let (noun, does, never) = match kind {
            DecisionKind::Condition => (
                "",
                ["is true", "is false"],
                ["is never true", "is never false"],
            ),
            DecisionKind::Let => ("", matches, never_matches),
            DecisionKind::Arm => ("arm", matches, never_matches),
            DecisionKind::For => (
                "loop",
                ["runs", "reaches its end"],
                ["never runs", "never reaches its end"],
            ),
            DecisionKind::Try | DecisionKind::Macro => {
                ("", ["goes on", "leaves"], ["never goes on", "never leaves"])
            }
        };
        Words { noun, does, never }
    }
}

const UNFINISHED: &str = "no call runs to its end once";
const EQUATION: &str = "in every call,";

/// Writes and reads the sentences about one graph.
pub struct Wording<'a> {
    graph: &'a Graph,
    /// The decisions that have each noun and spelling, in source order.
    namesakes: HashMap<(&'static str, String), Vec<usize>>,
}

impl<'a> Wording<'a> {
    pub fn new(graph: &'a Graph) -> Self {
        let keys = (0..graph.decisions.len()).map(|decision| (key(graph, decision), decision));
        Wording {
            graph,
            namesakes: keys.into_group_map(),
        }
    }

    pub fn write(&self, claim: &Claim) -> String {
        match claim {
            Claim::Never(column) => self.phrase(*column, |words| words.never),
            Claim::Holds(relation) => match relation.terms[..] {
                [(0, _)] => "no call runs to its end".to_owned(),
                [(column, _)] => format!("{UNFINISHED} {}", self.outcome(column)),
                [(0, -1), (column, 1)] => format!("{} exactly once per call", self.outcome(column)),
                [(0, times @ ..0), (column, 1)] => {
                    format!("{} exactly {} times per call", self.outcome(column), -times)
                }
                [(early, -1), (later, 1)] => self.equally_often(later, early),
                [(less, times @ ..0), (more, 1)] => self.more_often(more, -times, less),
                [(more @ 1.., -1), (less, times)] => self.more_often(more, times, less),
                _ => format!(
                    "{EQUATION} {} = {}",
                    self.sum(relation, 1),
                    self.sum(relation, -1)
                ),
            },
        }
    }

    /// The decision as the subject of a sentence, with an ordinal where its text repeats.
    pub fn name(&self, decision: usize) -> String {
        let key = key(self.graph, decision);
        let namesakes = &self.namesakes[&key];
        let place = namesakes.partition_point(|&other| other <= decision);
        let ordinal = (namesakes.len() > 1).then(|| ordinal(place));
        let noun = Some(key.0).filter(|noun| !noun.is_empty());
        let article = ordinal.as_deref().or(noun).map(|_| "the");
        let code = quoted(&self.graph.decisions[decision].source.text);
        let words = [article, ordinal.as_deref(), noun, Some(&code)];
        words.into_iter().flatten().join(" ")
    }

    fn phrase(&self, column: usize, verbs: fn(Words) -> [&'static str; 2]) -> String {
        let (decision, outcome) = outcome_of(column).expect("the entry is no outcome");
        let verbs = verbs(Words::of(self.graph.decisions[decision].kind));
        format!("{} {}", self.name(decision), verbs[usize::from(!outcome)])
    }

    fn outcome(&self, column: usize) -> String {
        self.phrase(column, |words| words.does)
    }

    fn equally_often(&self, one: usize, other: usize) -> String {
        let repeats = reach::can_repeat(self.graph, one) || reach::can_repeat(self.graph, other);
        let link = if repeats { "as often as" } else { "when" };
        let (one, other) = (self.outcome(one), self.outcome(other));
        let echoed = [" true", " false"]
            .into_iter()
            .find(|end| one.ends_with(end));
        let other = echoed
            .and_then(|end| other.strip_suffix(end))
            .unwrap_or(&other);
        format!("{one} exactly {link} {other}")
    }

    fn more_often(&self, more: usize, times: i64, less: usize) -> String {
        let (more, less) = (self.outcome(more), self.outcome(less));
        format!("{more} exactly {times} times as often as {less}")
    }

    /// The terms that have this sign, with the entry last, as a plain number.
    fn sum(&self, relation: &Relation, sign: i64) -> String {
        let terms = relation.terms.iter().filter(|term| term.1.signum() == sign);
        let mut terms = (terms.sorted_by_key(|term| term.0 == 0)).map(|&(column, weight)| {
            match (column, weight.abs()) {
                (0, weight) => weight.to_string(),
                (_, 1) => format!("count({})", self.outcome(column)),
                (_, weight) => format!("{weight} * count({})", self.outcome(column)),
            }
        });
        match terms.len() {
            0 => "0".to_owned(),
            _ => terms.join(" + "),
        }
    }

    /// What `sentence` claims, or why it names nothing here.
    pub fn read(&self, sentence: &str) -> Result<Claim, String> {
        let mut reader = Reader {
            wording: self,
            rest: sentence.trim(),
        };
        match reader.claim()? {
            _ if !reader.rest.is_empty() => Err(reader.puzzled()),
            Claim::Holds(relation) if relation.terms.iter().all(|term| term.0 == 0) => {
                Err("it relates no outcomes".to_owned())
            }
            claim => Ok(claim),
        }
    }
}

struct Reader<'a> {
    wording: &'a Wording<'a>,
    rest: &'a str,
}

impl Reader<'_> {
    fn claim(&mut self) -> Result<Claim, String> {
        let terms = if self.eat(UNFINISHED) {
            vec![(self.outcome()?, 1)]
        } else if self.eat(EQUATION) {
            let left = self.sum(1)?;
            self.expect("=")?;
            [left, self.sum(-1)?].concat()
        } else {
            let decision = self.decision()?;
            if let Ok(column) = self.verb(decision, |words| words.never) {
                return Ok(Claim::Never(column));
            }
            let column = self.verb(decision, |words| words.does)?;
            vec![(column, 1), self.comparison(column)?]
        };
        Ok(Claim::Holds(Relation::new(terms)))
    }

    /// The term that balances one count of `first`.
    fn comparison(&mut self, first: usize) -> Result<(usize, i64), String> {
        self.expect("exactly")?;
        let times = self.number();
        if times.is_some() {
            self.expect("times")?;
        }
        let times = times.unwrap_or(1);
        if self.eat("once per call") || self.eat("per call") {
            return Ok((0, -times));
        }
        if !self.eat("when") {
            self.expect("as often as")?;
        }
        let decision = self.decision()?;
        if self.rest == "is" {
            self.rest = "";
            return Ok((column(decision, first % 2 == 1), -times));
        }
        Ok((self.verb(decision, |words| words.does)?, -times))
    }

    fn sum(&mut self, sign: i64) -> Result<Vec<(usize, i64)>, String> {
        let mut terms = Vec::new();
        while terms.is_empty() || self.eat("+") {
            let weight = self.number();
            let mut column = 0;
            if weight.is_none() || self.eat("*") {
                self.expect("count (")?;
                column = self.outcome()?;
                self.expect(")")?;
            }
            terms.push((column, sign * weight.unwrap_or(1)));
        }
        Ok(terms)
    }

    fn outcome(&mut self) -> Result<usize, String> {
        let decision = self.decision()?;
        self.verb(decision, |words| words.does)
    }

    fn verb(
        &mut self,
        decision: usize,
        verbs: fn(Words) -> [&'static str; 2],
    ) -> Result<usize, String> {
        let verbs = verbs(Words::of(self.wording.graph.decisions[decision].kind));
        let said = verbs.into_iter().position(|verb| self.eat(verb));
        Ok(column(decision, said.ok_or_else(|| self.puzzled())? == 0))
    }

    fn decision(&mut self) -> Result<usize, String> {
        self.eat("the");
        let place = self.number().map(|place| place as usize);
        if let Some(place) = place {
            self.expect(ordinal(place).trim_start_matches(|c: char| c.is_ascii_digit()))?;
        }
        let noun = ["arm", "loop"].into_iter().find(|noun| self.eat(noun));
        let unfenced = self.rest.trim_start_matches('`');
        let fence = &self.rest[..self.rest.len() - unfenced.len()];
        let (code, rest) = (unfenced.split_once(fence))
            .filter(|_| !fence.is_empty())
            .ok_or_else(|| self.puzzled())?;
        self.rest = rest.trim_start();
        let namesakes = (self.wording.namesakes).get(&(noun.unwrap_or(""), spelling(code)));
        let code = quoted(code.trim());
        match (namesakes.map(Vec::as_slice), place) {
            (None, _) => Err(format!("there is no decision {code}")),
            (Some(&[decision]), None) => Ok(decision),
            (Some([_]), Some(_)) => Err(format!("there is only one {code} now")),
            (Some(all), None) => Err(format!(
                "{code} is decided in {} places; say which, as in \"the 2nd {code}\"",
                all.len()
            )),
            (Some(all), Some(place)) => (all.get(place.wrapping_sub(1)).copied())
                .ok_or_else(|| format!("there is no {} {code}", ordinal(place))),
        }
    }

    fn number(&mut self) -> Option<i64> {
        let rest = self.rest.trim_start_matches(|c: char| c.is_ascii_digit());
        let number = self.rest[..self.rest.len() - rest.len()].parse().ok()?;
        self.rest = rest.trim_start();
        Some(number)
    }

    /// Skips `words` if they come next, however they are spaced.
    fn eat(&mut self, words: &str) -> bool {
        let mut words = words.split(' ');
        let rest = words.try_fold(self.rest, |rest, word| {
            Some(rest.strip_prefix(word)?.trim_start())
        });
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    fn expect(&mut self, words: &str) -> Result<(), String> {
        self.eat(words).then_some(()).ok_or_else(|| self.puzzled())
    }

    fn puzzled(&self) -> String {
        let place = match self.rest {
            "" => "its end".to_owned(),
            rest => format!("\"{rest}\""),
        };
        format!("it does not read as a relation at {place}; paste one from the report")
    }
}

fn key(graph: &Graph, decision: usize) -> (&'static str, String) {
    let decision = &graph.decisions[decision];
    let noun = Words::of(decision.kind).noun;
    (noun, spelling(&decision.source.text))
}

/// `code` without what a formatter may add or remove: spaces, braces, trailing commas, a first `|`.
fn spelling(code: &str) -> String {
    fn flatten(tokens: TokenStream) -> String {
        let mut words = tokens.into_iter().map(|token| match token {
            TokenTree::Group(group) => match group.delimiter() {
                Delimiter::Parenthesis => format!("({})", flatten(group.stream())),
                Delimiter::Bracket => format!("[{}]", flatten(group.stream())),
                Delimiter::Brace | Delimiter::None => flatten(group.stream()),
            },
            token => token.to_string(),
        });
        words.join(" ").trim_end_matches(" ,").to_owned()
    }
    let code = code.trim().trim_start_matches('|');
    code.parse().map_or_else(|_| code.to_owned(), flatten)
}

/// `code` in backticks, or as in Markdown in a longer row of them if it holds some itself.
fn quoted(code: &str) -> String {
    match code.split(|c| c != '`').map(str::len).max() {
        None | Some(0) => format!("`{code}`"),
        Some(longest) => format!("{0} {code} {0}", "`".repeat(longest + 1)),
    }
}

fn ordinal(place: usize) -> String {
    let suffix = match (place % 100, place % 10) {
        (11..=13, _) => "th",
        (_, 1) => "st",
        (_, 2) => "nd",
        (_, 3) => "rd",
        _ => "th",
    };
    format!("{place}{suffix}")
}
