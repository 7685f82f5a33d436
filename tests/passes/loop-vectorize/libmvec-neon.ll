; RUN: -passes=loop-vectorize -vector-library=LIBMVEC
target triple = "aarch64-unknown-linux-gnu"

declare double @erf(double) nounwind willreturn memory(none)

; CHECK-LABEL: @error_function(
; CHECK: call aarch64_vector_pcs <2 x double> @_ZGVnN2v_erf(
; CHECK: declare aarch64_vector_pcs <2 x double> @_ZGVnN2v_erf(
define void @error_function(ptr noalias %a, double %scale, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds double, ptr %a, i64 %i
  %x = load double, ptr %at
  %y = call double @erf(double %x)
  store double %y, ptr %at
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
