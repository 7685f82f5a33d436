//! What programs compute, the host's part in running them, and budgets.

use planish_interpret::{Budget, Exception, Fault, Machine, Program, Rule, Stop, Word};

use crate::{parse, run, run_with};

#[track_caller]
fn result(text: &str) -> Vec<u64> {
    let words = run(text).unwrap();
    assert!(words.iter().all(|word| word.is_defined()), "{words:?}");
    words.iter().map(|word| word.bits()).collect()
}

#[test]
fn phis_read_their_inputs_together() {
    let fibonacci = "define i64 @main() {
        entry: br label %loop
        loop:
          %b = phi i64 [1, %entry], [%sum, %loop]
          %a = phi i64 [0, %entry], [%b, %loop]
          %sum = add i64 %a, %b
          %more = icmp ult i64 %a, 100
          br i1 %more, label %loop, label %exit
        exit: ret i64 %a
        }";
    assert_eq!(result(fibonacci), [144]);
}

#[test]
fn bytes_are_in_the_targets_order() {
    let text = "define {i8, i16, i8} @main() {
          %p = alloca i128
          store i128 u0x0102030405060708090a0b0c0d0e0f10, ptr %p
          %first = load i8, ptr %p
          %lanes = bitcast i32 u0x11223344 to <2 x i16>
          %lane = extractelement <2 x i16> %lanes, i32 0
          store <8 x i1> <i1 1, i1 1, i1 0, i1 0, i1 0, i1 0, i1 0, i1 0>, ptr %p
          %packed = load i8, ptr %p
          %a = insertvalue {i8, i16, i8} poison, i8 %first, 0
          %b = insertvalue {i8, i16, i8} %a, i16 %lane, 1
          %c = insertvalue {i8, i16, i8} %b, i8 %packed, 2
          ret {i8, i16, i8} %c
        }";
    assert_eq!(result(text), [0x10, 0x3344, 0x03]);
    assert_eq!(result(&format!("target datalayout = \"E\"\n{text}")), [0x01, 0x1122, 0xc0]);
}

#[test]
fn initializers_hold_addresses_and_are_read_only_where_needed() {
    let text = r#"
        @text = constant [6 x i8] c"hello\00"
        @table = global {[1000000000 x i64], ptr} {[1000000000 x i64] zeroinitializer, ptr getelementptr (i8, ptr @text, i64 2)}
        declare i64 @strlen(ptr)
        define i64 @main() {
          %field = getelementptr i8, ptr @table, i64 8000000000
          %tail = load ptr, ptr %field
          %length = call i64 @strlen(ptr %tail)
          ret i64 %length
        }"#;
    assert_eq!(result(text), [3]);
}

#[test]
fn deep_recursion_needs_no_host_stack() {
    let text = "define i32 @depth(i32 %n) {
          %done = icmp eq i32 %n, 0
          br i1 %done, label %bottom, label %deeper
        bottom: ret i32 0
        deeper:
          %less = sub i32 %n, 1
          %below = call i32 @depth(i32 %less)
          %sum = add i32 %below, 1
          ret i32 %sum
        }
        define i32 @main() {
          %depth = call i32 @depth(i32 50000)
          ret i32 %depth
        }";
    assert_eq!(result(text), [50_000]);
    assert_eq!(run_with(text, Budget { depth: 100, ..Budget::default() }), Err(Fault::StackOverflow));
}

#[test]
fn budgets_stop_endless_and_huge_programs() {
    let endless = "define void @main() {\nbr label %loop\nloop: br label %loop\n}";
    assert_eq!(run_with(endless, Budget { steps: 1000, ..Budget::default() }), Err(Fault::OutOfSteps));
    let huge = "define void @main() {
          %p = alloca [1000000000 x i8]
          call void @llvm.memset(ptr %p, i8 0, i64 1000000000, i1 false)
          ret void
        }";
    assert_eq!(run_with(huge, Budget { memory: 1 << 20, ..Budget::default() }), Err(Fault::OutOfMemory));
}

const CATCHER: &str = "
    @wanted = constant i8 0
    @other = constant i8 0
    declare void @throws()
    declare i32 @personality(...)
    define void @cleans() personality ptr @personality {
      invoke void @throws() to label %done unwind label %pad
    done: ret void
    pad:
      %exception = landingpad {ptr, i32} cleanup
      resume {ptr, i32} %exception
    }
    define i1 @main() personality ptr @personality {
      invoke void @cleans() to label %done unwind label %pad
    done: ret i1 false
    pad:
      %exception = landingpad {ptr, i32} catch ptr @wanted
      %selector = extractvalue {ptr, i32} %exception, 1
      %id = call i32 @llvm.eh.typeid.for(ptr @wanted)
      %same = icmp eq i32 %selector, %id
      ret i1 %same
    }";

/// Whether `@main` catches an exception of the type `thrown`.
fn catches(text: &str, thrown: &str) -> Result<bool, Fault> {
    let module = parse(text);
    let (program, global) = (Program::new(&module), |name| module.global_named(name).unwrap());
    let mut machine = Machine::new(&program, Budget::default());
    machine.call(global("main"), &[])?;
    assert!(matches!(machine.run()?, Stop::Call(_)));
    let callers: Vec<_> = machine.backtrace().iter().map(|frame| frame.function).collect();
    assert_eq!(callers, [global("cleans"), global("main")]);
    machine.throw(Exception { pointer: Word::new(8), types: vec![global(thrown)] })?;
    Ok(matches!(machine.run()?, Stop::Returned(words) if words[0].bits() == 1))
}

#[test]
fn an_exception_passes_cleanups_and_lands_where_its_type_is_caught() {
    assert_eq!(catches(CATCHER, "wanted"), Ok(true));
    assert_eq!(catches(CATCHER, "other"), Ok(false));
    let sealed = CATCHER.replace("@cleans() personality", "@cleans() nounwind personality");
    assert_eq!(catches(&sealed, "wanted"), Err(Fault::Undefined(Rule::NoUnwind)));
}

#[test]
fn the_host_can_call_back_while_a_call_waits() {
    let module = parse(
        "declare i32 @apply(ptr, i32)
        define i32 @double(i32 %x) {\n%y = shl i32 %x, 1\nret i32 %y\n}
        define i32 @main() {\n%y = call i32 @apply(ptr @double, i32 20)\n%z = add i32 %y, 2\nret i32 %z\n}",
    );
    let program = Program::new(&module);
    let mut machine = Machine::new(&program, Budget::default());
    machine.call(module.global_named("main").unwrap(), &[]).unwrap();
    let Ok(Stop::Call(apply)) = machine.run() else { panic!("@apply has no body") };
    let callback = machine.global_at(apply.args[0].words[0]).unwrap().unwrap();
    machine.call(callback, &apply.args[1].words).unwrap();
    let Ok(Stop::Returned(doubled)) = machine.run() else { panic!("@double returns") };
    machine.finish_call(&doubled).unwrap();
    assert!(matches!(machine.run(), Ok(Stop::Returned(words)) if words[0].bits() == 42));
}
