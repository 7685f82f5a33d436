; RUN: -passes=memcpyopt,dse

%big = type [64 x i8]
declare void @make(ptr captures(none))
declare void @look(ptr noalias readonly captures(none)) memory(argmem: read)
declare void @change(ptr captures(none))

; CHECK-LABEL: @through_a_temporary(
; CHECK-NOT: memcpy
; CHECK: @llvm.memmove.p0.p0.i64(ptr align 1 %to, ptr align 1 %from, i64 64, i1 false)
; CHECK-NEXT: ret void
define void @through_a_temporary(ptr %to, ptr %from) {
  %temporary = alloca %big
  call void @llvm.memcpy.p0.p0.i64(ptr %temporary, ptr %from, i64 64, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %temporary, i64 64, i1 false)
  ret void
}

; UNCHANGED: @origin_changes
define void @origin_changes(ptr %to, ptr %from) {
  %temporary = alloca %big
  call void @llvm.memcpy.p0.p0.i64(ptr %temporary, ptr %from, i64 64, i1 false)
  store i8 0, ptr %from
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %temporary, i64 64, i1 false)
  ret void
}

; CHECK-LABEL: @in_place(
; CHECK: call void @make(ptr %result)
; CHECK-NEXT: ret void
define void @in_place(ptr noalias writable dead_on_unwind sret(%big) %result) {
  %temporary = alloca %big
  call void @make(ptr %temporary)
  call void @llvm.memcpy.p0.p0.i64(ptr %result, ptr %temporary, i64 64, i1 false)
  ret void
}

; If the call throws, the caller must still find its old bytes.
; UNCHANGED: @visible_on_unwind
define void @visible_on_unwind(ptr noalias dereferenceable(64) %result) {
  %temporary = alloca %big
  call void @make(ptr %temporary)
  call void @llvm.memcpy.p0.p0.i64(ptr %result, ptr %temporary, i64 64, i1 false)
  ret void
}

; CHECK-LABEL: @only_read(
; CHECK-NOT: memcpy
; CHECK: call void @look(ptr %from)
define void @only_read(ptr %from) {
  %temporary = alloca %big
  call void @llvm.memcpy.p0.p0.i64(ptr %temporary, ptr %from, i64 64, i1 false)
  call void @look(ptr %temporary)
  ret void
}

; CHECK-LABEL: @moved(
; CHECK-NOT: memcpy
; CHECK: call void @change(ptr %a)
; CHECK-NEXT: call void @change(ptr %a)
define void @moved() {
  %a = alloca %big
  %b = alloca %big
  call void @make(ptr %a)
  call void @change(ptr %a)
  call void @llvm.memcpy.p0.p0.i64(ptr %b, ptr %a, i64 64, i1 false)
  call void @change(ptr %b)
  ret void
}

; UNCHANGED: @copied_each_time
define void @copied_each_time() {
  %a = alloca %big
  %b = alloca %big
  call void @make(ptr %a)
  br label %loop
loop:
  call void @llvm.memcpy.p0.p0.i64(ptr %b, ptr %a, i64 64, i1 false)
  call void @change(ptr %b)
  br label %loop
}

; UNCHANGED: @both_live
define void @both_live() {
  %a = alloca %big
  %b = alloca %big
  call void @make(ptr %a)
  call void @llvm.memcpy.p0.p0.i64(ptr %b, ptr %a, i64 64, i1 false)
  call void @change(ptr %b)
  call void @look(ptr %a)
  ret void
}

; Starting the new lifetime before the call would discard the half that is still to be read.
; CHECK-LABEL: define i8 @restarts_a_slot_in_use(
; CHECK: load i8
; CHECK-NEXT: call void @llvm.lifetime.start
define i8 @restarts_a_slot_in_use() {
  %pair = alloca [2 x %big]
  %temporary = alloca %big
  %half = getelementptr i8, ptr %pair, i64 64
  call void @llvm.lifetime.start(ptr %pair)
  store i8 1, ptr %half
  call void @make(ptr %temporary)
  %old = load i8, ptr %half
  call void @llvm.lifetime.start(ptr %pair)
  call void @llvm.memcpy(ptr %pair, ptr %temporary, i64 64, i1 false)
  call void @look(ptr %pair)
  ret i8 %old
}
