; Without the user's promise, a library may derive from a class with public LTO visibility.
; RUN: -passes=wholeprogramdevirt

@public = internal constant [1 x ptr] [ptr @method], !type !0
@hidden = internal constant [1 x ptr] [ptr @method], !type !1, !vcall_visibility !2
declare void @method()

; UNCHANGED: @public_vtable
define void @public_vtable(ptr %vtable) {
  %is = call i1 @llvm.type.test(ptr %vtable, metadata !"Public")
  call void @llvm.assume(i1 %is)
  %f = load ptr, ptr %vtable
  call void %f()
  ret void
}

; UNCHANGED: @public_test
define void @public_test(ptr %vtable) {
  %is = call i1 @llvm.public.type.test(ptr %vtable, metadata !"Hidden")
  call void @llvm.assume(i1 %is)
  %f = load ptr, ptr %vtable
  call void %f()
  ret void
}

!0 = !{i64 0, !"Public"}
!1 = !{i64 0, !"Hidden"}
!2 = !{i64 1}
