; An object that is alive owns what is in its variables that are set once.
; RUN: -passes=objc-arc-ownership

declare void @threat()
declare void @use(ptr)
declare ptr @objc_msgSend(ptr, ptr, ...)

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

; CHECK-LABEL: @dereferenced_later(
; CHECK-NOT: @llvm.objc
; CHECK: sends:
define void @dereferenced_later(ptr %self, ptr %selector, i1 %which) {
  %slot = getelementptr i8, ptr %self, i64 8
  %value = load ptr, ptr %slot, !objc.set_once !0
  call ptr @llvm.objc.retain(ptr %value)
  call void @use(ptr %value)
  call void @llvm.objc.release(ptr %value)
  br i1 %which, label %stores, label %sends
stores:
  %count = getelementptr i8, ptr %self, i64 16
  store i32 0, ptr %count
  ret void
sends:
  call void @objc_msgSend(ptr %self, ptr %selector)
  ret void
}

; UNCHANGED: @dereferenced_on_one_path
define void @dereferenced_on_one_path(ptr %self, i1 %which) {
  %slot = getelementptr i8, ptr %self, i64 8
  %value = load ptr, ptr %slot, !objc.set_once !0
  call ptr @llvm.objc.retain(ptr %value)
  call void @use(ptr %value)
  call void @llvm.objc.release(ptr %value)
  br i1 %which, label %stores, label %passes
stores:
  store ptr null, ptr %self
  ret void
passes:
  call void @use(ptr %self)
  ret void
}

; The count may be all that keeps the object alive until then.
; UNCHANGED: @itself_dereferenced_later
define void @itself_dereferenced_later(ptr %object) {
  call ptr @llvm.objc.retain(ptr %object)
  call void @threat()
  call void @use(ptr %object)
  call void @llvm.objc.release(ptr %object)
  store ptr null, ptr %object
  ret void
}

; UNCHANGED: @dealloc
define void @dealloc(ptr %self) "objc_clears_ivars" {
  %slot = getelementptr i8, ptr %self, i64 8
  %value = load ptr, ptr %slot, !objc.set_once !0
  call ptr @llvm.objc.retain(ptr %value)
  call void @llvm.objc.storeStrong(ptr %slot, ptr %self)
  call void @use(ptr %value)
  call void @llvm.objc.release(ptr %value)
  store ptr null, ptr %slot
  ret void
}

; The next iteration dereferences another holder.
; UNCHANGED: @holder_of_each_iteration
define void @holder_of_each_iteration(ptr %cell) {
entry:
  br label %loop
loop:
  %holder = load ptr, ptr %cell
  %slot = getelementptr i8, ptr %holder, i64 8
  %value = load ptr, ptr %slot, !objc.set_once !0
  call ptr @llvm.objc.retain(ptr %value)
  call void @use(ptr %value)
  call void @llvm.objc.release(ptr %value)
  br label %loop
}

!0 = !{}
