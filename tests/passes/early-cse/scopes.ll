; RUN: -passes=early-cse
; PRECISE-OUTPUT:

declare void @clobber()

; The survivor keeps only the flags that both had.
define i32 @commuted(i32 %x, i32 %y) {
  %a = add nsw nuw i32 %x, %y
  %b = add nsw i32 %y, %x
  %r = mul i32 %a, %b
  ret i32 %r
}
;> define i32 @commuted(i32 %x, i32 %y) {
;>   %a = add nsw i32 %x, %y
;>   %r = mul i32 %a, %a
;>   ret i32 %r
;> }

; Neither arm dominates the other.
define i32 @siblings(i1 %c, i32 %x) {
entry:
  br i1 %c, label %left, label %right
left:
  %a = mul i32 %x, %x
  ret i32 %a
right:
  %b = mul i32 %x, %x
  ret i32 %b
}
;> unchanged

define i32 @forwarded_until_a_call(ptr %p, i32 %x) {
  store i32 %x, ptr %p
  %a = load i32, ptr %p
  call void @clobber()
  %b = load i32, ptr %p
  %r = add i32 %a, %b
  ret i32 %r
}
;> define i32 @forwarded_until_a_call(ptr %p, i32 %x) {
;>   store i32 %x, ptr %p, align 4
;>   call void @clobber()
;>   %b = load i32, ptr %p, align 4
;>   %r = add i32 %x, %b
;>   ret i32 %r
;> }

define i32 @volatile_loads(ptr %p) {
  %a = load volatile i32, ptr %p
  %b = load volatile i32, ptr %p
  %r = add i32 %a, %b
  ret i32 %r
}
;> unchanged
