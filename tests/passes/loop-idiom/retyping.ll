; RUN: -passes=loop-idiom

; A store may change the type of its memory, so types do not let it move above an earlier access.

; UNCHANGED: @after_store
define void @after_store(ptr %ints, ptr %floats, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %float = getelementptr inbounds float, ptr %floats, i64 %i
  store float 2.5, ptr %float, !tbaa !4
  %int = getelementptr inbounds i32, ptr %ints, i64 %i
  store i32 0, ptr %int, !tbaa !3
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; UNCHANGED: @after_load
define float @after_load(ptr %ints, ptr %floats, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %float = getelementptr inbounds float, ptr %floats, i64 %i
  %value = load float, ptr %float, !tbaa !4
  %int = getelementptr inbounds i32, ptr %ints, i64 %i
  store i32 0, ptr %int, !tbaa !3
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret float %value
}

!0 = !{!"root"}
!1 = !{!"int", !0, i64 0}
!2 = !{!"float", !0, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}
