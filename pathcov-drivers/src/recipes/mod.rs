//! For each type, one recipe: the shape, the worker's code and the reader's source all follow it.
//!
//! A recipe is made for a home: the outermost module that can use all the constructors that the
//! asking module can. Its code stands there, and every function inside that module shares it.

pub mod call;
mod constructors;
mod expand;
mod foreign;
mod prune;
pub mod shapes;
pub mod standard;
mod steps;

use std::collections::{BTreeSet, HashMap};

use crate::index::Index;
use crate::names::{ModuleId, ROOT};
use crate::types::spell::Speller;
use crate::types::{Head, Ty};
use crate::views::View;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RecipeId(pub usize);

#[derive(Clone, Debug)]
pub enum Recipe {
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
        item: Option<RecipeId>,
        min: usize,
        max: usize,
        is_array: bool,
    },
    /// A reference to what `owner` builds. A slice is borrowed from a `Vec`.
    Borrow {
        owner: RecipeId,
        is_mutable: bool,
        is_slice: bool,
    },
    Choice(Vec<Form>),
    /// A value, then a list of calls that change it. The list's items are a choice of steps.
    Evolved {
        start: RecipeId,
        steps: RecipeId,
    },
    /// A closure or function pointer that gives the items of the list `results`, call by call.
    Function {
        results: RecipeId,
        inputs: Vec<Option<String>>,
        is_pointer: bool,
    },
    /// The flags and writer of a `Formatter`.
    Format,
}

/// One way to write a value, a step or a call.
#[derive(Clone, Debug, Default)]
pub struct Form {
    /// A [template](crate::template).
    pub text: String,
    /// The template of the worker, where a list of any length cannot stand in `text`.
    pub worker_text: Option<String>,
    /// What `$:` stands for.
    pub turbofish: String,
    pub holes: Vec<Hole>,
    /// Whether rustc may reject it. It then gets a snippet of its own.
    pub is_doubtful: bool,
    /// Whether only code inside the crate could write it.
    pub is_private: bool,
    /// Whether it is a step that takes the value and gives a new one.
    pub is_chained: bool,
    /// Whether it coerces to the type, and has that type only where it is expected.
    pub coerces: bool,
    pub resort: Resort,
}

/// A form is used only if no earlier resort can build the type.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Resort {
    #[default]
    First,
    Second,
    Last,
}

#[derive(Clone, Debug)]
pub struct Hole {
    pub recipe: RecipeId,
    /// `None`: as well known as the type of the whole form.
    pub typing: Option<Typing>,
    pub place: Place,
    pub is_static: bool,
    /// What to call it in a `let`, if anything suggests itself.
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
pub enum Place {
    Argument,
    /// Before a `.`, which borrows by itself.
    Receiver,
    /// A list that is written as an array.
    Array,
}

/// A recipe, and what the writers need to know of its type.
#[derive(Clone, Debug)]
pub struct Entry {
    pub recipe: Recipe,
    /// The type with no lifetimes, if its home can name it.
    pub type_text: Option<String>,
    /// A name for a variable of the type.
    pub noun: String,
}

/// Which of a type's recipes is meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    Whole,
    /// The value before any step.
    Start,
    Steps,
    Step,
    /// A list of up to so many results of a function.
    Results(usize),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Subject {
    pub ty: Ty,
    pub home: ModuleId,
    pub part: Part,
}

pub struct Recipes<'p> {
    pub index: &'p Index<'p>,
    rejected: &'p BTreeSet<String>,
    ids: HashMap<Subject, RecipeId>,
    pub subjects: Vec<Subject>,
    /// One for each of `subjects` that has been expanded.
    pub entries: Vec<Entry>,
    /// For each that has been pruned, the resort that building it takes, if it can be built.
    resorts: Vec<Option<Resort>>,
    /// For each that cannot be built, a part that cannot be built either.
    obstacles: HashMap<RecipeId, RecipeId>,
    /// Those chosen so far, by type and module. Many functions return the same type.
    pub views: HashMap<(Ty, ModuleId), Vec<View>>,
}

impl<'p> Recipes<'p> {
    pub fn new(index: &'p Index<'p>, rejected: &'p BTreeSet<String>) -> Self {
        Recipes {
            index,
            rejected,
            ids: HashMap::new(),
            subjects: Vec::new(),
            entries: Vec::new(),
            resorts: Vec::new(),
            obstacles: HashMap::new(),
            views: HashMap::new(),
        }
    }

    /// The recipe of `ty` for code in `from`. It is made by the next [`Self::settle`].
    pub fn of(&mut self, ty: &Ty, from: ModuleId) -> RecipeId {
        self.part(ty, self.home(ty, from), Part::Whole)
    }

    pub fn hole(&mut self, ty: &Ty, from: ModuleId, typing: Option<Typing>) -> Hole {
        Hole {
            recipe: self.of(ty, from),
            typing,
            place: Place::Argument,
            is_static: false,
            name: String::new(),
        }
    }

    /// Makes every recipe that was asked for, and those that they need.
    pub fn settle(&mut self) {
        while let Some(subject) = self.subjects.get(self.entries.len()).cloned() {
            let id = RecipeId(self.entries.len());
            let mut recipe = self.expand(&subject);
            if let Recipe::Choice(forms) = &mut recipe {
                forms.retain(|form| !self.is_rejected(&self.form_key(id, form)));
            }
            if self.is_rejected(&self.key(id)) {
                recipe = Recipe::Choice(Vec::new());
            }
            let type_text = self.speller(subject.home).ty(&subject.ty);
            self.entries.push(Entry {
                recipe,
                type_text,
                noun: self.noun(&subject.ty),
            });
        }
        self.prune();
    }

    pub fn is_buildable(&self, id: RecipeId) -> bool {
        self.resorts[id.0].is_some()
    }

    /// The innermost type that keeps `id` from being built.
    pub fn obstacle(&self, id: RecipeId) -> &Ty {
        let chain = std::iter::successors(Some(id), |id| self.obstacles.get(id).copied());
        let innermost = chain.take(8).last().unwrap_or(id);
        &self.subjects[innermost.0].ty
    }

    pub fn is_rejected(&self, key: &str) -> bool {
        self.rejected.contains(key)
    }

    /// The key of the snippet that builds `id`.
    pub fn key(&self, id: RecipeId) -> String {
        let Subject { ty, home, part } = &self.subjects[id.0];
        let text = self
            .speller(*home)
            .ty(ty)
            .unwrap_or_else(|| format!("{ty:?}"));
        format!("{part:?} of {text} in module {}", home.0)
    }

    pub fn form_key(&self, id: RecipeId, form: &Form) -> String {
        self.form_key_in(&self.key(id), form)
    }

    pub fn form_key_in(&self, owner: &str, form: &Form) -> String {
        let holes: Vec<String> = form
            .holes
            .iter()
            .map(|hole| self.key(hole.recipe))
            .collect();
        format!("{owner} as {} from {holes:?}", form.text)
    }

    pub fn speller(&self, from: ModuleId) -> Speller<'p> {
        Speller::new(&self.index.names, from)
    }

    fn part(&mut self, ty: &Ty, home: ModuleId, part: Part) -> RecipeId {
        let subject = Subject {
            ty: ty.clone(),
            home,
            part,
        };
        *self.ids.entry(subject).or_insert_with_key(|subject| {
            self.subjects.push(subject.clone());
            RecipeId(self.subjects.len() - 1)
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

impl Recipe {
    /// The recipes that this one is made of.
    pub fn parts(&self) -> Vec<RecipeId> {
        match self {
            Recipe::List { item, .. } => Vec::from_iter(*item),
            Recipe::Borrow { owner, .. } => vec![*owner],
            Recipe::Choice(forms) => forms.iter().flat_map(Form::parts).collect(),
            Recipe::Evolved { start, steps } => vec![*start, *steps],
            Recipe::Function { results, .. } => vec![*results],
            _ => Vec::new(),
        }
    }

    /// The one form of a mere wrapper, whose values are those of its one hole.
    pub fn wrapper(&self) -> Option<&Form> {
        match self {
            Recipe::Choice(forms) if forms.len() == 1 && forms[0].holes.len() == 1 => forms.first(),
            _ => None,
        }
    }
}

impl Form {
    pub fn new(text: impl Into<String>, holes: Vec<Hole>) -> Form {
        Form {
            text: text.into(),
            holes,
            ..Form::default()
        }
    }

    /// One that rustc may reject.
    pub fn doubtful(text: impl Into<String>, holes: Vec<Hole>) -> Form {
        Form {
            is_doubtful: true,
            ..Form::new(text, holes)
        }
    }

    /// Gives the text that stands for the new hole.
    pub fn add_hole(&mut self, hole: Hole) -> String {
        self.holes.push(hole);
        format!("${}", self.holes.len() - 1)
    }

    pub fn parts(&self) -> impl Iterator<Item = RecipeId> {
        self.holes.iter().map(|hole| hole.recipe)
    }
}

/// `roots` and all that they are made of, each once, in the order of a breadth-first walk.
pub fn closure(entries: &[Entry], roots: impl IntoIterator<Item = RecipeId>) -> Vec<RecipeId> {
    let mut seen = BTreeSet::new();
    let mut order: Vec<RecipeId> = roots.into_iter().filter(|&id| seen.insert(id)).collect();
    let mut next = 0;
    while let Some(id) = order.get(next) {
        order.extend(
            entries[id.0]
                .recipe
                .parts()
                .into_iter()
                .filter(|&id| seen.insert(id)),
        );
        next += 1;
    }
    order
}
