; RUN: -passes=lowertypetests
; RUN: -passes=lto<O0>
; RUN: -passes=lto<O2>

; CHECK: @vtable = constant [1 x ptr] zeroinitializer, !type !{{\d+$}}
@vtable = constant [1 x ptr] zeroinitializer, !type !0, !vcall_visibility !1

; CHECK-LABEL: define void @merged(
; CHECK-NOT: call
define void @merged(ptr %vtable, i1 %which) noinline optnone {
entry:
  %unused = call i1 @llvm.type.test(ptr %vtable, metadata !"A")
  %a = call i1 @llvm.type.test(ptr %vtable, metadata !"A")
  br i1 %which, label %other, label %join
other:
  %b = call i1 @llvm.public.type.test(ptr %vtable, metadata !"B")
  %not = xor i1 %b, true
  br label %join
join:
  %holds = phi i1 [ %a, %entry ], [ %not, %other ]
  call void @llvm.assume(i1 %holds)
  ret void
}

; CHECK-LABEL: define ptr @checked(
; CHECK: [[SLOT:%\w+]] = getelementptr i8, ptr %vtable, i32 8
; CHECK: load ptr, ptr [[SLOT]]
; CHECK: call ptr @llvm.load.relative.i32(ptr %f, i32 4)
; CHECK-NOT: llvm.type
; CHECK-NOT: Virtual Function Elim
define ptr @checked(ptr %vtable) noinline optnone {
  %pair = call { ptr, i1 } @llvm.type.checked.load(ptr %vtable, i32 8, metadata !"A")
  %f = extractvalue { ptr, i1 } %pair, 0
  %ignored = extractvalue { ptr, i1 } %pair, 1
  %relative = call { ptr, i1 } @llvm.type.checked.load.relative(ptr %f, i32 4, metadata !"A")
  %g = extractvalue { ptr, i1 } %relative, 0
  ret ptr %g
}

!llvm.module.flags = !{!2}
!0 = !{i64 0, !"A"}
!1 = !{i64 1}
!2 = !{i32 1, !"Virtual Function Elim", i32 1}
