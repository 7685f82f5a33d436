; RUN: -passes=instcombine -check-each
; PRECISE-OUTPUT:
target datalayout = "e-n8:16:32:64"

define <4 x i32> @splat(i32 %x) {
  %a = insertelement <4 x i32> poison, i32 %x, i32 0
  %b = insertelement <4 x i32> %a, i32 %x, i32 1
  %c = insertelement <4 x i32> %b, i32 %x, i32 2
  %d = insertelement <4 x i32> %c, i32 %x, i32 3
  ret <4 x i32> %d
}
;> define <4 x i32> @splat(i32 %x) {
;>   %1 = insertelement <4 x i32> poison, i32 %x, i64 0
;>   %d = shufflevector <4 x i32> %1, <4 x i32> poison, <4 x i32> zeroinitializer
;>   ret <4 x i32> %d
;> }

define <4 x float> @moved_lanes(<4 x float> %v, <4 x float> %w) {
  %x = extractelement <4 x float> %w, i32 3
  %y = extractelement <4 x float> %w, i32 0
  %a = insertelement <4 x float> %v, float %x, i32 0
  %b = insertelement <4 x float> %a, float %y, i32 2
  ret <4 x float> %b
}
;> define <4 x float> @moved_lanes(<4 x float> %v, <4 x float> %w) {
;>   %b = shufflevector <4 x float> %w, <4 x float> %v, <4 x i32> <i32 3, i32 5, i32 0, i32 7>
;>   ret <4 x float> %b
;> }

define <2 x i32> @overwritten(<2 x i32> %v, i32 %x, i32 %y) {
  %a = insertelement <2 x i32> %v, i32 %x, i32 0
  %b = insertelement <2 x i32> %a, i32 %y, i32 1
  ret <2 x i32> %b
}
;> define <2 x i32> @overwritten(<2 x i32> %v, i32 %x, i32 %y) {
;>   %1 = insertelement <2 x i32> poison, i32 %x, i64 0
;>   %b = insertelement <2 x i32> %1, i32 %y, i32 1
;>   ret <2 x i32> %b
;> }

define float @one_lane(<4 x float> %v, float %x) {
  %a = insertelement <4 x float> %v, float %x, i32 1
  %b = fmul nnan <4 x float> %a, <float 1.0, float 3.0, float 5.0, float 7.0>
  %c = shufflevector <4 x float> %b, <4 x float> poison, <2 x i32> <i32 1, i32 0>
  %d = extractelement <2 x float> %c, i32 0
  ret float %d
}
;> define float @one_lane(<4 x float> %v, float %x) {
;>   %d = fmul nnan float %x, 3.000000e+00
;>   ret float %d
;> }

; The two reversals meet, and cancel.
define <4 x i32> @reversed_twice(<4 x i32> %v, <4 x i32> %w) {
  %a = shufflevector <4 x i32> %v, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %b = shufflevector <4 x i32> %w, <4 x i32> %w, <4 x i32> <i32 7, i32 2, i32 1, i32 0>
  %sum = add <4 x i32> %a, %b
  %c = shufflevector <4 x i32> %sum, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  ret <4 x i32> %c
}
;> define <4 x i32> @reversed_twice(<4 x i32> %v, <4 x i32> %w) {
;>   %1 = add <4 x i32> %v, %w
;>   ret <4 x i32> %1
;> }

; A lane that the shuffles leave out may be zero.
define <2 x i32> @division(<2 x i32> %v, <2 x i32> %w) {
  %a = shufflevector <2 x i32> %v, <2 x i32> poison, <2 x i32> <i32 1, i32 1>
  %b = shufflevector <2 x i32> %w, <2 x i32> poison, <2 x i32> <i32 1, i32 1>
  %quotient = udiv <2 x i32> %a, %b
  ret <2 x i32> %quotient
}
;> unchanged

define <2 x i64> @masked_merge(<4 x i1> %condition, <2 x i64> %v, <2 x i64> %w) {
  %spread = sext <4 x i1> %condition to <4 x i32>
  %mask = bitcast <4 x i32> %spread to <2 x i64>
  %inverse = xor <2 x i64> %mask, splat (i64 -1)
  %a = and <2 x i64> %mask, %v
  %b = and <2 x i64> %w, %inverse
  %merged = or <2 x i64> %a, %b
  ret <2 x i64> %merged
}
;> define <2 x i64> @masked_merge(<4 x i1> %condition, <2 x i64> %v, <2 x i64> %w) {
;>   %1 = bitcast <2 x i64> %v to <4 x i32>
;>   %2 = bitcast <2 x i64> %w to <4 x i32>
;>   %3 = select <4 x i1> %condition, <4 x i32> %1, <4 x i32> %2
;>   %merged = bitcast <4 x i32> %3 to <2 x i64>
;>   ret <2 x i64> %merged
;> }

define i32 @shifted_out(<2 x i64> %v) {
  %whole = bitcast <2 x i64> %v to i128
  %high = lshr i128 %whole, 96
  %lane = trunc i128 %high to i32
  ret i32 %lane
}
;> define i32 @shifted_out(<2 x i64> %v) {
;>   %1 = bitcast <2 x i64> %v to <4 x i32>
;>   %lane = extractelement <4 x i32> %1, i64 3
;>   ret i32 %lane
;> }

; In lanes of the mask, one poison byte would spoil seven others.
define <128 x i8> @masked_merge_of_many_lanes(<16 x i1> %condition, <128 x i8> %v, <128 x i8> %w) {
  %spread = sext <16 x i1> %condition to <16 x i64>
  %mask = bitcast <16 x i64> %spread to <128 x i8>
  %inverse = xor <128 x i8> %mask, splat (i8 -1)
  %set = and <128 x i8> %mask, %v
  %clear = and <128 x i8> %inverse, %w
  %merged = or <128 x i8> %set, %clear
  ret <128 x i8> %merged
}
;> unchanged

define <2 x i48> @masked_merge_of_straddling_lanes(<3 x i1> %condition, <2 x i48> %v, <2 x i48> %w) {
  %spread = sext <3 x i1> %condition to <3 x i32>
  %mask = bitcast <3 x i32> %spread to <2 x i48>
  %inverse = xor <2 x i48> %mask, splat (i48 -1)
  %set = and <2 x i48> %mask, %v
  %clear = and <2 x i48> %inverse, %w
  %merged = or <2 x i48> %set, %clear
  ret <2 x i48> %merged
}
;> unchanged
