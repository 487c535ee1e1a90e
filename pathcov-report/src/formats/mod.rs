//! Every format that a report is rendered in, and its name on the command line.

mod dot;
mod github;
mod html;
pub mod json;
mod junit;
mod lcov;
mod markdown;
pub mod terminal;

use std::str::FromStr;

use crate::Report;

/// A way to render a [`Report`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// For a terminal, with ANSI colours.
    Text,
    Json,
    Html,
    Lcov,
    Junit,
    Markdown,
    Dot,
    /// Workflow commands that GitHub Actions shows as annotations.
    Github,
}

#[derive(Debug, thiserror::Error)]
#[error("unknown format {0:?}; the formats are {names}", names = Format::NAMES.join(", "))]
pub struct UnknownFormat(String);

impl Format {
    /// In the order of [`Format::NAMES`].
    pub const ALL: [Format; 8] = [
        Format::Text,
        Format::Json,
        Format::Html,
        Format::Lcov,
        Format::Junit,
        Format::Markdown,
        Format::Dot,
        Format::Github,
    ];

    pub const NAMES: &[&str] = &[
        "text", "json", "html", "lcov", "junit", "markdown", "dot", "github",
    ];

    pub fn render(self, report: &Report) -> String {
        match self {
            Format::Text => terminal::render(report),
            Format::Json => json::render(report),
            Format::Html => html::render(report),
            Format::Lcov => lcov::render(report),
            Format::Junit => junit::render(report),
            Format::Markdown => markdown::render(report),
            Format::Dot => dot::render(report),
            Format::Github => github::render(report),
        }
    }
}

impl FromStr for Format {
    type Err = UnknownFormat;

    fn from_str(name: &str) -> Result<Self, UnknownFormat> {
        let index = Format::NAMES.iter().position(|known| *known == name);
        index
            .map(|index| Format::ALL[index])
            .ok_or_else(|| UnknownFormat(name.to_owned()))
    }
}
