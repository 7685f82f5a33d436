; RUN: -passes=loop-vectorize
target triple = "x86_64-unknown-linux-gnu"

; CHECK-LABEL: @zen(
; CHECK: store <16 x i32>
define void @zen(ptr noalias %a, ptr noalias %b, i64 %n) "target-cpu"="znver5" {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %from = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %from
  %y = add i32 %x, 1
  %to = getelementptr inbounds i32, ptr %b, i64 %i
  store i32 %y, ptr %to
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @tuned_for_256(
; CHECK: store <8 x i32>
define void @tuned_for_256(ptr noalias %a, ptr noalias %b, i64 %n) "target-cpu"="x86-64-v4" {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %from = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %from
  %y = add i32 %x, 1
  %to = getelementptr inbounds i32, ptr %b, i64 %i
  store i32 %y, ptr %to
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @tuned_for_another(
; CHECK: store <16 x i32>
define void @tuned_for_another(ptr noalias %a, ptr noalias %b, i64 %n) "target-cpu"="x86-64-v4" "tune-cpu"="znver4" {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %from = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %from
  %y = add i32 %x, 1
  %to = getelementptr inbounds i32, ptr %b, i64 %i
  store i32 %y, ptr %to
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @asks_for_512(
; CHECK: store <16 x i32>
define void @asks_for_512(ptr noalias %a, ptr noalias %b, i64 %n) "target-cpu"="skylake-avx512" "prefer-vector-width"="512" {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %from = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %from
  %y = add i32 %x, 1
  %to = getelementptr inbounds i32, ptr %b, i64 %i
  store i32 %y, ptr %to
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @asks_for_128(
; CHECK: store <4 x i32>
define void @asks_for_128(ptr noalias %a, ptr noalias %b, i64 %n) "target-cpu"="haswell" "prefer-vector-width"="128" {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %from = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %from
  %y = add i32 %x, 1
  %to = getelementptr inbounds i32, ptr %b, i64 %i
  store i32 %y, ptr %to
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @masked_tail(
; CHECK: store <16 x i32>
; CHECK: [[ACTIVE:%.*]] = icmp ult <16 x i8> <i8 0, i8 1,
; CHECK: @llvm.masked.load.v16i32.p0({{.*}}, <16 x i1> [[ACTIVE]],
; CHECK: @llvm.masked.store.v16i32.p0({{.*}}, <16 x i1> [[ACTIVE]])
define void @masked_tail(ptr noalias %a, ptr noalias %b, i64 %n) #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %from = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %from
  %y = add i32 %x, 1
  %to = getelementptr inbounds i32, ptr %b, i64 %i
  store i32 %y, ptr %to
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @masked_sum(
; CHECK: @llvm.masked.load.v16i32.p0({{.*}}, <16 x i1> [[ACTIVE:%[0-9]+]],
; CHECK: select <16 x i1> [[ACTIVE]], <16 x i32>
define i32 @masked_sum(ptr %a, i64 %n) #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %y, %loop ]
  %from = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %from
  %y = add i32 %sum, %x
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %y
}

; The last value would come from a lane that has no iteration.
; CHECK-LABEL: @last_value(
; CHECK-NOT: masked
; CHECK: store <16 x i32>
; CHECK-NOT: masked
; CHECK: ret i32
define i32 @last_value(ptr noalias %a, ptr noalias %b, i64 %n) #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %last = phi i32 [ 0, %entry ], [ %y, %loop ]
  %from = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %from
  %y = add i32 %x, 1
  %to = getelementptr inbounds i32, ptr %b, i64 %i
  store i32 %y, ptr %to
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %y
}

; Such a lane would divide by poison.
; CHECK-LABEL: @division(
; CHECK-NOT: masked
; CHECK: store <16 x i32>
; CHECK-NOT: masked
; CHECK: ret void
define void @division(ptr noalias %a, ptr noalias %b, i64 %n) #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %from = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %from
  %y = udiv i32 1000, %x
  %to = getelementptr inbounds i32, ptr %b, i64 %i
  store i32 %y, ptr %to
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit, !llvm.loop !0
exit:
  ret void
}

; CHECK-LABEL: @in_place(
; CHECK-NOT: masked
; CHECK: store <16 x i32>
; CHECK-NOT: masked
; CHECK: ret void
define void @in_place(ptr %a, i64 %n) #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %from = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %from
  %y = add i32 %x, 1
  %to = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 %y, ptr %to
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @conditional_bytes(
; CHECK: @llvm.masked.store.v64i8
define void @conditional_bytes(ptr noalias %a, ptr noalias %b, i64 %n) #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %from = getelementptr inbounds i8, ptr %a, i64 %i
  %x = load i8, ptr %from
  %set = icmp ne i8 %x, 0
  br i1 %set, label %then, label %latch
then:
  %y = add i8 %x, 1
  %to = getelementptr inbounds i8, ptr %b, i64 %i
  store i8 %y, ptr %to
  br label %latch
latch:
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @conditional_index(
; CHECK: [[VALID:%.*]] = icmp sge <16 x i32>
; CHECK: @llvm.masked.gather.v16i32.v16p0({{.*}}, <16 x i1> [[VALID]],
define void @conditional_index(ptr noalias %a, ptr noalias %b, ptr %table, i64 %n) #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %from = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %from
  %valid = icmp sge i32 %x, 0
  br i1 %valid, label %then, label %latch
then:
  %index = zext nneg i32 %x to i64
  %at = getelementptr inbounds i32, ptr %table, i64 %index
  %found = load i32, ptr %at
  br label %latch
latch:
  %y = phi i32 [ %found, %then ], [ 0, %loop ]
  %to = getelementptr inbounds i32, ptr %b, i64 %i
  store i32 %y, ptr %to
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit, !llvm.loop !2
exit:
  ret void
}

attributes #0 = { "target-cpu"="znver5" }

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.vectorize.width", i32 16}
!2 = distinct !{!2, !1}
