; RUN: -passes=loop-vectorize
target triple = "x86_64-unknown-linux-gnu"

declare float @f(float) nounwind willreturn memory(none)
declare float @g(float, float) nounwind willreturn memory(none)
declare float @writes(float) nounwind willreturn
declare <4 x float> @f4(<4 x float>)
declare <4 x float> @f4_masked(<4 x float>, <4 x i1>)
declare <4 x float> @g4(<4 x float>, float)
declare <4 x float> @_ZGVdN4v_f(<4 x float>)
declare <8 x float> @f8(<8 x float>)

; CHECK-LABEL: @plain(
; CHECK: call <4 x float> @f4(
define void @plain(ptr noalias %a, float %scale, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds float, ptr %a, i64 %i
  %x = load float, ptr %at
  %y = call float @f(float %x) "vector-function-abi-variant"="_ZGV_LLVM_N4v_f(f4)"
  store float %y, ptr %at
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @uniform(
; CHECK: call <4 x float> @g4(<4 x float> {{.*}}, float %scale)
define void @uniform(ptr noalias %a, float %scale, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds float, ptr %a, i64 %i
  %x = load float, ptr %at
  %y = call float @g(float %x, float %scale) "vector-function-abi-variant"="_ZGVbN4vu_g(g4)"
  store float %y, ptr %at
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @masked(
; CHECK: call <4 x float> @f4_masked(<4 x float> {{.*}}, <4 x i1> %
define void @masked(ptr noalias %a, float %scale, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %at = getelementptr inbounds float, ptr %a, i64 %i
  %x = load float, ptr %at
  %is_positive = fcmp ogt float %x, 0.0
  br i1 %is_positive, label %then, label %latch
then:
  %called = call float @f(float %x) "vector-function-abi-variant"="_ZGV_LLVM_N4v_f(f4),_ZGV_LLVM_M4v_f(f4_masked)"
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

; CHECK-LABEL: @all_lanes(
; CHECK: call <4 x float> @f4_masked(<4 x float> {{.*}}, <4 x i1> splat (i1 true))
define void @all_lanes(ptr noalias %a, float %scale, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds float, ptr %a, i64 %i
  %x = load float, ptr %at
  %y = call float @f(float %x) "vector-function-abi-variant"="_ZGV_LLVM_M4v_f(f4_masked)"
  store float %y, ptr %at
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; UNCHANGED: @not_uniform
define void @not_uniform(ptr noalias %a, float %scale, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds float, ptr %a, i64 %i
  %x = load float, ptr %at
  %y = call float @g(float %x, float %x) "vector-function-abi-variant"="_ZGVbN4vu_g(g4)"
  store float %y, ptr %at
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; UNCHANGED: @lacks_a_mask
define void @lacks_a_mask(ptr noalias %a, float %scale, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %at = getelementptr inbounds float, ptr %a, i64 %i
  %x = load float, ptr %at
  %is_positive = fcmp ogt float %x, 0.0
  br i1 %is_positive, label %then, label %latch
then:
  %called = call float @f(float %x) "vector-function-abi-variant"="_ZGV_LLVM_N4v_f(f4)"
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

; UNCHANGED: @lacks_avx2
define void @lacks_avx2(ptr noalias %a, float %scale, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds float, ptr %a, i64 %i
  %x = load float, ptr %at
  %y = call float @f(float %x) "vector-function-abi-variant"="_ZGV_LLVM_N4v_f(_ZGVdN4v_f),_ZGV_LLVM_N8v_f(f8)"
  store float %y, ptr %at
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; UNCHANGED: @malformed
define void @malformed(ptr noalias %a, float %scale, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds float, ptr %a, i64 %i
  %x = load float, ptr %at
  %y = call float @f(float %x) "vector-function-abi-variant"="_ZGVbN4v_f(missing),_ZGV,_ZGVbN2v_f(f4),_ZGVbN4vv_f(f4)"
  store float %y, ptr %at
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; UNCHANGED: @touches_memory
define void @touches_memory(ptr noalias %a, float %scale, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds float, ptr %a, i64 %i
  %x = load float, ptr %at
  %y = call float @writes(float %x) "vector-function-abi-variant"="_ZGV_LLVM_N4v_writes(f4)"
  store float %y, ptr %at
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; UNCHANGED: @no_library
define void @no_library(ptr noalias %a, float %scale, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds float, ptr %a, i64 %i
  %x = load float, ptr %at
  %y = call float @llvm.sin.f32(float %x)
  store float %y, ptr %at
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
