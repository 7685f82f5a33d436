; RUN: -passes=coro-split
target triple = "x86_64-unknown-linux-gnu"

; One resumption stores in one run of the scope, and loads in the next.
; CHECK-LABEL: define internal fastcc void @spans_suspension.resume(
; CHECK-NOT: !noalias
; CHECK-NOT: !alias.scope
; CHECK-LABEL: define internal fastcc void @spans_suspension.destroy(
define void @spans_suspension(ptr %memory) presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %frame = call ptr @llvm.coro.begin(token %id, ptr %memory)
  br label %loop
loop:
  call void @llvm.experimental.noalias.scope.decl(metadata !0)
  %from = call ptr @next()
  %to = call ptr @next()
  %value = load i32, ptr %from, !noalias !0
  %outcome = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %outcome, label %end [ i8 0, label %resumed ]
resumed:
  store i32 %value, ptr %to, !alias.scope !0
  br label %loop
end:
  call void @llvm.coro.end(ptr null, i1 false, token none)
  ret void
}

declare ptr @next()

!0 = !{!1}
!1 = distinct !{!1, !2}
!2 = distinct !{!2}
