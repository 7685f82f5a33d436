//! What belongs to another module, body or analysis is refused at the caller's line, and so is what LLVM forbids.

use planish::analysis::{
    Aliasing, CallGraph, Cycles, Extent, Facts, Folder, GatedSsa, Induction, Intervals, LoopHints,
};
use planish::ir::{Attachments, DebugRecord, ExprOp, Field, Location, NodeDraft, NodeKind};
use planish::prelude::*;
use planish::utils;

use super::support::*;

/// Checks that each of the mistakes is refused with `$message`, at a line of the macro's call.
macro_rules! all_refused {
    ($message:expr; $($mistake:expr),+ $(,)?) => {{
        let mut missed = Vec::new();
        $(match attempt(|| _ = $mistake) {
            Err(refusal) if refusal.file == file!() && refusal.message.contains($message) => {}
            outcome => missed.push(format!("{}: {outcome:?}", stringify!($mistake))),
        })+
        assert!(missed.is_empty(), "{}", missed.join("\n"));
    }};
}

const FOREIGN: &str = "belongs to another module";

/// Two modules whose tables are alike, so that every index of one is in range in the other.
fn twins() -> [Module; 2] {
    let extra = "@wide = global i64 1111111111111111111\n@rows = global [2 x { i8, <2 x i8> }] zeroinitializer\n";
    [(); 2].map(|()| parse(&format!("{SAMPLE}{extra}")))
}

#[test]
fn a_type_of_another_module() {
    let [mut m, other] = twins();
    let array = other.global(global(&other, "rows")).value_type;
    let row = other.element_type(array, 0).unwrap();
    let (vector, signature) = (other.element_type(row, 1).unwrap(), other.global(global(&other, "g")).value_type);
    all_refused!(FOREIGN;
        m.type_kind(array), m.as_array(array), m.as_struct(row), m.as_vector(vector), m.as_function(signature),
        m.signature(signature), m.scalar_type(vector), m.element_count(row), m.element_type(row, 0),
        m.type_at_path(row, &[0]), m.contained_types(row).count(), m.array_type(row, 1), m.struct_type(&[row], false),
        m.function_type(row, &[], false), m.function_type(Type::VOID, &[row], false), m.zero(row), m.poison(row),
        m.undef(row), m.int(vector, 1), m.splat(vector, m.int(Type::I8, 1)), m.aggregate(row, &[]), m.is_sized(row),
        m.alloc_size(array), m.store_size(vector), m.abi_align(row), m.struct_layout(row), print::ty(&m, row),
        AttrSet::new(&m, [Attr::Type(AttrKind::ByVal, row)]), m.add_intrinsic(Intrinsic::CTPOP, &[vector]),
        m.add_global("h", 0, GlobalData::function(signature, AttrList::EMPTY)),
    );
    m.edit(global(&m, "f"), |b, s| {
        let (x, p) = (inst(b, "x"), b.arg(1));
        all_refused!(FOREIGN;
            b.before(x).load(row, p, Align::ONE), b.before(x).phi(row, &[]), s.request_function(b, "h", signature),
            b.before(x).gep(Flags::empty(), row, p, &[]), b.before(x).call(CallInfo::new(signature), p, &[]),
        );
    });
}

#[test]
fn a_constant_or_global_of_another_module() {
    let [mut m, other] = twins();
    let (g, wide) = (global(&other, "g"), other.definitive_initializer(global(&other, "wide")).unwrap());
    let (f, uses) = (global(&m, "f"), m.global_uses());
    assert!(!m.contains(g));
    all_refused!(FOREIGN;
        m.const_kind(wide), m.const_type(wide), m.as_int(wide), m.as_i64(wide), m.is_zero(wide), m.const_kind(g.into()),
        m.aggregate(m.array_type(Type::I64, 1), &[wide]), m.md_tuple([Md::from(wide)]), print::constant(&m, wide),
        m.add_global("h", 0, GlobalData::private_constant(Type::I64, wide)), m.global(g), m.global_mut(g),
        m.function(g), m.global_name(g), m.is_declaration(g), m.body(g), m.take_body(g), m.new_body(g), m.erase_body(g),
        m.edit(g, |_, _| ()), m.rename_global(g, "h"), m.erase_globals(&[g]), m.replace_globals([(g, f.into())]),
        uses.of(g), m.no_cfi(g), clone_function(&mut m, g, "h"), clone_function_into(&m, g, &mut Module::new()),
        specialize_function(&mut m, f, "h", &[(1, g.into())]), CallGraph::new(&m).number(g),
        Folder::new(&m, f).binary(BinOp::Add, wide, wide),
    );
    m.edit(f, |b, s| {
        let x = inst(b, "x");
        all_refused!(FOREIGN;
            b.ty(wide), b.as_int(wide.into()), b.before(x).freeze(wide), b.before(x).call_function(s, g, &[]),
            b.replace_uses(b.arg(1), g), b.users(g).count(), Facts::new(s, b).known_bits(wide.into()),
            print::value(b, wide), Facts::new(&other, b), Aliasing::new(b, &Analyses::new(&other)),
        );
    });
}

#[test]
fn strings_attributes_and_metadata_of_another_module() {
    let [mut m, other] = twins();
    let (name, kind, node) = (other.intern("x"), other.md_kind("mine"), other.md_tuple(None::<Md>));
    let list = AttrList::EMPTY.with_function_attr(&other, AttrKind::Cold);
    let (set, attached) = (list.function(&other), Attachments::new(&other, [(MdKind::PROF, node)]));
    let loc = other.location(Location::new(1, 1, node));
    let (own, own_kind) = (m.md_distinct_tuple([None::<Md>]), m.md_kind("ours"));
    all_refused!(FOREIGN;
        m.str(name), m.named_struct_type(name), kind.name(&m), node.as_node(&m), node.items(&m).count(),
        m.md_tuple([node]), m.md_tuple([Md::from(name)]), m.metadata_operand(node), loc.get(&m),
        m.md_node(NodeDraft::new(NodeKind::LexicalBlock).set(Field::Scope, Some(node))),
        own.as_node(&m).unwrap().set_operand(0, Some(node)), m.location(Location::new(1, 1, node)),
        attached.get(&m, MdKind::PROF), Attachments::EMPTY.with(&m, own_kind, node), print::metadata(&m, node),
        list.has(&m, AttrKind::Cold), set.has(&m, AttrKind::Cold), AttrList::EMPTY.with_ret(&m, set),
        AttrSet::EMPTY.union(&m, set), other.expression(&[]).elements(&m),
        m.add_global("h", 0, GlobalData::function(m.function_type(Type::VOID, &[], false), list)),
    );
    m.edit(global(&m, "f"), |b, _| {
        let x = inst(b, "x");
        let record = DebugRecord { variable: node, ..b.record(b.all_records().next().unwrap()) };
        all_refused!(FOREIGN;
            b.set_name(x, name), b.set_loc(x, Some(loc)), b.before(x).with_loc(Some(loc)), b.set_attachments(x, attached),
            b.set_attachment(x, MdKind::PROF, Some(node)), b.set_attachment(x, kind, Some(own)),
            b.insert_record(Position::Before(x), record, &[]), utils::merged_loc(b.cx(), Some(loc), b.loc(x)),
        );
    });
}

#[test]
fn what_is_wholly_in_its_handle_serves_every_module() {
    let [m, other] = twins();
    let (one, nothing) = (other.int(Type::I32, 1), other.intern(""));
    assert_eq!((m.as_u64(one), m.str(nothing).len()), (Some(1), 0));
    assert!(AttrSet::EMPTY.attrs(&m).is_empty() && AttrSet::EMPTY.attrs(&other).is_empty());
}

#[test]
fn types_and_constants_that_llvm_forbids() {
    let [mut m, _] = twins();
    let (pair, signature) = (m.struct_type(&[Type::I8; 2], false), m.function_type(Type::VOID, &[], false));
    let (one, lanes) = (m.int(Type::I32, 1), m.vector_type(Type::I8, 2));
    all_refused!("`void`"; m.struct_type(&[Type::VOID], false), m.function_type(Type::I8, &[Type::VOID], false));
    all_refused!("`void ()`"; m.array_type(signature, 1), m.function_type(signature, &[], false));
    all_refused!("`{ i8, i8 }`";
        m.vector_type(pair, 2), m.signature(pair), m.index_type(pair), m.int(pair, 0), m.aggregate(pair, &[]),
        m.set_struct_body(pair, &[], false), m.add_global("h", 0, GlobalData::function(pair, AttrList::EMPTY)),
    );
    all_refused!("on [{ i8, i8 }, i8]"; m.add_intrinsic(Intrinsic::CTPOP, &[pair, Type::I8]));
    all_refused!("at least one lane"; m.vector_type(Type::I8, 0));
    all_refused!("`i32 1` is not a lane of a `<2 x i8>`"; m.splat(lanes, one));
    all_refused!("ill-typed constant"; m.const_expr(ExprOp::Cast(CastOp::PtrToInt), Flags::empty(), Type::I64, &[one]));
    all_refused!("make it with `Attr::Int`"; AttrSet::new(&m, [AttrKind::Align]));
    all_refused!("`cold` holds no integer"; AttrSet::new(&m, [AttrKind::Cold]).int(&m, AttrKind::Cold));
    let (f, g) = (global(&m, "f"), global(&m, "g"));
    all_refused!("@f was left with the body of another function"; m.edit(f, |body, s| *body = s.new_body(g)));
    all_refused!("has @g already"; m.add_global("g", 0, GlobalData::function(signature, AttrList::EMPTY)));
}

#[test]
fn a_location_is_the_dbg_attachment() {
    edit_sample(|b, _| {
        let located = b.all_insts().find(|&inst| b.loc(inst).is_some()).unwrap();
        let (loc, node) = (b.loc(located), b.attachment(located, MdKind::DBG));
        b.set_attachment(located, MdKind::DBG, None);
        assert_eq!(b.loc(located), None);
        b.set_attachment(located, MdKind::DBG, node);
        assert_eq!(b.loc(located), loc);
    });
}

#[test]
fn a_loop_cycle_or_interval_of_another_cfg() {
    edit_sample(|b, s| {
        let analyses = Analyses::new(s);
        let old_loop = analyses.get::<Loops>(b).all().next().unwrap();
        let (cycle, intervals) = (Cycles::new(b).all().next().unwrap(), analyses.get::<Intervals>(b));
        let gate = analyses.get::<GatedSsa>(b).exit_condition(b, old_loop);
        let (interval, old_dom) = (intervals.all().next().unwrap(), DomTree::new(b));
        assert_eq!(Loops::new(b, &old_dom).header(b, old_loop), block(b, "head"));
        let (copy, _) = scratch_copy(b);
        all_refused!("from another function, pass or analysis";
            Loops::new(&copy, &DomTree::new(&copy)).header(&copy, old_loop),
            intervals.derived(b).unwrap().header(b, interval),
        );
        b.split_edge(b.entry(), 0);
        let (dom, loops) = (DomTree::new(b), analyses.get::<Loops>(b));
        let new_loop = loops.all().next().unwrap();
        all_refused!("is out of date: the control flow of @f was changed at";
            loops.blocks(b, old_loop), loops.children(b, Some(old_loop)).count(), loops.preheader(b, old_loop),
            loops.is_invariant(b, old_loop, b.arg(0).into()), LoopHints::of(b, &loops, old_loop),
            clone_loop(b, &loops, old_loop), Induction::new(s, b, &dom, &loops, old_loop), Loops::new(b, &old_dom),
            Induction::new(s, b, &old_dom, &loops, new_loop), analyses.get::<GatedSsa>(b).exit_condition(b, old_loop),
            Cycles::new(b).entries(b, cycle), analyses.get::<Intervals>(b).blocks(b, interval),
            analyses.get::<GatedSsa>(b).kind(b, gate),
        );
    });
}

#[test]
fn induction_blames_its_caller_for_an_erased_instruction() {
    edit_sample(|b, s| {
        let (gone, i) = (inst(b, "unused"), Value::from(inst(b, "i")));
        b.erase(gone);
        b.split_edge(b.entry(), 0);
        let dom = DomTree::new(b);
        let loops = Loops::new(b, &dom);
        let induction = Induction::new(s, b, &dom, &loops, loops.all().next().unwrap()).unwrap();
        all_refused!("was erased at";
            induction.recurrence(gone), induction.extended(gone, true, 64), induction.never_wraps(gone, true),
            induction.compare(IntPredicate::Eq, gone.into(), i), induction.compare(IntPredicate::Eq, i, gone.into()),
        );
    });
}

#[test]
fn alias_analysis_follows_edits() {
    let mut m = parse(
        "declare void @unknown(ptr)
        define void @f() {\n %slot = alloca i8\n %gep = getelementptr i8, ptr %slot, i64 0
          call void @unknown(ptr null)\n ret void\n}",
    );
    m.edit(global(&m, "f"), |b, s| {
        let (slot, gep, analyses) = (inst(b, "slot"), inst(b, "gep"), Analyses::new(s));
        let (call, mut aliasing) = (b.next_inst(gep).unwrap(), Aliasing::new(b, &analyses));
        let region = aliasing.region(b, gep.into(), Extent::Bytes(1));
        assert!(!aliasing.is_reachable_by_others(b, region, call));
        b.replace_and_erase(gep, slot);
        b.set_operand(call, 0, slot);
        assert!(aliasing.is_reachable_by_others(b, region, call));

        let mut second = Aliasing::new(b, &analyses);
        second.region(b, slot.into(), Extent::Bytes(1));
        all_refused!("from another `Aliasing`"; second.may_overlap(b, region, region), second.object(region));
        b.split_block(call);
        all_refused!("this alias analysis is out of date"; aliasing.effect(b, call, region), aliasing.accessed(b, call));
    });
}

#[test]
fn functions_cloned_one_by_one_share_their_variable() {
    let source = parse(
        "@count = internal global i8 0
        define void @set() {\n store i8 1, ptr @count\n ret void\n}
        define i8 @get() {\n %n = load i8, ptr @count\n ret i8 %n\n}",
    );
    let mut target = Module::new();
    for function in source.functions() {
        clone_function_into(&source, function, &mut target).unwrap();
    }
    assert_eq!(target.variables().count(), 1);
    assert_contains(&text(&target), &["store i8 1, ptr @count,", "load i8, ptr @count,"]);
}
