//! Giving a function another signature, and its direct calls with it.

use planish_ir::{
    Arg, Attachments, AttrKind, AttrList, AttrSet, Body, Context, Global, Inst, Module, Op, Position, Type, Value,
};
use planish_utils::{CloneMap, copy_body_unchanged};

use crate::stand_ins::{return_zero, zero};

/// How a signature changes.
pub(crate) struct Change {
    /// These arguments become zero.
    pub(crate) dropped: Vec<Arg>,
    /// These instructions become new arguments, after the others. Callers pass zero for them.
    pub(crate) promoted: Vec<Inst>,
    /// If this differs from the old result, every `ret` gives zero, and callers take zero for the old result.
    pub(crate) result: Type,
}

impl Change {
    /// No change to the signature of `body`.
    pub(crate) fn none(body: &Body) -> Self {
        Self { dropped: Vec::new(), promoted: Vec::new(), result: body.result_type() }
    }

    /// Gives `function` a new body, and returns the map from the old one.
    pub(crate) fn apply(&self, module: &mut Module, function: Global) -> CloneMap {
        let old = module.take_body(function).expect("only a definition changes its signature");
        let cx = &*module.shared_cx();
        let mut is_kept = vec![true; old.args().len()];
        for arg in &self.dropped {
            is_kept[arg.index()] = false;
        }
        let kept = old.args().filter(|arg| is_kept[arg.index()]).map(Value::from);
        let sources: Vec<Value> = kept.chain(self.promoted.iter().map(|&inst| inst.into())).collect();
        let params: Vec<Type> = sources.iter().map(|&source| old.ty(source)).collect();
        let new = cx.function_type(self.result, &params, cx.signature(old.signature()).variadic);
        let signatures = Signatures { cx, old: old.signature(), new, is_kept, added: self.promoted.len() };

        module.global_mut(function).value_type = new;
        module.function_mut(function).attrs = signatures.attributes(module.function_attrs(function));
        let (mut body, mut map) = (module.new_body(function), CloneMap::new());
        for &arg in &self.dropped {
            map.insert(arg, zero(cx, old.ty(arg)));
        }
        for (&source, param) in sources.iter().zip(body.args()).filter(|(source, _)| source.as_arg().is_some()) {
            map.insert(source, param);
        }
        copy_body_unchanged(&old, &mut body, &mut map);
        for (&inst, param) in self.promoted.iter().zip(body.args().skip(params.len() - self.promoted.len())) {
            body.replace_and_erase(map.inst(inst), param);
        }
        if self.result != old.result_type() {
            for exit in old.returns() {
                return_zero(&mut body, map.block(old.block_of(exit)));
            }
        }
        module.set_body(body);
        module.edit_all(|caller, _| signatures.update_calls(caller, function));
        map
    }
}

struct Signatures<'a> {
    cx: &'a Context,
    old: Type,
    new: Type,
    /// For each old parameter.
    is_kept: Vec<bool>,
    added: usize,
}

impl Signatures<'_> {
    fn changes_result(&self) -> bool {
        self.cx.signature(self.old).result != self.cx.signature(self.new).result
    }

    /// `list` has an entry for each old parameter, and may have more after them. `filler` makes one for a new parameter.
    fn rearrange<T: Copy>(&self, list: &[T], filler: impl Fn(Type) -> T) -> Vec<T> {
        let (fixed, rest) = list.split_at(self.is_kept.len());
        let kept = fixed.iter().zip(&self.is_kept).filter(|&(_, &is_kept)| is_kept).map(|(&entry, _)| entry);
        let params = &self.cx.signature(self.new).params;
        let added = params[params.len() - self.added..].iter().map(|&ty| filler(ty));
        kept.chain(added).chain(rest.iter().copied()).collect()
    }

    fn attributes(&self, old: AttrList) -> AttrList {
        let cx = self.cx;
        let mut params = old.params(cx).to_vec();
        params.resize(params.len().max(self.is_kept.len()), AttrSet::EMPTY);
        let (mut params, mut ret) = (self.rearrange(&params, |_| AttrSet::EMPTY), old.ret(cx));
        if self.changes_result() {
            ret = AttrSet::EMPTY;
            params.iter_mut().for_each(|set| *set = set.without(cx, AttrKind::Returned));
        }
        AttrList::new(cx, old.function(cx), ret, &params)
    }

    fn update_calls(&self, body: &mut Body, function: Global) {
        let is_direct_call = |&inst: &Inst| {
            body.call(inst)
                .is_some_and(|call| call.direct_callee() == Some(function) && call.info.signature == self.old)
        };
        for call in body.all_insts().filter(is_direct_call).collect::<Vec<_>>() {
            self.update_call(body, call);
        }
    }

    fn update_call(&self, body: &mut Body, old: Inst) {
        let mut op: Op = body.op(old);
        let info = op.call_info_mut().expect("it is a call");
        (info.signature, info.attrs) = (self.new, self.attributes(info.attrs));
        let operands = self.rearrange(&body.operands(old).collect::<Vec<_>>(), |ty| zero(self.cx, ty));
        let new = body.insert(Position::After(old), op, self.cx.signature(self.new).result, &operands);
        body.set_loc(new, body.loc(old));
        let mut attachments = Attachments::EMPTY;
        if !self.changes_result() {
            attachments = body.attachments(old);
            body.set_flags(new, body.flags(old));
            body.replace_uses(old, new);
        } else if body.has_uses(old) {
            body.replace_uses(old, zero(self.cx, body.ty(old)));
        }
        body.erase(old);
        body.set_attachments(new, attachments);
    }
}
