; RUN: -passes=loop-simplify

declare void @f()
declare i32 @personality(...)

; CHECK-LABEL: @all_three(
; CHECK: loop.preheader:
; CHECK-NEXT: phi i32
; CHECK: loop.backedge:
; CHECK: br label %loop, !llvm.loop
; CHECK: exit.loopexit:
define void @all_three(i32 %x, i1 %c) {
entry:
  switch i32 %x, label %exit [ i32 0, label %loop
                               i32 1, label %other ]
other:
  br label %loop
loop:
  %v = phi i32 [ 0, %entry ], [ 1, %other ], [ 2, %loop ], [ 3, %again ]
  br i1 %c, label %loop, label %again, !llvm.loop !0
again:
  br i1 %c, label %loop, label %exit, !llvm.loop !0
exit:
  ret void
}

; CHECK-LABEL: @shared_pad(
; CHECK: landingpad
; CHECK: landingpad
; CHECK: pad:
; CHECK-NEXT: phi { ptr, i32 }
define void @shared_pad() personality ptr @personality {
entry:
  invoke void @f() to label %loop unwind label %pad
loop:
  invoke void @f() to label %loop unwind label %pad
pad:
  %e = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %e
}

; UNCHANGED: @computed
define void @computed(ptr %to) {
entry:
  indirectbr ptr %to, [label %loop, label %exit]
loop:
  indirectbr ptr %to, [label %loop, label %exit]
exit:
  ret void
}

!0 = distinct !{!0}
