; RUN: -passes=insert-edge-profiling
; The child of a fork clears its counters, since the parent writes what was counted before.
target triple = "x86_64-unknown-linux-gnu"

; CHECK: @__planish_profile_counters = internal global [2 x i64]
; CHECK: @llvm.global_ctors = {{.*}} i32 0, ptr @__planish_profile_init
; CHECK-LABEL: define internal void @__planish_profile_reset(
; CHECK-NEXT: @llvm.memset.p0.i64(ptr @__planish_profile_counters, i8 0, i64 16,
; CHECK-LABEL: define internal void @__planish_profile_init(
; CHECK-NEXT: @__register_atfork(ptr null, ptr null, ptr @__planish_profile_reset, ptr @__dso_handle)
define void @first() {
  ret void
}

define void @second() {
  ret void
}
