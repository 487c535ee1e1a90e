//! All that is known of a crate before any target is chosen.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use pathcov_flow::source::{Crate, Function, FunctionId};

use crate::Library;
use crate::names::{ItemId, ModuleId, Names};
use crate::recipes::standard;
use crate::tokens::mentions;
use crate::types::fakes::{Fake, fakes};
use crate::types::lower::{Scope, param_names};
use crate::types::signature::Signature;
use crate::types::{Goal, Head, Impls, Solver, Ty};

/// How many types inside a type are looked at.
const MAX_TYPES: usize = 256;

pub struct Index<'a> {
    pub krate: &'a Crate,
    pub names: Names<'a>,
    pub impls: Impls,
    pub fakes: Arc<[Fake]>,
    /// Those of the crate under test come first, at the positions of their `FunctionId`s.
    pub functions: Vec<(&'a Function, Signature)>,
    /// For each type, the functions that are its own or that return it, perhaps inside another.
    related: HashMap<ItemId, Vec<usize>>,
    /// The `impl` blocks of each type.
    blocks: HashMap<ItemId, Vec<(ModuleId, &'a syn::ItemImpl)>>,
    /// For each type, the structs without type parameters that have a field of it.
    holders: HashMap<ItemId, Vec<ItemId>>,
    /// The module of each body that declares items.
    bodies: HashMap<FunctionId, ModuleId>,
    /// The types that the table of std's forms has lines for.
    pub std_patterns: Vec<Ty>,
    /// For each module, whether it has `unsafe` code.
    has_unsafe: Vec<bool>,
}

impl<'a> Index<'a> {
    pub fn new(krate: &'a Crate, libraries: &[Library<'a>]) -> Self {
        let names = Names::new(krate, libraries);
        let mut functions = Vec::new();
        let mut blocks: HashMap<_, Vec<_>> = HashMap::new();
        let mut has_unsafe = vec![false; names.modules.len()];
        for (id, module) in (0..).map(ModuleId).zip(&names.modules) {
            if id == module.root {
                for function in &module.krate.functions {
                    let home = ModuleId(id.0 + function.module.0);
                    let text = &module.krate.files[function.file.0].text[function.range.clone()];
                    has_unsafe[names.named(home).0] |= text.contains("unsafe")
                        && (mentions(&function.sig, &["unsafe"])
                            || mentions(&function.block, &["unsafe"]));
                    functions.push((function, Signature::new(&names, home, function)));
                }
            }
            for item in &module.source.items {
                if let syn::Item::Impl(block) = item
                    && let Head::Item(owner) = Scope::new(&names, Some(id)).enter_impl(block).0.head
                {
                    blocks.entry(owner).or_default().push((id, block));
                }
            }
        }
        let mut related: HashMap<_, Vec<_>> = HashMap::new();
        for (position, (_, signature)) in functions.iter().enumerate() {
            for part in signature.output.parts().chain(&signature.self_ty) {
                if let Head::Item(item) = part.head {
                    let list = related.entry(item).or_default();
                    list.extend((list.last() != Some(&position)).then_some(position));
                }
            }
        }
        let fakes: Arc<[Fake]> = fakes(&names).into();
        let impls = Impls::new(&names, &fakes);
        let (holders, bodies, std_patterns) =
            (holders(&names), bodies(krate), standard::patterns(&names));
        Index {
            krate,
            names,
            impls,
            fakes,
            functions,
            related,
            blocks,
            holders,
            bodies,
            std_patterns,
            has_unsafe,
        }
    }

    pub fn holders(&self, item: ItemId) -> &[ItemId] {
        self.holders.get(&item).map_or(&[], Vec::as_slice)
    }

    /// The module in which the names in a function's body are resolved.
    pub fn body_of(&self, function: FunctionId) -> ModuleId {
        *self
            .bodies
            .get(&function)
            .unwrap_or(&self.functions[function.0].1.module)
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

    pub fn related(&self, item: ItemId) -> impl Iterator<Item = &(&'a Function, Signature)> {
        self.related
            .get(&item)
            .into_iter()
            .flatten()
            .map(|&position| &self.functions[position])
    }

    pub fn blocks(&self, item: ItemId) -> &[(ModuleId, &'a syn::ItemImpl)] {
        self.blocks.get(&item).map_or(&[], Vec::as_slice)
    }

    /// Whether unsafe code can see the private fields of `item`, and so may rely on them.
    pub fn is_guarded_by_unsafe(&self, item: ItemId) -> bool {
        let home = self.names.named(self.names.item(item).module);
        let users = self
            .related(item)
            .map(|(_, signature)| self.names.named(signature.module));
        users.chain([home]).any(|module| {
            self.has_unsafe[module.0] && self.names.ancestors(module).any(|outer| outer == home)
        })
    }

    /// Whether `holds` of each type that `ty` is made of, through fields too. `None`: too many.
    pub fn all_within(&self, ty: &Ty, holds: impl Fn(&Ty) -> bool) -> Option<bool> {
        let (mut seen, mut stack) = (HashSet::new(), vec![ty.clone()]);
        while let Some(ty) = stack.pop() {
            if !holds(&ty) {
                return Some(false);
            }
            if seen.len() > MAX_TYPES || ty.parts().count() > MAX_TYPES {
                return None;
            }
            if !seen.insert(ty.clone()) {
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

    /// Whether `Vec`, `String` and `vec!` need no path.
    pub fn has_std_prelude(&self) -> bool {
        let lines = self.krate.files[0].text.lines().map(str::trim_start);
        !lines
            .filter(|line| !line.starts_with("//"))
            .any(|line| line.contains("no_std"))
    }
}

fn holders(names: &Names) -> HashMap<ItemId, Vec<ItemId>> {
    let mut holders: HashMap<_, Vec<_>> = HashMap::new();
    for (holder, item) in names.items() {
        let syn::Item::Struct(declared) = item.syntax else {
            continue;
        };
        let scope = Scope::new(names, Some(item.module));
        for field in declared
            .fields
            .iter()
            .filter(|_| param_names(&declared.generics).next().is_none())
        {
            if let Head::Item(held) = scope.ty(&field.ty).head {
                let list = holders.entry(held).or_default();
                list.extend((list.last() != Some(&holder)).then_some(holder));
            }
        }
    }
    holders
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
