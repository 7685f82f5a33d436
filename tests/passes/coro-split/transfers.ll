; RUN: -passes=coro-split
; A symmetric transfer stays a tail call in a coroutine that other passes have changed.
target triple = "x86_64-unknown-linux-gnu"

@count = global i64 0
@seen = global i1 false

declare ptr @next(ptr, ptr)
declare void @show(i64)
declare i32 @personality(...)

; Instrumentation lies before the suspension, and so does the definition of a value that is spilled.
; CHECK-LABEL: define internal fastcc void @counted.resume(
; CHECK: invoke ptr @next(
; CHECK: store i64 %new, ptr %
; CHECK: store i64 %new, ptr @count
; CHECK: store i1 true, ptr @seen
; CHECK: musttail call
; CHECK-LABEL: define internal fastcc void @counted.destroy(
define void @counted(ptr %memory) presplitcoroutine personality ptr @personality {
entry:
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %frame = call ptr @llvm.coro.begin(token %id, ptr %memory)
  br label %loop
loop:
  %save = call token @llvm.coro.save(ptr null)
  invoke void @llvm.coro.await.suspend.handle(ptr null, ptr %frame, ptr @next) to label %counter unwind label %threw
counter:
  %old = load i64, ptr @count
  %new = add i64 %old, 1
  store i64 %new, ptr @count
  %was_seen = load i1, ptr @seen
  br i1 %was_seen, label %suspend, label %first
first:
  store i1 true, ptr @seen
  br label %suspend
suspend:
  %outcome = call i8 @llvm.coro.suspend(token %save, i1 false)
  switch i8 %outcome, label %end [ i8 0, label %resumed ]
resumed:
  call void @show(i64 %new)
  br label %loop
threw:
  %exception = landingpad { ptr, i32 } catch ptr null
  br label %end
end:
  call void @llvm.coro.end(ptr null, i1 false, token none)
  ret void
}

; Up to clang 18 the front end wrote the resumption itself. The switch on the outcome has become comparisons.
; CHECK-LABEL: define internal fastcc void @compared.resume(
; CHECK: musttail call
; CHECK-LABEL: define internal fastcc void @compared.destroy(
define void @compared(ptr %memory) presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %frame = call ptr @llvm.coro.begin(token %id, ptr %memory)
  br label %loop
loop:
  %save = call token @llvm.coro.save(ptr null)
  %other = call ptr @next(ptr null, ptr %frame)
  call void @llvm.coro.resume(ptr %other)
  %outcome = call i8 @llvm.coro.suspend(token %save, i1 false)
  br label %test
test:
  %is_resumed = icmp eq i8 %outcome, 0
  br i1 %is_resumed, label %loop, label %not_resumed
not_resumed:
  %is_destroyed = icmp ult i8 %outcome, 2
  br i1 %is_destroyed, label %destroyed, label %end
destroyed:
  call void @show(i64 1)
  br label %end
end:
  call void @llvm.coro.end(ptr null, i1 false, token none)
  ret void
}

; Here the suspended coroutine has more to do.
; CHECK-LABEL: define internal fastcc void @busy.resume(
; CHECK-NOT: musttail
; CHECK: call void @show(i64 2)
; CHECK-NOT: musttail
; CHECK-LABEL: define internal fastcc void @busy.destroy(
define void @busy(ptr %memory) presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %frame = call ptr @llvm.coro.begin(token %id, ptr %memory)
  br label %loop
loop:
  %save = call token @llvm.coro.save(ptr null)
  %other = call ptr @next(ptr null, ptr %frame)
  call void @llvm.coro.resume(ptr %other)
  %outcome = call i8 @llvm.coro.suspend(token %save, i1 false)
  %is_suspended = icmp slt i8 %outcome, 0
  br i1 %is_suspended, label %suspended, label %loop
suspended:
  call void @show(i64 2)
  br label %end
end:
  call void @llvm.coro.end(ptr null, i1 false, token none)
  ret void
}
