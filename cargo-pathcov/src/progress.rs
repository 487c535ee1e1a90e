//! Says on standard error what is taking time: live on a terminal, and seldom in a pipe.

use std::collections::BTreeMap;
use std::io::IsTerminal;
use std::sync::LazyLock;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use anyhow::Result;
use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use rayon::prelude::*;

/// How long a log may stay silent.
const HEARTBEAT: Duration = Duration::from_secs(15);

/// Crates are measured side by side, and each has a line.
static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

pub fn is_live() -> bool {
    std::io::stderr().is_terminal()
}

/// One line in cargo's style.
pub fn status(verb: &str, rest: &str) {
    let style = anstyle::AnsiColor::Green.on_default().bold();
    anstream::eprintln!("{style}{verb:>12}{style:#} {rest}");
}

/// A piece of work that is shown until this is dropped.
pub struct Stage {
    bar: ProgressBar,
    _heartbeat: mpsc::Sender<()>,
}

impl Stage {
    pub fn start(verb: &'static str, subject: &str) -> Stage {
        Stage::with_steps(verb, subject, 0)
    }

    /// `steps` is 0 if it is not known.
    fn with_steps(verb: &'static str, subject: &str, steps: usize) -> Stage {
        let count = if steps > 0 {
            " [{bar:25}] {pos}/{len}"
        } else {
            ""
        };
        let template = format!("{{prefix:>12.cyan.bold}} {{msg}}{count} {{elapsed}}");
        let style = ProgressStyle::with_template(&template).expect("the template is valid");
        let bar = ProgressBar::new(steps as u64).with_style(style.progress_chars("=> "));
        let bar = BARS
            .add(bar)
            .with_prefix(verb)
            .with_message(subject.to_owned());
        let (sender, stopped) = mpsc::channel();
        if is_live() {
            bar.enable_steady_tick(Duration::from_millis(200));
        } else {
            let bar = bar.clone();
            std::thread::spawn(move || {
                while stopped.recv_timeout(HEARTBEAT) == Err(RecvTimeoutError::Timeout) {
                    let count = if steps > 0 {
                        format!(" {}/{steps}", bar.position())
                    } else {
                        String::new()
                    };
                    status(verb, &format!("{}{count}", bar.message()));
                }
            });
        }
        Stage {
            bar,
            _heartbeat: sender,
        }
    }
}

/// Does `jobs` on all threads, as a stage of their own, and gives the results in their order.
pub fn in_parallel<J: Send, R: Send>(
    verb: &'static str,
    subject: &str,
    jobs: Vec<J>,
    work: impl Fn(J) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let stage = Stage::with_steps(verb, subject, jobs.len());
    // One at a time from a queue, since their costs differ by orders of magnitude.
    let results = jobs
        .into_iter()
        .enumerate()
        .par_bridge()
        .map(|(index, job)| {
            let result = work(job)?;
            stage.bar.inc(1);
            Ok((index, result))
        });
    let results: BTreeMap<usize, R> = results.collect::<Result<_>>()?;
    Ok(results.into_values().collect())
}

impl Drop for Stage {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
        BARS.remove(&self.bar);
    }
}
