;;; promoted
; All are written, and then all are read.
define i32 @f(i32 %s0) {
;; repeat
  %p$i = alloca i32
;; end
;; repeat
  %x$i = call i32 @get(i32 $i)
  store i32 %x$i, ptr %p$i
;; end
;; repeat
  %v$i = load i32, ptr %p$i
  %s$j = add i32 %s$i, %v$i
;; end
  ret i32 %s$n
}

;;; escaping
; All stay in memory.
define i32 @f(i32 %s0) {
;; repeat
  %p$i = alloca i32
;; end
;; repeat
  store i32 $i, ptr %p$i
  call void @escape(ptr %p$i)
;; end
;; repeat
  %v$i = load i32, ptr %p$i
  %s$j = add i32 %s$i, %v$i
;; end
  ret i32 %s$n
}

;;; counters
; Each becomes a phi of one loop.
define i32 @f(i32 %s0, i32 %count) {
entry:
;; repeat
  %p$i = alloca i32
  %g$i = call i32 @get(i32 $i)
  store i32 %g$i, ptr %p$i
;; end
  br label %loop
loop:
  %index = phi i32 [0, %entry], [%next, %loop]
;; repeat
  %u$i = load i32, ptr %p$i
  %x$i = add nsw i32 %u$i, $j
  store i32 %x$i, ptr %p$i
;; end
  %next = add nsw i32 %index, 1
  %again = icmp slt i32 %next, %count
  br i1 %again, label %loop, label %exit
exit:
;; repeat
  %v$i = load i32, ptr %p$i
  %s$j = add i32 %s$i, %v$i
;; end
  ret i32 %s$n
}

;;; nested-scopes
; Each is set one `if` deeper than the last, and read in the next block.
define void @f() {
;; repeat
  %p$i = alloca i32
;; end
;; repeat
  %x$i = call i32 @get(i32 $i)
  store i32 %x$i, ptr %p$i
  %c$i = icmp sgt i32 %x$i, 0
  br i1 %c$i, label %a$i, label %e$i
a$i:
  %v$i = load i32, ptr %p$i
  call void @use(i32 %v$i)
;; end
;; repeat backwards
  br label %e$i
e$i:
  call void @use(i32 $i)
;; end
  ret void
}
