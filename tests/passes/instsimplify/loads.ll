; RUN: -passes=instsimplify

target datalayout = "E"

@record = constant { i8, i16, [2 x i8], ptr } { i8 1, i16 515, [2 x i8] c"\04\05", ptr @variable }
@zeros = constant [64 x i32] zeroinitializer
@variable = global i32 1
@replaceable = weak constant i32 1
@patched = externally_initialized constant i32 1

; CHECK-LABEL: @field(
; CHECK-NEXT: ret ptr @variable
define ptr @field() {
  %pointer = load ptr, ptr getelementptr (i8, ptr @record, i64 8)
  ret ptr %pointer
}

; CHECK-LABEL: @across_fields(
; CHECK-NEXT: ret i32 33752069
define i32 @across_fields() {
  %word = load i32, ptr getelementptr (i8, ptr @record, i64 2), align 1
  ret i32 %word
}

; CHECK-LABEL: @regrouped(
; CHECK-NEXT: ret <2 x i8> <i8 1, i8 2>
define <2 x i8> @regrouped() {
  %bytes = bitcast i16 258 to <2 x i8>
  ret <2 x i8> %bytes
}

; CHECK-LABEL: @anywhere(
; CHECK-NEXT: ret float 0.000000e+00
define float @anywhere(i64 %index) {
  %address = getelementptr i32, ptr @zeros, i64 %index
  %number = load float, ptr %address
  ret float %number
}

; UNCHANGED: @unknown
define void @unknown(ptr %out) {
  %written = load i32, ptr @variable
  store i32 %written, ptr %out
  %replaced = load i32, ptr @replaceable
  store i32 %replaced, ptr %out
  %external = load i32, ptr @patched
  store i32 %external, ptr %out
  %observed = load volatile i32, ptr @zeros
  store i32 %observed, ptr %out
  %half_an_address = load i32, ptr getelementptr (i8, ptr @record, i64 8)
  store i32 %half_an_address, ptr %out
  ret void
}
