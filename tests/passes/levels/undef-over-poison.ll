; RUN: -O2

; The copy of an uninitialized slot overwrites the poison, so the pair's first half is well defined.
; CHECK-LABEL: @first_half(
; CHECK-NEXT: ret i32 7
define i32 @first_half() {
  %pair = call i64 @pair(i32 40)
  %half = trunc i64 %pair to i32
  ret i32 %half
}

define internal i64 @pair(i32 %amount) {
  %uninitialized = alloca i32
  %slot = alloca i64
  store i32 7, ptr %slot
  %second = getelementptr i8, ptr %slot, i64 4
  %shifted = shl i32 1, %amount
  store i32 %shifted, ptr %second
  call void @llvm.memcpy.p0.p0.i64(ptr %second, ptr %uninitialized, i64 4, i1 false)
  %both = load i64, ptr %slot
  ret i64 %both
}
