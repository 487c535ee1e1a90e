//! Sends a report to the files and streams that the flags name.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use pathcov_report::{Format, Report};

use crate::cli::Flags;
use crate::failure::{Gate, usage};

/// Each format with its file; `None` is standard output.
pub struct Outputs(Vec<(Format, Option<PathBuf>)>);

impl Outputs {
    /// Pairs formats with files in order, before any work is done that a mistake would waste.
    pub fn new(flags: &Flags) -> Result<Outputs> {
        let mut formats = if flags.format.is_empty() {
            vec![Format::Text]
        } else {
            flags.format.clone()
        };
        let mut files: Vec<_> = flags
            .output
            .iter()
            .map(|file| (file != Path::new("-")).then(|| file.clone()))
            .collect();
        if formats.len() == files.len() + 1 {
            // The one without a file is the one for people, if that is among them.
            let printed = formats
                .iter()
                .position(|format| matches!(format, Format::Text | Format::Github));
            files.insert(printed.unwrap_or(files.len()), None);
        }
        if formats.len() != files.len() || files.iter().filter(|file| file.is_none()).count() > 1 {
            return Err(usage!(
                "give each `--format` an `--output`; only one can go to standard output"
            ));
        }
        for file in files.iter().flatten() {
            if file.is_dir()
                || file
                    .parent()
                    .is_some_and(|folder| folder != Path::new("") && !folder.is_dir())
            {
                return Err(usage!(
                    "cannot write the report to {}: that is a folder, or is in none",
                    file.display()
                ));
            }
            if file
                .extension()
                .is_some_and(|ending| ending == "rs" || ending == "toml")
            {
                return Err(usage!("will not write the report over {}", file.display()));
            }
        }
        if !files.contains(&None) {
            formats.push(Format::Text);
            files.push(None);
        }
        Ok(Outputs(formats.into_iter().zip(files).collect()))
    }

    /// Writes what `render` gives for each format.
    pub fn write(&self, render: impl Fn(Format) -> Result<String>) -> Result<()> {
        for (format, file) in &self.0 {
            let text = render(*format)?;
            let plain = || {
                if *format == Format::Text {
                    anstream::adapter::strip_str(&text).to_string()
                } else {
                    text.clone()
                }
            };
            match file {
                // A stream may be a log that already has lines.
                Some(file)
                    if file.starts_with("/dev/fd")
                        || file.starts_with("/proc")
                        || file.parent() == Some(Path::new("/dev")) =>
                {
                    fs_err::OpenOptions::new()
                        .append(true)
                        .open(file)?
                        .write_all(plain().as_bytes())?;
                }
                // A device or a pipe cannot be replaced.
                Some(file) if file.exists() && !file.is_file() => fs_err::write(file, plain())?,
                Some(file) => crate::files::write_atomically(file, plain().as_bytes())
                    .map_err(|error| usage!("{error:#}"))?,
                None => print(&text)?,
            }
        }
        Ok(())
    }

    /// Writes `report` and gives its verdict.
    pub fn deliver(&self, report: &Report) -> Result<Gate> {
        self.write(|format| Ok(format.render(report)))?;
        let is_asked_for = self.0.iter().any(|(format, _)| *format == Format::Github);
        if std::env::var("GITHUB_ACTIONS").as_deref() == Ok("true") && !is_asked_for {
            // The runner reads both streams, and standard output may be holding JSON.
            anstream::eprint!("{}", Format::Github.render(report));
        }
        Ok(if report.passes() {
            Gate::Passed
        } else {
            Gate::Failed
        })
    }
}

/// Prints `text`, with its colours only where they are wanted. A reader may stop early.
pub fn print(text: &str) -> Result<()> {
    match anstream::stdout().lock().write_all(text.as_bytes()) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}
