//! Writes a [`Ty`] as Rust.

use itertools::Itertools;
use pathcov_flow::names::{ModuleId, Names, standard};

use super::from_syntax::generics_of;
use super::{Head, Ty};

/// In characters.
const LONGEST_IN_MESSAGE: usize = 200;

/// Types of std with a lifetime parameter.
const BORROWING: &[&str] = &[
    "Arguments",
    "Bytes",
    "CharIndices",
    "Chars",
    "Context",
    "Cow",
    "Formatter",
    "IoSlice",
    "IoSliceMut",
    "Iter",
    "IterMut",
    "Lines",
    "SplitWhitespace",
];

#[derive(Clone, Copy)]
pub struct TypePrinter<'n> {
    names: &'n Names<'n>,
    /// Where the text must compile. `None`: it is only read, in a message.
    from: Option<ModuleId>,
    /// What every lifetime is called. `None`: they are left out.
    lifetime: Option<&'static str>,
}

impl<'n> TypePrinter<'n> {
    pub fn new(names: &'n Names<'n>, from: ModuleId) -> Self {
        TypePrinter {
            names,
            from: Some(from),
            lifetime: None,
        }
    }

    pub fn with_lifetime(self, lifetime: &'static str) -> Self {
        TypePrinter {
            lifetime: Some(lifetime),
            ..self
        }
    }

    /// `ty` for a message.
    pub fn describe(names: &'n Names<'n>, ty: &Ty) -> String {
        let printer = TypePrinter {
            names,
            from: None,
            lifetime: None,
        };
        let mut text = printer.ty(ty).unwrap_or_default();
        if let Some((end, _)) = text.char_indices().nth(LONGEST_IN_MESSAGE) {
            text.replace_range(end.., "…");
        }
        text
    }

    /// `None` if the type cannot be named there.
    pub fn ty(&self, ty: &Ty) -> Option<String> {
        let in_message = |text: String| self.from.is_none().then_some(text);
        let arg = |index: usize| self.ty(&ty.args[index]);
        Some(match &ty.head {
            Head::Primitive(name) => (*name).to_owned(),
            Head::Const(value) => value.clone(),
            Head::Ranged(..) => arg(0)?,
            Head::Ref | Head::RefMut => {
                let lifetime = self
                    .lifetime
                    .filter(|&name| name != "'_")
                    .map(|name| format!("{name} "));
                let mutable = if ty.head == Head::RefMut { "mut " } else { "" };
                let is_sum = ty.args[0].head == Head::Dyn && ty.args[0].args.len() > 1;
                let referent = if is_sum {
                    format!("({})", arg(0)?)
                } else {
                    arg(0)?
                };
                format!("&{}{mutable}{referent}", lifetime.unwrap_or_default())
            }
            Head::Slice => format!("[{}]", arg(0)?),
            Head::Array => format!("[{}; {}]", arg(0)?, arg(1)?),
            Head::Tuple if ty.args.len() == 1 => format!("({},)", arg(0)?),
            Head::Tuple => format!("({})", self.list(&ty.args)?.join(", ")),
            Head::Dyn => {
                // The value behind a trait object is built as `'static`, so that it fits any bound.
                let lasting = TypePrinter {
                    lifetime: self.lifetime.map(|_| "'static"),
                    ..*self
                };
                format!("dyn {}", lasting.list(&ty.args)?.join(" + "))
            }
            Head::Impl => in_message(format!("impl {}", self.list(&ty.args)?.join(" + ")))?,
            Head::FnPointer => format!("fn{}", self.call(&ty.args[0], &ty.args[1])?),
            Head::Closure => {
                in_message(format!("impl Fn{}", self.call(&ty.args[0], &ty.args[1])?))?
            }
            Head::Binding(name) => format!("{name} = {}", arg(0)?),
            Head::Projection(name) if ty.args.len() == 2 => {
                format!("<{} as {}>::{name}", arg(0)?, arg(1)?)
            }
            Head::Projection(name) => in_message(format!("{}::{name}", arg(0)?))?,
            Head::Param(text) | Head::Unknown(text) => {
                in_message(text.split('#').next()?.to_owned())?
            }
            Head::External(_) if ty.is_fn_trait() && ty.args.len() == 2 => {
                self.name(ty)? + &self.call(&ty.args[0], ty.binding("Output")?)?
            }
            Head::Item(_) | Head::External(_) => self.name(ty)? + &self.arguments(ty, "")?,
        })
    }

    /// The type where an expression starts with it, as in `Stack::<u8>::new()`.
    pub fn in_expression(&self, ty: &Ty) -> Option<String> {
        match ty.head {
            Head::Item(_) | Head::External(_) => Some(self.name(ty)? + &self.arguments(ty, "::")?),
            Head::Primitive(_) => self.ty(ty),
            _ => Some(format!("<{}>", self.ty(ty)?)),
        }
    }

    /// The path of a named type or trait, without its arguments.
    pub fn name(&self, ty: &Ty) -> Option<String> {
        match (&ty.head, self.from) {
            (Head::Item(item), Some(from)) => self.names.path(*item, from),
            (Head::Item(item), None) => Some(self.names.item(*item).name.clone()),
            (Head::External(path), Some(_)) => Some(path.clone()),
            (Head::External(path), None) => Some(standard::last_segment(path).to_owned()),
            _ => None,
        }
    }

    /// `::<A, B>`, or nothing if there are no arguments. One that has no name is left to inference.
    pub fn turbofish(&self, arguments: &[Ty]) -> String {
        let mut escaped = arguments
            .iter()
            .map(|ty| self.ty(ty).unwrap_or_else(|| "_".to_owned()));
        if arguments.is_empty() {
            String::new()
        } else {
            format!("::<{}>", escaped.join(", "))
        }
    }

    fn arguments(&self, ty: &Ty, prefix: &str) -> Option<String> {
        let lifetimes = self
            .lifetime
            .into_iter()
            .flat_map(|name| vec![name.to_owned(); lifetimes(self.names, ty)]);
        let arguments = lifetimes.chain(self.list(&ty.args)?).join(", ");
        Some(if arguments.is_empty() {
            arguments
        } else {
            format!("{prefix}<{arguments}>")
        })
    }

    fn list(&self, types: &[Ty]) -> Option<Vec<String>> {
        types.iter().map(|ty| self.ty(ty)).collect()
    }

    /// The lifetimes of the inputs are left out, so that the function takes any.
    fn call(&self, inputs: &Ty, output: &Ty) -> Option<String> {
        let elided = TypePrinter {
            lifetime: None,
            ..*self
        };
        let text = format!("({})", elided.list(&inputs.args)?.join(", "));
        if *output == Ty::unit() {
            return Some(text);
        }
        let printer = if borrows(self.names, inputs) {
            &elided
        } else {
            self
        };
        Some(format!("{text} -> {}", printer.ty(output)?))
    }
}

fn lifetimes(names: &Names, ty: &Ty) -> usize {
    match ty.head {
        Head::Item(item) => {
            generics_of(names.item(item).syntax).map_or(0, |generics| generics.lifetimes().count())
        }
        _ => (BORROWING.contains(&ty.std_name())
            && !matches!(ty.std_path(), Some("io::Bytes" | "io::Lines")))
        .into(),
    }
}

/// Whether a value of this type may hold a reference.
pub fn borrows(names: &Names, ty: &Ty) -> bool {
    ty.parts()
        .any(|part| part.is_reference() || part.head == Head::Closure || lifetimes(names, part) > 0)
}
