//! Small modules, each at the edge of what may be concluded. Every test has a twin on each side.

mod support;

use pathcov_solver::{Answer, Module};
use support::{ask, assert_proved_unless, function};

fn dead_call() -> String {
    function("i8 noundef %x", "%bad = icmp ult i8 %x, 0")
}

#[test]
fn a_flag_on_a_speculated_instruction_is_not_an_assumption() {
    let body = "%next = add nuw i8 %x, 1
        %used = icmp eq i8 %next, 9
        br i1 %used, label %on, label %on
        on:
        %bad = icmp eq i8 %x, 255";
    let frozen = "%raw = icmp eq i8 %next, 9\n%used = freeze i1 %raw";
    let guarded = "%raw = icmp eq i8 %next, 9\n%low = icmp ult i8 %x, 99
        %used = select i1 %low, i1 %raw, i1 false";
    assert_proved_unless(
        &function("i8 noundef %x", body),
        &[
            ("br i1 %used, label %on,", "br"),
            ("%used = icmp eq i8 %next, 9", frozen),
            ("%used = icmp eq i8 %next, 9", guarded),
        ],
    );
}

#[test]
fn freezing_what_may_be_undef_gives_any_value() {
    let body = "%a = freeze i8 %x\n%b = freeze i8 %x\n%bad = icmp ne i8 %a, %b";
    assert_proved_unless(
        &function("i8 noundef %x", body),
        &[(" noundef", ""), ("freeze i8 %x", "freeze i8 undef")],
    );
}

#[test]
fn poison_that_is_carried_round_a_loop_is_still_poison() {
    let body = "br label %loop
        loop:
        %n = phi i8 [ 0, %start ], [ %next, %loop ]
        %next = add i8 %n, 2
        %again = call i1 @unknown()
        br i1 %again, label %loop, label %after
        after:
        %frozen = freeze i8 %n
        %bad = trunc i8 %frozen to i1";
    assert_proved_unless(
        &function("", body),
        &[
            ("add i8", "add nuw i8"),
            ("[ 0,", "[ poison,"),
            ("%n, 2", "%n, 3"),
        ],
    );
}

#[test]
fn ranges_may_wrap_and_have_several_parts() {
    let body = "%y = load i8, ptr %p, !range !0, !noundef !1
        %z = call noundef range(i8 -2, 2) i8 @unknown()
        %xy = add i8 %x, %y\n%sum = add i8 %xy, %z
        %bad = icmp eq i8 %sum, 20";
    let text = function("i8 range(i8 0, 3) %x, ptr %p", body) + "!0 = !{i8 0, i8 17, i8 23, i8 30}";
    assert_proved_unless(
        &text,
        &[
            ("0, 3)", "0, 4)"),
            ("-2, 2", "-3, 2"),
            ("-2, 2", "-2, 3"),
            ("i8 23", "i8 22"),
        ],
    );
}

const TWO_LOADS: &str = "%a = load i32, ptr %p, !noundef !0
    call void @between()
    %q = getelementptr [2 x i16], ptr %p, i64 1, i64 -2
    %b = load i32, ptr %q, !noundef !0
    %bad = icmp ne i32 %a, %b";

#[test]
fn loads_agree_only_while_nothing_may_write() {
    let reader = "declare void @between() #0\nattributes #0 = { nounwind memory(read) }\n";
    assert_proved_unless(
        &(function("ptr %p", TWO_LOADS) + reader),
        &[
            ("memory(read)", ""),
            ("memory(read)", "memory(readwrite, argmem: read)"),
            ("call void @between()", "store i8 0, ptr @other"),
            ("call void @between()", "fence acquire"),
            ("call void @between()", "novel i8 0"),
            ("%b = load", "%b = load volatile"),
            ("i64 -2", "i64 -1"),
        ],
    );
}

#[test]
fn memory_behind_a_shared_reference_does_not_change() {
    assert_proved_unless(
        &function("ptr noalias readonly %p", TWO_LOADS).replace("between()", "between(ptr %p)"),
        &[("noalias", ""), ("readonly", "")],
    );
}

#[test]
fn calls_agree_only_if_they_just_read() {
    let body = "%a = call i8 @g(i8 %x, i8 1, i8 2, i8 3)\n%b = call i8 @g(i8 %x, i8 1, i8 2, i8 3)
        %bad = icmp ne i8 %a, %b";
    let pure = "declare i8 @g(i8, i8, i8, i8) #0\nattributes #0 = { memory(none) }";
    assert_proved_unless(
        &(function("i8 noundef %x", body) + pure),
        &[
            ("none", "inaccessiblemem: readwrite"),
            ("%b = call i8 @g(i8 %x", "%b = call i8 @g(i8 0"),
            ("i8 3)\n%b", "i8 4)\n%b"),
        ],
    );
}

#[test]
fn calls_that_may_read_hidden_state_need_not_agree() {
    let body = "%a = call i8 @get()\ncall void @set()\n%b = call i8 @get()
        %bad = icmp ne i8 %a, %b";
    let callees = "declare i8 @get() #0\nattributes #0 = { memory(read, inaccessiblemem: none) }
        declare void @set() #1\nattributes #1 = { memory(inaccessiblemem: write) }";
    assert_proved_unless(
        &(function("", body) + callees),
        &[(", inaccessiblemem: none", ""), ("mem: none", "mem: read")],
    );
}

#[test]
fn only_a_table_that_cannot_change_is_read() {
    let table = r#"@t = private constant <{ [2 x i16], [4 x i8] }> <{ [2 x i16] [i16 5, i16 -1], [4 x i8] c"\07\00\\;" }>, align 2"#;
    let body = "%p = getelementptr inbounds i16, ptr @t, i8 %i
        %v = load i16, ptr %p\n%bad = icmp eq i16 %v, 15197";
    assert_proved_unless(
        &(function("i8 noundef %i", body) + table),
        &[
            ("15197", "15196"),
            ("15197", "-1"),
            ("constant", "global"),
            ("private", "weak"),
            ("i16 5", "i16 undef"),
            ("inbounds i16", "inbounds i8"),
        ],
    );
}

#[test]
fn an_invoke_may_return_or_unwind() {
    let body = "invoke void @unknown()\n to label %\"a; b\" unwind label %pad
        pad:\n %e = landingpad { ptr, i32 }\n cleanup\n br label %join
        \"a; b\": ; preds = %start\n br label %join
        join:\n %bad = phi i1 [ false, %pad ], [ false, %\"a; b\" ]";
    assert_proved_unless(
        &function("", body),
        &[("false, %pad", "true, %pad"), ("false, %\"", "true, %\"")],
    );
}

#[test]
fn float_arithmetic_is_a_function_and_no_more() {
    let body = "%a = fadd double %x, 1.5e+00\n%b = fadd double %x, 1.5e+00
        %bad = fcmp olt double %a, %b";
    assert_proved_unless(
        &function("double noundef %x", body),
        &[
            ("olt", "une"),
            ("%b = fadd", "%b = fadd fast"),
            ("%b = fadd", "%b = fmul"),
        ],
    );
}

#[test]
fn every_caller_must_be_cleared() {
    let second = dead_call().replace("@f", "@g").replace("%x", "%y");
    assert_proved_unless(
        &(dead_call() + &second),
        &[("%x, 0", "%x, 1"), ("%y, 0", "%y, 1")],
    );
    let quoted = second
        .replace("@marker", r#"@"m\61rker""#)
        .replace("%y, 0", "%y, 1");
    let expected = Answer::Suggestion {
        function: "g".into(),
        arguments: vec![Some(0)],
    };
    assert_eq!(ask(&(dead_call() + &quoted)), expected);
}

#[test]
fn a_marker_that_is_used_in_any_other_way_is_unknown() {
    for text in [
        dead_call() + "@pointer = constant ptr @marker",
        dead_call() + "@other = alias void (), ptr @marker",
        dead_call().replace("start:", "start:\ncall void @keep(ptr @marker)"),
    ] {
        assert_eq!(ask(&text), Answer::Unknown, "{text}");
    }
}

#[test]
fn a_declaration_a_comment_or_a_string_is_no_mention() {
    let text = "declare void @marker()\n; call @marker\n@text = constant [7 x i8] c\"@marker\"";
    assert!(!Module::parse(text).mentions("marker"));
    assert!(Module::parse(&dead_call()).mentions("marker"));
    assert!(!Module::parse(&dead_call()).mentions("mark"));
}

#[test]
fn control_flow_and_targets_that_are_not_understood_are_unknown() {
    let before = |code: &str| dead_call().replace("start:", &format!("start:\n{code}\nlast:"));
    let irreducible = "br i1 undef, label %a, label %b
        a:\n br label %b\nb:\n br i1 undef, label %a, label %last";
    for text in [
        before("indirectbr ptr null, [label %last]"),
        before("br label %missing"),
        before(irreducible),
        dead_call() + "target datalayout = \"E-m:e\"",
        dead_call() + "target datalayout = \"e-p:32:32\"",
        dead_call().replace("\n}", ""),
    ] {
        assert_eq!(ask(&text), Answer::Unknown, "{text}");
    }
    assert_eq!(ask(&before("br label %last")), Answer::Unreachable);
}

#[test]
fn a_thousand_decisions_are_settled() {
    let mut body = "%s0 = add i64 0, 0\nbr label %b0\n".to_owned();
    for (this, next) in (0..1000).zip(1..) {
        let (limit, weight) = (this / 2, 1 - this % 2 * 2);
        body += &format!(
            "b{this}:\n%c{this} = icmp ult i32 %x, {limit}
            br i1 %c{this}, label %t{this}, label %j{this}
            t{this}:\n%a{this} = add nsw i64 %s{this}, {weight}\nbr label %j{this}
            j{this}:\n%s{next} = phi i64 [ %a{this}, %t{this} ], [ %s{this}, %b{this} ]
            br label %b{next}\n"
        );
    }
    body += "b1000:\n%bad = icmp ne i64 %s1000, 0";
    assert_proved_unless(
        &function("i32 noundef %x", &body),
        &[("%c601 = icmp ult", "%c601 = icmp ule")],
    );
}

#[test]
fn a_module_can_be_shared_between_threads() {
    let text = dead_call();
    let module = Module::parse(&text);
    let answer = std::thread::scope(|scope| scope.spawn(|| module.can_call("marker", 10)).join());
    assert_eq!(answer.unwrap(), Answer::Unreachable);
}

#[test]
fn a_sum_of_small_terms_that_is_not_small_is_settled() {
    let body = "%a = and i32 %x, 4095\n%b = and i32 %y, 4095\n%c = and i32 %z, 4095
        %ab = add i32 %a, %b\n%sum = add i32 %ab, %c\n%bad = icmp ugt i32 %sum, 12285";
    assert_proved_unless(
        &function("i32 noundef %x, i32 noundef %y, i32 noundef %z", body),
        &[("12285", "12284")],
    );
}
