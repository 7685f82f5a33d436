; Old forms of the targets' intrinsics.
declare <4 x i32> @llvm.x86.avx512.vpdpbusd.128(<4 x i32>, <4 x i32>, <4 x i32>)
declare <4 x i32> @llvm.x86.avx512.mask.pmaxs.d.128(<4 x i32>, <4 x i32>, <4 x i32>, i8)
declare <2 x i64> @llvm.x86.sse41.pmuldq(<4 x i32>, <4 x i32>)
declare <8 x bfloat> @llvm.aarch64.neon.bfcvtn(<4 x float>)
declare <4 x float> @llvm.arm.neon.vrintm.v4f32(<4 x float>)
declare <vscale x 8 x i32> @llvm.aarch64.sve.ld2.nxv8i32.nxv4i1(<vscale x 4 x i1>, ptr)
declare float @llvm.amdgcn.flat.atomic.fadd.f32.p0.f32(ptr, float)
declare void @llvm.nvvm.barrier0()
declare float @llvm.nvvm.fabs.f(float)
declare float @llvm.nvvm.ldg.global.f.f32.p0(ptr, i32)
declare i64 @llvm.riscv.sm4ks.i64(i64, i64, i8)
declare <4 x float> @llvm.wasm.fma.v4f32(<4 x float>, <4 x float>, <4 x float>)

define <2 x i64> @x86(<4 x i32> %a, <4 x i32> %b, i8 %mask) {
  %dot = call <4 x i32> @llvm.x86.avx512.vpdpbusd.128(<4 x i32> %a, <4 x i32> %a, <4 x i32> %b)
  %most = call <4 x i32> @llvm.x86.avx512.mask.pmaxs.d.128(<4 x i32> %dot, <4 x i32> %b, <4 x i32> %a, i8 %mask)
  %wide = call <2 x i64> @llvm.x86.sse41.pmuldq(<4 x i32> %most, <4 x i32> %b)
  ret <2 x i64> %wide
}

define <8 x bfloat> @arm(<4 x float> %x, <vscale x 4 x i1> %active, ptr %p) {
  %tuple = call <vscale x 8 x i32> @llvm.aarch64.sve.ld2.nxv8i32.nxv4i1(<vscale x 4 x i1> %active, ptr %p)
  %floor = call <4 x float> @llvm.arm.neon.vrintm.v4f32(<4 x float> %x)
  %narrow = call <8 x bfloat> @llvm.aarch64.neon.bfcvtn(<4 x float> %floor)
  ret <8 x bfloat> %narrow
}

define float @gpus(ptr %p) {
  %cached = call float @llvm.nvvm.ldg.global.f.f32.p0(ptr %p, i32 4)
  call void @llvm.nvvm.barrier0()
  %size = call float @llvm.nvvm.fabs.f(float %cached)
  %before = call float @llvm.amdgcn.flat.atomic.fadd.f32.p0.f32(ptr %p, float %size)
  ret float %before
}

define i64 @others(i64 %key, <4 x float> %x) {
  %fused = call <4 x float> @llvm.wasm.fma.v4f32(<4 x float> %x, <4 x float> %x, <4 x float> %x)
  %next = call i64 @llvm.riscv.sm4ks.i64(i64 %key, i64 %key, i8 2)
  ret i64 %next
}
