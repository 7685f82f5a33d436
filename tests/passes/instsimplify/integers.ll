; RUN: -passes=instsimplify

; CHECK-LABEL: @constants(
; CHECK-NEXT: ret i128 -170141183460469231731687303715884105728
define i128 @constants() {
  %sum = add i8 100, 27
  %amount = zext i8 %sum to i128
  %shifted = shl i128 1, %amount
  ret i128 %shifted
}

; CHECK-LABEL: @undefined_lanes(
; CHECK-NEXT: ret <3 x i8> <i8 3, i8 poison, i8 poison>
define <3 x i8> @undefined_lanes() {
  %quotient = sdiv <3 x i8> <i8 7, i8 1, i8 -128>, <i8 2, i8 0, i8 -1>
  ret <3 x i8> %quotient
}

; CHECK-LABEL: @widened_condition(
; CHECK-NEXT: ret i1 %c
define i1 @widened_condition(i1 %c) {
  %wide = zext i1 %c to i32
  %masked = and i32 %wide, 255
  %again = icmp ne i32 %masked, 0
  ret i1 %again
}

; CHECK-LABEL: @cancelled(
; CHECK-NEXT: ret <vscale x 2 x i32> %x
define <vscale x 2 x i32> @cancelled(<vscale x 2 x i32> %x, <vscale x 2 x i32> %y) {
  %sum = add <vscale x 2 x i32> %x, %y
  %difference = sub <vscale x 2 x i32> %sum, %y
  %same = mul <vscale x 2 x i32> %difference, splat (i32 1)
  ret <vscale x 2 x i32> %same
}

; CHECK-LABEL: @declared_ranges(
; CHECK-NEXT: ret i1 true
define i1 @declared_ranges(i32 range(i32 -3, 10) %x, ptr %p) {
  %loaded = load i8, ptr %p, !range !{i8 0, i8 2, i8 5, i8 7}
  %a = icmp slt i32 %x, 10
  %b = icmp ult i8 %loaded, 7
  %both = and i1 %a, %b
  ret i1 %both
}

; CHECK-LABEL: @implied(
; CHECK-NEXT: ret i1 false
define i1 @implied(i32 %x) {
  %small = icmp ult i32 %x, 4
  %large = icmp sgt i32 %x, 9
  %both = select i1 %small, i1 %large, i1 false
  ret i1 %both
}

; CHECK-LABEL: @intrinsics(
; CHECK-NEXT: ret { i8, i1 } { i8 -124, i1 true }
define { i8, i1 } @intrinsics() {
  %zeros = call i8 @llvm.ctlz.i8(i8 8, i1 true)
  %rotated = call i8 @llvm.fshl.i8(i8 %zeros, i8 %zeros, i8 12)
  %bits = or i8 %rotated, 2
  %product = call { i8, i1 } @llvm.smul.with.overflow.i8(i8 %bits, i8 2)
  ret { i8, i1 } %product
}

; CHECK-LABEL: @frozen(
; CHECK-NEXT: %sum = add i32 %x, 1
; CHECK-NEXT: ret i32 %sum
define i32 @frozen(i32 noundef %x) {
  %sum = add i32 %x, 1
  %frozen = freeze i32 %sum
  ret i32 %frozen
}

; UNCHANGED: @freeze_stops_poison
define i32 @freeze_stops_poison(i32 noundef %x) {
  %sum = add nsw i32 %x, 1
  %frozen = freeze i32 %sum
  ret i32 %frozen
}

; UNCHANGED: @undef_is_better_than_poison
define i32 @undef_is_better_than_poison(i1 %c, i32 %x) {
  %chosen = select i1 %c, i32 %x, i32 undef
  ret i32 %chosen
}

; UNCHANGED: @select_hides_overflow
define i8 @select_hides_overflow(i8 %x) {
  %is_max = icmp eq i8 %x, 127
  %next = add nsw i8 %x, 1
  %wrapped = select i1 %is_max, i8 -128, i8 %next
  ret i8 %wrapped
}

; UNCHANGED: @must_stay_a_tail_call
define i32 @must_stay_a_tail_call(i32 %x) {
  %count = musttail call i32 @llvm.ctpop.i32(i32 7)
  ret i32 %count
}
