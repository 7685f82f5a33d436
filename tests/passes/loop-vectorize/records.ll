; RUN: -passes=loop-vectorize -mattr=avx2
target triple = "x86_64-unknown-linux-gnu"

; CHECK-LABEL: @alike(
; CHECK: [[ALL:%[0-9]+]] = load <8 x float>
; CHECK-NEXT: fmul <8 x float> [[ALL]], <float 2.000000e+00, float 3.000000e+00, float 2.0
; CHECK-NEXT: store <8 x float>
define void @alike(ptr noalias %a, ptr noalias %b, i64 %n) {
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
  %u = fmul float %x, 2.0
  %v = fmul float %y, 3.0
  %u.to = getelementptr inbounds float, ptr %b, i64 %even
  store float %u, ptr %u.to
  %v.to = getelementptr inbounds float, ptr %b, i64 %odd
  store float %v, ptr %v.to
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @unlike(
; CHECK: fsub <8 x float>
; CHECK-NEXT: <i32 0, i32 8, i32 1, i32 9,
; CHECK-NEXT: store <16 x float>
define void @unlike(ptr noalias %a, ptr noalias %b, i64 %n) {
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
  %u = fadd float %x, %y
  %v = fsub float %x, %y
  %u.to = getelementptr inbounds float, ptr %b, i64 %even
  store float %u, ptr %u.to
  %v.to = getelementptr inbounds float, ptr %b, i64 %odd
  store float %v, ptr %v.to
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; Each sum keeps its order.
; CHECK-LABEL: @channels(
; CHECK: phi <2 x float> [ <float 1.000000e+00, float 2.000000e+00>
; CHECK-NOT: reduce
; CHECK: extractelement <2 x float>
define float @channels(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %s = phi float [ 1.0, %entry ], [ %u, %loop ]
  %t = phi float [ 2.0, %entry ], [ %v, %loop ]
  %even = shl nuw nsw i64 %i, 1
  %odd = add nuw nsw i64 %even, 1
  %x.at = getelementptr inbounds float, ptr %a, i64 %even
  %x = load float, ptr %x.at
  %y.at = getelementptr inbounds float, ptr %a, i64 %odd
  %y = load float, ptr %y.at
  %u = fadd float %s, %x
  %v = fadd float %t, %y
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  %both = fadd float %u, %v
  ret float %both
}

; UNCHANGED: @unlike_channels
define float @unlike_channels(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %s = phi float [ 1.0, %entry ], [ %u, %loop ]
  %t = phi float [ 2.0, %entry ], [ %v, %loop ]
  %even = shl nuw nsw i64 %i, 1
  %odd = add nuw nsw i64 %even, 1
  %x.at = getelementptr inbounds float, ptr %a, i64 %even
  %x = load float, ptr %x.at
  %y.at = getelementptr inbounds float, ptr %a, i64 %odd
  %y = load float, ptr %y.at
  %u = fadd float %s, %x
  %v = fmul float %t, %y
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  %both = fadd float %u, %v
  ret float %both
}

; CHECK-LABEL: @big_endian(
; CHECK: bitcast <32 x i8> {{.*}} to <16 x i16>
; CHECK-NEXT: @llvm.bswap.v16i16
define void @big_endian(ptr noalias %a, ptr noalias %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %even = shl nuw nsw i64 %i, 1
  %odd = add nuw nsw i64 %even, 1
  %x.at = getelementptr inbounds i8, ptr %a, i64 %even
  %x = load i8, ptr %x.at
  %y.at = getelementptr inbounds i8, ptr %a, i64 %odd
  %y = load i8, ptr %y.at
  %high = zext i8 %x to i16
  %low = zext i8 %y to i16
  %up = shl i16 %high, 8
  %u = or i16 %up, %low
  %u.to = getelementptr inbounds i16, ptr %b, i64 %i
  store i16 %u, ptr %u.to
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
