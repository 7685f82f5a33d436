; RUN: -passes=slp-vectorizer -check-each
; PRECISE-OUTPUT:
target triple = "x86_64-unknown-linux-gnu"

; The ninth term is added to the sum of the vector, and no order promises `nsw`.
define i32 @sum(ptr %a) {
  %a.0 = getelementptr inbounds i32, ptr %a, i64 0
  %a0 = load i32, ptr %a.0
  %a.1 = getelementptr inbounds i32, ptr %a, i64 1
  %a1 = load i32, ptr %a.1
  %a.2 = getelementptr inbounds i32, ptr %a, i64 2
  %a2 = load i32, ptr %a.2
  %a.3 = getelementptr inbounds i32, ptr %a, i64 3
  %a3 = load i32, ptr %a.3
  %a.4 = getelementptr inbounds i32, ptr %a, i64 4
  %a4 = load i32, ptr %a.4
  %a.5 = getelementptr inbounds i32, ptr %a, i64 5
  %a5 = load i32, ptr %a.5
  %a.6 = getelementptr inbounds i32, ptr %a, i64 6
  %a6 = load i32, ptr %a.6
  %a.7 = getelementptr inbounds i32, ptr %a, i64 7
  %a7 = load i32, ptr %a.7
  %a.8 = getelementptr inbounds i32, ptr %a, i64 8
  %a8 = load i32, ptr %a.8
  %r1 = add nsw i32 %a0, %a1
  %r2 = add nsw i32 %r1, %a2
  %r3 = add nsw i32 %r2, %a3
  %r4 = add nsw i32 %r3, %a4
  %r5 = add nsw i32 %r4, %a5
  %r6 = add nsw i32 %r5, %a6
  %r7 = add nsw i32 %r6, %a7
  %r8 = add nsw i32 %r7, %a8
  ret i32 %r8
}
;> define i32 @sum(ptr %a) {
;>   %a.0 = getelementptr inbounds i32, ptr %a, i64 0
;>   %1 = load <8 x i32>, ptr %a.0, align 4
;>   %a.8 = getelementptr inbounds i32, ptr %a, i64 8
;>   %a8 = load i32, ptr %a.8, align 4
;>   %2 = call i32 @llvm.vector.reduce.add.v8i32(<8 x i32> %1)
;>   %3 = add i32 %2, %a8
;>   ret i32 %3
;> }

; An extremum.
define i16 @greatest(ptr %a) {
  %a.0 = getelementptr inbounds i16, ptr %a, i64 0
  %a0 = load i16, ptr %a.0
  %a.1 = getelementptr inbounds i16, ptr %a, i64 1
  %a1 = load i16, ptr %a.1
  %a.2 = getelementptr inbounds i16, ptr %a, i64 2
  %a2 = load i16, ptr %a.2
  %a.3 = getelementptr inbounds i16, ptr %a, i64 3
  %a3 = load i16, ptr %a.3
  %a.4 = getelementptr inbounds i16, ptr %a, i64 4
  %a4 = load i16, ptr %a.4
  %a.5 = getelementptr inbounds i16, ptr %a, i64 5
  %a5 = load i16, ptr %a.5
  %a.6 = getelementptr inbounds i16, ptr %a, i64 6
  %a6 = load i16, ptr %a.6
  %a.7 = getelementptr inbounds i16, ptr %a, i64 7
  %a7 = load i16, ptr %a.7
  %r1 = call i16 @llvm.smax.i16(i16 %a0, i16 %a1)
  %r2 = call i16 @llvm.smax.i16(i16 %r1, i16 %a2)
  %r3 = call i16 @llvm.smax.i16(i16 %r2, i16 %a3)
  %r4 = call i16 @llvm.smax.i16(i16 %r3, i16 %a4)
  %r5 = call i16 @llvm.smax.i16(i16 %r4, i16 %a5)
  %r6 = call i16 @llvm.smax.i16(i16 %r5, i16 %a6)
  %r7 = call i16 @llvm.smax.i16(i16 %r6, i16 %a7)
  ret i16 %r7
}
;> define i16 @greatest(ptr %a) {
;>   %a.0 = getelementptr inbounds i16, ptr %a, i64 0
;>   %1 = load <8 x i16>, ptr %a.0, align 2
;>   %2 = call i16 @llvm.vector.reduce.smax.v8i16(<8 x i16> %1)
;>   ret i16 %2
;> }

; Floats may be reordered only with leave.
define float @fast(ptr %a) {
  %a.0 = getelementptr inbounds float, ptr %a, i64 0
  %a0 = load float, ptr %a.0
  %a.1 = getelementptr inbounds float, ptr %a, i64 1
  %a1 = load float, ptr %a.1
  %a.2 = getelementptr inbounds float, ptr %a, i64 2
  %a2 = load float, ptr %a.2
  %a.3 = getelementptr inbounds float, ptr %a, i64 3
  %a3 = load float, ptr %a.3
  %a.4 = getelementptr inbounds float, ptr %a, i64 4
  %a4 = load float, ptr %a.4
  %a.5 = getelementptr inbounds float, ptr %a, i64 5
  %a5 = load float, ptr %a.5
  %a.6 = getelementptr inbounds float, ptr %a, i64 6
  %a6 = load float, ptr %a.6
  %a.7 = getelementptr inbounds float, ptr %a, i64 7
  %a7 = load float, ptr %a.7
  %r1 = fadd reassoc nsz float %a0, %a1
  %r2 = fadd reassoc nsz float %r1, %a2
  %r3 = fadd reassoc nsz float %r2, %a3
  %r4 = fadd reassoc nsz float %r3, %a4
  %r5 = fadd reassoc nsz float %r4, %a5
  %r6 = fadd reassoc nsz float %r5, %a6
  %r7 = fadd reassoc nsz float %r6, %a7
  ret float %r7
}
;> define float @fast(ptr %a) {
;>   %a.0 = getelementptr inbounds float, ptr %a, i64 0
;>   %1 = load <8 x float>, ptr %a.0, align 4
;>   %2 = call reassoc nsz float @llvm.vector.reduce.fadd.v8f32(float 0.000000e+00, <8 x float> %1)
;>   ret float %2
;> }

; Without it, they are added in order.
define float @strict(ptr %a) {
  %a.0 = getelementptr inbounds float, ptr %a, i64 0
  %a0 = load float, ptr %a.0
  %a.1 = getelementptr inbounds float, ptr %a, i64 1
  %a1 = load float, ptr %a.1
  %a.2 = getelementptr inbounds float, ptr %a, i64 2
  %a2 = load float, ptr %a.2
  %a.3 = getelementptr inbounds float, ptr %a, i64 3
  %a3 = load float, ptr %a.3
  %r1 = fadd float %a0, %a1
  %r2 = fadd float %r1, %a2
  %r3 = fadd float %r2, %a3
  ret float %r3
}
;> unchanged

; A `select` ignores poison after the first false, so the lanes are frozen.
define i1 @all(ptr %a) {
  %a.0 = getelementptr inbounds float, ptr %a, i64 0
  %a0 = load float, ptr %a.0
  %t0 = fcmp olt float %a0, 1.0
  %a.1 = getelementptr inbounds float, ptr %a, i64 1
  %a1 = load float, ptr %a.1
  %t1 = fcmp olt float %a1, 1.0
  %r1 = select i1 %t0, i1 %t1, i1 false
  %a.2 = getelementptr inbounds float, ptr %a, i64 2
  %a2 = load float, ptr %a.2
  %t2 = fcmp olt float %a2, 1.0
  %r2 = select i1 %r1, i1 %t2, i1 false
  %a.3 = getelementptr inbounds float, ptr %a, i64 3
  %a3 = load float, ptr %a.3
  %t3 = fcmp olt float %a3, 1.0
  %r3 = select i1 %r2, i1 %t3, i1 false
  ret i1 %r3
}
;> define i1 @all(ptr %a) {
;>   %a.0 = getelementptr inbounds float, ptr %a, i64 0
;>   %1 = load <4 x float>, ptr %a.0, align 4
;>   %2 = fcmp olt <4 x float> %1, splat (float 1.000000e+00)
;>   %3 = freeze <4 x i1> %2
;>   %4 = call i1 @llvm.vector.reduce.and.v4i1(<4 x i1> %3)
;>   ret i1 %4
;> }
;> declare i32 @llvm.vector.reduce.add.v8i32(<8 x i32>) nocallback nofree nosync nounwind speculatable willreturn memory(none)
;> declare i16 @llvm.vector.reduce.smax.v8i16(<8 x i16>) nocallback nofree nosync nounwind speculatable willreturn memory(none)
;> declare float @llvm.vector.reduce.fadd.v8f32(float, <8 x float>) nocallback nofree nosync nounwind speculatable willreturn memory(none)
;> declare i1 @llvm.vector.reduce.and.v4i1(<4 x i1>) nocallback nofree nosync nounwind speculatable willreturn memory(none)
