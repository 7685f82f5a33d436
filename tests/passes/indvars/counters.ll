; RUN: -passes=indvars

target datalayout = "e-i64:64-n8:16:32:64"
target triple = "x86_64-unknown-linux-gnu"

; CHECK-LABEL: @widened(
; CHECK: %i.wide = phi i64
; CHECK-NOT: sext
; CHECK: ptr %p, i64 %i.wide
; CHECK: icmp slt i64 %next.wide
define void @widened(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %x = sext i32 %i to i64
  %at = getelementptr i32, ptr %p, i64 %x
  store i32 0, ptr %at
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; UNCHANGED: @may_wrap
define void @may_wrap(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %x = sext i32 %i to i64
  %at = getelementptr i32, ptr %p, i64 %x
  store i32 0, ptr %at
  %next = add i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @implied(
; CHECK: br i1 true, label %fine
define void @implied(ptr %p, i64 range(i64 1, 0) %a, i64 range(i64 1, 0) %len) {
entry:
  %n = call range(i64 1, 0) i64 @llvm.umin.i64(i64 %a, i64 %len)
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %fine ]
  %ok = icmp ult i64 %i, %len
  br i1 %ok, label %fine, label %exit
fine:
  %at = getelementptr inbounds i32, ptr %p, i64 %i
  store i32 0, ptr %at
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; UNCHANGED: @not_implied
define void @not_implied(ptr %p, i64 %n, i64 %len) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %fine ]
  %ok = icmp ult i64 %i, %len
  br i1 %ok, label %fine, label %exit
fine:
  %at = getelementptr inbounds i32, ptr %p, i64 %i
  store i32 0, ptr %at
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @predicted(
; CHECK: icmp ne i64 %len,
; CHECK: loop:
; CHECK-NOT: %ok
; CHECK: fine:
define void @predicted(ptr %p, i64 %n, i64 %len) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %fine ]
  %ok = icmp ult i64 %i, %len
  br i1 %ok, label %fine, label %exit
fine:
  %at = getelementptr inbounds i32, ptr %p, i64 %i
  %v = load i32, ptr %at
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @final(
; CHECK: ret i64 27
define i64 @final() {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %triple = mul i64 %i, 3
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, 10
  br i1 %more, label %loop, label %exit
exit:
  ret i64 %triple
}
