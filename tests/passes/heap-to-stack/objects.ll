; RUN: -passes=heap-to-stack
; PRECISE-OUTPUT:
target triple = "x86_64-unknown-linux-gnu"

declare noalias ptr @malloc(i64) allockind("alloc,uninitialized") allocsize(0) "alloc-family"="malloc"
declare noalias ptr @calloc(i64, i64) allockind("alloc,zeroed") allocsize(0, 1) "alloc-family"="malloc"
declare void @free(ptr allocptr captures(none)) allockind("free") "alloc-family"="malloc"
declare noalias ptr @_Znwm(i64) nobuiltin allocsize(0)
declare void @_ZdlPvm(ptr, i64) nobuiltin
declare void @fill(ptr captures(none)) nofree
declare void @may_free(ptr captures(none))
declare void @keep(ptr) nofree
declare i32 @setjmp(ptr) returns_twice
declare i32 @personality(...)

define i32 @zeroed(i64 %index) {
  %table = call ptr @calloc(i64 8, i64 4)
  tail call void @fill(ptr %table)
  %entry = getelementptr i32, ptr %table, i64 %index
  %value = load i32, ptr %entry
  call void @free(ptr %table)
  ret i32 %value
}
;> define i32 @zeroed(i64 %index) {
;>   %table = alloca [32 x i8], align 16
;>   call void @llvm.lifetime.start.p0(ptr %table)
;>   call void @llvm.memset.p0.i64(ptr %table, i8 0, i64 32, i1 false)
;>   call void @fill(ptr %table)
;>   %entry = getelementptr i32, ptr %table, i64 %index
;>   %value = load i32, ptr %entry, align 4
;>   call void @llvm.lifetime.end.p0(ptr %table)
;>   ret i32 %value
;> }

define void @invoked() personality ptr @personality {
  %object = invoke ptr @_Znwm(i64 16) builtin to label %made unwind label %failed
made:
  call void @fill(ptr %object)
  call void @_ZdlPvm(ptr %object, i64 16) builtin
  ret void
failed:
  %exception = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %exception
}
;> define void @invoked() personality ptr @personality {
;>   %object = alloca [16 x i8], align 16
;>   call void @llvm.lifetime.start.p0(ptr %object)
;>   br label %made
;> made:
;>   call void @fill(ptr %object)
;>   call void @llvm.lifetime.end.p0(ptr %object)
;>   ret void
;> failed:                                           ; No predecessors!
;>   %exception = landingpad { ptr, i32 }
;>           cleanup
;>   resume { ptr, i32 } %exception
;> }

; The program may count these calls.
define void @not_builtin() {
  %object = call ptr @_Znwm(i64 16)
  call void @fill(ptr %object)
  call void @_ZdlPvm(ptr %object, i64 16)
  ret void
}
;> unchanged

define void @not_private(i1 %which, ptr %other) {
  %kept = call ptr @malloc(i64 8)
  call void @keep(ptr %kept)
  %lent = call ptr @malloc(i64 8)
  call void @may_free(ptr %lent)
  %chosen = call ptr @malloc(i64 8)
  %either = select i1 %which, ptr %chosen, ptr %other
  call void @free(ptr %either)
  ret void
}
;> unchanged

; Two objects are alive at once.
define void @outlives_iteration(ptr %first) {
entry:
  br label %loop
loop:
  %previous = phi ptr [ %first, %entry ], [ %object, %loop ]
  %object = call ptr @malloc(i64 1)
  store i1 false, ptr %object
  %again = load i1, ptr %previous
  store i1 true, ptr %object
  br i1 %again, label %loop, label %done
done:
  ret void
}
;> unchanged

define void @over_aligned() {
  %stored = call ptr @_Znwm(i64 32) builtin
  store <8 x float> zeroinitializer, ptr %stored, align 32
  %passed = call ptr @_Znwm(i64 32) builtin
  call void @fill(ptr align 32 %passed)
  ret void
}
;> unchanged

define void @recursive() {
  %object = call ptr @malloc(i64 256)
  call void @fill(ptr %object)
  call void @recursive()
  call void @free(ptr %object)
  ret void
}
;> unchanged

define void @jumps(ptr %buffer) {
  %object = call ptr @malloc(i64 8)
  call i32 @setjmp(ptr %buffer)
  call void @fill(ptr %object)
  ret void
}
;> unchanged

define void @sanitized() sanitize_address {
  %object = call ptr @malloc(i64 8)
  call void @fill(ptr %object)
  ret void
}
;> unchanged
;> declare void @llvm.lifetime.start.p0(ptr captures(none)) nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
;> declare void @llvm.lifetime.end.p0(ptr captures(none)) nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
;> declare void @llvm.memset.p0.i64(ptr writeonly captures(none), i8, i64, i1 immarg) nocallback nofree nounwind willreturn memory(argmem: write)
