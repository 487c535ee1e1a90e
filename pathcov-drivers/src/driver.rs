//! One way to call one function: the call, and what is done with its result so that all of it runs.

use pathcov_flow::source::FunctionId;

use crate::names::ModuleId;
use crate::recipes::{Form, Hole, Place, Recipes, Typing};
use crate::template::HELPERS;
use crate::types::signature::Signature;
use crate::types::{Head, Ty};

/// The most items that are drawn from an iterator.
const MAX_DRAWN: i128 = 1000;

#[derive(Clone, Debug)]
pub struct Driver {
    pub key: String,
    pub entry: FunctionId,
    pub module: ModuleId,
    pub form: Form,
    pub formatting: Option<Formatting>,
    /// The type of the whole form.
    pub output: Ty,
    /// The holes that lend `&mut`, whose values are observed after the call, and their types.
    pub changed: Vec<(usize, Ty)>,
    /// Whether it is the user's example, word for word.
    pub is_verbatim: bool,
}

/// How a call that takes a `Formatter` gets one.
#[derive(Clone, Debug)]
pub struct Formatting {
    /// The hole that stands for the formatter.
    pub hole: usize,
    /// For the method of a formatting trait, the trait's letter in a placeholder.
    pub kind: Option<&'static str>,
}

/// How much a driver dares. If rustc rejects the bold one, the cautious one is tried.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Daring {
    Bold,
    /// Every argument is `'static`, and the result is left as it is.
    Cautious,
}

impl Recipes<'_> {
    /// `None` if the function cannot be named in its own module.
    pub fn driver(
        &mut self,
        entry: FunctionId,
        instance: &Signature,
        daring: Daring,
    ) -> Option<Driver> {
        let module = instance.module;
        let mut instance = instance.clone();
        let formatter = instance
            .inputs
            .iter()
            .position(|input| input.ty.referent().std_name() == "Formatter");
        let formatting = formatter.map(|hole| {
            instance.inputs[hole].ty = Ty::format();
            Formatting {
                hole,
                kind: placeholder_kind(instance.std_trait()),
            }
        });
        let mut output = self.index.normalised(&instance.output);
        let own = instance.self_ty.clone().unwrap_or_else(Ty::unit);
        let mut form = match (instance.std_trait(), instance.name.as_str()) {
            ("Drop", _) => Form::new(
                "std::mem::drop($0)",
                vec![self.hole(&own, module, Some(Typing::Exact))],
            ),
            ("Iterator", "next") if daring == Daring::Bold && !self.has_own(&own, "take") => {
                let receiver = Hole {
                    place: Place::Receiver,
                    ..self.hole(&own, module, Some(Typing::Exact))
                };
                let mut form = Form::new("$0", vec![receiver]);
                output = Ty::standard("Vec", output.args);
                let draining = self.draining(&mut form, module);
                form.text += &draining;
                form
            }
            _ => self.call(&instance, module, false)?,
        };
        form.is_private = !instance.is_public(&self.index.names);
        if instance.is_async {
            form.text = format!("{HELPERS}::block_on({})$?", form.text);
        }
        if formatting.is_some() && output.args.get(1).and_then(Ty::std_path) != Some("fmt::Error") {
            form.text = format!("{{ let _ = {}; std::result::Result::Ok(()) }}", form.text);
        }
        match daring {
            Daring::Bold => {
                (form.text, output) = self.consume(form.text.clone(), &output, &mut form, module)
            }
            Daring::Cautious => form.holes.iter_mut().for_each(|hole| hole.is_static = true),
        }
        let changed = form
            .holes
            .iter()
            .enumerate()
            .filter_map(|(position, hole)| {
                let ty = &self.subjects[hole.recipe.0].ty;
                let is_lent = ty.head == Head::RefMut
                    && !matches!(
                        ty.args[0].head,
                        Head::Dyn | Head::Closure | Head::Primitive("str")
                    );
                (is_lent && !hole.is_static && formatting.is_none())
                    .then(|| (position, ty.args[0].clone()))
            });
        let changed = changed.collect();
        let key = format!(
            "{daring:?} call {}",
            self.form_key_in(&self.index.functions[entry.0].0.name, &form)
        );
        Some(Driver {
            key,
            entry,
            module,
            form,
            formatting,
            output,
            changed,
            is_verbatim: false,
        })
    }

    /// Runs the lazy parts of `value`, which has the type `ty`. Gives the new expression and its type.
    fn consume(
        &mut self,
        value: String,
        ty: &Ty,
        form: &mut Form,
        module: ModuleId,
    ) -> (String, Ty) {
        if matches!(ty.std_name(), "Option" | "Result") && !ty.args.is_empty() {
            let (inner, inner_ty) = self.consume("lazy".to_owned(), &ty.args[0], form, module);
            if inner == "lazy" {
                return (value, ty.clone());
            }
            let mut ty = ty.clone();
            ty.args[0] = inner_ty;
            return (
                format!("{value}.map(|lazy| {})", inner.replace("$?", ".unwrap()")),
                ty,
            );
        }
        let pointers = std::iter::successors(Some(ty), |ty| {
            ty.args
                .first()
                .filter(|_| matches!(ty.std_name(), "Box" | "Pin" | "Rc" | "Arc"))
        });
        let lazy = pointers.last().unwrap_or(ty);
        let bounds = match lazy.head {
            Head::Impl | Head::Dyn => lazy.args.clone(),
            Head::FnPointer => vec![Ty::standard(
                "Fn",
                [
                    lazy.args[0].clone(),
                    Ty::new(Head::Binding("Output".into()), [lazy.args[1].clone()]),
                ],
            )],
            _ => Vec::new(),
        };
        let unknown = Ty::leaf(Head::Unknown("_".into()));
        for bound in &bounds {
            let result = |name| bound.binding(name).unwrap_or(&unknown).clone();
            match bound.std_name() {
                "Iterator" | "DoubleEndedIterator" | "ExactSizeIterator" | "FusedIterator" => {
                    return (
                        value + &self.draining(form, module),
                        Ty::standard("Vec", [result("Item")]),
                    );
                }
                "IntoIterator" => {
                    return (
                        value + ".into_iter()" + &self.draining(form, module),
                        Ty::standard("Vec", [result("Item")]),
                    );
                }
                "Future" => {
                    return self.consume(
                        format!("{HELPERS}::block_on({value})$?"),
                        &result("Output"),
                        form,
                        module,
                    );
                }
                "Display" => {
                    return (
                        format!("std::format!(\"{{}}\", {value})"),
                        Ty::standard("String", []),
                    );
                }
                _ if bound.is_fn_trait() && bound.args.len() == 2 => {
                    let mut arguments = Vec::new();
                    for input in &bound.args[0].args {
                        arguments.push(format!("${}", form.holes.len()));
                        form.holes
                            .push(self.hole(input, module, Some(Typing::Coerced)));
                    }
                    return self.consume(
                        format!("{value}({})", arguments.join(", ")),
                        &result("Output"),
                        form,
                        module,
                    );
                }
                _ => {}
            }
        }
        (value, ty.clone())
    }

    /// The calls that draw an evolved number of items from an iterator.
    fn draining(&mut self, form: &mut Form, module: ModuleId) -> String {
        form.holes.push(self.hole(
            &Ty::ranged("usize", 1, MAX_DRAWN),
            module,
            Some(Typing::Coerced),
        ));
        format!(
            ".take(${}).collect::<std::vec::Vec<_>>()",
            form.holes.len() - 1
        )
    }
}

fn placeholder_kind(trait_name: &str) -> Option<&'static str> {
    Some(match trait_name {
        "Display" => "",
        "Debug" => "?",
        "LowerHex" => "x",
        "UpperHex" => "X",
        "Binary" => "b",
        "Octal" => "o",
        "LowerExp" => "e",
        "UpperExp" => "E",
        _ => return None,
    })
}
