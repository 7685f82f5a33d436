//! Describing code and data that have no debug info.

use planish_ir::{
    Body, Context, DebugRecord, Field, Global, Loc, Location, Md, MdKind, Module, NodeDraft, NodeKind, Position,
    Record, RecordKind, Str, Symbols, Type, Value, dwarf, print,
};

use super::{DiFile, DiLocation, DiSubprogram, DiType, DiVariable, View};

/// The version of LLVM's debug metadata. A module that does not state it has its debug info dropped when it is read.
const METADATA_VERSION: i64 = 3;
/// The behaviour of a module flag on which linked modules should agree.
const WARN_ON_MISMATCH: i64 = 2;

/// Makes debug info in one compile unit. Each method's result is complete at once, so there is nothing to finalize.
///
/// Types and scopes are [`Md`] handles: those that it makes, or the `md()` of a view. The methods that take a `Module`
/// are for module passes; the others work in a function pass too.
#[derive(Clone, Copy, Debug)]
pub struct DiBuilder {
    unit: Md,
    file: Md,
}

impl DiBuilder {
    /// Adds a compile unit for the C file `name` in `directory`, and the module flag that debug info needs.
    #[doc(alias("createCompileUnit", "createFile"))]
    pub fn new(module: &mut Module, name: &str, directory: &str) -> Self {
        let mut file = NodeDraft::new(NodeKind::File);
        file.set(Field::Filename, text(module, name)).set(Field::Directory, text(module, directory));
        let file = module.md_node(&file);
        let mut unit = NodeDraft::new(NodeKind::CompileUnit);
        unit.set_int(Field::Language, dwarf::DW_LANG_C99).set_int(Field::EmissionKind, dwarf::FullDebug);
        unit.set(Field::File, Some(file)).set(Field::Producer, text(module, "planish")).distinct = true;
        let unit = module.md_node(&unit);
        module.named_nodes_mut("llvm.dbg.cu").push(unit);

        const KEY: &str = "Debug Info Version";
        if module.module_flag(KEY).is_none() {
            let [behaviour, version] = [WARN_ON_MISMATCH, METADATA_VERSION].map(|n| module.int(Type::I32, n).into());
            let flag = module.md_tuple([behaviour, module.md_string(KEY), version]);
            module.named_nodes_mut("llvm.module.flags").push(flag);
        }
        Self { unit, file }
    }

    /// A builder for the compile unit and the file of the defined `function`, if it has debug info.
    #[track_caller]
    pub fn for_function(symbols: &Symbols, function: Global) -> Option<Self> {
        let subprogram = DiSubprogram::of(symbols, function)?.0;
        Some(Self { unit: subprogram.get(Field::Unit)?, file: subprogram.get(Field::File)? })
    }

    /// A number's type, with an `encoding` such as `dwarf::DW_ATE_signed`.
    #[doc(alias = "createBasicType")]
    pub fn basic_type(self, cx: &Context, name: &str, size_in_bits: u64, encoding: u32) -> Md {
        let mut draft = NodeDraft::new(NodeKind::BasicType);
        draft.set(Field::Name, text(cx, name)).set(Field::Size, number(cx, size_in_bits));
        cx.md_node(draft.set_int(Field::Encoding, encoding))
    }

    /// A pointer to `pointee`, or to `void`.
    #[doc(alias = "createPointerType")]
    #[track_caller]
    pub fn pointer_type(self, cx: &Context, pointee: Option<Md>) -> Md {
        let mut draft = type_draft(cx, NodeKind::DerivedType, dwarf::DW_TAG_pointer_type, pointee);
        cx.md_node(draft.set(Field::Size, number(cx, cx.data_layout().pointer_width(0).into())))
    }

    /// Another name for `ty`.
    #[doc(alias = "createTypedef")]
    #[track_caller]
    pub fn typedef(self, cx: &Context, name: &str, ty: Md) -> Md {
        let mut draft = type_draft(cx, NodeKind::DerivedType, dwarf::DW_TAG_typedef, Some(ty));
        cx.md_node(draft.set(Field::Name, text(cx, name)).set(Field::File, Some(self.file)))
    }

    /// An array of `length` of `element`.
    #[doc(alias = "createArrayType")]
    #[track_caller]
    pub fn array_type(self, cx: &Context, element: Md, length: u64) -> Md {
        let size = require_type(cx, element).size_in_bits().and_then(|size| size.checked_mul(length));
        let range = cx.md_node(NodeDraft::new(NodeKind::Subrange).set(Field::Count, number(cx, length)));
        let mut draft = type_draft(cx, NodeKind::CompositeType, dwarf::DW_TAG_array_type, Some(element));
        draft.set(Field::Size, number(cx, size.unwrap_or(0)));
        cx.md_node(draft.set(Field::Elements, Some(cx.md_tuple([range]))))
    }

    /// A struct, with a name, a type and an offset in bits for each of its `members`.
    #[doc(alias("createStructType", "createMemberType"))]
    #[track_caller]
    pub fn struct_type(self, cx: &Context, name: &str, size_in_bits: u64, members: &[(&str, Md, u64)]) -> Md {
        let mut elements = Vec::new();
        for &(name, ty, offset) in members {
            let mut member = type_draft(cx, NodeKind::DerivedType, dwarf::DW_TAG_member, Some(ty));
            member.set(Field::Size, number(cx, require_type(cx, ty).size_in_bits().unwrap_or(0)));
            elements.push(cx.md_node(member.set(Field::Name, text(cx, name)).set(Field::Offset, number(cx, offset))));
        }
        let mut draft = type_draft(cx, NodeKind::CompositeType, dwarf::DW_TAG_structure_type, None);
        draft.set(Field::Name, text(cx, name)).set(Field::File, Some(self.file));
        draft.set(Field::Size, number(cx, size_in_bits));
        cx.md_node(draft.set(Field::Elements, Some(cx.md_tuple(elements))))
    }

    /// Gives the defined `function` a subprogram called `name`, and returns it. `result` is `None` for `void`.
    ///
    /// Its instructions get `line` as their location; [`DiSubprogram::location`] makes others. A call of it from a
    /// function with debug info needs a location too, such as [`line_zero`](super::line_zero).
    ///
    /// # Panics
    ///
    /// If it has no body, or has a subprogram already.
    #[doc(alias("createFunction", "createSubroutineType", "setSubprogram"))]
    #[track_caller]
    pub fn describe_function(
        self,
        module: &mut Module,
        function: Global,
        name: &str,
        line: u32,
        result: Option<Md>,
        params: &[Md],
    ) -> Md {
        let shown = print::global_name(module, function).to_string();
        assert!(DiSubprogram::of(module, function).is_none(), "{shown} has debug info already: ask `DiSubprogram::of`");
        assert!(!module.is_declaration(function), "{shown} has no body: describe it once it has one");
        for &ty in result.iter().chain(params) {
            require_type(module, ty);
        }
        let types = module.md_tuple([result].into_iter().chain(params.iter().copied().map(Some)));
        let mut draft = subprogram_draft(module, self.unit, Some(self.file), module.intern(name), line, types);
        draft.set(Field::LinkageName, linkage_name(module, function, name));
        if module.global(function).linkage.is_local() {
            draft.set_int(Field::SpFlags, dwarf::DISPFlagDefinition | dwarf::DISPFlagLocalToUnit);
        }
        let subprogram = module.md_node(&draft);
        attach(module, function, subprogram);

        let loc = module.location(Location::new(line, 0, subprogram));
        module.edit(function, |body, _| {
            for inst in body.all_insts().collect::<Vec<_>>() {
                body.set_loc(inst, Some(loc));
            }
        });
        subprogram
    }

    /// Says that the variable `global` is called `name` and has type `ty`, and returns its `DIGlobalVariable`.
    #[doc(alias("createGlobalVariableExpression", "addDebugInfo"))]
    #[track_caller]
    pub fn describe_global(self, module: &mut Module, global: Global, name: &str, line: u32, ty: Md) -> Md {
        let data = module.global(global);
        let shown = print::global_name(module, global).to_string();
        assert!(data.as_variable().is_some(), "{shown} is not a variable: for a function, use `describe_function`");
        assert!(!name.is_empty(), "the description of {shown} needs a name");
        let mut draft = self.variable_draft(module, NodeKind::GlobalVariable, self.unit, name, line, ty);
        draft.set(Field::LinkageName, linkage_name(module, global, name));
        draft.set_int(Field::IsDefinition, (!module.is_declaration(global)).into());
        draft.set_int(Field::IsLocal, data.linkage.is_local().into()).distinct = true;
        let variable = module.md_node(&draft);

        let mut located = NodeDraft::new(NodeKind::GlobalVariableExpression);
        located.set(Field::Var, Some(variable)).set(Field::Expr, Some(Md::from(module.expression(&[]))));
        let located = module.md_node(&located);
        attach(module, global, located);
        let unit = self.unit.as_node(module).expect("a compile unit is a node");
        let listed = unit.get(Field::Globals).into_iter().flat_map(|list| list.items(module));
        unit.set(Field::Globals, Some(module.md_tuple(listed.chain([located]))));
        variable
    }

    /// A scope within `scope`, which is a subprogram or another block.
    #[doc(alias = "createLexicalBlock")]
    #[track_caller]
    pub fn lexical_block(self, cx: &Context, scope: Md, line: u32, column: u16) -> Md {
        let mut draft = NodeDraft::new(NodeKind::LexicalBlock);
        draft.set(Field::Scope, Some(require_local_scope(cx, scope))).set(Field::File, Some(self.file));
        draft.set_int(Field::Line, line).set_int(Field::Column, column.into()).distinct = true;
        cx.md_node(&draft)
    }

    /// A variable of `scope`, which is a subprogram or a block, for [`Self::declare`] or [`Self::set_value`].
    #[doc(alias = "createAutoVariable")]
    #[track_caller]
    pub fn local_variable(self, cx: &Context, scope: Md, name: &str, line: u32, ty: Md) -> Md {
        cx.md_node(&self.variable_draft(cx, NodeKind::LocalVariable, require_local_scope(cx, scope), name, line, ty))
    }

    /// [`Self::local_variable`] for the parameter of `subprogram` with this `number`, from 1.
    #[doc(alias = "createParameterVariable")]
    #[track_caller]
    pub fn parameter(self, cx: &Context, subprogram: Md, name: &str, number: u16, line: u32, ty: Md) -> Md {
        assert!(number != 0, "parameters are numbered from 1");
        let scope = require_local_scope(cx, subprogram);
        let mut draft = self.variable_draft(cx, NodeKind::LocalVariable, scope, name, line, ty);
        cx.md_node(draft.set_int(Field::Arg, number.into()))
    }

    /// Adds a `#dbg_declare` at `position`: the local `variable` lives at `address`.
    #[doc(alias = "insertDeclare")]
    #[track_caller]
    pub fn declare(self, body: &mut Body, position: Position, variable: Md, address: impl Into<Value>) -> Record {
        let address = address.into();
        assert!(
            body.ty(address).is_ptr(),
            "`{}` is not an address: for a variable's value, use `set_value`",
            print::typed_value(body, address),
        );
        insert_record(body, position, RecordKind::Declare, variable, address)
    }

    /// Adds a `#dbg_value` at `position`: from there on, the local `variable` is `value`.
    #[doc(alias = "insertDbgValueIntrinsic")]
    #[track_caller]
    pub fn set_value(self, body: &mut Body, position: Position, variable: Md, value: impl Into<Value>) -> Record {
        insert_record(body, position, RecordKind::Value, variable, value.into())
    }

    #[track_caller]
    fn variable_draft(self, cx: &Context, kind: NodeKind, scope: Md, name: &str, line: u32, ty: Md) -> NodeDraft {
        let mut draft = NodeDraft::new(kind);
        draft.set(Field::Name, text(cx, name)).set(Field::Scope, Some(scope)).set(Field::File, Some(self.file));
        draft.set_int(Field::Line, line).set(Field::Type, Some(require_type(cx, ty).md()));
        draft
    }
}

/// The subprogram of the internal function `name`, which is made of the code of `whole` from `start` on.
pub(crate) fn subprogram_for_part(whole: DiSubprogram<'_>, name: Str, start: Option<Loc>) -> Md {
    let cx = whole.0.cx;
    let outermost = std::iter::successors(start, |loc| loc.inlined_at(cx)).last().map(|loc| DiLocation::new(cx, loc));
    let (file, line) = match outermost.filter(|start| start.file().is_some()) {
        Some(start) => (start.file(), start.line()),
        None => (whole.file(), whole.line()),
    };
    let (whole, no_result) = (whole.0, cx.md_tuple([None::<Md>]));
    let unit = whole.get(Field::Unit).expect("a definition has a compile unit");
    let mut draft = subprogram_draft(cx, unit, file.map(DiFile::md), name, line, no_result);
    let optimized = whole.number(Field::SpFlags) & dwarf::DISPFlagOptimized;
    draft.set_int(Field::SpFlags, dwarf::DISPFlagDefinition | dwarf::DISPFlagLocalToUnit | optimized);
    cx.md_node(draft.set_int(Field::KeyInstructions, whole.number(Field::KeyInstructions)))
}

fn subprogram_draft(cx: &Context, unit: Md, file: Option<Md>, name: Str, line: u32, types: Md) -> NodeDraft {
    let signature = cx.md_node(NodeDraft::new(NodeKind::SubroutineType).set(Field::Types, Some(types)));
    let mut draft = NodeDraft::new(NodeKind::Subprogram);
    draft.set(Field::Name, (!name.is_empty()).then(|| Md::from(name))).set(Field::Type, Some(signature));
    draft.set(Field::Scope, file).set(Field::File, file).set(Field::Unit, Some(unit));
    draft.set_int(Field::Line, line).set_int(Field::ScopeLine, line);
    draft.set_int(Field::SpFlags, dwarf::DISPFlagDefinition).distinct = true;
    draft
}

#[track_caller]
fn type_draft(cx: &Context, kind: NodeKind, tag: u32, base: Option<Md>) -> NodeDraft {
    if let Some(base) = base {
        require_type(cx, base);
    }
    let mut draft = NodeDraft::new(kind);
    draft.set_int(Field::Tag, tag).set(Field::BaseType, base);
    draft
}

#[track_caller]
fn insert_record(body: &mut Body, position: Position, kind: RecordKind, variable: Md, operand: Value) -> Record {
    let cx = body.cx();
    let local = View::new(cx, variable, &[NodeKind::LocalVariable]);
    let Some((scope, line)) = local.and_then(|local| Some((local.get(Field::Scope)?, local.number(Field::Line))))
    else {
        panic!("`{}` is not a local variable: make one with `local_variable`", print::metadata(cx, variable))
    };
    // The outermost location of any instruction is in the function's own subprogram.
    let outermost = std::iter::successors(body.all_insts().find_map(|inst| body.loc(inst)), |loc| loc.inlined_at(cx));
    let own = outermost.last().and_then(|loc| DiLocation::new(cx, loc).function());
    assert!(
        own == DiVariable::new(cx, variable).and_then(DiVariable::function),
        "this variable belongs to another function than {}: make one in its own scope, from `describe_function` or `DiSubprogram::of`",
        print::global_name(cx, body.function()),
    );
    let (expression, loc) = (Some(cx.expression(&[]).into()), Some(cx.location(Location::new(line, 0, scope))));
    body.insert_record(position, DebugRecord { kind, variable, expression, loc, arg_list: false }, &[operand])
}

#[track_caller]
fn require_type(cx: &Context, ty: Md) -> DiType<'_> {
    let Some(view) = DiType::new(cx, ty) else {
        panic!("`{}` is not a type: make one with `basic_type`, or take a `DiType`'s `md()`", print::metadata(cx, ty))
    };
    view
}

#[track_caller]
fn require_local_scope(cx: &Context, scope: Md) -> Md {
    let kinds = [NodeKind::Subprogram, NodeKind::LexicalBlock, NodeKind::LexicalBlockFile];
    assert!(
        View::new(cx, scope, &kinds).is_some(),
        "`{}` is not a subprogram or a lexical block: take one from `describe_function` or `DiSubprogram::of`",
        print::metadata(cx, scope),
    );
    scope
}

fn attach(module: &mut Module, global: Global, description: Md) {
    module.global_mut(global).attachments =
        module.global(global).attachments.with_another(module, MdKind::DBG, description);
}

/// The symbol's name, if it is not `name`.
fn linkage_name(symbols: &Symbols, global: Global, name: &str) -> Option<Md> {
    Some(symbols.global_name(global)).filter(|&own| !own.is_empty() && symbols.str(own) != name).map(Md::from)
}

/// A string field, in which the empty string is null.
fn text(cx: &Context, text: &str) -> Option<Md> {
    (!text.is_empty()).then(|| cx.md_string(text))
}

fn number(cx: &Context, value: u64) -> Option<Md> {
    Some(cx.int(Type::I64, value as i64).into())
}
