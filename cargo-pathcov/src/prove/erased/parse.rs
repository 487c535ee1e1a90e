//! Reads one body of MIR. Only known forms are accepted.

use std::collections::HashMap;

use itertools::Itertools;
use pathcov_flow::tokens::words;

use super::item::Item;
use super::places::{Place, PlaceReader, number};
use super::program::{Constant, Program};
use super::syntax::{
    Access, Block, Body, Call, Integer, Operand, Rvalue, Terminator, last_segment, plain_path,
};
use crate::prove::soundness::mir_text::outside;

/// Statements that change no value.
const INERT: &[&str] = &[
    "ConstEvalCounter",
    "PlaceMention(",
    "StorageDead(",
    "StorageLive(",
    "assume(",
    "nop",
];

/// How deep constants may be defined by others, for their values to be known.
const CONSTANT_DEPTH: usize = 4;

/// The body of `item`, or the line that is not understood.
pub fn body(program: &Program, item: &Item) -> Result<Body, String> {
    let mut parser = Parser {
        program,
        locals: 0,
        blocks: Vec::new(),
        constants: HashMap::new(),
        order: Vec::new(),
        depth: 0,
    };
    parser.item(item)?;
    // Each constant's code goes on to that of what uses it.
    for (blocks, next) in parser.order.iter().tuple_windows() {
        for block in &mut parser.blocks[blocks.clone()] {
            if let Terminator::Return = block.terminator {
                (block.terminator, block.next) = (Terminator::Jump, Some(next.start));
            }
        }
    }
    let parameters = (1..).zip(item.parameter_types());
    Ok(Body {
        parameters: parameters.map(|(at, ty)| Place::local(at, ty)).collect(),
        entry: parser.order[0].start,
        blocks: parser.blocks,
        pointer_bits: program.pointer_bits,
        is_written: true,
    })
}

struct Parser<'p> {
    program: &'p Program,
    /// How many there are so far.
    locals: usize,
    blocks: Vec<Block>,
    constants: HashMap<String, Operand>,
    /// The blocks of each item, after those of the constants that it uses.
    order: Vec<std::ops::Range<usize>>,
    depth: usize,
}

/// The item that is being read.
struct Scope<'p> {
    item: &'p Item,
    places: PlaceReader<'p>,
    first_block: usize,
}

impl<'p> Parser<'p> {
    /// Adds the blocks of `item`, and gives the place of its result.
    fn item(&mut self, item: &'p Item) -> Result<Place, String> {
        let types = item.local_types().ok_or(&item.header)?;
        let blocks = item.blocks();
        let scope = Scope {
            item,
            first_block: self.blocks.len(),
            places: PlaceReader {
                paths: &self.program.paths,
                first_local: self.locals,
                numbers: item.numbers(types.len()),
                types,
            },
        };
        self.locals += scope.places.types.len();
        let numbers = scope.first_block..scope.first_block + blocks.len();
        self.blocks.resize(numbers.end, Block::default());
        for (number, lines) in numbers.clone().zip(blocks) {
            let (last, statements) = lines.split_last().ok_or(&item.header)?;
            let mut block = self.terminator(&scope, last).ok_or(*last)?;
            for line in statements {
                if !INERT.iter().any(|start| line.starts_with(start)) {
                    let assignment = self.assignment(&scope, line);
                    block.assignments.push(assignment.ok_or(*line)?);
                }
            }
            self.blocks[number] = block;
        }
        self.order.push(numbers);
        Ok(scope.places.whole("_0").ok_or(&item.header)?)
    }

    fn assignment(&mut self, scope: &Scope<'p>, line: &str) -> Option<(Place, Rvalue)> {
        if let Some(rest) = line.strip_prefix("discriminant(") {
            return Some((scope.places.read(rest)?.0, Rvalue::Other(Vec::new())));
        }
        let (place, rest) = scope.places.read(line)?;
        let value = self.rvalue(scope, rest.strip_prefix(" = ")?, &place.ty)?;
        Some((place, value))
    }

    fn rvalue(&mut self, scope: &Scope<'p>, text: &str, ty: &str) -> Option<Rvalue> {
        let borrows = [
            ("&raw const (fake) ", Access::Read),
            ("&raw const ", Access::Write),
            ("&raw mut ", Access::Write),
            ("&mut ", Access::Write),
            ("&/*tls*/ ", Access::Read),
            ("&", Access::Read),
        ];
        if let Some((start, access)) = borrows.iter().find(|it| text.starts_with(it.0)) {
            return match start.contains("tls") {
                true => Some(Rvalue::Other(Vec::new())),
                false => Some(Rvalue::Borrow(
                    scope.places.whole(&text[start.len()..])?,
                    *access,
                )),
            };
        }
        // MIR shows only as many of a closure's captures as it has variables, so it may take any.
        if text.starts_with('{') {
            let variables =
                (1..=scope.item.parameter_types().len()).chain(scope.item.variables.clone());
            let places = variables.map(|local| scope.places.whole(&format!("_{local}")));
            let shown = other(scope, text)?
                .places()
                .into_iter()
                .cloned()
                .collect_vec();
            return Some(Rvalue::Other(
                places
                    .chain(shown.into_iter().map(Some))
                    .collect::<Option<_>>()?,
            ));
        }
        if let Some(at) = outside(text, &[" as "]) {
            let operand = self.operand(scope, &text[..at]);
            return match operand {
                Some(it) if text.ends_with(" (Subtype)") => Some(Rvalue::Use(it)),
                Some(it) if text.ends_with(" (IntToInt)") => {
                    Some(Rvalue::Operation("IntToInt".into(), vec![it]))
                }
                _ => other(scope, text),
            };
        }
        if let Some(operand) = self.operand(scope, text) {
            return Some(Rvalue::Use(operand));
        }
        if let Some(inside) = text.strip_prefix('[') {
            let repeated = inside.strip_suffix(']')?.split_once("; ");
            let repeated = repeated.and_then(|(item, length)| {
                Some(Rvalue::Repeat(
                    self.operand(scope, item)?,
                    length.parse().ok()?,
                ))
            });
            return repeated.or_else(|| other(scope, text));
        }
        self.application(scope, text, ty)
            .or_else(|| other(scope, text))
    }

    /// `Name`, `Name(…)`, `Name { … }` or `(…)`. Only the result's type tells `Add(a, b)` from a struct.
    fn application(&mut self, scope: &Scope<'p>, text: &str, ty: &str) -> Option<Rvalue> {
        let (name, rest) = text.split_at(outside(text, &["(", " { "]).unwrap_or(text.len()));
        let inside = rest.trim_start().get(1..rest.trim_start().len().max(2) - 1);
        let inside = inside.unwrap_or_default().trim();
        let (path, type_path) = (plain_path(name), plain_path(ty));
        let mut segments = path.rsplit("::").take(2);
        if name.is_empty() || segments.any(|it| it == last_segment(&type_path)) {
            let mut field = |text: &str| match text.split_once(": ") {
                Some((name, value)) if rest.starts_with(' ') => {
                    Some((Some(name.to_owned()), self.argument(scope, value)?))
                }
                _ => Some((None, self.argument(scope, text)?)),
            };
            let fields: Option<_> = list(inside).into_iter().map(&mut field).collect();
            return Some(Rvalue::Aggregate(last_segment(&path).to_owned(), fields?));
        }
        match name {
            "discriminant" => Some(Rvalue::Discriminant(scope.places.whole(inside)?)),
            // An older form of `PtrMetadata`.
            "Len" => Some(Rvalue::Other(vec![scope.places.whole(inside)?])),
            _ if rest.starts_with('(') && name.chars().all(char::is_alphabetic) => Some(
                Rvalue::Operation(name.to_owned(), self.operands(scope, inside)?),
            ),
            _ => None,
        }
    }

    fn operands(&mut self, scope: &Scope<'p>, text: &str) -> Option<Vec<Operand>> {
        list(text)
            .into_iter()
            .map(|it| self.argument(scope, it))
            .collect()
    }

    /// An operand, or a function's name, which stands without `const`.
    fn argument(&mut self, scope: &Scope<'p>, text: &str) -> Option<Operand> {
        match self.operand(scope, text) {
            None if !names_a_local(text) => Some(Operand::Unknown),
            operand => operand,
        }
    }

    fn operand(&mut self, scope: &Scope<'p>, text: &str) -> Option<Operand> {
        match text.split_once(' ')? {
            ("copy" | "move" | "deref_copy", place) => {
                scope.places.whole(place).map(Operand::Place)
            }
            ("const", constant) => self.constant(scope.item, constant),
            _ => None,
        }
    }

    fn constant(&mut self, user: &'p Item, text: &str) -> Option<Operand> {
        let constant = self.program.constant(user, text);
        // A constant's own parameter has its default, which MIR does not print.
        if self.depth > 0 && matches!(constant, Constant::Parameter) {
            return Some(Operand::Unknown);
        }
        if let Some(known) = self.constants.get(text) {
            return Some(known.clone());
        }
        self.depth += 1;
        let operand = match constant {
            _ if self.depth > CONSTANT_DEPTH => Operand::Unknown,
            Constant::Literal => {
                literal(text, self.program.pointer_bits).unwrap_or(Operand::Unknown)
            }
            Constant::Alias(other) => self.constant(user, other)?,
            Constant::Computed(item) => Operand::Place(self.item(item).ok()?),
            Constant::Parameter => {
                self.locals += 1;
                Operand::Place(Place::local(self.locals - 1, ""))
            }
            Constant::Unknown => Operand::Unknown,
        };
        self.depth -= 1;
        self.constants.insert(text.to_owned(), operand.clone());
        Some(operand)
    }

    fn terminator(&mut self, scope: &Scope<'p>, line: &str) -> Option<Block> {
        let mut block = Block::default();
        let ends = ["resume", "unreachable", "abort", "terminate("];
        if ends.iter().any(|end| line.starts_with(end)) {
            return Some(block);
        }
        if line == "return" {
            block.terminator = Terminator::Return;
            return Some(block);
        }
        let (action, targets) = line.rsplit_once(" -> ")?;
        let mut cases = Vec::new();
        for target in list(targets.trim_matches(['[', ']'])) {
            let (label, name) = target.split_once(": ").unwrap_or(("", target));
            let Some((number, "")) = name.strip_prefix("bb").and_then(number) else {
                target.starts_with("unwind ").then_some(())?;
                continue;
            };
            let target = Some(scope.first_block + number);
            match label {
                "return" | "success" | "otherwise" => block.next = target,
                "unwind" => block.cleanup = target,
                "" if action == "goto" => block.next = target,
                // A call that does not return shows its one target without a label.
                "" => block.cleanup = target,
                value => cases.push((value.parse().ok()?, target?)),
            }
        }
        let inside = |name: &str| action.strip_prefix(name)?.strip_suffix(')');
        block.terminator = if action == "goto" {
            Terminator::Jump
        } else if let Some(operand) = inside("switchInt(") {
            block.next?;
            Terminator::Switch(self.operand(scope, operand)?, cases)
        } else if let Some(place) = inside("drop(") {
            Terminator::Drop(scope.places.whole(place)?)
        } else if let Some(arguments) = inside("assert(") {
            let condition = *list(arguments).first()?;
            let operand = self.operand(scope, condition.trim_start_matches('!'))?;
            Terminator::Assert(operand, !condition.starts_with('!'))
        } else {
            Terminator::Call(self.call(scope, action)?)
        };
        Some(block)
    }

    fn call(&mut self, scope: &Scope<'p>, text: &str) -> Option<Call> {
        let (result, rest) = scope.places.read(text)?;
        let rest = rest.strip_prefix(" = ")?.strip_suffix(')')?;
        let mut depth = 0;
        let open = rest.rfind(|it| {
            depth += i32::from(it == ')') - i32::from(it == '(');
            depth < 0
        })?;
        Some(Call {
            result,
            callee: rest[..open].to_owned(),
            arguments: self.operands(scope, &rest[open + 1..])?,
        })
    }
}

/// A value of no known form, if all that it does with places is to copy or move them.
fn other(scope: &Scope, mut text: &str) -> Option<Rvalue> {
    let mut places = Vec::new();
    let next_use = |text: &str| {
        let starts = ["copy _", "copy (", "move _", "move ("];
        starts.iter().filter_map(|it| text.find(it)).min()
    };
    while let Some(at) = next_use(text).filter(|&at| !names_a_local(&text[..at])) {
        let place;
        (place, text) = scope.places.read(&text[at + "copy ".len()..])?;
        places.push(place);
    }
    (!names_a_local(text)).then_some(Rvalue::Other(places))
}

fn names_a_local(text: &str) -> bool {
    words(text).any(|word| matches!(word.strip_prefix('_').and_then(number), Some((_, ""))))
}

/// The items between the commas of `text`.
pub fn list(mut text: &str) -> Vec<&str> {
    let mut items = Vec::new();
    while !text.is_empty() {
        let (item, rest) = text.split_at(outside(text, &[","]).unwrap_or(text.len()));
        items.push(item);
        text = rest.trim_start_matches([',', ' ']);
    }
    items
}

/// `true`, `-1_i8`, `u8::MAX` and the like.
fn literal(text: &str, pointer_bits: u32) -> Option<Operand> {
    if let Ok(value) = text.parse::<bool>() {
        return Some(Operand::Number(value.into(), Integer::BOOL));
    }
    let extreme = text.strip_prefix("core::num::<impl ");
    let extreme = extreme.map_or(text.split_once("::"), |rest| rest.split_once(">::"));
    // `MAX_u8` is the name of an item.
    let number = text
        .split_once('_')
        .filter(|_| !text.starts_with(char::is_alphabetic));
    let (ty, value) = extreme.or(number.map(|(value, ty)| (ty, value)))?;
    let integer = Integer::named(ty, pointer_bits)?;
    let bits = match value {
        // These may be a crate's or a module's of that name.
        "MAX" | "MIN" if ["bool", "char"].contains(&ty) => return None,
        "MAX" => integer.max(),
        "MIN" => integer.min(),
        _ => (value.parse().ok()).or(value.parse::<i128>().ok().map(i128::cast_unsigned))?,
    };
    Some(Operand::Number(bits & integer.mask(), integer))
}
