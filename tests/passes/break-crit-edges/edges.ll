; RUN: -passes=break-crit-edges

; CHECK-LABEL: @twice(
; CHECK: phi i32 [ 1, %entry.join_crit_edge ], [ 1, %entry.join_crit_edge1 ], [ 2, %side ]
define i32 @twice(i32 %x) {
entry:
  switch i32 %x, label %side [ i32 1, label %join i32 2, label %join ]
side:
  br label %join
join:
  %r = phi i32 [ 1, %entry ], [ 1, %entry ], [ 2, %side ]
  ret i32 %r
}

; CHECK-LABEL: @latch(
; CHECK: loop.loop_crit_edge:
; CHECK-NEXT: br label %loop, !llvm.loop
define void @latch(i1 %c) {
entry:
  br label %loop
loop:
  br i1 %c, label %loop, label %out, !llvm.loop !0
out:
  ret void
}

; UNCHANGED: @unsplittable
define void @unsplittable(ptr %to) personality ptr null {
  indirectbr ptr %to, [label %a, label %b]
a:
  invoke void @latch(i1 true) to label %c unwind label %pad
c:
  br label %b
b:
  invoke void @latch(i1 true) to label %d unwind label %pad
d:
  ret void
pad:
  %caught = landingpad ptr cleanup
  ret void
}

!0 = distinct !{!0}
