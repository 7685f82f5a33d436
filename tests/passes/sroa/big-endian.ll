; RUN: -passes=sroa,instsimplify
target datalayout = "E-n8:16:32:64"

; CHECK-LABEL: @first_byte(
; CHECK-NEXT: ret i8 1
define i8 @first_byte() {
  %a = alloca i32
  store i32 u0x01020304, ptr %a
  %v = load i8, ptr %a
  ret i8 %v
}

; CHECK-LABEL: @joined(
; CHECK-NEXT: ret i16 258
define i16 @joined() {
  %a = alloca i16
  %second = getelementptr i8, ptr %a, i64 1
  store i8 1, ptr %a
  store i8 2, ptr %second
  %v = load i16, ptr %a
  ret i16 %v
}
