; RUN: -passes=correlated-propagation

declare void @panic() noreturn
declare void @use(i1)

; CHECK-LABEL: @bounds_and_overflow(
; CHECK-NOT: with.overflow
; CHECK: add nuw i64 %i, 1
; CHECK-NOT: @panic
define i64 @bounds_and_overflow(i64 %i, i64 %n, i64 %len) {
  %fits = icmp ule i64 %n, %len
  %below = icmp ult i64 %i, %n
  %both = select i1 %fits, i1 %below, i1 false
  br i1 %both, label %check, label %exit
check:
  %in_bounds = icmp ult i64 %i, %len
  br i1 %in_bounds, label %step, label %fail
step:
  %pair = call { i64, i1 } @llvm.uadd.with.overflow.i64(i64 %i, i64 1)
  %wrapped = extractvalue { i64, i1 } %pair, 1
  br i1 %wrapped, label %fail, label %done
done:
  %next = extractvalue { i64, i1 } %pair, 0
  ret i64 %next
fail:
  call void @panic()
  unreachable
exit:
  ret i64 0
}

; CHECK-LABEL: @counter(
; CHECK: zext nneg i32 %i to i64
; CHECK: urem i32 %i, 3
define void @counter(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %wide = sext i32 %i to i64
  %rest = srem i32 %i, 3
  %slot = getelementptr i32, ptr %p, i64 %wide
  store i32 %rest, ptr %slot
  %next = add nsw i32 %i, 1
  %done = icmp eq i32 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; An assumption holds only after it.
; CHECK-LABEL: @assumed(
; CHECK: call void @use(i1 %before)
; CHECK: call void @llvm.assume(i1 %known)
; CHECK: call void @use(i1 false)
define void @assumed(ptr %p) {
  %before = icmp eq ptr %p, null
  call void @use(i1 %before)
  %known = icmp ne ptr %p, null
  call void @llvm.assume(i1 %known)
  %after = icmp eq ptr %p, null
  call void @use(i1 %after)
  ret void
}

; UNCHANGED: @different_pointers
define i1 @different_pointers(ptr nonnull %p, ptr nonnull %q, ptr %r) {
  %same = icmp eq ptr %p, %q
  %differs = icmp ne ptr %r, %p
  br i1 %differs, label %test, label %exit
test:
  %is_null = icmp eq ptr %r, null
  ret i1 %is_null
exit:
  ret i1 %same
}

; UNCHANGED: @mixed_signs
define i1 @mixed_signs(i32 %a, i32 %b) {
  %less = icmp slt i32 %a, %b
  br i1 %less, label %test, label %exit
test:
  %below = icmp ult i32 %a, %b
  ret i1 %below
exit:
  ret i1 false
}
