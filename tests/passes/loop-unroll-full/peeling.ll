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

; UNCHANGED: @first_two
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
