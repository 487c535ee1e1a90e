//! One thing that the worker observes of a value, and that a test then asserts.

use itertools::Itertools;

use crate::generators::GeneratorId;

/// In a template, the value that is looked at.
pub const WHOLE: &str = "$@";

#[derive(Clone, Debug)]
pub struct View {
    /// The variants around the value, the outermost first. In any other, the view shows nothing.
    pub within: Vec<Variant>,
    /// An expression of the value.
    pub template: String,
    pub check: Check,
    /// The private field that it reads.
    pub private_field: Option<String>,
    /// It is the text of a struct's own `Debug` impl, which is written for its author.
    pub is_own_debug: bool,
    /// The template of a field whose view this makes needless.
    pub stands_for: Option<String>,
    /// A template that must be true, or the view shows nothing.
    pub only_if: Option<String>,
    /// It shows nothing after the call has given an `Err`, which leaves the value unspecified.
    pub needs_success: bool,
    /// It uses the value up, so it is the only one. It shows nothing if it panics.
    pub is_final: bool,
    /// It calls a method that takes `&mut self`.
    pub needs_mut: bool,
}

/// A variant of `Option` or `Result` that holds a value.
#[derive(Clone, Copy, Debug)]
pub struct Variant {
    pub path: &'static str,
    /// The calls that take the value out.
    pub opening: &'static str,
}

/// What is asserted of a view's expression.
#[derive(Clone, Debug)]
pub enum Check {
    /// Its `Debug` text.
    Text,
    /// That it equals the value which this generator reads from that text.
    Equal(GeneratorId),
    /// That it matches that value as a pattern.
    Pattern(GeneratorId),
    /// Which of these patterns it matches first.
    Matched(Vec<String>),
    /// Its `Display` text.
    Displayed,
    /// That it is a `Duration` of so many nanoseconds.
    Duration,
    /// That it is a `SystemTime` so many nanoseconds after the epoch.
    Time,
    /// Whether it differs from this expression.
    Differs(&'static str),
    /// That it is no less than what this template gives, in which `$1` is an argument of the call.
    AtLeast(String),
}

impl View {
    pub fn new(template: &str, check: Check) -> View {
        View {
            within: Vec::new(),
            template: template.to_owned(),
            check,
            private_field: None,
            is_own_debug: false,
            stands_for: None,
            only_if: None,
            needs_success: false,
            is_final: false,
            needs_mut: false,
        }
    }

    pub fn whole() -> View {
        View::new(WHOLE, Check::Text)
    }

    /// The same view of `part`, which is a template for a part of a larger value.
    pub fn of(self, part: &str) -> View {
        // A `.` dereferences by itself.
        let receiver = format!("{}.", part.trim_start_matches('*'));
        let moved = |template: &str| {
            (template.split("$@."))
                .map(|piece| piece.replace(WHOLE, part))
                .join(&receiver)
        };
        View {
            template: moved(&self.template),
            only_if: self.only_if.as_deref().map(moved),
            ..self
        }
    }

    /// The template of what the worker shows.
    pub fn observed(&self) -> String {
        let template = &self.template;
        match &self.check {
            Check::Text | Check::Equal(_) | Check::Pattern(_) => template.clone(),
            Check::Displayed => format!("std::format!(\"{{}}\", {template})"),
            Check::Duration => format!("({template}).as_nanos()"),
            Check::Time => format!(
                "({template}).duration_since(std::time::UNIX_EPOCH)\
                 .map_or_else(|it| -(it.duration().as_nanos() as i128), |it| it.as_nanos() as i128)"
            ),
            Check::Differs(other) => format!("({template} != {other})"),
            Check::AtLeast(least) => format!("({least})"),
            Check::Matched(patterns) => {
                let arms = patterns.iter().enumerate();
                // The search for telling inputs knows a failure by its `Err`.
                let arms = arms.map(|(position, pattern)| {
                    let is_failure =
                        pattern.ends_with("::Err(_)") || pattern.ends_with("Option::None");
                    let variant = if is_failure { "Err" } else { "Ok" };
                    format!("{pattern} => std::result::Result::{variant}({position}),")
                });
                let other = "std::result::Result::<i32, i32>::Ok(-1)";
                format!(
                    "(match &{template} {{ {} _ => {other} }})",
                    arms.format(" ")
                )
            }
        }
    }

    pub fn is_whole(&self) -> bool {
        self.within.is_empty()
            && self.template == WHOLE
            && !matches!(self.check, Check::Matched(_) | Check::Displayed)
    }

    /// The pattern that the worker's `text` says the value matches.
    pub fn pattern(&self, text: &str) -> Option<&str> {
        let Check::Matched(patterns) = &self.check else {
            return None;
        };
        let position = text.split(['(', ')']).nth(1)?.parse::<usize>().ok()?;
        patterns.get(position).map(String::as_str)
    }

    /// What the worker's `text` says of the whole value, as a `Debug` text with `_` for the rest.
    pub fn summary(&self, text: &str) -> String {
        let is_error = self.within.iter().any(|it| it.path.ends_with("Err"));
        let inside = match &self.check {
            _ if self.template != WHOLE && !is_error => "_",
            Check::Matched(_) => self.pattern(text).unwrap_or("_"),
            Check::Duration | Check::Time | Check::Differs(_) | Check::AtLeast(_) => "_",
            _ => text,
        };
        (self.within.iter()).rfold(inside.to_owned(), |it, variant| {
            format!("{}({it})", variant.path)
        })
    }

    /// Whether code outside the crate could make it, and learn more than a variant or a size.
    pub fn shows_content(&self) -> bool {
        let is_size = [".len()", ".is_empty()"]
            .iter()
            .any(|it| self.template.ends_with(it));
        self.private_field.is_none() && !self.is_match() && !is_size
    }

    /// Whether it tells only the variant.
    pub fn is_match(&self) -> bool {
        matches!(self.check, Check::Matched(_))
    }
}
