//! Builds the types of other crates from those crates' own source.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;
use pathcov_flow::names::{ItemId, ModuleId, ROOT};

use super::call::Receiver;
use super::structs::with_small_sizes;
use super::{Constructor, Generator, Generators, Hole, Part, Priority, Request};
use crate::index::Callable;
use crate::template;
use crate::types::signature::Signature;
use crate::types::{Head, Ty};

/// Each costs compile time, and a library's many constructors mostly reach the same values.
const MAX_CONSTRUCTORS: usize = 3;
const MAX_STEPS: usize = 6;
const MAX_SEEDS: usize = 24;

/// The kinds of constructor. Only those of the first kind that a type has are used.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Inherent,
    Conversion,
    /// It is generic, takes the value's raw bytes, or needs a `'static` argument.
    Demanding,
}

/// The generators of a dependency, and what takes their types back to the crate under test.
struct Foreign<'g> {
    generators: Generators<'g>,
    /// The types of the crate under test among the arguments, by the names that stand for them.
    opaque: HashMap<Head, Ty>,
}

impl Generators<'_> {
    /// `None` unless the source of a dependency shows how to build the type.
    pub(super) fn of_dependency(&mut self, request: &Request) -> Option<Generator> {
        let (Request { ty, home, part }, index) = (request, self.index);
        let dependency = index.dependency_of(ty)?;
        let none_rejected = BTreeSet::new();
        let mut foreign = Foreign {
            generators: Generators::new(dependency.index()?, &none_rejected),
            opaque: HashMap::new(),
        };
        let inner = dependency.resolve(&self.hide_items(ty, *home, &mut foreign.opaque)?)?;
        let Some(item) = inner.item() else {
            let aliased = self.adopt_type(&inner, &foreign).filter(|it| it != ty)?;
            let hole = self.hole(&aliased, *home, None);
            return Some(Generator::Choice(vec![Constructor::new("$0", vec![hole])]));
        };
        if *part == Part::Step {
            let steps = foreign.generators.steps(item, &inner, ROOT);
            let steps = steps.into_iter().filter(|step| !step.holes.is_empty());
            let steps = steps.filter_map(|step| self.adopt(step, &foreign, *home));
            return Some(Generator::Choice(steps.take(MAX_STEPS).collect()));
        }
        let theirs = foreign.generators.offered(item, &inner);
        let mut constructors: Vec<Constructor> = (theirs.into_iter())
            .filter_map(|constructor| self.adopt(constructor, &foreign, *home))
            .collect();
        let is_plain = foreign.generators.is_written_out(item);
        let varies = is_plain || constructors.iter().any(|it| self.varies(it));
        if !varies && *part == Part::Whole && !constructors.is_empty() {
            let steps = foreign.generators.steps(item, &inner, ROOT);
            if steps.iter().any(|step| !step.holes.is_empty()) {
                return Some(Generator::CallSequence {
                    start: self.part(ty, *home, Part::Start),
                    steps: self.part(ty, *home, Part::Steps),
                });
            }
        }
        // Constructors that a macro declares are not in sight.
        let has_any = !constructors.is_empty();
        for mut guess in self.guesses(ty, *home) {
            if varies || has_any && guess.holes.is_empty() {
                guess.priority = Priority::Last;
            }
            constructors.push(guess);
        }
        Some(Generator::Choice(constructors))
    }

    /// `ty`, with each type of the workspace in it as one of which only the name is known.
    fn hide_items(&self, ty: &Ty, home: ModuleId, opaque: &mut HashMap<Head, Ty>) -> Option<Ty> {
        if ty.item().is_some() {
            let name = Head::External(self.printer(home).in_expression(ty)?);
            opaque.insert(name.clone(), ty.clone());
            return Some(Ty::leaf(name));
        }
        let args = ty.args.iter().map(|arg| self.hide_items(arg, home, opaque));
        Some(Ty::new(ty.head.clone(), args.collect::<Option<Vec<_>>>()?))
    }

    /// `None` if the crate under test cannot name the type.
    fn adopt_type(&self, ty: &Ty, foreign: &Foreign) -> Option<Ty> {
        if let Some(own) = foreign.opaque.get(&ty.head) {
            return Some(own.clone());
        }
        let head = match &ty.head {
            Head::Item(item) => Head::External(foreign.generators.index.names.path(*item, ROOT)?),
            Head::External(_) if ty.std_path().is_none() => {
                self.index.dependency_of(ty).map(|_| ty.head.clone())?
            }
            Head::Param(_) | Head::Projection(_) | Head::Unknown(_) => return None,
            head => head.clone(),
        };
        let args = ty.args.iter().map(|arg| self.adopt_type(arg, foreign));
        Some(Ty::new(head, args.collect::<Option<Vec<_>>>()?))
    }

    /// A dependency's constructor, with generators of the crate under test in its holes.
    fn adopt(
        &mut self,
        mut constructor: Constructor,
        foreign: &Foreign,
        home: ModuleId,
    ) -> Option<Constructor> {
        for Hole { generator, .. } in &mut constructor.holes {
            let ty = self.adopt_type(&foreign.generators.requests[generator.0].ty, foreign)?;
            *generator = self.of(&ty, home);
        }
        Some(Constructor {
            is_speculative: true,
            is_private: false,
            priority: Priority::First,
            ..constructor
        })
    }

    /// Whether it takes more than a capacity.
    fn varies(&self, constructor: &Constructor) -> bool {
        let mut types = constructor.parts().map(|part| &self.requests[part.0].ty);
        types.any(|ty| !matches!(ty.head, Head::Ranged(..)))
    }

    fn is_written_out(&self, item: ItemId) -> bool {
        matches!(self.index.names.item(item).syntax, syn::Item::Enum(_))
            || self.is_plain_data(item, ROOT)
    }

    /// The few ways in which a user of the dependency would make `ty`.
    fn offered(&mut self, item: ItemId, ty: &Ty) -> Vec<Constructor> {
        if self.is_written_out(item)
            && let Generator::Choice(mut literals) = self.declared(item, ty, ROOT)
        {
            literals.retain(|literal| literal.priority == Priority::First);
            return literals;
        }
        let index = self.index;
        let (mut varying, mut fixed) = (Vec::new(), Vec::new());
        for callable in index.related(item) {
            match self.own_constructor(callable, item, ty) {
                Some((kind, call)) if self.varies(&call) => varying.push((kind, call)),
                Some((_, call)) if call.holes.is_empty() => fixed.push(call),
                _ => {}
            }
        }
        let mut chosen = foremost(varying);
        if chosen.is_empty() && fixed.is_empty() {
            chosen = self.constructor_calls(item, ty, ROOT);
            chosen.retain(|call| call.priority == Priority::First);
            chosen.truncate(MAX_CONSTRUCTORS);
        }
        // One value that is sure to be valid lets the search vary the other arguments.
        fixed.extend(self.derived_default(item, ty, ROOT));
        fixed.extend(self.constants(item, ty, ROOT));
        fixed.extend(chosen.iter().find_map(documented_value));
        let is_limit = |it: &Constructor| it.text.contains("::MIN") || it.text.contains("::MAX");
        chosen.extend(fixed.into_iter().min_by_key(is_limit));
        chosen
    }

    fn own_constructor(
        &mut self,
        callable: &Callable,
        item: ItemId,
        ty: &Ty,
    ) -> Option<(Kind, Constructor)> {
        let signature = &callable.signature;
        let mut inputs = signature.inputs.iter();
        // An error comes of parsing some other type.
        if !signature.is_owned_by(item) && signature.std_trait() != "FromStr"
            || !self.may_use(signature, item, ROOT)
            || inputs.any(|input| input.ty.referent().item() == Some(item))
            || signature.is_async
        {
            return None;
        }
        let kind = kind_of(signature)?;
        let (made, accessor) = self.result_within(&signature.output, &ty.head, item)?;
        let instances = self.index.instances(signature, &[(made, ty.clone())]);
        let instance = instances.into_iter().next().filter(|_| !callable.does_io());
        let instance = with_small_sizes(instance?, callable.function);
        let mut call = self.awaited_call(&instance, ROOT, Receiver::Hole)?;
        call.text += &accessor.text;
        if matches!(&instance.inputs[..], [only] if only.ty == Ty::str_ref()) {
            call.seeds = self.documented_texts(item, &instance.name);
        }
        Some((kind, call))
    }

    /// The literals that the dependency's docs and tests give to a function, the commonest first.
    fn documented_texts(&self, item: ItemId, function: &str) -> Vec<String> {
        let names = &self.index.names;
        let call = format!("{}::{function}(\"", names.item(item).name);
        let files = &names.module(names.item(item).module).krate.files;
        let calls = files.iter().flat_map(|file| file.text.split(&call).skip(1));
        let texts = calls.filter_map(|rest| Some(rest.split_once('"')?.0));
        let counted = texts.filter(|text| !text.contains(['\\', '\n'])).counts();
        (counted.into_iter())
            .sorted_by_key(|&(text, count)| (Reverse(count), text))
            .take(MAX_SEEDS)
            .map(|(text, _)| text.to_owned())
            .collect()
    }
}

fn kind_of(signature: &Signature) -> Option<Kind> {
    let is_demanding = (signature.inputs.iter())
        .any(|input| input.is_static || input.ty.head == Head::Array)
        || signature.params.len() > signature.self_ty.as_ref()?.args.len();
    match signature.std_trait() {
        "FromIterator" | "FromStr" | "Default" => Some(Kind::Conversion),
        "From" | "TryFrom" if !is_demanding => Some(Kind::Conversion),
        _ if signature.bound.is_some() => None,
        _ if is_demanding => Some(Kind::Demanding),
        _ => Some(Kind::Inherent),
    }
}

/// Authors put their main constructors first. The one with the fewest arguments fails least often.
fn foremost(candidates: Vec<(Kind, Constructor)>) -> Vec<Constructor> {
    let best = candidates.into_iter().min_set_by_key(|(kind, _)| *kind);
    let mut calls = best.into_iter().map(|(_, call)| call);
    let mut chosen = calls.by_ref().take(MAX_CONSTRUCTORS - 1).collect_vec();
    chosen.extend(calls.min_by_key(|call| (!call.seeds.is_empty(), call.holes.len())));
    chosen
}

/// A parser's call with the text that its docs use most.
fn documented_value(parser: &Constructor) -> Option<Constructor> {
    let literal = template::verbatim(&format!("{:?}", parser.seeds.first()?));
    let text = template::with_holes(&parser.text, &[literal]);
    Some(Constructor::speculative(text, Vec::new()))
}
