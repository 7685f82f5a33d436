; RUN: -passes=licm,loop-bound-split,loop-vectorize
target datalayout = "e-i64:64-n8:16:32:64"
target triple = "x86_64-unknown-linux-gnu"

; The data pointer is loaded only once the first iteration is known to get there.
; CHECK-LABEL: @bytes(
; CHECK: load i64
; CHECK: br i1
; CHECK: load ptr, ptr %v
; CHECK: store <16 x i8>
define void @bytes(ptr %v) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %body ]
  %length.at = getelementptr inbounds i8, ptr %v, i64 8
  %length = load i64, ptr %length.at
  %valid = icmp ult i64 %i, %length
  br i1 %valid, label %body, label %exit
body:
  %data = load ptr, ptr %v
  %at = getelementptr inbounds i8, ptr %data, i64 %i
  store i8 7, ptr %at
  %next = add nuw i64 %i, 1
  br label %loop
exit:
  ret void
}

; CHECK-LABEL: @volatile(
; CHECK-NOT: unrolled
; CHECK: ret void
define void @volatile(ptr %v) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %body ]
  %length.at = getelementptr inbounds i8, ptr %v, i64 8
  %length = load i64, ptr %length.at
  %valid = icmp ult i64 %i, %length
  br i1 %valid, label %body, label %exit
body:
  %data = load volatile ptr, ptr %v
  %at = getelementptr inbounds i8, ptr %data, i64 %i
  store i8 7, ptr %at
  %next = add nuw i64 %i, 1
  br label %loop
exit:
  ret void
}

; The first store may decide whether the data pointer is ever loaded.
; CHECK-LABEL: @store_first(
; CHECK-NOT: unrolled
; CHECK: ret void
define void @store_first(ptr %v, ptr %a) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %body ]
  %length.at = getelementptr inbounds i8, ptr %v, i64 8
  %to = getelementptr inbounds i8, ptr %a, i64 %i
  store i8 0, ptr %to
  %length = load i64, ptr %length.at
  %valid = icmp ult i64 %i, %length
  br i1 %valid, label %body, label %exit
body:
  %data = load ptr, ptr %v
  %at = getelementptr inbounds i8, ptr %data, i64 %i
  store i8 7, ptr %at
  %next = add nuw i64 %i, 1
  br label %loop
exit:
  ret void
}
