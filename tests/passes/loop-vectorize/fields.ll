; RUN: -passes=loop-vectorize -check-each

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

; CHECK-LABEL: @indexed_field(
; CHECK: vector.body:
; CHECK: [[RECORD:%[a-z0-9.]+]] = getelementptr inbounds { i32, i32 }, ptr %table
; CHECK-NEXT: [[FIELD:%[0-9]+]] = getelementptr i8, ptr [[RECORD]], i64 4
; CHECK-NEXT: load i32, ptr [[FIELD]]
define void @indexed_field(ptr noalias %table, ptr noalias %keys, ptr noalias %out, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %key.at = getelementptr inbounds i8, ptr %keys, i64 %i
  %key = load i8, ptr %key.at
  %index = zext i8 %key to i64
  %record = getelementptr inbounds { i32, i32 }, ptr %table, i64 %index
  %field = getelementptr inbounds i8, ptr %record, i64 4
  %x = load i32, ptr %field
  %to = getelementptr inbounds i32, ptr %out, i64 %i
  store i32 %x, ptr %to
  %next = add nuw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit, !llvm.loop !0
exit:
  ret void
}

; CHECK-LABEL: @conditional_field(
; CHECK: [[RECORDS:%[0-9]+]] = getelementptr { i32, i32 }, ptr %table, <4 x i64>
; CHECK-NEXT: [[FIELDS:%[0-9]+]] = getelementptr i8, <4 x ptr> [[RECORDS]], i64 4
; CHECK-NEXT: @llvm.masked.gather{{.*}} [[FIELDS]],
define void @conditional_field(ptr noalias %table, ptr noalias %keys, ptr noalias %out, i64 %n) "target-cpu"="x86-64-v4" {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %join ]
  %key.at = getelementptr inbounds i64, ptr %keys, i64 %i
  %index = load i64, ptr %key.at
  %fits = icmp ult i64 %index, 100
  br i1 %fits, label %inside, label %join
inside:
  %record = getelementptr inbounds { i32, i32 }, ptr %table, i64 %index
  %field = getelementptr inbounds i8, ptr %record, i64 4
  %x = load i32, ptr %field
  br label %join
join:
  %y = phi i32 [ %x, %inside ], [ 0, %loop ]
  %to = getelementptr inbounds i32, ptr %out, i64 %i
  store i32 %y, ptr %to
  %next = add nuw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit, !llvm.loop !2
exit:
  ret void
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.vectorize.width", i32 4}
!2 = distinct !{!2, !1}
