//! The circuit of each operation, against Rust's own arithmetic.
//!
//! Operands are pinned by assumptions, so that they reach the circuit unfolded. The result is
//! frozen, so it can differ from the expected one exactly when it is poison.

use std::fmt::Write;

use pathcov_solver::{Answer, Module};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

/// An integer of some width.
#[derive(Clone, Copy, Debug)]
struct Int {
    width: u32,
    bits: u128,
}

impl Int {
    fn new(width: u32, bits: u128) -> Int {
        let bits = bits & u128::MAX >> (128 - width);
        Int { width, bits }
    }

    fn signed(self) -> i128 {
        (self.bits << (128 - self.width)) as i128 >> (128 - self.width)
    }

    fn signed_max(self) -> i128 {
        i128::MAX >> (128 - self.width)
    }

    fn holds(self, value: Option<u128>) -> Option<u128> {
        value.filter(|&bits| Int::new(self.width, bits).bits == bits)
    }

    fn holds_signed(self, value: Option<i128>) -> Option<u128> {
        let value = value.filter(|&value| Int::new(self.width, value as u128).signed() == value);
        value.map(|value| value as u128)
    }

    fn saturate(self, value: i128) -> Option<u128> {
        Some(value.clamp(!self.signed_max(), self.signed_max()) as u128)
    }

    /// As a distance to shift by.
    fn distance(self) -> Option<u32> {
        (self.bits < self.width.into()).then_some(self.bits as u32)
    }

    /// With its bits at the top.
    fn raised(self) -> u128 {
        self.bits << (128 - self.width)
    }
}

/// IR that computes `%r` of type `T` from `%a` and `%b`, and its result. `None` is poison.
type Operation = (&'static str, fn(Int, Int) -> Option<u128>);

fn flag(condition: bool) -> Option<u128> {
    Some(condition.into())
}

#[rustfmt::skip]
const LINEAR: &[Operation] = &[
    ("add T %a, %b", |a, b| Some(a.bits.wrapping_add(b.bits))),
    ("add nuw T %a, %b", |a, b| a.holds(a.bits.checked_add(b.bits))),
    ("add nsw T %a, %b", |a, b| a.holds_signed(a.signed().checked_add(b.signed()))),
    ("sub T %a, %b", |a, b| Some(a.bits.wrapping_sub(b.bits))),
    ("sub nuw T %a, %b", |a, b| a.bits.checked_sub(b.bits)),
    ("sub nsw T %a, %b", |a, b| a.holds_signed(a.signed().checked_sub(b.signed()))),
    ("and T %a, %b", |a, b| Some(a.bits & b.bits)),
    ("or T %a, %b", |a, b| Some(a.bits | b.bits)),
    ("or disjoint T %a, %b", |a, b| (a.bits & b.bits == 0).then_some(a.bits | b.bits)),
    ("xor T %a, %b", |a, b| Some(a.bits ^ b.bits)),
    ("shl T %a, %b", |a, b| Some(a.bits << b.distance()?)),
    ("shl nuw T %a, %b", |a, b| a.holds(a.bits.checked_mul(1 << b.distance()?))),
    ("shl nsw T %a, %b", |a, b| {
        let shifted = Int::new(a.width, a.bits << b.distance()?);
        (shifted.signed() >> b.bits == a.signed()).then_some(shifted.bits)
    }),
    ("lshr T %a, %b", |a, b| Some(a.bits >> b.distance()?)),
    ("lshr exact T %a, %b", |a, b| (a.bits.trailing_zeros() >= b.distance()?).then(|| a.bits >> b.bits)),
    ("ashr T %a, %b", |a, b| Some((a.signed() >> b.distance()?) as u128)),
    ("icmp eq T %a, %b; zext i1 %_ to T", |a, b| flag(a.bits == b.bits)),
    ("icmp ne T %a, %b; sext i1 %_ to T", |a, b| Some(if a.bits != b.bits { u128::MAX } else { 0 })),
    ("icmp ult T %a, %b; zext i1 %_ to T", |a, b| flag(a.bits < b.bits)),
    ("icmp ule T %a, %b; zext i1 %_ to T", |a, b| flag(a.bits <= b.bits)),
    ("icmp ugt T %a, %b; zext i1 %_ to T", |a, b| flag(a.bits > b.bits)),
    ("icmp uge T %a, %b; zext i1 %_ to T", |a, b| flag(a.bits >= b.bits)),
    ("icmp slt T %a, %b; zext i1 %_ to T", |a, b| flag(a.signed() < b.signed())),
    ("icmp sle T %a, %b; zext i1 %_ to T", |a, b| flag(a.signed() <= b.signed())),
    ("icmp sgt T %a, %b; zext i1 %_ to T", |a, b| flag(a.signed() > b.signed())),
    ("icmp sge T %a, %b; zext i1 %_ to T", |a, b| flag(a.signed() >= b.signed())),
    ("icmp samesign ult T %a, %b; zext i1 %_ to T", |a, b| {
        flag(a.bits < b.bits).filter(|_| (a.signed() < 0) == (b.signed() < 0))
    }),
    ("trunc T %a to i2; sext i2 %_ to T", |a, _| Some(Int::new(2, a.bits).signed() as u128)),
    ("trunc nuw T %a to i2; zext i2 %_ to T", |a, _| (a.bits < 4).then_some(a.bits)),
    ("trunc nsw T %a to i2; zext nneg i2 %_ to T", |a, _| (a.bits < 2).then_some(a.bits)),
    ("call T @llvm.umin.T(T %a, T %b)", |a, b| Some(a.bits.min(b.bits))),
    ("call T @llvm.umax.T(T %a, T %b)", |a, b| Some(a.bits.max(b.bits))),
    ("call T @llvm.smin.T(T %a, T %b)", |a, b| Some(a.signed().min(b.signed()) as u128)),
    ("call T @llvm.smax.T(T %a, T %b)", |a, b| Some(a.signed().max(b.signed()) as u128)),
    ("call T @llvm.ucmp.T.T(T %a, T %b)", |a, b| Some(a.bits.cmp(&b.bits) as u128)),
    ("call T @llvm.scmp.T.T(T %a, T %b)", |a, b| Some(a.signed().cmp(&b.signed()) as u128)),
    ("call T @llvm.uadd.sat.T(T %a, T %b)", |a, b| a.holds(a.bits.checked_add(b.bits)).or(Some(u128::MAX))),
    ("call T @llvm.usub.sat.T(T %a, T %b)", |a, b| Some(a.bits.saturating_sub(b.bits))),
    ("call T @llvm.sadd.sat.T(T %a, T %b)", |a, b| a.saturate(a.signed().saturating_add(b.signed()))),
    ("call T @llvm.ssub.sat.T(T %a, T %b)", |a, b| a.saturate(a.signed().saturating_sub(b.signed()))),
    ("call T @llvm.abs.T(T %a, i1 false)", |a, _| Some(a.signed().unsigned_abs())),
    ("call T @llvm.abs.T(T %a, i1 true)", |a, _| a.holds_signed(a.signed().checked_abs())),
    ("call T @llvm.ctpop.T(T %a)", |a, _| Some(a.bits.count_ones().into())),
    ("call T @llvm.ctlz.T(T %a, i1 false)", |a, _| Some(a.raised().leading_zeros().min(a.width).into())),
    ("call T @llvm.cttz.T(T %a, i1 true)", |a, _| (a.bits != 0).then(|| a.bits.trailing_zeros().into())),
    ("call T @llvm.bitreverse.T(T %a)", |a, _| Some(a.raised().reverse_bits())),
    ("call T @llvm.fshl.T(T %a, T %b, T %b)", |a, b| {
        let distance = (b.bits % u128::from(a.width)) as u32;
        Some(a.bits << distance | b.bits.unbounded_shr(a.width - distance))
    }),
    ("call T @llvm.fshr.T(T %b, T %a, T %b)", |a, b| {
        let distance = (b.bits % u128::from(a.width)) as u32;
        Some(a.bits >> distance | b.bits.unbounded_shl(a.width - distance))
    }),
    ("call { T, i1 } @llvm.usub.with.overflow.T(T %a, T %b); extractvalue { T, i1 } %_, 0", |a, b| {
        Some(a.bits.wrapping_sub(b.bits))
    }),
    ("call { T, i1 } @llvm.sadd.with.overflow.T(T %a, T %b); extractvalue { T, i1 } %_, 1; zext i1 %_ to T", |a, b| {
        flag(a.holds_signed(a.signed().checked_add(b.signed())).is_none())
    }),
];

const BYTE_SWAP: Operation = ("call T @llvm.bswap.T(T %a)", |a, _| {
    Some(a.raised().swap_bytes())
});

const PRODUCT: Operation = ("mul T %a, %b", |a, b| Some(a.bits.wrapping_mul(b.bits)));

#[rustfmt::skip]
const CHECKED_PRODUCTS: &[Operation] = &[
    ("mul nuw T %a, %b", |a, b| a.holds(a.bits.checked_mul(b.bits))),
    ("mul nsw T %a, %b", |a, b| a.holds_signed(a.signed().checked_mul(b.signed()))),
];

#[rustfmt::skip]
const DIVISIONS: &[Operation] = &[
    ("udiv T %a, %b", |a, b| Some(a.bits / b.bits)),
    ("udiv exact T %a, %b", |a, b| (a.bits % b.bits == 0).then_some(a.bits / b.bits)),
    ("urem T %a, %b", |a, b| Some(a.bits % b.bits)),
    ("sdiv T %a, %b", |a, b| Some(a.signed().wrapping_div(b.signed()) as u128)),
    ("srem T %a, %b", |a, b| Some(a.signed().wrapping_rem(b.signed()) as u128)),
    ("udiv T %a, %b; mul T %_, %b; sub T %a, %_", |a, b| Some(a.bits % b.bits)),
];

/// How an operand gets its value.
#[derive(Clone, Copy, Debug)]
enum Form {
    Constant,
    Variable,
    /// A choice between it and a neighbour, which has tight bounds.
    Bounded,
}

fn define(name: &str, value: Int, form: Form) -> String {
    let (bits, neighbour) = (value.bits, value.bits ^ 1);
    let unknown = |ty| format!("%{name}.free = call noundef {ty} @unknown()");
    match form {
        Form::Constant => format!("%{name} = add T {bits}, 0\n"),
        Form::Variable => format!(
            "{}\n%{name} = add T %{name}.free, 0\n%{name}.is = icmp eq T %{name}, {bits}
            call void @llvm.assume(i1 %{name}.is)\n",
            unknown("T")
        ),
        Form::Bounded => format!(
            "{}\n%{name} = select i1 %{name}.free, T {bits}, T {neighbour}
            call void @llvm.assume(i1 %{name}.free)\n",
            unknown("i1")
        ),
    }
}

/// Whether the frozen result can differ from `expected`, and whether it can equal it.
fn outcomes(code: &str, operands: &str, width: u32, expected: u128) -> [bool; 2] {
    let mut body = operands.to_owned();
    let mut last = String::new();
    for (step, instruction) in code.split("; ").enumerate() {
        writeln!(body, "%r{step} = {}", instruction.replace("%_", &last)).unwrap();
        last = format!("%r{step}");
    }
    let text = format!(
        "define void @f() {{\n{body}%frozen = freeze T {last}
        %same = icmp eq T %frozen, {expected}
        br i1 %same, label %equal, label %different
        equal:\n call void @equals()\n ret void
        different:\n call void @differs()\n ret void\n}}"
    )
    .replace('T', &format!("i{width}"));
    let module = Module::parse(&text);
    ["differs", "equals"].map(|marker| match module.can_call(marker, 1_000_000) {
        Answer::Unknown => panic!("no answer for {text}"),
        answer => answer != Answer::Unreachable,
    })
}

fn check((code, reference): Operation, a: Int, b: Int, forms: [Form; 2]) {
    let expected = reference(a, b);
    let operands = define("a", a, forms[0]) + &define("b", b, forms[1]);
    assert_eq!(
        outcomes(code, &operands, a.width, expected.unwrap_or(0)),
        [expected.is_none(), true],
        "{code} of {a:?} and {b:?} as {forms:?} is {expected:?}"
    );
}

const FORMS: [[Form; 2]; 5] = [
    [Form::Variable, Form::Variable],
    [Form::Variable, Form::Constant],
    [Form::Bounded, Form::Bounded],
    [Form::Bounded, Form::Constant],
    [Form::Constant, Form::Constant],
];

fn edge_value(rng: &mut SmallRng, width: u32) -> Int {
    let power = 1u128 << rng.random_range(0..width);
    let bases = [0, 0, 1 << (width - 1), power, width.into(), rng.random()];
    let near = bases
        .choose(rng)
        .unwrap()
        .wrapping_add_signed(rng.random_range(-3..=3));
    Int::new(width, near)
}

fn check_edges(operations: &[Operation], widths: &[u32], samples: usize) {
    let mut rng = SmallRng::seed_from_u64(3);
    for &operation in operations {
        for &width in widths {
            for &forms in FORMS.iter().cycle().take(samples) {
                let [a, b] = [(); 2].map(|()| edge_value(&mut rng, width));
                let is_division = DIVISIONS.iter().any(|other| other.0 == operation.0);
                if b.bits != 0 || !is_division {
                    check(operation, a, b, forms);
                }
            }
        }
    }
}

fn check_all_pairs(operations: &[Operation], width: u32, least: u128) {
    for &operation in operations {
        for (a, b) in (0..1 << width).flat_map(|a| (least..1 << width).map(move |b| (a, b))) {
            for forms in FORMS {
                check(operation, Int::new(width, a), Int::new(width, b), forms);
            }
        }
    }
}

#[test]
fn every_operation_is_right_on_all_small_operands() {
    check_all_pairs(LINEAR, 3, 0);
    check_all_pairs(&[CHECKED_PRODUCTS, &[PRODUCT]].concat(), 4, 0);
    check_all_pairs(DIVISIONS, 4, 1);
}

#[test]
fn linear_operations_are_right_on_wide_edge_values() {
    check_edges(&[LINEAR, &[BYTE_SWAP]].concat(), &[32, 64, 128], 10);
}

#[test]
fn products_and_divisions_are_right_on_wide_edge_values() {
    check_edges(&[DIVISIONS, &[PRODUCT]].concat(), &[32, 64], 15);
    check_edges(&[DIVISIONS[0], DIVISIONS[2], PRODUCT], &[128], 5);
    check_edges(CHECKED_PRODUCTS, &[32, 64], 20);
}

#[test]
fn float_comparisons_classes_and_signs_are_right_on_edge_values() {
    type Reference = fn(f64, f64) -> bool;
    let predicates: [(&str, Reference); 7] = [
        ("eq", |a, b| a == b),
        ("ne", |a, b| {
            a.partial_cmp(&b).is_some_and(|order| order.is_ne())
        }),
        ("lt", |a, b| a < b),
        ("le", |a, b| a <= b),
        ("gt", |a, b| a > b),
        ("ge", |a, b| a >= b),
        ("rd", |a, b| a.partial_cmp(&b).is_some()),
    ];
    let edges = [0.0, 1e-40, 1.5, f32::MAX, f32::INFINITY, f32::NAN];
    let edges = [edges, edges.map(|x| -x)].concat();
    for (a, b) in edges
        .iter()
        .flat_map(|&a| edges.iter().map(move |&b| (a, b)))
    {
        let (x, y) = (f64::from(a), f64::from(b));
        let literal = format!("0x{:016X}", y.to_bits());
        let floats = [
            ("float", 32, a.to_bits().into()),
            ("double", 64, x.to_bits().into()),
        ];
        for (ty, width, bits) in floats {
            let operands = define("a", Int::new(width, bits), Form::Variable);
            let assert = |code: &str, expected: bool| {
                let code = format!("bitcast T %a to F; {code}; zext i1 %_ to T");
                let code = code
                    .replace(" F", &format!(" {ty}"))
                    .replace("(F", &format!("({ty}"));
                let found = outcomes(&code, &operands, width, expected.into());
                assert_eq!(found, [false, true], "{code} of {a}");
            };
            for (name, reference) in predicates {
                assert(&format!("fcmp o{name} F %_, {literal}"), reference(x, y));
                let (name, if_ordered) = match name {
                    "rd" => ("no", false),
                    _ => (name, reference(x, y)),
                };
                let expected = if_ordered || x.is_nan() || y.is_nan();
                assert(&format!("fcmp u{name} F %_, {literal}"), expected);
            }
            let compare = format!("fcmp olt F %_, {literal}");
            assert(&format!("fneg F %_; {compare}"), -x < y);
            assert(
                &format!("call F @llvm.fabs.f(F %_); {compare}"),
                x.abs() < y,
            );
            let copy = format!("call F @llvm.copysign.f(F %_, F {literal})");
            assert(&format!("{copy}; {compare}"), x.copysign(y) < y);
            let is_normal = if width == 32 {
                a.is_normal()
            } else {
                x.is_normal()
            };
            let class = |mask: u32| format!("call i1 @llvm.is.fpclass.f(F %_, i32 {mask})");
            assert(&class(0b11), x.is_nan());
            assert(&class(0b01_0000_1000), is_normal);
            assert(&class(0b00_0010_0000), x == 0.0 && x.is_sign_negative());
            assert(&class(0b10_0000_0000), x == f64::INFINITY);
        }
    }
}
