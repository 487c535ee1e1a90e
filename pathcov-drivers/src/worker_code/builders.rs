//! The code that builds each generator's type from a value.

use itertools::Itertools;
use pathcov_flow::names::ModuleId;

use super::{INPUT, OPTION, SnippetWriter, fill};
use crate::generators::{Constructor, Generator, GeneratorId, Hole, Part, closures};
use crate::types::printer::borrows;
use crate::types::{Head, Ty};

/// A constructor with more arguments than this is wide.
const WIDE: usize = 24;

impl SnippetWriter<'_> {
    /// The return type of the generator's builder, if it has one. Other generators are written in place.
    fn builder_type(&self, id: GeneratorId) -> Option<String> {
        let subject = &self.generators.requests[id.0];
        let is_shared = matches!(
            self.generators.entries[id.0].generator,
            Generator::List { .. }
                | Generator::Borrow { .. }
                | Generator::Choice(_)
                | Generator::CallSequence { .. }
        );
        let is_built = matches!(subject.part, Part::Whole | Part::Start | Part::Step);
        self.generators
            .printer(subject.home)
            .with_lifetime("'__a")
            .ty(&subject.ty)
            .filter(|_| is_shared && is_built)
    }

    pub(super) fn builder(&mut self, id: GeneratorId) {
        let Some(ty) = self.builder_type(id) else {
            return;
        };
        let generators = self.generators;
        let home = generators.requests[id.0].home;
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
        self.add(generators.key(id), home, &code);
        if let Generator::Choice(constructors) = &generators.entries[id.0].generator {
            for (position, constructor) in constructors
                .iter()
                .enumerate()
                .filter(|(_, constructor)| constructor.is_speculative)
            {
                let code = function(
                    format!("__pathcov_{}_{position}", id.0),
                    "__f",
                    format!("[{INPUT}::Value]"),
                    self.constructor(id, constructor),
                );
                self.add(generators.constructor_key(id, constructor), home, &code);
            }
        }
    }

    fn is_step(&self, id: GeneratorId) -> bool {
        self.generators.requests[id.0].part == Part::Step
    }

    /// An expression in `from` that builds `id` from the `&Value` that `value` gives.
    fn build(&self, id: GeneratorId, value: &str, from: ModuleId) -> String {
        let home = self.generators.requests[id.0].home;
        let builder = self.builder_type(id).and_then(|_| {
            self.generators
                .index
                .names
                .path_in(home, &format!("__pathcov_{}", id.0), from)
        });
        match (builder, &self.generators.entries[id.0].generator) {
            (Some(builder), _) => format!(
                "{builder}(({value}, __a{}))?",
                if self.is_step(id) { ", __s" } else { "" }
            ),
            (_, Generator::Int { name, .. }) => format!("({INPUT}::int({value})? as {name})"),
            (_, Generator::Bool) => format!("({INPUT}::int({value})? != 0)"),
            (_, Generator::Char) => format!("{INPUT}::character({value})?"),
            (_, Generator::Float { single: true }) => format!("({INPUT}::float({value})? as f32)"),
            (_, Generator::Float { single: false }) => format!("{INPUT}::float({value})?"),
            (_, Generator::Str) => format!("{INPUT}::text({value})?"),
            (_, Generator::Format) => format!("{INPUT}::Format::new({value})?"),
            _ => format!("({{ let __v = {value}; {} }})", self.body(id)),
        }
    }

    pub(super) fn hole(&self, hole: &Hole, value: &str, from: ModuleId) -> String {
        if hole.is_static {
            self.lasting(hole.generator, value, from)
        } else {
            self.build(hole.generator, value, from)
        }
    }

    /// Builds a value that outlives the execution.
    fn lasting(&self, id: GeneratorId, value: &str, from: ModuleId) -> String {
        let ty = &self.generators.requests[id.0].ty;
        if *ty == Ty::str_ref() {
            format!("{INPUT}::leak_text({value})?")
        } else if borrows(&self.generators.index.names, ty) {
            let built = self.build(id, &format!("{INPUT}::leak({value})"), from);
            format!("({{ let __a = &{INPUT}::FOREVER; {built} }})")
        } else {
            self.build(id, value, from)
        }
    }

    /// Builds a compound generator from `__v`.
    fn body(&self, id: GeneratorId) -> String {
        let home = self.generators.requests[id.0].home;
        let generator = &self.generators.entries[id.0].generator;
        match generator {
            Generator::List { item, is_array, .. } => {
                let built = item.map_or(format!("{OPTION}::None"), |item| {
                    format!("{OPTION}::Some({})", self.build(item, "__v", home))
                });
                format!(
                    "{INPUT}::{}(__v, |__v| {built})?",
                    if *is_array { "array" } else { "list" }
                )
            }
            &Generator::Borrow {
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
            Generator::Choice(constructors) => {
                let is_shared = self.builder_type(id).is_some();
                let subject = if self.is_step(id) { ", __s" } else { "" };
                let arm = |(position, constructor): (usize, &Constructor)| match constructor
                    .is_speculative
                    && is_shared
                {
                    true => format!(
                        "{position} => __pathcov_{}_{position}((__f, __a{subject}))?,",
                        id.0
                    ),
                    false => format!("{position} => {},", self.constructor(id, constructor)),
                };
                let parts = match generator.wrapper() {
                    Some(_) => "(0, std::slice::from_ref(__v))".to_owned(),
                    None => format!("{INPUT}::variant(__v)?"),
                };
                let arms = constructors.iter().enumerate().map(arm).join(" ");
                format!(
                    "{{ let (__i, __f) = {parts}; match __i {{ {arms} _ => return {OPTION}::None }} }}"
                )
            }
            &Generator::CallSequence { start, steps } => {
                let start = self.build(start, &format!("{INPUT}::fields(__v)?.first()?"), home);
                let step = self
                    .item_of(steps)
                    .map_or("__s".to_owned(), |step| self.build(step, "__v", home));
                format!(
                    "{{ let mut __s = {start}; for __v in {INPUT}::items({INPUT}::fields(__v)?.get(1)?)? {{ __s = {step}; }} __s }}"
                )
            }
            Generator::Function {
                results,
                inputs,
                is_pointer,
                panics,
            } => self.function(*results, inputs, *is_pointer, *panics, home),
            &Generator::Answers { results } => {
                let result = self.item_of(results).expect("a method has an answer");
                let built = self.lasting(result, "__v", home);
                let ty = &self.generators.requests[result.0].ty;
                let is_plain =
                    |part: &Ty| matches!(part.head, Head::Ref | Head::Slice | Head::Primitive(_));
                let new = if ty.parts().all(is_plain) {
                    "shared"
                } else {
                    "new"
                };
                format!(
                    "{INPUT}::Answers::{new}(__v, |__v| {{ let __a = &{INPUT}::FOREVER; {OPTION}::Some({built}) }})?"
                )
            }
            _ => self.build(id, "__v", home),
        }
    }

    fn function(
        &self,
        results: GeneratorId,
        inputs: &[Option<String>],
        is_pointer: bool,
        panics: bool,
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
            if self.generators.requests[result.0]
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
        let question = closures::question(inputs).filter(|_| !panics);
        let inputs = inputs.iter().enumerate().map(|(at, ty)| {
            let name = question.as_ref().map_or("_", |it| it.names[at]);
            ty.as_ref()
                .map_or("_".to_owned(), |ty| format!("{name}: {ty}"))
        });
        let next = match &question {
            _ if panics => "__s.advance_or_panic()".to_owned(),
            Some(question) => format!("__s.answer({})", question.sides[0]),
            None => "__s.advance()".to_owned(),
        };
        format!(
            "{{ {check} let __s = {INPUT}::Script::new(__v, __a)?; move |{}| {{ let __v = {next}; {}.unwrap() }} }}",
            inputs.format(", "),
            build("__v")
        )
    }

    fn item_of(&self, list: GeneratorId) -> Option<GeneratorId> {
        self.generators.entries[list.0].generator.parts().pop()
    }

    /// For a wide constructor, the statements that build its `arguments` beforehand in groups, each of which
    /// is replaced by its result. One that needs its expected type stays in place.
    fn keep_parts(&self, constructor: &Constructor, arguments: &mut [String]) -> Option<String> {
        (arguments.len() > WIDE).then(|| {
            let parts = constructor.holes.iter().zip(arguments).enumerate();
            let typed = parts.filter(|(_, (hole, _))| {
                let is_leaf = self.generators.entries[hole.generator.0]
                    .generator
                    .parts()
                    .is_empty();
                is_leaf || self.builder_type(hole.generator).is_some()
            });
            let (mut kept, mut taken) = (String::new(), String::new());
            for (group, parts) in typed.chunks(WIDE).into_iter().enumerate() {
                let built = parts.enumerate().map(|(at, (_, (_, argument)))| {
                    std::mem::replace(argument, format!("__p{group}.{at}")) + ", "
                });
                let built: String = built.collect();
                kept +=
                    &format!("let __p{group} = __a.keep_parts(|| {OPTION}::Some(({built})))?; ");
                taken += &format!("let __p{group} = {INPUT}::take_parts(__p{group}); ");
            }
            kept + &taken
        })
    }

    /// Builds one constructor of `id` from `__f`.
    fn constructor(&self, id: GeneratorId, constructor: &Constructor) -> String {
        let home = self.generators.requests[id.0].home;
        let holes = constructor.holes.iter().enumerate();
        let mut arguments = holes
            .map(|(position, hole)| self.hole(hole, &format!("__f.get({position})?"), home))
            .collect_vec();
        let text = match self.keep_parts(constructor, &mut arguments) {
            Some(kept) => format!("{{ {kept} {} }}", fill(constructor, &arguments)),
            None => fill(constructor, &arguments),
        };
        let origin = match constructor {
            Constructor {
                is_contrived: true, ..
            } => Some("Contrived"),
            Constructor {
                is_private: true, ..
            } => Some("Private"),
            _ => None,
        };
        let note = origin.map(|origin| format!("{INPUT}::Origin::{origin}.note(); "));
        match note {
            _ if self.is_step(id) && !constructor.is_chained => {
                format!("{{ {}{text}; __s }}", note.unwrap_or_default())
            }
            Some(note) => format!("{{ {note}{text} }}"),
            None => text,
        }
    }
}
