; RUN: -passes=objc-arc-ownership

declare void @threat()
declare void @use(ptr)
declare ptr @objc_msgSend(ptr, ptr)

@a = global ptr null
@b = global ptr null
@new.name = private constant [4 x i8] c"new\00"
@new = private externally_initialized global ptr @new.name, section "__DATA,__objc_selrefs"
@news.name = private constant [5 x i8] c"news\00"
@news = private externally_initialized global ptr @news.name, section "__DATA,__objc_selrefs"

; CHECK-LABEL: @owned_result(
; CHECK-NOT: @llvm.objc
; CHECK: done:
; CHECK-NEXT: @llvm.objc.release
define void @owned_result(ptr %class, i1 %c) {
  %selector = load ptr, ptr @new
  %p = call ptr @objc_msgSend(ptr %class, ptr %selector)
  br label %loop
loop:
  call ptr @llvm.objc.retain(ptr %p)
  call void @threat()
  call void @llvm.objc.release(ptr %p), !clang.imprecise_release !0
  br i1 %c, label %loop, label %done
done:
  call void @llvm.objc.release(ptr %p), !clang.imprecise_release !0
  ret void
}

; UNCHANGED: @result_of_no_family
define void @result_of_no_family(ptr %class) {
  %selector = load ptr, ptr @news
  %p = call ptr @objc_msgSend(ptr %class, ptr %selector)
  call ptr @llvm.objc.retain(ptr %p)
  call void @threat()
  call void @llvm.objc.release(ptr %p), !clang.imprecise_release !0
  call void @llvm.objc.release(ptr %p), !clang.imprecise_release !0
  ret void
}

; CHECK-LABEL: @select(
; CHECK: select i1
; CHECK-NEXT: call void @threat
; CHECK-NEXT: @llvm.objc.release(ptr %q)
define void @select(ptr %p, ptr %q, i1 %c) {
  call ptr @llvm.objc.retain(ptr %p)
  call ptr @llvm.objc.retain(ptr %q)
  %either = select i1 %c, ptr %p, ptr %q
  call ptr @llvm.objc.retain(ptr %either)
  call void @threat()
  call void @llvm.objc.release(ptr %either), !clang.imprecise_release !0
  call void @llvm.objc.release(ptr %q), !clang.imprecise_release !0
  call void @llvm.objc.release(ptr %p), !clang.imprecise_release !0
  ret void
}

; UNCHANGED: @select_of_one_owned
define void @select_of_one_owned(ptr %p, ptr %q, i1 %c) {
  call ptr @llvm.objc.retain(ptr %p)
  %either = select i1 %c, ptr %p, ptr %q
  call ptr @llvm.objc.retain(ptr %either)
  call void @threat()
  call void @llvm.objc.release(ptr %either), !clang.imprecise_release !0
  call void @llvm.objc.release(ptr %p), !clang.imprecise_release !0
  ret void
}

; The phi is the object of the turn before, which this turn's count does not keep alive.
; UNCHANGED: @stale_owner
define void @stale_owner(i1 %c) {
entry:
  br label %loop
loop:
  %previous = phi ptr [ null, %entry ], [ %p, %loop ]
  %p = load ptr, ptr @a
  call ptr @llvm.objc.retain(ptr %p)
  call ptr @llvm.objc.retain(ptr %previous)
  call void @threat()
  call void @llvm.objc.release(ptr %previous), !clang.imprecise_release !0
  call void @llvm.objc.release(ptr %p), !clang.imprecise_release !0
  br i1 %c, label %loop, label %done
done:
  ret void
}

; The first count goes to the slot, which the threat may clear.
; UNCHANGED: @given_away
define void @given_away(ptr %p) {
  call ptr @llvm.objc.retain(ptr %p)
  store ptr %p, ptr @a
  call ptr @llvm.objc.retain(ptr %p)
  call void @threat()
  call void @llvm.objc.release(ptr %p), !clang.imprecise_release !0
  ret void
}

; UNCHANGED: @released_on_one_path
define void @released_on_one_path(ptr %p, i1 %c) {
  call ptr @llvm.objc.retain(ptr %p)
  br i1 %c, label %drop, label %done
drop:
  call void @llvm.objc.release(ptr %p), !clang.imprecise_release !0
  br label %done
done:
  ret void
}

; CHECK-LABEL: @walk(
; CHECK-NOT: @llvm.objc
; CHECK: ret void
define void @walk(ptr %head) {
entry:
  call ptr @llvm.objc.retain(ptr %head)
  %empty = icmp eq ptr %head, null
  br i1 %empty, label %done, label %loop
loop:
  %node = phi ptr [ %head, %entry ], [ %next, %loop ]
  %next = load ptr, ptr %node
  call ptr @llvm.objc.retain(ptr %next)
  call void @llvm.objc.release(ptr %node), !clang.imprecise_release !0
  %more = icmp ne ptr %next, null
  br i1 %more, label %loop, label %done
done:
  ret void
}

; UNCHANGED: @walk_with_threat
define void @walk_with_threat(ptr %head) {
entry:
  call ptr @llvm.objc.retain(ptr %head)
  br label %loop
loop:
  %node = phi ptr [ %head, %entry ], [ %next, %loop ]
  call void @threat()
  %next = load ptr, ptr %node
  call ptr @llvm.objc.retain(ptr %next)
  call void @llvm.objc.release(ptr %node), !clang.imprecise_release !0
  %more = icmp ne ptr %next, null
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @swap(
; CHECK-NEXT: %x = load ptr, ptr @a
; CHECK-NEXT: %y = load ptr, ptr @b
; CHECK-NEXT: store ptr %y, ptr @a
; CHECK-NEXT: store ptr %x, ptr @b
; CHECK-NEXT: ret void
define void @swap() {
  %x = load ptr, ptr @a
  call ptr @llvm.objc.retain(ptr %x)
  %y = load ptr, ptr @b
  call ptr @llvm.objc.retain(ptr %y)
  %old.a = load ptr, ptr @a
  store ptr %y, ptr @a
  call void @llvm.objc.release(ptr %old.a), !clang.imprecise_release !0
  %old.b = load ptr, ptr @b
  store ptr %x, ptr @b
  call ptr @llvm.objc.retain(ptr %x)
  call void @llvm.objc.release(ptr %old.b), !clang.imprecise_release !0
  call void @llvm.objc.release(ptr %x), !clang.imprecise_release !0
  ret void
}

; CHECK-LABEL: @move_out(
; CHECK-NEXT: %x = load ptr, ptr %slot
; CHECK-NEXT: store ptr null, ptr %slot
; CHECK-NEXT: ret ptr %x
define ptr @move_out(ptr %slot) {
  %x = load ptr, ptr %slot
  call ptr @llvm.objc.retain(ptr %x)
  call void @llvm.objc.storeStrong(ptr %slot, ptr null)
  ret ptr %x
}

!0 = !{}
