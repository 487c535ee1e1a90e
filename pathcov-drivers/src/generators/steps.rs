//! The calls that change a struct once it has been made.

use pathcov_flow::names::{ItemId, ModuleId, Visibility};
use pathcov_flow::source::Function;
use pathcov_flow::tokens::mentions;

use super::call::Receiver;
use super::structs::{Field, with_small_sizes};
use super::{Constructor, Generators, Typing};
use crate::index::Callable;
use crate::types::signature::Signature;
use crate::types::{Head, Ty, is_unsized};

const MAX_KINDS_OF_STEP: usize = 48;

/// A struct with one of these in it can change behind `&self`.
const SHARED_STATE: &[&str] = &[
    "Cell",
    "RefCell",
    "OnceCell",
    "Mutex",
    "RwLock",
    "OnceLock",
    "AtomicBool",
    "AtomicUsize",
    "AtomicU32",
    "AtomicU64",
    "AtomicI32",
    "AtomicI64",
];

impl<'p> Generators<'p> {
    /// The calls that change a value of `ty`, and assignments to its public fields.
    pub(super) fn steps(&mut self, item: ItemId, ty: &Ty, home: ModuleId) -> Vec<Constructor> {
        let mut constructors = self.changing_calls(item, ty, home, true);
        // Where only the crate changes it, its states are hard to reach through the code that does.
        if constructors.is_empty() && !self.index.usage(item).is_guarded_by_unsafe {
            constructors = self.changing_calls(item, ty, home, false);
            constructors
                .iter_mut()
                .for_each(|it| it.is_contrived = true);
        }
        let assignments = self.assignments(item, ty, home, &constructors);
        constructors.extend(assignments);
        constructors
    }

    /// The calls of its methods that are as visible as it is, or else of its others.
    fn changing_calls(
        &mut self,
        item: ItemId,
        ty: &Ty,
        home: ModuleId,
        are_shared: bool,
    ) -> Vec<Constructor> {
        let (index, names) = (self.index, &self.index.names);
        let declared = names.item(item);
        let has_shared_state = mentions(declared.syntax, SHARED_STATE);
        let methods = index.related(item).filter(|Callable { signature, .. }| {
            signature.has_receiver
                && !signature.is_unsafe
                && signature.formatter().is_none()
                && signature.is_owned_by(item)
                && !matches!(signature.std_trait(), "Drop" | "Clone")
                && names.covers(signature.visibility, declared.visibility) == are_shared
                && names.is_visible(signature.visibility, home)
        });
        let methods: Vec<_> = methods
            .filter(|method| are_shared || self.is_called_from_outside(method, item))
            .collect();
        let steps = methods
            .into_iter()
            .filter(|method| !method.does_io())
            .flat_map(|method| {
                let own = Vec::from_iter(method.signature.self_ty.clone().zip(Some(ty.clone())));
                let instances = index.plain_and_failing(&method.signature, &own).into_iter();
                instances
                    .map(|instance| (with_small_sizes(instance, method.function), method.function))
            })
            .filter_map(|(instance, function)| {
                self.step(&instance, function, ty, home, has_shared_state)
            });
        steps.take(MAX_KINDS_OF_STEP).collect()
    }

    /// Whether code other than the methods of `item` calls it. Otherwise it is their helper, and
    /// calling it alone makes only states that no caller sees.
    fn is_called_from_outside(&self, method: &Callable<'p>, item: ItemId) -> bool {
        let known = self.index.id_of(method).zip(self.graph);
        let mut callers = known
            .iter()
            .flat_map(|(id, graph)| graph.direct_callers(*id));
        callers.any(|&caller| !self.index.signature(caller).is_owned_by(item))
    }

    /// `None` unless the method changes its receiver or gives a new value of `ty`.
    fn step(
        &mut self,
        method: &Signature,
        function: &Function,
        ty: &Ty,
        home: ModuleId,
        has_shared_state: bool,
    ) -> Option<Constructor> {
        let (receiver, output) = (&method.inputs[0].ty, &method.output);
        let result = self
            .result_within(output, &ty.head, ty.item()?)
            .filter(|(made, _)| made == ty);
        let changes = receiver.head == Head::RefMut
            || has_shared_state && receiver.head == Head::Ref && method.bound.is_none();
        if receiver.referent() != ty || !changes && result.is_none() {
            return None;
        }
        let mut constructor = self.awaited_call(method, home, Receiver::Current)?;
        constructor.is_shared = receiver.head == Head::Ref;
        let lent = output.referent();
        match result {
            Some((_, accessor)) if !changes => {
                constructor.text += &accessor.text;
                constructor.is_chained = true;
            }
            _ if output.head == Head::RefMut
                && lent != ty
                && !is_unsized(&self.index.names, lent) =>
            {
                let value = constructor.add_hole(self.hole(lent, home, Some(Typing::Coerced)));
                constructor.text = match method.std_trait() {
                    "DerefMut" => format!("*$@ = {value}"),
                    _ => format!("*{} = {value}", constructor.text),
                };
            }
            _ if *output == Ty::unit() || may_be_ignored(method, function) => {}
            _ => constructor.text.insert_str(0, "let _ = "),
        }
        Some(constructor)
    }

    /// For each field that is as visible as its struct, unless a step is named after it.
    fn assignments(
        &mut self,
        item: ItemId,
        ty: &Ty,
        home: ModuleId,
        steps: &[Constructor],
    ) -> Vec<Constructor> {
        let names = &self.index.names;
        let declared = names.item(item);
        let mut constructors = Vec::new();
        for Field {
            member,
            ty: field,
            visibility,
        } in self.fields(item, ty)
        {
            let is_shared = visibility != Visibility::Restricted(names.named(declared.module))
                && names.covers(visibility, declared.visibility);
            let has_setter = steps
                .iter()
                .any(|step| step.is_chained && step.text.starts_with(&format!("$@.{member}(")));
            if is_shared && !has_setter && names.is_visible(visibility, home) {
                let constructor = Constructor::speculative(
                    format!("$@.{member} = $0"),
                    vec![self.hole(&field, home, Some(Typing::Coerced))],
                );
                constructors.push(Constructor {
                    is_private: visibility != Visibility::Public,
                    ..constructor
                });
            }
        }
        constructors
    }
}

/// Whether rustc is sure not to warn of a call whose result is not used.
fn may_be_ignored(method: &Signature, function: &Function) -> bool {
    let output = method.output.referent();
    (output.std_name() == "Option" || matches!(output.head, Head::Primitive(_)))
        && method.bound.is_none()
        && !function.attrs.iter().any(|it| mentions(it, &["must_use"]))
}
