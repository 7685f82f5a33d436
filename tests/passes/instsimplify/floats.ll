; RUN: -passes=instsimplify

; CHECK-LABEL: @rounded_once_per_step(
; CHECK-NEXT: ret float 0x3FD3333340000000
define float @rounded_once_per_step() {
  %sum = fadd double 0.1, 0.2
  %narrow = fptrunc double %sum to float
  ret float %narrow
}

; CHECK-LABEL: @x87(
; CHECK-NEXT: ret x86_fp80 0xK3FFDAAAAAAAAAAAAAAAB
define x86_fp80 @x87() {
  %one = sitofp i32 1 to x86_fp80
  %three = fpext float 3.0 to x86_fp80
  %third = fdiv x86_fp80 %one, %three
  ret x86_fp80 %third
}

; CHECK-LABEL: @out_of_range(
; CHECK-NEXT: ret <2 x i8> <i8 -1, i8 poison>
define <2 x i8> @out_of_range() {
  %bytes = fptoui <2 x double> <double 255.9, double 256.0> to <2 x i8>
  ret <2 x i8> %bytes
}

; CHECK-LABEL: @intrinsics(
; CHECK-NEXT: ret double -2.000000e+00
define double @intrinsics() {
  %root = call double @llvm.sqrt.f64(double 6.25)
  %even = call double @llvm.roundeven.f64(double %root)
  %zero = call double @llvm.minimum.f64(double 0.0, double -0.0)
  %signed = call double @llvm.copysign.f64(double %even, double %zero)
  ret double %signed
}

; CHECK-LABEL: @identities(
; CHECK-NEXT: ret float %x
define float @identities(float %x) {
  %a = fadd float %x, -0.0
  %b = fadd nsz float %a, 0.0
  %c = fmul float 1.0, %b
  ret float %c
}

; CHECK-LABEL: @magnitude(
; CHECK-NEXT: ret i1 false
define i1 @magnitude(float %x) {
  %magnitude = call float @llvm.fabs.f32(float %x)
  %negative = fcmp olt float %magnitude, 0.0
  ret i1 %negative
}

; UNCHANGED: @zeros_and_nans
define i1 @zeros_and_nans(float %x) {
  %sum = fadd float %x, 0.0
  %product = fmul float %sum, 0.0
  %difference = fsub float %product, %product
  %same = fcmp oeq float %difference, %difference
  ret i1 %same
}

; UNCHANGED: @flushed_input
define i1 @flushed_input() "denormal-fp-math"="preserve-sign,preserve-sign" {
  %positive = fcmp ogt float 0x36A0000000000000, 0.0
  ret i1 %positive
}

; UNCHANGED: @flushed_result
define float @flushed_result() "denormal-fp-math-f32"="dynamic,ieee" {
  %half = fmul float 0x3810000000000000, 0.5
  ret float %half
}

; UNCHANGED: @strict
define double @strict() strictfp {
  %rounded = call double @llvm.rint.f64(double 2.5) strictfp
  ret double %rounded
}
