; RUN: -passes=always-inline

declare void @work()

define internal void @repeat(i1 %again) alwaysinline {
entry:
  br label %loop
loop:
  call void @work()
  br i1 %again, label %loop, label %done, !llvm.loop !3
done:
  ret void
}

; CHECK-LABEL: @back_edge_goes(
; CHECK-NOT: !llvm.loop
; CHECK: ret void
define void @back_edge_goes() {
  call void @repeat(i1 false)
  ret void
}

; CHECK-LABEL: @back_edge_stays(
; CHECK: br label %loop{{.*}}, !llvm.loop
define void @back_edge_stays() {
  call void @repeat(i1 true)
  ret void
}

define internal void @copy(ptr %to, ptr %from) alwaysinline {
  %value = load i32, ptr %from, !noalias !0
  store i32 %value, ptr %to, !alias.scope !0
  ret void
}

; The scope held for one call, so it begins anew in each iteration.
; CHECK-LABEL: @undeclared_scope(
; CHECK: %from = phi ptr
; CHECK-NEXT: noalias.scope.decl
; CHECK-NEXT: load i32, ptr %from, align 4, !noalias
define void @undeclared_scope(ptr %start) {
entry:
  br label %loop
loop:
  %to = phi ptr [ %start, %entry ], [ %next, %loop ]
  %from = phi ptr [ null, %entry ], [ %to, %loop ]
  call void @copy(ptr %to, ptr %from)
  %next = getelementptr i32, ptr %to, i64 1
  br label %loop
}

define internal void @declares_sometimes(i1 %declares, ptr %to, ptr %from) alwaysinline {
entry:
  br i1 %declares, label %declare, label %copy
declare:
  call void @llvm.experimental.noalias.scope.decl(metadata !0)
  br label %copy
copy:
  %value = load i32, ptr %from, !noalias !0
  store i32 %value, ptr %to, !alias.scope !0
  ret void
}

; CHECK-LABEL: @declaration_left_out(
; CHECK: load i32, ptr %from, align 4{{$}}
; CHECK: ptr %to, align 4{{$}}
define void @declaration_left_out(ptr %to, ptr %from) {
  call void @declares_sometimes(i1 false, ptr %to, ptr %from)
  ret void
}

!0 = !{!1}
!1 = distinct !{!1, !2}
!2 = distinct !{!2}
!3 = distinct !{!3, !4}
!4 = !{!"llvm.loop.mustprogress"}
