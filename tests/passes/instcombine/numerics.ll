; RUN: -passes=instcombine

target triple = "x86_64-unknown-linux-gnu"

declare float @sqrtf(float)

; CHECK-LABEL: @by_reference(
; CHECK-NOT: select i1 {{.*}} ptr
; CHECK: ret i32
define i32 @by_reference(ptr %p, ptr align 4 dereferenceable(4) %low, ptr align 4 dereferenceable(4) %high, i1 %c, i1 %d) {
  %x = load i32, ptr %p
  %raised = select i1 %c, ptr %low, ptr %p
  %clamped = select i1 %d, ptr %high, ptr %raised
  %y = load i32, ptr %clamped
  %sum = add i32 %x, %y
  ret i32 %sum
}

; UNCHANGED: @one_may_fault
define i32 @one_may_fault(ptr %p, ptr align 4 dereferenceable(4) %low, ptr align 4 dereferenceable(4) %high, i1 %c, i1 %d) {
  %raised = select i1 %c, ptr %low, ptr %p
  %clamped = select i1 %d, ptr %high, ptr %raised
  %y = load i32, ptr %clamped
  ret i32 %y
}

; CHECK-LABEL: @saturating(
; CHECK-NEXT: call i16 @llvm.sadd.sat.i16(i16 %a, i16 %b)
; CHECK-NEXT: ret i16
define i16 @saturating(i16 %a, i16 %b) {
  %wide_a = sext i16 %a to i32
  %wide_b = sext i16 %b to i32
  %sum = add i32 %wide_a, %wide_b
  %raised = call i32 @llvm.smax.i32(i32 %sum, i32 -32768)
  %clamped = call i32 @llvm.smin.i32(i32 %raised, i32 32767)
  %narrow = trunc i32 %clamped to i16
  ret i16 %narrow
}

; CHECK-LABEL: @length(
; CHECK: call float @llvm.sqrt.f32(float %sum)
define float @length(float %x, float %y) {
  %square = fmul float %y, %y
  %sum = call float @llvm.fmuladd.f32(float %x, float %x, float %square)
  %root = call float @sqrtf(float %sum)
  ret float %root
}

; UNCHANGED: @may_set_errno
define float @may_set_errno(float %x, float %y) {
  %square = fmul float %y, %y
  %sum = call float @llvm.fmuladd.f32(float %x, float %y, float %square)
  %root = call float @sqrtf(float %sum)
  ret float %root
}

; CHECK-LABEL: @halved(
; CHECK-NEXT: fmul float %x, 5.000000e-01
; CHECK-NEXT: ret float
define float @halved(float %x) {
  %wide = fpext float %x to double
  %half = fmul ninf double %wide, 0.5
  %narrow = fptrunc double %half to float
  ret float %narrow
}

; A tenth is another number as a float.
; UNCHANGED: @tenth
define float @tenth(float %x) {
  %wide = fpext float %x to double
  %part = fmul double %wide, 0.1
  %narrow = fptrunc double %part to float
  ret float %narrow
}

; CHECK-LABEL: @fifth_power(
; CHECK-NEXT: [[SQUARE:%.*]] = fmul float %x, %x
; CHECK-NEXT: [[FOURTH:%.*]] = fmul float [[SQUARE]], [[SQUARE]]
; CHECK-NEXT: fmul float %x, [[FOURTH]]
define float @fifth_power(float %x) {
  %power = call float @llvm.powi.f32.i32(float %x, i32 5)
  ret float %power
}
