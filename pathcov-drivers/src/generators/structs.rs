//! Builds a struct as its users would, so that its invariants hold.

use pathcov_flow::names::{ItemId, ModuleId, Visibility, escaped, name};
use pathcov_flow::source::Function;
use pathcov_flow::tokens::mentions;
use pathcov_fuzzer::value::LARGEST_SIZE;

use super::call::Receiver;
use super::expand::is_non_exhaustive;
use super::{Constructor, Generators, Priority};
use crate::index::Callable;
use crate::types::from_syntax::Scope;
use crate::types::signature::Signature;
use crate::types::{Head, Ty};

const MAX_CONSTRUCTORS: usize = 12;
const MAX_FREE_CONSTANTS: usize = 24;
/// The limit on constructors that belong to another type or to none.
pub(super) const MAX_FOREIGN_CONSTRUCTORS: usize = 6;

/// A constructor or step that names one of these probably allocates by its `usize` arguments.
const ALLOCATIONS: &[&str] = &[
    "repeat",
    "reserve",
    "reserve_exact",
    "resize",
    "resize_with",
    "vec",
    "with_capacity",
    "with_capacity_and_hasher",
];
const SOURCES_OF_CHANCE: &[&str] = &[
    "OsRng",
    "from_entropy",
    "from_os_rng",
    "getrandom",
    "thread_rng",
    "try_with",
];
const NEAREST_CALLEES: usize = 8;

/// A function that returns the wanted type.
struct Candidate<'a> {
    preference: Preference,
    callable: &'a Callable<'a>,
    instance: Signature,
    accessor: Accessor,
}

/// What takes a value out of a function's result.
#[derive(Clone, Default)]
pub struct Accessor {
    /// A template to put after the call, such as `$?`.
    pub text: String,
    takes_error: bool,
}

/// The sort key of candidates: the least is the likeliest to be what the type's users call.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Preference {
    /// It belongs to another type or to none, or gives the value as its error.
    is_foreign: bool,
    /// It needs a value of the type to make one.
    takes_one: bool,
    is_private: bool,
    has_receiver: bool,
    inputs: usize,
}

pub struct Field {
    /// Its name, or its position in a tuple struct.
    pub member: String,
    pub ty: Ty,
    pub visibility: Visibility,
}

impl<'p> Generators<'p> {
    /// Whether any value of each field is as good as another, so that a literal breaks no invariant.
    pub fn is_plain_data(&self, item: ItemId, home: ModuleId) -> bool {
        let declared = self.index.names.item(item);
        let Some(fields) = self.writable_fields(item, home) else {
            return false;
        };
        let is_private =
            |visibility: &syn::Visibility| matches!(visibility, syn::Visibility::Inherited);
        let is_shared = |field: &syn::Field| {
            let visibility = self.index.names.visibility(&field.vis, declared.module);
            self.index.names.covers(visibility, declared.visibility)
        };
        // A private struct with no constructor or mutator of its own is a bundle that its module fills in.
        let usage = self.index.usage(item);
        let is_bundle = !usage.manages_its_fields && !usage.is_guarded_by_unsafe;
        fields.iter().all(is_shared)
            && (fields.iter().all(|field| !is_private(&field.vis)) || is_bundle)
    }

    /// The fields of a struct that code in `home` can write a literal of.
    fn writable_fields(&self, item: ItemId, home: ModuleId) -> Option<&syn::Fields> {
        let names = &self.index.names;
        let syn::Item::Struct(declared) = names.item(item).syntax else {
            return None;
        };
        let is_visible = |field: &syn::Field| {
            names.is_visible(names.visibility(&field.vis, names.item(item).module), home)
        };
        (declared.fields.iter().all(is_visible) && !self.is_sealed(item, &declared.attrs))
            .then_some(&declared.fields)
    }

    /// Every way to make a first value of `ty`.
    pub(super) fn constructed(
        &mut self,
        item: ItemId,
        ty: &Ty,
        home: ModuleId,
    ) -> Vec<Constructor> {
        let is_plain = self.is_plain_data(item, home);
        let mut constructors = self.constructor_calls(item, ty, home);
        constructors.extend(self.constants(item, ty, home));
        if is_plain {
            constructors.iter_mut().for_each(|constructor| {
                constructor.priority = constructor.priority.max(Priority::Second)
            });
        } else if constructors
            .iter()
            .all(|constructor| constructor.holes.is_empty())
        {
            constructors.extend(self.projections(item, ty, home));
            constructors.extend(self.payloads(item, ty, home));
        }
        if let syn::Item::Struct(declared) = self.index.names.item(item).syntax
            && self.writable_fields(item, home).is_some()
            && (is_plain || !self.index.usage(item).is_guarded_by_unsafe)
            && let Some(path) = self.printer(home).name(ty)
        {
            let mut literal = self.literal(item, ty, home, &path, &declared.fields);
            literal.priority = if is_plain {
                Priority::First
            } else {
                Priority::Last
            };
            literal.is_contrived = !is_plain;
            literal.is_private |= is_non_exhaustive(&declared.attrs);
            constructors.push(literal);
        }
        constructors
    }

    /// Calls that return `ty`, which is `item` or a pointer to it.
    pub(super) fn constructor_calls(
        &mut self,
        item: ItemId,
        ty: &Ty,
        home: ModuleId,
    ) -> Vec<Constructor> {
        let index = self.index;
        let usable = index
            .related(item)
            .filter(|callable| self.may_use(&callable.signature, item, home));
        let mut found: Vec<_> = usable
            .filter_map(|callable| self.candidates(callable, item, ty))
            .flatten()
            .collect();
        found.sort_by_key(|candidate| candidate.preference);
        let (foreign, own): (Vec<_>, Vec<_>) = found
            .into_iter()
            .partition(|candidate| candidate.preference.is_foreign);
        let has_own = (own.iter())
            .any(|Candidate { preference, .. }| !preference.takes_one && preference.inputs > 0);
        let chosen = (own.into_iter().take(MAX_CONSTRUCTORS))
            .chain(foreign.into_iter().take(MAX_FOREIGN_CONSTRUCTORS));
        let mut constructors = Vec::new();
        for Candidate {
            preference,
            callable,
            instance,
            accessor,
        } in chosen
        {
            let instance = with_small_sizes(instance, callable.function);
            let Some(mut constructor) = self.awaited_call(&instance, home, Receiver::Hole) else {
                continue;
            };
            constructor.text += &accessor.text;
            let is_neighbour =
                instance.self_ty.is_none() && instance.module == index.names.item(item).module;
            let is_needless = preference.is_foreign
                && has_own
                && (constructor.is_private || !is_neighbour)
                && !self.finishes_builder(&instance);
            constructor.is_contrived = preference.is_foreign && constructor.is_private;
            if is_needless
                || instance.is_hidden
                || callable.does_io()
                || self.is_left_to_chance(callable)
            {
                constructor.priority = Priority::Second;
            }
            constructors.push(constructor);
        }
        if !constructors
            .iter()
            .any(|constructor| constructor.text.ends_with("::default()"))
        {
            constructors.extend(self.derived_default(item, ty, home));
        }
        constructors
    }

    /// Whether it takes no argument and seems to get its value from a thread-local or from the system.
    fn is_left_to_chance(&self, callable: &Callable<'p>) -> bool {
        let id = (self.index.id_of(callable)).filter(|_| callable.signature.inputs.is_empty());
        let Some((id, graph)) = id.zip(self.graph) else {
            return false;
        };
        let mut ran = [id]
            .into_iter()
            .chain(graph.callees(id).take(NEAREST_CALLEES));
        ran.any(|it| mentions(&self.index.callable(it).function.block, SOURCES_OF_CHANCE))
    }

    /// Whether it is a method of a type with setters that can be chained. Such a builder reaches
    /// states that the built type's own constructors do not.
    fn finishes_builder(&self, method: &Signature) -> bool {
        let receiver = method.inputs.first().filter(|_| method.has_receiver);
        let Some(builder) = receiver.and_then(|it| it.ty.referent().item()) else {
            return false;
        };
        let is_builder = |ty: &Ty| ty.referent().item() == Some(builder);
        self.index
            .related(builder)
            .any(|Callable { signature, .. }| {
                matches!(&signature.inputs[..], [receiver, setting, ..]
                if is_builder(&receiver.ty) && !is_builder(&setting.ty))
                    && signature.has_receiver
                    && signature.bound.is_none()
                    && is_builder(&signature.output)
            })
    }

    fn candidates(
        &self,
        callable: &'p Callable<'p>,
        item: ItemId,
        ty: &Ty,
    ) -> Option<Vec<Candidate<'p>>> {
        let signature = &callable.signature;
        let takes_one =
            (signature.inputs.iter()).any(|input| input.ty.referent().item() == Some(item));
        if signature.has_receiver && takes_one {
            return None;
        }
        let (made, accessor) = self.result_within(&signature.output, &ty.head, item)?;
        let instances = self
            .index
            .plain_and_failing(signature, &[(made, ty.clone())]);
        let candidates = instances.into_iter().map(|instance| Candidate {
            preference: Preference {
                is_foreign: !signature.is_owned_by(item) || accessor.takes_error,
                takes_one,
                is_private: !signature.is_public(&self.index.names),
                has_receiver: signature.has_receiver,
                inputs: signature.inputs.len(),
            },
            instance,
            callable,
            accessor: accessor.clone(),
        });
        Some(candidates.collect())
    }

    pub(super) fn derived_default(
        &self,
        item: ItemId,
        ty: &Ty,
        home: ModuleId,
    ) -> Option<Constructor> {
        if ty.item() != Some(item) || !self.index.has_trait(ty, "Default") {
            return None;
        }
        let start = self.printer(home).in_expression(ty)?;
        Some(Constructor {
            is_private: !self.index.names.is_exported(item),
            ..Constructor::speculative(format!("{start}::default()"), Vec::new())
        })
    }

    pub(super) fn constants(&self, item: ItemId, ty: &Ty, home: ModuleId) -> Vec<Constructor> {
        let names = &self.index.names;
        let mut constructors = Vec::new();
        for &(module, block) in self
            .index
            .usage(item)
            .blocks
            .iter()
            .filter(|(_, block)| block.trait_.is_none())
        {
            let mut scope = Scope::new(names, Some(module));
            scope.enter_impl(block);
            for constant in &block.items {
                if let syn::ImplItem::Const(constant) = constant
                    && let visibility = names.visibility(&constant.vis, module)
                    && scope.ty(&constant.ty).head == ty.head
                    && names.is_visible(visibility, home)
                    && let Some(start) = self.printer(home).in_expression(ty)
                {
                    let constructor = Constructor::speculative(
                        format!("{start}::{}", escaped(&name(&constant.ident))),
                        Vec::new(),
                    );
                    constructors.push(Constructor {
                        is_private: visibility != Visibility::Public,
                        ..constructor
                    });
                }
            }
        }
        constructors.truncate(MAX_CONSTRUCTORS);
        constructors.extend(self.free_constants(item, ty, home));
        constructors
    }

    /// Those of its modules, such as the encodings that a crate comes with.
    fn free_constants(&self, item: ItemId, ty: &Ty, home: ModuleId) -> Vec<Constructor> {
        let names = &self.index.names;
        let constants = self.index.usage(item).constants.iter();
        let usable = constants
            .filter(|(_, own)| own == ty)
            .filter_map(|&(constant, _)| {
                Some(Constructor {
                    is_private: !names.is_exported(constant),
                    ..Constructor::speculative(names.path(constant, home)?, Vec::new())
                })
            });
        usable.take(MAX_FREE_CONSTANTS).collect()
    }

    /// Empty unless `item` is a struct.
    pub fn fields(&self, item: ItemId, ty: &Ty) -> Vec<Field> {
        let names = &self.index.names;
        let syn::Item::Struct(declared) = names.item(item).syntax else {
            return Vec::new();
        };
        let scope = Scope::inside(names, item, ty);
        let fields = declared.fields.iter().enumerate().map(|(position, field)| {
            let member = field
                .ident
                .as_ref()
                .map_or(position.to_string(), |ident| escaped(&name(ident)));
            Field {
                member,
                ty: scope.ty(&field.ty),
                visibility: names.visibility(&field.vis, names.item(item).module),
            }
        });
        fields.collect()
    }

    /// Where unsafe code is near, a function that is more private than its type may be unsound to
    /// call with just any arguments.
    pub(super) fn may_use(&self, signature: &Signature, item: ItemId, home: ModuleId) -> bool {
        let names = &self.index.names;
        let is_trusted = names.covers(signature.visibility, names.item(item).visibility)
            || !self.index.usage(item).is_guarded_by_unsafe;
        !signature.is_unsafe && is_trusted && names.is_visible(signature.visibility, home)
    }

    /// The part of `output` that has the head `wanted` and holds `item`, and how to get at it.
    pub(super) fn result_within(
        &self,
        output: &Ty,
        wanted: &Head,
        item: ItemId,
    ) -> Option<(Ty, Accessor)> {
        let within = |index: usize, accessor: &str| {
            let (made, mut rest) = self.result_within(output.args.get(index)?, wanted, item)?;
            rest.text.insert_str(0, accessor);
            rest.takes_error |= output.std_name() == "Result" && index == 1;
            Some((made, rest))
        };
        if output.head == *wanted && output.parts().any(|part| part.head == Head::Item(item)) {
            return Some((output.clone(), Accessor::default()));
        }
        match (&output.head, output.std_name()) {
            (_, "Option") => within(0, "$?"),
            (_, "Result") if output.args.len() == 2 => {
                let can_unwrap =
                    !output.args[1].is_generic() && self.index.has_trait(&output.args[1], "Debug");
                within(0, if can_unwrap { "$!" } else { ".ok()$?" })
                    .or_else(|| within(1, ".err()$?"))
            }
            (Head::External(path), _) if path.ends_with("Result") => within(0, ".ok()$?"),
            (Head::Tuple, _) => {
                (0..output.args.len()).find_map(|index| within(index, &format!(".{index}")))
            }
            _ => None,
        }
    }
}

/// Running out of memory while an argument is built says nothing of the function under test.
pub(super) fn with_small_sizes(mut instance: Signature, function: &Function) -> Signature {
    if mentions(&function.block, ALLOCATIONS) || ALLOCATIONS.contains(&instance.name.as_str()) {
        for input in instance
            .inputs
            .iter_mut()
            .filter(|input| input.ty.head == Head::Primitive("usize"))
        {
            input.ty = Ty::ranged("usize", 0, LARGEST_SIZE);
        }
    }
    instance
}
