//! Writes a call of an operator's trait with that operator.

use pathcov_flow::tokens::last_name;
use syn::Expr;
use syn::spanned::Spanned;

/// The methods of std's traits for binary operators. Those of the second kind borrow both operands,
/// and each of the first has an `_assign` too.
#[rustfmt::skip]
const OPERATORS: [&[(&str, &str, &str)]; 2] = [
    &[
        ("Add", "add", "+"), ("Sub", "sub", "-"), ("Mul", "mul", "*"), ("Div", "div", "/"), ("Rem", "rem", "%"),
        ("BitAnd", "bitand", "&"), ("BitOr", "bitor", "|"), ("BitXor", "bitxor", "^"), ("Shl", "shl", "<<"),
        ("Shr", "shr", ">>"),
    ],
    &[
        ("PartialEq", "eq", "=="), ("PartialOrd", "lt", "<"), ("PartialOrd", "le", "<="),
        ("PartialOrd", "gt", ">"), ("PartialOrd", "ge", ">="),
    ],
];

/// `(a + b)` for `Add::add(a, b)` or `a.add(b)`, if that calls a method of std's trait `owner`.
pub fn binary(owner: &str, call: &str) -> Option<String> {
    let (method, operands, is_by_path) = match syn::parse_str(call).ok()? {
        Expr::MethodCall(it) => (
            it.method.to_string(),
            [*it.receiver].into_iter().chain(it.args).collect(),
            false,
        ),
        Expr::Call(it) => match *it.func {
            Expr::Path(path) if path.qself.is_none() => {
                (last_name(&path.path), Vec::from_iter(it.args), true)
            }
            _ => return None,
        },
        _ => return None,
    };
    let stem = method.trim_end_matches("_assign");
    let is_it = |it: &&(&str, &str, &str)| it.0 == owner.trim_end_matches("Assign") && it.1 == stem;
    let (_, _, sign) = OPERATORS.into_iter().flatten().find(is_it)?;
    let (assigns, compares) = (stem != method, OPERATORS[1].iter().any(|it| is_it(&it)));
    let text = |operand: &Expr, is_lent: bool| {
        let (star, operand) = match operand {
            Expr::Reference(it) if is_lent => ("", &*it.expr),
            _ => (if is_lent { "*" } else { "" }, operand),
        };
        let text = call.get(operand.span().byte_range())?;
        Some(match operand {
            Expr::Binary(_) | Expr::Cast(_) | Expr::Range(_) | Expr::Block(_) => {
                format!("{star}({text})")
            }
            _ => format!("{star}{text}"),
        })
    };
    let [left, right] = &operands[..] else {
        return None;
    };
    let (left, right) = (
        text(left, is_by_path && (assigns || compares))?,
        text(right, compares)?,
    );
    match assigns {
        // Only a variable can be assigned to.
        true => syn::parse_str::<syn::Ident>(&left)
            .ok()
            .map(|_| format!("{left} {sign}= {right}")),
        false => Some(format!("({left} {sign} {right})")),
    }
}

/// `statement` without the parentheses of `operation`, where nothing binds to it.
pub fn unwrapped(statement: &str, operation: &str) -> String {
    let inner = operation
        .strip_prefix('(')
        .and_then(|it| it.strip_suffix(')'));
    match (inner, statement.split_once(operation)) {
        (Some(inner), Some((before, after)))
            if before.ends_with(['(', ' ']) && after.starts_with([',', ')', ';']) =>
        {
            format!("{before}{inner}{after}")
        }
        (Some(inner), Some((before, after)))
            if before.ends_with('!')
                && let Some(opposite) = unequal(inner) =>
        {
            format!("{}{opposite}{after}", before.trim_end_matches('!'))
        }
        _ => statement.to_owned(),
    }
}

/// `a != b` for `a == b`.
fn unequal(equation: &str) -> Option<String> {
    let Expr::Binary(syn::ExprBinary {
        op: syn::BinOp::Eq(sign),
        ..
    }) = syn::parse_str(equation).ok()?
    else {
        return None;
    };
    let mut text = equation.to_owned();
    text.replace_range(sign.span().byte_range(), "!=");
    Some(text)
}

/// The call that an `operation` stands for. `ne` is seldom written, so `!=` calls `eq`.
pub fn as_call(operation: &syn::ExprBinary) -> Option<Expr> {
    let (written, left, right) = (
        crate::tokens::source(&operation.op),
        &operation.left,
        &operation.right,
    );
    let written = written.replace("!=", "==");
    let method = OPERATORS
        .into_iter()
        .flatten()
        .find_map(|(_, method, sign)| match written.strip_prefix(sign)? {
            "" => Some(method.to_string()),
            "=" if !["<", ">"].contains(sign) => Some(format!("{method}_assign")),
            _ => None,
        })?;
    let [left, right] = [left, right].map(|it| match &**it {
        Expr::Unary(it) if matches!(it.op, syn::UnOp::Deref(_)) => it.expr.clone(),
        _ => it.clone(),
    });
    let mut call: syn::ExprMethodCall = syn::parse_str(&format!("left.{method}()")).ok()?;
    call.receiver = left;
    call.args.push(*right);
    Some(Expr::MethodCall(call))
}

/// `&list[2]` for `Index::index(&list, 2)`. It binds less tightly than the call does.
pub fn indexing(call: &str) -> Option<String> {
    let Expr::Call(parsed) = syn::parse_str(call).ok()? else {
        return None;
    };
    let function = crate::tokens::source(&parsed.func).replace(' ', "");
    let is_index = ["Index::index", "IndexMut::index_mut"].contains(
        &function
            .trim_start_matches("std::ops::")
            .trim_start_matches("ops::"),
    );
    let (Expr::Reference(list), Some(index)) = (parsed.args.first()?, parsed.args.get(1)) else {
        return None;
    };
    let is_tight = matches!(
        *list.expr,
        Expr::Path(_) | Expr::Call(_) | Expr::MethodCall(_)
    );
    let [list, index] = [list.span(), index.span()].map(|it| call.get(it.byte_range()));
    Some(format!("{}[{}]", list?, index?)).filter(|_| is_index && is_tight)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_method_of_an_operators_trait_gets_its_sign() {
        for (owner, call, expected) in [
            ("BitAnd", "BitAnd::bitand(&a, &b)", Some("(&a & &b)")),
            ("Sub", "a.sub(u64::MAX - 1)", Some("(a - (u64::MAX - 1))")),
            (
                "PartialOrd",
                r#"PartialOrd::le("a", &b)"#,
                Some(r#"(*"a" <= b)"#),
            ),
            (
                "AddAssign",
                "AddAssign::add_assign(&mut a, 2)",
                Some("a += 2"),
            ),
            ("AddAssign", "new().add_assign(2)", None),
            ("", "a.add(b)", None),
        ] {
            assert_eq!(binary(owner, call).as_deref(), expected);
        }
        assert_eq!(unwrapped("assert!((a < b));", "(a < b)"), "assert!(a < b);");
        assert_eq!(
            unwrapped("assert!(!(a == b));", "(a == b)"),
            "assert!(a != b);"
        );
        assert_eq!(
            unwrapped("assert!(!(a < b));", "(a < b)"),
            "assert!(!(a < b));"
        );
    }

    #[test]
    fn only_a_call_of_index_gets_brackets() {
        assert_eq!(
            indexing("std::ops::IndexMut::index_mut(&mut row, 1..2)").unwrap(),
            "&mut row[1..2]"
        );
        assert_eq!(indexing("Row::index(&row, 1)"), None);
    }
}
