; RUN: -passes=licm

; A store stays above a release, if another thread may get the pointer afterwards.

@latest = global ptr null
@flag = global i32 0
declare noalias ptr @malloc(i64)
declare void @may_release() nounwind willreturn
declare void @unlock(ptr) nounwind willreturn memory(argmem: readwrite)
declare void @never_releases() nounwind willreturn nosync

; CHECK-LABEL: @published_later(
; CHECK: loop:
; CHECK: store i64
; CHECK: exit:
; CHECK-NOT: store i64
define void @published_later(i64 %n) {
entry:
  %cell = call ptr @malloc(i64 8)
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  store i64 %i, ptr %cell
  call void @may_release()
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  store atomic ptr %cell, ptr @latest monotonic, align 8
  ret void
}

; CHECK-LABEL: @release_store(
; CHECK: loop:
; CHECK: store i64
; CHECK: exit:
; CHECK-NOT: store i64
define void @release_store(i64 %n) {
entry:
  %cell = call ptr @malloc(i64 8)
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  store i64 %i, ptr %cell
  store atomic i32 1, ptr @flag release, align 4
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  store atomic ptr %cell, ptr @latest monotonic, align 8
  ret void
}

; CHECK-LABEL: @returned(
; CHECK: loop:
; CHECK: store i64
; CHECK: exit:
; CHECK-NOT: store i64
define ptr @returned(i64 %n) {
entry:
  %cell = call ptr @malloc(i64 8)
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  store i64 %i, ptr %cell
  call void @may_release()
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret ptr %cell
}

; CHECK-LABEL: @noalias_argument(
; CHECK: loop:
; CHECK: store i64
; CHECK: exit:
; CHECK-NOT: store i64
define void @noalias_argument(ptr noalias %cell, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  store i64 %i, ptr %cell
  call void @may_release()
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @release_through_argument(
; CHECK: loop:
; CHECK: store i64
; CHECK: exit:
; CHECK-NOT: store i64
define void @release_through_argument(ptr %cell, ptr noalias %lock, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  store i64 %i, ptr %cell
  call void @unlock(ptr %lock)
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @never_published(
; CHECK: loop:
; CHECK-NOT: store i64
; CHECK: exit:
; CHECK-NEXT: store i64
define void @never_published(i64 %n) {
entry:
  %cell = call ptr @malloc(i64 8)
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  store i64 %i, ptr %cell
  call void @may_release()
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @no_release(
; CHECK: loop:
; CHECK-NOT: store i64
; CHECK: exit:
; CHECK-NEXT: store i64
define void @no_release(i64 %n) {
entry:
  %cell = call ptr @malloc(i64 8)
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  store i64 %i, ptr %cell
  call void @never_releases()
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  store atomic ptr %cell, ptr @latest monotonic, align 8
  ret void
}

; Nor is a store added after one.
; UNCHANGED: @released_before
define ptr @released_before(i64 %n, i64 %wanted) {
entry:
  %cell = call align 8 dereferenceable(8) ptr @malloc(i64 8)
  store i64 0, ptr %cell
  call void @may_release()
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %found = icmp eq i64 %i, %wanted
  br i1 %found, label %then, label %latch
then:
  store i64 %i, ptr %cell
  br label %latch
latch:
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret ptr %cell
}

; CHECK-LABEL: @written_since(
; CHECK: exit:
; CHECK-NEXT: store i64
define ptr @written_since(i64 %n, i64 %wanted) {
entry:
  %cell = call align 8 dereferenceable(8) ptr @malloc(i64 8)
  call void @may_release()
  store i64 0, ptr %cell
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %found = icmp eq i64 %i, %wanted
  br i1 %found, label %then, label %latch
then:
  store i64 %i, ptr %cell
  br label %latch
latch:
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret ptr %cell
}

; The caller may publish the argument to a thread that has acquired, so no path gains a store.
; UNCHANGED: @released_argument
define void @released_argument(ptr noalias writable dereferenceable(8) align 8 %cell, i64 %n, i64 %wanted) {
entry:
  fence release
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %found = icmp eq i64 %i, %wanted
  br i1 %found, label %note, label %latch
note:
  store i64 %i, ptr %cell
  br label %latch
latch:
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @unreleased_argument(
; CHECK: exit:
; CHECK: store i64
define void @unreleased_argument(ptr noalias writable dereferenceable(8) align 8 %cell, i64 %n, i64 %wanted) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %found = icmp eq i64 %i, %wanted
  br i1 %found, label %note, label %latch
note:
  store i64 %i, ptr %cell
  br label %latch
latch:
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
