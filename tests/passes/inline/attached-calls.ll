; RUN: -passes=inline

define ptr @hands_over(ptr %x) {
  %y = tail call ptr @llvm.objc.autoreleaseReturnValue(ptr %x)
  ret ptr %y
}

define ptr @passes_on_or_loads(ptr %slot, i1 %c) {
  br i1 %c, label %calls, label %loads
calls:
  %made = call ptr @make()
  ret ptr %made
loads:
  %held = load ptr, ptr %slot
  ret ptr %held
}

; CHECK-LABEL: @retains(
; CHECK-NEXT: ret ptr %x
define ptr @retains(ptr %x) {
  %y = call ptr @hands_over(ptr %x) [ "clang.arc.attachedcall"(ptr @llvm.objc.retainAutoreleasedReturnValue) ]
  call void (...) @llvm.objc.clang.arc.noop.use(ptr %y)
  ret ptr %y
}

; CHECK-LABEL: @claims(
; CHECK-NEXT: call void @llvm.objc.release(ptr %x)
; CHECK-NEXT: ret void
define void @claims(ptr %x) {
  call ptr @hands_over(ptr %x) [ "clang.arc.attachedcall"(ptr @llvm.objc.unsafeClaimAutoreleasedReturnValue) ]
  ret void
}

; CHECK-LABEL: @retains_either(
; CHECK: call ptr @make() [ "clang.arc.attachedcall"(ptr @llvm.objc.retainAutoreleasedReturnValue) ]
; CHECK: load ptr
; CHECK-NEXT: call ptr @llvm.objc.retain(
define ptr @retains_either(ptr %slot, i1 %c) {
  %y = call ptr @passes_on_or_loads(ptr %slot, i1 %c) [ "clang.arc.attachedcall"(ptr @llvm.objc.retainAutoreleasedReturnValue) ]
  ret ptr %y
}

declare ptr @llvm.objc.retain(ptr)
declare void @llvm.objc.release(ptr)
declare ptr @llvm.objc.autoreleaseReturnValue(ptr)
declare ptr @llvm.objc.retainAutoreleasedReturnValue(ptr)
declare ptr @llvm.objc.unsafeClaimAutoreleasedReturnValue(ptr)
declare void @llvm.objc.clang.arc.noop.use(...)
declare ptr @make()

define ptr @passes_on() {
  %made = call ptr @make()
  ret ptr %made
}

; CHECK-LABEL: @invokes(
; CHECK: invoke ptr @make() [ "clang.arc.attachedcall"(ptr @llvm.objc.retainAutoreleasedReturnValue) ]
define ptr @invokes() personality ptr @make {
  %y = invoke ptr @passes_on() [ "clang.arc.attachedcall"(ptr @llvm.objc.retainAutoreleasedReturnValue) ] to label %done unwind label %failed
done:
  ret ptr %y
failed:
  landingpad i32 cleanup
  ret ptr null
}
