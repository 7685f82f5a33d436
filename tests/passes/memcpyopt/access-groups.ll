; RUN: -passes=memcpyopt

declare void @make(ptr captures(none)) memory(argmem: write) nosync nounwind willreturn

; Only the write to the temporary was promised to be independent of other iterations.
; CHECK-LABEL: @built_in_place(
; CHECK: call void @make(ptr %to){{$}}
define void @built_in_place(ptr %to) {
  %temporary = alloca [32 x i8]
  call void @make(ptr %temporary), !llvm.access.group !0
  call void @llvm.memcpy(ptr %to, ptr %temporary, i64 32, i1 false)
  ret void
}

!0 = distinct !{}
