; RUN: -passes=lower-constant-intrinsics

declare void @needs_a_constant(i32)
declare void @use(i64, i64, i64)

; CHECK-LABEL: @variable(
; CHECK-NOT: call
; CHECK: ret void
define void @variable(i32 %x) {
  %known = call i1 @llvm.is.constant.i32(i32 %x)
  br i1 %known, label %special, label %exit
special:
  call void @needs_a_constant(i32 %x)
  br label %exit
exit:
  ret void
}

; CHECK-LABEL: @sizes(
; CHECK: call void @use(i64 12, i64 -1, i64 0)
define void @sizes(ptr %p) {
  %slot = alloca [16 x i8]
  %inner = getelementptr i8, ptr %slot, i64 4
  %left = call i64 @llvm.objectsize.i64.p0(ptr %inner, i1 false, i1 true, i1 false)
  %most = call i64 @llvm.objectsize.i64.p0(ptr %p, i1 false, i1 true, i1 false)
  %least = call i64 @llvm.objectsize.i64.p0(ptr %p, i1 true, i1 true, i1 false)
  call void @use(i64 %left, i64 %most, i64 %least)
  ret void
}
