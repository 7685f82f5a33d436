; RUN: -passes=loop-rotate

declare void @use(i64)
declare void @barrier() convergent

; CHECK-LABEL: @counted(
; CHECK: icmp slt i64 0, %n
; CHECK: body:
; CHECK: icmp slt i64 %next, %n
; CHECK-NEXT: label %body, label %exit, !llvm.loop
; CHECK: exit:
; CHECK-NEXT: phi i64
define i64 @counted(i64 %n) {
entry:
  br label %test
test:
  %i = phi i64 [ 0, %entry ], [ %next, %body ]
  %more = icmp slt i64 %i, %n
  br i1 %more, label %body, label %exit
body:
  call void @use(i64 %i)
  %next = add i64 %i, 1
  br label %test, !llvm.loop !0
exit:
  ret i64 %i
}

; UNCHANGED: @convergent
define i64 @convergent(i64 %n) {
entry:
  br label %test
test:
  %i = phi i64 [ 0, %entry ], [ %next, %body ]
  call void @barrier()
  %more = icmp slt i64 %i, %n
  br i1 %more, label %body, label %exit
body:
  call void @use(i64 %i)
  %next = add i64 %i, 1
  br label %test, !llvm.loop !0
exit:
  ret i64 %i
}

; UNCHANGED: @smallest
define i64 @smallest(i64 %n) minsize {
entry:
  br label %test
test:
  %i = phi i64 [ 0, %entry ], [ %next, %body ]
  %more = icmp slt i64 %i, %n
  br i1 %more, label %body, label %exit
body:
  call void @use(i64 %i)
  %next = add i64 %i, 1
  br label %test, !llvm.loop !0
exit:
  ret i64 %i
}

; UNCHANGED: @rotated
define void @rotated(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

!0 = distinct !{!0}
