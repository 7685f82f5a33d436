; RUN: -passes=simple-loop-unswitch,loop-unroll,gvn

declare i1 @poll()

; With %ready set, no iteration passes the declaration. If %b is %c, the second reads what the first stored.
; CHECK-LABEL: @skipped_declaration(
; CHECK: store i32 {{.*}}, ptr %b, align 4{{$}}
; CHECK: load i32, ptr %c, align 4{{$}}
define void @skipped_declaration(ptr %a, ptr %b, ptr %c, ptr %d, i1 %ready) {
entry:
  store i32 5, ptr %c
  br label %outer
outer:
  %i = phi i64 [ 0, %entry ], [ %i.next, %copy ]
  %from = phi ptr [ %a, %entry ], [ %c, %copy ]
  %to = phi ptr [ %b, %entry ], [ %d, %copy ]
  br label %retry
retry:
  call void @llvm.experimental.noalias.scope.decl(metadata !0)
  br i1 %ready, label %copy, label %wait
wait:
  %stop = call i1 @poll()
  br i1 %stop, label %done, label %retry
copy:
  %old = load i32, ptr %from, !noalias !0
  %new = add i32 %old, 1
  store i32 %new, ptr %to, !alias.scope !0
  %i.next = add i64 %i, 1
  %more = icmp ult i64 %i.next, 2
  br i1 %more, label %outer, label %done
done:
  ret void
}

!0 = !{!1}
!1 = distinct !{!1, !2}
!2 = distinct !{!2}
