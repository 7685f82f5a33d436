use super::dwarf::*;
use super::*;

fn define_tuple(builder: &mut GraphBuilder, number: u32, operands: &[u32]) {
    let mut draft = NodeDraft::new(NodeKind::Tuple);
    for &operand in operands {
        draft.push(Some(builder.reference(operand)));
    }
    let tuple = builder.add_node(&draft);
    builder.define(number, tuple).unwrap();
}

/// Defines these numbered tuples and returns them in the same order.
fn tuples(context: &Context, definitions: &[(u32, &[u32])]) -> Vec<Md> {
    let mut builder = GraphBuilder::new(context);
    for &(number, operands) in definitions {
        define_tuple(&mut builder, number, operands);
    }
    builder.finish().unwrap();
    definitions.iter().map(|&(number, _)| builder.numbered(number).unwrap()).collect()
}

#[test]
fn handles_and_records_are_small() {
    assert_eq!(size_of::<Option<Md>>(), 4);
    assert_eq!(size_of::<Option<Loc>>(), 4);
    assert_eq!(size_of::<location::LocationRecord>(), 24);
}

#[test]
fn every_reference_field_is_in_the_operand_order() {
    for kind in NodeKind::ALL {
        let schema = kind.schema();
        for spec in schema.fields {
            let is_number = matches!(spec.ty, FieldType::WideInt | FieldType::Unsigned64);
            let is_operand = spec.ty.holds_metadata() && !is_number;
            assert_eq!(schema.operand_order.contains(&spec.field), is_operand, "{kind:?} {spec:?}");
        }
    }
}

#[test]
fn names_and_values_agree() {
    for names in [&TAGS, &OPERATORS, &ENCODINGS, &LANGUAGES, &FLAGS, &SUBPROGRAM_FLAGS] {
        for (value, name) in names.iter() {
            assert_eq!(names.name(value.into()), Some(name));
            assert_eq!(names.value(name.as_bytes()), Some(value));
        }
    }
}

#[test]
fn forward_references_are_uniqued_bottom_up() {
    let context = Context::default();
    let md = tuples(&context, &[(0, &[2]), (1, &[u32::MAX]), (2, &[]), (u32::MAX, &[])]);
    assert_eq!((md[0], md[2]), (md[1], md[3]));
    assert_eq!(md[0], context.md_tuple([md[2]]));
}

#[test]
fn cycles_keep_their_identity() {
    let context = Context::default();
    let md = tuples(&context, &[(0, &[1]), (1, &[0]), (2, &[3]), (3, &[2]), (4, &[0]), (5, &[5])]);
    assert_ne!(md[0], md[2]);
    assert_eq!(md[4], md[1]);
    let distinct = |md: Md| md.as_node(&context).unwrap().is_distinct();
    assert!(!distinct(md[0]) && !distinct(md[1]) && distinct(md[5]));
    assert_eq!(md[5].as_node(&context).unwrap().operand(0), Some(md[5]));
}

#[test]
fn a_long_forward_chain_needs_no_recursion() {
    let context = Context::default();
    let mut builder = GraphBuilder::new(&context);
    for number in 0..100_000 {
        define_tuple(&mut builder, number, &[number + 1]);
    }
    assert_eq!(builder.finish(), Err(Undefined(100_000)));
    define_tuple(&mut builder, 100_000, &[]);
    builder.finish().unwrap();
    assert_eq!(context.metadata_counts().nodes, 100_001);
    assert_eq!(builder.define(7, context.md_string("again").into()), Err(Redefined));
}

#[test]
fn locations_wait_for_their_scope() {
    let context = Context::default();
    let mut builder = GraphBuilder::new(&context);
    let location = Location::new(3, 9, builder.reference(0));
    let uniqued = builder.add_location(location);
    let distinct = builder.add_location(Location { distinct: true, ..location });
    define_tuple(&mut builder, 0, &[]);
    builder.finish().unwrap();
    let expected = Location::new(3, 9, builder.numbered(0).unwrap());
    assert_eq!(builder.get(uniqued), Some(context.location(expected).into()));
    let distinct = builder.get(distinct).unwrap().as_loc().unwrap();
    assert_eq!(distinct.get(&context), Location { distinct: true, ..expected });
}

#[test]
fn a_definition_completes_the_declaration_with_its_identifier() {
    let context = Context::default();
    let mut builder = GraphBuilder::new(&context);
    let mut draft = NodeDraft::new(NodeKind::CompositeType);
    draft.set(Field::Identifier, Some(context.md_string("_ZTS1A")));
    let declaration = builder.add_node(draft.set_int(Field::Flags, DIFlagFwdDecl));
    let definition = builder.add_node(draft.set_int(Field::Flags, 0).set_int(Field::Line, 4));
    builder.finish().unwrap();
    assert_eq!(declaration, definition);
    assert_eq!(builder.get(definition).unwrap().as_node(&context).unwrap().int(Field::Line), 4);
}

#[test]
fn fragments_nest_but_do_not_split_arithmetic() {
    let context = Context::default();
    let part = Fragment { offset: 8, size: 8 };
    let half = context.expression(&[DW_OP_LLVM_fragment, 32, 32]);
    let byte = half.with_fragment(&context, part).unwrap();
    assert_eq!(byte.fragment(&context), Some(Fragment { offset: 40, size: 8 }));
    assert_eq!(byte.with_fragment(&context, part), None);
    let sum = context.expression(&[DW_OP_plus_uconst, 1, DW_OP_stack_value]);
    assert!(sum.is_valid(&context));
    assert_eq!(sum.with_fragment(&context, part), None);
    assert!(!context.expression(&[DW_OP_stack_value, DW_OP_deref]).is_valid(&context));
    assert!(!context.expression(&[DW_OP_plus_uconst]).is_valid(&context));
}

#[test]
fn attachments_stay_in_order_of_kind() {
    let context = &Context::default();
    let (a, b) = (context.md_string("a"), context.md_string("b"));
    let custom = context.md_kind("custom");
    let list = Attachments::EMPTY.with(context, custom, a).with(context, MdKind::TBAA, a);
    let list = list.with(context, context.md_kind("tbaa"), b);
    assert_eq!(list.as_slice(context), [(MdKind::TBAA, b), (custom, a)]);
    assert_eq!(custom.name(context), b"custom");
    assert!(list.without(context, custom).without(context, MdKind::TBAA).is_empty());
}
