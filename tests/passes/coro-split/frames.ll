; RUN: -passes=coro-split
target triple = "x86_64-unknown-linux-gnu"

declare ptr @allocate(i64)
declare void @free(ptr)
declare void @show(ptr)
declare void @use(i64)
declare ptr @choose_next(ptr, ptr)

; The frame has the two functions, the promise at 16, %kept at 24, %n at 32 and the index at 40.
; CHECK-LABEL: define i64 @counter(
; CHECK: %brief = alloca
; CHECK: %result = alloca
; CHECK: @allocate(i64 48)
; CHECK-NEXT: store ptr @counter.resume, ptr %memory
; CHECK: store ptr @counter.destroy
; CHECK: %kept = getelementptr inbounds i8, ptr %memory, i64 24
; CHECK: store i64 %n
; CHECK-NOT: @use
; CHECK: load i64, ptr %result

; CHECK-LABEL: define internal fastcc void @counter.resume(
; CHECK: %kept = getelementptr inbounds i8, ptr %0, i64 24
; CHECK: [[AT:%[0-9]+]] = getelementptr inbounds i8, ptr %0, i64 32
; CHECK-NEXT: load i64, ptr [[AT]]
; CHECK: @use(i64 %
; CHECK: store ptr null, ptr %0
; CHECK: [[NEXT:%[0-9]+]] = call ptr @choose_next(
; CHECK: musttail call fastcc void {{.*}}(ptr [[NEXT]])
; CHECK-NEXT: ret void

; CHECK-LABEL: define internal fastcc void @counter.destroy(
; CHECK-NOT: @use
; CHECK: @free(ptr %0)
define i64 @counter(i64 %n) presplitcoroutine {
entry:
  %promise = alloca i64
  %kept = alloca i64
  %brief = alloca i64
  %result = alloca i64
  %id = call token @llvm.coro.id(i32 16, ptr %promise, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @allocate(i64 %size)
  %frame = call ptr @llvm.coro.begin(token %id, ptr %memory)
  call void @show(ptr %result)
  call void @show(ptr %kept)
  call void @llvm.lifetime.start.p0(ptr %brief)
  call void @show(ptr %brief)
  call void @llvm.lifetime.end.p0(ptr %brief)
  %first = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %first, label %end [ i8 0, label %resumed
                                 i8 1, label %cleanup ]
resumed:
  call void @use(i64 %n)
  %save = call token @llvm.coro.save(ptr null)
  call void @llvm.coro.await.suspend.handle(ptr %kept, ptr %frame, ptr @choose_next)
  %last = call i8 @llvm.coro.suspend(token %save, i1 true)
  switch i8 %last, label %end [ i8 1, label %cleanup ]
cleanup:
  %owned = call ptr @llvm.coro.free(token %id, ptr %frame)
  call void @free(ptr %owned)
  br label %end
end:
  call void @llvm.coro.end(ptr null, i1 false, token none)
  %value = load i64, ptr %result
  ret i64 %value
}
