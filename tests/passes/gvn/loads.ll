; RUN: -passes=gvn

declare void @unknown()
declare void @may_exit() memory(none)

; CHECK-LABEL: @each_path(
; CHECK: %v = phi i32 [ 1, %left ], [ %old, %right ]
; CHECK-NEXT: ret i32 %v
define i32 @each_path(i1 %c, ptr %p, ptr %q) {
  br i1 %c, label %left, label %right
left:
  store i32 1, ptr %p
  br label %join
right:
  %old = load i32, ptr %p
  call void @may_exit() [ "deopt"(i32 %old) ]
  br label %join
join:
  %v = load i32, ptr %p
  ret i32 %v
}

; Each iteration loads what the last one stored.
; CHECK-LABEL: @carried(
; CHECK: entry:
; CHECK: [[FIRST:%[\w.]+]] = load i32
; CHECK: loop:
; CHECK-NEXT: phi i32 [ [[FIRST]], %entry ], [ %sum, %loop ]
; CHECK-NOT: load
define void @carried(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i32, ptr %p, i64 %i
  %v = load i32, ptr %at
  %sum = add i32 %v, 3
  %next = add i64 %i, 1
  %to = getelementptr i32, ptr %p, i64 %next
  store i32 %sum, ptr %to
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @critical_edge(
; CHECK: load i32, ptr %p
; CHECK-NEXT: br label %join
; CHECK: join:
; CHECK-NEXT: phi i32
define i32 @critical_edge(i1 %c, ptr %p) {
  br i1 %c, label %set, label %join
set:
  store i32 1, ptr %p
  br label %join
join:
  %v = load i32, ptr %p
  ret i32 %v
}

; The load may not run, so it cannot move up.
; UNCHANGED: @not_certain
define i32 @not_certain(i1 %c, ptr %p) {
  br i1 %c, label %set, label %join
set:
  store i32 1, ptr %p
  br label %join
join:
  call void @may_exit()
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK-LABEL: @from_wider_writes(
; CHECK: lshr i32 %x, 16
; CHECK-NOT: load
; CHECK: add i16 {{%.*}}, 514
define i16 @from_wider_writes(ptr noalias %p, ptr %q, i32 %x) {
  store i32 %x, ptr %p
  call void @llvm.memset.p0.i64(ptr %q, i8 2, i64 8, i1 false)
  %high = getelementptr i8, ptr %p, i64 2
  %a = load i16, ptr %high
  %b = load i16, ptr %q
  %sum = add i16 %a, %b
  ret i16 %sum
}

; Scopes hold within one iteration: the store may hit what the next iteration loads.
; UNCHANGED: @scope_in_a_loop
define void @scope_in_a_loop(ptr %p, ptr %list) {
  br label %loop
loop:
  call void @llvm.experimental.noalias.scope.decl(metadata !2)
  %v = load i32, ptr %p, !alias.scope !2
  %q = load volatile ptr, ptr %list
  store i32 %v, ptr %q, !noalias !2
  br label %loop
}

!0 = distinct !{!0}
!1 = distinct !{!1, !0}
!2 = !{!1}
