; RUN: -passes=coro-split
target triple = "x86_64-unknown-linux-gnu"

declare ptr @allocate(i64)
declare void @free(ptr)
declare ptr @next(ptr, ptr)
declare void @convert(ptr, ptr)

; Clang converts the return object on the way from a suspension to the end. The frame may be gone by then, so
; %temporary stays on the stack. A resumed coroutine skips that code, so its transfer is still a tail call.
; CHECK-LABEL: define void @converted(
; CHECK: %temporary = alloca
; CHECK: @convert(ptr %result, ptr %temporary)
; CHECK-LABEL: define internal fastcc void @converted.resume(
; CHECK: musttail call
; CHECK-LABEL: define internal fastcc void @converted.destroy(
define void @converted(ptr %result) presplitcoroutine {
entry:
  %temporary = alloca i64
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @allocate(i64 %size)
  %frame = call ptr @llvm.coro.begin(token %id, ptr %memory)
  br label %loop
loop:
  %save = call token @llvm.coro.save(ptr null)
  call void @llvm.coro.await.suspend.handle(ptr null, ptr %frame, ptr @next)
  %outcome = call i8 @llvm.coro.suspend(token %save, i1 false)
  switch i8 %outcome, label %leave [ i8 0, label %loop
                                     i8 1, label %finish ]
finish:
  br label %leave
leave:
  %is_final = phi i1 [ false, %loop ], [ true, %finish ]
  %in_ramp = call i1 @llvm.coro.is_in_ramp()
  br i1 %in_ramp, label %conversion, label %converted
conversion:
  call void @convert(ptr %result, ptr %temporary)
  br label %converted
converted:
  br i1 %is_final, label %cleanup, label %end
cleanup:
  call void @free(ptr %frame)
  br label %end
end:
  call void @llvm.coro.end(ptr null, i1 false, token none)
  ret void
}

; The resume function writes %late without having passed the start of its lifetime.
; CHECK-LABEL: define internal fastcc void @parted.resume(
; CHECK-NOT: @llvm.lifetime
; CHECK: store volatile i64 1, ptr %late
; CHECK-NOT: @llvm.lifetime
; CHECK-LABEL: define internal fastcc void @parted.destroy(
define void @parted() presplitcoroutine {
entry:
  %late = alloca i64
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @allocate(i64 %size)
  %frame = call ptr @llvm.coro.begin(token %id, ptr %memory)
  br label %loop
loop:
  call void @llvm.lifetime.start.p0(ptr %late)
  %outcome = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %outcome, label %end [ i8 0, label %resumed ]
resumed:
  store volatile i64 1, ptr %late
  %one = load volatile i64, ptr %late
  call void @llvm.lifetime.end.p0(ptr %late)
  br label %loop
end:
  call void @llvm.coro.end(ptr null, i1 false, token none)
  ret void
}
