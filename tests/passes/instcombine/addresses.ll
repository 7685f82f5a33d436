; RUN: -passes=instcombine
; PRECISE-OUTPUT:

define i32 @select_or_null(i1 %c, ptr %p) {
  %chosen = select i1 %c, ptr %p, ptr null
  %field = getelementptr inbounds i8, ptr %chosen, i64 8
  %value = load i32, ptr %field
  ret i32 %value
}
;> define i32 @select_or_null(i1 %c, ptr %p) {
;>   %field = getelementptr inbounds nuw i8, ptr %p, i64 8
;>   %value = load i32, ptr %field, align 4
;>   ret i32 %value
;> }

define void @phi_or_null(i1 %c, ptr %p) {
entry:
  br i1 %c, label %found, label %join
found:
  br label %join
join:
  %chosen = phi ptr [ %p, %found ], [ null, %entry ]
  store i32 1, ptr %chosen
  ret void
}
;> define void @phi_or_null(i1 %c, ptr %p) {
;> entry:
;>   br i1 %c, label %found, label %join
;> found:
;>   br label %join
;> join:
;>   store i32 1, ptr %p, align 4
;>   ret void
;> }

define i32 @null_is_an_address(i1 %c, ptr %p) null_pointer_is_valid {
  %chosen = select i1 %c, ptr %p, ptr null
  %value = load i32, ptr %chosen
  ret i32 %value
}
;> unchanged

define i32 @offset_from_null(i1 %c, ptr %p, i64 %address) {
  %chosen = select i1 %c, ptr %p, ptr null
  %field = getelementptr i8, ptr %chosen, i64 %address
  %value = load i32, ptr %field
  ret i32 %value
}
;> unchanged

define void @overwritten_in_arm(i1 %c, ptr %p, i32 %x) {
entry:
  store i32 %x, ptr %p
  br i1 %c, label %arm, label %join
arm:
  %y = udiv i32 100, %x
  store i32 %y, ptr %p
  br label %join
join:
  ret void
}
;> define void @overwritten_in_arm(i1 %c, ptr %p, i32 %x) {
;> entry:
;>   br i1 %c, label %arm, label %join
;> arm:
;>   %y = udiv i32 100, %x
;>   br label %join
;> join:
;>   %0 = phi i32 [ %y, %arm ], [ %x, %entry ]
;>   store i32 %0, ptr %p, align 4
;>   ret void
;> }

define void @read_in_arm(i1 %c, ptr %p, ptr %q, i32 %x) {
entry:
  store i32 %x, ptr %p
  br i1 %c, label %arm, label %join
arm:
  %y = load i32, ptr %q
  store i32 %y, ptr %p
  br label %join
join:
  ret void
}
;> unchanged
