; RUN: -passes=ipsccp,deadargelim,gvn

; A pointer that becomes a constant is no longer the memory of an argument.

@counter = global i32 0

; CHECK-LABEL: define internal void @set()
define internal void @set(ptr %p) memory(argmem: write) {
  store i32 1, ptr %p
  ret void
}

; CHECK-LABEL: define i32 @sees_the_write(
; CHECK: call void @set()
; CHECK-NEXT: load i32, ptr @counter
define i32 @sees_the_write() {
  store i32 0, ptr @counter
  call void @set(ptr @counter)
  %now = load i32, ptr @counter
  ret i32 %now
}

; UNCHANGED: @limited_by_its_call
define internal void @limited_by_its_call(ptr %p) {
  store i32 1, ptr %p
  ret void
}

define void @limits() {
  call void @limited_by_its_call(ptr @counter) memory(argmem: write)
  ret void
}
