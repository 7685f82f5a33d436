; RUN: -passes=coro-split
target triple = "x86_64-unknown-linux-gnu"

declare ptr @allocate(i64)
declare void @show(ptr)

; The caller's copy of %row is gone after the first suspension. The memory has only 16 bytes of alignment.
; CHECK-LABEL: define void @unusual(
; CHECK: %scratch = alloca
; CHECK: @llvm.memcpy{{.*}}, ptr %row, i64 32
; CHECK: @allocate(
; CHECK: @llvm.memcpy{{.*}}, i64 32
; CHECK-LABEL: define internal fastcc void @unusual.resume(
; CHECK: %scratch = alloca
; CHECK: and i64 {{.*}}, 63
; CHECK-NEXT: %wide = getelementptr
; CHECK: @show(ptr %wide)
define void @unusual(ptr byval([4 x i64]) %row) presplitcoroutine noinline optnone {
entry:
  %wide = alloca i64, align 64
  %scratch = alloca i64
  %second = getelementptr i8, ptr %row, i64 8
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @allocate(i64 %size)
  %frame = call ptr @llvm.coro.begin(token %id, ptr %memory)
  call void @show(ptr %wide)
  store i64 1, ptr %scratch
  %outcome = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %outcome, label %end [ i8 0, label %resumed ]
resumed:
  store i64 2, ptr %scratch
  %two = load i64, ptr %scratch
  call void @show(ptr %second)
  call void @show(ptr %wide)
  br label %end
end:
  call void @llvm.coro.end(ptr null, i1 false, token none)
  ret void
}
