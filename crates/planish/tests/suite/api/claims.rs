//! The shared edits keep metadata and attributes true, with no help from the pass that makes them.

use planish::analysis::LoopHints;
use planish::prelude::*;
use planish::utils::{jump_to, merge_annotations, replace_branch, replace_duplicate, speculate};

use super::support::*;

/// Two nested loops. The inner one has hints, and declares a scope that reaches past its exit.
const NEST: &str = r#"
define void @f(ptr %p, ptr %q, i1 %c, i1 %d) {
entry:
  br label %outer
outer:
  br i1 %d, label %inner, label %done
inner:
  %before = load i32, ptr %q
  call void @llvm.experimental.noalias.scope.decl(metadata !2)
  %first = load i32, ptr %p, !alias.scope !2, !llvm.access.group !5
  %second = load i32, ptr %q, !noalias !2, !llvm.access.group !5
  br label %latch
latch:
  br i1 %c, label %inner, label %exit, !llvm.loop !0
exit:
  %after = load i32, ptr %q, !noalias !2
  br label %again
again:
  br label %outer
done:
  ret void
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.parallel_accesses", !5}
!2 = !{!3}
!3 = distinct !{!3, !4}
!4 = distinct !{!4}
!5 = distinct !{}
"#;

fn edit(source: &str, change: impl FnOnce(&mut Body, &Symbols)) -> String {
    let mut module = parse(source);
    module.edit(global(&module, "f"), |body, symbols| {
        change(body, symbols);
        audit(body);
    });
    text(&module)
}

/// The names of the blocks whose terminators have a `!llvm.loop`.
fn hinted(body: &Body) -> Vec<String> {
    let blocks = body.blocks().filter(|&block| body.attachment(body.terminator(block), MdKind::LOOP).is_some());
    blocks.map(|block| body.cx().str(body.name(block)).to_string()).collect()
}

/// The names of the instructions that mention an alias scope.
fn scoped(body: &Body) -> Vec<String> {
    let has_scope = |&inst: &Inst| [MdKind::ALIAS_SCOPE, MdKind::NOALIAS].iter().any(|&kind| has(body, inst, kind));
    body.all_insts().filter(has_scope).map(|inst| body.cx().str(body.name(inst)).to_string()).collect()
}

fn has(body: &Body, inst: Inst, kind: MdKind) -> bool {
    body.attachment(inst, kind).is_some()
}

fn declaration(body: &Body) -> Inst {
    body.prev_inst(inst(body, "first")).unwrap()
}

fn redirect(body: &mut Body, source: &str, index: usize, target: &str) {
    body.redirect_edge(block(body, source), index, block(body, target), |_, _| unreachable!("there are no phis"));
}

/// For each loop, outermost first, whether it has hints.
fn loops_with_hints(body: &Body) -> Vec<bool> {
    let loops = Loops::new(body, &DomTree::new(body));
    loops.all().map(|of| LoopHints::of(body, &loops, of).0.is_some()).collect()
}

#[test]
fn hints_go_with_their_back_edge() {
    let edits: [fn(&mut Body, &Symbols); 5] = [
        |body, symbols| _ = jump_to(body, symbols, block(body, "latch"), block(body, "exit")),
        |body, _| _ = body.replace_terminator(block(body, "latch"), Op::Br, &[block(body, "outer").into()]),
        |body, symbols| _ = replace_branch(body, symbols, block(body, "latch"), Op::Br, &[block(body, "outer").into()]),
        |body, _| redirect(body, "latch", 0, "outer"),
        |body, _| body.set_operand(body.terminator(block(body, "latch")), 1, block(body, "exit")),
    ];
    for change in edits {
        edit(NEST, |body, symbols| {
            change(body, symbols);
            assert!(hinted(body).is_empty());
        });
    }
}

#[test]
fn hints_stay_while_their_back_edge_does() {
    let edits: [fn(&mut Body, &Symbols); 6] = [
        |body, symbols| _ = jump_to(body, symbols, block(body, "latch"), block(body, "inner")),
        |body, _| redirect(body, "latch", 1, "done"),
        |body, _| _ = body.split_edge(block(body, "latch"), 1),
        |body, _| _ = body.split_edge(block(body, "inner"), 0),
        |body, _| body.swap_targets(body.terminator(block(body, "latch"))),
        |body, _| body.merge_into_predecessor(block(body, "latch")),
    ];
    for change in edits {
        edit(NEST, |body, symbols| {
            change(body, symbols);
            assert_eq!((hinted(body).len(), loops_with_hints(body).pop()), (1, Some(true)));
        });
    }
}

#[test]
fn splitting_a_back_edge_moves_its_hints_to_the_new_latch() {
    edit(NEST, |body, symbols| {
        let middle = body.split_edge(block(body, "latch"), 0);
        body.set_name(middle, symbols.intern("middle"));
        assert_eq!(hinted(body), ["middle"]);
    });
}

#[test]
fn a_branch_that_closes_two_loops_speaks_of_the_inner_one() {
    edit(NEST, |body, symbols| {
        redirect(body, "latch", 1, "outer");
        assert_eq!(loops_with_hints(body), [false, true]);
        jump_to(body, symbols, block(body, "latch"), block(body, "outer"));
        assert!(hinted(body).is_empty());
    });
}

#[test]
fn loops_that_come_to_share_a_header_or_latch_share_no_hints() {
    edit(NEST, |body, _| {
        redirect(body, "latch", 1, "inner");
        assert!(hinted(body).is_empty());
    });
    edit(NEST, |body, _| {
        redirect(body, "again", 0, "latch");
        assert!(hinted(body).is_empty());
    });
    edit(NEST, |body, _| {
        body.replace_terminator(block(body, "again"), Op::Br, &[block(body, "latch").into()]);
        assert!(hinted(body).is_empty());
    });
    edit(NEST, |body, symbols| {
        redirect(body, "exit", 0, "inner");
        assert_eq!(loops_with_hints(body), [false]);
        replace_branch(body, symbols, block(body, "latch"), Op::Br, &[block(body, "inner").into()]);
        assert!(hinted(body).is_empty());
    });
}

#[test]
fn a_copy_has_hints_only_while_it_is_a_whole_loop() {
    edit(NEST, |body, _| {
        let (inner, latch) = (block(body, "inner"), block(body, "latch"));
        let alone = clone_blocks(body, &[latch], latch).block(latch);
        assert!(!has(body, body.terminator(alone), MdKind::LOOP));
        let map = clone_blocks(body, &[inner, latch], latch);
        map.enter_copy(body, block(body, "outer"), 0);
        assert!(has(body, body.terminator(map.block(latch)), MdKind::LOOP));
        body.redirect_edge(map.block(latch), 0, inner, |_, _| unreachable!("there are no phis"));
        assert!(!has(body, body.terminator(map.block(latch)), MdKind::LOOP), "it is a peeled iteration now");
        assert!(has(body, body.terminator(latch), MdKind::LOOP));
    });
}

#[test]
fn a_scope_ends_when_its_declaration_is_erased_copied_or_moved() {
    let edits: [fn(&mut Body); 5] = [
        |body| body.erase(declaration(body)),
        |body| body.erase_all(&[declaration(body)]),
        |body| {
            redirect(body, "outer", 0, "exit");
            body.erase_blocks(&[block(body, "inner"), block(body, "latch")]);
        },
        |body| {
            let (start, declaration) = (Position::Start(body.entry()), declaration(body));
            body.insert_copy(start, inst(body, "first"), |operand| operand);
            body.insert_copy(start, declaration, |operand| operand);
        },
        |body| body.move_inst(declaration(body), Position::Start(body.entry())),
    ];
    for change in edits {
        edit(NEST, |body, _| {
            change(body);
            assert_eq!(scoped(body), [""; 0]);
        });
    }
}

#[test]
fn cloned_blocks_keep_their_scopes_to_themselves() {
    edit(NEST, |body, _| {
        let (inner, latch, first) = (block(body, "inner"), block(body, "latch"), inst(body, "first"));
        let (original, map) = (declaration(body), clone_blocks(body, &[inner, latch], latch));
        assert_eq!(scoped(body), ["first", "second", "first", "second"]);
        body.erase(map.inst(original));
        assert!(has(body, first, MdKind::ALIAS_SCOPE) && !has(body, map.inst(first), MdKind::ALIAS_SCOPE));
    });
}

#[test]
fn an_access_leaves_the_scope_and_the_iteration_that_it_is_moved_or_copied_out_of() {
    let claims_at = |place: fn(&Body) -> Position| {
        let mut claims = [false; 2];
        edit(NEST, |body, _| {
            let moved = inst(body, "second");
            let copy = body.insert_copy(place(body), moved, |operand| operand);
            body.move_inst(moved, place(body));
            assert_eq!(body.attachments(copy), body.attachments(moved));
            claims = [MdKind::NOALIAS, MdKind::ACCESS_GROUP].map(|kind| has(body, moved, kind));
        });
        claims
    };
    assert_eq!(claims_at(|body| Position::Before(inst(body, "first"))), [true, true]);
    assert_eq!(claims_at(|body| Position::Before(inst(body, "before"))), [false, true]);
    assert_eq!(claims_at(|body| Position::Start(block(body, "outer"))), [false, true]);
    // From there it could be reading for the next iteration.
    assert_eq!(claims_at(|body| Position::Start(block(body, "latch"))), [false, false]);
    assert_eq!(claims_at(|body| Position::Start(body.entry())), [false, false]);
}

const TWINS: &str = r#"
declare ptr @g(ptr)

define void @f(ptr %p) {
  %promising = tail call noundef nonnull dereferenceable(16) ptr @g(ptr align 8 %p)
  %modest = call noundef dereferenceable(8) ptr @g(ptr %p)
  %strict = load ptr, ptr %p, align 8, !nonnull !0, !noundef !0, !invariant.load !0, !unknown !0
  %loose = load ptr, ptr %p, align 4, !noundef !0
  ret void
}

!0 = !{}
"#;

#[test]
fn one_instruction_for_two_promises_what_both_did() {
    let merged = edit(TWINS, |body, _| {
        merge_annotations(body, inst(body, "promising"), inst(body, "modest"));
        merge_annotations(body, inst(body, "strict"), inst(body, "loose"));
    });
    let call = "%promising = call noundef dereferenceable(8) ptr @g(ptr %p)\n";
    assert_contains(&merged, &[call, "%strict = load ptr, ptr %p, align 4, !noundef !0\n"]);
    let replaced = edit(TWINS, |body, _| replace_duplicate(body, inst(body, "modest"), inst(body, "promising")));
    assert_contains(&replaced, &["%promising = tail call noundef dereferenceable(8) ptr @g(ptr %p)\n"]);
}

#[test]
fn a_speculated_instruction_keeps_only_what_gives_poison() {
    let text = edit(TWINS, |body, _| {
        for name in ["promising", "strict"] {
            speculate(body, inst(body, name), Position::Start(body.entry()));
        }
    });
    assert_contains(&text, &["tail call nonnull ptr @g(ptr align 8 %p)\n", "align 8, !nonnull !0\n"]);
}
