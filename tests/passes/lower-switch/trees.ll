; RUN: -passes=lower-switch

; Cases 1 and 2 merge, and share a block and its phi with case 9.
; CHECK-LABEL: @weighted(
; CHECK: icmp slt i32 %x, 9
; CHECK-NEXT: !prof [[ROOT:![0-9]+]]
; CHECK: icmp eq i32 %x, 9
; CHECK-NEXT: label %join, label %other, !prof [[NINE:![0-9]+]]
; CHECK: %x.off = add i32 %x, -1
; CHECK-NEXT: icmp ule i32 %x.off, 1
; CHECK-NEXT: label %join, label %other, !prof [[LOW:![0-9]+]]
; CHECK: phi i32 [ 5, %LeafBlock ], [ 5, %LeafBlock1 ], [ 6, %other ]
define i32 @weighted(i32 %x) {
entry:
  switch i32 %x, label %other [ i32 9, label %join i32 1, label %join i32 2, label %join i32 4, label %other ], !prof !0
other:
  br label %join
join:
  %r = phi i32 [ 5, %entry ], [ 5, %entry ], [ 5, %entry ], [ 6, %other ]
  ret i32 %r
}

; The value's range leaves no way to the default, so the commonest target needs no test.
; CHECK-LABEL: @covered(
; CHECK: icmp eq i8 %low, 2
; CHECK-NEXT: label %rare, label %common
; CHECK-NOT: never:
define i32 @covered(i8 %x) {
  %low = and i8 %x, 3
  switch i8 %low, label %never [ i8 0, label %common i8 1, label %common i8 2, label %rare i8 3, label %common ]
never:
  ret i32 0
common:
  ret i32 1
rare:
  ret i32 2
}

; The greatest and the least value are not neighbours.
; CHECK-LABEL: @extremes(
; CHECK: icmp slt i8 %x, 127
; CHECK: icmp eq i8 %x, -128
define i1 @extremes(i8 %x) {
  switch i8 %x, label %no [ i8 127, label %yes i8 -128, label %yes ]
no:
  ret i1 false
yes:
  ret i1 true
}

; CHECK-LABEL: @latch(
; CHECK: br i1 {{.*}}, label %out, label %loop, !llvm.loop
define void @latch(i256 %x) {
entry:
  br label %loop
loop:
  %first = phi i1 [ true, %entry ], [ false, %loop ]
  switch i256 %x, label %loop [ i256 -5, label %out ], !llvm.loop !1
out:
  ret void
}

; CHECK: [[ROOT]] = !{!"branch_weights", i32 54, i32 104}
; CHECK: [[NINE]] = !{!"branch_weights", i32 100, i32 4}
; CHECK: [[LOW]] = !{!"branch_weights", i32 50, i32 4}
!0 = !{!"branch_weights", i32 6, i32 100, i32 20, i32 30, i32 2}
!1 = distinct !{!1}
