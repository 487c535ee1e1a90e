//! Writes the worker's code: a builder for each generator, a function for each driver, and their table.
//!
//! In it, `__v` is the value at hand, `__f` its fields, `__a` the arena and `__s` a step's subject.

mod builders;

use std::collections::BTreeSet;

use itertools::Itertools;
use pathcov_flow::RUNTIME;
use pathcov_flow::names::{ModuleId, ROOT};
use pathcov_flow::source::FileId;
use pathcov_fuzzer::input::Role;

use crate::driver::Driver;
use crate::generators::observations::{Variant, View};
use crate::generators::{Constructor, Generator, GeneratorId, Generators, Hole, Position, closure};
use crate::paths::PathShortener;
use crate::template::{Piece, pieces};
use crate::types::{Head, fakes, support_items};

const OPTION: &str = "std::option::Option";
/// The runtime's `input` module, until [`PathShortener::for_mirror`] replaces it.
const INPUT: &str = "__pathcov_input";

/// Generated items, on one line, to insert into the mirror of a file.
pub struct Snippet {
    /// Stable between plans. If rustc rejects the code, plan again with this key left out.
    pub key: String,
    pub file: FileId,
    pub at: usize,
    pub code: String,
}

/// The `fallbacks` are compiled but never called, so that one run of rustc reports all rejections.
pub fn snippets(
    generators: &Generators,
    drivers: &[&Driver],
    fallbacks: &[&Driver],
) -> Vec<Snippet> {
    let mut shortener = PathShortener::for_mirror();
    shortener.shorten(INPUT.into(), format!("{RUNTIME}::input"));
    let mut writer = SnippetWriter {
        generators,
        shortener,
        snippets: Vec::new(),
    };
    for id in closure(
        &generators.entries,
        drivers
            .iter()
            .chain(fallbacks)
            .flat_map(|driver| driver.call.parts()),
    ) {
        writer.builder(id);
    }
    for (number, driver) in drivers.iter().chain(fallbacks).enumerate() {
        writer.driver(number, driver, number < drivers.len());
    }
    writer.fakes();
    writer.table(drivers.len());
    writer.snippets
}

struct SnippetWriter<'r> {
    generators: &'r Generators<'r>,
    shortener: PathShortener,
    snippets: Vec<Snippet>,
}

impl SnippetWriter<'_> {
    fn add(&mut self, key: String, module: ModuleId, code: &str) {
        let source = self.generators.index.names.module(module).source;
        let code = self.shortener.apply(code);
        self.snippets.push(Snippet {
            key,
            file: source.file,
            at: source.insert_at,
            code,
        });
    }

    /// Declares the fakes and support items that the code so far names.
    fn fakes(&mut self) {
        let named = self
            .snippets
            .iter()
            .flat_map(|snippet| fakes::named_in(&snippet.code));
        let named: BTreeSet<String> = named.map(str::to_owned).collect();
        for fake in self.generators.index.fakes.iter() {
            if named.contains(&fake.path) && !self.generators.is_rejected(&fake.path) {
                let declaration = fake.declaration.replacen("struct crate::", "struct ", 1);
                self.add(fake.path.clone(), ROOT, &declaration);
            }
        }
        for path in named {
            if let Some(item) = support_items::for_worker(&path)
                && !self.generators.is_rejected(&path)
            {
                self.add(path, ROOT, &item);
            }
        }
    }

    /// The table names drivers by exported symbols, since the root cannot see into private modules.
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
        let (locals, arguments) = self.locals(driver);
        let call = observed_call(driver, &locals, &arguments);
        let export = if is_in_table {
            format!("#[unsafe(export_name = \"__pathcov_driver_{number}\")] ")
        } else {
            String::new()
        };
        let mut body = format!("{call}{OPTION}::Some(())");
        if let Some(runtime) = driver.runtime {
            body = format!(
                "let __rt = {INPUT}::build_runtime(|| {}); let __entered = __rt.enter(); \
                 {INPUT}::with_runtime(&|__task| __rt.block_on(__task), || {{ {body} }})",
                runtime.source()
            );
        }
        let code = format!(
            "{export}fn __pathcov_driver_{number}{} {{ {body} }}",
            driver_signature()
        );
        self.add(driver.key.clone(), driver.module, &code);
    }

    /// The statements that build a local for each hole, and the argument that each becomes.
    fn locals(&self, driver: &Driver) -> (String, Vec<String>) {
        let values = (0..driver.call.holes.len()).map(|position| format!("__f{position}, "));
        let values: String = values.collect();
        let mut body = format!("let [{values}..] = __f else {{ return {OPTION}::None }}; ");
        let mut arguments = Vec::new();
        for (position, hole) in driver.call.holes.iter().enumerate() {
            let (generator, argument) = self.argument(hole, &format!("__{position}"));
            let owned = Hole {
                generator,
                ..hole.clone()
            };
            let built = self.hole(&owned, &format!("__f{position}"), driver.module);
            // rustc's `unused_parens` lint copies the file up to each hit, which is quadratic.
            let built =
                (built.strip_prefix('(').and_then(|it| it.strip_suffix(')'))).unwrap_or(&built);
            let ty = &self.generators.requests[generator.0].ty;
            let is_pointer = ty.head == Head::FnPointer;
            let annotation = self
                .generators
                .printer(driver.module)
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
        (body, arguments)
    }

    /// A reference is lent from a local, without the arena. Gives the local's generator and the argument.
    fn argument(&self, hole: &Hole, local: &str) -> (GeneratorId, String) {
        match self.generators.entries[hole.generator.0].generator {
            Generator::Borrow {
                owner,
                is_mutable,
                is_slice,
            } if !hole.is_static => {
                let place = format!("{local}{}", if is_slice { "[..]" } else { "" });
                let borrow = if is_mutable { "&mut " } else { "&" };
                (
                    owner,
                    if hole.place == Position::Receiver {
                        place
                    } else {
                        format!("{borrow}{place}")
                    },
                )
            }
            _ => (hole.generator, local.to_owned()),
        }
    }
}

/// The statements that build the `locals`, make the call, and observe what it returned and changed.
fn observed_call(driver: &Driver, locals: &str, arguments: &[String]) -> String {
    let mut call = fill(&driver.call, arguments);
    let mut body = format!("{locals}__c.started = true; ");
    match &driver.formatting {
        Some(formatting) if formatting.is_lent => {
            let format = format!("{INPUT}::Format::new(__f.get({})?)?", formatting.hole);
            let start = std::mem::take(&mut body);
            call = format!("{format}.lend(|| {{ {start}let __r = {call}; {OPTION}::Some(__r) }})?");
        }
        Some(formatting) => call = format!("__{}.run(|__w| {call})", formatting.hole),
        None => {}
    }
    let observe = |views: &[View], subject: &str| {
        let statement = |(position, view): (usize, &View)| {
            let role = match position {
                _ if driver.formatting.is_some() => Role::Formatted,
                1.. if views[0].is_whole() => Role::Fallback,
                _ => Role::Compared,
            };
            format!(
                "__c.observe({INPUT}::Role::{role:?}, || {{ {} }}); ",
                showing(view, subject)
            )
        };
        views.iter().enumerate().map(statement).join("")
    };
    body += &format!("use {RUNTIME}::input::{{ShowDebug, ShowNothing}}; ");
    // A `match` keeps the call's temporaries alive while its result is looked at.
    let mut changed = driver.changed.iter().flat_map(|(_, views)| views);
    let (binding, failed) = match changed.any(|it| it.needs_success) {
        true => ("let __failed = ", "__r.is_err()"),
        false => ("", ""),
    };
    body += &format!(
        "{binding}match {call} {{ __r => {{ std::hint::black_box(&__r); {}{failed} }} }}; ",
        observe(&driver.returned, "__r")
    );
    body.extend(
        driver
            .changed
            .iter()
            .map(|(position, views)| observe(views, &format!("__{position}"))),
    );
    body
}

/// The body of a closure that gives the text of `view` of the local `subject`.
fn showing(view: &View, subject: &str) -> String {
    let code = |template: &str, value: &str| -> String {
        let piece = |piece| match piece {
            Piece::Text(text) => text.to_owned(),
            Piece::Hole(position) => format!("__{position}"),
            _ => value.to_owned(),
        };
        pieces(template).map(piece).collect()
    };
    let show = |value| {
        format!(
            "(&{INPUT}::Show(&{})).__pathcov_show()",
            code(&view.observed(), value)
        )
    };
    let leave = format!("{{ return {OPTION}::None }}");
    let mut body = String::new();
    if view.needs_success {
        body += &format!("if __failed {leave} ");
    }
    if view.is_final {
        return format!(
            "{body}std::panic::catch_unwind(std::panic::AssertUnwindSafe(move || \
             {{ let mut __p = {subject}; let __t = {}; __t }})).ok()?",
            show("__p")
        );
    }
    body += &format!("let __p = &{subject}; ");
    for Variant { path, .. } in &view.within {
        body += &format!("let {path}(__p) = __p else {leave}; ");
    }
    if let Some(condition) = &view.only_if {
        body += &format!("if !({}) {leave} ", code(condition, "(*__p)"));
    }
    body + &show("(*__p)")
}

fn driver_signature() -> String {
    format!("(__f: &[{INPUT}::Value], __c: &mut {INPUT}::Call) -> {OPTION}<()>")
}

fn fill(constructor: &Constructor, arguments: &[String]) -> String {
    let worker_text = constructor.worker_text.as_ref();
    pieces(worker_text.unwrap_or(&constructor.text))
        .map(|piece| match piece {
            Piece::Text(text) => text,
            Piece::Hole(position) => &arguments[position],
            Piece::OpenOption => "?",
            Piece::OpenResult => ".ok()?",
            Piece::Current => "__s",
            Piece::Turbofish => &constructor.turbofish,
        })
        .collect()
}
