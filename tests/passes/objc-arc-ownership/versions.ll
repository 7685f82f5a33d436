; A function that anyone may call is copied for the callers that keep its arguments alive.
; RUN: -passes=objc-arc-ownership

declare void @use(ptr)
declare ptr @objc_alloc(ptr)

@methods = global [2 x ptr] [ptr @inner, ptr @outer]

; UNCHANGED: @inner
define internal void @inner(ptr %p) {
  call ptr @llvm.objc.retain(ptr %p)
  call void @use(ptr %p)
  call void @llvm.objc.release(ptr %p)
  ret void
}

; UNCHANGED: @outer
define internal void @outer(ptr %p) {
  call void @inner(ptr %p)
  ret void
}

define void @small(ptr %p) optsize {
  call ptr @llvm.objc.retain(ptr %p)
  call void @use(ptr %p)
  call void @llvm.objc.release(ptr %p)
  ret void
}

define weak void @replaceable(ptr %p) {
  call ptr @llvm.objc.retain(ptr %p)
  call void @use(ptr %p)
  call void @llvm.objc.release(ptr %p)
  ret void
}

; CHECK-LABEL: define void @caller(
; CHECK: call void @outer.borrowed(ptr %owned)
; CHECK-NEXT: call void @outer(ptr %unowned)
; CHECK-NEXT: call void @small(ptr %owned)
; CHECK-NEXT: call void @replaceable(ptr %owned)
; CHECK-NEXT: call void @llvm.objc.release(ptr %owned){{$}}
define void @caller(ptr %class, ptr %unowned) {
  %owned = call ptr @objc_alloc(ptr %class)
  call void @outer(ptr %owned)
  call void @outer(ptr %unowned)
  call void @small(ptr %owned)
  call void @replaceable(ptr %owned)
  call void @llvm.objc.release(ptr %owned), !clang.imprecise_release !{}
  ret void
}

; CHECK-LABEL: define internal void @outer.borrowed(
; CHECK-NEXT: call void @inner.borrowed(ptr %p)
; CHECK-LABEL: define internal void @inner.borrowed(
; CHECK-NEXT: call void @use(ptr %p)
; CHECK-NEXT: ret void
