; RUN: -passes=instcombine<no-verify-fixpoint;max-iterations=1>

target datalayout = "e-n8:16:32:64"

; CHECK-LABEL: @commuted_and_flags_kept(
; CHECK-NEXT: %b = add nsw i37 %x, 7
define i37 @commuted_and_flags_kept(i37 %x) {
  %a = add nsw i37 3, %x
  %b = add nsw i37 4, %a
  ret i37 %b
}

; CHECK-LABEL: @flags_dropped_on_overflow(
; CHECK-NEXT: %b = add i8 %x, -56
define i8 @flags_dropped_on_overflow(i8 %x) {
  %a = add nsw i8 %x, 100
  %b = add nsw i8 %a, 100
  ret i8 %b
}

; CHECK-LABEL: @splat(
; CHECK-NEXT: %r = shl <vscale x 2 x i32> %x, splat (i32 3)
define <vscale x 2 x i32> @splat(<vscale x 2 x i32> %x) {
  %r = mul <vscale x 2 x i32> %x, splat (i32 8)
  ret <vscale x 2 x i32> %r
}

; UNCHANGED: @second_use
define i32 @second_use(i32 %x, i32 %y, i32 %z, ptr %p) {
  %d = sub i32 %y, %z
  store i32 %d, ptr %p, align 4
  %r = sub i32 %x, %d
  ret i32 %r
}

; CHECK-LABEL: @rotate(
; CHECK-NEXT: call i32 @llvm.fshl.i32(i32 %x, i32 %x, i32 5)
define i32 @rotate(i32 %x) {
  %high = shl i32 %x, 5
  %low = lshr i32 %x, 27
  %r = or i32 %low, %high
  ret i32 %r
}

; CHECK-LABEL: @byte_swap(
; CHECK-NEXT: call i32 @llvm.bswap.i32(i32 %x)
; CHECK-NEXT: ret
define i32 @byte_swap(i32 %x) {
  %b0 = shl i32 %x, 24
  %m1 = and i32 %x, 65280
  %b1 = shl i32 %m1, 8
  %s2 = lshr i32 %x, 8
  %b2 = and i32 %s2, 65280
  %b3 = lshr i32 %x, 24
  %p = or i32 %b0, %b1
  %q = or i32 %p, %b2
  %r = or i32 %q, %b3
  ret i32 %r
}

; CHECK-LABEL: @packed_fields(
; CHECK-NEXT: sub i32 %a, %b
; CHECK-NEXT: ret
define i32 @packed_fields(i32 %a, i32 %b) {
  %low = zext i32 %a to i64
  %wide = zext i32 %b to i64
  %high = shl i64 %wide, 32
  %both = or i64 %high, %low
  %first = trunc i64 %both to i32
  %shifted = lshr i64 %both, 32
  %second = trunc i64 %shifted to i32
  %r = sub i32 %first, %second
  ret i32 %r
}

; CHECK-LABEL: @narrowed(
; CHECK-NEXT: %r = add i8 %a, %b
define i8 @narrowed(i8 %a, i8 %b) {
  %x = zext i8 %a to i32
  %y = sext i8 %b to i32
  %sum = add nsw i32 %x, %y
  %r = trunc i32 %sum to i8
  ret i8 %r
}

; CHECK-LABEL: @inferred_flags(
; CHECK: add nuw nsw i32
; CHECK-NEXT: zext nneg i32
define i64 @inferred_flags(i8 %a) {
  %x = zext i8 %a to i32
  %sum = add i32 %x, 9
  %r = sext i32 %sum to i64
  ret i64 %r
}

; CHECK-LABEL: @digit(
; CHECK-NEXT: add i8 %c, -48
; CHECK-NEXT: icmp ult i8
; CHECK-SAME: 10
define i1 @digit(i8 %c) {
  %wide = sext i8 %c to i32
  %above = icmp sge i32 %wide, 48
  %below = icmp sle i32 %wide, 57
  %r = select i1 %above, i1 %below, i1 false
  ret i1 %r
}

; UNCHANGED: @short_circuit_hides_poison
define i1 @short_circuit_hides_poison(i1 %a, i1 %b) {
  %r = select i1 %a, i1 %b, i1 false
  ret i1 %r
}

; CHECK-LABEL: @maximum(
; CHECK-NEXT: call i32 @llvm.smax.i32(i32 %y, i32 %x)
define i32 @maximum(i32 %x, i32 %y) {
  %less = icmp slt i32 %x, %y
  %r = select i1 %less, i32 %y, i32 %x
  ret i32 %r
}

; CHECK-LABEL: @three_way(
; CHECK-NEXT: icmp slt i32 %x, %y
define i1 @three_way(i32 %x, i32 %y) {
  %order = call i8 @llvm.scmp.i8.i32(i32 %x, i32 %y)
  %r = icmp eq i8 %order, -1
  ret i1 %r
}

; CHECK-LABEL: @cannot_overflow(
; CHECK: ret i1 false
define i1 @cannot_overflow(i8 %a, ptr %p) {
  %x = zext i8 %a to i32
  %pair = call { i32, i1 } @llvm.sadd.with.overflow.i32(i32 %x, i32 1)
  %sum = extractvalue { i32, i1 } %pair, 0
  store i32 %sum, ptr %p
  %r = extractvalue { i32, i1 } %pair, 1
  ret i1 %r
}

; CHECK-LABEL: @frozen_operand(
; CHECK-NEXT: freeze i32 %x
; CHECK-NEXT: add i32
define i32 @frozen_operand(i32 %x) {
  %sum = add nsw i32 %x, 1
  %r = freeze i32 %sum
  ret i32 %r
}
