; Alias scopes and loops are distinct nodes, which are compared by what they say.
; RUN: -passes=mergefunc
; CHECK: @all = constant [4 x ptr] [ptr @first, ptr @first, ptr @may_alias, ptr @may_spin]

@all = constant [4 x ptr] [ptr @first, ptr @own_nodes, ptr @may_alias, ptr @may_spin]

define internal void @first(ptr %p, ptr %q) unnamed_addr {
entry:
  br label %loop
loop:
  call void @llvm.experimental.noalias.scope.decl(metadata !0)
  %v = load i1, ptr %p, !alias.scope !0
  store i1 %v, ptr %q, !noalias !0
  br i1 %v, label %loop, label %exit, !llvm.loop !6
exit:
  ret void
}

define internal void @own_nodes(ptr %p, ptr %q) unnamed_addr {
entry:
  br label %loop
loop:
  call void @llvm.experimental.noalias.scope.decl(metadata !3)
  %v = load i1, ptr %p, !alias.scope !3
  store i1 %v, ptr %q, !noalias !3
  br i1 %v, label %loop, label %exit, !llvm.loop !7
exit:
  ret void
}

define internal void @may_alias(ptr %p, ptr %q) unnamed_addr {
entry:
  br label %loop
loop:
  call void @llvm.experimental.noalias.scope.decl(metadata !0)
  %v = load i1, ptr %p, !alias.scope !0
  store i1 %v, ptr %q, !noalias !3
  br i1 %v, label %loop, label %exit, !llvm.loop !8
exit:
  ret void
}

define internal void @may_spin(ptr %p, ptr %q) unnamed_addr {
entry:
  br label %loop
loop:
  call void @llvm.experimental.noalias.scope.decl(metadata !0)
  %v = load i1, ptr %p, !alias.scope !0
  store i1 %v, ptr %q, !noalias !0
  br i1 %v, label %loop, label %exit, !llvm.loop !9
exit:
  ret void
}

!0 = !{!1}
!1 = distinct !{!1, !2, !"first: p"}
!2 = distinct !{!2, !"first"}
!3 = !{!4}
!4 = distinct !{!4, !5, !"own_nodes: p"}
!5 = distinct !{!5, !"own_nodes"}
!6 = distinct !{!6, !10}
!7 = distinct !{!7, !10}
!8 = distinct !{!8, !10}
!9 = distinct !{!9}
!10 = !{!"llvm.loop.mustprogress"}
