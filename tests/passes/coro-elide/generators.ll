; RUN: -passes=coro-early,coro-split,coro-cleanup,cgscc(devirt<4>(inline,function(sroa,early-cse,coro-elide,simplifycfg,instcombine)))
; RUN: -O2
target triple = "x86_64-unknown-linux-gnu"

declare ptr @_Znwm(i64) nobuiltin allocsize(0)
declare void @_ZdlPvm(ptr, i64) nobuiltin
declare ptr @pool_new(i64)
declare void @pool_delete(ptr, i64)
declare void @show(i32) nounwind
declare void @lend(ptr) nounwind
declare void @may_throw()

; CHECK-LABEL: @short_lived(
; CHECK-NOT: {{alloca|@_Znwm}}
; CHECK: @show(i32 7)
; CHECK: @show(i32 8)
; CHECK-NOT: @_ZdlPvm
; CHECK: ret void
define void @short_lived() {
  %handle = call ptr @count(i32 7)
  call void @llvm.coro.resume(ptr %handle)
  call void @llvm.coro.resume(ptr %handle)
  call void @llvm.coro.destroy(ptr %handle)
  ret void
}

; Whoever else destroys it finds the flag clear, and frees nothing.
; CHECK-LABEL: @lent(
; CHECK: alloca [40 x i8], align 16
; CHECK-NOT: @_Znwm
; CHECK: store i8 0
; CHECK: {{^ *}}call void @lend(
; CHECK-NOT: @_ZdlPvm
; CHECK: ret void
define void @lent() {
  %handle = call ptr @count(i32 7)
  tail call void @lend(ptr %handle)
  call void @llvm.coro.destroy(ptr %handle)
  ret void
}

; CHECK-LABEL: @sometimes_kept(
; CHECK: @_Znwm
define void @sometimes_kept(i1 %is_kept) {
  %handle = call ptr @count(i32 7)
  call void @lend(ptr %handle)
  br i1 %is_kept, label %done, label %destroy
destroy:
  call void @llvm.coro.destroy(ptr %handle)
  br label %done
done:
  ret void
}

; CHECK-LABEL: @kept_by_exception(
; CHECK: @_Znwm
define void @kept_by_exception() {
  %handle = call ptr @count(i32 7)
  call void @lend(ptr %handle)
  call void @may_throw()
  call void @llvm.coro.destroy(ptr %handle)
  ret void
}

; CHECK-LABEL: @own_allocator(
; CHECK: @pool_new
define void @own_allocator() {
  %handle = call ptr @pooled(i32 7)
  call void @llvm.coro.destroy(ptr %handle)
  ret void
}

; The coroutine counts on more alignment than a slot would have.
; CHECK-LABEL: @over_aligned(
; CHECK: @_Znwm
define void @over_aligned() {
  %handle = call ptr @wide(i32 7)
  call void @lend(ptr %handle)
  call void @llvm.coro.destroy(ptr %handle)
  ret void
}

; CHECK-LABEL: define {{.*}}ptr @count(
define ptr @count(i32 %first) presplitcoroutine nounwind {
entry:
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call noalias nonnull ptr @_Znwm(i64 %size)
  %frame = call ptr @llvm.coro.begin(token %id, ptr %memory)
  br label %loop
loop:
  %number = phi i32 [ %first, %entry ], [ %next, %resumed ]
  %outcome = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %outcome, label %end [ i8 0, label %resumed  i8 1, label %cleanup ]
resumed:
  call void @show(i32 %number)
  %next = add i32 %number, 1
  br label %loop
cleanup:
  %freed = call ptr @llvm.coro.free(token %id, ptr %frame)
  call void @_ZdlPvm(ptr %freed, i64 %size) nounwind
  br label %end
end:
  call void @llvm.coro.end(ptr null, i1 false, token none)
  ret ptr %frame
}

define ptr @pooled(i32 %first) presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call noalias nonnull ptr @pool_new(i64 %size)
  %frame = call ptr @llvm.coro.begin(token %id, ptr %memory)
  br label %loop
loop:
  %number = phi i32 [ %first, %entry ], [ %next, %resumed ]
  %outcome = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %outcome, label %end [ i8 0, label %resumed  i8 1, label %cleanup ]
resumed:
  call void @show(i32 %number)
  %next = add i32 %number, 1
  br label %loop
cleanup:
  %freed = call ptr @llvm.coro.free(token %id, ptr %frame)
  call void @pool_delete(ptr %freed, i64 %size) nounwind
  br label %end
end:
  call void @llvm.coro.end(ptr null, i1 false, token none)
  ret ptr %frame
}

define ptr @wide(i32 %first) presplitcoroutine nounwind {
entry:
  %id = call token @llvm.coro.id(i32 32, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call noalias nonnull ptr @_Znwm(i64 %size)
  %frame = call ptr @llvm.coro.begin(token %id, ptr %memory)
  br label %loop
loop:
  %number = phi i32 [ %first, %entry ], [ %next, %resumed ]
  %outcome = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %outcome, label %end [ i8 0, label %resumed  i8 1, label %cleanup ]
resumed:
  call void @show(i32 %number)
  %next = add i32 %number, 1
  br label %loop
cleanup:
  %freed = call ptr @llvm.coro.free(token %id, ptr %frame)
  call void @_ZdlPvm(ptr %freed, i64 %size) nounwind
  br label %end
end:
  call void @llvm.coro.end(ptr null, i1 false, token none)
  ret ptr %frame
}
