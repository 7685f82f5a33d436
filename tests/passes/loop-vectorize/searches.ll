; RUN: -passes=loop-vectorize
target triple = "x86_64-unknown-linux-gnu"

; CHECK-LABEL: @whole_array(
; CHECK: icmp eq <4 x i32>
; CHECK: freeze <4 x i1>
; CHECK: @llvm.cttz.i4
define i64 @whole_array(ptr dereferenceable(1024) %a, i32 %wanted) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %at
  %found = icmp eq i32 %x, %wanted
  br i1 %found, label %exit, label %latch
latch:
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, 256
  br i1 %more, label %loop, label %exit
exit:
  %place = phi i64 [ %i, %loop ], [ -1, %latch ]
  ret i64 %place
}

; The array may end just after the element that is found.
; CHECK-LABEL: @shorter_array(
; CHECK-NOT: x i32>
; CHECK: ret i64
define i64 @shorter_array(ptr dereferenceable(512) %a, i32 %wanted) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %at
  %found = icmp eq i32 %x, %wanted
  br i1 %found, label %exit, label %latch
latch:
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, 256
  br i1 %more, label %loop, label %exit
exit:
  %place = phi i64 [ %i, %loop ], [ -1, %latch ]
  ret i64 %place
}

; CHECK-LABEL: @store(
; CHECK-NOT: x i32>
; CHECK: ret i64
define i64 @store(ptr dereferenceable(1024) %a, i32 %wanted) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %at
  %found = icmp eq i32 %x, %wanted
  br i1 %found, label %exit, label %latch
latch:
  store i32 0, ptr %at
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, 256
  br i1 %more, label %loop, label %exit
exit:
  %place = phi i64 [ %i, %loop ], [ -1, %latch ]
  ret i64 %place
}

; CHECK-LABEL: @sanitized(
; CHECK-NOT: x i32>
; CHECK: ret i64
define i64 @sanitized(ptr dereferenceable(1024) %a, i32 %wanted) sanitize_address {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %at
  %found = icmp eq i32 %x, %wanted
  br i1 %found, label %exit, label %latch
latch:
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, 256
  br i1 %more, label %loop, label %exit
exit:
  %place = phi i64 [ %i, %loop ], [ -1, %latch ]
  ret i64 %place
}
