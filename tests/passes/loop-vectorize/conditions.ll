; RUN: -passes=loop-vectorize -mattr=avx2
target triple = "x86_64-unknown-linux-gnu"

; CHECK-LABEL: @store(
; CHECK: @llvm.masked.store.v8i32.p0({{.*}}, ptr align 4
define void @store(ptr noalias %a, ptr noalias %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %join ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at
  %is = icmp sgt i32 %x, 0
  br i1 %is, label %then, label %join
then:
  %to = getelementptr inbounds i32, ptr %b, i64 %i
  store i32 %x, ptr %to
  br label %join
join:
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @load(
; CHECK: @llvm.masked.load.v8i32.p0(ptr align 4
define void @load(ptr noalias %a, ptr noalias %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %join ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at
  %is = icmp sgt i32 %x, 0
  br i1 %is, label %then, label %join
then:
  %y.at = getelementptr inbounds i32, ptr %b, i64 %i
  %y = load i32, ptr %y.at
  br label %join
join:
  %z = phi i32 [ %y, %then ], [ 0, %loop ]
  store i32 %z, ptr %x.at
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @load_inside_object(
; CHECK-NOT: masked
; CHECK: store <8 x i32>
define void @load_inside_object(ptr noalias %a, ptr dereferenceable(256) %b) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %join ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at
  %is = icmp sgt i32 %x, 0
  br i1 %is, label %then, label %join
then:
  %y.at = getelementptr inbounds i32, ptr %b, i64 %i
  %y = load i32, ptr %y.at
  br label %join
join:
  %z = phi i32 [ %y, %then ], [ 0, %loop ]
  store i32 %z, ptr %x.at
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, 64
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @division(
; CHECK: [[BY:%[0-9]+]] = select <8 x i1> {{.*}} splat (i32 1)
; CHECK-NEXT: sdiv <8 x i32> splat (i32 100), [[BY]]
define void @division(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %join ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at
  %is = icmp sgt i32 %x, 0
  br i1 %is, label %then, label %join
then:
  %y = sdiv i32 100, %x
  br label %join
join:
  %z = phi i32 [ %y, %then ], [ 0, %loop ]
  store i32 %z, ptr %x.at
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit, !llvm.loop !0
exit:
  ret void
}

; The original loop is skipped only if the vector loops have done all that its latch allows.
; CHECK-LABEL: @counted_exit(
; CHECK: [[TOTAL:%[0-9]+]] = add i64 [[BACKEDGES:%[0-9]+]], 1
; CHECK-NEXT: @llvm.umin.i64(i64 {{%[0-9]+}}, i64 [[TOTAL]])
; CHECK: store <8 x i32>
; CHECK: [[AGAIN:%[0-9]+]] = add i64 [[BACKEDGES]], 1
; CHECK-NEXT: [[DONE:%[0-9]+]] = icmp eq i64 {{%[0-9]+}}, [[AGAIN]]
; CHECK-NEXT: br i1 [[DONE]], label %exit{{.*}}, label %vector.unfinished
; CHECK: store i32
define void @counted_exit(ptr noalias %a, ptr noalias %b, i64 %length, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %join ]
  %is = icmp ult i64 %i, %length
  br i1 %is, label %join, label %exit
join:
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at
  %y = add i32 %x, 1
  %to = getelementptr inbounds i32, ptr %b, i64 %i
  store i32 %y, ptr %to
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; UNCHANGED: @uncounted_exit
define void @uncounted_exit(ptr noalias %a, ptr noalias %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %join ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at
  %is = icmp sgt i32 %x, 0
  br i1 %is, label %join, label %exit
join:
  %to = getelementptr inbounds i32, ptr %b, i64 %i
  store i32 %x, ptr %to
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @store_in_each_arm(
; CHECK-NOT: masked
; CHECK: select <8 x i1>
; CHECK-NEXT: store <8 x i32>
define void @store_in_each_arm(ptr noalias %a, ptr noalias %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %join ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at
  %is = icmp sgt i32 %x, 0
  br i1 %is, label %then, label %else
then:
  %x.to = getelementptr inbounds i32, ptr %b, i64 %i
  store i32 %x, ptr %x.to
  br label %join
else:
  %y = mul i32 %x, 3
  %y.to = getelementptr inbounds i32, ptr %b, i64 %i
  store i32 %y, ptr %y.to
  br label %join
join:
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @first_least(
; CHECK: @llvm.vector.reduce.umin
define i64 @first_least(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %old = phi i32 [ 0, %entry ], [ %new, %loop ]
  %where = phi i64 [ -1, %entry ], [ %found, %loop ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at
  %is = icmp slt i32 %x, %old
  %new = call i32 @llvm.smin.i32(i32 %old, i32 %x)
  %found = select i1 %is, i64 %i, i64 %where
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i64 %found
}

; CHECK-LABEL: @last_least(
; CHECK: @llvm.vector.reduce.umax
define i64 @last_least(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %old = phi i32 [ 0, %entry ], [ %new, %loop ]
  %where = phi i64 [ -1, %entry ], [ %found, %loop ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at
  %is = icmp sle i32 %x, %old
  %new = call i32 @llvm.smin.i32(i32 %old, i32 %x)
  %found = select i1 %is, i64 %i, i64 %where
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i64 %found
}

; UNCHANGED: @not_the_least
define i64 @not_the_least(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %old = phi i32 [ 0, %entry ], [ %new, %loop ]
  %where = phi i64 [ -1, %entry ], [ %found, %loop ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at
  %is = icmp sgt i32 %x, %old
  %new = call i32 @llvm.smin.i32(i32 %old, i32 %x)
  %found = select i1 %is, i64 %i, i64 %where
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i64 %found
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.vectorize.width", i32 8}
