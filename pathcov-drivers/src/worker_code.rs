//! Writes the worker's code: a builder for each recipe, a function for each driver, and their table.
//!
//! In it, `__v` is the value at hand, `__f` its fields, `__a` the arena and `__s` a step's subject.

use itertools::Itertools;
use pathcov_flow::RUNTIME;

use crate::Snippet;
use crate::driver::Driver;
use crate::names::{ModuleId, ROOT};
use crate::recipes::{Form, Hole, Part, Place, Recipe, RecipeId, Recipes, closure};
use crate::template::{Piece, Spelling, pieces};
use crate::types::spell::borrows;
use crate::types::{Head, Ty};
use crate::views::View;

const OPTION: &str = "std::option::Option";
/// The runtime's `input` module, until the code is spelled for a mirror.
pub const INPUT: &str = "__pathcov_input";

/// The `reserves` are only compiled, so that rustc rejects in one go all that it is going to.
pub fn snippets(recipes: &Recipes, drivers: &[&Driver], reserves: &[&Driver]) -> Vec<Snippet> {
    let mut spelling = Spelling::for_mirror();
    spelling.shorten(INPUT.into(), format!("{RUNTIME}::input"));
    let mut writer = Writer {
        recipes,
        spelling,
        snippets: Vec::new(),
    };
    for id in closure(
        &recipes.entries,
        drivers
            .iter()
            .chain(reserves)
            .flat_map(|driver| driver.form.parts()),
    ) {
        writer.builder(id);
    }
    for (number, driver) in drivers.iter().chain(reserves).enumerate() {
        writer.driver(number, driver, number < drivers.len());
    }
    writer.fakes();
    writer.table(drivers.len());
    writer.snippets
}

struct Writer<'r> {
    recipes: &'r Recipes<'r>,
    spelling: Spelling,
    snippets: Vec<Snippet>,
}

impl Writer<'_> {
    fn add(&mut self, key: String, module: ModuleId, code: &str) {
        let source = self.recipes.index.names.module(module).source;
        let code = self.spelling.apply(code);
        self.snippets.push(Snippet {
            key,
            file: source.file,
            at: source.insert_at,
            code,
        });
    }

    /// Declares the fakes that the code so far names.
    fn fakes(&mut self) {
        for fake in self
            .recipes
            .index
            .fakes
            .iter()
            .filter(|fake| !self.recipes.is_rejected(&fake.path))
        {
            if self
                .snippets
                .iter()
                .any(|snippet| fake.is_named_in(&snippet.code))
            {
                self.add(
                    fake.path.clone(),
                    ROOT,
                    &fake.declaration.replacen("struct crate::", "struct ", 1),
                );
            }
        }
    }

    /// Symbols let the root reach drivers in modules that it cannot see.
    fn table(&mut self, count: usize) {
        let declarations = (0..count).map(|number| {
            format!(
                "#[link_name = \"__pathcov_driver_{number}\"] safe fn __pathcov_d{number}{};",
                driver_signature()
            )
        });
        let code = format!(
            "unsafe extern \"Rust\" {{ {} }} static __PATHCOV_DRIVERS: &[{INPUT}::Driver] = &[{}];",
            declarations.format(" "),
            (0..count)
                .map(|number| format!("__pathcov_d{number}"))
                .format(", "),
        );
        self.add("table of drivers".to_owned(), ROOT, &code);
    }

    fn driver(&mut self, number: usize, driver: &Driver, is_in_table: bool) {
        let mut body = String::new();
        let mut arguments = Vec::new();
        for (position, hole) in driver.form.holes.iter().enumerate() {
            let (recipe, argument) = self.argument(hole, &format!("__{position}"));
            let owned = Hole {
                recipe,
                ..hole.clone()
            };
            let built = self.hole(&owned, &format!("__f.get({position})?"), driver.module);
            let ty = &self.recipes.subjects[recipe.0].ty;
            let is_pointer = ty.head == Head::FnPointer;
            let annotation = self
                .recipes
                .speller(driver.module)
                .ty(ty)
                .filter(|_| is_pointer)
                .map(|ty| format!(": {ty}"));
            body += &format!(
                "let __{position}{} = {built}; ",
                annotation.unwrap_or_default()
            );
            // So that the optimiser cannot fit the function to what it sees of the builders.
            body += &format!("let mut __{position} = std::hint::black_box(__{position}); ");
            let is_formatter = driver
                .formatting
                .as_ref()
                .is_some_and(|formatting| formatting.hole == position);
            arguments.push(if is_formatter {
                "__w".to_owned()
            } else {
                argument
            });
        }
        if body.contains("__a") {
            body.insert_str(0, &format!("let __a = &{INPUT}::Arena::new(__c); "));
        }
        let mut call = fill(&driver.form, &arguments);
        if let Some(formatting) = &driver.formatting {
            call = format!("__{}.run(|__w| {call})", formatting.hole);
        }
        let observe = |views: &[View], subject: &str| {
            let shown = views
                .iter()
                .map(|view| view.observed().replace("$@", subject));
            shown
                .map(|shown| {
                    format!("__c.observe(|| (&{INPUT}::Show(&{shown})).__pathcov_show()); ")
                })
                .join("")
        };
        body += &format!("use {RUNTIME}::input::{{ShowDebug, ShowNothing}}; __c.started = true; ");
        // A `match` keeps the call's temporaries alive while its result is looked at.
        body += &format!(
            "match {call} {{ __r => {{ std::hint::black_box(&__r); {} }} }}; ",
            observe(&driver.returned, "__r")
        );
        body.extend(
            driver
                .changed
                .iter()
                .map(|(position, views)| observe(views, &format!("__{position}"))),
        );
        let export = if is_in_table {
            format!("#[unsafe(export_name = \"__pathcov_driver_{number}\")] ")
        } else {
            String::new()
        };
        let code = format!(
            "{export}fn __pathcov_driver_{number}{} {{ {body}{OPTION}::Some(()) }}",
            driver_signature()
        );
        self.add(driver.key.clone(), driver.module, &code);
    }

    /// A reference is lent from a local, without the arena. Gives the local's recipe and the argument.
    fn argument(&self, hole: &Hole, local: &str) -> (RecipeId, String) {
        match self.recipes.entries[hole.recipe.0].recipe {
            Recipe::Borrow {
                owner,
                is_mutable,
                is_slice,
            } if !hole.is_static => {
                let place = format!("{local}{}", if is_slice { "[..]" } else { "" });
                let borrow = if is_mutable { "&mut " } else { "&" };
                (
                    owner,
                    if hole.place == Place::Receiver {
                        place
                    } else {
                        format!("{borrow}{place}")
                    },
                )
            }
            _ => (hole.recipe, local.to_owned()),
        }
    }

    /// The return type of the recipe's builder, if it has one. Other recipes are written in place.
    fn builder_type(&self, id: RecipeId) -> Option<String> {
        let subject = &self.recipes.subjects[id.0];
        let is_shared = matches!(
            self.recipes.entries[id.0].recipe,
            Recipe::List { .. }
                | Recipe::Borrow { .. }
                | Recipe::Choice(_)
                | Recipe::Evolved { .. }
        );
        let is_built = matches!(subject.part, Part::Whole | Part::Start | Part::Step);
        self.recipes
            .speller(subject.home)
            .with_lifetime("'__a")
            .ty(&subject.ty)
            .filter(|_| is_shared && is_built)
    }

    fn builder(&mut self, id: RecipeId) {
        let Some(ty) = self.builder_type(id) else {
            return;
        };
        let recipes = self.recipes;
        let home = recipes.subjects[id.0].home;
        let (subject, subject_type) = if self.is_step(id) {
            (", mut __s", format!(", {ty}"))
        } else {
            ("", String::new())
        };
        // With one parameter, a lifetime that syntax does not show in the result is elided to its own.
        let function = |name: String, value: &str, value_type: String, body: String| {
            format!(
                "fn {name}<'__a>(({value}, __a{subject}): (&'__a {value_type}, &'__a {INPUT}::Arena{subject_type})) \
                 -> {OPTION}<{ty}> {{ {OPTION}::Some({body}) }}"
            )
        };
        let code = function(
            format!("__pathcov_{}", id.0),
            "__v",
            format!("{INPUT}::Value"),
            self.body(id),
        );
        self.add(recipes.key(id), home, &code);
        if let Recipe::Choice(forms) = &recipes.entries[id.0].recipe {
            for (position, form) in forms
                .iter()
                .enumerate()
                .filter(|(_, form)| form.is_doubtful)
            {
                let code = function(
                    format!("__pathcov_{}_{position}", id.0),
                    "__f",
                    format!("[{INPUT}::Value]"),
                    self.form(id, form),
                );
                self.add(recipes.form_key(id, form), home, &code);
            }
        }
    }

    fn is_step(&self, id: RecipeId) -> bool {
        self.recipes.subjects[id.0].part == Part::Step
    }

    /// An expression in `from` that builds `id` from the `&Value` that `value` gives.
    fn build(&self, id: RecipeId, value: &str, from: ModuleId) -> String {
        let home = self.recipes.subjects[id.0].home;
        let builder = self.builder_type(id).and_then(|_| {
            self.recipes
                .index
                .names
                .path_in(home, &format!("__pathcov_{}", id.0), from)
        });
        match (builder, &self.recipes.entries[id.0].recipe) {
            (Some(builder), _) => format!(
                "{builder}(({value}, __a{}))?",
                if self.is_step(id) { ", __s" } else { "" }
            ),
            (_, Recipe::Int { name, .. }) => format!("({INPUT}::int({value})? as {name})"),
            (_, Recipe::Bool) => format!("({INPUT}::int({value})? != 0)"),
            (_, Recipe::Char) => format!("{INPUT}::character({value})?"),
            (_, Recipe::Float { single: true }) => format!("({INPUT}::float({value})? as f32)"),
            (_, Recipe::Float { single: false }) => format!("{INPUT}::float({value})?"),
            (_, Recipe::Str) => format!("{INPUT}::text({value})?"),
            (_, Recipe::Format) => format!("{INPUT}::Format::new({value})?"),
            _ => format!("({{ let __v = {value}; {} }})", self.body(id)),
        }
    }

    fn hole(&self, hole: &Hole, value: &str, from: ModuleId) -> String {
        if hole.is_static {
            self.lasting(hole.recipe, value, from)
        } else {
            self.build(hole.recipe, value, from)
        }
    }

    /// Builds a value that outlives the execution.
    fn lasting(&self, id: RecipeId, value: &str, from: ModuleId) -> String {
        let ty = &self.recipes.subjects[id.0].ty;
        if *ty == Ty::str_ref() {
            format!("{INPUT}::leak_text({value})?")
        } else if borrows(&self.recipes.index.names, ty) {
            let built = self.build(id, &format!("{INPUT}::leak({value})"), from);
            format!("({{ let __a = &{INPUT}::FOREVER; {built} }})")
        } else {
            self.build(id, value, from)
        }
    }

    /// Builds a compound recipe from `__v`.
    fn body(&self, id: RecipeId) -> String {
        let home = self.recipes.subjects[id.0].home;
        let recipe = &self.recipes.entries[id.0].recipe;
        match recipe {
            Recipe::List { item, is_array, .. } => {
                let built = item.map_or(format!("{OPTION}::None"), |item| {
                    format!("{OPTION}::Some({})", self.build(item, "__v", home))
                });
                format!(
                    "{INPUT}::{}(__v, |__v| {built})?",
                    if *is_array { "array" } else { "list" }
                )
            }
            &Recipe::Borrow {
                owner,
                is_mutable,
                is_slice,
            } => {
                let kept = format!("__a.keep({})", self.build(owner, "__v", home));
                let borrow = if is_mutable { "&mut " } else { "&" };
                if is_slice {
                    format!("{borrow}{kept}[..]")
                } else {
                    format!("{borrow}*{kept}")
                }
            }
            Recipe::Choice(forms) => {
                let is_shared = self.builder_type(id).is_some();
                let subject = if self.is_step(id) { ", __s" } else { "" };
                let arm = |(position, form): (usize, &Form)| match form.is_doubtful && is_shared {
                    true => format!(
                        "{position} => __pathcov_{}_{position}((__f, __a{subject}))?,",
                        id.0
                    ),
                    false => format!("{position} => {},", self.form(id, form)),
                };
                let parts = match recipe.wrapper() {
                    Some(_) => "(0, std::slice::from_ref(__v))".to_owned(),
                    None => format!("{INPUT}::variant(__v)?"),
                };
                let arms = forms.iter().enumerate().map(arm).join(" ");
                format!(
                    "{{ let (__i, __f) = {parts}; match __i {{ {arms} _ => return {OPTION}::None }} }}"
                )
            }
            &Recipe::Evolved { start, steps } => {
                let start = self.build(start, &format!("{INPUT}::fields(__v)?.first()?"), home);
                let step = self
                    .item_of(steps)
                    .map_or("__s".to_owned(), |step| self.build(step, "__v", home));
                format!(
                    "{{ let mut __s = {start}; for __v in {INPUT}::items({INPUT}::fields(__v)?.get(1)?)? {{ __s = {step}; }} __s }}"
                )
            }
            Recipe::Function {
                results,
                inputs,
                is_pointer,
            } => self.function(*results, inputs, *is_pointer, home),
            _ => self.build(id, "__v", home),
        }
    }

    fn function(
        &self,
        results: RecipeId,
        inputs: &[Option<String>],
        is_pointer: bool,
        home: ModuleId,
    ) -> String {
        let result = self
            .item_of(results)
            .expect("a function has at least one result");
        let build = |value: &str| match is_pointer {
            true => format!(
                "(|| {OPTION}::Some({}))()",
                self.lasting(result, value, home)
            ),
            false => format!("(|| {OPTION}::Some({}))()", self.build(result, value, home)),
        };
        // A result that cannot be built must reject the input, and not panic in the middle of the call.
        let check = format!("for __v in {INPUT}::items(__v)? {{ {}?; }}", build("__v"));
        if is_pointer {
            let inputs = inputs.iter().map(|_| "_").join(", ");
            let mut given = format!("{}.unwrap()", build("&__v"));
            if self.recipes.subjects[result.0]
                .ty
                .parts()
                .any(|part| part.head == Head::Dyn)
            {
                // The `'static` in a trait object does not shorten by itself to the input's lifetime.
                given = format!("unsafe {{ std::mem::transmute({given}) }}");
            }
            return format!(
                "{{ {check} static __SLOT: {INPUT}::Slot = {INPUT}::Slot::new(); \
                 __SLOT.fill({INPUT}::items(__v)?.first()?, __a)?; \
                 |{inputs}| {{ let (__v, __a) = (__SLOT.result(), &{INPUT}::FOREVER); {given} }} }}"
            );
        }
        let inputs = inputs
            .iter()
            .map(|ty| ty.as_ref().map_or("_".to_owned(), |ty| format!("_: {ty}")))
            .join(", ");
        format!(
            "{{ {check} let __s = {INPUT}::Script::new(__v, __a)?; move |{inputs}| {}.unwrap() }}",
            build("__s.advance()")
        )
    }

    fn item_of(&self, list: RecipeId) -> Option<RecipeId> {
        self.recipes.entries[list.0].recipe.parts().pop()
    }

    /// Builds one form of `id` from `__f`.
    fn form(&self, id: RecipeId, form: &Form) -> String {
        let home = self.recipes.subjects[id.0].home;
        let holes = form.holes.iter().enumerate();
        let arguments = holes
            .map(|(position, hole)| self.hole(hole, &format!("__f.get({position})?"), home))
            .collect_vec();
        let text = fill(form, &arguments);
        if self.is_step(id) && !form.is_chained {
            format!("{{ {text}; __s }}")
        } else {
            text
        }
    }
}

fn driver_signature() -> String {
    format!("(__f: &[{INPUT}::Value], __c: &mut {INPUT}::Call) -> {OPTION}<()>")
}

fn fill(form: &Form, arguments: &[String]) -> String {
    let pieces = pieces(form.worker_text.as_ref().unwrap_or(&form.text));
    pieces
        .map(|piece| match piece {
            Piece::Text(text) => text,
            Piece::Hole(position) => &arguments[position],
            Piece::OpenOption => "?",
            Piece::OpenResult => ".ok()?",
            Piece::Subject => "__s",
            Piece::Turbofish => &form.turbofish,
        })
        .collect()
}
