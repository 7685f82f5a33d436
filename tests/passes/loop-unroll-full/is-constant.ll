; RUN: -passes=loop-unroll-full,lower-constant-intrinsics

; CHECK-LABEL: @counter(
; CHECK: store volatile i1 true
; CHECK: store volatile i1 true
; CHECK: store volatile i1 true
define void @counter(ptr %out) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %is_constant = call i1 @llvm.is.constant.i32(i32 %i)
  store volatile i1 %is_constant, ptr %out
  %next = add i32 %i, 1
  %more = icmp ne i32 %next, 3
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
