//! The contents of memory. Each region has a *version*, which anything that may write it replaces.
//! A read goes back through the writes that are known, and is then an uninterpreted function of
//! the version and the address.

use std::collections::{HashMap, HashSet};

use crate::Layout;
use crate::regions::Region;
use crate::term::{Op, Term, Terms};

/// Enough for every version in an encoding to be different.
const VERSION_WIDTH: u32 = 24;
/// A read goes back through at most this many writes and joins,
const MAX_STEPS: u32 = 200;
/// of which this many may be writes at an unknown distance from it.
const MAX_COMPARISONS: u32 = 4;

/// The version of each region.
#[derive(Clone)]
pub struct Memory(pub Vec<Term>);

/// What a read asks for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Place {
    pub region: Region,
    pub address: Term,
    pub width: u32,
}

#[derive(Clone, Copy)]
pub enum Content {
    Value(Term),
    /// What a version of a region has from an address on.
    Copy(Region, Term, Term),
    Fill(u8),
}

#[derive(Clone, Copy)]
pub struct Write {
    pub address: Term,
    pub size: u64,
    pub content: Content,
}

/// How each version came about.
pub struct History<'t> {
    terms: &'t Terms,
    /// With the version before.
    writes: HashMap<Term, (Write, Term)>,
    /// The choices between versions that lead to some of `writes`.
    joins: HashSet<Term>,
    reads: HashMap<(Term, Place), Term>,
    layout: Layout,
}

/// How much further a read may go.
#[derive(Clone, Copy)]
struct Reach {
    steps: u32,
    comparisons: u32,
}

impl Memory {
    pub fn new(t: &Terms, regions: usize) -> Self {
        Memory(vec![t.variable(VERSION_WIDTH); regions])
    }

    pub fn forget(&mut self, t: &Terms, regions: impl IntoIterator<Item = Region>) {
        let mut version = None;
        for region in regions {
            self.0[region] = *version.get_or_insert_with(|| t.variable(VERSION_WIDTH));
        }
    }
}

impl<'t> History<'t> {
    pub fn new(terms: &'t Terms, layout: Layout) -> Self {
        History {
            layout,
            terms,
            writes: HashMap::new(),
            joins: HashSet::new(),
            reads: HashMap::new(),
        }
    }

    pub fn choose(&mut self, condition: Term, then: &Memory, mut otherwise: Memory) -> Memory {
        for (&then, otherwise) in then.0.iter().zip(&mut otherwise.0) {
            if then == *otherwise {
                continue;
            }
            let is_known = |it| self.writes.contains_key(it) || self.joins.contains(it);
            let leads_to_writes = is_known(&then) || is_known(otherwise);
            *otherwise = self.terms.ite(condition, then, *otherwise);
            if leads_to_writes && self.terms.node(*otherwise).op == Op::Ite {
                self.joins.insert(*otherwise);
            }
        }
        otherwise
    }

    pub fn write(&mut self, memory: &mut Memory, region: Region, write: Write) {
        let before = memory.0[region];
        memory.forget(self.terms, [region]);
        self.writes.insert(memory.0[region], (write, before));
    }

    pub fn read(&mut self, memory: &Memory, place: Place) -> Term {
        let reach = Reach {
            steps: MAX_STEPS,
            comparisons: match self.layout {
                Layout::Exact => MAX_COMPARISONS,
                Layout::Typical => 0,
            },
        };
        self.recall(memory.0[place.region], place, reach)
    }

    fn recall(&mut self, version: Term, place: Place, reach: Reach) -> Term {
        if let Some(&bits) = self.reads.get(&(version, place)) {
            return bits;
        }
        let traced = self.trace(version, place, reach);
        let bits = traced.unwrap_or_else(|| self.unknown(version, place));
        self.reads.insert((version, place), bits);
        bits
    }

    /// Regions share versions, but one may be behind another at an address that it cannot reach.
    fn unknown(&self, version: Term, place: Place) -> Term {
        let name = format!("load {}", place.region);
        self.terms
            .apply(&name, place.width, &[version, place.address])
    }

    fn trace(&mut self, version: Term, place: Place, mut reach: Reach) -> Option<Term> {
        let t = self.terms;
        reach.steps = reach.steps.checked_sub(1)?;
        if self.joins.contains(&version) {
            let node = t.node(version);
            let [then, otherwise] =
                [1, 2].map(|it| self.recall(node.arguments()[it], place, reach));
            return Some(t.ite(node.arguments()[0], then, otherwise));
        }
        let (write, before) = *self.writes.get(&version)?;
        let (size, written) = (i128::from(place.width.div_ceil(8)), i128::from(write.size));
        if let Some(offset) = t.constant_distance(write.address, place.address) {
            if offset >= written || offset + size <= 0 {
                return Some(self.recall(before, place, reach));
            }
            let is_inside = offset >= 0 && offset + size <= written;
            return is_inside.then(|| self.part(write.content, offset as u32, place, reach))?;
        }
        reach.comparisons = reach.comparisons.checked_sub(1)?;
        let offset = t.sub(place.address, write.address);
        let within = |low: i128, high: i128| {
            let [low, high] = [low, high].map(|it| t.like(offset, it.cast_unsigned()));
            t.and(t.at_most(low, offset, true), t.at_most(offset, high, true))
        };
        let older = self.recall(before, place, reach);
        let other = t.ite(
            within(1 - size, written - 1),
            self.unknown(version, place),
            older,
        );
        let first = (size <= written).then(|| self.part(write.content, 0, place, reach));
        let is_first = t.eq(place.address, write.address);
        Some(
            first
                .flatten()
                .map_or(other, |first| t.ite(is_first, first, other)),
        )
    }

    /// What a read of `place` finds, `offset` bytes into `content`.
    fn part(&mut self, content: Content, offset: u32, place: Place, reach: Reach) -> Option<Term> {
        let (t, width) = (self.terms, place.width);
        match content {
            Content::Value(bits) if t.width(bits) == width => Some(bits),
            // A value of any other width leaves bits of its last byte unspecified.
            Content::Value(bits) if t.width(bits) % 8 == 0 && width % 8 == 0 => {
                Some(t.extract(bits, 8 * offset, width))
            }
            Content::Value(_) => None,
            Content::Copy(region, version, from) => {
                let address = t.add(from, t.like(from, offset.into()));
                let place = Place {
                    region,
                    address,
                    width,
                };
                Some(self.recall(version, place, reach))
            }
            Content::Fill(byte) => {
                (width % 8 == 0).then(|| t.constant(width, u128::from_le_bytes([byte; 16])))
            }
        }
    }
}
