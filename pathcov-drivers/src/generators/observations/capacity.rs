//! Looks at a collection's capacity after a call that is there to change it, as nothing else shows that.

use itertools::Itertools;
use pathcov_flow::names::ModuleId;

use super::{Check, View};
use crate::generators::{Constructor, Generator, Generators};
use crate::types::{Head, Ty};

const CAPACITY: &str = "$@.capacity()";

impl Generators<'_> {
    /// For a value of `ty` after `call`, if `name` is one that std has for such a function.
    pub fn capacity_view(
        &mut self,
        name: &str,
        call: &Constructor,
        ty: &Ty,
        from: ModuleId,
    ) -> Option<View> {
        let item = ty.item()?;
        let has = |wanted: &str| {
            let mut methods = self.index.related(item);
            methods.any(|it| {
                it.signature.name == wanted && self.plain_method(it, item, ty, from).is_some()
            })
        };
        let says = |word: &str| name.split('_').any(|it| it == word);
        if !has("capacity") {
            return None;
        }
        if says("shrink") {
            return Some(self.shown(CAPACITY, &Ty::leaf(Head::Primitive("usize")), from));
        }
        let sizes = call.parts().positions(|it| {
            matches!(
                self.entries[it.0].generator,
                Generator::Int { name: "usize", .. }
            )
        });
        let size = sizes.exactly_one().ok()?;
        // How much more than that is allocated is not promised.
        let least = match () {
            _ if says("reserve") && !says("len") && has("len") => format!("$@.len() + ${size}"),
            _ if says("reserve") || says("capacity") || says("grow") => format!("${size}"),
            _ => return None,
        };
        Some(View {
            only_if: Some(format!("${size} > 0 && {CAPACITY} >= {least}")),
            ..View::new(CAPACITY, Check::AtLeast(least))
        })
    }
}
