; RUN: -passes=reassociate
; PRECISE-OUTPUT:

; What the loop carries is added last.
define i64 @recurrence(ptr %p, ptr %q, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %state = phi i64 [ 1, %entry ], [ %sum, %loop ]
  %at = getelementptr i64, ptr %p, i64 %i
  %word = load i64, ptr %at
  %mixed = mul i64 %state, %state
  %first = add i64 %mixed, %word
  %sum = add i64 %first, %i
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret i64 %sum
}
;> define i64 @recurrence(ptr %p, ptr %q, i64 %n) {
;> entry:
;>   br label %loop
;> loop:
;>   %i = phi i64 [ 0, %entry ], [ %next, %loop ]
;>   %state = phi i64 [ 1, %entry ], [ %1, %loop ]
;>   %at = getelementptr i64, ptr %p, i64 %i
;>   %word = load i64, ptr %at, align 4
;>   %mixed = mul i64 %state, %state
;>   %0 = add i64 %i, %word
;>   %1 = add i64 %0, %mixed
;>   %next = add i64 %i, 1
;>   %done = icmp eq i64 %next, %n
;>   br i1 %done, label %exit, label %loop
;> exit:
;>   ret i64 %1
;> }

; A step is not worth the flags.
define i32 @index(i32 %a, i32 %b, i32 %c) {
  %product = mul i32 %a, %a
  %first = add nsw i32 %product, %b
  %sum = add nsw i32 %first, %c
  ret i32 %sum
}
;> unchanged
