; RUN: -passes=indvars,loop-deletion,instcombine
target datalayout = "e-i64:64-n8:16:32:64"
target triple = "x86_64-unknown-linux-gnu"

; CHECK-LABEL: @counter(
; CHECK-NOT: phi
; CHECK: ret i32
define i32 @counter(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %total, %loop ]
  %term = mul i32 %i, 3
  %total = add i32 %sum, %term
  %next = add i32 %i, 1
  %done = icmp eq i32 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret i32 %total
}

; CHECK-LABEL: @squares(
; CHECK: ret i32 216474736
define i32 @squares() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %total, %loop ]
  %term = mul i32 %i, %i
  %total = add i32 %sum, %term
  %next = add i32 %i, 1
  %done = icmp eq i32 %next, 100000
  br i1 %done, label %exit, label %loop
exit:
  ret i32 %total
}

; CHECK-LABEL: @cubes(
; CHECK: ret i32 -1687963392
define i32 @cubes() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %total, %loop ]
  %square = mul i32 %i, %i
  %term = mul i32 %square, %i
  %total = add i32 %sum, %term
  %next = add i32 %i, 1
  %done = icmp eq i32 %next, 100000
  br i1 %done, label %exit, label %loop
exit:
  ret i32 %total
}

; CHECK-LABEL: @doubling(
; CHECK: br i1 %done
define i32 @doubling(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %total, %loop ]
  %term = add i32 %sum, %i
  %total = add i32 %sum, %term
  %next = add i32 %i, 1
  %done = icmp eq i32 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret i32 %total
}
