; RUN: -passes=instcombine

target datalayout = "e-i64:64-n8:16:32:64"

@table = constant [4 x i32] [i32 2, i32 3, i32 5, i32 7], align 4

declare noalias ptr @acquire(i64) allockind("alloc,uninitialized") "alloc-family"="pool"
declare void @release(ptr allocptr) allockind("free") "alloc-family"="pool"
declare void @release_other(ptr allocptr) allockind("free") "alloc-family"="other"

; CHECK-LABEL: @constant_offsets(
; CHECK-NEXT: %r = getelementptr inbounds nuw i8, ptr %p, i64 20
define ptr @constant_offsets(ptr %p) {
  %field = getelementptr inbounds { i64, [4 x i32] }, ptr %p, i32 0, i32 1
  %r = getelementptr inbounds [4 x i32], ptr %field, i32 0, i32 3
  ret ptr %r
}

; CHECK-LABEL: @neighbour_is_not_in_bounds(
; CHECK-NEXT: getelementptr i32, ptr %p, i64 %i
; CHECK-NEXT: getelementptr i8, ptr
; CHECK-SAME: i64 -4
define ptr @neighbour_is_not_in_bounds(ptr %p, i64 %i) {
  %before = add nsw i64 %i, -1
  %r = getelementptr inbounds i32, ptr %p, i64 %before
  ret ptr %r
}

; CHECK-LABEL: @distance(
; CHECK-NEXT: ret i64 %n
define i64 @distance(ptr %p, i64 %n) {
  %end = getelementptr inbounds i32, ptr %p, i64 %n
  %to = ptrtoint ptr %end to i64
  %from = ptrtoint ptr %p to i64
  %bytes = sub i64 %to, %from
  %r = sdiv exact i64 %bytes, 4
  ret i64 %r
}

; UNCHANGED: @null_is_an_address
define i1 @null_is_an_address(ptr %p, i64 %n) null_pointer_is_valid {
  %end = getelementptr inbounds i8, ptr %p, i64 %n
  %r = icmp eq ptr %end, null
  ret i1 %r
}

; CHECK-LABEL: @small_blocks(
; CHECK-NEXT: load i32, ptr %q, align 1
; CHECK-NEXT: ptr %p, align 4
; CHECK-NEXT: store i16 257, ptr %q, align 1
; CHECK-NEXT: i64 4, i1 true)
define void @small_blocks(ptr %p, ptr %q) {
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %p, ptr %q, i64 4, i1 false)
  call void @llvm.memset.p0.i64(ptr %q, i8 1, i64 2, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 4, i1 true)
  ret void
}

; CHECK-LABEL: @one_field(
; CHECK-NEXT: getelementptr inbounds nuw i8, ptr %p, i64 4
; CHECK-NEXT: load i32
; CHECK-SAME: align 4
; CHECK-NEXT: ret
define i32 @one_field(ptr %p) {
  %pair = load { i32, i32 }, ptr %p, align 8
  %r = extractvalue { i32, i32 } %pair, 1
  ret i32 %r
}

; CHECK-LABEL: @smaller(
; CHECK: call i32 @llvm.umin.i32(i32 %a, i32 %b)
define i32 @smaller(ptr %p, ptr %q) {
  %a = load i32, ptr %p
  %b = load i32, ptr %q
  %less = icmp ult i32 %a, %b
  %chosen = select i1 %less, ptr %p, ptr %q
  %r = load i32, ptr %chosen
  ret i32 %r
}

; UNCHANGED: @one_may_be_invalid
define i32 @one_may_be_invalid(i1 %c, ptr %p) {
  %chosen = select i1 %c, ptr %p, ptr @table
  %r = load i32, ptr %chosen, align 4
  ret i32 %r
}

; CHECK-LABEL: @never_read(
; CHECK-NEXT: ret i1 false
define i1 @never_read(i64 %i) {
  %slot = alloca [8 x i32]
  %element = getelementptr i32, ptr %slot, i64 %i
  store i32 1, ptr %element
  %block = call ptr @acquire(i64 8)
  store i32 2, ptr %block
  %failed = icmp eq ptr %block, null
  call void @release(ptr %block)
  ret i1 %failed
}

; UNCHANGED: @observable
define void @observable() {
  %slot = alloca i32, align 4
  store volatile i32 1, ptr %slot, align 4
  %block = call ptr @acquire(i64 8)
  call void @release_other(ptr %block)
  ret void
}

; CHECK-LABEL: @copy_of_constant(
; CHECK-NEXT: getelementptr i32, ptr @table, i64 %i
define i32 @copy_of_constant(i64 %i) {
  %slot = alloca [4 x i32], align 4
  call void @llvm.lifetime.start.p0(ptr %slot)
  call void @llvm.memcpy.p0.p0.i64(ptr %slot, ptr @table, i64 16, i1 false)
  %element = getelementptr i32, ptr %slot, i64 %i
  %r = load i32, ptr %element
  ret i32 %r
}

; CHECK-LABEL: @merged_stores(
; CHECK-NOT: store
; CHECK: phi i32
; CHECK-NEXT: store i32
define void @merged_stores(i1 %c, ptr %p) {
  br i1 %c, label %left, label %right
left:
  store i32 1, ptr %p
  br label %join
right:
  store i32 2, ptr %p
  br label %join
join:
  ret void
}

; CHECK-LABEL: @scopes(
; CHECK-NEXT: call void @llvm.experimental.noalias.scope.decl
; CHECK-NEXT: load
define void @scopes(ptr %p, ptr %q) {
  call void @llvm.experimental.noalias.scope.decl(metadata !3)
  call void @llvm.experimental.noalias.scope.decl(metadata !4)
  %x = load i32, ptr %p, !alias.scope !3
  store i32 %x, ptr %q, !noalias !3, !alias.scope !4
  ret void
}

!0 = distinct !{!0}
!1 = distinct !{!1, !0}
!2 = distinct !{!2, !0}
!3 = !{!1}
!4 = !{!2}
