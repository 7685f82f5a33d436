; RUN: -passes=sroa,instsimplify
target datalayout = "e-i64:64-n8:16:32:64"

%pair = type { i32, ptr }
declare void @use(ptr)

; CHECK-LABEL: @fields(
; CHECK-NEXT: ret ptr %p
define ptr @fields(i32 %n, ptr %p) {
  %a = alloca %pair
  %b = alloca %pair
  %a1 = getelementptr %pair, ptr %a, i32 0, i32 1
  store i32 %n, ptr %a
  store ptr %p, ptr %a1
  call void @llvm.memcpy.p0.p0.i64(ptr %b, ptr %a, i64 16, i1 false)
  %b1 = getelementptr i8, ptr %b, i64 8
  %v = load ptr, ptr %b1
  ret ptr %v
}

; CHECK-LABEL: @filled(
; CHECK-NEXT: ret i16 257
define i16 @filled() {
  %a = alloca [100 x i16]
  call void @llvm.memset.p0.i64(ptr %a, i8 1, i64 200, i1 false)
  %at = getelementptr i16, ptr %a, i64 70
  %v = load i16, ptr %at
  ret i16 %v
}

; CHECK-LABEL: @packed_by_the_abi(
; CHECK-NEXT: ret i64 8589934593
define i64 @packed_by_the_abi() {
  %a = alloca [2 x i32]
  %high = getelementptr i32, ptr %a, i64 1
  store i32 1, ptr %a
  store i32 2, ptr %high
  %v = load i64, ptr %a
  ret i64 %v
}

; CHECK-LABEL: @overlapping(
; CHECK-NEXT: ret i16 772
define i16 @overlapping() {
  %a = alloca [3 x i8]
  %second = getelementptr i8, ptr %a, i64 1
  store i16 1029, ptr %a
  %third = getelementptr i8, ptr %a, i64 2
  store i8 3, ptr %third
  %v = load i16, ptr %second
  ret i16 %v
}

; CHECK-LABEL: @punned(
; CHECK-NEXT: bitcast float %f to i32
define i32 @punned(float %f) {
  %a = alloca float
  store float %f, ptr %a
  %v = load i32, ptr %a
  ret i32 %v
}

; CHECK-LABEL: @lane(
; CHECK-NEXT: extractelement <4 x float> %v, i64 2
define float @lane(<4 x float> %v) {
  %a = alloca <4 x float>
  store <4 x float> %v, ptr %a
  %at = getelementptr float, ptr %a, i64 2
  %x = load float, ptr %at
  ret float %x
}

; CHECK-LABEL: @whole_struct(
; CHECK-NEXT: extractvalue %pair %v, 1
; CHECK-NEXT: ret ptr
define ptr @whole_struct(%pair %v) {
  %a = alloca %pair
  store %pair %v, ptr %a
  %at = getelementptr i8, ptr %a, i64 8
  %p = load ptr, ptr %at
  ret ptr %p
}

; CHECK-LABEL: @chosen(
; CHECK-NEXT: select i1 %c, i32 %x, i32 %y
define i32 @chosen(i1 %c, i32 %x, i32 %y) {
  %a = alloca i32
  %b = alloca i32
  store i32 %x, ptr %a
  store i32 %y, ptr %b
  %p = select i1 %c, ptr %a, ptr %b
  %v = load i32, ptr %p
  ret i32 %v
}

; The head becomes a value; the rest is still copied, with the alignment that is left.
; CHECK-LABEL: @partly_in_memory(
; CHECK-NEXT: alloca [60 x i8], align 4
; CHECK: call void @llvm.memcpy.p0.p0.i64(ptr align 4 %a.at4, ptr align 4 {{%.*}}, i64 60, i1 false)
; CHECK: store i32 7, ptr %to, align 8
define void @partly_in_memory(ptr %from, ptr %to) {
  %a = alloca [16 x i32], align 16
  call void @llvm.memcpy.p0.p0.i64(ptr %a, ptr align 8 %from, i64 64, i1 false)
  store i32 7, ptr %a
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %to, ptr %a, i64 64, i1 false)
  ret void
}

; UNCHANGED: @left_alone
define i32 @left_alone(i64 %i) {
  %indexed = alloca [4 x i32]
  %overrun = alloca i16
  %shifted = alloca [4 x i32]
  store i32 1, ptr %indexed
  %at = getelementptr i32, ptr %indexed, i64 %i
  %v = load i32, ptr %at
  store i32 %v, ptr %overrun
  %w = load i16, ptr %overrun
  call void @use(ptr null) [ "keep"(i16 %w) ]
  store i32 %v, ptr %shifted
  %next = getelementptr i32, ptr %shifted, i64 1
  call void @llvm.memmove.p0.p0.i64(ptr %next, ptr %shifted, i64 12, i1 false)
  %x = load i32, ptr %next
  ret i32 %x
}

; CHECK-LABEL: define void @only_in_a_dead_choice(
; CHECK-NEXT: ret void
define void @only_in_a_dead_choice(i1 %c) {
  %one = alloca i64
  %other = alloca i64
  %unused = select i1 %c, ptr %one, ptr %other
  ret void
}
