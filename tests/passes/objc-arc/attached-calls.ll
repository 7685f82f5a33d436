; RUN: -O2
; What the attributes promise holds for the callee alone. The attached call changes a count, and may run a `dealloc`.

@global = global i32 0

declare ptr @getter(ptr) nofree nosync nounwind willreturn memory(none)

; CHECK-LABEL: @unused(
; CHECK-NEXT: call ptr @getter(ptr %x) {{.*}}"clang.arc.attachedcall"
define void @unused(ptr %x) {
  call ptr @getter(ptr %x) memory(none) [ "clang.arc.attachedcall"(ptr @llvm.objc.unsafeClaimAutoreleasedReturnValue) ]
  ret void
}

; CHECK-LABEL: @repeated(
; CHECK-NEXT: %first = {{.*}}"clang.arc.attachedcall"
; CHECK-NEXT: %second = {{.*}}"clang.arc.attachedcall"
define void @repeated(ptr %x) {
  %first = call ptr @getter(ptr %x) memory(none) [ "clang.arc.attachedcall"(ptr @llvm.objc.retainAutoreleasedReturnValue) ]
  %second = call ptr @getter(ptr %x) memory(none) [ "clang.arc.attachedcall"(ptr @llvm.objc.retainAutoreleasedReturnValue) ]
  call void @consume(ptr %first, ptr %second)
  ret void
}

; CHECK-LABEL: @dealloc_sees_memory(
; CHECK-NEXT: store i32 1, ptr @global
; CHECK-NEXT: "clang.arc.attachedcall"
; CHECK-NEXT: load i32, ptr @global
define i32 @dealloc_sees_memory(ptr %x) {
  store i32 1, ptr @global
  call ptr @getter(ptr %x) memory(none) [ "clang.arc.attachedcall"(ptr @llvm.objc.unsafeClaimAutoreleasedReturnValue) ]
  %seen = load i32, ptr @global
  store i32 2, ptr @global
  ret i32 %seen
}

; CHECK-LABEL: @dealloc_may_exit(
; CHECK-NEXT: "clang.arc.attachedcall"
; CHECK-NEXT: unreachable
define void @dealloc_may_exit(ptr %x) {
  call ptr @getter(ptr %x) [ "clang.arc.attachedcall"(ptr @llvm.objc.unsafeClaimAutoreleasedReturnValue) ]
  unreachable
}

; As a jump, the call would lose its attached call.
; CHECK-LABEL: @last(
; CHECK-NEXT: %y = call ptr @getter(
define ptr @last(ptr %x) {
  %y = call ptr @getter(ptr %x) [ "clang.arc.attachedcall"(ptr @llvm.objc.retainAutoreleasedReturnValue) ]
  ret ptr %y
}

; CHECK-LABEL: @cannot_unwind(
; CHECK-NEXT: call ptr @getter(ptr %x) [ "clang.arc.attachedcall"
define ptr @cannot_unwind(ptr %x) personality ptr @consume {
  %y = invoke ptr @getter(ptr %x) [ "clang.arc.attachedcall"(ptr @llvm.objc.retainAutoreleasedReturnValue) ] to label %done unwind label %failed
done:
  ret ptr %y
failed:
  landingpad i32 cleanup
  ret ptr null
}

declare void @consume(ptr, ptr)
declare ptr @llvm.objc.retainAutoreleasedReturnValue(ptr)
declare ptr @llvm.objc.unsafeClaimAutoreleasedReturnValue(ptr)
