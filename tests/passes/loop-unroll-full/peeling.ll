; RUN: -passes=loop-unroll-full

; CHECK-LABEL: @first(
; CHECK: store i32 7
; CHECK: phi i64 {{.*}}[ 1,
; CHECK-NOT: select
; CHECK: store i32 9
define void @first(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %is = icmp eq i64 %i, 0
  %x = select i1 %is, i32 7, i32 9
  %x.to = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 %x, ptr %x.to
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @later(
; CHECK: store i32 9
; CHECK: phi
; CHECK: store i32 7
define void @later(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %is = icmp uge i64 %i, 1
  %x = select i1 %is, i32 7, i32 9
  %x.to = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 %x, ptr %x.to
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; UNCHANGED: @second
define void @second(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %is = icmp eq i64 %i, 1
  %x = select i1 %is, i32 7, i32 9
  %x.to = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 %x, ptr %x.to
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @first_two(
; CHECK: phi i64 {{.*}}[ 2,
; CHECK-NOT: select
; CHECK: store i32 9
define void @first_two(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %is = icmp ule i64 %i, 1
  %x = select i1 %is, i32 7, i32 9
  %x.to = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 %x, ptr %x.to
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; If `%start` is 0, `%before` starts from poison, and its later values are all below `%bound`.
; UNCHANGED: @starts_wrapped
define void @starts_wrapped(ptr %a, i64 %start, i64 %n) {
entry:
  %bound = add i64 %start, -1
  br label %loop
loop:
  %i = phi i64 [ %start, %entry ], [ %next, %loop ]
  %before = sub nuw i64 %i, 1
  %is = icmp ugt i64 %before, %bound
  %x = select i1 %is, i32 7, i32 9
  %x.to = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 %x, ptr %x.to
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @computed(
; CHECK: store i32 7
; CHECK: phi
; CHECK: store i32 9
define void @computed(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add nuw nsw i64 %i, 1
  %is = icmp eq i64 %next, 1
  %x = select i1 %is, i32 7, i32 9
  %x.to = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 %x, ptr %x.to
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; The loop has a count only once its step is the same each time.
; CHECK-LABEL: @settling(
; CHECK: loop:
; CHECK: add i64 %i, 2
define i64 @settling(i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %step = phi i64 [ 1, %entry ], [ 2, %loop ]
  %next = add i64 %i, %step
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i64 %next
}
