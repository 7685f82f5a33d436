; RUN: -passes=correlated-propagation
; PRECISE-OUTPUT:

define i1 @implied_by_the_branch(i32 %x) {
entry:
  %small = icmp ult i32 %x, 10
  br i1 %small, label %inside, label %outside
inside:
  %r = icmp slt i32 %x, 20
  ret i1 %r
outside:
  %undecided = icmp slt i32 %x, 20
  ret i1 %undecided
}
;> define i1 @implied_by_the_branch(i32 %x) {
;> entry:
;>   %small = icmp ult i32 %x, 10
;>   br i1 %small, label %inside, label %outside
;> inside:
;>   ret i1 true
;> outside:
;>   %undecided = icmp slt i32 %x, 20
;>   ret i1 %undecided
;> }

define i32 @division_of_a_nonnegative(i32 %x) {
entry:
  %positive = icmp sgt i32 %x, 0
  br i1 %positive, label %inside, label %outside
inside:
  %q = sdiv i32 %x, 7
  ret i32 %q
outside:
  %r = srem i32 %x, 7
  ret i32 %r
}
;> define i32 @division_of_a_nonnegative(i32 %x) {
;> entry:
;>   %positive = icmp sgt i32 %x, 0
;>   br i1 %positive, label %inside, label %outside
;> inside:
;>   %q = udiv i32 %x, 7
;>   ret i32 %q
;> outside:
;>   %r = srem i32 %x, 7
;>   ret i32 %r
;> }

define i32 @impossible_case(i32 %x) {
entry:
  %low = and i32 %x, 3
  switch i32 %low, label %other [ i32 1, label %one
                                  i32 4, label %four ]
one:
  ret i32 10
four:
  ret i32 40
other:
  ret i32 0
}
;> define i32 @impossible_case(i32 %x) {
;> entry:
;>   %low = and i32 %x, 3
;>   switch i32 %low, label %other [
;>     i32 1, label %one
;>   ]
;> one:
;>   ret i32 10
;> other:
;>   ret i32 0
;> }
