;;; calls
; A block for each case, and one phi for them all.
define i32 @f(i32 %v, i32 %k) {
entry:
  switch i32 %v, label %exit [
;; repeat
    i32 $i, label %a$i
;; end
  ]
;; repeat
a$i:
  %m$i = mul i32 %k, $r
  %x$i = call i32 @get(i32 %m$i)
  br label %exit
;; end
exit:
  %result = phi i32 [ 0, %entry ]
;; repeat
    , [ %x$i, %a$i ]
;; end
  ret i32 %result
}

;;; table
; Each case gives a constant.
define i32 @f(i32 %v) {
entry:
  switch i32 %v, label %exit [
;; repeat
    i32 $i, label %a$i
;; end
  ]
;; repeat
a$i:
  br label %exit
;; end
exit:
  %result = phi i32 [ 0, %entry ]
;; repeat
    , [ $r, %a$i ]
;; end
  ret i32 %result
}

;;; branching-cases
; Each case holds a branch of its own.
define i32 @f(i32 %v, i32 %k) {
entry:
  switch i32 %v, label %exit [
;; repeat
    i32 $i, label %a$i
;; end
  ]
;; repeat
a$i:
  %x$i = call i32 @get(i32 $r)
  %c$i = icmp slt i32 %x$i, %k
  br i1 %c$i, label %b$i, label %t$i
b$i:
  %y$i = add i32 %x$i, $j
  br label %t$i
t$i:
  %z$i = phi i32 [ %x$i, %a$i ], [ %y$i, %b$i ]
  br label %exit
;; end
exit:
  %result = phi i32 [ 0, %entry ]
;; repeat
    , [ %z$i, %t$i ]
;; end
  ret i32 %result
}

;;; interpreter
; The switch is the body of a loop.
define i32 @f(ptr %code) {
entry:
  br label %head
head:
  %pc = phi i64 [ 0, %entry ], [ %next, %latch ]
  %sum = phi i32 [ 0, %entry ], [ %new, %latch ]
  %at = getelementptr inbounds i32, ptr %code, i64 %pc
  %v = load i32, ptr %at
  switch i32 %v, label %exit [
;; repeat
    i32 $i, label %a$i
;; end
  ]
;; repeat
a$i:
  %x$i = xor i32 %sum, $r
  store i32 %x$i, ptr @global
  br label %latch
;; end
unused:
  br label %latch
latch:
  %new = phi i32 [ 0, %unused ]
;; repeat
    , [ %x$i, %a$i ]
;; end
  %next = add nuw i64 %pc, 1
  br label %head
exit:
  ret i32 %sum
}
