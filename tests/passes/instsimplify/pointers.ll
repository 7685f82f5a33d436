; RUN: -passes=instsimplify

@a = global [4 x i32] zeroinitializer
@b = global i32 0
@mergeable = unnamed_addr constant i32 0
@optional = extern_weak global i32

; CHECK-LABEL: @one_offset(
; CHECK-NEXT: ret ptr getelementptr inbounds nuw (i8, ptr @a, i64 10)
define ptr @one_offset() {
  %element = getelementptr [4 x i32], ptr @a, i64 0, i64 3
  %back = getelementptr i16, ptr %element, i32 -1
  ret ptr %back
}

; CHECK-LABEL: @offset_of(
; CHECK-NEXT: ret i64 4
define i64 @offset_of() {
  %field = getelementptr { i8, i32 }, ptr null, i64 0, i32 1
  %offset = ptrtoint ptr %field to i64
  ret i64 %offset
}

; CHECK-LABEL: @distance(
; CHECK-NEXT: ret i64 12
define i64 @distance(ptr %p) {
  %end = getelementptr i32, ptr %p, i64 3
  %to = ptrtoint ptr %end to i64
  %from = ptrtoint ptr %p to i64
  %distance = sub i64 %to, %from
  ret i64 %distance
}

; CHECK-LABEL: @different_objects(
; CHECK-NEXT: ret i1 false
define i1 @different_objects(ptr nonnull %p) {
  %slot = alloca i32
  %globals = icmp eq ptr @a, @b
  %mixed = icmp eq ptr %slot, @b
  %null = icmp eq ptr %p, null
  %either = or i1 %globals, %mixed
  %any = or i1 %either, %null
  ret i1 %any
}

; UNCHANGED: @may_be_equal
define void @may_be_equal(ptr %out) {
  %past_end = icmp eq ptr getelementptr inbounds (i8, ptr @a, i64 16), @b
  store i1 %past_end, ptr %out
  %merged = icmp eq ptr @mergeable, @b
  store i1 %merged, ptr %out
  %missing = icmp eq ptr @optional, null
  store i1 %missing, ptr %out
  ret void
}

; UNCHANGED: @null_is_an_address
define i1 @null_is_an_address() null_pointer_is_valid {
  %null = icmp eq ptr @b, null
  ret i1 %null
}

; UNCHANGED: @provenance
define ptr @provenance(ptr %p, ptr %q) {
  %same = icmp eq ptr %p, %q
  %chosen = select i1 %same, ptr %p, ptr %q
  %address = ptrtoint ptr %chosen to i64
  %pointer = inttoptr i64 %address to ptr
  ret ptr %pointer
}

; UNCHANGED: @no_constant_depends_on_vscale
define ptr @no_constant_depends_on_vscale() {
  %next = getelementptr <vscale x 4 x i32>, ptr @a, i64 1
  ret ptr %next
}
