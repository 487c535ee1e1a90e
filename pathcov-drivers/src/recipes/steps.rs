//! The calls that change a struct once it has been made.

use itertools::Itertools;

use super::constructors::{touches_the_world, with_modest_sizes};
use super::{Form, Recipes, Typing};
use crate::names::{ItemId, ModuleId, Reach};
use crate::tokens::mentions;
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
        let mut forms = Vec::new();
        for (function, signature) in index.related(item) {
            let is_trusted = index.names.covers(signature.reach, declared.reach);
            let is_step = signature.has_receiver
                && signature.is_owned_by(item)
                && !matches!(signature.std_trait(), "Drop" | "Clone");
            if !is_step
                || !is_trusted
                || !self.may_use(signature, item, home)
                || touches_the_world(function)
            {
                continue;
            }
            let own = signature
                .self_ty
                .iter()
                .map(|own| (own.clone(), ty.clone()))
                .collect_vec();
            let Some(instance) = index.instances(signature, &own).into_iter().next() else {
                continue;
            };
            let receiver = &instance.inputs[0].ty;
            let result = self
                .result_within(&instance.output, &ty.head, item)
                .filter(|(made, _)| made == ty);
            let changes = receiver.head == Head::RefMut
                || has_shared_state && receiver.head == Head::Ref && instance.bound.is_none();
            if receiver.referent() != ty || !changes && result.is_none() {
                continue;
            }
            let Some(mut form) =
                self.awaited_call(&with_modest_sizes(instance.clone(), function), home, true)
            else {
                continue;
            };
            match (result, &instance.output) {
                (Some((_, opening)), _) if !changes => {
                    form.text += &opening;
                    form.is_chained = true;
                }
                (
                    _,
                    Ty {
                        head: Head::RefMut,
                        args,
                    },
                ) if args[0] != *ty && !is_unsized(&index.names, &args[0]) => {
                    form.text = format!("*{} = ${}", form.text, form.holes.len());
                    form.holes
                        .push(self.hole(&args[0], home, Some(Typing::Coerced)));
                }
                (_, output) if *output == Ty::unit() => {}
                _ => form.text.insert_str(0, "let _ = "),
            }
            forms.push(form);
        }
        forms.truncate(MAX_KINDS_OF_STEP);
        let assignments = self.assignments(item, ty, home, &forms);
        forms.extend(assignments);
        forms
    }

    /// For each field that is as visible as its struct, unless a step is named after it.
    fn assignments(&mut self, item: ItemId, ty: &Ty, home: ModuleId, steps: &[Form]) -> Vec<Form> {
        let names = &self.index.names;
        let declared = names.item(item);
        let mut forms = Vec::new();
        for (member, field, reach) in self.fields(item, ty) {
            let is_shared = reach != Reach::Within(names.named(declared.module))
                && names.covers(reach, declared.reach);
            let has_setter = steps
                .iter()
                .any(|step| step.is_chained && step.text.starts_with(&format!("$@.{member}(")));
            if is_shared && !has_setter && names.is_visible(reach, home) {
                let form = Form::new(
                    format!("$@.{member} = $0"),
                    vec![self.hole(&field, home, Some(Typing::Coerced))],
                );
                forms.push(Form {
                    is_doubtful: true,
                    is_private: reach != Reach::Everywhere,
                    ..form
                });
            }
        }
        forms
    }
}
