//! Turning a stack slot that is only loaded and stored into SSA values.

use std::rc::Rc;

use planish_ir::{Body, CastOp, DomTree, Inst, InstMap, Intrinsic, Op, Position, Type, Use, Value};
use smallvec::SmallVec;

use super::{SlotVariable, SsaBuilder};

/// Whether `inst` is a call of `llvm.lifetime.start` or `llvm.lifetime.end`.
#[doc(alias = "isLifetimeStartOrEnd")]
#[inline]
#[track_caller]
pub fn is_lifetime_marker(body: &Body, inst: Inst) -> bool {
    matches!(body.intrinsic(inst), Some(Intrinsic::LIFETIME_START | Intrinsic::LIFETIME_END))
}

/// Whether `operand` is only a hint in a bundle of `llvm.assume`, which [`drop_hint`] can take away.
#[track_caller]
pub fn is_hint(body: &Body, operand: Use) -> bool {
    body.intrinsic(operand.user) == Some(Intrinsic::ASSUME) && operand.index > 0
}

/// Takes away a [hint](is_hint), by making its bundle one that says nothing.
#[track_caller]
pub fn drop_hint(body: &mut Body, operand: Use) {
    let body = &mut *body.credit_caller();
    let (cx, mut op) = (body.shared_cx(), body.op(operand.user));
    let Some(info) = op.call_info_mut() else { return };
    let (mut shapes, mut end) = (cx.bundle_shapes(info.bundles).to_vec(), 1);
    let holder = shapes.iter_mut().find(|shape| {
        end += shape.len as usize;
        operand.index < end
    });
    if let Some(shape) = holder {
        shape.tag = cx.intern("ignore");
    }
    info.bundles = cx.bundles(&shapes).expect("the module has too many shapes of operand bundle");
    body.set_op(operand.user, op);
    body.set_operand(operand.user, operand.index, cx.poison(body.ty(body.operand(operand.user, operand.index))));
}

/// The type of the value in `slot`, if it is an `alloca` that [`Promoter`] can handle: every use is a lifetime
/// marker, a hint, or a load or store of that one type that is not volatile.
#[doc(alias = "isAllocaPromotable")]
#[track_caller]
pub fn promotable_type(body: &Body, slot: Inst) -> Option<Type> {
    let Op::Alloca(alloca) = body.op(slot) else { return None };
    let mut accessed = None;
    for operand in body.uses(slot) {
        let ty = match body.op(operand.user) {
            Op::Load(access) if !access.volatile => body.ty(operand.user),
            Op::Store(access) if !access.volatile && operand.index == 1 => body.ty(body.operand(operand.user, 0)),
            _ if is_lifetime_marker(body, operand.user) || is_hint(body, operand) => continue,
            _ if is_hint_only_alias(body, operand.user) => continue,
            _ => return None,
        };
        if *accessed.get_or_insert(ty) != ty {
            return None;
        }
    }
    Some(accessed.unwrap_or(alloca.ty)).filter(|&ty| ty != Type::TOKEN && ty != Type::X86_AMX)
}

fn is_hint_only_alias(body: &Body, inst: Inst) -> bool {
    matches!(body.op(inst), Op::Gep(_) | Op::Cast(CastOp::BitCast | CastOp::AddrSpaceCast))
        && body.uses(inst).all(|operand| is_hint(body, operand))
}

/// Promotes stack slots to SSA values, one after another, while the CFG stays the same.
#[doc(alias("PromoteMemToReg", "mem2reg"))]
pub struct Promoter {
    dom: Rc<DomTree>,
    ssa: SsaBuilder,
    /// The slot's loads, stores and lifetime markers, by their block's place in preorder.
    accesses: Vec<(usize, Inst)>,
    /// What each load gives. That may be an earlier load, which is erased by the time it is needed.
    loaded: InstMap<Option<Value>>,
}

impl Promoter {
    /// A promoter for the CFG that `dom` describes.
    pub fn new(body: &Body, dom: Rc<DomTree>) -> Self {
        Self { ssa: SsaBuilder::new(dom.clone()), dom, accesses: Vec::new(), loaded: InstMap::new(body) }
    }

    /// Erases `slot`, whose [`promotable_type`] is `ty`, with all its accesses. Returns the number of new phis.
    #[track_caller]
    pub fn promote(&mut self, body: &mut Body, slot: Inst, ty: Type) -> usize {
        let body = &mut *body.credit_caller();
        let undef = Value::from(body.cx().undef(ty));
        let mut variables = SlotVariable::take_all(body, slot);
        self.collect_accesses(body, slot);
        self.find_loaded_values(body, undef);

        for &(_, access) in &self.accesses {
            if let Some(value) = self.loaded[access] {
                let value = value.as_inst().and_then(|earlier| self.loaded[earlier]).unwrap_or(value);
                self.loaded[access] = Some(value);
                body.replace_uses(access, value);
            } else if let Op::Store(_) = body.op(access) {
                for (variable, _) in &variables {
                    variable.set_value(body, Position::Before(access), body.operand(access, 0));
                }
            }
            body.erase(access);
        }

        // The stores have already marked the others as unknown.
        variables.retain(|(variable, _)| variable.is_described_by(body.cx(), ty));
        let phis = self.ssa.prune(body);
        for (version, &phi) in phis.iter().enumerate() {
            if !body.name(slot).is_empty() {
                body.name_after(phi, slot, &format!(".{version}"));
            }
            for (variable, _) in &variables {
                let position = body.insertion_point(body.block_of(phi));
                if let Some(position) = position {
                    variable.set_value(body, position, phi.into());
                }
            }
        }
        body.erase(slot);
        phis.len()
    }

    /// Lists the accesses so that each comes after those that dominate it, and removes every other use.
    fn collect_accesses(&mut self, body: &mut Body, slot: Inst) {
        self.accesses.clear();
        let mut others = SmallVec::<[Use; 4]>::new();
        for operand in body.uses(slot) {
            let subtree = self.dom.by_index(body).subtree(body.block_of(operand.user).index() as u32);
            let is_access = body.op(operand.user).access().is_some() || is_lifetime_marker(body, operand.user);
            if is_access && !subtree.is_empty() {
                self.accesses.push((subtree.start, operand.user));
            } else {
                others.push(operand);
            }
        }
        self.accesses.reverse();
        self.accesses.sort_by(|&(place, inst), &(other_place, other)| {
            place.cmp(&other_place).then_with(|| body.comes_before(other, inst).cmp(&body.comes_before(inst, other)))
        });

        for operand in others {
            if is_hint(body, operand) {
                drop_hint(body, operand);
                continue;
            }
            // An access in unreachable code, or an alias that only hints use.
            let user = operand.user;
            for hint in body.uses(user).filter(|&operand| is_hint(body, operand)).collect::<Vec<_>>() {
                drop_hint(body, hint);
            }
            if body.has_uses(user) {
                body.replace_uses(user, body.cx().poison(body.ty(user)));
            }
            body.erase(user);
        }
    }

    fn find_loaded_values(&mut self, body: &mut Body, undef: Value) {
        self.ssa.start(undef);
        let mut exposed = SmallVec::<[&[(usize, Inst)]; 8]>::new();
        let mut last_definition = None;
        for in_block in self.accesses.chunk_by(|one, next| one.0 == next.0) {
            let (mut content, mut leading) = (None, 0);
            for &(_, access) in in_block {
                match body.op(access) {
                    Op::Load(_) if content.is_none() => leading += 1,
                    Op::Load(_) => self.loaded[access] = content,
                    Op::Store(_) => content = Some(body.operand(access, 0)),
                    // A new lifetime starts with no value, which keeps one from being carried round a loop.
                    _ if body.intrinsic(access) == Some(Intrinsic::LIFETIME_START) => content = Some(undef),
                    _ => leading += usize::from(content.is_none()),
                }
            }
            if let Some(value) = content {
                let block = body.block_of(in_block[0].1);
                self.ssa.define(body, block, value);
                last_definition = Some((block, value));
            }
            exposed.extend((leading > 0).then(|| &in_block[..leading]));
        }
        for &(_, access) in exposed.into_iter().flatten() {
            if let Op::Load(_) = body.op(access) {
                // No other definition lies below the last in preorder, so none meets it there.
                let block = body.block_of(access);
                self.loaded[access] = Some(match last_definition {
                    Some((above, value)) if above != block && self.dom.dominates(body, above, block) => value,
                    _ => self.ssa.value_at_start(body, block),
                });
            }
        }
        self.ssa.finish(body);
    }
}
