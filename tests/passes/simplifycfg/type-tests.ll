; A type test holds only on its own path, and its type cannot be chosen by a phi.
; RUN: -passes=simplifycfg<hoist-common-insts;sink-common-insts>

; CHECK-LABEL: define void @different_types(
; CHECK-NOT: llvm.assume
; CHECK: br i1 %which
; CHECK: @llvm.type.test(ptr %vtable, metadata !"A")
; CHECK: @llvm.type.test(ptr %vtable, metadata !"B")
define void @different_types(ptr %vtable, i1 %which) {
  br i1 %which, label %a, label %b
a:
  call void @one()
  %is_a = call i1 @llvm.type.test(ptr %vtable, metadata !"A")
  call void @llvm.assume(i1 %is_a)
  br label %join
b:
  call void @other()
  %is_b = call i1 @llvm.type.test(ptr %vtable, metadata !"B")
  call void @llvm.assume(i1 %is_b)
  br label %join
join:
  ret void
}

declare void @one()
declare void @other()
