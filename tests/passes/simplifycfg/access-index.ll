; RUN: -passes=simplifycfg<hoist-common-insts;sink-common-insts;no-simplify-cond-branch>

; BPF relocates each access by the type that its metadata names.
; UNCHANGED: @two_types
define ptr @two_types(ptr %record, i1 %c) {
entry:
  br i1 %c, label %one, label %other
one:
  %first = call ptr @llvm.preserve.union.access.index.p0.p0(ptr %record, i32 1), !llvm.preserve.access.index !0
  br label %join
other:
  %second = call ptr @llvm.preserve.union.access.index.p0.p0(ptr %record, i32 1), !llvm.preserve.access.index !1
  br label %join
join:
  %field = phi ptr [ %first, %one ], [ %second, %other ]
  ret ptr %field
}

; CHECK-LABEL: @one_type(
; CHECK: call ptr @llvm.preserve.union{{.*}}, !llvm.preserve.access.index
; CHECK-NEXT: ret ptr
define ptr @one_type(ptr %record, i1 %c) {
entry:
  br i1 %c, label %one, label %other
one:
  %first = call ptr @llvm.preserve.union.access.index.p0.p0(ptr %record, i32 1), !llvm.preserve.access.index !0
  br label %join
other:
  %second = call ptr @llvm.preserve.union.access.index.p0.p0(ptr %record, i32 1), !llvm.preserve.access.index !0
  br label %join
join:
  %field = phi ptr [ %first, %one ], [ %second, %other ]
  ret ptr %field
}

!0 = !DICompositeType(tag: DW_TAG_union_type, name: "one")
!1 = !DICompositeType(tag: DW_TAG_union_type, name: "other")
