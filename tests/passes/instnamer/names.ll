; RUN: -passes=instnamer

; CHECK: define i32 @f(i32 %arg, i32 %kept) {
; CHECK-NEXT: bb:
; CHECK-NEXT: %i = add i32 %arg, %kept
; CHECK-NEXT: %i1 = mul i32 %i, %i
; CHECK-NEXT: ret i32 %i1
define i32 @f(i32 %0, i32 %kept) {
  %2 = add i32 %0, %kept
  %3 = mul i32 %2, %2
  ret i32 %3
}
