; RUN: -passes=simple-loop-unswitch<nontrivial>

; CHECK-LABEL: @inside(
; CHECK: freeze i1 %c
; CHECK: store
; CHECK-NOT: store
; CHECK: %next.lcssa = phi i64
define i64 @inside(ptr %p, i64 %n, i1 %c) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  br i1 %c, label %then, label %latch
then:
  store i64 %i, ptr %p
  br label %latch
latch:
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i64 %next
}

; UNCHANGED: @small
define void @small(ptr %p, i64 %n, i1 %c) optsize {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  br i1 %c, label %then, label %latch
then:
  store i64 %i, ptr %p
  br label %latch
latch:
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
