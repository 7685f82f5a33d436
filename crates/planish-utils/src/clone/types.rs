//! Translating what needs no global from one module to another: strings, types, attributes and operations.

use planish_ir::{
    Access, Alloca, Attr, AttrList, AttrSet, BundleShape, CallInfo, Context, FieldPath, Op, Str, StructType, SyncScope,
    Type, TypeKind, VectorType,
};
use rustc_hash::FxHashMap;

pub(super) struct TypeTranslator<'cx> {
    pub(super) from: &'cx Context,
    pub(super) to: &'cx Context,
    types: FxHashMap<Type, Type>,
    attrs: FxHashMap<AttrList, AttrList>,
}

impl<'cx> TypeTranslator<'cx> {
    pub(super) fn new(from: &'cx Context, to: &'cx Context) -> Self {
        Self { from, to, types: FxHashMap::default(), attrs: FxHashMap::default() }
    }

    pub(super) fn string(&self, string: Str) -> Str {
        if string.is_empty() { string } else { self.to.intern(self.from.str(string)) }
    }

    fn known(&self, ty: Type) -> Option<Type> {
        if ty.is_composite() { self.types.get(&ty).copied() } else { Some(ty) }
    }

    pub(super) fn ty(&mut self, ty: Type) -> Type {
        if let Some(known) = self.known(ty) {
            return known;
        }
        let mut pending = vec![ty];
        while let Some(&next) = pending.last() {
            let depth = pending.len();
            pending.extend(self.from.contained_types(next).filter(|&part| self.known(part).is_none()));
            if pending.len() == depth {
                let copy = self.known(next).unwrap_or_else(|| self.rebuild(next));
                self.types.insert(next, copy);
                pending.pop();
            }
        }
        self.types[&ty]
    }

    /// The parts of `ty` have been translated.
    fn rebuild(&self, ty: Type) -> Type {
        let (to, part) = (self.to, |part| self.known(part).expect("parts come first"));
        let parts = |parts: &[Type]| parts.iter().copied().map(part).collect::<Box<[Type]>>();
        match self.from.type_kind(ty) {
            TypeKind::Vector(vector) => to.vector_type_of(VectorType { element: part(vector.element), ..vector }),
            TypeKind::Array(array) => to.array_type(part(array.element), array.len),
            TypeKind::Struct(body) if ty.is_named_struct() => {
                self.named_struct(ty, &StructType { fields: parts(&body.fields), packed: body.packed })
            }
            TypeKind::Struct(body) => to.struct_type(&parts(&body.fields), body.packed),
            TypeKind::Opaque => to.named_struct_type(self.string(self.from.struct_name(ty).unwrap_or_default())),
            TypeKind::Function(shape) => to.function_type(part(shape.result), &parts(&shape.params), shape.variadic),
            TypeKind::Target(target) => to.target_type(self.string(target.name), &parts(&target.types), &target.ints),
            _ => ty,
        }
    }

    /// The struct of the same name, unless that has other fields: then a number is added.
    fn named_struct(&self, ty: Type, body: &StructType) -> Type {
        let stem: &[u8] = self.from.str(self.from.struct_name(ty).unwrap_or_default());
        let numbered = (0_u64..).map(|number| [stem, format!(".{number}").as_bytes()].concat());
        let names = std::iter::once(stem.to_vec()).chain(numbered);
        let mut candidates = names.map(|name| self.to.named_struct_type(self.to.intern(name)));
        let fits =
            |&ty: &Type| self.to.set_struct_body(ty, &body.fields, body.packed) || self.to.as_struct(ty) == Some(body);
        candidates.find(fits).expect("a module has fewer structs than there are numbers")
    }

    pub(super) fn attr_set(&mut self, set: AttrSet) -> AttrSet {
        let (from, to) = (self.from, self.to);
        let translate = |attr: &Attr| match *attr {
            Attr::Type(kind, ty) => Attr::Type(kind, self.ty(ty)),
            Attr::String(key, value) => Attr::String(self.string(key), self.string(value)),
            _ => attr.clone(),
        };
        AttrSet::new(to, set.attrs(from).iter().map(translate))
    }

    pub(super) fn attr_list(&mut self, list: AttrList) -> AttrList {
        if let Some(&known) = self.attrs.get(&list) {
            return known;
        }
        let from = self.from;
        let params: Vec<AttrSet> = list.params(from).iter().map(|&set| self.attr_set(set)).collect();
        let copy = AttrList::new(self.to, self.attr_set(list.function(from)), self.attr_set(list.ret(from)), &params);
        self.attrs.insert(list, copy);
        copy
    }

    fn call(&mut self, info: CallInfo) -> CallInfo {
        let shape = |shape: &BundleShape| BundleShape { tag: self.string(shape.tag), len: shape.len };
        let shapes: Vec<BundleShape> = self.from.bundle_shapes(info.bundles).iter().map(shape).collect();
        let bundles = self.to.bundles(&shapes).expect("a module holds at most 65,535 shapes of operand bundles");
        CallInfo { signature: self.ty(info.signature), attrs: self.attr_list(info.attrs), conv: info.conv, bundles }
    }

    fn access(&self, access: Access) -> Access {
        Access { scope: SyncScope(self.string(access.scope.0)), ..access }
    }

    fn path(&self, path: FieldPath) -> FieldPath {
        self.to.field_path(self.from.path_indices(path))
    }

    pub(super) fn op(&mut self, op: Op) -> Op {
        use Op::*;
        match op {
            Invoke(info) => Invoke(self.call(info)),
            CallBr(info, indirect) => CallBr(self.call(info), indirect),
            Call(info, tail) => Call(self.call(info), tail),
            Alloca(alloca) => Alloca(self::Alloca { ty: self.ty(alloca.ty), ..alloca }),
            Load(access) => Load(self.access(access)),
            Store(access) => Store(self.access(access)),
            Gep(source) => Gep(self.ty(source)),
            Fence(ordering, scope) => Fence(ordering, SyncScope(self.string(scope.0))),
            CmpXchg { access, failure, weak } => CmpXchg { access: self.access(access), failure, weak },
            AtomicRmw(operation, access) => AtomicRmw(operation, self.access(access)),
            ExtractValue(path) => ExtractValue(self.path(path)),
            InsertValue(path) => InsertValue(self.path(path)),
            // Spelled out, so that a new operation cannot be forgotten here.
            Ret | Br | CondBr | Switch | IndirectBr | Resume | Unreachable | CleanupRet | CatchRet => op,
            CatchSwitch { .. } | FNeg | Binary(_) | Cast(_) | ICmp(_) | FCmp(_) | Select | Freeze | Phi | VaArg => op,
            ExtractElement | InsertElement | ShuffleVector | LandingPad { .. } | CatchPad | CleanupPad => op,
        }
    }
}
