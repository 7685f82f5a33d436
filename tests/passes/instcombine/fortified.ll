; RUN: -passes=instcombine

@buffer = global [40 x i8] zeroinitializer

declare ptr @__memcpy_chk(ptr, ptr, i64, i64)
declare ptr @__memset_chk(ptr, i32, i64, i64)

; CHECK-LABEL: @fits(
; CHECK-NEXT: call void @llvm.memcpy.p0.p0.i64(ptr {{.*}}@buffer, ptr {{.*}}%from, i64 40, i1 false)
define void @fits(ptr %from) {
  %room = call i64 @llvm.objectsize.i64.p0(ptr @buffer, i1 false, i1 true, i1 true)
  call ptr @__memcpy_chk(ptr @buffer, ptr %from, i64 40, i64 %room)
  ret void
}

; CHECK-LABEL: @unknown_room(
; CHECK-NEXT: call void @llvm.memset.p0.i64(ptr {{.*}}%to, i8 0, i64 %len, i1 false)
; CHECK-NEXT: ret ptr %to
define ptr @unknown_room(ptr %to, i64 %len) {
  %result = call ptr @__memset_chk(ptr %to, i32 0, i64 %len, i64 -1)
  ret ptr %result
}

; UNCHANGED: @may_overflow
define void @may_overflow(ptr %from, i64 %len) {
  %unread = alloca [40 x i8]
  call ptr @__memcpy_chk(ptr %unread, ptr %from, i64 41, i64 40)
  call ptr @__memcpy_chk(ptr %unread, ptr %from, i64 %len, i64 40)
  ret void
}

; Inlining may yet show the object.
; UNCHANGED: @too_early
define i64 @too_early(ptr %p) {
  %room = call i64 @llvm.objectsize.i64.p0(ptr %p, i1 false, i1 true, i1 true)
  ret i64 %room
}
