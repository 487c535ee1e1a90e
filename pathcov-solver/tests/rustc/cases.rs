//! Functions with one relation each, as the prover builds them. `relations.rs` compiles this file.
//! A `true_*` relation holds but is beyond the optimiser, and a `false_*` one does not hold.

use std::hint::black_box;
use std::sync::atomic::{AtomicBool, Ordering};

/// Calls the symbol `$name` if the sum is not zero at the end of a whole path.
macro_rules! case {
    ($name:ident($($argument:ident: $type:ty),*), |$frame:ident| $body:block) => {
        pub mod $name {
            use super::*;

            unsafe extern "C" {
                #[link_name = stringify!($name)]
                safe fn marker();
            }

            struct Frame {
                sum: i64,
                armed: bool,
            }

            impl Frame {
                #[inline(always)]
                fn count(&mut self, weight: i64, condition: bool) -> bool {
                    if condition {
                        self.sum = self.sum.wrapping_add(weight);
                    }
                    condition
                }
            }

            impl Drop for Frame {
                #[inline(always)]
                fn drop(&mut self) {
                    if self.armed && self.sum != 0 {
                        marker();
                    }
                }
            }

            #[inline(never)]
            pub fn run($($argument: $type),*) {
                let mut $frame = Frame { sum: 0, armed: false };
                $body;
                $frame.armed = true;
            }
        }
    };
}

case!(true_fizz_buzz(n: u32), |f| {
    let _ = n % 15 != 0 && n % 3 == 0 && f.count(1, n % 5 == 0);
});

case!(true_signed_fizz_buzz(n: i64), |f| {
    f.count(1, n % 15 == 0);
    let _ = n % 3 == 0 && f.count(-1, n % 5 == 0);
});

case!(true_leap_year(year: u32), |f| {
    let _ = year % 400 == 0 && f.count(1, year % 4 != 0);
});

case!(true_century(year: i64), |f| {
    let _ = year % 400 == 0 && f.count(1, year % 100 != 0);
});

case!(true_triangle(a: i32, b: i32, c: i32), |f| {
    let sides = f.count(1, a == b) as u8 + 2 * (a == c) as u8 + 3 * (b == c) as u8;
    let _ = f.count(-1, sides > 3) || f.count(-1, sides == 1);
});

case!(true_remainder_is_small(key: u64, shards: u64, limit: u64), |f| {
    let _ = shards <= limit && f.count(1, key % shards >= limit);
});

case!(true_units(seconds: u64), |f| {
    let (hours, minutes) = (seconds / 3600, seconds % 3600 / 60);
    let _ = seconds != 0 && hours == 0 && minutes == 0 && f.count(1, seconds % 60 == 0);
});

case!(true_nested_quotients(seconds: u64), |f| {
    let minutes = black_box(0u8) as u64 + seconds / 60;
    let _ = seconds / 86_400 > 2 && f.count(1, minutes < 4320);
});

case!(true_equal_products(a: u64, b: u64, c: u64, d: u64), |f| {
    let _ = a <= c && c <= b && b <= a && f.count(1, a.wrapping_mul(d) != b.wrapping_mul(d));
});

case!(true_float_order(a: f64, b: f64, c: f64), |f| {
    let _ = a < b && b < c && f.count(1, c <= a);
});

case!(true_table(index: u8), |f| {
    const DAYS: [u8; 12] = [31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];
    let month = usize::from(index);
    f.count(1, DAYS[month] + DAYS[month + 1] < 60);
    f.count(-1, index < 2);
});

case!(true_same_element(items: &[u32], i: usize, j: usize, k: usize), |f| {
    let first = items[i];
    black_box(());
    let _ = i <= j && j <= k && k <= i && f.count(1, items[j] != first);
});

case!(true_in_every_iteration(items: &[u32]), |f| {
    for &n in items {
        f.count(1, n % 15 == 0);
        let _ = n % 3 == 0 && f.count(-1, n % 5 == 0);
    }
});

case!(true_in_nested_loops(rows: &[&[u32]]), |f| {
    for row in rows {
        for &n in *row {
            let _ = n % 6 == 0 && f.count(1, n % 3 == 1);
        }
    }
});

case!(true_flag_set_once(bytes: &[u8]), |f| {
    let mut seen = false;
    for &byte in bytes {
        if byte == b'.' && f.count(1, !seen) {
            seen = true;
        }
    }
    f.count(-1, seen);
});

case!(true_quotes_balance(text: &str), |f| {
    let mut quoted = false;
    for c in text.chars() {
        if c == '"' {
            quoted = f.count(1, !quoted) || !f.count(-1, true);
        }
    }
    f.count(-1, quoted);
});

case!(true_state_machine(bytes: &[u8]), |f| {
    let mut state = 0u8;
    for &byte in bytes {
        state = match (state, byte) {
            (0, b'<') if f.count(1, true) => 3,
            (3, b'!') => 7,
            (3 | 7, b'>') if f.count(-1, true) => 0,
            _ if f.count(1, state == 5) => 0,
            _ => state,
        };
    }
    f.count(-1, state != 0);
});

case!(true_first_iteration(items: &[u8]), |f| {
    f.count(-1, !items.is_empty());
    for (position, item) in items.iter().enumerate() {
        if black_box(*item) > 9 {
            f.count(1, position == 0);
        } else {
            f.count(1, position < 1);
        }
    }
});

case!(true_counted_then_repeated(bytes: &[u8]), |f| {
    let mut spaces = 0u32;
    for &byte in bytes {
        if f.count(1, byte == b' ') {
            spaces += 1;
        }
    }
    for _ in 0..spaces {
        f.count(-1, black_box(true) | true);
    }
});

case!(true_depth(bytes: &[u8]), |f| {
    let mut depth = 0i32;
    for &byte in bytes {
        if f.count(1, byte == b'(') {
            depth += 1;
        } else if f.count(-1, byte == b')') {
            depth -= 1;
        }
    }
    assert!(depth == 0);
});

case!(true_two_cursors(bytes: &[u8]), |f| {
    let mut kept = 0;
    for (read, &byte) in bytes.iter().enumerate() {
        f.count(1, kept > read);
        if byte != 0 {
            kept += 1;
        }
    }
});

case!(true_binary_search(items: &[u32], key: u32), |f| {
    let (mut low, mut high) = (0, items.len());
    while low < high {
        let middle = low + (high - low) / 2;
        if f.count(1, middle >= items.len()) {
            break;
        }
        if items[middle] < key { low = middle + 1 } else { high = middle }
    }
});

case!(true_running_maximum(items: &[i32], start: i32), |f| {
    let (mut least, mut most) = (start, start);
    for &item in items {
        let below = item < least;
        f.count(1, below && item > most);
        least = least.min(item);
        most = most.max(item);
    }
});

case!(true_proper_fraction(digits: &[u8]), |f| {
    let (mut numerator, mut denominator) = (0u64, 1u64);
    for digit in digits.iter().filter(|&&digit| digit <= 9) {
        denominator *= 10;
        f.count(1, numerator > u64::MAX / 10);
        numerator = numerator.wrapping_mul(10).wrapping_add(u64::from(*digit));
    }
});

case!(true_short_loop(byte: u8), |f| {
    let (mut rest, mut ones) = (byte, 0u32);
    while rest != 0 {
        ones += u32::from(rest & 1);
        rest >>= 1;
    }
    f.count(1, ones == 8);
    f.count(-1, byte == 255);
});

case!(true_long_fixed_loop(bytes: &[u8; 200]), |f| {
    f.count(-67, true);
    for (position, byte) in bytes.iter().enumerate() {
        if f.count(1, position % 3 == 0) {
            black_box((byte, position / 7, position * position % 11));
        }
    }
});

case!(false_for_one_input(x: u64), |f| {
    f.count(1, x % 2 == 0);
    f.count(-1, (x ^ u64::from(x == 0x1234_5678_9abc)) % 2 == 0);
});

case!(false_for_one_product(a: u32, b: u32), |f| {
    let _ = 1 < a && a < b && b < 5000 && f.count(1, a * b == 1009 * 2003);
});

case!(false_for_nan(x: f64), |f| {
    let _ = x < 1.0 || x >= 1.0 || f.count(1, true);
});

case!(false_written_panic(x: u8), |f| {
    if f.count(1, x == 7) {
        f.armed = true;
        panic!("seven");
    }
});

pub static VERBOSE: AtomicBool = AtomicBool::new(false);

case!(false_static(), |f| {
    f.count(1, VERBOSE.load(Ordering::Relaxed));
});

case!(false_after_a_write(items: &mut [u32], i: usize, j: usize), |f| {
    let before = items[i];
    items[j] = 9;
    f.count(1, items[i] != before);
});

case!(false_after_a_call(cell: &std::cell::Cell<u8>, change: fn()), |f| {
    let before = cell.get();
    change();
    f.count(1, cell.get() != before);
});

case!(false_after_writes_in_a_loop(items: &mut [u32], i: usize), |f| {
    let before = items[i];
    for round in 0..black_box(0usize) {
        f.count(1, items[i] != before);
        if round > 1000 {
            items[round] = 0;
        }
    }
});

case!(false_late_in_a_short_loop(limit: u8), |f| {
    for i in 0..limit {
        black_box(i);
        f.count(1, i == 200 && limit - i == 1);
    }
});

case!(false_late_in_a_long_loop(bytes: &[u8]), |f| {
    let mut zeros = 0u64;
    for &byte in bytes {
        zeros += u64::from(byte == 0);
        f.count(1, zeros == 1_000_000);
    }
});

case!(false_when_a_counter_wraps(bytes: &[u8]), |f| {
    let mut spaces = 0u16;
    for &byte in bytes {
        if f.count(1, byte == b' ') {
            spaces = spaces.wrapping_add(1);
        }
    }
    f.count(-i64::from(spaces), true);
});

case!(false_behind_a_hash(key: u64), |f| {
    let mixed = (key ^ key >> 31).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let mixed = (mixed ^ mixed >> 29).wrapping_mul(mixed | 1);
    f.count(1, mixed ^ mixed >> 32 == 0x0123_4567_89ab_cdef);
});
