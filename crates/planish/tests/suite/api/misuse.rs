//! Each mistake stops at the author's line, says what to do, and leaves the body as it was.

use std::rc::Rc;

use planish::analysis::{self, Aliasing, Extent, Facts, LibraryFunction, Object, Point, Simplifier, ValueRanges};
use planish::pattern::{add, any};
use planish::prelude::*;
use planish::utils;

use super::support::*;

/// Checks that `$mistake`, which starts on the line of the macro, is refused there with `$message`.
macro_rules! refused {
    ($body:ident, $mistake:expr, $($message:expr),+) => {{
        let before = $body.snapshot(Aspect::All);
        let refusal = attempt(|| _ = $mistake).unwrap_err();
        assert_contains(&refusal.message, &[$($message),+]);
        assert_eq!((refusal.file.as_str(), refusal.line), (file!(), line!()), "{}", refusal.message);
        assert!(before.is_current($body), "the body was changed");
    }};
}

#[test]
fn an_erased_instruction_is_shown_with_the_line_that_erased_it() {
    edit_sample(|b, symbols| {
        let (gone, x, entry) = (inst(b, "unused"), inst(b, "x"), b.entry());
        let erased = format!("was erased at {}:{}:", file!(), line!() + 1);
        b.erase(gone);
        let dom = Rc::new(DomTree::new(b));
        refused!(b, b.op(gone), &erased, "%unused = mul i32 %n, 3", "ask `contains`");
        refused!(b, b.erase(gone), &erased);
        refused!(b, b.erase_all(&[gone]), &erased);
        refused!(b, b.replace_uses(x, gone), &erased);
        refused!(b, b.set_operand(x, 0, gone), &erased);
        refused!(b, b.move_inst(x, Position::After(gone)), &erased);
        refused!(b, b.insert_copy(Position::End(entry), gone, |same| same), &erased);
        refused!(b, b.insert_copy(Position::After(x), x, |_| gone.into()), &erased);
        refused!(b, b.before(x).binary(BinOp::Add, x, gone), &erased);
        refused!(b, b.split_block(gone), &erased);
        refused!(b, b.weak_handle(gone), &erased);
        refused!(b, b.as_not(gone.into()), &erased);
        refused!(b, b.matches(gone, add(any(), any())), &erased);
        refused!(b, dom.dominates_inst(b, gone, x), &erased);
        refused!(b, symbols.has_side_effects(b, gone), &erased);
        refused!(b, utils::is_dead(b, symbols, gone), &erased);
        refused!(b, utils::erase_salvaging(b, gone), &erased);
        refused!(b, utils::speculate(b, x, Position::After(gone)), &erased);
        refused!(b, utils::replace_duplicate(b, gone, x), &erased);
        refused!(b, utils::make_unreachable(b, gone), &erased);
        refused!(b, utils::set_branch_weights(b, gone, &[1, 2]), &erased);
        refused!(b, utils::can_duplicate(b, symbols, gone), &erased);
    });
}

#[test]
fn an_analysis_blames_its_caller_for_an_erased_instruction() {
    edit_sample(|b, symbols| {
        let (gone, x, erased) = (inst(b, "unused"), inst(b, "x"), "was erased at");
        b.erase(gone);
        let (value, live, one) = (Value::from(gone), Value::from(x), Int::new(32, 1));
        let (facts, simplifier, dom) = (Facts::new(symbols, b), Simplifier::new(symbols, b), DomTree::new(b));
        refused!(b, analysis::simplify(symbols, b, gone), erased);
        refused!(b, simplifier.inst_with(gone, |same| same), erased);
        refused!(b, simplifier.op(Op::Binary(BinOp::Add), Flags::empty(), Type::I32, &[live, value]), erased);

        refused!(b, facts.known_bits(value), erased);
        refused!(b, facts.known_bits_of_binary(BinOp::Add, Flags::empty(), value, live), erased);
        refused!(b, facts.known_bits_of_binary(BinOp::Add, Flags::empty(), live, value), erased);
        refused!(b, facts.range(value), erased);
        refused!(b, facts.compare_with_constant(IntPredicate::Eq, value, &one), erased);
        refused!(b, facts.is_non_zero(value), erased);
        refused!(b, facts.float_classes(value), erased);
        refused!(b, facts.is_never_poison(value), erased);
        refused!(b, facts.is_never_undef_or_poison(value), erased);
        refused!(b, facts.can_create_poison(gone), erased);
        refused!(b, facts.implies(live, true, value), erased);
        refused!(b, facts.implied_on_entry(b.entry(), value), erased);
        refused!(b, facts.conjuncts(value, true), erased);
        refused!(b, facts.base_and_offset(value), erased);
        refused!(b, facts.is_speculatable(gone), erased);
        refused!(b, facts.is_dereferenceable(value, 4, Align::ONE), erased);

        let mut ranges = ValueRanges::new(symbols, b, &dom);
        refused!(b, ranges.range(value, Point::Before(x)), erased);
        refused!(b, ranges.compare(IntPredicate::Eq, live, live, Point::Before(gone)), erased);

        let mut aliasing = Aliasing::new(b, &Analyses::new(symbols));
        let region = aliasing.region(b, symbols.zero(Type::PTR).into(), Extent::Anywhere);
        refused!(b, aliasing.region(b, value, Extent::Anywhere), erased);
        refused!(b, aliasing.accessed(b, gone), erased);
        refused!(b, aliasing.transfer(b, gone), erased);
        refused!(b, aliasing.effect(b, gone, region), erased);
        refused!(b, Object::of(symbols, b, value), erased);
        refused!(b, analysis::for_each_pointer_use(symbols, b, value, |_, _| ()), erased);
        refused!(b, analysis::access_through(symbols, b, Use { user: gone, index: 0 }), erased);
        refused!(b, LibraryFunction::called_by(symbols, b, gone), erased);
    });
}

#[test]
fn an_erased_block_is_refused() {
    edit_sample(|b, symbols| {
        let (gone, entry, exit) = (b.append_block(), b.entry(), block(b, "exit"));
        b.erase_blocks(&[gone]);
        let (erased, phi, n) = ("this block of @f was erased at", inst(b, "result"), b.arg(0));
        refused!(b, b.at_end(gone).unreachable(), erased);
        refused!(b, b.add_incoming(phi, n, gone), erased);
        refused!(b, b.remove_incoming(exit, gone, 1), erased);
        refused!(b, b.rename_incoming(exit, entry, gone), erased);
        refused!(b, b.redirect_edge(entry, 0, gone, |_, _| n.into()), erased);
        refused!(b, b.block_address(gone), erased);
        refused!(b, b.erase_blocks(&[gone]), erased);
        refused!(b, utils::jump_to(b, symbols, entry, gone), erased);
        refused!(b, clone_blocks(b, &[exit, gone], exit), erased);
        refused!(b, clone_blocks(b, &[exit], gone), erased);
        refused!(b, Cursor::over(b, &[gone]), erased);
    });
}

#[test]
fn what_is_in_use_cannot_be_erased() {
    edit_sample(|b, _| {
        let (next, x, latch) = (inst(b, "next"), inst(b, "x"), block(b, "latch"));
        let users = ["%i = phi i32", "store i32 %next", "%more = icmp slt i32 %next, %n"];
        refused!(b, b.erase(next), users[0], users[1], users[2], "Use `replace_and_erase`");
        refused!(b, b.erase_all(&[inst(b, "unused"), next]), users[2]);
        refused!(b, b.erase_blocks(&[latch]), "br i1 %found", "Redirect these jumps");
        refused!(b, utils::erase_salvaging(b, x), "%found = icmp");
        for _ in 0..10 {
            b.before(next).freeze(x);
        }
        refused!(b, b.erase(x), "and 3 more");
    });
}

#[test]
fn a_value_stays_in_its_function() {
    let (mut module, other) = (parse(SAMPLE), parse(SAMPLE));
    let of_g = inst(module.body(global(&module, "g")).unwrap(), "b");
    let elsewhere = inst(other.body(global(&other, "f")).unwrap(), "x");
    let mut map = ValueMap::new(module.body(global(&module, "g")).unwrap());
    module.edit(global(&module, "f"), |b, _| {
        let found = inst(b, "found");
        refused!(b, b.set_operand(found, 0, of_g), "belongs to @g, but was used in @f");
        refused!(b, b.set_operand(found, 0, elsewhere), "another module");
        refused!(b, map.insert(b, found, ()), "this value map belongs to @g");
        b.compact();
        refused!(b, b.op(found), "kept from an earlier pass");
    });
}

#[test]
fn ill_formed_edits_are_refused() {
    edit_sample(|b, symbols| {
        let (x, phi, entry, exit) = (inst(b, "x"), inst(b, "result"), b.entry(), block(b, "exit"));
        let (p, head, label) = (b.arg(1), block(b, "head"), symbols.poison(Type::LABEL));
        b.at(Position::After(phi)).phi(Type::PTR, &[]);
        refused!(b, b.before(x).binary(BinOp::Add, x, p), "ill-typed `add`");
        refused!(b, b.before(x).gep(Flags::NSW, Type::I8, p, &[x.into()]), "can only be `inbounds`");
        refused!(b, b.replace_and_erase(x, p), "expected a value of type i32");
        refused!(b, b.set_flags(x, Flags::NSW), "cannot be `nsw`");
        refused!(b, b.set_operand(phi, 1, label), "ill-typed `phi`");
        refused!(b, b.redirect_edge(head, 0, exit, |_, _| x.into()), "expected a value of type ptr");
        refused!(b, b.split_edge(entry, 3), "has no successor 3");
        refused!(b, b.merge_into_predecessor(exit), "ask `mergeable_predecessor`");
        refused!(b, clone_blocks(b, &[exit, exit], exit), "%exit is listed twice");
        refused!(b, symbols.request_function(b, "other", b.signature()), "@other is a `i32 (i32)`");
        refused!(b, b.before(x).call_function(symbols, global(symbols, "other"), &[]), "ill-typed `call`");
        refused!(b, Cursor::new(b).erase_current(), "at no instruction");
    });
}

#[test]
fn a_stale_analysis_names_the_edit() {
    edit_sample(|b, symbols| {
        let cx = FunctionCx::new(symbols);
        let (dom, loops, entry) = (cx.analysis::<DomTree>(b), cx.analysis::<Loops>(b), b.entry());
        let mut ssa = SsaBuilder::new(dom.clone());
        ssa.start(symbols.poison(Type::I32));
        refused!(b, ssa.define(b, entry, b.arg(1)), "the type of the variable");
        let changed = format!("was changed at {}:{}:", file!(), line!() + 1);
        b.split_edge(entry, 0);
        refused!(b, dom.dominates(b, entry, entry), "dominator tree is out of date", &changed);
        refused!(b, clone_loop(b, &loops, loops.all().next().unwrap()), &changed);
        refused!(b, ssa.value_at_end(b, entry), &changed);
    });
}

#[test]
fn a_bad_request_for_a_clone_names_the_argument() {
    let mut m = parse(SAMPLE);
    let (f, ty) = (global(&m, "f"), m.function_type(Type::I32, &[Type::I32], false));
    let (first, wrong) = ((0, ArgSource::Param(0)), (1, ArgSource::Param(0)));
    let mut check = |args: &[(usize, ArgSource)], message| {
        let (refusal, line) = (attempt(|| _ = clone_with_signature(&mut m, f, "h", ty, args)).unwrap_err(), line!());
        assert_contains(&refusal.message, &[message]);
        assert_eq!((refusal.file.as_str(), refusal.line), (file!(), line));
    };
    check(&[first], "argument 1 of @f, `ptr %p`, is unmapped");
    check(&[first, wrong], "`ptr %p` of @f is mapped to a value of type i32");
    check(&[first, first], "`i32 %n` of @f is mapped twice");
    check(&[(0, ArgSource::Param(1))], "is mapped to parameter 1");
    check(&[(2, ArgSource::Param(0))], "@f has 2 arguments");
    assert_eq!(text(&m), text(&parse(SAMPLE)));
}
