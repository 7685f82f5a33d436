; RUN: -passes=tailcallelim

; A scope with no declaration holds for one call, and so for only one iteration.
; CHECK-LABEL: @undeclared(
; CHECK: tailrecurse:
; CHECK: noalias.scope.decl(metadata !0)
; CHECK: load i32, ptr %from.tr, align 4, !noalias !0
define void @undeclared(ptr %to, ptr %from) {
entry:
  %value = load i32, ptr %from, !noalias !0
  store i32 %value, ptr %to, !alias.scope !0
  %stop = icmp eq i32 %value, 0
  br i1 %stop, label %done, label %again
again:
  %next = getelementptr i32, ptr %to, i64 1
  call void @undeclared(ptr %next, ptr %to)
  ret void
done:
  ret void
}

; CHECK-LABEL: @declared(
; CHECK: tailrecurse:
; CHECK: noalias.scope.decl
; CHECK-NOT: noalias.scope.decl
; CHECK: load i32, ptr %from.tr, align 4, !noalias
; CHECK: store i32 %value, ptr %to.tr, align 4, !alias.scope
define void @declared(ptr %to, ptr %from) {
entry:
  call void @llvm.experimental.noalias.scope.decl(metadata !0)
  %value = load i32, ptr %from, !noalias !0
  store i32 %value, ptr %to, !alias.scope !0
  %stop = icmp eq i32 %value, 0
  br i1 %stop, label %done, label %again
again:
  %next = getelementptr i32, ptr %to, i64 1
  call void @declared(ptr %next, ptr %to)
  ret void
done:
  ret void
}

!0 = !{!1}
!1 = distinct !{!1, !2}
!2 = distinct !{!2}
