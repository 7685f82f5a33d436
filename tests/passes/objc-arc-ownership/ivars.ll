; An object that is alive owns what is in its variables that are set once.
; RUN: -passes=objc-arc-ownership

declare void @threat()
declare void @use(ptr)

; The holder's release becomes precise, as the value now relies on it.
; CHECK-LABEL: @held_holder(
; CHECK-NEXT: @llvm.objc.retain(ptr %holder)
; CHECK-NOT: @llvm.objc
; CHECK: @llvm.objc.release(ptr %holder){{$}}
define void @held_holder(ptr %holder) {
  call ptr @llvm.objc.retain(ptr %holder)
  %slot = getelementptr i8, ptr %holder, i64 8
  %middle = load ptr, ptr %slot, !objc.set_once !0
  %inner = getelementptr i8, ptr %middle, i64 8
  %value = load ptr, ptr %inner, !objc.set_once !0
  call ptr @llvm.objc.retain(ptr %value)
  call void @use(ptr %value)
  call void @llvm.objc.release(ptr %value)
  call void @llvm.objc.release(ptr %holder), !clang.imprecise_release !0
  ret void
}

; UNCHANGED: @ordinary_variable
define void @ordinary_variable(ptr %holder) {
  call ptr @llvm.objc.retain(ptr %holder)
  %slot = getelementptr i8, ptr %holder, i64 8
  %value = load ptr, ptr %slot
  call ptr @llvm.objc.retain(ptr %value)
  call void @use(ptr %value)
  call void @llvm.objc.release(ptr %value)
  call void @llvm.objc.release(ptr %holder)
  ret void
}

; UNCHANGED: @holder_released_first
define void @holder_released_first(ptr %holder) {
  call ptr @llvm.objc.retain(ptr %holder)
  %slot = getelementptr i8, ptr %holder, i64 8
  %value = load ptr, ptr %slot, !objc.set_once !0
  call ptr @llvm.objc.retain(ptr %value)
  call void @threat()
  call void @llvm.objc.release(ptr %holder)
  call void @use(ptr %value)
  call void @llvm.objc.release(ptr %value)
  ret void
}

; Nothing retains `self`, so the call may free it.
; UNCHANGED: @unretained_self
define void @unretained_self(ptr %self) {
  %slot = getelementptr i8, ptr %self, i64 8
  %value = load ptr, ptr %slot, !objc.set_once !0
  call ptr @llvm.objc.retain(ptr %value)
  call void @use(ptr %value)
  call void @llvm.objc.release(ptr %value)
  ret void
}

; Nor does a later use show that it lives, as the call may throw or exit.
; UNCHANGED: @dereferenced_later
define void @dereferenced_later(ptr %self) {
  %slot = getelementptr i8, ptr %self, i64 8
  %value = load ptr, ptr %slot, !objc.set_once !0
  call ptr @llvm.objc.retain(ptr %value)
  call void @use(ptr %value)
  call void @llvm.objc.release(ptr %value)
  %count = getelementptr i8, ptr %self, i64 16
  store i32 0, ptr %count
  ret void
}

; UNCHANGED: @dealloc
define void @dealloc(ptr %self) "objc_clears_ivars" {
  call ptr @llvm.objc.retain(ptr %self)
  %slot = getelementptr i8, ptr %self, i64 8
  %value = load ptr, ptr %slot, !objc.set_once !0
  call ptr @llvm.objc.retain(ptr %value)
  call void @llvm.objc.storeStrong(ptr %slot, ptr %self)
  call void @use(ptr %value)
  call void @llvm.objc.release(ptr %value)
  call void @llvm.objc.release(ptr %self)
  ret void
}

; The count is of this iteration's holder, and the value is from the last one's.
; UNCHANGED: @earlier_holder
define void @earlier_holder(ptr %cell) {
entry:
  br label %loop
loop:
  %earlier = phi ptr [ null, %entry ], [ %value, %loop ]
  %holder = load ptr, ptr %cell
  call ptr @llvm.objc.retain(ptr %holder)
  call ptr @llvm.objc.retain(ptr %earlier)
  call void @use(ptr %earlier)
  call void @llvm.objc.release(ptr %earlier)
  %slot = getelementptr i8, ptr %holder, i64 8
  %value = load ptr, ptr %slot, !objc.set_once !0
  call void @llvm.objc.release(ptr %holder)
  br label %loop
}

!0 = !{}
