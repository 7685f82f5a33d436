//! What the reducer makes of modules, under tests of their text.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use planish_ir::{Body, Module, print};
use planish_reduce::{Error, Options, reduce};

const PROGRAM: &str = include_str!("program.ll");

fn parse(text: &str) -> Module {
    planish_text::parse_for_target(text.as_bytes(), "test.ll", None).unwrap()
}

fn text(module: &Module) -> String {
    let mut bytes = Vec::new();
    print::module(module, &mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

fn size(module: &Module) -> usize {
    module.bodies().map(Body::inst_count).sum()
}

/// Reduces the program while it has all of `needles`, and checks each candidate on the way.
fn keeping(needles: &[&str]) -> Module {
    let reduced = reduce(&parse(PROGRAM), &Options::default(), |candidate| {
        let text = text(&candidate);
        planish_verify::verify_module(&parse(&text)).unwrap();
        let mut code = text.lines().filter(|line| !line.contains("#dbg_"));
        assert!(!code.any(|line| line.contains("poison") || line.contains(" undef")), "{text}");
        needles.iter().all(|needle| text.contains(needle))
    });
    let reduced = reduced.unwrap();
    assert!(reduced.is_minimal);
    reduced.module
}

#[test]
fn only_what_the_test_needs_is_left() {
    let text = text(&keeping(&["udiv exact"]));
    let lines: Vec<&str> = text.lines().filter(|line| !line.is_empty() && !line.starts_with(';')).collect();
    assert_eq!(lines, ["define void @sum(i32 %0) {", "  %2 = udiv exact i32 0, %0", "  ret void", "}"]);
}

#[test]
fn any_one_thing_can_be_kept() {
    for (needle, most_instructions, most_globals) in [
        ("phi i32", 4, 1),
        ("switch", 3, 1),
        ("landingpad", 4, 2),
        ("indirectbr", 3, 1),
        ("blockaddress", 2, 2),
        ("llvm.lifetime.start", 0, 1),
        ("store volatile", 2, 1),
        ("musttail", 2, 1),
        ("!tbaa", 2, 1),
        ("#dbg_value", 1, 1),
        ("\"frame-pointer\"", 0, 1),
        ("declare void @never_called", 0, 1),
        ("= alias", 1, 2),
        ("i32 77", 0, 1),
        ("; No predecessors", 2, 1),
    ] {
        let module = keeping(&[needle]);
        let is_small = size(&module) <= most_instructions && module.globals().len() <= most_globals;
        assert!(is_small, "{needle}:\n{}", text(&module));
    }
}

#[test]
fn callers_follow_a_new_signature() {
    let module = keeping(&["udiv", "invoke"]);
    for body in module.bodies() {
        for call in body.all_insts().filter_map(|inst| body.call(inst)) {
            assert!(call.direct_callee().is_none_or(|callee| module.global(callee).value_type == call.info.signature));
        }
    }
}

#[test]
fn an_intermediate_value_is_returned() {
    let chain: String = (0..40).map(|n| format!("  %v{} = xor i32 %v{n}, {n}\n", n + 1)).collect();
    let source =
        format!("define i64 @f(i32 %a) {{\n %v0 = mul i32 %a, 3\n{chain} %r = zext i32 %v40 to i64\n ret i64 %r\n}}");
    let product_is_seen = |module: Module| {
        module.bodies().any(|body| {
            let is_dead = |inst| !body.has_uses(inst) && !body.op(inst).is_terminator();
            !body.all_insts().any(is_dead) && body.all_insts().any(|inst| body.op(inst).keyword() == "mul")
        })
    };
    assert_eq!(size(&reduce(&parse(&source), &Options::default(), product_is_seen).unwrap().module), 2);
}

/// The test is arbitrary, so the search wanders through odd modules, where no step may panic.
#[test]
fn the_result_is_the_same_on_any_number_of_threads() {
    for seed in 0..3 {
        let (whole, options) = (size(&parse(PROGRAM)), Options { max_attempts: Some(120), ..Options::default() });
        let is_interesting = |module: Module| {
            let hash = text(&module).bytes().fold(seed, |hash: u32, byte| hash.wrapping_mul(31) ^ u32::from(byte));
            size(&module) == whole || size(&module) > whole / 2 && hash % 5 == 0
        };
        let [alone, together] = [1, 4].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            let reduced = pool.install(|| reduce(&parse(PROGRAM), &options, is_interesting)).unwrap();
            (text(&reduced.module), reduced.attempts)
        });
        assert_eq!(alone, together);
    }
}

#[test]
fn a_focus_is_tried_first_and_is_only_a_hint() {
    let module = parse(PROGRAM);
    let options = Options { focus: module.global_named("sum"), ..Options::default() };
    let only_sees_the_focus = |candidate: Module| {
        assert!(candidate.bodies().count() <= 1);
        text(&candidate).contains("udiv")
    };
    assert_eq!(size(&reduce(&module, &options, only_sees_the_focus).unwrap().module), 2);
    assert_eq!(size(&reduce(&module, &options, |other| text(&other).contains("musttail")).unwrap().module), 2);
}

#[test]
fn the_search_ends_when_told_to() {
    let (module, tests) = (parse(PROGRAM), AtomicUsize::new(0));
    let has_udiv = |candidate: Module| {
        tests.fetch_add(1, Relaxed);
        text(&candidate).contains("udiv")
    };
    let reduced = reduce(&module, &Options { max_attempts: Some(5), ..Options::default() }, has_udiv).unwrap();
    assert!(reduced.attempts == 5 && tests.load(Relaxed) <= 16 && !reduced.is_minimal);

    let (stop, kept) = (AtomicBool::new(false), Mutex::new(Vec::new()));
    let on_progress = |best: &Module| {
        kept.lock().unwrap().push(text(best));
        stop.store(size(best) < size(&module), Relaxed);
    };
    let options = Options { on_progress: Some(&on_progress), stop: Some(&stop), ..Options::default() };
    let reduced = reduce(&module, &options, has_udiv).unwrap();
    assert!(!reduced.is_minimal && size(&reduced.module) > 2);
    assert_eq!(kept.lock().unwrap().last(), Some(&text(&reduced.module)));
}

#[test]
fn a_useless_input_is_refused() {
    assert!(matches!(reduce(&parse(PROGRAM), &Options::default(), |_| false), Err(Error::NotInteresting)));
    let invalid = parse("define i8 @f() {\n %x = add i8 %x, 1\n ret i8 %x\n}");
    assert!(matches!(reduce(&invalid, &Options::default(), |_| true), Err(Error::BadInput(_))));
}
