; RUN: -passes=dse

; UNCHANGED: @longest_fill
define void @longest_fill(ptr %p) {
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 -1, i1 false)
  ret void
}
