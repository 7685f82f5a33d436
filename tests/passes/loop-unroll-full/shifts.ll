; RUN: -passes=loop-unroll-full

declare void @use(i32)

; CHECK-LABEL: @bits(
; CHECK: call void @use(i32 1)
; CHECK-NEXT: call void @use(i32 2)
; CHECK-NEXT: call void @use(i32 4)
; CHECK-NEXT: br label %exit
define void @bits() {
entry:
  br label %loop
loop:
  %bit = phi i32 [ 1, %entry ], [ %next, %loop ]
  call void @use(i32 %bit)
  %next = shl i32 %bit, 1
  %has_more = icmp ult i32 %next, 8
  br i1 %has_more, label %loop, label %exit
exit:
  ret void
}

; UNCHANGED: @endless
define void @endless() {
entry:
  br label %loop
loop:
  %bit = phi i32 [ 1, %entry ], [ %next, %loop ]
  call void @use(i32 %bit)
  %next = shl i32 %bit, 1
  %has_more = icmp ne i32 %next, 7
  br i1 %has_more, label %loop, label %exit
exit:
  ret void
}
