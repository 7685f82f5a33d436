; RUN: -passes=sccp

; The flag could only change in a branch that only a changed flag takes.
; CHECK-LABEL: @stays(
; CHECK-NOT: never:
; CHECK: ret i32 1
define i32 @stays(i1 %more) {
entry:
  br label %loop
loop:
  %flag = phi i32 [ 1, %entry ], [ %next, %latch ]
  %changed = icmp ne i32 %flag, 1
  br i1 %changed, label %never, label %latch
never:
  br label %latch
latch:
  %next = phi i32 [ 2, %never ], [ %flag, %loop ]
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %next
}

; UNCHANGED: @counts
define i32 @counts(i1 %more) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %i
}
