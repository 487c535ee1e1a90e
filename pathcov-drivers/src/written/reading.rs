//! Reads a written test back as the input that it was written for.

use std::collections::HashMap;

use pathcov_flow::tokens::last_name;
use pathcov_fuzzer::input::{Format, Value};
use pathcov_fuzzer::value::MOST_DRAWN;
use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::parse::{ParseStream, Parser};
use syn::visit::Visit;
use syn::visit_mut::VisitMut;
use syn::{Expr, Pat, Stmt};

use super::{CallWriter, existing, operators, std_values};
use crate::driver::lazy;
use crate::examples::matcher::{self, Matcher};
use crate::generators::Constructor;
use crate::template;
use crate::types::INTEGERS;

/// Stands for a `format!` of one value: `__formatted("{}", value)`.
const FORMATTED: &str = "__formatted";

/// Each statement nests the expressions of a variable deeper.
const MAX_STATEMENTS: usize = 64;

/// The expressions that a test evaluates, the last first. In each, a variable is replaced by its
/// value, with the steps that have changed it chained on.
pub fn expressions(test: &str) -> Vec<Expr> {
    let body = syn::parse_str::<syn::ItemFn>(test).map(|it| it.block.stmts);
    let body = body
        .unwrap_or_default()
        .into_iter()
        .map(|it| it.into_token_stream());
    let statements = syn::Block::parse_within.parse2(existing::statements(body.collect()));
    let mut reader = Reader::default();
    for statement in statements.unwrap_or_default() {
        reader.read(statement);
    }
    reader.evaluated.reverse();
    reader.evaluated
}

impl CallWriter {
    /// The values of the call's holes, if one of `expressions` is that call.
    pub fn fields_in(&self, expressions: &[Expr]) -> Option<Vec<Value>> {
        let call = &self.driver.call;
        let awaited = template::awaited(&call.text).map(|text| Constructor {
            text,
            ..call.clone()
        });
        let drained = lazy::drained(call);
        expressions.iter().find_map(|expr| {
            let matcher = Matcher::new(&self.entries, &integer).with_all_steps();
            let Some(formatting) = &self.driver.formatting else {
                let mut forms = [call].into_iter().chain(&awaited);
                let fields = forms.find_map(|it| matcher.constructor(it, expr, &mut None));
                return fields.or_else(|| {
                    let mut fields = matcher.constructor(drained.as_ref()?, expr, &mut None)?;
                    fields.push(Value::Int(MOST_DRAWN));
                    Some(fields)
                });
            };
            let plain = Value::Variant(0, vec![Value::Int(0); Format::LIMITS.len()]);
            let value = formatted(expr, &Format::new(&plain)?.placeholder(formatting.kind?))?;
            Some(vec![matcher.value(call.holes[0].generator, value)?, plain])
        })
    }
}

/// The value that `expr` formats with `placeholder`.
fn formatted<'e>(expr: &'e Expr, placeholder: &str) -> Option<&'e Expr> {
    match expr {
        Expr::MethodCall(call) if call.method == "to_string" && placeholder == "{}" => {
            Some(&call.receiver)
        }
        Expr::Call(call) if crate::tokens::source(&call.func) == FORMATTED => {
            (crate::tokens::source(&call.args[0]) == format!("{placeholder:?}"))
                .then(|| &call.args[1])
        }
        _ => None,
    }
}

/// A literal, or a number by a limit, such as `u32::MAX - 1`.
fn integer(expr: &Expr) -> Option<i128> {
    if let Expr::Binary(it) = expr {
        let (left, right) = (integer(&it.left)?, matcher::literals(&it.right)?);
        return match it.op {
            syn::BinOp::Add(_) => Some(left.wrapping_add(right)),
            syn::BinOp::Sub(_) => Some(left.wrapping_sub(right)),
            syn::BinOp::Shl(_) => left.checked_shl(right.try_into().ok()?),
            syn::BinOp::Div(_) => Some((left as u128).checked_div(right as u128)? as i128),
            _ => None,
        };
    }
    let Expr::Path(path) = expr else {
        return matcher::literals(expr);
    };
    let owner = path.path.segments.iter().nth_back(1)?;
    let &(name, min, max) = INTEGERS.iter().find(|it| owner.ident == it.0)?;
    match last_name(&path.path).as_str() {
        "MAX" if name == "u128" => Some(-1),
        "MAX" => Some(max),
        "MIN" => Some(min),
        _ => None,
    }
}

#[derive(Default)]
struct Reader {
    variables: HashMap<String, Expr>,
    evaluated: Vec<Expr>,
    statements: usize,
}

impl Reader {
    fn read(&mut self, statement: Stmt) {
        self.statements += 1;
        if self.statements > MAX_STATEMENTS {
            return self.evaluated.clear();
        }
        let (name, mut expr) = match statement {
            Stmt::Local(syn::Local {
                pat,
                init: Some(init),
                ..
            }) => match pat {
                Pat::Ident(it) => (Some(it.ident.to_string()), *init.expr),
                _ => (changed(&init.expr), *init.expr),
            },
            Stmt::Expr(Expr::ForLoop(it), _) => {
                let Expr::Range(range) = &*it.expr else {
                    return;
                };
                let rounds = range
                    .end
                    .as_deref()
                    .and_then(matcher::literals)
                    .unwrap_or(0);
                let steps = (0..rounds).flat_map(|_| it.body.stmts.clone());
                return steps.for_each(|step| self.read(step));
            }
            Stmt::Expr(expr, _) => (changed(&expr), expr),
            Stmt::Macro(it) => (
                None,
                Expr::Macro(syn::ExprMacro {
                    attrs: Vec::new(),
                    mac: it.mac,
                }),
            ),
            _ => return,
        };
        self.visit_expr_mut(&mut expr);
        self.visit_expr(&expr);
        self.variables.extend(name.map(|name| (name, expr)));
    }
}

/// The variable that a step changes.
fn changed(step: &Expr) -> Option<String> {
    match step {
        Expr::Path(it) => Some(it.path.get_ident()?.to_string()),
        Expr::Assign(it) => changed(&it.left),
        Expr::Await(it) => changed(&it.base),
        Expr::Call(it) => changed(it.args.first()?),
        Expr::Field(it) => changed(&it.base),
        Expr::MethodCall(it) => changed(&it.receiver),
        Expr::Reference(it) => changed(&it.expr),
        Expr::Unary(it) => changed(&it.expr),
        _ => None,
    }
}

/// What a macro of an assertion evaluates, apart from what it expects.
fn operand(call: &syn::Macro) -> Option<Expr> {
    let first_two = |input: ParseStream| {
        let first: Expr = input.parse()?;
        input.parse::<Option<syn::Token![,]>>()?;
        Ok((first, input.parse::<TokenStream>()?))
    };
    let (first, rest) = call.parse_body_with(first_two).ok()?;
    match last_name(&call.path).as_str() {
        "assert" | "assert_eq" | "assert_ne" | "matches" => Some(first),
        "format" => {
            let text = syn::parse2::<syn::LitStr>(first.into_token_stream())
                .ok()?
                .value();
            let (captured, specification) = text.split_at(text.find([':', '}'])?);
            let placeholder = format!("{{{specification}");
            syn::parse_str(&format!(
                "{FORMATTED}({placeholder:?}, {}{rest})",
                captured.strip_prefix('{')?
            ))
            .ok()
        }
        _ => None,
    }
}

impl VisitMut for Reader {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        while let Expr::Macro(call) = expr
            && let Some(operand) = operand(&call.mac)
        {
            *expr = operand;
        }
        // Its receiver is a constructor's already.
        if let Expr::MethodCall(call) = expr
            && crate::tokens::source(&call.receiver).ends_with("UNIX_EPOCH")
        {
            return call.args.iter_mut().for_each(|it| self.visit_expr_mut(it));
        }
        match expr {
            Expr::Path(it) => {
                let value = it
                    .path
                    .get_ident()
                    .and_then(|name| self.variables.get(&name.to_string()));
                if let Some(value) = value.cloned().map(Box::new) {
                    let (attrs, group_token) = Default::default();
                    *expr = Expr::Group(syn::ExprGroup {
                        attrs,
                        group_token,
                        expr: value,
                    });
                }
            }
            // A function may have the name of a variable.
            Expr::Call(it) => it.args.iter_mut().for_each(|it| self.visit_expr_mut(it)),
            _ => syn::visit_mut::visit_expr_mut(self, expr),
        }
        if let Some(call) = std_values::constructed(expr) {
            *expr = call;
        }
    }
}

impl Visit<'_> for Reader {
    fn visit_expr(&mut self, expr: &Expr) {
        // A variable's value was evaluated earlier.
        if !matches!(expr, Expr::Group(_)) {
            syn::visit::visit_expr(self, expr);
            self.evaluated.push(expr.clone());
        }
        if let Expr::Binary(operation) = expr {
            self.evaluated.extend(operators::as_call(operation));
        }
    }
}
