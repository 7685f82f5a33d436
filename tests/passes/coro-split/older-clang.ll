; RUN: -passes=coro-split,coro-cleanup,instsimplify,simplifycfg

; Up to clang 21, `llvm.coro.end` said whether the coroutine had been resumed. Only the ramp may free the frame here.
; CHECK-LABEL: define void @throws(
; CHECK: call void @release(
; CHECK-LABEL: @throws.resume(
; CHECK-NOT: @release
; CHECK: resume { ptr, i32 }
; CHECK-NOT: @release
; CHECK-LABEL: @throws.destroy(
define void @throws(ptr %memory) presplitcoroutine personality ptr @personality {
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %frame = call ptr @llvm.coro.begin(token %id, ptr %memory)
  br label %work
work:
  invoke void @may_throw() to label %wait unwind label %failed
wait:
  %way = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %way, label %end [i8 0, label %work]
end:
  %unused = call i1 @llvm.coro.end(ptr null, i1 false, token none)
  ret void
failed:
  %exception = landingpad { ptr, i32 } cleanup
  %was_resumed = call i1 @llvm.coro.end(ptr null, i1 true, token none)
  br i1 %was_resumed, label %unwind, label %free
free:
  call void @release(ptr %frame)
  br label %unwind
unwind:
  resume { ptr, i32 } %exception
}

declare i1 @llvm.coro.end(ptr, i1, token)
declare void @may_throw()
declare void @release(ptr)
declare i32 @personality(...)
