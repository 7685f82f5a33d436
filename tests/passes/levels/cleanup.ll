; RUN: -passes=inline,cleanup(early-cse)

define internal i32 @square(i32 %x) {
  %product = mul i32 %x, %x
  ret i32 %product
}

; CHECK-LABEL: @gains_code(
; CHECK: [[SQUARE:%.*]] = mul i32 %x, %x
; CHECK-NEXT: add i32 [[SQUARE]], [[SQUARE]]
define i32 @gains_code(i32 %x) {
  %one = mul i32 %x, %x
  %other = call i32 @square(i32 %x)
  %sum = add i32 %one, %other
  ret i32 %sum
}

; UNCHANGED: @gains_none
define i32 @gains_none(i32 %x) {
  %one = mul i32 %x, %x
  %other = mul i32 %x, %x
  %sum = add i32 %one, %other
  ret i32 %sum
}
