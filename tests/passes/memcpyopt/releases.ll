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

declare void @reads(ptr noalias readonly captures(none))

; The callee may release before it reads its argument.
; UNCHANGED: @released_by_the_reader
define void @released_by_the_reader() {
  %saved = alloca [32 x i8], align 1
  %block = call ptr @malloc(i64 32)
  call void @fill(ptr %block)
  call void @llvm.memcpy.p0.p0.i64(ptr %saved, ptr %block, i64 32, i1 false)
  call void @reads(ptr %saved)
  store atomic ptr %block, ptr @latest monotonic, align 8
  ret void
}

; Nothing writes a constant source, so a release does not matter.
; CHECK-LABEL: @constant_source(
; CHECK: call void @may_release()
; CHECK-NEXT: @llvm.memcpy.p0.p0.i64(ptr align 1 %out, ptr align 1 %in,
define void @constant_source(ptr noalias %out, ptr noalias readonly %in) {
  %saved = alloca [32 x i8]
  call void @llvm.memcpy.p0.p0.i64(ptr %saved, ptr %in, i64 32, i1 false)
  call void @may_release()
  call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr %saved, i64 32, i1 false)
  ret void
}
