//! Writes a call of an operator's trait with that operator.

use syn::Expr;
use syn::spanned::Spanned;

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
    fn only_a_call_of_index_gets_brackets() {
        assert_eq!(
            indexing("std::ops::IndexMut::index_mut(&mut row, 1..2)").unwrap(),
            "&mut row[1..2]"
        );
        assert_eq!(indexing("Row::index(&row, 1)"), None);
    }
}
