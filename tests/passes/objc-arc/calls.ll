; RUN: -passes=objc-arc

; CHECK-LABEL: @passes_result_on(
; CHECK-NEXT: %x = tail call ptr @make()
; CHECK-NOT: objc
; CHECK: ret ptr %x
define ptr @passes_result_on() {
  %x = tail call ptr @make() [ "clang.arc.attachedcall"(ptr @llvm.objc.retainAutoreleasedReturnValue) ]
  call void (...) @llvm.objc.clang.arc.noop.use(ptr %x)
  tail call ptr @llvm.objc.autoreleaseReturnValue(ptr %x)
  ret ptr %x
}

; The release could free the result, were it not retained.
; UNCHANGED: @releases_before_returning
define ptr @releases_before_returning(ptr %owner) {
  %x = tail call ptr @make() [ "clang.arc.attachedcall"(ptr @llvm.objc.retainAutoreleasedReturnValue) ]
  tail call ptr @llvm.objc.autoreleaseReturnValue(ptr %x) nounwind
  call void @llvm.objc.release(ptr %owner) nounwind
  ret ptr %x
}

; CHECK-LABEL: @claimed_after_inlining(
; CHECK-NEXT: objc.release(ptr %x)
; CHECK-NEXT: ret void
define void @claimed_after_inlining(ptr %x) {
  %given = call ptr @llvm.objc.autoreleaseReturnValue(ptr %x)
  call ptr @llvm.objc.unsafeClaimAutoreleasedReturnValue(ptr %given)
  ret void
}

; The next turn needs the object.
; CHECK-LABEL: @autorelease_in_loop(
; CHECK: objc.autorelease(
define void @autorelease_in_loop(i1 %c) {
entry:
  %x = call ptr @make()
  br label %loop
loop:
  call ptr @llvm.objc.autorelease(ptr %x)
  br i1 %c, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @sometimes_null(
; CHECK: some:
; CHECK-NEXT: objc.release(ptr %x)
; CHECK: phi
; CHECK-NEXT: ret void
define void @sometimes_null(ptr %x, i1 %c) {
entry:
  br i1 %c, label %some, label %done
some:
  br label %done
done:
  %either = phi ptr [ null, %entry ], [ %x, %some ]
  call void @llvm.objc.release(ptr %either) nounwind, !clang.imprecise_release !0
  ret void
}

; CHECK-LABEL: @weak_round_trip(
; CHECK-NEXT: objc.retain(ptr %x)
; CHECK-NEXT: ret ptr %x
define ptr @weak_round_trip(ptr %x) {
  %slot = alloca ptr
  call ptr @llvm.objc.initWeak(ptr %slot, ptr %x)
  %y = call ptr @llvm.objc.loadWeakRetained(ptr %slot)
  call void @llvm.objc.destroyWeak(ptr %slot)
  ret ptr %y
}

; The second result must outlive the release of the first.
; UNCHANGED: @weak_load_into_pool
define ptr @weak_load_into_pool(ptr %slot) {
  %x = call ptr @llvm.objc.loadWeakRetained(ptr %slot)
  %y = call ptr @llvm.objc.loadWeak(ptr %slot)
  call void @llvm.objc.release(ptr %x) nounwind
  ret ptr %y
}

; Another thread may have stored to the slot, and then set the flag.
; UNCHANGED: @weak_load_after_acquire
define ptr @weak_load_after_acquire(ptr %slot, ptr %flag) {
  %x = call ptr @llvm.objc.loadWeakRetained(ptr %slot)
  %is_ready = load atomic i32, ptr %flag acquire, align 4
  %y = call ptr @llvm.objc.loadWeakRetained(ptr %slot)
  ret ptr %y
}

; The stored object may die before the pool ends, but the result of the load must not.
; UNCHANGED: @weak_load_after_store
define ptr @weak_load_after_store(ptr %slot, ptr %x) {
  call ptr @llvm.objc.initWeak(ptr %slot, ptr %x)
  %y = call ptr @llvm.objc.loadWeak(ptr %slot)
  call void @llvm.objc.release(ptr %x) nounwind
  ret ptr %y
}

; The caller may use the object until the pool ends.
; CHECK-LABEL: @autoreleased_argument(
; CHECK-NEXT: objc.autorelease(ptr %x)
define void @autoreleased_argument(ptr %x) {
  call ptr @llvm.objc.autorelease(ptr %x)
  ret void
}

declare void @llvm.objc.release(ptr)
declare ptr @llvm.objc.autorelease(ptr)
declare ptr @llvm.objc.autoreleaseReturnValue(ptr)
declare ptr @llvm.objc.retainAutoreleasedReturnValue(ptr)
declare ptr @llvm.objc.unsafeClaimAutoreleasedReturnValue(ptr)
declare ptr @llvm.objc.initWeak(ptr, ptr)
declare ptr @llvm.objc.loadWeak(ptr)
declare ptr @llvm.objc.loadWeakRetained(ptr)
declare void @llvm.objc.destroyWeak(ptr)
declare void @llvm.objc.clang.arc.noop.use(...)
declare ptr @make()

!0 = !{}
