; RUN: -passes=loop-vectorize
target triple = "x86_64-unknown-linux-gnu"

; CHECK-LABEL: @adjacent(
; CHECK: icmp ult i64 {{.*}}, 8
; CHECK: vector.body:
; CHECK: load <4 x i32>
; CHECK: store <4 x i32>
; CHECK: load <4 x i32>
; CHECK: store <4 x i32>
; CHECK: scalar.resume:
; CHECK: store i32
define void @adjacent(ptr noalias %a, ptr noalias %b, i64 %n) {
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

; CHECK-LABEL: @whole(
; CHECK: store <4 x i32>
; CHECK-NOT: store i32
; CHECK: ret void
define void @whole(ptr noalias %a, ptr noalias %b) {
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
  %more = icmp ne i64 %next, 64
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @reversed(
; CHECK: getelementptr i8, ptr {{.*}}, i64 -12
; CHECK: <i32 3, i32 2, i32 1, i32 0>
define void @reversed(ptr noalias %a, ptr noalias %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %back = sub i64 %n, %i
  %x.at = getelementptr inbounds i32, ptr %a, i64 %back
  %x = load i32, ptr %x.at
  %to = getelementptr inbounds i32, ptr %b, i64 %i
  store i32 %x, ptr %to
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @pairs(
; CHECK: load <8 x float>
; CHECK: <i32 0, i32 2, i32 4, i32 6>
; CHECK: <i32 1, i32 3, i32 5, i32 7>
; CHECK: vector.unfinished:
define void @pairs(ptr noalias %a, ptr noalias %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %even = shl nuw nsw i64 %i, 1
  %odd = add nuw nsw i64 %even, 1
  %x.at = getelementptr inbounds float, ptr %a, i64 %even
  %x = load float, ptr %x.at
  %y.at = getelementptr inbounds float, ptr %a, i64 %odd
  %y = load float, ptr %y.at
  %z = fadd float %x, %y
  %to = getelementptr inbounds float, ptr %b, i64 %i
  store float %z, ptr %to
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; The last vector would read past the last element, so the original loop always has an iteration left.
; CHECK-LABEL: @every_other(
; CHECK: load <8 x float>
; CHECK-NOT: vector.unfinished
; CHECK: load float
define void @every_other(ptr noalias %a, ptr noalias %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %even = shl nuw nsw i64 %i, 1
  %x.at = getelementptr inbounds float, ptr %a, i64 %even
  %x = load float, ptr %x.at
  %z = fadd float %x, %x
  %to = getelementptr inbounds float, ptr %b, i64 %i
  store float %z, ptr %to
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @bytes(
; CHECK: add <16 x i16>
; CHECK-NEXT: lshr <16 x i16>
define void @bytes(ptr noalias %a, ptr noalias %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x.at = getelementptr inbounds i8, ptr %a, i64 %i
  %x = load i8, ptr %x.at
  %y.at = getelementptr inbounds i8, ptr %b, i64 %i
  %y = load i8, ptr %y.at
  %wx = zext i8 %x to i32
  %wy = zext i8 %y to i32
  %sum = add nuw nsw i32 %wx, %wy
  %half = lshr i32 %sum, 1
  %z = trunc i32 %half to i8
  %to = getelementptr inbounds i8, ptr %b, i64 %i
  store i8 %z, ptr %to
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @signed_bytes(
; CHECK: sdiv <{{.*}} x i8>
; CHECK-NEXT: sext <{{.*}} x i8>
define void @signed_bytes(ptr noalias %a, ptr noalias %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x.at = getelementptr inbounds i8, ptr %a, i64 %i
  %x = load i8, ptr %x.at
  %wide = sext i8 %x to i32
  %third = sdiv i32 %wide, 3
  %z = add i32 %third, 70000
  %to = getelementptr inbounds i32, ptr %b, i64 %i
  store i32 %z, ptr %to
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit, !llvm.loop !0
exit:
  ret void
}

; CHECK-LABEL: @previous(
; CHECK: <i32 3, i32 4, i32 5, i32 6>
define void @previous(ptr noalias %a, ptr noalias %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %last = phi i32 [ 0, %entry ], [ %x, %loop ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at
  %z = sub i32 %x, %last
  %to = getelementptr inbounds i32, ptr %b, i64 %i
  store i32 %z, ptr %to
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; UNCHANGED: @volatile
define void @volatile(ptr noalias %a, ptr noalias %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at
  %y = add i32 %x, 1
  %to = getelementptr inbounds i32, ptr %b, i64 %i
  store volatile i32 %y, ptr %to
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @all_downwards(
; CHECK-NOT: shufflevector
; CHECK: store <4 x i32>
define void @all_downwards(ptr noalias %a, ptr noalias %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %back = sub i64 %n, %i
  %x.at = getelementptr inbounds i32, ptr %a, i64 %back
  %x = load i32, ptr %x.at
  %y = add i32 %x, 1
  %y.to = getelementptr inbounds i32, ptr %b, i64 %back
  store i32 %y, ptr %y.to
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @short_key(
; CHECK: load <2 x i32>
; CHECK-NEXT: <i32 0, i32 1, i32 0, i32 1>
define void @short_key(ptr noalias %a, ptr noalias %key, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %turn = and i64 %i, 1
  %from = getelementptr i32, ptr %key, i64 %turn
  %x = load i32, ptr %from
  %to = getelementptr i32, ptr %a, i64 %i
  store i32 %x, ptr %to
  %next = add nuw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @long_key(
; CHECK: vector.body:
; CHECK: and i64 {{.*}}, 12
; CHECK: load <4 x i32>
define void @long_key(ptr noalias %a, ptr noalias %key, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %turn = and i64 %i, 15
  %from = getelementptr i32, ptr %key, i64 %turn
  %x = load i32, ptr %from
  %to = getelementptr i32, ptr %a, i64 %i
  store i32 %x, ptr %to
  %next = add nuw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @key_from_the_middle(
; CHECK-NOT: load <
; CHECK: ret void
define void @key_from_the_middle(ptr noalias %a, ptr noalias %key, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 1, %entry ], [ %next, %loop ]
  %turn = and i64 %i, 15
  %from = getelementptr i32, ptr %key, i64 %turn
  %x = load i32, ptr %from
  %to = getelementptr i32, ptr %a, i64 %i
  store i32 %x, ptr %to
  %next = add nuw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.vectorize.enable", i1 true}
