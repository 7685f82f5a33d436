; RUN: -passes=loop-deletion

; With no declaration, the scope would seem to hold across the iterations of the outer loop.
; CHECK-LABEL: @declared_in_erased_loop(
; CHECK-NOT: retry:
; CHECK: load i32, ptr %from, align 4{{$}}
; CHECK: store i32 %value, ptr %to, align 4{{$}}
define void @declared_in_erased_loop(ptr %a, ptr %b, i64 %n) {
entry:
  br label %outer
outer:
  %i = phi i64 [ 0, %entry ], [ %i.next, %copy ]
  br label %retry
retry:
  %try = phi i64 [ 0, %outer ], [ %try.next, %retry ]
  call void @llvm.experimental.noalias.scope.decl(metadata !0)
  %try.next = add nuw i64 %try, 1
  %again = icmp ult i64 %try.next, %n
  br i1 %again, label %retry, label %copy
copy:
  %from = getelementptr i32, ptr %a, i64 %i
  %to = getelementptr i32, ptr %b, i64 %i
  %value = load i32, ptr %from, !noalias !0
  store i32 %value, ptr %to, !alias.scope !0
  %i.next = add i64 %i, 1
  %more = icmp ult i64 %i.next, %n
  br i1 %more, label %outer, label %done
done:
  ret void
}

!0 = !{!1}
!1 = distinct !{!1, !2}
!2 = distinct !{!2}
