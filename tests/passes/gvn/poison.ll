; RUN: -passes=gvn
; RUN: -passes=early-cse

; A load may be half of what was a `memcpy`, so lanes are frozen before they are merged.

; CHECK-LABEL: @from_store(
; CHECK: [[FROZEN:%.*]] = freeze <4 x i8> %lanes
; CHECK-NEXT: bitcast <4 x i8> [[FROZEN]] to i32
define void @from_store(ptr %from, ptr %to, <4 x i8> %lanes) {
  store <4 x i8> %lanes, ptr %from
  %copy = load i32, ptr %from
  store i32 %copy, ptr %to
  ret void
}

; CHECK-LABEL: @from_load(
; CHECK: [[FROZEN:%.*]] = freeze <4 x i8> %lanes
; CHECK-NEXT: bitcast <4 x i8> [[FROZEN]] to <2 x i16>
define <4 x i8> @from_load(ptr %from, ptr %to) {
  %lanes = load <4 x i8>, ptr %from
  %copy = load <2 x i16>, ptr %from
  store <2 x i16> %copy, ptr %to
  ret <4 x i8> %lanes
}

; CHECK-LABEL: @some_lanes(
; CHECK: shufflevector <4 x i32> %lanes, <4 x i32> poison, <2 x i32> <i32 2, i32 3>
define <2 x i32> @some_lanes(ptr %p, <4 x i32> %lanes) {
  store <4 x i32> %lanes, ptr %p
  %half = getelementptr i8, ptr %p, i64 8
  %read = load <2 x i32>, ptr %half
  ret <2 x i32> %read
}

; CHECK-LABEL: @within_a_lane(
; CHECK: [[LANE:%.*]] = extractelement <4 x i32> %lanes, i64 1
; CHECK-NEXT: lshr i32 [[LANE]], 16
define i16 @within_a_lane(ptr %p, <4 x i32> %lanes) {
  store <4 x i32> %lanes, ptr %p
  %part = getelementptr i8, ptr %p, i64 6
  %read = load i16, ptr %part
  ret i16 %read
}
