//! One way to call one function: the call, and what is done with its result so that all of it runs.

mod assertions;
mod formatter_arguments;
pub(crate) mod lazy;
pub mod runtime;

use pathcov_flow::names::{ModuleId, Visibility};
use pathcov_flow::source::FunctionId;

use crate::generators::call::Receiver;
use crate::generators::observations::View;
use crate::generators::{Constructor, Generators, Hole, Position, Typing};
use crate::template::{self, HELPERS};
use crate::tokens;
use crate::types::printer::borrows;
use crate::types::signature::Signature;
use crate::types::{Head, Ty};
use runtime::Runtime;

#[derive(Clone, Debug)]
pub struct Driver {
    pub key: String,
    pub entry: FunctionId,
    pub module: ModuleId,
    pub call: Constructor,
    /// The trait of std whose method it calls, or nothing.
    pub std_trait: String,
    /// The names of the private fields of the type that it belongs to.
    pub private_fields: Vec<String>,
    pub formatting: Option<Formatting>,
    /// What the worker observes of the call's value.
    pub returned: Vec<View>,
    pub returns_nothing: bool,
    /// Whether the call's value may borrow from the arguments.
    pub may_borrow: bool,
    /// The holes that lend `&mut`, and what the worker observes of each after the call.
    pub changed: Vec<(usize, Vec<View>)>,
    /// Whether a test in a child of `module` could make the call.
    pub is_writable: bool,
    pub runtime: Option<Runtime>,
    pub edition: u16,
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
    /// Whether an argument holds the formatter, and so is built once there is one.
    pub is_lent: bool,
}

/// If rustc rejects the aggressive driver of a function, the conservative one is tried.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DriverStyle {
    /// Arguments are borrowed from locals, and a lazy result is consumed.
    Aggressive,
    /// Every argument is `'static`, every type is spelled out, and the result is left as it is.
    Conservative,
}

impl Generators<'_> {
    /// `None` if the function cannot be named in its own module. With `verbatim` arguments, only
    /// a formatter and what consumes the result are left to evolve.
    pub fn driver(
        &mut self,
        entry: FunctionId,
        instance: &Signature,
        style: DriverStyle,
        verbatim: Option<&[syn::Expr]>,
    ) -> Option<Driver> {
        let module = instance.module;
        let (mut call, mut output) = self.entry_call(instance, style)?;
        if let Some(arguments) = verbatim {
            self.fix_arguments(&mut call, arguments);
        }
        let formatter = call
            .parts()
            .position(|part| self.requests[part.0].ty == Ty::format());
        let formatting = formatter.map(|hole| Formatting {
            hole,
            kind: placeholder_kind(instance.std_trait()).filter(|_| hole > 0),
            is_lent: false,
        });
        if formatting.is_some() {
            formatter_arguments::give_fmt_result(&mut call, &output);
        }
        let (returned, changed) = if style == DriverStyle::Aggressive && formatting.is_none() {
            (call.text, output) = self.consume(call.text.clone(), &output, &mut call, module);
            self.asserted(entry, &call, &output, module)
        } else {
            call.holes
                .iter_mut()
                .for_each(|hole| hole.is_static |= style == DriverStyle::Conservative);
            (vec![View::whole()], Vec::new())
        };
        self.expand_pending();
        let returns_nothing = formatting.is_none() && output.is_nothing();
        let name = &self.index.krate.functions[entry.0].name;
        let is_opaque = |part: &Ty| matches!(part.head, Head::Impl | Head::Dyn | Head::Unknown(_));
        Some(Driver {
            key: self.constructor_key_in(&format!("{style:?} call of {name}"), &call),
            returned: if returns_nothing {
                Vec::new()
            } else {
                returned
            },
            may_borrow: borrows(&self.index.names, &output) || output.parts().any(is_opaque),
            is_writable: !self.index.names.is_in_body(module),
            runtime: self.runtime(entry, &call),
            edition: self.index.krate.edition,
            is_verbatim: verbatim.is_some(),
            private_fields: self.private_fields(instance),
            std_trait: instance.std_trait().to_owned(),
            entry,
            module,
            call,
            formatting,
            returns_nothing,
            changed,
        })
    }

    fn private_fields(&self, instance: &Signature) -> Vec<String> {
        let own = instance.self_ty.iter();
        let fields = own
            .filter_map(|ty| Some(self.fields(ty.item()?, ty)))
            .flatten();
        let private = fields.filter(|it| it.visibility != Visibility::Public);
        private.map(|it| it.member).collect()
    }

    /// A driver that makes one call as the user wrote it, if rustc has not rejected that.
    pub fn verbatim_driver(
        &mut self,
        entry: FunctionId,
        arguments: &[syn::Expr],
    ) -> Option<Driver> {
        let signature = self.index.signature(entry);
        // Where the arguments settle the generics, they may choose other types than an instance has.
        let is_open = signature.needs_turbofish || signature.needs_self_type;
        let instance = is_open
            .then(|| {
                self.index
                    .callable_instances(entry)
                    .ok()?
                    .into_iter()
                    .next()
            })
            .flatten();
        [DriverStyle::Aggressive, DriverStyle::Conservative]
            .into_iter()
            .find_map(|style| {
                let driver = self.driver(
                    entry,
                    instance.as_ref().unwrap_or(signature),
                    style,
                    Some(arguments),
                )?;
                self.is_usable(&driver).then_some(driver)
            })
    }

    pub fn is_usable(&self, driver: &Driver) -> bool {
        !self.is_rejected(&driver.key) && driver.call.parts().all(|part| self.is_buildable(part))
    }

    /// The call itself, and its type.
    fn entry_call(
        &mut self,
        instance: &Signature,
        style: DriverStyle,
    ) -> Option<(Constructor, Ty)> {
        let module = instance.module;
        let mut instance = instance.clone();
        if style == DriverStyle::Conservative && !instance.params.iter().any(Ty::is_generic) {
            (instance.needs_turbofish, instance.needs_self_type) = (true, true);
        }
        if let Some(formatter) = instance.formatter() {
            instance.inputs[formatter].ty = Ty::format();
        }
        let mut output = self.index.normalised(&instance.output);
        let own = instance.self_ty.clone().unwrap_or_else(Ty::unit);
        let mut call = match (instance.std_trait(), instance.name.as_str()) {
            ("Drop", _) => Constructor::new(
                "std::mem::drop($0)",
                vec![self.hole(&own, module, Some(Typing::Exact))],
            ),
            ("Future", "poll") if style == DriverStyle::Aggressive => {
                output = output.args.pop()?;
                Constructor::new(
                    format!("{HELPERS}::block_on($0)$?"),
                    vec![self.hole(&own, module, Some(Typing::Exact))],
                )
            }
            ("Iterator", "next")
                if style == DriverStyle::Aggressive && !self.index.has_inherent(&own, "take") =>
            {
                let receiver = Hole {
                    place: Position::Receiver,
                    ..self.hole(&own, module, Some(Typing::Exact))
                };
                let mut call = Constructor::new("$0", vec![receiver]);
                output = Ty::standard("Vec", output.args);
                let draining = self.draining(&mut call, module);
                call.text += &draining;
                call
            }
            _ => {
                let mut call = self.awaited_call(&instance, module, Receiver::Hole)?;
                if style == DriverStyle::Aggressive {
                    self.shorten_trait_call(&instance, &mut call);
                }
                call
            }
        };
        call.is_private = !instance.is_public(&self.index.names);
        Some((call, output))
    }

    /// Writes `arguments` into the first holes of `call`, past a formatter.
    fn fix_arguments(&self, call: &mut Constructor, arguments: &[syn::Expr]) {
        let mut arguments = arguments.iter();
        let mut kept = Vec::new();
        let fillings: Vec<String> = call
            .holes
            .iter()
            .map(|hole| {
                let is_formatter = self.requests[hole.generator.0].ty == Ty::format();
                let Some(argument) = (if is_formatter { None } else { arguments.next() }) else {
                    kept.push(hole.clone());
                    return format!("${}", kept.len() - 1);
                };
                let text = template::verbatim(&tokens::source(argument));
                let binds_tightly = matches!(
                    argument,
                    syn::Expr::Call(_)
                        | syn::Expr::MethodCall(_)
                        | syn::Expr::Path(_)
                        | syn::Expr::Struct(_)
                        | syn::Expr::Lit(_)
                );
                if hole.place == Position::Receiver && !binds_tightly {
                    format!("({text})")
                } else {
                    text
                }
            })
            .collect();
        call.text = template::with_holes(&call.text, &fillings);
        call.holes = kept;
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
