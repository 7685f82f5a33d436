; RUN: -passes=adce

; CHECK-LABEL: @dead_counter(
; CHECK-NOT: %sum
; CHECK: %i = phi
; CHECK-NOT: %sum
define void @dead_counter(i32 %n) {
entry:
  br label %loop
loop:
  %sum = phi i32 [ 0, %entry ], [ %sum.next, %loop ]
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum.next = add i32 %sum, %i
  %next = add i32 %i, 1
  %done = icmp eq i32 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; UNCHANGED: @effects
define void @effects(ptr %p, ptr %f) {
  %a = load volatile i32, ptr %p
  %b = load atomic i32, ptr %p acquire, align 4
  %q = getelementptr i8, ptr %p, i64 4
  %c = call i32 %f(ptr %q)
  ret void
}
