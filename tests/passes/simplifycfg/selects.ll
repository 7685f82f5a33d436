; RUN: -passes=simplifycfg

declare void @work()

; CHECK-LABEL: @diamond(
; CHECK: %v = load i32, ptr %p, align 4{{$}}
; CHECK: select i1 %c, i32 %v, i32 %sum, !prof
; CHECK-NEXT: ret
define i32 @diamond(i1 %c, ptr align 4 dereferenceable(4) %p, i32 %x) {
  br i1 %c, label %yes, label %no, !prof !0
yes:
  %v = load i32, ptr %p, align 4, !noundef !{}
  br label %join
no:
  %sum = add nsw i32 %x, 1
  br label %join
join:
  %r = phi i32 [ %v, %yes ], [ %sum, %no ]
  ret i32 %r
}

; UNCHANGED: @may_trap
define i32 @may_trap(i1 %c, i32 %x) {
entry:
  br i1 %c, label %yes, label %join
yes:
  %v = sdiv i32 %x, -1
  br label %join
join:
  %r = phi i32 [ %v, %yes ], [ 0, %entry ]
  ret i32 %r
}

; UNCHANGED: @promised_in_the_arm
define i8 @promised_in_the_arm(i1 %c, ptr align 8 dereferenceable(8) %p) {
entry:
  br i1 %c, label %yes, label %join
yes:
  %q = load ptr, ptr %p, align 8, !dereferenceable !{i64 1}
  %v = load i8, ptr %q
  br label %join
join:
  %r = phi i8 [ %v, %yes ], [ 0, %entry ]
  ret i8 %r
}

; UNCHANGED: @predictable
define i32 @predictable(i1 %c) {
entry:
  br i1 %c, label %yes, label %join, !prof !{!"branch_weights", i32 1, i32 2000}
yes:
  br label %join
join:
  %r = phi i32 [ 1, %yes ], [ 0, %entry ]
  ret i32 %r
}

; CHECK-LABEL: @shared_target(
; CHECK: [[LOW:%\w+]] = icmp sge i32 %x, 0
; CHECK: [[BOTH:%\w+]] = select i1 [[LOW]], i1 %high, i1 false
; CHECK-NEXT: br i1 [[BOTH]], label %inside, label %exit, !prof [[WEIGHTS:!\d+]]
; CHECK: [[WEIGHTS]] = !{!"branch_weights", i32 3, i32 13}
define void @shared_target(i32 %x, i32 %y) {
  %negative = icmp slt i32 %x, 0
  br i1 %negative, label %exit, label %next, !prof !0
next:
  %high = icmp slt i32 %y, 10
  br i1 %high, label %inside, label %exit, !prof !0
inside:
  call void @work()
  ret void
exit:
  ret void
}

!0 = !{!"branch_weights", i32 2, i32 6}
