; RUN: -passes=memcpyopt

@latest = global ptr null
declare noalias ptr @malloc(i64)
declare void @fill(ptr captures(none))
declare void @may_release()

; A thread that acquires, and then finds the block in @latest, may overwrite it. So the read stays above the release.
; UNCHANGED: @published_later
define void @published_later(ptr noalias %out) {
  %saved = alloca [32 x i8]
  %block = call ptr @malloc(i64 32)
  call void @fill(ptr %block)
  call void @llvm.memcpy.p0.p0.i64(ptr %saved, ptr %block, i64 32, i1 false)
  call void @may_release()
  call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr %saved, i64 32, i1 false)
  store atomic ptr %block, ptr @latest monotonic, align 8
  ret void
}
