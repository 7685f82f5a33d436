//! The C++ runtime and library.

use std::collections::BTreeSet;

use planish_interpret::Budget;

use super::{main_of, run, run_with};

/// `struct C : A, B, private P`, with `A`, `B` and `P` at 0, 8 and 16, and `C *` and `const B *`.
const TYPES: &str = r#"
    @_ZTVN10__cxxabiv117__class_type_infoE = external global [0 x ptr]
    @_ZTVN10__cxxabiv121__vmi_class_type_infoE = external global [0 x ptr]
    @_ZTVN10__cxxabiv119__pointer_type_infoE = external global [0 x ptr]
    @_ZTISt9exception = external constant ptr
    @_ZTISt13runtime_error = external constant ptr
    @A = constant [2 x ptr] [ptr getelementptr (ptr, ptr @_ZTVN10__cxxabiv117__class_type_infoE, i64 2), ptr $"1A"]
    @B = constant [2 x ptr] [ptr getelementptr (ptr, ptr @_ZTVN10__cxxabiv117__class_type_infoE, i64 2), ptr $"1B"]
    @P = constant [2 x ptr] [ptr getelementptr (ptr, ptr @_ZTVN10__cxxabiv117__class_type_infoE, i64 2), ptr $"1P"]
    @C = constant {ptr, ptr, i32, i32, ptr, i64, ptr, i64, ptr, i64} {
      ptr getelementptr (ptr, ptr @_ZTVN10__cxxabiv121__vmi_class_type_infoE, i64 2), ptr $"1C", i32 0, i32 3,
      ptr @A, i64 2, ptr @B, i64 2050, ptr @P, i64 4096}
    @pointer_to_C = constant {ptr, ptr, i32, ptr} {
      ptr getelementptr (ptr, ptr @_ZTVN10__cxxabiv119__pointer_type_infoE, i64 2), ptr $"P1C", i32 0, ptr @C}
    @pointer_to_const_B = constant {ptr, ptr, i32, ptr} {
      ptr getelementptr (ptr, ptr @_ZTVN10__cxxabiv119__pointer_type_infoE, i64 2), ptr $"PK1B", i32 1, ptr @B}
    define void @destroy(ptr %object) {
      call i32 @putchar(i32 126)
      ret void
    }
"#;

/// Throws a `C` whose bytes spell where they are.
const THROW_C: &str = r#"
    %object = call ptr @__cxa_allocate_exception(i64 24)
    call ptr @strcpy(ptr %object, ptr $"aaaaaaaabbbbbbbbp")
    call void @__cxa_throw(ptr %object, ptr @C, ptr @destroy)"#;

/// Instructions that run `@body`, and then `handler` on `%caught` if `clause` catches what it throws.
fn catching(clause: &str, handler: &str) -> String {
    format!(
        "invoke void @body() to label %done unwind label %pad
        pad:
        %landed = landingpad {{ptr, i32}} {clause}
        %exception = extractvalue {{ptr, i32}} %landed, 0
        %caught = call ptr @__cxa_begin_catch(ptr %exception)
        {handler}
        call void @__cxa_end_catch()
        br label %done
        done:"
    )
}

fn try_catch(body: &str, clause: &str, handler: &str) -> super::Run {
    run(&format!("{}define void @body() {{\n{body}\nret void\n}}{TYPES}", main_of(&catching(clause, handler))))
}

const PUT_CAUGHT: &str = "call i32 @puts(ptr %caught)";

#[test]
fn a_handler_gets_the_base_that_it_names() {
    try_catch(THROW_C, "catch ptr @P catch ptr @B catch ptr @A", PUT_CAUGHT).prints("bbbbbbbbp\n~");
    try_catch(THROW_C, "catch ptr null", "").prints("~");
    let throw_pointer = r#"%object = call ptr @__cxa_allocate_exception(i64 8)
        store ptr $"aaaaaaaabbbbbbbbp", ptr %object
        call void @__cxa_throw(ptr %object, ptr @pointer_to_C, ptr null)"#;
    try_catch(throw_pointer, "catch ptr @B catch ptr @pointer_to_const_B", PUT_CAUGHT).prints("bbbbbbbbp\n");
}

#[test]
fn an_uncaught_exception_ends_the_program_before_any_cleanup() {
    let printed = try_catch(THROW_C, "cleanup catch ptr @P", PUT_CAUGHT)
        .stops_with("it aborted: an exception is not caught; the exception has the type `C`");
    assert_eq!(printed, "");
    try_catch(r#"call void @_ZSt20__throw_length_errorPKc(ptr $"long")"#, "catch ptr @_ZTISt13runtime_error", "")
        .stops_with("the type `std::length_error` and says: long");
}

#[test]
fn a_rethrown_exception_is_destroyed_once() {
    let inner = "invoke void @__cxa_rethrow() to label %done unwind label %cleanup
        cleanup:
        %again = landingpad {ptr, i32} cleanup
        call void @__cxa_end_catch()
        resume {ptr, i32} %again
        unused:";
    let middle = catching("catch ptr null", inner).replace("@body", "@innermost");
    let body = format!("define void @body() personality ptr null {{\n{middle}\nret void\n}}");
    let main = main_of(&catching("catch ptr @B", PUT_CAUGHT));
    run(&format!("{main}{body}\ndefine void @innermost() {{{THROW_C}\nret void\n}}{TYPES}")).prints("bbbbbbbbp\n~");
}

#[test]
fn the_standard_exceptions_say_what() {
    let what = "%vtable = load ptr, ptr %caught
        %slot = getelementptr inbounds ptr, ptr %vtable, i64 2
        %what = load ptr, ptr %slot
        %text = call ptr %what(ptr %caught)
        call i32 @puts(ptr %text)";
    for (call, expected) in [
        (r#"_ZSt24__throw_out_of_range_fmtPKcz(ptr $"%zu > 2", i64 5)"#, "5 > 2\n"),
        ("_Znwm(i64 -1)", "std::bad_alloc\n"),
        ("__cxa_bad_cast()", "std::bad_cast\n"),
    ] {
        try_catch(&format!("call void @{call}"), "catch ptr @_ZTISt9exception", what).prints(expected);
    }
}

#[test]
fn dynamic_cast_goes_down_and_across_but_not_to_a_private_base() {
    let object = r#"@vtable = constant {i64, ptr} {i64 -8, ptr @C}
        @object = constant {[8 x i8], ptr} {[8 x i8] c"whole\00\00\00", ptr getelementptr (i8, ptr @vtable, i64 16)}"#;
    for (to, expected) in [("@C", "whole"), ("@A", "whole"), ("@P", "(null)")] {
        let main = main_of(&format!(
            r#"%cast = call ptr @__dynamic_cast(ptr getelementptr (i8, ptr @object, i64 8), ptr @B, ptr {to}, i64 -1)
            call i32 @printf(ptr $"%s", ptr %cast)"#
        ));
        run(&format!("{main}{object}{TYPES}")).prints(expected);
    }
}

#[test]
fn a_guard_admits_one_initializer() {
    let acquire = "call i32 @__cxa_guard_acquire(ptr @guard)";
    let guarded = |between| {
        let print = r#"call i32 @printf(ptr $"%d%d", i32 %first, i32 %second)"#;
        run(&(main_of(&format!("%first = {acquire}\n{between}\n%second = {acquire}\n{print}"))
            + "@guard = global i64 0"))
    };
    guarded("call void @__cxa_guard_release(ptr @guard)").prints("10");
    guarded("call void @__cxa_guard_abort(ptr @guard)").prints("11");
    guarded("").stops_with("uses that variable");
}

#[test]
fn sized_delete_calls_the_programs_own_delete() {
    let own = "define void @_ZdlPv(ptr %block) {\ncall i32 @puts(ptr %block)\nret void\n}";
    run(&(main_of(r#"call void @_ZdaPvm(ptr $"own", i64 4)"#) + own)).prints("own\n");
}

#[test]
fn strings_are_read_edited_and_written() {
    let main = main_of(
        r#"%s = alloca [32 x i8], align 8
        %n = alloca i32
        call void @_ZNSTRINGC1Ev(ptr %s)
        call ptr @_ZNSirsERi(ptr @_ZSt3cin, ptr %n)
        call ptr @_ZStrsIcSt11char_traitsIcESaIcEERSt13basic_istreamIT_T0_ES7_RNSt7__cxx1112basic_stringIS4_S5_T1_EE(ptr @_ZSt3cin, ptr %s)
        call ptr @_ZNSTRING6appendEPKc(ptr %s, ptr $", longer than fifteen")
        call ptr @_ZNSTRING7replaceEmmmc(ptr %s, i64 1, i64 2, i64 3, i8 45)
        %found = call i64 @_ZNKSTRING5rfindEPKcm(ptr %s, ptr $"e", i64 20)
        %text = call ptr @_ZNKSTRING5c_strEv(ptr %s)
        %value = load i32, ptr %n
        call ptr @_ZStlsIcSt11char_traitsIcEERSt13basic_ostreamIT_T0_ES6_St5_Setw(ptr @_ZSt4cout, i32 5)
        call ptr @_ZNSolsEi(ptr @_ZSt4cout, i32 %value)
        call ptr @_ZStlsISt11char_traitsIcEERSt13basic_ostreamIcT_ES5_PKc(ptr @_ZSt4cout, ptr %text)
        call ptr @_ZNSo9_M_insertImEERSoT_(ptr @_ZSt4cout, i64 %found)
        call ptr @_ZNSolsEf(ptr @_ZSt4cout, float -0.5)
        call void @_ZNSTRINGD1Ev(ptr %s)"#,
    );
    let text = main.replace("STRING", "St7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE")
        + "@_ZSt3cin = external global i64\n@_ZSt4cout = external global i64";
    run_with(&text, "-12\n word more", Budget::default()).prints("  -12w---d, longer than fifteen11-0.5");
}

/// `@insert` adds a node to the tree at `@header`, in the order of addresses. `@list` prints the nodes from last to
/// first. `@black_height` reaches `unreachable` if a tree breaks a rule.
const TREE: &str = r#"
    %node = type {i32, ptr, [2 x ptr]}
    @header = global %node {i32 0, ptr null, [2 x ptr] [ptr @header, ptr @header]}
    @nodes = global [32 x %node] zeroinitializer
    define void @insert(ptr %new) {
    entry:
      br label %descend
    descend:
      %parent = phi ptr [@header, %entry], [%child, %step]
      %link = phi i64 [1, %entry], [%side, %step]
      %field = getelementptr ptr, ptr %parent, i64 %link
      %child = load ptr, ptr %field
      %is_free = icmp eq ptr %child, null
      br i1 %is_free, label %attach, label %step
    step:
      %is_less = icmp ult ptr %new, %child
      %side = select i1 %is_less, i64 2, i64 3
      br label %descend
    attach:
      %is_left = icmp ne i64 %link, 3
      call void @_ZSt29_Rb_tree_insert_and_rebalancebPSt18_Rb_tree_node_baseS0_RS_(i1 %is_left, ptr %new, ptr %parent, ptr @header)
      ret void
    }
    define i32 @black_height(ptr %at, i32 %parent_is_black) {
      %is_leaf = icmp eq ptr %at, null
      br i1 %is_leaf, label %leaf, label %inner
    leaf:
      ret i32 0
    inner:
      %fields = load %node, ptr %at
      %is_black = extractvalue %node %fields, 0
      %left = extractvalue %node %fields, 2, 0
      %right = extractvalue %node %fields, 2, 1
      %height = call i32 @black_height(ptr %left, i32 %is_black)
      %other = call i32 @black_height(ptr %right, i32 %is_black)
      %is_even = icmp eq i32 %height, %other
      %any_black = or i32 %is_black, %parent_is_black
      %is_spaced = trunc i32 %any_black to i1
      %is_valid = and i1 %is_even, %is_spaced
      br i1 %is_valid, label %valid, label %invalid
    valid:
      %total = add i32 %height, %is_black
      ret i32 %total
    invalid:
      unreachable
    }
    define void @list() {
    entry:
      %root = load ptr, ptr getelementptr (ptr, ptr @header, i64 1)
      call i32 @black_height(ptr %root, i32 0)
      %first = load ptr, ptr getelementptr (ptr, ptr @header, i64 2)
      br label %test
    test:
      %at = phi ptr [@header, %entry], [%previous, %show]
      %is_done = icmp eq ptr %at, %first
      br i1 %is_done, label %done, label %show
    show:
      %previous = call ptr @_ZSt18_Rb_tree_decrementPSt18_Rb_tree_node_base(ptr %at)
      %address = ptrtoint ptr %previous to i64
      %offset = sub i64 %address, ptrtoint (ptr @nodes to i64)
      call i32 @printf(ptr $"%ld ", i64 %offset)
      br label %test
    done:
      ret void
    }"#;

#[test]
fn the_tree_stays_ordered_and_balanced() {
    let (mut random, mut present) = (fastrand::Rng::with_seed(1), BTreeSet::new());
    let (mut calls, mut expected) = (String::new(), String::new());
    for step in 0..400 {
        // The tree is often empty at first, and later deep.
        let offset = 32 * random.u32(..if step < 50 { 3 } else { 32 });
        let node = format!("ptr getelementptr (i8, ptr @nodes, i64 {offset})");
        if present.remove(&offset) {
            calls += &format!(
                "call ptr @_ZSt28_Rb_tree_rebalance_for_erasePSt18_Rb_tree_node_baseRS_({node}, ptr @header)\n"
            );
        } else {
            present.insert(offset);
            calls += &format!("call void @insert({node})\n");
        }
        calls += "call void @list()\n";
        expected.extend(present.iter().rev().map(|offset| format!("{offset} ")));
    }
    run(&(main_of(&calls) + TREE)).prints(&expected);
}

#[test]
fn an_unused_result_slot_may_be_poison() {
    let callee = "define void @fails(ptr sret(i64) %unused) {\nret void\n}";
    run(&(main_of("call void @fails(ptr nonnull sret(i64) poison)") + callee)).prints("");
}
