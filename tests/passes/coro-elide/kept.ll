; RUN: -passes=coro-elide
; PRECISE-OUTPUT:
target triple = "x86_64-unknown-linux-gnu"

declare ptr @_Znwm(i64) nobuiltin allocsize(0)
declare fastcc void @one.destroy(ptr) nounwind "coro-heap-flag"="16"
declare fastcc void @other.destroy(ptr) nounwind "coro-heap-flag"="16"
declare void @lend(ptr) nounwind
declare void @pthread_exit(ptr) noreturn nounwind

; One allocation is the frame of either coroutine.
define void @hoisted(i1 %which) {
  %frame = call ptr @_Znwm(i64 24) builtin
  %entry = getelementptr i8, ptr %frame, i64 8
  br i1 %which, label %one, label %other
one:
  store ptr @one.destroy, ptr %entry
  br label %done
other:
  store ptr @other.destroy, ptr %entry
  br label %done
done:
  %destroy = load ptr, ptr %entry
  call fastcc void %destroy(ptr %frame) nounwind
  ret void
}
;> unchanged

; Another thread may resume it when this stack is gone.
define void @outlives_thread() {
  %frame = call ptr @_Znwm(i64 24) builtin
  %entry = getelementptr i8, ptr %frame, i64 8
  store ptr @one.destroy, ptr %entry
  %flag = getelementptr i8, ptr %frame, i64 16
  store i8 1, ptr %flag
  call void @lend(ptr %frame)
  call void @pthread_exit(ptr null)
  unreachable
}
;> unchanged
