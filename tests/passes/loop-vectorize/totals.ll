; RUN: -passes=loop-vectorize
target triple = "x86_64-unknown-linux-gnu"

; CHECK-LABEL: @newlines(
; CHECK: zext <16 x i1> {{.*}} to <16 x i8>
; CHECK: @llvm.vector.reduce.add.v16i8
define i64 @newlines(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i64 [ 0, %entry ], [ %total, %loop ]
  %from = getelementptr inbounds i8, ptr %a, i64 %i
  %x = load i8, ptr %from
  %is = icmp eq i8 %x, 10
  %term = zext i1 %is to i64
  %total = add i64 %sum, %term
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i64 %total
}

; CHECK-LABEL: @newlines_by_popcnt(
; CHECK: bitcast <32 x i1> {{.*}} to i32
; CHECK: @llvm.ctpop.i32
define i64 @newlines_by_popcnt(ptr %a, i64 %n) "target-cpu"="x86-64-v3" {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i64 [ 0, %entry ], [ %total, %loop ]
  %from = getelementptr inbounds i8, ptr %a, i64 %i
  %x = load i8, ptr %from
  %is = icmp eq i8 %x, 10
  %term = zext i1 %is to i64
  %total = add i64 %sum, %term
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i64 %total
}

; CHECK-LABEL: @bytes(
; CHECK: zext <16 x i8> {{.*}} to <16 x i16>
; CHECK: @llvm.vector.reduce.add.v16i16
define i64 @bytes(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i64 [ 0, %entry ], [ %total, %loop ]
  %from = getelementptr inbounds i8, ptr %a, i64 %i
  %x = load i8, ptr %from
  %term = zext i8 %x to i64
  %total = add i64 %sum, %term
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i64 %total
}

; CHECK-LABEL: @signed_bytes(
; CHECK-NOT: reduce.add.v16i16
; CHECK: ret i64
define i64 @signed_bytes(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i64 [ 0, %entry ], [ %total, %loop ]
  %from = getelementptr inbounds i8, ptr %a, i64 %i
  %x = load i8, ptr %from
  %term = sext i8 %x to i64
  %total = add i64 %sum, %term
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i64 %total
}
