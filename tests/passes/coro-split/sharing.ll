; RUN: -passes=coro-split
target triple = "x86_64-unknown-linux-gnu"

declare ptr @allocate(i64)
declare void @show(ptr)

; %first and %second share 200 bytes. %outer is alive with both.
; CHECK-LABEL: define void @variables(
; CHECK: @allocate(i64 272)
; CHECK: @show(ptr %outer)
; CHECK-NEXT: fence syncscope("singlethread") seq_cst
; CHECK-NEXT: @show(ptr %first)
define void @variables() presplitcoroutine {
  %outer = alloca [48 x i8]
  %first = alloca [100 x i8]
  %second = alloca [200 x i8]
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @allocate(i64 %size)
  %frame = call ptr @llvm.coro.begin(token %id, ptr %memory)
  call void @llvm.lifetime.start.p0(ptr %outer)
  call void @show(ptr %outer)
  call void @llvm.lifetime.start.p0(ptr %first)
  call void @show(ptr %first)
  %outcome1 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %outcome1, label %end [ i8 0, label %one ]
one:
  call void @llvm.lifetime.end.p0(ptr %first)
  call void @llvm.lifetime.start.p0(ptr %second)
  call void @show(ptr %second)
  %outcome2 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %outcome2, label %end [ i8 0, label %two ]
two:
  call void @llvm.lifetime.end.p0(ptr %second)
  call void @llvm.lifetime.end.p0(ptr %outer)
  br label %end
end:
  call void @llvm.coro.end(ptr null, i1 false, token none)
  ret void
}

%Awaiter = type { i64, i64 }

; Only the two awaiters share: nothing would keep the accesses to the other variable apart from theirs.
; CHECK-LABEL: define void @small_variables(
; CHECK: @allocate(i64 56)
; CHECK-NOT: fence
; CHECK: ret void
define void @small_variables() presplitcoroutine {
  %first = alloca %Awaiter
  %second = alloca %Awaiter
  %other = alloca [4 x float]
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @allocate(i64 %size)
  %frame = call ptr @llvm.coro.begin(token %id, ptr %memory)
  call void @llvm.lifetime.start.p0(ptr %first)
  call void @show(ptr %first)
  %outcome1 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %outcome1, label %end [ i8 0, label %one ]
one:
  call void @llvm.lifetime.end.p0(ptr %first)
  call void @llvm.lifetime.start.p0(ptr %second)
  call void @show(ptr %second)
  %outcome2 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %outcome2, label %end [ i8 0, label %two ]
two:
  call void @llvm.lifetime.end.p0(ptr %second)
  call void @llvm.lifetime.start.p0(ptr %other)
  call void @show(ptr %other)
  %outcome3 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %outcome3, label %end [ i8 0, label %three ]
three:
  call void @llvm.lifetime.end.p0(ptr %other)
  br label %end
end:
  call void @llvm.coro.end(ptr null, i1 false, token none)
  ret void
}

; A value that is live across many suspensions is loaded once, where it is used.
; CHECK-LABEL: define internal fastcc void @long_lived.resume(
; CHECK-NOT: load ptr
; CHECK: [[VALUE:%.*]] = load ptr
; CHECK-NEXT: @show(ptr [[VALUE]])
; CHECK-NOT: load ptr
; CHECK-LABEL: define internal fastcc void @long_lived.destroy(
define void @long_lived(ptr %value) presplitcoroutine {
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @allocate(i64 %size)
  %frame = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %outcome0 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %outcome0, label %end [ i8 0, label %after0 ]
after0:
  %outcome1 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %outcome1, label %end [ i8 0, label %after1 ]
after1:
  %outcome2 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %outcome2, label %end [ i8 0, label %after2 ]
after2:
  %outcome3 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %outcome3, label %end [ i8 0, label %after3 ]
after3:
  %outcome4 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %outcome4, label %end [ i8 0, label %after4 ]
after4:
  %outcome5 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %outcome5, label %end [ i8 0, label %after5 ]
after5:
  %outcome6 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %outcome6, label %end [ i8 0, label %after6 ]
after6:
  call void @show(ptr %value)
  br label %end
end:
  call void @llvm.coro.end(ptr null, i1 false, token none)
  ret void
}
