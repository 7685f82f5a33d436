; RUN: -passes=instcombine

; Rules are looked up by the kind of each constant. In `i2`, 1 is both one and the greatest signed value.

; CHECK-LABEL: @as_one(
; CHECK-NEXT: zext i1 %c to i2
define i2 @as_one(i1 %c) {
  %r = select i1 %c, i2 1, i2 0
  ret i2 %r
}

; CHECK-LABEL: @as_greatest(
; CHECK-NEXT: icmp ne i2 %x, 1
define i1 @as_greatest(i2 %x) {
  %r = icmp slt i2 %x, 1
  ret i1 %r
}

; CHECK-LABEL: @wide_least(
; CHECK-NEXT: xor i128 %x, -170141183460469231731687303715884105728
define i128 @wide_least(i128 %x) {
  %r = add i128 %x, -170141183460469231731687303715884105728
  ret i128 %r
}
