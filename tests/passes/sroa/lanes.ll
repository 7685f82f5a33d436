; RUN: -passes=sroa,instsimplify

; Part of a vector is read or written lane by lane, so that poison stays in its lane.

; CHECK-LABEL: @shorter_load(
; CHECK: ret float %x
define float @shorter_load(float %x) {
  %slot = alloca <4 x float>
  %lanes = insertelement <4 x float> poison, float %x, i64 0
  store <4 x float> %lanes, ptr %slot
  %three = load <3 x float>, ptr %slot
  %first = extractelement <3 x float> %three, i64 0
  ret float %first
}

; CHECK-LABEL: @shorter_store(
; CHECK: [[WIDE:%.*]] = shufflevector <2 x i32> %pair, <2 x i32> poison, <4 x i32> <i32 0, i32 1, i32 2, i32 2>
; CHECK-NEXT: shufflevector <4 x i32> %lanes, <4 x i32> [[WIDE]], <4 x i32> <i32 0, i32 4, i32 5, i32 3>
define <4 x i32> @shorter_store(<4 x i32> %lanes, <2 x i32> %pair) {
  %slot = alloca <4 x i32>
  store <4 x i32> %lanes, ptr %slot
  %middle = getelementptr i8, ptr %slot, i64 4
  store <2 x i32> %pair, ptr %middle, align 4
  %read = load <4 x i32>, ptr %slot
  ret <4 x i32> %read
}

; CHECK-LABEL: @pointers_as_integers(
; CHECK-NEXT: ptrtoint <2 x ptr> %lanes to <2 x i64>
; CHECK-NEXT: ret
define <2 x i64> @pointers_as_integers(<2 x ptr> %lanes) {
  %slot = alloca <2 x ptr>
  store <2 x ptr> %lanes, ptr %slot
  %read = load <2 x i64>, ptr %slot
  ret <2 x i64> %read
}

; CHECK-LABEL: @packed_with_other_types(
; CHECK-NEXT: bitcast <4 x i32> %lanes to <8 x i16>
; CHECK-NEXT: extractelement <8 x i16> %1, i64 0
define i16 @packed_with_other_types(<4 x i32> %lanes) {
  %slot = alloca <4 x i32>
  store <4 x i32> %lanes, ptr %slot
  %read = load i16, ptr %slot
  ret i16 %read
}

; A load that promises to read no poison needs no `freeze`.
; CHECK-LABEL: @returned_whole(
; CHECK-NOT: freeze
; CHECK: ret i64
define i64 @returned_whole(i32 %low, i32 %high) {
  %slot = alloca i64
  store i32 %low, ptr %slot
  %second = getelementptr i8, ptr %slot, i64 4
  store i32 %high, ptr %second
  %both = load i64, ptr %slot, !noundef !{}
  ret i64 %both
}
