; RUN: -passes=slp-vectorizer -check-each
; PRECISE-OUTPUT:
target triple = "x86_64-unknown-linux-gnu"

; Two running sums keep their order, each in its lane.
define double @sums(ptr %first) {
entry:
  br label %loop
loop:
  %node = phi ptr [ %first, %entry ], [ %next, %loop ]
  %s0 = phi double [ 0.0, %entry ], [ %r0, %loop ]
  %s1 = phi double [ 0.0, %entry ], [ %r1, %loop ]
  %a = getelementptr i8, ptr %node, i64 8
  %a.0 = getelementptr inbounds double, ptr %a, i64 0
  %a0 = load double, ptr %a.0
  %r0 = fadd double %s0, %a0
  %a.1 = getelementptr inbounds double, ptr %a, i64 1
  %a1 = load double, ptr %a.1
  %r1 = fadd double %s1, %a1
  %next = load ptr, ptr %node
  %done = icmp eq ptr %next, null
  br i1 %done, label %exit, label %loop
exit:
  %both = call double asm "", "=x,x,x"(double %r0, double %r1)
  ret double %both
}
;> define double @sums(ptr %first) {
;> entry:
;>   br label %loop
;> loop:
;>   %node = phi ptr [ %first, %entry ], [ %next, %loop ]
;>   %0 = phi <2 x double> [ zeroinitializer, %entry ], [ %2, %loop ]
;>   %a = getelementptr i8, ptr %node, i64 8
;>   %a.0 = getelementptr inbounds double, ptr %a, i64 0
;>   %1 = load <2 x double>, ptr %a.0, align 8
;>   %2 = fadd <2 x double> %0, %1
;>   %3 = extractelement <2 x double> %2, i64 0
;>   %4 = extractelement <2 x double> %2, i64 1
;>   %next = load ptr, ptr %node, align 8
;>   %done = icmp eq ptr %next, null
;>   br i1 %done, label %exit, label %loop
;> exit:
;>   %both = call double asm "", "=x,x,x"(double %3, double %4)
;>   ret double %both
;> }

; Lanes that are extracted and inserted again never leave the vectors.
define <2 x float> @built(<2 x float> %a, <2 x float> %b) {
  %a0 = extractelement <2 x float> %a, i64 0
  %b0 = extractelement <2 x float> %b, i64 0
  %r0 = fmul float %a0, %b0
  %v0 = insertelement <2 x float> poison, float %r0, i64 0
  %a1 = extractelement <2 x float> %a, i64 1
  %b1 = extractelement <2 x float> %b, i64 1
  %r1 = fmul float %a1, %b1
  %v1 = insertelement <2 x float> %v0, float %r1, i64 1
  ret <2 x float> %v1
}
;> define <2 x float> @built(<2 x float> %a, <2 x float> %b) {
;>   %1 = fmul <2 x float> %a, %b
;>   ret <2 x float> %1
;> }

; Four floats are returned as two pairs.
define { <2 x float>, <2 x float> } @pairs(ptr %a) {
  %a.0 = getelementptr inbounds float, ptr %a, i64 0
  %a0 = load float, ptr %a.0
  %r0 = fmul float %a0, 3.0
  %v0 = insertelement <2 x float> poison, float %r0, i64 0
  %a.1 = getelementptr inbounds float, ptr %a, i64 1
  %a1 = load float, ptr %a.1
  %r1 = fmul float %a1, 3.0
  %v1 = insertelement <2 x float> %v0, float %r1, i64 1
  %a.2 = getelementptr inbounds float, ptr %a, i64 2
  %a2 = load float, ptr %a.2
  %r2 = fmul float %a2, 3.0
  %v2 = insertelement <2 x float> poison, float %r2, i64 0
  %a.3 = getelementptr inbounds float, ptr %a, i64 3
  %a3 = load float, ptr %a.3
  %r3 = fmul float %a3, 3.0
  %v3 = insertelement <2 x float> %v2, float %r3, i64 1
  %low = insertvalue { <2 x float>, <2 x float> } poison, <2 x float> %v1, 0
  %both = insertvalue { <2 x float>, <2 x float> } %low, <2 x float> %v3, 1
  ret { <2 x float>, <2 x float> } %both
}
;> define { <2 x float>, <2 x float> } @pairs(ptr %a) {
;>   %a.0 = getelementptr inbounds float, ptr %a, i64 0
;>   %1 = load <4 x float>, ptr %a.0, align 4
;>   %2 = fmul <4 x float> %1, splat (float 3.000000e+00)
;>   %3 = shufflevector <4 x float> %2, <4 x float> poison, <2 x i32> <i32 0, i32 1>
;>   %4 = insertvalue { <2 x float>, <2 x float> } poison, <2 x float> %3, 0
;>   %5 = shufflevector <4 x float> %2, <4 x float> poison, <2 x i32> <i32 2, i32 3>
;>   %6 = insertvalue { <2 x float>, <2 x float> } %4, <2 x float> %5, 1
;>   ret { <2 x float>, <2 x float> } %6
;> }

; Each lane is rotated into the next. The scalar chains run side by side, and that of a vector would be longer.
define void @rounds(ptr %out) {
entry:
  br label %loop
loop:
  %s0 = phi i32 [ 0, %entry ], [ %r1, %loop ]
  %s1 = phi i32 [ 1, %entry ], [ %r2, %loop ]
  %s2 = phi i32 [ 2, %entry ], [ %r3, %loop ]
  %s3 = phi i32 [ 3, %entry ], [ %r0, %loop ]
  %count = phi i32 [ 0, %entry ], [ %next, %loop ]
  %t0 = add i32 %s0, 77
  %r0 = call i32 @llvm.fshl.i32(i32 %t0, i32 %t0, i32 7)
  %t1 = add i32 %s1, 77
  %r1 = call i32 @llvm.fshl.i32(i32 %t1, i32 %t1, i32 7)
  %t2 = add i32 %s2, 77
  %r2 = call i32 @llvm.fshl.i32(i32 %t2, i32 %t2, i32 7)
  %t3 = add i32 %s3, 77
  %r3 = call i32 @llvm.fshl.i32(i32 %t3, i32 %t3, i32 7)
  %next = add i32 %count, 1
  %done = icmp eq i32 %next, 20
  br i1 %done, label %exit, label %loop
exit:
  %out0 = getelementptr i32, ptr %out, i64 0
  store i32 %r0, ptr %out0
  %out1 = getelementptr i32, ptr %out, i64 1
  store i32 %r1, ptr %out1
  %out2 = getelementptr i32, ptr %out, i64 2
  store i32 %r2, ptr %out2
  %out3 = getelementptr i32, ptr %out, i64 3
  store i32 %r3, ptr %out3
  ret void
}
;> unchanged
