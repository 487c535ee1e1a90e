//! What is likely to hold of a type or trait whose impls are not known.

use pathcov_flow::names::Names;
use pathcov_flow::tokens::mentions;

use super::from_syntax::Scope;
use super::{Goal, Head, Ty};

/// Traits that say little about a type, so they are checked and never chosen from.
const COMMON_TRAITS: &[&str] = &[
    "Any",
    "Clone",
    "Copy",
    "Debug",
    "Default",
    "Display",
    "Eq",
    "Hash",
    "Ord",
    "PartialEq",
    "PartialOrd",
    "RefUnwindSafe",
    "Send",
    "Sized",
    "Sync",
    "ToString",
    "Unpin",
    "UnwindSafe",
];

pub fn is_common(bound: &Ty) -> bool {
    COMMON_TRAITS.contains(&bound.std_name())
}

/// The plain types to try for a parameter with this bound.
pub fn guesses(bound: &Ty) -> Vec<Ty> {
    let numbers = ["i32", "f64"].map(|name| Ty::leaf(Head::Primitive(name)));
    let text = || Ty::standard("String", []);
    // The remaining traits of std are operators.
    let is_operator = !is_common(bound) && bound.std_path().is_some();
    let [integer, float] = numbers;
    let map = is_serdes(bound).then(|| Ty::standard("BTreeMap", [text(), text()]));
    [integer]
        .into_iter()
        .chain(map)
        .chain([float])
        .chain((!is_operator).then(text))
        .chain((bound.std_name() == "Any").then(Ty::str_ref))
        .collect()
}

/// Many formats take only a map at the top, and none as a key.
fn is_serdes(bound: &Ty) -> bool {
    matches!(&bound.head, Head::External(path) if path.starts_with("serde::"))
}

/// It leaves room for a few items, and is quickly filled.
pub const USUAL_LENGTH: &str = "4";

/// The values to try for a const parameter of this type.
pub fn constants(ty: &Ty) -> Vec<Ty> {
    let values: &[&str] = match ty.head {
        Head::Primitive("bool") => &["false", "true"],
        Head::Primitive("char") => &["'a'", "'b'"],
        _ => &[USUAL_LENGTH, "1", "0", "8"],
    };
    values
        .iter()
        .map(|value| Ty::leaf(Head::Const((*value).to_owned())))
        .collect()
}

/// Whether `ty` has no size, or is a struct whose last field has none.
pub fn is_unsized(names: &Names, ty: &Ty) -> bool {
    let lacks_size = |ty: &Ty| {
        matches!(ty.head, Head::Slice | Head::Dyn | Head::Primitive("str"))
            || matches!(ty.std_name(), "Path" | "OsStr" | "CStr")
    };
    match ty.head {
        Head::Item(item) => match names.item(item).syntax {
            syn::Item::Struct(declared) => declared
                .fields
                .iter()
                .last()
                .is_some_and(|last| lacks_size(&Scope::inside(names, item, ty).ty(&last.ty))),
            _ => false,
        },
        _ => lacks_size(ty),
    }
}

/// What it takes for `ty` to have one of the common traits without an impl in sight.
pub fn needs_of_common_trait(names: &Names, ty: &Ty, bound: &Ty) -> Option<Vec<Goal>> {
    let name = bound.std_name();
    let of_parts = |name: &str| {
        let parts = ty
            .args
            .iter()
            .filter(|arg| !matches!(arg.head, Head::Const(_)));
        Some(
            parts
                .map(|part| Goal {
                    ty: part.clone(),
                    bound: Ty::standard(name, []),
                })
                .collect(),
        )
    };
    let is_text = matches!(name, "Display" | "ToString");
    let holds = match &ty.head {
        _ if name == "Sized" => !is_unsized(names, ty),
        _ if matches!(
            name,
            "Any" | "Send" | "Sync" | "Unpin" | "UnwindSafe" | "RefUnwindSafe"
        ) =>
        {
            true
        }
        Head::Item(_) if name == "ToString" => {
            return Some(vec![Goal {
                ty: ty.clone(),
                bound: Ty::standard("Display", []),
            }]);
        }
        // Derive macros of other crates often give these.
        Head::Item(item) => name == "Display" && mentions(names.item(*item).syntax, &["Error"]),
        Head::Primitive("f32" | "f64") => !matches!(name, "Eq" | "Ord" | "Hash"),
        Head::Primitive("str") => !matches!(name, "Clone" | "Copy" | "Default"),
        Head::Closure => matches!(name, "Clone" | "Copy"),
        Head::Dyn | Head::Impl => false,
        Head::Ref if matches!(name, "Clone" | "Copy" | "Default") => true,
        Head::RefMut if matches!(name, "Clone" | "Copy" | "Default") => false,
        Head::Ref | Head::RefMut => return of_parts(name),
        Head::Tuple | Head::Array | Head::Slice => return of_parts(name).filter(|_| !is_text),
        Head::External(_) => match ty.std_name() {
            "String" | "Vec" | "Box" | "IntoIter" | "Chars" | "Cursor" | "Iter"
                if name == "Copy" =>
            {
                false
            }
            "Vec" | "Option" | "Result" | "IntoIter" | "Cursor" if is_text => false,
            "Vec" | "Option" if name == "Default" => true,
            "Vec" | "Option" | "Result" | "Box" | "IntoIter" | "BufReader" | "Chain" => {
                return of_parts(name);
            }
            _ => !ty.is_helper(),
        },
        _ => true,
    };
    holds.then(Vec::new)
}
