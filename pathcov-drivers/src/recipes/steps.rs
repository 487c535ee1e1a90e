//! The calls that change a struct once it has been made.

use super::call::Receiver;
use super::constructors::{Field, with_modest_sizes};
use super::{Form, Recipes, Typing};
use crate::index::Callable;
use crate::names::{ItemId, ModuleId, Reach};
use crate::tokens::mentions;
use crate::types::signature::Signature;
use crate::types::{Head, Ty, is_unsized};

const MAX_KINDS_OF_STEP: usize = 24;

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

impl Recipes<'_> {
    /// The calls that change a value of `ty`, and assignments to its public fields.
    pub(super) fn steps(&mut self, item: ItemId, ty: &Ty, home: ModuleId) -> Vec<Form> {
        let index = self.index;
        let declared = index.names.item(item);
        let has_shared_state = mentions(declared.syntax, SHARED_STATE);
        let methods = index.related(item).filter(|Callable { signature, .. }| {
            signature.has_receiver
                && !signature.is_unsafe
                && signature.is_owned_by(item)
                && !matches!(signature.std_trait(), "Drop" | "Clone")
                && index.names.covers(signature.reach, declared.reach)
                && index.names.is_visible(signature.reach, home)
        });
        let steps = methods
            .filter(|method| !method.touches_the_world())
            .filter_map(|method| {
                let own = method.signature.self_ty.clone()?;
                let instances = index.instances(&method.signature, &[(own, ty.clone())]);
                let instance = with_modest_sizes(instances.into_iter().next()?, method.function);
                self.step(&instance, ty, home, has_shared_state)
            });
        let mut forms: Vec<Form> = steps.take(MAX_KINDS_OF_STEP).collect();
        let assignments = self.assignments(item, ty, home, &forms);
        forms.extend(assignments);
        forms
    }

    /// `None` unless the method changes its receiver or gives a new value of `ty`.
    fn step(
        &mut self,
        method: &Signature,
        ty: &Ty,
        home: ModuleId,
        has_shared_state: bool,
    ) -> Option<Form> {
        let (receiver, output) = (&method.inputs[0].ty, &method.output);
        let result = self
            .result_within(output, &ty.head, ty.item()?)
            .filter(|(made, _)| made == ty);
        let changes = receiver.head == Head::RefMut
            || has_shared_state && receiver.head == Head::Ref && method.bound.is_none();
        if receiver.referent() != ty || !changes && result.is_none() {
            return None;
        }
        let mut form = self.awaited_call(method, home, Receiver::Subject)?;
        let lent = output.referent();
        match result {
            Some((_, opening)) if !changes => {
                form.text += &opening;
                form.is_chained = true;
            }
            _ if output.head == Head::RefMut
                && lent != ty
                && !is_unsized(&self.index.names, lent) =>
            {
                let value = form.add_hole(self.hole(lent, home, Some(Typing::Coerced)));
                form.text = format!("*{} = {value}", form.text);
            }
            _ if *output == Ty::unit() => {}
            _ => form.text.insert_str(0, "let _ = "),
        }
        Some(form)
    }

    /// For each field that is as visible as its struct, unless a step is named after it.
    fn assignments(&mut self, item: ItemId, ty: &Ty, home: ModuleId, steps: &[Form]) -> Vec<Form> {
        let names = &self.index.names;
        let declared = names.item(item);
        let mut forms = Vec::new();
        for Field {
            member,
            ty: field,
            reach,
        } in self.fields(item, ty)
        {
            let is_shared = reach != Reach::Within(names.named(declared.module))
                && names.covers(reach, declared.reach);
            let has_setter = steps
                .iter()
                .any(|step| step.is_chained && step.text.starts_with(&format!("$@.{member}(")));
            if is_shared && !has_setter && names.is_visible(reach, home) {
                let form = Form::doubtful(
                    format!("$@.{member} = $0"),
                    vec![self.hole(&field, home, Some(Typing::Coerced))],
                );
                forms.push(Form {
                    is_private: reach != Reach::Everywhere,
                    ..form
                });
            }
        }
        forms
    }
}
