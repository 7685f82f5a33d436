; RUN: -passes=instcombine -check-each

; CHECK-LABEL: @digits(
; CHECK: = urem i32 %v, 10
define i32 @digits(i32 %x, ptr %out) {
entry:
  %first = lshr i32 %x, 1
  br label %loop
loop:
  %v = phi i32 [ %first, %entry ], [ %next, %loop ]
  %digit = srem i32 %v, 10
  store volatile i32 %digit, ptr %out
  %next = sdiv i32 %v, 10
  %more = icmp ne i32 %next, 0
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %next
}

; CHECK-LABEL: @may_start_negative(
; CHECK: = srem i32 %v, 10
define i32 @may_start_negative(i32 %x, ptr %out) {
entry:
  %first = ashr i32 %x, 1
  br label %loop
loop:
  %v = phi i32 [ %first, %entry ], [ %next, %loop ]
  %digit = srem i32 %v, 10
  store volatile i32 %digit, ptr %out
  %next = sdiv i32 %v, 10
  %more = icmp ne i32 %next, 0
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %next
}

; CHECK-LABEL: @negative_divisor(
; CHECK: = srem i32 %v, 10
define i32 @negative_divisor(i32 %x, ptr %out) {
entry:
  %first = lshr i32 %x, 1
  br label %loop
loop:
  %v = phi i32 [ %first, %entry ], [ %next, %loop ]
  %digit = srem i32 %v, 10
  store volatile i32 %digit, ptr %out
  %next = sdiv i32 %v, -10
  %more = icmp ne i32 %next, 0
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %next
}

; CHECK-LABEL: @rises(
; CHECK: = urem i32 %v, 10
define i32 @rises(i32 %x, ptr %out) {
entry:
  %first = lshr i32 %x, 1
  br label %loop
loop:
  %v = phi i32 [ %first, %entry ], [ %next, %loop ]
  %digit = srem i32 %v, 10
  store volatile i32 %digit, ptr %out
  %next = add nsw i32 %digit, 7
  %more = icmp ne i32 %next, 0
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %next
}

; CHECK-LABEL: @may_wrap(
; CHECK: = srem i32 %v, 10
define i32 @may_wrap(i32 %x, ptr %out) {
entry:
  %first = lshr i32 %x, 1
  br label %loop
loop:
  %v = phi i32 [ %first, %entry ], [ %next, %loop ]
  %digit = srem i32 %v, 10
  store volatile i32 %digit, ptr %out
  %next = add i32 %v, 7
  %more = icmp ne i32 %next, 0
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %next
}

; CHECK-LABEL: @tested(
; CHECK: = urem i32 %v, 10
define i32 @tested(i32 %x, ptr %out) {
entry:
  %first = lshr i32 %x, 1
  br label %loop
loop:
  %v = phi i32 [ %first, %entry ], [ %next, %loop ]
  %digit = srem i32 %v, 10
  store volatile i32 %digit, ptr %out
  %next = load volatile i32, ptr %out
  %more = icmp sgt i32 %next, 0
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %next
}

; CHECK-LABEL: @tested_too_little(
; CHECK: = srem i32 %v, 10
define i32 @tested_too_little(i32 %x, ptr %out) {
entry:
  %first = lshr i32 %x, 1
  br label %loop
loop:
  %v = phi i32 [ %first, %entry ], [ %next, %loop ]
  %digit = srem i32 %v, 10
  store volatile i32 %digit, ptr %out
  %next = load volatile i32, ptr %out
  %more = icmp sgt i32 %next, -2
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %next
}
