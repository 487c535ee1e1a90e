//! Runs a command that runs the user's tests, which start processes of their own.

use std::collections::BTreeSet;
use std::io::{self, BufRead, BufReader, Write};
use std::process::{Child, Command, ExitStatus};

use once_cell::sync::OnceCell;
use signal_hook::consts::SIGTERM;
use signal_hook::iterator::Signals;

/// Follows the command's output. A process that a test leaves running keeps the pipe from ending.
const END: &[u8] = b"\0pathcov: end of output\0\n";

/// Hands `each` line of standard output over as it comes, until `command` itself has ended.
/// With `takes_errors`, those of standard error too.
pub fn run_tests(
    mut command: Command,
    takes_errors: bool,
    mut each: impl FnMut(&[u8]),
) -> io::Result<ExitStatus> {
    end_descendants_on_sigterm()?;
    let (reader, mut writer) = io::pipe()?;
    if takes_errors {
        command.stderr(writer.try_clone()?);
    }
    let mut child = command.stdout(writer.try_clone()?).spawn()?;
    let waiter = std::thread::spawn(move || {
        let status = child.wait();
        writer.write_all(END).and(status)
    });
    let (mut output, mut line) = (BufReader::new(reader), Vec::new());
    while output.read_until(b'\n', &mut line)? > 0 && !line.ends_with(END) {
        each(&line);
        line.clear();
    }
    each(line.strip_suffix(END).unwrap_or(&line));
    waiter.join().expect("waiting does not panic")
}

/// cargo passes no signal on to a test. A process group of their own would reach the tests, but
/// would cut them off from the terminal and its Ctrl-C.
fn end_descendants_on_sigterm() -> io::Result<()> {
    static WATCHER: OnceCell<()> = OnceCell::new();
    let watch = || {
        let mut signals = Signals::new([SIGTERM])?;
        std::thread::spawn(move || {
            signals.forever().next();
            end_descendants();
            signal_hook::low_level::emulate_default_handler(SIGTERM)
        });
        Ok(())
    };
    WATCHER.get_or_try_init(watch).copied()
}

pub(super) fn end_descendants() {
    end_descendants_of(std::process::id());
}

/// Ends `child` and all that it has started, which a kill of it alone would leave running.
pub fn end_tree(child: &mut Child) -> io::Result<()> {
    end_descendants_of(child.id());
    child.kill()
}

fn end_descendants_of(root: u32) {
    for process in stop_descendants(root).into_iter().rev() {
        send(process, libc::SIGKILL);
    }
}

/// Stops them, so that none can start another or be orphaned meanwhile. Parents come first.
fn stop_descendants(root: u32) -> Vec<i32> {
    let (mut known, mut stopped) = (BTreeSet::from([root as i32]), Vec::new());
    loop {
        let before = stopped.len();
        for (process, parent) in processes().unwrap_or_default() {
            if known.contains(&parent) && known.insert(process) && send(process, libc::SIGSTOP) {
                stopped.push(process);
            }
        }
        if stopped.len() == before {
            return stopped;
        }
    }
}

fn send(process: i32, signal: i32) -> bool {
    // SAFETY: it takes no pointer.
    unsafe { libc::kill(process, signal) == 0 }
}

/// The id of each process, and of its parent.
fn processes() -> io::Result<Vec<(i32, i32)>> {
    if super::is_portable() {
        let table = Command::new("ps")
            .args(["-A", "-o", "pid=", "-o", "ppid="])
            .output()?;
        let pair = |line: &str| {
            let (process, parent) = line.trim().split_once(' ')?;
            Some((process.parse().ok()?, parent.trim().parse().ok()?))
        };
        return Ok(String::from_utf8_lossy(&table.stdout)
            .lines()
            .filter_map(pair)
            .collect());
    }
    let pair = |entry: std::fs::DirEntry| {
        let process = entry.file_name().to_str()?.parse().ok()?;
        let status = std::fs::read(entry.path().join("status")).ok()?;
        let status = String::from_utf8_lossy(&status);
        let parent = status.lines().find_map(|line| line.strip_prefix("PPid:"))?;
        Some((process, parent.trim().parse().ok()?))
    };
    Ok(std::fs::read_dir("/proc")?
        .flatten()
        .filter_map(pair)
        .collect())
}

#[cfg(test)]
mod tests {
    use std::io::Read;
    use std::process::Stdio;

    use super::*;

    #[test]
    fn a_grandchild_ends_with_its_parent() {
        let mut shell = Command::new("sh");
        shell.args(["-c", "(echo started; sleep 60; echo survived) & wait"]);
        let mut child = shell.stdout(Stdio::piped()).spawn().unwrap();
        let (mut output, mut text) = (BufReader::new(child.stdout.take().unwrap()), String::new());
        output.read_line(&mut text).unwrap();
        end_tree(&mut child).unwrap();
        child.wait().unwrap();
        output.read_to_string(&mut text).unwrap();
        assert_eq!(text, "started\n");
    }
}
