//! Writes references and lists, and keeps what they borrow alive for long enough.

use itertools::Itertools;
use pathcov::input::{self, Value};

use super::{Life, Printer, Site};
use crate::recipes::{Hole, Place, Recipe, RecipeId, Typing};
use crate::types::INTEGERS;
use crate::written::literal;

impl Printer<'_> {
    /// The value of `hole` as an expression that needs no statement before it.
    pub fn standalone(&mut self, hole: &Hole, value: &Value) -> String {
        let site = Site {
            place: Place::Argument,
            ..Site::CALL.of(hole)
        };
        let mut trial = Printer::new(self.wording);
        trial.value(hole.recipe, value, site);
        // Nothing that a block declares can be borrowed after it.
        let site = if trial.statements.is_empty() {
            site
        } else {
            Site {
                life: Life::Static,
                ..site
            }
        };
        match *self.recipe(hole.recipe) {
            Recipe::Borrow {
                owner,
                is_slice: false,
                ..
            } if !trial.statements.is_empty() && !hole.is_static => {
                let owner = self.block(|printer| printer.value(owner, value, site));
                self.lend(hole.recipe, &owner, site)
            }
            _ => self.block(|printer| printer.value(hole.recipe, value, site)),
        }
    }

    /// Binds what a [`Recipe::Borrow`] borrows to a variable, and gives its name.
    pub fn bind_owner(&mut self, id: RecipeId, value: &Value, site: Site) -> String {
        let &Recipe::Borrow {
            owner,
            is_mutable,
            is_slice,
        } = self.recipe(id)
        else {
            unreachable!("only a reference has an owner")
        };
        let place = owner_place(is_slice);
        let site = Site {
            typing: Typing::Exact,
            place,
            life: site.life.max(Life::Block),
            ..site
        };
        let text = self.value(owner, value, site);
        let is_bound = self.variables.contains(&text) && is_mutable;
        if is_bound {
            text
        } else {
            self.bind_value(owner, &text, is_mutable, site.name)
        }
    }

    /// Lends a variable or temporary as the reference `id`.
    pub fn lend(&self, id: RecipeId, owner: &str, site: Site) -> String {
        match *self.recipe(id) {
            Recipe::Borrow {
                is_mutable,
                is_slice,
                ..
            } if site.place != Place::Receiver => {
                let slicing = if is_slice && site.typing != Typing::Coerced {
                    "[..]"
                } else {
                    ""
                };
                format!("&{}{owner}{slicing}", if is_mutable { "mut " } else { "" })
            }
            _ => owner.to_owned(),
        }
    }

    pub(super) fn reference(&mut self, id: RecipeId, value: &Value, site: Site) -> String {
        let &Recipe::Borrow {
            owner,
            is_mutable,
            is_slice,
        } = self.recipe(id)
        else {
            unreachable!("the caller has matched a reference")
        };
        let is_coerced = site.typing == Typing::Coerced || site.place == Place::Receiver;
        if let Some(bytes) = self
            .byte_string(owner, value)
            .filter(|_| is_slice && !is_mutable)
        {
            return if is_coerced {
                bytes
            } else {
                format!("&{bytes}[..]")
            };
        }
        // An empty array that has to name its type may be a call.
        let names_its_type = (site.typing == Typing::Exact || site.place == Place::Receiver)
            && has_empty_list(value);
        let is_promoted = !is_mutable && !names_its_type && self.is_literal(owner, is_slice);
        let inner = Site {
            typing: self.owner_typing(owner, site),
            place: match self.recipe(owner) {
                _ if is_slice => Place::Array,
                Recipe::Borrow { .. } => Place::Argument,
                _ => Place::Receiver,
            },
            ..site
        };
        let owner = match site.life {
            Life::Block if !is_promoted => self.bind_owner(id, value, site),
            Life::Static if !is_promoted => {
                let leaked = self.leaked(
                    owner,
                    value,
                    Site {
                        place: owner_place(is_slice),
                        ..inner
                    },
                );
                if is_mutable && !is_slice || is_coerced {
                    return leaked;
                }
                if is_slice {
                    leaked
                } else {
                    format!("*{leaked}")
                }
            }
            _ => self.value(owner, value, inner),
        };
        self.lend(id, &owner, site)
    }

    /// Behind a `&`, the expected type still reaches the parts, but does not coerce the value itself.
    fn owner_typing(&self, owner: RecipeId, site: Site) -> Typing {
        let needs_coercion = match self.recipe(owner) {
            Recipe::Borrow { .. } => true,
            Recipe::Function { is_pointer, .. } => *is_pointer,
            Recipe::Choice(forms) => forms.iter().any(|form| form.coerces),
            _ => false,
        };
        match site.place {
            Place::Receiver => Typing::Exact,
            _ if needs_coercion => site.typing.max(Typing::Inferred),
            _ => site.typing,
        }
    }

    /// A `&'static mut` of the value.
    fn leaked(&mut self, owner: RecipeId, value: &Value, site: Site) -> String {
        let typing = site.typing.max(Typing::Inferred);
        let text = self.value(owner, value, Site { typing, ..site });
        let [leak, new] =
            ["std::boxed::Box::leak", "std::boxed::Box::new"].map(|path| self.spell(path));
        format!("{leak}({new}({text}))")
    }

    pub(super) fn list(
        &mut self,
        item: Option<RecipeId>,
        items: &[Value],
        is_array: bool,
        site: Site,
    ) -> String {
        let is_array = is_array || site.place == Place::Array;
        let item_type = item
            .and_then(|item| self.wording.entries[item.0].type_text.as_ref())
            .filter(|_| site.typing == Typing::Exact);
        let (Some(item), [first, rest @ ..]) = (item, items) else {
            return match (item_type, is_array) {
                (Some(ty), true) if INTEGERS.iter().any(|(name, ..)| name == ty) => {
                    format!("[{}; 0]", literal::integer(0, ty, true))
                }
                (Some(ty), true) => format!("<[{}; 0]>::default()", self.spell(ty)),
                (Some(ty), false) => self.spell(&format!("std::vec::Vec::<{ty}>::new()")),
                (None, true) => "[]".to_owned(),
                (None, false) => self.spell("std::vec![]"),
            };
        };
        let site = Site {
            place: Place::Argument,
            name: "item",
            ..site
        };
        let mut text = self.value(item, first, site);
        let is_scalar = matches!(first, Value::Int(_))
            && matches!(
                self.recipe(item),
                Recipe::Int { .. } | Recipe::Bool | Recipe::Char
            );
        if is_scalar && items.len() > 4 && items.iter().all_equal() {
            text += &format!("; {}", items.len());
        } else {
            let site = Site {
                typing: site.typing.min(Typing::Inferred),
                ..site
            };
            text.extend(
                rest.iter()
                    .map(|value| format!(", {}", self.value(item, value, site))),
            );
        }
        if is_array {
            format!("[{text}]")
        } else {
            format!("{}[{text}]", self.spell("std::vec!"))
        }
    }

    fn byte_string(&self, list: RecipeId, value: &Value) -> Option<String> {
        let Recipe::List {
            item: Some(item), ..
        } = self.recipe(list)
        else {
            return None;
        };
        let bytes = input::items(value)?
            .iter()
            .map(|byte| Some(input::int(byte)? as u8))
            .collect::<Option<Vec<u8>>>()?;
        literal::bytes(&bytes)
            .filter(|_| matches!(self.recipe(*item), Recipe::Int { name: "u8", .. }))
    }

    /// Whether rustc promotes a borrow of it to `'static`.
    fn is_literal(&self, id: RecipeId, as_array: bool) -> bool {
        match self.recipe(id) {
            Recipe::Int { .. }
            | Recipe::Bool
            | Recipe::Char
            | Recipe::Float { .. }
            | Recipe::Str => true,
            Recipe::List { item, is_array, .. } => {
                (*is_array || as_array) && item.is_none_or(|item| self.is_literal(item, false))
            }
            &Recipe::Borrow {
                owner,
                is_mutable,
                is_slice,
            } => !is_mutable && !is_slice && self.is_literal(owner, false),
            _ => false,
        }
    }
}

/// A slice is borrowed from an array.
fn owner_place(is_slice: bool) -> Place {
    if is_slice {
        Place::Array
    } else {
        Place::Argument
    }
}

fn has_empty_list(value: &Value) -> bool {
    input::items(value).is_some_and(|items| items.first().is_none_or(has_empty_list))
}
