source_filename = "remarks"

define ptr addrspace(1) @relocate(ptr addrspace(1) %base, ptr addrspace(1) %derived) gc "statepoint-example" personality ptr @callee {
entry:
  %token = invoke token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @callee, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %base, ptr addrspace(1) %derived) ]
          to label %normal unwind label %thrown

normal:                                           ; preds = %entry
  %moved = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %token, i32 0, i32 1) ; (%base, %derived)
  ret ptr addrspace(1) %moved

thrown:                                           ; preds = %entry
  %pad = landingpad token
          cleanup
  %saved = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %pad, i32 1, i32 1) ; (%derived, %derived)
  %lost = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token poison, i32 0, i32 0) ; (undef, undef)
  ret ptr addrspace(1) %saved
}

define void @immediates(ptr %map, ptr addrspace(6) %t) {
  call void @llvm.nvvm.tensormap.replace.elemtype.p0(ptr %map, /* elemtype=f32.ftz */ i32 8)
  call void @llvm.nvvm.tcgen05.mma.tensor(ptr addrspace(6) %t, ptr addrspace(6) %t, i64 0, i32 0, i1 false, /* kind=tf32 */ i32 1, /* cta_group= */ i32 1, /* collector=fill */ i32 2)
  ret void
}

declare void @callee()

; Unknown intrinsic
declare void @llvm.no.such.thing()

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(none)
declare ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token, i32 immarg, i32 immarg) #0

declare token @llvm.experimental.gc.statepoint.p0(i64 immarg, i32 immarg, ptr, i32 immarg, i32 immarg, ...)

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.nvvm.tcgen05.mma.tensor(ptr addrspace(6) writeonly, ptr addrspace(6) readonly, i64, i32, i1, i32 immarg range(i32 0, 4), i32 immarg range(i32 1, 3), i32 immarg range(i32 0, 4)) #1

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: write)
declare void @llvm.nvvm.tensormap.replace.elemtype.p0(ptr captures(none), i32 immarg range(i32 0, 16)) #2

attributes #0 = { nocallback nofree nosync nounwind willreturn memory(none) }
attributes #1 = { nocallback nofree nosync nounwind willreturn memory(argmem: readwrite) }
attributes #2 = { nocallback nofree nosync nounwind willreturn memory(argmem: write) }
