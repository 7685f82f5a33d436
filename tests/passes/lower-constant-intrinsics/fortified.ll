; RUN: -passes=lower-constant-intrinsics,instcombine

@table = global [10 x i32] zeroinitializer

declare ptr @allocate(i64, i32) allocsize(0, 1)
declare void @use(i64, i64)

; CHECK-LABEL: @either_object(
; CHECK: call void @use(i64 36, i64 6)
define void @either_object(i1 %c) {
  %slot = alloca [8 x i8]
  %inner = getelementptr i8, ptr %slot, i64 1
  %chosen = select i1 %c, ptr %inner, ptr getelementptr (i8, ptr @table, i64 3)
  %p = getelementptr i8, ptr %chosen, i64 1
  %most = call i64 @llvm.objectsize.i64.p0(ptr %p, i1 false, i1 true, i1 false)
  %least = call i64 @llvm.objectsize.i64.p0(ptr %p, i1 true, i1 true, i1 false)
  call void @use(i64 %most, i64 %least)
  ret void
}

; CHECK-LABEL: @one_unknown_object(
; CHECK: call void @use(i64 -1, i64 -1)
define void @one_unknown_object(i1 %c, ptr %other) {
  %p = select i1 %c, ptr @table, ptr %other
  %constant = call i64 @llvm.objectsize.i64.p0(ptr %p, i1 false, i1 true, i1 false)
  %computed = call i64 @llvm.objectsize.i64.p0(ptr %p, i1 false, i1 true, i1 true)
  call void @use(i64 %constant, i64 %computed)
  ret void
}

; CHECK-LABEL: @perhaps_null(
; CHECK: [[SIZE:%[0-9]+]] = select i1 %c, i64 40, i64 -1
; CHECK: call void @use(i64 -1, i64 [[SIZE]])
define void @perhaps_null(i1 %c) {
  %p = select i1 %c, ptr @table, ptr null
  %constant = call i64 @llvm.objectsize.i64.p0(ptr %p, i1 false, i1 true, i1 false)
  %computed = call i64 @llvm.objectsize.i64.p0(ptr %p, i1 false, i1 true, i1 true)
  call void @use(i64 %constant, i64 %computed)
  ret void
}

; CHECK-LABEL: @allocated(
; CHECK: [[COUNT:%[0-9]+]] = zext i32 %count to i64
; CHECK: [[SIZE:%[0-9]+]] = mul i64 {{.*}}[[COUNT]]
; CHECK: call void @use(i64 -1, i64 [[SIZE]])
define void @allocated(i64 %size, i32 %count) {
  %p = call ptr @allocate(i64 %size, i32 %count)
  %constant = call i64 @llvm.objectsize.i64.p0(ptr %p, i1 false, i1 true, i1 false)
  %computed = call i64 @llvm.objectsize.i64.p0(ptr %p, i1 false, i1 true, i1 true)
  call void @use(i64 %constant, i64 %computed)
  ret void
}

; CHECK-LABEL: @walked(
; CHECK: loop:
; CHECK: [[OFFSET:%[0-9]+]] = phi i64 [ 0, %entry ], [ [[NEXT:%[0-9]+]], %loop ]
; CHECK: [[LEFT:%[0-9]+]] = call i64 @llvm.usub.sat.i64(i64 40, i64 [[OFFSET]])
; CHECK: call void @use(i64 -1, i64 [[LEFT]])
; CHECK: [[NEXT]] = add i64 [[OFFSET]], 4
define void @walked(i1 %again) {
entry:
  br label %loop
loop:
  %p = phi ptr [ @table, %entry ], [ %next, %loop ]
  %constant = call i64 @llvm.objectsize.i64.p0(ptr %p, i1 false, i1 true, i1 false)
  %computed = call i64 @llvm.objectsize.i64.p0(ptr %p, i1 false, i1 true, i1 true)
  call void @use(i64 %constant, i64 %computed)
  %next = getelementptr i32, ptr %p, i32 1
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @never_reached(
; CHECK-NEXT: ret void
; CHECK-NEXT: }
define void @never_reached() {
  ret void
dead:
  %p = getelementptr i8, ptr %p, i64 1
  %size = call i64 @llvm.objectsize.i64.p0(ptr %p, i1 false, i1 true, i1 true)
  call void @use(i64 %size, i64 %size)
  br label %dead
}
