//! By default, `write` chooses inputs whose tests notice a fault.

use crate::support::{Project, run};

const DISCOUNT: &str = "\
pub fn discount(cents: u32, gold: bool, coupon: u8) -> u64 {
    let mut percent = u64::from(coupon);
    if gold { percent += 10; }
    if percent > 50 { percent = 50; }
    u64::from(cents) * percent / 100
}
";

/// The smallest input with `month == 2` fails, and more calls of `draw` kill more mutants.
const OTHERS: &str = "\
pub fn day_of_year(month: u8, day: u8) -> Option<u8> {
    let before = if month == 2 { 31 } else { 0 };
    if day == 0 { return None; }
    Some(before + day % 32)
}
pub struct Dice(u8);
impl Dice {
    pub fn new(seed: u8) -> Dice { Dice(seed) }
    pub fn draw(&mut self) -> u8 { self.0 = self.0.wrapping_mul(5) ^ 1; self.0 % 6 + 2 }
}
#[derive(Debug, PartialEq)]
pub struct Stray(pub u8);
pub fn shout(text: &[u8; 3], out: &mut Vec<u8>) -> Result<(), Stray> {
    out.push(0);
    if text[1] == b'%' { return Err(Stray(text[1])); }
    if out.len() + 1 > 3 {
        // Only the last shout is kept
        out.clear();
    }
    out.extend(text.to_ascii_uppercase());
    Ok(())
}
";

#[test]
fn one_case_for_each_path_notices_each_seeded_fault() {
    let project = Project::library(DISCOUNT);
    project.append("src/lib.rs", "pub mod others;\n");
    project.write("src/others.rs", OTHERS);
    let write = || run(&mut project.verbatim(&["write", "--all-functions"])).exits(0);
    write().says("no gap is left");
    let written = project.read("src/lib.rs");
    assert_eq!(written.matches("assert_eq!").count(), 3, "{written}");
    assert!(!written.contains(", 0);"), "{written}");
    let others = project.read("src/others.rs");
    assert_eq!(others.matches(", None);").count(), 1, "{others}");
    assert!(!others.contains(".draw();"), "{others}");
    // Nothing is asserted of a buffer after an error.
    assert!(others.contains("Err(Stray(b'%')));\n    }"), "{others}");
    assert!(
        others.contains("// Only the last shout is kept\n"),
        "{others}"
    );
    write();
    assert_eq!(project.read("src/lib.rs"), written);

    for (right, wrong) in [
        ("u64::from(cents) * percent / 100", "0"),
        ("percent += 10", "percent += 11"),
        ("if gold {", "if false {"),
        ("percent = 50;", "percent = 49;"),
        ("* percent", "+ percent"),
        ("/ 100", "/ 101"),
    ] {
        project.write("src/lib.rs", written.replacen(right, wrong, 1));
        project
            .cargo(&["test", "--lib"])
            .says("test result: FAILED");
    }
}
