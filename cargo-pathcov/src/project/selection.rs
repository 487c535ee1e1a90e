//! Narrows a run to some of the measured functions: by name, by diff and by shard.

use std::ops::RangeInclusive;
use std::path::Path;
use std::str::FromStr;

use super::diff::Diff;
use crate::workspace::names::{is_name_of, without_closure};

#[derive(Default)]
pub struct Selection {
    pub names: Names,
    pub diff: Option<Diff>,
    pub shard: Option<Shard>,
}

#[derive(Clone, Debug, serde::Serialize)]
pub enum Names {
    /// Those that contain any of these; all, if there are none.
    Containing(Vec<String>),
    /// The function of this name, and its closures, whether or not it is annotated.
    Exactly(String),
}

impl Default for Names {
    fn default() -> Self {
        Names::Containing(Vec::new())
    }
}

impl Names {
    pub fn admit(&self, name: &str) -> bool {
        match self {
            Names::Containing(parts) => {
                parts.is_empty() || parts.iter().any(|part| name.contains(part))
            }
            Names::Exactly(wanted) => {
                is_name_of(wanted, name) || is_name_of(wanted, without_closure(name))
            }
        }
    }

    pub fn is_everything(&self) -> bool {
        matches!(self, Names::Containing(parts) if parts.is_empty())
    }
}

impl Selection {
    pub fn is_in_diff(&self, file: &Path, lines: RangeInclusive<u32>) -> bool {
        self.diff
            .as_ref()
            .is_none_or(|diff| diff.touches(file, lines))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    /// From 1.
    pub number: u32,
    pub count: u32,
}

impl Shard {
    /// Functions are dealt out in turn, since neighbours tend to cost alike.
    pub fn has(self, position: usize) -> bool {
        position % self.count as usize == self.number as usize - 1
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = |(number, count): (&str, &str)| {
            Some(Shard {
                number: number.parse().ok()?,
                count: count.parse().ok()?,
            })
        };
        let shard = text
            .split_once('/')
            .and_then(parse)
            .filter(|shard| (1..=shard.count).contains(&shard.number));
        shard.ok_or("write K/N, with K from 1 to N")
    }
}
