; RUN: -passes=always-inline

declare double @opaque(double)

define internal i64 @plain(double %x, i32 %n) alwaysinline {
  %converted = sitofp i32 %n to double
  %sum = fadd fast double %x, %converted
  %root = call double @llvm.sqrt.f64(double %sum)
  %floor = call double @llvm.floor.f64(double %root)
  %size = call double @llvm.fabs.f64(double %floor)
  %other = call double @opaque(double %size)
  %is_less = fcmp olt double %other, %x
  %chosen = select i1 %is_less, double %other, double %x
  %whole = fptosi double %chosen to i128
  %narrow = trunc i128 %whole to i64
  ret i64 %narrow
}

; CHECK-LABEL: define i64 @strict_caller(
; CHECK-SAME: [[STRICT:#[0-9]+]]
; CHECK-NEXT: constrained.sitofp.f64.i32(i32 %n, metadata !"round.tonearest", metadata !"fpexcept.ignore") [[STRICT]]
; CHECK-NEXT: constrained.fadd.f64(double %x, double %converted, metadata !"round.tonearest", metadata !"fpexcept.ignore")
; CHECK-NEXT: constrained.sqrt.f64(double %sum, metadata !"round.tonearest", metadata !"fpexcept.ignore")
; CHECK-NEXT: constrained.floor.f64(double %root, metadata !"fpexcept.ignore")
; CHECK-NEXT: @llvm.fabs.f64(double %floor) [[STRICT]]
; CHECK-NEXT: @opaque(double %size) [[STRICT]]
; CHECK-NEXT: constrained.fcmp.f64(double %other, double %x, metadata !"olt", metadata !"fpexcept.ignore")
; CHECK-NEXT: select i1 %is_less
; CHECK-NEXT: constrained.fptosi.i128.f64(double %chosen, metadata !"fpexcept.ignore")
; CHECK-NEXT: trunc i128 %whole to i64
define i64 @strict_caller(double %x, i32 %n) strictfp {
  %result = call i64 @plain(double %x, i32 %n) strictfp
  ret i64 %result
}

define internal double @strict(double %x) alwaysinline strictfp {
  %third = call double @llvm.experimental.constrained.fdiv.f64(double %x, double 3.0, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  ret double %third
}

; CHECK-LABEL: define double @plain_caller(
; CHECK-SAME: [[STRICT]]
; CHECK-NEXT: %square = call double @llvm.experimental.constrained.fmul.f64(double %x, double %x, metadata !"round.tonearest"
; CHECK-NEXT: constrained.fdiv.f64(double %square, double 3.000000e+00, metadata !"round.dynamic", metadata !"fpexcept.strict")
; CHECK: attributes [[STRICT]] = { strictfp }
define double @plain_caller(double %x) {
  %square = fmul double %x, %x
  %result = call double @strict(double %square)
  ret double %result
}
