; RUN: -passes=loop-vectorize
; RUN: -passes=loop-vectorize,loop-vectorize
target triple = "x86_64-unknown-linux-gnu"

; CHECK-LABEL: @width_and_count(
; CHECK: store <2 x i32>
; CHECK: store <2 x i32>
; CHECK: store <2 x i32>
; CHECK: store <2 x i32>
; CHECK-NOT: store <
; CHECK: store i32
define void @width_and_count(ptr noalias %a, ptr noalias %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at
  %y = add i32 %x, 1
  %to = getelementptr inbounds i32, ptr %b, i64 %i
  store i32 %y, ptr %to
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit, !llvm.loop !0
exit:
  ret void
}

; UNCHANGED: @disabled
define void @disabled(ptr noalias %a, ptr noalias %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at
  %y = add i32 %x, 1
  %to = getelementptr inbounds i32, ptr %b, i64 %i
  store i32 %y, ptr %to
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit, !llvm.loop !3
exit:
  ret void
}

; CHECK-LABEL: @assumed_safe(
; CHECK-NOT: ptrtoint
; CHECK: store <4 x i32>
define void @assumed_safe(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at, !llvm.access.group !7
  %y = add i32 %x, 1
  %to = getelementptr inbounds i32, ptr %b, i64 %i
  store i32 %y, ptr %to, !llvm.access.group !7
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit, !llvm.loop !5
exit:
  ret void
}

; UNCHANGED: @for_size
define void @for_size(ptr noalias %a, ptr noalias %b, i64 %n) optsize {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at
  %y = add i32 %x, 1
  %to = getelementptr inbounds i32, ptr %b, i64 %i
  store i32 %y, ptr %to
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

!0 = distinct !{!0, !1, !2}
!1 = !{!"llvm.loop.vectorize.width", i32 2}
!2 = !{!"llvm.loop.interleave.count", i32 4}
!3 = distinct !{!3, !4}
!4 = !{!"llvm.loop.vectorize.width", i32 1}
!5 = distinct !{!5, !6}
!6 = !{!"llvm.loop.parallel_accesses", !7}
!7 = distinct !{}
