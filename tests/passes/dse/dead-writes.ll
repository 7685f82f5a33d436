; RUN: -passes=dse

declare void @use(ptr)
declare void @may_throw() memory(none) willreturn
declare i32 @setjmp(ptr) returns_twice
declare void @free(ptr allocptr) allockind("free") memory(argmem: readwrite) nounwind willreturn

; CHECK-LABEL: @on_every_path(
; CHECK-NOT: store i32 1
define void @on_every_path(i1 %c, ptr %p) {
  store i32 1, ptr %p
  br i1 %c, label %left, label %right
left:
  store i64 2, ptr %p
  ret void
right:
  %high = getelementptr i8, ptr %p, i64 2
  store i16 3, ptr %p
  store i16 4, ptr %high
  ret void
}

; CHECK-LABEL: @object_ends(
; CHECK-NOT: store
define void @object_ends(ptr %heap) {
  %slot = alloca i32
  call void @use(ptr %slot)
  store i32 1, ptr %slot
  store i32 1, ptr %heap
  call void @free(ptr %heap)
  ret void
}

; CHECK-LABEL: @trimmed(
; CHECK-NEXT: [[REST:%.*]] = getelementptr inbounds i8, ptr %p, i64 16
; CHECK-NEXT: @llvm.memset.p0.i64(ptr align 16 [[REST]], i8 0, i64 48, i1 false)
define void @trimmed(ptr %p) {
  call void @llvm.memset.p0.i64(ptr align 32 %p, i8 0, i64 64, i1 false)
  store [5 x i32] [i32 1, i32 2, i32 3, i32 4, i32 5], ptr %p
  ret void
}

; UNCHANGED: @seen
define void @seen(ptr %p, ptr %q) {
  store i32 1, ptr %p
  call void @may_throw()
  store i32 2, ptr %p
  %v = load i32, ptr %q
  store volatile i32 %v, ptr %p
  store i32 4, ptr %p
  fence release
  store i32 5, ptr %p
  store i16 6, ptr %p
  ret void
}

; The same instruction writes other bytes next time round.
; UNCHANGED: @next_iteration
define i32 @next_iteration(i64 %n) {
entry:
  %array = alloca [8 x i32]
  br label %loop
loop:
  %i = phi i64 [ 1, %entry ], [ %next, %loop ]
  %at = getelementptr i32, ptr %array, i64 %i
  %before = getelementptr i32, ptr %at, i64 -1
  %v = load i32, ptr %before
  store i32 7, ptr %at
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %v
}

; UNCHANGED: @second_return
define void @second_return(ptr %buffer) {
  %slot = alloca i32
  %again = call i32 @setjmp(ptr %buffer)
  %v = load volatile i32, ptr %slot
  store i32 1, ptr %slot
  call void @use(ptr %buffer)
  ret void
}
