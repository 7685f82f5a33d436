; Old intrinsics that are called without a declaration, or with another type than they are declared with.
declare i8 @llvm.ctlz.i8(i8)
declare i32 @llvm.nvvm.atomic.load.add.f32.p0(ptr, float)

define float @f(i8 %x) {
  %slot = alloca float
  call void @llvm.lifetime.start.p0(i64 4, ptr %slot)
  %zeros = call i8 @llvm.ctlz.i8(i8 %x)
  %least = call i8 @llvm.umin(i8 %x, i8 %zeros)
  %before = call float @llvm.nvvm.atomic.load.add.f32.p0(ptr %slot, float 1.0)
  ret float %before
}
