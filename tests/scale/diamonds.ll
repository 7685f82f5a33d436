;;; branches
; Each tests the value that the one before it chose. One arm stores, so it stays a branch.
define i32 @f(i32 %v0, ptr %p) {
  br label %s0
s0:
;; repeat
  %c$i = icmp slt i32 %v$i, $(r%1000)
  br i1 %c$i, label %a$i, label %b$i
a$i:
  %x$i = add i32 %v$i, $j
  store i32 %x$i, ptr %p
  br label %s$j
b$i:
  %y$i = call i32 @get(i32 %v$i)
  br label %s$j
s$j:
  %v$j = phi i32 [ %x$i, %a$i ], [ %y$i, %b$i ]
;; end
  ret i32 %v$n
}

;;; selects
; The arms are cheap, so the whole chain becomes one block.
define i32 @f(i32 %v0, i32 %k) {
  br label %s0
s0:
;; repeat
  %c$i = icmp slt i32 %v$i, %k
  br i1 %c$i, label %a$i, label %b$i
a$i:
  %x$i = add i32 %v$i, $j
  br label %s$j
b$i:
  %y$i = xor i32 %v$i, $r
  br label %s$j
s$j:
  %v$j = phi i32 [ %x$i, %a$i ], [ %y$i, %b$i ]
;; end
  ret i32 %v$n
}

;;; slots
; As clang writes them, with variables in stack slots.
define i32 @f(i32 %a, i32 %b) {
  %x = alloca i32
  %y = alloca i32
  store i32 %a, ptr %x
  store i32 %b, ptr %y
  br label %s0
s0:
;; repeat
  %k$i = load i32, ptr %x
  %m$i = and i32 %k$i, $(r%255+1)
  %c$i = icmp ne i32 %m$i, 0
  br i1 %c$i, label %a$i, label %b$i
a$i:
  %u$i = load i32, ptr %y
  %x$i = add nsw i32 %u$i, $j
  store i32 %x$i, ptr %y
  br label %s$j
b$i:
  %w$i = load i32, ptr %y
  %y$i = call i32 @get(i32 %w$i)
  store i32 %y$i, ptr %x
  br label %s$j
s$j:
;; end
  %result = load i32, ptr %y
  ret i32 %result
}

;;; early-exits
; One arm of each leaves through the same phi.
define i32 @f() {
  br label %s0
s0:
;; repeat
  %v$i = call i32 @get(i32 $i)
  %c$i = icmp slt i32 %v$i, 0
  br i1 %c$i, label %a$i, label %s$j
a$i:
  br label %exit
s$j:
;; end
  br label %exit
exit:
  %result = phi i32 [ 0, %s$n ]
;; repeat
    , [ %v$i, %a$i ]
;; end
  ret i32 %result
}
