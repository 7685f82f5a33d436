use super::*;
use crate::{Context, Int};

fn spell(attr: impl Into<Attr>) -> String {
    attr.into().spelling().unwrap().to_string()
}

#[test]
fn every_kind_is_found_by_keyword_and_code() {
    for &kind in AttrKind::ALL {
        assert_eq!(AttrKind::from_keyword(kind.keyword().as_bytes()), Some(kind));
        assert_eq!(AttrKind::from_code(kind.code()), Some(kind));
    }
}

#[test]
fn sets_are_sorted_and_the_last_duplicate_wins() {
    let cx = &Context::default();
    let [z, a] = ["z", "a"].map(|key| Attr::String(cx.intern(key), Str::EMPTY));
    let [four, eight] = [4, 8].map(|bytes| Attr::Int(AttrKind::Align, bytes));
    let set = AttrSet::new(cx, [z.clone(), eight, a.clone(), AttrKind::NonNull.into(), four.clone()]);
    assert_eq!(set.attrs(cx), [AttrKind::NonNull.into(), four, a, z]);
    assert_eq!(set.align(cx), Align::new(4));
    assert!(set.string(cx, "z").is_some() && set.string(cx, "b").is_none());
    assert_eq!(set.with(cx, AttrKind::NoUndef).without(cx, AttrKind::NoUndef), set);
}

#[test]
fn lists_ignore_trailing_empty_sets() {
    let cx = &Context::default();
    let list = AttrList::EMPTY.with_param_attr(cx, 2, AttrKind::NoUndef);
    assert_eq!(list.find_param(cx, AttrKind::NoUndef), Some(2));
    assert_eq!(list.without_param_attr(cx, 2, AttrKind::NoUndef), AttrList::EMPTY);
}

#[test]
fn intersection_weakens_facts_and_keeps_the_abi() {
    let cx = &Context::default();
    let bytes = |count| AttrSet::new(cx, [Attr::Int(AttrKind::Dereferenceable, count)]);
    assert_eq!(bytes(8).with(cx, AttrKind::NonNull).intersect(cx, bytes(4)), Some(bytes(4)));
    assert_eq!(bytes(8).intersect(cx, bytes(8).with(cx, AttrKind::InReg)), None);
    let by_value = AttrSet::new(cx, [Attr::Type(AttrKind::ByVal, Type::I32)]);
    assert_eq!(by_value.intersect(cx, by_value.with(cx, Align::ONE)), None);
}

#[test]
fn payloads_are_spelled_as_in_text() {
    assert_eq!(spell(MemoryEffects::NONE), "memory(none)");
    assert_eq!(spell(MemoryEffects::only(MemoryKind::Arg, ModRef::Ref)), "memory(argmem: read)");
    assert_eq!(spell(MemoryEffects::READ.with(MemoryKind::Errno, ModRef::None)), "memory(read, errnomem: none)");
    assert_eq!(spell(Captures { ret: CaptureParts::all(), ..Captures::NONE }), "captures(ret: address, provenance)");
    assert_eq!(spell(FpClass::QNAN | FpClass::INF), "nofpclass(qnan inf)");
    assert_eq!(spell(AllocKind::ALLOC | AllocKind::ZEROED), "allockind(\"alloc,zeroed\")");
    assert_eq!(spell(AllocSize { size: 1, count: None }), "allocsize(1)");
    assert_eq!(spell(UwTable::Async), "uwtable");
    assert_eq!(spell(AttrRange { lower: Int::new(8, 255), upper: Int::new(8, 5) }), "range(i8 -1, 5)");
}

#[test]
fn old_memory_effects_count_errno_as_other_memory() {
    let effects = MemoryEffects::from_bitcode(0b01_00_11);
    assert_eq!(effects.get(MemoryKind::Errno), ModRef::Ref);
    assert_eq!(MemoryEffects::from_bitcode(effects.to_bitcode()), effects);
}
