//! All that is known of a crate before any target is chosen.

mod dependency;
mod foreign_impls;
#[cfg(test)]
mod tests;
mod usage;

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;

use itertools::Itertools;
use pathcov_flow::names::{ItemId, Library, ModuleId, Names};
use pathcov_flow::source::{Crate, Function, FunctionId, Owner};
use pathcov_flow::tokens::{mentions, words};

use crate::tokens::source;
use crate::types::fakes::{Fake, fakes};
use crate::types::from_syntax::Scope;
use crate::types::signature::{FILE_WORDS, OwnerScope, Signature};
use crate::types::{Goal, Head, Impls, Solver, Ty};
pub use dependency::Dependency;
use usage::Usage;

/// How many types inside a type are looked at.
const MAX_TYPES: usize = 256;

/// A function that names one of these depends on the world outside, or changes it.
const IO_NAMES: &[&str] = &[
    "fs",
    "File",
    "OpenOptions",
    "env",
    "Command",
    "TcpStream",
    "TcpListener",
    "UdpSocket",
    "stdin",
    "now",
    "spawn",
    "sleep",
    "thread_rng",
];

/// A function of the crate or of one of its libraries.
pub struct Callable<'a> {
    pub function: &'a Function,
    pub signature: Signature,
    does_io: OnceCell<bool>,
}

impl Callable<'_> {
    /// Whether it seems to use files, the network, the environment or the clock.
    pub fn does_io(&self) -> bool {
        *self.does_io.get_or_init(|| {
            let code = source(&self.function.block);
            // `Input::File` is a variant.
            let is_variant = |owner: &str, name: &str| {
                [owner, name]
                    .iter()
                    .all(|it| it.starts_with(char::is_uppercase))
                    && code.contains(&format!("{owner}::{name}"))
            };
            let mut pairs = [""].into_iter().chain(words(&code)).tuple_windows();
            mentions(&self.function.block, IO_NAMES)
                && pairs.any(|(before, word)| IO_NAMES.contains(&word) && !is_variant(before, word))
        })
    }
}

pub struct Index<'a> {
    pub krate: &'a Crate,
    pub names: Names<'a>,
    impls: Impls,
    pub fakes: Arc<[Fake]>,
    /// Those of the crate under test come first, at the positions of their `FunctionId`s.
    functions: Vec<Callable<'a>>,
    /// The free functions of the crate under test.
    by_item: HashMap<ItemId, FunctionId>,
    /// One for each item.
    usages: Vec<Usage<'a>>,
    /// The module of each body that declares items.
    bodies: HashMap<FunctionId, ModuleId>,
    /// Whether `Vec`, `String` and `vec!` need no path.
    pub has_std_prelude: bool,
    /// Whether the crate or one of its libraries seems to use the file system.
    pub uses_files: bool,
    pub dependencies: Vec<Rc<Dependency>>,
    /// The minor version of the oldest Rust that written calls must compile with.
    pub oldest_rust: u32,
}

impl<'a> Index<'a> {
    pub fn new(krate: &'a Crate, libraries: &[Library<'a>]) -> Self {
        let names = Names::new(krate, libraries);
        let functions = callables(&names);
        let own = functions[..krate.functions.len()]
            .iter()
            .zip((0..).map(FunctionId));
        let fakes: Arc<[Fake]> = fakes(&names, functions.iter().map(|it| &it.signature)).into();
        Index {
            by_item: own
                .filter_map(|(callable, id)| Some((callable.signature.item?, id)))
                .collect(),
            usages: usage::of_items(&names, &functions),
            impls: Impls::new(&names, &fakes),
            bodies: bodies(krate),
            uses_files: functions.iter().any(|it| uses_files(&names, it)),
            dependencies: Vec::new(),
            oldest_rust: u32::MAX,
            has_std_prelude: !may_be_no_std(krate),
            krate,
            names,
            fakes,
            functions,
        }
    }

    pub fn callable(&self, function: FunctionId) -> &Callable<'a> {
        &self.functions[function.0]
    }

    pub fn signature(&self, function: FunctionId) -> &Signature {
        &self.callable(function).signature
    }

    /// The functions of the crate under test.
    pub fn own_functions(&self) -> impl Iterator<Item = (FunctionId, &Callable<'a>)> {
        (0..self.krate.functions.len())
            .map(FunctionId)
            .zip(&self.functions)
    }

    /// `None` for a function of a library.
    pub fn id_of(&self, callable: &Callable<'a>) -> Option<FunctionId> {
        let own = &self.functions[..self.krate.functions.len()];
        own.element_offset(callable).map(FunctionId)
    }

    /// The function of the crate under test that `item` is.
    pub fn free_function(&self, item: ItemId) -> Option<FunctionId> {
        self.by_item.get(&item).copied()
    }

    /// The first function of this name that the crate under test gives the type `owner`.
    pub fn method(&self, owner: ItemId, name: &str) -> Option<FunctionId> {
        self.methods(owner)
            .find(|&id| self.signature(id).name == name)
    }

    /// The functions that the crate under test gives the type `owner`.
    pub fn methods(&self, owner: ItemId) -> impl Iterator<Item = FunctionId> {
        let related = self.usage(owner).functions.iter().copied().map(FunctionId);
        related
            .take_while(|id| id.0 < self.krate.functions.len())
            .filter(move |&id| self.signature(id).is_owned_by(owner))
    }

    /// The functions that the setting `constructors` names, in the crate or in its libraries.
    pub fn named_constructors(&self) -> impl Iterator<Item = &Signature> {
        let named = (self.functions.iter()).filter(|it| it.function.options.is_constructor);
        named.map(|it| &it.signature).filter(|it| !it.is_unsafe)
    }

    pub fn dependency(&self, name: &str) -> Option<&Dependency> {
        let found = self.dependencies.iter().find(|it| it.name == name);
        found.map(Rc::as_ref)
    }

    /// The dependency that the path of `ty` starts with.
    pub fn dependency_of(&self, ty: &Ty) -> Option<&Dependency> {
        match &ty.head {
            Head::External(path) => self.dependency(path.split_once("::")?.0),
            _ => None,
        }
    }

    pub fn usage(&self, item: ItemId) -> &Usage<'a> {
        &self.usages[item.0]
    }

    /// The functions that are the type's own or that return it, perhaps inside another.
    pub fn related(&self, item: ItemId) -> impl Iterator<Item = &Callable<'a>> {
        let positions = self.usage(item).functions.iter();
        positions.map(|&position| &self.functions[position])
    }

    /// Whether `ty` has a function of this name outside any trait.
    pub fn has_inherent(&self, ty: &Ty, name: &str) -> bool {
        ty.item()
            .is_some_and(|item| self.usage(item).inherent.contains(name))
    }

    /// The module in which the names in a function's body are resolved.
    pub fn body_of(&self, function: FunctionId) -> ModuleId {
        *self
            .bodies
            .get(&function)
            .unwrap_or(&self.signature(function).module)
    }

    /// `ty` with the associated types in it worked out, where the impls are in sight.
    pub fn normalised(&self, ty: &Ty) -> Ty {
        let mut goals = Vec::new();
        let named = Solver::name_projections(ty, &mut goals, &mut 0);
        if goals.is_empty() {
            return named;
        }
        let solved = self
            .solver()
            .solve(&[], &[], &goals)
            .first()
            .map(|solution| solution.apply(&named));
        solved
            .filter(|solved| !solved.is_generic())
            .unwrap_or_else(|| ty.clone())
    }

    /// Whether `holds` of each type that `ty` is made of, through fields too. `None`: too many.
    pub fn all_within(&self, ty: &Ty, holds: impl Fn(&Ty) -> bool) -> Option<bool> {
        self.all_through(ty, |_| true, holds)
    }

    /// Like [`Self::all_within`], but looks only into the types that it `enters`.
    pub fn all_through(
        &self,
        ty: &Ty,
        enters: impl Fn(&Ty) -> bool,
        holds: impl Fn(&Ty) -> bool,
    ) -> Option<bool> {
        let (mut seen, mut stack) = (HashSet::new(), vec![ty.clone()]);
        while let Some(ty) = stack.pop() {
            if !holds(&ty) {
                return Some(false);
            }
            if seen.len() > MAX_TYPES || ty.parts().count() > MAX_TYPES {
                return None;
            }
            if !seen.insert(ty.clone()) || !enters(&ty) {
                continue;
            }
            if let Head::Item(item) = ty.head {
                let scope = Scope::inside(&self.names, item, &ty);
                let fields: Vec<&syn::Field> = match self.names.item(item).syntax {
                    syn::Item::Struct(declared) => declared.fields.iter().collect(),
                    syn::Item::Enum(declared) => declared
                        .variants
                        .iter()
                        .flat_map(|variant| &variant.fields)
                        .collect(),
                    _ => Vec::new(),
                };
                stack.extend(fields.iter().map(|field| scope.ty(&field.ty)));
            }
            stack.extend(ty.args);
        }
        Some(true)
    }

    pub fn solver(&self) -> Solver<'_> {
        Solver::new(&self.names, &self.impls)
    }

    /// Whether `ty` has the trait of std with this name.
    pub fn has_trait(&self, ty: &Ty, name: &str) -> bool {
        self.solver().holds(ty, Ty::standard(name, []))
    }

    /// The instances of `signature` in which the `equal` types are the same, the likeliest first.
    pub fn instances(&self, signature: &Signature, equal: &[(Ty, Ty)]) -> Vec<Signature> {
        self.instances_within(signature, equal, &signature.goals)
    }

    /// The likeliest of [`Self::instances`], and one that takes a helper, such as a reader that fails.
    pub fn plain_and_failing(&self, signature: &Signature, equal: &[(Ty, Ty)]) -> Vec<Signature> {
        let mut instances = self.instances(signature, equal).into_iter();
        let plain = instances.next();
        let has_helper = |it: &Signature| it.params.iter().flat_map(Ty::parts).any(Ty::is_helper);
        plain
            .into_iter()
            .chain(instances.find(has_helper))
            .collect()
    }

    pub fn instances_within(
        &self,
        signature: &Signature,
        equal: &[(Ty, Ty)],
        goals: &[Goal],
    ) -> Vec<Signature> {
        let solutions = self.solver().solve(&signature.params, equal, goals);
        solutions
            .iter()
            .map(|solution| signature.instantiate(solution))
            .collect()
    }
}

fn uses_files(
    names: &Names,
    Callable {
        function,
        signature,
        ..
    }: &Callable,
) -> bool {
    let file = &names.module(signature.module).krate.files[function.file.0];
    let text = file.text.get(function.range.clone()).unwrap_or_default();
    words(text).any(|word| FILE_WORDS.contains(&word))
        && (mentions(&function.sig, FILE_WORDS) || mentions(&function.block, FILE_WORDS))
}

fn may_be_no_std(krate: &Crate) -> bool {
    let mut lines = krate.files[0].text.lines();
    lines.any(|line| !line.trim_start().starts_with("//") && line.contains("no_std"))
}

fn callables<'a>(names: &Names<'a>) -> Vec<Callable<'a>> {
    // Each `impl` block is read once, however many methods it has.
    let mut scopes = HashMap::new();
    let mut callables = Vec::new();
    for root in names.roots() {
        for function in &names.module(root).krate.functions {
            let module = ModuleId(root.0 + function.module.0);
            let read = || OwnerScope::new(names, module, &function.owner);
            let outer = match &function.owner {
                Owner::Impl(block) => scopes.entry(Rc::as_ptr(block)).or_insert_with(read).clone(),
                _ => read(),
            };
            callables.push(Callable {
                function,
                signature: Signature::new(outer, module, function),
                does_io: OnceCell::new(),
            });
        }
    }
    callables
}

fn bodies(krate: &Crate) -> HashMap<FunctionId, ModuleId> {
    let starts: BTreeMap<_, _> = (0..)
        .map(ModuleId)
        .zip(&krate.modules)
        .filter(|(_, module)| module.name.is_none() && module.parent.is_some())
        .map(|(id, module)| ((module.parent, module.file, module.insert_at), id))
        .collect();
    let functions = (0..).map(FunctionId).zip(&krate.functions);
    functions
        .filter_map(|(id, function)| {
            let place = |offset| (Some(function.module), function.file, offset);
            Some((
                id,
                *starts
                    .range(place(function.range.start)..place(function.range.end))
                    .next()?
                    .1,
            ))
        })
        .collect()
}
