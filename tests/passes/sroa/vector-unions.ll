; RUN: -passes=sroa,instcombine -check-each
; PRECISE-OUTPUT:
target triple = "x86_64-unknown-linux-gnu"

; The slot takes the lanes of the scalar that is stored in it.
define <2 x i64> @set_word(<2 x i64> noundef %v, i32 noundef %x) {
  %slot = alloca <2 x i64>
  store <2 x i64> %v, ptr %slot
  %word = getelementptr i8, ptr %slot, i64 8
  store i32 %x, ptr %word
  %result = load <2 x i64>, ptr %slot
  ret <2 x i64> %result
}
;> define <2 x i64> @set_word(<2 x i64> noundef %v, i32 noundef %x) {
;>   %1 = bitcast <2 x i64> %v to <4 x i32>
;>   %2 = insertelement <4 x i32> %1, i32 %x, i64 2
;>   %3 = bitcast <4 x i32> %2 to <2 x i64>
;>   ret <2 x i64> %3
;> }

; Too wide for an integer, and partly copied into.
define <4 x i64> @pad(ptr %source) {
  %slot = alloca [32 x i8], align 32
  call void @llvm.memset.p0.i64(ptr %slot, i8 32, i64 32, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %slot, ptr %source, i64 16, i1 false)
  %result = load <4 x i64>, ptr %slot
  ret <4 x i64> %result
}
;> define <4 x i64> @pad(ptr %source) {
;>   %1 = load <2 x i64>, ptr %source, align 1
;>   %2 = shufflevector <2 x i64> %1, <2 x i64> poison, <4 x i32> <i32 0, i32 1, i32 poison, i32 poison>
;>   %3 = shufflevector <4 x i64> splat (i64 2314885530818453536), <4 x i64> %2, <4 x i32> <i32 4, i32 5, i32 2, i32 3>
;>   ret <4 x i64> %3
;> }

; No access covers all of the slot.
define <4 x float> @straddle(<4 x float> %low, <4 x float> %high) {
  %slot = alloca [8 x float], align 16
  store <4 x float> %low, ptr %slot
  %upper = getelementptr i8, ptr %slot, i64 16
  store <4 x float> %high, ptr %upper
  %middle = getelementptr i8, ptr %slot, i64 4
  %result = load <4 x float>, ptr %middle, align 4
  ret <4 x float> %result
}
;> define <4 x float> @straddle(<4 x float> %low, <4 x float> %high) {
;>   %1 = shufflevector <4 x float> %low, <4 x float> %high, <4 x i32> <i32 1, i32 2, i32 3, i32 4>
;>   ret <4 x float> %1
;> }
