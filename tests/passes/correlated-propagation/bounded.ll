; RUN: -passes=correlated-propagation -check-each
; PRECISE-OUTPUT:

define double @conversion(i64 %x) {
entry:
  %small = icmp ult i64 %x, 9007199254740992
  br i1 %small, label %inside, label %outside
inside:
  %exact = uitofp i64 %x to double
  ret double %exact
outside:
  %rounded = uitofp i64 %x to double
  ret double %rounded
}
;> define double @conversion(i64 %x) {
;> entry:
;>   %small = icmp ult i64 %x, 9007199254740992
;>   br i1 %small, label %inside, label %outside
;> inside:
;>   %exact = uitofp nneg i64 %x to double
;>   ret double %exact
;> outside:
;>   %rounded = uitofp i64 %x to double
;>   ret double %rounded
;> }

; Each tests for 10 to 19.
define i1 @one_end(i8 %x) {
entry:
  %offset = add i8 %x, -10
  %unknown = icmp ult i8 %offset, 10
  %is_high = icmp ugt i8 %x, 14
  br i1 %is_high, label %high, label %low
high:
  %below_top = icmp ult i8 %offset, 10
  ret i1 %below_top
low:
  %above_bottom = icmp ult i8 %offset, 10
  %both = and i1 %unknown, %above_bottom
  ret i1 %both
}
;> define i1 @one_end(i8 %x) {
;> entry:
;>   %offset = add i8 %x, -10
;>   %unknown = icmp ult i8 %offset, 10
;>   %is_high = icmp ugt i8 %x, 14
;>   br i1 %is_high, label %high, label %low
;> high:
;>   %0 = icmp ule i8 %x, 19
;>   ret i1 %0
;> low:
;>   %1 = icmp uge i8 %x, 10
;>   %both = and i1 %unknown, %1
;>   ret i1 %both
;> }

; From -10 to 9, which is no one interval of unsigned numbers.
define i1 @wraps(i8 %x) {
entry:
  %is_high = icmp ugt i8 %x, 4
  call void @llvm.assume(i1 %is_high)
  %offset = add i8 %x, 10
  %inside = icmp ult i8 %offset, 20
  ret i1 %inside
}
;> unchanged

; By the time that the test is rewritten, both addends are constants.
define i1 @addend_folds(i8 %a, i8 %b) {
  %is_less = icmp ult i8 %a, %b
  call void @llvm.assume(i1 %is_less)
  %x = udiv i8 %a, %b
  %offset = add i8 -1, %x
  %inside = icmp ult i8 %offset, -1
  ret i1 %inside
}
;> define i1 @addend_folds(i8 %a, i8 %b) {
;>   %is_less = icmp ult i8 %a, %b
;>   call void @llvm.assume(i1 %is_less)
;>   %1 = icmp uge i8 0, 1
;>   ret i1 %1
;> }
