; RUN: -passes=constraint-elimination

declare void @panic()

; CHECK-LABEL: @chain(
; CHECK-NOT: @panic
; CHECK: {{^}}}
define void @chain(i8 %i, i8 %n, i8 %len) {
  %g0.c = icmp ult i8 %i, %n
  br i1 %g0.c, label %g0, label %pass
g0:
  %g1.c = icmp ule i8 %n, %len
  br i1 %g1.c, label %g1, label %pass
g1:
  %ok = icmp ult i8 %i, %len
  br i1 %ok, label %pass, label %fail
pass:
  ret void
fail:
  call void @panic()
  unreachable
}

; `i` may equal `len`.
; UNCHANGED: @not_strict
define void @not_strict(i8 %i, i8 %n, i8 %len) {
  %g0.c = icmp ule i8 %i, %n
  br i1 %g0.c, label %g0, label %pass
g0:
  %g1.c = icmp ule i8 %n, %len
  br i1 %g1.c, label %g1, label %pass
g1:
  %ok = icmp ult i8 %i, %len
  br i1 %ok, label %pass, label %fail
pass:
  ret void
fail:
  call void @panic()
  unreachable
}

; The sum has no flag, but cannot wrap.
; CHECK-LABEL: @next(
; CHECK-NOT: @panic
; CHECK: {{^}}}
define void @next(i8 %i, i8 %n, i8 %len) {
  %g0.c = icmp ult i8 %i, %n
  br i1 %g0.c, label %g0, label %pass
g0:
  %g1.c = icmp ult i8 %n, %len
  br i1 %g1.c, label %g1, label %pass
g1:
  %j = add i8 %i, 1
  %ok = icmp ult i8 %j, %len
  br i1 %ok, label %pass, label %fail
pass:
  ret void
fail:
  call void @panic()
  unreachable
}

; CHECK-LABEL: @from_the_end(
; CHECK-NOT: @panic
; CHECK: {{^}}}
define void @from_the_end(i8 %i, i8 %n, i8 %len) {
  %g0.c = icmp ult i8 %i, %len
  br i1 %g0.c, label %g0, label %pass
g0:
  %last = add i8 %len, -1
  %j = sub i8 %last, %i
  %ok = icmp ult i8 %j, %len
  br i1 %ok, label %pass, label %fail
pass:
  ret void
fail:
  call void @panic()
  unreachable
}

; `i - 1` wraps if `i` is zero.
; UNCHANGED: @before_the_start
define void @before_the_start(i8 %i, i8 %n, i8 %len) {
  %g0.c = icmp ult i8 %i, %len
  br i1 %g0.c, label %g0, label %pass
g0:
  %j = add i8 %i, -1
  %ok = icmp ult i8 %j, %len
  br i1 %ok, label %pass, label %fail
pass:
  ret void
fail:
  call void @panic()
  unreachable
}

; CHECK-LABEL: @previous(
; CHECK-NOT: @panic
; CHECK: {{^}}}
define void @previous(i8 %i, i8 %n, i8 %len) {
  %g0.c = icmp ult i8 %i, %len
  br i1 %g0.c, label %g0, label %pass
g0:
  %g1.c = icmp ne i8 %i, 0
  br i1 %g1.c, label %g1, label %pass
g1:
  %j = add i8 %i, -1
  %ok = icmp ult i8 %j, %len
  br i1 %ok, label %pass, label %fail
pass:
  ret void
fail:
  call void @panic()
  unreachable
}

; CHECK-LABEL: @midpoint(
; CHECK-NOT: @panic
; CHECK: {{^}}}
define void @midpoint(i8 %i, i8 %n, i8 %len) {
  %g0.c = icmp ult i8 %i, %n
  br i1 %g0.c, label %g0, label %pass
g0:
  %g1.c = icmp ule i8 %n, %len
  br i1 %g1.c, label %g1, label %pass
g1:
  %d = sub i8 %n, %i
  %h = lshr i8 %d, 1
  %m = add i8 %i, %h
  %ok = icmp ult i8 %m, %len
  br i1 %ok, label %pass, label %fail
pass:
  ret void
fail:
  call void @panic()
  unreachable
}

; CHECK-LABEL: @mixed_signs(
; CHECK-NOT: @panic
; CHECK: {{^}}}
define void @mixed_signs(i8 %i, i8 %n, i8 %len) {
  %g0.c = icmp sge i8 %i, 0
  br i1 %g0.c, label %g0, label %pass
g0:
  %g1.c = icmp slt i8 %i, %n
  br i1 %g1.c, label %g1, label %pass
g1:
  %g2.c = icmp ule i8 %n, %len
  br i1 %g2.c, label %g2, label %pass
g2:
  %ok = icmp ult i8 %i, %len
  br i1 %ok, label %pass, label %fail
pass:
  ret void
fail:
  call void @panic()
  unreachable
}

; A negative `i` is large as unsigned.
; UNCHANGED: @may_be_negative
define void @may_be_negative(i8 %i, i8 %n, i8 %len) {
  %g0.c = icmp slt i8 %i, %n
  br i1 %g0.c, label %g0, label %pass
g0:
  %g1.c = icmp ule i8 %n, %len
  br i1 %g1.c, label %g1, label %pass
g1:
  %ok = icmp ult i8 %i, %len
  br i1 %ok, label %pass, label %fail
pass:
  ret void
fail:
  call void @panic()
  unreachable
}

; CHECK-LABEL: @minimum(
; CHECK-NOT: @panic
; CHECK: {{^}}}
define void @minimum(i8 %i, i8 %n, i8 %len) {
  %m = call i8 @llvm.umin.i8(i8 %n, i8 %len)
  %a = icmp ult i8 %i, %m
  call void @llvm.assume(i1 %a)
  %ok = icmp ult i8 %i, %len
  br i1 %ok, label %pass, label %fail
pass:
  ret void
fail:
  call void @panic()
  unreachable
}

; Only one of the two bounds `i`.
; UNCHANGED: @maximum
define void @maximum(i8 %i, i8 %n, i8 %len) {
  %m = call i8 @llvm.umax.i8(i8 %n, i8 %len)
  %a = icmp ult i8 %i, %m
  call void @llvm.assume(i1 %a)
  %ok = icmp ult i8 %i, %len
  br i1 %ok, label %pass, label %fail
pass:
  ret void
fail:
  call void @panic()
  unreachable
}

; CHECK-LABEL: @checked_subtraction(
; CHECK-NOT: with.overflow
; CHECK: {{^}}}
define void @checked_subtraction(i8 %i, i8 %n, i8 %len) {
  %g0.c = icmp ult i8 %i, %n
  br i1 %g0.c, label %g0, label %pass
g0:
  %g1.c = icmp ule i8 %n, %len
  br i1 %g1.c, label %g1, label %pass
g1:
  %r = call {i8, i1} @llvm.usub.with.overflow.i8(i8 %len, i8 %i)
  %o = extractvalue {i8, i1} %r, 1
  %ok = xor i1 %o, true
  br i1 %ok, label %pass, label %fail
pass:
  ret void
fail:
  call void @panic()
  unreachable
}

; CHECK-LABEL: @offsets(
; CHECK-NOT: @panic
; CHECK: {{^}}}
define void @offsets(ptr %p, i64 %i, i64 %n) {
  %g0.c = icmp slt i64 %i, %n
  br i1 %g0.c, label %g0, label %pass
g0:
  %q = getelementptr inbounds i32, ptr %p, i64 %i
  %r = getelementptr inbounds i8, ptr %q, i64 4
  %end = getelementptr inbounds i32, ptr %p, i64 %n
  %ok = icmp ule ptr %r, %end
  br i1 %ok, label %pass, label %fail
pass:
  ret void
fail:
  call void @panic()
  unreachable
}

; These addresses may wrap.
; UNCHANGED: @wrapping_offsets
define void @wrapping_offsets(ptr %p, i64 %i, i64 %n) {
  %g0.c = icmp slt i64 %i, %n
  br i1 %g0.c, label %g0, label %pass
g0:
  %q = getelementptr i32, ptr %p, i64 %i
  %end = getelementptr i32, ptr %p, i64 %n
  %ok = icmp ule ptr %q, %end
  br i1 %ok, label %pass, label %fail
pass:
  ret void
fail:
  call void @panic()
  unreachable
}

; CHECK-LABEL: @induction(
; CHECK-NOT: @panic
; CHECK: {{^}}}
define void @induction(i8 %start, i8 %len) {
entry:
  %any = icmp ult i8 %start, %len
  br i1 %any, label %loop, label %exit
loop:
  %i = phi i8 [ %start, %entry ], [ %next, %latch ]
  %ok = icmp ult i8 %i, %len
  br i1 %ok, label %latch, label %fail
latch:
  %next = add i8 %i, 1
  %done = icmp eq i8 %next, %len
  br i1 %done, label %exit, label %loop
exit:
  ret void
fail:
  call void @panic()
  unreachable
}

; A step of two may miss the exit.
; UNCHANGED: @steps_over_the_end
define void @steps_over_the_end(i8 %start, i8 %len) {
entry:
  %any = icmp ult i8 %start, %len
  br i1 %any, label %loop, label %exit
loop:
  %i = phi i8 [ %start, %entry ], [ %next, %latch ]
  %ok = icmp ult i8 %i, %len
  br i1 %ok, label %latch, label %fail
latch:
  %next = add i8 %i, 2
  %done = icmp eq i8 %next, %len
  br i1 %done, label %exit, label %loop
exit:
  ret void
fail:
  call void @panic()
  unreachable
}

; CHECK-LABEL: @binary_search(
; CHECK-NOT: @panic
; CHECK: {{^}}}
define i8 @binary_search(i8 %len, i8 %other, i8 %key) {
entry:
  br label %loop
loop:
  %low = phi i8 [ 0, %entry ], [ %new.low, %latch ]
  %high = phi i8 [ %len, %entry ], [ %new.high, %latch ]
  %more = icmp ult i8 %low, %high
  br i1 %more, label %body, label %exit
body:
  %size = sub i8 %high, %low
  %half = lshr i8 %size, 1
  %middle = add i8 %low, %half
  %ok = icmp ult i8 %middle, %len
  br i1 %ok, label %latch, label %fail
latch:
  %less = icmp slt i8 %middle, %key
  %after = add i8 %middle, 1
  %new.low = select i1 %less, i8 %after, i8 %low
  %new.high = select i1 %less, i8 %high, i8 %middle
  br label %loop
exit:
  ret i8 %low
fail:
  call void @panic()
  unreachable
}

; Nothing relates the first bound to the length.
; UNCHANGED: @unbounded_search
define i8 @unbounded_search(i8 %len, i8 %other, i8 %key) {
entry:
  br label %loop
loop:
  %low = phi i8 [ 0, %entry ], [ %new.low, %latch ]
  %high = phi i8 [ %other, %entry ], [ %new.high, %latch ]
  %more = icmp ult i8 %low, %high
  br i1 %more, label %body, label %exit
body:
  %size = sub i8 %high, %low
  %half = lshr i8 %size, 1
  %middle = add i8 %low, %half
  %ok = icmp ult i8 %middle, %len
  br i1 %ok, label %latch, label %fail
latch:
  %less = icmp slt i8 %middle, %key
  %after = add i8 %middle, 1
  %new.low = select i1 %less, i8 %after, i8 %low
  %new.high = select i1 %less, i8 %high, i8 %middle
  br label %loop
exit:
  ret i8 %low
fail:
  call void @panic()
  unreachable
}

; CHECK-LABEL: @ring(
; CHECK-NOT: urem
; CHECK: select
define i8 @ring(i8 %i, i8 %len) {
  %inside = icmp ult i8 %i, %len
  call void @llvm.assume(i1 %inside)
  %next = add i8 %i, 1
  %wrapped = urem i8 %next, %len
  ret i8 %wrapped
}

; The first operand matters even where the second is false, so only the second may rely on the other.
; CHECK-LABEL: @either_implies_the_other(
; CHECK: %both = and i1 %first, true
define i1 @either_implies_the_other(i8 %a, i8 %b, i8 %c) {
  %same = icmp eq i8 %b, %c
  call void @llvm.assume(i1 %same)
  %first = icmp ult i8 %a, %b
  %second = icmp ult i8 %a, %c
  %both = and i1 %first, %second
  ret i1 %both
}

; CHECK-LABEL: @filter(
; CHECK-NOT: @panic
; CHECK: {{^}}}
define void @filter(i8 range(i8 0, 100) %len) {
entry:
  %empty = icmp eq i8 %len, 0
  br i1 %empty, label %exit, label %loop
loop:
  %read = phi i8 [ 0, %entry ], [ %next.read, %latch ]
  %write = phi i8 [ 0, %entry ], [ %next.write, %latch ]
  %ok = icmp ult i8 %write, %len
  br i1 %ok, label %latch, label %fail
latch:
  %is.kept = trunc i8 %read to i1
  %after = add i8 %write, 1
  %next.write = select i1 %is.kept, i8 %after, i8 %write
  %next.read = add i8 %read, 1
  %more = icmp ult i8 %next.read, %len
  br i1 %more, label %loop, label %exit
exit:
  ret void
fail:
  call void @panic()
  unreachable
}

; UNCHANGED: @outruns_its_counter
define void @outruns_its_counter(i8 range(i8 0, 100) %len) {
entry:
  %empty = icmp eq i8 %len, 0
  br i1 %empty, label %exit, label %loop
loop:
  %read = phi i8 [ 0, %entry ], [ %next.read, %latch ]
  %write = phi i8 [ 0, %entry ], [ %next.write, %latch ]
  %ok = icmp ult i8 %write, %len
  br i1 %ok, label %latch, label %fail
latch:
  %is.kept = trunc i8 %read to i1
  %after = add i8 %write, 3
  %next.write = select i1 %is.kept, i8 %after, i8 %write
  %next.read = add i8 %read, 1
  %more = icmp ult i8 %next.read, %len
  br i1 %more, label %loop, label %exit
exit:
  ret void
fail:
  call void @panic()
  unreachable
}
