; RUN: -passes=print<scalar-evolution> -disable-output

; CHECK: Loop %loop in @guarded:
; CHECK-NEXT: %loop exits in iteration %n - 1
; CHECK-NEXT: backedges taken: %n - 1, at most 2147483646
; CHECK-NEXT: %i: from 0 by 1, no unsigned wrap, no signed wrap
; CHECK-NEXT: %address: from %p by 4
define void @guarded(ptr %p, i32 %n) {
entry:
  %any = icmp sgt i32 %n, 0
  br i1 %any, label %ahead, label %exit
ahead:
  br label %loop
loop:
  %i = phi i32 [ 0, %ahead ], [ %next, %loop ]
  %address = getelementptr inbounds i32, ptr %p, i32 %i
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK: Loop %loop in @may_step_over:
; CHECK-NEXT: backedges taken: unknown
define void @may_step_over(i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add i64 %i, 2
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
