; RUN: -passes=instcombine
; PRECISE-OUTPUT:
target triple = "x86_64-unknown-linux-gnu"

define <4 x i32> @shift(<4 x i32> %v) {
  %r = call <4 x i32> @llvm.x86.sse2.pslli.d(<4 x i32> %v, i32 7)
  ret <4 x i32> %r
}
;> define <4 x i32> @shift(<4 x i32> %v) {
;>   %r = shl <4 x i32> %v, splat (i32 7)
;>   ret <4 x i32> %r
;> }

define <8 x i16> @signs_only(<8 x i16> %v) {
  %r = call <8 x i16> @llvm.x86.sse2.psrai.w(<8 x i16> %v, i32 256)
  ret <8 x i16> %r
}
;> define <8 x i16> @signs_only(<8 x i16> %v) {
;>   %r = ashr <8 x i16> %v, splat (i16 15)
;>   ret <8 x i16> %r
;> }

; The count is all of the low 64 bits.
define <4 x i32> @all_shifted_out(<4 x i32> %v) {
  %r = call <4 x i32> @llvm.x86.sse2.psrl.d(<4 x i32> %v, <4 x i32> <i32 1, i32 1, i32 0, i32 0>)
  ret <4 x i32> %r
}
;> define <4 x i32> @all_shifted_out(<4 x i32> %v) {
;>   ret <4 x i32> zeroinitializer
;> }

; A large count gives zero, not poison.
define <4 x i32> @unknown_counts(<4 x i32> %v, <4 x i32> %counts) {
  %r = call <4 x i32> @llvm.x86.avx2.psllv.d(<4 x i32> %v, <4 x i32> %counts)
  ret <4 x i32> %r
}
;> unchanged

define i32 @either_matches(<16 x i8> %v) {
  %tab = icmp eq <16 x i8> %v, splat (i8 9)
  %space = icmp eq <16 x i8> %v, splat (i8 32)
  %tabs = sext <16 x i1> %tab to <16 x i8>
  %spaces = sext <16 x i1> %space to <16 x i8>
  %a = bitcast <16 x i8> %tabs to <2 x i64>
  %b = bitcast <16 x i8> %spaces to <2 x i64>
  %either = or <2 x i64> %a, %b
  %bytes = bitcast <2 x i64> %either to <16 x i8>
  %frozen = freeze <16 x i8> %bytes
  %r = call i32 @llvm.x86.sse2.pmovmskb.128(<16 x i8> %frozen)
  ret i32 %r
}
;> define i32 @either_matches(<16 x i8> %v) {
;>   %tab = icmp eq <16 x i8> %v, splat (i8 9)
;>   %space = icmp eq <16 x i8> %v, splat (i8 32)
;>   %1 = or <16 x i1> %tab, %space
;>   %2 = freeze <16 x i1> %1
;>   %3 = bitcast <16 x i1> %2 to i16
;>   %r = zext i16 %3 to i32
;>   ret i32 %r
;> }

define <16 x i8> @byte_shuffle(<16 x i8> %v) {
  %r = call <16 x i8> @llvm.x86.ssse3.pshuf.b.128(<16 x i8> %v, <16 x i8> <i8 1, i8 0, i8 -128, i8 18, i8 127, i8 -1, i8 6, i8 7, i8 8, i8 9, i8 10, i8 11, i8 12, i8 13, i8 14, i8 15>)
  ret <16 x i8> %r
}
;> define <16 x i8> @byte_shuffle(<16 x i8> %v) {
;>   %r = shufflevector <16 x i8> %v, <16 x i8> zeroinitializer, <16 x i32> <i32 1, i32 0, i32 18, i32 2, i32 15, i32 21, i32 6, i32 7, i32 8, i32 9, i32 10, i32 11, i32 12, i32 13, i32 14, i32 15>
;>   ret <16 x i8> %r
;> }

; Each index picks within its own half, by its second bit.
define <4 x double> @permute_halves(<4 x double> %v) {
  %r = call <4 x double> @llvm.x86.avx.vpermilvar.pd.256(<4 x double> %v, <4 x i64> <i64 2, i64 1, i64 3, i64 4>)
  ret <4 x double> %r
}
;> define <4 x double> @permute_halves(<4 x double> %v) {
;>   %r = shufflevector <4 x double> %v, <4 x double> poison, <4 x i32> <i32 1, i32 0, i32 3, i32 2>
;>   ret <4 x double> %r
;> }

define <4 x float> @blend(<4 x float> %v, <4 x float> %w) {
  %less = fcmp olt <4 x float> %v, %w
  %spread = sext <4 x i1> %less to <4 x i32>
  %mask = bitcast <4 x i32> %spread to <4 x float>
  %r = call <4 x float> @llvm.x86.sse41.blendvps(<4 x float> %v, <4 x float> %w, <4 x float> %mask)
  ret <4 x float> %r
}
;> define <4 x float> @blend(<4 x float> %v, <4 x float> %w) {
;>   %less = fcmp olt <4 x float> %v, %w
;>   %r = select <4 x i1> %less, <4 x float> %w, <4 x float> %v
;>   ret <4 x float> %r
;> }

; MMX keeps its eight bytes in one lane.
define <1 x i64> @mmx_byte_shuffle(<1 x i64> %v) {
  %r = call <1 x i64> @llvm.x86.ssse3.pshuf.b(<1 x i64> %v, <1 x i64> <i64 283686952306183>)
  ret <1 x i64> %r
}
;> unchanged
