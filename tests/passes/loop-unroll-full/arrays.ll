; RUN: -passes=loop-unroll-full -check-each

declare void @use(i32, i32, i32, i32)
@table = constant [3 x i32] [i32 5, i32 7, i32 11]

; Both ends are places in one global, so the count is known.
; CHECK-LABEL: @global(
; CHECK-NOT: phi
; CHECK: @use(i32 5,
; CHECK: @use(i32 7,
; CHECK: @use(i32 11,
define void @global(ptr %p) {
entry:
  br label %loop
loop:
  %at = phi ptr [ @table, %entry ], [ %next, %loop ]
  %x = load i32, ptr %at
  call void @use(i32 %x, i32 0, i32 %x, i32 %x)
  %next = getelementptr inbounds i8, ptr %at, i64 4
  %done = icmp eq ptr %next, getelementptr inbounds (i8, ptr @table, i64 12)
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; A loop over a small slot may be twice as large, since the slot can then be promoted.
; CHECK-LABEL: @slot(
; CHECK-NOT: phi
; CHECK: ret void
define void @slot(ptr %p) {
entry:
  %slot = alloca [4 x i32]
  store <4 x i32> <i32 1, i32 2, i32 3, i32 4>, ptr %slot
  %end = getelementptr inbounds i8, ptr %slot, i64 16
  br label %loop
loop:
  %at = phi ptr [ %slot, %entry ], [ %next, %loop ]
  %x = load i32, ptr %at
  call void @use(i32 %x, i32 0, i32 %x, i32 %x)
  call void @use(i32 %x, i32 1, i32 %x, i32 %x)
  call void @use(i32 %x, i32 2, i32 %x, i32 %x)
  call void @use(i32 %x, i32 3, i32 %x, i32 %x)
  call void @use(i32 %x, i32 4, i32 %x, i32 %x)
  call void @use(i32 %x, i32 5, i32 %x, i32 %x)
  call void @use(i32 %x, i32 6, i32 %x, i32 %x)
  call void @use(i32 %x, i32 7, i32 %x, i32 %x)
  call void @use(i32 %x, i32 8, i32 %x, i32 %x)
  call void @use(i32 %x, i32 9, i32 %x, i32 %x)
  %next = getelementptr inbounds i8, ptr %at, i64 4
  %done = icmp eq ptr %next, %end
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; UNCHANGED: @elsewhere
define void @elsewhere(ptr %p) {
entry:
  %end = getelementptr inbounds i8, ptr %p, i64 16
  br label %loop
loop:
  %at = phi ptr [ %p, %entry ], [ %next, %loop ]
  %x = load i32, ptr %at
  call void @use(i32 %x, i32 0, i32 %x, i32 %x)
  call void @use(i32 %x, i32 1, i32 %x, i32 %x)
  call void @use(i32 %x, i32 2, i32 %x, i32 %x)
  call void @use(i32 %x, i32 3, i32 %x, i32 %x)
  call void @use(i32 %x, i32 4, i32 %x, i32 %x)
  call void @use(i32 %x, i32 5, i32 %x, i32 %x)
  call void @use(i32 %x, i32 6, i32 %x, i32 %x)
  call void @use(i32 %x, i32 7, i32 %x, i32 %x)
  call void @use(i32 %x, i32 8, i32 %x, i32 %x)
  call void @use(i32 %x, i32 9, i32 %x, i32 %x)
  %next = getelementptr inbounds i8, ptr %at, i64 4
  %done = icmp eq ptr %next, %end
  br i1 %done, label %exit, label %loop
exit:
  ret void
}
