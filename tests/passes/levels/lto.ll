; RUN: -passes=internalize<preserve-gv=main>,lto<O2>
; RUN: -passes=lto-pre-link<O3>,internalize<preserve-gv=main>,lto<O3>
; RUN: -passes=internalize<preserve-gv=main>,lto<Os>

; CHECK-NOT: {{@scale|@unused_vtable|@other}}
; CHECK: define i32 @main(
; CHECK-NEXT: call void @keep(
; CHECK-NEXT: ret i32 42
; CHECK-NOT: llvm.type
@scale = global i32 6
@used_vtable = hidden constant [1 x ptr] [ptr @answer], !type !0, !vcall_visibility !1
@unused_vtable = hidden constant [1 x ptr] [ptr @other], !type !0, !vcall_visibility !1

define i32 @answer(i32 %x) {
  %scale = load i32, ptr @scale
  %product = mul i32 %x, %scale
  %is_known = call i1 @llvm.is.constant.i32(i32 %product)
  %result = select i1 %is_known, i32 %product, i32 0
  ret i32 %result
}

declare void @keep(ptr)

define i32 @other(i32 %x) {
  ret i32 1
}

define i32 @main(ptr %object) {
  call void @keep(ptr @used_vtable)
  %vtable = load ptr, ptr %object
  %is = call i1 @llvm.type.test(ptr %vtable, metadata !"A")
  call void @llvm.assume(i1 %is)
  %f = load ptr, ptr %vtable
  %result = call i32 %f(i32 7)
  ret i32 %result
}

!0 = !{i64 0, !"A"}
!1 = !{i64 1}
