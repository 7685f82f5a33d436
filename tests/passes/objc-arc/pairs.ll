; RUN: -passes=objc-arc

; CHECK-LABEL: @precise_but_unthreatened(
; CHECK-NEXT: store
; CHECK-NEXT: ret void
define void @precise_but_unthreatened(ptr %x) {
  tail call ptr @llvm.objc.retain(ptr %x) nounwind
  store i8 0, ptr %x
  call void @llvm.objc.release(ptr %x) nounwind
  ret void
}

; UNCHANGED: @precise_and_threatened
define void @precise_and_threatened(ptr %x) {
  tail call ptr @llvm.objc.retain(ptr %x) nounwind
  call void @threat()
  call void @llvm.objc.release(ptr %x) nounwind
  ret void
}

; One turn's call may free what the next turn passes.
; UNCHANGED: @repeated_call
define void @repeated_call(ptr %x, i1 %again) {
entry:
  tail call ptr @llvm.objc.retain(ptr %x) nounwind
  br label %loop
loop:
  call void @use(ptr %x)
  br i1 %again, label %loop, label %done
done:
  call void @llvm.objc.release(ptr %x) nounwind, !clang.imprecise_release !0
  ret void
}

; CHECK-LABEL: @needed_on_one_side(
; CHECK-NOT: objc
; CHECK: rare:
; CHECK-NEXT: objc.retain(ptr %x)
; CHECK-NEXT: @threat
; CHECK-NEXT: @use
; CHECK-NEXT: objc.release(ptr %x)
; CHECK: done:
; CHECK-NEXT: ret void
define void @needed_on_one_side(ptr %x, i1 %c) {
entry:
  tail call ptr @llvm.objc.retain(ptr %x) nounwind
  br i1 %c, label %rare, label %done
rare:
  call void @threat()
  call void @use(ptr %x)
  br label %done
done:
  call void @llvm.objc.release(ptr %x) nounwind, !clang.imprecise_release !0
  ret void
}

; Releasing %x after its last use could free %field.
; UNCHANGED: @borrowed_field
define void @borrowed_field(ptr %x, i1 %c) {
entry:
  tail call ptr @llvm.objc.retain(ptr %x) nounwind
  br i1 %c, label %rare, label %done
rare:
  call void @threat()
  %field = load ptr, ptr %x
  call void @use(ptr %field)
  br label %done
done:
  call void @llvm.objc.release(ptr %x) nounwind, !clang.imprecise_release !0
  ret void
}

; UNCHANGED: @read_through_slot
define void @read_through_slot(ptr %x) {
  %slot = alloca ptr
  tail call ptr @llvm.objc.retain(ptr %x) nounwind
  store ptr %x, ptr %slot
  call void @threat()
  call void @peek(ptr %slot)
  call void @llvm.objc.release(ptr %x) nounwind, !clang.imprecise_release !0
  ret void
}

; UNCHANGED: @another_thread_releases
define void @another_thread_releases(ptr %x, ptr %flag) {
  tail call ptr @llvm.objc.retain(ptr %x) nounwind
  store atomic i32 1, ptr %flag release, align 4
  store i8 0, ptr %x
  call void @llvm.objc.release(ptr %x) nounwind, !clang.imprecise_release !0
  ret void
}

; UNCHANGED: @kept_alive
define void @kept_alive(ptr %x) {
  tail call ptr @llvm.objc.retain(ptr %x) nounwind
  call void @threat()
  call void (...) @llvm.objc.clang.arc.use(ptr %x)
  call void @llvm.objc.release(ptr %x) nounwind, !clang.imprecise_release !0
  ret void
}

; CHECK-LABEL: @nested_in_result(
; CHECK-NEXT: @make
; CHECK-NEXT: @threat
; CHECK-NEXT: @use
; CHECK-NEXT: objc.release
; CHECK-NEXT: ret void
define void @nested_in_result() {
  %x = call ptr @make() [ "clang.arc.attachedcall"(ptr @llvm.objc.retainAutoreleasedReturnValue) ]
  tail call ptr @llvm.objc.retain(ptr %x) nounwind
  call void @threat()
  call void @use(ptr %x)
  call void @llvm.objc.release(ptr %x) nounwind
  call void @llvm.objc.release(ptr %x) nounwind, !clang.imprecise_release !0
  ret void
}

; CHECK-LABEL: @unreachable_cycle(
; CHECK: ret void
define void @unreachable_cycle() {
  ret void
dead:
  %a = tail call ptr @llvm.objc.retain(ptr %b) nounwind
  %b = tail call ptr @llvm.objc.retain(ptr %a) nounwind
  call void @llvm.objc.release(ptr %a) nounwind, !clang.imprecise_release !0
  br label %dead
}

declare ptr @llvm.objc.retain(ptr)
declare void @llvm.objc.release(ptr)
declare ptr @llvm.objc.retainAutoreleasedReturnValue(ptr)
declare void @llvm.objc.clang.arc.use(...)
declare void @threat()
declare void @use(ptr)
declare ptr @make()
declare void @peek(ptr) memory(read)

!0 = !{}
