; RUN: -passes=loop-vectorize -check-each

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

; CHECK-LABEL: @pairs(
; CHECK: load <2 x i32>
; CHECK-NEXT: <4 x i32> <i32 0, i32 0, i32 1, i32 1>
define void @pairs(ptr noalias %table, ptr noalias %out, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %index = lshr i64 %i, 1
  %element = getelementptr inbounds i32, ptr %table, i64 %index
  %at = getelementptr inbounds i8, ptr %element, i64 40
  %x = load i32, ptr %at
  %to = getelementptr inbounds i32, ptr %out, i64 %i
  store i32 %x, ptr %to
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @words(
; CHECK: load <1 x i32>
; CHECK-NEXT: <4 x i32> zeroinitializer
define void @words(ptr noalias %table, ptr noalias %out, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %index = lshr i64 %i, 5
  %element = getelementptr inbounds i32, ptr %table, i64 %index
  %at = getelementptr inbounds i8, ptr %element, i64 40
  %x = load i32, ptr %at
  %to = getelementptr inbounds i32, ptr %out, i64 %i
  store i32 %x, ptr %to
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; A vector would start in the middle of a pair.
; UNCHANGED: @odd_start
define void @odd_start(ptr noalias %table, ptr noalias %out, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 1, %entry ], [ %next, %loop ]
  %index = lshr i64 %i, 1
  %element = getelementptr inbounds i32, ptr %table, i64 %index
  %at = getelementptr inbounds i8, ptr %element, i64 40
  %x = load i32, ptr %at
  %to = getelementptr inbounds i32, ptr %out, i64 %i
  store i32 %x, ptr %to
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
