; RUN: -passes=instsimplify

; The phi simplifies only after the add, which comes later.
; CHECK-LABEL: @loop(
; CHECK-NOT: phi
; CHECK: ret i32 %x
define i32 @loop(i32 %x, i1 %again) {
entry:
  br label %loop
loop:
  %value = phi i32 [ %x, %entry ], [ %next, %loop ]
  %next = add i32 %value, 0
  br i1 %again, label %loop, label %exit
exit:
  ret i32 %next
}

; CHECK-LABEL: @poison_input(
; CHECK-NOT: phi
; CHECK: ret i32 %loaded
define i32 @poison_input(ptr %p, i1 %c) {
entry:
  br label %head
head:
  %loaded = load i32, ptr %p
  br i1 %c, label %side, label %join
side:
  br label %join
join:
  %value = phi i32 [ %loaded, %head ], [ poison, %side ]
  ret i32 %value
}

; UNCHANGED: @input_does_not_dominate
define i32 @input_does_not_dominate(ptr %p, i1 %c) {
entry:
  br i1 %c, label %side, label %join
side:
  %loaded = load i32, ptr %p
  br label %join
join:
  %value = phi i32 [ poison, %entry ], [ %loaded, %side ]
  ret i32 %value
}

; UNCHANGED: @earlier_iteration
define i32 @earlier_iteration(ptr %p, i1 %again) {
entry:
  br label %loop
loop:
  %previous = phi i32 [ poison, %entry ], [ %current, %loop ]
  %current = load volatile i32, ptr %p
  br i1 %again, label %loop, label %exit
exit:
  ret i32 %previous
}

; UNCHANGED: @unreachable_cycle
define i32 @unreachable_cycle() {
entry:
  ret i32 0
dead:
  %itself = add i32 %itself, 0
  ret i32 %itself
}
