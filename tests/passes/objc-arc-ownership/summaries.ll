; RUN: -passes=objc-arc-ownership

declare void @threat()
declare void @use(ptr)

@counter = global i32 0
@escaped = global ptr @address_taken

define void @writes() {
  store i32 1, ptr @counter
  ret void
}

define weak void @replaceable() {
  ret void
}

; CHECK-LABEL: @around_harmless(
; CHECK-NEXT: call void @writes
; CHECK-NEXT: ret void
define void @around_harmless(ptr %p) {
  call ptr @llvm.objc.retain(ptr %p)
  call void @writes()
  call void @llvm.objc.release(ptr %p), !clang.imprecise_release !0
  ret void
}

; UNCHANGED: @around_replaceable
define void @around_replaceable(ptr %p) {
  call ptr @llvm.objc.retain(ptr %p)
  call void @replaceable()
  call void @llvm.objc.release(ptr %p), !clang.imprecise_release !0
  ret void
}

define void @consumes(ptr %p) {
  call void @llvm.objc.release(ptr %p), !clang.imprecise_release !0
  ret void
}

; UNCHANGED: @around_release
define void @around_release(ptr %p, ptr %q) {
  call ptr @llvm.objc.retain(ptr %p)
  call void @consumes(ptr %q)
  call void @llvm.objc.release(ptr %p), !clang.imprecise_release !0
  ret void
}

; CHECK-LABEL: @recursive(
; CHECK-NOT: @llvm.objc
; CHECK: ret void
define void @recursive(ptr %p, i1 %c) {
  call ptr @llvm.objc.retain(ptr %p)
  br i1 %c, label %more, label %done
more:
  %child = load ptr, ptr %p
  call void @recursive(ptr %child, i1 false)
  br label %done
done:
  call void @llvm.objc.release(ptr %p), !clang.imprecise_release !0
  ret void
}

; With its releases gone, nothing can fill the pool.
; CHECK-LABEL: @pool(
; CHECK-NEXT: call void @recursive
; CHECK-NEXT: ret void
define void @pool(ptr %p) {
  %pool = call ptr @llvm.objc.autoreleasePoolPush()
  call void @recursive(ptr %p, i1 true)
  call void @llvm.objc.autoreleasePoolPop(ptr %pool)
  ret void
}

; CHECK-LABEL: @borrows(
; CHECK-NEXT: call void @threat
; CHECK-NEXT: call void @use
; CHECK-NEXT: ret void
define internal void @borrows(ptr %p) {
  call ptr @llvm.objc.retain(ptr %p)
  call void @threat()
  call void @use(ptr %p)
  call void @llvm.objc.release(ptr %p), !clang.imprecise_release !0
  ret void
}

define internal void @forwards(ptr %p) {
  call void @borrows(ptr %p)
  ret void
}

; UNCHANGED: @one_caller_does_not_own
define internal void @one_caller_does_not_own(ptr %p) {
  call ptr @llvm.objc.retain(ptr %p)
  call void @threat()
  call void @use(ptr %p)
  call void @llvm.objc.release(ptr %p), !clang.imprecise_release !0
  ret void
}

; UNCHANGED: @address_taken
define internal void @address_taken(ptr %p) {
  call ptr @llvm.objc.retain(ptr %p)
  call void @threat()
  call void @use(ptr %p)
  call void @llvm.objc.release(ptr %p), !clang.imprecise_release !0
  ret void
}

; The owner's release becomes precise.
; CHECK-LABEL: @caller(
; CHECK-NEXT: @llvm.objc.retain
; CHECK: call void @llvm.objc.release
; CHECK-NOT: imprecise
; CHECK: ret void
define void @caller(ptr %p, ptr %q) {
  call ptr @llvm.objc.retain(ptr %p)
  call void @forwards(ptr %p)
  call void @address_taken(ptr %p)
  call void @one_caller_does_not_own(ptr %p)
  call void @one_caller_does_not_own(ptr %q)
  call void @llvm.objc.release(ptr %p), !clang.imprecise_release !0
  ret void
}

!0 = !{}
