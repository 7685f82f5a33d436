; RUN: -passes=gvn
; PRECISE-OUTPUT:

declare void @grow(ptr)

; Each test is decided only once the call before it is known not to run.
define i32 @one_after_another(ptr %len) {
entry:
  store i32 1, ptr %len
  %first = load i32, ptr %len
  %full = icmp ugt i32 %first, 15
  br i1 %full, label %slow, label %next
slow:
  call void @grow(ptr %len)
  br label %next
next:
  %second = load i32, ptr %len
  %still.full = icmp ugt i32 %second, 15
  br i1 %still.full, label %slower, label %done
slower:
  call void @grow(ptr %len)
  br label %done
done:
  %third = load i32, ptr %len
  ret i32 %third
}
;> define i32 @one_after_another(ptr %len) {
;> entry:
;>   store i32 1, ptr %len, align 4
;>   br i1 false, label %slow, label %next
;> slow:
;>   call void @grow(ptr %len)
;>   br label %next
;> next:
;>   br i1 false, label %slower, label %done
;> slower:
;>   call void @grow(ptr %len)
;>   br label %done
;> done:
;>   ret i32 1
;> }

; The value does not dominate the join while the dead edge stands.
define i32 @from_the_live_arm(ptr %p, i32 %x) {
entry:
  br i1 true, label %live, label %join
live:
  %y = add i32 %x, 1
  store i32 %y, ptr %p
  br label %join
join:
  %value = load i32, ptr %p
  ret i32 %value
}
;> define i32 @from_the_live_arm(ptr %p, i32 %x) {
;> entry:
;>   br i1 true, label %live, label %join
;> live:
;>   %y = add i32 %x, 1
;>   store i32 %y, ptr %p, align 4
;>   br label %join
;> join:
;>   %value = phi i32 [ poison, %entry ], [ %y, %live ]
;>   ret i32 %value
;> }

define i32 @either_argument(i1 %c, ptr %p, ptr %q) {
  %slot = alloca i32
  call void @grow(ptr %slot)
  %either = select i1 %c, ptr %p, ptr %q
  store i32 1, ptr %either
  store i32 2, ptr %slot
  %value = load i32, ptr %either
  ret i32 %value
}
;> define i32 @either_argument(i1 %c, ptr %p, ptr %q) {
;>   %slot = alloca i32, align 4
;>   call void @grow(ptr %slot)
;>   %either = select i1 %c, ptr %p, ptr %q
;>   store i32 1, ptr %either, align 4
;>   store i32 2, ptr %slot, align 4
;>   ret i32 1
;> }

define i32 @argument_or_slot(i1 %c, ptr %p) {
  %slot = alloca i32
  %either = select i1 %c, ptr %p, ptr %slot
  store i32 1, ptr %either
  store i32 2, ptr %slot
  %value = load i32, ptr %either
  ret i32 %value
}
;> unchanged
