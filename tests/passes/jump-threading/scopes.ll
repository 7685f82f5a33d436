; RUN: -passes=jump-threading,gvn

declare void @work() memory(none)
declare i1 @more(i32) memory(none)

; The first iteration gets a scope of its own, since later ones may read what it stores.
; CHECK-LABEL: @first_iteration(
; CHECK: store i32 7, ptr %c, align 4, !alias.scope !0
; CHECK: latch:
; CHECK: %old = load i32, ptr %a, align 4, !noalias !3
define void @first_iteration(ptr %a, ptr %b, ptr %c, ptr %d) {
entry:
  store i32 100, ptr %a
  br label %head
head:
  %is_first = phi i1 [ true, %entry ], [ false, %latch ]
  %to = phi ptr [ %c, %entry ], [ %d, %latch ]
  call void @llvm.experimental.noalias.scope.decl(metadata !0)
  %old = load i32, ptr %a, !noalias !0
  store i32 7, ptr %to, !alias.scope !0
  br i1 %is_first, label %first, label %later
first:
  call void @work()
  br label %latch
later:
  %new = add i32 %old, 1
  %go = call i1 @more(i32 %new)
  br i1 %go, label %latch, label %done
latch:
  br label %head
done:
  ret void
}

; The two ways through the block share one declaration, so the scope still reaches past it.
; CHECK-LABEL: @scope_outlasts_the_block(
; CHECK: noalias.scope.decl
; CHECK-NOT: noalias.scope.decl
; CHECK-NOT: load
; CHECK: ret i32 1
define i32 @scope_outlasts_the_block(ptr %a, ptr %b, i1 %c, i1 %d) {
entry:
  br i1 %c, label %known, label %join
known:
  call void @work()
  br label %join
join:
  %test = phi i1 [ true, %known ], [ %d, %entry ]
  call void @llvm.experimental.noalias.scope.decl(metadata !0)
  br i1 %test, label %body, label %other
body:
  store i32 1, ptr %a, !noalias !0
  store i32 2, ptr %b, !alias.scope !0
  %same = load i32, ptr %a, !noalias !0
  ret i32 %same
other:
  ret i32 0
}

!0 = !{!1}
!1 = distinct !{!1, !2}
!2 = distinct !{!2}
