; RUN: -passes=objc-arc
; Another pass may leave code between a call and the retain of its result, which would spoil the handover.

; CHECK-LABEL: @after_call(
; CHECK-NEXT: call ptr @make()
; CHECK-NEXT: call ptr @llvm.objc.retainAutoreleasedReturnValue(ptr %x)
; CHECK-NEXT: store
define void @after_call(ptr %flag) {
  %x = call ptr @make()
  store i8 1, ptr %flag
  %y = call ptr @llvm.objc.retainAutoreleasedReturnValue(ptr %x)
  ret void
}

; CHECK-LABEL: @after_invoke(
; CHECK: done:
; CHECK-NEXT: call ptr @llvm.objc.retainAutoreleasedReturnValue(ptr %x)
; CHECK-NEXT: store
define void @after_invoke(ptr %flag) personality ptr @make {
  %x = invoke ptr @make() to label %done unwind label %failed
done:
  store i8 1, ptr %flag
  %y = call ptr @llvm.objc.retainAutoreleasedReturnValue(ptr %x)
  ret void
failed:
  landingpad i32 cleanup
  ret void
}

; CHECK-LABEL: @after_another_call(
; CHECK-NEXT: call ptr @make()
; CHECK-NEXT: call ptr @make()
; CHECK-NEXT: call ptr @llvm.objc.retain(ptr %x)
define void @after_another_call() {
  %x = call ptr @make()
  call ptr @make()
  %y = call ptr @llvm.objc.retainAutoreleasedReturnValue(ptr %x)
  ret void
}

declare ptr @make()
declare ptr @llvm.objc.retainAutoreleasedReturnValue(ptr)
