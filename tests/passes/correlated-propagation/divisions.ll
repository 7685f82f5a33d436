; RUN: -passes=correlated-propagation
; PRECISE-OUTPUT:

define i1 @negative_divisor(i32 range(i32 10, 21) %i, i32 range(i32 -10, -1) %j) {
  %quotient = sdiv i32 %i, %j
  %negative = icmp slt i32 %quotient, 0
  ret i1 %negative
}
;> define i1 @negative_divisor(i32 range(i32 10, 21) %i, i32 range(i32 -10, -1) %j) {
;>   ret i1 true
;> }

define i32 @small_dividend(i32 range(i32 -4, 5) %i, i32 range(i32 -10, -4) %j) {
  %remainder = srem i32 %i, %j
  ret i32 %remainder
}
;> define i32 @small_dividend(i32 range(i32 -4, 5) %i, i32 range(i32 -10, -4) %j) {
;>   ret i32 %i
;> }

define i32 @at_most_once(i32 noundef range(i32 0, 20) %i) {
  %remainder = urem i32 %i, 10
  ret i32 %remainder
}
;> define i32 @at_most_once(i32 noundef range(i32 0, 20) %i) {
;>   %1 = icmp ult i32 %i, 10
;>   %2 = sub i32 %i, 10
;>   %3 = select i1 %1, i32 %i, i32 %2
;>   ret i32 %3
;> }

define i32 @maybe_twice(i32 range(i32 0, 21) %i) {
  %remainder = urem i32 %i, 10
  ret i32 %remainder
}
;> unchanged

define i64 @power_of_two(i64 range(i64 0, 16) %i) {
  %remainder = urem i64 %i, 8
  ret i64 %remainder
}
;> unchanged
