//! Asks a module about each symbol that it declares with a given prefix, and times the answers.
//!
//! `cargo run --release -p pathcov-solver --example ask -- proof.ll broken.`

use std::time::Instant;

use pathcov_solver::{DEFAULT_CONFLICTS, Module};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, path, prefix] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: ask FILE.ll PREFIX".into());
    };
    let text = std::fs::read_to_string(path)?;
    let start = Instant::now();
    let module = Module::parse(&text);
    println!("{:>6} ms  indexed", start.elapsed().as_millis());
    let declarations = text.lines().filter(|line| line.starts_with("declare "));
    let symbols = declarations.filter_map(|line| line.split(['@', '(']).nth(1));
    for symbol in symbols.map(|symbol| symbol.trim_matches('"')) {
        if symbol.starts_with(prefix) {
            let start = Instant::now();
            let answer = module.can_call(symbol, DEFAULT_CONFLICTS);
            println!(
                "{:>6} ms  {symbol}: {answer:?}",
                start.elapsed().as_millis()
            );
        }
    }
    Ok(())
}
