; RUN: -passes=slp-vectorizer -verify-each
; PRECISE-OUTPUT:
target triple = "x86_64-unknown-linux-gnu"

declare i32 @may_throw()
declare i32 @personality(...)

; The result of an `invoke` is not there in its own block, so it is no lane of the sums beside it.
define void @beside_invoke(i32 %x, ptr %out) "target-features"="+avx2" personality ptr @personality {
entry:
  %a0 = add i32 %x, 1
  %a1 = add i32 %x, 2
  %a2 = add i32 %x, 3
  %a3 = add i32 %x, 4
  %a4 = add i32 %x, 5
  %a5 = add i32 %x, 6
  %a6 = add i32 %x, 7
  %a7 = invoke i32 @may_throw() to label %returned unwind label %thrown
returned:
  %out0 = getelementptr i32, ptr %out, i64 0
  store i32 %a0, ptr %out0
  %out1 = getelementptr i32, ptr %out, i64 1
  store i32 %a1, ptr %out1
  %out2 = getelementptr i32, ptr %out, i64 2
  store i32 %a2, ptr %out2
  %out3 = getelementptr i32, ptr %out, i64 3
  store i32 %a3, ptr %out3
  %out4 = getelementptr i32, ptr %out, i64 4
  store i32 %a4, ptr %out4
  %out5 = getelementptr i32, ptr %out, i64 5
  store i32 %a5, ptr %out5
  %out6 = getelementptr i32, ptr %out, i64 6
  store i32 %a6, ptr %out6
  %out7 = getelementptr i32, ptr %out, i64 7
  store i32 %a7, ptr %out7
  ret void
thrown:
  %exception = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %exception
}
;> define void @beside_invoke(i32 %x, ptr %out) "target-features"="+avx2" personality ptr @personality {
;> entry:
;>   %0 = insertelement <4 x i32> poison, i32 %x, i64 0
;>   %1 = shufflevector <4 x i32> %0, <4 x i32> poison, <4 x i32> zeroinitializer
;>   %2 = add <4 x i32> %1, <i32 1, i32 2, i32 3, i32 4>
;>   %a4 = add i32 %x, 5
;>   %a5 = add i32 %x, 6
;>   %a6 = add i32 %x, 7
;>   %a7 = invoke i32 @may_throw()
;>           to label %returned unwind label %thrown
;> returned:
;>   %out0 = getelementptr i32, ptr %out, i64 0
;>   store <4 x i32> %2, ptr %out0, align 4
;>   %out4 = getelementptr i32, ptr %out, i64 4
;>   store i32 %a4, ptr %out4, align 4
;>   %out5 = getelementptr i32, ptr %out, i64 5
;>   store i32 %a5, ptr %out5, align 4
;>   %out6 = getelementptr i32, ptr %out, i64 6
;>   store i32 %a6, ptr %out6, align 4
;>   %out7 = getelementptr i32, ptr %out, i64 7
;>   store i32 %a7, ptr %out7, align 4
;>   ret void
;> thrown:
;>   %exception = landingpad { ptr, i32 }
;>           cleanup
;>   resume { ptr, i32 } %exception
;> }

; The sum feeds a phi of its own tree, which gathers `%sum2`. So `%b0` stays, and needs `%a0` before its vector.
define i32 @gathered_link(ptr %p) "target-features"="+avx2" {
entry:
  br label %loop
loop:
  %s0 = phi i32 [ 0, %entry ], [ %r0, %loop ]
  %s1 = phi i32 [ 1, %entry ], [ %r1, %loop ]
  %s2 = phi i32 [ 2, %entry ], [ %r2, %loop ]
  %s3 = phi i32 [ 3, %entry ], [ %r3, %loop ]
  %count = phi i32 [ 0, %entry ], [ %next, %loop ]
  %t0 = xor i32 %s0, 5
  %u0 = sub i32 %t0, %s0
  %v0 = or i32 %u0, %t0
  %a0 = and i32 %v0, 1023
  %b0 = xor i32 %a0, 9
  %t1 = xor i32 %s1, 5
  %u1 = sub i32 %t1, %s1
  %v1 = or i32 %u1, %t1
  %a1 = and i32 %v1, 1023
  %b1 = xor i32 %a1, 9
  %t2 = xor i32 %s2, 5
  %u2 = sub i32 %t2, %s2
  %v2 = or i32 %u2, %t2
  %a2 = and i32 %v2, 1023
  %b2 = xor i32 %a2, 9
  %sum1 = add i32 %b0, %b1
  %sum2 = add i32 %sum1, %b2
  %k = load i32, ptr %p
  %t3 = xor i32 %s3, 5
  %u3 = sub i32 %t3, %s3
  %v3 = or i32 %u3, %t3
  %a3 = and i32 %v3, %k
  %b3 = xor i32 %a3, 9
  %r0 = add i32 %b0, 3
  %r1 = add i32 %b1, 3
  %r2 = add i32 %b2, 3
  %r3 = add i32 %b3, %sum2
  %next = add i32 %count, 1
  %done = icmp eq i32 %next, 20
  br i1 %done, label %exit, label %loop
exit:
  %result = sub i32 %r3, %a0
  ret i32 %result
}
;> unchanged

; `%early` needs `%f0` before the vector is there, and a second `freeze` of `%b0` might pick another value.
define i32 @freeze_needed_early(ptr noalias %in, ptr noalias %late, ptr noalias %out) {
  %in0 = getelementptr i32, ptr %in, i64 0
  %a0 = load i32, ptr %in0
  %b0 = add nsw i32 %a0, 1
  %f0 = freeze i32 %b0
  %early = mul i32 %f0, %f0
  %k = load i32, ptr %late
  %in1 = getelementptr i32, ptr %in, i64 1
  %a1 = load i32, ptr %in1
  %b1 = add nsw i32 %a1, 1
  %f1 = freeze i32 %b1
  %in2 = getelementptr i32, ptr %in, i64 2
  %a2 = load i32, ptr %in2
  %b2 = add nsw i32 %a2, 1
  %f2 = freeze i32 %b2
  %in3 = getelementptr i32, ptr %in, i64 3
  %a3 = load i32, ptr %in3
  %b3 = add nsw i32 %a3, %k
  %f3 = freeze i32 %b3
  %c0 = xor i32 %f0, 7
  %d0 = add i32 %c0, 9
  %out0 = getelementptr i32, ptr %out, i64 0
  store i32 %d0, ptr %out0
  %c1 = xor i32 %f1, 7
  %d1 = add i32 %c1, 9
  %out1 = getelementptr i32, ptr %out, i64 1
  store i32 %d1, ptr %out1
  %c2 = xor i32 %f2, 7
  %d2 = add i32 %c2, 9
  %out2 = getelementptr i32, ptr %out, i64 2
  store i32 %d2, ptr %out2
  %c3 = xor i32 %f3, 7
  %d3 = add i32 %c3, 9
  %out3 = getelementptr i32, ptr %out, i64 3
  store i32 %d3, ptr %out3
  ret i32 %early
}
;> define i32 @freeze_needed_early(ptr noalias %in, ptr noalias %late, ptr noalias %out) {
;>   %in0 = getelementptr i32, ptr %in, i64 0
;>   %a0 = load i32, ptr %in0, align 4
;>   %b0 = add nsw i32 %a0, 1
;>   %f0 = freeze i32 %b0
;>   %early = mul i32 %f0, %f0
;>   %k = load i32, ptr %late, align 4
;>   %in1 = getelementptr i32, ptr %in, i64 1
;>   %a1 = load i32, ptr %in1, align 4
;>   %b1 = add nsw i32 %a1, 1
;>   %f1 = freeze i32 %b1
;>   %in2 = getelementptr i32, ptr %in, i64 2
;>   %a2 = load i32, ptr %in2, align 4
;>   %b2 = add nsw i32 %a2, 1
;>   %f2 = freeze i32 %b2
;>   %in3 = getelementptr i32, ptr %in, i64 3
;>   %a3 = load i32, ptr %in3, align 4
;>   %b3 = add nsw i32 %a3, %k
;>   %f3 = freeze i32 %b3
;>   %1 = insertelement <4 x i32> poison, i32 %f0, i64 0
;>   %2 = insertelement <4 x i32> %1, i32 %f1, i64 1
;>   %3 = insertelement <4 x i32> %2, i32 %f2, i64 2
;>   %4 = insertelement <4 x i32> %3, i32 %f3, i64 3
;>   %5 = xor <4 x i32> %4, splat (i32 7)
;>   %6 = add <4 x i32> %5, splat (i32 9)
;>   %out0 = getelementptr i32, ptr %out, i64 0
;>   store <4 x i32> %6, ptr %out0, align 4
;>   ret i32 %early
;> }

; `%f1` is in both operands of the differences, and is frozen only once.
define void @freeze_in_two_bundles(ptr noalias %in, ptr noalias %out) {
  %in0 = getelementptr double, ptr %in, i64 0
  %a0 = load double, ptr %in0
  %f0 = freeze double %a0
  %in1 = getelementptr double, ptr %in, i64 1
  %a1 = load double, ptr %in1
  %f1 = freeze double %a1
  %in2 = getelementptr double, ptr %in, i64 2
  %a2 = load double, ptr %in2
  %f2 = freeze double %a2
  %d0 = fsub double %f0, %f1
  %q0 = fdiv double %d0, 3.0
  %out0 = getelementptr double, ptr %out, i64 0
  store double %q0, ptr %out0
  %d1 = fsub double %f1, %f2
  %q1 = fdiv double %d1, 3.0
  %out1 = getelementptr double, ptr %out, i64 1
  store double %q1, ptr %out1
  ret void
}
;> define void @freeze_in_two_bundles(ptr noalias %in, ptr noalias %out) {
;>   %in0 = getelementptr double, ptr %in, i64 0
;>   %1 = load <2 x double>, ptr %in0, align 8
;>   %2 = freeze <2 x double> %1
;>   %3 = extractelement <2 x double> %2, i64 1
;>   %in2 = getelementptr double, ptr %in, i64 2
;>   %a2 = load double, ptr %in2, align 8
;>   %f2 = freeze double %a2
;>   %4 = insertelement <2 x double> poison, double %3, i64 0
;>   %5 = insertelement <2 x double> %4, double %f2, i64 1
;>   %6 = fsub <2 x double> %2, %5
;>   %7 = fdiv <2 x double> %6, splat (double 3.000000e+00)
;>   %out0 = getelementptr double, ptr %out, i64 0
;>   store <2 x double> %7, ptr %out0, align 8
;>   ret void
;> }
