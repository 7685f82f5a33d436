; A header with more than a test is copied only where size does not matter.
; RUN: -passes=loop-rotate

declare void @use(i64)

; CHECK-LABEL: @fast(
; CHECK: call void @use(i64 0)
define void @fast(i64 %n) {
entry:
  br label %test
test:
  %i = phi i64 [ 0, %entry ], [ %next, %body ]
  call void @use(i64 %i)
  call void @use(i64 %n)
  %more = icmp slt i64 %i, %n
  br i1 %more, label %body, label %exit
body:
  %next = add i64 %i, 1
  br label %test
exit:
  ret void
}

; UNCHANGED: @small
define void @small(i64 %n) optsize {
entry:
  br label %test
test:
  %i = phi i64 [ 0, %entry ], [ %next, %body ]
  call void @use(i64 %i)
  call void @use(i64 %n)
  %more = icmp slt i64 %i, %n
  br i1 %more, label %body, label %exit
body:
  %next = add i64 %i, 1
  br label %test
exit:
  ret void
}
