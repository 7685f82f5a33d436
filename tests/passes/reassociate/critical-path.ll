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

; So is what the last iteration stored.
define void @through_memory(ptr %sums, ptr %p, ptr %q, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 1, %entry ], [ %next, %loop ]
  %to = getelementptr i32, ptr %sums, i64 %i
  %left.at = getelementptr i8, ptr %to, i64 -4
  %a.at = getelementptr i32, ptr %p, i64 %i
  %b.at = getelementptr i32, ptr %q, i64 %i
  %left = load i32, ptr %left.at
  %a = load i32, ptr %a.at
  %b = load i32, ptr %b.at
  %first = add i32 %left, %a
  %sum = add i32 %first, %b
  store i32 %sum, ptr %to
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}
;> define void @through_memory(ptr %sums, ptr %p, ptr %q, i64 %n) {
;> entry:
;>   br label %loop
;> loop:
;>   %i = phi i64 [ 1, %entry ], [ %next, %loop ]
;>   %to = getelementptr i32, ptr %sums, i64 %i
;>   %left.at = getelementptr i8, ptr %to, i64 -4
;>   %a.at = getelementptr i32, ptr %p, i64 %i
;>   %b.at = getelementptr i32, ptr %q, i64 %i
;>   %left = load i32, ptr %left.at, align 4
;>   %a = load i32, ptr %a.at, align 4
;>   %b = load i32, ptr %b.at, align 4
;>   %0 = add i32 %a, %b
;>   %1 = add i32 %0, %left
;>   store i32 %1, ptr %to, align 4
;>   %next = add i64 %i, 1
;>   %done = icmp eq i64 %next, %n
;>   br i1 %done, label %exit, label %loop
;> exit:
;>   ret void
;> }
