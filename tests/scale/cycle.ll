;;; ring
; Each returns or calls the next, and the last calls the first.
;; repeat
define internal i32 @f$i(i32 %v, ptr %p) {
entry:
  %done = icmp slt i32 %v, 1
  br i1 %done, label %exit, label %deeper
deeper:
  %x = sub nsw i32 %v, 1
  %y = call i32 @f$(j%n)(i32 %x, ptr %p)
  %z = add i32 %y, $i
  br label %exit
exit:
  %result = phi i32 [ $i, %entry ], [ %z, %deeper ]
  ret i32 %result
}
;; end
define i32 @start(i32 %v, ptr %p) {
  %result = call i32 @f0(i32 %v, ptr %p)
  ret i32 %result
}

;;; forwarding
; All are external, and each only calls the next.
;; repeat
define i32 @f$i(i32 %v, ptr %p) {
  %y = call i32 @f$(j%n)(i32 %v, ptr %p)
  ret i32 %y
}
;; end
define i32 @start(i32 %v, ptr %p) {
  %result = call i32 @f0(i32 %v, ptr %p)
  ret i32 %result
}

;;; star
; One function calls all the others, and each calls it back.
;; repeat
define internal i32 @f$i(i32 %v) noinline {
  %x = xor i32 %v, $r
  %y = call i32 @dispatch(i32 %x)
  ret i32 %y
}
;; end
define i32 @dispatch(i32 %v) {
  switch i32 %v, label %other [
;; repeat
    i32 $i, label %a$i
;; end
  ]
;; repeat
a$i:
  %x$i = call i32 @f$i(i32 %v)
  ret i32 %x$i
;; end
other:
  ret i32 0
}
