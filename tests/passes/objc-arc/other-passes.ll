; RUN: -O2

define internal ptr @gives_null() noinline {
  call void @threat()
  ret ptr null
}

; A call that retains its result needs one, and cannot become a jump.
; CHECK-LABEL: define internal
; CHECK-SAME: ptr @gives_null(
; CHECK-LABEL: @ignores_result(
; CHECK: ptr @gives_null() [ "clang.arc.attachedcall"(ptr @llvm.objc.retainAutoreleasedReturnValue) ]
define void @ignores_result() {
  call ptr @gives_null() [ "clang.arc.attachedcall"(ptr @llvm.objc.retainAutoreleasedReturnValue) ]
  ret void
}

; CHECK-LABEL: @recurses(
; CHECK: call ptr @recurses(
; CHECK-SAME: [ "clang.arc.attachedcall"(ptr @llvm.objc.retainAutoreleasedReturnValue) ]
define ptr @recurses(i32 %n) {
  %done = icmp eq i32 %n, 0
  br i1 %done, label %base, label %step
base:
  ret ptr null
step:
  %less = sub i32 %n, 1
  %x = call ptr @recurses(i32 %less) [ "clang.arc.attachedcall"(ptr @llvm.objc.retainAutoreleasedReturnValue) ]
  ret ptr %x
}

; A retain changes no memory, but a release may change any.
; CHECK-LABEL: @memory(
; CHECK: store i32 1, ptr %out
; CHECK-NEXT: objc.clang.arc.use
; CHECK-NEXT: objc.release
; CHECK-NEXT: load i32
define i32 @memory(ptr %x, ptr %y, ptr %p, ptr %out) {
  store i32 1, ptr %p
  tail call ptr @llvm.objc.retain(ptr %x) nounwind
  %same = load i32, ptr %p
  store i32 %same, ptr %out
  call void (...) @llvm.objc.clang.arc.use(ptr %y)
  call void @llvm.objc.release(ptr %y) nounwind
  %changed = load i32, ptr %p
  ret i32 %changed
}

declare ptr @llvm.objc.retain(ptr)
declare void @llvm.objc.release(ptr)
declare ptr @llvm.objc.retainAutoreleasedReturnValue(ptr)
declare void @llvm.objc.clang.arc.use(...)
declare void @threat()
