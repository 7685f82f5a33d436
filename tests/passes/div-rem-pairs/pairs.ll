; RUN: -passes=div-rem-pairs
; PRECISE-OUTPUT:

define i32 @below(i32 %a, i32 %b, i1 %c) {
entry:
  %quotient = sdiv i32 %a, %b
  br i1 %c, label %more, label %done
more:
  %remainder = srem i32 %a, %b
  ret i32 %remainder
done:
  ret i32 %quotient
}
;> define i32 @below(i32 %a, i32 %b, i1 %c) {
;> entry:
;>   %quotient = sdiv i32 %a, %b
;>   %remainder = srem i32 %a, %b
;>   br i1 %c, label %more, label %done
;> more:
;>   ret i32 %remainder
;> done:
;>   ret i32 %quotient
;> }

define i32 @side_by_side(i32 %a, i32 %b, i1 %c) {
entry:
  br i1 %c, label %one, label %other
one:
  %remainder = urem i32 %a, %b
  ret i32 %remainder
other:
  %quotient = udiv i32 %a, %b
  ret i32 %quotient
}
;> unchanged
