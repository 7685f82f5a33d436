; RUN: -passes=memcpyopt

; UNCHANGED: @memcpy
define ptr @memcpy(ptr noalias %to, ptr noalias %from, i64 %n) {
  call void @llvm.memmove.p0.p0.i64(ptr %to, ptr %from, i64 %n, i1 false)
  ret ptr %to
}
