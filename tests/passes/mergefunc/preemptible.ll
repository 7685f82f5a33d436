; RUN: -passes=mergefunc
; PRECISE-OUTPUT:

target triple = "x86_64-unknown-linux-gnu"

; A program that defines its own `first` must not get that for `second`.
@table = constant [2 x ptr] [ptr @first, ptr @second]

define i32 @first() unnamed_addr {
  ret i32 1
}
;> unchanged

define i32 @second() unnamed_addr {
  ret i32 1
}
;> @second = unnamed_addr alias i32 (), ptr @first

define internal i32 @calls_first() unnamed_addr {
  %x = call i32 @first()
  ret i32 %x
}
;> unchanged

define internal i32 @calls_second() unnamed_addr {
  %x = call i32 @second()
  ret i32 %x
}
;> unchanged

; Nor are these sure to call themselves.
define void @recursive() unnamed_addr {
  call void @recursive()
  ret void
}
;> unchanged

define void @other_recursive() unnamed_addr {
  call void @other_recursive()
  ret void
}
;> unchanged
