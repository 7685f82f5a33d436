; RUN: -passes=loop-unroll-full

declare void @use(ptr, ptr)

; Two pointers into one slot cannot wrap around, so it is known when they meet.
; CHECK-LABEL: @reverse(
; CHECK: @use(
; CHECK: @use(
; CHECK-NOT: @use(
; CHECK-NOT: br i1
; CHECK: ret void
define void @reverse() {
entry:
  %slot = alloca [4 x i8]
  %last = getelementptr i8, ptr %slot, i64 3
  br label %loop
loop:
  %low = phi ptr [ %slot, %entry ], [ %up, %loop ]
  %high = phi ptr [ %last, %entry ], [ %down, %loop ]
  call void @use(ptr %low, ptr %high)
  %up = getelementptr i8, ptr %low, i64 1
  %down = getelementptr i8, ptr %high, i64 -1
  %more = icmp ult ptr %up, %down
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
