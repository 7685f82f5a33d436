; RUN: -passes=loop-vectorize
target triple = "x86_64-unknown-linux-gnu"

; The vector loop may do all the work, and has no declaration, so the scope cannot reach past the exit.
; CHECK-LABEL: @scope_outlasts_the_loop(
; CHECK: store <4 x i32>
; CHECK: %old = load i32, ptr %from, align 4{{$}}
; CHECK-NEXT: store i32 %old, ptr %to, align 4{{$}}
define void @scope_outlasts_the_loop(ptr %row, ptr %from, ptr %to, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  call void @llvm.experimental.noalias.scope.decl(metadata !0)
  %at = getelementptr inbounds i32, ptr %row, i64 %i
  store i32 7, ptr %at
  %i.next = add nuw i64 %i, 1
  %more = icmp ult i64 %i.next, %n
  br i1 %more, label %loop, label %done
done:
  %old = load i32, ptr %from, !noalias !0
  store i32 %old, ptr %to, !alias.scope !0
  ret void
}

!0 = !{!1}
!1 = distinct !{!1, !2}
!2 = distinct !{!2}
