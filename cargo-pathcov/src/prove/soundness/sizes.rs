//! rustc and std tell LLVM how long a slice can be, from the size of its items. But a stand-in may
//! give an item a size that another type does not: `Option<T>` takes a byte, and none if `T` has no
//! values. So no instance with a stand-in keeps such a limit, nor a promise of how far a pointer reaches.

use std::collections::HashSet;

use crate::prove::ir::{Assignment, Function, Line, Module, names_in, remove_all};

/// The IR's name for `usize`.
pub fn length_type(module: &Module) -> &'static str {
    let layout = (module.other.iter()).find(|line| line.starts_with("target datalayout"));
    match layout {
        Some(layout) if layout.contains("-p:16:") => "i16",
        Some(layout) if layout.contains("-p:32:") => "i32",
        _ => "i64",
    }
}

/// The limits on parameters and results.
pub fn forget_ranges(function: &mut Function, length: &str) {
    let attribute = format!(" range({length} ");
    for line in function.body.iter_mut().chain([&mut function.header]) {
        remove_all(line, &attribute, ')');
    }
}

/// The optimiser would hold these against the size of a variable, to rule out that a pointer leads into it.
pub fn forget_extents(line: &mut Line) {
    for attribute in [" dereferenceable(", " dereferenceable_or_null("] {
        remove_all(line, attribute, ')');
    }
    // `nuw` stays, which keeps an offset from a reference from being null.
    if line.contains("getelementptr inbounds ") {
        *line = line
            .replace("getelementptr inbounds ", "getelementptr ")
            .into();
    }
}

/// Drops each assumption, but for a comparison of pointers or of other integers than lengths.
pub fn forget_assumptions(function: &mut Function, length: &str) {
    let assignments = function.body.iter().filter_map(|it| Assignment::parse(it));
    let harmless = assignments.filter(|it| it.opcode == "icmp" && !it.operands.contains(length));
    let harmless: HashSet<String> = harmless.map(|it| it.result.to_owned()).collect();
    function.body.retain(|line| {
        let condition = line.strip_prefix("  call void @llvm.assume(i1 %");
        condition.is_none() || names_in(line).any(|name| harmless.contains(name))
    });
}
