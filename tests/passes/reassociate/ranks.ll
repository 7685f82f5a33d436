; RUN: -passes=reassociate
; PRECISE-OUTPUT:

define i32 @constants_meet(i32 %x, i32 %y) {
  %a = add nsw i32 %x, 1
  %b = add nsw i32 %y, 2
  %r = add nsw i32 %a, %b
  ret i32 %r
}
;> define i32 @constants_meet(i32 %x, i32 %y) {
;>   %1 = add i32 %x, %y
;>   %2 = add i32 %1, 3
;>   ret i32 %2
;> }

define i32 @cancels(i32 %x, i32 %y) {
  %a = xor i32 %x, %y
  %r = xor i32 %a, %x
  ret i32 %r
}
;> define i32 @cancels(i32 %x, i32 %y) {
;>   ret i32 %y
;> }

; An inner value with another use must keep its meaning.
define i32 @shared_operand(i32 %x, i32 %y, ptr %p) {
  %a = mul i32 %x, 3
  store i32 %a, ptr %p
  %b = mul i32 %a, %y
  %r = mul i32 %b, 5
  ret i32 %r
}
;> unchanged

define float @floating_point(float %x) {
  %a = fadd float %x, 1.0
  %r = fadd float %a, 2.0
  ret float %r
}
;> unchanged
