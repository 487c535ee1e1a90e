//! What a test can say about a value. In order of preference: that it equals another, what is inside
//! its `Ok` or `Some`, what it matches, what its public methods give, its fields, its `Debug` text.

mod capacity;
mod debug_text;
mod members;
mod view;

use pathcov_flow::names::{ItemId, ModuleId, escaped, name};

use crate::generators::Generators;
use crate::template::HELPERS;
use crate::types::{Head, Ty};
use debug_text::is_any_error;
use view::WHOLE;
pub use view::{Check, Variant, View};

const MAX_PATTERNS: usize = 64;
/// How many variants and fields deep a value is taken apart.
const MAX_DEPTH: usize = 4;

const SOME: &str = "std::option::Option::Some";
const OK: &str = "std::result::Result::Ok";
const ERR: &str = "std::result::Result::Err";

#[rustfmt::skip]
const ADDRESSES: [&str; 6] = ["IpAddr", "Ipv4Addr", "Ipv6Addr", "SocketAddr", "SocketAddrV4", "SocketAddrV6"];

/// The numbers that std's hasher gives may change, but it has been fed something or it has not.
const EMPTY_HASH: &str = "std::hash::Hasher::finish(&std::hash::DefaultHasher::new())";

impl Generators<'_> {
    /// If the whole value is the first, the others count only where that shows nothing.
    pub fn views(&mut self, ty: &Ty, from: ModuleId) -> Vec<View> {
        let key = (ty.clone(), from);
        if !self.views.contains_key(&key) {
            let views = self.choose_views(ty, from, MAX_DEPTH);
            self.views.insert(key.clone(), views);
        }
        self.views[&key].clone()
    }

    fn choose_views(&mut self, ty: &Ty, from: ModuleId, depth: usize) -> Vec<View> {
        if ty.is_nothing() {
            return Vec::new();
        }
        if self.is_comparable(ty, from) {
            return vec![self.shown(WHOLE, ty, from)];
        }
        let views = match (&ty.referent().head, ty.std_name(), depth.checked_sub(1)) {
            (_, _, None) => Vec::new(),
            (_, "Option" | "Result", Some(depth)) => self.variant_views(ty, from, depth),
            (&Head::Item(item), _, Some(depth)) => self.item_views(item, ty, from, depth),
            (Head::Tuple, _, Some(depth)) => self.field_views(ty.referent(), from, depth),
            (_, _, Some(depth)) => self.standard_views(ty, from, depth),
        };
        if views.is_empty() {
            return self.last_resort(ty, from);
        }
        views
    }

    /// The `Debug` text, and the little else that there is if the type may have none.
    fn last_resort(&mut self, ty: &Ty, from: ModuleId) -> Vec<View> {
        if self.is_shown(ty) {
            return vec![View::whole()];
        }
        let owned = ty.referent();
        let partial = match owned.std_name() {
            "Vec" | "VecDeque" | "HashMap" | "HashSet" | "BTreeMap" | "BTreeSet" | "BinaryHeap" => {
                Some(self.shown("$@.len()", &Ty::leaf(Head::Primitive("usize")), from))
            }
            _ if owned.head == Head::Slice => {
                Some(self.shown("$@.len()", &Ty::leaf(Head::Primitive("usize")), from))
            }
            _ => self.matched(owned, from),
        };
        let whole = self.has_assertable_text(ty).then(View::whole);
        whole.into_iter().chain(partial).collect()
    }

    /// The variant of an `Option` or a `Result`, and the views of what each variant holds.
    fn variant_views(&mut self, ty: &Ty, from: ModuleId, depth: usize) -> Vec<View> {
        let opening = |other: &Ty, short, long| {
            let is_known = !other.is_generic() && self.index.has_trait(other, "Debug");
            if is_known { short } else { long }
        };
        let variants = match &ty.args[..] {
            [_] if ty.std_name() == "Option" => vec![(SOME, ".unwrap()")],
            [value, error] => vec![
                (OK, opening(error, ".unwrap()", ".ok().unwrap()")),
                (ERR, opening(value, ".unwrap_err()", ".err().unwrap()")),
            ],
            _ => Vec::new(),
        };
        let mut views = Vec::from_iter(self.matched(ty, from));
        for ((path, opening), inside) in variants.into_iter().zip(&ty.args) {
            for mut view in self.choose_views(inside, from, depth) {
                view.within.insert(0, Variant { path, opening });
                views.push(view);
            }
        }
        views
    }

    /// The views of a type whose declaration is at hand.
    fn item_views(&mut self, item: ItemId, ty: &Ty, from: ModuleId, depth: usize) -> Vec<View> {
        let (index, owned) = (self.index, ty.referent());
        let display =
            (index.has_trait(owned, "Display")).then(|| View::new(WHOLE, Check::Displayed));
        if matches!(index.names.item(item).syntax, syn::Item::Enum(_)) {
            return match display {
                _ if self.is_spelt_out(owned, from, &["Debug"]) => {
                    vec![View::new(WHOLE, Check::Pattern(self.of(owned, from)))]
                }
                Some(display) => (self.matched(owned, from).into_iter())
                    .chain([display])
                    .collect(),
                None => Vec::new(),
            };
        }
        let is_mutable = index.related(item).any(|it| {
            let receiver = it.signature.inputs.first();
            it.signature.has_receiver
                && it.signature.is_owned_by(item)
                && receiver.is_some_and(|it| it.ty.head == Head::RefMut)
        });
        // The text of something that changes may not show how.
        if let Some(display) = display.clone().filter(|_| !is_mutable) {
            return vec![display];
        }
        let mut views = self.getter_views(item, owned, from);
        // Only a whole value that the test owns can be used up.
        let is_owned = ty == owned && depth + 1 == MAX_DEPTH;
        if is_owned && !views.iter().any(View::shows_content) {
            let last = self.final_view(item, owned, from, depth);
            if let Some(last) = last {
                return vec![last];
            }
        }
        let has_own_debug = !self.derives(item, "Debug") && index.has_trait(owned, "Debug");
        if has_own_debug && self.has_assertable_text(ty) && views.is_empty() {
            return vec![View {
                is_own_debug: true,
                ..View::whole()
            }];
        }
        if !has_own_debug || views.is_empty() {
            let is_new = |field: &View| {
                let is_part = |whole: &String| {
                    field.template == *whole || field.template.starts_with(&format!("{whole}."))
                };
                !views.iter().flat_map(|it| &it.stands_for).any(is_part)
            };
            let mut fields = self.field_views(owned, from, depth);
            fields.retain(is_new);
            views.extend(fields);
        }
        if views.is_empty() {
            views.extend(display);
        }
        views
    }

    /// The views that std and the helpers offer of their types.
    fn standard_views(&mut self, ty: &Ty, from: ModuleId, depth: usize) -> Vec<View> {
        let owned = ty.referent();
        let are_sortable = |key: &Ty| {
            owned.args.iter().take(2).all(|arg| self.is_shown(arg))
                && self.index.has_trait(key, "Ord")
        };
        let copied = if ty == owned { WHOLE } else { "*$@" };
        let text = |template| vec![View::new(template, Check::Text)];
        let bytes = Ty::standard("Vec", Ty::primitive("u8"));
        let slice_of = |item: &Ty| Ty::new(Head::Ref, [Ty::new(Head::Slice, [item.clone()])]);
        match (owned.std_name(), &owned.args[..]) {
            _ if is_any_error(owned) => vec![View::new(WHOLE, Check::Displayed)],
            _ if owned.head == Head::External(format!("{HELPERS}::FlakyIo")) => {
                vec![self.shown("$@.written", &bytes, from)]
            }
            ("HashMap", [key, _, ..]) if are_sortable(key) => {
                text("$@.iter().collect::<std::collections::BTreeMap<_, _>>()")
            }
            ("HashSet" | "BinaryHeap", [key, ..]) if are_sortable(key) => {
                text("$@.iter().collect::<std::collections::BTreeSet<_>>()")
            }
            ("DefaultHasher", _) if ty == owned => vec![View::new(
                "std::hash::Hasher::finish(&$@)",
                Check::Differs(EMPTY_HASH),
            )],
            ("Error", _) if owned.std_path() == Some("io::Error") => {
                // The message of a bare kind is std's, and may change.
                let message = View {
                    only_if: Some("$@.get_ref().is_some()".into()),
                    ..View::new(WHOLE, Check::Displayed)
                };
                vec![
                    self.shown("$@.kind()", &Ty::standard("ErrorKind", []), from),
                    message,
                ]
            }
            ("Cow", [inside]) if inside.head == Head::Primitive("str") && ty == owned => {
                vec![self.shown(WHOLE, &Ty::str_ref(), from)]
            }
            ("Cow", [inside])
                if inside.head == Head::Slice
                    && matches!(inside.args[0].head, Head::Primitive(_)) =>
            {
                vec![self.shown("$@.to_vec()", inside, from)]
            }
            (name, _) if ADDRESSES.contains(&name) => vec![View::new(WHOLE, Check::Displayed)],
            ("Duration", _) => vec![View::new(copied, Check::Duration)],
            ("SystemTime", _) => vec![View::new(copied, Check::Time)],
            ("Path" | "PathBuf" | "OsStr" | "OsString", _) => {
                vec![self.shown("$@.to_string_lossy()", &Ty::str_ref(), from)]
            }
            ("Chars" | "CharIndices", _) => vec![self.shown("$@.as_str()", &Ty::str_ref(), from)],
            ("Iter" | "IntoIter", [item])
                if matches!(owned.std_path(), Some("slice::Iter" | "vec::IntoIter")) =>
            {
                self.part_views("$@.as_slice()", &slice_of(item), from, depth)
            }
            ("Peekable", [inside]) if inside.std_name() == "Chars" => {
                let rest = "$@.clone().collect::<std::string::String>()";
                vec![self.shown(rest, &Ty::standard("String", []), from)]
            }
            ("Cursor", [inside]) => {
                let position = self.shown("$@.position()", &Ty::leaf(Head::Primitive("u64")), from);
                let content = self.part_views("*$@.get_ref()", inside, from, depth);
                [position].into_iter().chain(content).collect()
            }
            ("NonZero", [inside]) | ("Cell", [inside])
                if matches!(inside.head, Head::Primitive(_)) =>
            {
                vec![self.shown("$@.get()", inside, from)]
            }
            ("RefCell", [inside]) => self.part_views("*$@.borrow()", inside, from, depth),
            ("Mutex", [inside]) => self.part_views("*$@.lock().unwrap()", inside, from, depth),
            ("RwLock", [inside]) => self.part_views("*$@.read().unwrap()", inside, from, depth),
            ("Box" | "Rc" | "Arc", [inside]) => {
                let mut views = self.choose_views(inside, from, depth);
                // Only a `.` sees through the pointer.
                views.retain(|view| {
                    view.within.is_empty()
                        && (view.template.contains("$@.") || matches!(view.check, Check::Displayed))
                });
                views
            }
            _ => Vec::new(),
        }
    }

    /// The views of the part with the type `ty` that `template` gives. A test cannot move out of that.
    fn part_views(&mut self, template: &str, ty: &Ty, from: ModuleId, depth: usize) -> Vec<View> {
        let mut views = match ty.std_name() {
            "Option" | "Result" if !self.is_comparable(ty, from) => self.last_resort(ty, from),
            _ => self.choose_views(ty, from, depth),
        };
        views.retain(|view| view.within.is_empty());
        views.into_iter().map(|view| view.of(template)).collect()
    }

    fn shown(&mut self, template: &str, ty: &Ty, from: ModuleId) -> View {
        let sized = match ty.head {
            Head::Slice => Ty::standard("Vec", ty.args.clone()),
            _ => ty.clone(),
        };
        let check = match self.is_comparable(&sized, from) {
            true => Check::Equal(self.of(&sized, from)),
            false => Check::Text,
        };
        View::new(template, check)
    }

    fn is_comparable(&self, ty: &Ty, from: ModuleId) -> bool {
        self.is_spelt_out(ty, from, &["Debug", "PartialEq"])
    }

    /// Whether it is known to have a `Debug` text that a test may assert.
    fn is_shown(&self, ty: &Ty) -> bool {
        self.has_assertable_text(ty) && self.index.has_trait(ty, "Debug")
    }

    /// The variant of an enum, if `ty` is one that has several.
    fn matched(&self, ty: &Ty, from: ModuleId) -> Option<View> {
        let patterns = match ty.std_name() {
            "Option" => vec![format!("{SOME}(_)"), "std::option::Option::None".into()],
            "Result" => vec![format!("{OK}(_)"), format!("{ERR}(_)")],
            _ => {
                let syn::Item::Enum(declared) = self.index.names.item(ty.item()?).syntax else {
                    return None;
                };
                let path = self.printer(from).name(ty)?;
                let pattern = |variant: &syn::Variant| {
                    let fields = match variant.fields {
                        syn::Fields::Named(_) => " { .. }",
                        syn::Fields::Unnamed(_) => "(..)",
                        syn::Fields::Unit => "",
                    };
                    format!("{path}::{}{fields}", escaped(&name(&variant.ident)))
                };
                declared.variants.iter().map(pattern).collect()
            }
        };
        let is_telling = (2..=MAX_PATTERNS).contains(&patterns.len());
        is_telling.then(|| View::new(WHOLE, Check::Matched(patterns)))
    }
}
