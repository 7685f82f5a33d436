; RUN: -passes=licm

@g = global i32 0
declare void @may_throw() memory(none)

; CHECK-LABEL: @always_stored(
; CHECK: load i32, ptr %p
; CHECK: loop:
; CHECK-NOT: store
; CHECK: exit:
; CHECK-NEXT: store i32 %w, ptr %p
define void @always_stored(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %v = load i32, ptr %p
  %w = add i32 %v, 1
  store i32 %w, ptr %p
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; Another thread may use @g whenever %c is false.
; CHECK-LABEL: @sometimes_stored(
; CHECK: load i32, ptr @g
; CHECK: then:
; CHECK-NEXT: add
; CHECK-NEXT: store
; CHECK: exit:
; CHECK-NEXT: ret void
define void @sometimes_stored(i64 %n, i1 %c) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  br i1 %c, label %then, label %latch
then:
  %v = load i32, ptr @g
  %w = add i32 %v, 1
  store i32 %w, ptr @g
  br label %latch
latch:
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @private(
; CHECK: then:
; CHECK-NOT: store
; CHECK: exit:
; CHECK-NEXT: store
define void @private(i64 %n, i1 %c) {
entry:
  %slot = alloca i32
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  br i1 %c, label %then, label %latch
then:
  %v = load i32, ptr %slot
  %w = add i32 %v, 1
  store i32 %w, ptr %slot
  br label %latch
latch:
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @seen_on_unwind(
; CHECK: loop:
; CHECK: store
; CHECK: @may_throw
; CHECK: exit:
; CHECK-NEXT: ret void
define void @seen_on_unwind(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %v = load i32, ptr %p
  %w = add i32 %v, 1
  store i32 %w, ptr %p
  call void @may_throw()
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; UNCHANGED: @volatile
define void @volatile(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  store volatile i64 %i, ptr %p
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @seen_after_longjmp(
; CHECK: store
; CHECK-NEXT: @may_jump
declare void @may_jump() nounwind
define void @seen_after_longjmp(ptr noalias %p, i1 %c) {
entry:
  br label %loop
loop:
  %v = load i32, ptr %p
  %w = add i32 %v, 1
  store i32 %w, ptr %p
  call void @may_jump()
  br i1 %c, label %loop, label %exit
exit:
  ret void
}
