//! Cloning functions into another module.

use std::collections::VecDeque;

use planish_ir::{
    Attachments, Const, ConstKind, ExprOp, Function, Global, GlobalData, GlobalKind, InlineAsm, Md, MdData, Module,
    NodeKind, Op, Str, Type, Variable,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::body::{Translate, copy_body};
use super::function::{cloneable_body, make_local};
use super::metadata::GraphCopies;
use super::types::TypeTranslator;
use super::{CloneError, CloneMap, Cloned};

/// The module flags without which debug information is dropped or emitted in another form.
const DEBUG_FLAGS: [&str; 4] = ["Debug Info Version", "Dwarf Version", "DWARF64", "CodeView"];

/// Copies `function` from `source` into `target`, with its name and linkage. It defines what `target` only declared.
///
/// Each global that it mentions becomes the one of that name in `target`, which is declared if there is none. Where a
/// declaration could not link, as for an `internal` or `linkonce_odr` global, the definition is copied too: so
/// `target` has its own copy of an internal variable, which every later clone from `source` shares.
/// [`Cloned::globals`] lists the new copies. Debug information comes along, with its compile unit. Comdats do not.
///
/// # Errors
///
/// If it has no body or calls `llvm.localescape`, if `target` defines it already, or if `target` has another triple
/// or data layout. A new module takes those of `source`.
#[doc(alias = "CloneFunctionInto")]
#[track_caller]
pub fn clone_function_into(source: &Module, function: Global, target: &mut Module) -> Result<Cloned, CloneError> {
    Ok(clone_functions_into(source, &[function], target)?.remove(0))
}

/// [`clone_function_into`] for several functions, which share one copy of whatever they share in `source`. The first
/// result lists the other definitions that were copied.
///
/// # Errors
///
/// If any of them cannot be cloned; then none is.
#[track_caller]
pub fn clone_functions_into(
    source: &Module,
    functions: &[Global],
    target: &mut Module,
) -> Result<Vec<Cloned>, CloneError> {
    let Some(&first) = functions.first() else { return Ok(Vec::new()) };
    for &function in functions {
        cloneable_body(source, function)?;
        if namesake(source, function, target).is_some_and(|rival| !target.is_declaration(rival)) {
            return Err(CloneError::new(source, function, "the other module defines it already"));
        }
    }
    let (ours, theirs) = (source.str(source.triple), target.str(target.triple));
    if !theirs.is_empty() && theirs != ours || !target.set_data_layout(source.data_layout().clone()) {
        return Err(CloneError::new(source, first, "the other module has another triple or data layout"));
    }
    target.triple = target.intern(ours);

    let to = target.shared_cx();
    let mut importer = Importer {
        source,
        target,
        types: TypeTranslator::new(source, &to),
        constants: FxHashMap::default(),
        metadata: GraphCopies::default(),
        definitions: FxHashMap::default(),
        unfinished: VecDeque::new(),
        superseded: Vec::new(),
    };
    let clones: Vec<Global> = functions.iter().map(|&function| importer.definition(function, false)).collect();
    let (mut maps, mut others) = (FxHashMap::default(), Vec::new());
    let roots = importer.unfinished.len();
    while let Some((original, copy)) = importer.unfinished.pop_front() {
        let map = importer.finish(original, copy);
        if maps.len() < roots { _ = maps.insert(copy, map) } else { others.push((original, copy)) }
    }
    importer.list_compile_units();
    let superseded = importer.superseded;
    let replacement = |&(old, new)| (old, target.address_as(new, target.global_ptr_type(old)));
    let replacements: Vec<(Global, Const)> = superseded.iter().map(replacement).collect();
    target.replace_globals(replacements);
    target.erase_globals(&superseded.iter().map(|&(old, _)| old).collect::<Vec<_>>());

    let result = |function| Cloned { function, map: maps[&function].clone(), globals: std::mem::take(&mut others) };
    Ok(clones.into_iter().map(result).collect())
}

/// The global of `target` that the linker would take `global` for.
fn namesake(source: &Module, global: Global, target: &Module) -> Option<Global> {
    let found = target.global_named(source.str(source.global_name(global)))?;
    (!source.global(global).linkage.is_local() && !target.global(found).linkage.is_local()).then_some(found)
}

struct Importer<'a> {
    source: &'a Module,
    target: &'a mut Module,
    types: TypeTranslator<'a>,
    constants: FxHashMap<Const, Const>,
    metadata: GraphCopies,
    /// The globals whose definitions are copied, with the copies.
    definitions: FxHashMap<Global, Global>,
    /// Those that still lack their contents. Queueing them keeps a long chain of globals off the stack.
    unfinished: VecDeque<(Global, Global)>,
    /// Declarations in the target, each with the definition that takes its place.
    superseded: Vec<(Global, Global)>,
}

/// Globals.
impl Importer<'_> {
    /// The address that stands for that of `global`.
    fn address(&mut self, global: Global) -> Const {
        let existing = namesake(self.source, global, self.target);
        let is_defined = existing.is_some_and(|existing| !self.target.is_declaration(existing));
        let data = self.source.global(global);
        let copy = match (self.definitions.get(&global), existing) {
            (Some(&copy), _) if data.linkage == self.target.global(copy).linkage => copy,
            _ if self.must_come_along(global) && !is_defined => self.definition(global, false),
            (_, Some(existing)) => existing,
            (_, None) => {
                let declared = self.shell(&data.to_declaration());
                self.add(global, declared)
            }
        };
        self.target.address_as(copy, self.source.global_ptr_type(global))
    }

    /// Whether no other object is certain to export `global`.
    fn must_come_along(&self, global: Global) -> bool {
        self.source.global(global).linkage.is_discardable() && !self.source.is_declaration(global)
    }

    /// The copy of the definition of `global`. One that is only `needed_here`, as an alias needs its aliasee, is
    /// local, since the original goes on defining the symbol.
    fn definition(&mut self, global: Global, needed_here: bool) -> Global {
        if let Some(&copy) = self.definitions.get(&global) {
            return copy;
        }
        let original = self.source.global(global);
        let is_mutable = original.as_variable().is_some_and(|variable| !variable.constant);
        // A second copy would not see what the functions that were cloned earlier store in the first.
        if let Some(earlier) = self.target.imported(self.source, global).filter(|_| is_mutable) {
            return earlier;
        }
        let rival = namesake(self.source, global, self.target);
        let mut data = self.shell(original);
        let is_defined = rival.is_some_and(|rival| !self.target.is_declaration(rival));
        if needed_here && (is_defined || !self.must_come_along(global)) {
            make_local(&mut data);
        }
        let superseded = rival.filter(|_| !data.linkage.is_local());
        if let Some(declaration) = superseded {
            self.target.rename_global(declaration, "");
        }
        let copy = self.add(global, data);
        self.superseded.extend(superseded.map(|declaration| (declaration, copy)));
        self.definitions.insert(global, copy);
        if is_mutable {
            self.target.note_import(self.source, global, copy);
        }
        self.unfinished.push_back((global, copy));
        copy
    }

    /// A symbol that the linker sees must have its exact name, so a local one that has the name gives way.
    fn add(&mut self, original: Global, data: GlobalData) -> Global {
        let name = self.source.str(self.source.global_name(original));
        let displaced = self.target.global_named(name).filter(|_| !data.linkage.is_local());
        if let Some(local) = displaced {
            self.target.rename_global(local, "");
        }
        let addr_space = self.source.global_ptr_type(original).addr_space().unwrap_or_default();
        let added = self.target.add_global(name, addr_space, data);
        if let Some(local) = displaced {
            self.target.rename_global(local, name);
        }
        added
    }

    /// The properties of a global, without the constants and metadata that [`Self::finish`] adds.
    fn shell(&mut self, data: &GlobalData) -> GlobalData {
        let nothing = self.target.poison(Type::PTR);
        let kind = match &data.kind {
            GlobalKind::Function(function) => GlobalKind::Function(Function {
                attrs: self.types.attr_list(function.attrs),
                conv: function.conv,
                gc: self.string(function.gc),
                ..Function::default()
            }),
            GlobalKind::Variable(variable) => GlobalKind::Variable(Variable {
                initializer: None,
                attrs: self.types.attr_set(variable.attrs),
                ..*variable
            }),
            GlobalKind::Alias(_) => GlobalKind::Alias(nothing),
            GlobalKind::IFunc(_) => GlobalKind::IFunc(nothing),
        };
        GlobalData {
            kind,
            value_type: self.ty(data.value_type),
            section: self.string(data.section),
            partition: self.string(data.partition),
            // The linker could otherwise keep this part of a group in place of the whole.
            comdat: None,
            attachments: Attachments::EMPTY,
            ..*data
        }
    }

    /// Gives `copy` the contents of `original`, and returns the map for its body if it has one.
    fn finish(&mut self, original: Global, copy: Global) -> CloneMap {
        let (source, data) = (self.source, self.source.global(original));
        let mut kind = self.target.global(copy).kind.clone();
        match (&mut kind, &data.kind) {
            (GlobalKind::Function(new), GlobalKind::Function(old)) => {
                [new.personality, new.prefix, new.prologue] =
                    [old.personality, old.prefix, old.prologue].map(|held| held.map(|held| self.constant(held)));
            }
            (GlobalKind::Variable(new), GlobalKind::Variable(old)) => {
                new.initializer = old.initializer.map(|value| self.constant(value));
            }
            (GlobalKind::Alias(new) | GlobalKind::IFunc(new), &(GlobalKind::Alias(old) | GlobalKind::IFunc(old))) => {
                let define = |this: &mut Self, global| this.definition(global, true).into();
                *new = self.translate(old, &mut FxHashMap::default(), define);
            }
            _ => unreachable!("a shell is of its original's kind"),
        }
        let attachments = self.attachments(data.attachments);
        let data = self.target.global_mut(copy);
        (data.kind, data.attachments) = (kind, attachments);

        let mut map = CloneMap::new();
        if let Some(body) = source.body(original) {
            let mut new_body = self.target.new_body(copy);
            for (arg, param) in body.args().zip(new_body.args()) {
                map.insert(arg, param);
            }
            copy_body(body, &mut new_body, &mut map, self);
            self.target.set_body(new_body);
        }
        map
    }

    fn list_compile_units(&mut self) {
        let source = self.source;
        let is_unit = |&(md, _): &(Md, Md)| md.as_kind(source, NodeKind::CompileUnit).is_some();
        let copies: FxHashMap<Md, Md> = self.metadata.pairs().filter(is_unit).collect();
        if copies.is_empty() {
            return;
        }
        let units = source.named_nodes("llvm.dbg.cu").iter().filter_map(|unit| copies.get(unit));
        self.target.named_nodes_mut("llvm.dbg.cu").extend(units);
        for &flag in source.named_nodes("llvm.module.flags") {
            let key = flag.as_tuple(source).and_then(|flag| flag.operand(1)?.as_str()).unwrap_or_default();
            if DEBUG_FLAGS.iter().any(|&name| source.str(key) == name && self.target.module_flag(name).is_none()) {
                let copy = self.metadata(flag);
                self.target.named_nodes_mut("llvm.module.flags").push(copy);
            }
        }
    }
}

/// Constants.
impl Importer<'_> {
    /// Translates the parts of `root` before it, noting each in `done`. `address` stands in for each global.
    fn translate(
        &mut self,
        root: Const,
        done: &mut FxHashMap<Const, Const>,
        address: fn(&mut Self, Global) -> Const,
    ) -> Const {
        let (source, mut pending): (_, SmallVec<[Const; 8]>) = (self.source, smallvec::smallvec![root]);
        while let Some(&next) = pending.last() {
            let (operands, depth) = (source.const_operands(next), pending.len());
            pending.extend(operands.iter().rev().copied().filter(|operand| !done.contains_key(operand)));
            if pending.len() == depth {
                if !done.contains_key(&next) {
                    let operands: SmallVec<[Const; 8]> = operands.iter().map(|operand| done[operand]).collect();
                    done.insert(next, self.rebuild(next, &operands, address));
                }
                pending.pop();
            }
        }
        done[&root]
    }

    fn rebuild(&mut self, constant: Const, operands: &[Const], address: fn(&mut Self, Global) -> Const) -> Const {
        let (source, to) = (self.source, self.types.to);
        let ty = self.ty(source.const_type(constant));
        let mut wrapped = |global, wrap: &dyn Fn(Global) -> Const| {
            let address = address(self, global);
            address.as_global().map_or(address, wrap)
        };
        match source.const_kind(constant) {
            ConstKind::Int(value) => to.const_int(value),
            ConstKind::Float(value) => to.const_float(value),
            ConstKind::Zero => to.zero(ty),
            ConstKind::Undef => to.undef(ty),
            ConstKind::Poison => to.poison(ty),
            ConstKind::Bytes(bytes) => to.bytes(bytes),
            ConstKind::Splat(_) => to.splat(ty, operands[0]),
            ConstKind::Aggregate(_) => to.aggregate(ty, operands),
            ConstKind::PtrAuth(_) => to.ptr_auth(std::array::from_fn(|index| operands[index])),
            ConstKind::Global(global) => wrapped(global, &Const::from),
            ConstKind::DsoLocalEquivalent(global) => wrapped(global, &|copy| to.dso_local_equivalent(copy)),
            ConstKind::NoCfi(global) => wrapped(global, &|copy| to.no_cfi(copy)),
            ConstKind::BlockAddress(function) => to.new_block_address(self.definition(function, true)),
            ConstKind::Expr(expr) => {
                let mut op = expr.op.clone();
                if let ExprOp::Gep { source, .. } = &mut op {
                    *source = self.ty(*source);
                }
                to.const_expr(op, expr.flags, ty, operands)
            }
            ConstKind::InlineAsm(asm) => to.inline_asm(&InlineAsm {
                signature: self.ty(asm.signature),
                template: self.string(asm.template),
                constraints: self.string(asm.constraints),
                ..*asm
            }),
            ConstKind::Metadata(_) => unreachable!("metadata is never part of a constant"),
        }
    }
}

impl Translate for Importer<'_> {
    fn string(&mut self, string: Str) -> Str {
        self.types.string(string)
    }

    fn ty(&mut self, ty: Type) -> Type {
        self.types.ty(ty)
    }

    fn op(&mut self, op: Op) -> Op {
        self.types.op(op)
    }

    fn constant(&mut self, constant: Const) -> Const {
        if let ConstKind::Metadata(md) = self.source.const_kind(constant) {
            return self.types.to.metadata_operand(self.metadata(md));
        }
        let mut done = std::mem::take(&mut self.constants);
        let copy = self.translate(constant, &mut done, Self::address);
        self.constants = done;
        copy
    }

    fn metadata(&mut self, md: Md) -> Md {
        let (from, to, mut copies) = (self.types.from, self.types.to, std::mem::take(&mut self.metadata));
        let copy = copies.copy(from, to, md, |md| match md.data() {
            MdData::String(string) => Some(self.string(string).into()),
            MdData::Const(constant) => Some(self.constant(constant).into()),
            MdData::Expr(expression) => Some(to.expression(expression.elements(from)).into()),
            MdData::Node(_) | MdData::Loc(_) => None,
        });
        self.metadata = copies;
        copy
    }

    fn attachments(&mut self, attachments: Attachments) -> Attachments {
        let (from, to) = (self.types.from, self.types.to);
        Attachments::new(to, attachments.iter(from).map(|(kind, md)| (to.md_kind(kind.name(from)), self.metadata(md))))
    }
}
