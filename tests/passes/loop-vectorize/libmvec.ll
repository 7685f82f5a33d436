; RUN: -passes=loop-vectorize -vector-library=LIBMVEC
target triple = "x86_64-unknown-linux-gnu"

declare float @sinf(float) nounwind willreturn
declare double @pow(double, double) nounwind willreturn

; CHECK-LABEL: @intrinsic(
; CHECK: call <4 x float> @_ZGVbN4v_expf(<4 x float>
define void @intrinsic(ptr noalias %a, float %scale, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds float, ptr %a, i64 %i
  %x = load float, ptr %at
  %y = call float @llvm.exp.f32(float %x)
  store float %y, ptr %at
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @avx2(
; CHECK: call <4 x double> @_ZGVdN4vv_pow(<4 x double>
define void @avx2(ptr noalias %a, double %scale, i64 %n) "target-cpu"="haswell" {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds double, ptr %a, i64 %i
  %x = load double, ptr %at
  %y = call double @pow(double %x, double %scale) memory(none)
  store double %y, ptr %at
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @conditional(
; CHECK: freeze <4 x float>
; CHECK: call <4 x float> @_ZGVbN4v_sinf(
define void @conditional(ptr noalias %a, float %scale, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %at = getelementptr inbounds float, ptr %a, i64 %i
  %x = load float, ptr %at
  %is_positive = fcmp ogt float %x, 0.0
  br i1 %is_positive, label %then, label %latch
then:
  %called = call float @sinf(float %x) memory(none)
  br label %latch
latch:
  %y = phi float [ %called, %then ], [ %x, %loop ]
  store float %y, ptr %at
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @wider(
; CHECK: call <4 x float> @_ZGVbN4v_logf(
; CHECK: call <4 x float> @_ZGVbN4v_logf(
; CHECK: store <8 x float>
define void @wider(ptr noalias %a, float %scale, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds float, ptr %a, i64 %i
  %x = load float, ptr %at
  %y = call float @llvm.log.f32(float %x)
  store float %y, ptr %at
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit, !llvm.loop !0
exit:
  ret void
}

; CHECK-LABEL: @narrower(
; CHECK: <i32 0, i32 1, i32 0, i32 1>
; CHECK: call <4 x float> @_ZGVbN4v_logf(
; CHECK: store <2 x float>
define void @narrower(ptr noalias %a, float %scale, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds float, ptr %a, i64 %i
  %x = load float, ptr %at
  %y = call float @llvm.log.f32(float %x)
  store float %y, ptr %at
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit, !llvm.loop !2
exit:
  ret void
}

; UNCHANGED: @sets_errno
define void @sets_errno(ptr noalias %a, float %scale, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds float, ptr %a, i64 %i
  %x = load float, ptr %at
  %y = call float @sinf(float %x) memory(errnomem: write)
  store float %y, ptr %at
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; UNCHANGED: @no_builtin
define void @no_builtin(ptr noalias %a, float %scale, i64 %n) "no-builtin-sinf" {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds float, ptr %a, i64 %i
  %x = load float, ptr %at
  %y = call float @sinf(float %x) memory(none)
  store float %y, ptr %at
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.vectorize.width", i32 8}
!2 = distinct !{!2, !3}
!3 = !{!"llvm.loop.vectorize.width", i32 2}
