; RUN: -passes=argpromotion
; PRECISE-OUTPUT:
target triple = "x86_64-unknown-linux-gnu"

declare void @unknown()
@last = global ptr null

define internal i64 @sum(ptr %pair, i64 %more) {
  %first = load i32, ptr %pair
  %address = getelementptr i8, ptr %pair, i64 8
  %second = load i64, ptr %address
  call void @unknown()
  %wide = zext i32 %first to i64
  %sum = add i64 %wide, %second
  %all = add i64 %sum, %more
  ret i64 %all
}
;> define internal i64 @sum(i32 %first, i64 %second, i64 %more) {
;>   call void @unknown()
;>   %wide = zext i32 %first to i64
;>   %sum = add i64 %wide, %second
;>   %all = add i64 %sum, %more
;>   ret i64 %all
;> }

; The attributes say that the load is safe on any path, and that nothing changes what it reads.
define internal i32 @countdown(ptr noalias align 4 dereferenceable(4) %result, i32 %left) {
  call void @unknown()
  %is_done = icmp eq i32 %left, 0
  br i1 %is_done, label %done, label %again
again:
  %less = sub i32 %left, 1
  %inner = call i32 @countdown(ptr %result, i32 %less)
  ret i32 %inner
done:
  %value = load i32, ptr %result
  ret i32 %value
}
;> define internal i32 @countdown(i32 %value, i32 %left) {
;>   call void @unknown()
;>   %is_done = icmp eq i32 %left, 0
;>   br i1 %is_done, label %done, label %again
;> again:
;>   %less = sub i32 %left, 1
;>   %inner = call i32 @countdown(i32 %value, i32 %less)
;>   ret i32 %inner
;> done:
;>   ret i32 %value
;> }

; The store is to argument memory afterwards.
define internal void @clear(ptr %handle) memory(readwrite, argmem: read) {
  %target = load ptr, ptr %handle
  store i32 0, ptr %target
  ret void
}
;> define internal void @clear(ptr %target) memory(readwrite) {
;>   store i32 0, ptr %target, align 4
;>   ret void
;> }

define internal i32 @may_change(ptr dereferenceable(4) %pointer) {
  call void @unknown()
  %value = load i32, ptr %pointer
  ret i32 %value
}
;> unchanged

define internal i32 @may_be_null(ptr noalias %pointer, i1 %is_valid) {
  br i1 %is_valid, label %read, label %skip
read:
  %value = load i32, ptr %pointer
  ret i32 %value
skip:
  ret i32 0
}
;> unchanged

define internal i32 @captures(ptr %pointer) {
  %value = load i32, ptr %pointer
  store ptr %pointer, ptr @last
  ret i32 %value
}
;> unchanged

define void @caller(ptr %pointer, ptr %other, i1 %flag) {
  call i64 @sum(ptr %pointer, i64 noundef 1)
  call i32 @countdown(ptr %other, i32 3)
  call void @clear(ptr %pointer)
  call i32 @may_change(ptr %pointer)
  call i32 @may_be_null(ptr %other, i1 %flag)
  call i32 @captures(ptr %pointer)
  ret void
}
;> define void @caller(ptr %pointer, ptr %other, i1 %flag) {
;>   %1 = load i32, ptr %pointer, align 4
;>   %2 = getelementptr i8, ptr %pointer, i64 8
;>   %3 = load i64, ptr %2, align 8
;>   %4 = call i64 @sum(i32 %1, i64 %3, i64 noundef 1)
;>   %5 = load i32, ptr %other, align 4
;>   %6 = call i32 @countdown(i32 %5, i32 3)
;>   %7 = load ptr, ptr %pointer, align 8
;>   call void @clear(ptr %7)
;>   %8 = call i32 @may_change(ptr %pointer)
;>   %9 = call i32 @may_be_null(ptr %other, i1 %flag)
;>   %10 = call i32 @captures(ptr %pointer)
;>   ret void
;> }
