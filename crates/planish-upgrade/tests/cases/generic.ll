; Old signatures, suffixes and names of target-independent intrinsics.
%pair = type { i32, i1 }

declare void @llvm.lifetime.start.p0(i64, ptr)
declare void @llvm.lifetime.end.p0(i64, ptr)
declare void @llvm.memcpy.p0i8.p0i8.i64(ptr, ptr, i64, i1)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i32, i1)
declare i32 @llvm.smax.i32(i32, i32) cold
declare i32 @llvm.ctlz.i32(i32)
declare i64 @llvm.objectsize.i64.p0i8(ptr, i1, i1, i1)
declare <2 x i64> @llvm.masked.load.v2i64.p0(ptr, i32, <2 x i1>, <2 x i64>)
declare void @llvm.masked.scatter.v2i64.v2p0(<2 x i64>, <2 x ptr>, i32, <2 x i1>)
declare <2 x i64> @llvm.experimental.vector.reverse.v2i64(<2 x i64>)
declare <2 x i64> @llvm.experimental.vector.splice.v2i64(<2 x i64>, <2 x i64>, i32)
declare %pair @llvm.uadd.with.overflow.i32(i32, i32)

define void @markers(ptr %outside) {
  %slot = alloca [8 x i8]
  %start = getelementptr [8 x i8], ptr %slot, i64 0, i64 0
  call void @llvm.lifetime.start.p0(i64 8, ptr %start)
  call void @llvm.lifetime.start.p0(i64 8, ptr %outside)
  call void @llvm.memset.p0.i64(ptr nonnull %slot, i8 0, i64 8, i32 4, i1 false)
  tail call void @llvm.memcpy.p0i8.p0i8.i64(ptr align 2 %outside, ptr %slot, i64 8, i1 false)
  call void @llvm.lifetime.end.p0(i64 8, ptr %slot)
  ret void
}

define %pair @scalars(i32 %x, ptr %p) {
  %zeros = call i32 @llvm.ctlz.i32(i32 %x)
  %size = tail call i64 @llvm.objectsize.i64.p0i8(ptr %p, i1 false, i1 true, i1 false)
  %most = call i32 @llvm.smax.i32(i32 %x, i32 %zeros)
  %sum = call %pair @llvm.uadd.with.overflow.i32(i32 %x, i32 %most)
  ret %pair %sum
}

define void @vectors(ptr %p, <2 x ptr> %targets, <2 x i1> %mask) {
  %loaded = tail call <2 x i64> @llvm.masked.load.v2i64.p0(ptr %p, i32 16, <2 x i1> %mask, <2 x i64> poison), !note !{}
  %reversed = call <2 x i64> @llvm.experimental.vector.reverse.v2i64(<2 x i64> %loaded)
  %spliced = call <2 x i64> @llvm.experimental.vector.splice.v2i64(<2 x i64> %loaded, <2 x i64> %reversed, i32 -1)
  call void @llvm.masked.scatter.v2i64.v2p0(<2 x i64> %spliced, <2 x ptr> %targets, i32 0, <2 x i1> %mask)
  ret void
}
