; RUN: -passes=mergefunc
; PRECISE-OUTPUT:

target triple = "x86_64-unknown-linux-gnu"

@table = constant [2 x ptr] [ptr @caller, ptr @other_caller]
;> @table = constant [2 x ptr] [ptr @caller, ptr @caller]

; The callers come first, and are equal only once their callees are merged.
define internal i32 @caller(i32 %x) unnamed_addr {
  %y = call i32 @count_down(i32 %x)
  ret i32 %y
}
;> unchanged

define internal i32 @other_caller(i32 %a) unnamed_addr {
  %b = call i32 @exported(i32 %a)
  ret i32 %b
}
;> erased

define internal i32 @count_down(i32 %x) unnamed_addr {
entry:
  %done = icmp eq i32 %x, 0
  br i1 %done, label %exit, label %recurse
recurse:
  %next = sub i32 %x, 1
  %inner = call i32 @count_down(i32 %next)
  br label %exit
exit:
  %value = phi i32 [ 7, %entry ], [ %inner, %recurse ]
  ret i32 %value
}
;> unchanged

; Other modules may call this, so it stays as an alias.
define dso_local i32 @exported(i32 %n) unnamed_addr {
start:
  %zero = icmp eq i32 %n, 0
  br i1 %zero, label %end, label %again
again:
  %less = sub i32 %n, 1
  %rest = call i32 @exported(i32 %less)
  br label %end
end:
  %result = phi i32 [ 7, %start ], [ %rest, %again ]
  ret i32 %result
}
;> @exported = dso_local unnamed_addr alias i32 (i32), ptr @count_down
