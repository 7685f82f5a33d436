; RUN: -passes=inferattrs,function(gvn)

; A call that touches only its lock may still make another thread's stores visible.

@shared = global i32 0
@lock = global i32 0
declare void @relock(ptr) nounwind willreturn memory(argmem: readwrite)
declare void @never_synchronizes(ptr) nounwind willreturn nosync memory(argmem: readwrite)
declare ptr @strcpy(ptr, ptr)
declare noalias ptr @malloc(i64)

; CHECK-LABEL: @across_a_lock(
; CHECK: call void @relock(
; CHECK-NEXT: %value = load i32, ptr @shared
define i32 @across_a_lock() {
  store i32 1, ptr @shared
  call void @relock(ptr @lock)
  %value = load i32, ptr @shared
  ret i32 %value
}

; CHECK-LABEL: @private_memory(
; CHECK: ret i32 1
define i32 @private_memory() {
  %cell = call ptr @malloc(i64 4)
  store i32 1, ptr %cell
  call void @relock(ptr @lock)
  %value = load i32, ptr %cell
  ret i32 %value
}

; CHECK-LABEL: @no_synchronization(
; CHECK: ret i32 1
define i32 @no_synchronization(ptr %text) {
  store i32 1, ptr @shared
  call void @never_synchronizes(ptr @lock)
  call ptr @strcpy(ptr @lock, ptr %text)
  %value = load i32, ptr @shared
  ret i32 %value
}
