; RUN: -O2
; RUN: -O3
target triple = "x86_64-unknown-linux-gnu"

; The loop becomes straight vector code, whose accesses then need no slot.
; CHECK-LABEL: @through_slot(
; CHECK-NOT: alloca
; CHECK: fmul <{{[0-9]+}} x float>
define void @through_slot(ptr %in, ptr %out) {
entry:
  %slot = alloca [64 x float], align 16
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %from = getelementptr inbounds float, ptr %in, i64 %i
  %value = load float, ptr %from
  %square = fmul float %value, %value
  %to = getelementptr inbounds float, ptr %slot, i64 %i
  store float %square, ptr %to
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, 64
  br i1 %done, label %exit, label %loop
exit:
  call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr %slot, i64 256, i1 false)
  ret void
}
