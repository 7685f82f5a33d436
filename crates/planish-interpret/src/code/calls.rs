//! Decoding `call` and `invoke`.

use planish_ir::{AllocSize, AttrKind, AttrList, Block, Call, Const, Context, Global, Inst, MdKind, Op};

use super::decode::{Decoder, FUNCLETS, INVALID};
use super::{CallSite, Clause, Handler, Promises, Reg, Step};
use crate::fault::{Fault, Result};
use crate::value::mix;

/// The selector for exceptions that a clause with this type information catches. Every module agrees on it.
pub(crate) fn type_id(cx: &Context, type_info: Option<Global>) -> u64 {
    let name = type_info.map_or(&[][..], |global| cx.str(cx.global_name(global)));
    1 + name.iter().fold(0, |hash, &byte| mix(hash, byte.into())) % 0x7fff_fffe
}

/// The global that a clause names, or `None` for null.
pub(super) fn type_info(cx: &Context, clause: Const) -> Result<Option<Global>> {
    match clause.as_global() {
        None if !cx.is_zero(clause) => Err(Fault::Unsupported("type information that is not a global")),
        global => Ok(global),
    }
}

impl Decoder<'_> {
    pub(super) fn call(&mut self, inst: Inst) -> Result<()> {
        let (symbols, body) = (self.symbols, self.body);
        let call = body.call(inst).ok_or(INVALID)?;
        let lists = [call.info.attrs, symbols.callee_attrs(&call)];
        let mut args = Vec::new();
        for (index, arg) in call.args().enumerate() {
            let promises = Promises::of_attrs(symbols, &lists.map(|list| list.param(symbols, index)));
            args.push(self.promised(arg, promises)?);
        }
        let mut result_promises = Promises::of_attrs(symbols, &lists.map(|list| list.ret(symbols)));
        result_promises.add_metadata(symbols, body.attachments(inst));
        if body.ty(inst).is_ptr() {
            result_promises = result_promises.and(&self.allocation_promises(&call, lists));
        }
        let targets: Vec<Block> = body.targets(inst).collect();
        let normal = targets.first().map(|&block| self.edge(block)).transpose()?;

        if let Some(intrinsic) = body.intrinsic(inst)
            && self.intrinsic(inst, intrinsic, &call, &args)?
        {
            let (result, shape) = (self.reg(inst)?, self.shape(inst)?);
            self.promise(result, &shape, result_promises);
            if let Some(edge) = normal {
                self.emit(Step::Jump(edge));
            }
            return Ok(());
        }
        let site = CallSite {
            callee: self.reg(call.callee)?,
            possible_callees: self.possible_callees(inst),
            is_asm: call.inline_asm().is_some(),
            conv: call.info.conv,
            args: self.arguments(&call, &args)?,
            result: self.reg(inst)?,
            result_shape: self.shape(inst)?,
            result_promises,
            never_returns: symbols.call_has(&call, AttrKind::NoReturn),
            never_unwinds: symbols.call_has(&call, AttrKind::NoUnwind),
            normal,
            handler: targets.get(1).map(|&block| self.handler(block)),
        };
        self.emit(Step::Call(Box::new(site)));
        if normal.is_none() { self.fast_math(inst) } else { Ok(()) }
    }

    fn possible_callees(&self, call: Inst) -> Option<Vec<Global>> {
        let listed = self.body.attachment(call, MdKind::CALLEES)?.as_tuple(self.symbols)?;
        listed.operands().map(|callee| callee?.as_const()?.as_global()).collect()
    }

    /// What `allocsize` and `allocalign` say of the result, given constant arguments.
    fn allocation_promises(&self, call: &Call, lists: [AttrList; 2]) -> Promises {
        let cx = self.symbols.cx();
        let number = |index: usize| self.body.as_int(call.args().get(index)?)?.to_u64();
        let size = lists.iter().find_map(|list| {
            let AllocSize { size, count } = list.function(cx).alloc_size(cx)?;
            number(size as usize)?.checked_mul(count.map_or(Some(1), |count| number(count as usize))?)
        });
        let align = lists.iter().find_map(|list| number(list.find_param(cx, AttrKind::AllocAlign)?));
        Promises {
            is_defined: size.is_some(),
            dereferenceable_or_null: size.unwrap_or(0),
            align: align.filter(|align| align.is_power_of_two()).unwrap_or(0),
            ..Promises::NONE
        }
    }

    fn arguments(&mut self, call: &Call, regs: &[Reg]) -> Result<Vec<super::Passed>> {
        call.args().zip(regs).map(|(arg, &reg)| Ok((reg, self.body.ty(arg), self.shape(arg)?))).collect()
    }

    fn handler(&mut self, block: Block) -> Result<Handler> {
        let cx = self.symbols.cx();
        let pad = self.body.first_non_phi(block).ok_or(INVALID)?;
        let Op::LandingPad { cleanup } = self.body.op(pad) else { return Err(FUNCLETS) };
        let mut clauses = Vec::new();
        for clause in self.body.operands(pad) {
            let clause = clause.as_const().ok_or(INVALID)?;
            clauses.push(match cx.as_array(cx.const_type(clause)) {
                Some(list) => {
                    let listed = |index| type_info(cx, cx.const_element(clause, index).ok_or(INVALID)?);
                    Clause::Filter((0..list.len).map(listed).collect::<Result<_>>()?)
                }
                None => Clause::Catch(type_info(cx, clause)?),
            });
        }
        let (result, shape) = (self.reg(pad)?, self.shape(pad)?);
        Ok(Handler { edge: self.edge(block)?, result, shape, clauses, is_cleanup: cleanup })
    }
}
