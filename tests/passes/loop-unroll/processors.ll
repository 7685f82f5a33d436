; RUN: -passes=loop-unroll

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

; CHECK-LABEL: @baseline(
; CHECK: loop.unrolled:
; CHECK: store i64
; CHECK: store i64
; CHECK-NOT: store i64
; CHECK: br i1
define void @baseline(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i64, ptr %p, i64 %i
  %a = load i64, ptr %at
  %b = mul i64 %a, %a
  %c = lshr i64 %b, 7
  %d = xor i64 %b, %c
  %e = mul i64 %d, %a
  %f = lshr i64 %e, 9
  %g = xor i64 %e, %f
  store i64 %g, ptr %at
  %next = add nuw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @with_avx2(
; CHECK: loop.unrolled:
; CHECK: store i64
; CHECK-NOT: br i1
; CHECK: store i64
; CHECK-NOT: br i1
; CHECK: store i64
; CHECK-NOT: br i1
; CHECK: store i64
define void @with_avx2(ptr %p, i64 %n) "target-cpu"="x86-64-v3" {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i64, ptr %p, i64 %i
  %a = load i64, ptr %at
  %b = mul i64 %a, %a
  %c = lshr i64 %b, 7
  %d = xor i64 %b, %c
  %e = mul i64 %d, %a
  %f = lshr i64 %e, 9
  %g = xor i64 %e, %f
  store i64 %g, ptr %at
  %next = add nuw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
