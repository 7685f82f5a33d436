; RUN: -O2
; RUN: -passes=instcombine,always-inline,sroa,instcombine
; RUN: -passes=sroa,always-inline,sroa,instcombine

; One poison byte or lane never spoils its neighbours, even once a copy has become a load and a store.

target datalayout = "e-n8:16:32:64"

define internal void @move(ptr %to, ptr %from) alwaysinline {
  %temporary = alloca i32
  call void @llvm.memcpy.p0.p0.i64(ptr %temporary, ptr %from, i64 4, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %temporary, i64 4, i1 false)
  ret void
}

; CHECK-LABEL: @beside_poison(
; CHECK: ret i16 7
define i16 @beside_poison() {
  %a = alloca [2 x i16]
  %b = alloca [2 x i16]
  store i16 7, ptr %a
  %second = getelementptr i8, ptr %a, i64 2
  store i16 poison, ptr %second
  call void @move(ptr %b, ptr %a)
  %first = load i16, ptr %b
  ret i16 %first
}

; CHECK-LABEL: @beside_late_poison(
; CHECK: ret i16 7
define i16 @beside_late_poison(i16 %x) {
  %a = alloca [2 x i16]
  %b = alloca [2 x i16]
  store i16 7, ptr %a
  %second = getelementptr i8, ptr %a, i64 2
  %overshifted = shl i16 %x, 16
  store i16 %overshifted, ptr %second
  call void @move(ptr %b, ptr %a)
  %first = load i16, ptr %b
  ret i16 %first
}

; CHECK-LABEL: @copied_constant_lanes(
; CHECK: ret i8 7
define i8 @copied_constant_lanes() {
  %a = alloca <4 x i8>
  %b = alloca [4 x i8]
  store <4 x i8> <i8 7, i8 poison, i8 undef, i8 poison>, ptr %a
  call void @move(ptr %b, ptr %a)
  %first = load i8, ptr %b
  ret i8 %first
}

; CHECK-LABEL: @copied_lanes(
; CHECK: [[FROZEN:%.*]] = freeze <4 x i8> %lanes
; CHECK-NEXT: {{bitcast|extractelement}} <4 x i8> [[FROZEN]]
define i8 @copied_lanes(<4 x i8> %lanes) {
  %a = alloca <4 x i8>
  %b = alloca [4 x i8]
  store <4 x i8> %lanes, ptr %a
  call void @move(ptr %b, ptr %a)
  %first = load i8, ptr %b
  ret i8 %first
}

declare void @use(i16)

; A word that is taken apart and put together again is still moved whole.
; CHECK-LABEL: @rejoined(
; CHECK: [[WORD:%.*]] = freeze i32
; CHECK-NOT: = or
; CHECK: store i32 [[WORD]], ptr %to
define void @rejoined(ptr %to, ptr %from) {
  %slot = alloca [2 x i16]
  %word = load i32, ptr %from
  store i32 %word, ptr %slot
  %first = load i16, ptr %slot
  call void @use(i16 %first)
  %again = load i32, ptr %slot
  store i32 %again, ptr %to
  ret void
}
