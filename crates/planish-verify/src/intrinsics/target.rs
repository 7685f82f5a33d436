//! The intrinsics of particular targets.

use planish_ir::{AttrKind, Call, CallConv, Inst, Intrinsic, Md, Op, Type};

use super::{Site, as_metadata};
use crate::body::BodyChecker;
use crate::fault::Check;

const CHAIN_CONVENTIONS: [CallConv; 2] = [CallConv::AMDGPU_CS_CHAIN, CallConv::AMDGPU_CS_CHAIN_PRESERVE];

impl BodyChecker<'_, '_> {
    pub(crate) fn check_callbr_of_intrinsic(&self, inst: Inst, call: &Call<'_>, intrinsic: Option<Intrinsic>) -> Check {
        let body = self.body;
        let is_kill = intrinsic.is_some_and(|intrinsic| intrinsic.name() == "llvm.amdgcn.kill");
        require!(is_kill, "a `callbr` must call inline assembly, or llvm.amdgcn.kill");
        require!(call.bundles().next().is_none(), "a `callbr` of an intrinsic cannot have bundles");
        let mut indirect = body.targets(inst).skip(1);
        require!(
            indirect.len() == 1 && indirect.all(|target| self.is_dead_end(body.first_inst(target))),
            "llvm.amdgcn.kill must have one indirect target, which is unreachable"
        );
        Ok(())
    }

    fn is_dead_end(&self, inst: Option<Inst>) -> bool {
        inst.is_some_and(|inst| {
            self.body.op(inst) == Op::Unreachable
                || self.body.intrinsic(inst).is_some_and(|intrinsic| intrinsic.name() == "llvm.amdgcn.unreachable")
        })
    }
}

impl Site<'_, '_, '_> {
    pub(super) fn check_target(&self) -> Check {
        let intrinsic = self.intrinsic;
        match intrinsic.name().trim_start_matches("llvm.") {
            "aarch64.ldxr" | "aarch64.ldaxr" | "arm.ldrex" | "arm.ldaex" => _ = self.check_element_type(0)?,
            "aarch64.stxr" | "aarch64.stlxr" | "arm.strex" | "arm.stlex" => _ = self.check_element_type(1)?,
            "aarch64.prefetch" => self.check_limits(&[1, 3, 1, 1])?,
            "aarch64.range.prefetch" => self.check_limits(&[1, 1])?,
            "nvvm.setmaxnreg.inc.sync.aligned.u32" | "nvvm.setmaxnreg.dec.sync.aligned.u32" => {
                require!(self.immediate(0)? % 8 == 0, "{intrinsic} takes a multiple of 8");
            }
            name => name.strip_prefix("amdgcn.").map_or(Ok(()), |name| self.check_amdgcn(name))?,
        }
        Ok(())
    }

    /// Whether the argument at `index` is a parameter of the caller that is `inreg`; `None` if it is no parameter.
    fn forwards_inreg(&self, index: usize) -> Option<bool> {
        Some(
            self.checker.function.attrs.param(self.cx, self.arg(index).as_arg()?.index()).has(self.cx, AttrKind::InReg),
        )
    }

    fn check_amdgcn(&self, name: &str) -> Check {
        let (body, cx, intrinsic) = (self.checker.body, self.cx, self.intrinsic);
        let conv = self.checker.function.conv;
        let is_inreg = |index| cx.call_arg_has(self.call, index, AttrKind::InReg);
        match name {
            "cs.chain" => {
                use CallConv as C;
                let is_shader = matches!(
                    conv,
                    C::AMDGPU_CS | C::AMDGPU_ES | C::AMDGPU_GS | C::AMDGPU_HS | C::AMDGPU_LS | C::AMDGPU_VS
                );
                require!(
                    is_shader || CHAIN_CONVENTIONS.contains(&conv),
                    "a function with `{conv}` cannot call {intrinsic}"
                );
                require!(
                    is_inreg(2) && !is_inreg(3),
                    "{intrinsic} takes scalar registers `inreg`, and vector registers not"
                );
                require!(self.checker.is_dead_end(body.next_inst(self.inst)), "`unreachable` must follow {intrinsic}");
            }
            "set.inactive.chain.arg" => {
                require!(CHAIN_CONVENTIONS.contains(&conv), "a function with `{conv}` cannot call {intrinsic}");
                let is_vector_register = !is_inreg(1) && self.forwards_inreg(1) == Some(false);
                require!(
                    is_vector_register,
                    "the inactive lanes of {intrinsic} must be a parameter that is not `inreg`"
                );
            }
            "init.exec.from.input" => {
                require!(self.forwards_inreg(0) == Some(true), "{intrinsic} takes a parameter that is `inreg`");
            }
            "s.prefetch.data" => {
                let is_global = matches!(self.arg_type(0).addr_space(), Some(0 | 1 | 4 | 6 | 10..));
                require!(is_global, "{intrinsic} is only for global or constant memory");
            }
            "call.whole.wave" => self.check_whole_wave_call()?,
            "mfma.scale.f32.16x16x128.f8f6f4" | "mfma.scale.f32.32x32x64.f8f6f4" => {
                self.check_packed_matrix(0, 3, 4)?;
                self.check_packed_matrix(1, 4, 4)?;
            }
            "wmma.f32.16x16x128.f8f6f4" | "wmma.scale.f32.16x16x128.f8f6f4" | "wmma.scale16.f32.16x16x128.f8f6f4" => {
                self.check_packed_matrix(1, 0, 8)?;
                self.check_packed_matrix(3, 2, 8)?;
            }
            _ if name.starts_with("cooperative.atomic.") => {
                require!(
                    matches!(self.arg_type(0).addr_space(), Some(0 | 1)),
                    "{intrinsic} takes a flat or global pointer"
                );
                let scope = self.call.args().next_back().and_then(|last| as_metadata(cx, last)?.as_node(cx));
                let is_named =
                    scope.is_some_and(|scope| scope.len() == 1 && scope.operand(0).and_then(Md::as_str).is_some());
                require!(is_named, "the last argument of {intrinsic} must hold the name of a scope");
            }
            _ => {}
        }
        Ok(())
    }

    fn check_whole_wave_call(&self) -> Check {
        let (cx, intrinsic) = (self.cx, self.intrinsic);
        let callee = self.arg(0).as_global().map(|callee| cx.global(callee));
        let callee = callee.and_then(|callee| Some((callee.as_function()?, cx.signature(callee.value_type))));
        let (callee, signature) = require_some!(callee, "{intrinsic} must name a function");
        require!(callee.conv == CallConv::AMDGPU_GFX_WHOLE_WAVE, "{intrinsic} must name a whole-wave function");
        let is_alike = |(index, &ty): (usize, &Type)| {
            let is_inreg = callee.attrs.param(cx, index).has(cx, AttrKind::InReg);
            self.arg_type(index) == ty && cx.call_arg_has(self.call, index, AttrKind::InReg) == is_inreg
        };
        // The callee's first parameter is the mask of active lanes.
        let fits = signature.params.len() == self.call.args().len()
            && signature.params.iter().enumerate().skip(1).all(is_alike);
        require!(fits, "the arguments of {intrinsic} must match its callee's parameters");
        Ok(())
    }

    /// Checks that a matrix of 8-, 6- or 4-bit numbers has enough registers; the narrowest needs `least`.
    fn check_packed_matrix(&self, matrix_at: usize, format_at: usize, least: u32) -> Check {
        let sizes = [least, least * 3 / 2, least * 2];
        let needed = match self.immediate(format_at)? {
            0 | 1 => sizes[2],
            2 | 3 => sizes[1],
            4 => sizes[0],
            format => fail!("{format} is not a format that {} knows", self.intrinsic),
        };
        let vector = self.cx.as_vector(self.arg_type(matrix_at)).filter(|vector| vector.element == Type::I32);
        let fits = vector.is_some_and(|vector| !vector.scalable && sizes.contains(&vector.len) && vector.len >= needed);
        require!(fits, "a matrix of {} must be a vector of i32 that suits its format", self.intrinsic);
        Ok(())
    }
}
