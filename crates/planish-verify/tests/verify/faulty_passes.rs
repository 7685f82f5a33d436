//! What no file can say, but a faulty pass can leave behind.

use planish_ir::{Block, Body, Const, Flags, Op, Position, Type, Unchecked};
use planish_verify::{verify_body, verify_module};

const INPUT: &str = r#"
@g = global i8 0
define ptr @f() personality ptr @f !dbg !3 {
entry:
  #dbg_value(i8 0, !4, !DIExpression(), !DILocation(line: 1, scope: !3))
  br label %join
join:
  %p = phi ptr [ null, %entry ]
  ret ptr %p
pad:
  %e = landingpad i8 cleanup
  unreachable
}
!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !2)
!2 = !DIFile(filename: "a.c", directory: "/")
!3 = distinct !DISubprogram(name: "f", unit: !1, spFlags: DISPFlagDefinition)
!4 = !DILocalVariable(name: "x", scope: !3)
"#;

/// What the verifier says after `pass`, which is given the blocks `entry`, `join` and `pad`.
fn report_after(pass: impl FnOnce(&mut Body, [Block; 3])) -> String {
    let mut module = crate::parse(INPUT);
    assert_eq!(verify_module(&module), Ok(()));
    module.edit(module.global_named("f").unwrap(), |body, symbols| {
        let blocks: Vec<Block> = body.blocks().collect();
        pass(body, blocks.try_into().unwrap());
        verify_body(body, symbols).unwrap_err().to_string()
    })
}

fn copy_record(body: &mut Body, position: Position) {
    let record = body.record(body.all_records().next().unwrap());
    body.insert_record(position, record, &[Const::TRUE.into()]);
}

#[test]
fn a_loader_vouches_for_types_only_until_the_next_edit() {
    let report = report_after(|body, [_, _, pad]| {
        body.erase(body.terminator(pad));
        Unchecked::new(body).note_well_typed();
        Unchecked::new(body).append(pad, Op::Ret, Flags::empty(), Type::VOID, &[Const::TRUE.into()]);
    });
    assert!(report.contains("the returned value must have the function's result type"), "{report}");
}

#[test]
fn blocks_end_with_their_only_terminator() {
    let report = report_after(|body, [_, _, pad]| body.erase(body.terminator(pad)));
    assert!(report.starts_with("in @f: a block must end with a terminator\n    %e = landingpad"), "{report}");

    let report = report_after(|body, _| _ = body.append_block());
    assert!(report.contains("is empty"), "{report}");

    let report =
        report_after(|body, [entry, ..]| _ = body.insert(Position::Start(entry), Op::Unreachable, Type::VOID, &[]));
    assert_eq!(report, "in @f: nothing can follow a terminator in its block\n    br label %join");
}

#[test]
fn a_phi_cannot_name_an_erased_block() {
    let report = report_after(|body, [_, join, pad]| {
        body.add_incoming(body.first_inst(join).unwrap(), body.function(), pad);
        body.erase_blocks(&[pad]);
    });
    assert!(report.contains("a block that has been erased"), "{report}");
}

#[test]
fn debug_records_keep_to_their_places() {
    let report = report_after(|body, [_, join, _]| copy_record(body, Position::End(join)));
    assert!(report.contains("cannot follow a terminator"), "{report}");

    let report = report_after(|body, [_, join, _]| copy_record(body, Position::Start(join)));
    assert!(report.contains("cannot come before a `phi`"), "{report}");

    let report = report_after(|body, [_, _, pad]| copy_record(body, Position::Start(pad)));
    assert!(report.contains("cannot come before a `landingpad`"), "{report}");
}

#[test]
fn an_erased_global_cannot_be_used() {
    let mut module = crate::parse(INPUT);
    let [function, erased] = ["f", "g"].map(|name| module.global_named(name).unwrap());
    module.erase_globals(&[erased]);
    let phi = module.edit(function, |body, _| {
        let phi = body.all_insts().find(|&inst| body.op(inst).is_phi()).unwrap();
        body.set_operand(phi, 0, erased);
        phi
    });
    let report = verify_module(&module).unwrap_err();
    let problem = report.problems().next().unwrap();
    assert_eq!(problem.rule, "@g is used, but was erased or never defined");
    assert_eq!((problem.global, problem.inst), (Some(function), Some(phi)));
}
