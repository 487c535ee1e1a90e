//! Reads a Rust expression back as a value of a generator: an example, or a result's `Debug` text.

use std::cell::{Cell, RefCell};

use itertools::Itertools;
use pathcov_flow::tokens::last_name;
use pathcov_fuzzer::value::Value;
use syn::Expr;
use syn::punctuated::Punctuated;

use crate::generators::{Constructor, Generator, GeneratorId, GeneratorInfo};
use crate::template::{Piece, pieces};

/// Conversions that change only how a value is held.
const CONVERSIONS: &[&str] = &[
    "as_bytes",
    "as_slice",
    "as_str",
    "into",
    "to_owned",
    "to_string",
    "to_vec",
];

/// Several constructors may fit at each level, so a mismatch deep inside could take exponential time.
const MAX_TRIES: usize = 20_000;

pub struct Matcher<'a> {
    entries: &'a [GeneratorInfo],
    /// The value of an integer expression.
    constants: &'a dyn Fn(&Expr) -> Option<i128>,
    /// The matches under way. A trait object's constructors can lead back to it with nothing read.
    pending: RefCell<Vec<(GeneratorId, *const Expr)>>,
    tries_left: Cell<usize>,
    takes_all_steps: bool,
}

/// Integers that need no names to be read.
pub fn literals(expr: &Expr) -> Option<i128> {
    match expr {
        Expr::Unary(syn::ExprUnary {
            op: syn::UnOp::Neg(_),
            expr,
            ..
        }) => Some(literals(expr)?.wrapping_neg()),
        Expr::Lit(literal) => crate::types::integer_literal(&literal.lit),
        _ => None,
    }
}

impl<'a> Matcher<'a> {
    pub fn new(entries: &'a [GeneratorInfo], constants: &'a dyn Fn(&Expr) -> Option<i128>) -> Self {
        Matcher {
            entries,
            constants,
            pending: RefCell::default(),
            tries_left: Cell::new(MAX_TRIES),
            takes_all_steps: false,
        }
    }

    /// Reads a step that changes a value in place as if that were chained on too.
    pub fn with_all_steps(self) -> Self {
        Matcher {
            takes_all_steps: true,
            ..self
        }
    }

    pub fn value(&self, id: GeneratorId, expr: &Expr) -> Option<Value> {
        let expr = essential(expr);
        self.tries_left.set(self.tries_left.get().checked_sub(1)?);
        if self.pending.borrow().contains(&(id, expr)) {
            return None;
        }
        self.pending.borrow_mut().push((id, expr));
        let value = self.read(id, expr);
        self.pending.borrow_mut().pop();
        value
    }

    fn read(&self, id: GeneratorId, expr: &Expr) -> Option<Value> {
        let generator = &self.entries[id.0].generator;
        if let (Expr::Range(range), true) = (expr, self.entries[id.0].is_pair_of_bounds()) {
            return self.value(id, &bounds(range));
        }
        match (generator, literal(expr)) {
            (&Generator::Int { name, min, max }, _) => {
                let is_negated = matches!(expr, Expr::Unary(_)) && name.starts_with('u');
                (self.constants)(expr)
                    .filter(|int| (min..=max).contains(int) && !is_negated)
                    .map(Value::Int)
            }
            (Generator::Bool, Some(syn::Lit::Bool(flag))) => Some(Value::Int(flag.value.into())),
            (Generator::Char, Some(syn::Lit::Char(character))) => {
                Some(Value::Int(u32::from(character.value()).into()))
            }
            (&Generator::Float { single }, _) => float(expr, single).map(Value::Float),
            (Generator::Str, Some(syn::Lit::Str(text))) => Some(Value::Text(text.value())),
            (Generator::Str, _) => is_empty_constructor(expr).then(|| Value::Text(String::new())),
            (&Generator::List { item, min, max, .. }, _) => self
                .items(item, expr, max)
                .filter(|items| (min..=max).contains(&items.len()))
                .map(Value::List),
            (&Generator::Borrow { owner, .. }, _) => self.value(owner, expr),
            (Generator::Choice(constructors), _) => match generator.wrapper() {
                Some(constructor) => self
                    .constructor(constructor, expr, &mut None)
                    .and_then(|mut fields| fields.pop())
                    .or_else(|| {
                        // A `String` may be given as a literal, and `Debug` shows no `Box`.
                        self.value(constructor.holes[0].generator, expr)
                            .filter(|_| !constructor.is_speculative)
                    }),
                None => (0..).zip(constructors).find_map(|(position, constructor)| {
                    let fields = (self.constructor(constructor, expr, &mut None))
                        .or_else(|| self.converted_text(constructor, expr))?;
                    Some(Value::Variant(position, fields))
                }),
            },
            (&Generator::CallSequence { start, steps }, _) => {
                self.call_sequence(start, steps, expr)
            }
            _ => None,
        }
    }

    /// A path or an OS string may be given as a literal.
    fn converted_text(&self, constructor: &Constructor, expr: &Expr) -> Option<Vec<Value>> {
        let only = constructor.parts().exactly_one().ok()?;
        let is_text = matches!(self.entries[only.0].generator, Generator::Str);
        let is_conversion = ["::from($0)", "::new($0)"]
            .iter()
            .any(|end| constructor.text.ends_with(end));
        (is_text && is_conversion && !constructor.is_speculative)
            .then(|| Some(vec![self.value(only, expr)?]))?
    }

    fn items(&self, item: Option<GeneratorId>, expr: &Expr, max: usize) -> Option<Vec<Value>> {
        let is_byte = item.is_some_and(|item| {
            let generator = &self.entries[item.0].generator;
            matches!(generator, Generator::Int { name: "u8", .. })
        });
        let bytes = |bytes: Vec<u8>| {
            is_byte.then(|| {
                bytes
                    .into_iter()
                    .map(|byte| Value::Int(byte.into()))
                    .collect()
            })
        };
        match (expr, literal(expr)) {
            (_, Some(syn::Lit::ByteStr(text))) => bytes(text.value()),
            (_, Some(syn::Lit::Str(text))) => bytes(text.value().into_bytes()),
            (Expr::Array(array), _) => array
                .elems
                .iter()
                .map(|expr| self.value(item?, expr))
                .collect(),
            (Expr::Repeat(repeat), _) => {
                let length = usize::try_from((self.constants)(&repeat.len)?)
                    .ok()
                    .filter(|&length| length <= max)?;
                Some(vec![self.value(item?, &repeat.expr)?; length])
            }
            (Expr::Macro(call), _) if last_name(&call.mac.path) == "vec" => {
                let tokens = &call.mac.tokens;
                self.items(item, &syn::parse2(quote::quote!([#tokens])).ok()?, max)
            }
            _ => is_empty_constructor(expr).then(Vec::new),
        }
    }

    /// Peels chained steps off the end until a first value is left.
    fn call_sequence(&self, start: GeneratorId, steps: GeneratorId, expr: &Expr) -> Option<Value> {
        let step = self.entries[steps.0]
            .generator
            .parts()
            .pop()
            .map(|step| &self.entries[step.0].generator);
        let (mut rest, mut taken) = (expr, Vec::new());
        loop {
            if let Some(first) = self.value(start, rest) {
                taken.reverse();
                return Some(Value::Variant(0, vec![first, Value::List(taken)]));
            }
            let Generator::Choice(constructors) = step? else {
                return None;
            };
            let mut subject = None;
            let mut chained = (0..)
                .zip(constructors)
                .filter(|(_, step)| step.is_chained || self.takes_all_steps);
            let (position, mut fields) = chained.find_map(|(position, constructor)| {
                Some((position, self.constructor(constructor, rest, &mut subject)?))
            })?;
            taken.push(if step?.wrapper().is_some() {
                fields.pop()?
            } else {
                Value::Variant(position, fields)
            });
            rest = subject?;
        }
    }

    /// The values of the holes of `constructor`, if `expr` is written as it is.
    pub fn constructor<'e>(
        &self,
        constructor: &Constructor,
        expr: &'e Expr,
        subject: &mut Option<&'e Expr>,
    ) -> Option<Vec<Value>> {
        let text: String = pieces(constructor.text.trim_start_matches("let _ = "))
            .map(|piece| match piece {
                Piece::Text(text) => text.to_owned(),
                Piece::Hole(position) => format!("__hole{position}"),
                Piece::OpenOption | Piece::OpenResult => ".unwrap()".to_owned(),
                Piece::Current => format!("__hole{}", constructor.holes.len()),
                Piece::Turbofish => String::new(),
            })
            .collect();
        let mut found = vec![None; constructor.holes.len() + 1];
        if !align(&syn::parse_str(&text).ok()?, expr, &mut found) {
            return None;
        }
        *subject = found.pop()?;
        constructor
            .parts()
            .zip(found)
            .map(|(generator, expr)| self.value(generator, expr?))
            .collect()
    }
}

/// Whether `expr` has the structure of `pattern`. Notes what stands in each hole.
fn align<'e>(pattern: &Expr, expr: &'e Expr, found: &mut [Option<&'e Expr>]) -> bool {
    let pattern = essential(pattern);
    if let Expr::Path(path) = pattern
        && let Some(position) = last_name(&path.path)
            .strip_prefix("__hole")
            .and_then(|digits| digits.parse::<usize>().ok())
    {
        found[position] = Some(expr);
        return true;
    }
    match (pattern, essential(expr)) {
        (Expr::Path(pattern), Expr::Path(path)) => same_path(&pattern.path, &path.path),
        (Expr::Call(pattern), Expr::Call(call)) => {
            align(&pattern.func, &call.func, found) && align_all(&pattern.args, &call.args, found)
        }
        (Expr::MethodCall(pattern), Expr::MethodCall(call)) => {
            pattern.method == call.method
                && align(&pattern.receiver, &call.receiver, found)
                && align_all(&pattern.args, &call.args, found)
        }
        // A trait's method may be called by its path or with a `.`.
        (Expr::Call(pattern), Expr::MethodCall(call)) => {
            let arguments = [&*call.receiver].into_iter().chain(&call.args);
            matches!(&*pattern.func, Expr::Path(it) if it.path.segments.len() > 1 && call.method == last_name(&it.path))
                && pattern.args.len() == call.args.len() + 1
                && (pattern.args.iter().zip(arguments))
                    .all(|(pattern, it)| align(pattern, it, found))
        }
        (Expr::Call(pattern), Expr::Index(it)) => {
            matches!(&*pattern.func, Expr::Path(it) if ["index", "index_mut"].contains(&last_name(&it.path).as_str()))
                && pattern.args.len() == 2
                && align(&pattern.args[0], &it.expr, found)
                && align(&pattern.args[1], &it.index, found)
        }
        (Expr::Assign(pattern), Expr::Assign(step)) => {
            align(&pattern.left, &step.left, found) && align(&pattern.right, &step.right, found)
        }
        (Expr::Await(pattern), Expr::Await(future)) => align(&pattern.base, &future.base, found),
        (Expr::Field(pattern), Expr::Field(field)) => {
            pattern.member == field.member && align(&pattern.base, &field.base, found)
        }
        (Expr::Tuple(pattern), Expr::Tuple(tuple)) => {
            align_all(&pattern.elems, &tuple.elems, found)
        }
        (Expr::Struct(pattern), Expr::Struct(literal)) => {
            same_path(&pattern.path, &literal.path)
                && pattern.fields.iter().all(|wanted| {
                    let given = literal
                        .fields
                        .iter()
                        .find(|given| given.member == wanted.member);
                    given.is_some_and(|given| align(&wanted.expr, &given.expr, found))
                })
        }
        (Expr::Range(pattern), Expr::Range(range)) => {
            let mut ends = [(&pattern.start, &range.start), (&pattern.end, &range.end)].into_iter();
            pattern.limits == range.limits
                && ends.all(|ends| match ends {
                    (Some(pattern), Some(end)) => align(pattern, end, found),
                    (pattern, end) => pattern.is_none() && end.is_none(),
                })
        }
        _ => false,
    }
}

fn align_all<'e, P>(
    patterns: &Punctuated<Expr, P>,
    exprs: &'e Punctuated<Expr, P>,
    found: &mut [Option<&'e Expr>],
) -> bool {
    patterns.len() == exprs.len()
        && patterns
            .iter()
            .zip(exprs)
            .all(|(pattern, expr)| align(pattern, expr, found))
}

/// The last two names agree, as far as both have them.
fn same_path(pattern: &syn::Path, path: &syn::Path) -> bool {
    let mut pairs = pattern
        .segments
        .iter()
        .rev()
        .zip(path.segments.iter().rev())
        .take(2);
    pairs.all(|(pattern, segment)| pattern.ident == segment.ident)
}

/// Looks through borrows, parentheses, `[..]` and conversions.
fn essential(expr: &Expr) -> &Expr {
    match expr {
        Expr::Paren(inner) => essential(&inner.expr),
        Expr::Group(inner) => essential(&inner.expr),
        Expr::Reference(inner) => essential(&inner.expr),
        Expr::Index(index)
            if matches!(
                &*index.index,
                Expr::Range(syn::ExprRange {
                    start: None,
                    end: None,
                    ..
                })
            ) =>
        {
            essential(&index.expr)
        }

        Expr::MethodCall(call)
            if call.args.is_empty() && CONVERSIONS.iter().any(|name| call.method == name) =>
        {
            match essential(&call.receiver) {
                held @ (Expr::Array(_) | Expr::Macro(_)) if call.method != "to_string" => held,
                held if matches!(literal(held), Some(syn::Lit::Str(_) | syn::Lit::ByteStr(_))) => {
                    held
                }
                _ => expr,
            }
        }
        _ => expr,
    }
}

fn bounds(range: &syn::ExprRange) -> Expr {
    let bound = |limit: &Option<Box<Expr>>, is_included| match (limit, is_included) {
        (None, _) => quote::quote!(Unbounded),
        (Some(limit), true) => quote::quote!(Included(#limit)),
        (Some(limit), false) => quote::quote!(Excluded(#limit)),
    };
    let is_closed = matches!(range.limits, syn::RangeLimits::Closed(_));
    let (start, end) = (bound(&range.start, true), bound(&range.end, is_closed));
    syn::parse_quote!((#start, #end))
}

fn literal(expr: &Expr) -> Option<&syn::Lit> {
    match expr {
        Expr::Lit(literal) => Some(&literal.lit),
        _ => None,
    }
}

fn float(expr: &Expr, is_single: bool) -> Option<f64> {
    match (expr, literal(expr)) {
        (_, Some(syn::Lit::Float(float))) if is_single => {
            float.base10_parse::<f32>().ok().map(f64::from)
        }
        (_, Some(syn::Lit::Float(float))) => float.base10_parse().ok(),
        (
            Expr::Unary(syn::ExprUnary {
                op: syn::UnOp::Neg(_),
                expr,
                ..
            }),
            _,
        ) => Some(-float(expr, is_single)?),
        (Expr::Path(path), _) => match last_name(&path.path).as_str() {
            "NAN" => Some(f64::NAN),
            "INFINITY" => Some(f64::INFINITY),
            "NEG_INFINITY" => Some(f64::NEG_INFINITY),
            _ => None,
        },
        _ => None,
    }
}

/// `String::new()` or `Vec::new()`.
fn is_empty_constructor(expr: &Expr) -> bool {
    let Expr::Call(call) = expr else { return false };
    let Expr::Path(function) = &*call.func else {
        return false;
    };
    let names = pathcov_flow::names::segments(&function.path);
    call.args.is_empty()
        && matches!(&names[..], [.., owner, new] if new == "new" && (owner == "String" || owner == "Vec"))
}
