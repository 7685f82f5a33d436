; RUN: -passes=objc-arc-contract
target triple = "arm64-apple-macos14"

; CHECK-LABEL: @setter(
; CHECK-NEXT: tail call void @llvm.objc.storeStrong(ptr %slot, ptr %new)
; CHECK-NEXT: ret void
define void @setter(ptr %slot, ptr %new) {
  %kept = tail call ptr @llvm.objc.retain(ptr %new) nounwind
  %old = load ptr, ptr %slot
  store ptr %kept, ptr %slot
  call void @llvm.objc.release(ptr %old) nounwind
  ret void
}

; CHECK-LABEL: @old_value_still_needed(
; CHECK-NOT: storeStrong
; CHECK-NOT: arc.use
; CHECK: ret void
define void @old_value_still_needed(ptr %slot, ptr %new) {
  %kept = tail call ptr @llvm.objc.retain(ptr %new) nounwind
  %old = load ptr, ptr %slot
  store ptr %kept, ptr %slot
  call void (...) @llvm.objc.clang.arc.use(ptr %old)
  call void @llvm.objc.release(ptr %old) nounwind
  ret void
}

; CHECK-LABEL: @getter(
; CHECK-NEXT: %kept = tail call ptr @llvm.objc.retainAutoreleaseReturnValue(ptr %x)
; CHECK-NEXT: ret ptr %kept
define ptr @getter(ptr %x) {
  %kept = tail call ptr @llvm.objc.retain(ptr %x) nounwind
  tail call ptr @llvm.objc.autoreleaseReturnValue(ptr %x)
  ret ptr %x
}

; CHECK-LABEL: @autorelease_on_one_side(
; CHECK-NOT: retainAutorelease
; CHECK: objc.autorelease(ptr %kept)
define void @autorelease_on_one_side(ptr %x, i1 %c) {
  %kept = tail call ptr @llvm.objc.retain(ptr %x) nounwind
  br i1 %c, label %some, label %done
some:
  call ptr @llvm.objc.autorelease(ptr %x)
  br label %done
done:
  ret void
}

; CHECK-LABEL: @claims(
; CHECK-NEXT: notail call ptr @make() [ "clang.arc.attachedcall"(ptr @llvm.objc.claimAutoreleasedReturnValue) ]
; CHECK-NEXT: ret ptr
define ptr @claims() {
  %x = tail call ptr @make() [ "clang.arc.attachedcall"(ptr @llvm.objc.retainAutoreleasedReturnValue) ]
  call void (...) @llvm.objc.clang.arc.noop.use(ptr %x)
  ret ptr %x
}

declare ptr @llvm.objc.retain(ptr)
declare void @llvm.objc.release(ptr)
declare ptr @llvm.objc.autorelease(ptr)
declare ptr @llvm.objc.autoreleaseReturnValue(ptr)
declare ptr @llvm.objc.retainAutoreleasedReturnValue(ptr)
declare void @llvm.objc.clang.arc.use(...)
declare void @llvm.objc.clang.arc.noop.use(...)
declare ptr @make()

; CHECK-LABEL: @claims_invoked(
; CHECK: invoke ptr @make() [ "clang.arc.attachedcall"(ptr @llvm.objc.claimAutoreleasedReturnValue) ]
define ptr @claims_invoked() personality ptr @make {
  %x = invoke ptr @make() [ "clang.arc.attachedcall"(ptr @llvm.objc.retainAutoreleasedReturnValue) ] to label %done unwind label %failed
done:
  %either = phi ptr [ %x, %0 ], [ null, %failed ]
  ret ptr %either
failed:
  landingpad i32 cleanup
  br label %done
}
