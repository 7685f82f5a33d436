; RUN: -passes=instcombine

target triple = "x86_64-unknown-linux-gnu"

@line = constant [4 x i8] c"hi\0A\00"
@replaceable = weak constant [4 x i8] c"hi\0A\00"

; CHECK: c"hi\00"

declare i64 @strlen(ptr)
declare i32 @memcmp(ptr, ptr, i64)
declare i32 @printf(ptr, ...)
declare double @sqrt(double)
declare float @floorf(float)

; CHECK-LABEL: @length(
; CHECK-NEXT: ret i64 2
define i64 @length() {
  %r = call i64 @strlen(ptr getelementptr (i8, ptr @line, i64 1))
  ret i64 %r
}

; UNCHANGED: @unknown_lengths
define i64 @unknown_lengths() {
  %a = call i64 @strlen(ptr @replaceable)
  %b = call i64 @strlen(ptr @line) nobuiltin
  %r = add i64 %a, %b
  ret i64 %r
}

; UNCHANGED: @freestanding
define i64 @freestanding() "no-builtins" {
  %r = call i64 @strlen(ptr @line)
  ret i64 %r
}

; CHECK-LABEL: @same_bytes(
; CHECK-NEXT: call i32 @bcmp(ptr %p, ptr %q, i64 %n)
define i1 @same_bytes(ptr %p, ptr %q, i64 %n) {
  %order = call i32 @memcmp(ptr %p, ptr %q, i64 %n)
  %r = icmp eq i32 %order, 0
  ret i1 %r
}

; CHECK-LABEL: @prints(
; CHECK-NEXT: call i32 @puts(
; CHECK-NEXT: @printf(ptr @line)
define i32 @prints() {
  %unused = call i32 (ptr, ...) @printf(ptr @line)
  %count = call i32 (ptr, ...) @printf(ptr @line)
  ret i32 %count
}

; UNCHANGED: @may_set_errno
define double @may_set_errno(double %x) {
  %r = call double @sqrt(double %x)
  ret double %r
}

; CHECK-LABEL: @exact(
; CHECK-NEXT: call float @llvm.floor.f32(float %x)
; CHECK-NEXT: fmul float %whole, 2.500000e-01
; CHECK-NEXT: fdiv float %quarter, 3.000000e+00
define float @exact(float %x) {
  %whole = call float @floorf(float %x)
  %quarter = fdiv float %whole, 4.0
  %r = fdiv float %quarter, 3.0
  ret float %r
}

; UNCHANGED: @flushes_denormals
define float @flushes_denormals(float %x) "denormal-fp-math"="preserve-sign,preserve-sign" {
  %r = fmul float %x, -1.0
  ret float %r
}
