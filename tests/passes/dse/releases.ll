; RUN: -passes=dse

@shared = global i32 0
@lock = global i32 0
declare void @relock(ptr) nounwind willreturn memory(argmem: readwrite)

; The call touches only the lock, but another thread may read the first value while that is open.
; UNCHANGED: @across_a_lock
define void @across_a_lock() {
  store i32 1, ptr @shared
  call void @relock(ptr @lock)
  store i32 2, ptr @shared
  ret void
}
