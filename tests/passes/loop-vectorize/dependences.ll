; RUN: -passes=loop-vectorize
target triple = "x86_64-unknown-linux-gnu"

; The store is harmless unless it is 1 to 15 bytes above the load.
; CHECK-LABEL: @may_overlap(
; CHECK: vector.guards:
; CHECK: [[GAP:%[0-9]+]] = add i64 {{.*}}, -1
; CHECK-NEXT: icmp ult i64 [[GAP]], 15
; CHECK-NEXT: freeze
; CHECK: store <4 x i32>
define void @may_overlap(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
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

; CHECK-LABEL: @behind(
; CHECK-NOT: freeze i1
; CHECK: store <4 x i32>
define void @behind(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at
  %y = add i32 %x, 1
  %ahead = add nsw i64 %i, -1
  %to = getelementptr inbounds i32, ptr %a, i64 %ahead
  store i32 %y, ptr %to
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; UNCHANGED: @one_ahead
define void @one_ahead(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at
  %y = add i32 %x, 1
  %ahead = add nsw i64 %i, 1
  %to = getelementptr inbounds i32, ptr %a, i64 %ahead
  store i32 %y, ptr %to
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @two_ahead(
; CHECK: store <2 x i32>
define void @two_ahead(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at
  %y = add i32 %x, 1
  %ahead = add nsw i64 %i, 2
  %to = getelementptr inbounds i32, ptr %a, i64 %ahead
  store i32 %y, ptr %to
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @fixed_load(
; CHECK: freeze i1
; CHECK: vector.setup:
; CHECK: load i32, ptr %b
; CHECK: vector.body:
define void @fixed_load(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at
  %k = load i32, ptr %b
  %y = add i32 %x, %k
  %to = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 %y, ptr %to
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; UNCHANGED: @fixed_load_in_array
define void @fixed_load_in_array(ptr %a) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at
  %k = load i32, ptr %a
  %y = add i32 %x, %k
  %to = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 %y, ptr %to
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, 100
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; UNCHANGED: @unknown_bounds
define void @unknown_bounds(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x.at = getelementptr inbounds i64, ptr %a, i64 %i
  %x = load i64, ptr %x.at
  %y.at = getelementptr inbounds i64, ptr %b, i64 %x
  %y = load i64, ptr %y.at
  %to = getelementptr inbounds i64, ptr %a, i64 %i
  store i64 %y, ptr %to
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit, !llvm.loop !0
exit:
  ret void
}

; CHECK-LABEL: @relayed(
; CHECK: load <4 x i32>
; CHECK: vector.body:
; CHECK-NOT: load <
; CHECK: ret void
define void @relayed(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at
  %y = add i32 %x, 1
  %ahead = add nsw i64 %i, 4
  %y.to = getelementptr inbounds i32, ptr %a, i64 %ahead
  store i32 %y, ptr %y.to
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.vectorize.enable", i1 true}
