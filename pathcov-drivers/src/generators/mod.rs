//! For each type, one generator: its shape, the worker's code and a test's source follow from it.
//!
//! A generator's *home* is the module that holds its code: the outermost one that can use the same
//! constructors as the module that asked for it. Every function inside the home shares it.

pub mod call;
pub mod closures;
mod dependencies;
mod expand;
mod files;
mod foreign;
mod holders;
mod named;
pub mod observations;
mod prune;
pub mod shapes;
mod standard;
mod steps;
mod structs;
mod unvaried;

use std::collections::{BTreeSet, HashMap};

use pathcov_flow::names::{ModuleId, ROOT};
use pathcov_flow::source::FunctionId;

use crate::call_graph::CallGraph;
use crate::index::Index;
use crate::types::printer::TypePrinter;
use crate::types::{Head, Ty};
use observations::View;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct GeneratorId(pub usize);

#[derive(Clone, Debug)]
pub enum Generator {
    Int {
        name: &'static str,
        min: i128,
        max: i128,
    },
    Bool,
    Char,
    Float {
        single: bool,
    },
    /// A `&str`.
    Str,
    /// A `Vec`, or an array. `item` is `None` where none can be built, and the list is empty.
    List {
        item: Option<GeneratorId>,
        min: usize,
        max: usize,
        is_array: bool,
    },
    /// A reference to what `owner` builds. A slice is borrowed from a `Vec`.
    Borrow {
        owner: GeneratorId,
        is_mutable: bool,
        is_slice: bool,
    },
    Choice(Vec<Constructor>),
    /// A value, then a list of calls that change it. The list's items are a choice of steps.
    CallSequence {
        start: GeneratorId,
        steps: GeneratorId,
    },
    /// A closure or function pointer that gives the items of the list `results`, call by call,
    /// or one of two by its [question](closures).
    Function {
        results: GeneratorId,
        inputs: Vec<Option<String>>,
        is_pointer: bool,
        /// Whether it panics in place of giving the last.
        panics: bool,
    },
    /// A fake's method, which gives the items of the list `results`, call by call.
    Answers {
        results: GeneratorId,
    },
    /// The flags and writer of a `Formatter`.
    Format,
}

/// An expression with holes that makes a value. A step and a driver's call are written as one too.
#[derive(Clone, Debug, Default)]
pub struct Constructor {
    /// A [template](crate::template).
    pub text: String,
    /// The worker's template, if `text` needs a list whose length is known at compile time.
    pub worker_text: Option<String>,
    /// What `$:` stands for.
    pub turbofish: String,
    pub holes: Vec<Hole>,
    /// Whether rustc may reject it. It then gets a snippet of its own.
    pub is_speculative: bool,
    /// Whether only code inside the crate could write it.
    pub is_private: bool,
    /// Whether it goes around the type's own constructors, so that no caller may ever have such a value.
    pub is_contrived: bool,
    /// Whether it is a step that takes the value and gives a new one.
    pub is_chained: bool,
    /// Whether it is a step that changes the value through a shared reference.
    pub is_shared: bool,
    /// The path of the trait's method that it calls, if a test may import the trait and use a `.`.
    pub io_method: Option<String>,
    /// Whether it coerces to the type, and has that type only where it is expected.
    pub coerces: bool,
    pub priority: Priority,
    /// Texts that it is known to accept, for the search's dictionary.
    pub seeds: Vec<String>,
}

/// A constructor is used only if none of an earlier priority can build the type.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Priority {
    #[default]
    First,
    Second,
    Last,
}

#[derive(Clone, Debug)]
pub struct Hole {
    pub generator: GeneratorId,
    /// `None`: the same as for the constructor's whole expression.
    pub typing: Option<Typing>,
    pub place: Position,
    pub is_static: bool,
    /// The name of its variable, should it need one. It may be empty.
    pub name: String,
}

/// How much rustc knows of an expression's type from the code around it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Typing {
    /// The type is expected, and the expression is coerced to it.
    Coerced,
    /// The type is found in the end, but nothing is coerced.
    Inferred,
    /// The expression has to settle its type itself.
    Exact,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Position {
    Argument,
    /// Before a `.`, which borrows by itself.
    Receiver,
    /// A list that is written as an array.
    Array,
}

/// A generator, and what the writers need to know of its type.
#[derive(Clone, Debug)]
pub struct GeneratorInfo {
    pub generator: Generator,
    /// The type with no lifetimes, if its home can name it.
    pub type_text: Option<String>,
    /// A name for a variable of the type.
    pub noun: String,
}

impl GeneratorInfo {
    /// Whether it is the type that stands for any `RangeBounds`.
    pub fn is_pair_of_bounds(&self) -> bool {
        (self.type_text.as_ref()).is_some_and(|it| {
            it.starts_with("(std::ops::Bound<") && it.matches("Bound<").count() == 2
        })
    }
}

/// Which of a type's generators is meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    Whole,
    /// The value before any step.
    Start,
    Steps,
    Step,
    /// A list of up to so many results of a function.
    Results(usize),
    /// Text that names a file.
    PathText,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Request {
    pub ty: Ty,
    pub home: ModuleId,
    pub part: Part,
}

pub struct Generators<'p> {
    pub index: &'p Index<'p>,
    rejected: &'p BTreeSet<String>,
    /// The types that the table of std's constructors has lines for.
    std_patterns: Vec<Ty>,
    ids: HashMap<Request, GeneratorId>,
    pub requests: Vec<Request>,
    /// One for each of `requests` that has been expanded.
    pub entries: Vec<GeneratorInfo>,
    /// For each that has been pruned, the priority that building it takes, if it can be built.
    priorities: Vec<Option<Priority>>,
    /// For each that lacks some or all of its values, a part that cannot be built.
    obstacles: HashMap<GeneratorId, GeneratorId>,
    /// The views chosen so far, by type and module. Many functions return the same type.
    pub views: HashMap<(Ty, ModuleId), Vec<View>>,
    /// The functions that need an async runtime without being `async`.
    pub need_runtime: BTreeSet<FunctionId>,
    /// Of the crate under test. A dependency's generators have none.
    pub graph: Option<&'p CallGraph>,
}

impl<'p> Generators<'p> {
    pub fn new(index: &'p Index<'p>, rejected: &'p BTreeSet<String>) -> Self {
        Generators {
            index,
            rejected,
            std_patterns: standard::patterns(&index.names),
            ids: HashMap::new(),
            requests: Vec::new(),
            entries: Vec::new(),
            priorities: Vec::new(),
            obstacles: HashMap::new(),
            views: HashMap::new(),
            need_runtime: BTreeSet::new(),
            graph: None,
        }
    }

    /// The generator of `ty` for code in `from`. It is made by the next [`Self::expand_pending`].
    pub fn of(&mut self, ty: &Ty, from: ModuleId) -> GeneratorId {
        self.part(ty, self.home(ty, from), Part::Whole)
    }

    pub fn hole(&mut self, ty: &Ty, from: ModuleId, typing: Option<Typing>) -> Hole {
        Hole {
            generator: self.of(ty, from),
            typing,
            place: Position::Argument,
            is_static: false,
            name: String::new(),
        }
    }

    /// Makes every generator that was asked for, and those that they need.
    pub fn expand_pending(&mut self) {
        while let Some(request) = self.requests.get(self.entries.len()).cloned() {
            let id = GeneratorId(self.entries.len());
            let mut generator = self.expand(&request);
            if let Generator::Choice(constructors) = &mut generator {
                constructors.retain(|constructor| {
                    !self.is_rejected(&self.constructor_key(id, constructor))
                });
            }
            if self.is_rejected(&self.key(id)) {
                generator = Generator::Choice(Vec::new());
            }
            let type_text = self.printer(request.home).ty(&request.ty);
            self.entries.push(GeneratorInfo {
                generator,
                type_text,
                noun: self.noun(&request.ty),
            });
        }
        self.prune();
    }

    pub fn is_buildable(&self, id: GeneratorId) -> bool {
        self.priorities[id.0].is_some()
    }

    /// The innermost type that keeps `id` from being built.
    pub fn obstacle(&self, id: GeneratorId) -> &Ty {
        let chain = std::iter::successors(Some(id), |id| self.obstacles.get(id).copied());
        let innermost = chain.take(8).last().unwrap_or(id);
        &self.requests[innermost.0].ty
    }

    pub fn is_rejected(&self, key: &str) -> bool {
        self.rejected.contains(key)
    }

    /// The key of the snippet that builds `id`.
    pub fn key(&self, id: GeneratorId) -> String {
        let Request { ty, home, part } = &self.requests[id.0];
        let text = self
            .printer(*home)
            .ty(ty)
            .unwrap_or_else(|| format!("{ty:?}"));
        format!("{part:?} of {text} in module {}", home.0)
    }

    pub fn constructor_key(&self, id: GeneratorId, constructor: &Constructor) -> String {
        self.constructor_key_in(&self.key(id), constructor)
    }

    pub fn constructor_key_in(&self, owner: &str, constructor: &Constructor) -> String {
        let holes: Vec<String> = constructor
            .holes
            .iter()
            .map(|hole| self.key(hole.generator))
            .collect();
        format!("{owner} as {} from {holes:?}", constructor.text)
    }

    pub fn printer(&self, from: ModuleId) -> TypePrinter<'p> {
        TypePrinter::new(&self.index.names, from)
    }

    fn part(&mut self, ty: &Ty, home: ModuleId, part: Part) -> GeneratorId {
        let request = Request {
            ty: ty.clone(),
            home,
            part,
        };
        *self.ids.entry(request).or_insert_with_key(|request| {
            self.requests.push(request.clone());
            GeneratorId(self.requests.len() - 1)
        })
    }

    /// The innermost module around `from` that holds a part of `ty`.
    fn home(&self, ty: &Ty, from: ModuleId) -> ModuleId {
        let names = &self.index.names;
        let holds = |module: ModuleId, part: &Ty| match &part.head {
            Head::Item(item) => names
                .ancestors(names.item(*item).module)
                .any(|outer| outer == module),
            Head::External(path) => path.starts_with("crate::") || !path.contains("::"),
            Head::Dyn => true,
            _ => false,
        };
        names
            .ancestors(from)
            .find(|&module| ty.parts().any(|part| holds(module, part)))
            .unwrap_or(ROOT)
    }

    fn noun(&self, ty: &Ty) -> String {
        match &ty.referent().head {
            Head::Item(item) => {
                heck::ToSnakeCase::to_snake_case(&*self.index.names.item(*item).name)
            }
            _ => "value".to_owned(),
        }
    }
}

impl Generator {
    /// The generators that this one is made of.
    pub fn parts(&self) -> Vec<GeneratorId> {
        match self {
            Generator::List { item, .. } => Vec::from_iter(*item),
            Generator::Borrow { owner, .. } => vec![*owner],
            Generator::Choice(constructors) => {
                constructors.iter().flat_map(Constructor::parts).collect()
            }
            Generator::CallSequence { start, steps } => vec![*start, *steps],
            Generator::Function { results, .. } | Generator::Answers { results } => vec![*results],
            _ => Vec::new(),
        }
    }

    pub fn constructors(&self) -> &[Constructor] {
        match self {
            Generator::Choice(constructors) => constructors,
            _ => &[],
        }
    }

    /// The one constructor of a mere wrapper, whose values are those of its one hole.
    pub fn wrapper(&self) -> Option<&Constructor> {
        match self {
            Generator::Choice(constructors)
                if constructors.len() == 1 && constructors[0].holes.len() == 1 =>
            {
                constructors.first()
            }
            _ => None,
        }
    }
}

impl Constructor {
    pub fn new(text: impl Into<String>, holes: Vec<Hole>) -> Constructor {
        Constructor {
            text: text.into(),
            holes,
            ..Constructor::default()
        }
    }

    /// A constructor that rustc may reject.
    pub fn speculative(text: impl Into<String>, holes: Vec<Hole>) -> Constructor {
        Constructor {
            is_speculative: true,
            ..Constructor::new(text, holes)
        }
    }

    /// Whether it makes a `String` of a `&str`.
    pub fn is_string(&self) -> bool {
        self.text.ends_with("::String::from($0)")
    }

    /// Adds a hole, and returns its placeholder in the template.
    pub fn add_hole(&mut self, hole: Hole) -> String {
        self.holes.push(hole);
        format!("${}", self.holes.len() - 1)
    }

    pub fn parts(&self) -> impl Iterator<Item = GeneratorId> {
        self.holes.iter().map(|hole| hole.generator)
    }
}

/// `roots` and all that they are made of, each once, in the order of a breadth-first walk.
pub fn closure(
    entries: &[GeneratorInfo],
    roots: impl IntoIterator<Item = GeneratorId>,
) -> Vec<GeneratorId> {
    let mut seen = BTreeSet::new();
    let mut order: Vec<GeneratorId> = roots.into_iter().filter(|&id| seen.insert(id)).collect();
    let mut next = 0;
    while let Some(id) = order.get(next) {
        order.extend(
            entries[id.0]
                .generator
                .parts()
                .into_iter()
                .filter(|&id| seen.insert(id)),
        );
        next += 1;
    }
    order
}
