; RUN: -passes=licm

declare void @may_stop(i32) memory(none)
declare i32 @length(ptr) memory(argmem: read) nounwind willreturn

; CHECK-LABEL: @certain(
; CHECK: load
; CHECK: sdiv
; CHECK: @length
; CHECK: loop:
define void @certain(ptr %p, i64 %n, i32 %d) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %v = load i32, ptr %p
  %q = sdiv i32 %v, %d
  %l = call i32 @length(ptr %p)
  call void @may_stop(i32 %q)
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; UNCHANGED: @after_a_stop
define void @after_a_stop(ptr %p, i64 %n, i32 %d) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  call void @may_stop(i32 0)
  %v = load i32, ptr %p
  %q = sdiv i32 1, %d
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @speculated(
; CHECK: load i32, ptr %p
; CHECK-NOT: noundef
; CHECK: loop:
define void @speculated(ptr align 4 dereferenceable(4) %p, i64 %n, i1 %c) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  br i1 %c, label %then, label %latch
then:
  %v = load i32, ptr %p, !noundef !3
  call void @may_stop(i32 %v)
  br label %latch
latch:
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; UNCHANGED: @written
define void @written(ptr %p, i64 %n, ptr %q) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %v = load i32, ptr %q
  %at = getelementptr i32, ptr %p, i64 %i
  store i32 %v, ptr %at
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @scope_from_outside(
; CHECK: load
; CHECK: loop:
define void @scope_from_outside(ptr %p, i64 %n, ptr %q) {
entry:
  call void @llvm.experimental.noalias.scope.decl(metadata !0)
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %v = load i32, ptr %q, !noalias !0
  %at = getelementptr i32, ptr %p, i64 %i
  store i32 %v, ptr %at, !alias.scope !0
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; UNCHANGED: @scope_of_one_iteration
define void @scope_of_one_iteration(ptr %p, i64 %n, ptr %q) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  call void @llvm.experimental.noalias.scope.decl(metadata !0)
  %v = load i32, ptr %q, !noalias !0
  %at = getelementptr i32, ptr %p, i64 %i
  store i32 %v, ptr %at, !alias.scope !0
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @sunk(
; CHECK: exit:
; CHECK-NEXT: mul i64 %i, %i
define i64 @sunk(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %square = mul i64 %i, %i
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i64 %square
}

!0 = !{!1}
!1 = distinct !{!1, !2}
!2 = distinct !{!2}
!3 = !{}
