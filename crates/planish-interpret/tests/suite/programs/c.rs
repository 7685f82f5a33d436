//! The life of a program, and the C library.

use planish_interpret::Budget;

use super::{main_of, run, run_with};

#[test]
fn printf_has_every_conversion() {
    for (format, args, expected) in [
        ("%5d|%-5d|%05d|%+d|% d", "i32 42, i32 42, i32 -42, i32 0, i32 7", "   42|42   |-0042|+0| 7"),
        ("%.0d|%#o|%#x|%#X|%8.3u", "i32 0, i32 8, i32 0, i32 255, i32 5", "|010|0|0XFF|     005"),
        ("%hhd %hu %ld %zu", "i32 200, i32 -1, i64 -1, i64 -1", "-56 65535 -1 18446744073709551615"),
        ("%.0f %.0f %.1f %.2f", "double 0.5, double 1.5, double 0.25, double 1.005", "0 2 0.2 1.00"),
        ("%.3f %.3f %08.2f", "double 0.00049, double 0.9996, double -1.5", "0.000 1.000 -0001.50"),
        (
            "%e %.0E %g %g",
            "double 0.0, double 9.5, double 100000.0, double 999999.5",
            "0.000000e+00 1E+01 100000 1e+06",
        ),
        ("%g %g %#g", "double 0.0001, double 0.00001, double 1.0", "0.0001 1e-05 1.00000"),
        ("%a %.0a %A", "double 0.75, double 1.5, double 0x1", "0x1.8p-1 0x2p+0 0X0.0000000000001P-1022"),
        ("%05f %F", "double 0x7FF0000000000000, double 0xFFF8000000000000", "  inf -NAN"),
        ("%.20Lf", "x86_fp80 0xK3FFDAAAAAAAAAAAAAAAB", "0.33333333333333333334"),
        ("%3c|%.2s|%*d|%p|%%", r#"i32 113, ptr $"xyz", i32 -3, i32 1, ptr null"#, "  q|xy|1  |(nil)|%"),
        ("%2$s %1$d", r#"i32 1, ptr $"two""#, "two 1"),
    ] {
        run(&main_of(&format!("call i32 @printf(ptr $\"{format}\", {args})"))).prints(expected);
    }
}

#[test]
fn a_format_must_fit_its_arguments() {
    for call in [r#"$"%d""#, r#"$"%ld", i32 1"#, r#"$"%f", i64 1"#, r#"$"%y", i32 1"#] {
        run(&main_of(&format!("call i32 @printf(ptr {call})"))).stops_with("undefined behaviour: a format");
    }
    run(&main_of("call i32 @puts()")).stops_with("too few arguments");
}

#[test]
fn printing_to_a_buffer_is_cut_short_or_checked() {
    let print = |call| {
        run(&main_of(&format!(
            "%b = alloca [4 x i8]\n%n = call i32 {call}\ncall i32 @printf(ptr $\"%s %d\", ptr %b, i32 %n)"
        )))
    };
    print(r#"@snprintf(ptr %b, i64 4, ptr $"%d", i32 12345)"#).prints("123 5");
    print(r#"@__sprintf_chk(ptr %b, i32 1, i64 4, ptr $"%d", i32 12)"#).prints("12 2");
    print(r#"@sprintf(ptr %b, ptr $"%d", i32 1234)"#).stops_with("outside the object");
}

#[test]
fn a_va_list_has_the_variadic_arguments() {
    let say = "declare void @llvm.va_start.p0(ptr)
        define void @say(ptr %format, ...) {
          %list = alloca [24 x i8], align 8
          call void @llvm.va_start.p0(ptr %list)
          call i32 @vprintf(ptr %format, ptr %list)
          ret void
        }";
    let say_with = |args| run(&(main_of(&format!("call void (ptr, ...) @say(ptr {args})")) + say));
    say_with(r#"$"%d %Lg %s %g", i32 -1, x86_fp80 0xK4000A000000000000000, ptr $"s", double 0.5"#)
        .prints("-1 2.5 s 0.5");
    say_with(r#"$"%d %d", i32 1"#).stops_with("outside the object");
}

#[test]
fn numbers_are_parsed_with_their_ends_and_errno() {
    let parse = |ty, function, format, text| {
        run(&main_of(&format!(
            r#"%end = alloca ptr
            %value = call {ty} @{function}(ptr $"{text}", ptr %end, i32 0)
            %rest = load ptr, ptr %end
            %place = call ptr @__errno_location()
            %errno = load i32, ptr %place
            call i32 @printf(ptr $"{format}|%s|%d", {ty} %value, ptr %rest, i32 %errno)"#
        )))
    };
    for (text, expected) in [
        (" -0x1Fg", "-31|g|0"),
        ("0x", "0|x|0"),
        (" +", "0| +|0"),
        ("0778", "63|8|0"),
        ("-9223372036854775809", "-9223372036854775808||34"),
    ] {
        parse("i64", "__isoc23_strtol", "%ld", text).prints(expected);
    }
    for (text, expected) in [
        ("1.5e+3z", "1500|z|0"),
        ("1e", "1|e|0"),
        (".e3", "0|.e3|0"),
        ("0x.8", "0.5||0"),
        ("-Infx", "-inf|x|0"),
        ("1e999", "inf||34"),
    ] {
        parse("double", "strtod", "%g", text).prints(expected);
    }
}

#[test]
fn standard_input_is_scanned_and_read() {
    let text = main_of(
        r#"%number = alloca i32
        %word = alloca [16 x i8]
        %line = alloca [16 x i8]
        %count = call i32 @__isoc99_scanf(ptr $"%*d,%i %[a-c]%d", ptr %number, ptr %word, ptr null)
        %file = load ptr, ptr @stdin
        call ptr @fgets(ptr %line, i32 16, ptr %file)
        %last = call i32 @getchar()
        %end = call i32 @scanf(ptr $"%d", ptr %number)
        %value = load i32, ptr %number
        call i32 @printf(ptr $"%d %d %s %s%c %d", i32 %count, i32 %value, ptr %word, ptr %line, i32 %last, i32 %end)"#,
    );
    run_with(&(text + "@stdin = external global ptr"), " 1,0x1f\n cabd e\nf", Budget::default())
        .prints("2 31 cab d e\nf -1");
}

#[test]
fn ctype_tables_and_rand_are_glibcs() {
    run(&main_of(
        r#"%variable = call ptr @__ctype_b_loc()
        %table = load ptr, ptr %variable
        %entry = getelementptr inbounds i16, ptr %table, i64 97
        %short = load i16, ptr %entry
        %classes = zext i16 %short to i32
        %upper = call i32 @toupper(i32 97)
        %random = call i32 @rand()
        call i32 @printf(ptr $"%x %c %d", i32 %classes, i32 %upper, i32 %random)"#,
    ))
    .prints("d608 A 1804289383");
}

#[test]
fn qsort_is_stable_and_may_be_left_by_longjmp() {
    let rest = r#"@pairs = global [11 x i8] c"3a1b3c2d1e\00"
        @buffer = global [200 x i8] zeroinitializer
        define i32 @by_digit(ptr %a, ptr %b) {
          %order = call i32 @memcmp(ptr %a, ptr %b, i64 1)
          ret i32 %order
        }
        define i32 @escape(ptr %a, ptr %b) {
          call void @longjmp(ptr @buffer, i32 0)
          unreachable
        }"#;
    let main = main_of(
        r#"call void @qsort(ptr @pairs, i64 5, i64 2, ptr @by_digit)
        %jumped = call i32 @_setjmp(ptr @buffer)
        switch i32 %jumped, label %done [i32 0, label %again]
        again:
        call void @qsort(ptr @pairs, i64 5, i64 2, ptr @escape)
        unreachable
        done:
        call i32 @printf(ptr $"%s %d", ptr @pairs, i32 %jumped)"#,
    );
    run(&(main + rest)).prints("1b1e2d3a3c 1");
}

#[test]
fn longjmp_needs_a_running_function() {
    let main = main_of("%b = alloca [200 x i8]\ncall void @set(ptr %b)\ncall void @longjmp(ptr %b, i32 1)");
    run(&(main + "define void @set(ptr %b) {\ncall i32 @_setjmp(ptr %b)\nret void\n}"))
        .stops_with("a call that has ended");
}

#[test]
fn constructors_handlers_and_destructors_run_in_order() {
    let mut text = main_of("call i32 @atexit(ptr @e)\ncall i32 @atexit(ptr @f)\ncall void @exit(i32 259)");
    for (list, [late, early]) in [("ctors", ["b", "a"]), ("dtors", ["c", "d"])] {
        let entry = |priority, name| format!("{{i32, ptr, ptr}} {{i32 {priority}, ptr @{name}, ptr null}}");
        let entries = format!("{}, {}", entry(200, late), entry(101, early));
        text += &format!("@llvm.global_{list} = appending global [2 x {{i32, ptr, ptr}}] [{entries}]\n");
    }
    for name in 'a'..='f' {
        text += &format!("define void @{name}() {{\ncall i32 @putchar(i32 {})\nret void\n}}\n", name as u8);
    }
    let run = run(&text);
    assert_eq!((run.end.unwrap(), &*run.printed), (3, "abfecd"));
}

#[test]
fn what_is_missing_or_forbidden_is_named() {
    let printed = run(&main_of("call i32 @putchar(i32 120)\ncall void @frobnicate()")).stops_with("uses `frobnicate`");
    assert_eq!(printed, "x");
    run(&(main_of("load i32, ptr @tally") + "@tally = external global i32")).stops_with("uses `tally`");
    run("declare i32 @main()").stops_with("does not define `main`");
    for call in
        [r#"fopen64(ptr $"a", ptr $"w")"#, r#"system(ptr $"true")"#, "fork()", r#"write(i32 3, ptr $"a", i64 1)"#]
    {
        run(&main_of(&format!("call void @{call}"))).stops_with("can touch no file and start no process");
    }
}

#[test]
fn an_undefined_weak_symbol_is_null() {
    run(&(main_of(r#"call i32 @printf(ptr $"%p", ptr @weak)"#) + "declare extern_weak void @weak()")).prints("(nil)");
}

#[test]
fn the_library_keeps_to_the_budget() {
    let budget = Budget { steps: 100_000, memory: 1 << 20, depth: 1000 };
    let stops = |text: &str, message| run_with(text, "", budget).stops_with(message);
    stops(&main_of(r#"call i32 @printf(ptr $"%2000000000d", i32 1)"#), "out of memory");
    stops(&main_of("%b = call ptr @malloc(i64 500000)\ncall ptr @memset(ptr %b, i32 0, i64 500000)"), "out of memory");
    stops("define i32 @main() {\nbr label %again\nagain:\nbr label %again\n}", "out of steps");
    stops(&main_of(r#"call ptr @bsearch(ptr null, ptr null, i64 1, i64 1, ptr @main)"#), "nest too deeply");
    run(&main_of("%b = call ptr @malloc(i64 -1)\ncall i32 @printf(ptr $\"%p\", ptr %b)")).prints("(nil)");
}

#[test]
fn a_common_initial_member_may_be_read_through_another_struct() {
    let load_as = |tag| {
        let main = main_of(&format!("%p = alloca i32\nstore i32 1, ptr %p, !tbaa !5\nload i32, ptr %p, !tbaa {tag}"));
        run(&(main
            + r#"!0 = !{!"root"}
            !1 = !{!"int", !0, i64 0}
            !2 = !{!"float", !0, i64 0}
            !3 = !{!"A", !1, i64 0}
            !4 = !{!"B", !1, i64 0}
            !5 = !{!3, !1, i64 0}
            !6 = !{!4, !1, i64 0}
            !7 = !{!2, !2, i64 0}"#))
    };
    load_as("!6").prints("");
    load_as("!7").stops_with("against `!tbaa`");
}

#[test]
fn a_backtrace_has_the_source_lines_of_inlined_calls() {
    let text = main_of("%q = udiv i32 1, 0, !dbg !5").replace("ptr null {", "ptr null !dbg !3 {")
        + r#"!llvm.dbg.cu = !{!1}
        !llvm.module.flags = !{!0}
        !0 = !{i32 2, !"Debug Info Version", i32 3}
        !1 = distinct !DICompileUnit(language: DW_LANG_C11, file: !2, emissionKind: LineTablesOnly)
        !2 = !DIFile(filename: "a.c", directory: "")
        !3 = distinct !DISubprogram(name: "main", file: !2, spFlags: DISPFlagDefinition, unit: !1)
        !4 = distinct !DISubprogram(name: "ratio", file: !2, spFlags: DISPFlagDefinition, unit: !1)
        !5 = !DILocation(line: 2, column: 12, scope: !4, inlinedAt: !DILocation(line: 7, column: 3, scope: !3))"#;
    run(&text).stops_with("overflows\n  at `%q = udiv i32 1, 0`\n  in ratio, a.c:2:12\n  in main, a.c:7:3");
}

#[test]
fn a_local_in_registers_keeps_the_rules_of_memory() {
    let with_local = |instructions: &str| {
        let marked = instructions.replace("START", "call void @llvm.lifetime.start.p0(ptr %local)");
        let marked = marked.replace("END", "call void @llvm.lifetime.end.p0(ptr %local)");
        let print = "%value = load i32, ptr %local\ncall i32 @putchar(i32 %value)";
        run(&main_of(&format!("%local = alloca i32\n{marked}\n{print}")))
    };
    with_local("START\nstore i32 65, ptr %local").prints("A");
    with_local("").stops_with("uninitialized");
    with_local("START\nstore i32 65, ptr %local\nEND\nSTART").stops_with("uninitialized");
    with_local("START\nstore i32 65, ptr %local\nEND").stops_with("poison");
    with_local("store i32 65, ptr %local\nSTART").stops_with("outside its lifetime");
    with_local("store i32 65, ptr %local, align 8").stops_with("less aligned");
    with_local("store i64 65, ptr %local, align 4").stops_with("outside the object");
}
