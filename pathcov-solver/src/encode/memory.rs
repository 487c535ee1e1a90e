//! Memory. A load is an uninterpreted function of its address and of the *version* of memory,
//! which anything that may write replaces. Constant tables are exact.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use crate::ir::syntax::{Function, Kind, Local, Operand, Operation, Source};
use crate::ir::{Index, Name};
use crate::term::{Term, Terms, mask};

/// Enough for every version in an encoding to be different.
pub const VERSION_WIDTH: u32 = 24;

type Table = Rc<[Option<u8>]>;

/// What a pointer points into.
#[derive(Clone, PartialEq)]
pub enum Origin<'a> {
    /// Memory that does not change while the function runs.
    Immutable,
    /// A constant global, with the bytes of it that are known.
    Table(Name<'a>, Table),
    Anywhere,
}

/// Traces pointers back through offsets, selects and phis.
pub struct Origins<'f, 'a> {
    index: &'f Index<'a>,
    function: &'f Function<'a>,
    globals: HashMap<Name<'a>, Origin<'a>>,
    bases: HashMap<Local, Vec<&'f Operand<'a>>>,
}

impl<'f, 'a> Origins<'f, 'a> {
    pub fn new(index: &'f Index<'a>, function: &'f Function<'a>) -> Self {
        let mut bases = HashMap::new();
        for block in &function.blocks {
            for phi in &block.phis {
                bases.insert(phi.result, phi.incoming.iter().map(|(_, v)| v).collect());
            }
            for instruction in &block.instructions {
                bases.extend(instruction.result.zip(bases_of(&instruction.operation)));
            }
        }
        Origins {
            index,
            function,
            globals: HashMap::new(),
            bases,
        }
    }

    pub fn of(&mut self, pointer: &'f Operand<'a>) -> Origin<'a> {
        let is_immutable = |local: Local| {
            let parameter = self.function.parameters.get(local);
            parameter.is_some_and(|parameter| parameter.is_immutable)
        };
        let mut common = None;
        let mut seen = BTreeSet::new();
        let mut pending = vec![pointer];
        while let Some(pointer) = pending.pop() {
            let origin = match &pointer.source {
                Source::Local(local) if let Some(bases) = self.bases.get(local) => {
                    if seen.insert(local) {
                        pending.extend(bases);
                    }
                    continue;
                }
                Source::Expression(operation) if let Some(bases) = bases_of(operation) => {
                    pending.extend(bases);
                    continue;
                }
                Source::Local(local) if is_immutable(*local) => Origin::Immutable,
                Source::Global(name) => {
                    let read = || match self.index.constant_bytes(name) {
                        Some(bytes) => Origin::Table(name.clone(), bytes.into()),
                        None => Origin::Anywhere,
                    };
                    self.globals
                        .entry(name.clone())
                        .or_insert_with(read)
                        .clone()
                }
                _ => return Origin::Anywhere,
            };
            if *common.get_or_insert(origin.clone()) != origin {
                return Origin::Anywhere;
            }
        }
        common.unwrap_or(Origin::Anywhere)
    }
}

fn bases_of<'f, 'a>(operation: &'f Operation<'a>) -> Option<Vec<&'f Operand<'a>>> {
    match (&operation.kind, &operation.operands[..]) {
        (Kind::Offset(_), [base, ..]) => Some(vec![base]),
        (Kind::Plain("select"), [_, then, otherwise]) => Some(vec![then, otherwise]),
        _ => None,
    }
}

/// The `width` bits at `offset` in a table, and whether they are within it.
pub fn look_up(t: &Terms, table: &[Option<u8>], offset: Term, width: u32) -> Option<(Term, Term)> {
    let size = Some(width.div_ceil(8) as usize).filter(|size| size.is_power_of_two())?;
    let last = table.len().checked_sub(size)?;
    let entry = |bytes: &[Option<u8>]| {
        let mut bytes = bytes.iter().rev();
        let bits = bytes.try_fold(0, |high, &byte| Some(high << 8 | u128::from(byte?)));
        match bits {
            Some(bits) if bits <= mask(width) => t.constant(width, bits),
            _ => t.variable(width),
        }
    };
    let mut entries: Vec<_> = table.chunks_exact(size).map(entry).collect();
    let mut bit = size.ilog2();
    while entries.len() > 1 {
        let is_odd = t.extract(offset, bit, 1);
        let halve = |pair: &[Term]| t.ite(is_odd, pair[pair.len() - 1], pair[0]);
        entries = entries.chunks(2).map(halve).collect();
        bit += 1;
    }
    let is_aligned = t.is_zero(t.and(offset, t.like(offset, size as u128 - 1)));
    Some((
        t.ite(is_aligned, entries[0], t.variable(width)),
        t.at_most(offset, t.like(offset, last as u128), false),
    ))
}
