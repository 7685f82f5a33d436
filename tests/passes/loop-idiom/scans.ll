; RUN: -passes=loop-idiom,loop-deletion
target datalayout = "e-i64:64-n8:16:32:64"
target triple = "x86_64-unknown-linux-gnu"

; CHECK: @crc.table = private unnamed_addr constant [256 x i32] [i32 0, i32 1996959894, i32 -301047508,

; CHECK-LABEL: @set_bits(
; CHECK: @llvm.ctpop.i32
; CHECK-NOT: phi
; CHECK: ret i32
define i32 @set_bits(i32 %x0) {
entry:
  br label %loop
loop:
  %x = phi i32 [ %x0, %entry ], [ %next, %loop ]
  %count = phi i32 [ 0, %entry ], [ %count.next, %loop ]
  %count.next = add i32 %count, 1
  %less = add i32 %x, -1
  %next = and i32 %x, %less
  %done = icmp eq i32 %next, 0
  br i1 %done, label %exit, label %loop
exit:
  ret i32 %count.next
}

; CHECK-LABEL: @bit_length(
; CHECK: @llvm.ctlz.i32
; CHECK-NOT: phi
; CHECK: ret i32
define i32 @bit_length(i32 %x0) {
entry:
  br label %loop
loop:
  %x = phi i32 [ %x0, %entry ], [ %next, %loop ]
  %count = phi i32 [ 0, %entry ], [ %count.next, %loop ]
  %count.next = add i32 %count, 1
  %next = lshr i32 %x, 1
  %done = icmp eq i32 %next, 0
  br i1 %done, label %exit, label %loop
exit:
  ret i32 %count.next
}

; CHECK-LABEL: @varint_length(
; CHECK: @llvm.ctlz.i32
; CHECK: udiv i32 {{.*}}, 7
; CHECK-NOT: phi
; CHECK: ret i32
define i32 @varint_length(i32 %x0) {
entry:
  br label %loop
loop:
  %x = phi i32 [ %x0, %entry ], [ %next, %loop ]
  %count = phi i32 [ 0, %entry ], [ %count.next, %loop ]
  %count.next = add i32 %count, 1
  %next = lshr i32 %x, 7
  %done = icmp ult i32 %x, 128
  br i1 %done, label %exit, label %loop
exit:
  ret i32 %count.next
}

; CHECK-LABEL: @odd_part(
; CHECK: @llvm.cttz.i32
; CHECK-NOT: phi
; CHECK: ret i32
define i32 @odd_part(i32 %x0) mustprogress {
entry:
  br label %loop
loop:
  %x = phi i32 [ %x0, %entry ], [ %next, %loop ]
  %count = phi i32 [ 0, %entry ], [ %count.next, %loop ]
  %count.next = add i32 %count, 1
  %next = lshr i32 %x, 1
  %low = and i32 %next, 1
  %done = icmp ne i32 %low, 0
  br i1 %done, label %exit, label %loop
exit:
  ret i32 %next
}

; CHECK-LABEL: @power_above(
; CHECK: @llvm.ctlz.i32
; CHECK-NOT: phi
; CHECK: ret i32
define i32 @power_above(i32 %x0) mustprogress {
entry:
  br label %loop
loop:
  %x = phi i32 [ 1, %entry ], [ %next, %loop ]
  %count = phi i32 [ 0, %entry ], [ %count.next, %loop ]
  %count.next = add i32 %count, 1
  %next = shl i32 %x, 1
  %done = icmp uge i32 %next, %x0
  br i1 %done, label %exit, label %loop
exit:
  ret i32 %next
}

; It runs for ever on zero.
; CHECK-LABEL: @may_not_end(
; CHECK-NOT: cttz
; CHECK: br i1 %done
define i32 @may_not_end(i32 %x0) {
entry:
  br label %loop
loop:
  %x = phi i32 [ %x0, %entry ], [ %next, %loop ]
  %count = phi i32 [ 0, %entry ], [ %count.next, %loop ]
  %count.next = add i32 %count, 1
  %next = lshr i32 %x, 1
  %low = and i32 %next, 1
  %done = icmp ne i32 %low, 0
  br i1 %done, label %exit, label %loop
exit:
  ret i32 %count.next
}

; So does this, on a negative number.
; CHECK-LABEL: @signed_shift(
; CHECK-NOT: ctlz
; CHECK: br i1 %done
define i32 @signed_shift(i32 %x0) {
entry:
  br label %loop
loop:
  %x = phi i32 [ %x0, %entry ], [ %next, %loop ]
  %count = phi i32 [ 0, %entry ], [ %count.next, %loop ]
  %count.next = add i32 %count, 1
  %next = ashr i32 %x, 1
  %done = icmp eq i32 %next, 0
  br i1 %done, label %exit, label %loop
exit:
  ret i32 %count.next
}

; CHECK-LABEL: @crc32(
; CHECK: ptr @crc.table
; CHECK-NOT: phi
; CHECK: ret i32
define i32 @crc32(i32 %x0) {
entry:
  br label %loop
loop:
  %c = phi i32 [ %x0, %entry ], [ %next, %loop ]
  %k = phi i32 [ 0, %entry ], [ %k.next, %loop ]
  %low = and i32 %c, 1
  %even = icmp eq i32 %low, 0
  %half = lshr i32 %c, 1
  %reduced = xor i32 %half, -306674912
  %next = select i1 %even, i32 %half, i32 %reduced
  %k.next = add i32 %k, 1
  %done = icmp eq i32 %k.next, 8
  br i1 %done, label %exit, label %loop
exit:
  ret i32 %next
}

; CHECK-LABEL: @seven_steps(
; CHECK-NOT: crc.table
; CHECK: br i1 %done
define i32 @seven_steps(i32 %x0) {
entry:
  br label %loop
loop:
  %c = phi i32 [ %x0, %entry ], [ %next, %loop ]
  %k = phi i32 [ 0, %entry ], [ %k.next, %loop ]
  %low = and i32 %c, 1
  %even = icmp eq i32 %low, 0
  %half = lshr i32 %c, 1
  %reduced = xor i32 %half, -306674912
  %next = select i1 %even, i32 %half, i32 %reduced
  %k.next = add i32 %k, 1
  %done = icmp eq i32 %k.next, 7
  br i1 %done, label %exit, label %loop
exit:
  ret i32 %next
}

; CHECK-LABEL: @not_linear(
; CHECK-NOT: crc.table
; CHECK: br i1 %done
define i32 @not_linear(i32 %x0) {
entry:
  br label %loop
loop:
  %c = phi i32 [ %x0, %entry ], [ %next, %loop ]
  %k = phi i32 [ 0, %entry ], [ %k.next, %loop ]
  %low = and i32 %c, 1
  %even = icmp eq i32 %low, 0
  %half = lshr i32 %c, 1
  %reduced = add i32 %half, -306674912
  %next = select i1 %even, i32 %half, i32 %reduced
  %k.next = add i32 %k, 1
  %done = icmp eq i32 %k.next, 8
  br i1 %done, label %exit, label %loop
exit:
  ret i32 %next
}

; CHECK-LABEL: @length(
; CHECK: call i64 @strlen(ptr %s)
; CHECK-NOT: phi
; CHECK: ret i64
define i64 @length(ptr %s) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds i8, ptr %s, i64 %i
  %c = load i8, ptr %at
  %next = add i64 %i, 1
  %done = icmp eq i8 %c, 0
  br i1 %done, label %exit, label %loop
exit:
  ret i64 %i
}

; CHECK-LABEL: @freestanding(
; CHECK-NOT: strlen
; CHECK: br i1 %done
define i64 @freestanding(ptr %s) "no-builtins" {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds i8, ptr %s, i64 %i
  %c = load i8, ptr %at
  %next = add i64 %i, 1
  %done = icmp eq i8 %c, 0
  br i1 %done, label %exit, label %loop
exit:
  ret i64 %i
}

; CHECK-LABEL: @slide_down(
; CHECK: @llvm.memmove
; CHECK-NOT: store
; CHECK: ret void
define void @slide_down(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add nuw i64 %i, 1
  %from = getelementptr inbounds i32, ptr %a, i64 %next
  %x = load i32, ptr %from
  %to = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 %x, ptr %to
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; This spreads the first element over the array.
; CHECK-LABEL: @smear(
; CHECK-NOT: memmove
; CHECK: store i32
define void @smear(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add nuw i64 %i, 1
  %from = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %from
  %to = getelementptr inbounds i32, ptr %a, i64 %next
  store i32 %x, ptr %to
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}
