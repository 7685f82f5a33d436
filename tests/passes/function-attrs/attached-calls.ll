; RUN: -passes=function-attrs

declare ptr @getter() nofree norecurse nosync nounwind willreturn memory(none)
declare ptr @llvm.objc.unsafeClaimAutoreleasedReturnValue(ptr)

; The claim may run a `dealloc`, which may do anything but unwind.
; CHECK: declare ptr @llvm.objc.unsafeClaim
; CHECK: Function Attrs: nounwind{{$}}
; CHECK-NEXT: define void @claims(
define void @claims() {
  call ptr @getter() memory(none) [ "clang.arc.attachedcall"(ptr @llvm.objc.unsafeClaimAutoreleasedReturnValue) ]
  ret void
}
