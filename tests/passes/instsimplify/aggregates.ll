; RUN: -passes=instsimplify

; CHECK-LABEL: @field(
; CHECK-NEXT: ret i32 %x
define i32 @field(i32 %x, ptr %p) {
  %first = insertvalue { i32, ptr } poison, i32 %x, 0
  %pair = insertvalue { i32, ptr } %first, ptr %p, 1
  %field = extractvalue { i32, ptr } %pair, 0
  ret i32 %field
}

; UNCHANGED: @partly_overwritten
define [2 x i8] @partly_overwritten([1 x [2 x i8]] %outer, [2 x i8] %inner) {
  %whole = insertvalue [1 x [2 x i8]] %outer, [2 x i8] %inner, 0
  %part = insertvalue [1 x [2 x i8]] %whole, i8 1, 0, 1
  %read = extractvalue [1 x [2 x i8]] %part, 0
  ret [2 x i8] %read
}

; CHECK-LABEL: @lane_of_splat(
; CHECK-NEXT: ret i32 %x
define i32 @lane_of_splat(i32 %x, i64 %index) {
  %first = insertelement <4 x i32> poison, i32 %x, i64 0
  %splat = shufflevector <4 x i32> %first, <4 x i32> poison, <4 x i32> zeroinitializer
  %lane = extractelement <4 x i32> %splat, i64 %index
  ret i32 %lane
}

; CHECK-LABEL: @identity_shuffle(
; CHECK-NEXT: ret <2 x i8> %b
define <2 x i8> @identity_shuffle(<2 x i8> %a, <2 x i8> %b) {
  %same = shufflevector <2 x i8> %a, <2 x i8> %b, <2 x i32> <i32 poison, i32 3>
  ret <2 x i8> %same
}

; UNCHANGED: @too_large_to_spell
define [1000000000 x i32] @too_large_to_spell() {
  %changed = insertvalue [1000000000 x i32] zeroinitializer, i32 1, 5
  ret [1000000000 x i32] %changed
}

; UNCHANGED: @no_tile_is_a_constant
define void @no_tile_is_a_constant(ptr %p) {
  %tile = bitcast <256 x i32> zeroinitializer to x86_amx
  call void @llvm.x86.tilestored64.internal(i16 8, i16 8, ptr %p, i64 64, x86_amx %tile)
  ret void
}
