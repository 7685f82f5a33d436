; RUN: -passes=gvn

@one = global i32 0
@other = global i32 0
@same = alias i32, ptr @one
declare void @keep(ptr)
declare void @borrow(ptr captures(none))
declare void @unknown()

; CHECK-LABEL: @apart(
; CHECK: ret i32 1
define i32 @apart(ptr noalias %p, ptr %q, i64 %i) {
  %slot = alloca i32
  %row = getelementptr inbounds [3 x i32], ptr %p, i64 %i
  %next = add nsw i64 %i, 1
  %below = getelementptr inbounds [3 x i32], ptr %p, i64 %next
  %column = getelementptr inbounds i32, ptr %p, i64 1
  store i32 1, ptr %row
  store i32 2, ptr %below
  store i32 2, ptr %column
  store i32 2, ptr %q
  store i32 2, ptr %slot
  store i32 2, ptr @one
  call void @unknown()
  %v = load i32, ptr %row
  ret i32 %v
}

; CHECK-LABEL: @escapes_later(
; CHECK: %after = load i32, ptr %slot
; CHECK: add i32 1, %after
define i32 @escapes_later() {
  %slot = alloca i32
  call void @borrow(ptr %slot)
  store i32 1, ptr %slot
  call void @unknown()
  %before = load i32, ptr %slot
  call void @keep(ptr %slot)
  store i32 2, ptr %slot
  call void @unknown()
  %after = load i32, ptr %slot
  %sum = add i32 %before, %after
  ret i32 %sum
}

; UNCHANGED: @escaped_last_time
define void @escaped_last_time() {
  %slot = alloca ptr
  br label %loop
loop:
  store ptr null, ptr %slot
  call void @unknown()
  %v = load ptr, ptr %slot
  call void @keep(ptr %v)
  call void @keep(ptr %slot)
  br label %loop
}

; UNCHANGED: @through_an_alias
define i32 @through_an_alias() {
  store i32 1, ptr @one
  store i32 2, ptr @same
  %v = load i32, ptr @one
  ret i32 %v
}

; A narrow index may wrap before it is extended, so these need not be four bytes apart.
; UNCHANGED: @wrapping_index
define i32 @wrapping_index(ptr %p, i8 %i) {
  %j = add i8 %i, -128
  %wide = sext i8 %i to i64
  %other = sext i8 %j to i64
  %a = getelementptr i32, ptr %p, i64 %wide
  %base = getelementptr i32, ptr %p, i64 -128
  %b = getelementptr i32, ptr %base, i64 %other
  store i32 1, ptr %a
  store i32 2, ptr %b
  %v = load i32, ptr %a
  ret i32 %v
}

; CHECK-LABEL: @by_type(
; CHECK: %after = load i32
; CHECK: add i32 1, %after
define i32 @by_type(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !{!4, !2, i64 0}
  store float 0.0, ptr %q, !tbaa !{!3, !3, i64 0}
  store i32 2, ptr %q, !tbaa !{!4, !2, i64 4}
  %before = load i32, ptr %p, !tbaa !{!4, !2, i64 0}
  store i8 0, ptr %q, !tbaa !{!1, !1, i64 0}
  %after = load i32, ptr %p, !tbaa !{!4, !2, i64 0}
  %sum = add i32 %before, %after
  ret i32 %sum
}

; CHECK-LABEL: @by_scope(
; CHECK: ret i32 1
define i32 @by_scope(ptr %p, ptr %q) {
  store i32 1, ptr %p
  store i32 2, ptr %q, !noalias !{!6}
  %v = load i32, ptr %p, !alias.scope !{!6}
  ret i32 %v
}

!0 = !{!"root"}
!1 = !{!"char", !0, i64 0}
!2 = !{!"int", !1, i64 0}
!3 = !{!"float", !1, i64 0}
!4 = !{!"pair", !2, i64 0, !2, i64 4}
!5 = distinct !{!5}
!6 = distinct !{!6, !5}

; A field comes before an array, whose index is not negative.
; CHECK-LABEL: @before_an_array(
; CHECK: ret i64 1
define i64 @before_an_array(ptr %p, i64 %x) {
  %array = getelementptr inbounds i8, ptr %p, i64 8
  %index = lshr i64 %x, 1
  %element = getelementptr inbounds i8, ptr %array, i64 %index
  store i64 1, ptr %p
  store i8 0, ptr %element
  %v = load i64, ptr %p
  ret i64 %v
}

; CHECK-LABEL: @index_of_either_sign(
; CHECK: %v = load
define i64 @index_of_either_sign(ptr %p, i64 %x) {
  %array = getelementptr inbounds i8, ptr %p, i64 8
  %index = ashr i64 %x, 1
  %element = getelementptr inbounds i8, ptr %array, i64 %index
  store i64 1, ptr %p
  store i8 0, ptr %element
  %v = load i64, ptr %p
  ret i64 %v
}

; CHECK-LABEL: @index_that_may_wrap(
; CHECK: %v = load
define i64 @index_that_may_wrap(ptr %p, i64 %x) {
  %array = getelementptr i8, ptr %p, i64 8
  %index = lshr i64 %x, 1
  %element = getelementptr i32, ptr %array, i64 %index
  store i64 1, ptr %p
  store i8 0, ptr %element
  %v = load i64, ptr %p
  ret i64 %v
}
