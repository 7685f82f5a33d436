; RUN: -passes=loop-unroll-full
target datalayout = "e-i64:64-n8:16:32:64"
target triple = "x86_64-unknown-linux-gnu"

; CHECK-LABEL: @clamped_below(
; CHECK: phi i64 {{.*}}[ 2, 
; CHECK-NOT: usub.sat
; CHECK: sub nuw i64 %i{{[0-9]*}}, 2
define void @clamped_below(ptr noalias %a, ptr noalias %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add nuw nsw i64 %i, 1
  %index = call i64 @llvm.usub.sat.i64(i64 %i, i64 2)
  %from = getelementptr inbounds i32, ptr %a, i64 %index
  %x = load i32, ptr %from
  %to = getelementptr inbounds i32, ptr %b, i64 %i
  store i32 %x, ptr %to
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}
