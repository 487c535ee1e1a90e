//! The drivers of one function, and how to write one of their inputs as Rust.

use std::collections::HashSet;

use pathcov_flow::source::FunctionId;
use pathcov_flow::tokens::words;
use pathcov_fuzzer::job::{Access, Observed};
use pathcov_fuzzer::search::operators::space::Space;
use pathcov_fuzzer::value::{Shape, ShapeId, Value};

use crate::generators::{Generator, GeneratorId, shapes};
use crate::written::{CallWriter, Test, Unwritable, reading};

/// Every way to reach one function. It is plain data, and can be sent between threads.
#[derive(Clone)]
pub struct Calls {
    pub shapes: Vec<Shape>,
    /// A choice with one alternative for each of `drivers`.
    pub root: ShapeId,
    /// Indices into the table of drivers. Direct calls come before those of callers.
    pub drivers: Vec<u32>,
    /// The function that each of `drivers` calls.
    pub entries: Vec<FunctionId>,
    /// For each of `drivers`.
    pub access: Vec<Access>,
    /// The types in the arguments that are never built, or always in the same way.
    pub unvaried: Vec<String>,
    /// The user's `example`s, and calls with literal arguments in the crate's own tests.
    pub examples: Vec<Value>,
    /// Whole texts that a parser is known to accept, for the search's dictionary.
    pub texts: Vec<String>,
    pub(crate) target: FunctionId,
    /// How many parameters the target has.
    pub(crate) parameters: usize,
    /// One for each of `drivers`.
    pub(crate) writers: Vec<CallWriter>,
}

impl Calls {
    /// `input` as a Rust expression that makes the call, written for the entry function's module.
    /// It names any helper that a [`Test`] would carry, such as `block_on`, without defining it.
    pub fn source(&self, input: &Value) -> String {
        let (writer, fields) = self.chosen(input);
        writer.source(fields)
    }

    /// `input` as the arguments of `#[pathcov(example(…))]`, if it is a direct call.
    pub fn arguments(&self, input: &Value) -> Option<String> {
        let (writer, fields) = self.chosen(input);
        let is_direct = writer.driver.entry == self.target && !writer.driver.is_verbatim;
        writer
            .arguments(fields, self.parameters)
            .filter(|_| is_direct)
    }

    /// [`Self::arguments`] of the simplest direct call.
    pub fn simplest_arguments(&self) -> Option<String> {
        let space = Space::new(&self.shapes, self.root);
        self.arguments(&space.simplest_variant(0, space.drivers().first()?))
    }

    /// The numbers of those of `shapes` whose items are calls that set a value up.
    pub fn setups(&self) -> Vec<u32> {
        let calls: Vec<_> = self.writers.iter().map(|it| &it.driver.call).collect();
        (self.writers.first()).map_or(Vec::new(), |it| shapes::setups(&it.entries, &calls))
    }

    /// For each driver, the positions of its arguments that are `&mut [u8]`.
    pub fn buffers(&self) -> Vec<Vec<u32>> {
        let space = Space::new(&self.shapes, self.root);
        let of_driver = |(writer, shapes): (&CallWriter, &Vec<ShapeId>)| {
            let holes = (0..).zip(writer.driver.call.parts()).zip(shapes);
            let buffers = holes.filter(|&((_, part), &shape)| {
                let generator = &writer.entries[part.0].generator;
                matches!(
                    generator,
                    Generator::Borrow {
                        is_mutable: true,
                        is_slice: true,
                        ..
                    }
                ) && space.is_buffer(shape)
            });
            buffers.map(|((position, _), _)| position).collect()
        };
        self.writers
            .iter()
            .zip(space.drivers())
            .map(of_driver)
            .collect()
    }

    /// Whether code outside the crate could make this call.
    pub fn is_public(&self, input: &Value) -> bool {
        let (writer, fields) = self.chosen(input);
        writer.is_public(fields)
    }

    /// The function that `input` calls. Its test belongs in a child of that function's module.
    pub fn entry(&self, input: &Value) -> FunctionId {
        self.chosen(input).0.driver.entry
    }

    /// Whether a test can name all that `input` needs. What a function's body declares, it cannot.
    pub fn is_writable(&self, input: &Value) -> bool {
        self.chosen(input).0.driver.is_writable
    }

    /// An input for this function, made from one that served that of `other`. A call that
    /// both can make stays as it is. Of any other, the object that comes first replaces that of `own`.
    pub fn adopt(&self, other: &Calls, input: &Value, own: Option<&Value>) -> Option<Value> {
        let (position, arguments) = pathcov_fuzzer::input::variant(input)?;
        let driver = other.drivers[position as usize];
        if let Some(shared) = self.drivers.iter().position(|&it| it == driver) {
            return Some(Value::Variant(shared as u32, arguments.to_vec()));
        }
        let object = first_object(other.chosen(input).0)?;
        let mut adopted = own
            .filter(|own| first_object(self.chosen(own).0) == Some(object))?
            .clone();
        adopted.parts_mut()[0] = arguments[0].clone();
        Some(adopted)
    }

    /// The drivers that a test could write and whose entry `is_wanted`, if there are any. They are
    /// renumbered, so an input of one is not an input of the other.
    pub fn writable(&self, is_wanted: impl Fn(FunctionId) -> bool) -> Option<Calls> {
        let kept: Vec<usize> = (0..self.drivers.len())
            .filter(|&at| self.writers[at].driver.is_writable && is_wanted(self.entries[at]))
            .collect();
        let writers: Vec<CallWriter> = kept.iter().map(|&at| self.writers[at].clone()).collect();
        let constructors: Vec<_> = writers.iter().map(|writer| &writer.driver.call).collect();
        let examples = self.examples.iter().filter_map(|example| {
            let (old, fields) = pathcov_fuzzer::input::variant(example)?;
            let new = kept.iter().position(|&at| at == old as usize)?;
            Some(Value::Variant(new as u32, fields.to_vec()))
        });
        Some(Calls {
            shapes: shapes::of_calls(&writers.first()?.entries, &constructors),
            drivers: kept.iter().map(|&at| self.drivers[at]).collect(),
            entries: kept.iter().map(|&at| self.entries[at]).collect(),
            access: kept.iter().map(|&at| self.access[at]).collect(),
            unvaried: self.unvaried.clone(),
            examples: examples.collect(),
            texts: self.texts.clone(),
            writers,
            ..*self
        })
    }

    /// A test that makes the call and asserts what was `observed`. If that was a written `panic!`,
    /// the test only makes the call, and needs `#[should_panic]`.
    pub fn test(&self, input: &Value, observed: &Observed) -> Result<Test, Unwritable> {
        let (writer, fields) = self.chosen(input);
        writer.test(fields, observed)
    }

    /// The input of the direct call that a written `test` makes, if that can be read. With it, how many
    /// words of that call, as it would be written now, the test lacks.
    pub fn input_of(&self, test: &str) -> Option<(Value, usize)> {
        let expressions = reading::expressions(test);
        let direct = (0..)
            .zip(&self.writers)
            .filter(|(_, it)| it.driver.entry == self.target);
        let known: HashSet<&str> = words(test).collect();
        let readings = direct.filter_map(|(position, writer)| {
            let fields = writer.fields_in(&expressions)?;
            let distance = words(&writer.source(&fields))
                .filter(|it| !known.contains(it))
                .count();
            Some((Value::Variant(position, fields), distance))
        });
        readings.min_by_key(|(_, distance)| *distance)
    }

    fn chosen<'v>(&self, input: &'v Value) -> (&CallWriter, &'v [Value]) {
        let (position, fields) =
            pathcov_fuzzer::input::variant(input).expect("an input has the root shape");
        (&self.writers[position as usize], fields)
    }
}

/// The generator of a call's first argument, if that is built by constructors.
fn first_object(
    CallWriter {
        entries, driver, ..
    }: &CallWriter,
) -> Option<GeneratorId> {
    let mut first = driver.call.parts().next()?;
    if let Generator::Borrow { owner, .. } = entries[first.0].generator {
        first = owner;
    }
    let generator = &entries[first.0].generator;
    matches!(
        generator,
        Generator::Choice(_) | Generator::CallSequence { .. }
    )
    .then_some(first)
}
