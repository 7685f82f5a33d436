; RUN: -passes=instcombine
target triple = "x86_64-unknown-linux-gnu"

declare double @pow(double, double) memory(errnomem: write)
declare float @powf(float, float) memory(errnomem: write)
declare double @sqrt(double) memory(errnomem: write)

; UNCHANGED: @may_overflow
define double @may_overflow(double %x) {
  %square = call double @pow(double %x, double 2.0)
  ret double %square
}

; UNCHANGED: @constant_underflows
define double @constant_underflows() {
  %square = call double @pow(double 1.0e-200, double 2.0)
  ret double %square
}

; UNCHANGED: @wide_integer
define float @wide_integer(i64 %n) {
  %x = uitofp i64 %n to float
  %square = call float @powf(float %x, float 2.0)
  ret float %square
}

; UNCHANGED: @unused_root
define void @unused_root() {
  %root = call double @sqrt(double -1.0)
  ret void
}

; CHECK-LABEL: @no_math_errno(
; CHECK: fmul double %x, %x
define double @no_math_errno(double %x) {
  %square = call double @pow(double %x, double 2.0) memory(none)
  ret double %square
}

; CHECK-LABEL: @from_float(
; CHECK: fmul double %x, %x
define double @from_float(float %narrow) {
  %x = fpext float %narrow to double
  %square = call double @pow(double %x, double 2.0)
  ret double %square
}

; CHECK-LABEL: @from_int(
; CHECK: fmul double %x, %x
define double @from_int(i64 %n) {
  %x = sitofp i64 %n to double
  %square = call double @pow(double %x, double 2.0)
  ret double %square
}

; CHECK-LABEL: @constant(
; CHECK: ret double 9.0
define double @constant() {
  %square = call double @pow(double 3.0, double 2.0)
  ret double %square
}
