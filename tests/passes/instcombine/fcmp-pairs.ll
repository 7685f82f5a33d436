; RUN: -passes=instcombine
; PRECISE-OUTPUT:

define i1 @contradiction(float %x, float %y) {
  %a = fcmp olt float %x, %y
  %b = fcmp ogt float %x, %y
  %r = and i1 %a, %b
  ret i1 %r
}
;> define i1 @contradiction(float %x, float %y) {
;>   ret i1 false
;> }

define i1 @swapped(float %x, float %y) {
  %a = fcmp olt float %x, %y
  %b = fcmp oeq float %y, %x
  %r = or i1 %a, %b
  ret i1 %r
}
;> define i1 @swapped(float %x, float %y) {
;>   %r = fcmp ole float %x, %y
;>   ret i1 %r
;> }

define i1 @flags(float %x, float %y) {
  %a = fcmp ole float %x, %y
  %b = fcmp nnan oge float %x, %y
  %r = select i1 %a, i1 %b, i1 false
  ret i1 %r
}
;> define i1 @flags(float %x, float %y) {
;>   %r = fcmp oeq float %x, %y
;>   ret i1 %r
;> }

define i1 @disjoint(float %x, float %y) {
  %a = fcmp olt float %x, 1.0
  %b = fcmp ogt float %x, 2.0
  %r = and i1 %a, %b
  ret i1 %r
}
;> define i1 @disjoint(float %x, float %y) {
;>   ret i1 false
;> }

define i1 @either_bound(float %x, float %y) {
  %a = fcmp ult float %x, 1.0
  %b = fcmp ole float %x, 2.0
  %r = or i1 %a, %b
  ret i1 %r
}
;> define i1 @either_bound(float %x, float %y) {
;>   %r = fcmp ule float %x, 2.000000e+00
;>   ret i1 %r
;> }

define i1 @magnitude(float %x, float %y) {
  %a = fcmp ogt float %x, -2.0
  %b = fcmp olt float %x, 2.0
  %r = select i1 %a, i1 %b, i1 false
  ret i1 %r
}
;> define i1 @magnitude(float %x, float %y) {
;>   %1 = call float @llvm.fabs.f32(float %x)
;>   %r = fcmp olt float %1, 2.000000e+00
;>   ret i1 %r
;> }

define i1 @half_open(float %x, float %y) {
  %a = fcmp oge float %x, -2.0
  %b = fcmp olt float %x, 2.0
  %r = and i1 %a, %b
  ret i1 %r
}
;> unchanged

define i1 @zeros(float %x, float %y) {
  %a = fcmp oge float %x, -0.0
  %b = fcmp olt float %x, 0.0
  %r = or i1 %a, %b
  ret i1 %r
}
;> unchanged
;> declare float @llvm.fabs.f32(float) nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
