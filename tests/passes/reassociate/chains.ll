; RUN: -passes=reassociate

declare i1 @use(i32)

; CHECK-LABEL: @constants(
; CHECK-NEXT: %1 = sub i32 %x, %y
; CHECK-NEXT: %2 = add i32 %1, 3
; CHECK-NEXT: ret i32 %2
define i32 @constants(i32 %x, i32 %y) {
  %a = add nsw i32 %x, 1
  %b = sub nsw i32 %a, %y
  %r = add nsw i32 %b, 2
  ret i32 %r
}

; CHECK-LABEL: @cancelled(
; CHECK-NEXT: sub i32 0, %y
; CHECK-NEXT: ret
define i32 @cancelled(i32 %x, i32 %y) {
  %a = sub i32 %x, %y
  %r = sub i32 %a, %x
  ret i32 %r
}

; CHECK-LABEL: @invariants(
; CHECK: %0 = mul i32 %a, %b
; CHECK-NEXT: %1 = mul i32 %0, %i
define void @invariants(i32 %a, i32 %b) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 1, %entry ], [ %next, %loop ]
  %scaled = mul nsw i32 %i, %a
  %next = mul nsw i32 %scaled, %b
  %again = call i1 @use(i32 %next)
  br i1 %again, label %loop, label %done
done:
  ret void
}

; UNCHANGED: @nothing_to_gain
define i32 @nothing_to_gain(i32 %x, i32 %y) {
  %a = add nsw i32 %x, 1
  %r = add nsw i32 %a, %y
  ret i32 %r
}

; UNCHANGED: @floats
define float @floats(float %x) {
  %a = fadd float %x, 1.0
  %r = fadd float %a, 2.0
  ret float %r
}
