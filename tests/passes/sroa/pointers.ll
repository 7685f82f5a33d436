; RUN: -passes=sroa

target datalayout = "e-n8:16:32:64"

; CHECK-LABEL: @copied(
; CHECK-NEXT: ret ptr %p
define ptr @copied(ptr %p) {
  %middle = alloca [8 x i8], align 8
  %first = alloca [8 x i8], align 8
  %last = alloca [8 x i8], align 8
  store ptr %p, ptr %first
  call void @llvm.memcpy.p0.p0.i64(ptr %middle, ptr %first, i64 8, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %last, ptr %middle, i64 8, i1 false)
  %q = load ptr, ptr %last
  ret ptr %q
}

; The program's own integer may come to point into another object.
; CHECK-LABEL: @exposed(
; CHECK: inttoptr i64 %address to ptr
define ptr @exposed(ptr %p) {
  %first = alloca [8 x i8], align 8
  %last = alloca [8 x i8], align 8
  %address = ptrtoint ptr %p to i64
  store i64 %address, ptr %first
  call void @llvm.memcpy.p0.p0.i64(ptr %last, ptr %first, i64 8, i1 false)
  %q = load ptr, ptr %last
  ret ptr %q
}

; CHECK-LABEL: @chosen_twice(
; CHECK-NEXT: select i1 %c, i32 1, i32 2
; CHECK-NEXT: select i1 %d, i32 3, i32
; CHECK-NEXT: ret i32
define i32 @chosen_twice(i1 %c, i1 %d) {
  %list = alloca [3 x i32], align 4
  %second = getelementptr i8, ptr %list, i64 4
  %third = getelementptr i8, ptr %list, i64 8
  store i32 1, ptr %list
  store i32 2, ptr %second
  store i32 3, ptr %third
  %better = select i1 %c, ptr %list, ptr %second
  %best = select i1 %d, ptr %third, ptr %better
  %value = load i32, ptr %best
  ret i32 %value
}
