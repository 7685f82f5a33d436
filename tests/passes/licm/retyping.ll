; RUN: -passes=licm

; A store may change the type of its memory, so of two stores with different types the later must stay the later.

; CHECK-LABEL: @retyped_last(
; CHECK: loop:
; CHECK: store i32
; CHECK: exit:
; CHECK-NOT: store i32
define void @retyped_last(ptr %tag, ptr %cells, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  store i32 7, ptr %tag, !tbaa !3
  %cell = getelementptr inbounds float, ptr %cells, i64 %i
  store float 2.5, ptr %cell, !tbaa !4
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; The load still leaves the loop: it cannot read a float.
; CHECK-LABEL: @counted_then_retyped(
; CHECK: load i32
; CHECK: loop:
; CHECK-NOT: load
; CHECK: store i32
; CHECK: exit:
; CHECK-NOT: store i32
define void @counted_then_retyped(ptr %tag, ptr %cells, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %old = load i32, ptr %tag, !tbaa !3
  %new = add i32 %old, 1
  store i32 %new, ptr %tag, !tbaa !3
  %cell = getelementptr inbounds float, ptr %cells, i64 %i
  store float 2.5, ptr %cell, !tbaa !4
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @retyped_first(
; CHECK: loop:
; CHECK-NOT: store i32
; CHECK: exit:
; CHECK-NEXT: store i32
define void @retyped_first(ptr %tag, ptr %cells, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %cell = getelementptr inbounds float, ptr %cells, i64 %i
  store float 2.5, ptr %cell, !tbaa !4
  %old = load i32, ptr %tag, !tbaa !3
  %new = add i32 %old, 1
  store i32 %new, ptr %tag, !tbaa !3
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

!0 = !{!"root"}
!1 = !{!"int", !0, i64 0}
!2 = !{!"float", !0, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}
