; RUN: -passes=objc-arc

define void @quiet(ptr %p, i1 %c) {
  store i8 0, ptr %p
  br i1 %c, label %more, label %done
more:
  call void @quiet(ptr %p, i1 false)
  %own = call ptr @llvm.objc.autoreleasePoolPush()
  call void @threat()
  call void @llvm.objc.autoreleasePoolPop(ptr %own)
  br label %done
done:
  ret void
}

define void @releases(ptr %p) {
  call void @llvm.objc.release(ptr %p) nounwind
  ret void
}

define weak void @replaceable() {
  ret void
}

; CHECK-LABEL: @empty(
; CHECK-NEXT: call void @quiet
; CHECK-NEXT: ret void
define void @empty(ptr %p) {
  %pool = call ptr @llvm.objc.autoreleasePoolPush()
  call void @quiet(ptr %p, i1 true)
  call void @llvm.objc.autoreleasePoolPop(ptr %pool)
  ret void
}

; A `dealloc` may autorelease.
; UNCHANGED: @release_in_callee
define void @release_in_callee(ptr %p) {
  %pool = call ptr @llvm.objc.autoreleasePoolPush() nounwind
  call void @releases(ptr %p)
  call void @llvm.objc.autoreleasePoolPop(ptr %pool) nounwind
  ret void
}

; UNCHANGED: @unknown_callee
define void @unknown_callee() {
  %pool = call ptr @llvm.objc.autoreleasePoolPush() nounwind
  call void @replaceable()
  call void @llvm.objc.autoreleasePoolPop(ptr %pool) nounwind
  ret void
}

declare void @llvm.objc.release(ptr)
declare ptr @llvm.objc.autoreleasePoolPush()
declare void @llvm.objc.autoreleasePoolPop(ptr)
declare void @threat()
