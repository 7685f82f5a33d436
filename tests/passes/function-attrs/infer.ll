; RUN: -passes=function-attrs

@global = global ptr null
declare void @unknown()
declare noalias ptr @allocate()

; CHECK: memory(argmem: readwrite)
; CHECK-NEXT: define void @copies(ptr writeonly captures(none) %to, ptr readonly captures(none) %from, ptr readnone captures(address) %tested)
define void @copies(ptr %to, ptr %from, ptr %tested) {
  %v = load i32, ptr %from
  %same = icmp eq ptr %tested, null
  store i32 %v, ptr %to
  ret void
}

; A caller sees what was inferred for its callee in the same run.
; CHECK: Function Attrs: nofree norecurse nosync nounwind willreturn memory(none)
; CHECK-NEXT: define void @keeps_to_itself()
define void @keeps_to_itself() {
  %slot = alloca i32
  call void @copies(ptr %slot, ptr %slot, ptr null)
  ret void
}

; CHECK: Function Attrs: nofree nosync nounwind memory(none)
; CHECK-NEXT: define void @even(
define void @even(i1 %c) {
  br i1 %c, label %again, label %done
again:
  call void @odd(i1 %c)
  br label %done
done:
  ret void
}

define void @odd(i1 %c) {
  call void @even(i1 %c)
  ret void
}

; CHECK: define void @leaks(ptr %p) {
define void @leaks(ptr %p) {
  store ptr %p, ptr @global
  call void @unknown()
  ret void
}

; CHECK: define linkonce_odr void @replaceable(ptr %p) {
define linkonce_odr void @replaceable(ptr %p) {
  ret void
}

; CHECK: define noalias ptr @wraps() {
define ptr @wraps() {
  %p = call ptr @allocate()
  ret ptr %p
}

; CHECK: define ptr @remembers() {
define ptr @remembers() {
  %p = call ptr @allocate()
  store ptr %p, ptr @global
  ret ptr %p
}
