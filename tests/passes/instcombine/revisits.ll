; RUN: -passes=instcombine,early-cse,inline,instcombine

; The second run looks only near edits. Each of these folds needs a different kind of edit to be noticed.

define internal i32 @masked(i32 %x) {
  %shifted = lshr i32 %x, 4
  %sum = xor i32 %shifted, 3
  %high = and i32 %sum, 65280
  ret i32 %high
}

; An argument of an inlined body becomes an instruction.
; CHECK-LABEL: @argument(
; CHECK-NEXT: ret i32 0
define i32 @argument(i8 %byte) {
  %wide = zext i8 %byte to i32
  %result = call i32 @masked(i32 %wide)
  ret i32 %result
}

; Two operands become one, two uses above the fold.
; CHECK-LABEL: @same_operand(
; CHECK-NEXT: ret i32 %y
define i32 @same_operand(i32 %x, i32 %y, i32 %z) {
  %one = udiv i32 %x, %z
  %other = udiv i32 %x, %z
  %sum = add i32 %one, %y
  %back = sub i32 %sum, %other
  ret i32 %back
}

define internal void @ignore(i32 %x) {
  ret void
}

; A value loses all uses but one.
; CHECK-LABEL: @lost_use(
; CHECK-NEXT: icmp sge i32 %x, %y
; CHECK-NOT: xor
define i1 @lost_use(i32 %x, i32 %y) {
  %less = icmp slt i32 %x, %y
  %wide = zext i1 %less to i32
  call void @ignore(i32 %wide)
  %not = xor i1 %less, true
  ret i1 %not
}
